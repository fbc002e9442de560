"""Old Maid as a Markov chain. It shares nothing with the engines but the rules.

After the discard a hand holds at most one card of a group, so a group is described by the set
of seats that hold one: its *holders*, a bit a seat. Groups with the same holders are
interchangeable. A state is therefore a count for each set of holders, and whose turn it is.
"""


class Unsolvable(ValueError):
    """A sound game that the solver doesn't take."""


class TooManyStates(Exception):
    """A chain, or the search for its start, has outgrown its limit."""

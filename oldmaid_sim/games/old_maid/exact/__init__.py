"""Old Maid as an absorbing Markov chain. It shares nothing with the engines but the rules.

After the opening discard a hand holds at most one card of a group. So a group is described by the
set of seats that hold one, called its *holders* and stored with a bit for each seat. Groups with
the same holders are interchangeable. A state is therefore the number of groups with each set of
holders, together with whose turn it is.

`states` stores states and finds the starting ones. `chain` explores from those, and solves the
chain. `solver` estimates the cost beforehand, and is what the rest of the package calls.
"""


class Unsolvable(ValueError):
    """Raised for a valid game that is too large to solve."""


class TooManyStates(Exception):
    """Raised when a chain, or the search for its starting states, outgrows its limit."""

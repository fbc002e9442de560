"""The random stream: every random number is a function of (rules, seed, game number, position).

This module is the definition, in plain Python; the fast engines compute the same numbers.
Seeds give the same games for good, so nothing here may change within a `STREAM_VERSION`.

Positions within a game, for a deck of n cards:

================  =====================================  ===============================
position          Old Maid                               passing games
================  =====================================  ===============================
0 to n - 1        the seat of each card                  the seat of each card
from n upward     one a draw: the card picked            `WORDS_A_TURN` for each choice
from -1 downward  the order of seats that go out at once `WINNER_TIE`, `FIRST_TARGET`
`BLUFF` downward  one a draw: is an odd card picked?
`UNSEEN` upward   the groups of a position's unseen cards
================  =====================================  ===============================

In a position, 0 upward chooses which card of its group each unseen card is. With house rules,
n upward serves every choice in the order in which they are made.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from oldmaid_sim.core.game import Game, rules_key

STREAM_VERSION = 1

# SplitMix64's constants (Steele, Lea and Flood; Stafford's mix 13).
GOLDEN = 0x9E3779B97F4A7C15
KEY_MIX_1 = 0xBF58476D1CE4E5B9
KEY_MIX_2 = 0x94D049BB133111EB
# Multipliers of a low-bias 32-bit hash, from Wellons's hash prospector project.
WORD_MIX_1 = 0x21F0AAAD
WORD_MIX_2 = 0x735A2D97

# A pick among at most 2**SMALL_BITS uses a word's top 26 bits, so that its product fits in
# 32 bits. The relative bias is then under 64 / 2**26, which is less than 1e-6.
SMALL_BITS = 6

OUT_TIE = -1
BLUFF = -64
UNSEEN = 2**30
WINNER_TIE = -1
FIRST_TARGET = -2  # less the seat's number
WORDS_A_TURN = 4  # the pick, a new target, and so on; a user's strategy gets all four
NEW_TARGET = 1

_U64 = 2**64 - 1
U32 = 2**32 - 1
_Item = TypeVar("_Item")


class RunKey(NamedTuple):
    """128 bits that stand for a game's rules and a seed."""

    offset: int
    tweak: int


def run_key(game: Game, seed: int) -> RunKey:
    text = f"oldmaid_sim stream {STREAM_VERSION}\n{seed}\n{rules_key(game)}"
    digest = hashlib.sha256(text.encode()).digest()
    return RunKey(int.from_bytes(digest[:8], "little"), int.from_bytes(digest[8:16], "little"))


def word_at(counter: int) -> int:
    """32 random bits. Only the top ones are ever decisive, so the hash ends on a multiply."""
    mixed = counter & U32
    mixed = ((mixed ^ mixed >> 16) * WORD_MIX_1) & U32
    return ((mixed ^ mixed >> 15) * WORD_MIX_2) & U32


def scaled(word: int, bound: int) -> int:
    """From a word to a uniform integer under a bound of at most 2**31."""
    return (word >> SMALL_BITS << SMALL_BITS if bound <= 1 << SMALL_BITS else word) * bound >> 32


class Stream:
    """The random numbers of one game."""

    def __init__(self, key: RunKey, index: int) -> None:
        mixed = (index * GOLDEN + key.offset) & _U64
        mixed = ((mixed ^ mixed >> 30) * KEY_MIX_1 + key.tweak) & _U64
        mixed = ((mixed ^ mixed >> 27) * KEY_MIX_2) & _U64
        mixed ^= mixed >> 31
        self.start = mixed & U32
        self.step = mixed >> 32 | 1  # odd, so that no two positions share a word

    def word(self, position: int) -> int:
        return word_at(self.start + position * self.step)

    def below(self, bound: int, position: int) -> int:
        """A uniform integer from 0 to bound - 1."""
        return scaled(self.word(position), bound)

    def choice(self, items: Sequence[_Item], position: int) -> _Item:
        return items[self.below(len(items), position)]

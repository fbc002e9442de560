"""The random stream: every random number is a function of (rules, seed, game number, position).

This module is the definition, in plain Python; the fast engines compute the same numbers.
A seed must give the same games in every release, so nothing here may change unless
`STREAM_VERSION` does.

Each game has its own sequence of 32-bit random words, and any word can be computed directly from
its position. With a deck of n cards, the deal uses positions 0 to n - 1. Each `game.py`
in `games/` says which positions serve its other random choices.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from oldmaid_sim.core.game import Game

STREAM_VERSION = 1
COMPILES_UNCHECKED = True  # The functions that a scripted kernel calls can't overflow.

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

_U64 = 2**64 - 1
U32 = 2**32 - 1
_Item = TypeVar("_Item")


class RunKey(NamedTuple):
    """128 bits that stand for a game's rules and a seed."""

    offset: int
    tweak: int


def run_key(game: Game, seed: int) -> RunKey:
    text = f"oldmaid_sim stream {STREAM_VERSION}\n{seed}\n{game._rules_key}"
    digest = hashlib.sha256(text.encode()).digest()
    return RunKey(int.from_bytes(digest[:8], "little"), int.from_bytes(digest[8:16], "little"))


def word_at(counter: int) -> int:
    """Hash a counter to 32 random bits. Only the top bits matter, so no final shift is needed."""
    mixed = counter & U32
    mixed = ((mixed ^ mixed >> 16) * WORD_MIX_1) & U32
    return ((mixed ^ mixed >> 15) * WORD_MIX_2) & U32


def scaled(word: int, bound: int) -> int:
    """Turn a random word into a uniform integer below `bound`, which is at most 2**31."""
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

"""Limits, and argument checks whose errors name the argument, the value and what would be right."""

import difflib
import inspect
import math
import numbers
import os
import re
import reprlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# The sizes past which the library refuses a request.
MAX_PLAYERS = 32
MAX_CARDS = 512
MAX_GAMES = 10**12
MAX_CELLS = 100_000
MAX_PASSES = 10**6
MAX_DRAWS = 10**6
MAX_RULES = 16
MIN_SKILL = 0.01
MAX_SKILL = 100.0
MAX_WORKERS = 1024
MAX_SEED_BITS = 1024
MAX_ROUNDS = 10_000
MAX_STRATEGIES = 32
MAX_OBSERVED_ROWS = 10**7

# Defaults that the caller may raise.
RECORDS_BYTES = 2 * 10**9
EXACT_SECONDS = 600
EXACT_BYTES = 4 * 10**9
EXACT_STATES = 12_000_000  # about as many as fit into EXACT_BYTES
FRACTION_STATES = 2_000
LABELLED_STATES = 100_000

Array = NDArray[Any]

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 70


class Vocabulary:
    """How messages name what a user can set. These are Python's terms; `cli` has its own."""

    def term(self, name: str) -> str:
        return name

    def setting(self, name: str, value: object) -> str:
        return f"{name}={shown(value)}"

    def hint(self, topic: str) -> str:
        """Advice on a topic that only some users need, to add to a message."""
        return ""


_PYTHON = Vocabulary()
VOCABULARY = ContextVar("vocabulary", default=_PYTHON)


class UnknownChoice(ValueError):
    """Raised for a misspelt word. Unlike options that conflict, a sweep never skips this."""


def warn(message: str) -> None:
    """Issue a UserWarning that points at the first line outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("oldmaid_sim."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)


def shown(value: object) -> str:
    """A short, one-line form of a value, for an error message."""
    if isinstance(value, np.generic):
        value = value.item()
    # Python refuses to print so long a number.
    if isinstance(value, int) and value.bit_length() > 4096:
        return f"a number of {value.bit_length()} bits"
    brief = _BRIEF.repr(value)
    is_table = "\n" in brief or hasattr(type(value), "_repr_html_")
    return f"a {type(value).__name__}" if is_table else brief


def term(name: str) -> str:
    """A parameter or function as the user knows it."""
    return VOCABULARY.get().term(name)


def setting(name: str, value: object) -> str:
    """A parameter with a value, as the user would type it."""
    return VOCABULARY.get().setting(name, value)


def whole_number(name: str, value: Any, low: int, high: int | None, why: str = "") -> int:
    """Check for an integer in a range. A numpy integer or a float such as 1e7 also passes."""
    if type(value) is int and low <= value and (high is None or value <= high):
        return value  # This shortcut matters to large sweeps, as wording the error is slow.
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    span += f" ({why})" if why else ""
    problem = f"{term(name)} must be a whole number {span}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    number: Any = value
    if not low <= number < math.inf or number != int(number):
        raise ValueError(problem)
    if high is not None and number > high:
        raise ValueError(problem)
    return int(number)


def real_number(name: str, value: Any, low: float, high: float, *, ends: bool = True) -> float:
    """Check for a finite number in a range, which includes its ends unless `ends` is false."""
    if high == math.inf:
        span = f"of at least {low:g}" if ends else f"above {low:g}"
    else:
        span = f"from {low:g} to {high:g}" if ends else f"above {low:g} and below {high:g}"
    problem = f"{term(name)} must be a number {span}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    # Converting through text keeps a float32's 0.01 from becoming 0.009999999776.
    number: Any = float(str(value)) if isinstance(value, np.floating) else value
    if not (low <= number <= high if ends else low < number < high) or abs(number) > 1e300:
        raise ValueError(problem)
    return float(number)


def flag(name: str, value: object) -> bool:
    """Check for True or False, and refuse values that merely convert to one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def one_of(name: str, value: object, choices: Sequence[str]) -> str:
    """Check for one of some words, in any letter case and with spaces or hyphens for "_"."""
    if type(value) is str and value in choices:
        return value
    problem = f"{term(name)} must be one of {', '.join(map(repr, choices))}, not {shown(value)}"
    if not isinstance(value, str):
        raise TypeError(problem)
    word = "_".join(value.lower().replace("-", " ").replace("color", "colour").split())
    if word not in choices:
        raise UnknownChoice(problem + suggestion(word, choices))
    return word


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The end of an error message that offers the nearest choice, if one is near."""
    offered = list(choices)
    # A limit is a different thing from what it limits, so `passes` is not offered `max_passes`.
    limited = [re.sub("max[_-]", "", choice) for choice in offered]
    nearest = difflib.get_close_matches(str(word)[:100], offered + limited, n=1, cutoff=0.6)
    return f"; did you mean {nearest[0]!r}?" if nearest and nearest[0] in offered else ""


def items_of(name: str, values: object, most: int, *, wanted: str) -> list[Any]:
    """List the items of a collection. An endless iterator is refused after `most` items."""
    if isinstance(values, pd.DataFrame):  # iterating over one gives its column labels
        raise TypeError(
            f"{name} must be {wanted}, not a DataFrame; choose one row or column of it, "
            "as table.iloc[0] does"
        )
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be {wanted}, not {shown(values)}")
    items = list(islice(values, most + 1))
    if len(items) > most:
        raise ValueError(f"{name} has more than {most:,} items, which is the limit")
    return items


def one_a_seat(name: str, values: object, players: int) -> list[Any]:
    """Check for a list with exactly one item for each seat."""
    wanted = f"a list with one value for each of the {players} seats"
    if isinstance(values, set | frozenset):
        raise TypeError(f"{name} must be {wanted}; a set has no order")
    items = items_of(name, values, 1000, wanted=wanted)
    if len(items) != players:
        raise ValueError(f"{term(name)} must be {wanted}, but {shown(items)} has {len(items)}")
    return items


def file_path(name: str, value: object) -> Path:
    """Check for a path, and expand ``~`` in it."""
    if not isinstance(value, str | os.PathLike) or value == "":
        raise TypeError(f"{name} must be a path, not {shown(value)}")
    return Path(os.path.expanduser(value))

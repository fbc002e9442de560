"""Converts the `rng` argument to a seed."""

import numbers
import secrets
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_SEED_BITS

Rng: TypeAlias = (
    "int | np.integer[Any] | str | Sequence[int] | np.random.SeedSequence"
    " | np.random.BitGenerator | np.random.Generator | None"
)

# Seeds that the library generates have 15 digits at most, which a spreadsheet keeps exactly.
_GENERATED_SEEDS = 10**15


def seed_from(rng: Any) -> int:
    """The seed that an `rng` argument stands for. A Generator is advanced."""
    if rng is None:
        return secrets.randbelow(_GENERATED_SEEDS)
    problem = (
        f"rng must be None, a whole number from 0 to 2**{MAX_SEED_BITS} - 1 (or its digits as "
        f"text), a SeedSequence or a Generator, not {checks.shown(rng)}"
    )
    if isinstance(rng, str):
        digits = rng.strip()
        if not (digits.isascii() and digits.isdigit() and len(digits) <= MAX_SEED_BITS):
            raise ValueError(problem)
        rng = int(digits)
    if isinstance(rng, numbers.Integral) and not isinstance(rng, bool):
        if not 0 <= int(rng) < 2**MAX_SEED_BITS:
            raise ValueError(problem)
        return int(rng)
    if isinstance(rng, list | tuple | np.ndarray):
        try:
            rng = np.random.SeedSequence(rng)
        except (TypeError, ValueError):
            raise ValueError(problem) from None
    if isinstance(rng, np.random.Generator):
        rng = rng.bit_generator
    # The raw output is used because numpy may change what Generator's methods return.
    words: Any
    if isinstance(rng, np.random.BitGenerator):
        words = rng.random_raw(2)
    elif isinstance(rng, np.random.SeedSequence):
        words = rng.generate_state(2, np.uint64)
    else:
        raise TypeError(problem)
    return (int(words[0]) << 64 | int(words[1])) % _GENERATED_SEEDS


def repeatable_seed(rng: object) -> int:
    """Like `seed_from`, for a call that repeats an earlier run and so can't use a new seed."""
    if rng is None or isinstance(rng, np.random.Generator | np.random.BitGenerator):
        raise TypeError(f"rng must be the run's own seed, result.seed, not {checks.shown(rng)}")
    return seed_from(rng)


def derived_seed(seed: int) -> int:
    """A second seed that depends only on the first, and gives independent games."""
    return seed_from(np.random.SeedSequence(seed, spawn_key=(1,)))

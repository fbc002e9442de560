"""Errors and warnings in the command's terms: one line on standard error, which names flags."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from oldmaid_sim import checks
from oldmaid_sim.cli.values import flag_name


def tell(line: str) -> None:
    with suppress(OSError):  # a reader that has gone is no reason to stop
        print(line, file=sys.stderr, flush=True)


def one_line(problem: BaseException | str) -> str:
    return " ".join("; ".join([str(problem), *getattr(problem, "__notes__", ())]).split())


@contextmanager
def naming_flags(options: Iterable[str]) -> Iterator[None]:
    """Have the library's messages name these options by their flags."""
    terms = {option: flag_name(option) for option in options}
    token = checks.COMMAND_TERMS.set(terms | {"rng": "--seed", "simulate()": "the run command"})
    try:
        yield
    finally:
        checks.COMMAND_TERMS.reset(token)

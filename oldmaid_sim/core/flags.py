"""How a family tells the command line about an option, and readers that families share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from oldmaid_sim._util import checks, typed_numbers

Reader = Callable[[str, str], Any]  # from a name for errors and the typed text to a value
OptionValues = dict[str, list[Any]]  # each option's values; one value, outside a sweep


def as_typed(name: str, text: str) -> str:
    return text


class Flag(NamedTuple):
    """The flag of an option, or of a part of one."""

    help: str
    read: Reader = as_typed
    joiner: str = ""  # joins the texts of a flag that is repeated; without one, the last counts
    part_of: str = ""  # the option that `Family.settle_flags` builds it into
    switch: bool = False  # it takes no value


def yes_or_no(name: str, text: str) -> bool:
    return checks.one_of(name, text, ("true", "false", "yes", "no")) in ("true", "yes")


def plain_reader(default: object) -> Reader:
    """The reader for an option that has no flag of its own, by the type of its default."""
    readers: dict[type, Reader] = {
        bool: yes_or_no,
        int: typed_numbers.whole,
        float: typed_numbers.real,
    }
    return readers.get(type(default), as_typed)


def or_none(read: Reader) -> Reader:
    return lambda name, text: None if text.strip().lower() == "none" else read(name, text)


def by_seat(name: str, text: str) -> list[str]:
    """The parts of 3/1/1 or of 3,1,1."""
    if "/" in text and "," in text:  # 1,5/1/1 may be three values or four
        raise ValueError(
            f"{name} {text} is ambiguous; join the seats with / alone, and write 1.5 with a point"
        )
    return [part.strip() for part in text.replace(",", "/").split("/")]


def split_outside_brackets(text: str, marks: str) -> list[str]:
    parts, depth = [""], 0
    for letter in text:
        depth = max(0, depth + (letter in "([") - (letter in ")]"))
        if letter in marks and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]

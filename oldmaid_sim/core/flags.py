"""How a family describes its options to the command line, and readers for their values."""

from collections.abc import Callable
from typing import Any, NamedTuple

from oldmaid_sim._util import checks, typed_numbers

# Turns typed text into a value. Its arguments are a name to use in errors, and the text.
Reader = Callable[[str, str], Any]
# The values given for each option. Only a sweep has more than one for an option.
OptionValues = dict[str, list[Any]]


def as_typed(name: str, text: str) -> str:
    return text


class Flag(NamedTuple):
    """A command-line flag, which sets an option or a part of one."""

    help: str
    read: Reader = as_typed
    joiner: str = ""  # joins the texts of a repeated flag; if empty, only the last is used
    part_of: str = ""  # the option that `Family.settle_flags` builds it into
    switch: bool = False  # whether the flag is given without a value
    spaced: bool = False  # whether a value lists things, such as cards, with spaces between them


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
    """Extend a reader so that it reads "none" as None."""
    return lambda name, text: None if text.strip().lower() == "none" else read(name, text)


def split_by_seat(name: str, text: str) -> list[str]:
    """Split text with a value for each seat, such as 3/1/1 or 3,1,1."""
    if "/" in text and "," in text:  # 1,5/1/1 may be three values or four
        raise ValueError(
            f"{name} {text} is ambiguous; join the seats with / alone, and write 1.5 with a point"
        )
    return [part.strip() for part in text.replace(",", "/").split("/")]


def split_outside_brackets(text: str, marks: str) -> list[str]:
    """Split text at each of some characters, except within brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth = max(0, depth + (letter in "([") - (letter in ")]"))
        if letter in marks and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]

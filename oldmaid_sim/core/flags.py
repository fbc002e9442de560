"""How a family describes its options to the command line, and readers for their values."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from oldmaid_sim.core import checks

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
        int: whole,
        float: real,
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


_MULTIPLES = {"k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
# Digits grouped by one kind of separator: in threes, or as in India, in twos before the last three.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u2019])(?:(?:\d{3}\1)*|(?:\d\d\1)+)\d{3}")
_SCALED = re.compile(r"(\d*[.,]?\d*)(?:e([+-]?\d{1,3})| ?([kmbg]))?")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d*[.,]\d{3}")
_LONGEST = 1000


def whole(name: str, text: str) -> int:
    """Read a whole number such as 1000000, 1,000,000, 1.000.000, 1 000 000, 1e6, 1000k or 1M."""
    plain = _plain(text)
    sign, digits = (-1, plain[1:]) if plain.startswith("-") else (1, plain.removeprefix("+"))
    if _GROUPED.fullmatch(digits) and digits.count(".") != 1:
        return sign * int(re.sub(r"\D", "", digits))
    scaled = _SCALED.fullmatch(digits)
    if scaled is None or not scaled[1].strip(".,") or len(digits) > _LONGEST:
        raise ValueError(f"{name} must be a whole number, not {checks.shown(text)}")
    mantissa, exponent, multiple = scaled.groups()
    if exponent is None and _POINT_OR_THOUSANDS.fullmatch(mantissa):
        factor = _MULTIPLES.get(multiple, 1)
        thousands = int(re.sub(r"\D", "", mantissa)) * factor
        raise ValueError(
            f"{name} {text.strip()} is ambiguous, since its mark may be a decimal one or part "
            f"the thousands; write {thousands}"
            + (f" or {thousands // 1000}" if thousands % 1000 == 0 else "")
        )
    value = Fraction(mantissa.replace(",", ".")) * Fraction(10) ** int(exponent or 0)
    value *= _MULTIPLES.get(multiple, 1)
    if value.denominator != 1:
        raise ValueError(f"{name} must be a whole number, not {text.strip()}")
    return sign * int(value)


def identifier(name: str, text: str) -> int:
    """Read a whole number in which every digit matters, such as a seed."""
    if re.fullmatch(r"\d[.,]\d+e\+\d+", _plain(text)):
        raise ValueError(
            f"{name} {text.strip()} looks rounded, as a spreadsheet shows a long number; "
            "give all of its digits"
        )
    return whole(name, text)


def real(name: str, text: str) -> float:
    """Read a number such as 0.005, 0,005, 5e-3 or 0.5%."""
    plain = _plain(text)
    if "," in plain and _POINT_OR_THOUSANDS.fullmatch(plain):
        raise ValueError(f"{name} {text.strip()} is ambiguous; write it without the comma")
    mantissa = plain.replace(",", ".")
    try:
        return float(f"{mantissa[:-1].rstrip()}e-2" if mantissa.endswith("%") else mantissa)
    except ValueError:
        raise ValueError(f"{name} must be a number, not {checks.shown(text)}") from None


def _plain(text: str) -> str:
    """Replace the digits, spaces and minus signs of other keyboards with their ASCII forms."""
    if any(unicodedata.category(letter) == "No" for letter in text):
        return text  # 10⁶ must not become 106
    plain = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
    return re.sub(r"(?<=\d)_(?=\d)", "", plain)

"""A chart's text: the caller's titles and translations, shared labels, and numbers as labels."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.wording import counted
from oldmaid_sim.results.formatting import (
    check_words,
    decimals_for,
    format_number,
    half_width,
    phrase_pattern,
    translate,
)

TextOption = bool | str  # True for the built-in text, False for none, or the user's own
LegendOption = bool | Mapping[Any, str]
Words = Mapping[str, str] | None
Names = Iterable[str] | Mapping[int, str] | None

SeatNames = Sequence[str | None]
_Item = TypeVar("_Item")

_CLAUSE_BREAK = re.compile(r"[:;()\n]")
_NUMBER_OR_COMMA = re.compile(r"(?<!\w)\d[\d.,/]*(?!\w)%?|, ")


class UserText(str):
    """Text that the user gave, which is never translated."""


class ValueLabel(str):
    """A label for a value. `legend=` can rename it by its words or by that value."""

    key: str

    def __new__(cls, words: str, key: object = "") -> Self:
        label = super().__new__(cls, words)
        label.key = str(key)
        return label


class Wording:
    """The text arguments that every chart takes, checked before anything is drawn."""

    def __init__(
        self, title: TextOption | None, legend: LegendOption, caption: TextOption, words: Words
    ) -> None:
        self._title = _switch("title", True if title is None else title)
        self._caption = _switch("caption", caption)
        if not isinstance(legend, Mapping | bool | np.bool_):
            raise TypeError(
                f"legend must be True, False or a mapping from labels to your own, "
                f"not {checks.shown(legend)}"
            )
        self.has_legend = isinstance(legend, Mapping) or bool(legend)
        self._labels = check_words("legend", legend if isinstance(legend, Mapping) else {})
        self._words = check_words("words", {} if words is None else words)
        self._seen: set[str] = set()
        self._in_legend: dict[str, None] = {}
        self.phrases: dict[str, None] = {}  # what `words=` could replace, in the order of use

    def for_panel(self) -> "Wording":
        """Return the wording of one panel, which has a title but no legend or caption."""
        panel = Wording(True, False, False, self._words)
        panel.phrases = self.phrases
        return panel

    @property
    def title_is_given(self) -> bool:
        return isinstance(self._title, str)

    def title(self, built_in: str) -> str:
        return self._chosen(self._title, built_in)

    def caption(self, built_in: str) -> str:
        return self._chosen(self._caption, built_in)

    def translate(self, text: str) -> str:
        """Apply the user's replacements to any text on the chart."""
        return self._reworded(text, self._words)

    def renamed(self, label: str) -> str:
        """Apply only the `legend=` renaming, for a label that a panel will translate later."""
        return self._reworded(label, {})

    def in_legend(self, text: str) -> str:
        self._in_legend[_one_line(text)] = None
        return self._reworded(text, self._words | self._labels)

    def warn_of_unused_labels(self) -> None:
        """Warn of a key of `legend=` that matches no label, since it is probably mistyped."""
        for label in self._labels.keys() - self._seen:
            if not any(re.search(phrase_pattern(label), text) for text in self._in_legend):
                known = ", ".join(map(repr, filter(None, self._in_legend))) or "no labels"
                checks.warn(f"legend renames {label!r}, but this chart's legend has {known}")

    def _chosen(self, choice: TextOption, built_in: str) -> str:
        if isinstance(choice, str):
            return _printable(choice)
        return self.translate(built_in) if choice else ""

    def _reworded(self, text: str, phrases: dict[str, str]) -> str:
        for whole in (_one_line(text), getattr(text, "key", "")):
            self._seen.add(whole)
            if whole in self._labels:
                return UserText(_printable(self._labels[whole]))
        if isinstance(text, UserText):
            return _printable(text)
        self.phrases |= dict.fromkeys(_phrases_in(text))
        return _printable(translate(text, phrases))


def check_names(names: Names, players: int) -> list[str | None]:
    """Return the user's name for each seat, or None for a seat that has none."""
    if names is None:
        return [None] * players
    if isinstance(names, Mapping):
        seats = {checks.whole_number("a seat in names", s, 0, players - 1): names[s] for s in names}
        return [UserText(seats[seat]) if seat in seats else None for seat in range(players)]
    return [UserText(name) for name in checks.one_a_seat("names", names, players)]


def with_text_labels(name: str, given: Mapping[Any, _Item]) -> dict[str, _Item]:
    """Turn a mapping's keys into text, and refuse two that would then hide one another."""
    by_label = {str(label): item for label, item in given.items()}
    if len(by_label) < len(given):
        raise ValueError(f"two labels of {name} read the same: {list(given)}")
    return by_label


def unfinished_note(shares: Mapping[str, float]) -> str:
    """Return the end of a caption for figures that count finished games only.

    `shares` gives the unfinished share by label. The note is empty if every game finished.
    """
    largest_first = sorted(filter(shares.get, shares), key=lambda label: -shares[label])
    parts = [
        percent_unfinished(shares[label]) + (f" ({label})" if label else "")
        for label in largest_first[:3]
    ]
    if len(largest_first) > 3:
        parts.append(f"at most {percent_unfinished(shares[largest_first[3]])} elsewhere")
    return f"; finished games only: {', '.join(parts)}" if parts else ""


def percent_unfinished(share: float) -> str:
    """Format an unfinished share, with more digits near 100% so that it never rounds to that."""
    return f"{100 * share:.{3 if share < 0.99 else 9}g}% unfinished"


def paces_in_words(labels: Iterable[str], games: Iterable[Game], paces: Iterable[float]) -> str:
    """Such as "at 5 seconds a draw", with the games' labels if they differ in pace or in step."""
    at_pace: dict[str, dict[str, None]] = {}
    for label, game, pace in zip(labels, games, paces, strict=True):
        at_pace.setdefault(f"{counted(pace, 'second')} a {game._traits.step}", {})[label] = None
    if len(at_pace) == 1:
        return f"at {next(iter(at_pace))}"
    return "at " + ", ".join(f"{pace} ({', '.join(named)})" for pace, named in at_pace.items())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def any_position(games: Iterable[Game]) -> bool:
    """Return whether any game starts from given hands. It has no dealer, and can't be unfair."""
    return any(game._traits.position for game in games)


def no_seats(chart: str, instead: str) -> ValueError:
    return ValueError(f"{chart} does not apply to a game for one player; use {instead}")


def seat_axis(position: bool) -> str:
    return "Seat, clockwise" if position else "Seat, clockwise from the dealer"


def seat_label(names: SeatNames, seat: int) -> str:
    name = names[seat]
    return f"seat {seat}" if name is None else name


def interval_label(confidence: float | None) -> str:
    return f"{100 * confidence:g}% interval" if confidence else "interval"


def _switch(name: str, value: object) -> TextOption:
    if not isinstance(value, str | bool | np.bool_):
        raise TypeError(f"{name} must be text, True or False, not {checks.shown(value)}")
    return value if isinstance(value, str) else bool(value)


def _phrases_in(text: str) -> list[str]:
    """Split a text around its numbers, so that a translation can serve other charts too."""
    parts = [
        _one_line(part).strip(" ,+-−=")
        for clause in _CLAUSE_BREAK.split(text)
        for part in (_NUMBER_OR_COMMA.split(clause) if re.search(r"\d", clause) else [clause])
    ]
    return [part for part in parts if any(map(str.isalpha, part))]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _printable(text: str) -> str:
    return "".join(
        " " if c != "\n" and unicodedata.category(c) in ("Cc", "Cs") else c for c in text
    )


def value_labels(rows: Array, unit: str, *, signed: bool = False) -> list[str]:
    """Return a label for each row of estimate, low and high, with the decimals that it supports.

    The unit is "share", "points" or "number".
    """
    widths = (half_width(low, high, unit) for _, low, high in rows)
    decimals = decimals_for(widths, exact=2 if unit == "number" else 1)
    labels = [format_number(row[0], unit, n) for row, n in zip(rows, decimals, strict=True)]
    return [minus("+" * bool(signed and re.match("[0.]*[1-9]", text)) + text) for text in labels]


def percent(share: float) -> str:
    return number(100 * share) + "%"


def number(value: float) -> str:
    return minus(f"{round(value, 10) + 0:,.10g}")  # Adding 0 turns -0.0 into 0.0.


def minus(digits: str) -> str:
    return digits.replace("-", "−")

"""Numbers, lists, games and their options in words, for titles, tables and charts."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

from oldmaid_sim.core.game import Game, changed_options, option_names


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 draw", "2.5 seconds" or "1,000 passes"."""
    digits = format(number, "g" if isinstance(number, float) else ",")
    return f"{digits} {noun if number == 1 else plural(noun)}"


def listed(items: Iterable[object], joiner: str = "and") -> str:
    """A list in words, such as "a, b and c"."""
    words = list(map(str, items))
    return f" {joiner} ".join([", ".join(words[:-1]), words[-1]] if words[1:] else words)


Wording = Callable[[Game, str], str]  # puts one of a game's options, given by name, in words


def option_label(value: object) -> int | str:
    """An option's value as a table shows it."""
    if isinstance(value, int):
        return value
    if isinstance(value, tuple):
        return " / ".join(map(_item_label, value))
    return "none" if value is None else str(value)


def _item_label(item: object) -> str:
    if isinstance(item, tuple):
        return " ".join(map(_item_label, item))
    return f"{item:.12g}" if isinstance(item, float) else str(item)


def _as_typed(game: Game, name: str) -> str:
    value = getattr(game, name)
    return str(value) if name == "deck" else f"{name}={option_label(value)}"


def title_of(game: Game, *, leave_out: tuple[str, ...] = (), wording: Wording = _as_typed) -> str:
    """A game's title: that of the nearest preset, then the table size and any other options."""
    options = {
        name: value for name, value in changed_options(game).items() if name not in leave_out
    }
    options.pop("players", None)
    titles, have = game._preset_titles(), set(options.items())
    nearest = max((rules for rules in titles if rules <= have), key=len, default=frozenset())
    parts = [titles.get(nearest, game._traits.name)]
    if "players" not in leave_out:
        parts.append(counted(game.players, "player"))
    for name, value in options.items():
        if (name, value) not in nearest:
            parts.append(wording(game, name))
    return ", ".join(parts).replace("!,", "!")


def shared_title(
    games: Sequence[Game], *, leave_out: tuple[str, ...] = (), wording: Wording = _as_typed
) -> str:
    """A title for several games, which leaves out the options in which they differ."""
    first = games[0]
    if any(type(game) is not type(first) for game in games):
        return listed(dict.fromkeys(game._traits.name for game in games))
    varied = [
        name
        for name in option_names(first)
        if any(getattr(game, name) != getattr(first, name) for game in games)
    ]
    return title_of(first, leave_out=(*varied, *leave_out), wording=wording)


class Phrases:
    """How a game words its options. The defaults here are built from the options' names."""

    # The heading for each option's values, as on a chart's axis.
    headings: ClassVar[dict[str, str]] = {}
    # An option with a value for each seat, which a chart may show under the seats' labels.
    seat_option: ClassVar[str] = ""

    def option(self, game: Any, name: str) -> str:
        value, words = getattr(game, name), name.replace("_", " ")
        if name == "players":
            return counted(value, "player")
        if name == game._traits.cap_option:
            return f"at most {counted(value, game._traits.step)}"
        if name == self.seat_option:
            return seats_in_words(self.by_seat(game))
        if value is None or isinstance(value, bool):
            return f"{'with' if value else 'no'} {words}"
        return f"{words} {option_label(value)}"

    def instruction(self, before: Any, after: Any, name: str) -> str:
        """Tell a table how to change one option."""
        return f"play with {self.option(after, name)}"

    def heading(self, game: Any, name: str) -> str:
        if name == game._traits.cap_option:
            return f"Most {plural(game._traits.step)} allowed"
        return self.headings.get(name, name.replace("_", " ").capitalize())

    def by_seat(self, game: Any) -> list[str]:
        """Each seat's value of `seat_option`."""
        return []


def option_in_words(game: Game, name: str) -> str:
    return game._option_phrases.option(game, name)


def title_in_words(*games: Game, leave_out: tuple[str, ...] = ()) -> str:
    """The title of one game or of several, with the options in their own phrases."""
    return shared_title(games, leave_out=leave_out, wording=option_in_words)


def steps_of(games: Sequence[Game]) -> str:
    """What some games' lengths count, such as "draws"."""
    return " or ".join(dict.fromkeys(plural(game._traits.step) for game in games))


def seat_in_words(seat: int) -> str:
    if seat < -1:
        return f"the seat {-seat} to the dealer's right"
    return {0: "the dealer", -1: "the dealer's right"}.get(seat, f"seat {seat}")


def seats_as_subject(seats: Sequence[int], players: int | None = None) -> str:
    """The subject of a sentence about some seats. Give `players` to allow "Every player"."""
    if len(seats) == players:
        return "Every player"
    return f"Each of seats {listed(seats)}" if len(seats) > 1 else f"Seat {seats[0]}"


def seats_in_words(values: Sequence[str]) -> str:
    """Describe one value for each seat, as in "seat 0 greedy, the rest patient"."""
    seats: dict[str, list[str]] = {}
    for seat, value in enumerate(values):
        seats.setdefault(value, []).append(str(seat))
    usual = max(seats, key=lambda value: len(seats[value]))
    if len(seats) == 1:
        return f"all {usual}"
    rest = [f"the rest {usual}"] if len(seats[usual]) > 1 else []
    named = [
        f"{'seats' if len(numbers) > 1 else 'seat'} {listed(numbers)} {value}"
        for value, numbers in seats.items()
        if not (rest and value == usual)
    ]
    return ", ".join([*named, *rest])

"""From command-line text to option values and games."""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from oldmaid_sim.cli import flags
from oldmaid_sim.cli.flags import (
    Flag,
    OptionValues,
    Reader,
    flags_of,
    settled,
    split_outside_brackets,
)
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CELLS, MAX_SEED_BITS
from oldmaid_sim.core.game import Game, check_option_names
from oldmaid_sim.core.wording import listed, title_of
from oldmaid_sim.games import PRESETS, preset
from oldmaid_sim.results.cells import is_rule_field, with_changes

_RANGE = re.compile(r"(.*[:/])?(-?\d\w*) ?(\.\.|[-–]) ?(-?\d\w*)([:/+].*)?")
# No value is written as 000, so 1 000 can only be a thousand.
_SPACED_NUMBERS = re.compile(r"\d\s+(?!0\d)\d")


def _argument_type(read: Reader) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return read("the value", text)
        except ValueError as error:  # argparse would hide its message
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _seed(name: str, text: str) -> int:
    number = flags.identifier(name, text)
    if not 0 <= number < 2**MAX_SEED_BITS:
        raise ValueError(
            f"{name} must be from 0 to 2**{MAX_SEED_BITS} - 1, not {checks.shown(text)}"
        )
    return number


def _paces(name: str, text: str) -> float | dict[str, float]:
    """A number, or one for each preset, as in old-maid=4,go-fish=8."""
    if "=" not in text:
        return flags.real(name, text)
    paces = listed_assignments(name, text)
    return {game: flags.real(name, pace) for game, pace in paces.items()}


paces = _argument_type(_paces)
whole = _argument_type(flags.whole)
real = _argument_type(flags.real)
identifier = _argument_type(flags.identifier)
seed = _argument_type(_seed)


def flag_name(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def rule_flags() -> dict[str, tuple[Flag, list[str]]]:
    """The flags of all presets' games, each with the names of the games that take it."""
    found: dict[str, tuple[Flag, list[str]]] = {}
    for game in {type(entry.game): entry.game for entry in PRESETS.values()}.values():
        for name, flag in flags_of(game).items():
            if hasattr(game, flag.part_of or name):
                known, games = found.get(name, (flag, []))
                title = game._traits.name
                if flag.help not in known.help:  # two games give the flag different values
                    known = known._replace(help=f"{known.help}. {flag.help}")
                found[name] = known, [*games, title]
    return found


def assignments(flag: str, words: list[str]) -> dict[str, str]:
    """Words of the form OPTION=VALUE."""
    values: dict[str, str] = {}
    for word in words:
        typed, equals, value = word.partition("=")
        # The name of a rule's class, as in rules.Forgetful.chance, keeps its capitals.
        option = typed.strip() if typed.count(".") > 1 else typed.strip().lower().replace("-", "_")
        if not equals:
            raise ValueError(
                f"{flag} needs OPTION=VALUE, as in players=3, not {checks.shown(word)}"
            )
        if option in values:
            raise ValueError(f"{flag} gives {option} twice")
        values[option] = value.strip()
    return values


def listed_assignments(flag: str, text: str) -> dict[str, str]:
    """OPTION=VALUE, joined by commas. A value may have commas of its own."""
    return assignments(flag, re.split(r",(?=[^,]*=)", text))


def names_from(text: str) -> list[str]:
    names = [name.strip() for name in text.split("/" if "/" in text else ",")]
    if not all(names) or len(set(names)) < len(names) or len(names) < 2:
        raise ValueError(
            "--names needs a different name for each seat, as in Al,Bo,Cy, "
            f"not {checks.shown(text)}"
        )
    return names


def game_from(options: argparse.Namespace) -> Game:
    game: Game = preset(options.preset)
    return _changed(game, *_grids(options, [game], {}))


def games_and_grid(
    options: argparse.Namespace, swept: dict[str, str]
) -> tuple[Game | dict[str, Game], OptionValues]:
    """A sweep's preset and its grid. With --vary preset=, it is several, by their titles."""
    if "preset" not in swept:
        game: Game = preset(options.preset or "old-maid")
        return game, _grids(options, [game], swept)[0]
    if options.preset:
        raise ValueError("preset is both fixed and in --vary; give one or the other")
    names = [name.strip() for name in swept["preset"].split(",")]
    presets: list[Game] = list(map(preset, names))
    axes = {option: text for option, text in swept.items() if option != "preset"}
    for option, (name, game) in product(axes, zip(names, presets, strict=True)):
        known = "rules" if is_rule_field(option) else option
        if known in rule_flags() and game._traits.name not in rule_flags()[known][1]:
            raise ValueError(
                f"--vary {option} is for {listed(rule_flags()[known][1])}, not {name}; "
                "sweep that game apart"
            )
    grids = _grids(options, presets, axes)
    shared = {
        option: values
        for option, values in grids[0].items()
        if all(grid.get(option) == values for grid in grids) or option in axes
    }
    games = {}
    for name, game, grid in zip(names, presets, grids, strict=True):
        if own := {option: values for option, values in grid.items() if option not in shared}:
            game = _with_own_flags(name, game, own, shared)
        if (title := title_of(game, leave_out=("players", *shared))) in games:
            raise ValueError(f"--vary preset gives the same game twice: {title}")
        games[title] = game
    return games, shared


def _with_own_flags(name: str, game: Game, own: OptionValues, shared: OptionValues) -> Game:
    """Apply the flags that only this preset takes. They may need one of the grid's settings."""
    problems = []
    for values in product(*shared.values()):
        try:
            return _changed(game, own | {k: [v] for k, v in zip(shared, values, strict=True)})
        except ValueError as problem:
            problems.append(problem)
    raise ValueError(f"in {name}, {problems[0]}")


def _grids(
    options: argparse.Namespace, games: Sequence[Game], swept: dict[str, str]
) -> list[OptionValues]:
    """All changes to each game as a grid, since they may be valid only together.

    A flag changes the games that have its option, and is refused if none has.
    """
    grids = [{o: _swept_values(game, o, text) for o, text in swept.items()} for game in games]
    kinds = dict.fromkeys(game._traits.name for game in games)
    for name, (flag, takers) in rule_flags().items():
        if (texts := getattr(options, name)) is None:
            continue
        if name in swept:
            raise ValueError(f"{name} is both fixed and in --vary; give one or the other")
        if not kinds.keys() & takers:
            raise ValueError(f"{flag_name(name)} is for {listed(takers)}, not {listed(kinds)}")
        text = flag.joiner.join(texts) if flag.joiner else texts[-1]
        for game, grid in zip(games, grids, strict=True):
            if game._traits.name in takers:
                grid[name] = [_read(flags_of(game)[name], flag_name(name), text)]
    return list(map(settled, games, grids))


def variant_of(baseline: Game, changes: dict[str, str]) -> Game:
    """The baseline, or the preset that `changes` names at the same table size, with the rest."""
    start: Game = preset(changes["preset"]) if "preset" in changes else baseline
    grid = {
        option: [_reader(start, "--variant", option)(text)]
        for option, text in changes.items()
        if option != "preset"
    }
    table_size = {} if start._traits.fixed_table else {"players": [baseline.players]}
    return _changed(start, table_size | settled(start, grid))


def strategies_from(game: Game, texts: Sequence[str]) -> list[Any]:
    """Strategies joined by commas. A game that has none is for the library to refuse."""
    if not (option := game._traits.strategy_option):
        return []
    strategies = []
    for item in ",".join(texts).split(","):
        strategies.append(_read(flags_of(game)[option], "--strategies", item))
        try:
            game.replace(**{option: [strategies[-1]] * game.players})
        except (ValueError, TypeError) as error:
            raise ValueError(f"in --strategies, each {error}") from None
    return strategies


def _changed(game: Game, grid: OptionValues) -> Game:
    return with_changes(game, {option: value for option, (value,) in grid.items()})


def _reader(game: Game, source: str, option: str) -> Callable[[str], Any]:
    if is_rule_field(option):
        return partial(_field_value, f"{source} {option}")
    known = flags_of(game)
    if option in known and (whole_option := known[option].part_of):
        raise ValueError(f"{source} cannot change {option} alone; use {whole_option}=")
    check_option_names(type(game), [option])
    return partial(_read, known[option], f"{source} {option}")


def _field_value(name: str, text: str) -> Any:
    """A word, a number, or numbers joined by /. The rule itself checks that the value suits it."""
    if text[:1].isalpha():
        return text
    if "/" in text:
        return [_field_value(name, part.strip()) for part in text.split("/")]
    number = flags.real(name, text)
    return int(number) if number.is_integer() else number


def _read(flag: Flag, name: str, text: str) -> Any:
    try:
        return flag.read(name, text)
    except (ValueError, TypeError) as error:
        if name in str(error):
            raise
        raise ValueError(f"in {name} {checks.shown(text)}, {error}") from None


def _swept_values(game: Game, option: str, text: str) -> list[Any]:
    """Values joined by commas, where 2..5 or 2-5 stands for 2,3,4,5, and pairs:2..5 likewise."""
    read = _reader(game, "--vary", option)
    spaced = flags_of(game).get(option, Flag("")).spaced
    values: list[Any] = []
    if re.search(r"\d,0\d", text):
        raise ValueError(
            f"--vary {option}={text} is ambiguous, since commas part its values; "
            "write a thousand as 1000 or 1k, and a decimal with a point"
        )
    for item in split_outside_brackets(text, ","):
        if not spaced and _SPACED_NUMBERS.search(item):
            raise ValueError(
                f"--vary {option}={text} is ambiguous, since a space may part two values or the "
                "digits of one; put commas between values, and no spaces within a number"
            )
        try:
            values += map(read, _spelled_out(option, item)) if ".." in item else [read(item)]
        except ValueError:
            # Only now is a hyphen taken for a range, since it may also be part of a name.
            if ".." in item or not _RANGE.fullmatch(item):
                raise
            values += map(read, _spelled_out(option, item))
    return values


def _spelled_out(option: str, item: str) -> list[str]:
    problem = f"a range must rise between whole numbers, not {checks.shown(item)}"
    if (span := _RANGE.fullmatch(item)) is None:
        raise ValueError(problem)
    before, first, _, last, after = span.groups("")
    low, high = (flags.whole(f"each end of {item}", end) for end in (first, last))
    if low > high:
        raise ValueError(problem)
    numbers = checks.items_of(f"--vary {option}", range(low, high + 1), MAX_CELLS, wanted="a range")
    return [f"{before}{number}{after}" for number in numbers]

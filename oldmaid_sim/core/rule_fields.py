"""Reading and changing the fields of a game's rules as if they were options of the game.

A field is named "rules.RobTheRich.percent", or "rules.percent" if only one rule has that field.
"""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim.core.game import Game, check_option_names, option_names, traits_of
from oldmaid_sim.core.wording import option_label


def is_rule_field(name: object) -> bool:
    return isinstance(name, str) and "." in name


def option_values(game: Game) -> dict[str, Any]:
    """The game's options and its rules' fields, by name."""
    rules = traits_of(game).rule_fields
    options = {name: getattr(game, name) for name in option_names(game)}
    return options | {name: rules[at].fields[field] for name, (at, field) in _fields(game).items()}


def check_names(game: Game, names: Collection[str]) -> None:
    """Refuse unknown options. Rules' fields are checked later, since the rules may change too."""
    unknown = [name for name in names if not is_rule_field(name) and name not in option_names(game)]
    for rule in traits_of(game).rule_fields:
        for name in rule.fields.keys() & unknown:
            raise TypeError(f"{name!r} is a field of {rule.name}, so write '{rule.option}.{name}'")
    check_option_names(type(game), unknown)


def with_changes(game: Game, changes: Mapping[str, Any]) -> Game:
    """Like `game.replace`, but the changes may also be to fields of the game's rules."""
    options = {name: value for name, value in changes.items() if not is_rule_field(name)}
    fields = {name: value for name, value in changes.items() if is_rule_field(name)}
    if any(name.partition(".")[0] in options for name in fields):  # The fields are of new rules.
        game, options = game.replace(**options), {}
    by_rule: dict[int, dict[str, Any]] = {}
    for name, value in fields.items():
        at, field = _find_field(game, name)
        if field in by_rule.setdefault(at, {}):
            raise TypeError(f"{name} is given twice, under two names")
        by_rule[at][field] = value
    for at, values in by_rule.items():
        option, name, _ = traits_of(game).rule_fields[at]
        held = options.get(option, getattr(game, option))
        rules = list(held) if isinstance(held, tuple | list) else [held]
        if not all(hasattr(rules[at], field) for field in values):
            raise TypeError(f"the rule {name} was loaded without its code, so it cannot be changed")
        rules[at] = dataclasses.replace(rules[at], **values)
        options[option] = rules
    return game.replace(**options)


def field_in_words(game: Game, name: str) -> str:
    """Such as "RobTheRich percent", for a chart."""
    at, field = _find_field(game, name)
    return f"{traits_of(game).rule_fields[at].name} {field.replace('_', ' ')}"


def label_without_fields(game: Game, option: str, names: Collection[str]) -> str | None:
    """A label for an option's rules that shows the named fields by name, as "RobTheRich(percent)".

    It is None if the option has none of those fields.
    """
    rules = traits_of(game).rule_fields
    hidden = {found for name, found in _fields(game).items() if name in names} if names else set()
    if not any(rules[at].option == option for at, _ in hidden):
        return None
    labels = []
    for at, rule in enumerate(rules):
        shown = [
            field if (at, field) in hidden else str(option_label((value,)))
            for field, value in rule.fields.items()
        ]
        labels.append(f"{rule.name}({', '.join(shown)})")
    return " / ".join(labels)


def _fields(game: Game) -> dict[str, tuple[int, str]]:
    """For each name that fits exactly one field, the position of its rule and the field."""
    found = [
        (f"{prefix}.{field}", (at, field))
        for at, rule in enumerate(traits_of(game).rule_fields)
        for field in rule.fields
        for prefix in (rule.option, f"{rule.option}.{rule.name}")
    ]
    times = Counter(name for name, _ in found)
    return {name: field for name, field in found if times[name] == 1}


def _find_field(game: Game, name: str) -> tuple[int, str]:
    fields = _fields(game)
    if name in fields:
        return fields[name]
    known = ", ".join(each for each in fields if each.count(".") == 2)
    raise TypeError(
        f"{checks.shown(name)} must name one field of one of the game's rules; "
        + (f"use one of {known}" if known else "this game has no such field to change")
    )

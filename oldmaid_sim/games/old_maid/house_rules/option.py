"""Old Maid's option `rules`: checking a list of rules, and saving it without its code."""

from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_RULES
from oldmaid_sim.backends.scripted.fingerprint import refuse_uncalled_methods
from oldmaid_sim.backends.scripted.script import declaration_of, script_from_data, script_to_data
from oldmaid_sim.core.game import OwnCode
from oldmaid_sim.games.old_maid.house_rules.ready_made import READY_MADE
from oldmaid_sim.games.old_maid.house_rules.rule import HOOKS, SHARED_HOOKS, HouseRule

Rules = HouseRule | tuple[HouseRule, ...] | None  # the option's normal form


def checked_rules(value: object) -> Rules:
    wanted = "a house rule, such as GoAgain(), or a list of them"
    if isinstance(value, set | frozenset):
        raise TypeError(f"rules must be {wanted}; a set has no order")
    if value is None or isinstance(value, HouseRule | type):
        value = [] if value is None else [value]
    rules = checks.items_of("rules", value, MAX_RULES, wanted=wanted)
    for rule in rules:
        if isinstance(rule, type) and issubclass(rule, HouseRule):
            raise TypeError(f"rules must be an instance: write {rule.__name__}(), with brackets")
        if not isinstance(rule, HouseRule):
            raise TypeError(f"rules must be {wanted}, not {checks.shown(rule)}")
        if READY_MADE.get(type(rule).__name__, type(rule)) is not type(rule):
            name = type(rule).__name__
            raise ValueError(f"{name} is the name of a ready-made rule; rename your class")
        refuse_uncalled_methods(rule, "check")
    declared = list(map(declaration_of, rules))
    for methods in [*([m] for m in HOOKS if m not in SHARED_HOOKS), ["loser", "winner"]]:
        claims = [f"{each.name}.{m}" for each in declared for m in methods if m in each.methods]
        if len(claims) > 1:
            raise ValueError(
                f"{claims[0]} and {claims[1]} would decide the same thing; keep one, or write "
                "one rule that does what both do"
            )
    return tuple(rules) if len(rules) > 1 else next(iter(rules), None)


def as_tuple(rules: Any) -> tuple[HouseRule, ...]:
    return () if rules is None else rules if isinstance(rules, tuple) else (rules,)


def is_ready_made(rule: HouseRule) -> bool:
    return type(rule) in READY_MADE.values()


def own_code(rules: Any) -> list[OwnCode]:
    own = [(rule, declaration_of(rule)) for rule in as_tuple(rules) if not is_ready_made(rule)]
    return [
        OwnCode(
            "rule", "rules", each.name, each.version, None if each.loaded else rule, has_fields=True
        )
        for rule, each in own
    ]


def rules_to_data(rules: Any) -> list[dict[str, Any]]:
    return [
        {"name": type(rule).__name__, "fields": declaration_of(rule).fields}
        if is_ready_made(rule)
        else script_to_data(rule)
        for rule in as_tuple(rules)
    ]


def rules_from_data(data: list[dict[str, Any]]) -> list[HouseRule]:
    """No code is looked up or run, other than that of the ready-made rules."""
    return [
        READY_MADE[each["name"]](**each["fields"])
        if each["name"] in READY_MADE
        else script_from_data(HouseRule, each)
        for each in data
    ]

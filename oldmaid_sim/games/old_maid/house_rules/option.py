"""The option `rules`: checking a list of rules, and keeping it in a file without its code."""

import inspect
from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_RULES
from oldmaid_sim.core.game import OwnCode
from oldmaid_sim.games.old_maid.house_rules.ready_made import READY_MADE
from oldmaid_sim.games.old_maid.house_rules.rule import METHODS, SHARED, HouseRule, normal_value
from oldmaid_sim.games.old_maid.house_rules.source import members

Rules = HouseRule | tuple[HouseRule, ...] | None  # the option's normal form


class LoadedRule(HouseRule):
    """A user's rule as a file has it. It equals that rule, but can't be played."""

    name: str
    names: tuple[str, ...]  # of the fields
    values: tuple[Any, ...]
    methods: tuple[str, ...]
    saved_version: str | None

    _name = property(lambda rule: rule.name)
    _fields = property(lambda rule: dict(zip(rule.names, rule.values, strict=True)))
    _methods = property(lambda rule: list(rule.methods))
    _version = property(lambda rule: rule.saved_version)

    def _sentence(self) -> str:
        return f"The house rule {self!r} applies."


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
        if READY_MADE.get(rule._name, type(rule)) is not type(rule):
            raise ValueError(f"{rule._name} is the name of a ready-made rule; rename your class")
        _refuse_uncalled_methods(rule)
    for methods in [*([m] for m in METHODS if m not in SHARED), ["loser", "winner"]]:
        claims = [f"{rule._name}.{m}" for rule in rules for m in methods if m in rule._methods]
        if len(claims) > 1:
            raise ValueError(
                f"{claims[0]} and {claims[1]} would decide the same thing; keep one, or write "
                "one rule that does what both do"
            )
    return tuple(rules) if len(rules) > 1 else next(iter(rules), None)


def _refuse_uncalled_methods(rule: HouseRule) -> None:
    """A method that nothing calls would leave the game quietly unchanged."""
    known = (*METHODS, "check")
    public = {
        name: member
        for kind in type(rule).__mro__
        for name, member in vars(kind).items()
        if inspect.isfunction(member) and name not in known and not name.startswith("_")
    }
    called = members(rule, "check", "__post_init__")[0] if public else {}
    for name, member in public.items():
        hint = checks.suggestion(name, known)
        if name not in called and (member.__code__.co_argcount > 1 or hint):
            raise TypeError(
                f"nothing would call {rule._name}.{name}: a rule's methods are {', '.join(known)}"
                f"{hint or '.'} If it is a helper, start its name with an underscore"
            )


def as_tuple(rules: Any) -> tuple[HouseRule, ...]:
    return () if rules is None else rules if isinstance(rules, tuple) else (rules,)


def is_ready_made(rule: HouseRule) -> bool:
    return type(rule) in READY_MADE.values()


def own_code(rules: Any) -> list[OwnCode]:
    return [
        OwnCode(
            "rule",
            "rules",
            rule._name,
            rule._version,
            None if isinstance(rule, LoadedRule) else type(rule),
        )
        for rule in as_tuple(rules)
        if not is_ready_made(rule)
    ]


def rules_to_data(rules: Any) -> list[dict[str, Any]]:
    return [
        {"name": rule._name, "fields": rule._fields}
        | ({} if is_ready_made(rule) else {"methods": rule._methods, "version": rule._version})
        for rule in as_tuple(rules)
    ]


def rules_from_data(data: list[dict[str, Any]]) -> list[HouseRule]:
    """No code is looked up or run, other than the ready-made rules'."""
    return list(map(_rule_from_data, data))


def _rule_from_data(data: dict[str, Any]) -> HouseRule:
    fields = {name: normal_value(name, value) for name, value in data["fields"].items()}
    make: Any = READY_MADE.get(data["name"], LoadedRule)
    rule: HouseRule = (
        make(
            str(data["name"]), list(fields), list(fields.values()), data["methods"], data["version"]
        )
        if make is LoadedRule
        else make(**fields)
    )
    return rule

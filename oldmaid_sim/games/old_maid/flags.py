"""Old Maid's options on the command line."""

import dataclasses
import re
import unicodedata
from typing import Any, NamedTuple

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.flags import (
    Flag,
    OptionValues,
    as_typed,
    or_none,
    real,
    split_by_seat,
    split_outside_brackets,
    whole,
    yes_or_no,
)
from oldmaid_sim.games.old_maid.game import OldMaid
from oldmaid_sim.games.old_maid.house_rules import READY_MADE, HouseRule
from oldmaid_sim.games.presets import preset

_RULE = re.compile(r"(?:om\.)?([^:(]+)(?::(.*)|\((.*)\))?")
_NAMED: dict[str, Any] = {
    re.sub(r"\B([A-Z])", r"-\1", name).lower(): kind for name, kind in READY_MADE.items()
}
SPELLINGS = ", ".join(
    ":".join([name, *(field.name.upper() for field in dataclasses.fields(kind))])
    for name, kind in _NAMED.items()
)


class _Unfinished(NamedTuple):
    """A rule that was typed without a value for some fields, which other flags may still give."""

    typed: str
    kind: Any
    values: dict[str, object]
    missing: list[str]


def read_rules(name: str, text: str) -> list[HouseRule | _Unfinished]:
    rules: list[str] = []
    for part in split_outside_brackets(_unbracketed(text), "+,"):
        if rules and re.match(r"[-.\d]", part):  # This is one more number for the previous rule.
            rules[-1] += f",{part}"
        else:
            rules.append(part)
    return [_rule(name, rule) for rule in rules]


def _rule(name: str, text: str) -> HouseRule | _Unfinished:
    parts = _RULE.fullmatch(text)
    typed = parts[1].strip() if parts else text
    kind = {_letters(each): kind for each, kind in _NAMED.items()}.get(_letters(typed))
    if parts is None or kind is None:
        hint = checks.suggestion(typed.lower(), _NAMED)
        raise ValueError(
            f"{name} takes {SPELLINGS}, joined by +, or none; not {checks.shown(text)}{hint}"
        )
    fields = {field.name: field for field in dataclasses.fields(kind)}
    given = (parts[2] or parts[3] or "").strip()
    values = {}
    for place, argument in enumerate(re.split(r":|,(?=\s*\w+\s*=)", given) if given else ()):
        keyword, _, value = argument.rpartition("=")
        field = keyword.strip() or [*fields, ""][min(place, len(fields))]
        if field not in fields or field in values:
            takes = f"one value for {' and '.join(fields)}" if fields else "no values"
            raise ValueError(f"{typed} takes {takes}")
        values[field] = _value(f"{typed}'s {field}", str(fields[field].type), value.strip())
    required = [field for field, about in fields.items() if about.default is dataclasses.MISSING]
    missing = [field for field in required if field not in values]
    return _Unfinished(typed, kind, values, missing) if missing else kind(**values)


def _finished(rule: HouseRule | _Unfinished, grid: OptionValues) -> HouseRule:
    """Give a rule the first value of each field that is set apart from it, as by rules.chance=."""
    if isinstance(rule, HouseRule):
        return rule
    values = dict(rule.values)
    for field in rule.missing:
        given = grid.get(f"rules.{rule.kind.__name__}.{field}") or grid.get(f"rules.{field}")
        if not given:
            raise ValueError(f"{rule.typed} needs its {field}, as in {rule.typed}:{field.upper()}")
        values[field] = given[0]
    finished: HouseRule = rule.kind(**values)
    return finished


def _value(name: str, annotation: str, text: str) -> object:
    if "str" in annotation:
        return text.strip("'\"")
    read = real if "float" in annotation else whole
    if "tuple" not in annotation:
        return read(name, text)
    return [read(name, each) for each in split_by_seat(name, _unbracketed(text))]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _unbracketed(text: str) -> str:
    """Remove the brackets and any final comma from a Python list or tuple."""
    listed = re.fullmatch(r"\s*[(\[](.*?),?\s*[)\]]\s*", text)
    return listed[1] if listed else text


_DECKS = "standard, piquet, pairs:N, sets:N:SIZE, cards:A:A:B, or a preset's name"


def _deck(name: str, text: str) -> Deck:
    kind, *arguments = (part.strip() for part in text.split(":"))
    match kind.lower(), len(arguments):
        case "standard", 0:
            return Deck.standard()
        case "piquet", 0:
            return Deck.piquet()
        case ("pairs", 1) | ("sets", 1 | 2):
            numbers = [whole(f"each number in {name}", each) for each in arguments]
            return Deck.sets(*numbers) if kind.lower() == "sets" else Deck.pairs(*numbers)
        case "cards", _:
            if "" in arguments:
                raise ValueError(
                    f"{name} {checks.shown(text)} has a card with no name; remove the spare colon"
                )
            return Deck.from_cards([_label(each) for each in arguments])
    try:
        deck: Deck = preset(text).deck
    except (ValueError, AttributeError):
        raise ValueError(f"{name} must be {_DECKS}, not {checks.shown(text)}") from None
    return deck


def _label(text: str) -> str:
    """Normalise spaces and accents, so that labels which look the same also match."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _skills(name: str, text: str) -> list[float]:
    return [real(f"each value of {name}", part) for part in split_by_seat(name, text)]


def _cards(name: str, text: str) -> list[str]:
    return [card for card in map(str.strip, text.split(",")) if card]


def _hands(name: str, text: str) -> list[int | str]:
    parts = [part.strip() for part in text.split("/")]
    if len(parts) < 2 or "" in parts:
        raise ValueError(
            f"{name} needs a hand for each seat, joined by / as in 'QS ? ?/3/0/5', "
            f"not {checks.shown(text)}"
        )
    return [whole(name, part) if part.isdecimal() else _label(part) for part in parts]


FLAGS = {
    "deck": Flag(_DECKS, _deck),
    "remove": Flag("all the cards to take out of the deck", _cards, joiner=",", part_of="deck"),
    "jokers": Flag("the number of jokers in the deck", whole, part_of="deck"),
    "odd": Flag("a card that pairs with nothing", part_of="deck"),
    "hidden": Flag("set one card aside unseen", yes_or_no, part_of="deck", switch=True),
    "packs": Flag("the number of packs", whole, part_of="deck"),
    "match": Flag("rank or colour"),
    "deal_from": Flag("the seat that gets the first card", whole),
    "first": Flag("the seat whose turn it is first", whole),
    "order": Flag("offer or reverse"),
    "if_out": Flag("next or previous"),
    "discard": Flag("at_once or after_dealer_takes"),
    "bluff": Flag("one number a seat, such as 3/1/1/1", or_none(_skills)),
    "read": Flag("one number a seat", or_none(_skills)),
    "deal_by": Flag("the cards in each packet of the deal", whole),
    "odd_cards": Flag("1, 0 or 2; or none, with --rules", or_none(whole)),
    "hands": Flag(
        "start from a position, such as 'QS ? ? ? ?/3/5/2': ? is an unseen card, and a number "
        "is that many",
        or_none(_hands),
        spaced=True,
    ),
    "discarded": Flag(
        "with --hands, cards that are out of play", or_none(as_typed), joiner=",", spaced=True
    ),
    "rules": Flag(f"house rules, joined by +: {SPELLINGS}", or_none(read_rules), joiner="+"),
    "max_draws": Flag("with --rules, the draws after which a game is unfinished", whole),
}


def settle(game: OldMaid, values: OptionValues) -> OptionValues:
    """Apply flags such as --remove to the deck, finish the rules, and count the --hands."""
    edits = {name: values[name][0] for name in FLAGS if name in values and FLAGS[name].part_of}
    settled = {option: given for option, given in values.items() if option not in edits}
    if edits:
        settled["deck"] = [_edited(deck, edits) for deck in values.get("deck", [game.deck])]
    if "rules" in values:
        settled["rules"] = [
            rules and [_finished(rule, values) for rule in rules] for rules in values["rules"]
        ]
    sizes = sorted({len(hands) for hands in values.get("hands", ()) if hands is not None})
    if sizes and "players" not in values:
        if len(sizes) > 1:
            raise ValueError(
                "the hands are for tables of different sizes; add --skip-impossible and "
                f"--vary players={','.join(map(str, sizes))}"
            )
        settled["players"] = sizes
    return settled


def _edited(deck: Deck, edits: dict[str, Any]) -> Deck:
    constructor, arguments = deck._call
    for name in () if deck.suited else edits:
        if (name, constructor) != ("hidden", "from_cards"):
            raise ValueError(f"--{name} needs a standard or piquet deck, not {deck}")
    edited: Deck = getattr(Deck, constructor)(**arguments | edits)
    return edited

"""The flag for each option of each game, and the readers that turn typed text into values."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import Game
from oldmaid_sim.games import preset
from oldmaid_sim.games.card_games.game import CardGame
from oldmaid_sim.games.old_maid.game import OldMaid
from oldmaid_sim.games.old_maid.house_rules import READY_MADE, HouseRule
from oldmaid_sim.games.passing.game import PassingGame
from oldmaid_sim.games.passing.strategies import Patient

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
    part_of: str = ""  # the option that `settled` builds it into
    switch: bool = False  # whether the flag is given without a value
    spaced: bool = False  # whether a value lists things, such as cards, with spaces between them


def yes_or_no(name: str, text: str) -> bool:
    return checks.one_of(name, text, ("true", "false", "yes", "no")) in ("true", "yes")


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


_RULE = re.compile(r"(?:om\.)?([^:(]+)(?::(.*)|\((.*)\))?")
_NAMED: dict[str, Any] = {
    re.sub(r"\B([A-Z])", r"-\1", name).lower(): kind for name, kind in READY_MADE.items()
}
_RULE_SPELLINGS = ", ".join(
    ":".join([name, *(field.name.upper() for field in dataclasses.fields(kind))])
    for name, kind in _NAMED.items()
)


class _Unfinished(NamedTuple):
    """A rule that was typed without a value for some fields, which other flags may still give."""

    typed: str
    kind: Any
    values: dict[str, object]
    missing: list[str]


def _rules(name: str, text: str) -> list[HouseRule | _Unfinished]:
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
            f"{name} takes {_RULE_SPELLINGS}, joined by +, or none; not {checks.shown(text)}{hint}"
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


def _strategy(name: str, text: str) -> object:
    strategies = split_by_seat(name, text)
    return strategies if len(strategies) > 1 else strategies[0]


def _passing_strategy(name: str, text: str) -> object:
    def one(typed: str) -> str | Patient:
        kind, colon, patience = typed.partition(":")
        if colon and kind.strip().lower() == "patient":
            return Patient(whole(f"the patience in {name}", patience))
        return typed

    strategies = list(map(one, split_by_seat(name, text)))
    return strategies if len(strategies) > 1 else strategies[0]


def _speed(name: str, text: str) -> list[float]:
    return [real(name, part) for part in split_by_seat(name, text)]


OLD_MAID_FLAGS = {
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
    "rules": Flag(f"house rules, joined by +: {_RULE_SPELLINGS}", or_none(_rules), joiner="+"),
    "max_draws": Flag("with --rules, the draws after which a game is unfinished", whole),
}
_PASSING_FLAGS = {
    "strategy": Flag(
        "patient, patient:N, stubborn, greedy or random; or one a seat, joined by /",
        _passing_strategy,
    ),
    "tie": Flag("call or highest"),
    "max_passes": Flag("the passes after which a game is unfinished", whole),
}
_CARD_GAME_FLAGS = {
    "families": Flag("the number of families of four cards", whole),
    "strategy": Flag("Happy Families and Go Fish take random or remembers", _strategy),
    "speed": Flag("each seat's speed at calling, joined by /, as in 2/1", or_none(_speed)),
    "max_turns": Flag("the turns after which a game is unfinished", whole),
}
_FLAGS = {OldMaid: OLD_MAID_FLAGS, PassingGame: _PASSING_FLAGS, CardGame: _CARD_GAME_FLAGS}


def flags_of(game: Game) -> dict[str, Flag]:
    """The flags that are listed for a game, and a plain one for any other option."""
    own = next((flags for kind, flags in _FLAGS.items() if isinstance(game, kind)), {})
    flags = {"players": Flag("the number of seats", whole), **own}
    readers: dict[type, Reader] = {bool: yes_or_no, int: whole, float: real}
    for option in dataclasses.fields(game):
        flags.setdefault(option.name, Flag("", readers.get(type(option.default), as_typed)))
    return flags


def settled(game: Game, values: OptionValues) -> OptionValues:
    """Apply flags such as --remove to the deck, finish the rules, and count the --hands."""
    if not isinstance(game, OldMaid):
        return values
    parts = [name for name, flag in OLD_MAID_FLAGS.items() if flag.part_of]
    edits = {name: values[name][0] for name in parts if name in values}
    options = {option: given for option, given in values.items() if option not in edits}
    if edits:
        options["deck"] = [_edited(deck, edits) for deck in values.get("deck", [game.deck])]
    if "rules" in values:
        options["rules"] = [
            rules and [_finished(rule, values) for rule in rules] for rules in values["rules"]
        ]
    sizes = sorted({len(hands) for hands in values.get("hands", ()) if hands is not None})
    if sizes and "players" not in values:
        if len(sizes) > 1:
            raise ValueError(
                "the hands are for tables of different sizes; add --skip-impossible and "
                f"--vary players={','.join(map(str, sizes))}"
            )
        options["players"] = sizes
    return options


def _edited(deck: Deck, edits: dict[str, Any]) -> Deck:
    constructor, arguments = deck._call
    for name in () if deck.suited else edits:
        if (name, constructor) != ("hidden", "from_cards"):
            raise ValueError(f"--{name} needs a standard or piquet deck, not {deck}")
    edited: Deck = getattr(Deck, constructor)(**arguments | edits)
    return edited

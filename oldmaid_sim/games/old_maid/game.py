"""The `OldMaid` class, which checks its options, and functions that derive facts from them.

The engines, the solver and the wording import this module, so `OldMaid` imports them when asked.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import (
    MAX_CARDS,
    MAX_DRAWS,
    MAX_PLAYERS,
    MAX_SKILL,
    MIN_SKILL,
    Array,
    setting,
)
from oldmaid_sim.core.deck import Deck, deck_from_data, deck_to_data, groups_of
from oldmaid_sim.core.engine import Columns, Engine, Play, Solver, Transcript
from oldmaid_sim.core.game import TIED, Count, Game, RuleFields, Titles, Traits, changed_options
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.wording import Phrases, counted, listed
from oldmaid_sim.engines.scripted.script import counters_of
from oldmaid_sim.engines.simd import NumbaEngine
from oldmaid_sim.games.old_maid import house_rules as house
from oldmaid_sim.games.old_maid.house_rules import HouseRule
from oldmaid_sim.games.old_maid.positions import (
    UNSEEN,
    Position,
    checked_cards,
    checked_hands,
    parsed,
    plan_for,
)

CHOICES = {
    "match": ("rank", "colour"),
    "order": ("offer", "reverse"),
    "if_out": ("next", "previous"),
    "discard": ("at_once", "after_dealer_takes"),
}
# Options that several engines implement. Add a new one only to the engines that play it.
BASIC_OPTIONS = frozenset(
    {"players", "deck", "match", "deal_from", "deal_by", "odd_cards", "hands", "discarded"}
    | {"first", "order", "if_out"}
)
BUILT_IN_OPTIONS = BASIC_OPTIONS | {"discard", "bluff", "read"}
_DEFAULT_DECK = Deck.standard(remove="QH")
_SCABBY_QUEEN_DECK = Deck.standard(remove="QC", odd="QS")
_DEFAULT_MAX_DRAWS = 10_000

# The positions in a game's random stream (see core/stream.py) that serve each choice. With n
# cards, draw number d picks its card at position n + d. With house rules, the positions from n
# upward serve all choices in the order in which they are made. A game that starts from `hands`
# has no deal, and uses the positions from 0 upward to choose each unseen card within its group;
# the groups themselves come from `positions.UNSEEN_GROUPS` upward.
OUT_TIE = -1  # and downward: the order of seats that go out at the same time
BLUFF = -64  # and downward, one for each draw: whether an odd card is picked


@dataclass(frozen=True, repr=False)
class OldMaid(Game):
    """The rules of a game of Old Maid.

    Seat 0 deals, and numbers rise to the left. Negative seats count back from the dealer.

    Parameters
    ----------
    players : int
        From 2 to 32.
    deck : Deck
        By default, 52 cards less the queen of hearts.
    match : {"rank", "colour"}
        Whether a pair has the same rank, or the same rank and colour.
    deal_from : int
        The seat that gets the first card.
    first : int
        The seat whose turn it is first.
    order : {"offer", "reverse"}
        Whether a seat, on its turn, gives a card to its left neighbour or takes one from it.
    if_out : {"next", "previous"}
        Where the turn goes when it comes to a seat with no cards.
    discard : {"at_once", "after_dealer_takes"}
        When the pairs that were dealt are discarded.
    bluff, read : list of float, optional
        A model of skill, one number a seat from 0.01 to 100. A card of the odd group is
        picked with weight ``bluff[giver] / read[taker]``, and any other with weight 1.
    deal_by : int
        Cards are dealt in packets of this many.
    odd_cards : {1, 0, 2, None}
        How many groups have an odd number of cards in play; a hidden card adds one. The deck
        must agree. None, with `rules` only, skips that check.
    hands : list, optional
        Start from this position, and not from a deal. For each seat its cards, with "?" for
        each that is unseen, or a number of unseen cards. `first` is whose turn it is.
    discarded : str or list of str, optional
        With `hands`, any cards that are known to be out of play.
    rules : HouseRule or list of HouseRule, optional
        Ready-made or your own. They exclude a late discard and bluffing.
    max_draws : int
        With `rules`, a game that is still going after this many draws is unfinished.

    Examples
    --------
    >>> om.OldMaid(players=3, deck=om.Deck.pairs(12), order="reverse")
    OldMaid(players=3, deck=Deck.pairs(12), order='reverse')
    >>> om.OldMaid(hands=["QS ? ? ? ?", 3, 5, 2]).hands
    (('Q♠', '?', '?', '?', '?'), 3, 5, 2)
    """

    players: int = 4
    deck: Deck = _DEFAULT_DECK
    match: str = "rank"
    deal_from: int = 1
    first: int = 0
    order: str = "offer"
    if_out: str = "next"
    discard: str = "at_once"
    bluff: Sequence[float] | None = None
    read: Sequence[float] | None = None
    deal_by: int = 1
    odd_cards: int | None = 1
    hands: Sequence[Any] | None = None
    discarded: Sequence[str] | None = None
    rules: HouseRule | Sequence[HouseRule] | None = None
    max_draws: int = _DEFAULT_MAX_DRAWS

    _kind: ClassVar[str] = "old-maid"

    def __post_init__(self) -> None:
        players = checks.whole_number("players", self.players, 2, MAX_PLAYERS, "the limit")
        self._set("players", players)
        for option, choices in CHOICES.items():
            self._set(option, checks.one_of(option, getattr(self, option), choices))
        for option in ("deal_from", "first"):
            why = f"a seat at a table of {players}"
            seat = checks.whole_number(option, getattr(self, option), -players, players - 1, why)
            self._set(option, seat)
        self._set("deal_by", checks.whole_number("deal_by", self.deal_by, 1, MAX_CARDS))
        self._set("rules", house.checked_rules(self.rules))
        self._check_deck()
        self._check_odd_cards()
        if self.hands is None:
            self._check_deal()
        else:
            self._check_position()
        for option in ("bluff", "read"):
            if getattr(self, option) is not None:
                self._set(option, self._checked_skills(option))
        self._check_house_rules()

    def _check_house_rules(self) -> None:
        cap = checks.whole_number("max_draws", self.max_draws, 1, MAX_DRAWS, "the limit")
        self._set("max_draws", cap)
        if not self.rules and cap != _DEFAULT_MAX_DRAWS:
            raise ValueError(f"max_draws={cap} applies only with rules; without, every game ends")
        for rule in rules_of(self):
            excluded = ["discard", "bluff", "read"]
            if "deal" in rule._declaration.methods:
                excluded += ["hands", "deal_by", "deal_from"]
            for option in excluded:
                if getattr(self, option) != getattr(OldMaid, option):
                    raise ValueError(
                        f"rules={rule!r} excludes {option}={checks.shown(getattr(self, option))}"
                    )
            rule.check(self)

    def _check_deck(self) -> None:
        deck = self.deck
        if not isinstance(deck, Deck):
            raise TypeError(
                f"deck must be a Deck, such as Deck.pairs(12), not {checks.shown(deck)}"
            )
        if self.match == "colour" and not deck.suited:
            raise ValueError(
                f"{setting('match', 'colour')} needs a deck with suits, and this deck ({deck}) "
                f"has none; use {setting('match', 'rank')}"
            )

    def _check_odd_cards(self) -> None:
        deck, groups = self.deck, groups_of(self.deck, self.match)
        odd = [" ".join(group) for group in groups if len(group) % 2]
        if deck.hidden and len(odd) == len(groups):
            raise ValueError(f"a hidden card must come from an even group, and {deck} has none")
        if self.odd_cards is None and self.rules:
            return
        why = "three could circle for ever; None, with rules, skips the check"
        self._set("odd_cards", checks.whole_number("odd_cards", self.odd_cards, 0, 2, why))
        found = len(odd) + deck.hidden
        if found == self.odd_cards:
            return
        if_meant = f"; if that is meant, say {setting('odd_cards', found)}" if found <= 2 else ""
        are_odd = "group is odd" if len(odd) == 1 else "groups are odd"
        if len(odd) != 1:
            are_odd += checks.VOCABULARY.get().hint("odd groups")
        odd_groups = f"under {setting('match', self.match)} {len(odd)} {are_odd}"
        odd_groups += f": {checks.shown(odd)}" if odd else ""
        if self.odd_cards != 1:
            hidden = ", and the hidden card adds one" if deck.hidden else ""
            asked = setting("odd_cards", self.odd_cards)
            raise ValueError(f"{asked}, but {odd_groups}{hidden}{if_meant}")
        if deck.hidden:
            raise ValueError(
                f"a deck with {setting('hidden', True)} must have a partner for every card, "
                f"but {odd_groups}{if_meant}"
            )
        if not odd:
            raise ValueError(
                f"deck ({deck}) has no odd card, and needs exactly one: remove a card, "
                f"add a joker or use {setting('hidden', True)}{if_meant}"
            )
        raise ValueError(f"deck must have exactly one odd card, but {odd_groups}{if_meant}")

    def _check_position(self) -> None:
        dealing = {"deal_from": self.deal_from % self.players != 1, "deal_by": self.deal_by != 1}
        for option, given in (dealing | {"discard": self.discard != "at_once"}).items():
            if given:
                raise ValueError(
                    f"hands excludes {option}={getattr(self, option)!r}, as a position has no deal"
                )
        self._set("hands", checked_hands(self.hands, self.players, self.deck))
        if self.discarded is not None:
            known = checked_cards("discarded", self.discarded, self.deck)
            if UNSEEN in known:
                raise ValueError("discarded takes no '?': leave out the cards that you don't know")
            self._set("discarded", known or None)
        plan_for(position_of(self))  # This refuses an impossible position.

    def _check_deal(self) -> None:
        if self.discarded is not None:
            raise ValueError("discarded belongs to a position, so it needs hands too")
        dealt = len(self.deck) - self.deck.hidden
        if self.players > dealt:
            raise ValueError(
                f"players={self.players} is more than the {counted(dealt, 'card')} dealt; "
                "use fewer players or a larger deck"
            )
        fewest = min(hand_sizes(self))
        in_packets = f" in packets of {self.deal_by}" if self.deal_by > 1 else ""
        how = f"{dealt} cards are dealt to {self.players} players{in_packets}"
        if not fewest:
            raise ValueError(f"deal_by={self.deal_by} leaves a seat with no cards when {how}")
        if self.discard == "after_dealer_takes" and fewest < 2:
            raise ValueError(
                f"discard='after_dealer_takes' needs two cards for every seat, but {how}"
            )

    def _checked_skills(self, option: str) -> tuple[float, ...]:
        if self.deck.hidden:
            raise ValueError(
                f"{option} cannot be used with a hidden card, since nobody knows the odd card"
            )
        if self.odd_cards != 1:
            raise ValueError(f"{option} needs one odd card, not odd_cards={self.odd_cards}")
        return tuple(
            checks.real_number(f"{option}[{seat}]", skill, MIN_SKILL, MAX_SKILL)
            for seat, skill in enumerate(
                checks.one_a_seat(option, getattr(self, option), self.players)
            )
        )

    @cached_property
    def _traits(self) -> Traits:
        sizes = hand_sizes(self) if self.hands is None else position_of(self).sizes
        rules, own_code = rules_of(self), house.own_code(self.rules)
        declared = [each._declaration for each in rules]
        deciding = [each for each in rules if {"winner", "loser"} & {*each._declaration.methods}]
        first_out = Count("first_out", "seat", "first out")
        return Traits(
            name="Old Maid",
            contenders=seats_with_cards(sizes),
            outcome="win" if "winner" in overridden(self) else "loss",
            step="draw",
            cap=self.max_draws if self.rules else None,
            cap_option="max_draws",
            position=self.hands is not None,
            unseen_cards=self.hands is not None and any(position_of(self).unseen),
            any_seats=not all(map(house.is_ready_made, deciding)),
            counts=(first_out, *[TIED] * len(deciding), *counters_of(rules)),
            own_code=own_code,
            rule_fields=[RuleFields("rules", each.name, each.fields) for each in declared],
            labels=self.deck.cards if own_code and not self.deck.suited else (),
        )

    def _game_engines(self) -> Sequence[Engine]:
        from oldmaid_sim.games.old_maid import house_engine, numpy_engine, reference

        if self.rules:
            return (
                house_engine.CompiledRules(),
                numpy_engine.Vectorised(),
                house_engine.PlainRules(),
            )
        return Compiled(), numpy_engine.Vectorised(), reference.Reference()

    def _exact_solver(self) -> Solver:
        from oldmaid_sim.games.old_maid.exact.solver import ChainSolver

        return ChainSolver()

    def _rule_sentences(self) -> Iterable[str]:
        from oldmaid_sim.games.old_maid.text import sentences

        return sentences(self)

    @property
    def _option_phrases(self) -> Phrases:
        from oldmaid_sim.games.old_maid.text import OldMaidPhrases

        return OldMaidPhrases()

    def _preset_titles(self) -> Titles:
        from oldmaid_sim.games import OLD_MAID_TITLES

        return OLD_MAID_TITLES

    def _contenders_given(self, counts: Mapping[str, Array]) -> tuple[int, ...]:
        usual = self._traits.contenders
        # A user's way of discarding may keep a hand of pairs in play. It did so if any other
        # seat was ever the first out.
        users = [each._declaration for each in rules_of(self) if not house.is_ready_made(each)]
        own = any("discard" in each.methods for each in users)
        first_out = counts.get("first_out")
        if own and (first_out is None or first_out[list(usual)].any()):
            return seats_with_cards(hand_sizes(self))
        return usual

    def _game_transcript(self, key: RunKey, index: int) -> Transcript:
        from oldmaid_sim.games.old_maid import house_engine, reference

        return (house_engine.transcript if self.rules else reference.transcript)(self, key, index)

    def _record_columns(self, games: int, play: Play) -> Columns:
        from oldmaid_sim.games.old_maid.reference import blank_log, record_columns

        log = blank_log(self.players, games)
        return record_columns(self, play(log), log)

    def _record_bytes(self) -> int:
        return 40 + 32 * self.players

    def _move_columns(self, lengths: Array, play: Play) -> Columns:
        from oldmaid_sim.games.old_maid.reference import blank_log, move_columns

        log = blank_log(self.players, len(lengths), lengths)
        play(log)
        return move_columns(log)

    def _custom_penalties(self) -> Sequence[str]:
        is_scabby_queen = self.deck == _SCABBY_QUEEN_DECK and self._traits.outcome == "loss"
        return ("raps",) if is_scabby_queen else ()

    def _mean_penalty(self, name: str) -> float | None:
        if name != "raps":
            return None
        raps = self.deck.raps()
        return float(np.dot(raps.index, raps["probability"]))

    def _evening_round(self, dealer: int) -> "OldMaid":
        if "hands" in self._in_force:
            raise ValueError("an evening deals every round, so it cannot start from hands=...")
        if self._traits.outcome != "loss":
            raise ValueError("an evening needs a loser every round, but these rules name a winner")
        if dealer == 0:  # Every evening has this round, so a warning comes once.
            _check_seats_unnamed(self)
        skills = {
            option: (*by_player[dealer:], *by_player[:dealer])
            for option in ("bluff", "read")
            if (by_player := getattr(self, option))
        }
        return self.replace(**skills) if skills else self

    def _fairness_options(self) -> dict[str, Sequence[Any]]:
        return {
            "first": range(self.players),
            "order": CHOICES["order"],
            "if_out": CHOICES["if_out"],
        }

    def _setup_options(self) -> dict[str, Sequence[Any]]:
        # A user's rule may depend on certain cards.
        decks = [] if self._traits.own_code else _decks_to_hand(self.deck)
        return {"deck": decks, "deal_from": range(self.players)}

    @classmethod
    def _to_data(cls, option: str, value: Any) -> Any:
        encode = {"deck": deck_to_data, "rules": house.rules_to_data}
        return encode[option](value) if option in encode else value

    @classmethod
    def _from_data(cls, option: str, data: Any) -> Any:
        decode: dict[str, Any] = {"deck": deck_from_data, "rules": house.rules_from_data}
        return decode[option](data) if option in decode else data

    def _rules(self) -> dict[str, Any]:
        rules = changed_options(self)
        for option, default in (("deal_from", 1), ("first", 0)):
            rules[option] = getattr(self, option) % self.players
            if rules[option] == default:
                del rules[option]
        for option in ("bluff", "read"):
            if set(rules.get(option, ())) == {1.0}:
                del rules[option]
        if "deck" in rules:
            deck = self.deck
            cards = deck.cards if deck.suited else group_sizes(self)
            rules["deck"] = {"cards": cards, "odd": deck.odd, "hidden": deck.hidden}
        if self.hands is not None:
            known = position_of(self)
            rules["hands"] = [known.named, known.unseen, known.discarded]
            rules.pop("discarded", None)
        if self.rules:
            rules["rules"] = [rule._declaration.key for rule in rules_of(self)]
        return rules


def _decks_to_hand(deck: Deck) -> list[Deck]:
    """The usual decks of other sizes that can be made from the same box of cards."""
    constructor, given = deck._call
    make = getattr(Deck, constructor)
    if deck.suited:
        ways: list[dict[str, Any]] = [
            {"jokers": 1},
            {"remove": "QH"},
            {"remove": ["QC", "QD", "QH"]},
        ]
        decks = [make(packs=given.get("packs", 1), **way) for way in ways]
    else:
        sizes = range(given.get("n", 0) - 1, 0, -1)[:2]
        decks = [make(**given | {"n": n}) for n in sizes]
    return [each for each in decks if len(each) != len(deck) - deck.hidden]


class Compiled(NumbaEngine):
    """The numba engine, which is declared here because its own module needs numba."""

    options = BUILT_IN_OPTIONS
    module = "oldmaid_sim.games.old_maid.simd_engine"

    def unsupported(self, game: OldMaid) -> str | None:
        if (groups := len(group_sizes(game))) > 64:
            return f"a deck of {groups} groups (its limit is 64)"
        return super().unsupported(game)

    def seconds(self, game: OldMaid) -> float:
        return seconds_on_numpy(game) / 15


def seconds_on_numpy(game: OldMaid) -> float:
    """A rough estimate of one game's time on numpy. The other engines' estimates scale it."""
    groups = len(group_sizes(game))
    opening: float = 3 * len(game.deck)
    if game.hands is not None:
        plan = plan_for(position_of(game))
        opening = 30 * plan.attempts * plan.cards.sum()
    return 1e-9 * (opening + 8 * groups * game.players * (1 + groups // 16))


def _check_seats_unnamed(game: OldMaid) -> None:
    """Refuse a ready-made rule that names seats, and warn if a user's rule might name some."""
    suspects = []
    for rule in rules_of(game):
        for name, value in rule._declaration.fields.items():
            if not _could_name_seats(value, game.players):
                continue
            if house.is_ready_made(rule):
                raise ValueError(
                    f"an evening moves the deal, so it takes no rule that names seats, as {rule} "
                    f"does in its field {name!r}"
                )
            suspects.append(f"{type(rule).__name__}.{name}")
    if suspects:
        checks.warn(
            f"if {listed(suspects, 'or')} is about seats, it will count them from each round's "
            "dealer, and not stay with the same players through the evening"
        )


def _could_name_seats(value: object, players: int) -> bool:
    values = value if isinstance(value, tuple) else (value,)
    seats = all(type(each) is int and -players <= each < players for each in values)
    return seats or (len(values) == players and len(set(values)) > 1)


def seats_with_cards(sizes: Sequence[int]) -> tuple[int, ...]:
    """The seats that hold cards, or all the seats if none does."""
    return tuple(seat for seat, size in enumerate(sizes) if size or not any(sizes))


def rules_of(game: OldMaid) -> tuple[HouseRule, ...]:
    return house.as_tuple(game.rules)


def overridden(game: OldMaid) -> set[str]:
    """The methods that a game's house rules override."""
    return {method for rule in rules_of(game) for method in rule._declaration.methods}


def position_of(game: OldMaid) -> Position:
    assert game.hands is not None
    return parsed(game.deck, game.match, tuple(game.hands), tuple(game.discarded or ()))


def group_sizes(game: OldMaid) -> list[int]:
    """The number of cards in each group of matching cards."""
    return [len(group) for group in groups_of(game.deck, game.match)]


def card_names(game: OldMaid) -> list[str]:
    """The name of each card number. Engines number cards by group, then in the deck's order."""
    return [name for group in groups_of(game.deck, game.match) for name in group]


def card_groups(game: OldMaid) -> list[int]:
    """The group of each card number."""
    return [group for group, size in enumerate(group_sizes(game)) for _ in range(size)]


def deal_order(game: OldMaid) -> list[tuple[int, int]]:
    """The cards in the order of dealing, each with the number of free places that it may take.

    See `ReferenceGame.deal`. A hidden card is the one in the last place. No card of an odd group
    may take that place, so those cards are dealt first and are not offered it.
    """
    cards = range(len(game.deck))
    if not game.deck.hidden:
        return list(zip(cards, range(len(cards), 0, -1), strict=True))
    sizes = group_sizes(game)
    never_hidden = [sizes[group] % 2 == 1 for group in card_groups(game)]
    order = sorted(cards, key=lambda card: not never_hidden[card])
    return [(card, len(cards) - dealt - never_hidden[card]) for dealt, card in enumerate(order)]


def sizes_at_discard(game: OldMaid) -> list[int]:
    """The number of cards that each seat holds just before the opening discard."""
    sizes = hand_sizes(game)
    for giver, taker in draws_before_discard(game)[0]:
        sizes[giver] -= 1
        sizes[taker] += 1
    return sizes


def hand_sizes(game: OldMaid) -> list[int]:
    """The number of cards that each seat is dealt, or is given in a position."""
    if game.hands is not None:
        return [hand if isinstance(hand, int) else len(hand) for hand in game.hands]
    each, extra = divmod(len(game.deck) - game.deck.hidden, game.players * game.deal_by)
    ahead = [(seat - game.deal_from) % game.players * game.deal_by for seat in range(game.players)]
    return [each * game.deal_by + min(max(extra - cards, 0), game.deal_by) for cards in ahead]


def skills(game: OldMaid) -> tuple[Sequence[float], Sequence[float]] | None:
    """Every seat's bluff and read, or None if all are 1 and so every pick is uniform."""
    plain = (1.0,) * game.players
    both = game.bluff or plain, game.read or plain
    return None if both == (plain, plain) else both


def draws_before_discard(game: OldMaid) -> tuple[list[tuple[int, int]], int]:
    """The (giver, taker) of each draw before the opening discard, and whose turn follows.

    Nobody can run out of cards until then, so these are the same in every game.
    """
    draws: list[tuple[int, int]] = []
    turn = game.first % game.players
    while game.discard == "after_dealer_takes" and (not draws or draws[-1][1] != 0):
        neighbour = (turn + 1) % game.players
        draws.append((turn, neighbour) if game.order == "offer" else (neighbour, turn))
        turn = neighbour
    return draws, turn

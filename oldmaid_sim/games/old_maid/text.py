"""Old Maid in words: its rules in sentences, its options as phrases, and its replays."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from oldmaid_sim.core.deck import Deck, rank_of
from oldmaid_sim.core.engine import Hands, Transcript, hand_lines
from oldmaid_sim.core.wording import (
    Phrases,
    counted,
    listed,
    option_label,
    seat_in_words,
    seats_as_subject,
    seats_in_words,
)
from oldmaid_sim.engines.scripted.script import summary_line
from oldmaid_sim.games.old_maid import house_rules
from oldmaid_sim.games.old_maid.game import OldMaid, group_sizes, overridden, rules_of, skills
from oldmaid_sim.games.old_maid.house_rules import HouseRule, is_ready_made
from oldmaid_sim.games.old_maid.positions import UNSEEN, TypedHand


def sentences(game: OldMaid) -> Iterator[str]:
    """Describe the rules. A step that a house rule overrides is left to that rule's sentence."""
    yield f"{game.players} players play Old Maid with {_deck(game.deck)}."
    yield from _matching(game)
    if "deal" not in overridden(game):
        yield from _deal(game) if game.hands is None else _position(game)
    if "discard" not in overridden(game):
        when = "at once" if game.discard == "at_once" else "only once the dealer has taken a card"
        yield f"Pairs are discarded {when}, and after that as they form."
    yield from _turns(game)
    yield from _bluffing(game)
    yield from filter(None, (_house_rule(game, rule).sentence for rule in rules_of(game)))
    yield from _ending(game)


def _deck(deck: Deck) -> str:
    constructor, given = deck._call
    cards = counted(len(deck), "card")
    if not deck.suited:
        sizes = sorted(Counter(Counter(deck.cards).values()).items(), reverse=True)
        return f"{cards}: {listed(_groups(size, number) for size, number in sizes)}"
    pack = "standard pack" if constructor == "standard" else "piquet pack"
    packs = counted(given["packs"], pack) if "packs" in given else f"a {pack}"
    less = f" less {listed(given['remove'])}" if "remove" in given else ""
    jokers = f", plus {counted(given['jokers'], 'joker')}" if "jokers" in given else ""
    return f"{cards}: {packs}{less}{jokers}"


def _groups(size: int, number: int) -> str:
    if size > 2:
        return f"{counted(number, 'set')} of {size}"
    return counted(number, "pair" if size == 2 else "single card")


def _matching(game: OldMaid) -> Iterator[str]:
    deck = game.deck
    alike = "rank and colour" if game.match == "colour" else "rank" if deck.suited else "kind"
    but = f", but {deck.odd} pairs with nothing" if deck.odd else ""
    yield f"Any two cards of the same {alike} are a pair{but}."
    if deck.hidden:
        which = " that has a partner" if any(size % 2 for size in group_sizes(game)) else ""
        yield f"One card{which} is set aside unseen, a fresh one each game."


def _seat(game: OldMaid, seat: int) -> str:
    seat %= game.players
    known = {game.players - 1: "on the dealer's right", 1: "on the dealer's left", 0: "the dealer"}
    return f"seat {seat}" + (f" ({known[seat]})" if seat in known and game.hands is None else "")


def _deal(game: OldMaid) -> Iterator[str]:
    how = "singly" if game.deal_by == 1 else f"in packets of {game.deal_by}"
    yield f"The cards are dealt {how}, clockwise, starting with {_seat(game, game.deal_from)}."


def _position(game: OldMaid) -> Iterator[str]:
    hands = (f"seat {seat} {_hand(hand)}" for seat, hand in enumerate(game.hands or ()))
    yield f"Play starts from a position: {'; '.join(hands)}."
    if game.discarded:
        yield f"The discards include {listed(game.discarded)}."
    if any(hand if isinstance(hand, int) else UNSEEN in hand for hand in game.hands or ()):
        yield "Every arrangement of the unseen cards that gives no hand a pair is equally likely."


def _hand(hand: TypedHand) -> str:
    unseen = hand if isinstance(hand, int) else hand.count(UNSEEN)
    cards = [] if isinstance(hand, int) else [card for card in hand if card != UNSEEN]
    cards += [counted(unseen, "unseen card")] if unseen else []
    return f"holds {listed(cards)}" if cards else "is out"


def _turns(game: OldMaid) -> Iterator[str]:
    opener = "a random seat" if house_rules.RandomOpener() in rules_of(game) else None
    yield f"The first turn goes to {opener or _seat(game, game.first)}."
    neighbour = "the nearest player on the left who is still in"
    move = f"lets {neighbour} take a card unseen"
    if game.order == "reverse":
        move = f"takes a card unseen from {neighbour}"
    if "choose_seats" in overridden(game):
        yield f"After each draw the turn goes to {neighbour}."
    else:
        yield f"On a turn, a player {move}, and the turn then goes to that neighbour."
    where = "on to the next" if game.if_out == "next" else "back to the previous"
    yield f"A player with no cards is out; a turn that comes to one goes {where} player still in."


def _bluffing(game: OldMaid) -> Iterator[str]:
    if not (both := skills(game)):
        return
    bluff, read = (listed(f"{skill:g}" for skill in by_seat) for by_seat in both)
    yield (
        "As a model of skill, a card of the odd group is picked with the weight of the giver's "
        "bluff over the taker's read, and any other with weight 1; "
        f"from seat 0 on, the bluffs are {bluff}, and the reads {read}."
    )


class _RuleInWords(NamedTuple):
    phrase: str  # for a chart
    sentence: str  # for `describe`; empty where another sentence covers the rule


def _house_rule(game: OldMaid, rule: HouseRule) -> _RuleInWords:
    match rule if is_ready_made(rule) else None:
        case house_rules.RandomOpener():
            return _RuleInWords("a random seat starts", "")
        case house_rules.TakeFromAnyone(prefer=prefer):
            which = "a random one" if prefer == "random" else f"the {prefer}"
            return _RuleInWords(
                "taking from anyone" if prefer == "random" else f"taking from the {prefer} hand",
                f"On a turn, a player takes a card from {which} of the other hands.",
            )
        case house_rules.GoAgain():
            return _RuleInWords(
                "going again after a pair",
                "After a draw on which the taker discards, the turn stays where it was.",
            )
        case house_rules.MostPairsWins():
            return _RuleInWords(
                "most pairs wins",
                "The player who discards the most pairs wins, counting those that were dealt.",
            )
        case house_rules.Forgetful(chance=chances):
            shown = [f"{100 * chance:g}%" for chance in chances]
            odds = f"these chances: {seats_in_words(shown)}" if shown[1:] else f"chance {shown[0]}"
            return _RuleInWords(
                f"overlooking pairs: {seats_in_words([f'at {each}' for each in shown])}",
                "Pairs are discarded at the start, but a player who has taken a card may overlook "
                f"every pair in hand, with {odds}.",
            )
        case house_rules.Peek(seats=seats):
            return _RuleInWords(
                f"{_seats_phrase(game, seats)} peeking",
                f"{_takers(game, seats)} sees the giver's cards, and takes a match, or failing "
                "that avoids the odd group.",
            )
        case house_rules.TakeNewest(seats=seats):
            return _RuleInWords(
                f"{_seats_phrase(game, seats)} taking the newest card",
                f"{_takers(game, seats)} takes the card that the giver last drew, if still held.",
            )
    return _users_rule(rule)


def _users_rule(rule: HouseRule) -> _RuleInWords:
    """The phrase is made from the rule's name and fields, as in "rob the rich (percent 80)"."""
    declared, summary = rule._declaration, summary_line(rule).removesuffix(".")
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_+", " ", declared.name).strip().lower()
    fields = [
        f"{key.replace('_', ' ')} {option_label(value)}" for key, value in declared.fields.items()
    ]
    sentence = f"The house rule {rule!r} applies{summary and f': {summary}'}."
    if "winner" in declared.methods:
        sentence += " That rule names a winner and no loser, so results count wins."
    return _RuleInWords(f"{name} ({', '.join(fields)})" if fields else name, sentence)


def _seats_phrase(game: OldMaid, seats: Sequence[int]) -> str:
    if game.hands is None:
        return listed(map(seat_in_words, seats))
    return listed(f"seat {seat % game.players}" for seat in seats)  # A position has no dealer.


def _takers(game: OldMaid, seats: tuple[int, ...]) -> str:
    return seats_as_subject(sorted({seat % game.players for seat in seats}))


def _ending(game: OldMaid) -> Iterator[str]:
    if game.rules:
        sooner = ", or when a house rule says so" if "is_over" in overridden(game) else ""
        decided = overridden(game) & {"loser", "winner"}
        loser = "" if decided else ", and the last one in loses"
        yield f"Play ends when fewer than two players hold cards{sooner}{loser}."
        yield f"A game still going after {counted(game.max_draws, 'draw')} is unfinished."
    elif game.odd_cards == 0:
        yield "Every card has a partner, and the last player to go out loses."
    elif game.odd_cards == 2:
        yield "Two cards have no partner, and the player who ends up with both loses."
    else:
        yield "The player left with the last card loses."


_MOST_NAMED = 8  # A phrase gives only the number of cards if there are more than this.


def _skills(verb: str, skills: Sequence[float]) -> str:
    return f"{verb}: {seats_in_words([f'at {skill:g}' for skill in skills])}"


def _hands_phrase(given: Sequence[Any]) -> str:
    hands = [[UNSEEN] * hand if isinstance(hand, int) else hand for hand in given]
    named = sum(card != UNSEEN for hand in hands for card in hand)
    if named > _MOST_NAMED:
        return f"hands of {listed([str(len(hand)) for hand in hands])} cards, {named} of them known"
    return f"hands of {listed([_hand_phrase(hand) for hand in hands])}"


def _hand_phrase(hand: Sequence[str]) -> str:
    named = " ".join(card for card in hand if card != UNSEEN)
    unseen = hand.count(UNSEEN)
    return f"{named} + {unseen}" if named and unseen else named or str(unseen)


def _discarded(cards: Sequence[str]) -> str:
    which = " ".join(cards) if 0 < len(cards) <= _MOST_NAMED else counted(len(cards), "known card")
    return f"{which} discarded"


_WORDS: dict[str, Callable[[Any], str]] = {
    "deck": str,
    "match": "{} pairs".format,
    "deal_from": lambda seat: f"first card to {seat_in_words(seat)}",
    "order": {"offer": "usual order", "reverse": "reverse order"}.__getitem__,
    "if_out": "an empty seat's turn to the {} seat".format,
    "discard": lambda when: (
        "discarding at once" if when == "at_once" else "discarding after the dealer takes"
    ),
    "bluff": lambda skills: _skills("bluffing", skills) if skills else "no bluffing",
    "read": lambda skills: _skills("reading bluffs", skills) if skills else "no reading of bluffs",
    "deal_by": lambda cards: "dealt singly" if cards == 1 else f"dealt {cards} at a time",
    "odd_cards": lambda odd: "any odd cards" if odd is None else counted(odd, "odd card"),
    "hands": lambda hands: _hands_phrase(hands) if hands else "from a deal",
    "discarded": lambda cards: _discarded(cards or ()),
}


class OldMaidPhrases(Phrases):
    headings: ClassVar[dict[str, str]] = {
        "match": "Pairs",
        "deal_from": "Seat that gets the first card",
        "first": "Seat that starts",
        "order": "Order of play",
        "if_out": "When a seat is out",
        "discard": "Opening discard",
        "bluff": "Bluffing",
        "read": "Reading of bluffs",
        "deal_by": "Cards dealt at a time",
        "rules": "House rules",
    }

    def option(self, game: Any, name: str) -> str:
        if name == "rules":
            phrases = [_house_rule(game, rule).phrase for rule in rules_of(game)]
            return listed(phrases) or "no house rule"
        if name == "first":
            return f"{_seats_phrase(game, [game.first])} starts"
        return _WORDS[name](getattr(game, name)) if name in _WORDS else super().option(game, name)

    def instruction(self, before: Any, after: Any, name: str) -> str:
        match name, getattr(after, name):
            case "deck", deck:
                return _deck_instruction(before.deck, deck)
            case "deal_from", seat:
                return f"deal the first card to {_player(after, seat)}"
            case "first", seat:
                return f"give the first turn to {_player(after, seat)}"
            case "order", "reverse":
                return "on your turn take a card from the player on your left, instead of offering"
            case "order", _:
                return "on your turn offer your cards to the player on your left, instead of taking"
            case "if_out", "next":
                return "when the turn comes to someone who is out, pass it on to the next player"
        return "when the turn comes to someone who is out, pass it back to the previous player"


def _player(game: OldMaid, seat: int) -> str:
    if not seat:
        return "the dealer"
    places, side = min((seat, "left"), (game.players - seat, "right"), key=lambda way: way[0])
    return f"the player {'on' if places == 1 else f'{places} places to'} the dealer's {side}"


def _deck_instruction(old: Deck, new: Deck) -> str:
    had, has = old._call[1], new._call[1]
    if not new.suited:
        groups = counted(had["n"] - has["n"], "set" if "size" in has else "pair")
        return f"take {groups} out of the deck"
    cards = "whole packs" if "packs" in has else "the whole pack"
    if "remove" in has:
        queens = "one queen" if len(has["remove"]) == 1 else "three queens"
        return f"use {cards} less {queens}, so that a queen is the only odd card"
    if set(had) == {"remove"} and set(map(rank_of, had["remove"])) == {"Q"}:
        return "keep all four queens and add a joker"
    return f"use {cards} with one joker as the only odd card"


class Moment(NamedTuple):
    """The state between two draws. Cards are numbered by group, then in the deck's order."""

    hands: tuple[tuple[int, ...], ...]
    turn: int  # before `if_out` has moved it off an empty seat


@dataclass(frozen=True, kw_only=True)
class OldMaidTranscript(Transcript):
    moments: Sequence[Moment]  # at each length from 0
    odd_cards: frozenset[int]  # all the cards of the odd groups
    discarded_at: int
    after_discard: Hands
    out_at: Mapping[int, int]
    from_position: bool
    verdict: str = ""  # "wins" or "loses", if a house rule has named the seat
    notes: Mapping[int, Sequence[str]] = field(default_factory=dict)  # what rules did, by length

    standing = "Cards in hand"

    def lines(self) -> Iterator[str]:
        yield from self._deal_lines("At the start" if self.from_position else "Dealt")
        for number in range(self.length + 1):
            if number:
                _, giver, taker, card, partner = self.moves[number - 1]
                pair = f" and discards it with {partner}" if partner else ""
                yield f"{number:>4}. Seat {taker} takes {card} from seat {giver}{pair}."
            if number == self.discarded_at:
                yield from hand_lines("After the discard", self.after_discard)
            for note in self.notes.get(number, ()):
                yield f"      {note}"
            for seat, length in self.out_at.items():
                if length == number:
                    yield f"      Seat {seat} is out."
        yield self._ending()

    def marked(self) -> tuple[str, list[tuple[bool, ...]]]:
        which = "the odd card" if len(self.odd_cards) == 1 else "an odd card"
        return f"holds {which}", [
            tuple(not self.odd_cards.isdisjoint(hand) for hand in moment.hands)
            for moment in self.moments
        ]

    def _ending(self) -> str:
        after = f"after {counted(self.length, 'draw')}"
        if self.seat is None or self.verdict:
            return self._ending_line(self.verdict, "draw")
        left = " and ".join(self.final_hands[self.seat])
        how = f"is left with {left}" if left else "is the last out"
        return f"Seat {self.seat} {how} and loses, {after}."

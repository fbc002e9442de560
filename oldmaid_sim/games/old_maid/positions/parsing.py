"""Reads the `hands` and `discarded` options into a `Position`, and refuses impossible ones."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_CARDS
from oldmaid_sim._util.words import counted
from oldmaid_sim.core.deck import Deck, groups_of, parse_card

UNSEEN = "?"

# A hand in its normal form: a number if all cards are unseen, or else names followed by "?"s.
TypedHand = int | tuple[str, ...]


@dataclass(frozen=True)
class Position:
    """What is known about a position. Cards are numbered by group, then in the deck's order."""

    group_of: tuple[int, ...]
    named: tuple[tuple[int, ...], ...]  # each seat's cards that are known, pairs included
    unseen: tuple[int, ...]  # how many more each seat holds
    discarded: tuple[int, ...]
    hideable: frozenset[int]  # the groups that a hidden card may come from, if there is one

    @cached_property
    def held(self) -> tuple[frozenset[int], ...]:
        """The groups that each seat is known to hold once it has discarded its pairs."""
        return tuple(self._odd_groups(cards) for cards in self.named)

    @cached_property
    def half_discarded(self) -> frozenset[int]:
        """The groups with an odd number of known discards, which must have one more discarded."""
        return self._odd_groups(self.discarded)

    @cached_property
    def unnamed(self) -> tuple[tuple[int, ...], ...]:
        """For each group, the cards that are named in no hand and not among the discards."""
        known = {*self.discarded, *(card for cards in self.named for card in cards)}
        by_group: list[list[int]] = [[] for _ in range(self.group_of[-1] + 1)]
        for card, group in enumerate(self.group_of):
            if card not in known:
                by_group[group].append(card)
        return tuple(map(tuple, by_group))

    @property
    def sizes(self) -> list[int]:
        """The number of cards that each seat holds once it has discarded its pairs."""
        return [len(held) + more for held, more in zip(self.held, self.unseen, strict=True)]

    def _odd_groups(self, cards: Sequence[int]) -> frozenset[int]:
        counts = Counter(self.group_of[card] for card in cards)
        return frozenset(group for group, count in counts.items() if count % 2)


def checked_hands(hands: object, players: int, deck: Deck) -> tuple[TypedHand, ...]:
    wanted = 'a list with one hand a seat, such as ["QS ? ?", 3, 5, 2]'
    if isinstance(hands, set | frozenset):
        raise TypeError(f"hands must be {wanted}; a set has no order")
    typed = checks.items_of("hands", hands, 1000, wanted=wanted)
    if len(typed) != players:
        raise ValueError(
            f"hands has {counted(len(typed), 'hand')}, but {checks.setting('players', players)}; "
            "give one for each seat (0 for a seat that is out), "
            f"or say {checks.setting('players', len(typed))}"
        )
    return tuple(_checked_hand(f"hands[{seat}]", hand, deck) for seat, hand in enumerate(typed))


def _checked_hand(name: str, hand: Any, deck: Deck) -> TypedHand:
    if isinstance(hand, str) and hand.strip().isdecimal() and hand.strip() not in deck.cards:
        hand = int(hand)
    if isinstance(hand, numbers.Real):
        return checks.whole_number(name, hand, 0, MAX_CARDS, "its unseen cards")
    cards = checked_cards(name, hand, deck)
    return len(cards) if set(cards) <= {UNSEEN} else cards


def checked_cards(name: str, typed: object, deck: Deck) -> tuple[str, ...]:
    """The deck's own names for some cards, in its order, and then any that are unseen."""
    if UNSEEN in deck.cards:
        raise ValueError(f"{name} cannot name the cards of a deck in which one is called '?'")
    if isinstance(typed, str):
        typed = [word for part in typed.split(",") for word in _words(part.strip(), deck)]
    listed = checks.items_of(name, typed, MAX_CARDS, wanted="a list of cards, or text like 'QS ?'")
    cards = [_card_in(deck, name, card) for card in listed]
    return tuple(sorted(cards, key=(*deck.cards, UNSEEN).index))


def _words(text: str, deck: Deck) -> list[str]:
    """Split text into cards, unless the whole text names one card, as "queen of spades" does."""
    try:
        return [_card_in(deck, "", text)]
    except ValueError:
        return re.findall(r"\?|[^\s?]+", text)


def _card_in(deck: Deck, name: str, typed: object) -> str:
    if isinstance(typed, str) and typed.strip() == UNSEEN:
        return UNSEEN
    text = parse_card(f"each card of {name}", typed) if deck.suited else str(typed)
    if text in deck.cards:
        return text
    alike = {card for card in deck.cards if _composed(card) == _composed(text)}
    if not alike:
        alike = {card for card in deck.cards if _folded(card) == _folded(text)}
    if len(alike) != 1:
        hint = (
            ""
            if deck.suited
            else f", whose cards are {checks.shown(list(dict.fromkeys(deck.cards)))}"
        )
        raise ValueError(f"{name} names {text}, which is not in the deck ({deck}){hint}")
    return alike.pop()


def _composed(text: str) -> str:
    """An accented letter can be typed as one character or as two, and both look the same."""
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    return _composed(text.strip().casefold())


@lru_cache(maxsize=256)
def parsed(
    deck: Deck, match: str, hands: tuple[TypedHand, ...], discarded: tuple[str, ...]
) -> Position:
    """Number a position's cards, and refuse it if simple counting shows it to be impossible."""
    groups = groups_of(deck, match)
    names = [name for group in groups for name in group]
    listed = [() if isinstance(hand, int) else hand for hand in hands]
    mentions = Counter(card for cards in (*listed, discarded) for card in cards if card != UNSEEN)
    for card, times in mentions.items():
        if times > names.count(card):
            raise ValueError(
                f"{card} is named {times} times, but the deck ({deck}) holds {names.count(card)}"
            )
        if card == deck.odd and names.count(card) > 1:
            raise ValueError(
                f"the deck holds several {card}, and one is odd, so naming it is ambiguous"
            )
    copies = {card: iter([n for n, name in enumerate(names) if name == card]) for card in mentions}

    def numbered(cards: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(sorted(next(copies[card]) for card in cards if card != UNSEEN))

    position = Position(
        tuple(number for number, group in enumerate(groups) for _ in group),
        tuple(map(numbered, listed)),
        tuple(hand if isinstance(hand, int) else hand.count(UNSEEN) for hand in hands),
        numbered(discarded),
        frozenset(n for n, group in enumerate(groups) if deck.hidden and len(group) % 2 == 0),
    )
    _check_sizes(position, deck)
    _check_partners(position, [group[0] for group in groups], deck.hidden)
    return position


def _check_sizes(position: Position, deck: Deck) -> None:
    available = [group for group, cards in enumerate(position.unnamed) if cards]
    for seat, (held, unseen) in enumerate(zip(position.held, position.unseen, strict=True)):
        most = len(held.union(available))
        if len(held) + unseen > most:
            raise ValueError(
                f"seat {seat}'s hand of {counted(len(held) + unseen, 'card')} is too large "
                f"to hold no pair: it can have at most {most}. "
                "Count it after its pairs are discarded"
            )
    in_hand, in_play = sum(position.sizes), len(deck) - deck.hidden
    if (in_play - in_hand) % 2:
        found, needed = ("even", "odd") if in_play % 2 else ("odd", "even")
        raise ValueError(
            f"the hands add up to {counted(in_hand, 'card')}, an {found} number, but {in_play} are "
            f"in play and they leave in pairs, so it must be {needed}; count the hands again"
        )
    unnamed = sum(map(len, position.unnamed)) - deck.hidden
    if sum(position.unseen) > unnamed:
        raise ValueError(
            f"the hands have {counted(sum(position.unseen), 'unseen card')}, but only "
            f"{max(unnamed, 0)} of the deck's are left{' beside the hidden one' * deck.hidden}"
        )


def _check_partners(position: Position, group_names: list[str], hidden: bool) -> None:
    """Check that a group with an unpaired card can have one in an unseen place.

    Discards go in pairs, so such a card cannot be among them.
    """
    unpaired = [
        group
        for group, cards in enumerate(position.unnamed)
        if len(cards) % 2 != (group in position.half_discarded)
    ]
    for group in unpaired:
        if not position.unnamed[group]:
            raise ValueError(
                f"discards go in pairs, but no card is left to match {group_names[group]} there"
            )
    if len(unpaired) > sum(position.unseen) + hidden:
        raise ValueError(
            "somebody must still hold a card like each of "
            f"{checks.shown([group_names[group] for group in unpaired])}, since discards go in "
            f"pairs, but the hands have {counted(sum(position.unseen), 'unseen card')}"
        )

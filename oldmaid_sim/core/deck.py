"""Playing cards, decks, and the groups of matching cards in a deck."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CARDS, shown
from oldmaid_sim.core.columns import with_units
from oldmaid_sim.core.game import state_to_pickle
from oldmaid_sim.core.wording import counted

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
PIQUET_RANKS = RANKS[5:]
SUITS = ("♣", "♦", "♥", "♠")
JOKER = "Joker"

_RANK_WORDS = (
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "jack", "queen", "king", "ace",
)  # fmt: skip
_SUIT_WORDS = ("club", "diamond", "heart", "spade")
_RANK_SPELLINGS = {
    **{rank.lower(): rank for rank in RANKS},
    **dict(zip(_RANK_WORDS, RANKS, strict=True)),
    **{"t": "10", "deuce": "2", "knave": "J"},
}
_SUIT_SPELLINGS = {
    spelling: suit
    for suit, outline, word in zip(SUITS, "♧♢♡♤", _SUIT_WORDS, strict=True)
    for spelling in (suit, outline, word[0], word, word + "s")
}
_CARD = re.compile(
    rf"(?:the )?({'|'.join(_RANK_SPELLINGS)})(?: of | )?({'|'.join(_SUIT_SPELLINGS)})"
)


def parse_card(name: str, text: object) -> str:
    """The library's name for a typed card: "qh" and "queen of hearts" give "Q♥"."""
    problem = f"{name} must name a card, as 'QH', '10♥' or 'ten of hearts' do, not {shown(text)}"
    if not isinstance(text, str):
        raise TypeError(problem)
    # Phones put an emoji selector after a suit sign.
    plain = re.sub("[\ufe0e\ufe0f]", "", unicodedata.normalize("NFKC", text))
    plain = " ".join(plain.lower().split())
    if plain in ("joker", "the joker"):
        return JOKER
    found = _CARD.fullmatch(plain)
    if found is None:
        raise ValueError(problem)
    return _RANK_SPELLINGS[found[1]] + _SUIT_SPELLINGS[found[2]]


def rank_of(card: str) -> str:
    return card if card == JOKER else card[:-1]


def is_red(card: str) -> bool:
    return card[-1] in "♦♥"


def pack_order(card: str) -> tuple[int, int]:
    """A sort key: by rank with aces high, then by suit, and jokers last."""
    if card == JOKER:
        return len(RANKS), 0
    return RANKS.index(rank_of(card)), SUITS.index(card[-1])


CONSTRUCTORS = ("standard", "piquet", "pairs", "sets", "from_cards")
_PACK_DEFAULTS = {"remove": (), "jokers": 0, "odd": None, "hidden": False, "packs": 1}
_CARD_LIMIT = f"a deck's limit is {MAX_CARDS} cards"

Groups = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, repr=False)
class Deck:
    """The cards of an Old Maid game.

    Make one with `standard`, `piquet`, `pairs`, `sets` or `from_cards`. Whether a deck has
    exactly one odd card depends on how cards match, so `OldMaid` checks that.

    Attributes
    ----------
    cards : tuple of str
        Every card's name, a hidden one included.
    suited : bool
        Whether these are playing cards, with ranks and colours.
    odd : str or None
        The card that pairs with nothing, if one is named.
    hidden : bool
        Whether one card is set aside unseen before each deal.

    Examples
    --------
    >>> len(om.Deck.standard(remove="queen of hearts"))
    51
    """

    cards: tuple[str, ...]
    suited: bool
    odd: str | None
    hidden: bool
    _call: tuple[str, dict[str, Any]] = field(compare=False)

    @classmethod
    def standard(
        cls,
        remove: str | Iterable[str] = (),
        jokers: int = 0,
        odd: str | None = None,
        hidden: bool = False,
        packs: int = 1,
    ) -> "Deck":
        """A deck made from 52-card packs.

        Parameters
        ----------
        remove : str or list of str
            Cards to take out, one copy for each mention: "QH", "Q♥" or "queen of hearts".
        jokers : int
            The total number of jokers. They pair only with each other.
        odd : str, optional
            A card that pairs with nothing.
        hidden : bool
            Set one card aside unseen, a fresh one each game. Excludes `odd`.
        packs : int
            How many packs are shuffled together.
        """
        return cls._from_packs("standard", RANKS, remove, jokers, odd, hidden, packs)

    @classmethod
    def piquet(
        cls,
        remove: str | Iterable[str] = (),
        jokers: int = 0,
        odd: str | None = None,
        hidden: bool = False,
        packs: int = 1,
    ) -> "Deck":
        """A deck made from 32-card piquet or Skat packs, 7 to ace, with `standard`'s options."""
        return cls._from_packs("piquet", PIQUET_RANKS, remove, jokers, odd, hidden, packs)

    @classmethod
    def pairs(cls, n: int) -> "Deck":
        """`n` pairs and one odd card, as retail decks are."""
        return cls.sets(n, size=2)

    @classmethod
    def sets(cls, n: int, size: int = 4) -> "Deck":
        """`n` groups of `size` matching cards, which must be even, and one odd card."""
        size = checks.whole_number("size", size, 2, MAX_CARDS - 2, _CARD_LIMIT)
        if size % 2:
            raise ValueError(f"size must be even, so that every card has a partner, not {size}")
        n = checks.whole_number("n", n, 1, (MAX_CARDS - 1) // size, _CARD_LIMIT)
        cards = (*(_letters(group) for group in range(n) for _ in range(size)), "Maid")
        call = ("pairs", {"n": n}) if size == 2 else ("sets", {"n": n, "size": size})
        return cls(cards, False, None, False, call)

    @classmethod
    def from_cards(cls, labels: Iterable[Hashable], hidden: bool = False) -> "Deck":
        """A deck of any cards. Equal labels match.

        Parameters
        ----------
        labels : list
            One label a card. A single word, such as "AABBC", is read a letter a card.
        hidden : bool
            Set one card aside unseen, a fresh one each game.
        """
        if isinstance(labels, str) and labels.isalnum():
            labels = list(labels)
        given = checks.items_of("labels", labels, MAX_CARDS, wanted="a list with one label a card")
        cards = _as_text(given)
        hidden = checks.flag("hidden", hidden)
        call = {"labels": cards, "hidden": True} if hidden else {"labels": cards}
        return cls(cards, False, None, hidden, ("from_cards", call))

    @classmethod
    def _from_packs(
        cls,
        constructor: str,
        ranks: tuple[str, ...],
        remove: str | Iterable[str],
        jokers: int,
        odd: str | None,
        hidden: bool,
        packs: int,
    ) -> "Deck":
        packs = checks.whole_number("packs", packs, 1, MAX_CARDS, _CARD_LIMIT)
        jokers = checks.whole_number("jokers", jokers, 0, MAX_CARDS, _CARD_LIMIT)
        hidden = checks.flag("hidden", hidden)
        removed = _cards_to_remove(remove)
        cards = [rank + suit for rank in ranks for suit in SUITS for _ in range(packs)]
        cards += [JOKER] * jokers
        for card, wanted in Counter(removed).items():
            if wanted > cards.count(card):
                raise ValueError(
                    f"remove takes out {wanted} × {card}, but this {constructor} deck "
                    f"({ranks[0]} to ace) holds {cards.count(card)}"
                )
        for card in removed:
            cards.remove(card)
        if len(cards) > MAX_CARDS:
            raise ValueError(
                f"packs={packs} and jokers={jokers} give {len(cards):,} cards, but {_CARD_LIMIT}"
            )
        if odd is not None:
            odd = parse_card("odd", odd)
            if hidden:
                raise ValueError(f"hidden=True excludes odd={odd!r}: give one or the other")
            if odd not in cards:
                raise ValueError(f"odd must be a card that is in the deck, and {odd} is not")
        given = dict(zip(_PACK_DEFAULTS, (removed, jokers, odd, hidden, packs), strict=True))
        call = {name: value for name, value in given.items() if value != _PACK_DEFAULTS[name]}
        return cls(tuple(cards), True, odd, hidden, (constructor, call))

    def raps(self) -> pd.DataFrame:
        """The distribution of scabby queen's penalty: one card drawn from this deck.

        Returns
        -------
        DataFrame
            Indexed by `raps`, with its `probability`, split into `soft` (a red card) and
            `hard` (a black one).

        Examples
        --------
        >>> raps = om.preset("scabby-queen").deck.raps()
        >>> round(float(raps["hard"].sum()) * 51)
        25
        """
        if not self.suited or JOKER in self.cards:
            raise ValueError(f"raps need playing cards without jokers, and {self} is not that")
        raps_for = dict(zip(RANKS, (2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 21, 10, 1), strict=True))
        drawn = Counter((raps_for[rank_of(card)], is_red(card)) for card in self.cards)
        values = sorted({raps for raps, _ in drawn})
        counts = pd.DataFrame(
            [(drawn[raps, True], drawn[raps, False]) for raps in values],
            index=pd.Index(values, name="raps"),
            columns=["soft", "hard"],
        )
        counts.insert(0, "probability", counts.sum(axis=1))
        return with_units(counts / len(self), dict.fromkeys(counts, "share"))

    def __post_init__(self) -> None:
        if not self.cards:
            raise ValueError("a deck needs cards, and this one has none")

    def __len__(self) -> int:
        return len(self.cards)

    def __repr__(self) -> str:
        constructor, arguments = self._call
        listed = ", ".join(
            repr(value) if name in ("n", "labels") else f"{name}={value!r}"
            for name, value in arguments.items()
        )
        return f"Deck.{constructor}({listed})"

    def __str__(self) -> str:
        constructor, given = self._call
        if constructor == "pairs":
            return f"{counted(given['n'], 'pair')} + 1"
        if constructor == "sets":
            return f"{counted(given['n'], 'set')} of {given['size']} + 1"
        if constructor == "from_cards":
            parts = [f"{counted(len(self), 'card')} in {counted(len(set(self.cards)), 'group')}"]
        else:
            pack = f"{52 if constructor == 'standard' else 32} cards"
            parts = [f"{given['packs']} × {pack}" if "packs" in given else pack]
            if "remove" in given:
                parts[0] += f" less {' '.join(given['remove'])}"
            if "jokers" in given:
                parts[0] += f" + {counted(given['jokers'], 'joker')}"
        if self.odd:
            parts.append(f"{self.odd} odd")
        if self.hidden:
            parts.append("one hidden")
        return ", ".join(parts)

    def __getstate__(self) -> dict[str, Any]:
        return state_to_pickle(self)

    @cached_property
    def _groups(self) -> dict[str, Groups]:
        matches = ("rank", "colour") if self.suited else ("rank",)
        return {match: self._group_by(match) for match in matches}

    def _group_by(self, match: str) -> Groups:
        groups: dict[object, list[str]] = {}
        odd_position = self.cards.index(self.odd) if self.odd else None
        for position, card in enumerate(self.cards):
            key: object = card
            if position == odd_position:
                key = None
            elif self.suited:
                key = rank_of(card), match == "colour" and is_red(card)
            groups.setdefault(key, []).append(card)
        return tuple(map(tuple, groups.values()))


def groups_of(deck: Deck, match: str) -> Groups:
    """The groups of cards that pair with each other, in order of first appearance."""
    return deck._groups[match]


def deck_to_data(deck: Deck) -> dict[str, Any]:
    constructor, arguments = deck._call
    return {"kind": constructor, **arguments}


def deck_from_data(data: dict[str, Any]) -> Deck:
    arguments = dict(data)
    constructor = checks.one_of("the deck's kind", arguments.pop("kind"), CONSTRUCTORS)
    deck: Deck = getattr(Deck, constructor)(**arguments)
    return deck


def _letters(number: int) -> str:
    """The label A, B, ... Z, AA, AB and so on. In a replay, "4" would read as four cards."""
    before, last = divmod(number, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _cards_to_remove(remove: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(remove, str):
        remove = remove.split(",")
    typed = checks.items_of("remove", remove, MAX_CARDS, wanted="a card or a list of cards")
    return tuple(sorted((parse_card("remove", card) for card in typed), key=pack_order))


def _as_text(labels: list[Any]) -> tuple[str, ...]:
    """Turn labels into text that is the same for equal labels and differs for unequal ones."""
    try:
        texts = {label: str(label) for label in labels}
    except TypeError:
        raise TypeError(
            f"labels must be hashable, as text and numbers are, not {checks.shown(labels)}"
        ) from None
    if len(set(texts.values())) < len(texts):  # such as 1 beside "1"
        texts = {label: f"{text} #{n}" for n, (label, text) in enumerate(texts.items(), 1)}
    return tuple(texts[label] for label in labels)

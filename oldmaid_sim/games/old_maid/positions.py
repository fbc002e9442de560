"""Games that start from given hands: reading them, and drawing their unseen cards.

The places are filled in steps: first the hidden card, if any, and then one seat at a time. Groups
belong to the same *class* if they have equally many cards left and the remaining seats treat them
alike, which makes them interchangeable. The ways are counted on a layered graph. A node says how
many groups each class has, and an edge says how many a seat takes from each class.

A seat cannot take a group that it is known to hold; that group is *barred* to it. Each seat with
barred groups splits the classes further. If there are many such seats, the later ones' bars are
left out of the count, and a sample that breaks one is rejected.

A seed's games depend on the limits below and on the order of the edges, so neither may change.
"""

import math
import numbers
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CARDS, Array
from oldmaid_sim.core.deck import Deck, groups_of, parse_card
from oldmaid_sim.core.stream import RunKey, Stream
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.core.wording import counted
from oldmaid_sim.engines.numpy import choose_row, moved, open_streams, word_at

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


_MOST_EDGES = 150_000
# Every position with at most one pack's cards must work, so these may use a larger graph.
_ONE_PACK, _MOST_EDGES_IF_NEED_BE = 56, 3_000_000
# A plan with rejection is tried this often, and judged by how many of the samples are kept.
_TRIALS = 20_000
_KEPT_PLENTY, _KEPT_FEWEST = _TRIALS // 4, 5

_Node = tuple[int, ...]  # the number of groups in each class
_Takes = tuple[tuple[int, int], ...]  # each class that an edge takes from, and how many groups
_Level = dict[_Node, list[tuple[_Node, int, _Takes]]]  # each edge's target, ways and takes


class _Step(NamedTuple):
    seat: int  # one past the last for the hidden place
    cards: int
    barred: frozenset[int]  # the groups that it may not take


class _Class(NamedTuple):
    left: int  # the cards of each group that are not yet placed
    unpaired: bool  # whether discarding them all would leave one without a partner
    barred: tuple[bool, ...]  # at this step and each later one

    def following(self, taken: int) -> "_Class":
        """A group's class at the next step."""
        left = self.left - taken
        return _Class(left, self.unpaired != taken, self.barred[1:] if left else ())


class _TooLarge(Exception):
    pass


@lru_cache(maxsize=16)
def plan_for(position: Position) -> "Plan":
    """Build a position's plan, or raise ValueError if it is impossible or too large."""
    seats = [_Step(seat, cards, position.held[seat]) for seat, cards in enumerate(position.unseen)]
    steps = sorted(
        (step for step in seats if step.cards),
        key=lambda step: (-step.cards * len(step.barred), step.cards),
    )
    if position.hideable:
        never = frozenset(range(len(position.unnamed))) - position.hideable
        steps.insert(0, _Step(len(seats), 1, never))
    with_bars = max((n for n, step in enumerate(steps, 1) if step.barred), default=0)

    best, kept = None, 0
    for heeded in range(min(with_bars, 1), with_bars + 1):
        need_be = kept < 10 * _KEPT_FEWEST and len(position.group_of) <= _ONE_PACK
        try:
            best = _plan(
                position, steps, heeded, _MOST_EDGES_IF_NEED_BE if need_be else _MOST_EDGES
            )
        except _TooLarge:
            break
        if heeded == with_bars:
            return best
        kept = len(attempt_all(best, *open_streams(RunKey(0, 0), range(_TRIALS)))[0])
        if kept >= _KEPT_PLENTY:
            break
    if best is None or kept < _KEPT_FEWEST:
        raise ValueError(
            "this position is too large to sample: its unseen cards can lie in too many different "
            "ways. Name more of them, or let fewer hands mix named cards with unseen ones"
        )
    return best._replace(attempts=_TRIALS / kept)


def _plan(position: Position, steps: list[_Step], heeded: int, most_edges: int) -> "Plan":
    """Build a plan whose counts respect the barred groups of the first `heeded` steps only."""
    sizes = list(map(len, position.unnamed))

    def class_of(depth: int, group: int, left: int) -> _Class:
        bars = (n < heeded and group in step.barred for n, step in enumerate(steps) if n >= depth)
        unpaired = left % 2 != (group in position.half_discarded)
        return _Class(left, unpaired, tuple(bars) if left else ())

    class_at = np.zeros((len(steps) + 1, len(sizes), max(sizes) + 1), np.int16)
    classes: list[dict[_Class, int]] = [{} for _ in class_at]  # their numbers, at each step
    for depth, (numbered, known) in enumerate(zip(class_at, classes, strict=True)):
        for group, size in enumerate(sizes):
            for left in range(max(size - depth, 0), size + 1):
                numbered[group, left] = known.setdefault(class_of(depth, group, left), len(known))
    start = np.bincount(class_at[0, range(len(sizes)), sizes], minlength=len(classes[0]))
    levels = _reachable(classes, tuple(start.tolist()), steps, most_edges)
    ways = _ways_to_finish(levels, list(classes[-1]))
    if not any(ways[0].values()):
        raise ValueError(
            "this position can't arise: however the unseen cards lie, a hand holds a pair or the "
            "discards aren't all pairs. Check the hands' sizes and the named cards"
        )
    barred = np.zeros((len(steps), len(sizes)), bool)
    for row, step in zip(barred, steps, strict=True):
        row[list(step.barred)] = True
    return Plan(
        np.array(sizes, np.int16),
        np.array([step.seat for step in steps], np.int64),
        np.array([step.cards for step in steps], np.int64),
        barred,
        class_at,
        *_tables(levels, ways, max((step.cards for step in steps), default=0)),
        1.0,
    )


def _reachable(
    classes: list[dict[_Class, int]], start: _Node, steps: list[_Step], budget: int
) -> list[_Level]:
    """Build the graph, with a level for each step. Raise `_TooLarge` if the budget runs out."""
    levels: list[_Level] = [{start: []}]
    to_place = sum(step.cards for step in steps)
    for step, (numbered, later) in zip(steps, pairwise(classes), strict=True):
        to_place -= step.cards
        now = list(numbered)
        stays, moves = ([later.get(each.following(n), -1) for each in now] for n in (0, 1))
        # The last step must take exactly the cards that are unpaired.
        may_give = [
            each.left and not each.barred[0] and (to_place or each.unpaired) for each in now
        ]
        cost = 1 + (len(later) + step.cards) // 64
        following: _Level = {}
        for node, edges in levels[-1].items():
            untouched = [0] * len(later)
            for number, groups in zip(stays, node, strict=True):
                untouched[number] += groups
            available = [(n, groups) for n, groups in enumerate(node) if groups and may_give[n]]
            unpaired_before = _unpaired_groups(now, node)
            for takes in _choices(available, step.cards):
                if (budget := budget - cost) < 0:
                    raise _TooLarge
                after, ways, unpaired = untouched.copy(), 1, unpaired_before
                for n, taken in takes:
                    after[stays[n]] -= taken
                    after[moves[n]] += taken
                    ways *= math.comb(node[n], taken) * now[n].left ** taken
                    unpaired += -taken if now[n].unpaired else taken
                if unpaired <= to_place:
                    following.setdefault(target := tuple(after), [])
                    edges.append((target, ways, takes))
        levels.append(following)
    return levels


def _choices(available: Sequence[tuple[int, int]], cards: int) -> Iterator[_Takes]:
    """Yield each way to take `cards` groups, given pairs of a class and its number of groups."""
    if not cards:
        yield ()
        return
    beyond = sum(groups for _, groups in available)
    for at, (number, groups) in enumerate(available):
        beyond -= groups
        for taken in range(max(cards - beyond, 1), min(groups, cards) + 1):
            for rest in _choices(available[at + 1 :], cards - taken):
                yield (number, taken), *rest


def _unpaired_groups(classes: list[_Class], node: _Node) -> int:
    return sum(groups for groups, each in zip(node, classes, strict=True) if each.unpaired)


def _ways_to_finish(levels: list[_Level], last_classes: list[_Class]) -> list[dict[_Node, int]]:
    """For each node of each level, count the valid ways to fill the remaining places."""
    ways = [{node: int(not _unpaired_groups(last_classes, node)) for node in levels[-1]}]
    for level in reversed(levels[:-1]):
        later = ways[0]
        ways.insert(
            0, {node: sum(own * later[to] for to, own, _ in edges) for node, edges in level.items()}
        )
    return ways


def _tables(
    levels: list[_Level], ways: list[dict[_Node, int]], widest: int
) -> tuple[Array, Array, Array, Array]:
    """Keep the nodes and edges that lead to a valid end, as the arrays of a `Plan`."""
    live = [(depth, node) for depth, level in enumerate(ways) for node in level if level[node]]
    number = {key: n for n, key in enumerate(live)}
    first_edge, limits, targets, picks = [0], [], [], array("h")
    for source, (depth, node) in enumerate(live):
        so_far = 0
        for target, own, takes in levels[depth][node]:
            if onward := ways[depth + 1][target]:
                so_far += own * onward
                limits.append((source << 32) + (so_far << 32) // ways[depth][node])
                targets.append(number[depth + 1, target])
                for n, taken in takes:
                    picks.extend([n] * taken)
                picks.extend([0] * (widest * len(limits) - len(picks)))
        first_edge.append(len(limits))
    as_array = partial(np.array, dtype=np.int64)
    by_edge = np.array(picks, np.int16).reshape(len(limits), widest)
    return as_array(first_edge), as_array(limits), as_array(targets), by_edge


# Draws a position's unseen cards by a random walk through the layered graph.
#
# At each step the walk chooses an edge, in proportion to the ways to finish through it. For each of
# the edge's cards it then chooses one of the groups in a class. An attempt that takes a barred
# group is rejected. Every attempt uses the same number of words from the stream.


UNSEEN_GROUPS = 2**30  # the first position in a game's random stream that this module uses

_ATTEMPTS_AT_ONCE = 2**14


class Plan(NamedTuple):
    """The graph of a position's arrangements, as arrays that numba can read."""

    left: Array  # the number of unnamed cards in each group
    seats: Array  # the seat filled at each step, or one past the last for the hidden card
    cards: Array  # the number of cards taken at each step
    barred: Array  # (steps, groups): an attempt that takes one of these is thrown away
    class_at: Array  # (steps, groups, cards left): the group's class
    first_edge: Array  # each node's first edge; the walk starts at node 0
    limits: Array  # the walk takes the first edge whose limit exceeds (node << 32) + a word
    targets: Array  # the node that each edge leads to
    picks: Array  # (edges, cards): the class that each card's group is taken from
    attempts: float  # about how many attempts a game needs


def place_unseen(plan: Plan, stream: Stream) -> list[int]:
    """The group of each unseen card of one game."""
    first = UNSEEN_GROUPS
    while (groups := _attempt_one(plan, stream, count(first))) is None:
        first += len(plan.seats) + int(plan.cards.sum())
    return groups


def _attempt_one(plan: Plan, stream: Stream, positions: Iterator[int]) -> list[int] | None:
    """Make one attempt, and return None if it is rejected."""
    left, node, groups = plan.left.tolist(), 0, []
    for cards, barred, class_at in zip(plan.cards, plan.barred, plan.class_at, strict=False):
        edge = np.searchsorted(plan.limits, (node << 32) + stream.word(next(positions)), "right")
        classes = dict(enumerate(class_at[range(len(left)), left].tolist()))
        for wanted in plan.picks[edge, :cards].tolist():
            members = [group for group, each in classes.items() if each == wanted]
            group = stream.choice(members, next(positions))
            if barred[group]:
                return None
            del classes[group]
            left[group] -= 1
            groups.append(group)
        node = int(plan.targets[edge])
    return groups


def place_all(plan: Plan, start: Array, step: Array, halt: Halt) -> Array:
    """Like `place_unseen`, for arrays of games. The result has a row for each unseen card."""
    groups = np.empty((plan.cards.sum(), len(start)), np.int16)
    waiting, tried = np.arange(len(start)), 0
    while len(waiting):
        halt.check()
        # The last few games make several attempts at once, and keep the first that works.
        each = min(max(_ATTEMPTS_AT_ONCE // len(waiting), 1), int(plan.attempts))
        games = np.repeat(waiting, each)
        skipped = (tried + np.arange(len(games)) % each) * (len(plan.seats) + len(groups))
        kept, found = attempt_all(
            plan, moved(start[games], step[games], UNSEEN_GROUPS + skipped), step[games]
        )
        first = np.flatnonzero(np.diff(games[kept], prepend=-1))
        groups[:, games[kept[first]]] = found[:, first]
        waiting, tried = np.delete(waiting, kept[first] // each), tried + each
    return groups


def attempt_all(plan: Plan, counter: Array, step: Array) -> tuple[Array, Array]:
    """Make one attempt for each counter. Return the indexes of those kept, and their groups."""
    kept = np.arange(len(counter))
    left = np.repeat(plan.left[:, None], len(counter), axis=1)
    groups = np.empty((plan.cards.sum(), len(counter)), np.int16)
    numbers = np.arange(len(left), dtype=np.int16)[:, None]
    node, placed = np.zeros(len(counter), np.int64), 0
    for cards, barred, class_at in zip(plan.cards, plan.barred, plan.class_at, strict=False):
        edge = np.searchsorted(plan.limits, (node << 32) + word_at(counter), "right")
        classes = class_at.take(left + numbers.astype(np.intp) * class_at.shape[1])
        untaken, fits = np.ones(left.shape, bool), np.ones(len(kept), bool)
        for card in range(cards):
            counter = counter + step
            group = choose_row((classes == plan.picks[:, card].take(edge)) & untaken, counter)
            untaken &= numbers != group
            fits &= ~barred.take(group)
            groups[placed, kept] = group
            placed += 1
        left -= ~untaken
        counter, node = counter + step, plan.targets[edge]
        if not fits.all():
            kept, node, counter, step, left = (
                each[..., fits] for each in (kept, node, counter, step, left)
            )
    return kept, groups[:, kept]

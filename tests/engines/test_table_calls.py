"""Draws, shared wins, table counters and the table's calls for them, plain and compiled.

Each class chooses its case by a field, so that it is compiled only once.
"""

import re
from collections import Counter

import pytest
from support import UNLIKELY, fit_p_value, outcomes

import oldmaid_sim as om
from oldmaid_sim.core.tally import NAMED, NOBODY, SEVERAL

pytestmark = pytest.mark.filterwarnings("ignore:.*has labels but no ranks")


@pytest.fixture(params=["reference", pytest.param("numba", marks=pytest.mark.slow)])
def engine(request):
    return request.param


def played(game, engine, games=20):
    found = outcomes(game, engine, range(games))
    assert engine == "reference" or found == outcomes(game, "reference", range(games))
    return found


def refused(game, engine, words):
    with pytest.raises(ValueError, match=rf"in game 0: .*{re.escape(words)}"):
        outcomes(game, engine, range(2))


class Instant(om.CardGame):
    case: str = ""

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True


class Answer(Instant):
    def is_over(self, table):
        if self.case == "a tie in play":
            table.break_tie([0, 1])
        return True

    def winner(self, table):
        return {
            "nobody": table.nobody,
            "a tie in play": 0,
            "none": None,
            "truth": True,
            "too high": 4,
            "minus one": -1,
        }.get(self.case, 0)


class Answers(Instant):
    def winner(self, table):
        case = self.case
        if case == "list":
            return [3, 1]
        if case == "tuple":
            return (0, 2)
        if case == "one":
            return (2,)
        if case == "empty list":
            return []
        if case == "empty tuple":
            return ()
        if case == "all":
            return list(range(table.players))
        if case == "last":
            return table.players - 1
        if case == "twice":
            return [1, 1]
        if case == "truths":
            return [True, False]
        if case == "too high":
            return [0, 4]
        if case == "with nobody":
            return [0, table.nobody]
        if case == "with none":
            return [0, None]
        return None


@pytest.mark.parametrize(
    ("game", "seat", "named"),
    [
        (Answer(case="nobody"), NOBODY, 0),
        (Answer(case="a tie in play"), 0, 1),
        (Answer(1, "nobody"), NOBODY, 0),
        (Answer(1), 0, 1),
        (Answers(case="list"), SEVERAL, 0b1010),
        (Answers(case="tuple"), SEVERAL, 0b0101),
        (Answers(case="one"), 2, 0b0100),
        (Answers(case="empty list"), NOBODY, 0),
        (Answers(case="empty tuple"), NOBODY, 0),
        (Answers(1, "all"), 0, 1),
        (Answers(32, "all"), SEVERAL, 2**32 - 1),
        (Answers(32, "last"), 31, 2**31),
    ],
    ids=str,
)
def test_an_answer(game, seat, named, engine):
    found = played(game, engine)
    assert (set(found["seat"]), set(found[NAMED]), set(found["tied"])) == ({seat}, {named}, {0})
    result = om.simulate(game, 20, rng=1, engine=engine)
    tally = result._frequencies
    assert tally.seat.tolist() == [20 * (named >> each & 1) for each in range(game.players)]
    assert (tally.finished, tally.drawn) == (20, 20 * (seat == NOBODY))
    assert tally.shared == 20 * (seat == SEVERAL)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (Answer(case="none"), "None"),
        (Answer(case="truth"), "True"),
        (Answer(case="too high"), "there is no seat 4"),
        (Answer(case="minus one"), "there is no seat -1"),
        (Answers(), "None"),
        (Answers(case="twice"), "seat 1 is listed twice"),
        (Answers(case="truths"), "True"),
        (Answers(case="too high"), "there is no seat 4"),
        (Answers(case="with nobody"), "table.nobody"),
        (Answers(case="with none"), "None"),
    ],
    ids=str,
)
def test_a_wrong_answer(game, words, engine):
    refused(game, engine, words)


class Lot(Instant, counters=["score"]):
    seats: tuple[int, ...] = ()

    def loser(self, table):
        if self.case == "leader":
            for seat in self.seats:
                table.add_to("score", seat)
            return table.leader("score")
        if self.case == "generator":
            return table.break_tie(seat for seat in range(4) if seat in self.seats)
        return table.break_tie(self.seats)


@pytest.mark.parametrize("case", ["tuple", "generator", "leader"])
@pytest.mark.parametrize("seats", [(2,), (0, 2, 3)])
def test_a_lot_is_fair_and_is_a_tie_only_among_several(case, seats, engine):
    found = played(Lot(4, case, seats), engine, 600)
    losses = Counter(found["seat"])
    assert set(found["tied"]) == {len(seats) > 1}
    assert set(losses) == set(seats)
    if len(seats) > 1:
        counts = [losses[seat] for seat in seats]
        assert fit_p_value(counts, [1 / 3] * 3) > UNLIKELY > fit_p_value(counts, [0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    ("seats", "words"), [((), "at least one seat"), ((1, 1), "twice"), ((0, 4), "no seat 4")]
)
def test_a_wrong_lot(seats, words, engine):
    refused(Lot(seats=seats), engine, words)


DECKS = {
    "full": om.Deck.standard(),
    "piquet": om.Deck.piquet(),
    "jokers": om.Deck.standard(jokers=2),
    "two packs": om.Deck.standard(packs=2),
    "no queen": om.Deck.standard(remove="QS"),
    "labels": om.Deck.from_cards(["Witch", "Witch", "Maid", "QS"]),
}


class Calls(Instant, counters=["each"], table_counters=["found"]):
    n: int = 0
    cards: str = "full"

    def make_deck(self):
        return DECKS[self.cards]

    def deal(self, table):
        case, n, stock = self.case, self.n, table.stock
        before = table.hand(stock)
        if case == "deal past a seat":
            table.go_out(2)
        if case in ("deal", "deal past a seat"):
            table.deal(n)
            for seat in range(table.players):  # a bit for each place that the seat was dealt
                table.add_to("each", seat, sum(1 << before.index(c) for c in table.hand(seat)))
        elif case == "move_top":
            first, second = table.move_top(stock, table.pile(0)), table.move_top(stock, 3)
            again = table.move_top(table.pile(0), table.pile(1))
            in_order = first == again and first == before[0] and second == before[1]
            there = table.holds(table.pile(1), first) and table.holds(3, second)
            table.add_to("found", table.size(stock) if in_order and there else -1)
        elif case == "move from":
            table.move_top(table.pile(0) if n else 0, 1)
        elif case == "count_rank":
            table.deal(1)
            table.add_to("found", table.count_rank(stock, n))
            for seat in range(table.players):
                table.add_to("found", table.count_rank(seat, n))
                held = table.rank(table.card(seat, 0)) == n
                table.add_to("each", seat, table.count_rank(seat, n) - held)
        elif case == "queen":
            queen = table.card_named("QS")
            table.add_to("found", 100 * table.rank(queen) + table.suit(queen))
        elif case in ("go out", "go out twice", "give"):
            table.go_out(n)
            table.go_out(n if case == "go out twice" else 1)
            if case == "give":
                table.move_top(stock, 1)
            for seat in range(table.players):
                digits = 100 * table.place(seat) + 10 * table.left_of(seat) + table.right_of(seat)
                table.add_to("each", seat, digits)

    def winner(self, table):
        return 0


@pytest.mark.parametrize(
    ("game", "each", "found"),
    [
        (Calls(4, "deal", 2), [0b10001000, 0b00010001, 0b00100010, 0b01000100], 0),
        (Calls(4, "deal past a seat", 2), [0b100100, 0b001001, 0, 0b010010], 0),
        (Calls(1, "deal", 52), [2**52 - 1], 0),
        (Calls(2, "deal", 0), [0, 0], 0),
        (Calls(4, "move_top"), [0] * 4, 50),
        (Calls(4, "count_rank", 2), [0] * 4, 4),
        (Calls(4, "count_rank", 14, "jokers"), [0] * 4, 4),
        (Calls(4, "count_rank", 8, "two packs"), [0] * 4, 8),
        (Calls(4, "count_rank", 8, "piquet"), [0] * 4, 4),
        (Calls(4, "count_rank", 2, "piquet"), [0] * 4, 0),
        (Calls(4, "count_rank", 12, "no queen"), [0] * 4, 3),
        (Calls(2, "queen"), [0, 0], 1203),
        (Calls(2, "queen", cards="piquet"), [0, 0], 1203),
        (Calls(2, "queen", cards="labels"), [0, 0], -101),
        (Calls(4, "go out", 2), [33, 230, 130, 0], 0),
    ],
    ids=str,
)
def test_a_call(game, each, found, engine):
    totals = played(game, engine)
    assert totals["each"] == [[total] * 20 for total in each]
    assert totals["found"] == [found] * 20


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (Calls(4, "deal", 14), "the stock can't give each seat 14 cards"),
        (Calls(4, "deal", -1), "the stock can't give each seat -1 cards"),
        (Calls(4, "move from", 0), "this needs a pile"),
        (Calls(4, "move from", 1), "there is no top card"),
        (Calls(4, "count_rank", 1), "there is no rank 1"),
        (Calls(4, "count_rank", 15), "there is no rank 15"),
        (Calls(4, "count_rank", 8, "labels"), "this deck has labels"),
        (Calls(4, "queen", cards="two packs"), "this deck has several cards"),
        (Calls(4, "queen", cards="no queen"), "has no card 'QS'"),
        (Calls(4, "go out", 4), "there is no seat 4"),
        (Calls(4, "go out twice", 2), "seat 2 has already gone out"),
        (Calls(4, "give", 2), "seat 1 is out for good"),
    ],
    ids=str,
)
def test_a_wrong_call(game, words, engine):
    refused(game, engine, words)


def test_a_replay_has_the_finishing_order_from_go_out():
    assert tuple(om.replay(Calls(4, "go out", 2), 0, rng=1).finishing_order) == (2, 1)


class Adding(Instant, counters=["each"], table_counters=["whole"]):
    def winner(self, table):
        case = self.case
        table.add_to("whole")
        table.add_to("whole", 10)
        table.add_to("whole", n=100)
        table.add_to("each", 0)
        table.add_to("each", seat=0)
        table.add_to("each", 1, -5)
        table.add_to("each", 1, n=20)
        table.add_to("each", n=table.total("whole"), seat=2)
        table.add_to("whole", 1000 * table.total("each", 0) + table.total("each", seat=1))
        if case == "add with a seat":
            table.add_to("whole", 0, 1)
        elif case == "add with a named seat":
            table.add_to("whole", seat=0)
        elif case == "total with a seat":
            table.total("whole", 0)
        elif case == "leader":
            table.leader("whole")
        elif case == "add without a seat":
            table.add_to("each", n=1)
        elif case == "total without a seat":
            table.total("each")
        elif case == "two seats":
            table.add_to("each", 0, seat=1)
        elif case == "half":
            table.add_to("whole", 0.5)
        elif case == "too much":
            table.add_to("whole", 2**62)
        return 0


def test_every_form_of_add_to_and_total(engine):
    totals = played(Adding(3), engine)
    assert totals["each"] == [[2] * 20, [15] * 20, [111] * 20]
    assert totals["whole"] == [2126] * 20


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("add with a seat", "belongs to no seat"),
        ("add with a named seat", "belongs to no seat"),
        ("total with a seat", "belongs to no seat"),
        ("leader", "belongs to no seat"),
        ("add without a seat", "needs a seat"),
        ("total without a seat", "needs a seat"),
        ("two seats", "two seats"),
        ("half", "0.5"),
        ("too much", "within 2**62"),
    ],
)
def test_a_wrong_form(case, words, engine):
    refused(Adding(3, case), engine, words)


class CountsDraws(om.HouseRule, table_counters=["steps"]):
    def after_draw(self, table, giver, taker, card, paired):
        table.add_to("steps")


class Inspects(om.HouseRule, counters=["queens"], table_counters=["queen", "steps"]):
    leaves: bool = False

    def discard(self, table, seat):
        if table.opening:
            table.add_to("queens", seat, table.count_rank(seat, 12))
        table.discard_pairs(seat)

    def after_draw(self, table, giver, taker, card, paired):
        table.add_to("steps", 10)
        if self.leaves:
            table.go_out(giver)

    def loser(self, table):
        queen, holder = table.card_named("QS"), table.left_of(0)
        table.add_to("queen", 100 * table.rank(queen) + table.suit(queen))
        return [holder, (holder + 2) % 4] if holder else table.nobody


@pytest.mark.parametrize("match", ["rank", "colour"])
def test_house_rules_share_a_table_counter_and_name_any_seats(match, engine):
    deck = om.Deck.standard(remove="QC")
    found = played(om.OldMaid(4, deck, match=match, rules=[CountsDraws(), Inspects()]), engine, 40)
    assert found["steps"] == [11 * length for length in found["length"]]
    assert set(map(sum, zip(*found["queens"], strict=True))) == {3}
    assert set(found["queen"]) == {1203}
    assert set(found[NAMED]) == {0, 0b0101, 0b1010}


def test_a_house_rule_cannot_put_a_seat_out(engine):
    refused(om.OldMaid(rules=[CountsDraws(), Inspects(True)]), engine, "go_out is for card games")


def test_a_name_is_one_kind_of_counter():
    class BySeat(om.HouseRule, counters=["steps"]):
        def after_deal(self, table):
            table.add_to("steps", 0)

    with pytest.raises(ValueError, match="'steps' is in both"):
        om.OldMaid(rules=[CountsDraws(), BySeat()])
    with pytest.raises(ValueError, match="'steps' is in both"):
        type("Both", (BySeat,), {}, table_counters=["steps"])

"""Rows, replays and tournaments of games that are drawn, shared, tied or played alone."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import UNLIKELY

import oldmaid_sim as om
from oldmaid_sim.core.tally import Tally

PLAIN = {"rng": 1, "engine": "reference"}


class Lots(om.CardGame, counters=["luck"], table_counters=["lot"]):
    """The lot's bits are the winners, and 8 leaves the game unfinished."""

    players: int = 3
    max_turns: int = 2
    strategy: tuple[str, ...] = ("bold",)

    def deal(self, table):
        table.deal(2)
        table.add_to("lot", table.below(2**table.players + 1))

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return table.total("lot") < 2**table.players

    def winner(self, table):
        return [seat for seat in range(table.players) if table.total("lot") >> seat & 1]


class Blame(om.HouseRule, table_counters=["lot"]):
    def loser(self, table):
        table.add_to("lot", table.below(8))
        return [seat for seat in range(3) if table.total("lot") >> seat & 1]


class Partners(om.CardGame):
    players: int = 4
    strategy: tuple[str, ...] = ("bold",)

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def loser(self, table):
        side = table.below(3)
        return [] if side == 2 else [side, side + 2]


BLAMED = om.OldMaid(players=3, rules=Blame())


def test_each_row_says_who_won():
    rows = om.records(Lots(), 100, **PLAIN)
    flags = ["finished", "drawn", "won_0", "won_1", "won_2", "tied"]
    assert list(rows) == ["winner", "length", *flags, "luck_0", "luck_1", "luck_2", "lot"]
    assert list(om.records(Lots(), 1, **PLAIN)) == list(rows)
    lots = rows["lot"].to_numpy()
    assert set(lots) == set(range(9))
    assert rows["winner"].tolist() == [{1: 0, 2: 1, 4: 2}.get(lot, -1) for lot in lots]
    expected = [lots < 8, lots == 0, lots & 1 > 0, lots & 2 > 0, lots & 4 > 0, lots < 0]
    np.testing.assert_array_equal(rows[flags].T, expected, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("game", [Lots(), Lots(players=1), BLAMED])
def test_compiled_rows_are_the_plain_ones(game):
    compiled = om.records(game, 100, rng=1, engine="numba")
    pd.testing.assert_frame_equal(compiled, om.records(game, 100, **PLAIN))


def test_a_patience_is_won_or_lost():
    rows = om.records(Lots(players=1), 30, **PLAIN)
    assert list(rows) == ["winner", "length", "finished", "won", "luck_0", "lot"]
    assert rows["won"].equals(rows["lot"] == 1)
    assert om.plot.convergence(rows).get_ylabel() == "Games won"
    for lot, ending in enumerate(["lost", "won", "unfinished"]):
        ax = om.plot.hand_sizes(om.replay(Lots(players=1), rows["lot"].eq(lot).idxmax(), rng=1))
        assert title_of(ax).endswith(ending)
        assert ax.get_ylabel() == "Hand"


def title_of(ax):
    return " ".join(" ".join(ax.get_title(side) for side in ("left", "center")).split())


def test_counters_keep_their_columns():
    class Clash(Lots, counters=["won"], table_counters=["drawn"]):
        pass

    rows = om.records(Clash(), 50, **PLAIN)
    assert not rows[["won_0", "drawn"]].any(axis=None)
    assert rows["drawn (outcome)"].equals(rows["lot"] == 0)
    assert om.plot.convergence(rows).lines[0].get_ydata()[-1] == (rows["lot"] % 2).mean()

    class Worse(Lots, table_counters=["luck_0"]):
        pass

    with pytest.raises(ValueError, match="'luck_0'; rename that table counter"):
        om.records(Worse(), 1, **PLAIN)


def test_the_memory_estimate_counts_the_new_columns():
    class Wide(Partners, table_counters=[f"c{each}" for each in range(16)]):
        players: int = 32

    size = om.records(Wide(), 10, **PLAIN).memory_usage(index=False).sum()
    with pytest.raises(ValueError, match="max_bytes"):
        om.records(Wide(), 10, max_bytes=size, **PLAIN)


def test_shared_losses_count_in_tables_and_charts():
    rows = om.records(BLAMED, 100, **PLAIN)
    losses = om.simulate(BLAMED, 100, **PLAIN).loss_by_seat()["count"].tolist()
    assert losses == [(rows["lot"].to_numpy() >> seat & 1).sum() for seat in range(3)]
    from_file = pd.read_csv(io.StringIO(rows.to_csv()))
    for table, tabulate in product([rows, from_file], [om.loss_given_odd, om.loss_given_hand_size]):
        assert tabulate(table)["count"].groupby("seat").sum().tolist() == losses
    assert om.plot.convergence(from_file, 2).lines[0].get_ydata()[-1] == losses[2] / 100
    with pytest.raises(ValueError, match="no column 'lost_0'"):
        om.plot.convergence(rows[["loser"]])
    assert len(om.moves(BLAMED, 100, **PLAIN)) == rows["length"].sum()


@pytest.mark.parametrize(
    ("game", "score"),
    [
        (om.GoFish(players=6), "sets"),
        (om.HappyFamilies(families=5), "sets"),
        (om.OldMaid(rules=om.MostPairsWins()), "pairs"),
    ],
)
def test_the_tied_share_is_a_count_of_the_rows(game, score):
    rows = om.records(game, 150, **PLAIN)
    scores = rows.filter(regex=rf"^{score}_\d$").to_numpy()
    tied = (scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1
    assert 0 < tied.sum() < 150
    assert rows["tied"].tolist() == tied.tolist()
    assert om.simulate(game, 150, **PLAIN).tied_share()["estimate"] == tied.mean()
    assert "drawn" not in rows


def test_a_replay_names_every_winner():
    lots = om.records(Lots(), 100, **PLAIN)["lot"]
    drawn, alone, shared, stopped = (
        om.replay(Lots(), lots.eq(lot).idxmax(), rng=1) for lot in (0, 2, 5, 8)
    )
    assert [each.winners for each in (drawn, alone, shared, stopped)] == [(), (1,), (0, 2), None]
    assert [each.winner for each in (drawn, alone, stopped)] == [None, 1, None]
    with pytest.raises(ValueError, match=r"seats 0 and 2 .* use \.winners"):
        _ = shared.winner
    assert not hasattr(shared, "losers")
    assert title_of(om.plot.hand_sizes(drawn)).endswith("nobody wins")
    assert title_of(om.plot.hand_sizes(shared)).endswith("seat 0 and seat 2 win")


def test_a_tournament_of_partners_who_may_draw():
    contest = om.tournament(Partners(), ["bold", "shy"], games=150, **PLAIN)
    seated = [["shy" if each == seat else "bold" for each in range(4)] for seat in range(4)]
    rows = [om.records(Partners(strategy=each), 150, **PLAIN) for each in seated]
    won = [~each[f"lost_{seat}"] & ~each["drawn"] for seat, each in enumerate(rows)]
    drawn = np.mean([each["drawn"] for each in rows])
    row = contest.wins().loc["shy", "bold"]
    assert [row.estimate, row.drawn] == pytest.approx([np.mean(won), drawn])
    assert "drawn" in repr(contest)
    (fair,) = (line for line in om.plot.tournament(contest).lines if len(line.get_ydata()) == 12)
    assert fair.get_ydata()[::3] == pytest.approx((1 - contest.wins()["drawn"].to_numpy()) / 2)


@pytest.mark.parametrize("game", [Lots(players=4), Partners()], ids=["winners", "losers"])
@pytest.mark.parametrize(
    "chances",  # of naming no seat, one seat and so on
    [[0.3, 0, 0.7, 0, 0], [0.5, 0, 0, 0, 0.5], [0, 0.97, 0, 0, 0.03], [0.2] * 5],
)
def test_the_interval_among_equals_keeps_its_level(game, chances):
    rng, games, trials, covered = np.random.default_rng(1), 200, 400, 0
    winners = [0, 1, 2, 3, 4] if isinstance(game, Lots) else [0, 3, 2, 1, 0]
    for _ in range(trials):
        named = rng.multinomial(games, chances)
        seats = np.cumsum(named[::-1])[-2::-1]  # A game that names n seats names the first n.
        sides = {"drawn": named[0], "shared": named[2:].sum(), "sharers": named[2:] @ [2, 3, 4]}
        result = om.Result(game, 1, "reference", 1, Tally(games, seats, named[:1], {}, **sides))
        contest = om.Tournament(game, ("a",), games, 1, {("a", "a", s): result for s in range(4)})
        estimate, low, high = contest._score("wins", "a", "a", 0.95)
        assert estimate == pytest.approx(named @ winners / 4 / games)
        covered += low <= np.dot(chances, winners) / 4 <= high
    assert stats.binom.cdf(covered, trials, 0.95) > UNLIKELY


def test_the_fairest_rules_come_with_their_drawn_share():
    best = om.fairest_rules(BLAMED, 16, **PLAIN)
    rules = BLAMED.replace(**best.ranking.iloc[3][["first", "order", "if_out"]])
    assert best.ranking["drawn"].iloc[3] == om.records(rules, 16, **PLAIN)["drawn"].mean()
    assert "drawn" in repr(best).partition("Rank 1,")[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: om.tournament(Lots(players=1), ["bold", "shy"]), "needs opponents"),
        (lambda: om.observed(Lots(players=1), [0]), "no game with 1 player"),
        (lambda: om.observed(Lots(), [0, -1]), "no drawn or shared games"),
        (lambda: om.observed(Lots(), [0, (1, 2)]), "no drawn or shared games"),
        (lambda: om.observed(Lots(), [0, "draw"]), "no drawn or shared games"),
        (lambda: om.evening(BLAMED, 3, games=20, **PLAIN), "no loser or with several"),
        (lambda: om.evening(om.simulate(BLAMED, 20, **PLAIN), 3), "no loser or with several"),
        (lambda: om.simulate(Lots(), 20, **PLAIN).games_needed(), "drawn|shared|several"),
        (lambda: om.simulate(Lots(players=1), 20, **PLAIN).games_needed(), "player|patience"),
        (
            lambda: om.observed(Lots(), [0, 1]).test(om.simulate(Lots(), 20, **PLAIN)),
            "drawn|shared|several",
        ),
    ],
)
def test_what_does_not_apply_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

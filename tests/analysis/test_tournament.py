import numpy as np
import pytest
from scipy import stats
from support import UNLIKELY, Watcher

import oldmaid_sim as om
from oldmaid_sim.core.tally import Tally

OCHSE = om.Ochse(max_passes=120)


@pytest.fixture(scope="module")
def contest():
    return om.tournament(OCHSE, ["Patient", "random", Watcher()], games=300, rng=1, engine="numpy")


def test_a_score_is_the_lone_players_over_every_seat(contest):
    wins, chips, unfinished = [], [], []
    for seat in range(4):
        seated = [Watcher() if each == seat else "patient" for each in range(4)]
        result = om.simulate(OCHSE.replace(strategy=seated), 300, rng=1)
        assert contest.results["watcher", "patient", seat] == result
        wins.append(result.win_by_seat().loc[seat, "estimate"])
        chips.append(result.chips_by_seat().loc[seat, "estimate"])
        unfinished.append(result.unfinished_share()["estimate"])
    row = contest.wins().loc["watcher", "patient"]
    assert [row.estimate, row.unfinished] == pytest.approx([np.mean(wins), np.mean(unfinished)])
    assert contest.chips().loc[("watcher", "patient"), "estimate"] == pytest.approx(np.mean(chips))


def test_among_equals_only_finishing_is_in_doubt(contest):
    unfinished = om.simulate(OCHSE, 300, rng=1).unfinished_share()
    row = contest.wins().loc["patient", "patient"]
    expected = (1 - unfinished[["estimate", "high", "low"]]) / 4
    assert row.iloc[:3].tolist() == pytest.approx(expected.tolist())
    assert contest.chips().loc["patient", "patient"].iloc[:3].tolist() == [0, 0, 0]


def test_clear_verdicts():
    entrants = {"<b>me</b>": "patient", "any": "random"}
    contest = om.tournament(OCHSE, entrants, games=300, rng=1)
    for by in ("wins", "chips"):
        replies = contest.best_replies(by)
        assert replies["best_reply"].tolist() == ["<b>me</b>"] * 2
        assert replies["own_best_reply"].tolist() == ["yes", "no"]
    assert "Its own best reply, by chips: <b>me</b>." in repr(contest)
    assert "<b>me" not in contest._repr_html_()


def test_twins_cannot_be_told_apart():
    contest = om.tournament(OCHSE, ["stubborn", om.Patient(500)], games=500, rng=1)
    replies = contest.best_replies()
    assert replies["best_reply"].isna().all()
    assert replies["own_best_reply"].tolist() == ["undecided"] * 2
    assert "can't yet tell the best reply to stubborn: stubborn or patient(500)" in repr(contest)


def test_equal_strategies_seldom_get_any_verdict():
    rng, game, names = np.random.default_rng(1), om.MyShipSails(), tuple("abcd")

    def result():
        seats = rng.multinomial(1000, [0.25] * 4)
        return om.Result(game, 1, "numpy", 1, Tally(1000, seats, np.array([1000]), {}))

    wrong = 0
    for _ in range(100):
        results = {}
        for against in names:
            alike = result()
            for name in names:
                results |= {
                    (name, against, seat): alike if name == against else result()
                    for seat in range(4)
                }
        replies = om.Tournament(game, names, 1000, 1, results).best_replies()
        wrong += any(len(contenders) < 4 for contenders in replies["contenders"])
    assert stats.binomtest(wrong, 100, 0.05, "greater").pvalue > UNLIKELY


class Impostor(Watcher):
    pass


@pytest.mark.parametrize(
    ("game", "strategies", "message"),
    [
        (om.OldMaid(), ["patient", "greedy"], "Old Maid has no strategies"),
        (OCHSE, ["patient"], "at least 2"),
        (OCHSE, "patient", "a list of strategies"),
        (OCHSE, ["patient", om.Patient(10)], "'patient' twice"),
        (OCHSE, {"a": "greedy", "b": "greedy"}, "'b' twice"),
        (OCHSE, ["patient", "gready"], "did you mean 'greedy'"),
        (OCHSE, ["patient", ["greedy"] * 4], "strategy must be one of"),
        (OCHSE, [Watcher(), Impostor()], "both named 'watcher'"),
    ],
)
def test_what_is_refused(game, strategies, message):
    with pytest.raises((ValueError, TypeError), match=message):
        om.tournament(game, strategies, games=1)


def test_my_ship_sails_has_no_chips():
    contest = om.tournament(om.MyShipSails(5, max_passes=20), ["patient", "greedy"], games=50)
    assert len(contest.results) == 20
    assert "chips" not in repr(contest)
    with pytest.raises(TypeError, match="no chips"):
        contest.chips()
    with pytest.raises(ValueError, match="by must be one of 'wins'"):
        contest.best_replies("chips")


def test_chips_in_a_sweeps_tables():
    runs = om.sweep({"ox": OCHSE, "ship": om.MyShipSails(max_passes=120)}, games=500, rng=1)
    columns = ["chips", "chips_low", "chips_high"]
    for together in (False, True):
        seats = runs.seats(0.9, together)
        expected = runs.result("ox").chips_by_seat(0.9, together)
        assert list(seats)[-3:] == columns
        assert seats[columns][:4].to_numpy().tolist() == expected.to_numpy().tolist()
        assert seats[columns][4:].isna().all(axis=None)
    ox, ship = (row for _, row in runs.summary().iterrows())
    assert ox.chips_gap_low <= ox.chips_gap == np.ptp(expected["estimate"]) < ox.chips_gap_high
    assert np.isnan(ship.chips_gap)
    plain = om.sweep(om.MyShipSails(), games=10, rng=1)
    assert not [column for column in [*plain.seats(), *plain.summary()] if "chips" in column]


def test_chips_in_compare():
    lazy = OCHSE.replace(strategy=["random", "patient", "patient", "patient"])
    table = om.compare(OCHSE, {"lazy": lazy, "ship": om.MyShipSails()}, games=1000, rng=1)
    rows = table[table["measure"] == "chips"]
    before, after = (om.simulate(g, 1000, rng=1).chips_by_seat().estimate for g in (OCHSE, lazy))
    assert rows["variant"].tolist() == ["lazy"] * 4
    assert rows["estimate"].tolist() == pytest.approx((after - before).tolist())
    assert rows["high"].iloc[0] < 0
    assert rows["p_holm"].iloc[0] < UNLIKELY
    assert "chips" in om.plot.forest(table, "chips").get_xlabel()


class Blunder(om.CardGame):
    """Seat 0 loses if it is careless, and otherwise seat 1 does."""

    players: int = 2
    strategy: tuple[str, ...] = ("careful", "careful")

    def deal(self, table):
        pass

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def loser(self, table):
        return 0 if self.strategy[0] == "careless" else 1


def test_losses_are_never_counted_as_wins():
    contest = om.tournament(Blunder(), ["careful", "careless"], games=50, rng=1)
    assert contest.wins()["estimate"].tolist() == [0.5, 1, 0, 0.5]
    assert contest.best_replies()["best_reply"].tolist() == ["careful", "careful"]

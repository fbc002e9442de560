"""Charts and reports of games with draws, shared wins, ties, one player and table counters."""

import re
from dataclasses import replace

import numpy as np
import pytest

import oldmaid_sim as om
from oldmaid_sim.reports import page

RUN = {"games": 300, "rng": 1, "engine": "reference"}
OF_SEATS = re.compile("seat|dealer|draw|fair|gap", re.IGNORECASE)


class Cut(om.CardGame, table_counters=["aces"]):
    """The highest card wins, if it is high enough."""

    players: int = 2
    need: int = 8
    partners: bool = False

    def deal(self, table):
        table.deal(1)

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def winner(self, table):
        ranks = [table.rank(table.card(seat, 0)) for seat in range(self.players)]
        table.add_to("aces", ranks.count(14))
        if max(ranks) < self.need:
            return table.nobody
        best = table.break_tie([s for s in range(self.players) if ranks[s] == max(ranks)])
        return [best, (best + 2) % 4] if self.partners else best


@pytest.fixture
def text_of(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "rendered", lambda ax, kinds: [b""] * len(kinds))
    return lambda subject: om.report(subject, tmp_path).read_text(encoding="utf-8")


def dashed_levels(ax):
    return [line.get_ydata()[0] for line in ax.lines if line.get_linestyle() == "--"]


@pytest.mark.parametrize("game", [Cut(), Cut(players=4, need=12, partners=True)])
def test_the_fair_line_is_the_seats_mean_and_draws_have_a_bar(game):
    result = om.simulate(game, **RUN)
    ax, chances = om.plot.win_by_seat(result), result.win_by_seat()["estimate"]
    assert dashed_levels(ax) == pytest.approx([chances.mean()])
    heights = [bar.get_height() for bar in ax.patches]
    assert heights == pytest.approx([*chances, result.drawn_share()["estimate"]])
    assert ax.get_xticklabels()[-1].get_text().startswith("drawn")


def test_a_game_that_is_always_drawn_has_no_fair_line_and_is_finished(text_of):
    result = om.simulate(Cut(need=15), **RUN)
    assert not dashed_levels(om.plot.win_by_seat(result))
    text = text_of(result)
    assert "Drawn, with no winner: 300 of 300 games" in text
    assert not re.search("stopped|not finished|fair", text)


def test_charts_by_seat_refuse_a_patience_by_name():
    runs = om.sweep(Cut(players=1), {"need": [5, 12]}, **RUN)
    for name, draw in {
        "win_by_seat": lambda: om.plot.win_by_seat(runs.result(need=5)),
        "seat_panels": lambda: om.plot.seat_panels(runs, "need"),
        "seat_heatmap": lambda: om.plot.seat_heatmap(runs),
        "'gap'": lambda: om.plot.trend(runs, "gap", "need"),
    }.items():
        with pytest.raises(ValueError, match=f"{name} does not apply to a game for one player"):
            draw()


def test_a_mixed_sweep_leaves_its_patience_out_of_the_charts_by_seat():
    runs = om.sweep(Cut(), {"players": [1, 2, 3]}, **RUN)
    assert [ax.get_title() for ax in om.plot.seat_panels(runs)] == ["2 players", "3 players"]
    shaded = om.plot.seat_heatmap(runs).images[0].get_array()
    assert np.asarray(shaded.sum(axis=1)) == pytest.approx([0, 0])
    assert om.plot.trend(runs, "drawn").get_ylabel() == "Drawn games"
    assert om.plot.trend(runs, "aces").get_ylabel() == "Mean aces a game"


def test_a_change_in_draws_is_in_points_and_a_patience_has_no_dealer():
    table = om.sweep(Cut(), {"need": [5, 12]}, **RUN).compare("need")
    assert om.plot.forest(table, "drawn").get_xlabel().endswith("in percentage points")
    assert om.plot.forest(table, "aces").get_xlabel() == "Change in aces"
    alone = om.sweep(Cut(players=1), {"need": [5, 12]}, **RUN).compare("need")
    assert not OF_SEATS.search(" ".join(text.get_text() for text in om.plot.forest(alone).texts))
    with pytest.raises(ValueError, match="no value for each seat"):
        om.plot.seat_heatmap(alone)


@pytest.mark.slow
@pytest.mark.parametrize("swept", [False, True])
def test_a_patience_leads_with_its_wins_and_has_no_word_of_seats(text_of, swept):
    game = Cut(players=1)
    text = text_of(om.sweep(game, {"need": [5, 12]}, **RUN) if swept else om.simulate(game, **RUN))
    assert "game is won" in text.splitlines()[2]
    assert "aces" in text
    assert not OF_SEATS.search(text)


def test_a_report_says_that_older_ties_were_not_recorded(text_of):
    result = om.simulate(Cut(), **RUN)
    counts = {"aces": result._frequencies.counts["aces"]}
    older = replace(result, _frequencies=replace(result._frequencies, counts=counts))
    assert "Ties were not recorded" in text_of(older)


@pytest.mark.slow
def test_a_sweeps_report_gives_the_drawn_and_tied_shares(text_of):
    text = text_of(om.sweep(Cut(), {"players": [1, 2, 3]}, **RUN))
    for words in ("With one player, the chance of winning", "were drawn", "had a tie to break"):
        assert words in text


def test_real_games_have_no_bar_for_draws_beside_a_model_that_has():
    both = {"real": om.observed(Cut(), [0, 1, 1, 1]), "model": om.simulate(Cut(), **RUN)}
    heights = [bar.get_height() for bar in om.plot.win_by_seat(both).patches]
    assert heights[:3] == pytest.approx([0.25, 0.75, np.nan], nan_ok=True)
    assert heights[-1] == both["model"].drawn_share()["estimate"]

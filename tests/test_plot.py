"""Charts draw the right numbers, and refuse what would mislead."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from gallery import (
    FOUR,
    GREEDY,
    MATCHES,
    THREE,
    TWO,
    both_matches,
    contest,
    grid,
    rows,
    run,
    ship,
    up_to,
)
from matplotlib.text import Text
from pages import words_on

import oldmaid_sim as om
from oldmaid_sim import plot
from oldmaid_sim.cli import main
from oldmaid_sim.plot.style import rendered

BOUNDS = ["low", "high"]


def heights(bars):
    return [bar.get_height() for bar in bars]


def middles(bars):
    return np.array([bar.get_center()[0] for bar in bars])


def ends(segments, axis=1):
    return np.array(segments.get_segments())[:, :, axis]


def legend_of(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]


def ticks_of(axis):
    return [" ".join(label.get_text().split()) for label in axis.get_ticklabels()]


def cell_figures(ax):
    return {text.xy[::-1]: text.get_text() for text in ax.texts if text.xycoords == "data"}


def test_loss_by_seat():
    result, solved = run(THREE), om.exact(THREE)
    table, ax = result.loss_by_seat(0.8), plot.loss_by_seat(result, solved, confidence=0.8)
    assert heights(ax.patches) == table["estimate"].tolist()
    assert middles(ax.patches) == pytest.approx([0, 1, 2])
    assert ax.lines[0].get_ydata()[0] == 1 / 3
    assert list(ax.lines[-1].get_ydata()) == solved.loss_by_seat()["estimate"].tolist()
    assert ends(ax.collections[0]) == pytest.approx(table[BOUNDS].to_numpy())
    assert list(cell_figures(ax).values()) == [f"{share:.1%}" for share in table["estimate"]]
    assert legend_of(ax) == ["fair: 1/3", "80% interval", "exact"]
    assert legend_of(plot.loss_by_seat(solved)) == ["fair: 1/3"]


def test_win_by_seat_shows_unfinished_games_and_each_seats_strategy():
    result = run(ship(2))
    unfinished, ax = result.unfinished_share()["estimate"], plot.win_by_seat(result)
    assert heights(ax.patches) == [*result.win_by_seat()["estimate"], unfinished]
    assert ax.lines[0].get_ydata()[0] == (1 - unfinished) / 4
    assert ticks_of(ax.xaxis)[::2] == ["0 dealer greedy", "2 stubborn", "nobody (unfinished)"]
    assert ax.get_title("left") == "Who wins: My Ship Sails, 4 players, at most 30 passes"


def test_grouped_bars_stand_at_their_seats_with_their_labels_colour():
    results = {"two": run(TWO), "three": run(THREE)}
    ax = plot.loss_by_seat(results, {"three": om.exact(THREE)})
    assert legend_of(ax)[:4] == ["two", "three", "fair: 1/2", "fair: 1/3"]
    keys = ax.get_legend().legend_handles
    for result, bars, key in zip(results.values(), ax.containers, keys, strict=False):
        assert heights(bars) == result.loss_by_seat()["estimate"].tolist()
        assert middles(bars).round().tolist() == list(range(result.game.players))
        assert {bar.get_facecolor() for bar in bars} == {key.get_facecolor()}
    assert keys[0].get_facecolor() != keys[1].get_facecolor()
    assert ax.lines[-1].get_xdata() == pytest.approx(middles(ax.containers[1]), abs=0.15)


def test_seat_panels_have_one_scale_and_one_legend():
    runs = up_to(6)
    panels = plot.seat_panels(runs, by="players")
    for players, ax in zip(range(2, 7), panels, strict=True):
        assert ax.get_title("left") == f"{players} players"
        assert ax.get_ylim() == panels[0].get_ylim()
        assert ax.lines[0].get_ydata()[0] == 1 / players
        for match, bars in zip(MATCHES, ax.containers, strict=False):
            table = runs.result(players=players, match=match).loss_by_seat()
            assert heights(bars) == table["estimate"].tolist()
    shown = words_on(panels[0].figure)
    for once in ("rank pairs", "colour pairs", "Games lost", "Seat, clockwise from the dealer"):
        assert shown.count(once) == 1
    by_match = plot.seat_panels(runs, "match", where={"players": 3})
    assert [len(ax.patches) for ax in by_match] == [3, 3]


def test_length():
    solved = om.exact(THREE)
    chances = solved.length_distribution()["probability"]
    shares, edges, _ = plot.length(solved).patches[0].get_data()
    assert shares.tolist() == chances[: len(shares)].tolist()
    assert edges[17] == 16.5
    assert shares.sum() > 0.999
    still, minutes, _ = plot.length(solved, "playing", seconds_per_draw=6).patches[0].get_data()
    assert minutes[20] == pytest.approx(2)
    assert still[20] == pytest.approx(1 - solved.ends_within(2, 6)["estimate"])

    ax = plot.length({"greedy": run(GREEDY)}, "playing")
    unfinished = run(GREEDY).unfinished_share()["estimate"]
    assert ax.patches[0].get_data().values[-1] == pytest.approx(unfinished, abs=0.001)
    assert legend_of(ax) == [f"greedy ({unfinished:.1%} unfinished)"]


def test_a_charts_size_does_not_grow_with_the_longest_game():
    game = om.MyShipSails(strategy="random", max_passes=20_000)
    result = om.simulate(game, 40, rng=1, engine="numba")
    chances = result.length_distribution()["probability"].to_numpy()
    assert len(chances) > 10_000
    shares, edges, _ = plot.length(result).patches[0].get_data()
    assert len(shares) <= 1024
    assert shares @ np.diff(edges) == pytest.approx(chances.sum())
    still, edges, _ = plot.length(result, "playing").patches[0].get_data()
    drawn = np.repeat(still, np.diff(edges).astype(int))
    assert len(still) <= 1024
    assert drawn[: len(chances)] == pytest.approx(1 - chances.cumsum(), abs=0.002)

    replay = om.replay(om.Ochse("random", max_passes=3000), 0, rng=1)
    ax = plot.hand_sizes(replay)
    assert (replay.length, ax.images[0].get_array().shape) == (3000, (4, 1024))
    assert ax.images[0].get_array()[:, -1].tolist() == replay.standings().iloc[-1].tolist()
    assert ax.get_xlim() == (-0.5, 3000.5)
    assert len(rendered(ax, ["svg"])[0]) < 150_000


def test_trend():
    runs = grid(FOUR, {"players": [5, 2, 3], "match": MATCHES})
    ax = plot.trend(runs, "mean_length", x="players", hue="match", confidence=0.9)
    assert legend_of(ax) == ["rank pairs", "colour pairs", "90% interval"]
    for match, line, bars in zip(MATCHES, ax.lines, ax.collections[1::2], strict=True):
        table = pd.DataFrame(runs.result(players=n, match=match).length(0.9) for n in (2, 3, 5))
        assert line.get_xydata().tolist() == np.c_[[2, 3, 5], table["mean"]].tolist()
        assert ends(bars) == pytest.approx(table[BOUNDS].to_numpy())

    ax = plot.trend(runs, "gap", x="match", where={"players": 3})
    assert ticks_of(ax.xaxis) == ["rank pairs", "colour pairs"]
    assert list(ax.lines[0].get_ydata()) == runs.summary().query("players == 3")["gap"].tolist()
    assert ax.yaxis.get_major_formatter()(0.2) == "20"
    assert ax.get_ylabel().endswith("percentage points")


def test_seat_heatmap():
    ax = plot.seat_heatmap(om.sweep(FOUR, {"players": [3, 2]}, exact=True))
    losses = om.exact(THREE).loss_by_seat()["estimate"]
    assert ax.images[0].get_array()[1].tolist() == pytest.approx((3 * losses - 1).tolist())
    assert ax.images[0].get_array().mask[0].tolist() == [False, False, True]
    assert ticks_of(ax.yaxis) == ["2", "3"]
    assert [cell_figures(ax)[1, seat] for seat in range(3)] == ["−39%", "+18%", "+21%"]


def test_heatmap():
    runs = up_to(4)
    ax = plot.heatmap(runs, "gap", x="players", y="match")
    assert ticks_of(ax.xaxis) == ["2", "3", "4"]
    assert ticks_of(ax.yaxis) == ["rank pairs", "colour pairs"]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 2.5), (1.5, -0.5))
    for (row, column), drawn in np.ndenumerate(ax.images[0].get_array()):
        gap = runs.result(players=2 + column, match=MATCHES[row]).fairness()["gap"]
        assert (drawn, cell_figures(ax)[row, column]) == (gap, f"{100 * gap:.1f}")
    assert ax.images[0].norm.vmin == 0
    verdicts = cell_figures(plot.heatmap(runs, "verdict", "match", "players"))
    assert list(verdicts.values()) == runs.summary()["verdict"].tolist()


def test_forest():
    table = up_to(4).compare("match")
    losses, ax = table.query("measure == 'loss'"), plot.forest(table)
    assert ends(ax.collections[0], 0) == pytest.approx(100 * losses[BOUNDS].to_numpy())
    dots = sorted(
        (y, x) for line in ax.lines if line.get_marker() == "o" for x, y in line.get_xydata()
    )
    assert [x for _, x in dots] == pytest.approx((100 * losses["estimate"]).tolist())
    assert ticks_of(ax.yaxis) == [f"colour pairs, {players} players" for players in (2, 3, 4)]
    assert ax.yaxis.get_inverted()
    assert ax.get_title("left") == "Compared with rank pairs: Old Maid"
    assert plot.forest(up_to(12).compare("match")).figure.bbox.height <= 750


def test_a_forest_speaks_of_tests_only_where_there_were_any():
    table = om.compare(run(THREE), {"late": run(THREE.replace(first=1)), "same": om.exact(THREE)})
    ax = plot.forest(table)
    dots = [line for line in ax.lines if line.get_marker() == "o"]
    filled = {x for dot in dots if dot.get_mfc() == dot.get_color() for x in dot.get_xdata()}
    clear = table.query("measure == 'loss' and p_holm < 0.05")
    assert filled == set(100 * clear["estimate"])
    assert 0 < len(filled) < 6
    assert "clear effect" in legend_of(ax)
    solved = om.sweep(TWO, {"first": [0, 1]}, exact=True).compare("first")
    assert plot.forest(solved, "gap").get_legend() is None
    assert legend_of(plot.forest(solved)) == ["dealer", "other seats, in order"]


def test_places():
    games, ax = rows(THREE), plot.places(rows(THREE))
    assert legend_of(ax) == ["3 (loses)", "2", "1 (first out)"]
    for place, bars in enumerate(ax.containers, 1):
        for seat, bar in enumerate(bars):
            assert bar.get_center()[0] == pytest.approx(seat)
            assert bar.get_height() == pytest.approx((games[f"place_{seat}"] == place).mean())
            assert bar.get_y() == pytest.approx((games[f"place_{seat}"] < place).mean())


@pytest.mark.parametrize(("game", "column"), [(THREE, "loser"), (GREEDY, "winner")])
def test_convergence(game, column):
    games = rows(game)
    ax = plot.convergence(games, seat=-1)
    counts, shares = ax.lines[0].get_data()
    last = game.players - 1
    assert shares == pytest.approx([(games[column][:n] == last).mean() for n in counts])
    assert counts[-1] == len(games)
    table = getattr(run(game), f"{game._outcome}_by_seat")()
    band = ax.collections[0].get_paths()[0].vertices
    assert np.unique(band[band[:, 0] == len(games), 1]) == pytest.approx(table.loc[last, BOUNDS])
    assert ax.get_ylabel() == f"Games {'lost' if column == 'loser' else 'won'} by seat {last}"


def test_convergence_marks_the_exact_chance_of_its_seat():
    ax = plot.convergence(pd.DataFrame({"loser": [0.0, 1.0, 1.0]}), 2, om.exact(THREE))
    assert ax.lines[1].get_ydata()[0] == om.exact(THREE).loss_by_seat()["estimate"][2]


def test_given():
    table = om.loss_given_odd(rows(THREE))
    ax = plot.given(table)
    assert legend_of(ax) == ["starts with no odd card", "starts with an odd card", "95% interval"]
    for holds, bars in zip((False, True), ax.containers, strict=False):
        assert heights(bars) == table.xs(holds, level="holds_odd")["estimate"].tolist()
    assert ends(ax.collections[0]) == pytest.approx(
        table.swaplevel().sort_index()[BOUNDS].to_numpy()
    )

    table = om.loss_given_hand_size(rows(THREE)).query("seat > 0 and games > 20")
    ax = plot.given(table)
    assert legend_of(ax)[:2] == ["seat 1", "seat 2"]
    for seat, line in enumerate(ax.lines, 1):
        assert dict(line.get_xydata()) == table.loc[seat, "estimate"].to_dict()

    table = om.idle_draws(rows(THREE))
    ax = plot.given(table)
    assert heights(ax.patches) == table["estimate"].tolist()
    assert "%" not in "".join(ticks_of(ax.yaxis))


def odd_holders(replay):
    """Who has the card that is left at the end, at each length."""
    (odd,) = replay.final_hands[replay.loser]
    holders = [next(seat for seat, hand in enumerate(replay.dealt) if odd in hand)]
    for move in replay.moves().itertuples():
        holders.append(move.taker if move.card == odd else holders[-1])
    return np.array(holders)


def test_hand_sizes_show_who_holds_the_odd_card():
    replay = om.replay(om.preset("baba-nuki", players=3), 2, rng=1)
    ax = plot.hand_sizes(replay)
    assert ax.images[0].get_array().filled(0).tolist() == replay.standings().T.values.tolist()
    holders = odd_holders(replay).tolist()
    strips = ax.collections[0].get_paths()
    marked = [
        seat
        for length in range(replay.length + 1)
        for seat in range(3)
        if any(strip.contains_point((length, seat + 0.4)) for strip in strips)
    ]
    assert marked == holders
    assert len(set(holders)) > 1
    assert legend_of(ax) == ["holds the odd card"]


def test_odds():
    replay = om.replay(om.preset("baba-nuki", players=3), 2, rng=1)
    table, ax = replay.odds(), plot.odds(replay, names=["Ann", "Bo", "Cy"])
    assert legend_of(ax) == ["Ann", "Bo", "Cy", "holds the odd card"]
    for seat, (line, key) in enumerate(zip(ax.lines, ax.get_legend().legend_handles, strict=False)):
        assert dict(line.get_xydata()) == table[seat].to_dict()
        assert line.get_markevery() == np.flatnonzero(odd_holders(replay) == seat).tolist()
        assert line.get_color() == key.get_color()
    late = om.replay(THREE.replace(discard="after_dealer_takes"), 0, rng=1)
    assert plot.odds(late).lines[0].get_xdata()[0] == 3


def test_odds_shade_what_is_simulated(monkeypatch):
    replay = om.replay(TWO, 0, rng=1)
    table = replay.odds()
    table.attrs = {"exact": (table.index > 2).tolist(), "source": "exact from length 3"}
    monkeypatch.setattr(om.Replay, "odds", lambda *_: table)
    ax = plot.odds(replay)
    assert ax.patches[0].get_bbox().intervalx.tolist() == [0, 2.5]
    assert legend_of(ax)[-1] == "simulated"


@pytest.mark.parametrize(
    "game",
    [om.OldMaid(2, om.Deck.pairs(3)), om.OldMaid(3, hands=["QS 2S", "2H 3S", "3H"])],
    ids=repr,
)
def test_a_chains_arrows_join_the_right_states_and_carry_their_chances(game):
    chain = om.markov_chain(game, fractions=True)
    ax, count = plot.chain(chain), len(chain.states)
    ax.figure.draw_without_rendering()
    words = [" ".join(text.get_text().split()).partition(" start: ") for text in ax.texts[:count]]
    assert [state for state, _, _ in words] == chain.states
    assert [start or "0" for _, _, start in words] == list(map(str, chain.start))
    boxes = [box.get_window_extent().padded(12) for box in ax.patches[:count]]

    def state_at(point):
        (state,) = (s for s, box in zip(chain.states, boxes, strict=True) if box.contains(*point))
        return state

    drawn = set()
    for arrow, chance in zip(ax.patches[count:], ax.texts[count:-1], strict=True):
        tail, head = ax.transData.transform(arrow.get_path().vertices[[0, -2]])
        drawn.add((state_at(tail), state_at(head), chance.get_text()))
        assert (
            arrow.get_path()
            .transformed(ax.transData)
            .intersects_bbox(chance.get_window_extent(), False)
        )
    moves = chain.to_frame().query("source != target").astype(str)
    assert drawn == set(moves.itertuples(index=False, name=None))
    rows = dict(zip(ax.get_yticks(), map(int, ticks_of(ax.yaxis)), strict=True))
    nearest = [rows[min(rows, key=lambda y: abs(y - text.xy[1]))] for text in ax.texts[:count]]
    assert nearest == chain._cards_left.tolist()


def test_evening():
    night = om.evening(run(THREE), 10, "loser")
    ax = plot.evening(night)
    assert heights(ax.patches) == night.losses()["estimate"].tolist()
    assert ends(ax.collections[0]) == pytest.approx(night.losses()[BOUNDS].to_numpy())
    assert ax.lines[0].get_ydata()[0] == 10 / 3
    assert ax.get_title("left").endswith("10 rounds, the loser deals")
    for player, line in enumerate(plot.evening(night, "distribution").lines):
        chances = night.distribution().loc[player, "estimate"]
        assert list(line.get_ydata()) == chances[line.get_xdata().astype(int)].tolist()
        assert line.get_ydata().sum() > 0.999


@pytest.mark.parametrize("by", ["wins", "chips"])
def test_tournament(by):
    played = contest(om.Ochse(max_passes=60), 400)
    table, ax = getattr(played, by)(), plot.tournament(played, by)
    assert ticks_of(ax.xaxis) == legend_of(ax)[:3] == list(played.strategies)
    for lone, bars in zip(played.strategies, ax.containers, strict=False):
        assert heights(bars) == [table.loc[(lone, rest), "estimate"] for rest in played.strategies]
    best = played.best_replies(by)["best_reply"].dropna()
    assert len(best)
    assert {(round(x), y) for x, y in ax.lines[-1].get_xydata()} == {
        (played.strategies.index(rest), table.loc[(lone, rest), "estimate"])
        for rest, lone in best.items()
    }


def test_observed_games_keep_their_names_and_are_never_called_simulated():
    seen = om.observed(THREE, ["Ann", "Bo", "Bo"], names=["Ann", "Bo", "Cy"], lengths=[9, 12, 30])
    ax = plot.loss_by_seat(seen, om.exact(THREE))
    assert heights(ax.patches) == [1 / 3, 2 / 3, 0]
    night, both = (
        plot.evening(om.evening(seen, 5)),
        plot.loss_by_seat({"us": seen, "model": run(THREE)}),
    )
    assert (
        ticks_of(ax.xaxis) == ticks_of(night.xaxis) == ticks_of(both.xaxis) == ["Ann", "Bo", "Cy"]
    )
    for chart in (
        ax,
        night,
        plot.length(seen),
        plot.forest(om.compare(om.exact(THREE), {"us": seen})),
    ):
        shown = " ".join(text.get_text() for text in chart.figure.findobj(Text))
        assert "3 observed games" in shown
        assert not re.search("simulat|seed", shown)


def test_a_seat_with_no_cards_has_no_part_in_the_fair_share():
    game = om.OldMaid(hands=["QS ?", 0, 2, 1])
    ax = plot.loss_by_seat(om.exact(game))
    assert (ax.lines[0].get_ydata()[0], legend_of(ax)) == (1 / 3, ["fair: 1/3"])
    assert ticks_of(ax.xaxis)[1] == "1 out"
    shades = plot.seat_heatmap(om.sweep(game, exact=True)).images[0].get_array()[0]
    assert shades.mask.tolist() == [False, True, False, False]
    assert shades[0] == pytest.approx(3 * om.exact(game).loss_by_seat()["estimate"][0] - 1)


class SeatOneWins(om.HouseRule):
    def winner(self, table):
        return 1


def test_charts_say_wins_where_a_house_rule_names_a_winner():
    game = om.OldMaid(3, rules=SeatOneWins())
    result, games = (
        play(game, 20, rng=1, engine="reference") for play in (om.simulate, om.records)
    )
    assert heights(plot.win_by_seat(result).patches) == [0, 1, 0]
    assert plot.convergence(games, 1).get_ylabel() == "Games won by seat 1"
    assert legend_of(plot.places(games))[0] == "3 (last)"
    title = plot.hand_sizes(om.replay(game, 0, rng=1)).get_title("left")
    assert title == "One game of Old Maid, 3 players, seat one wins: seat 1 wins"
    with pytest.raises(TypeError, match="use win_by_seat"):
        plot.loss_by_seat(result)


def test_charts_show_the_unfinished_games_of_a_house_rule():
    game = om.OldMaid(3, rules=om.GoAgain(), max_draws=14)
    result, games = (
        play(game, 100, rng=1, engine="reference") for play in (om.simulate, om.records)
    )
    unfinished = (games["loser"] == -1).mean()
    assert 0 < unfinished < 1
    assert heights(plot.loss_by_seat(result).patches)[-1] == unfinished
    assert plot.convergence(games, -1).lines[0].get_ydata()[-1] == (games["loser"] == 2).mean()
    ax = plot.places(games)
    assert legend_of(ax)[:2] == ["none (still in at the end)", "3 (loses)"]
    assert heights(ax.containers[-1]) == pytest.approx(games.filter(like="place").isna().mean())
    still, edges, _ = plot.length(result, "playing").patches[0].get_data()
    assert (still[-1], edges[-1]) == (pytest.approx(unfinished), 15)
    stopped = om.replay(game, int(games["loser"].idxmin()), rng=1)
    assert plot.hand_sizes(stopped).get_title("left").endswith("at most 14 draws: unfinished")


def test_the_gallery_shows_every_chart_and_its_calls_work():
    script = runpy.run_path(Path(__file__).parents[1] / "docs" / "draw_gallery.py")
    for picture, figure in script["figures"]():
        assert picture.stat().st_size < 40_000
        plt.close(figure)
    page = (script["DOCS"] / "charts.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\| `plot\.(\w+)", page)) == set(plot.__all__)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "Who loses"),
        ("--compare match", "Compared with rank pairs"),
        ("--plot-column ends_within --minutes 2 --seconds-per-draw 5", "over within 2 minutes"),
    ],
)
def test_the_sweep_command_draws(flags, words, capsys):
    line = f"sweep --vary match=rank,colour --vary players=2,3 --games 99 --plot a.svg {flags}"
    assert main(line.split()) == 0
    assert words in Path("a.svg").read_text(encoding="utf-8")
    assert "players" in capsys.readouterr().out.splitlines()[0]


def test_the_sweep_command_refuses_a_chart_before_the_run(capsys):
    line = "sweep --vary match=rank,colour --vary players=2,3 --vary first=0,1 --games 1e12"
    assert main([*line.split(), "--plot", "a.png"]) == 2
    assert "two varied options" in capsys.readouterr().err


def from_one(table):
    return table.assign(loser=table["loser"] + 1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.loss_by_seat(run(GREEDY)), "use win_by_seat"),
        (lambda: plot.loss_by_seat({"a": run(FOUR), "b": run(GREEDY)}), "use win_by_seat"),
        (lambda: plot.loss_by_seat(FOUR), "must come from simulate"),
        (lambda: plot.loss_by_seat({}), "result is empty"),
        (lambda: plot.loss_by_seat(run(THREE), om.exact(THREE.replace(first=1))), "another game"),
        (lambda: plot.loss_by_seat(both_matches(3), om.exact(TWO)), "another game"),
        (lambda: plot.loss_by_seat(run(THREE), names=["Ann", "Bo"]), "each of the 3 seats"),
        (lambda: plot.loss_by_seat(run(THREE), names={3: "Di"}), "a seat in names"),
        (lambda: plot.loss_by_seat(run(THREE), title=3), "title must be text"),
        (lambda: plot.loss_by_seat(run(THREE), legend=["a"]), "legend must be"),
        (lambda: plot.loss_by_seat(run(THREE), words={"seat": 1}), "words must map"),
        (lambda: plot.convergence(run(FOUR)), "not a Result"),
        (lambda: plot.convergence(rows(THREE, 9), 0, om.exact(TWO)), "another game"),
        (lambda: plot.convergence(rows(THREE, 9), 3), "seat must be"),
        (
            lambda: plot.convergence(pd.DataFrame({"loser": [1, 2, 3]}), 0, om.exact(THREE)),
            "loser 3, which is not a seat.*subtract 1",
        ),
        (
            lambda: plot.convergence(pd.DataFrame({"loser": [0, np.nan]})),
            "no loser in the row 1; leave out blank rows",
        ),
        (lambda: plot.convergence(pd.DataFrame({"winner": ["Ann"]})), "not a seat"),
        (lambda: plot.convergence(from_one(rows(THREE))), "not a seat"),
        (lambda: plot.given(om.loss_given_odd(from_one(rows(THREE)))), "not a seat"),
        (lambda: plot.places(from_one(rows(THREE))), "not a seat"),
        (lambda: plot.places(rows(THREE).assign(place_1=0)), "not a place"),
        (lambda: plot.given(om.loss_given_odd(rows(THREE)).loc[0]), "for each seat"),
        (lambda: plot.given(rows(THREE)), "columns estimate, low and high"),
        (lambda: plot.seat_heatmap(up_to(3)), "where="),
        (
            lambda: plot.seat_panels(
                grid(TWO, {"first": [0, 1], "deal_from": [0, 1], "match": MATCHES}, 1), "match"
            ),
            "where=",
        ),
        (lambda: plot.seat_panels(up_to(3), "order"), "does not vary 'order'"),
        (lambda: plot.trend(up_to(3), "verdict"), "not a number"),
        (lambda: plot.trend(up_to(3), "ends_within"), "needs minutes"),
        (lambda: plot.trend(up_to(3), hue="players"), "one cell for each"),
        (lambda: plot.length(om.observed(TWO, [0, 1])), "lengths"),
        (lambda: plot.odds(om.replay(GREEDY, 0, rng=1)), "only for Old Maid"),
        (lambda: plot.chain(om.markov_chain(THREE)), "at most 30"),
        (lambda: plot.evening({n: om.evening(run(TWO), n) for n in (2, 3)}), "equally many"),
        (lambda: plot.tournament(contest(GREEDY), "chips"), "by must be"),
        (lambda: plot.length(run(TWO), "survival"), "kind must be"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw()
    assert not plt.get_fignums()


def test_seats_from_one_are_noticed_where_the_table_size_is_unknown():
    with pytest.warns(UserWarning, match="numbered from 0"):
        plot.convergence(pd.DataFrame({"loser": [1, 2, 3] * 20}))


@pytest.mark.parametrize("game", [om.preset("scabby-queen"), om.Ochse(om.Patient(4))], ids=repr)
def test_a_report_is_whole_and_its_call_reproduces_it(game, monkeypatch):
    page = om.report(game, "out/first", games=500)
    text = page.read_text(encoding="utf-8")
    linked = set(re.findall(r"\]\((.*?)\)", text))
    files = {path.name for path in page.parent.iterdir()}
    assert files == {"report.md", *linked, *(name.replace(".svg", ".png") for name in linked)}
    assert len(files) >= 13
    assert ({"odd_card.svg", "evening.svg", "first_game_odds.svg"} <= files) == (game._cap is None)
    monkeypatch.setattr("oldmaid_sim.write_up.charts_for", lambda game: {})  # which take seconds
    exec(re.search(r"```python\n(.*)```", text, re.DOTALL)[1], {})
    assert om.load("report/result.json") == om.load("out/first/result.json")
    assert not plt.get_fignums()


def test_a_report_overwrites_only_when_told_to():
    Path("length.svg").write_text("mine", encoding="utf-8")
    with pytest.raises(FileExistsError, match="overwrite"):
        om.report("old-maid", ".", games=1e12)
    assert [(path.name, path.read_text(encoding="utf-8")) for path in Path().iterdir()] == [
        ("length.svg", "mine")
    ]
    om.report("ochse", ".", games=10, overwrite=True)
    assert "<svg" in Path("length.svg").read_text(encoding="utf-8")


def test_a_figure_of_finished_games_says_so_and_gives_the_unfinished_share():
    runs = grid(GREEDY, {"strategy": ["patient", "greedy"], "players": [4]}, 300)
    share = runs.result(strategy="greedy").unfinished_share()["estimate"]
    assert share > 0.1
    table = runs.compare("strategy")
    stripped = table.copy()
    stripped.attrs = {}
    seen = om.observed(GREEDY, [0, 1, 2])
    for ax in (
        plot.trend(runs, "mean_length", x="strategy"),
        plot.heatmap(runs, "gap", "strategy", "players"),
        plot.seat_heatmap(runs, where={"strategy": "greedy"}),
        plot.forest(table.query("measure == 'mean_length_ratio'")),
        plot.forest(stripped, "gap"),
        plot.forest(om.compare(runs.result(strategy="greedy"), {"us": seen})),
    ):
        shown = " ".join(words_on(ax.figure))
        assert f"finished games only: {100 * share:.3g}% unfinished" in shown
        assert shown.count("finished games") >= 2
    for ax in (
        plot.trend(runs, "median_length", x="strategy"),
        plot.forest(table, "win"),
        plot.trend(up_to(3)),
    ):
        assert "finished" not in " ".join(words_on(ax.figure))

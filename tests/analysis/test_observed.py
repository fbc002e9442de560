import io
import json
import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import UNLIKELY, solved

import oldmaid_sim as om
from oldmaid_sim.results.statistics import fit_test

GAME = om.OldMaid(players=3)
NAMES = ["Ann", "Bo Li", "Zoë"]


def counts(result):
    return result.loss_by_seat()["count"].tolist()


def sheet(text, **options):
    return pd.read_csv(io.StringIO(text), skip_blank_lines=False, **options)


@pytest.mark.parametrize(
    "losers",
    [
        [2, 0, 2],
        np.array([2.0, np.nan, 0.0, 2.0], np.float32),
        pd.array([2, None, 0, 2], "Int64"),
        ["2", " 0 ", "2.0", ""],
        [" ZOË", "ann\u00a0", "zoe\u0308", None, " "],
        ["\ufeffAnn", 2, "Zoë"],
        pd.Series(["Zoë", "Ann", "Zoë"], dtype="category"),
        iter([2, 0, 2]),
        [2, "?", 0, " ? ", "\uff1f", 2],
        {0: 1, "?": 4, 2: 2},
        sheet("lost\n2\n\n0\n2\n"),
        {"ann": 1, "Zoë": 1.0, "zoë ": 1, "Bo  Li": 0},
        pd.Series(["Zoë", "Ann", None, "Zoë"]).value_counts(dropna=False),
        pd.Series([2, 0, 2]).value_counts(),
        pd.Series([2, 0, 2]).value_counts().to_frame(),
    ],
)
def test_a_column_works_as_it_comes(losers):
    assert counts(om.observed(GAME, losers, names=NAMES, dealers="same")) == [1, 0, 2]


def test_a_dash_for_an_unrecorded_game_is_told_what_to_write():
    with pytest.raises(
        ValueError, match=r"row 2 of losers is '-'.* '\?' for what was not recorded"
    ):
        om.observed(GAME, ["Al", "-", "Bo"], names=["Al", "Bo", "Cy"], dealers="left")


def test_names_that_are_numbers_are_never_seats():
    assert counts(om.observed(GAME, [1.0, 3, "3"], names=[1, 2, 3], dealers="same")) == [1, 0, 2]
    with pytest.raises(ValueError, match="row 2 of losers is 0, which is not among the names"):
        om.observed(GAME, [1, 0], names=["1", "2", "3"])


@pytest.mark.parametrize(
    ("losers", "options", "message"),
    [
        ([1, 2, 3.0], {}, "row 3 of losers is 3.*numbered from 1, subtract 1"),
        ([5, 9, 6], {}, "give counts as a mapping"),
        ([0, -1], {}, "leave an unfinished game out"),
        ([0, 1.5], {}, "row 2 of losers must be a name or a seat's number, not 1.5"),
        ([1, True], {}, "row 2 of losers must be a name"),
        ([[0, 1]], {}, "row 1 of losers must be a name"),
        (["Ann"], {}, "give names="),
        (["Ann", "anne"], {"names": NAMES}, "row 2 of losers is 'anne'.*did you mean 'Ann'"),
        ([0], {"names": ["Ann", "ANN ", "Cy"]}, "'ANN' twice"),
        ([0], {"names": ["Ann", " ", "Cy"]}, r"names\[1\] must be a name"),
        ([0], {"names": ["Ann", "?", "Cy"]}, r"names\[1\] must be a name"),
        (["Ann"], {"names": NAMES}, "names needs dealers.*'same' if 'Ann' dealt every game"),
        ({0: 3}, {"names": NAMES}, "names needs dealers"),
        ([0], {"names": NAMES[:2]}, "each of the 3 seats"),
        (sheet("a\nNA\nBo\n")["a"], {"names": ["Na", "Bo", "Cy"]}, "keep_default_na=False"),
        (["", None, "?"], {}, "not 0 and 3 blank or unrecorded"),
        (12, {}, "a list or column"),
        ({0, 1}, {}, "a set forgets"),
        (sheet("a,b\n0,1\n"), {}, "no heading 'loser'"),
        (pd.Series([2, 1, 1], NAMES), {"names": NAMES}, "may hold counts"),
        (sheet("Lost\n0\n2\n2\n").groupby("Lost").size(), {}, "may hold counts"),
        (pd.Series({0: 2, 1: 1, 2: 2}), {}, "may hold counts"),
        (sheet("loser\n0\n2\n2\n").groupby("loser").size(), {}, "may hold counts"),
        ({0: 0.4, 1: 0.6}, {}, "the count for 0 in losers must be a whole number"),
        ([0, 1], {"lengths": [12]}, "lengths has 1 row and losers 2"),
        ({0: 1}, {"lengths": [12, 13]}, "lengths has 2 games"),
        ([0, 1], {"lengths": [12, 2.5]}, "row 2 of lengths must be a whole number"),
    ],
)
def test_what_is_refused(losers, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        om.observed(GAME, losers, **options)


def test_blank_rows_and_lengths():
    table = sheet("loser,draws\n0,10\n?,99\n1,?\n2,20\n,98\n2,30\n")
    seen = om.observed(GAME, table["loser"], lengths=table["draws"])
    assert (seen.games, counts(seen)) == (4, [1, 1, 2])
    assert seen.length()[["mean", "median", "max", "unfinished"]].tolist() == [20, 20, 30, 0]
    assert seen.length_distribution()["cumulative"].iloc[-1] == 1
    assert seen.ends_within(2, seconds_per_draw=6)["estimate"] == pytest.approx(2 / 3)
    assert "Left out: 2 blank rows or unrecorded games." in repr(seen)
    assert "draws on average in the 3 games with a length" in repr(seen)


def test_it_gives_what_the_same_games_simulated_give():
    rows, result = om.records(GAME, 300, rng=1), om.simulate(GAME, 300, rng=1)
    seen = om.observed(GAME, rows["loser"], lengths=rows["length"])
    for method in ("loss_by_seat", "length", "length_distribution", "fairness", "raps_by_seat"):
        assert getattr(seen, method)().equals(getattr(result, method)()), method
    assert om.compare(solved(GAME), {"x": seen}).equals(om.compare(solved(GAME), {"x": result}))


@pytest.mark.parametrize(
    ("game", "call", "message"),
    [
        (GAME, lambda seen: seen.length(), "no lengths"),
        (GAME, lambda seen: seen.length_distribution(), "no lengths"),
        (GAME, lambda seen: seen.ends_within(1, 1), "no lengths"),
        (GAME, om.plot.length, "no lengths"),
        (GAME, lambda seen: seen.first_out_by_seat(), "no record of first out"),
        (om.Ochse(), lambda seen: seen.chips_by_seat(), "no record of chips"),
        (om.Ochse(), lambda seen: seen.tied_share(), "no record of tied"),
    ],
)
def test_what_was_not_seen_is_not_made_up(game, call, message):
    with pytest.raises(ValueError, match=message):
        call(om.observed(game, [0, 1, 1]))


def test_compare_leaves_out_what_was_not_seen():
    seen, result = om.observed(om.Ochse(), [0, 1, 1]), om.simulate(om.Ochse(), 100, rng=1)
    for one, other in ((seen, result), (result, seen)):
        assert set(om.compare(one, {"x": other})["measure"]) == {"win", "gap"}


def test_observed_games_are_compared_with_finished_ones():
    stuck = om.simulate(om.MyShipSails(strategy="greedy", max_passes=30), 1000, rng=1)
    seen = om.observed(stuck.game, stuck.win_by_seat()["count"])
    assert seen.games < 900
    table = om.compare(stuck, {"the same games": seen})
    assert table["estimate"].tolist() == [0] * 5


def test_it_saves_and_nothing_calls_it_simulated():
    names = ["<i>Ann</i>", "Bo", "Cy"]
    seen = om.observed(
        GAME, ["bo", "", "cy", "bo"], names=names, dealers="same", lengths=[9, 1, 12, None]
    )
    seen.save("class.json")
    loaded, saved = (
        om.load("class.json"),
        json.loads(Path("class.json").read_text(encoding="utf-8")),
    )
    assert (loaded, repr(loaded), loaded._names) == (seen, repr(seen), tuple(names))
    assert loaded != om.observed(GAME, [1, 2, 1], lengths=[9, 12, None])
    assert (saved["format_version"], saved["seed"], saved["engine"]) == (4, None, "observed")
    figure = om.plot.loss_by_seat(loaded, solved(GAME)).figure
    on_chart = [text.get_text() for text in figure.findobj(lambda it: hasattr(it, "get_text"))]
    source = om.compare(solved(GAME), {"class": loaded}).attrs["source"]
    for text in (repr(loaded), loaded._repr_html_(), source, " ".join(on_chart)):
        assert "3 observed games" in text
        assert not any(word in text for word in ("seed", "simulated", "engine", "None"))
    assert "<i>" not in loaded._repr_html_()


def test_the_exact_test_agrees_with_known_ones():
    two = fit_test(np.array([14, 6]), np.array([0.5, 0.5]), sampled=False)
    assert two.p_value == pytest.approx(stats.binomtest(14, 20).pvalue)
    table = fit_test(np.array([9, 3]), np.array([4, 8]), sampled=True)
    assert table.p_value == pytest.approx(stats.fisher_exact([[9, 3], [4, 8]]).pvalue)
    rows = np.array([[400, 790, 810], [1900, 4100, 4000]])
    large = stats.chi2_contingency(rows)
    assert fit_test(*rows, sampled=True)[:2] == pytest.approx((large.pvalue, large.statistic))


def test_the_level_at_20_games_over_every_possible_class():
    chances = solved(GAME).loss_by_seat()["estimate"].to_numpy()
    classes = [(a, b, 20 - a - b) for a, b in product(range(21), repeat=2) if a + b <= 20]
    weights = stats.multinomial.pmf(classes, 20, chances / chances.sum())
    seen = [om.observed(GAME, dict(enumerate(each))) for each in classes]
    p_values = np.array([each.test(solved(GAME))["p_value"] for each in seen])
    equal = np.array([each.fairness()["p_value"] for each in seen])
    for level in (0.001, 0.01, 0.05, 0.1):
        assert level / 2 < weights[p_values <= level].sum() <= level
        assert stats.multinomial.pmf(classes, 20, [1 / 3] * 3)[equal <= level].sum() <= level


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chances", "games", "their_games", "trials", "method"),
    [
        ([0.2, 0.4, 0.4], 2000, None, 3000, "chi-square"),
        ([0.2, 0.4, 0.4], 2000, 500, 3000, "chi-square"),
        ([0.05, 0.45, 0.5], 20, 30, 1000, "exact"),
        ([0.02, 0.1, 0.18, 0.2, 0.25, 0.25], 20, None, 300, "resampled"),
        ([0.002, 0.4, 0.598], 2000, 3000, 300, "resampled"),
    ],
)
def test_the_level_holds(chances, games, their_games, trials, method):
    rng = np.random.default_rng(1)
    fits = [
        fit_test(
            rng.multinomial(games, chances),
            rng.multinomial(their_games, chances) if their_games else np.array(chances),
            sampled=bool(their_games),
        )
        for _ in range(trials)
    ]
    assert method in {fit.method for fit in fits}
    for level in (0.05, 0.5):
        rejected = sum(fit.p_value <= level for fit in fits)
        assert stats.binomtest(rejected, trials, level, "greater").pvalue > UNLIKELY
    assert stats.binomtest(rejected, trials, 0.4, "less").pvalue > UNLIKELY  # nor is it timid


@pytest.mark.parametrize("model", [np.full(5, 0.2), np.array([9, 4, 12, 3, 8])])
def test_resampling_agrees_with_listing_every_sample(model, monkeypatch):
    seen, sampled = np.array([2, 7, 3, 6, 2]), model.dtype != float
    listed = fit_test(seen, model, sampled=sampled)
    monkeypatch.setattr("oldmaid_sim.results.statistics._MOST_LISTED", 0)
    drawn = fit_test(seen, model, sampled=sampled)
    assert (listed.method, drawn.method) == ("exact", "resampled")
    assert abs(drawn.p_value - listed.p_value) < 5 * math.sqrt(listed.p_value / 20_000)


def test_wrong_rules_are_caught_by_the_seats_or_the_lengths():
    rows = om.records(GAME, 2000, rng=3)
    seen = om.observed(GAME, rows["loser"], lengths=rows["length"])
    for model in (solved(GAME), om.simulate(GAME, 5000, rng=4)):
        assert seen.test(model)[["p_value", "length_p_value"]].min() > UNLIKELY
    assert seen.test(om.exact(GAME.replace(first=1)))["p_value"] < UNLIKELY
    colour = om.simulate(GAME.replace(match="colour"), 1000, rng=1)
    assert seen.test(colour)["length_p_value"] < UNLIKELY
    assert "length_p_value" not in om.observed(GAME, rows["loser"]).test(solved(GAME))


def test_a_seat_that_cannot_lose():
    game = om.OldMaid(players=3, deck=om.Deck.pairs(1))
    model = om.exact(game, fractions=True)
    chances = model.loss_by_seat()["estimate"]
    assert chances.min() == 0
    never = int(chances.astype(float).idxmin())
    fitting = {seat: int(30 * chance) for seat, chance in chances.items()}
    assert om.observed(game, fitting).test(model)["p_value"] == pytest.approx(1)
    impossible = om.observed(game, fitting | {never: 1})
    assert impossible.test(model)["p_value"] == 0
    assert 0 < impossible.test(om.simulate(game, 1000, rng=1))["p_value"] < 0.05


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: (solved(GAME), solved(GAME)), "is a model, not games"),
        (lambda: (om.observed(GAME, [0]), "old-maid"), "model must"),
        (lambda: (om.observed(om.OldMaid(4), [0]), solved(GAME)), "with 4 players"),
        (lambda: (om.observed(om.OldMaid(4), [0]), om.observed(om.Ochse(), [0])), "and a loss"),
        (lambda: (om.simulate(GAME, 10, rng=1), om.simulate(GAME, 20, rng=1)), "the same games"),
    ],
)
def test_what_cannot_be_tested(make, message):
    result, model = make()
    with pytest.raises((ValueError, TypeError), match=message):
        result.test(model)


def test_counts_by_length_are_not_taken_for_lengths():
    rows = om.records(GAME, 100, rng=1)
    losers, sizes = rows["loser"].value_counts(), rows.groupby("length").size()
    for counted in (sizes, sizes.rename_axis(None), sizes.rename_axis("draws")[1:].to_frame()):
        with pytest.raises(ValueError, match="lengths may hold a count for each length"):
            om.observed(GAME, losers, lengths=counted)
    with pytest.warns(UserWarning, match="lengths may hold a count"):
        om.observed(GAME, losers, lengths=sizes.rename_axis(None)[1:])
    for lengths in (sizes.to_dict(), rows["length"].value_counts(), rows["length"]):
        mean = om.observed(GAME, losers, lengths=lengths).length()["mean"]
        assert mean == pytest.approx(rows["length"].mean())


def test_short_games_beside_their_losers_are_not_taken_for_counts():
    table = pd.DataFrame({"loser": [0, 1, 2, 2], "draws": 1})
    assert om.observed(GAME, table["loser"], lengths=table["draws"]).length()["mean"] == 1

"""Tables for readers."""

import io
import json
import re
from html.parser import HTMLParser

import pandas as pd
import pytest
from support import solved

import oldmaid_sim as om

GAME = om.OldMaid(players=3)
SEEN = om.observed(GAME, {0: 20, 1: 30, 2: 50}, lengths={10: 50, 20: 50})
HOSTILE = "<script>a|b</script> *c* [d](e) `f` $g$ &amp;\nh\\"


class Cells(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.rows, self.tags = [], set()
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_data(self, data):
        if data.strip():
            self.rows[-1][-1] += data


def shown(table, **options):
    """Its rows of text, which are the same in both styles."""
    rows = Cells(om.format_table(table, "html", **options)).rows
    lines = om.format_table(table, **options).replace("\\_", "_").splitlines()
    assert [[c.strip() for c in line.split("|")[1:-1]] for line in [lines[0], *lines[2:]]] == rows
    return [" | ".join(row) for row in rows]


SMALL = om.OldMaid(players=2, deck=om.Deck.pairs(2))


@pytest.mark.parametrize(
    ("table", "row"),
    [
        (lambda: SEEN.loss_by_seat(), "2 | 50% [40%, 60%] | 50"),
        (lambda: SEEN.loss_by_seat()["estimate"], "2 | 50.00%"),
        (lambda: SEEN.loss_by_seat().loc[2], "estimate | 50% [40%, 60%]"),
        (lambda: solved(GAME).loss_by_seat().reset_index(), "0 | 20.42%"),
        (lambda: solved(GAME).loss_by_seat() * 100, "0 | 20.422"),
        (lambda: om.exact(SMALL, fractions=True).loss_by_seat(), "0 | 2/5 = 40.00%"),
        (
            lambda: om.observed(GAME, {0: 10**8, 1: 10**8}).loss_by_seat(),
            "0 | 50.000% [49.993%, 50.007%]",
        ),
        (lambda: SEEN.length(), "mean | 15.0 [14.0, 16.0]"),
        (lambda: solved(GAME).length(), "max | ∞"),
        (lambda: solved(GAME).length_distribution(), "60 | <0.01% | >99.99%"),
        (lambda: SEEN.fairness(), "verdict | unfair"),
        (lambda: SEEN.fairness(), "p value | <0.001"),
        (lambda: SEEN.test(solved(GAME)), "games | 100"),
        (lambda: solved(GAME).ends_within(2, 5), "estimate | 88.98%"),
        (lambda: om.evening(solved(GAME), 1).losses(), "0 | 0.204"),
        (lambda: om.evening(solved(GAME), 1).distribution(), "0 | 1 | 20.42%"),
        (lambda: SEEN.length(), "unfinished | 0.00%"),
        (lambda: SEEN.fairness(), "gap | 30 [10, 49] points"),
        (lambda: SEEN.fairness(), "tolerance | 1.00 points"),
        (lambda: SEEN.test(solved(GAME)), "p value of the lengths | <0.001"),
        (lambda: SEEN.loss_by_seat().sort_values("low")[::-2], "2 | 50% [40%, 60%] | 50"),
        (lambda: om.preset("scabby-queen").deck.raps(), "1 | 7.84% | 3.92% | 3.92%"),
        (lambda: om.markov_chain(SMALL).to_frame()[-1:][["probability"]], "100.00%"),
        (lambda: om.markov_chain(SMALL).start, "seat 0 loses | 0.00%"),
        (lambda: om.observed(GAME, {0: 1, 1: 99}).raps_by_seat()[:1], "0 | 0.07 [0.01, 0.39]"),
        (
            lambda: om.compare(solved(GAME), {"x": SEEN}),
            "x | loss | 2 | 40% | 50% | 10 [0, 19] points",
        ),
        (
            lambda: om.compare(solved(GAME), {"x": SEEN}),
            "x | mean length |  | 18.0 | 15.0 | -3.0 [-4.0, -2.0] |",
        ),
        (
            lambda: om.markov_chain(SMALL, fractions=True).loss_by_state(),
            "odd at 1, 2 pairs at 0+1; turn 0 | 1/3 = 33.33%",
        ),
        (
            lambda: om.sweep(SMALL, {"first": [0]}, exact=True).seats(),
            "0 | 0 | loss | 40.00% | 50.00% | yes",
        ),
        (
            lambda: om.sweep(SMALL, {"first": [0]}, games=10, rng=10**20).summary()[
                ["games", "seed"]
            ],
            f"10 | {10**20}",
        ),
    ],
)
def test_figures_are_shown_in_their_own_units(table, row):
    lines = shown(table())
    assert any(line.startswith(row) for line in lines), lines[:9]


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


@pytest.mark.parametrize(
    "names", [{"estimate": "chance"}, {"low": "from"}, {"low": "from", "high": "to"}]
)
def test_renamed_columns_take_the_units_that_are_stated(names):
    table = SEEN.loss_by_seat().rename(columns=names)
    units = dict.fromkeys(names.values(), "share")
    assert shown(table, units=units)[3] == "2 | 50.00% | 40.38% | 59.62% | 50"


def test_labels_are_never_rounded():
    labels = [0.0001, 0.0004, 1 / 3]
    runs = om.sweep(SMALL, {"first": dict(zip(labels, [0, 1, 0], strict=True))}, exact=True)
    table = runs.summary()[["first", "gap"]]
    renamed = table.rename(columns={"first": "x"})
    for rows in (
        shown(table),
        shown(table.set_index("first")),
        shown(renamed, units={"x": "label"}),
    ):
        assert [float(row.split()[0]) for row in rows[1:]] == pytest.approx(labels, rel=1e-15)
    assert [row.split()[0] for row in shown(renamed[:2])[1:]] == ["0.0001", "0.0004"]
    assert [row.split()[0] for row in shown(renamed)[1:]] == ["0.0001", "0.0004", "0.3333"]


def test_stated_units():
    table = pd.DataFrame({"a": [0.25], "b": [-0.1], "c": [2.0], "d": [1e-9], "gap": [0.5]})
    units = {"a": "share", "b": "points", "c": "ratio", "d": "p_value", "gap": "number"}
    assert shown(table, units=units)[1] == "25.00% | -10.00 points | × 2 | <0.001 | 0.5"
    assert shown(pd.Series({"Al": 0.5}, name="a"), units={"a": "share"})[1] == "Al | 50.00%"


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ("share", "must map columns to units"),
        ({"estimat": "share"}, "did you mean 'estimate'"),
        ({"estimate": "inch"}, "must be one of"),
        ({"count": "share"}, "outside 0 to 1"),
        ({"estimate": "share", "low": "number"}, "the same unit"),
    ],
)
def test_wrong_units(units, message):
    with pytest.raises((TypeError, ValueError), match=message):
        om.format_table(SEEN.loss_by_seat(), units=units)


def test_a_compared_chance_of_winning_is_a_share():
    before, after = (om.observed(om.Ochse(), {0: wins, 1: 100 - wins}) for wins in (20, 50))
    row = shown(om.compare(before, {"x": after}))[1]
    assert re.match(r"x \| win \| 0 \| 20% \| 50% \| 30 \[.*\] points", row)


def test_every_interval_joins_its_estimate():
    runs = om.sweep(om.Ochse(), {"strategy": ["patient", "greedy"]}, games=200, rng=1)
    rows = om.records(GAME, 200, rng=1)
    summary = runs.summary(minutes=1, seconds_per_draw=2)
    for table, intervals in [(summary, 4), (runs.seats(), 2), (om.loss_given_odd(rows), 1)]:
        heading, first, *others = shown(table)
        assert not re.search("low|high", heading)
        assert (first.count("["), len(others)) == (intervals, len(table) - 1)
    assert "%" not in "".join(shown(om.purgatory(rows)) + shown(rows))


def test_users_text_stays_text():
    table = pd.DataFrame({HOSTILE: [HOSTILE]}, pd.Index([HOSTILE], name=HOSTILE))
    page = Cells(om.format_table(table, "html"))
    assert page.rows == [[HOSTILE] * 2] * 2
    assert page.tags == {"div", "table", "thead", "tbody", "tr", "th", "td"}
    safe = r"&lt;script&gt;a\|b&lt;/script&gt; \*c\* \[d\](e) \`f\` \$g\$ &amp;amp; h\\"
    assert om.format_table(table).splitlines()[::2] == [f"| {safe} | {safe} |"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((solved(GAME),), "such as result.loss_by_seat"),
        ((SEEN.length(), "latex"), "style must be one of"),
    ],
)
def test_what_cannot_be_formatted(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        om.format_table(*arguments)


def test_a_table_with_a_column_for_no_and_yes():
    table = om.loss_given_odd(om.records(om.OldMaid(3), 500, rng=1))["estimate"].unstack()
    heading, _, first, *_ = om.format_table(table).splitlines()
    assert heading.split()[1::2] == ["seat", "no", "yes"]
    shown = float(first.split()[3].rstrip("%")) / (100 if "%" in first else 1)
    assert shown == pytest.approx(table.loc[0, False], abs=5e-4)


def test_means_joined_to_shares_are_not_percentages():
    fish = om.simulate(om.GoFish(6), 30, rng=1, engine="reference")
    sets, wins = fish.mean_by_seat("sets") / 20, fish.win_by_seat()
    assert sets["high"].max() < 1
    assert "%" not in om.format_table(pd.concat([sets, wins], keys=["sets", "wins"]))


@pytest.mark.parametrize(
    "changed",
    [
        lambda shares, means: pd.concat([means, shares]),
        lambda shares, means: pd.concat([shares, means]),
        lambda shares, means: shares[["count"]].join(means),
        lambda shares, means: shares[["count"]].merge(means, left_index=True, right_index=True),
        lambda shares, means: shares.assign(**means),
        lambda shares, means: shares.assign(high=means["high"]),
        lambda shares, means: shares.where(shares["count"] > 20, means),
        lambda shares, means: shares * 1.5,
        lambda shares, means: shares["estimate"] * means["estimate"],
        lambda shares, means: shares.loc[2] / 3,
        lambda shares, means: shares.std(),
        lambda shares, means: through_csv(shares),
        lambda shares, means: means.set_axis(["gap", "fair", "probability"], axis=1),
    ],
)
def test_a_number_of_unknown_unit_is_plain(changed):
    means = om.evening(solved(GAME), 2).losses()
    assert "%" not in om.format_table(changed(SEEN.loss_by_seat(), means))


def test_a_unit_stays_with_the_values_that_it_is_true_of():
    shares = SEEN.loss_by_seat()
    assert shown(pd.concat([shares[:1], shares[1:]])) == shown(shares)
    assert shown(shares.assign(fair=0.5))[3] == "2 | 50% [40%, 60%] | 50 | 0.5"
    effects = om.compare(solved(GAME), {"x": SEEN})[["estimate", "low", "high"]]
    assert shown(effects[2:3])[1] == "10 [0, 19] points"
    assert "points" not in "".join(shown(effects))  # Its rows have several units.
    seats = om.sweep(SMALL, {"first": [0]}, exact=True).seats()
    assert shown(seats[["estimate", "fair"]])[1] == "40.00% | 50.00%"
    assert shown(through_csv(seats))[1] == "0 | 0 | loss | 0.4 | 0.5 | yes"
    assert shown(om.replay(SMALL, 0, rng=1).odds())[-1].count("%") == 2
    assert json.loads(json.dumps(shares.attrs)) == shares.attrs  # as a Parquet file keeps them
    assert shown(pd.DataFrame([[0.25, 0.75]]))[1] == "0.25 | 0.75"

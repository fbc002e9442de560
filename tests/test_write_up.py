"""The rules in words, and tables for readers."""

import io
import re
from dataclasses import dataclass
from html.parser import HTMLParser

import pandas as pd
import pytest
from support import Watcher
from test_extending import FirstSix

import oldmaid_sim as om
from oldmaid_sim.core.game import option_names

GAME = om.OldMaid(players=3)
EXACT = om.exact(GAME)
SEEN = om.observed(GAME, {0: 20, 1: 30, 2: 50}, lengths={10: 50, 20: 50})
HOSTILE = "<script>a|b</script> *c* [d](e) `f` $g$ &amp;\nh\\"

# For each option, a game that differs from its first in that option, and words that must follow.
CHANGES = {
    om.OldMaid(): {
        "players": ({"players": 5}, "5 players"),
        "deck": ({"deck": om.Deck.sets(3)}, "13 cards: 3 sets of 4 and 1 single card"),
        "match": ({"match": "colour"}, "same rank and colour"),
        "deal_from": ({"deal_from": 0}, "starting with seat 0 (the dealer)"),
        "first": ({"first": -1}, "first turn goes to seat 3 (on the dealer's right)"),
        "order": ({"order": "reverse"}, "takes a card unseen from"),
        "if_out": ({"if_out": "previous"}, "back to the previous"),
        "discard": ({"discard": "after_dealer_takes"}, "once the dealer has taken"),
        "bluff": ({"bluff": [1, 2.5, 1, 1]}, "bluffs are 1, 2.5, 1 and 1"),
        "read": ({"read": [3, 1, 1, 1]}, "reads 3, 1, 1 and 1"),
        "deal_by": ({"deal_by": 3}, "packets of 3"),
        "odd_cards": ({"odd_cards": 0, "deck": om.Deck.standard()}, "last player to go out loses"),
        "hands": ({"hands": ["QS ?", 0, 2, 1]}, "holds Q♠ and 1 unseen card; seat 1 is out"),
        "discarded": ({"hands": [1, 2, 2, 2], "discarded": "2H 2S"}, "include 2♥ and 2♠"),
        "rules": ({"rules": om.GoAgain()}, "the turn stays where it was"),
        "max_draws": ({"rules": om.GoAgain(), "max_draws": 70}, "after 70 draws"),
    },
    om.MyShipSails(): {
        "players": ({"players": 6}, "6 players"),
        "strategy": ({"strategy": om.Patient(3)}, "after receiving 3 cards in a row"),
        "tie": ({"tie": "highest"}, "the highest card"),
        "max_passes": ({"max_passes": 50}, "after 50 passes"),
    },
    om.Ochse(): {
        "strategy": (
            {"strategy": ["greedy", Watcher(), "random", "random"]},
            'Seat 1 follows the strategy "watcher". Each of seats 2 and 3 is random',
        ),
        "max_passes": ({"max_passes": 1}, "after 1 pass "),
    },
}


@pytest.mark.parametrize("game", CHANGES, ids=repr)
def test_every_option_is_described(game):
    assert set(CHANGES[game]) | {"players"} == set(option_names(game))
    for changes, words in CHANGES[game].values():
        assert words in game.replace(**changes).describe()
        assert words not in game.describe()


class Sudden(om.HouseRule):
    """The first to go out wins"""

    def is_over(self, table):
        return min(table.size(seat) for seat in range(table.players)) == 0

    def winner(self, table):
        return min(range(table.players), key=table.size)


@pytest.mark.parametrize(
    ("rule", "said", "overruled"),
    [
        (om.TakeFromAnyone("largest"), "the largest of the other hands", "lets the nearest"),
        (om.RandomOpener(), "first turn goes to a random seat", "goes to seat 0"),
        (om.MostPairsWins(), "the most pairs wins", "loses"),
        (om.Forgetful([0.25, 0, 0, 0]), "seat 0 25%, the rest 0%", "as they form"),
        (om.Peek([-1, 1]), "Each of seats 1 and 3 sees", "Peek"),
        (om.TakeNewest(2), "Seat 2 takes the card that the giver last drew", "TakeNewest"),
        (Sudden(), "Sudden() applies: The first to go out wins. Play ends", "loses"),
    ],
)
def test_a_house_rule_takes_the_place_of_what_it_overrules(rule, said, overruled):
    text = om.OldMaid(rules=rule).describe()
    assert said in text
    assert overruled not in text


def test_presets_have_their_own_descriptions_without_code():
    texts = {om.preset(name).describe() for name in om.presets()["name"]}
    assert len(texts) == len(om.presets())
    assert not re.search("[=_]|None", " ".join(texts))


def test_a_toy_game_and_an_added_option_are_described_plainly():
    @dataclass(frozen=True, repr=False)
    class Swapping(om.OldMaid):
        swap: bool = False

    assert FirstSix(2, sides=8).describe() == "2 players play First Six, with sides=8."
    assert Swapping(swap=True).describe() == om.OldMaid().describe() + " It has swap=True."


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
        (SEEN.loss_by_seat(), "2 | 50.0% [40.4%, 59.6%] | 50"),
        (SEEN.loss_by_seat()["estimate"], "2 | 50.00%"),
        (SEEN.loss_by_seat().loc[2], "estimate | 50.0% [40.4%, 59.6%]"),
        (EXACT.loss_by_seat().reset_index(), "0 | 20.42%"),
        (EXACT.loss_by_seat() * 100, "0 | 20.422"),
        (om.exact(SMALL, fractions=True).loss_by_seat(), "0 | 2/5 = 40.00%"),
        (om.observed(GAME, {0: 10**8, 1: 10**8}).loss_by_seat(), "0 | 50.000% [49.993%, 50.007%]"),
        (SEEN.length(), "mean | 15.0 [14.0, 16.0]"),
        (EXACT.length(), "max | ∞"),
        (EXACT.length_distribution(), "60 | <0.01% | >99.99%"),
        (SEEN.fairness(), "verdict | unfair"),
        (SEEN.fairness(), "p value | <0.001"),
        (SEEN.test(EXACT), "games | 100"),
        (EXACT.ends_within(2, 5), "estimate | 88.98%"),
        (om.evening(EXACT, 1).losses(), "0 | 0.204"),
        (om.evening(EXACT, 1).distribution(), "0 | 1 | 20.42%"),
        (om.evening(EXACT, 1).distribution()["estimate"].unstack(), "0 | 79.58% | 20.42%"),
        (om.observed(GAME, {0: 1, 1: 99}).raps_by_seat()[:1], "0 | 0.07 [0.01, 0.39]"),
        (om.compare(EXACT, {"x": SEEN}), "x | loss | 2 | 40.22% | 50.00% | 9.8 [0.2, 19.4] points"),
        (om.compare(EXACT, {"x": SEEN}), "x | mean_length |  | 17.966 | 15 | -3.0 [-4.0, -2.0] |"),
        (
            om.markov_chain(SMALL, fractions=True).loss_by_state(),
            "odd at 1, 2 pairs at 0+1; turn 0 | 1/3 = 33.33%",
        ),
        (
            om.sweep(SMALL, {"first": [0]}, exact=True).seats(),
            "0 | 0 | loss | 40.00% | 50.00% | yes",
        ),
        (
            om.sweep(SMALL, {"first": [0]}, games=10, rng=10**20).summary()[["games", "seed"]],
            f"10 | {10**20}",
        ),
    ],
)
def test_figures_are_shown_in_their_own_units(table, row):
    assert any(line.startswith(row) for line in shown(table)), shown(table)[:9]


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


@pytest.mark.parametrize(
    "names", [{"estimate": "chance"}, {"low": "from"}, {"low": "from", "high": "to"}]
)
def test_an_estimate_and_its_bounds_share_a_unit(names):
    table = SEEN.loss_by_seat().rename(columns=names)
    assert "%" not in "".join(shown(table))
    units = dict.fromkeys(names.values(), "share")
    assert shown(table, units=units)[3] == "2 | 50.00% | 40.38% | 59.62% | 50"


def test_labels_are_never_rounded():
    labels = [0.0001, 0.0004, 1 / 3]
    runs = om.sweep(SMALL, {"first": dict(zip(labels, [0, 1, 0], strict=True))}, exact=True)
    table = runs.summary()[["first", "gap"]]
    renamed = table.rename(columns={"first": "x"})
    for rows in (
        shown(table),
        shown(through_csv(table)),
        shown(table.set_index("first")),
        shown(renamed, units={"x": "label"}),
    ):
        assert [float(row.split()[0]) for row in rows[1:]] == pytest.approx(labels, rel=1e-15)
    assert [row.split()[0] for row in shown(renamed[:2])[1:]] == ["0.0001", "0.0004"]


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
    assert re.match(r"x \| win \| 0 \| 20.00% \| 50.00% \| 30.0 \[.*\] points", row)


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
    [((EXACT,), "such as result.loss_by_seat"), ((SEEN.length(), "latex"), "style must be one of")],
)
def test_what_cannot_be_formatted(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        om.format_table(*arguments)


POSITION = om.OldMaid(
    players=2,
    deck=om.Deck.from_cards(["<b>", "<b>", "```", "Patient", "Patient"]),
    hands=[["<b>", "```"], 1],
)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (POSITION, r"seat 0 holds &lt;b&gt; and \`\`\`"),
        (SMALL.replace(rules=[om.Forgetful(0.1), om.MostPairsWins()]), "the most pairs wins"),
    ],
)
def test_a_report_describes_the_game_and_reproduces_it(game, words):
    text = om.report(game, "first", games=200).read_text(encoding="utf-8")
    prose, _, code = re.fullmatch(r"(.*?)\n(```+)python\n(.*)\n\2\n", text, re.DOTALL).groups()
    assert words in prose
    assert "<b>" not in prose
    exec(code, {})
    assert om.load("report/result.json") == om.load("first/result.json")


def test_a_table_with_a_column_for_no_and_yes():
    table = om.loss_given_odd(om.records(om.OldMaid(3), 500, rng=1))["estimate"].unstack()
    heading, _, first, *_ = om.format_table(table).splitlines()
    assert heading.split()[1::2] == ["seat", "no", "yes"]
    shown = float(first.split()[3].rstrip("%")) / (100 if "%" in first else 1)
    assert shown == pytest.approx(table.loc[0, False], abs=5e-4)


def test_a_tables_own_unit_wins():
    losses = om.evening(EXACT, 2).losses().assign(fair=2 / 3)
    assert shown(losses)[1] == shown(through_csv(losses.reset_index()))[1] == "0 | 0.606 | 0.667"
    assert shown(losses.assign(count=5))[1] == "0 | 0.606 | 0.667 | 5"
    seats = om.sweep(SMALL, {"first": [0]}, exact=True).seats()
    assert shown(seats[["estimate", "fair"]])[1] == "40.00% | 50.00%"
    assert shown(through_csv(seats))[1] == "0 | 0 | loss | 40.00% | 50.00% | yes"
    assert shown(pd.DataFrame([[0.25, 0.75]]))[1] == "0.25 | 0.75"


def test_one_of_a_thing_is_singular():
    text = str(om.simulate(om.MyShipSails(max_passes=1), 1, rng=1))
    assert "after 1 pass: 1 of 1 game," in text
    assert str(om.Deck.from_cards(["a"])) == "1 card in 1 group"

"""Reports that are ready to publish."""

import html
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.text import Text

import oldmaid_sim as om
from oldmaid_sim.analysis.fairest import remedy
from oldmaid_sim.cli import main
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.plot.style import rendered
from oldmaid_sim.reports import file_names
from oldmaid_sim.reports.page import file_stems
from oldmaid_sim.results.findings import Findings
from oldmaid_sim.run.scheduler import engines_for

SMALL = om.OldMaid(players=2, deck=om.Deck.pairs(2))
THREE = om.OldMaid(players=3)
POSITION = om.OldMaid(
    players=2,
    deck=om.Deck.from_cards(["<b>", "<b>", "```", "Patient", "Patient"]),
    hands=[["<b>", "```"], 1],
)


class Counted(om.HouseRule, counters=["takes"]):
    def after_draw(self, table, giver, taker, card, paired):
        table.add_to("takes", taker)


@pytest.fixture
def no_images(monkeypatch):
    """Charts are still made, but their image files, which take most of the time, are blank."""

    def blank(ax, formats):
        plt.close(ax.figure)
        return [b"" for _ in formats]

    monkeypatch.setattr("oldmaid_sim.reports.page.rendered", blank)


def written(subject, out="first", **options):
    """Write a report, check what all reports share, and return its findings and its text."""
    page = om.report(subject, out, **options)
    text = page.read_text(encoding="utf-8")
    opening = text.partition("\n## ")[0].splitlines()[1:]
    found = [line.removeprefix("- ") for line in opening if line and "Source: " not in line]
    assert found
    assert "## The rules" in text
    assert not re.search("numba|numpy|engine", text.partition("## Reproduce")[0])
    assert not re.search(r"\b(nan|inf|None|cells?)\b", text.partition("## Data")[0])
    charts = re.findall(r"!\[(.+)\]\(([\w-]+)\.svg\)\n\n.+\. \[Data\]\(\2\.csv\)", text)
    assert len({title for title, _ in charts}) == text.count("![")
    linked = {*re.findall(r"(?<!\\)\]\((.*?)\)", text), *(f"{name}.png" for _, name in charts)}
    assert {path.name for path in page.parent.iterdir()} == {"report.md", "report.html", *linked}
    web = page.with_suffix(".html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|srcset|href)="(\w*)', web)) == {"data"}
    assert not plt.get_fignums()
    return found, text


def reproduce(text):
    exec(re.search(r"\n(```+)python\n(.*)\n\1\n$", text, re.DOTALL)[2], {})
    assert Path("report/report.md").read_text(encoding="utf-8") == text


@pytest.mark.slow
def test_a_report_has_every_file_of_version_1_1():
    written(om.preset("scabby-queen", players=3), games=10_000, rng=1)
    charts = "loss_by_seat length still_playing odd_card evening first_game first_game_odds"
    tables = "loss_by_seat first_out_by_seat raps_by_seat length_distribution"
    for name in charts.split():
        assert b"<svg" in Path(f"first/{name}.svg").read_bytes()
        assert Path(f"first/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert all(len(pd.read_csv(f"first/{name}.csv")) > 1 for name in tables.split())
    saved = om.load("first/result.json")
    seats = pd.read_csv("first/loss_by_seat.csv")
    assert seats["count"].tolist() == saved.loss_by_seat()["count"].tolist()
    solved = om.exact(saved.game).loss_by_seat()["estimate"]
    assert seats["exact"].tolist() == pytest.approx(solved.tolist())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "words"),
    [
        (POSITION, r"seat 0 holds &lt;b&gt; and \`\`\`"),
        (SMALL.replace(rules=[om.Forgetful(0.1), om.MostPairsWins()]), "the most pairs wins"),
        (om.Ochse(om.Patient(4)), "chips_by_seat.svg"),
        (om.MyShipSails(max_passes=5), "had not finished after 5 passes"),
        (om.Ochse(max_passes=1), "1 pass"),
    ],
)
def test_a_report_describes_the_game_and_reproduces_it(game, words, no_images):
    _, text = written(game, games=100, rng=1, seconds_per_draw=3)
    assert words in text
    assert "<b>" not in text.partition("## Reproduce")[0]
    reproduce(text)
    assert om.load("report/result.json") == om.load("first/result.json")


def test_a_position_has_no_dealer_and_no_verdict(no_images):
    found, _ = written(
        om.exact(om.OldMaid(3, hands=[["QS", "2H"], 1, 2], deck=om.Deck.standard(remove="QH")))
    )
    assert not re.search("dealer|fair", " ".join(found))
    assert "model of the unseen cards" in found[0]


def test_a_counter_has_a_chart_even_when_its_rule_was_loaded_without_code(no_images):
    om.simulate(SMALL.replace(rules=Counted()), 50, rng=1, engine="reference").save("saved.json")
    assert "takes_by_seat.svg" in written(om.load("saved.json"))[1]


@pytest.mark.slow
def test_counters_of_any_name_get_files_of_their_own(no_images):
    names = ["big hands", "big_hands", "Big Hands", "big_hands_2", "first-out", "é" * 130]

    class Named(om.HouseRule, counters=names):
        def after_deal(self, table):
            table.add_to("big_hands", 0)

    game = SMALL.replace(rules=Named())
    om.simulate(game, 20, rng=1, engine="reference").save("saved.json")
    written(om.load("saved.json"))
    assert {path.name for path in Path("first").iterdir()} <= {*file_names(game)}
    assert pd.read_csv("first/big_hands_by_seat.csv")["estimate"].tolist() == [0, 0]
    assert pd.read_csv("first/big_hands_2_by_seat.csv")["estimate"].tolist() == [1, 0]
    assert len({path.name.lower() for path in Path("first").glob("*_by_seat.csv")}) == 8


def test_names_that_a_disk_would_confuse_get_different_files():
    names = ["rules.chance", "rules_chance", "Größe", "GRÖSSE", "\u212b", "\xe5", "a/(b)"]
    stems = ["rules_chance", "rules_chance_2", "Größe", "GRÖSSE_2", "\u212b", "\xe5_2", "a__b_"]
    assert file_stems(names) == dict(zip(names, stems, strict=True))


def test_a_charts_files_are_the_same_every_time():
    first, second = (rendered(plt.subplots()[1], ["svg", "png"]) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("game", [SMALL, SMALL.replace(rules=om.Forgetful(0.1))])
def test_the_search_is_the_same_whatever_the_engine_and_its_speed(game, monkeypatch):
    played = om.simulate(game, 400, rng=1, engine="reference")
    searches = []
    for name, seconds in ("reference", 0.1), ("numba", 1e-9):
        for engine in engines_for(game).values():
            monkeypatch.setattr(type(engine), "seconds", lambda *_, seconds=seconds: seconds)
        result = om.Result(game, 1, name, played.stream_version, played._frequencies)
        searches.append(remedy(result, 1, {"engine": "reference"}))
    assert searches[0].changed == searches[1].changed
    pd.testing.assert_frame_equal(*(search.tried.summary() for search in searches))


def test_an_exact_result_is_reported_in_the_callers_pace(no_images):
    found, _ = written(om.exact(THREE), rng=1, seconds_per_draw=10)
    assert "18.0 draws on average, which is about three minutes if a draw takes 10 s" in found[2]


@pytest.mark.slow
def test_five_players_are_told_to_let_seat_1_start():
    search = remedy(om.simulate(om.OldMaid(players=5), 20_000, rng=1), 1, {})
    # These are the same game, but for the seats' numbers.
    assert search.fairer.game in (om.OldMaid(5, first=1), om.OldMaid(5, deal_from=0))
    assert len(search.changed) == 1
    assert search.fairer.seed != search.tried.seed


@pytest.mark.slow
def test_a_large_table_gets_a_short_search():
    search = remedy(om.simulate(om.OldMaid(players=30), 10_000, rng=1), 1, {})
    assert search.fairer.game == om.OldMaid(players=30, order="reverse")
    tried = search.tried.summary()
    assert (tried["games"] * tried["mean_length"]).sum() < 30e6


def test_few_games_support_no_claim():
    result = om.simulate(om.OldMaid(), 100, rng=1)  # The true gap is under 2 points.
    said = Findings(result.game, result._frequencies)
    assert said.who().startswith("No seat clearly loses more")
    assert "more games" in said.how_fair()
    assert remedy(result, 1, {}) is None


@pytest.mark.parametrize("game", [THREE, om.Ochse()], ids=["solved", "simulated"])
def test_a_report_of_real_games_opens_as_their_summary_does(game, no_images):
    names = ["- <i>Al</i>", "=1+1", "*Cy*", "Di"][: game.players]
    seen = om.observed(game, {0: 12, 1: 23, 2: 23}, names=names, dealers="same")
    _, text = written(seen)
    web = Path("first/report.html").read_text(encoding="utf-8")
    handout, summary = web.partition("</section>")[0], seen._summary()
    parts = [*summary.table.to_numpy().ravel(), *summary.findings[:2]]
    assert all(f">{html.escape(part)}<" in handout for part in parts)
    assert handout.index("<table") < handout.index("<p>") < handout.index("<img")
    assert web.count("<img") == 1
    assert "<i>" not in web + text
    (table,) = Path("first").glob("*_by_seat.csv")
    assert "1,'=1+1," in table.read_text(encoding="utf-8")


def test_a_report_of_real_games_can_be_given_a_larger_theory(no_images):
    _, text = written(om.observed(om.Ochse(), [0, 1, 1]), games=3000, rng=7, engine="numpy")
    assert "theory: simulated in 3,000 games, seed 7" in text
    assert "'report', games=3_000, rng=7)" in text


def test_names_are_used_throughout_a_report(monkeypatch):
    ticks = {}

    def blank(ax, formats):
        ticks[ax.get_title()] = " ".join(text.get_text() for text in ax.figure.findobj(Text))
        plt.close(ax.figure)
        return [b"" for _ in formats]

    monkeypatch.setattr("oldmaid_sim.reports.page.rendered", blank)
    line = "report --names Al,Bo,Cy --deck pairs:7 --games 3000 --seed 1 --out first"
    assert main(line.split()) == 0
    text = Path("first/report.md").read_text(encoding="utf-8")
    assert re.search(r"\. (Al|Bo|Cy)\b", text.split("\n\n")[1])
    assert "0 Al (dealer)" in text
    by_seat = [words for title, words in ticks.items() if not re.match("How long|Games", title)]
    assert len(by_seat) >= 5
    assert all("Bo" in words for words in by_seat)
    reproduce(text)


def test_names_that_cannot_be_used_are_refused():
    for subject in THREE, om.observed(SMALL, [0, 1]), om.sweep(SMALL, {"first": [0, 1]}, games=9):
        with pytest.raises(ValueError, match="names"):
            om.report(subject, "first", names=["Al", "Bo"])


@pytest.mark.parametrize("rule", [om.Peek([0]), om.TakeNewest([0, -1])])
def test_a_positions_title_has_no_dealer(rule):
    title = title_in_words(om.OldMaid(hands=[5, 3, 5, 2], rules=rule, first=-1))
    assert "seat 0" in title
    assert "dealer" not in title
    assert "the dealer" in title_in_words(om.OldMaid(rules=rule))


def test_a_sweep_says_what_each_option_changes(no_images):
    grid = {"players": [2, 3], "match": ["rank", "colour"]}
    found, text = written(om.sweep(om.OldMaid(), grid, exact=True, rng=1))
    assert "makes a game about twice as long, and no fairer" in found[1]
    assert "of the same rank and colour are a pair" in text
    reproduce(text)


def test_a_sweep_claims_no_change_where_there_is_none(no_images):
    runs = om.sweep(
        SMALL.replace(rules=om.Forgetful(0.1)), {"max_draws": [500, 600]}, games=500, rng=1
    )
    assert not re.search("makes|changes|mean_length_by", written(runs)[1])


@pytest.mark.parametrize(
    ("games", "grid"),
    [
        ({"<i>one</i>": SMALL, "ships": om.MyShipSails(max_passes=2)}, {}),
        (SMALL.replace(rules=om.Forgetful(0.1)), {"rules.chance": [0, 0.1, 0.2]}),
        (SMALL, {"players": [2, 3], "first": [0, 2], "order": ["offer", "reverse"]}),
    ],
)
def test_any_sweep_is_reported_and_reproduced(games, grid, no_images):
    runs = om.sweep(games, grid, games=100, rng=1, skip_impossible=True)
    _, text = written(runs)
    assert {path.name for path in Path("first").iterdir()} <= {*file_names(runs)}
    assert "<i>" not in text.partition("## Reproduce")[0]
    reproduce(text)


@pytest.mark.parametrize("wrong", [{"games": 10}, {"rng": 1}, {"seconds_per_draw": 0}])
def test_an_argument_that_cannot_be_used_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        om.report(om.simulate(SMALL, 10), "first", **wrong)
    assert not Path("first").exists()


def test_the_command_line_reports_a_sweep(no_images, capsys):
    line = "sweep --vary players=2,3 --report post --seconds-per-draw 2 --games"
    assert main([*line.split(), "100"]) == 0
    assert capsys.readouterr().out.startswith("players,")
    assert "a draw takes 2 seconds" in Path("post/report.md").read_text(encoding="utf-8")
    assert main([*line.split(), "1e12"]) == 2  # It is refused before the run.
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "there", "words"),
    [
        ("players=2,3", "summary.csv", "summary.csv exists"),
        ("players=2,3 --vary match=rank,colour", "gap_by_match.png", "gap_by_match.png exists"),
        ("players=3", "result.json", "result.json exists"),
        ("players=2,3 --out post/seats.csv --overwrite", "notes.txt", "give --out another"),
        ("players=2,3 --plot post/gap_by_players.svg", "notes.txt", "give --plot another"),
    ],
)
def test_a_sweeps_report_refuses_a_clash_before_the_run(flags, there, words, capsys, monkeypatch):
    monkeypatch.setattr(om, "sweep", lambda *_, **__: pytest.fail("the games were played"))
    Path("post").mkdir()
    Path("post", there).write_text("mine", encoding="utf-8")
    assert main(f"sweep --report post --vary {flags}".split()) == 2
    assert words in capsys.readouterr().err

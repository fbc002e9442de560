import json
import shlex
from pathlib import Path

import pytest
from support import rows_of

import oldmaid_sim as om
from oldmaid_sim.cli import main

TABLES = "--names Al,Bo,Cy --names Di,Ed,Flo"
# Counted from each game's dealer, the losers' seats are 1, 2, 2, 0, 1 and 2.
GAMES = "Al,Bo\nDi,Flo\nBo,Al\nEd,Ed\nCy,al\nFlo,Ed\n"


@pytest.fixture(autouse=True)
def _sheet(_in_an_empty_folder):
    Path("class.csv").write_text(f"dealer,loser\n{GAMES}", encoding="utf-8")


def lost(printed):
    return [row["games_lost"] for row in json.loads(printed)["games_by_seat"]]


def test_the_command_gives_what_the_call_does(run):
    game = om.OldMaid(3)
    seen = om.observed(game, "class.csv", names=[["Al", "Bo", "Cy"], ["Di", "Ed", "Flo"]])
    assert run(f"observed class.csv {TABLES} --save seen.json --out seats.csv") == f"{seen}\n"
    assert om.load("seen.json").loss_by_seat()["count"].tolist() == [1, 2, 3]
    rows = rows_of(Path("seats.csv").read_text(encoding="utf-8"))
    assert [row["games_lost"] for row in rows] == ["1", "2", "3"]
    expected = 6 * om.exact(game).loss_by_seat()["estimate"]
    assert [float(row["expected_by_the_theory"]) for row in rows] == pytest.approx(list(expected))
    data = json.loads(run(f"observed class.csv {TABLES} --json"))
    assert data["test"]["p_value"] == seen.test(game)["p_value"]
    assert "length" not in data


@pytest.mark.parametrize(
    "names",
    [
        "--names 'Al, Bo, Cy' --names ' di ,ed, FLO'",
        "--names Al, Bo, Cy --names=Di , Ed ,Flo",
        "--names Al/Bo/Cy --names Di/Ed/Flo",
    ],
)
def test_names_as_people_type_them(run, names):
    assert lost(run(f"observed {names} class.csv --json")) == [1, 2, 3]


@pytest.mark.parametrize(
    "columns",
    ["loser=Verlierer, dealer=Geber", "'Loser = verlierer' --columns dealer=Geber"],
)
def test_other_headings(run, columns):
    Path("class.csv").write_text(f"Geber,Verlierer\n{GAMES}", encoding="utf-8")
    assert lost(run(f"observed class.csv {TABLES} --json --columns {columns}")) == [1, 2, 3]


@pytest.mark.parametrize(("way", "counts"), [("same", [1, 1, 2]), ("left", [0, 0, 4])])
def test_numbers_are_names_and_the_deal_moves(run, way, counts):
    Path("class.csv").write_text("loser\n3\n1\n2\n3\n", encoding="utf-8")
    line = f"observed class.csv --names 1,2,3 --dealers {way} --json"
    assert lost(run(line)) == counts


def test_the_preset_its_flags_and_the_lengths(run):
    Path("class.csv").write_text("loser,length\nAl,10\nBo,14\nBo,11\nBo,30\n", encoding="utf-8")
    line = "observed class.csv --names Al,Bo --dealers same --game black-peter --first 0"
    data = json.loads(run(f"{line} --minutes 1 --json --save seen.json"))
    assert om.load("seen.json").game == om.preset("black-peter").replace(players=2, first=0)
    assert (data["names"], data["length"]["mean"]) == (["Al", "Bo"], 16.25)
    assert data["ends_within"]["estimate"] == 0.5


@pytest.mark.slow
def test_a_report_and_a_chart(run):
    line = f"observed class.csv {TABLES} --report handout --title 'Class 4b' --plot seats.svg"
    printed = run(line)
    report = Path("handout/report.md").read_text(encoding="utf-8")
    (answer,) = [each for each in printed.splitlines() if each.startswith("They do not show")]
    assert report.startswith("# Class 4b")
    assert answer in report
    assert "6 observed games" in Path("seats.svg").read_text(encoding="utf-8")
    assert main(shlex.split(line)) == 2
    run(f"{line} --overwrite")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("class.csv", "required: --names"),
        (f"missing.csv {TABLES}", "missing.csv"),
        ("class.csv --names Al,Bo,Cy --names Di,Ed", "--names gives tables of 2 and 3 players"),
        ("class.csv --names Al,Bo,Cy --names Di,Ed,al", "--names has 'al' twice"),
        ("class.csv --names Al,Bo,Cy --names Di,Ed,Flora", "row 3 of class.csv"),
        (f"class.csv {TABLES} --players 4", "--names has 3 names, but there are 4 players"),
        (f"class.csv {TABLES} --dealers same", "according to --dealers same"),
        (f"class.csv {TABLES} --dealers lft", "--dealers must be"),
        (f"class.csv {TABLES} --columns Who", "--columns needs"),
        (f"class.csv {TABLES} --columns loser=Who", "with --columns loser="),
        (f"class.csv {TABLES} --columns looser=Who", "a key of --columns"),
        (f"class.csv {TABLES} --columns loser=", "--columns needs a heading"),
        (f"class.csv {TABLES} --report class.csv", "--report needs a folder"),
        (f"class.csv {TABLES} --minutes 3", "--minutes needs each game's length"),
        (f"class.csv {TABLES} --title T", "--title needs --report"),
        (f"class.csv {TABLES} --out ./class.csv", "--out and SHEET are the same file"),
        (f"class.csv {TABLES} --save class.csv", "--save and SHEET are the same file"),
        (f"loss_by_seat.csv {TABLES} --report . --overwrite", "give SHEET another name"),
    ],
)
def test_an_error_names_the_flag_and_the_sheet_is_kept(capsys, line, message):
    assert main(["observed", *shlex.split(line)]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text(encoding="utf-8") for path in Path().iterdir()] == [
        f"dealer,loser\n{GAMES}"
    ]

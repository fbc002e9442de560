import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import rows_of

import oldmaid_sim as om
from oldmaid_sim.cli import main
from oldmaid_sim.cli.flags import OLD_MAID_FLAGS
from oldmaid_sim.cli.parser import build_parser
from oldmaid_sim.core.game import option_names
from oldmaid_sim.games import game_from_data


def test_run_prints_the_librarys_tables(run):
    output = run("run baba-nuki --players 5 --games 1e4 --seed 1 --engine numpy --save r.json")
    result = om.simulate(om.preset("baba-nuki", players=5), 10_000, rng=1, engine="numpy")
    assert output == f"{result}\n"
    assert om.load("r.json") == result


@pytest.mark.parametrize(
    ("options", "game"),
    [
        (
            "--match COLOR --first -1 --deal-from 0 --order reverse --if-out previous",
            om.OldMaid(
                4, match="colour", first=-1, deal_from=0, order="reverse", if_out="previous"
            ),
        ),
        (
            "--discard after-dealer-takes --bluff 3/1/1/1 --read 1,2,1,.5",
            om.OldMaid(discard="after_dealer_takes", bluff=[3, 1, 1, 1], read=[1, 2, 1, 0.5]),
        ),
        ("--remove 'queen of clubs' --odd QS", om.preset("scabby-queen")),
        ("--remove QC,QD --remove QH", om.preset("old-maid-49")),
        (
            "--deck piquet --hidden --jokers 2 --packs 2",
            om.OldMaid(deck=om.Deck.piquet(hidden=True, jokers=2, packs=2)),
        ),
        ("--deck sets:3:6", om.OldMaid(deck=om.Deck.sets(3, 6))),
        (
            "--deck cards:a:a:b:b --hidden --players 2",
            om.OldMaid(2, om.Deck.from_cards("aabb", True)),
        ),
        (
            "--deck 'cards:cat: cat:owl :owl:cat:é:e\u0301' --players 2",
            om.OldMaid(2, om.Deck.from_cards(["cat", "cat", "owl", "owl", "cat", "é", "é"])),
        ),
        ("ochse --max-passes 1,000 --strategy patient:1k", om.Ochse(om.Patient(1000))),
        ("--hands 'QS ? ? ? ?/3/5/2'", om.OldMaid(hands=["QS ? ? ? ?", 3, 5, 2])),
        (
            "--hands 'queen of spades, 2H / 1 / 0' --discarded '3C 3D' --discarded 4S",
            om.OldMaid(3, hands=["QS 2H", 1, 0], discarded="3C 3D 4S"),
        ),
        ("--deal-by 3 --hands none", om.OldMaid(deal_by=3)),
        ("--deck standard --odd-cards 0", om.OldMaid(deck=om.Deck.standard(), odd_cards=0)),
        ("--deck baba-nuki", om.preset("baba-nuki")),
        (
            "'my ship sails' --tie highest --max-passes 5e1 "
            "--strategy greedy/patient:3/random/stubborn",
            om.MyShipSails(4, ["greedy", om.Patient(3), "random", "stubborn"], "highest", 50),
        ),
    ],
)
def test_rule_options(run, options, game):
    run(f"run {options} --games 5 --save r.json")
    assert om.load("r.json").game == game


@pytest.mark.parametrize("games", ["1 000", "'1 000'", "1,000", "1k"])
def test_numbers_as_people_type_them(run, games):
    run(f"run --games {games} --seed 1e3 --save r.json")
    assert om.load("r.json") == om.simulate(om.OldMaid(), 1000, rng=1000)


@pytest.mark.parametrize(
    ("swept", "values"),
    [
        ("players=2-4,6", ["2", "3", "4", "6"]),
        ("players=2–3", ["2", "3"]),
        ("first=-2--1,0-1", ["-2", "-1", "0", "1"]),
        ("deck=pairs:8-9", ["8 pairs + 1", "9 pairs + 1"]),
        ("deck=black-peter-37,cards:1-2:1-2:a:a:b", ["18 pairs + 1", "5 cards in 3 groups"]),
    ],
)
def test_ranges(run, swept, values):
    rows = rows_of(run(f"sweep --vary {swept} --games 5"))
    assert [row[swept.partition("=")[0]] for row in rows] == values


def test_positions_and_openings_in_sweeps_and_variants(run):
    games = [om.OldMaid(2, hands=hands) for hands in (["QS ?", 1], [2, 3], [4, 5])]
    rows = rows_of(run("sweep --vary 'hands=QS ?/1,2/3,4/5' --exact"))
    means = [om.exact(game).length()["mean"] for game in games]
    assert [float(row["mean_length"]) for row in rows] == pytest.approx(means)
    rows = rows_of(run("sweep --vary hands=1/2,1/2/2 --vary players=2,3 --skip-impossible --exact"))
    assert [row["players"] for row in rows] == ["2", "3"]
    variants = "--variant hands=2/3 --variant hands=none deal-by=3"
    rows = rows_of(run(f"compare --hands 2/2/1 {variants} --games 50 --seed 1"))
    played = [om.simulate(game, 50, rng=1) for game in (games[1], om.OldMaid(3, deal_by=3))]
    found = [float(row["value"]) for row in rows if row["measure"] == "mean_length"]
    assert found == pytest.approx([result.length()["mean"] for result in played])


@pytest.mark.parametrize("name", ["old-maid", "ochse", "go-fish", "snap"])
def test_json_lists_every_option_of_a_game(run, name):
    listed = json.loads(run(f"run {name} --games 5 --engine reference --json"))["game"]
    assert list(listed) == ["kind", *option_names(om.preset(name))]
    assert game_from_data(listed) == om.preset(name)


def test_an_option_with_no_flag_of_its_own_gets_one(run, monkeypatch):
    monkeypatch.delitem(OLD_MAID_FLAGS, "deal_by")
    assert "--deal-by" in build_parser()._subparsers._group_actions[0].choices["run"].format_help()
    run("run --deal-by 3 --games 5 --save r.json")
    assert om.load("r.json").game == om.OldMaid(deal_by=3)


def test_another_seed_for_a_store_is_refused_in_the_commands_terms(run, capsys):
    line = "sweep --vary players=2 --games 5 --store s.sqlite --seed"
    run(f"{line} 1")
    assert main(f"{line} 2".split()) == 2
    assert (
        "--seed 2 differs from the seed 1 of the store s.sqlite; leave --seed out"
        in capsys.readouterr().err
    )


@pytest.mark.parametrize(
    ("name", "known_as"),
    [
        ("Zwarte Pieten", "peter"),
        ("svarte-petter", "peter"),
        ("Mistigri", "pouilleux"),
        ("抽鬼牌", "baba-nuki"),
        ("抽乌龟", "jiji-nuki"),
    ],
)
def test_national_names(name, known_as):
    assert om.preset(name) == om.preset(known_as)


@pytest.mark.parametrize("name", ["poker", "blackjack", "pesten", "mao", "sorteper", "mistery"])
def test_a_name_that_is_far_off_gets_the_list_and_no_suggestion(name):
    with pytest.raises(ValueError, match=f"{name}'; the presets are"):
        om.preset(name)


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_json(run):
    data = strict_json(run("run ochse --games 5 --max-passes 1 --seed 99999999999999999999 --json"))
    assert (data["seed"], data["length"]["mean"], data["unfinished_share"]["count"]) == (
        "9" * 20,
        None,
        5,
    )
    data = strict_json(run("exact --players 2 --deck pairs:8 --fractions --json"))
    assert data["loss_by_seat"][1]["estimate"] == "17/33"


def test_plot(run):
    run("run --games 100 --plot seats.png")
    run("run ochse --games 100 --plot seats.SVG")
    assert Path("seats.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("seats.SVG").read_text(encoding="utf-8")


def test_presets_and_replay(run):
    assert all(name in run("presets") for name in om.presets()["name"])
    assert run("replay peter --index 7 --seed 3") == f"{om.replay(om.preset('peter'), 7, rng=3)}\n"


def test_sweep(run):
    line = "sweep --vary players=2..3 --vary match=rank,color --games 500 --seed 1 --store s.sqlite"
    summary = om.sweep(
        om.OldMaid(), {"players": [2, 3], "match": ["rank", "colour"]}, games=500, rng=1
    ).summary()
    assert [float(row["gap"]) for row in rows_of(run(line))] == summary["gap"].tolist()
    assert len(rows_of(run(f"{line} --seats"))) == 10
    run(f"{line} --compare match --out effects.csv")
    assert {row["variant"] for row in rows_of(Path("effects.csv").read_text(encoding="utf-8"))} == {
        "colour"
    }
    rows = rows_of(run("sweep --vary deck=pairs:1..3 --exact --skip-impossible"))
    assert [row["deck"] for row in rows] == ["2 pairs + 1", "3 pairs + 1"]
    rows = rows_of(run("sweep --jokers 1 --first 5 --vary deck=piquet --vary players=6 --games 9"))
    assert [(row["deck"], row["first"]) for row in rows] == [("32 cards + 1 joker", "5")]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1+1", "@SUM(A1)", '=a,"b"\r=c'])
def test_a_label_does_not_become_a_formula(run, label):
    rows = rows_of(
        run(f"compare --players 2 --exact --variant first=1 {shlex.quote('label=' + label)}")
    )
    assert {row["variant"] for row in rows} == {f"'{label}"}
    assert min(float(row["estimate"]) for row in rows) < 0  # numbers keep their minus signs


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("run babanuky", "did you mean 'baba-nuki'"),
        ("run --player 3", "did you mean '--players'"),
        ("run --games 2.5", "not 2.5"),
        ("run --games lots", "not 'lots'"),
        ("run --tie call", "--tie is for My Ship Sails, not Old Maid"),
        ("sweep --vary tie=call", "OldMaid has no option 'tie'"),
        ("run --games 100.000", "--games: the value 100.000 is ambiguous"),
        ("run ochse --max-passes 1.000", "--max-passes 1.000 is ambiguous"),
        ("sweep ochse --vary max_passes=50,1,000", "commas part its values"),
        ("run --bluff 1,5/1/1", "ambiguous"),
        ("run --deck cards:cat:cat:owl:", "a card with no name"),
        ("run --hands 1/2 --players 3", "or say --players 2"),
        ("run --hands 1/2/", "a hand for each seat"),
        ("run --hands 1,2", "a hand for each seat"),
        ("run --deck standard", "say --odd-cards 0"),
        ("sweep --vary hands=1/2,1/2/2", "--vary players=2,3"),
        ("run --deck pairs:0", "in --deck 'pairs:0', n must be"),
        ("sweep --vary first=9", "(--skip-impossible leaves"),
        ("run --games 0", "error: --games must be"),
        ("run --deal-from 9", "error: --deal-from must be"),
        ("run --seed -1", "--seed: the value must be from 0"),
        ("run --seed lucky", "--seed: the value must be a whole number"),
        (
            "run --games 5 --precision 1%",
            "--games or --precision, not both: got --games 5 and --pre",
        ),
        ("run peter --match colour", "--match colour needs a deck with suits"),
        ("run --save games=1/r.json", "cannot write games=1"),
        ("sweep --vary players=3,40", "players=40"),
        ("sweep --vary players=6-2", "must rise"),
        ("sweep --vary players=2,3 --store -", "standard output"),
        ("report --out -", "standard output"),
        ("run ochse --jokers 1", "is for Old Maid"),
        ("run peter --jokers 1", "needs a standard or piquet deck"),
        ("run --deck tarot", "deck must be"),
        ("run --games 1e12 --plot a.xyz", "extension"),
        ("run --games 1e12 --plot nowhere/a.png", "does not exist"),
        ("exact --players 8", "use the run command, or raise --max-states"),
        ("replay", "--seed"),
        ("sweep --vary bluff=0.5..10/1/1/1", "whole numbers"),
        ("sweep --vary players=3,8..5", "must rise"),
        ("sweep --vary jokers=1,3", "use deck="),
        ("compare --variant players=3 players=5", "twice"),
        ("sweep --vary players", "OPTION=VALUE"),
        ("sweep --vary players=2..99999999999", "limit"),
        ("sweep --vary players=2,3 --store a --out a", "the same file"),
        ("sweep --vary players=2,3 --games 1e12 --compare match", "--compare must be"),
        ("sweep --vary players=3 --games 1e12 --compare players", "needs two cells"),
    ],
)
def test_an_error_is_one_line(line, message, capsys):
    assert main(shlex.split(line)) == 2
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
    assert not os.listdir()


@pytest.mark.slow
def test_the_real_command_on_a_plain_terminal():
    def command(*words):
        return subprocess.run(
            [sys.executable, "-m", "oldmaid_sim", *words],
            capture_output=True,
            env=os.environ | {"PYTHONIOENCODING": "ascii"},
        )

    assert command("presets").returncode == 0
    failed = command("run", "--remove", "Q♥,Q♥")
    assert (failed.returncode, len(failed.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize(
    ("words", "cells"),
    [
        ("--vary max_passes=1 000", ["1000"]),
        ("--vary max_passes=1 000,2 000", ["1000", "2000"]),
        ("--vary 'max_passes=1 000,2 000'", ["1000", "2000"]),
        ("--vary max_passes=100, 200", ["100", "200"]),
        ("--vary max_passes=2,500", ["2", "500"]),
    ],
)
def test_swept_numbers_with_spaces_and_commas(words, cells, capsys):
    assert main(shlex.split(f"sweep ochse {words} --games 2")) == 0
    output, errors = capsys.readouterr()
    assert ([row["max_passes"] for row in rows_of(output)], errors) == (cells, "")


@pytest.mark.parametrize(
    "words",
    [
        "ochse --vary max_passes=100 200",
        "ochse --vary=max_passes=100 200",
        "ochse --vary 'max_passes=100 200'",
        "ochse --vary 'max_passes=50,1 000 200'",
        "ochse --vary 'strategy=patient:1 100'",
        "ochse --vary max_passes=1,00,000",
        "--vary players=3 4",
        "--vary 'players=3 4'",
        "--rules forgetful --vary rules.chance=0,01",
    ],
)
def test_swept_numbers_that_could_be_one_or_two_are_refused(words, capsys):
    assert main(shlex.split(f"sweep {words} --games 2")) == 2
    assert "is ambiguous" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "evening --players 2 --rounds 2 --json --out e.csv --plot e.svg",
        "evening --players 2 --rounds 2 --out - --plot e.svg",
        "run --games 5 --save - --plot e.svg",
        "sweep --vary players=2,3 --games 5 --plot e.svg",
    ],
)
def test_files_are_written_though_the_reader_has_gone(line, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", Closed())
    assert main(line.split()) == 0
    assert set(os.listdir()) == {word for word in line.split() if word.startswith("e.")}


@pytest.mark.filterwarnings("default")
def test_a_capped_cell_has_no_chance_of_ending_in_time(capsys):
    line = "sweep my-ship-sails --vary strategy=patient,greedy --games 200 --seed 1"
    line += " --plot a.svg --plot-column ends_within"
    assert main(f"{line} --minutes 60 --seconds-per-draw 3".split()) == 0
    output, errors = capsys.readouterr()
    assert {row["strategy"]: row["ends_within"] for row in rows_of(output)} == {
        "patient": "1.0",
        "greedy": "",
    }
    (warning,) = errors.splitlines()
    assert "warning: ends_within is blank" in warning
    assert "greedy" in warning


def test_python_gets_its_own_terms_back_after_a_command(capsys):
    assert main(["run", "--jokers", "1"]) == 2
    errors = capsys.readouterr().err
    assert "--deck standard starts from a full pack" in errors
    assert "say --odd-cards 2" in errors
    with pytest.raises(ValueError, match=r"^[^-]*say odd_cards=2$"):
        om.OldMaid(deck=om.Deck.standard(remove="QH", jokers=1))

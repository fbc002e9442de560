"""The gallery, the command line and reports draw their charts."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import oldmaid_sim as om
from oldmaid_sim import plot
from oldmaid_sim.cli import main


@pytest.mark.slow
def test_the_gallery_shows_every_chart_and_its_calls_work():
    script = runpy.run_path(Path(__file__).parents[2] / "docs" / "draw_gallery.py")
    for picture, figure in script["figures"]():
        assert picture.stat().st_size < 40_000
        plt.close(figure)
    page = (script["DOCS"] / "charts.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\| `plot\.(\w+)", page)) == set(plot.__all__) - {"words"}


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


@pytest.mark.slow
def test_a_report_overwrites_only_when_told_to():
    Path("length.svg").write_text("mine", encoding="utf-8")
    with pytest.raises(FileExistsError, match="overwrite"):
        om.report("old-maid", ".", games=1e12)
    assert [(path.name, path.read_text(encoding="utf-8")) for path in Path().iterdir()] == [
        ("length.svg", "mine")
    ]
    om.report("ochse", ".", games=10, overwrite=True)
    assert "<svg" in Path("length.svg").read_text(encoding="utf-8")

"""What the command and the library write never costs a file that was there."""

import json
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import python

import oldmaid_sim as om
from oldmaid_sim.cli import main

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX devices and limits")

SWEEP = "sweep --vary players=2,3 --games 100 --seed 1"
RUN = "run --games 100 --seed 1"


def shell(line):
    """Runs a line in which `om` is the command."""
    define = f'om() {{ {shlex.quote(sys.executable)} -m oldmaid_sim "$@"; }}; '
    return subprocess.run(["sh", "-c", define + line], capture_output=True)


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def table():
    main(f"{SWEEP} --out table.csv".split())
    return Path("table.csv").read_bytes()


@posix_only
def test_standard_output_is_appended_to_under_any_name(table):
    Path("log.csv").write_bytes(b"kept\n")
    Path("link.csv").symlink_to("/dev/stdout")
    names = ["/dev/stdout", "-", "link.csv", "/dev/fd/1"]
    calls = [f"main({[*SWEEP.split(), '--out', name]})" for name in names]
    code = "; ".join(["from oldmaid_sim.cli import main", *calls])
    with Path("log.csv").open("ab") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert Path("log.csv").read_bytes() == b"kept\n" + table * len(names)
    assert not Path("-").exists()


@posix_only
def test_a_pipe_and_a_device_are_written_to(table):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(
        target=lambda: received.append(Path("pipe").read_bytes()), daemon=True
    )
    reader.start()
    assert main(f"{SWEEP} --out pipe".split()) == 0
    reader.join()
    assert received == [table]
    assert Path("pipe").is_fifo()
    assert main(f"{RUN} --save {os.devnull}".split()) == 0
    assert Path(os.devnull).is_char_device()


@posix_only
def test_a_result_saved_to_an_open_file_keeps_its_place():
    result = om.simulate(om.OldMaid(), 100, rng=1)
    with Path("log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        result.save(f"/dev/fd/{log.fileno()}")
        log.write(b"after\n")
    result.save("alone.json")
    assert Path("log").read_bytes() == b"before\n" + Path("alone.json").read_bytes() + b"after\n"


def test_a_result_on_standard_output_is_alone_there(capsys):
    assert main(f"{RUN} --save -".split()) == 0
    output, errors = capsys.readouterr()
    Path("piped.json").write_text(output, encoding="utf-8")
    assert errors == f"{om.load('piped.json')}\n"


def save_a_result(name):
    om.simulate(om.OldMaid(), 10, rng=1).save(name)


def save_a_reformatted_result(name):
    save_a_result(name)
    data = json.loads(Path(name).read_bytes())
    Path(name).write_text("\n" + json.dumps(data, indent=20, sort_keys=True), encoding="utf-16")


def save_a_store(name):
    om.sweep(om.OldMaid(), games=10, store=name)


@pytest.mark.parametrize("save", [save_a_result, save_a_reformatted_result, save_a_store])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("keep.json", "sweep --vary players=2,3 --out keep.json"),
        ("keep.json", "compare --variant first=1 --out keep.json"),
        ("keep.png", "run --plot keep.png"),
        ("length.svg", "report --out . --overwrite"),
        ("report.md", "report --out . --overwrite"),
    ],
)
def test_no_output_replaces_counts(save, name, line, capsys):
    save(name)
    before = files_here()
    assert main([*line.split(), "--games", "1e12"]) == 2  # so it is refused before the run
    assert "choose another name" in capsys.readouterr().err
    assert files_here() == before


def test_a_result_replaces_only_a_result_and_a_store_nothing():
    save_a_result("keep.json")
    save_a_store("result.json")
    before = files_here()
    for line in (
        "run --save result.json",
        "report --out . --overwrite",
        f"{SWEEP} --store keep.json",
    ):
        assert main([*line.split(), "--games", "1e12"]) == 2
    assert files_here() == before
    assert main(f"{RUN} --save keep.json".split()) == 0
    assert om.load("keep.json").games == 100


@pytest.mark.slow
@posix_only
def test_a_report_on_a_full_disk_leaves_the_folder_as_it_was():
    Path("loss_by_seat.csv").write_bytes(b"from an earlier report")
    before = files_here()
    code = """
import resource, oldmaid_sim as om, oldmaid_sim.plot
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))  # the tables fit, and no chart does
om.report("peter", ".", games=100, overwrite=True)
"""
    assert python(code).stderr.endswith("cannot write loss_by_seat.svg: File too large\n")
    assert files_here() == before


@posix_only
def test_a_failed_save_still_shows_the_result(capsys):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    assert main(f"{RUN} --save /dev/full".split()) == 2
    errors = capsys.readouterr().err
    assert "100 games" in errors
    assert errors.endswith("cannot write /dev/full: No space left on device\n")


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"om {SWEEP} >&-", 0),
        (f"om {SWEEP} --out /dev/stdout <&- >&-", 0),
        ("om run --games lots 2>&-", 2),
    ],
)
def test_a_closed_stream_is_no_crash(line, status):
    finished = shell(line)
    assert (finished.returncode, finished.stdout, finished.stderr) == (status, b"", b"")


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("line", "stream"),
    [("--help", "stdout"), (f"{SWEEP} --vary first=2 --skip-impossible --out t.csv", "stderr")],
)
def test_a_reader_that_has_gone_is_no_crash(line, stream):
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writing}
    finished = subprocess.run([sys.executable, "-m", "oldmaid_sim", *line.split()], **streams)
    os.close(writing)
    assert (finished.returncode, finished.stdout or finished.stderr) in [(0, b""), (0, None)]
    assert Path("t.csv").exists() == ("--out" in line)


def test_a_notebook_shows_only_the_ends_of_a_long_replay():
    from IPython.lib.pretty import pretty

    endless = om.replay(om.MyShipSails(7, "random", max_passes=1000), 0, rng=1)
    lines = str(endless).splitlines()
    assert len(lines) > 1000
    for shown in (endless._repr_html_(), pretty(endless)):
        assert len(shown.splitlines()) == 501
        assert all(part in shown for part in (lines[0], f"{len(lines) - 500:,} more", lines[-1]))
    short = om.replay(om.OldMaid(), 0, rng=1)
    assert pretty(short) == str(short)

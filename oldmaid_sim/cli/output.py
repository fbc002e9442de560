"""Printing and writing what the commands produce, and their errors and warnings."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import oldmaid_sim as om
from oldmaid_sim._util import checks, files
from oldmaid_sim.cli.values import flag_name
from oldmaid_sim.core.game import game_to_data, traits_of
from oldmaid_sim.output.markup import to_csv
from oldmaid_sim.results.evening import evening_source
from oldmaid_sim.results.result import file_content, frequencies_of
from oldmaid_sim.results.tables import overall_shares, seat_tables
from oldmaid_sim.results.tournament import tournament_source


def tell(line: str) -> None:
    with suppress(OSError):  # a reader that has gone is no reason to stop
        print(line, file=sys.stderr, flush=True)


def one_line(problem: BaseException | str) -> str:
    return " ".join("; ".join([str(problem), *getattr(problem, "__notes__", ())]).split())


@contextmanager
def naming_flags(options: Iterable[str]) -> Iterator[None]:
    """Have the library's messages name these options by their flags."""
    terms = {option: flag_name(option) for option in options}
    token = checks.COMMAND_TERMS.set(terms | {"rng": "--seed", "simulate()": "the run command"})
    try:
        yield
    finally:
        checks.COMMAND_TERMS.reset(token)


_IMAGE_FORMATS = ("png", "svg", "pdf")
_STANDARD_OUTPUT = "-"


def named_file(flag: str, typed: str) -> Path:
    """A path for what can't go to standard output."""
    if typed == _STANDARD_OUTPUT:
        raise ValueError(f"{flag} needs a name here, and - stands for standard output")
    return checks.file_path(flag, typed)


def check_outputs(options: Namespace) -> None:
    """Refuse a file that can't be written before the run, and not after it."""
    seen: dict[Path, str] = {}
    for flag in ("store", "plot", "save", "out"):
        typed = getattr(options, flag, None)
        if typed is None or (typed == _STANDARD_OUTPUT and flag in ("save", "out")):
            continue
        path = named_file(f"--{flag}", typed)
        if not files.is_stream(path) and seen.setdefault(path.resolve(), flag) != flag:
            raise ValueError(f"--{flag} and --{seen[path.resolve()]} are the same file, {path}")
        if flag == "plot":
            checks.one_of("the extension of --plot", path.suffix[1:], _IMAGE_FORMATS)
        if flag != "store":
            files.check_writable(path, with_result=flag == "save")


def write_all(*steps: Callable[[], object]) -> None:
    """Take every step even if one fails, so that a bad file or a closed pipe costs no other."""
    failures = []
    for step in steps:
        try:
            step()
        except Exception as failure:
            failures.append(failure)
    if failures:
        # A closed pipe is not reported, so it must not hide a real error.
        raise min(failures, key=lambda failure: isinstance(failure, BrokenPipeError))


def show_result(result: om.Result, options: Namespace) -> None:
    summary = json.dumps(_plain(_tables(result)), indent=2) if options.json else str(result)

    def save() -> None:
        _write("--save", options.save, file_content(result))

    def draw() -> None:
        save_chart(getattr(om.plot, f"{traits_of(result.game).outcome}_by_seat")(result), options)

    _show(summary, (options.save, save), (options.plot, draw))


def show_answer(
    answer: om.Evening | om.Tournament,
    facts: dict[str, Any],
    seed: int | None,
    options: Namespace,
    **tables: Callable[[], pd.DataFrame],
) -> None:
    """A summary, or all the tables as JSON. The first table is the one for --out."""
    summary = str(answer)
    if options.json:
        rows = {name: table().reset_index().to_dict("records") for name, table in tables.items()}
        about = {
            "game": game_to_data(answer.game),
            **facts,
            "seed": None if seed is None else str(seed),
        }
        summary = json.dumps(_plain(about | rows), indent=2)

    source_of: Any = evening_source if isinstance(answer, om.Evening) else tournament_source

    def save() -> None:
        first = next(iter(tables.values()))()
        show_table(first.reset_index().assign(source=source_of(answer)), options)

    def draw() -> None:
        save_chart(getattr(om.plot, type(answer).__name__.lower())(answer), options)

    _show(summary, (options.out, save), (options.plot, draw))


def _show(summary: str, *outputs: tuple[str | None, Callable[[], None]]) -> None:
    """Write each output that has a target, and only then print, since the reader may have gone."""
    try:
        write_all(*(write for target, write in outputs if target))
    except Exception:
        tell(summary)  # the run may have been a long one
        raise
    taken = any(target and _is_standard_output(target) for target, _ in outputs)
    (tell if taken else print)(summary)


def save_chart(chart: Any, options: Namespace) -> None:
    from oldmaid_sim.plot.style import rendered

    (image,) = rendered(chart, [Path(options.plot).suffix[1:].lower()])
    _write("--plot", options.plot, image)


def show_table(table: pd.DataFrame, options: Namespace) -> None:
    content = to_csv(table).encode(errors="backslashreplace")
    _write("--out", options.out or _STANDARD_OUTPUT, content)


def _is_standard_output(typed: str) -> bool:
    return typed == _STANDARD_OUTPUT or files.descriptor_named(Path(typed)) == 1


def _write(flag: str, typed: str, content: bytes) -> None:
    if typed != _STANDARD_OUTPUT:
        files.write_atomically(checks.file_path(flag, typed), content)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)  # as bytes, so that no platform changes the line ends
    else:
        sys.stdout.write(content.decode())


def _tables(result: om.Result) -> dict[str, Any]:
    shares = overall_shares(result.game, frequencies_of(result))
    series = {"length": result.length(), "fairness": result.fairness()}
    series |= {f"{name}_share": share for name, share in shares.items()}
    by_seat = seat_tables(result.game, frequencies_of(result))
    frames = {f"{name}_by_seat": table for name, table in by_seat.items()}
    frames["length_distribution"] = result.length_distribution()
    return {
        "game": game_to_data(result.game),
        "games": result.games,
        "seed": None if result.seed is None else str(result.seed),
        "engine": result.engine,
        **{name: each.to_dict() for name, each in series.items()},
        **{name: each.reset_index().to_dict("records") for name, each in frames.items()},
    }


def _plain(value: Any) -> Any:
    """Data that strict JSON can hold: a fraction is text, and infinity or NaN is null."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Fraction) else value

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
from oldmaid_sim._util.words import counted
from oldmaid_sim.cli.values import flag_name
from oldmaid_sim.core.game import game_to_data, traits_of
from oldmaid_sim.output.markup import to_csv
from oldmaid_sim.output.precision import format_interval
from oldmaid_sim.results.result import file_content, frequencies_of, summary_of
from oldmaid_sim.results.summary import Summary, as_text
from oldmaid_sim.results.sweep import chance_of_ending
from oldmaid_sim.results.tables import overall_shares, seat_tables

_IMAGE_FORMATS = ("png", "svg", "pdf")
_STANDARD_OUTPUT = "-"


def tell(line: str) -> None:
    """Print to standard error."""
    with suppress(OSError):  # A closed pipe is no reason to stop the run.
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


def named_file(flag: str, typed: str) -> Path:
    """The path given to a flag that can't write to standard output."""
    if typed == _STANDARD_OUTPUT:
        raise ValueError(f"{flag} needs a name here, and - stands for standard output")
    return checks.file_path(flag, typed)


def check_outputs(options: Namespace) -> None:
    """Before the run, refuse any file that could not be written after it."""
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


def show_result(
    result: om.Result, options: Namespace, names: list[str] | None, pace: dict[str, float]
) -> None:
    """Print a result's summary or its JSON, and write the files that the flags ask for."""
    summary = summary_of(result, names)
    more: dict[str, Any] = {"names": names} if names else {}
    if pace:
        estimate, low, high = chance_of_ending(result, pace["minutes"], pace["seconds_per_draw"])
        more["ends_within"] = pace | {"estimate": estimate, "low": low, "high": high}
        if not math.isnan(estimate):
            summary.findings.append(
                f"Ends within {counted(pace['minutes'], 'minute')}, at "
                f"{counted(pace['seconds_per_draw'], 'second')} a {traits_of(result.game).step}: "
                f"{format_interval(estimate, low, high)}."
            )
    text = (
        json.dumps(_plain(_tables(result) | more), indent=2) if options.json else as_text(summary)
    )

    def save() -> None:
        _write("--save", options.save, file_content(result))

    def draw() -> None:
        by_seat = getattr(om.plot, f"{traits_of(result.game).outcome}_by_seat")
        save_chart(by_seat(result, names=names), options)

    _show(text, (options.save, save), (options.plot, draw))


def show_answer(
    summary: str,
    facts: dict[str, Any],
    source: str,
    options: Namespace,
    chart: Callable[[], Any] = lambda: None,
    **tables: Callable[[], pd.DataFrame],
) -> None:
    """Print a summary, or the facts and all the tables as JSON. --out gets the first table."""
    if options.json:
        rows = {name: table().reset_index().to_dict("records") for name, table in tables.items()}
        seed = None if facts["seed"] is None else str(facts["seed"])
        summary = json.dumps(_plain(facts | {"seed": seed} | rows), indent=2)

    def save() -> None:
        _write_csv(next(iter(tables.values()))().reset_index().assign(source=source), options)

    plot = getattr(options, "plot", None)
    _show(summary, (options.out, save), (plot, lambda: save_chart(chart(), options)))


def _show(summary: str, *outputs: tuple[str | None, Callable[[], None]]) -> None:
    """Write each output that has a target, and print last, since the pipe may be closed."""
    try:
        write_all(*(write for target, write in outputs if target))
    except Exception:
        tell(summary)  # Don't lose the answer of what may have been a long run.
        raise
    taken = any(target and _is_standard_output(target) for target, _ in outputs)
    (tell if taken else print)(summary)


def save_chart(chart: Any, options: Namespace) -> None:
    from oldmaid_sim.plot.style import rendered

    (image,) = rendered(chart, [Path(options.plot).suffix[1:].lower()])
    _write("--plot", options.plot, image)


def show_table(
    table: pd.DataFrame,
    readable: Callable[[pd.DataFrame], Summary],
    options: Namespace,
    **more: str,
) -> None:
    """Print a short table on a terminal. Anywhere else, write CSV with the columns in `more`."""
    if options.out is None and sys.stdout.isatty():
        print(as_text(readable(table)))
        print("For every column as CSV, add --out FILE.")
    else:
        _write_csv(table.assign(**more), options)


def _write_csv(table: pd.DataFrame, options: Namespace) -> None:
    content = to_csv(table).encode(errors="backslashreplace")
    _write("--out", options.out or _STANDARD_OUTPUT, content)


def _is_standard_output(typed: str) -> bool:
    return typed == _STANDARD_OUTPUT or files.descriptor_named(Path(typed)) == 1


def _write(flag: str, typed: str, content: bytes) -> None:
    if typed != _STANDARD_OUTPUT:
        files.write_atomically(checks.file_path(flag, typed), content)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)  # Bytes keep their line ends on every platform.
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

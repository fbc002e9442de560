"""A Markdown write-up of one game, with its charts and tables."""

import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from oldmaid_sim._util import checks, files
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.game import Game, changed_options, check_game, traits_of
from oldmaid_sim.games.presets import preset
from oldmaid_sim.output.markup import FormattedNumber, escaped, markdown_table, to_csv
from oldmaid_sim.results.record_tables import loss_given_odd
from oldmaid_sim.results.result import Result, file_content, frequencies_of
from oldmaid_sim.results.summary import summary_of
from oldmaid_sim.results.tables import seat_table_names, seat_tables
from oldmaid_sim.runs.evening import evening
from oldmaid_sim.runs.records import records
from oldmaid_sim.runs.replay import replay
from oldmaid_sim.runs.seeds import Rng
from oldmaid_sim.runs.simulate import simulate
from oldmaid_sim.version import __version__

_IMAGE_FORMATS = ("svg", "png")


def report(
    game: Game | str,
    out: str | os.PathLike[str],
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    overwrite: bool = False,
    engine: str = "auto",
    workers: int | None = None,
    progress: bool | str = "auto",
) -> Path:
    """Simulate a game and write it up: Markdown, charts as SVG and PNG, and tables as CSV.

    Parameters
    ----------
    game : a game, or a preset's name
        The rules.
    out : str or path
        The folder to write into. It is made if need be.
    overwrite : bool
        Replace files that are already there. Otherwise they stop the call before any work.
        A call that fails to write one file writes none.
    games, rng, precision, engine, workers, progress
        As for `simulate`.

    Returns
    -------
    Path
        The Markdown file, which ends with the call that reproduces it.

    Examples
    --------
    >>> om.report("black-peter", "peter", games=10_000, rng=1).name
    'report.md'
    """
    from oldmaid_sim.plot.style import rendered

    game = preset(game) if isinstance(game, str) else game
    folder = checks.file_path("out", out)
    charts = charts_for(check_game(game))
    tables = [*(f"{name}_by_seat" for name in seat_table_names(game)), "length_distribution"]
    names = ["report.md", "result.json", *(f"{table}.csv" for table in tables)]
    names += [f"{chart}.{extension}" for chart in charts for extension in _IMAGE_FORMATS]
    overwrite = checks.flag("overwrite", overwrite)
    _check_folder(folder, names, overwrite)

    result = simulate(
        game, games, rng=rng, precision=precision, engine=engine, workers=workers, progress=progress
    )
    frames = [*seat_tables(game, frequencies_of(result)).values(), result.length_distribution()]
    contents = {
        f"{table}.csv": to_csv(frame.reset_index()).encode()
        for table, frame in zip(tables, frames, strict=True)
    }
    for chart, (_, draw) in charts.items():
        images = rendered(draw(result), _IMAGE_FORMATS)
        contents |= {
            f"{chart}.{kind}": image for kind, image in zip(_IMAGE_FORMATS, images, strict=True)
        }
    headings = {chart: heading for chart, (heading, _) in charts.items()}
    contents["report.md"] = _markdown(result, headings, tables).encode(errors="backslashreplace")
    contents["result.json"] = file_content(result)
    _check_folder(folder, names, overwrite)  # again, since the run may have been a long one
    folder.mkdir(parents=True, exist_ok=True)
    files.write_together({folder / name: content for name, content in contents.items()})
    return folder / "report.md"


def _check_folder(folder: Path, names: list[str], overwrite: bool) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"out must be a folder, but {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"cannot write into {nearest}")
    for path in filter(os.path.lexists, (folder / name for name in names)):
        if not overwrite:
            raise FileExistsError(
                f"{path} exists; choose another folder, or allow it to be replaced "
                f"with {checks.setting('overwrite', True)}"
            )
        files.check_writable(path, with_result=path.name == "result.json")


def _markdown(result: Result, headings: dict[str, str], tables: list[str]) -> str:
    summary = summary_of(result)
    columns = [
        [name, *map(FormattedNumber, summary.seats[name])] for name in map(str, summary.seats)
    ]
    call = f"report({result.game!r}, 'report', games={result.games:_}, rng={result.seed})"
    imports = [*sorted(_library_names(result.game)), "report"]
    own = " Define your own classes first, and put each in place of its name."
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", call))])
    blocks = [
        f"# {escaped(summary.title)}",
        escaped(result.game.describe()),
        f"{summary.source}. Seat 0 deals, and numbers rise clockwise.",
        markdown_table(columns),
        "\n".join(f"- {finding}" for finding in summary.findings),
        *(f"## {heading}\n\n![{heading}]({chart}.svg)" for chart, heading in headings.items()),
        "## Data",
        "\n".join(f"- [{table}.csv]({table}.csv)" for table in tables)
        + "\n- [result.json](result.json), which `oldmaid_sim.load` opens",
        "## Reproduce it",
        f"Made with oldmaid_sim {__version__}.{own if traits_of(result.game).own_code else ''}",
        f"{fence}python\nfrom oldmaid_sim import {', '.join(imports)}\n\n{call}\n{fence}",
    ]
    return "\n\n".join(blocks) + "\n"


def _library_names(value: object) -> set[str]:
    """The public classes that it takes to write a game, or one of its options, as a call."""
    if isinstance(value, tuple):
        return set().union(*map(_library_names, value))
    kind = type(value)
    public = getattr(sys.modules["oldmaid_sim"], kind.__name__, None) is kind
    parts = tuple(changed_options(value).values()) if isinstance(value, Game) else ()
    return ({kind.__name__} if public else set()) | _library_names(parts)


_MOST_RECORDS = 50_000
_ROUNDS = 10


def charts_for(game: Game) -> dict[str, tuple[str, Callable[[Result], Any]]]:
    """Each chart's file name, heading and drawing."""
    from oldmaid_sim import plot

    def first_game(chart: Callable[..., Any], result: Result) -> Any:
        return chart(replay(game, 0, rng=result.seed))

    def odd_card(result: Result) -> Any:
        games = min(result.games or 0, _MOST_RECORDS)
        return plot.given(loss_given_odd(records(game, games, rng=result.seed, progress=False)))

    def evenings(result: Result) -> Any:
        dealers = {"the same dealer": "same", "the deal passes left": "left"}
        return plot.evening({name: evening(result, _ROUNDS, way) for name, way in dealers.items()})

    by_seat = f"{traits_of(game).outcome}_by_seat"
    charts: dict[str, tuple[str, Callable[[Result], Any]]] = {
        by_seat: ("Seat by seat", getattr(plot, by_seat)),
        "length": ("How long a game lasts", plot.length),
        "still_playing": ("Games still going", partial(plot.length, kind="playing")),
    }
    if _every_round_is_alike(game):
        if records(game, 1, rng=0).filter(like="holds_odd").any(axis=None):
            charts["odd_card"] = "Starting with the odd card", odd_card
        charts["evening"] = "An evening", evenings
    charts["first_game"] = "The first game", partial(first_game, plot.hand_sizes)
    if (solver := family_of(game).solver(game)) and solver.is_quick(game):
        charts["first_game_odds"] = "The odds in that game", partial(first_game, plot.odds)
    return charts


def _every_round_is_alike(game: Game) -> bool:
    """Whether one result tells about a whole evening, whoever deals."""
    try:
        return traits_of(game).cap is None and family_of(game).evening_round(game, 1) == game
    except ValueError:
        return False

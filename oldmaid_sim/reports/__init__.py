"""`report`, which writes up a game, a result or a sweep, with the call that reproduces it."""

import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import oldmaid_sim
from oldmaid_sim.core import checks, files
from oldmaid_sim.core.game import Game, changed_options, check_game
from oldmaid_sim.games import preset
from oldmaid_sim.results.cells import GAME
from oldmaid_sim.results.comparison import SECONDS_PER_DRAW
from oldmaid_sim.results.result import Result, check_pace
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.run.exact import quick_solution
from oldmaid_sim.run.scheduler import Settings
from oldmaid_sim.run.simulate import Rng, games_wanted, seed_from, simulate, theory_of
from oldmaid_sim.run.sweep import cells_of


def report(
    game: Game | str | Result | Sweep,
    out: str | os.PathLike[str],
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    overwrite: bool = False,
    engine: str = "auto",
    workers: int | None = None,
    progress: bool | str = "auto",
    seconds_per_draw: float | Mapping[str, float] = SECONDS_PER_DRAW,
    names: Sequence[str] | None = None,
    focus: str | None = None,
    title: str | None = None,
    minutes: float | None = None,
) -> Path:
    """Write up a game, a result or a sweep: its findings, then its rules, charts and tables.

    It writes `report.md` with charts as SVG and PNG and their data as CSV, and `report.html`,
    which holds all of those in one file.

    Parameters
    ----------
    game : a game, a preset's name, a Result or a Sweep
        A game is simulated first. Observed games are set against a model of their rules.
    out : str or path
        The folder to write into. It is made if need be.
    overwrite : bool
        Replace files that are already there. Otherwise they stop the call.
        A call that fails to write one file writes none.
    games, rng, precision, engine, workers, progress
        As for `simulate`. With observed games, they are for a model that is too large to solve.
        With an exact result, `rng` seeds the search for fairer rules.
    seconds_per_draw : float or dict
        The time that a draw, a pass or a turn is assumed to take. For a sweep of several games,
        a dict gives one for each label of its `game` column.
    names : list of str, optional
        The players, clockwise from seat 0. A sweep takes none, and real games have their own.
    focus : str, optional
        The option of a sweep that the write-up is about. Its findings and charts come first.
    title : str, optional
        The heading.
    minutes : float, optional
        Also give the chance that a game ends within this time.

    Returns
    -------
    Path
        The Markdown file, which ends with the call that reproduces it.

    Examples
    --------
    >>> om.report("black-peter", "peter", games=10_000, rng=1).name
    'report.md'
    """
    # These import matplotlib, which is slow to load.
    from oldmaid_sim.reports import of_game, of_sweep

    subject = preset(game) if isinstance(game, str) else game
    folder, overwrite = checks.file_path("out", out), checks.flag("overwrite", overwrite)
    if not (title is None or isinstance(title, str)):
        raise TypeError(f"title must be text, not {checks.shown(title)}")
    if title is not None and not title.strip():
        raise ValueError("title is blank; leave it out for the usual heading")
    if minutes is not None:
        minutes = checks.real_number("minutes", minutes, 0, math.inf, ends=False)
    pace: Any = _checked_pace(subject, seconds_per_draw)
    running: dict[str, Any] = {"engine": engine, "workers": workers, "progress": progress}
    if names is not None and (
        isinstance(subject, Sweep) or (isinstance(subject, Result) and subject._is_observed)
    ):
        raise ValueError("a sweep's report takes no names, and real games get theirs in observed()")
    if isinstance(subject, Result | Sweep):
        _check_unused(subject, games=games, precision=precision, rng=rng)
    if isinstance(subject, Sweep):
        played = [cell.result for cell in subject._grid.cells if cell.result]
        if not played:
            raise ValueError("this sweep has no games yet; run it again first")
        if not played[1:]:
            paces = zip(subject._grid.cells, subject._paces(pace), strict=True)
            subject, pace = played[0], next(each for cell, each in paces if cell.result)

    if isinstance(subject, Sweep):
        check_folder(folder, file_names(subject), overwrite)
        page = of_sweep.sweep_page(subject, pace, focus=focus, title=title, minutes=minutes)
        rules, call, arguments = [each.game for each in played], _sweep_call(subject), ""
    else:
        if focus is not None:
            raise ValueError(
                f"focus={checks.shown(focus)} is for a sweep that varies that option, and this "
                "report is of one game; leave focus out"
            )
        rules = [subject.game if isinstance(subject, Result) else check_game(subject)]
        check_folder(folder, file_names(rules[0]), overwrite)
        if names is not None:
            names = [str(name) for name in checks.one_a_seat("names", names, rules[0].players)]
        if not isinstance(subject, Result):
            subject = simulate(subject, games, rng=rng, precision=precision, **running)
        call = "load('result.json')"
        if subject._is_observed:
            model, arguments = _theory(subject, games, precision, rng, running)
            page = of_game.observed_page(subject, model, pace, title, minutes)
        else:
            seed = seed_from(rng) if subject.seed is None else subject.seed
            arguments = f", rng={seed}"
            studied = of_game.study(subject, seed, running)
            page = of_game.game_page(studied, names, pace, title, minutes)
            if subject.games:
                call, arguments = repr(subject.game), f", games={subject.games:_}{arguments}"

    page.list_data()
    page.heading("Reproduce it")
    own = "Define your own classes first, and put each in place of its name."
    page.paragraph(
        f"Made with oldmaid_sim {oldmaid_sim.__version__}.",
        own if any(each._traits.own_code for each in rules) else "",
        "" if call else "Each variant's number of games and seed are in summary.csv.",
    )
    if call:
        arguments += "" if pace == SECONDS_PER_DRAW else f", seconds_per_draw={pace!r}"
        given = {"names": names, "focus": focus, "title": title, "minutes": minutes}
        arguments += "".join(f", {name}={value!r}" for name, value in given.items() if value)
        used = {"report", *({call.partition("(")[0]} & {"load", "sweep"})}
        imports = ", ".join(sorted(used | _library_names(() if "load" in used else tuple(rules))))
        page.code(f"from oldmaid_sim import {imports}\n\nreport({call}, 'report'{arguments})")
    contents = page.files()
    check_folder(folder, contents, overwrite)  # again, since the run may have been a long one
    folder.mkdir(parents=True, exist_ok=True)
    files.write_together({folder / name: content for name, content in contents.items()})
    return folder / "report.md"


def _theory(
    seen: Result, games: float | None, precision: float | None, rng: Rng, running: dict[str, Any]
) -> tuple[Result | None, str]:
    """The model for real games, and the arguments that repeat it. By default it is `test`'s."""
    from oldmaid_sim.reports import of_game

    wanted = games_wanted(games, precision)
    if not of_game.can_be_played(seen.game):
        return None, ""
    if games is None and precision is None and rng is None:
        return theory_of(seen, seen.game, settings=Settings(**running)), ""
    model = quick_solution(seen.game) or simulate(seen.game, wanted, rng=rng, **running)
    return model, f", games={wanted:_}, rng={model.seed}" if model.games else ""


def _checked_pace(subject: object, seconds_per_draw: Any) -> float | dict[str, float]:
    if not isinstance(seconds_per_draw, Mapping):
        return check_pace(seconds_per_draw)
    if not isinstance(subject, Sweep):
        raise TypeError("seconds_per_draw must be one number, as this report is of one game")
    subject._paces(seconds_per_draw)  # This refuses labels that are missing or unknown.
    return {label: check_pace(pace) for label, pace in seconds_per_draw.items()}


def _check_unused(subject: Result | Sweep, **sampling: object) -> None:
    """Refuse arguments that would be ignored, since the games have been played or solved."""
    if isinstance(subject, Result) and subject._is_observed:
        return
    for name, value in sampling.items():
        if value is not None and not (name == "rng" and subject.seed is None):
            raise ValueError(
                f"{name} is for a game that is still to be played, and this "
                f"{type(subject).__name__.lower()} already has its numbers; leave {name} out"
            )


def file_names(subject: Game | Sweep) -> list[str]:
    """Every file that a report may have. The games need not have been played yet."""
    from oldmaid_sim.reports import of_game, of_sweep

    if isinstance(subject, Sweep) and len(subject) == 1:
        subject = subject._grid.cells[0].game
    own = (
        of_sweep.file_names(subject) if isinstance(subject, Sweep) else of_game.file_names(subject)
    )
    return ["report.md", "report.html", *own]


def check_folder(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Refuse a folder in which a report with these files could not be written."""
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


def _sweep_call(runs: Sweep) -> str:
    """The call that makes a sweep, or "" if no one call does, as with a store of several."""
    grid = runs._grid
    cells = grid.cells
    wanted = {cell.wanted for cell in cells} - {None}
    if len(wanted) > 1 or not all(cell.complete for cell in cells):
        return ""
    start: Any = cells[0].game
    axes: dict[str, Any] = {}
    try:
        for axis in cells[0].axes:
            values = grid.values_on(axis)
            axes[axis] = values if axis in cells[0].names else list(values.values())
        start = axes.pop(GAME, start)
        again, _ = cells_of(start, axes, "auto", skip_impossible=True)
    except (KeyError, TypeError, ValueError):
        return ""
    if [cell.game for cell in again] != [cell.game for cell in cells]:
        return ""
    arguments = [repr(start), repr(axes), *(f"games={n:_}" for n in wanted), f"rng={runs.seed}"]
    arguments += ["exact=True"] if any(cell.wanted is None for cell in cells) else []
    arguments += ["skip_impossible=True"] if len(runs.skipped) else []
    return f"sweep({', '.join(arguments)})"


def _library_names(value: object) -> set[str]:
    """The public classes that it takes to write a game, or one of its options, as a call."""
    if isinstance(value, tuple):
        return set().union(*map(_library_names, value))
    kind = type(value)
    public = getattr(sys.modules["oldmaid_sim"], kind.__name__, None) is kind
    parts = tuple(changed_options(value).values()) if isinstance(value, Game) else ()
    return ({kind.__name__} if public else set()) | _library_names(parts)

"""`sweep`, which builds the cells of a grid and then plays or solves each one."""

import dataclasses
import math
import os
import time
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CELLS
from oldmaid_sim.core.columns import is_sweep_column
from oldmaid_sim.core.game import Game, check_game, check_own_code, option_names
from oldmaid_sim.core.progress import progress_bar
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.core.wording import option_label, title_of
from oldmaid_sim.engines.scripted.fingerprint import fingerprint_of
from oldmaid_sim.results.cells import (
    GAME,
    Cell,
    Label,
    Labeller,
    check_label,
    check_names,
    with_changes,
)
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.run.exact import fits, solve_fitting
from oldmaid_sim.run.scheduler import Job, Settings, check_playable, run_jobs
from oldmaid_sim.run.simulate import Rng, games_wanted, seed_from
from oldmaid_sim.run.store import LOCK_SECONDS, Store

_CHECKPOINT_SECONDS = 2.0
_LAST_TRY_SECONDS = 1.0  # the wait for a locked store after Ctrl-C or an error


def sweep(
    game: Game | Iterable[Game] | Mapping[Any, Game],
    grid: Mapping[str, Any] | None = None,
    *,
    games: float | None = None,
    rng: Rng = None,
    store: str | os.PathLike[str] | None = None,
    precision: float | None = None,
    exact: bool = False,
    skip_impossible: bool = False,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Sweep:
    """Simulate every combination of some options. Each cell equals `simulate` with that seed.

    Parameters
    ----------
    game : a game, a list of games, or a mapping from label to game
        The rules that the grid changes.
    grid : mapping, optional
        From option to a list of values, or to a mapping from label to value. A house rule's field
        is named as in "rules.percent", or "rules.RobTheRich.percent" to say whose it is.
    games : int, optional
        The total wanted for each cell; a million by default.
    rng : int, str, SeedSequence or Generator, optional
        As for `simulate`. A store has one seed: None carries on with it, and another is refused.
    store : str or path, optional
        An SQLite file that keeps the counts, saved every few seconds. Running again plays only
        what it lacks. A cell for which it holds more games is played afresh and not stored.
        If you edit your own code, its cells start again, and the earlier games are kept apart.
    precision : float, optional
        In place of `games`, as for `simulate`.
    exact : bool
        Solve the cells that fit exactly, and simulate the others.
    skip_impossible : bool
        Leave out cells whose options don't go together, and list them in `Sweep.skipped`.
    engine, workers, executor, progress
        As for `simulate`.

    Examples
    --------
    >>> runs = om.sweep(om.OldMaid(), {"players": [2, 3]}, games=100_000, rng=1)
    >>> runs.summary()[["players", "games", "mean_length"]].round()
       players   games  mean_length
    0        2  100000          7.0
    1        3  100000         18.0
    """
    wanted = games_wanted(games, precision)
    solve_if_fits = checks.flag("exact", exact)
    settings = Settings(engine, workers, executor, progress)
    skip = checks.flag("skip_impossible", skip_impossible)
    cells, skipped = cells_of(game, grid, settings.engine, skip_impossible=skip)
    seed = seed_from(rng)
    for cell in cells:
        cell.wanted = None if solve_if_fits and fits(cell.game) else wanted

    store_file = None
    afresh: set[Cell] = set()  # the cells for which the store has more games than are wanted
    if store is not None:
        for cell in cells:
            cell.fingerprint = fingerprint_of(cell.game)
        store_file = Store(checks.file_path("store", store))
        seed = store_file.claim_seed(seed, insist=rng is not None)
        for cell, held in zip(cells, store_file.stored_results(cells), strict=True):
            if held and (held.games or 0) > wanted:
                afresh.add(cell)
            else:
                cell.result = held
        if to_store := [cell for cell in cells if cell not in afresh]:
            store_file.register(to_store)

    jobs = {
        cell: _job_for(cell, seed, wanted) for cell in cells if cell.wanted and not cell.complete
    }
    stored = {job: cell for cell, job in jobs.items() if cell not in afresh}
    with _Checkpoints(store_file if len(afresh) < len(cells) else None, stored) as checkpoints:
        _solve([cell for cell in cells if not (cell.wanted or cell.result)], settings, store_file)
        run_jobs(list(jobs.values()), settings, checkpoints.job_advanced, checkpoints.save_if_due)
    for cell, job in jobs.items():
        cell.result = job.result()
    return Sweep(cells, seed, skipped)


class _Value(NamedTuple):
    """One value on an axis of the grid."""

    value: Any
    name: Label = None  # the user's label for it, if any

    @property
    def label(self) -> Label:
        return option_label(self.value) if self.name is None else self.name


def cells_of(
    game: object, grid: object, engine: str, *, skip_impossible: bool
) -> tuple[list[Cell], list[dict[str, Label]]]:
    """The cells in the grid's order, the last option changing fastest, and those skipped."""
    if not (grid is None or isinstance(grid, Mapping)):
        raise TypeError(
            "grid must map options to lists of values, as {'players': [3, 4]} does, "
            f"not {checks.shown(grid)}"
        )
    swept = tuple(str(name).partition(".")[0] for name in grid or ())
    games = [_Value(check_game(game))] if isinstance(game, Game) else _labelled_games(game, swept)
    options = {
        option: _values(f"grid[{option!r}]", values) for option, values in (grid or {}).items()
    }
    for each in games:
        check_names(each.value, options)
    size = len(games) * math.prod(map(len, options.values()))
    if size > MAX_CELLS:
        raise ValueError(f"the sweep has {size:,} cells, and the limit is {MAX_CELLS:,}")

    axes = (*([] if isinstance(game, Game) else [GAME]), *options)
    cells, skipped = [], []
    for base, *values in product(games, *options.values()):
        changes = dict(zip(options, values, strict=True))
        chosen = {GAME: base, **changes}
        try:
            variant = with_changes(base.value, {name: each.value for name, each in changes.items()})
        except (TypeError, ValueError) as error:
            labels = {axis: chosen[axis].label for axis in axes}
            if not skip_impossible or type(error) is not ValueError:
                raise _error_in_cell(labels, error, could_skip=type(error) is ValueError) from None
            skipped.append({**labels, "reason": str(error)})
            continue
        try:
            check_playable(variant, engine)
        except ValueError as error:
            raise _error_in_cell({axis: chosen[axis].label for axis in axes}, error) from None
        names = {axis: chosen[axis].name for axis in axes if chosen[axis].name is not None}
        cells.append(Cell(variant, axes, names))
    if not cells:
        raise ValueError(f"every cell is impossible; the first because {skipped[0]['reason']}")
    check_own_code([cell.game for cell in cells])
    _refuse_clashing_options(cells)
    return cells, skipped


def _refuse_clashing_options(cells: list[Cell]) -> None:
    """A user's game may have an option whose column a column of results would replace."""
    for game in {type(cell.game): cell.game for cell in cells}.values():
        for name in (each for each in option_names(game) if is_sweep_column(each, game)):
            values = {cell.options[name] for cell in cells if name in cell.options}
            if len(values) > 1 or any(name in cell.axes for cell in cells):
                raise ValueError(
                    f"a sweep cannot vary the option {name!r} of {game._traits.name}, since its "
                    "tables have a column of results with that name; rename the option"
                )


def _labelled_games(games: object, swept: tuple[str, ...]) -> list[_Value]:
    if isinstance(games, str) or not isinstance(games, Iterable):
        check_game(games)
    labelled, titles = [], Labeller()
    for position, (game, name) in enumerate(_values("game", games)):
        check_game(game, f"game[{position if name is None else name!r}]")
        if name is None:
            name = titles.label(position, title_of(game, leave_out=swept))
        labelled.append(_Value(game, name))
    return labelled


def _values(name: str, values: object) -> list[_Value]:
    if isinstance(values, Mapping):
        listed = [_Value(value, check_label(label)) for label, value in values.items()]
    elif isinstance(values, str) or not isinstance(values, Iterable):
        listed = [_Value(values)]
    else:
        listed = [
            _Value(each) for each in checks.items_of(name, values, MAX_CELLS, wanted="a list")
        ]
    if not listed:
        raise ValueError(f"{name} is empty, so the sweep would have no cells")
    return listed


def _error_in_cell(
    labels: dict[str, Label], error: Exception, *, could_skip: bool = False
) -> Exception:
    cell = ", ".join(f"{axis}={checks.shown(label)}" for axis, label in labels.items())
    message = f"in the cell {cell}: {error}" if cell else str(error)
    hint = f" ({checks.setting('skip_impossible', True)} leaves such cells out)" * could_skip
    return (TypeError if isinstance(error, TypeError) else ValueError)(message + hint)


def _solve(cells: list[Cell], settings: Settings, store: Store | None) -> None:
    with progress_bar(settings.progress if cells else False, len(cells), "solved") as advance:
        for cell in cells:
            cell.result = solve_fitting(cell.game)
            if store:
                store.save({cell: cell.result})
            advance(1)


def _job_for(cell: Cell, seed: int, wanted: int) -> Job:
    so_far = cell.result._frequencies if cell.result else None
    return Job(cell.game, seed, wanted, so_far if isinstance(so_far, Tally) else None)


@dataclasses.dataclass
class _Checkpoints:
    """Saves the jobs that have advanced, every few seconds and when the run ends or fails."""

    store: Store | None
    cells: dict[Job, Cell]  # those to be stored
    _unsaved: dict[Job, None] = dataclasses.field(default_factory=dict)
    _saved_at: float = dataclasses.field(default_factory=time.monotonic)

    def job_advanced(self, job: Job) -> None:
        if self.store and job in self.cells:
            self._unsaved[job] = None
        self.save_if_due()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._save()

    def __enter__(self) -> "_Checkpoints":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._save(_LAST_TRY_SECONDS if error else LOCK_SECONDS)
        except (OSError, ValueError) as failure:
            if error is None:
                raise
            if type(failure) is not type(error):
                error.add_note(f"the games since the last save are not stored: {failure}")
        else:
            if self.store and isinstance(error, KeyboardInterrupt):
                error.add_note(
                    f"the games so far are saved in {self.store.path}; "
                    "run the same sweep again to go on from there"
                )

    def _save(self, wait: float = LOCK_SECONDS) -> None:
        if self.store and self._unsaved:
            self.store.save({self.cells[job]: job.result() for job in self._unsaved}, wait)
        self._unsaved.clear()
        self._saved_at = time.monotonic()

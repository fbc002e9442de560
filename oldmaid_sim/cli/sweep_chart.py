"""The chart that `sweep --plot` draws, and what it and `--compare` need of a sweep."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import oldmaid_sim as om
from oldmaid_sim.analysis.cells import Cell
from oldmaid_sim.analysis.grid import Grid
from oldmaid_sim.analysis.sweep import grid_of

COLUMNS = ("mean_length", "median_length", "p90_length", "gap", "unfinished", "ends_within")


def check_chart(options: Namespace, varied: Sequence[str]) -> None:
    """Refuse a chart that can't be drawn before the run, and not after it."""
    if options.plot_column and not options.plot:
        raise ValueError("--plot-column needs --plot FILE")
    if options.plot_column == "ends_within" and options.minutes is None:
        raise ValueError("--plot-column ends_within needs --minutes and --seconds-per-draw")
    if options.plot and len(varied) > 2 and (options.plot_column or not options.compare):
        raise ValueError(
            f"--plot can show two varied options, and not {len(varied)}; "
            "vary fewer, or draw the effects of one with --compare"
        )


def check_cells(
    cells: Sequence[Cell], options: Namespace, varied: Sequence[str], compared: str
) -> None:
    """Likewise, refuse cells that can't be compared, or drawn side by side."""
    grid, outcomes = Grid(cells, 0), [cell.game._outcome for cell in cells]
    mixed = "--vary gives some games that have a loser and some that have a winner"
    if compared:
        pairs = grid.pairs(compared, grid.rows_with(compared, grid.labels[compared][0]))
        if not pairs:
            raise ValueError(f"--compare {compared} needs two cells that differ only in {compared}")
        if any(outcomes[base] != outcomes[variant] for base, variant in pairs):
            raise ValueError(
                f"{mixed}, which --compare {compared} cannot compare; leave it out, or use --seats"
            )
    elif not options.plot_column and _fits_panels(grid, varied) and len(set(outcomes)) > 1:
        raise ValueError(
            f"{mixed}, whose seats --plot cannot draw together; add --plot-column, "
            "or sweep each kind alone"
        )


def sweep_chart(
    runs: om.Sweep, options: Namespace, varied: Sequence[str], compared: str, pace: dict[str, Any]
) -> Any:
    across = _across(varied)
    if options.plot_column:
        return om.plot.trend(runs, options.plot_column, x=across, **pace)
    if compared:
        return om.plot.forest(runs.compare(compared))
    if not _fits_panels(grid_of(runs), varied):
        return om.plot.trend(runs, "gap", x=across)
    return om.plot.seat_panels(runs, by=across)[0]


def _across(varied: Sequence[str]) -> str:
    return "players" if "players" in varied else varied[0]


def _fits_panels(grid: Grid, varied: Sequence[str]) -> bool:
    return len(set(grid.labels[_across(varied)])) <= om.plot.seats.MOST_PANELS

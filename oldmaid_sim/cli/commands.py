"""What each command does. A function's name and docstring are the command's."""

import math
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd

import oldmaid_sim as om
from oldmaid_sim import checks
from oldmaid_sim.cli.messages import naming_flags, tell
from oldmaid_sim.cli.output import (
    check_outputs,
    named_file,
    save_chart,
    show_answer,
    show_result,
    show_table,
    write_all,
)
from oldmaid_sim.cli.sweep_chart import check_cells, check_chart, sweep_chart
from oldmaid_sim.cli.values import (
    assignments,
    game_and_grid,
    game_from,
    strategies_from,
    variant_of,
)
from oldmaid_sim.runs.exact import fits, solve_fitting
from oldmaid_sim.runs.grid import cells_of


def presets(options: Namespace) -> None:
    """List the named games."""
    for name, other_names, game in om.presets().to_numpy():
        print(f"{name:<20}{game}" + (f"\n{'':<20}also: {other_names}" if other_names else ""))


def run(options: Namespace) -> None:
    """Simulate a game and print its tables."""
    game = game_from(options)
    check_outputs(options)
    show_result(om.simulate(game, **_sampling(options)), options)


def exact(options: Namespace) -> None:
    """Solve a game of Old Maid exactly and print its tables."""
    game = game_from(options)
    check_outputs(options)
    show_result(om.exact(game, fractions=options.fractions, max_states=options.max_states), options)


def replay(options: Namespace) -> None:
    """Print one game of a run, move by move."""
    print(om.replay(game_from(options), options.index, rng=options.seed))


def sweep(options: Namespace) -> None:
    """Simulate every combination of some options, and write CSV."""
    typed = assignments("--vary", options.vary)
    game, grid = game_and_grid(options, typed)
    compared = options.compare and checks.one_of("--compare", options.compare, list(typed))
    pace = _pace(options)
    check_chart(options, list(typed))
    check_outputs(options)
    if compared or options.plot:
        cells, _ = cells_of(game, grid, options.engine, skip_impossible=options.skip_impossible)
        check_cells(cells, options, list(typed), compared)
    runs = om.sweep(
        game,
        grid,
        store=options.store,
        exact=options.exact,
        skip_impossible=options.skip_impossible,
        **_sampling(options),
    )
    for cell in runs.skipped.to_dict("records"):
        reason = cell.pop("reason")
        tell(f"skipped {', '.join(f'{k}={v}' for k, v in cell.items())}: {reason}")
    if compared:
        table = runs.compare(compared)
    else:
        table = runs.seats() if options.seats else runs.summary(**pace)

    def draw() -> None:
        if options.plot:
            save_chart(sweep_chart(runs, options, list(typed), compared, pace), options)

    write_all(draw, lambda: show_table(table.assign(seed=str(runs.seed)), options))


def compare(options: Namespace) -> None:
    """Measure what some variants change, and write CSV."""
    baseline = game_from(options)
    variants = {}
    for words in options.variant:
        changes = assignments("--variant", words)
        label = changes.pop("label", " ".join(words))
        if label in variants:
            raise ValueError(f"two variants have the label {checks.shown(label)}")
        variants[label] = variant_of(baseline, changes)
    check_outputs(options)

    def solved(game: om.Game) -> om.Game | om.Result:
        return solve_fitting(game) if options.exact and fits(game) else game

    sides = {label: solved(game) for label, game in variants.items()}
    table = om.compare(solved(baseline), sides, **_sampling(options))
    show_table(table.assign(source=table.attrs["source"]), options)


def report(options: Namespace) -> None:
    """Write a game up in Markdown, with charts and tables."""
    game, folder = game_from(options), named_file("--out", options.out)
    print(om.report(game, folder, overwrite=options.overwrite, **_sampling(options)))


def evening(options: Namespace) -> None:
    """Work out each player's losses in several rounds of Old Maid."""
    game, solve = game_from(options), not options.simulate
    check_outputs(options)
    night = om.evening(game, options.rounds, options.dealer, exact=solve, **_sampling(options))
    first = night.results[0]
    facts = {"rounds": night.rounds, "dealer": night.dealer, "games": first.games}
    show_answer(
        night, facts, first.seed, options, losses=night.losses, distribution=night.distribution
    )


def tournament(options: Namespace) -> None:
    """Play each strategy alone against a table of each, and name the best replies."""
    if options.strategy:
        raise ValueError("a tournament seats its own strategies; list them with --strategies")
    game = game_from(options)
    with naming_flags([]):  # a wrong strategy here is not the fault of --strategy
        entrants = strategies_from(game, options.strategies or ["patient,stubborn,greedy,random"])
    check_outputs(options)
    contest = om.tournament(game, entrants, **_sampling(options))

    def by_measure(table_of: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat({by: table_of(by) for by in contest._measures}, names=["by"])

    show_answer(
        contest,
        {"games": contest.games},
        contest.seed,
        options,
        scores=lambda: by_measure(lambda by: getattr(contest, by)()),
        best_replies=lambda: by_measure(contest.best_replies),
    )


def _pace(options: Namespace) -> dict[str, float]:
    """Checked before the run, and not after it."""
    minutes, seconds = options.minutes, options.seconds_per_draw
    if minutes is None and seconds is None:
        return {}
    if minutes is None or seconds is None:
        raise ValueError("--minutes and --seconds-per-draw go together; give both")
    return {
        "minutes": checks.real_number("--minutes", minutes, 0, math.inf),
        "seconds_per_draw": checks.real_number(
            "--seconds-per-draw", seconds, 0, math.inf, ends=False
        ),
    }


def _sampling(options: Namespace) -> dict[str, Any]:
    shared = {name: getattr(options, name) for name in ("games", "precision", "engine", "workers")}
    return {**shared, "rng": options.seed}

"""`compare`, which measures how each variant of a game differs from a baseline."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.game import Game, check_game, check_own_code
from oldmaid_sim.core.wording import steps_of, title_in_words, title_of
from oldmaid_sim.results.cells import check_label
from oldmaid_sim.results.comparison import (
    SECONDS_PER_DRAW,
    effects,
    effects_table,
    pace_note,
    steps_differ,
)
from oldmaid_sim.results.result import Result, paces_of, sources_of
from oldmaid_sim.results.statistics import check_confidence
from oldmaid_sim.run.scheduler import Job, Settings, check_playable, run_jobs
from oldmaid_sim.run.simulate import Rng, games_wanted, seed_from


def compare(
    baseline: Result | Game,
    variants: Mapping[Any, Result | Game],
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    confidence: float = 0.95,
    seconds_per_draw: float | Mapping[Any, float] | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Measure how each variant changes the seats' chances, the fairness and the mean length.

    Parameters
    ----------
    baseline : Result or game
        What the variants are compared with. Exact, simulated and observed results can be mixed.
    variants : mapping
        From label to result or game.
    games, rng, precision, engine, workers, executor, progress
        As for `simulate`, for whatever is given as a game.
    seconds_per_draw : float or mapping, optional
        Compare lengths in minutes. A mapping has a pace for "baseline" and for each label. Games
        whose steps differ, as draws and turns do, are always compared so, by default at 5 seconds.

    Returns
    -------
    DataFrame
        A row for each `variant`, `measure` and `seat`, with the `baseline`'s figure, the
        variant's `value`, the effect as `estimate`, `low` and `high`, its `p_value`, and
        `p_holm`, which allows for all the tests in the table. The measures are

        - "loss" or "win", for each seat; missing where only one table has the seat, and left
          out between a game with a loser and one with a winner;
        - "loss_vs_fair" or "win_vs_fair", that as a multiple of the fair share, if the tables
          differ in size;
        - "unfinished", for games that can be left unfinished;
        - "drawn" and "tied", if either side has such games and both recorded them; the first
          is "drawn (outcome)" if a counter has its name;
        - "gap", between the worst and best seats; its interval is conservative;
        - "mean_length", or with a pace "mean_minutes", and its "mean_length_ratio", the one
          effect that is not a difference;
        - "chips", for each seat of Ochse, and likewise each counter that both games have;
          a table counter has one row, with no seat.

        The gap, the lengths and the multiples of the fair share count finished games only.
        A measure that either side lacks has no row: observed games may lack lengths, and a game
        for one player has no gap, fair share, draws or ties.
        ``attrs["source"]`` gives the games, seeds and paces.

    Examples
    --------
    >>> base = om.OldMaid(players=3)
    >>> table = om.compare(om.exact(base), {"colour": base.replace(match="colour")}, rng=1)
    >>> table.set_index("measure").loc["mean_length_ratio", "estimate"].round(1).item()
    1.9
    """
    if not isinstance(variants, Mapping) or not variants:
        raise TypeError(
            "variants must map labels to results or games, as {'colour': game} does, "
            f"not {checks.shown(variants)}"
        )
    check_confidence(confidence)
    wanted, settings = games_wanted(games, precision), Settings(engine, workers, executor, progress)
    labels = [check_label(label) for label in variants]
    rules = [_game_of(baseline, "baseline", settings)]
    rules += [_game_of(each, f"variant {label!r}", settings) for label, each in variants.items()]
    check_own_code(rules)
    paces = []
    if seconds_per_draw is not None or steps_differ(rules):
        pace = SECONDS_PER_DRAW if seconds_per_draw is None else seconds_per_draw
        if isinstance(pace, Mapping) and "baseline" in variants:
            raise ValueError(
                "seconds_per_draw has 'baseline' for the baseline; rename that variant"
            )
        paces = paces_of(["baseline", *variants], pace)

    given = [baseline, *variants.values()]
    seed = seed_from(rng)
    work = [each if isinstance(each, Result) else Job(each, seed, wanted) for each in given]
    run_jobs([each for each in work if isinstance(each, Job)], settings)
    base, *results = [each.result() if isinstance(each, Job) else each for each in work]
    rows = [
        {"variant": label, **effect}
        for at, (label, result) in enumerate(zip(labels, results, strict=True), 1)
        for effect in effects(base, result, confidence, rules, paces and [paces[0], paces[at]])
    ]
    table = effects_table(rows, ["variant"])
    title = f"Compared with {title_of(base.game)}"
    table.attrs |= {
        "title": title,
        "words": {
            title: f"Compared with {title_in_words(base.game)}",
            "steps": "minutes" if paces else steps_of(rules),
        },
        "source": sources_of([base, *results]) + pace_note(rules, paces),
        "confidence": confidence,
    }
    return table


def _game_of(value: object, name: str, settings: Settings) -> Game:
    if isinstance(value, Result):
        return value.game
    if not isinstance(value, Game):
        raise TypeError(f"{name} must be a result or a game, not {checks.shown(value)}")
    check_playable(check_game(value, name), settings.engine)
    return value

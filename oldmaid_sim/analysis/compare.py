"""`compare`, which measures how each variant of a game differs from a baseline."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.game import Game, check_game, check_own_code
from oldmaid_sim.core.wording import steps_of, title_in_words, title_of
from oldmaid_sim.results.cells import check_label
from oldmaid_sim.results.comparison import check_comparable, effects, effects_table
from oldmaid_sim.results.result import Result, sources_of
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

    Returns
    -------
    DataFrame
        A row for each `variant`, `measure` and `seat`, with the `baseline`'s figure, the
        variant's `value`, the effect as `estimate`, `low` and `high`, its `p_value`, and
        `p_holm`, which allows for all the tests in the table. The measures are

        - "loss" or "win", for each seat; missing where only one table has the seat;
        - "loss_vs_fair" or "win_vs_fair", that as a multiple of the fair share, if the tables
          differ in size;
        - "unfinished", for games that can be left unfinished;
        - "drawn" and "tied", if either side has such games and both recorded them; the first
          is "drawn (outcome)" if a counter has its name;
        - "gap", between the worst and best seats; its interval is conservative;
        - "mean_length", and "mean_length_ratio", the one effect that is not a difference;
        - "chips", for each seat of Ochse, and likewise each counter that both games have;
          a table counter has one row, with no seat.

        The gap, the lengths and the multiples of the fair share count finished games only.
        A measure that either side lacks has no row: observed games may lack lengths, and a game
        for one player has no gap, fair share, draws or ties.
        ``attrs["source"]`` gives the games and seeds.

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
    base_game = _game_of(baseline, "baseline", settings)
    for label, variant in variants.items():
        check_comparable(base_game, _game_of(variant, f"variant {label!r}", settings), label)

    given = [baseline, *variants.values()]
    check_own_code(each.game if isinstance(each, Result) else each for each in given)

    seed = seed_from(rng)
    work = [each if isinstance(each, Result) else Job(each, seed, wanted) for each in given]
    run_jobs([each for each in work if isinstance(each, Job)], settings)
    base, *results = [each.result() if isinstance(each, Job) else each for each in work]
    rows = [
        {"variant": label, **effect}
        for label, result in zip(labels, results, strict=True)
        for effect in effects(base, result, confidence, [each.game for each in results])
    ]
    table = effects_table(rows, ["variant"])
    title = f"Compared with {title_of(base.game)}"
    table.attrs |= {
        "title": title,
        "words": {
            title: f"Compared with {title_in_words(base.game)}",
            "steps": steps_of([each.game for each in (base, *results)]),
        },
        "source": sources_of([base, *results]),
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

"""A variant's effect beside a baseline.

Different rules get independent random numbers, so each effect is a difference of independent
estimates. Its interval adds their margins in quadrature (Newcombe's method, or MOVER), which
suits the lopsided intervals of rare events, and exact numbers, whose margins are 0.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.game import Game, traits_of
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.core.wording import title_of
from oldmaid_sim.results.fairness import EXACT_ERROR, fairness_summary
from oldmaid_sim.results.result import (
    Result,
    fair_seats,
    frequencies_of,
    is_observed,
    unfinished_count,
)
from oldmaid_sim.results.summary import Summary, as_words
from oldmaid_sim.results.tables import has_lengths, length_summary, mean_scores, score_counts
from oldmaid_sim.stats.intervals import Interval, difference, normal_quantile, share_interval

EFFECT_COLUMNS = ["measure", "seat", "baseline", "value", "estimate", "low", "high", "p_value"]
RATIO = "mean_length_ratio"
# These measures leave out unfinished games.
FINISHED_ONLY = ("gap", "mean_length", RATIO, "loss_vs_fair", "win_vs_fair")
_TEST_LEVEL = 0.95
_ABSENT = Interval(math.nan, math.nan, math.nan)

Measures = dict[tuple[str, int | None], Interval]


def check_comparable(baseline: Game, variant: Game, label: object) -> None:
    if traits_of(baseline).outcome != traits_of(variant).outcome:
        raise ValueError(
            f"variant {label!r} ({title_of(variant)}) and the baseline ({title_of(baseline)}) "
            "cannot be compared: one has a loser and the other a winner"
        )


def effects(baseline: Result, variant: Result, confidence: float) -> Iterator[dict[str, Any]]:
    """A row of `EFFECT_COLUMNS` for each measure.

    A row has three more entries for `effects_table`: `tests` names its group for Holm's method,
    `left_out` has both sides' unfinished shares if the measure leaves those games out, and
    `position` says whether either side starts from given hands.
    """
    unfinished = [float(each.unfinished_share()["estimate"]) for each in (baseline, variant)]
    # People record only the games that finished.
    if observed := is_observed(baseline) or is_observed(variant):
        baseline, variant = map(_finished_games, (baseline, variant))
    seats = max(baseline.game.players, variant.game.players)
    resized = len(fair_seats(baseline)) != len(fair_seats(variant))
    capped = bool(traits_of(baseline.game).cap or traits_of(variant.game).cap)
    measured = partial(_measures, seats=seats, resized=resized, capped=capped)
    before, after = (measured(each, confidence) for each in (baseline, variant))
    # The p-values come from 95% intervals, so that they don't depend on `confidence`.
    to_test = [before, after]
    if confidence != _TEST_LEVEL:
        to_test = [measured(each, _TEST_LEVEL) for each in (baseline, variant)]
    sampled = baseline.games is not None or variant.games is not None
    scores = [count.name for count in score_counts(baseline.game)]
    for (measure, seat), old in before.items():
        if (new := after.get((measure, seat))) is None:  # Only the baseline has it.
            continue
        row = {
            "measure": measure,
            "seat": seat,
            "baseline": old.estimate,
            "value": new.estimate,
            "p_value": _p_value(difference(*(each[measure, seat] for each in to_test))),
            "position": traits_of(baseline.game).position or traits_of(variant.game).position,
            "left_out": unfinished if observed or measure in FINISHED_ONLY else [],
        }
        tests = measure if measure in scores else "outcome"
        yield {**row, **difference(old, new)._asdict(), "tests": tests if sampled else None}
        if measure == "mean_length":
            yield {**row, **_ratio(old, new)._asdict(), "measure": RATIO, "tests": None}


def effects_table(rows: list[dict[str, Any]], leading: list[str]) -> pd.DataFrame:
    """The rows as a table, with p-values adjusted within each group of tests."""
    table = pd.DataFrame(rows, columns=[*leading, *EFFECT_COLUMNS, "tests"])
    groups = table.pop("tests").where(table["p_value"].notna())
    adjusted = table["p_value"].to_numpy(float, copy=True)
    for tested in groups.groupby(groups).indices.values():
        adjusted[tested] = holm(adjusted[tested])
    ratios = np.flatnonzero(table["measure"] == RATIO)
    adjusted[ratios] = adjusted[ratios - 1]  # A ratio tests the same thing as its difference.
    # A chart needs the unfinished shares even when it is given only some of the rows.
    left_out: dict[str, list[list[Any]]] = {}
    for variant, row in zip(table["variant"], rows, strict=True):
        if any(row["left_out"]) and not row["seat"]:
            left_out.setdefault(row["measure"], []).append([str(variant), *row["left_out"]])
    table.attrs |= {"left_out": left_out, "position": any(row["position"] for row in rows)}
    return table.astype({"seat": "Int64"}).assign(p_holm=adjusted)


def comparison_summary(table: pd.DataFrame) -> Summary:
    """An `effects_table` in short, with a yes or no in place of its p-values."""
    shown = as_words(table.drop(columns=["p_value", "p_holm"]).assign(clear=table["p_holm"] < 0.05))
    notes = ["A change is clear if it stands out from noise, allowing for all the table's tests."]
    if table.attrs["left_out"]:
        notes.append("The gap and the mean length count finished games only.")
    shown = shown.rename(columns={"value": "with variant", "estimate": "change"})
    return Summary(table.attrs["title"], table.attrs["source"], shown, notes)


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def _finished_games(result: Result) -> Result:
    frequencies = frequencies_of(result)
    if not isinstance(frequencies, Tally) or not unfinished_count(result):
        return result
    if not frequencies.finished:
        raise ValueError("observed games are compared with finished ones, and none finished")
    return replace(result, _frequencies=replace(frequencies, games=frequencies.finished))


def _measures(
    result: Result, confidence: float, *, seats: int, resized: bool, capped: bool
) -> Measures:
    frequencies, players = frequencies_of(result), result.game.players
    outcome = traits_of(result.game).outcome
    shares = np.array(share_interval(frequencies, frequencies.seat, confidence), float).T
    measures: Measures = {}
    # Between table sizes, a seat's chance says little until it is set against the fair share.
    by_seat: dict[str, Array] = {outcome: shares}
    if resized:
        by_seat[f"{outcome}_vs_fair"] = multiples_of_fair(result, confidence)
    for name, rows in by_seat.items():
        for seat in range(seats):
            measures[name, seat] = Interval(*rows[seat]) if seat < players else _ABSENT
    if capped and not is_observed(result):
        unfinished = share_interval(frequencies, unfinished_count(result), confidence)
        measures["unfinished", None] = Interval(*map(float, unfinished))
    fairness = fairness_summary(result.game, frequencies, 0, confidence)
    measures["gap", None] = Interval(fairness["gap"], fairness["low"], fairness["high"])
    if has_lengths(frequencies):
        length = length_summary(frequencies, confidence)
        measures["mean_length", None] = Interval(
            *(float(length[name]) for name in ("mean", "low", "high"))
        )
    for count in score_counts(result.game):
        if count.name in frequencies.counts:
            scores = mean_scores(frequencies, count, confidence)
            measures |= {(count.name, seat): score for seat, score in enumerate(scores)}
    return measures


def multiples_of_fair(result: Result, confidence: float) -> Array:
    """Each seat's interval, divided by an equal share of the finished games."""
    if unfinished_count(result) == result.games:
        return np.full((result.game.players, 3), math.nan)
    frequencies = frequencies_of(_finished_games(result))
    shares = np.array(share_interval(frequencies, frequencies.seat, confidence), float).T
    return np.asarray(shares * len(fair_seats(result)))


def _ratio(old: Interval, new: Interval) -> Interval:
    with np.errstate(all="ignore"):  # A mean or a bound can be 0.
        return Interval(*np.exp(difference(Interval(*np.log(old)), Interval(*np.log(new)))))


def _p_value(effect: Interval) -> float:
    """Use the margin on the side of zero, so that the test agrees with the 95% interval."""
    margin = effect.estimate - effect.low if effect.estimate > 0 else effect.high - effect.estimate
    if margin == 0:
        return float(abs(effect.estimate) <= EXACT_ERROR)
    return math.erfc(abs(effect.estimate) / margin * normal_quantile(_TEST_LEVEL) / math.sqrt(2))

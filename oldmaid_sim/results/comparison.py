"""A variant's effect beside a baseline.

Different rules get independent random numbers, so each effect is a difference of independent
estimates. Its interval adds their margins in quadrature (Newcombe's method, or MOVER), which
suits the lopsided intervals of rare events, and exact numbers, whose margins are 0.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import BOUNDS, free_name, with_units
from oldmaid_sim.core.game import Count, Game
from oldmaid_sim.core.tally import Frequencies, Tally
from oldmaid_sim.core.wording import counted, listed
from oldmaid_sim.results.fairness import EXACT_ERROR, seat_gap
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import (
    Interval,
    check_confidence,
    clopper_pearson,
    difference,
    share_interval,
)
from oldmaid_sim.results.summary import Summary, as_words
from oldmaid_sim.results.tables import (
    draws_and_ties,
    has_lengths,
    length_summary,
    mean_scores,
    score_counts,
    table_mean,
)

EFFECT_COLUMNS = ["measure", "seat", "baseline", "value", "estimate", "low", "high", "p_value"]
RATIO = "mean_length_ratio"
MINUTES = "mean_minutes"
SECONDS_PER_DRAW = 5.0  # the pace that is assumed unless the user gives one
# These measures leave out unfinished games.
FINISHED_ONLY = ("gap", "mean_length", MINUTES, RATIO, "loss_vs_fair", "win_vs_fair")
_FURTHEST = 7.0  # Beyond this many standard errors, a confidence is too near 1 for a float.
_SHARES = ("loss", "win", "unfinished", "gap")
_ABSENT = Interval(math.nan, math.nan, math.nan)

Measure = Callable[[float], Interval]  # This gives the interval at any confidence.


def steps_differ(games: Iterable[Game]) -> bool:
    """Whether these games count their lengths in different units, such as draws and turns."""
    return len({game._traits.step for game in games}) > 1


def pace_note(games: Sequence[Game], paces: Sequence[float]) -> str:
    """The words to add to a comparison's source if its lengths are in minutes."""
    each = dict.fromkeys(
        f"{counted(pace, 'second')} a {game._traits.step} in {game._traits.name}"
        for game, pace in zip(games, paces, strict=False)
    )
    return f"; minutes at {listed(each)}" if each else ""


def effects(
    baseline: Result,
    variant: Result,
    confidence: float,
    others: Sequence[Game] = (),
    paces: Sequence[float] = (),
) -> Iterator[dict[str, Any]]:
    """A row of `EFFECT_COLUMNS` for each measure. `others` are the other games in the same table.

    With the two sides' `paces`, lengths are in minutes. A game with a loser has no measure by seat
    in common with one that has a winner.

    A row has more entries for `effects_table`: `tested` says whether Holm's method counts it,
    `share` whether the measure is a share, `left_out` has both sides' unfinished shares if the
    measure leaves those games out, and `position` says whether either side starts from given hands.
    """
    check_confidence(confidence)
    unfinished = [float(each.unfinished_share()["estimate"]) for each in (baseline, variant)]
    # People record only the games that ended with one winner or loser.
    if observed := baseline._is_observed or variant._is_observed:
        baseline, variant = map(_decided_games, (baseline, variant))
    seats = max(baseline.game.players, variant.game.players)
    resized = len(baseline._fair_seats) != len(variant._fair_seats)
    capped = bool(baseline.game._traits.cap or variant.game._traits.cap)
    endings = {
        ending: free_name(ending, baseline.game, variant.game, *others)
        for each in (baseline, variant)
        for ending, games in draws_and_ties(each.game, each._frequencies).items()
        if games
    }
    scales = [pace / 60 for pace in paces] or [1, 1]
    before, after, before_to_test, after_to_test = (
        _measures(each, seats, resized, capped, endings, share, scale)
        for share in (_share, _share_to_test)
        for each, scale in zip((baseline, variant), scales, strict=True)
    )
    sampled = baseline.games is not None or variant.games is not None
    for measure, seat in before:
        if (measure, seat) not in after:  # Only the baseline has it.
            continue
        old, new = before[measure, seat](confidence), after[measure, seat](confidence)
        row = {
            "measure": measure,
            "seat": seat,
            "baseline": old.estimate,
            "value": new.estimate,
            "p_value": _p_value(before_to_test[measure, seat], after_to_test[measure, seat]),
            "share": measure in (*_SHARES, *endings.values()),
            "position": baseline.game._traits.position or variant.game._traits.position,
            "left_out": unfinished if observed or measure in FINISHED_ONLY else [],
        }
        if paces and measure == "mean_length":
            row["measure"] = free_name(MINUTES, baseline.game, variant.game, *others)
        yield {**row, **difference(old, new)._asdict(), "tested": sampled}
        if measure == "mean_length":
            yield {**row, **_ratio(old, new)._asdict(), "measure": RATIO, "tested": False}


def effects_table(rows: list[dict[str, Any]], leading: list[str]) -> pd.DataFrame:
    """The rows as a table, with p-values adjusted for all of its tests."""
    table = pd.DataFrame(rows, columns=[*leading, *EFFECT_COLUMNS])
    adjusted = table["p_value"].to_numpy(float, copy=True)
    tested = np.array([row["tested"] for row in rows], bool) & ~np.isnan(adjusted)
    adjusted[tested] = holm(adjusted[tested])
    ratios = np.flatnonzero(table["measure"] == RATIO)
    adjusted[ratios] = adjusted[ratios - 1]  # A ratio tests the same thing as its difference.
    # A chart needs the unfinished shares even when it is given only some of the rows.
    left_out: dict[str, list[list[Any]]] = {}
    for variant, row in zip(table["variant"], rows, strict=True):
        if any(row["left_out"]) and not row["seat"]:
            left_out.setdefault(row["measure"], []).append([str(variant), *row["left_out"]])
    table.attrs |= {"left_out": left_out, "position": any(row["position"] for row in rows)}
    table = table.astype({"seat": "Int64"}).assign(p_holm=adjusted)
    for measure, share in {row["measure"]: row["share"] for row in rows}.items():
        sides, change = ("share", "points") if share else ("number", "number")
        sides = "points" if measure == "gap" else sides
        units = dict.fromkeys(BOUNDS, "ratio" if measure == RATIO else change)
        with_units(table, {"baseline": sides, "value": sides, **units}, measure)
    p_values = {"p_value": "p_value", "p_holm": "p_value"}
    return with_units(table, dict.fromkeys(leading, "label") | p_values)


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


def _decided_games(result: Result) -> Result:
    tally = result._frequencies
    if tally.shared:
        raise ValueError("observed games name one seat each, so can't be compared with shared ones")
    if not isinstance(tally, Tally) or not (tally.unfinished or tally.drawn):
        return result
    if not (games := tally.finished - tally.drawn):
        why = "all were drawn" if tally.drawn else "none finished"
        raise ValueError(f"observed games are compared with finished ones, and {why}")
    length = np.zeros(1, np.int64) if tally.drawn else tally.length  # Draws' lengths are mixed in.
    return replace(result, _frequencies=replace(tally, games=games, drawn=0, length=length))


def _measures(
    result: Result,
    seats: int,
    resized: bool,
    capped: bool,
    endings: dict[str, str],
    share: Callable[..., Interval],
    length_scale: float,
) -> dict[tuple[str, int | None], Measure]:
    game, frequencies = result.game, result._frequencies
    outcome = game._traits.outcome
    by_seat: dict[str, list[Measure]] = {
        outcome: [partial(share, frequencies, weight, 1) for weight in frequencies.seat]
    }
    # Between table sizes, a seat's chance says little until it is set against the fair share.
    if resized and game.players > 1:
        by_seat[f"{outcome}_vs_fair"] = [
            partial(share, *each, len(result._fair_seats)) for each in _parts_of_all(frequencies)
        ]
    measures: dict[tuple[str, int | None], Measure] = {
        (name, seat): shares[seat] if seat < len(shares) else lambda _: _ABSENT
        for name, shares in by_seat.items()
        for seat in range(seats)
    }
    if capped and not result._is_observed:
        measures["unfinished", None] = partial(
            share, frequencies, result._frequencies.unfinished, 1
        )
    for ending, games in draws_and_ties(game, frequencies).items():
        if ending in endings:
            measures[endings[ending], None] = partial(share, frequencies, games, 1)
    if game.players > 1:
        measures["gap", None] = partial(seat_gap, game, frequencies)
    if has_lengths(frequencies):
        measures["mean_length", None] = partial(_mean_length, frequencies, length_scale)
    for count in score_counts(game):
        for seat in range(len(frequencies.counts.get(count.name, ()))):
            measures[count.name, seat] = partial(_mean_score, frequencies, count, seat)
    for name in game._table_counter_names:
        if name in frequencies.counts:
            measures[name, None] = partial(table_mean, frequencies, name)
    return measures


def _share(frequencies: Frequencies, weight: Any, times: int, confidence: float) -> Interval:
    interval = share_interval(frequencies, weight, confidence)
    return Interval(*(times * float(each) for each in interval))


def _share_to_test(frequencies: Frequencies, weight: Any, times: int, level: float) -> Interval:
    if not isinstance(frequencies, Tally):
        return Interval(*[times * float(weight)] * 3)
    return Interval(
        *(times * each for each in clopper_pearson(weight, frequencies.games, 1 - level))
    )


def _mean_length(frequencies: Frequencies, scale: float, confidence: float) -> Interval:
    length = length_summary(frequencies, confidence)
    return Interval(*(scale * float(length[name]) for name in ("mean", "low", "high")))


def _mean_score(frequencies: Frequencies, count: Count, seat: int, confidence: float) -> Interval:
    alone = replace(frequencies, counts={count.name: frequencies.counts[count.name][seat:][:1]})
    return mean_scores(alone, count, confidence)[0]


def multiples_of_fair(result: Result, confidence: float) -> Array:
    """Each seat's interval, divided by the mean of the contending seats' chances."""
    times = len(result._fair_seats)
    rows = [_share(*each, times, confidence) for each in _parts_of_all(result._frequencies)]
    return np.array(rows or [_ABSENT] * result.game.players)


def _parts_of_all(frequencies: Frequencies) -> list[tuple[Frequencies, Any]]:
    """Each seat's wins, or losses, as a sample and a count in it. It is empty if there are none.

    The sample is all seats' wins. Those that one game shares are not independent, so the sample
    is shrunk by the most that this could add to the variance of the seat's part of it.
    """
    if not isinstance(frequencies, Tally):
        return [(frequencies, weight) for weight in frequencies.seat]
    if not (whole := int(frequencies.seat.sum())):
        return []
    companions = (len(frequencies.seat) - 1) * frequencies.sharers / whole  # of a win, at most
    parts: list[tuple[Frequencies, Any]] = []
    for count in frequencies.seat:
        inflation = 1 + companions * count / (whole - count) if companions else 1
        size = math.ceil(whole / inflation)
        parts.append((replace(frequencies, games=size), count * (size / whole)))
    return parts


def _ratio(old: Interval, new: Interval) -> Interval:
    with np.errstate(all="ignore"):  # A mean or a bound can be 0.
        return Interval(*np.exp(difference(Interval(*np.log(old)), Interval(*np.log(new)))))


def _p_value(old: Measure, new: Measure) -> float:
    """One minus the confidence at which the change's interval just reaches 0.

    Scaling the 95% margin instead would overstate the evidence from few games, and from a gap.
    """
    from scipy.optimize import brentq

    @cache
    def change_and_margin(z: float) -> tuple[float, float]:
        confidence = math.erf(z / math.sqrt(2))
        change, low, high = difference(old(confidence), new(confidence))
        return abs(change), change - low if change > 0 else high - change

    def clearance(z: float) -> float:
        change, margin = change_and_margin(z)
        return change - margin - EXACT_ERROR

    change, margin = change_and_margin(_FURTHEST)
    if math.isnan(change + margin):
        return math.nan
    if clearance(_FURTHEST) > 0:
        z = _FURTHEST * change / margin if margin else math.inf
    else:
        z = brentq(clearance, 1e-6, _FURTHEST, xtol=1e-5) if clearance(1e-6) > 0 else 0
    return math.erfc(z / math.sqrt(2))

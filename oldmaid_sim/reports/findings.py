"""Sentences about one result, which claim no more than its games support."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from oldmaid_sim.core.game import Game
from oldmaid_sim.core.wording import counted, listed, plural
from oldmaid_sim.results.fairness import EXACT_ERROR, extreme_seats
from oldmaid_sim.results.formatting import decimals_for, format_number, half_width
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import Interval, normal_quantile
from oldmaid_sim.results.tables import has_lengths, shares_by_seat

Names = Sequence[str] | None

VERBS = {"loss": "lose", "win": "win"}
_MOST_NAMED = 4


def rounded(estimate: float, low: float, high: float, *, unit: str = "share") -> str:
    """An estimate for a sentence, with one decimal if its interval supports that."""
    (decimals,) = decimals_for([half_width(low, high, unit)])
    text = format_number(float(estimate), unit, min(decimals, 1))
    return "under 0.1" if text == "0.0" and estimate > EXACT_ERROR else text


def span(texts: Iterable[str]) -> str:
    """The first and last of some numbers in order, as in "3 to 5", or just "3"."""
    first, *rest = texts
    return f"{first} to {rest[-1]}" if rest and rest[-1] != first else first


def duration(steps: float, pace: float) -> str:
    """A rough time, since the pace is only an assumption."""
    seconds = steps * pace
    unit, size = ("second", 1) if seconds < 90 else ("minute", 60)
    if seconds >= 7200:
        unit, size = "hour", 3600
    amount = float(f"{seconds / size:.2g}")
    return counted(int(amount) if amount.is_integer() else amount, unit)


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def seat_name(game: Game, seat: int, names: Names = None) -> str:
    if names:
        return names[seat]
    return "the dealer" if seat == 0 and not game._traits.position else f"seat {seat}"


def seat_numbering(game: Game, names: Names = None) -> str:
    players = f" In that order, the players are {listed(names)}." if names else ""
    if game._traits.position:
        return f"The seats are numbered clockwise from 0.{players}"
    return f"Seat 0 deals, and numbers rise clockwise.{players}"


def who(result: Result, names: Names = None, opening: str = "") -> str:
    """Say which seats lose or win most and least often, if the games separate any."""
    traits, frequencies = result.game._traits, result._frequencies
    if not frequencies.seat.any():
        return f"The games say nothing about which seat {VERBS[traits.outcome]}s most."
    verb, exact = VERBS[traits.outcome], result.games is None
    table = shares_by_seat(frequencies, frequencies.seat, 0.95)[["estimate", "low", "high"]]

    def shares(seats: list[int]) -> str:
        return span(rounded(*row) for row in sorted(table.loc[seats].to_numpy(float).tolist()))

    def group(seats: list[int], end: str) -> str:
        each = (seat_name(result.game, seat, names) for seat in seats)
        named = listed(each, "and" if exact else "or")
        if len(seats) > _MOST_NAMED:
            named = f"{'' if exact else 'one of '}{len(seats)} seats"
        ending = "" if exact and seats[1:] else "s"
        return f"{named} {verb}{ending} {end} ({shares(seats)} of games{' each' * bool(seats[1:])})"

    worst, best = extreme_seats(result.game, frequencies)
    most, least = (worst, best) if traits.outcome == "loss" else (best, worst)
    if worst:
        text = f"{opening}{group(most, 'most')}, and {group(least, 'least')}"
        return f"{text}." if names and len(most) <= _MOST_NAMED else sentence(text)
    if exact:
        return sentence(
            f"{opening}every seat in play {verb}s {shares(result._fair_seats)} of games"
        )
    return sentence(
        f"{opening}no seat clearly {verb}s more than another: their shares of the "
        f"{counted(result.games or 0, 'game')} are {shares(result._fair_seats)}"
    )


def how_fair(result: Result) -> str:
    """Say how far apart the seats are. A position is not meant to be fair, so has no verdict."""
    traits, fairness = result.game._traits, result.fairness()
    if math.isnan(fairness["gap"]):
        return f"A higher {traits.cap_option}, or other rules, might let some games finish."
    gap, low, high, verdict = fairness[["gap", "low", "high", "verdict"]]
    among = " in the games that finish" if "unfinished" in fairness else ""
    seats = f"the worst and best seats{among}"
    if extreme_seats(result.game, result._frequencies).worst:
        text = f"{seats} are {rounded(gap, low, high, unit='points')} percentage points apart"
        if result.games:
            ends = span(rounded(end, low, high, unit="points") for end in (low, high))
            text += f" (95% interval {ends})"
    elif result.games:
        text = f"{seats} are at most {math.ceil(1000 * high) / 10} percentage points apart"
        verdict = "fair" if verdict == "fair" else "undecided"
    else:
        text = "the seats in play have exactly equal chances"
    if traits.position:
        return sentence(f"from this position, {text}")
    return {
        "fair": f"The game is fair to within 1 point: {text}.",
        "unfair": f"The game is not fair: {text}.",
        "undecided": f"It would take more games to call the game fair or unfair: {text}.",
    }[verdict]


def how_long(result: Result, pace: float) -> str:
    if not (has_lengths(result._frequencies) and result._frequencies.seat.any()):
        return ""
    traits, length = result.game._traits, result.length()
    subject = "a real game" if result._is_observed else "a game"
    subject = f"the rest of {subject}" if traits.position else subject
    return sentence(
        f"{subject}{' that finishes' if length['unfinished'] else ''} takes "
        f"{rounded(*length.iloc[:3], unit='number')} {plural(traits.step)} on average, "
        f"which is about {duration(float(length['mean']), pace)} if a {traits.step} takes "
        f"{counted(pace, 'second')}"
    )


def how_many_unfinished(result: Result) -> str:
    share, traits = result.unfinished_share(), result.game._traits
    if not share["estimate"]:
        return ""
    return (
        f"Of the {counted(result.games or 0, 'game')}, {int(share['count']):,} "
        f"({rounded(*share.iloc[:3])}) had not finished after "
        f"{counted(traits.cap or 0, traits.step)}, and were stopped."
    )


def how_odd_card_matters(records: pd.DataFrame) -> str:
    if not (effect := odd_card_effect(records)):
        return "No seat started both with one and without, so the games don't show its effect."
    without, (change, low, high) = effect
    ends = span(rounded(end, low, high, unit="points") for end in (low, high))
    size = f"{rounded(change, low, high, unit='points')} points (95% interval {ends})"
    if low <= 0 <= high:
        return f"Starting with one makes no clear difference to the average seat: {size}."
    return (
        f"The average seat loses {rounded(without + change, low, high)} of the games that it "
        f"starts with one, and {rounded(without, low, high)} of the others, a difference of {size}."
    )


def odd_card_effect(records: pd.DataFrame) -> tuple[float, Interval] | None:
    """The average seat's chance of losing without an odd card, and what starting with one adds.

    Each seat is compared with itself, since the seats with more cards hold an odd one more often.
    """
    holds = records.filter(regex=r"^holds_odd_\d+$").to_numpy(bool)
    seats = np.flatnonzero(holds.any(axis=0) & ~holds.all(axis=0))
    if not seats.size:
        return None
    starts = np.stack([~holds[:, seats], holds[:, seats]])  # by kind of start, game and seat
    lost = records[["loser"]].to_numpy() == seats
    games, losses = starts.sum(axis=1, keepdims=True), (starts & lost).sum(axis=1, keepdims=True)
    without, holding = (losses / games).mean(axis=(1, 2))
    # One game moves every seat's shares at once, so its errors are added before they are squared.
    errors = starts * (lost - losses / games) / np.sqrt(games * np.maximum(games - 1, 1))
    variance = ((errors[1] - errors[0]).sum(axis=1) ** 2).sum()
    # Wilson's term keeps the margin wide where a share rests on few games. It is doubled, since
    # the shares of two players move as one.
    z = normal_quantile(0.95)
    margin = z * math.sqrt(variance + 2 * ((z / 2 / games) ** 2).sum()) / seats.size
    change = holding - without
    return without, Interval(change, max(change - margin, -1), min(change + margin, 1))

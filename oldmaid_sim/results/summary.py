"""A result in words and small tables, as plain text or HTML."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim._util.words import counted, plural
from oldmaid_sim.core.game import Game, traits_of
from oldmaid_sim.core.tally import Frequencies, Observed, Tally
from oldmaid_sim.core.wording import title_of
from oldmaid_sim.output.markup import html_block
from oldmaid_sim.output.result_file import Parts
from oldmaid_sim.results.fairness import fairness_summary
from oldmaid_sim.results.tables import has_lengths, length_summary, overall_shares, seat_tables

BRACKETS = "; 95% intervals in brackets"


@dataclass(frozen=True)
class Summary:
    title: str
    source: str
    seats: pd.DataFrame  # of text
    findings: list[str]


class Summarised:
    """Shown by its summary, at a prompt and in a notebook."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        return as_html(self._summary())


def seat_labels(players: int, names: Sequence[str] | None, dealer: str = "dealer") -> list[str]:
    labels = [f"{seat} {names[seat]}" if names else str(seat) for seat in range(players)]
    return [f"{labels[0]} ({dealer})", *labels[1:]]


def source_of(result: Parts) -> str:
    if isinstance(result.frequencies, Observed):
        return counted(result.frequencies.games, "observed game")
    if not isinstance(result.frequencies, Tally):
        return "exact solution"
    return f"{counted(result.frequencies.games, 'game')}, seed {result.seed}"


def summarise(result: Parts) -> Summary:
    game, frequencies = result.game, result.frequencies
    exact = not isinstance(frequencies, Tally)
    words = {count.name: count.words for count in traits_of(game).counts}
    shares = {
        traits_of(game).outcome,
        *(count.name for count in traits_of(game).counts if count.kind == "seat"),
    }
    columns = {"seat": seat_labels(game.players, names_in(frequencies))}
    for name, table in seat_tables(game, frequencies).items():
        style = ".3%" if name in shares else ".4f"
        columns[words.get(name, name)] = [
            with_interval(row, style, exact) for _, row in table.iterrows()
        ]
    findings = [_length_in_words(game, frequencies)] if has_lengths(frequencies) else []
    findings.append(_fairness_in_words(game, frequencies))
    source = source_of(result)
    if isinstance(frequencies, Observed):
        if frequencies.blank_rows:
            findings.append(f"Left out: {counted(frequencies.blank_rows, 'blank row')}.")
        source += BRACKETS
    elif isinstance(frequencies, Tally):
        words["unfinished"] = (
            f"unfinished after {counted(traits_of(game).cap or 0, traits_of(game).step)}"
        )
        for name, share in overall_shares(game, frequencies).items():
            count = f"{int(share['count']):,} of {counted(frequencies.games, 'game')}"
            findings.append(
                f"{words[name].capitalize()}: {count}, {with_interval(share, '.3%', exact)}."
            )
        source += f", {result.engine} engine{BRACKETS}"
    return Summary(title_of(game), source, pd.DataFrame(columns), findings)


def names_in(frequencies: Frequencies) -> tuple[str, ...] | None:
    return frequencies.names if isinstance(frequencies, Observed) else None


def as_text(summary: Summary) -> str:
    widths = [summary.seats[name].str.len().max() + 2 for name in summary.seats]
    table = summary.seats.to_string(index=False, col_space=widths)
    return "\n".join([summary.title, summary.source, "", table, "", *summary.findings])


def as_html(summary: Summary) -> str:
    heading = f"<p><b>{html.escape(summary.title)}</b><br>{html.escape(summary.source)}</p>"
    findings = "<br>".join(map(html.escape, summary.findings))
    return html_block(f"{heading}{summary.seats.to_html(index=False, border=0)}<p>{findings}</p>")


def with_interval(row: Any, style: str, exact: bool, value: str = "estimate") -> str:
    text = format(float(row[value]), style)
    if isinstance(row[value], Fraction) and 1 < row[value].denominator < 10**20:
        return f"{row[value]} = {text}"
    if exact or math.isnan(row["low"]):
        return text
    return f"{text} [{row['low']:{style}}, {row['high']:{style}}]"


def unfinished_note(table: pd.DataFrame) -> str:
    """The line to print under a table of mean lengths and gaps, if they leave out any games."""
    if "unfinished" not in table or not table["unfinished"].any():
        return ""
    return (
        "The mean length and the gap count finished games only; "
        f"up to {_percent(table['unfinished'].max())} of a row's games were unfinished."
    )


def _among_finished(frequencies: Frequencies) -> str:
    if not isinstance(frequencies, Tally) or frequencies.finished == frequencies.games:
        return ""
    unfinished = 1 - frequencies.finished / frequencies.games
    return f" in finished games ({_percent(unfinished)} were unfinished)"


def _percent(share: float) -> str:
    """A share that is not 0 or 1 is never rounded to either."""
    digits = 3 if share < 0.99 else 12
    return np.format_float_positional(100 * share, digits, fractional=False, trim="-") + "%"


def _length_in_words(game: Game, frequencies: Frequencies) -> str:
    length, exact = length_summary(frequencies, 0.95), not isinstance(frequencies, Tally)
    if length["unfinished"] == 1:
        return "Length: no game finished."
    beyond = "unbounded" if exact else "past the cap"
    quantiles = ", ".join(
        f"{words} {beyond if math.isinf(length[name]) else format(length[name], ',.0f')}"
        for name, words in (("median", "median"), ("p99", "99th percentile"), ("max", "longest"))
    )
    mean = with_interval(length, ".3f", exact, "mean")
    among = _among_finished(frequencies)
    if isinstance(frequencies, Tally) and frequencies.timed < frequencies.games:
        among = f" in the {counted(frequencies.timed, 'game')} with a length"
    return f"Length: mean {mean} {plural(traits_of(game).step)}{among}; {quantiles}."


def _fairness_in_words(game: Game, frequencies: Frequencies) -> str:
    fairness, exact = (
        fairness_summary(game, frequencies, 0.01, 0.95),
        not isinstance(frequencies, Tally),
    )
    if fairness["worst_seat"] is None:
        return "Fairness: undecided, since no game finished."
    verdict = (
        f"Fairness: {fairness['verdict']} at a tolerance of 1 point{_among_finished(frequencies)}"
    )
    if fairness["gap"] < 1e-9:
        return f"{verdict}; the seats are level."
    points = {name: 100 * fairness[name] for name in ("gap", "low", "high")}
    gap = with_interval(points, ".3f", exact, "gap")
    names = names_in(frequencies) or [f"seat {seat}" for seat in range(game.players)]
    worst, best = names[fairness["worst_seat"]], names[fairness["best_seat"]]
    return f"{verdict}; {worst} does worst and {best} best, {gap} points apart."

"""A result in words and small tables, as plain text or HTML."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.analysis.fairness import fairness_summary
from oldmaid_sim.analysis.length import has_lengths, length_summary
from oldmaid_sim.analysis.markup import html_block
from oldmaid_sim.analysis.result_file import Parts
from oldmaid_sim.analysis.tables import overall_shares, seat_tables
from oldmaid_sim.core.figures import Figures, Observed, Tally
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.naming import title_of
from oldmaid_sim.words import counted, plural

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
    if isinstance(result.figures, Observed):
        return counted(result.figures.games, "observed game")
    if not isinstance(result.figures, Tally):
        return "exact solution"
    return f"{counted(result.figures.games, 'game')}, seed {result.seed}"


def summarise(result: Parts) -> Summary:
    game, figures = result.game, result.figures
    exact = not isinstance(figures, Tally)
    words = {count.name: count.words for count in game._counts}
    shares = {game._outcome, *(count.name for count in game._counts if count.kind == "seat")}
    columns = {"seat": seat_labels(game.players, names_in(figures))}
    for name, table in seat_tables(game, figures).items():
        style = ".3%" if name in shares else ".4f"
        columns[words.get(name, name)] = [
            with_interval(row, style, exact) for _, row in table.iterrows()
        ]
    findings = [_length_in_words(game, figures)] if has_lengths(figures) else []
    findings.append(_fairness_in_words(game, figures))
    source = source_of(result)
    if isinstance(figures, Observed):
        if figures.blank_rows:
            findings.append(f"Left out: {counted(figures.blank_rows, 'blank row')}.")
        source += BRACKETS
    elif isinstance(figures, Tally):
        words["unfinished"] = f"unfinished after {counted(game._cap or 0, game._step)}"
        for name, share in overall_shares(game, figures).items():
            count = f"{int(share['count']):,} of {counted(figures.games, 'game')}"
            findings.append(
                f"{words[name].capitalize()}: {count}, {with_interval(share, '.3%', exact)}."
            )
        source += f", {result.engine} engine{BRACKETS}"
    return Summary(title_of(game), source, pd.DataFrame(columns), findings)


def names_in(figures: Figures) -> tuple[str, ...] | None:
    return figures.names if isinstance(figures, Observed) else None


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


def _among_finished(figures: Figures) -> str:
    if not isinstance(figures, Tally) or figures.finished == figures.games:
        return ""
    unfinished = 1 - figures.finished / figures.games
    return f" in finished games ({_percent(unfinished)} were unfinished)"


def _percent(share: float) -> str:
    """A share that is not 0 or 1 is never rounded to either."""
    digits = 3 if share < 0.99 else 12
    return np.format_float_positional(100 * share, digits, fractional=False, trim="-") + "%"


def _length_in_words(game: Game, figures: Figures) -> str:
    length, exact = length_summary(figures, 0.95), not isinstance(figures, Tally)
    if length["unfinished"] == 1:
        return "Length: no game finished."
    beyond = "unbounded" if exact else "past the cap"
    quantiles = ", ".join(
        f"{words} {beyond if math.isinf(length[name]) else format(length[name], ',.0f')}"
        for name, words in (("median", "median"), ("p99", "99th percentile"), ("max", "longest"))
    )
    mean = with_interval(length, ".3f", exact, "mean")
    among = _among_finished(figures)
    if isinstance(figures, Tally) and figures.timed < figures.games:
        among = f" in the {counted(figures.timed, 'game')} with a length"
    return f"Length: mean {mean} {plural(game._step)}{among}; {quantiles}."


def _fairness_in_words(game: Game, figures: Figures) -> str:
    fairness, exact = fairness_summary(game, figures, 0.01, 0.95), not isinstance(figures, Tally)
    if fairness["worst_seat"] is None:
        return "Fairness: undecided, since no game finished."
    verdict = f"Fairness: {fairness['verdict']} at a tolerance of 1 point{_among_finished(figures)}"
    if fairness["gap"] < 1e-9:
        return f"{verdict}; the seats are level."
    points = {name: 100 * fairness[name] for name in ("gap", "low", "high")}
    gap = with_interval(points, ".3f", exact, "gap")
    names = names_in(figures) or [f"seat {seat}" for seat in range(game.players)]
    worst, best = names[fairness["worst_seat"]], names[fairness["best_seat"]]
    return f"{verdict}; {worst} does worst and {best} best, {gap} points apart."

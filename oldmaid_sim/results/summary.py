"""What is shown for a result at a prompt or in a notebook: a small table and a few sentences."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oldmaid_sim.core.columns import unit_of
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import CounterSums, Frequencies, Observed, Tally
from oldmaid_sim.core.wording import counted, plural, title_of
from oldmaid_sim.results.fairness import extreme_seats, extremes_in_words, fairness_summary
from oldmaid_sim.results.formatting import format_interval, format_intervals, html_block, table_text
from oldmaid_sim.results.saved import Parts
from oldmaid_sim.results.tables import has_lengths, length_summary, overall_shares, seat_tables

BRACKETS = "; 95% intervals in brackets"


@dataclass(frozen=True)
class Summary:
    title: str
    source: str
    table: pd.DataFrame  # Every entry is text.
    findings: list[str]


class Summarised:
    """A base for objects that display as a `Summary`."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        return as_html(self._summary())


def as_words(table: pd.DataFrame, labels: Iterable[str] = ()) -> pd.DataFrame:
    """A table with the headings and the cells that `format_table` would give it.

    The columns in `labels` are never rounded.
    """
    units = ({"gap": "points"} if "gap" in table else {}) | dict.fromkeys(labels, "label")
    headings, *rows = zip(*table_text(table, units), strict=True)
    return pd.DataFrame(rows, columns=list(headings))


def seat_labels(players: int, names: Sequence[str] | None, dealer: str = "dealer") -> list[str]:
    """Each seat's number and name. Seat 0 is marked with the word `dealer`, unless it is empty."""
    labels = [f"{seat} {names[seat]}" if names else str(seat) for seat in range(players)]
    return [f"{labels[0]} ({dealer})", *labels[1:]] if dealer else labels


def source_of(result: Parts) -> str:
    """Where a result's numbers come from, for a heading or a caption."""
    if isinstance(result.frequencies, Observed):
        return counted(result.frequencies.games, "observed game")
    if not isinstance(result.frequencies, Tally):
        return "exact solution" + model_note([result.game])
    games = counted(result.frequencies.games, "game")
    return f"{games}, seed {result.seed}{model_note([result.game])}"


def model_note(games: Sequence[Game]) -> str:
    """The words to add to a source if any of these games is a position with unseen cards."""
    unseen = any(game._traits.unseen_cards for game in games)
    return ", under a model of the unseen cards" if unseen else ""


def summarise(result: Parts, names: Sequence[str] | None) -> Summary:
    game, frequencies, traits = result.game, result.frequencies, result.game._traits
    words = {count.name: count.words for count in traits.counts}
    columns = {"seat": seat_labels(game.players, names, "" if traits.position else "dealer")}
    for name, table in seat_tables(game, frequencies).items():
        unit = unit_of(table, "estimate")
        columns[words.get(name, name)] = format_intervals(table.to_numpy().tolist(), unit)
    findings = [_length_in_words(game, frequencies)] if has_lengths(frequencies) else []
    findings.append(_seats_in_words(game, frequencies, names))
    source = source_of(result)
    if isinstance(frequencies, Observed):
        findings += _observed_notes(game, frequencies)
        return Summary(title_of(game), source + BRACKETS, pd.DataFrame(columns), findings)
    if isinstance(frequencies, Tally):
        words["unfinished"] = f"unfinished after {counted(traits.cap or 0, traits.step)}"
        for name, share in overall_shares(game, frequencies).items():
            count = f"{int(share['count']):,} of {counted(frequencies.games, 'game')}"
            interval = format_interval(share["estimate"], share["low"], share["high"])
            findings.append(f"{words[name].capitalize()}: {count}, {interval}.")
        findings += [
            f"The counter {name!r} was 0 for every seat in every game."
            for name in game._counter_names
            if not any(CounterSums(*row).squares for row in frequencies.counts[name])
        ]
        source += f", {result.engine} engine{BRACKETS}"
    if traits.unseen_cards:
        findings.append(
            "Model: every arrangement of the unseen cards that gives no hand a pair is taken to "
            "be equally likely."
        )
    return Summary(title_of(game), source, pd.DataFrame(columns), findings)


def as_text(summary: Summary) -> str:
    widths = [max(map(len, column)) + 2 for _, column in summary.table.items()]
    table = summary.table.to_string(index=False, col_space=widths)
    return "\n".join([summary.title, summary.source, "", table, "", *summary.findings]).rstrip()


def as_html(summary: Summary) -> str:
    heading = f"<p><b>{html.escape(summary.title)}</b><br>{html.escape(summary.source)}</p>"
    findings = "<br>".join(map(html.escape, summary.findings))
    return html_block(f"{heading}{summary.table.to_html(index=False, border=0)}<p>{findings}</p>")


def unfinished_note(table: pd.DataFrame) -> str:
    """The line to print under a table of mean lengths and gaps, if they leave out any games."""
    if "unfinished" not in table or not table["unfinished"].any():
        return ""
    return (
        "The mean length and the gap count finished games only; "
        f"up to {_percent(table['unfinished'].max())} of a row's games were unfinished."
    )


def _observed_notes(game: Game, frequencies: Observed) -> list[str]:
    notes = []
    if frequencies.names and not (frequencies.dealer_known or game._traits.position):
        notes.append(
            f"Assumed: {frequencies.names[0]} dealt every game. "
            "If the deal moved, give observed() dealers=..."
        )
    if rows := frequencies.blank_rows:
        notes.append(
            f"Left out: {counted(rows, 'blank row')} or unrecorded game{'s' * (rows > 1)}."
        )
    return notes


def _among_finished(frequencies: Frequencies) -> str:
    if not isinstance(frequencies, Tally) or not frequencies.unfinished:
        return ""
    unfinished = frequencies.unfinished / frequencies.games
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
    mean = format_interval(length["mean"], length["low"], length["high"], "number")
    among = _among_finished(frequencies)
    if isinstance(frequencies, Tally) and frequencies.timed < frequencies.games:
        among = f" in the {counted(frequencies.timed, 'game')} with a length"
    return f"Length: mean {mean} {plural(game._traits.step)}{among}; {quantiles}."


def _seats_in_words(game: Game, frequencies: Frequencies, names: Sequence[str] | None) -> str:
    fairness = fairness_summary(game, frequencies, 0.01, 0.95)
    position, among = game._traits.position, _among_finished(frequencies)
    if math.isnan(fairness["gap"]):
        return "No game finished." if position else "Fairness: undecided, since no game finished."
    claim, verdict = extremes_in_words(game, frequencies, names), fairness["verdict"]
    if extreme_seats(game, frequencies).worst:
        gap = format_interval(fairness["gap"], fairness["low"], fairness["high"], "points")
        claim += f", {gap} points apart"
    if position:  # Hands that are already dealt are not meant to be equal.
        return f"From this position{among}, {claim}."
    return f"Fairness: {verdict} at a tolerance of 1 point{among}; {claim}."

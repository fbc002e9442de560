"""What is shown for a result at a prompt or in a notebook: a small table and a few sentences."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oldmaid_sim.core.columns import unit_of
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import CounterSums, Observed, Tally
from oldmaid_sim.core.wording import counted, title_of
from oldmaid_sim.results.findings import Findings, RealFindings
from oldmaid_sim.results.formatting import format_intervals, html_block, table_text
from oldmaid_sim.results.saved import Parts
from oldmaid_sim.results.tables import seat_tables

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
    if game.players == 1:
        columns.clear()
    for name, table in seat_tables(game, frequencies).items():
        unit = unit_of(table, "estimate")
        columns[words.get(name, name)] = format_intervals(table.to_numpy().tolist(), unit)
    said = Findings(game, frequencies, names, in_full=True)
    findings = [said.how_long(), said.who(), said.how_fair(), said.how_many_unfinished()]
    findings += [*said.other_endings(), *said.table_counters()]
    source = source_of(result)
    if isinstance(frequencies, Tally):
        findings += [
            f"The counter {name!r} was 0{' for every seat' * (game.players > 1)} in every game."
            for name in game._counter_names
            if not any(CounterSums(*row).squares for row in frequencies.counts[name])
        ]
        source += f", {result.engine} engine{BRACKETS}"
    findings.append(said.unseen_cards())
    return Summary(title_of(game), source, pd.DataFrame(columns), list(filter(None, findings)))


def summarise_real(seen: Parts, theory: Parts | str, pace: float | None = None) -> Summary:
    """Real games beside their theory, or the reason for having none. Two findings lead."""
    game, counts = seen.game, seen.frequencies
    assert isinstance(counts, Observed)
    said = RealFindings(game, counts, theory if isinstance(theory, str) else theory.frequencies)
    seats = seat_labels(game.players, counts.names, "" if game._traits.position else "dealer")
    columns = {
        heading: [f"{games:,}" if column.dtype.kind == "i" else f"{games:,.1f}" for games in column]
        for heading, column in said.counts().items()
    }
    source = source_of(seen)
    if said.theory and not isinstance(theory, str):
        how = "simulated in " * isinstance(theory.frequencies, Tally)
        source += f"; theory: {how}{source_of(theory)}"
    findings = [said.fit(), said.unfairness(), *said.details(pace)]
    if any("[" in each for each in findings):
        findings.append("Square brackets hold 95% intervals.")
    return Summary(title_of(game), source, pd.DataFrame({"seat": seats} | columns), findings)


def as_text(summary: Summary) -> str:
    # A heading of several words needs room, or it runs into the one before.
    widths = [
        max(*map(len, column), len(str(name)) * (str(name).count(" ") > 2)) + 2
        for name, column in summary.table.items()
    ]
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


def _percent(share: float) -> str:
    """A share that is not 0 or 1 is never rounded to either."""
    digits = 3 if share < 0.99 else 12
    return np.format_float_positional(100 * share, digits, fractional=False, trim="-") + "%"

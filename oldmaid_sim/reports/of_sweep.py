"""The report of a sweep, which opens with what each varied option changes."""

import math
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from oldmaid_sim import plot
from oldmaid_sim.core.wording import counted, listed, plural, title_in_words
from oldmaid_sim.plot.sweeps import with_seats
from oldmaid_sim.reports.page import Page, chart_files, file_stems
from oldmaid_sim.results.cells import GAME
from oldmaid_sim.results.effects import Effects, figure, percent, points, varied_options
from oldmaid_sim.results.findings import VERBS, seat_numbering, sentence, span
from oldmaid_sim.results.statistics import Interval
from oldmaid_sim.results.sweep import Sweep, _endings, _in_words

Pace = float | Mapping[str, float]

_MOST_ROWS = 60
_MOST_PANELS = 9
_MOST_LEFT_OUT = 4
# For each measure of a finding, its column in a sweep's summary and its chart's title.
_TRENDS = {
    "won": ("won", "Games won"),
    "gap": ("gap", "Gap between the seats"),
    "seconds": ("mean_length", "Mean length"),
}
_CHARTS = ["won", "gap", "mean_length", "seats"]


def sweep_page(
    whole: Sweep,
    pace: Pace,
    *,
    focus: str | None = None,
    title: str | None = None,
    minutes: float | None = None,
) -> Page:
    """The report of a sweep in which at least two cells have results."""
    cells = whole._grid.cells
    runs = Sweep([cell for cell in cells if cell.result], whole.seed)
    paces = [each for cell, each in zip(cells, whole._paces(pace), strict=True) if cell.result]
    effects = Effects(runs._grid, paces, focus=focus, minutes=minutes)
    grid, options = runs._grid, effects.options
    games = [cell.game for cell in grid.cells]
    subject = title_in_words(*games)
    if GAME in options:
        labels = list(dict.fromkeys(grid.in_words(GAME)))
        subject = f"{listed(labels) if len(labels) <= 4 else counted(len(labels), 'game')} compared"
    values = "; ".join(_values(runs, name) for name in options if name != GAME)
    page = Page(title or ": ".join(filter(None, [subject, values])))
    if GAME in options:
        page.table(_at_a_glance(runs, effects, minutes), 1)
    for paragraph in filter(
        None, [*effects.paragraphs(beside_table=GAME in options), _left_out(whole)]
    ):
        page.paragraph(paragraph)
    unrecorded = sum(math.isnan(_endings(cell).get("tied", 0)) for cell in grid.cells)
    page.paragraph(
        _paces_in_words(runs, paces),
        f"Source: {grid.source()}.",
        "These findings allow for chance: at least 19 such studies in 20 would have no fluke."
        * any(cell.wanted for cell in grid.cells),
        f"Ties were not recorded for {counted(unrecorded, 'variant')}." * bool(unrecorded),
    )
    page.csv("summary", whole.summary())
    if any(game.players > 1 for game in games):
        page.csv("seats", whole.seats())
    _charts(page, runs, effects, paces)
    page.heading("The rules")
    _rules(page, runs, effects)
    _all_figures(page, runs, effects, minutes)
    return page


def file_names(runs: Sweep) -> list[str]:
    """Every file that a sweep's report may have, so that a clash is found before a long run."""
    stems = file_stems(varied_options(runs._grid)).values()
    charts = [f"{chart}_by_{stem}" for chart in _CHARTS for stem in stems]
    return ["summary.csv", "seats.csv", *chart_files(charts)]


def _headings(runs: Sweep, options: Sequence[str]) -> str:
    grid = runs._grid
    return listed("table size" if n == "players" else grid.heading(n).lower() for n in options)


def _values(runs: Sweep, option: str) -> str:
    """An option's values in a few words, for the page's title."""
    grid = runs._grid
    if option == "players":
        return f"{span(map(str, sorted(cell.game.players for cell in grid.cells)))} players"
    values = list(dict.fromkeys(grid.in_words(option)))
    return listed(values, "or") if len(values) <= 3 else f"by {_headings(runs, [option])}"


def _names(runs: Sweep, options: Sequence[str]) -> list[str]:
    """Each cell's values of some options, in words."""
    columns = [runs._grid.in_words(option) for option in options]
    return [", ".join(column[row] for column in columns) for row in range(len(runs))]


def _at_a_glance(runs: Sweep, effects: Effects, minutes: float | None) -> pd.DataFrame:
    """A row for each of several games, in units that they share."""
    table = pd.DataFrame({"game": _names(runs, effects.options)})
    facts = effects.facts
    table["minutes"] = [figure(Interval(*(end / 60 for end in f.seconds))) for f in facts]
    if any(f.seats for f in facts):
        table["fairness"] = [f.verdict or "unclear" * bool(f.seats) for f in facts]
        table["best seat's edge per 100 games"] = [points(f.gap) for f in facts]
    headings = {"won": "won", "unfinished": "unfinished", "drawn": "drawn", "tied": "tied"}
    if minutes is not None:
        headings = {"in_time": f"ends within {counted(minutes, 'minute')}"} | headings
    for measure, heading in headings.items():
        shares = [getattr(f, measure) for f in facts]
        if measure == "in_time" or any(share.estimate > 0 for share in shares):
            table[heading] = ["none" if s.estimate == 0 else percent(s) or "–" for s in shares]
    return table[:_MOST_ROWS]


def _left_out(whole: Sweep) -> str:
    """Name what has no figures, and say why."""
    said = []
    for row in whole.skipped.to_dict("records"):
        reason = row.pop("reason")
        labels = (
            str(label)
            if name == GAME
            else f"{label} {name}"
            if name == "players"
            else f"{name} {label}"
            for name, label in row.items()
        )
        said.append(f"{', '.join(labels)}, because {reason}")
    names = _names(whole, varied_options(whole._grid))
    cells = zip(names, whole._grid.cells, strict=True)
    said += [f"{name}, which has no games yet" for name, cell in cells if not cell.result]
    more = [f"and {len(said) - _MOST_LEFT_OUT:,} more"] * (len(said) > _MOST_LEFT_OUT)
    return f"Left out: {'; '.join([*said[:_MOST_LEFT_OUT], *more])}." if said else ""


def _paces_in_words(runs: Sweep, paces: Sequence[float]) -> str:
    steps = [
        f"a {cell.game._traits.step} takes {counted(pace, 'second')}"
        for cell, pace in zip(runs._grid.cells, paces, strict=True)
    ]
    if len(set(steps)) > 1:
        names = runs._grid.in_words(GAME)
        steps = [f"{step} in {name}" for step, name in zip(steps, names, strict=True)]
    return f"Times assume that {listed(dict.fromkeys(steps))}."


def _rules(page: Page, runs: Sweep, effects: Effects) -> None:
    """Give each game's rules, and the sentences in which each option's values differ from them."""
    grid = runs._grid
    kinds = grid.in_words(GAME) if GAME in effects.options else [""] * len(runs)
    for row in [kinds.index(kind) for kind in dict.fromkeys(kinds)][:_MOST_PANELS]:
        page.paragraph(f"These are the rules {effects.setting(row)}:")
        page.paragraph(grid.cells[row].game.describe())
    for option in effects.options:
        rows = max(effects.groups(option), key=len, default=[])
        if option not in ("players", GAME) and 0 < len(rows) <= _MOST_PANELS:
            first, *others = (list(grid.cells[row].game._rule_sentences()) for row in rows)
            for row, rules in zip(rows[1:], others, strict=True):
                if new := " ".join(rule for rule in rules if rule not in first):
                    where = sentence(effects.setting(row, [option]))[:-1]
                    page.paragraph(f"{where}, the rules say: “{new}”")


def _charts(page: Page, runs: Sweep, effects: Effects, paces: Sequence[float]) -> None:
    """Chart each effect that matters, once, with its findings as the caption."""
    options, stems = effects.options, file_stems(effects.options)
    drawn = set()
    for option, found in effects.by_option.items():
        other = next((name for name in options if name != option), option)
        shown = [name for name in options if name in (option, other)]
        charts = {}
        for finding in found:
            key = finding.measure, *shown
            if finding.size and finding.measure in _TRENDS and key not in drawn:
                drawn.add(key)
                charts[finding.measure] = finding.rows[0]
        who = [f for f in effects.fairness if f.measure == "seats" and option == options[0]]
        if charts or who:
            page.heading(runs._grid.heading(option))
        for measure, row in charts.items():
            text = " ".join(f.text for f in found if f.measure in (measure, "summary"))
            _trend(
                page, *_slice(runs, effects, shown, row), shown, measure, stems[option], text, paces
            )
        for finding in who:
            text = " ".join(f.text for f in [finding, *effects.endings()])
            _seats(page, runs, effects, finding.rows[0], shown, stems[option], text)


def _slice(
    runs: Sweep, effects: Effects, free: Sequence[str], row: int
) -> tuple[Sweep, list[int], str]:
    """The cells that differ from a row only in `free`, their rows, and a sentence to say so."""
    held = [option for option in effects.options if option not in free]
    names = _names(runs, held)
    rows = [each for each in range(len(runs)) if names[each] == names[row]]
    note = f" The chart is for “{names[row]}”." if held else ""
    return Sweep([runs._grid.cells[each] for each in rows], runs.seed), rows, note


def _varied(runs: Sweep, options: Sequence[str]) -> list[str]:
    return [name for name in options if len(set(runs._grid.labels.get(name, ()))) > 1]


def _columns(runs: Sweep, measure: str) -> list[str]:
    """The summary's columns for a measure and its bounds."""
    column = runs._column_name(measure) if measure in ("won", "drawn", "tied") else measure
    stem = "length" if column == "mean_length" else column
    return [column, f"{stem}_low", f"{stem}_high"]


def _title(words: str, runs: Sweep) -> str:
    return f"{words}: {title_in_words(*(cell.game for cell in runs._grid.cells))}"


def _trend(
    page: Page,
    runs: Sweep,
    rows: list[int],
    note: str,
    shown: list[str],
    measure: str,
    stem: str,
    text: str,
    paces: Sequence[float],
) -> None:
    name, words = _TRENDS[measure]
    column, *bounds = _columns(runs, name)
    shown = _varied(runs, shown)
    title = _title(f"{words}, by {_headings(runs, shown)}", runs)
    pace = None
    if measure == "seconds" and GAME in shown:
        labels = runs._grid.labels[GAME]
        pace = {label: paces[row] for label, row in zip(labels, rows, strict=True)}
    ax = plot.trend(runs, column, *shown, title=title, seconds_per_draw=pace)
    data = runs.summary()[[*shown, "games", column, *bounds]]
    page.chart(f"{name}_by_{stem}", ax, title, text + note, data)


def _seats(
    page: Page, whole: Sweep, effects: Effects, row: int, shown: list[str], stem: str, text: str
) -> None:
    """Each seat's chance in bars, or as a heatmap if there are too many table sizes for those."""
    many = len(set(whole._grid.labels[shown[0]])) > _MOST_PANELS
    runs, rows, note = _slice(whole, effects, shown[:1] if many else shown, row)
    runs = with_seats("report", runs)
    if not (shown := _varied(runs, shown)) or (many and shown != ["players"]):
        return
    seats, on_phone = runs.seats(), None
    verbs = listed((f"{VERBS[outcome]}s" for outcome in seats["outcome"].unique()), "or")
    title = _title(f"Who {verbs}, by {_headings(runs, shown)}", runs)
    if many:
        ax = plot.seat_heatmap(runs, relative=False, title=title)
        text += " Where there are colours, red is worse than a fair share, and blue better."
        on_phone = _chances(whole, effects, rows, shown)
    else:
        ax = plot.seat_panels(runs, shown[0], title=title)[0]
    page.chart(f"seats_by_{stem}", ax, title, text + note, seats, on_phone)


def _chances(
    runs: Sweep, effects: Effects, rows: Iterable[int], options: Sequence[str]
) -> pd.DataFrame:
    """Each seat's plain chance, in a table that is narrow enough for a phone."""
    names, table = _names(runs, options), []
    for row in rows:
        game, seats = runs._grid.cells[row].game, effects.facts[row].seats
        shares = (f"{seats[s].estimate if s in seats else 0:.0%}" for s in range(game.players))
        if seats:
            table.append([names[row], f"{VERBS[game._traits.outcome]}s {', '.join(shares)}"])
    return pd.DataFrame(table, columns=[_headings(runs, options), "each seat in turn, from seat 0"])


def _all_figures(page: Page, runs: Sweep, effects: Effects, minutes: float | None) -> None:
    grid, options = runs._grid, effects.options
    cells, summary = grid.cells[:_MOST_ROWS], runs.summary()[:_MOST_ROWS]
    seated = [cell.game for cell in cells if cell.game.players > 1]
    numbers = [*_columns(runs, "gap") * bool(seated), *runs._ending_columns()]
    numbers += [*_columns(runs, "mean_length"), *(means := runs._table_counter_columns())]
    numbers += ["unfinished"] if summary["unfinished"].any() else []
    table = _in_words(runs, summary[[*grid.labels, *numbers]], cells).iloc[:, len(grid.labels) :]
    heading, names = _headings(runs, options), _names(runs, options)[:_MOST_ROWS]
    table.insert(0, heading, names, allow_duplicates=True)
    steps = [cell.game._traits.step for cell in cells]
    if len(set(steps)) > 1:
        table.insert(table.shape[1], "length counts each", steps, allow_duplicates=True)
    if minutes is not None and GAME not in options:
        shares = [percent(facts.in_time) for facts in effects.facts[:_MOST_ROWS]]
        table[f"ends within {counted(minutes, 'minute')}"] = shares
    page.heading("All the figures")
    page.table(table)
    page.paragraph(
        "The gap is the difference between the chances of the luckiest and unluckiest seats, in "
        "percentage points." * bool(seated),
        f"Lengths are in {plural(steps[0])}." * (len(set(steps)) == 1),
        "Each counter is given as its mean for a game." * bool(means),
        "" if summary["exact"].all() else "Brackets hold 95% intervals, each taken by itself.",
        f"These are the first {_MOST_ROWS}; summary.csv has them all." * (len(runs) > _MOST_ROWS),
    )
    if len(chances := _chances(runs, effects, range(len(cells)), options)):
        page.table(chances, 2)
        page.paragraph(
            seat_numbering(seated[0]),
            "These are shares of the finished games, and seats.csv has intervals.",
        )

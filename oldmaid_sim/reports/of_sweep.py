"""The report of a sweep, which says what each varied option changes."""

import math
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from oldmaid_sim import plot
from oldmaid_sim.core.wording import counted, listed, steps_of, title_in_words
from oldmaid_sim.plot.comparisons import are_clear
from oldmaid_sim.plot.sweeps import with_seats
from oldmaid_sim.reports.page import Page, chart_files, file_stems
from oldmaid_sim.results.cells import GAME
from oldmaid_sim.results.comparison import RATIO
from oldmaid_sim.results.fairness import EXACT_ERROR
from oldmaid_sim.results.findings import (
    VERBS,
    duration,
    rounded,
    seat_name,
    seat_numbering,
    sentence,
    span,
)
from oldmaid_sim.results.summary import unfinished_note
from oldmaid_sim.results.sweep import Sweep, _endings, _in_words

_MOST_FINDINGS = 5
_MOST_ROWS = 60  # of a table, or of a chart that has a row for each variant
_MOST_PANELS = 9
# The measures that a report follows, as a chart's title and as a sentence names them.
_MEASURES = {
    "won": ("Games won", "how often the game is won"),
    "gap": ("Gap between the seats", "the gap"),
    "mean_length": ("Mean length", "a game's mean length"),
}
_OTHERWISE = ", with no clear change otherwise"
_CHARTS = [*_MEASURES, "seats", "seat_changes"]


def sweep_page(whole: Sweep, pace: float) -> Page:
    """The report of a sweep in which at least two cells have results."""
    runs = Sweep([cell for cell in whole._grid.cells if cell.result], whole.seed)
    grid, options = runs._grid, varied_options(runs)
    games = [cell.game for cell in grid.cells]
    changes = {option: _what_changes(runs, option, options, pace) for option in options}
    page = Page(f"{title_in_words(*games)}: {'; '.join(_values(runs, name) for name in options)}")
    found = [
        sentence(f"{subject} {clause}")
        for subject, *clauses in changes.values()
        for clause in (clauses if 2 * len(options) < _MOST_FINDINGS else ["; it ".join(clauses)])
    ]
    seated = [game for game in games if game.players > 1]
    overview = [_overview(runs, options) if seated else "", _how_often_won(runs)]
    page.bullets([*[*filter(None, overview), *found][:_MOST_FINDINGS], *_other_endings(runs)])
    unfinished = unfinished_note(runs.summary())
    left_out = len(whole) - len(runs) + len(whole.skipped)
    page.paragraph(
        "The gap is the difference between the chances of the worst seat and the best, in "
        "percentage points." * bool(seated),
        seat_numbering((seated or games)[0]),
        f"Times assume that a {games[0]._traits.step} takes {counted(pace, 'second')}.",
        f"Source: {grid.source()}.",
        unfinished if seated else unfinished.replace("and the gap count", "counts"),
        f"Left out as impossible or not yet played: {counted(left_out, 'variant')}."
        * bool(left_out),
    )
    page.heading("The rules")
    page.paragraph(f"These are the rules of the first variant ({_variants(runs, options)[0]}):")
    page.paragraph(games[0].describe())
    page.csv("summary", whole.summary())
    if seated:
        page.csv("seats", whole.seats())
    across = options[0]
    for option in options:
        page.heading(grid.heading(option))
        subject, *clauses = changes[option]
        shown = list(dict.fromkeys([across, option]))
        part, held = _part(runs, shown, options)
        has_seats = "gap" in _measures(part)
        if len(options) > 2 or (len(options) == 2 and not has_seats):
            page.paragraph(sentence(f"{subject} {'; it '.join(clauses)}"))
        _other_rules(page, _part(runs, [option], options)[0], option)
        if all(len(set(part._grid.labels.get(name, ()))) > 1 for name in shown):
            name = file_stems(options)[option]
            if option != across or len(options) == 1:
                _trends(page, part, shown, name, held, pace)
            if has_seats:
                draw = _seats if option == across else _seat_changes
                draw(page, with_seats("report", part), option, name, held)
    _all_variants(page, runs, options, pace)
    return page


def file_names(runs: Sweep) -> list[str]:
    """Every file that a sweep's report may have, so that a clash is found before a long run."""
    stems = file_stems(varied_options(runs)).values()
    charts = [f"{chart}_by_{stem}" for chart in _CHARTS for stem in stems]
    return ["summary.csv", "seats.csv", *chart_files(charts)]


def varied_options(runs: Sweep) -> list[str]:
    """The columns that tell the cells apart. The first one goes across the charts."""
    grid = runs._grid
    axes = {axis for cell in grid.cells for axis in cell.axes}
    varied = [name for name, labels in grid.labels.items() if len(set(labels)) > 1]
    options = [name for name in varied if name in axes]
    for name in varied:  # A store may hold several sweeps, which differ in other options too.
        distinct = set(zip(*(grid.labels[option] for option in options), strict=True))
        if name not in options and len(distinct) < len(runs):
            options.append(name)
    return sorted(options, key=lambda name: (name != "players", -len(set(grid.labels[name]))))


def _headings(runs: Sweep, options: Sequence[str]) -> str:
    grid = runs._grid
    return listed("table size" if n == "players" else grid.heading(n).lower() for n in options)


def _values(runs: Sweep, option: str) -> str:
    """An option's values in a few words, for the page's title."""
    grid = runs._grid
    if option == "players":
        return f"{span(map(str, sorted(cell.game.players for cell in grid.cells)))} players"
    values = list(dict.fromkeys(grid.in_words(option)))
    if option == GAME:
        return f"{len(values)} games compared"
    return listed(values, "or") if len(values) <= 3 else f"by {_headings(runs, [option])}"


def _other_rules(page: Page, runs: Sweep, option: str) -> None:
    """Quote the sentences in which each value's rules differ from those of the first."""
    grid = runs._grid
    if option == "players" or option not in grid.labels or len(runs) > _MOST_PANELS:
        return
    first, *others = (list(cell.game._rule_sentences()) for cell in grid.cells)
    for value, rules in zip(grid.in_words(option)[1:], others, strict=True):
        if new := [rule for rule in rules if rule not in first]:
            page.paragraph(f"With “{value}”, the rules say: “{' '.join(new)}”")


def _variants(runs: Sweep, options: Sequence[str]) -> list[str]:
    """Each cell's values of some options, in words."""
    columns = [runs._grid.in_words(option) for option in options]
    return [", ".join(column[row] for column in columns) for row in range(len(runs))]


def _part(runs: Sweep, free: Sequence[str], options: Sequence[str]) -> tuple[Sweep, str]:
    """The first of the largest sets of cells that differ only in `free`, and what they share."""
    grid, held = runs._grid, [option for option in options if option not in free]
    groups = defaultdict(list)
    for row in range(len(runs)):
        groups[tuple(grid.labels[option][row] for option in held)].append(row)
    rows = max(groups.values(), key=len)
    return Sweep([grid.cells[row] for row in rows], runs.seed), _variants(runs, held)[rows[0]]


def _comparison(runs: Sweep, option: str) -> pd.DataFrame | None:
    try:
        return runs.compare(option)
    except ValueError:  # No two cells differ in this alone, or only some games have a loser.
        return None


def _measures(runs: Sweep) -> list[str]:
    """The measures that at least two variants have."""
    alone = sum(cell.game.players == 1 for cell in runs._grid.cells)
    return ["won"] * (alone > 1) + ["gap"] * (len(runs) - alone > 1) + ["mean_length"]


def _columns(runs: Sweep, measure: str) -> list[str]:
    """The summary's columns for a measure and its bounds."""
    column = runs._column_name(measure) if measure in ("won", "drawn", "tied") else measure
    stem = "length" if column == "mean_length" else column
    return [column, f"{stem}_low", f"{stem}_high"]


def _shares(runs: Sweep, ending: str) -> str:
    """The least and greatest share of games that end in some way, or "" if none is known."""
    table = pd.DataFrame(runs._ending_columns()).reindex(columns=_columns(runs, ending)).dropna()
    return span(rounded(*row) for row in sorted(table.to_numpy().tolist())) if len(table) else ""


def _how_often_won(runs: Sweep) -> str:
    mixed = any(cell.game.players > 1 for cell in runs._grid.cells)
    opening = "With one player" if mixed else f"Over the {len(runs)} variants"
    won = _shares(runs, "won")
    return f"{opening}, the game is won {won} of the time." if won else ""


def _other_endings(runs: Sweep) -> list[str]:
    """The drawn and tied shares, which belong wherever the seats' chances are."""
    words = {"drawn": "Drawn, with no winner or loser", "tied": "With a tie to break"}
    said = [
        f"{words[ending]}: {shares} of a variant's games."
        for ending in words
        if (shares := _shares(runs, ending))
    ]
    if unknown := sum(math.isnan(_endings(cell).get("tied", 0)) for cell in runs._grid.cells):
        said.append(f"Ties were not recorded for {counted(unknown, 'variant')}.")
    return said


def _overview(whole: Sweep, options: Sequence[str]) -> str:
    runs = with_seats("report", whole)
    variants = counted(len(runs), "variant") + " for several players" * (len(runs) < len(whole))
    if dealt := sum(cell.game._traits.position for cell in runs._grid.cells):
        return f"In {dealt} of the {variants}, play starts from hands that are given."
    # These intervals hold for all variants at once, so that no verdict is a fluke.
    verdicts = runs.summary(confidence=1 - 0.05 / len(runs))["verdict"].tolist()
    said = zip(_variants(whole, options), whole._grid.cells, strict=True)
    names = [name for name, cell in said if cell.game.players > 1]
    fair = [name for name, verdict in zip(names, verdicts, strict=True) if verdict == "fair"]
    parts = {
        "clearly unfair, with a gap of over 1 point between the worst seat and the best": "unfair",
        "fair to within 1 point" + (f" ({'; '.join(fair)})" if len(fair) <= 3 else ""): "fair",
        "too close to call fair or unfair without more games": "undecided",
    }
    counts = {words: verdicts.count(verdict) for words, verdict in parts.items()}
    clauses = [f"{n} {'is' if n == 1 else 'are'} {words}" for words, n in counts.items() if n]
    return f"Of the {variants}, {'; '.join(clauses)}."


def _what_changes(runs: Sweep, option: str, options: Sequence[str], pace: float) -> list[str]:
    """A subject, and then a clause about each measure."""
    values = list(dict.fromkeys(runs._grid.in_words(option)))
    table = _comparison(runs, option) if len(values) == 2 and len(options) > 1 else None
    if table is not None and _clear_rows(table, "gap")[1]:
        subject = f"changing from “{values[0]}” to “{values[1]}”"
        cases = "at {} table sizes" if {*options} - {option} == {"players"} else "in {} cases"
        return [subject, _paired_gaps(table, cases), _paired_lengths(table, cases)]
    part, held = _part(runs, [option], options)
    subject = f"{f'with “{held}”, ' if held else ''}the choice of {_headings(runs, [option])}"
    if len(part) < 2:
        return [subject, "cannot be judged, since no two variants differ in that alone"]
    return [subject, *(_range(part, [option], measure, pace) for measure in _measures(part))]


def _range(runs: Sweep, options: Sequence[str], measure: str, pace: float) -> str:
    """A clause about a measure's least and greatest values, if they clearly differ."""
    column, low, high = _columns(runs, measure)
    table = runs.summary(confidence=1 - 0.05 / len(runs)).assign(said=_variants(runs, options))
    table = table.dropna(subset=column).sort_values(column, kind="stable")
    what = _MEASURES[measure][1]
    what += " in finished games" if table["unfinished"].any() and measure != "won" else ""
    if len(table) < 2:
        return f"has an unknown effect on {what}, since too few games finished"
    if table[low].max() <= table[high].min() + EXACT_ERROR:
        return f"makes no {'' if table['exact'].all() else 'clear '}difference to {what}"

    def end(row: "pd.Series[float]") -> str:
        value = row[column], row[low], row[high]
        if measure == "won":
            return f"{rounded(*value)} ({row['said']})"
        if measure == "gap":
            return f"{rounded(*value, unit='points')} points ({row['said']})"
        steps = steps_of([cell.game for cell in runs._grid.cells])
        time = duration(row[column], pace)
        return f"{rounded(*value, unit='number')} {steps} ({row['said']}; about {time})"

    return f"affects {what}, which ranges from {end(table.iloc[0])} to {end(table.iloc[-1])}"


def _clear_rows(table: pd.DataFrame, measure: str) -> tuple[pd.DataFrame, int]:
    """The comparisons of a measure that show a clear change, and how many were made."""
    rows = table[(table["measure"] == measure) & table["estimate"].notna()]
    moved = (rows["estimate"] - (measure == RATIO)).abs() > EXACT_ERROR
    return rows[are_clear(rows) & moved], len(rows)


def _in_cases(clear: int, made: int, cases: str) -> str:
    every = "both" if made == 2 else f"all {made}"
    return f" {cases.format(every if clear == made else f'{clear} of {made}')}" * (made > 1)


def _paired_gaps(table: pd.DataFrame, cases: str) -> str:
    clear, made = _clear_rows(table, "gap")
    if clear.empty:
        return "makes no clear difference to the gap"
    parts = []
    for verb, rows in (("narrows", clear["estimate"] < 0), ("widens", clear["estimate"] > 0)):
        if sizes := sorted(clear["estimate"][rows].abs()):
            points = span(f"{100 * size:.1f}" for size in sizes)
            parts.append(
                f"{verb} the gap by about {points} points{_in_cases(len(sizes), made, cases)}"
            )
    return ", and ".join(parts) + _OTHERWISE * (len(clear) < made)


def _paired_lengths(table: pd.DataFrame, cases: str) -> str:
    clear, made = _clear_rows(table, RATIO)
    if clear.empty:
        return "makes no clear difference to a game's mean length"
    ratios = span(f"{ratio:.2f}" for ratio in sorted(clear["estimate"]))
    games = "finished games" if table.attrs["left_out"] else "games"
    where = _in_cases(len(clear), made, cases) + _OTHERWISE * (len(clear) < made)
    return f"makes {games} {ratios} times as long{where}"


def _title(words: str, runs: Sweep) -> str:
    return f"{words}: {title_in_words(*(cell.game for cell in runs._grid.cells))}"


def _held(held: str) -> str:
    return f" The chart is for “{held}”." if held else ""


def _trends(page: Page, runs: Sweep, shown: list[str], name: str, held: str, pace: float) -> None:
    summary, by = runs.summary(), _headings(runs, shown)
    for measure in _measures(runs):
        column, *bounds = _columns(runs, measure)
        if summary[column].isna().all() or (measure == "won" and "players" in shown):
            continue
        title = _title(f"{_MEASURES[measure][0]}, by {by}", runs)
        text = sentence(f"the choice of {by} {_range(runs, shown, measure, pace)}") + _held(held)
        ax = plot.trend(runs, column, *shown, title=title)
        data = summary[[*shown, "games", column, *bounds]]
        page.chart(f"{measure}_by_{name}", ax, title, text, data)


def _seats(page: Page, runs: Sweep, option: str, name: str, held: str) -> None:
    seats = runs.seats()
    if seats["outcome"].nunique() > 1 or (option != "players" and len(runs) > _MOST_PANELS):
        return
    verb = VERBS[seats["outcome"].iloc[0]]
    title = _title(f"Who {verb}s, by {_headings(runs, [option])}", runs)
    if option == "players":
        ax = plot.seat_heatmap(runs, title=title)
        text = (
            f"Each row is a table size, and shows how much more or less often each seat {verb}s "
            "than it would in a fair game. Red seats do worse, and blue seats better."
        )
        above = seats[(seats["fair"] > 0) & (seats["low"] > 1.1 * seats["fair"])]
        if len(above):
            row = above.iloc[(above["low"] / above["fair"]).argmax()]
            seat = seat_name(runs._grid.cells[0].game, row["seat"])
            text += (
                f" With {row['players']} players, for example, {seat} {verb}s "
                f"{row['estimate'] / row['fair']:.1f} times a fair share."
            )
    else:
        ax = plot.seat_panels(runs, option, title=title)[0]
        text = f"Each bar is the share of games that a seat {verb}s."
    text = " ".join([text + _held(held), *_other_endings(runs)])
    page.chart(f"seats_by_{name}", ax, title, text, seats)


def _seat_changes(page: Page, runs: Sweep, option: str, name: str, held: str) -> None:
    if (table := _comparison(runs, option)) is None:
        return
    outcome = table["measure"].iloc[0]
    clear, made = _clear_rows(table, outcome)
    if not made or (table["measure"] == "gap").sum() > _MOST_ROWS:
        return
    first, *others = dict.fromkeys(runs._grid.in_words(option))
    to = f" to “{others[0]}”" if len(others) == 1 else ""
    title = _title(f"Change in who {VERBS[outcome]}s, from “{first}”{to}", runs)
    text = "No seat's chance clearly changes."
    if not clear.empty:
        most = math.ceil(1000 * clear["estimate"].abs().max()) / 10
        text = (
            f"The chance to {VERBS[outcome]} clearly changes in {len(clear)} of the {made} "
            f"squares, by up to {most} points. Red seats do worse than with “{first}”, blue "
            "seats do better, and any in grey show no clear change."
        )
    cases, dealer = table["measure"].eq("gap").sum(), clear["estimate"][clear["seat"] == 0]
    if 1 < cases == len(dealer) and (dealer > 0).nunique() == 1:
        seat = seat_name(runs._grid.cells[0].game, 0)
        way = "more" if dealer.iloc[0] > 0 else "less"
        text = f"In every row, {seat} {VERBS[outcome]}s {way} often after the change. {text}"
    ax = plot.seat_heatmap(table, title=title)
    page.chart(f"seat_changes_by_{name}", ax, title, text + _held(held), table)


def _all_variants(page: Page, runs: Sweep, options: Sequence[str], pace: float) -> None:
    summary = runs.summary()[:_MOST_ROWS]
    seated = any(cell.game.players > 1 for cell in runs._grid.cells)
    numbers = [*_columns(runs, "gap") * seated, *runs._ending_columns()]
    numbers += [*_columns(runs, "mean_length"), *(means := runs._table_counter_columns())]
    numbers += ["unfinished"] if summary["unfinished"].any() else []
    others = [name for name in runs._grid.labels if name not in options]
    table = _in_words(runs, summary[[*others, *options, *numbers]], runs._grid.cells[:_MOST_ROWS])
    table = table.iloc[:, len(others) :]
    times = [duration(mean, pace) if mean == mean else "" for mean in summary["mean_length"]]
    page.heading("All the variants")
    headings = [runs._grid.heading(option).lower() for option in options]
    table.columns = pd.Index([*headings, *table.columns[len(options) :]])
    page.table(table.assign(**{"mean time": times}), len(options))
    page.paragraph(
        f"Lengths are in {steps_of([cell.game for cell in runs._grid.cells])}.",
        "Each counter is given as its mean for a game." * bool(means),
        "" if summary["exact"].all() else "Brackets hold 95% intervals.",
        f"These are the first {_MOST_ROWS}; summary.csv has them all." * (len(runs) > _MOST_ROWS),
    )

"""What each command does, and how its results are printed and written."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import oldmaid_sim as om
from oldmaid_sim.analysis.evening import evening_source, evening_summary
from oldmaid_sim.analysis.tournament import measures_of, tournament_source
from oldmaid_sim.cli.values import (
    assignments,
    flag_name,
    game_from,
    games_and_grid,
    listed_assignments,
    names_from,
    strategies_from,
    variant_of,
)
from oldmaid_sim.core import checks, files
from oldmaid_sim.core.game import game_to_data
from oldmaid_sim.core.tally import Observed
from oldmaid_sim.core.wording import counted, listed, title_in_words
from oldmaid_sim.reports import check_folder, file_names
from oldmaid_sim.results.cells import GAME, LabelledCells
from oldmaid_sim.results.comparison import SECONDS_PER_DRAW, comparison_summary
from oldmaid_sim.results.findings import VERBS, RealFindings
from oldmaid_sim.results.formatting import format_interval, to_csv
from oldmaid_sim.results.result import check_minutes, check_pace, file_content
from oldmaid_sim.results.summary import Summary, as_text, summarise_real
from oldmaid_sim.results.sweep import chance_of_ending, seats_summary, sweep_summary
from oldmaid_sim.results.tables import has_lengths, overall_shares, seat_tables
from oldmaid_sim.run.exact import fits, solve_fitting
from oldmaid_sim.run.sweep import cells_of

PLOT_COLUMNS = ("mean_length", "median_length", "p90_length", "gap", "unfinished", "ends_within")


def presets(options: Namespace) -> None:
    """List the named games."""
    for name, other_names, game in om.presets().to_numpy():
        print(f"{name:<20}{game}" + (f"\n{'':<20}also: {other_names}" if other_names else ""))


def run(options: Namespace) -> None:
    """Simulate a game and print its tables."""
    (game, names), pace = _game_and_names(options), _pace(options)
    check_outputs(options)
    show_result(om.simulate(game, **_sampling(options)), options, names, pace)


def exact(options: Namespace) -> None:
    """Solve a game of Old Maid exactly and print its tables."""
    (game, names), pace = _game_and_names(options), _pace(options)
    check_outputs(options)
    result = om.exact(game, fractions=options.fractions, max_states=options.max_states)
    show_result(result, options, names, pace)


def replay(options: Namespace) -> None:
    """Print one game of a run, move by move."""
    print(om.replay(game_from(options), options.index, rng=options.seed))


def sweep(options: Namespace) -> None:
    """Simulate every combination of some options, and print a table, or CSV if piped."""
    typed = assignments("--vary", options.vary)
    game, grid = games_and_grid(options, typed)
    varied = list(map(_column, typed))
    compared = _swept_column("--compare", options.compare, typed)
    seconds = options.seconds_per_draw = _pace_by_title(options, typed, game)
    if options.report is None:
        _refuse_without_report(options)
        charted = options.plot_column == "ends_within"
        if options.minutes is not None and (compared or options.seats) and not charted:
            raise ValueError(
                "--minutes is not allowed with --compare or --seats, except for --report"
            )
    # These have their own use for the pace, so they need no --minutes.
    timed = compared or options.report is not None or "length" in (options.plot_column or "")
    pace = _pace(options, alone=bool(timed))
    _check_chart(options, varied)
    check_outputs(options)
    write_report = None
    if compared or options.report is not None:
        cells, _ = cells_of(game, grid, options.engine, skip_impossible=options.skip_impossible)
        planned = om.Sweep(cells, 0)
        if compared:
            _check_pairs(planned._grid, compared, options.compare)
        if options.report is not None:
            focus = _swept_column("--focus", options.focus, typed)
            write_report = partial(_reporter("--report", options.report, options), focus=focus)
            if focus and len(set(planned._grid.labels.get(focus, ()))) < 2:
                raise ValueError(f"--focus needs two values of {options.focus} or more")
            _check_report(planned, options)
    if pace and seconds is None:
        tell(
            f"--minutes assumes {counted(SECONDS_PER_DRAW, 'second')} for each step of play; "
            "--seconds-per-draw sets another pace"
        )
    runs = om.sweep(
        game,
        grid,
        store=options.store,
        exact=options.exact,
        skip_impossible=options.skip_impossible,
        **_sampling(options),
    )
    for cell in runs.skipped.to_dict("records"):
        reason = cell.pop("reason")
        tell(f"skipped {', '.join(f'{k}={v}' for k, v in cell.items())}: {reason}")
    readable: Callable[[pd.DataFrame], Summary]
    if compared:
        table, readable = runs.compare(compared, seconds_per_draw=seconds), comparison_summary
    elif options.seats:
        table, readable = runs.seats(), partial(seats_summary, runs)
    else:
        table, readable = runs.summary(**pace), partial(sweep_summary, runs)

    def draw() -> None:
        if options.plot:
            save_chart(
                _sweep_chart(runs, options, varied, table if compared else None, pace), options
            )

    def write_up() -> None:
        if write_report:
            tell(f"wrote {write_report(runs, engine=options.engine, workers=options.workers)}")

    # Lengths in minutes mean nothing without their paces, which the source gives.
    in_minutes = compared and table.attrs["words"]["steps"] == "minutes"
    more = {"seed": str(runs.seed)} | ({"source": table.attrs["source"]} if in_minutes else {})
    write_all(draw, lambda: show_table(table, readable, options, **more), write_up)


def compare(options: Namespace) -> None:
    """Measure what some variants change, and print a table, or CSV if piped."""
    baseline = game_from(options)
    variants = {}
    for words in options.variant:
        changes = assignments("--variant", words)
        label = changes.pop("label", " ".join(words))
        if label in variants:
            raise ValueError(f"two variants have the label {checks.shown(label)}")
        variants[label] = variant_of(baseline, changes)
    check_outputs(options)

    def solved(game: om.Game) -> om.Game | om.Result:
        return solve_fitting(game) if options.exact and fits(game) else game

    sides = {label: solved(game) for label, game in variants.items()}
    pace = options.seconds_per_draw
    table = om.compare(solved(baseline), sides, seconds_per_draw=pace, **_sampling(options))
    show_table(table, comparison_summary, options, source=table.attrs["source"])


def fairest(options: Namespace) -> None:
    """Rank the choices of who starts and which way play goes, from the fairest."""
    game = game_from(options)
    for option in game._fairness_options():
        if getattr(options, option) is not None:
            raise ValueError(f"fairest tries every value of {flag_name(option)}, so leave it out")
    check_outputs(options)
    best = om.fairest_rules(game, exact=options.exact, **_sampling(options))
    about = best.ranking.attrs
    seed = about["seed"] if best.result.games else None
    facts = {"game": game_to_data(best.game), "seed": seed, "alike": about["alike"]}
    show_answer(str(best), facts, about["source"], options, ranking=lambda: best.ranking)


def report(options: Namespace) -> None:
    """Write a game up in Markdown and HTML, with findings, charts and tables."""
    game, names = _game_and_names(options)
    print(_reporter("--out", options.out, options)(game, names=names, **_sampling(options)))


def observed(options: Namespace) -> None:
    """Set the real games in a spreadsheet against the theory."""
    tables = list(map(names_from, options.names))
    if len(sizes := sorted(set(map(len, tables)))) > 1:
        raise ValueError(
            f"--names gives tables of {listed(map(str, sizes))} players, whose seats can't be "
            "pooled; give each size a sheet and a command of its own"
        )
    game = _game_for(tables[0], options)
    columns = options.columns and listed_assignments("--columns", ",".join(options.columns))
    if columns and not all(columns.values()):
        raise ValueError("--columns needs a heading after each =, as in loser=Verlierer")
    pace = _pace(options, alone=options.report is not None)
    check_outputs(options)
    write_report = None
    if options.report is None:
        _refuse_without_report(options)
    else:
        write_report = _reporter("--report", options.report, options)
        _check_report(game, options)
    sheet = checks.file_path("SHEET", options.sheet)
    seen = om.observed(game, sheet, names=tables, dealers=options.dealers, columns=columns)
    if pace and not has_lengths(seen._frequencies):
        raise ValueError(
            f"--minutes needs each game's length; give {sheet} a column headed 'length', "
            "or name yours with --columns length=HEADING"
        )

    def write_up() -> None:
        if write_report:
            tell(f"wrote {write_report(seen).with_suffix('.html')}")

    write_all(lambda: show_real_games(seen, options, pace), write_up)


def evening(options: Namespace) -> None:
    """Work out each player's losses in several rounds of Old Maid."""
    (game, names), solve = _game_and_names(options), not options.simulate
    check_outputs(options)
    night = om.evening(game, options.rounds, options.dealer, exact=solve, **_sampling(options))
    first = night.results[0]
    facts = {"game": game_to_data(game), "rounds": night.rounds, "dealer": night.dealer}
    show_answer(
        as_text(evening_summary(night, names)),
        facts | {"games": first.games, "seed": first.seed} | ({"names": names} if names else {}),
        evening_source(night),
        options,
        lambda: om.plot.evening(night, names=names),
        losses=night.losses,
        distribution=night.distribution,
    )


def tournament(options: Namespace) -> None:
    """Play each strategy alone against a table of each, and name the best replies."""
    if getattr(options, om.preset(options.preset)._traits.strategy_option, None):
        raise ValueError("a tournament seats its own strategies; list them with --strategies")
    game = game_from(options)
    with naming_flags([]):  # a wrong strategy here is not the fault of --strategy
        entrants = strategies_from(game, options.strategies or game._traits.strategies)
    check_outputs(options)
    contest = om.tournament(game, entrants, **_sampling(options))

    def by_measure(table_of: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat({by: table_of(by) for by in measures_of(contest)}, names=["by"])

    show_answer(
        str(contest),
        {"game": game_to_data(contest.game), "games": contest.games, "seed": contest.seed},
        tournament_source(contest),
        options,
        lambda: om.plot.tournament(contest),
        scores=lambda: by_measure(lambda by: getattr(contest, by)()),
        best_replies=lambda: by_measure(contest.best_replies),
    )


def _game_and_names(options: Namespace) -> tuple[om.Game, list[str] | None]:
    if options.names is None:
        return game_from(options), None
    names = names_from(options.names)
    return _game_for(names, options), names


def _game_for(names: list[str], options: Namespace) -> om.Game:
    """Without --players or --hands, the number of names is the number of players."""
    fixed = om.preset(options.preset)._traits.fixed_table
    if options.players is None and options.hands is None and not fixed:
        options.players = [str(len(names))]
    game = game_from(options)
    if len(names) != game.players:
        raise ValueError(f"--names has {len(names)} names, but there are {game.players} players")
    return game


def _pace(options: Namespace, alone: bool = False) -> dict[str, Any]:
    """The arguments for `ends_within`, checked before a run that may be long.

    `alone` allows a pace without --minutes.
    """
    seconds = SECONDS_PER_DRAW if options.seconds_per_draw is None else options.seconds_per_draw
    for each in seconds.values() if isinstance(seconds, dict) else [seconds]:
        check_pace(each)
    if options.minutes is not None:
        return {"minutes": check_minutes(options.minutes), "seconds_per_draw": seconds}
    if options.seconds_per_draw is not None and not alone:
        raise ValueError("--seconds-per-draw needs --minutes")
    return {}


def _pace_by_title(options: Namespace, swept: dict[str, str], games: Any) -> Any:
    """A sweep's pace. One that was typed for each preset goes by the `game` column's labels."""
    if not isinstance(options.seconds_per_draw, dict):
        return options.seconds_per_draw
    if "preset" not in swept:
        raise ValueError("--seconds-per-draw must be one number, unless you give --vary preset=")
    given = {om.preset(name): pace for name, pace in options.seconds_per_draw.items()}
    names = [name.strip() for name in swept["preset"].split(",")]
    if missing := [name for name in names if om.preset(name) not in given]:
        raise ValueError(f"--seconds-per-draw needs a pace for {listed(missing)} too")
    return {title: given[om.preset(name)] for title, name in zip(games, names, strict=True)}


def _column(option: str) -> str:
    return GAME if option == "preset" else option


def _swept_column(flag: str, typed: str | None, swept: dict[str, str]) -> str | None:
    """The column for a flag that names one of the options in --vary."""
    if typed is None or (typed == GAME and "preset" in swept):
        return typed
    return _column(checks.one_of(flag, typed, list(swept)))


def _refuse_without_report(options: Namespace) -> None:
    for flag in ("overwrite", "focus", "title"):
        if getattr(options, flag, None) not in (None, False):
            raise ValueError(f"--{flag} needs --report DIR")


def _reporter(flag: str, typed: str, options: Namespace) -> Callable[..., Path]:
    """`report` with its folder, heading and pace, which are checked before the run."""
    if options.title is not None and not options.title.strip():
        raise ValueError("--title is blank; leave it out for the usual heading")
    if options.minutes == 0:
        raise ValueError("--minutes must be more than 0 in a report")
    pace: dict[str, Any] = {"seconds_per_draw": options.seconds_per_draw or SECONDS_PER_DRAW}
    return partial(
        om.report,
        out=named_file(flag, typed),
        overwrite=options.overwrite,
        title=options.title,
        **pace | _pace(options, alone=True),
    )


def _check_report(planned: om.Game | om.Sweep, options: Namespace) -> None:
    """Before the run, refuse a report whose files are taken, or would be by another flag."""
    folder, names = named_file("--report", options.report), file_names(planned)
    if folder.is_file():
        raise NotADirectoryError(f"--report needs a folder, but {folder} is a file")
    check_folder(folder, names, options.overwrite)
    taken = {(folder / name).resolve() for name in ("", *names)}
    for flag in ("store", "plot", "save", "out", "sheet"):
        typed = getattr(options, flag, None)
        if typed and checks.file_path(flag, typed).resolve() in taken:
            raise ValueError(
                f"--report needs {typed} for itself; give {checks.term(flag)} another name"
            )


def _sampling(options: Namespace) -> dict[str, Any]:
    shared = {name: getattr(options, name) for name in ("games", "precision", "engine", "workers")}
    return {**shared, "rng": options.seed}


def _check_chart(options: Namespace, varied: Sequence[str]) -> None:
    """Before the run, refuse flags that ask for a chart that can't be drawn."""
    if options.plot_column and not options.plot:
        raise ValueError("--plot-column needs --plot FILE")
    if options.plot_column == "ends_within" and options.minutes is None:
        raise ValueError("--plot-column ends_within needs --minutes")
    if options.plot and len(varied) > 2 and (options.plot_column or not options.compare):
        raise ValueError(
            f"--plot can show two varied options, and not {len(varied)}; "
            "vary fewer, or draw the effects of one with --compare"
        )


def _check_pairs(grid: LabelledCells, column: str, typed: str) -> None:
    if not grid.pairs(column, grid.rows_with(column, grid.labels[column][0])):
        raise ValueError(f"--compare {typed} needs two cells that differ only in {typed}")


def _sweep_chart(
    runs: om.Sweep,
    options: Namespace,
    varied: Sequence[str],
    effects: pd.DataFrame | None,
    pace: dict[str, Any],
) -> Any:
    across = _across(varied)
    if options.plot_column:
        if options.plot_column != "ends_within":  # Only a pace that was typed makes it minutes.
            pace = {"seconds_per_draw": options.seconds_per_draw}
        return om.plot.trend(runs, options.plot_column, x=across, **pace)
    if effects is not None:
        return om.plot.forest(effects)
    if not _fits_panels(runs._grid, varied):
        return om.plot.trend(runs, "gap", x=across)
    return om.plot.seat_panels(runs, by=across)[0]


def _across(varied: Sequence[str]) -> str:
    return "players" if "players" in varied else varied[0]


def _fits_panels(grid: LabelledCells, varied: Sequence[str]) -> bool:
    return len(set(grid.labels[_across(varied)])) <= om.plot.seats.MOST_PANELS


# Printing and writing what the commands produce, and their errors and warnings.


_IMAGE_FORMATS = ("png", "svg", "pdf")
_STANDARD_OUTPUT = "-"


def tell(line: str) -> None:
    with suppress(OSError):  # A closed pipe is no reason to stop the run.
        print(line, file=sys.stderr, flush=True)


def one_line(problem: BaseException | str) -> str:
    return " ".join("; ".join([str(problem), *getattr(problem, "__notes__", ())]).split())


class _FlagVocabulary(checks.Vocabulary):
    def __init__(self, options: Iterable[str]) -> None:
        self.terms = {option: flag_name(option) for option in options}
        self.terms |= {"rng": "--seed", "simulate()": "the run command", "sheet": "SHEET"}

    def term(self, name: str) -> str:
        return self.terms.get(name, name)

    def setting(self, name: str, value: object) -> str:
        if name not in self.terms:
            return super().setting(name, value)
        if isinstance(value, dict):
            value = ",".join(f"{key}={each}" for key, each in value.items())
        typed = value if isinstance(value, str) else checks.shown(value)
        return self.terms[name] if value is True else f"{self.terms[name]} {typed}"

    def hint(self, topic: str) -> str:
        return {"odd groups": " (--deck standard starts from a full pack)"}.get(topic, "")


@contextmanager
def naming_flags(options: Iterable[str]) -> Iterator[None]:
    """Have the library's messages name these options by their flags."""
    token = checks.VOCABULARY.set(_FlagVocabulary(options))
    try:
        yield
    finally:
        checks.VOCABULARY.reset(token)


def named_file(flag: str, typed: str) -> Path:
    """The path given to a flag that can't write to standard output."""
    if typed == _STANDARD_OUTPUT:
        raise ValueError(f"{flag} needs a name here, and - stands for standard output")
    return checks.file_path(flag, typed)


def check_outputs(options: Namespace) -> None:
    """Before the run, refuse any file that could not be written after it."""
    seen: dict[Path, str] = {}
    if sheet := getattr(options, "sheet", None):
        seen[checks.file_path("SHEET", sheet).resolve()] = "sheet"
    for flag in ("store", "plot", "save", "out"):
        typed = getattr(options, flag, None)
        if typed is None or (typed == _STANDARD_OUTPUT and flag in ("save", "out")):
            continue
        path = named_file(f"--{flag}", typed)
        if not files.is_stream(path) and seen.setdefault(path.resolve(), flag) != flag:
            other = checks.term(seen[path.resolve()])
            raise ValueError(f"--{flag} and {other} are the same file, {path}")
        if flag == "plot":
            checks.one_of("the extension of --plot", path.suffix[1:], _IMAGE_FORMATS)
        if flag != "store":
            files.check_writable(path, with_result=flag == "save")


def write_all(*steps: Callable[[], object]) -> None:
    """Take every step even if one fails, so that a bad file or a closed pipe costs no other."""
    failures = []
    for step in steps:
        try:
            step()
        except Exception as failure:
            failures.append(failure)
    if failures:
        # A closed pipe is not reported, so it must not hide a real error.
        raise min(failures, key=lambda failure: isinstance(failure, BrokenPipeError))


def show_result(
    result: om.Result, options: Namespace, names: list[str] | None, pace: dict[str, float]
) -> None:
    """Print a result's summary or its JSON, and write the files that the flags ask for."""
    text = _result_text(result, result._summary(names), options, names, pace)

    def save() -> None:
        _write("--save", options.save, file_content(result))

    def draw() -> None:
        by_seat = getattr(om.plot, f"{result.game._traits.outcome}_by_seat")
        save_chart(by_seat(result, names=names), options)

    _show(text, (options.save, save), (options.plot, draw))


def show_real_games(seen: om.Result, options: Namespace, pace: dict[str, float]) -> None:
    """Print real games beside their theory, and write the files that the flags ask for."""
    assert isinstance(seen._frequencies, Observed)
    game, theory = seen.game, seen._theory_of(seen.game)
    summary = summarise_real(seen._parts, theory._parts, options.seconds_per_draw)
    said = RealFindings(game, seen._frequencies, theory._frequencies)
    counts = pd.DataFrame(said.counts()).rename_axis("seat")
    table = counts.rename(columns=lambda heading: heading.replace(" ", "_")).reset_index()
    if seen._names:
        table.insert(1, "name", seen._names)
    more = {
        "source": summary.source,
        "games_by_seat": table.to_dict("records"),
        "test": seen.test(theory).to_dict() if said.theory else None,
    }
    text = _result_text(seen, summary, options, seen._names, pace, **more)

    def draw() -> None:
        from oldmaid_sim.plot.seats import counts_by_seat

        title = f"Who {VERBS[game._traits.outcome]}s: {title_in_words(game)}"
        save_chart(counts_by_seat(seen, counts, title, summary.source), options)

    _show(
        text,
        (options.save, lambda: _write("--save", options.save, file_content(seen))),
        (options.out, lambda: _write_csv(table.assign(source=summary.source), options)),
        (options.plot, draw),
    )


def _result_text(
    result: om.Result,
    summary: Summary,
    options: Namespace,
    names: Sequence[str] | None,
    pace: dict[str, float],
    **more: Any,
) -> str:
    """The summary, or with --json the result's tables and `more`."""
    more |= {"names": names} if names else {}
    if pace:
        estimate, low, high = chance_of_ending(result, pace["minutes"], pace["seconds_per_draw"])
        more["ends_within"] = pace | {"estimate": estimate, "low": low, "high": high}
        if not math.isnan(estimate):
            summary.findings.append(
                f"Ends within {counted(pace['minutes'], 'minute')}, at "
                f"{counted(pace['seconds_per_draw'], 'second')} a {result.game._traits.step}: "
                f"{format_interval(estimate, low, high)}."
            )
    if options.json:
        return json.dumps(_plain(_tables(result) | more), indent=2)
    return as_text(summary)


def show_answer(
    summary: str,
    facts: dict[str, Any],
    source: str,
    options: Namespace,
    chart: Callable[[], Any] = lambda: None,
    **tables: Callable[[], pd.DataFrame],
) -> None:
    """Print a summary, or the facts and all the tables as JSON. --out gets the first table."""
    if options.json:
        rows = {name: table().reset_index().to_dict("records") for name, table in tables.items()}
        seed = None if facts["seed"] is None else str(facts["seed"])
        summary = json.dumps(_plain(facts | {"seed": seed} | rows), indent=2)

    def save() -> None:
        _write_csv(next(iter(tables.values()))().reset_index().assign(source=source), options)

    plot = getattr(options, "plot", None)
    _show(summary, (options.out, save), (plot, lambda: save_chart(chart(), options)))


def _show(summary: str, *outputs: tuple[str | None, Callable[[], None]]) -> None:
    """Write each output that has a target, and print last, since the pipe may be closed."""
    try:
        write_all(*(write for target, write in outputs if target))
    except Exception:
        tell(summary)  # Don't lose the answer of what may have been a long run.
        raise
    taken = any(target and _is_standard_output(target) for target, _ in outputs)
    (tell if taken else print)(summary)


def save_chart(chart: Any, options: Namespace) -> None:
    from oldmaid_sim.plot.style import rendered

    (image,) = rendered(chart, [Path(options.plot).suffix[1:].lower()])
    _write("--plot", options.plot, image)


def show_table(
    table: pd.DataFrame,
    readable: Callable[[pd.DataFrame], Summary],
    options: Namespace,
    **more: str,
) -> None:
    """Print a short table on a terminal. Anywhere else, write CSV with the columns in `more`."""
    if options.out is None and sys.stdout.isatty():
        print(as_text(readable(table)))
        print("For every column as CSV, add --out FILE.")
    else:
        _write_csv(table.assign(**more), options)


def _write_csv(table: pd.DataFrame, options: Namespace) -> None:
    content = to_csv(table).encode(errors="backslashreplace")
    _write("--out", options.out or _STANDARD_OUTPUT, content)


def _is_standard_output(typed: str) -> bool:
    return typed == _STANDARD_OUTPUT or files.descriptor_named(Path(typed)) == 1


def _write(flag: str, typed: str, content: bytes) -> None:
    if typed != _STANDARD_OUTPUT:
        files.write_atomically(checks.file_path(flag, typed), content)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)  # Bytes keep their line ends on every platform.
    else:
        sys.stdout.write(content.decode())


def _tables(result: om.Result) -> dict[str, Any]:
    shares = overall_shares(result.game, result._frequencies)
    series = {"fairness": result.fairness()}
    series |= {f"{name}_share": share for name, share in shares.items()}
    by_seat = seat_tables(result.game, result._frequencies)
    frames = {f"{name}_by_seat": table for name, table in by_seat.items()}
    if has_lengths(result._frequencies):
        series = {"length": result.length()} | series
        frames["length_distribution"] = result.length_distribution()
    return {
        "game": game_to_data(result.game),
        "games": result.games,
        "seed": None if result.seed is None else str(result.seed),
        "engine": result.engine,
        **{name: each.to_dict() for name, each in series.items()},
        **{name: each.reset_index().to_dict("records") for name, each in frames.items()},
    }


def _plain(value: Any) -> Any:
    """Data that strict JSON can hold: a fraction is text, and infinity or NaN is null."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Fraction) else value

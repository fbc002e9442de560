"""The report of one game, whether it was simulated, solved or observed."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oldmaid_sim import plot
from oldmaid_sim.analysis.evening import Evening, evening
from oldmaid_sim.analysis.fairest import Remedy, remedy
from oldmaid_sim.analysis.records import loss_given_odd, records
from oldmaid_sim.analysis.replay import Replay, replay
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import Observed
from oldmaid_sim.core.wording import counted, listed, option_in_words, plural, title_in_words
from oldmaid_sim.plot.seats import counts_by_seat
from oldmaid_sim.reports.page import Page, chart_files, file_stems
from oldmaid_sim.results.fairness import extreme_seats
from oldmaid_sim.results.findings import (
    _DONE,
    VERBS,
    Findings,
    Names,
    RealFindings,
    duration,
    interval_in_points,
    rounded,
    seat_name,
    seat_numbering,
    span,
)
from oldmaid_sim.results.formatting import format_intervals
from oldmaid_sim.results.result import Result, file_content
from oldmaid_sim.results.statistics import Interval, normal_quantile
from oldmaid_sim.results.summary import summarise_real
from oldmaid_sim.results.tables import (
    any_finished,
    fair_share,
    has_lengths,
    score_counts,
    seat_table_names,
    seat_tables,
    table_means,
)
from oldmaid_sim.run.exact import quick_solution

_MOST_RECORDS = 50_000
_ROUNDS = 10
_CHARTS = ["length", "still_playing", "fairer", "odd_card", "evening", "first_game"]


def file_names(game: Game) -> list[str]:
    """Every file that a game's report may have, so that a clash is found before a long run."""
    charts = [*_seat_files(game).values(), *_CHARTS, "first_game_odds"]
    tables = ["length_distribution.csv", "rules_tried.csv", "table_counters.csv", "figures.csv"]
    return ["result.json", *tables, *chart_files(charts)]


def _seat_files(game: Game) -> dict[str, str]:
    return {name: f"{stem}_by_seat" for name, stem in file_stems(seat_table_names(game)).items()}


def can_be_played(game: Game) -> bool:
    """A game that was loaded from a file lacks its user's code."""
    return all(own.code is not None for own in game._traits.own_code)


class Study(NamedTuple):
    """A simulated or exact result, with the answers to its report's further questions."""

    result: Result
    solved: Result | None
    remedy: Remedy | None
    records: pd.DataFrame | None
    evenings: dict[str, Evening]
    first_game: Replay | None


def study(result: Result, seed: int, running: dict[str, Any]) -> Study:
    """Play and solve what a report needs beyond its result. `seed` is for any further games."""
    game, playable = result.game, can_be_played(result.game)
    if game.players == 1:  # The further questions are all about seats.
        return Study(result, None, None, None, {}, None)
    counts, games = result._frequencies, min(result.games or 0, _MOST_RECORDS)
    # An evening and the odd card's effect need one loser in every game.
    alike = not (counts.drawn or counts.shared) and _every_round_is_alike(game)
    ways = {"the same dealer": "same", "the deal passes left": "left"} if alike else {}
    return Study(
        result,
        quick_solution(game) if games and playable else None,
        remedy(result, seed, running) if playable and counts.seat.any() else None,
        records(game, games, rng=result.seed, progress=False) if games and alike else None,
        {name: evening(result, _ROUNDS, way) for name, way in ways.items()},
        _first_replay(result) if games and playable else None,
    )


def _every_round_is_alike(game: Game) -> bool:
    """Whether one result tells about a whole evening, whoever deals."""
    try:
        return game._traits.cap is None and game._evening_round(1) == game
    except ValueError:
        return False


def _first_replay(result: Result) -> Replay | None:
    try:
        played = replay(result.game, 0, rng=result.seed)
    except TypeError:  # This kind of game has no replays.
        return None
    # A game that keeps its cards in piles has nothing to chart.
    return played if played.standings().any(axis=None) else None


def game_page(
    studied: Study, names: Names, pace: float, title: str | None, minutes: float | None
) -> Page:
    result, solved, advice, rows, nights, played = studied
    game, said = result.game, Findings(result.game, result._frequencies, names)
    page = Page(title or title_in_words(game))
    is_even = said._fairness["verdict"] == "fair" or said.size_of_gap() == "nearly fair"
    unfinished = said.how_many_unfinished()
    who = [said.how_fair(_as_subject(game)), said.who_in_round_numbers(), *said.other_endings()]
    if result.unfinished_share()["estimate"] > 0.5:  # Then that is the main finding.
        who, unfinished = [unfinished, *who], ""
    counters = Findings(game, result._frequencies, in_full=True).table_counters()
    for sentences in (
        [*who, unfinished, said.unseen_cards()],
        [_how_to_be_fairer(result, advice) if advice and (advice.fairer or not is_even) else ""],
        [said.how_long(pace), _in_time(result, pace, minutes), *counters],
    ):
        if any(sentences):
            page.paragraph(*sentences)
    _source_and_rules(page, result, names)
    _seats(page, result, names, solved)
    if means := table_means(game, result._frequencies):
        page.csv("table_counters", pd.DataFrame(means.values(), pd.Index(means, name="counter")))
    if advice:
        _fairer_rules(page, result, names, advice)
    _lengths(page, result, solved, pace)
    if rows is not None and rows.filter(like="holds_odd").any(axis=None):
        _odd_card(page, result, names, rows)
    if nights and not is_even and extreme_seats(game, result._frequencies).worst:
        _evening(page, result, names, nights)
    if played is not None:
        _first_game(page, played, names, with_odds=solved is not None)
    return page


def _as_subject(game: Game) -> str:
    """Name the game, so that the opening can be read without its heading."""
    name = title_in_words(game, leave_out=("players",))
    return f"with {counted(game.players, 'player')}, {'this game' if ',' in name else name}"


def _in_time(result: Result, pace: float, minutes: float | None) -> str:
    if minutes is None or not any_finished(result._frequencies):
        return ""
    if not has_lengths(result._frequencies):
        raise ValueError("minutes needs the games' lengths, and these real games have none")
    stopped = result.unfinished_share()
    if stopped["estimate"] and minutes * 60 / pace > (result.game._traits.cap or 0):
        # Some of the stopped games might have ended in time too.
        share = f"at least {rounded(*(1 - stopped[['estimate', 'high', 'low']]))}"
    else:
        estimate, low, high = result.ends_within(minutes, pace)[["estimate", "low", "high"]]
        share = rounded(estimate, low, high)
        if result.games and estimate == 1:  # A sample can't show that every game is.
            share = f"at least {math.floor(1000 * low) / 10}%"
    return f"At that pace, {share} of games are over within {counted(minutes, 'minute')}."


def observed_page(
    seen: Result, theory: Result | None, pace: float, title: str | None, minutes: float | None
) -> Page:
    """The report of real games. Its table, two sentences and chart print as a one-page handout."""
    game, names, outcome = seen.game, seen._names, seen.game._traits.outcome
    shown = summarise_real(
        seen._parts, theory._parts if theory else "the code of these rules is not loaded", pace
    )
    opening, details = shown.findings[:2], shown.findings[2:]
    page = Page(title or f"{counted(seen.games or 0, 'real game')} of {title_in_words(game)}")
    page.table(shown.table)
    for sentence in opening:
        page.paragraph(sentence)

    assert isinstance(seen._frequencies, Observed)
    said = RealFindings(game, seen._frequencies, theory._frequencies if theory else "none")
    counts = pd.DataFrame(said.counts()).rename_axis("seat")
    chart = f"Who {VERBS[outcome]}s: {title_in_words(game)}"
    ax = counts_by_seat(seen, counts, chart, shown.source)
    data = counts.rename(columns=lambda heading: heading.replace(" ", "_"))
    data = getattr(seen, f"{outcome}_by_seat")().join(data.drop(columns=f"games_{_DONE[outcome]}"))
    if names:
        data.insert(0, "name", list(names))
    text = "The theory is what these rules give in the long run. " * bool(said.theory)
    text += "In a fair game, every seat has the same chance."
    page.chart(_seat_files(game)[outcome], ax, chart, text, data)
    page.end_handout()

    page.heading("More about these games")
    page.bullets(filter(None, [*details, _in_time(seen, pace, minutes)]))
    page.paragraph(
        "A p-value is the chance that luck alone puts the games at least this far from the "
        "theory, or from a fair game. Below 0.05, the difference is taken to be real."
    )
    page.paragraph(seat_numbering(game, names), f"Source: {shown.source}.")
    page.attach("result.json", file_content(seen))
    if has_lengths(seen._frequencies):
        page.csv("length_distribution", seen.length_distribution())
    page.heading("The rules")
    page.paragraph(game.describe())
    return page


def _source_and_rules(page: Page, result: Result, names: Names) -> None:
    game = result.game
    page.paragraph(seat_numbering(game, names), f"Source: {result._source}.")
    page.attach("result.json", file_content(result))
    page.heading("The rules")
    page.paragraph(game.describe())


def _seats(page: Page, result: Result, names: Names, solved: Result | None) -> None:
    """Chart each seat's chances, beside the exact ones if they are known."""
    game, traits, counts = result.game, result.game._traits, result._frequencies
    if game.players == 1:
        _patience(page, result)
        return
    tables, files = seat_tables(game, result._frequencies), _seat_files(game)
    shown, data = result._summary(names).table, tables[traits.outcome]
    verb, draw = VERBS[traits.outcome], getattr(plot, f"{traits.outcome}_by_seat")
    title = f"Who {verb}s: {title_in_words(game)}"
    text = f"Each bar is the share of games that a seat {verb}s."
    if counts.drawn or counts.shared:
        if counts.seat.any() and not traits.position:
            fair = 100 * fair_share(game, counts)
            text += f" A fair share is the mean of the seats' chances, {fair:.3g}%."
    elif not traits.position:
        finished = " of finished games" if result.unfinished_share()["estimate"] else ""
        text += f" A fair share is 1 in {len(result._fair_seats)}{finished}."
    if solved:
        theirs = seat_tables(game, solved._frequencies)[traits.outcome]
        shown.insert(2, f"{traits.outcome}, exact", format_intervals(theirs.to_numpy().tolist()))
        data = data.assign(exact=theirs["estimate"])
    page.heading(f"Who {verb}s")
    if counts.seat.any() and result.fairness()["verdict"] != "fair":
        ax = draw(result, title=title, names=names, **({"exact": solved} if solved else {}))
        text += " The diamonds mark the exact chances." if solved else ""
        page.chart(files[traits.outcome], ax, title, text, data)
    else:  # Level bars would add nothing to the table.
        page.csv(files[traits.outcome], data)
    page.table(shown)
    has_endings = Findings(game, counts).other_endings()
    page.paragraph(
        *(Findings(game, counts, in_full=True).other_endings() if has_endings else []),
        "“First out” is the chance of being the first to have no cards." * ("first out" in shown),
        "Brackets hold 95% intervals." if result.games else "These chances are exact.",
    )
    for name in list(tables)[1:]:
        page.csv(files[name], tables[name])
    for count in score_counts(game):
        if count.name in tables and tables[count.name]["estimate"].nunique() > 1:
            title = f"Mean {count.words} by seat: {title_in_words(game)}"
            means = tables[count.name][["estimate", "low", "high"]].to_numpy(float).tolist()
            ends = span(format_intervals(sorted(means), "number"))
            text = f"The seats' mean {count.words} in a game: {ends}."
            ax = plot.mean_by_seat(result, count.name, title=title, names=names)
            page.chart(files[count.name], ax, title, text, tables[count.name])


def _patience(page: Page, result: Result) -> None:
    tables = seat_tables(result.game, result._frequencies)
    page.heading(f"How often it is {_DONE[result.game._traits.outcome]}")
    page.table(result._summary().table, labels=0)
    means = "Each counter is given as its mean for a game." * (len(tables) > 1)
    page.paragraph(means, "Brackets hold 95% intervals.")
    page.csv("figures", pd.concat(tables, names=["figure", "seat"]).droplevel("seat"))


def _new_rule(fairer: Game, changed: tuple[str, ...]) -> str:
    return ", ".join(option_in_words(fairer, option) for option in changed)


def _how_to_be_fairer(result: Result, advice: Remedy) -> str:
    tried = counted(len(advice.tried) - 1, "small change")
    if not advice.fairer:
        return (
            f"Of {tried} to the rules, tried for {counted(advice.games_each, 'game')} each, "
            "none was clearly fairer."
        )
    game = advice.fairer.game
    steps = [game._option_phrases.instruction(result.game, game, name) for name in advice.changed]
    before, after = (Findings(each.game, each._frequencies) for each in (result, advice.fairer))
    size = after.size_of_gap()
    verdict = f", which is {size}" if size == "nearly fair" else ""
    if size.endswith("unfair"):
        verdict = f", which is still {size}"
    ends = interval_in_points(*advice.fairer.fairness()[["low", "high"]])
    return (
        f"To make it fairer, {'; and '.join(steps)}. That cuts the gap between the worst and best "
        f"seats from {before.gap()} points to {after.gap()}{verdict}. This way was picked from "
        f"{tried}, so its gap was measured again on "
        f"{counted(advice.fairer.games or 0, 'new game')} {ends}."
    )


def _fairer_rules(page: Page, result: Result, names: Names, advice: Remedy) -> None:
    page.csv("rules_tried", advice.tried.summary())
    if not advice.fairer:
        return
    outcome, rule = result.game._traits.outcome, _new_rule(advice.fairer.game, advice.changed)
    both = {"as played": result, rule: advice.fairer}
    title = f"A fairer way to play: {title_in_words(result.game)}"
    game = advice.fairer.game
    typed = listed(f"{option}={getattr(game, option)!r}" for option in advice.changed)
    text = (
        f"Among the fairest ways tried, “{rule}” ({typed}) changes the fewest rules. Its bars "
        "come from new games, so that luck in the search does not flatter it."
    )
    if endings := Findings(advice.fairer.game, advice.fairer._frequencies).other_endings():
        text += f" These figures are for that rule. {' '.join(endings)}"
    tables = {name: getattr(each, f"{outcome}_by_seat")() for name, each in both.items()}
    page.heading("A fairer way to play")
    ax = getattr(plot, f"{outcome}_by_seat")(both, title=title, names=names)
    page.chart("fairer", ax, title, text, pd.concat(tables, names=["rules"]))


def _lengths(page: Page, result: Result, solved: Result | None, pace: float) -> None:
    traits, name, length = result.game._traits, title_in_words(result.game), result.length()
    table = result.length_distribution()
    page.csv("length_distribution", table)
    if np.count_nonzero(table["probability"]) < 2:
        return  # The opening has said all there is to say.
    page.heading("How long a game lasts")
    both = {"simulated": result, "exact": solved} if solved else {"": result}
    data = pd.concat({n or "games": r.length_distribution() for n, r in both.items()}, names=["of"])

    def over(entry: str, share: str, in_words: Any) -> str:
        if math.isinf(length[entry]):
            return f"Fewer than {share} of the games finish."
        return f"At least {share} of the games are over within {in_words(int(length[entry]))}."

    title = f"How long games last: {name}"
    text = over("median", "half", lambda steps: counted(steps, traits.step))
    if solved:
        mean = rounded(*solved.length().iloc[:3], unit="number")
        text += f" The exact mean is {mean} {plural(traits.step)}."
    ax = plot.length(result, title=title)
    page.chart("length", ax, title, text, data)

    title = f"Games still going as the minutes pass: {name}"
    text = over("p90", "90%", lambda n: f"{counted(n, traits.step)}, or about {duration(n, pace)}")
    text += f" That assumes {counted(pace, 'second')} a {traits.step}"
    text += "." if traits.position else ", and no time for the deal."
    minutes = data.index.get_level_values("length") * pace / 60
    going = data[[]].assign(minutes=minutes, still_going=1 - data["cumulative"])
    ax = plot.length(both, "playing", seconds_per_draw=pace, title=title)
    page.chart("still_playing", ax, title, text, going)


def _odd_card(page: Page, result: Result, names: Names, rows: pd.DataFrame) -> None:
    effect = odd_card_effect(rows)
    if not effect or effect[1].low <= 0 <= effect[1].high:
        return
    table = loss_given_odd(rows)
    title = f"Starting with the odd card: {title_in_words(result.game)}"
    text = (
        "An odd card is one that could be left without a partner at the end. "
        f"{how_odd_card_matters(*effect)} This uses the first {counted(len(rows), 'game')}."
    )
    page.heading("Starting with the odd card")
    page.chart("odd_card", plot.given(table, title=title, names=names), title, text, table)


def how_odd_card_matters(without: float, effect: Interval) -> str:
    change, low, high = effect
    size = f"{rounded(change, low, high, unit='points')} points {interval_in_points(low, high)}"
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


def _evening(page: Page, result: Result, names: Names, nights: dict[str, Evening]) -> None:
    losses = {name: night.losses() for name, night in nights.items()}
    same, left = (
        span(rounded(*row, unit="number") for row in sorted(table.to_numpy().tolist()))
        for table in losses.values()
    )
    title = f"Losses in an evening of {_ROUNDS} rounds: {title_in_words(result.game)}"
    text = (
        f"On average a player loses {same} of {_ROUNDS} rounds if one person always deals, "
        f"and {left} if the deal passes to the left."
    )
    page.heading("An evening")
    ax = plot.evening(nights, title=title, names=names)
    page.chart("evening", ax, title, text, pd.concat(losses, names=["dealing"]))


def _first_game(page: Page, played: Replay, names: Names, *, with_odds: bool) -> None:
    traits, name = played.game._traits, title_in_words(played.game)
    seats, verb = played._transcript.seats, VERBS[traits.outcome]
    if seats:
        named = listed(seat_name(played.game, seat, names) for seat in seats)
        end = f"{named} {verb}{'s' * (len(seats) == 1)}"
    else:
        end = "it is stopped" if seats is None else f"nobody {verb}s: it is drawn"
    title = f"The first game, {traits.step} by {traits.step}: {name}"
    text = (
        f"Each row shows one seat's {played._transcript.standing.lower()}. This is just one "
        f"game, the first one played, and {end} after {counted(played.length, traits.step)}."
    )
    page.heading("One game in full")
    ax = plot.hand_sizes(played, title=title, names=names)
    page.chart("first_game", ax, title, text, played.standings().add_prefix("seat_"))
    if with_odds:
        title = f"Each seat's chance of losing in the first game: {name}"
        text = "These are the odds in that game, for someone who can see every hand."
        ax = plot.odds(played, title=title, names=names)
        page.chart("first_game_odds", ax, title, text, played.odds().add_prefix("seat_"))

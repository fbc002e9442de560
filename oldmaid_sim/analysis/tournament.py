"""`tournament`: how each strategy does alone against a table of each, and the best replies."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_STRATEGIES, Array
from oldmaid_sim.core.columns import with_units
from oldmaid_sim.core.game import Game, check_game, check_own_code
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.core.wording import counted, listed, option_label, title_in_words
from oldmaid_sim.results import summary
from oldmaid_sim.results.cells import check_label
from oldmaid_sim.results.formatting import format_intervals
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import Interval, bounded_mean_interval, difference, wilson
from oldmaid_sim.results.tables import in_unit, score_counts
from oldmaid_sim.run.scheduler import Job, Settings, check_playable, run_jobs
from oldmaid_sim.run.simulate import Rng, games_wanted, seed_from

LINE_UP_GAMES = 20_000  # there are many line-ups, and some play every game to the cap


@dataclass(frozen=True, eq=False, repr=False)
class Tournament(summary.Summarised):
    """How each strategy did against each other, as `tournament` returns it.

    Attributes
    ----------
    game : Game
        The rules.
    strategies : tuple of str
        The strategies' names.
    games : int
        The games of each line-up.
    seed : int
        Every line-up's seed.
    results : dict
        From ``(strategy, against, seat)`` to the `Result` with that strategy alone in that seat.
    """

    game: Game
    strategies: tuple[str, ...]
    games: int
    seed: int
    results: dict[tuple[str, str, int], Result]

    def wins(self, confidence: float = 0.95) -> pd.DataFrame:
        """The lone player's chance of winning, over all seats.

        A shared win counts in full, and a drawn or unfinished game is no win. In a game that
        names losers, every other seat wins.

        Returns
        -------
        DataFrame
            Indexed by `strategy` and the strategy that it plays `against`, with `estimate`,
            `low`, `high` and the `unfinished` share, and the `drawn` share if any game was.
        """
        return self._table("wins", confidence)

    def chips(self, confidence: float = 0.95) -> pd.DataFrame:
        """The lone player's mean net chips a game of Ochse, over all seats.

        The rows and columns are those of `wins`.
        """
        if "chips" not in measures_of(self):
            raise TypeError(f"{self.game._traits.name} has no chips; use wins()")
        return self._table("chips", confidence)

    def best_replies(self, by: str = "wins", confidence: float = 0.95) -> pd.DataFrame:
        """The best strategy against a table of each, as far as the games can tell.

        Parameters
        ----------
        by : {"wins", "chips"}
            What a player wants most of.
        confidence : float
            The level at which all the tournament's verdicts hold at once.

        Returns
        -------
        DataFrame
            Indexed by `against`, with the `contenders` that no other strategy clearly beats;
            the `best_reply`, which is missing until only one is left; and whether the table's
            strategy is its `own_best_reply`: "yes", "no" or "undecided".
        """
        by = checks.one_of("by", by, measures_of(self))
        comparisons = (
            len(measures_of(self)) * len(self.strategies) * math.comb(len(self.strategies), 2)
        )
        rows = []
        for against in self.strategies:
            scores = {
                each: self._score(by, each, against, confidence, comparisons)
                for each in self.strategies
            }
            unbeaten = tuple(
                strategy
                for strategy, score in scores.items()
                if not any(difference(score, other).low > 0 for other in scores.values())
            )
            best = unbeaten[0] if len(unbeaten) == 1 else None
            own = "yes" if best == against else "undecided" if against in unbeaten else "no"
            rows.append({"best_reply": best, "contenders": unbeaten, "own_best_reply": own})
        return pd.DataFrame(rows, pd.Index(self.strategies, name="against"), dtype=object)

    def _by_seat(self, strategy: str, against: str) -> list[Result]:
        return [self.results[strategy, against, seat] for seat in range(self.game.players)]

    def _has(self, ending: str) -> bool:
        """Whether any game was "drawn", or "shared"."""
        return any(getattr(result._frequencies, ending) for result in self.results.values())

    def _fair_share(self, strategy: str, against: str) -> float:
        """The mean of all the seats' chances of winning, in one strategy's line-ups."""
        return (
            float(np.mean([_wins(each) for each in self._by_seat(strategy, against)])) / self.games
        )

    def _score(
        self, by: str, strategy: str, against: str, confidence: float, comparisons: int = 1
    ) -> Interval:
        """One strategy's score against another. Pooling the seats makes the interval a bit wide."""
        results, players = self._by_seat(strategy, against), self.game.players
        if by == "wins":
            won = sum(int(_wins(each)[seat]) for seat, each in enumerate(results))
            if strategy != against:
                return wilson(won, players * self.games, confidence, comparisons)
            # Every seat has the same games here, so only how many win each game is uncertain.
            if self._has("shared"):
                games = _games_by_winners(results[0])
                mean = bounded_mean_interval(np.arange(players + 1), games, confidence, comparisons)
                return Interval(*(winners / players for winners in mean))
            winners = winners_a_game(self.game)
            decided = wilson(won // winners, self.games, confidence, comparisons)
            return Interval(*(share * winners / players for share in decided))
        frequencies = [result._frequencies for result in results]
        (count,) = (count for count in score_counts(self.game) if count.name == by)
        scored = np.sum([each.counts[by][seat] for seat, each in enumerate(frequencies)], axis=0)
        score = bounded_mean_interval(np.array(count.values), scored, confidence, comparisons)
        # If one seat's gain is another's loss, a table of equal strategies scores exactly 0.
        return Interval(0.0, 0.0, 0.0) if strategy == against and not score.estimate else score

    def _table(self, by: str, confidence: float) -> pd.DataFrame:
        pairs = list(product(self.strategies, repeat=2))
        table = pd.DataFrame(
            [self._score(by, lone, others, confidence) for lone, others in pairs],
            pd.MultiIndex.from_tuples(pairs, names=["strategy", "against"]),
            dtype=float,
        )
        endings = ["unfinished", "drawn"] if self._has("drawn") else ["unfinished"]
        for ending in endings:
            table[ending] = [
                np.mean([getattr(each._frequencies, ending) for each in self._by_seat(*pair)])
                / self.games
                for pair in pairs
            ]
        return with_units(
            in_unit("share" if by == "wins" else "mean", table), dict.fromkeys(endings, "share")
        )

    def _summary(self) -> summary.Summary:
        order = list(product(self.strategies, repeat=2))
        shown = pd.DataFrame(order, columns=["against", "strategy"])
        for by in measures_of(self):
            table = self._table(by, 0.95).swaplevel().reindex(order)
            unit = "share" if by == "wins" else "number"
            shown[by] = format_intervals(table.to_numpy().tolist(), unit)
        for ending in table.columns[3:]:
            shown[ending] = summary.as_words(table[[ending]])[ending]
        findings = [line for by in measures_of(self) for line in self._findings(by)]
        rules = title_in_words(self.game, leave_out=(self.game._traits.strategy_option,))
        title = f"One strategy against a table of another: {rules}"
        return summary.Summary(title, tournament_source(self) + summary.BRACKETS, shown, findings)

    def _findings(self, by: str) -> list[str]:
        replies = self.best_replies(by)
        lines = [
            f"By {by}, the best reply to {against} is {contenders[0]}."
            if len(contenders) == 1
            else f"By {by}, the games can't yet tell the best reply to {against}: "
            f"{listed(contenders, 'or')}."
            for against, contenders in replies["contenders"].items()
        ]
        own = replies["own_best_reply"]
        sure, unsure = (list(own.index[own == verdict]) for verdict in ("yes", "undecided"))
        verdict = listed(sure) or ("none so far" if unsure else "none")
        doubt = f"; the games can't yet tell for {listed(unsure)}" if unsure else ""
        return [*lines, f"Its own best reply, by {by}: {verdict}{doubt}."]


def _wins(result: Result) -> Array:
    """The games that each seat won."""
    counts = result._frequencies
    assert isinstance(counts, Tally)
    if result.game._traits.outcome == "loss":
        return counts.finished - counts.drawn - counts.seat
    return counts.seat


def _games_by_winners(result: Result) -> Array:
    """The games with each number of winners, from 0.

    A tally keeps only the total size of the sides that shared a game. They are given the sizes
    that vary most, so an interval from these counts is on the safe side.
    """
    counts, players = result._frequencies, result.game.players
    assert isinstance(counts, Tally)
    named = np.zeros(players + 1, np.int64)
    whole_table, spare = divmod(counts.sharers - 2 * counts.shared, max(players - 2, 1))
    named[1] = counts.finished - counts.drawn - counts.shared
    named[2] = counts.shared - whole_table - 1
    named[2 + spare] += 1
    named[players] += whole_table
    games = named[::-1] if result.game._traits.outcome == "loss" else named
    games[0] += counts.drawn + counts.unfinished
    return games


def winners_a_game(game: Game) -> int:
    """How many seats win a game that names one seat."""
    return game.players - 1 if game._traits.outcome == "loss" else 1


def measures_of(tournament: Tournament) -> list[str]:
    """What the strategies can be ranked by. A counter is left out, as more may not be better."""
    return ["wins", *(each.name for each in score_counts(tournament.game) if each.kind == "score")]


def tournament_source(tournament: Tournament) -> str:
    return f"{counted(tournament.games, 'game')} a line-up, seed {tournament.seed}"


def tournament(
    game: Game,
    strategies: Iterable[Any] | Mapping[Any, Any],
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Tournament:
    """Play each strategy alone against a table of each, in every seat in turn.

    Parameters
    ----------
    game : Game
        A game with a `strategy` option, such as `MyShipSails` or `GoFish`. The tournament's
        strategies take the place of its own.
    strategies : list, or mapping from label to strategy
        From 2 to 32: names, `Patient` objects, or instances of your own `Strategy`.
    games : int, optional
        For each line-up, which is a strategy in one seat against one table; 20,000 by default.
    rng, precision, engine, workers, executor, progress
        As for `simulate`, which each line-up equals.

    Examples
    --------
    >>> contest = om.tournament(om.Ochse(max_passes=200), ["patient", "random"], games=500, rng=1)
    >>> contest.best_replies()["best_reply"].to_dict()
    {'patient': 'patient', 'random': 'patient'}
    """
    if not (option := check_game(game)._traits.strategy_option):
        raise ValueError(
            f"a tournament compares strategies, and {game._traits.name} has no strategies to rank"
        )
    if game.players == 1:
        raise ValueError(
            "a tournament needs opponents, and this game has 1 player; "
            f"to rank a patience's strategies, sweep {option}"
        )
    wanted = LINE_UP_GAMES if games is precision is None else games_wanted(games, precision)
    settings = Settings(engine, workers, executor, progress)
    entrants = _entrants(game, option, strategies)
    line_ups = {}
    for strategy, against, seat in product(entrants, entrants, range(game.players)):
        seated = [entrants[strategy if each == seat else against] for each in range(game.players)]
        line_up = game.replace(**{option: seated[0] if strategy == against else seated})
        check_playable(line_up, settings.engine)
        line_ups[strategy, against, seat] = line_up
    seed = seed_from(rng)
    jobs = {line_up: Job(line_up, seed, wanted) for line_up in line_ups.values()}
    run_jobs(list(jobs.values()), settings)
    results = {key: jobs[line_up].result() for key, line_up in line_ups.items()}
    return Tournament(game, tuple(entrants), wanted, seed, results)


def _entrants(game: Game, option: str, strategies: object) -> dict[str, Any]:
    """The strategies in their normal form, by label."""
    wanted = "a list of strategies, such as ['patient', 'greedy']"
    if isinstance(strategies, set | frozenset):
        raise TypeError(f"strategies must be {wanted}; a set has no order")
    labels = list(strategies) if isinstance(strategies, Mapping) else None
    given = strategies.values() if isinstance(strategies, Mapping) else strategies
    tables = [
        game.replace(**{option: [each] * game.players})
        for each in checks.items_of("strategies", given, MAX_STRATEGIES, wanted=wanted)
    ]
    if len(tables) < 2:
        raise ValueError(f"a tournament needs at least 2 strategies, and got {len(tables)}")
    check_own_code(tables)
    entrants: dict[str, Any] = {}
    for place, table in enumerate(tables):
        strategy = getattr(table, option)[0]
        label = str(option_label(strategy) if labels is None else check_label(labels[place]))
        if label in entrants or strategy in entrants.values():
            raise ValueError(f"strategies has {checks.shown(label)} twice; enter each one once")
        entrants[label] = strategy
    return entrants

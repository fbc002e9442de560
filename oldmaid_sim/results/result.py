"""The result of simulating, solving or watching one game."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks, files
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import with_units
from oldmaid_sim.core.game import TIED, Count, Game, check_game
from oldmaid_sim.core.tally import Frequencies, Observed, Tally
from oldmaid_sim.core.wording import counted, listed, title_of
from oldmaid_sim.results import saved, summary, tables
from oldmaid_sim.results.fairness import fairness_summary
from oldmaid_sim.results.statistics import fit_summary, games_to_reject, stands_out


@dataclass(frozen=True, eq=False, repr=False)
class Result(summary.Summarised):
    """The outcome of many games, from `simulate`, `exact` or `observed`. Its methods give tables.

    In an exact result, every `low` and `high` equals its estimate. Two results are equal if
    their games, seeds and counts are, whichever engines played them.

    Attributes
    ----------
    game : Game
        What was played.
    games : int or None
        How many games; None if exact.
    seed : int or None
        ``rng=result.seed`` plays the same games again; None if exact or observed.
    engine : str
        "numba", "numpy", "reference", "exact" or "observed".
    stream_version : int or None
        The version of the random stream that the seed belongs to.
    """

    game: Game
    seed: int | None
    engine: str
    stream_version: int | None
    _frequencies: Frequencies
    # Solves or simulates a game as the model for a result. `run.simulate` supplies it, since
    # games are played a layer above this one.
    _theory_of: ClassVar[Callable[..., "Result"]]

    @property
    def games(self) -> int | None:
        """How many games were played; None if exact."""
        return self._frequencies.games if isinstance(self._frequencies, Tally) else None

    def loss_by_seat(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """Each seat's probability of losing, in a game that has a loser.

        Parameters
        ----------
        confidence : float
            The level of the Wilson intervals.
        simultaneous : bool
            Widen the intervals so that they hold for all seats at once.

        Returns
        -------
        DataFrame
            Indexed by `seat`, with `estimate`, `low`, `high` and, if simulated, `count`.

        Examples
        --------
        >>> om.exact(om.OldMaid(players=3)).loss_by_seat()["estimate"].round(3).tolist()
        [0.204, 0.394, 0.402]
        """
        return self._by_seat("loss", confidence, simultaneous)

    def first_out_by_seat(
        self, confidence: float = 0.95, simultaneous: bool = False
    ) -> pd.DataFrame:
        """Each seat's probability of being the first to run out of cards in Old Maid.

        The arguments and the columns are those of `loss_by_seat`.
        """
        return self._by_seat("first_out", confidence, simultaneous)

    def win_by_seat(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """Each seat's probability of winning. Unfinished and drawn games count as no win.

        It is for any game that has a winner, including Old Maid with a rule that names one.
        A shared win counts for each winner, so the chances need not add up to 1.

        The arguments and the columns are those of `loss_by_seat`.
        """
        return self._by_seat("win", confidence, simultaneous)

    def raps_by_seat(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """Each seat's mean raps per game, if the loser pays scabby queen's penalty.

        Returns
        -------
        DataFrame
            Indexed by `seat`, with `estimate`, `low` and `high`: the chance of losing times
            the mean of `Deck.raps`.
        """
        mean = self.game._mean_penalty("raps")
        if mean is None or self.game._traits.outcome != "loss":
            raise self._lacks("raps_by_seat")
        return tables.penalty_by_seat(self.loss_by_seat(confidence, simultaneous), mean)

    def chips_by_seat(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """Each seat's mean net chips per game of Ochse. Nobody pays in an unfinished game.

        Returns
        -------
        DataFrame
            Indexed by `seat`, with `estimate`, `low` and `high`.
        """
        return self._by_seat("chips", confidence, simultaneous)

    def mean_by_seat(
        self, name: str, confidence: float = 0.95, simultaneous: bool = False
    ) -> pd.DataFrame:
        """Each seat's mean of a counter, over all games, the unfinished ones included.

        Parameters
        ----------
        name : str
            One of the game's counters, or "chips" in Ochse.
        confidence, simultaneous
            As for `loss_by_seat`. The intervals allow for rare events and skewed scores.

        Returns
        -------
        DataFrame
            Indexed by `seat`, with `estimate`, `low` and `high`.
        """
        self._check_counter(name, "mean_by_seat")
        return self._by_seat(name, confidence, simultaneous, "mean_by_seat")

    def mean(self, name: str, confidence: float = 0.95) -> "pd.Series[Any]":
        """The mean of a table counter, over all games, the unfinished ones included.

        Returns
        -------
        Series
            `estimate`, `low` and `high`. The interval allows for rare events and skew.
        """
        self._check_counter(name, "mean")
        self._count(name, "mean")
        mean = tables.table_mean(self._frequencies, name, confidence)
        return tables.in_unit("mean", pd.Series(mean._asdict(), dtype=float, name=name))

    def length(self, confidence: float = 0.95) -> "pd.Series[Any]":
        """How long games last, in draws, passes or turns.

        Parameters
        ----------
        confidence : float
            The level of the mean's interval.

        Returns
        -------
        Series
            `mean`, `low`, `high` and `std` over finished games; `median`, `p90`, `p99` and
            `max` over all games, infinite where they lie past the cap or have no bound; and
            the `unfinished` share.

        Examples
        --------
        >>> float(om.exact(om.OldMaid(players=3)).length()["median"])
        17.0
        """
        lengths = tables.length_summary(self._timed("length"), confidence)
        dtype = object if isinstance(lengths["mean"], Fraction) else float
        return with_units(pd.Series(lengths, dtype=dtype, name="length"), {"unfinished": "share"})

    def length_distribution(self) -> pd.DataFrame:
        """The probability of each length.

        Returns
        -------
        DataFrame
            Indexed by `length`, with `probability` and `cumulative`. These leave out the
            unfinished share, and in an exact result a tail of under 1e-12.
        """
        frequencies = self._timed("length_distribution")
        weights = frequencies.length
        whole = frequencies.games if isinstance(frequencies, Tally) else 1
        table = pd.DataFrame(
            {"probability": weights / whole, "cumulative": np.minimum(weights.cumsum() / whole, 1)}
        ).rename_axis("length")
        return with_units(table, dict.fromkeys(table, "share"))

    def ends_within(
        self, minutes: float, seconds_per_draw: float, confidence: float = 0.95
    ) -> "pd.Series[Any]":
        """The chance that a game is over within some minutes of play.

        Parameters
        ----------
        minutes : float
            The time allowed, not counting the deal.
        seconds_per_draw : float
            The time that a draw takes, or in other games a pass or a turn.

        Returns
        -------
        Series
            `estimate`, `low`, `high` and, if simulated, `count`.

        Examples
        --------
        >>> result = om.exact(om.OldMaid(players=3))
        >>> round(float(result.ends_within(2, seconds_per_draw=5)["estimate"]), 2)
        0.89
        """
        minutes, pace = check_minutes(minutes), check_pace(seconds_per_draw)
        # Decimal fractions make 4.1 minutes at 6 seconds 41 draws, and not 40.99.
        allowed = Fraction(f"{minutes:.12g}") * 60 // Fraction(f"{pace:.12g}")
        traits = self.game._traits
        cap, option = traits.cap, traits.cap_option
        if cap and allowed > cap and self._frequencies.unfinished:
            raise ValueError(
                f"minutes={minutes:g} allows {counted(allowed, traits.step)}, but some games "
                f"were stopped at {option}={cap:,}; simulate with a higher "
                f"{checks.term(option)}"
            )
        frequencies = self._timed("ends_within")
        weight = min(frequencies.length[: allowed + 1].sum(), self.games or 1.0)
        return tables.one_share(frequencies, weight, confidence, "ends_within")

    def unfinished_share(self, confidence: float = 0.95) -> "pd.Series[Any]":
        """The share of games that were stopped at `max_draws`, `max_passes` or `max_turns`.

        Returns
        -------
        Series
            `estimate`, `low`, `high` and, if simulated, `count`.
        """
        return tables.one_share(
            self._frequencies, self._frequencies.unfinished, confidence, "unfinished"
        )

    def drawn_share(self, confidence: float = 0.95) -> "pd.Series[Any]":
        """The share of all games that finished with no winner, or with no loser.

        Returns
        -------
        Series
            `estimate`, `low`, `high` and, if simulated, `count`.
        """
        self._needs_opponents("drawn_share")
        if self._is_observed and self.game._traits.any_seats:
            raise ValueError("observed games leave out drawn ones, so they have no drawn_share()")
        return tables.one_share(self._frequencies, self._frequencies.drawn, confidence, "drawn")

    def tied_share(self, confidence: float = 0.95) -> "pd.Series[Any]":
        """The share of all games in which a tie had to be broken.

        In a passing game, several hands were complete at once. In others, `table.break_tie` or
        `table.leader` had several seats to choose from within `winner` or `loser`.

        Returns
        -------
        Series
            `estimate`, `low`, `high` and `count`.
        """
        self._needs_opponents("tied_share")
        self._count(TIED.name, "tied_share")
        return tables.one_share(
            self._frequencies, self._frequencies.counts["tied"].item(), confidence, "tied"
        )

    def fairness(self, tolerance: float = 0.01, confidence: float = 0.95) -> "pd.Series[Any]":
        """How far apart the seats' chances are, among finished games, drawn ones included.

        Parameters
        ----------
        tolerance : float
            The largest gap that counts as fair; 0.01 is one percentage point.
        confidence : float
            The level of the gap's interval, and of the test that singles out a seat.

        Returns
        -------
        Series
            `worst_seat` and `best_seat`, each missing unless the games separate that seat
            from the others; the `gap` between the two extremes, with `low` and `high` that allow
            for their having been picked; `chi_square`, `p_value` and `log10_p` for equal seats;
            `tolerance`; and `verdict`, which is "fair" if the whole interval is within the
            tolerance, "unfair" if it is all beyond, and otherwise "undecided". If any game
            did not finish, `unfinished` follows, with the share that was left out. If any game
            named several seats, `chi_square` is NaN and the p-value comes from pairs of seats.

        Examples
        --------
        >>> om.simulate(om.OldMaid(players=3), 10_000, rng=1).fairness()["verdict"]
        'unfair'
        """
        self._needs_opponents("fairness")
        verdict = fairness_summary(self.game, self._frequencies, tolerance, confidence)
        table = pd.Series(verdict | self._left_out, dtype=object, name="fairness")
        shares = dict.fromkeys(["gap", "low", "high", "tolerance"], "points")
        shares["unfinished"] = "share"
        return with_units(table, shares | {"p_value": "p_value"})

    def test(self, model: "Result | Game") -> "pd.Series[Any]":
        """Whether these games fit a model: a small `p_value` says that they don't.

        The test keeps its level however few the games, and allows for a simulated model's own
        error. It is of who lost, or won, among finished games. A draw is one more way to end,
        except beside observed games, which leave draws out; the lengths then go untested.
        It refuses games that named several seats.

        Parameters
        ----------
        model : Game or Result
            With as many players. A game is solved if that is quick, and otherwise simulated,
            with the same seed each time. A result may be exact, simulated or observed.

        Returns
        -------
        Series
            The `p_value`; Pearson's `chi_square`; the `method`, which is "exact", "resampled"
            or "chi-square"; the number of `games`; and if both have lengths a `length_p_value`,
            for the shares of games in each quarter of the model's lengths. If any of these games
            did not finish, `unfinished` follows, with the share that was left out.

        Examples
        --------
        >>> game = om.OldMaid(players=3)
        >>> round(om.observed(game, {0: 9, 1: 5, 2: 6}).test(game)["p_value"], 3)
        0.027
        """
        if not isinstance(self._frequencies, Tally):
            raise ValueError("an exact result is a model, not games; write games.test(exact)")
        model = self._as_model(model, "model")
        _check_testable(self, model, "test")
        same_rules = self.game._rules_key == model.game._rules_key
        if same_rules and self.seed is not None and self.seed == model.seed:
            raise ValueError(
                "model has the same rules and seed, and so the same games; use another"
            )
        fit = fit_summary(self._frequencies, model._frequencies)
        units = {"p_value": "p_value", "length_p_value": "p_value", "unfinished": "share"}
        return with_units(pd.Series(fit | self._left_out, dtype=object, name="test"), units)

    def games_needed(
        self, against: "Result | Game | None" = None, power: float = 0.8, level: float = 0.05
    ) -> int | float:
        """How many real games `test` needs to reject a model, if this result's chances are true.

        It warns if simulated or observed games are too few to tell.

        Parameters
        ----------
        against : Game or Result, optional
            The model to reject, as for `test`. By default it is that all seats have equal chances.
        power : float
            The wanted chance of rejecting it.
        level : float
            The p-value below which the test rejects.

        Returns
        -------
        int or float
            Finished games, not counting drawn ones, with which the test has at least that power.
            It is infinite if the chances are equal, or if `against` has too few games ever to be
            rejected.

        Examples
        --------
        >>> om.exact(om.OldMaid(players=3)).games_needed()
        129
        """
        level = checks.real_number("level", level, 0, 1, ends=False)
        power = checks.real_number("power", power, level, 1, ends=False)
        against = None if against is None else self._as_model(against, "against")
        sides = [self] if against is None else [self, against]
        _check_testable(self, sides[-1], "games_needed")
        self._needs_opponents("games_needed")
        truth, model = _chances(self), _chances(sides[-1])
        if against is None:
            model = np.bincount(self._fair_seats, minlength=len(truth)) / len(self._fair_seats)
        noise = sum(1 / each._frequencies.seat.sum() for each in sides if each.games)
        if not stands_out(truth, model, noise):
            checks.warn(
                "these games are too few to say how many are needed, since the difference in "
                "chances is not well above their noise; simulate more games, or use exact()"
            )
        if against is not None and against.games:  # `test` allows for this model's own error.
            return games_to_reject(truth, against._frequencies.seat, power, level, sampled=True)
        return games_to_reject(truth, model, power, level, sampled=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result as JSON, which `load` reads. A failed write leaves an old file whole."""
        files.write_atomically(checks.file_path("path", path), file_content(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result):
            return NotImplemented
        mine, theirs = (saved.frequencies_to_data(each._frequencies) for each in (self, other))
        for data in (mine, theirs):
            data.get("observed", {}).pop("dealer_known", None)  # It affects only the summary.
        if any(TIED.name not in each._frequencies.counts for each in (self, other)):
            for data in (mine, theirs):  # An older file has the same games, without their ties.
                data.get("counts", {}).pop(TIED.name, None)
        return (self.game, self.seed, mine) == (other.game, other.seed, theirs)

    @property
    def _left_out(self) -> dict[str, float]:
        """The `unfinished` entry for a table that counts finished games only, if it needs one."""
        unfinished = self._frequencies.unfinished
        return {"unfinished": unfinished / (self.games or 1)} if unfinished else {}

    @property
    def _is_observed(self) -> bool:
        return isinstance(self._frequencies, Observed)

    @property
    def _names(self) -> tuple[str, ...] | None:
        """The players of observed games by seat, if they have names."""
        return self._frequencies.names if isinstance(self._frequencies, Observed) else None

    @property
    def _fair_seats(self) -> list[int]:
        """The seats that would have equal chances in a fair game."""
        return tables.contending_seats(self.game, self._frequencies)

    @property
    def _parts(self) -> saved.Parts:
        return saved.Parts(
            self.game, self.seed, self.engine, self.stream_version, self._frequencies
        )

    @property
    def _source(self) -> str:
        return summary.source_of(self._parts)

    def _summary(self, names: Sequence[str] | None = None) -> summary.Summary:
        if self._is_observed:
            return summary.summarise_real(self._parts, self._quick_theory)
        return summary.summarise(self._parts, names)

    @cached_property
    def _quick_theory(self) -> saved.Parts | str:
        """The model that `test` makes of these rules, or the reason why printing goes without."""
        try:
            return self._theory_of(self.game, hurry=True)._parts
        except TimeoutError:
            return "these rules are slow to simulate; test(game) and a report take the time"
        except Exception as error:  # Printing never fails, whatever a user's rules raise.
            return f"these rules could not be played: {str(error).rstrip('.') or repr(error)}"

    def _as_model(self, model: object, name: str) -> "Result":
        if not isinstance(model, Game | Result):
            raise TypeError(
                f"{name} must be a game, or come from simulate() or exact(), or observed(), "
                f"not {checks.shown(model)}"
            )
        ours, theirs = self.game, model.game if isinstance(model, Result) else check_game(model)
        if (ours.players, ours._traits.outcome) != (theirs.players, theirs._traits.outcome):
            raise ValueError(
                f"{name} must be of a game with {ours.players} players and a "
                f"{ours._traits.outcome} for one of them, as these games are, but it is of "
                f"{title_of(theirs)}"
            )
        return model if isinstance(model, Result) else self._theory_of(model)

    def _by_seat(
        self, name: str, confidence: float, simultaneous: bool, method: str = ""
    ) -> pd.DataFrame:
        comparisons = self.game.players if checks.flag("simultaneous", simultaneous) else 1
        if name == self.game._traits.outcome:
            return tables.shares_by_seat(
                self._frequencies, self._frequencies.seat, confidence, comparisons
            )
        count = self._count(name, method or f"{name}_by_seat")
        return tables.count_by_seat(self._frequencies, count, confidence, comparisons)

    def _timed(self, method: str) -> Frequencies:
        """The frequencies of only those games that have a length."""
        if not tables.has_lengths(self._frequencies):
            raise ValueError(
                f"these observed games have no lengths, which {method}() needs; "
                "give observed() lengths=..."
            )
        if not isinstance(self._frequencies, Observed):
            return self._frequencies
        timed = self._frequencies.timed
        return Tally(timed, np.array([timed]), self._frequencies.length, {})

    def _count(self, name: str, method: str) -> Count:
        for count in self.game._traits.counts:
            if count.name == name:
                if name in self._frequencies.counts:
                    return count
                if self._is_observed:
                    raise ValueError(
                        f"observed games keep no record of {count.words}, so they have no "
                        f"{method}(); use {self.game._traits.outcome}_by_seat()"
                    )
                raise ValueError(
                    f"{count.words} were not recorded for these games, which an older version "
                    f"saved, so they have no {method}(); simulate them again with rng={self.seed}"
                )
        raise self._lacks(method)

    def _check_counter(self, name: str, method: str) -> None:
        by_seat = [count.name for count in tables.score_counts(self.game)]
        whole = self.game._table_counter_names
        names, keyword = (whole, "table_counters") if method == "mean" else (by_seat, "counters")
        if name in names:
            return
        if name in whole:
            raise ValueError(f"{name!r} is counted for the whole table; use mean({name!r})")
        if name in by_seat:
            raise ValueError(f"{name!r} is counted for each seat; use mean_by_seat({name!r})")
        if name == "length":
            raise ValueError("a game's mean length is in length()")
        if not names:
            raise ValueError(
                f"{title_of(self.game)} has no {keyword.replace('_', ' ')}, and so no mean of "
                f"{checks.shown(name)}; declare one with {keyword}=['score'] after the base "
                "class of your rule or game"
            )
        raise ValueError(
            f"name must be {listed(map(repr, names), 'or')}, not {checks.shown(name)}"
            + checks.suggestion(name, names)
        )

    def _needs_opponents(self, method: str) -> None:
        if self.game.players == 1:
            raise ValueError(
                f"{method}() does not apply to a game for one player, which is only won or lost; "
                f"use {self.game._traits.outcome}_by_seat()"
            )

    def _lacks(self, method: str) -> TypeError:
        title = title_of(self.game, leave_out=("players",))
        return TypeError(f"{title} has no {method}(); use {self.game._traits.outcome}_by_seat()")


def _check_testable(result: Result, model: Result, method: str) -> None:
    ours = result.game
    for side in (result._frequencies, model._frequencies):
        if not side.seat.any():
            why = f"ended in a {ours._traits.outcome}" if side.drawn else "finished"
            raise ValueError(f"there is nothing to test, since on one side no game {why}")
    if result._frequencies.shared or model._frequencies.shared:
        raise ValueError(
            f"{method}() does not apply where several seats share a {ours._traits.outcome}, as "
            "they do in these games; use fairness() or compare()"
        )


def _chances(result: Result) -> Array:
    """Each seat's share of the games that name a seat."""
    weights = result._frequencies.seat.astype(float)
    return np.asarray(weights / weights.sum())


def file_content(result: Result) -> bytes:
    """What `Result.save` writes."""
    return json.dumps(saved.parts_to_data(result._parts), allow_nan=False).encode() + b"\n"


def sources_of(results: Iterable[Result]) -> str:
    return "; ".join(dict.fromkeys(result._source for result in results))


def check_minutes(minutes: object) -> float:
    return checks.real_number("minutes", minutes, 0, math.inf)


def paces_of(labels: Sequence[Any], seconds_per_draw: object) -> list[float]:
    """A pace for each game's label, from one number or from a mapping, which may have others."""
    if not isinstance(seconds_per_draw, Mapping):
        return [check_pace(seconds_per_draw)] * len(labels)
    if missing := [label for label in dict.fromkeys(labels) if label not in seconds_per_draw]:
        raise ValueError(
            f"{checks.term('seconds_per_draw')} needs a pace for {checks.shown(missing)} too; "
            f"it has {checks.shown(list(seconds_per_draw))}"
        )
    return [check_pace(seconds_per_draw[label]) for label in labels]


def check_pace(seconds_per_draw: object) -> float:
    return checks.real_number("seconds_per_draw", seconds_per_draw, 0, math.inf, ends=False)


def check_result(value: object, name: str = "result") -> Result:
    if not isinstance(value, Result):
        raise TypeError(
            f"{name} must come from simulate() or exact(), or observed(), not {checks.shown(value)}"
        )
    return value

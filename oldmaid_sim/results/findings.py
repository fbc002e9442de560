"""What one result shows, worded once for its printed summary and for its report.

No sentence claims more than the games support.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.game import TIED, Game
from oldmaid_sim.core.tally import Frequencies, Observed, Tally
from oldmaid_sim.core.wording import counted, listed, plural
from oldmaid_sim.results.fairness import EXACT_ERROR, extreme_seats, fairness_summary
from oldmaid_sim.results.formatting import decimals_for, format_interval, format_number, half_width
from oldmaid_sim.results.statistics import (
    fewest_to_reject,
    fit_summary,
    games_to_reject,
    stands_out,
    wilson,
)
from oldmaid_sim.results.tables import (
    any_finished,
    contending_seats,
    fair_share,
    has_lengths,
    has_tie_rule,
    length_summary,
    overall_shares,
    shares_by_seat,
    table_means,
)

Names = Sequence[str] | None

VERBS = {"loss": "lose", "win": "win"}
_DONE = {"loss": "lost", "win": "won"}
_ROLES = {"loss": "loser", "win": "winner"}
_MOST_NAMED = 4
# The words for a gap of up to each multiple of a fair share.
_SIZES = {"nearly fair": 0.1, "a little uneven": 0.25, "unfair": 0.5, "very unfair": math.inf}
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LEVEL, _POWER = 0.05, 0.8  # as in `Result.games_needed`
_FEW_EXPECTED = 10  # With fewer games than this for each seat, luck hides even large differences.


def rounded(estimate: float, low: float, high: float, *, unit: str = "share") -> str:
    """An estimate for a sentence, with one decimal if its interval supports that."""
    (decimals,) = decimals_for([half_width(low, high, unit)])
    text = format_number(float(estimate), unit, min(decimals, 1))
    return "under 0.1" if text == "0.0" and estimate > EXACT_ERROR else text


def span(texts: Iterable[str]) -> str:
    """The first and last of some numbers in order, as in "3 to 5", or just "3"."""
    first, *rest = texts
    return f"{first} to {rest[-1]}" if rest and rest[-1] != first else first


def interval_in_points(low: float, high: float) -> str:
    return f"(95% interval {span(rounded(end, low, high, unit='points') for end in (low, high))})"


def fairness_in_words(low: float, high: float, fair: float) -> str:
    """Words to follow "the game is" that hold for every gap from `low` to `high`, or else "".

    A gap is judged against the `fair` share, since 3 points matter more to 12 players than to 2.
    """
    if high <= EXACT_ERROR:
        return "exactly fair"
    if not fair:  # No seat ever won or lost.
        return ""
    least, most = (
        next(words for words, size in _SIZES.items() if gap <= size * fair + EXACT_ERROR)
        for gap in (low, high)
    )
    if least == most:
        return least
    if least == "nearly fair":
        return f"at worst {most}" if most == "a little uneven" else ""
    return "unfair" if least == "unfair" else f"at least {least}"


def chance_in_words(chance: float) -> str:
    """Words to follow "about", such as "2 games in 5". They are within a point of the chance."""
    rarer = min(chance, 1 - chance)
    if rarer <= EXACT_ERROR:
        return "every game" if chance > 0.5 else "no game"
    sizes = [*range(2, 11), *([round(1 / rarer)] if rarer < 0.1 else []), 20]
    close = (n for n in sizes if abs(round(chance * n) / n - chance) <= min(0.01, 0.06 * rarer))
    games = next(close, 100)
    return f"{counted(round(chance * games), 'game')} in {games:,}"


def duration(steps: float, pace: float) -> str:
    """Words to follow "about", such as "five minutes". They are rough, as the pace is assumed."""
    seconds = steps * pace
    if seconds < 57.5:
        return counted(round(seconds) if seconds < 20 else 5 * round(seconds / 5), "second")
    unit, amount = ("minute", seconds / 60) if seconds < 7200 else ("hour", seconds / 3600)
    whole, half = divmod(round(2 * amount), 2) if amount < 3 else (round(amount), 0)
    if whole == 1:
        return f"a {unit}{' and a half' * half}"
    number = NUMBERS[whole - 1] if whole <= 10 else f"{float(f'{whole:.2g}'):,.0f}"
    return f"{number}{' and a half' * half} {plural(unit)}"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def seat_name(game: Game, seat: int, names: Names = None) -> str:
    if names:
        return names[seat]
    return "the dealer" if seat == 0 and not game._traits.position else f"seat {seat}"


def seat_numbering(game: Game, names: Names = None) -> str:
    if game.players == 1:
        return ""
    players = f" In that order, the players are {listed(names)}." if names else ""
    if game._traits.position:
        return f"The seats are numbered clockwise from 0.{players}"
    return f"Seat 0 deals, and numbers rise clockwise.{players}"


class Findings:
    """The facts of one result, and a sentence for each. It is empty if there is nothing to say.

    Figures are rounded for a reader. With `in_full`, the gap, the mean length and the unfinished
    share keep every digit that the games support, and have their intervals in brackets.
    """

    def __init__(
        self, game: Game, frequencies: Frequencies, names: Names = None, *, in_full: bool = False
    ) -> None:
        self._game, self._frequencies, self._traits = game, frequencies, game._traits
        self._names, self._in_full = names, in_full
        self._games = frequencies.games if isinstance(frequencies, Tally) else None
        self._unfinished = frequencies.unfinished if isinstance(frequencies, Tally) else 0
        self._extremes = extreme_seats(game, frequencies)
        self._fairness = fairness_summary(game, frequencies, 0.01, 0.95)
        self._length = length_summary(frequencies, 0.95) if has_lengths(frequencies) else None

    def who(self, opening: str = "") -> str:
        """Say which seats lose or win most and least often, if the games separate any.

        For one player, say how often the game is won.
        """
        game, frequencies, names = self._game, self._frequencies, self._names
        verb, exact = VERBS[self._traits.outcome], self._games is None
        table = shares_by_seat(frequencies, frequencies.seat, 0.95)[["estimate", "low", "high"]]
        if game.players == 1:
            estimate, low, high = table.iloc[0]
            share, done = self._figure(estimate, low, high, "share"), _DONE[self._traits.outcome]
            return sentence(f"{opening}the game is {done} {share} of the time")
        if frequencies.drawn and not frequencies.seat.any():
            return sentence(f"{opening}no seat {_DONE[self._traits.outcome]} any game")
        if not frequencies.seat.any():
            return f"The games say nothing about which seat {verb}s most."

        def shares(seats: list[int]) -> str:
            return span(rounded(*row) for row in sorted(table.loc[seats].to_numpy(float).tolist()))

        def group(seats: list[int], end: str) -> str:
            named = listed((seat_name(game, s, names) for s in seats), "and" if exact else "or")
            if len(seats) > _MOST_NAMED:
                named = f"{'' if exact else 'one of '}{len(seats)} seats"
            ending, each = "" if exact and seats[1:] else "s", " each" if seats[1:] else ""
            return f"{named} {verb}{ending} {end} ({shares(seats)} of games{each})"

        worst, best = self._extremes
        most, least = (worst, best) if self._traits.outcome == "loss" else (best, worst)
        if worst and not {*worst} & {*best}:
            text = f"{opening}{group(most, 'most')}, and {group(least, 'least')}"
            return f"{text}." if names and len(most) <= _MOST_NAMED else sentence(text)
        everyone = shares(contending_seats(game, frequencies))
        if exact:
            return sentence(f"{opening}every seat in play {verb}s {everyone} of games")
        clause = f"no seat clearly {verb}s more than another"
        if worst:
            clause = f"some seats {verb} more than others, but the order is not yet clear"
        return sentence(
            f"{opening}{clause}: their shares of the "
            f"{counted(self._games or 0, 'game')} are {everyone}"
        )

    def who_in_round_numbers(self) -> str:
        """`who`, as in "1 game in 5", where the games are that precise and two figures will do."""
        game, frequencies = self._game, self._frequencies
        table = shares_by_seat(frequencies, frequencies.seat, 0.95, game.players)
        table = table[["estimate", "low", "high"]].astype(float)
        groups: dict[str, list[int]] = {}
        for seat, chance in enumerate(table["estimate"]):
            groups.setdefault(chance_in_words(chance), []).append(seat)
        is_precise = (table["high"] - table["low"] < table["estimate"].clip(upper=0.15) / 5).all()
        (chance, seats), *rest = sorted(groups.items(), key=lambda group: len(group[1]))
        verb = VERBS[self._traits.outcome]
        if not is_precise or game.players == 1:
            return self.who()
        if not rest:
            return f"Every player {verb}s about {chance}."
        # Two seats get different figures only if they clearly differ.
        if rest[1:] or seats not in self._extremes or seats[1:]:
            return self.who()
        usual, others = rest[0]
        theirs = f"the others about {usual} each"
        if not others[1:]:
            theirs = f"{seat_name(game, others[0], self._names)} about {usual}"
        text = f"{seat_name(game, seats[0], self._names)} {verb}s about {chance}, and {theirs}"
        return f"{text}." if self._names else sentence(text)

    def size_of_gap(self) -> str:
        """The gap in words, or "" if the games leave its size open."""
        if math.isnan(self._fairness["gap"]):
            return ""
        finished = 1 - self._unfinished / (self._games or 1)
        fair = fair_share(self._game, self._frequencies) / finished
        return fairness_in_words(self._fairness["low"], self._fairness["high"], fair)

    def gap(self) -> str:
        """The gap in points. If no two seats clearly differ, it is mostly noise, so is bounded."""
        gap, low, high = (self._fairness[key] for key in ("gap", "low", "high"))
        if self._games and not self._extremes.worst:
            return f"at most {math.ceil(1000 * high) / 10}"
        return self._figure(gap, low, high, "points")

    def how_fair(self, subject: str = "the game") -> str:
        """Say how far apart the seats are. A position need not be fair, so has no verdict."""
        gap, low, high, verdict = (self._fairness[key] for key in ("gap", "low", "high", "verdict"))
        if math.isnan(gap):
            return (
                f"A higher {self._traits.cap_option}, or other rules, might let some games finish."
            )
        if self._game.players == 1 or not self._frequencies.seat.any():
            return ""
        seats = "the worst and best seats" + " in the games that finish" * bool(self._unfinished)
        text = f"{seats} are {self.gap()} percentage points apart"
        if not (self._games or self._extremes.worst):
            text = "the seats in play have exactly equal chances"
        elif self._games and self._extremes.worst and not self._in_full:
            text += f" {interval_in_points(low, high)}"
        if self._traits.position:
            return sentence(f"from this position, {text}")
        if words := "fair to within 1 point" if verdict == "fair" else self.size_of_gap():
            return sentence(f"{subject} is {words}: {text}")
        if verdict == "unfair":
            return sentence(f"{subject} is uneven, and more games would show by how much: {text}")
        return f"Fairness is undecided without more games: {text}."

    def how_long(self, pace: float | None = None) -> str:
        """Give the mean length, and then its time at some pace, or else the lengths' spread."""
        length, frequencies, step = self._length, self._frequencies, self._traits.step
        if length is None or not any_finished(frequencies):
            return ""
        subject = "a real game" if isinstance(frequencies, Observed) else "a game"
        subject = f"the rest of {subject}" if self._traits.position else subject
        mean = self._figure(length["mean"], length["low"], length["high"], "number")
        text = f"{subject}{' that finishes' * bool(self._unfinished)} takes {mean} {plural(step)}"
        text += " on average"
        if isinstance(frequencies, Observed) and frequencies.timed < frequencies.games:
            text += f" in the {counted(frequencies.timed, 'game')} with a length"
        is_fixed = self._games and frequencies.length.max() == self._games > 1
        if is_fixed:
            text = f"every game took {counted(round(length['mean']), step)}"
        if pace is not None:
            time = duration(float(length["mean"]), pace)
            return sentence(
                f"{text}, which is about {time} if a {step} takes {counted(pace, 'second')}"
            )
        beyond = "past the cap" if self._games else "unbounded"
        spread = ", ".join(
            f"{words} {beyond if math.isinf(length[key]) else format(length[key], ',.0f')}"
            for key, words in (("median", "median"), ("p99", "99th percentile"), ("max", "longest"))
        )
        return sentence(text if is_fixed else f"{text}; {spread}")

    def how_many_unfinished(self) -> str:
        if not self._unfinished:
            return ""
        share = overall_shares(self._game, self._frequencies)["unfinished"]
        figure = self._figure(share["estimate"], share["low"], share["high"], "share")
        return (
            f"Of the {counted(self._games or 0, 'game')}, {self._unfinished:,} ({figure}) had not "
            f"finished after {counted(self._traits.cap or 0, self._traits.step)}, and "
            f"{'was' if self._unfinished == 1 else 'were'} stopped."
        )

    def other_endings(self) -> list[str]:
        """The drawn, shared and tied games, if any. They belong wherever seats' chances are."""
        frequencies, role = self._frequencies, _ROLES[self._traits.outcome]
        if not isinstance(frequencies, Tally) or self._game.players == 1:
            return []
        tied, by_rule = frequencies.counts.get(TIED.name), has_tie_rule(self._game)

        def how_many(count: int) -> str:
            share = self._figure(*wilson(count, frequencies.games, 0.95), unit="share")
            return f"{count:,} of {counted(frequencies.games, 'game')}, {share}"

        said = []
        if frequencies.drawn:
            said.append(f"Drawn, with no {role}: {how_many(frequencies.drawn)}.")
        if frequencies.shared:
            said.append(
                f"Shared by several {role}s: {how_many(frequencies.shared)}. "
                f"Each of them counts it as a {self._traits.outcome}."
            )
        if tied is not None and (tied or (by_rule and self._in_full)):
            words = TIED.words.capitalize() if by_rule else "Tied, and settled by lot"
            said.append(f"{words}: {how_many(tied.item())}.")
        if tied is None and TIED in self._traits.counts and not isinstance(frequencies, Observed):
            said.append("Ties were not recorded for these games.")
        return said

    def table_counters(self) -> list[str]:
        stopped = ", counting the stopped games too" * bool(self._unfinished)
        return [
            f"The mean of {name!r} is {self._figure(*mean, unit='number')} a game{stopped}."
            for name, mean in table_means(self._game, self._frequencies).items()
        ]

    def unseen_cards(self) -> str:
        if not self._traits.unseen_cards:
            return ""
        return (
            "These figures rest on a model of the unseen cards, in which every arrangement that "
            "gives no hand a pair is equally likely."
        )

    def _figure(self, estimate: float, low: float, high: float, unit: str) -> str:
        if self._in_full:
            return format_interval(estimate, low, high, unit)
        return rounded(estimate, low, high, unit=unit)


class RealFindings(Findings):
    """What real games show, beside the theory of their rules and beside a fair game.

    `theory` is the frequencies of those rules, or else the reason why there are none.
    """

    def __init__(self, game: Game, seen: Observed, theory: Frequencies | str) -> None:
        super().__init__(game, seen, seen.names, in_full=True)
        self._seen, outcome = seen, game._traits.outcome
        if not isinstance(theory, str) and theory.shared:
            theory = f"in the theory several seats can share a {outcome}"
        elif not isinstance(theory, str) and not theory.seat.any():
            theory = f"in the theory no game ended in a {outcome}"
        self._no_theory = theory if isinstance(theory, str) else ""
        self.theory = None if isinstance(theory, str) else theory
        self._fit = fit_summary(seen, self.theory) if self.theory else {}
        self._unequal = self._fairness["p_value"] < _LEVEL

    def counts(self) -> dict[str, Array]:
        """Each seat's games, and the numbers to expect, by their headings."""
        seen = self._seen
        columns = {f"games {_DONE[self._traits.outcome]}": seen.seat}
        if self.theory:
            chances = self.theory.seat.astype(float)
            columns["expected by the theory"] = seen.games * chances / chances.sum()
        return columns | {"expected in a fair game": seen.games * self._equal_chances(seen)}

    def fit(self) -> str:
        """Say whether the games fit the theory, by `Result.test`."""
        if not self.theory:
            return f"The games were not tested against the theory, since {self._no_theory}."
        p = _p_value(self._fit["p_value"])
        theory = "the theory"
        if "length_p_value" in self._fit:
            theory += f" of who {VERBS[self._traits.outcome]}s"
        if self._fit["p_value"] < _LEVEL:
            return f"The games do not fit {theory}: luck alone seldom puts them this far off {p}."
        if self._seen.games < _FEW_EXPECTED * np.count_nonzero(self.theory.seat):
            return f"The games fit {theory} so far, but they are too few to say much {p}."
        if not self._unequal and extreme_seats(self._game, self.theory).worst:
            return f"The games fit {theory} {p}, though they fit a fair game too."
        return f"The games fit {theory}: luck alone could put them this far off {p}."

    def unfairness(self) -> str:
        """Say whether the games show unequal seats, by the p-value of `Result.fairness`."""
        p, verdict = _p_value(self._fairness["p_value"]), self._fairness["verdict"]
        unfair = "this position is uneven" if self._traits.position else "the game is unfair"
        if verdict == "fair":
            return f"They do not show that {unfair}: the seats are within 1 point of each other."
        if self._unequal:
            size = "" if verdict == "unfair" else ", though not yet by how much"
            return f"They show that {unfair} {p}{size}."
        return f"They do not show that {unfair} {p}{self._games_to_go()}."

    def details(self, pace: float | None = None) -> list[str]:
        """The lesser findings, and what was assumed or left out."""
        seen, theory, notes = self._seen, self.theory, list[str]()
        if self._extremes.worst:
            notes.append(self.who())
        if self._extremes.worst or self._fairness["high"] < 1:  # "At most 100" says nothing.
            notes.append(f"The worst and best seats are {self.gap()} percentage points apart.")
        notes.append(self.how_long(pace))
        if (p := self._fit.get("length_p_value")) is not None:
            differ = "differ" if p < _LEVEL else "do not clearly differ"
            notes.append(f"The games' lengths {differ} from the theory's {_p_value(p)}.")
        if theory and (theory.drawn or theory.unfinished):
            notes.append(
                f"Like the real games, the theory counts only those with a "
                f"{_ROLES[self._traits.outcome]}."
            )
        notes.append(self.unseen_cards())
        if seen.names and not (seen.dealer_known or self._traits.position):
            notes.append(
                f"Assumed: {seen.names[0]} dealt every game. "
                "If the deal moved, give observed() dealers=..."
            )
        if rows := seen.blank_rows:
            notes.append(
                f"Left out: {counted(rows, 'blank row')} or unrecorded game{'s' * (rows > 1)}."
            )
        return list(filter(None, notes))

    def _games_to_go(self) -> str:
        """The end of a sentence, with the figure of `Result.games_needed` for the theory."""
        if not (theory := self.theory):
            return ""
        played, equal = self._seen.games, self._equal_chances(theory)
        chances = theory.seat.astype(float) / float(theory.seat.sum())
        if isinstance(theory, Tally) and not stands_out(chances, equal, 1 / theory.seat.sum()):
            more = fewest_to_reject(theory.seat, equal) - played
            if more < 10:
                return "; the theory's simulated games are too few to say how many more that takes"
            step = 10 ** int(math.log10(more))
            return (
                f"; if the theory is right, that takes at least {int(more // step * step):,} "
                "more games, and perhaps far more"
            )
        needed = games_to_reject(chances, equal, _POWER, _LEVEL, sampled=False)
        if math.isinf(needed):
            return ", and by the theory no number of games would, since it is fair"
        if isinstance(theory, Tally):  # Its later digits are noise.
            needed = int(float(f"{needed:.2g}"))
        if needed <= played:
            return (
                f", although by the theory {counted(needed, 'game')} usually would; "
                f"try about {needed:,} more, counted afresh"
            )
        return (
            f"; if the theory is right, that takes about {counted(needed - played, 'more game')} "
            f"(with {needed:,} in all, it will probably show)"
        )

    def _equal_chances(self, frequencies: Frequencies) -> Array:
        seats = contending_seats(self._game, frequencies)
        return np.bincount(seats, minlength=self._game.players) / len(seats)


def _p_value(p: float) -> str:
    """It is never rounded across the level, so that it agrees with its sentence."""
    if p < 0.001:
        return "(p < 0.001)"
    return f"(p = {min(p, 0.049) if p < _LEVEL else p:.2g})"

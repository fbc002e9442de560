"""What a sweep shows: each option's effects as data, ranked by size, and each worded once.

A few quantities of each cell get intervals that hold all at once in 95% of sweeps (Bonferroni).
Every sentence follows from those intervals alone, so it may pick the cells and seats that it
names, and it makes no difference that the cells share a seed.

A bare figure is right to within 1 in its last digit, and one after "about" to within a tenth
or half a percentage point. "Roughly twice" is right to within a fifth.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core.game import TIED
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.core.wording import counted, listed, plural
from oldmaid_sim.results.cells import GAME, LabelledCells
from oldmaid_sim.results.fairness import EXACT_ERROR
from oldmaid_sim.results.findings import (
    NUMBERS,
    VERBS,
    duration,
    fairness_in_words,
    seat_name,
    sentence,
)
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import Interval, clopper_pearson, mean_interval
from oldmaid_sim.results.tables import contending_seats, draws_and_ties

UNKNOWN = Interval(math.nan, math.nan, math.nan)
_OTHER_QUANTITIES = 5  # beside the seats: length, unfinished, drawn, tied, and ending in time
# For ranking, a change of 4 points in a chance counts as much as a game twice as long.
_POINTS_PER_DOUBLING = 0.04
_NOTABLE_POINTS, _SMALL_POINTS, _NOTABLE_RATIO = 0.02, 0.05, 1.03
_USELESS_POINTS = 0.5  # A wider bound is not worth a sentence.
_MOST_NAMED = 3
_SEATS_APART = "the chances of the luckiest and unluckiest seats"


class Facts(NamedTuple):
    """One cell's intervals. Each is `UNKNOWN` if it doesn't apply, or the games can't tell."""

    seats: dict[int, Interval]  # shares of the finished games; empty if none named a seat
    gap: Interval
    verdict: str  # words to follow "the game is", or ""
    won: Interval  # for one player
    length: Interval
    seconds: Interval
    unfinished: Interval
    drawn: Interval
    tied: Interval
    in_time: Interval


@dataclass(frozen=True)
class Finding:
    """Something that the games show, and the sentence that says it."""

    measure: str  # a field of `Facts`
    rows: tuple[int, ...]  # the cells that it is about
    amount: Interval  # a difference, a ratio or a level
    size: float  # the least that an effect can be, in doublings; 0 for a level or a bound
    text: str


class Effects:
    """The findings of some cells that all have results. A row is a cell's place among them.

    Attributes
    ----------
    by_option : dict
        Each option's findings. The `focus` comes first, and then the largest effect.
    fairness : list of Finding
        How fair the games are, whatever the options do.
    """

    def __init__(
        self,
        grid: LabelledCells,
        paces: Sequence[float],
        *,
        focus: str | None = None,
        minutes: float | None = None,
    ) -> None:
        self._grid, self._focus, self._minutes = grid, focus, minutes
        self._games = [cell.game for cell in grid.cells]
        self._rows = range(len(grid.cells))
        self.options = varied_options(grid)
        self._words = {option: grid.in_words(option) for option in self.options}
        if focus is not None:
            grid.check_column(focus)
            if focus not in self.options:
                raise ValueError(
                    f"focus={focus!r} does not tell these games apart; "
                    f"use {listed(map(repr, self.options), 'or')}"
                )
        count = sum(cell.game.players + _OTHER_QUANTITIES for cell in grid.cells if cell.wanted)
        risk = _risk_of_each(count)
        self.facts = [_facts(grid.played(row), paces[row], minutes, risk) for row in self._rows]
        self.fairness = self._how_fair()
        found = {option: self._effects_of(option) for option in self.options}
        sizes = {name: max((f.size for f in found[name]), default=0) for name in found}
        ranked = sorted(found, key=lambda name: (name != focus, -sizes[name]))
        self.by_option = {option: found[option] for option in ranked}

    def paragraphs(self, *, beside_table: bool = False) -> list[str]:
        """The findings in order, as prose. A table of games has its sizes, times and ties."""
        found, overall = dict(self.by_option), [self._in_time(), self.endings()]
        if beside_table:
            overall = [[finding for finding in overall[1] if finding.measure == "unfinished"]]
            if self._focus != "players":
                found.pop("players", None)
        if "players" not in self.options or GAME in self.options:
            overall.insert(0, self.fairness)
        paragraphs = [*found.values(), *overall]
        return [" ".join(finding.text for finding in each) for each in paragraphs if each]

    def groups(self, option: str) -> list[list[int]]:
        """The sets of at least two rows that differ only in an option."""
        held = [self._grid.labels[other] for other in self.options if other != option]
        groups = defaultdict(list)
        for row in self._rows:
            groups[tuple(labels[row] for labels in held)].append(row)
        return [rows for rows in groups.values() if rows[1:]]

    def setting(self, row: int, options: Iterable[str] | None = None) -> str:
        """A row's values of some options, as in "in Fish with three players"."""
        names = list(self.options if options is None else options)
        values = listed(self._value(row, name) for name in names if name != GAME)
        game = f"in {self._value(row, GAME)}" if GAME in names else ""
        return f"{game} {'with ' * bool(values)}{values}".strip()

    def endings(self) -> list[Finding]:
        """The unfinished, drawn and tied games, which belong wherever the seats' chances are."""
        found = []
        for measure, words in {
            "unfinished": "were stopped unfinished",
            "drawn": "were drawn, with no winner or loser",
            "tied": "had a tie to break",
        }.items():
            shares = self._known(measure)
            if every := [row for row in shares if shares[row].estimate == 1]:
                text = sentence(f"{self._in_rows(every)}all the games played {words}")
                found.append(Finding(measure, tuple(every), shares[every[0]], 0, text))
            some = {row: share for row, share in shares.items() if 0 < share.estimate < 1}
            if some:
                row = max(some, key=lambda row: some[row].low)
                text = f"{self.setting(row)}, {percent(some[row])} of games {words}"
                text += f", as some {'had' if measure == 'tied' else 'were'} in other cases" * (
                    len(some) > 1
                )
                found.append(Finding(measure, tuple(some), some[row], 0, sentence(text)))
            if measure == "unfinished" and (every or some):
                text = "Lengths and seats' chances count only the games that finished."
                if len(every) == len(self._rows):
                    text = "So nothing can be said about length or fairness."
                found.append(Finding(measure, (), UNKNOWN, 0, text))
        return found

    def _effects_of(self, option: str) -> list[Finding]:
        groups = self.groups(option)
        if not groups:
            return []
        if len({*self._words[option]}) == 2 and option not in (GAME, "players"):
            return self._switch(option, groups)
        length, won = (self._contrasts(option, groups, name)[:1] for name in ("seconds", "won"))
        gaps = self._contrasts(option, groups, "gap")
        if option == "players" and GAME not in self.options:
            # Who loses says more to a reader than how far apart the seats are.
            found = [*self.fairness, *length, *won] if gaps else [*length, *won, *self.fairness]
            return [*self._headline(option, gaps or [*length, *won], gaps), *found]
        if option == GAME:
            return [*length, *gaps[:1], *won]
        found = sorted([*length, *won, *gaps[:1]], key=lambda finding: -finding.size)
        if gaps:
            at = found.index(gaps[0]) + 1
            found[at:at] = self._reversal(option, gaps)
        bounds = [self._bound(option, groups, "gap")] if not gaps else []
        bounds += [self._bound(option, groups, "won")] if not won else []
        bounds += [self._bound(option, groups, "seconds")] if not length else []
        return [*self._headline(option, found, gaps), *found, *filter(None, bounds)]

    def _headline(self, option: str, found: list[Finding], gaps: list[Finding]) -> list[Finding]:
        if not found:
            return []
        top = max(found, key=lambda finding: finding.size)
        what = {"gap": "how even the seats' chances are", "won": "how often the game is won"}
        text = f"{self._name(option)} changes {what.get(top.measure, 'how long a game takes')}"
        others = [
            _change(self.facts[a].gap, self.facts[b].gap).high
            for other in self.options
            if other != option
            for rows in self.groups(other)
            for a, b in permutations(rows, 2)
        ]
        if top in gaps and len(self.options) == 2 and self._reversal(option, gaps):
            (other,) = {*self.options} - {option}
            text += f", in a way that depends on {self._name(other)}"
        if gaps and others and gaps[0].amount.low > 3 * np.max([*others, _NOTABLE_POINTS]):
            rest = listed((self._name(other) for other in self.options if other != option), "or")
            top, text = gaps[0], f"{self._name(option)} matters far more to fairness than {rest}"
        return [Finding(top.measure, top.rows, top.amount, top.size, sentence(text))]

    def _switch(self, option: str, groups: list[list[int]]) -> list[Finding]:
        """The findings of an option with two values, which open with one sentence on both."""
        words = self._words[option]
        pairs = [sorted(rows, key=lambda row: words[row] != words[0]) for rows in groups]
        length, gaps, won = (self._contrasts(option, groups, m) for m in ("seconds", "gap", "won"))
        ratios = [_ratio(self.facts[a].seconds, self.facts[b].seconds) for a, b in pairs]
        ratio, clauses = _hull(ratios), []
        if ratio.low > _NOTABLE_RATIO or ratio.high < 1 / _NOTABLE_RATIO:
            clauses.append(f"makes a game {_times_as_long(ratio)}")
            # The default table is the example that most readers know.
            usual = [pair for pair in pairs if self._games[pair[0]].players == 4]
            if ratio.high < 1.5 * ratio.low:
                text = self._instead(option, *(usual or pairs)[0])
                length = [
                    Finding("seconds", tuple((usual or pairs)[0]), ratio, length[0].size, text)
                ]
        elif length:
            clauses.append("changes how long a game takes" + " in some cases" * (len(pairs) > 1))
        changes = [_change(self.facts[a].gap, self.facts[b].gap) for a, b in pairs]
        gaps_first = bool(gaps) and (not length or gaps[0].size > length[0].size)
        if not any(game._traits.position for game in self._games):
            subject = "it" if clauses and not gaps_first else "the game"
            fairer = _fairer(changes, bool(gaps), subject)
            clauses = fairer + clauses if gaps_first else clauses + fairer
        clauses += ["changes how often the game is won"] * bool(won)
        found = [*gaps[:1], *self._reversal(option, gaps), *won[:1]]
        found = found + length[:1] if gaps_first else length[:1] + found
        for measure, shown in (("seconds", length), ("seats", gaps), ("won", won)):
            if not shown and (bound := self._bound(option, groups, measure, bool(clauses))):
                found.append(bound)
        if not clauses:
            return found
        old, new = (self._value(row, option) for row in pairs[0])
        both = ", and ".join(clauses)
        if clauses[0].startswith("makes a game"):
            both = both.replace("and makes it ", "and ")
        text = f"Switching from {old} to {new} {both}."
        return [Finding("summary", tuple(self._rows), ratio, 0, text), *found]

    def _instead(self, option: str, old: int, new: int) -> str:
        held = self.setting(new, (other for other in self.options if other != option))
        before, after = self.facts[old], self.facts[new]
        return sentence(
            f"{held}{', ' * bool(held)}a game then takes {figure(after.length)} "
            f"{plural(self._games[new]._traits.step)} on average ({_time(after.seconds)}) "
            f"instead of {figure(before.length)}"
        )

    def _contrasts(self, option: str, groups: list[list[int]], measure: str) -> list[Finding]:
        """Each group's largest change that is both clear and notable, the largest first."""
        values, found = self._known(measure), []
        for group in groups:
            if len(rows := [row for row in group if row in values]) < 2:
                continue
            least = min(rows, key=lambda row: values[row].high)
            most = max(rows, key=lambda row: values[row].low)
            if measure == "seconds":
                amount = _ratio(values[least], values[most])
                size = math.log2(amount.low) if amount.low > _NOTABLE_RATIO else 0
            else:
                amount = _change(values[least], values[most])
                size = amount.low / _POINTS_PER_DOUBLING * (amount.low > _NOTABLE_POINTS)
            if size:
                named = rows if len(rows) <= _MOST_NAMED else sorted([least, most])
                text = self._side_by_side(option, named, measure)
                found.append(Finding(measure, (least, most), amount, size, text))
        return sorted(found, key=lambda finding: -finding.size)

    def _side_by_side(self, option: str, rows: list[int], measure: str) -> str:
        held = self.setting(rows[0], (other for other in self.options if other != option))
        facts, games = [self.facts[row] for row in rows], [self._games[row] for row in rows]
        if measure == "gap":
            opening = f"{_SEATS_APART} differ by"
            values = [points(each.gap) for each in facts]
            values[0] += " percentage points"
        elif measure == "won":
            opening, values = "the chance of winning is", [percent(each.won) for each in facts]
        elif option == GAME:  # One game's draws are not another's turns.
            opening, values = "an average game takes", [_time(each.seconds) for each in facts]
        else:
            opening = "an average game takes"
            values = [
                f"{figure(each.length)} {plural(game._traits.step)} ({_time(each.seconds)})"
                for each, game in zip(facts, games, strict=True)
            ]
        each = [f"{v} {self.setting(row, [option])}" for v, row in zip(values, rows, strict=True)]
        return sentence(f"{held}{', ' * bool(held)}{opening} {listed(each)}")

    def _reversal(self, option: str, gaps: list[Finding]) -> list[Finding]:
        """Where the value that was the more even one in the largest change is the less even."""
        words = self._words[option]
        for other in gaps[1:]:
            group = next(rows for rows in self.groups(option) if other.rows[0] in rows)
            row_of = {words[row]: row for row in group}
            rows = [row_of[words[row]] for row in gaps[0].rows if words[row] in row_of]
            amount = _change(*(self.facts[row].gap for row in rows)) if rows[1:] else UNKNOWN
            if amount.high < -_NOTABLE_POINTS:
                known = [row for row in group if row in self._known("gap")]
                named = known if len(known) <= _MOST_NAMED else sorted(rows)
                text = self._side_by_side(option, named, "gap").replace(
                    f"{_SEATS_APART} differ", "it is the other way round: they differ"
                )
                return [Finding("gap", tuple(rows), amount, other.size, text)]
        return []

    def _bound(
        self, option: str, groups: list[list[int]], measure: str, after_opening: bool = False
    ) -> Finding | None:
        """The most that an option can change something, wherever the games can tell."""
        changes, rows = [], set()
        for a, b in (pair for group in groups for pair in permutations(group, 2)):
            old, new = getattr(self.facts[a], measure), getattr(self.facts[b], measure)
            if measure == "seats":
                found = [_change(old[seat], new[seat]) for seat in old.keys() & new.keys()]
            else:
                found = [(_ratio if measure == "seconds" else _change)(old, new)]
            if found := [change for change in found if not math.isnan(change.high)]:
                changes += found
                rows |= {a, b}
        if not changes:
            return None
        amount = _hull(changes)
        most = amount.high - (measure == "seconds")
        if most > (1 if measure == "seconds" else _USELESS_POINTS):
            return None
        outcomes = {self._games[row]._traits.outcome for row in rows}
        chance = listed(sorted({"loss": "losing", "win": "winning"}[o] for o in outcomes), "or")
        what, unit = {
            "seconds": ("a game's average length", "%"),
            "seats": (f"any seat's chance of {chance}", " percentage points"),
            "gap": (f"the difference between {_SEATS_APART}", " percentage points"),
            "won": ("the chance of winning", " percentage points"),
        }[measure]
        how = f"by more than {_ceiling(100 * most)}{unit}" if most > EXACT_ERROR else "at all"
        text = f"{self._name(option)} does not change {what} {how}"
        if measure == "seats" and most > EXACT_ERROR and after_opening:
            text = f"no seat's chance of {chance} moves {how}"
        if most > (0.25 if measure == "seconds" else _SMALL_POINTS):
            exact = not any(self._grid.cells[row].wanted for row in rows)
            text = f"{self._name(option)} changes {what} by up to {_ceiling(100 * most)}{unit}"
            if not exact:
                text = f"{text.replace(' changes ', ' may change ')}; more games would tell"
        applies = (
            measure == "seconds" or (measure == "won") == (self._games[row].players == 1)
            for group in groups
            for row in group
        )
        if len(rows) < sum(applies):
            text = f"where that can be measured, {text}"
        return Finding(measure, tuple(sorted(rows)), amount, 0, sentence(text))

    def _how_fair(self) -> list[Finding]:
        """Who loses where the seats are most uneven, where they are even, and a patience's odds."""
        gaps, found = self._known("gap"), []
        fair = [row for row in gaps if self.facts[row].verdict in ("exactly fair", "nearly fair")]
        if uneven := [row for row in gaps if row not in fair and gaps[row].low > EXACT_ERROR]:
            found.append(self._who(max(uneven, key=lambda row: gaps[row].low)))
        if fair:
            exactly = all(self.facts[row].verdict == "exactly fair" for row in fair)
            text = f"{self._in_rows(fair)}the game is {'exactly' if exactly else 'nearly'} fair"
            text += " in every case" * (len(fair) == len(self._rows))
            found.append(Finding("gap", tuple(fair), _hull(map(gaps.get, fair)), 0, sentence(text)))
        if not uneven and len(fair) < len(gaps):
            amount = _hull(gaps.values())
            text = (
                f"it would take more games to say how fair the game is{' elsewhere' * bool(fair)}"
            )
            if amount.high <= EXACT_ERROR:
                text = "the seats in play have equal chances"
            elif amount.high < _USELESS_POINTS and len(gaps) == sum(
                g.players > 1 for g in self._games
            ):
                text += (
                    f", but no two seats' chances differ by more than {_ceiling(100 * amount.high)}"
                )
                text += " percentage points"
            found.append(Finding("gap", tuple(gaps), amount, 0, sentence(text)))
        won = self._known("won")
        if won and not any(self._contrasts(o, self.groups(o), "won") for o in self.options):
            amount = _hull(won.values())
            text = f"{self._in_rows([*won])}the chance of winning is {percent(amount)}"
            found.append(Finding("won", tuple(won), amount, 0, sentence(text)))
        return found

    def _who(self, row: int) -> Finding:
        game, facts = self._games[row], self.facts[row]
        mean = np.mean([chance.estimate for chance in facts.seats.values()])
        seat = max(facts.seats, key=lambda seat: abs(facts.seats[seat].estimate - mean))
        verb = VERBS[game._traits.outcome]

        def shares(rows: list[int]) -> list[Interval]:
            seats = [self.facts[each].seats for each in rows]
            others = _hull(chance for each in seats for s, chance in each.items() if s != seat)
            return [_hull(each.get(seat, UNKNOWN) for each in seats), others]

        # Name only the table size if the figures hold at every setting of the other options.
        rows, options = [row], self.options
        if "players" in options and GAME not in options:
            alike = [each for each in self._rows if self._games[each].players == game.players]
            if all(map(_simple_fraction, shares(alike))):
                rows, options = alike, ["players"]
        one, others = (_games_in(share) for share in shares(rows))
        name = seat_name(game, seat)
        if seat and not game._traits.position:
            side = {game.players - 1: "right", 1: "left"}.get(seat)
            name = f"the player on the dealer's {side}" if side else f"{name} (the dealer is 0)"
        rest = "each of the others" if len(facts.seats) > 2 else "the other player"
        text = f"{self.setting(row, options)}, {name} {verb}s {one}, and {rest} {others}"
        return Finding("seats", tuple(rows), facts.gap, 0, sentence(text))

    def _in_time(self) -> list[Finding]:
        if self._minutes is None:
            return []
        shares, limit = self._known("in_time"), counted(self._minutes, "minute")
        found, text = [], f"the chance that a game ends within {limit} is"
        if shares:
            most = max(shares, key=lambda row: shares[row].low)
            least = min(shares, key=lambda row: shares[row].high)
            amount = _hull(shares.values())
            said = percent(amount) + " in every case" * (len(shares) == len(self._rows))
            where = self._in_rows([*shares])
            if shares[most].low - shares[least].high > _NOTABLE_POINTS:
                where = ""
                said = ", and ".join(
                    f"{percent(shares[row])} {self.setting(row)}" for row in (most, least)
                )
            found.append(
                Finding("in_time", tuple(shares), amount, 0, sentence(f"{where}{text} {said}"))
            )
        if stopped := [row for row in self._rows if row not in shares]:
            text = f"{self._in_rows(stopped)}{text} unknown, as games were stopped before then"
            found.append(Finding("in_time", tuple(stopped), UNKNOWN, 0, sentence(text)))
        return found

    def _known(self, measure: str) -> dict[int, Interval]:
        values = (getattr(facts, measure) for facts in self.facts)
        return {row: value for row, value in enumerate(values) if not math.isnan(value.high)}

    def _in_rows(self, rows: list[int]) -> str:
        """An opening that names some of the rows, and no others. It is empty for all of them."""
        if len(rows) == len(self._rows):
            return ""
        best: list[str] = []
        covered = 0
        for option in self.options:
            words = self._words[option]
            mixed = {words[row] for row in self._rows if row not in rows}
            whole = [row for row in rows if words[row] not in mixed]
            if len(whole) > covered:
                values = list(dict.fromkeys(self._value(row, option) for row in whole))
                named = listed(values, "or")
                if all(value.endswith(" players") for value in values):
                    named = listed((value.split()[0] for value in values), "or") + " players"
                best, covered = [f"{'in' if option == GAME else 'with'} {named}"], len(whole)
        if covered < len(rows) <= _MOST_NAMED or not covered:
            best, covered = [self.setting(row) for row in rows[:2]], len(rows[:2])
            if len(rows) == _MOST_NAMED:
                best, covered = [*best, self.setting(rows[2])], len(rows)
        return f"{', or '.join(best)}{', among other cases' * (covered < len(rows))}, "

    def _name(self, option: str) -> str:
        if option == "players":
            return "the number of players"
        heading = self._grid.heading(option)
        heading = heading[:1].lower() + heading[1:]
        return f"the choice of {f'“{heading}”' if ' ' in heading else heading}"

    def _value(self, row: int, option: str) -> str:
        words, players = self._words[option][row], self._games[row].players
        if option == "players" and words == counted(players, "player"):
            return words.replace(str(players), NUMBERS[players - 1]) if players <= 10 else words
        return words if option == GAME else f"“{words}”"


def varied_options(grid: LabelledCells) -> list[str]:
    """The columns that tell the cells apart. The first one goes across the charts."""
    axes = {axis for cell in grid.cells for axis in cell.axes}
    varied = [name for name, labels in grid.labels.items() if len(set(labels)) > 1]
    options = [name for name in varied if name in axes]
    for name in varied:  # A store may hold several sweeps, which differ in other options too.
        distinct = set(zip(*(grid.labels[option] for option in options), strict=True))
        if name not in options and len(distinct) < len(grid.cells):
            options.append(name)
    return sorted(
        options, key=lambda name: (name != GAME, name != "players", -len(set(grid.labels[name])))
    )


def _risk_of_each(quantities: int) -> float:
    return 0.05 / max(quantities, 1)


def _facts(result: Result, pace: float, minutes: float | None, risk: float) -> Facts:
    game, counts = result.game, result._frequencies
    games = finished = None
    if isinstance(counts, Tally):
        games, finished = counts.games, counts.finished
        length, _ = mean_interval(np.arange(len(counts.length)), counts.length, 1 - risk)
        length = length._replace(low=max(length.low, 0))
    else:
        length = Interval(*[float(counts.mean)] * 3)
    seats, gap, verdict, won, in_time = {}, UNKNOWN, "", UNKNOWN, UNKNOWN
    if game.players == 1 and finished != 0:
        wins = counts.seat[0] if game._traits.outcome == "win" else counts.drawn
        won = _share(wins, games, risk)
    elif counts.seat.any():
        seats = {s: _share(counts.seat[s], finished, risk) for s in contending_seats(game, counts)}
        chances, lows, highs = np.array([*seats.values()]).T
        gap = Interval(np.ptp(chances), max(lows.max() - highs.min(), 0), highs.max() - lows.min())
        least, most = lows.mean(), highs.mean()
        if not (counts.drawn or counts.shared):
            least = most = 1 / len(seats)
        if least and not game._traits.position:
            verdict = fairness_in_words(gap.low / most, gap.high / least, 1)
    if minutes is not None:
        try:
            ended = result.ends_within(minutes, pace)
            in_time = _share(ended["count" if games else "estimate"], games, risk)
        except ValueError:  # The games were stopped before that time.
            pass
    endings = {name: _share(n, games, risk) for name, n in draws_and_ties(game, counts).items()}
    return Facts(
        seats,
        gap,
        verdict,
        won,
        length,
        _scaled(length, pace),
        _share(counts.unfinished, games, risk),
        endings.get("drawn", UNKNOWN),
        endings.get(TIED.name, UNKNOWN),
        in_time,
    )


def _share(count: Any, games: int | None, risk: float) -> Interval:
    """An exact result has no games, and its `count` is a chance."""
    return Interval(*[float(count)] * 3) if games is None else clopper_pearson(count, games, risk)


def _change(old: Interval, new: Interval) -> Interval:
    return Interval(new.estimate - old.estimate, new.low - old.high, new.high - old.low)


def _ratio(old: Interval, new: Interval) -> Interval:
    with np.errstate(divide="ignore", invalid="ignore"):
        return Interval(*np.divide(new, [old.estimate, old.high, old.low]).tolist())


def _scaled(interval: Interval, factor: float) -> Interval:
    return Interval(*(factor * end for end in interval))


def _hull(intervals: Iterable[Any]) -> Interval:
    """An interval that holds all of these. It is unknown if any of them is."""
    values = np.array(list(intervals) or [UNKNOWN])
    middle = (values[:, 0].min() + values[:, 0].max()) / 2
    return Interval(float(middle), float(values[:, 1].min()), float(values[:, 2].max()))


def _fairer(changes: list[Interval], notable: bool, subject: str) -> list[str]:
    """A clause on what some changes in the gap do to fairness, if the games can tell."""
    change = _hull(changes)
    if not notable:
        small = max(-change.low, change.high) <= _SMALL_POINTS
        return [f"makes {subject} no fairer to speak of"] * small
    if change.high < 0 or change.low > 0:
        return [f"makes {subject} {'fairer' if change.high < 0 else 'less fair'}"]
    ways = ["fairer"] * any(each.high < -_NOTABLE_POINTS for each in changes)
    ways += ["less fair"] * any(each.low > _NOTABLE_POINTS for each in changes)
    return [f"makes {subject} {ways[0]} in some cases{' but less fair in others' * len(ways[1:])}"]


def _outward(value: float, decimals: int, way: Callable[[float], int]) -> str:
    return f"{way(round(value * 10**decimals, 6)) / 10**decimals:,g}"


def _ceiling(value: float) -> str:
    return _outward(value, 1 if value < 2 else 0, math.ceil)


def figure(interval: Interval, unit: str = "", top: float = math.inf) -> str:
    """As much of a number as its interval supports. A percentage has a `top` of 100."""
    estimate, low, high = interval
    if math.isnan(high):
        return ""
    decimals = 1 if estimate < 9.95 else 0
    bare, rough = round(estimate, decimals), float(f"{round(estimate, decimals):.2g}")
    if high <= EXACT_ERROR:
        return f"0{unit}"
    if low > 0.99 * top:
        return f"over {0.99 * top:g}{unit}"
    if bare and max(bare - low, high - bare) <= 10**-decimals:
        return f"{bare:,.{decimals}f}{unit}"
    for about in (round(rough), rough):
        room = min(about, top - about)
        if max(about - low, high - about) <= max(room / 10, min(room / 3, 0.5) * (top == 100)):
            return f"about {about:,g}{unit}"
    decimals = 1 if high - low < 1 or high < 3 else 0
    least, most = _outward(low, decimals, math.floor), _outward(high, decimals, math.ceil)
    return f"at most {most}{unit}" if least == "0" else f"between {least}{unit} and {most}{unit}"


def percent(share: Interval) -> str:
    return figure(_scaled(share, 100), "%", top=100)


def points(change: Interval) -> str:
    return figure(_scaled(change, 100), top=100)


def _simple_fraction(share: Interval) -> str:
    """Words such as "2 games in 5", if the whole interval is within 1.5 points of them."""
    for games in range(2, 11) if share.low > 0 else ():
        count = round(share.estimate * games)
        error = max(count / games - share.low, share.high - count / games)
        if 0 < count < games and error <= 0.015:
            return f"{counted(count, 'game')} in {games}"
    return ""


def _games_in(share: Interval) -> str:
    return _simple_fraction(share) or f"{percent(share)} of games"


def _time(seconds: Interval) -> str:
    least, most = duration(seconds.low, 1), duration(seconds.high, 1)
    if least == most:
        return f"about {most}"
    unit = f" {most.split()[-1]}"
    return f"roughly {least.removesuffix(unit)} to {most}"


def _times_as_long(ratio: Interval) -> str:
    for words, size in {"half": 0.5, "twice": 2, "three times": 3}.items():
        if (error := max(size - ratio.low, ratio.high - size) / size) <= 0.2:
            return f"{'about' if error <= 0.1 else 'roughly'} {words} as long"
    if math.isinf(ratio.high):
        return "longer"
    if ratio.high < 1:
        shorter = _change(ratio, Interval(1, 1, 1))
        return f"{percent(shorter)} shorter"
    if ratio.high < 1.6:
        return f"{percent(_change(Interval(1, 1, 1), ratio))} longer"
    return f"{figure(ratio)} times as long"

"""A sweep's findings, read back from their words and judged against known answers."""

import re
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pytest
from support import solved

import oldmaid_sim as om
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.reports import of_sweep
from oldmaid_sim.results import effects
from oldmaid_sim.results.cells import Cell
from oldmaid_sim.results.sweep import Sweep

PACE, MINUTES, TINY = 5, 1, 1e-9
NUMBERS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
FIGURE = r"(?:between [\d.,]+%? and |about |at most |over )?\d[\d.,]*(?<![.,])%?"
CHANCE = rf"\d+ games? in \d+|{FIGURE}(?= of games)"
APART = "the chances of the luckiest and unluckiest seats"


class Truth(NamedTuple):
    game: om.Game
    seats: np.ndarray  # What is left over is drawn.
    lengths: np.ndarray

    @property
    def mean(self):
        return self.lengths @ np.arange(len(self.lengths))

    @property
    def gap(self):
        return np.ptp(self.seats)


def exactly(game):
    counts = solved(game)._frequencies
    return Truth(game, counts.seat.astype(float), counts.length / counts.length.sum())


def fair(game, drawn=0.0):
    lengths = 0.9 ** np.arange(200)
    return Truth(game, np.full(game.players, (1 - drawn) / game.players), lengths / lengths.sum())


@cache
def known(name):
    """The options that vary, and each cell's true chances."""
    maid, pairs = om.OldMaid, om.Deck.pairs
    if name in ("fair", "drawn"):
        games = [maid(players=n, first=first) for n in range(2, 7) for first in (0, 1)]
        return ("players", "first"), [fair(game, 0.3 * (name == "drawn")) for game in games]
    if name == "games":
        uneven = [exactly(maid(players=n, deck=pairs(6))) for n in (2, 3)]
        return ("players", "game"), [*uneven, fair(maid(players=2)), fair(maid(players=3))]
    if name == "unfair":
        orders = "offer", "reverse"
        games = [maid(players=n, deck=pairs(6), order=o) for n in (2, 3, 4) for o in orders]
        return ("players", "order"), list(map(exactly, games))
    if name == "longer":
        games = [maid(players=n, match=m) for n in (2, 3) for m in ("rank", "colour")]
        return ("players", "match"), list(map(exactly, games))
    games = [maid(players=n, deck=pairs(size)) for n in (2, 3, 4) for size in (5, 6, 7)]
    return ("players", "deck"), list(map(exactly, games))


def sampled(axes, truths, games, rng):
    cells = []
    for game, seats, lengths in truths:
        *lost, drawn = rng.multinomial(games, [*seats * (1 - TINY), 0])
        tally = Tally(games, np.array(lost), rng.multinomial(games, lengths), {}, drawn=int(drawn))
        names = {"game": f"“{game.deck}”"} if "game" in axes else {}
        cells.append(Cell(game, axes, names, games, om.Result(game, 1, "numpy", 1, tally)))
    return Sweep(cells, 1)


def opening(runs, **options):
    return effects.Effects(runs._grid, [PACE] * len(runs), **options).paragraphs()


def holds(words, value):
    """Whether a figure is right to within the rounding that its words allow."""
    numbers = [float(n.replace(",", "")) for n in re.findall(r"\d[\d.,]*", words)]
    first = numbers[0]
    if " in " in words:
        return abs(value - 100 * first / numbers[1]) <= 1.5
    if words.startswith("between"):
        return first - TINY <= value <= numbers[1] + TINY
    if words.startswith(("at most", "over")):
        return value <= first + TINY if words.startswith("at") else value > first
    if words.startswith("about"):
        return abs(value - first) <= max(first / 10, min(first / 3, 0.5))
    return abs(value - first) <= (0.1 if "." in words else 1)


def time_holds(words, seconds):
    ends = words.split(" ", 1)[1].split(" to ")
    bounds = []
    for end in ends:
        count = end.split()[0]
        amount = NUMBERS.index(count) + 1 if count in NUMBERS else float(count)
        in_minutes = "minute" in (end if re.search("second|minute", end) else ends[-1])
        amount += 0.5 * ("half" in end)
        slack = (15 if amount < 3 else 30) if in_minutes else (2.5 if amount >= 20 else 0.5)
        bounds.append((amount * (60 if in_minutes else 1), slack))
    return bounds[0][0] - bounds[0][1] <= seconds <= sum(bounds[-1])


class Reader:
    """Judges each sentence by its words alone. One that it can't read fails the test."""

    def __init__(self, axes, truths, runs):
        self.truths, self.other = truths, axes[1]
        self.values = [words.strip("“”") for words in runs._grid.in_words(self.other)]

    def rows(self, *phrases):
        found = set()
        for text in " ".join(phrases).split(", or "):
            values = re.findall("“(.*?)”", text)
            words = re.sub("“.*?”", "", text).replace(",", "").split()
            sizes = [NUMBERS.index(word) + 1 for word in words if word in NUMBERS[1:]]
            found |= {
                row
                for row, truth in enumerate(self.truths)
                if truth.game.players in (sizes or [truth.game.players])
                and self.values[row] in (values or self.values)
            }
        assert found
        return [self.truths[row] for row in sorted(found)]

    def pairs(self, name):
        """The ordered pairs of cells that differ only in the option that some words name."""
        held = self.values if "players" in name else [each.game.players for each in self.truths]
        rows = permutations(range(len(held)), 2)
        return [(self.truths[a], self.truths[b]) for a, b in rows if held[a] == held[b]]

    def most(self, name, what):
        pairs = self.pairs(name)
        if "length" in what or "long" in what:
            return max(100 * (b.mean / a.mean - 1) for a, b in pairs)
        if "seat's chance" in what:
            return max(100 * (b.seats - a.seats).max() for a, b in pairs)
        return max(100 * (b.gap - a.gap) for a, b in pairs)

    def switch(self, old, new, clauses):
        pairs = list(zip(self.rows(old), self.rows(new), strict=True))
        ratios = np.array([b.mean / a.mean for a, b in pairs])
        changes = np.array([b.gap - a.gap for a, b in pairs])
        for clause in re.sub("makes (it|the game|a game) ", "", clauses).split(", and "):
            if m := re.fullmatch("(about|roughly) (half|twice|three times) as long", clause):
                size = {"half": 0.5, "twice": 2, "three times": 3}[m[2]]
                yield abs(ratios / size - 1).max() <= (0.1 if m[1] == "about" else 0.2)
            elif m := re.fullmatch(f"({FIGURE}) (longer|shorter|times as long)", clause):
                values = {"longer": 100 * (ratios - 1), "shorter": 100 * (1 - ratios)}
                yield all(holds(m[1], value) for value in values.get(m[2], ratios))
            else:
                yield {
                    "changes how long a game takes in some cases": abs(ratios - 1).max() > 0.02,
                    "no fairer to speak of": abs(changes).max() <= 0.05,
                    "fairer": changes.max() < 0,
                    "less fair": changes.min() > 0,
                    "fairer in some cases": changes.min() < 0,
                    "less fair in some cases": changes.max() > 0,
                    "fairer in some cases but less fair in others": (
                        changes.min() < 0 < changes.max()
                    ),
                }[clause]

    def claims(self, text):
        def read(pattern):
            return re.fullmatch(pattern, text, re.IGNORECASE)

        if m := read("switching from (“.*?”) to (“.*?”) (.*)"):
            yield from self.switch(*m.groups())
        elif m := read(
            rf"(.*), a game then takes ({FIGURE}) draws on average \((.*)\) instead of (.*)"
        ):
            old, new = self.rows(m[1])
            yield holds(m[2], new.mean) and holds(m[4], old.mean)
            yield time_holds(m[3], PACE * new.mean)
        elif m := read("(.*), an average game takes (.* in “.*)"):
            for time, game in (part.split(" in ") for part in re.split("(?<=”) and ", m[2])):
                yield time_holds(time, PACE * self.rows(m[1], game)[0].mean)
        elif m := read("(.*), an average game takes (.*)"):
            said = re.findall(rf"({FIGURE}) draws \((.*?)\) with (\w+ players|“.*?”)", m[2])
            assert len(said) == m[2].count("draws") > 1
            for length, time, value in said:
                (truth,) = self.rows(m[1], value)
                yield holds(length, truth.mean) and time_holds(time, PACE * truth.mean)
        elif m := read(f"(.*), (?:{APART}|it is the other way round: they) differ by (.*)"):
            said = re.findall(rf"({FIGURE})(?: percentage points)? \w+ (“.*?”|\w+ players)", m[2])
            assert len(said) == m[2].count("“") + m[2].count("players") > 1
            gaps = np.array([self.rows(m[1], value)[0].gap for _, value in said])
            yield all(holds(words, 100 * gap) for (words, _), gap in zip(said, gaps, strict=True))
            if "other way" in text:
                yield (
                    np.subtract.outer(gaps, gaps) * np.subtract.outer(*[self.gaps] * 2)
                ).min() < 0
            self.gaps = gaps
        elif m := read(
            f"(.*?), (the dealer|the player.*|seat.*) loses ({CHANCE}).*, and .*? ({CHANCE}).*"
        ):
            for truth in self.rows(m[1]):
                side = 1 if "left" in m[2] else -1 if "right" in m[2] else 0
                seat = int(m[2][5]) if m[2].startswith("seat") else side
                yield holds(m[3], 100 * truth.seats[seat])
                yield all(holds(m[4], 100 * other) for other in np.delete(truth.seats, seat))
        elif m := read("(.*?)the game is nearly fair.*"):
            yield all(each.gap <= 0.1 * each.seats.mean() for each in self.rows(m[1]))
        elif m := read(r"it would take more games[\w ]*(?:, but no two .* than (\S+) .*)?"):
            yield max(100 * each.gap for each in self.truths) <= float(m[1] or 100)
        elif m := read(r"(.*) (?:does not|may) change (.*) by (?:more than|up to) ([\d.]+).*"):
            yield self.most(m[1], m[2]) <= float(m[3])
        elif m := read(r"no (seat's chance) of losing moves by more than (\S+) .*"):
            yield self.most(self.other, m[1]) <= float(m[2])
        elif m := read("(.*) matters far more to fairness than (.*)"):
            yield self.most(m[1], "gap") > 3 * self.most(m[2], "gap")
        elif m := read("(.*) changes (how even|how long).*"):
            yield self.most(m[1], m[2]) > 2
        elif m := read(f"(.*), ({FIGURE}) of games were drawn.*"):
            yield holds(m[2], 100 * (1 - self.rows(m[1])[0].seats.sum()))
        else:
            m = read("the chance that a game ends within 1 minute is (.*)")
            assert m, text
            for part in m[1].split(", and "):
                words, where = re.fullmatch(f"({FIGURE})(.*)", part).groups()
                shares = [each.lengths[: 60 // PACE + 1].sum() for each in self.rows(where)]
                yield all(holds(words, 100 * share) for share in shares)


def share_all_true(name, games, reports=200):
    (axes, truths), rng, right = known(name), np.random.default_rng(games), 0
    for _ in range(reports):
        runs = sampled(axes, truths, games, rng)
        reader, text = Reader(axes, truths, runs), " ".join(opening(runs, minutes=MINUTES))
        sentences = re.split(r"\. (?=[A-Z])", text.removesuffix("."))
        right += all(claim for each in sentences for claim in reader.claims(each))
    return right / reports


@pytest.mark.slow
@pytest.mark.parametrize("games", [30, 200, 100_000])
@pytest.mark.parametrize("name", ["fair", "drawn", "unfair", "longer", "interacting", "games"])
def test_all_the_sentences_are_true_together(name, games):
    assert share_all_true(name, games) >= 0.95


@pytest.mark.slow
def test_intervals_that_do_not_allow_for_picking_are_caught(monkeypatch):
    monkeypatch.setattr(effects, "_risk_of_each", lambda quantities: 0.05)
    assert share_all_true("drawn", 200) < 0.9


def test_the_focus_comes_first_and_otherwise_the_largest_effect():
    runs = om.sweep(om.OldMaid(), {"players": [2, 3], "match": ["rank", "colour"]}, exact=True)
    match, players = opening(runs, focus="match")
    assert "makes a game about twice as long, and no fairer to speak of." in match
    assert "No seat's chance of losing moves by more than 0.8 percentage points." in match
    assert "With three players, the dealer loses 1 game in 5, and each of the others 2" in players
    assert opening(runs) == [players, match]
    with pytest.raises(ValueError, match=r"does not vary 'mach'.*match"):
        opening(runs, focus="mach")


def test_an_option_is_judged_where_it_matters():
    decks = [om.Deck.standard(remove="QC"), om.Deck.standard(jokers=1)]
    runs = om.sweep(om.OldMaid(), {"players": [2, 3, 4], "deck": decks}, games=20_000, rng=1)
    text = opening(runs, focus="deck")[0]
    assert "fairer in some cases but less fair in others" in text
    assert text.startswith("Switching from “52 cards less Q♣” to “52 cards + 1 joker” makes the")
    assert all(words in text for words in ("With three", "With four", "the other way round"))


@pytest.mark.filterwarnings("ignore:.*had not ended")
def test_a_sweep_in_which_no_game_finished():
    runs = om.sweep(om.GoFish(max_turns=1), {"players": [3, 4]}, games=20, engine="reference")
    assert opening(runs) == [
        "All the games played were stopped unfinished. "
        "So nothing can be said about length or fairness."
    ]


def test_a_sweep_in_which_every_game_was_drawn():
    truths = [fair(om.OldMaid(players=n), drawn=1) for n in (2, 3)]
    runs = sampled(("players",), truths, 100, np.random.default_rng(1))
    assert opening(runs) == ["All the games played were drawn, with no winner or loser."]


def test_different_games_open_with_a_table_at_their_own_paces(monkeypatch):
    monkeypatch.setattr(of_sweep, "_charts", lambda *_: None)
    games = {"Maid": om.OldMaid(), "Ship": om.MyShipSails()}
    runs = om.sweep(games, {"players": [3, 4]}, games=2000, rng=1, skip_impossible=True)
    page = of_sweep.sweep_page(runs, {"Maid": 60, "Ship": 6}, title="Mine", minutes=10)
    title, table, *rest = page.files()["report.md"].decode().split("\n\n")
    minutes = [row.split("|")[2].strip() for row in table.splitlines()[2:]]
    true = runs.summary()["mean_length"] * [1, 1, 0.1]
    assert title == "# Mine"
    assert all(holds(*pair) for pair in zip(minutes, true, strict=True))
    assert any(text.startswith("Left out: Ship, 3 players, because") for text in rest)
    assert " or passes" not in "".join(rest)

"""Statistical checks, generated games and other helpers that tests share."""

import csv
import io
import json
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from scipy import stats

import oldmaid_sim as om
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import Halt, Tally
from oldmaid_sim.games.old_maid.game import card_names
from oldmaid_sim.run.scheduler import engines_for

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
KNOWN = json.loads((DATA / "known_values.json").read_text(encoding="utf-8"))
HOUSE = json.loads((DATA / "house_values.json").read_text(encoding="utf-8"))

# A true claim fails one comparison with a probability of under 1e-6.
SIGMAS = 5
UNLIKELY = 1e-6

PATIENCE = 120  # seconds; it only stops a broken run from hanging the tests


@cache
def solved(game):
    return om.exact(game)


def game_named(call):
    names = {name: getattr(om, name) for name in om.__all__ if name != "plot"}
    return eval(call, names | {"__name__": __name__})


def means_agree(found, expected, variance, games, their_games=None, rounding=0.0):
    """Whether two means are within sampling error. `their_games` is None if exact."""
    error = np.sqrt(np.asarray(variance) * (1 / games + (1 / their_games if their_games else 0)))
    return bool(np.all(np.abs(np.asarray(found) - expected) <= SIGMAS * error + rounding))


def shares_agree(found, expected, games, their_games=None, rounding=0.0):
    # Pooled, so that a share that was never seen still has a variance.
    share = (np.asarray(found) + expected) / 2
    return means_agree(found, expected, share * (1 - share), games, their_games, rounding)


def fit_p_value(counts, probabilities):
    """Chi-square goodness of fit, with rare cells pooled."""
    size = max(len(counts), len(probabilities))
    counts, probabilities = (
        np.pad(np.asarray(a, float), (0, size - len(a))) for a in (counts, probabilities)
    )
    expected = probabilities * counts.sum()
    common = expected >= 20
    rare = stats.poisson(max(expected[~common].sum(), 1e-9))
    rare_count = counts[~common].sum()
    p_rare = 2 * min(rare.cdf(rare_count), rare.sf(rare_count - 1))
    if common.sum() < 2:
        return p_rare
    scaled = expected[common] * counts[common].sum() / expected[common].sum()
    return min(p_rare, stats.chisquare(counts[common], scaled).pvalue)


def agreement(played, solved):
    """The smallest p-value of the loser, the first out and the whole length distribution."""
    lengths = played.length_distribution()["probability"] * played.games
    return min(
        fit_p_value(played.loss_by_seat()["count"], solved.loss_by_seat()["estimate"]),
        fit_p_value(played.first_out_by_seat()["count"], solved.first_out_by_seat()["estimate"]),
        fit_p_value(lengths.round(), solved.length_distribution()["probability"]),
    )


def result_with(losses):
    losses = np.array(losses)
    games = int(losses.sum())
    tally = Tally(games, losses, np.array([0, games]), {"first_out": losses})
    return om.Result(om.OldMaid(len(losses)), 1, "numpy", 1, tally)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def covers_about_95_percent(hits):
    """Whether independent trials' hits are consistent with 95%."""
    return stats.binomtest(int(np.sum(hits)), len(hits), 0.95).pvalue > UNLIKELY


def outcomes(game, engine, numbers, seed=1):
    played = engines_for(game)[engine].play(game, run_key(game, seed), numbers, Halt())
    return {name: array.tolist() for name, array in played.items()}


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def decks(most_groups, most_cards):
    @st.composite
    def labelled(draw):
        pairs = draw(st.lists(st.integers(1, most_cards // 2), min_size=1, max_size=most_groups))
        cards = [group for group, count in enumerate(pairs) for _ in range(2 * count)]
        hidden = draw(st.booleans())
        extra = [] if hidden else [draw(st.integers(0, len(pairs)))]
        return om.Deck.from_cards(cards + extra, hidden=hidden)

    return labelled()


PLAYING_CARDS = st.builds(
    lambda make, packs, options: make(packs=packs, **options),
    st.sampled_from([om.Deck.standard, om.Deck.piquet]),
    st.integers(1, 3),
    st.sampled_from(
        [
            {"remove": "QH"},
            {"jokers": 1},
            {"jokers": 3},
            {"hidden": True},
            {"hidden": True, "jokers": 2},
            {"remove": "QC", "odd": "QS"},
        ]
    ),
)
ANY_DECK = st.one_of(decks(20, 6), PLAYING_CARDS, st.integers(1, 90).map(om.Deck.pairs))
SMALL_DECKS = decks(9, 4) | PLAYING_CARDS.filter(lambda deck: len(deck) < 36)


@st.composite
def old_maid_games(draw, deck=ANY_DECK, most_players=12, rare_options=True):
    deck = draw(deck)
    dealt = len(deck) - deck.hidden
    assume(dealt >= 2)
    players = draw(st.integers(2, min(most_players, dealt)))
    seats = st.integers(-players, players - 1)
    options = {
        "match": draw(st.sampled_from(["rank", "colour"][: 1 + deck.suited])),
        "deal_from": draw(seats),
        "first": draw(seats),
        "order": draw(st.sampled_from(["offer", "reverse"])),
        "if_out": draw(st.sampled_from(["next", "previous"])),
    }
    if rare_options:
        if dealt >= 2 * players and draw(st.booleans()):
            options["discard"] = "after_dealer_takes"
        skill = st.lists(st.sampled_from([0.3, 1, 2.5]), min_size=players, max_size=players)
        for option in () if deck.hidden else ("bluff", "read"):
            options[option] = draw(st.none() | skill)
    return om.OldMaid(players, deck, **options)


@st.composite
def other_deals(draw, deck=ANY_DECK, most_players=12):
    """Games dealt in packets, or with no odd card, or two."""
    game = draw(old_maid_games(deck, most_players))
    changes = {"deal_by": draw(st.integers(1, 4))}
    if draw(st.integers(0, 3)) and not game.deck.suited:
        cards = list(game.deck.cards)
        if draw(st.booleans()):
            cards.append(draw(st.sampled_from([*cards, "extra"])))
        hidden = draw(st.booleans())
        odd = sum(cards.count(card) % 2 for card in set(cards)) + hidden
        changes |= {"deck": om.Deck.from_cards(cards, hidden), "odd_cards": odd}
        changes |= {"bluff": None, "read": None}
    try:
        return game.replace(**changes)
    except ValueError:
        assume(False)


@st.composite
def positions(draw, deck=SMALL_DECKS, most_players=6):
    """Positions that have arisen in play, with some of their cards unseen."""
    game = draw(old_maid_games(deck, most_players) | other_deals(deck, most_players))
    game = game.replace(discard="at_once")
    played = om.replay(game, draw(st.integers(0, 99)), rng=1)
    cards, turn = draw(st.sampled_from(played._transcript.moments))
    names = card_names(game)
    random = draw(st.randoms(use_true_random=True))
    seen = [random.choice([0, 0, 0.5, 1]) for _ in cards]
    hands = [
        [names[card] if random.random() < share else "?" for card in hand]
        for hand, share in zip(cards, seen, strict=True)
    ]
    gone = Counter(names) - Counter(played.set_aside) - Counter(names[c] for c in sum(cards, ()))
    discarded = [card for card in gone.elements() if random.random() < 0.2]
    return game.replace(deal_from=1, deal_by=1, first=turn, hands=hands, discarded=discarded)


@st.composite
def passing_games(draw):
    one = st.sampled_from(["patient", "stubborn", "greedy", "random"])
    one |= st.integers(1, 6).map(om.Patient)
    players = draw(st.integers(4, 7))
    strategy = draw(one | st.lists(one, min_size=players, max_size=players))
    cap = draw(st.sampled_from([1, 2, 7, 30, 61]))
    if players == 4 and draw(st.booleans()):
        return om.Ochse(strategy, cap)
    return om.MyShipSails(players, strategy, draw(st.sampled_from(["call", "highest"])), cap)


class Watcher(om.Strategy):
    """Collects the suit that it has held and received most of. It uses all that a Turn offers."""

    name = "watcher"
    memory = 4

    def choose(self, turn):
        games = np.flatnonzero(turn.received >= 0)
        turn.memory[games, turn.suit_of[turn.received[games]]] += 1
        score = 3 * turn.suit_lengths + turn.memory + turn.random[:, :1] * (np.arange(4) == 2)
        score += (turn.number % 5 == 4)[:, None] * (np.arange(4) == 1)
        return turn.pick((turn.suit_of != score.argmax(axis=1)[:, None]) & (turn.rank_of != 3))

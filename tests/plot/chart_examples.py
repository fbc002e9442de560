"""Cached results for the chart tests, and calls that draw every chart and some awkward ones."""

from functools import cache, partial

import oldmaid_sim as om
from oldmaid_sim import plot

LONG = "Grandma's $5 house rule, in which $x^2$ is not maths and the label goes on and on"
BIG = om.OldMaid(
    players=12,
    deck=om.Deck.standard(remove=["QH", "QS", "QD"], packs=2),
    order="reverse",
    if_out="previous",
    first=-1,
    bluff=[1.5] * 12,
)
TWO, THREE, FOUR, TWELVE = (om.OldMaid(players) for players in (2, 3, 4, 12))
GREEDY = om.MyShipSails(strategy="greedy", max_passes=60)
ENDLESS = om.Ochse(strategy="random", max_passes=3)
DECKS = {LONG: om.Deck.pairs(12), "_short": om.Deck.pairs(15), "=1+1": om.Deck.sets(8)}
MATCHES = ["rank", "colour"]


@cache
def run(game, games=2000):
    return om.simulate(game, games, rng=1, engine="numpy")


@cache
def solution(game):
    return om.exact(game)


def grid(game, options, games=1000):
    return om.sweep(game, options, games=games, rng=1, engine="numpy")


@cache
def up_to(players):
    return grid(FOUR, {"players": range(2, players + 1), "match": MATCHES})


@cache
def rows(game, games=2000):
    return om.records(game, games, rng=1, engine="numpy")


def effects(baseline, variants, games=2000):
    return om.compare(baseline, variants, games=games, rng=1, engine="numpy")


@cache
def chain(players, pairs):
    return om.markov_chain(om.OldMaid(players, om.Deck.pairs(pairs)), fractions=True)


@cache
def contest(game, games=100):
    return om.tournament(game, ["patient", "greedy", "random"], games=games, rng=1, engine="numpy")


@cache
def short_game(players):
    hands = ["QS 2S 3S", "2H 3H 4H 5H", "4S", "5S"] if players > 3 else ["QS 2S 3S", "2H 3H"]
    return om.replay(om.OldMaid(players, hands=(hands + [0] * players)[:players]), 0, rng=1)


def both_matches(players):
    return {match: run(om.OldMaid(players, match=match)) for match in MATCHES}


def ship(players):
    players = min(players + 2, 7)
    return om.MyShipSails(players, ["greedy", *["stubborn"] * (players - 1)], max_passes=30)


# Each takes a number of players, and returns a function that draws the chart.
EVERY_CHART = {
    "loss_by_seat": lambda n: partial(plot.loss_by_seat, run(om.OldMaid(n))),
    "grouped": lambda n: partial(plot.loss_by_seat, both_matches(n)),
    "win_by_seat": lambda n: partial(plot.win_by_seat, run(ship(n), 300)),
    "mean_by_seat": lambda n: partial(plot.mean_by_seat, run(om.Ochse(), 100 * n), "chips"),
    "seat_panels": lambda n: partial(plot.seat_panels, up_to(n)),
    "length": lambda n: partial(plot.length, run(om.OldMaid(n))),
    "playing": lambda n: partial(plot.length, both_matches(n), "playing", seconds_per_draw=5),
    "trend": lambda n: partial(plot.trend, up_to(n), "mean_length", x="players", hue="match"),
    "seat_heatmap": lambda n: partial(plot.seat_heatmap, up_to(n), where={"match": "rank"}),
    "heatmap": lambda n: partial(plot.heatmap, up_to(n), "gap", "players", "match"),
    "forest": lambda n: partial(plot.forest, up_to(n).compare("match")),
    "places": lambda n: partial(plot.places, rows(om.OldMaid(n))),
    "convergence": lambda n: partial(plot.convergence, rows(om.OldMaid(n))),
    "given": lambda n: partial(plot.given, om.loss_given_odd(rows(om.OldMaid(n)))),
    "given_hand": lambda n: partial(plot.given, om.loss_given_hand_size(rows(om.OldMaid(n)))),
    "hand_sizes": lambda n: partial(plot.hand_sizes, om.replay(om.OldMaid(n), 0, rng=1)),
    "odds": lambda n: partial(plot.odds, short_game(n)),
    "chain": lambda n: partial(plot.chain, chain(2, 2) if n < 4 else chain(2, 4)),
    "evening": lambda n: partial(plot.evening, om.evening(run(om.OldMaid(n)), 10)),
    "evening_spread": lambda n: partial(
        plot.evening, om.evening(run(om.OldMaid(n)), 10, "same"), "distribution"
    ),
    "tournament": lambda n: partial(
        plot.tournament, contest(om.MyShipSails(min(n + 2, 7), max_passes=30))
    ),
    "changes": lambda n: partial(plot.seat_heatmap, up_to(n).compare("match")),
}
ONE_AXES = [name for name in EVERY_CHART if name != "seat_panels"]

AWKWARD = {
    "chain_three": lambda: plot.chain(chain(3, 1)),
    "chain_large": lambda: plot.chain(
        om.markov_chain(om.OldMaid(3, hands=["QS 2S", "2H 3S", "3H"]))
    ),
    "chain_over": lambda: plot.chain(om.markov_chain(om.OldMaid(2, hands=["QS", 0]))),
    "odds_over": lambda: plot.odds(om.replay(om.OldMaid(2, hands=["QS", 0]), 0, rng=1)),
    "evenings": lambda: plot.evening(
        {d: om.evening(run(THREE), 1000, d) for d in ("same", "left")}
    ),
    "tournament_chips": lambda: plot.tournament(contest(om.Ochse(max_passes=60)), "chips"),
    "seats_exact": lambda: plot.loss_by_seat(run(THREE), solution(THREE)),
    "seats_12_long": lambda: plot.loss_by_seat(
        run(BIG), names=[LONG[: 5 * n + 3] for n in range(12)]
    ),
    "seats_32": lambda: plot.loss_by_seat(run(om.OldMaid(32), 200)),
    "seats_one_game": lambda: plot.loss_by_seat(run(FOUR, 1)),
    "seats_solved": lambda: plot.loss_by_seat(om.exact(TWO, fractions=True)),
    "seats_unlike": lambda: plot.loss_by_seat({LONG: run(TWO), "_four": run(FOUR)}, om.exact(TWO)),
    "wins_none": lambda: plot.win_by_seat(run(ENDLESS, 10)),
    "length_one_game": lambda: plot.length(run(TWO, 1)),
    "length_12_variants": lambda: plot.length(
        {f"{n} players": run(om.OldMaid(n)) for n in range(2, 13)} | {LONG: run(BIG)}, "playing"
    ),
    "length_unfinished": lambda: plot.length({"greedy": run(GREEDY), "all": run(ship(2))}),
    "length_none": lambda: plot.length(run(ENDLESS, 10)),
    "seat_heatmap_wins": lambda: plot.seat_heatmap(grid(GREEDY, {"players": range(4, 8)}, 100)),
    "heatmap_across": lambda: plot.heatmap(
        grid(FOUR, {"players": [2, 12], "deck": DECKS}, 1), "mean_length", "deck", "players"
    ),
    "heatmap_verdict": lambda: plot.heatmap(
        grid(GREEDY, {"players": [4, 7], "strategy": ["greedy", om.Patient(3)]}, 100),
        "verdict",
        "players",
        "strategy",
    ),
    "trend_minutes": lambda: plot.trend(
        grid(FOUR, {"players": [2, 12], "deck": DECKS}),
        "ends_within",
        "deck",
        minutes=2,
        seconds_per_draw=5,
    ),
    "forest": lambda: plot.forest(
        effects(FOUR, {LONG: om.OldMaid(match="colour"), "$2$": TWO, "late": om.OldMaid(first=-1)})
    ),
    "forest_one_game": lambda: plot.forest(effects(GREEDY, {"Ochse": om.Ochse()}, 1)),
    "forest_ratio": lambda: plot.forest(up_to(12).compare("match"), "mean_length_ratio"),
    "places_one_game": lambda: plot.places(rows(TWO, 1)),
    "convergence_one_game": lambda: plot.convergence(rows(om.Ochse(), 1), -1),
    "given_idle": lambda: plot.given(om.idle_draws(rows(FOUR))),
    "hands_ochse": lambda: plot.hand_sizes(om.replay(om.Ochse(), 0, rng=1)),
}

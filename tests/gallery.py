"""Every chart, in ordinary and awkward cases."""

from functools import cache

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


@cache
def run(game, games=20_000):
    return om.simulate(game, games, rng=1)


def grid(game, options, games=5000):
    return om.sweep(game, options, games=games, rng=1)


def rows(game, games):
    return om.records(game, games, rng=1)


def effects(baseline, variants, games=20_000):
    return om.compare(baseline, variants, games=games, rng=1)


TWO, THREE, FOUR, TWELVE = (om.OldMaid(players) for players in (2, 3, 4, 12))
GREEDY = om.MyShipSails(strategy="greedy", max_passes=60)
ENDLESS = om.Ochse(strategy="random", max_passes=3)
DECKS = {LONG: om.Deck.pairs(12), "_short": om.Deck.pairs(15), "=1+1": om.Deck.sets(8)}

CHARTS = {
    "seats_2": lambda: plot.loss_by_seat(run(TWO)),
    "seats_exact": lambda: plot.loss_by_seat(run(THREE, 2000), om.exact(THREE)),
    "seats_12_long": lambda: plot.loss_by_seat(run(BIG, 2000)),
    "seats_32": lambda: plot.loss_by_seat(run(om.OldMaid(32), 2000)),
    "seats_one_game": lambda: plot.loss_by_seat(run(FOUR, 1)),
    "seats_solved": lambda: plot.loss_by_seat(om.exact(TWO, fractions=True)),
    "wins": lambda: plot.win_by_seat(run(GREEDY)),
    "wins_none": lambda: plot.win_by_seat(run(ENDLESS, 10)),
    "length": lambda: plot.length(run(FOUR)),
    "length_one_game": lambda: plot.length(run(TWO, 1)),
    "length_12_variants": lambda: plot.length(
        {f"{n} players": run(om.OldMaid(n)) for n in range(2, 13)} | {LONG: run(BIG, 2000)},
        "playing",
        seconds_per_draw=5,
    ),
    "length_variants": lambda: plot.length({"_two": run(TWO), LONG: om.exact(THREE)}),
    "length_unfinished": lambda: plot.length(
        {"greedy": run(GREEDY), "patient": run(om.MyShipSails())}, "playing"
    ),
    "length_none": lambda: plot.length(run(ENDLESS, 10)),
    "seat_heatmap": lambda: plot.seat_heatmap(grid(FOUR, {"players": range(2, 13)})),
    "seat_heatmap_2": lambda: plot.seat_heatmap(grid(FOUR, {"players": [2]}, 1)),
    "seat_heatmap_wins": lambda: plot.seat_heatmap(grid(GREEDY, {"players": range(4, 8)})),
    "heatmap": lambda: plot.heatmap(
        grid(FOUR, {"players": range(2, 13), "deck": DECKS}), "gap", "players", "deck"
    ),
    "heatmap_across": lambda: plot.heatmap(
        grid(FOUR, {"players": [2, 12], "deck": DECKS}, 1), "mean_length", "deck", "players"
    ),
    "heatmap_verdict": lambda: plot.heatmap(
        grid(GREEDY, {"players": [4, 7], "strategy": ["greedy", om.Patient(3)]}),
        "verdict",
        "strategy",
        "players",
    ),
    "heatmap_minutes": lambda: plot.heatmap(
        grid(FOUR, {"players": [2, 12], "match": ["rank", "colour"]}),
        "ends_within",
        "players",
        "match",
        minutes=10,
        seconds_per_draw=5,
    ),
    "forest": lambda: plot.forest(
        effects(FOUR, {LONG: om.OldMaid(match="colour"), "$2$": TWO, "late": om.OldMaid(first=-1)})
    ),
    "forest_12": lambda: plot.forest(effects(TWELVE, {"big": BIG}, 2000)),
    "forest_one_game": lambda: plot.forest(effects(GREEDY, {"Ochse": om.Ochse()}, 1)),
    "forest_ratio": lambda: plot.forest(
        grid(FOUR, {"players": range(2, 13), "match": ["rank", "colour"]}).compare("match"),
        "mean_length_ratio",
    ),
    "places_2": lambda: plot.places(rows(TWO, 1)),
    "places_12": lambda: plot.places(rows(TWELVE, 5000)),
    "convergence": lambda: plot.convergence(rows(THREE, 100_000), 0, om.exact(THREE)),
    "convergence_one_game": lambda: plot.convergence(rows(om.Ochse(), 1), -1),
    "hands_2": lambda: plot.hand_sizes(om.replay(TWO, 0, rng=1)),
    "hands_4": lambda: plot.hand_sizes(om.replay(FOUR, 0, rng=1)),
    "hands_12": lambda: plot.hand_sizes(om.replay(BIG, 0, rng=1)),
    "hands_ochse": lambda: plot.hand_sizes(om.replay(om.Ochse(), 0, rng=1)),
}

"""The exact solver's time and memory, each game in a new process, and how well it foresees them."""

import json
import math
import random
import statistics
from collections.abc import Iterator

from harness import describe_machine, fresh_process, heading, median_ratio, row, seconds
from scale import IMPORT, timed

import oldmaid_sim as om
from oldmaid_sim.games.old_maid.exact.solver import Cost, cost_of
from oldmaid_sim.games.old_maid.game import card_names

GENERATED = 24
# Prints the states, the processor seconds and the megabytes held before the work began.
MEASURED = """
import json, time, warnings
from oldmaid_sim import *
from oldmaid_sim.games.old_maid.exact import solver
warnings.simplefilter("ignore")
exact(OldMaid(2))
states, solve = [], solver.solve
solver.solve = lambda chain, advance: states.append(len(chain.turn)) or solve(chain, advance)
held = int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0]) / 1024
began = time.process_time()
exact({call})
print(json.dumps([states[0], time.process_time() - began, held]))
"""


def refusal_seconds(game: om.Game) -> float:
    def attempt() -> None:
        try:
            om.exact(game)
        except ValueError:
            return
        raise AssertionError(f"{game} was not refused")

    return seconds(attempt)


def measured(call: str) -> tuple[Cost, float]:
    """What solving a game took, and the whole process's peak megabytes."""
    _, peak, printed = fresh_process(MEASURED.format(call=call), OPENBLAS_NUM_THREADS="1")
    states, took, held = json.loads(printed)
    return Cost(states, took, (peak - held) * 2**20), peak


def generated_position(rng: random.Random) -> str:
    """Part-way through a real game, with all, some or none of the cards named."""
    name = rng.choice(["old-maid", "old-maid-colour", "jiji-nuki", "jiji-baba"])
    game = om.preset(name, players=rng.choice([5, 6, 8, 12]))
    moment = rng.choice(om.replay(game, rng.randrange(1000), rng=1)._transcript.moments)
    names, seen = card_names(game), rng.choice([0, 0.5, 1])
    hands = [
        [names[card] if rng.random() < seen else "?" for card in hand] for hand in moment.hands
    ]
    return f"preset({name!r}, players={game.players}, hands={hands}, first={moment.turn})"


def generated_calls(rng: random.Random) -> Iterator[str]:
    while True:
        if rng.random() < 0.1:
            yield generated_position(rng)
        players = rng.choice([2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 10, 12, 14])
        sizes = rng.choice([[2], [2], [4], [4], [8], [20], [60], [2, 4], [2, 4, 6, 8]])
        groups = [rng.choice(sizes) for _ in range(round(math.exp(rng.uniform(0, 5.4))))]
        hidden = rng.random() < 0.2
        cards = f"[n for n, size in enumerate({groups}) for _ in range(size)]"
        odd = [] if hidden else [rng.choice([0, -1])]
        options = f"order={rng.choice(['offer', 'reverse'])!r}"
        if not hidden and rng.random() < 0.25:
            bluff, read = rng.choice([3, 10, 100]), rng.choice([1, 0.1, 0.01])
            options += f", bluff={[bluff] * players}, read={[read] * players}"
        yield f"OldMaid({players}, Deck.from_cards({cards} + {odd}, hidden={hidden}), {options})"


def check_estimates() -> None:
    heading(f"Measured over estimated, for {GENERATED} generated games of 1 to 6 seconds")
    ratios: dict[str, list[float]] = {name: [] for name in Cost._fields}
    for call in generated_calls(random.Random(1)):
        try:
            estimate = cost_of(eval(call, vars(om)), fractions=False)
        except ValueError:
            continue
        if 1 <= estimate.seconds <= 6 and estimate.bytes < 1.5e9:
            for name, true, guess in zip(Cost._fields, measured(call)[0], estimate, strict=True):
                if name != "bytes" or max(true, guess) > 2e8:  # less is lost in fixed buffers
                    ratios[name].append(true / guess)
        if len(ratios["seconds"]) == GENERATED:
            break
    for name, found in ratios.items():
        row(f"{name}: the median", statistics.median(found), "x")
        row(f"{name}: the least", min(found), "x", least=1 / 3)
        row(f"{name}: the most", max(found), "x", most=3)


def time_odds() -> None:
    heading("replay.odds() through a whole game")
    game = om.OldMaid()
    replays = [om.replay(game, index, rng=1) for index in range(10)]
    fullest = max(replays, key=lambda replay: replay.standings().loc[0].sum())
    ratio, took = median_ratio(
        lambda: seconds(fullest.odds), lambda: seconds(lambda: om.exact(game))
    )
    row("4 players, in calls of exact", ratio, "x", most=2, note=f"{took:.1f} s")
    row("8 players", seconds(om.replay(om.OldMaid(8), 0, rng=1).odds), "s")


def main() -> None:
    describe_machine()
    names = [name for name in om.presets()["name"] if isinstance(om.preset(name), om.OldMaid)]
    for players, most in ((2, 1), (3, 1), (4, 15)):
        heading(f"{players} players: the worst of {len(names)} presets, imports of scipy included")
        costs = {
            name: timed(f"om.exact(om.preset({name!r}, players={players}))", IMPORT)
            for name in names
        }
        slowest = max(costs, key=lambda name: costs[name][0])
        largest = max(costs, key=lambda name: costs[name][1])
        row("time", costs[slowest][0], "s", most=most, note=slowest)
        row("peak memory", costs[largest][1], "MB", most=2000, note=largest)
    for call in ("OldMaid(3, Deck.pairs(230))", "OldMaid(4, Deck.standard(packs=9, remove='QH'))"):
        heading(call)
        cost, peak = measured(call)
        row("time", cost.seconds, "s", most=60, note=f"{cost.states:,} states")
        row("peak memory", peak, "MB", most=1500)
    check_estimates()
    time_odds()
    heading("Refusing a game that is too large")
    row("8 players", refusal_seconds(om.OldMaid(8)), "s", most=2)
    row("32 players, 255 pairs", refusal_seconds(om.OldMaid(32, om.Deck.pairs(255))), "s", most=2)
    row("12 unseen hands", refusal_seconds(om.OldMaid(12, hands=[3] * 11 + [2])), "s", most=3)


if __name__ == "__main__":
    main()

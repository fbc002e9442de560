"""The passing games' engines and their flags on the command line."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import Columns, Engine, Family, Play, Transcript
from oldmaid_sim.core.flags import Flag, split_by_seat, whole
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.engines.simd import NumbaEngine
from oldmaid_sim.games.passing import numpy_engine, reference
from oldmaid_sim.games.passing.game import (
    MyShipSails,
    Ochse,
    PassingGame,
    PassingPhrases,
    blank_log,
    move_columns,
    seat_strategies,
    sentences,
    setup_of,
)
from oldmaid_sim.games.passing.numpy_engine import refuse_outside_state
from oldmaid_sim.games.passing.strategies import Patient


def _one_strategy(name: str, text: str) -> str | Patient:
    kind, colon, patience = text.partition(":")
    if colon and kind.strip().lower() == "patient":
        return Patient(whole(f"the patience in {name}", patience))
    return text


def _strategy(name: str, text: str) -> object:
    strategies = [_one_strategy(name, part) for part in split_by_seat(name, text)]
    return strategies if len(strategies) > 1 else strategies[0]


FLAGS = {
    "strategy": Flag(
        "patient, patient:N, stubborn, greedy or random; or one a seat, joined by /", _strategy
    ),
    "tie": Flag("call or highest"),
    "max_passes": Flag("the passes after which a game is unfinished", whole),
}


_OPTIONS = frozenset({"players", "strategy", "tie", "max_passes"})


def _seconds_on_numpy(game: PassingGame) -> float:
    """A rough estimate of one game's time on numpy. The other engines' estimates scale it."""
    choices = game.max_passes * setup_of(game).givers
    ends_soon = "patient" in seat_strategies(game)
    return 40e-9 * (min(choices, 15 * game.players) if ends_soon else choices)


class Compiled(NumbaEngine):
    options = _OPTIONS
    module = "oldmaid_sim.games.passing.simd_engine"

    def unsupported(self, game: PassingGame) -> str | None:
        return "a user's own strategy" if game._traits.own_code else super().unsupported(game)

    def seconds(self, game: PassingGame) -> float:
        return _seconds_on_numpy(game) / 10


class _PlainEngine(Engine):
    """An engine that can call a user's strategy."""

    options = _OPTIONS
    play_games: ClassVar[Callable[..., Outcomes]]

    def prepared(self, game: PassingGame, key: RunKey) -> Self:
        for own in game._traits.own_code:
            refuse_outside_chance(own.code)
        return self

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        outcomes = halt.run(type(self).play_games, game, key, numbers, halt, log)
        if 1 in numbers:  # once in a run, as soon as one game could affect another
            halt.run(refuse_outside_state, game, key, halt)
        return outcomes


class Vectorised(_PlainEngine):
    name = "numpy"
    play_games = staticmethod(numpy_engine.play)
    seconds = staticmethod(_seconds_on_numpy)


class Reference(_PlainEngine):
    name = "reference"
    play_games = staticmethod(reference.play)

    def seconds(self, game: PassingGame) -> float:
        return 500 * _seconds_on_numpy(game)


class PassingFamily(Family, games=[MyShipSails, Ochse]):
    engines = (Compiled(), Vectorised(), Reference())
    sentences = staticmethod(sentences)
    flags = FLAGS
    phrases = PassingPhrases()

    def transcript(self, game: Any, key: RunKey, index: int) -> Transcript:
        return reference.transcript(game, key, index)

    def moves(self, game: PassingGame, lengths: Array, play: Play) -> Columns:
        log = blank_log(game, lengths)
        play(log)
        return move_columns(game, log)

    def moves_a_step(self, game: PassingGame) -> int:
        return setup_of(game).givers

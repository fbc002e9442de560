"""Monte Carlo and exact answers for Old Maid, its relatives and other simple card games.

Examples
--------
>>> import oldmaid_sim as om
>>> result = om.simulate(om.preset("baba-nuki", players=5), games=100_000, rng=1)
>>> result.loss_by_seat().shape
(5, 4)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from oldmaid_sim.core import startup as _startup  # noqa: F401 (before the slow imports)

# isort: split
from oldmaid_sim.analysis.chain import MarkovChain, markov_chain
from oldmaid_sim.analysis.compare import compare
from oldmaid_sim.analysis.evening import Evening, evening
from oldmaid_sim.analysis.fairest import FairestRules, fairest_rules
from oldmaid_sim.analysis.observed import observed
from oldmaid_sim.analysis.records import (
    finishing_places,
    idle_draws,
    loss_given_hand_size,
    loss_given_odd,
    moves,
    purgatory,
    records,
)
from oldmaid_sim.analysis.replay import Replay, replay
from oldmaid_sim.analysis.tournament import Tournament, tournament
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import Game
from oldmaid_sim.engines.scripted.table import Table
from oldmaid_sim.games import preset, presets
from oldmaid_sim.games.card_games.game import CardGame
from oldmaid_sim.games.card_games.ready_made import GoFish, HappyFamilies, Pig, Snap
from oldmaid_sim.games.old_maid.game import OldMaid
from oldmaid_sim.games.old_maid.house_rules import (
    Forgetful,
    GoAgain,
    HouseRule,
    MostPairsWins,
    Peek,
    RandomOpener,
    TakeFromAnyone,
    TakeNewest,
)
from oldmaid_sim.games.passing.game import MyShipSails, Ochse
from oldmaid_sim.games.passing.strategies import Patient, Strategy, Turn
from oldmaid_sim.reports import report
from oldmaid_sim.results.formatting import format_table
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.run.exact import exact
from oldmaid_sim.run.simulate import simulate
from oldmaid_sim.run.store import load
from oldmaid_sim.run.sweep import sweep

if TYPE_CHECKING:
    from oldmaid_sim import plot

__version__ = "1.3.0"

__all__ = [
    "CardGame",
    "Deck",
    "Evening",
    "FairestRules",
    "Forgetful",
    "Game",
    "GoAgain",
    "GoFish",
    "HappyFamilies",
    "HouseRule",
    "MarkovChain",
    "MostPairsWins",
    "MyShipSails",
    "Ochse",
    "OldMaid",
    "Patient",
    "Peek",
    "Pig",
    "RandomOpener",
    "Replay",
    "Result",
    "Snap",
    "Strategy",
    "Sweep",
    "Table",
    "TakeFromAnyone",
    "TakeNewest",
    "Tournament",
    "Turn",
    "compare",
    "evening",
    "exact",
    "fairest_rules",
    "finishing_places",
    "format_table",
    "idle_draws",
    "load",
    "loss_given_hand_size",
    "loss_given_odd",
    "markov_chain",
    "moves",
    "observed",
    "plot",
    "preset",
    "presets",
    "purgatory",
    "records",
    "replay",
    "report",
    "simulate",
    "sweep",
    "tournament",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        # matplotlib is slow to import, so `om.plot` loads on first use.
        if name == "plot":
            return importlib.import_module("oldmaid_sim.plot")
        raise AttributeError(f"module 'oldmaid_sim' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

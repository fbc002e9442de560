"""The list of games. Each has a folder, which related games share, and `presets` names them."""

from typing import Any

from oldmaid_sim.core.game import Game
from oldmaid_sim.games.card_games.game import CardGame
from oldmaid_sim.games.card_games.ready_made import GoFish, HappyFamilies, Pig, Snap
from oldmaid_sim.games.old_maid.game import OldMaid
from oldmaid_sim.games.passing.game import MyShipSails, Ochse

# A saved file can hold these. `CardGame` stands for every game that a user writes.
GAMES: list[type[Game]] = [OldMaid, MyShipSails, Ochse, HappyFamilies, GoFish, Pig, Snap, CardGame]


def game_from_data(data: dict[str, Any]) -> Game:
    options = dict(data)
    name = options.pop("kind")
    for kind in GAMES:
        if kind._kind == name:
            return kind._restored(options)
    raise ValueError(f"it holds a kind of game that is not known here, {name!r}")

"""Registers the ready-made card games, each with its name and its rules in words."""

from collections.abc import Iterator

from oldmaid_sim._util.words import listed
from oldmaid_sim.core.wording import seats_as_subject
from oldmaid_sim.games.card_games import family as _family  # noqa: F401 (it registers itself)
from oldmaid_sim.games.card_games.common import AskingGame
from oldmaid_sim.games.card_games.game import ReadyMade, add_ready_made
from oldmaid_sim.games.card_games.go_fish import GoFish
from oldmaid_sim.games.card_games.happy_families import HappyFamilies
from oldmaid_sim.games.card_games.pig import Pig
from oldmaid_sim.games.card_games.snap import Snap

__all__ = ["GoFish", "HappyFamilies", "Pig", "Snap"]

_TIES = "and a tie is broken at random."


def _happy_families(game: HappyFamilies) -> Iterator[str]:
    yield f"{game.players} players play Happy Families with {game.families} families of four cards."
    yield (
        "All the cards are dealt, and seat 1 starts. In a turn, a player asks another for one card "
        "of a family that the asker holds. If it is handed over, the asker goes again; otherwise "
        "the turn goes to the player asked."
    )
    yield f"Complete families are laid down at once. When all are down, the most wins, {_TIES}"
    yield from _strategies(game, "a card that has been seen handed over")


def _go_fish(game: GoFish) -> Iterator[str]:
    cards = 7 if game.players == 2 else 5
    yield f"{game.players} players play Go Fish, each with {cards} cards of a standard pack."
    yield (
        "Seat 1 starts. In a turn, a player asks another for a rank that the asker holds, and gets "
        "all their cards of it, or else draws from the stock. An asker who gets the rank goes "
        "again; otherwise the turn goes left."
    )
    yield (
        "Sets of four are laid down at once. When the stock or any hand is empty, the player with "
        f"the most sets wins, {_TIES}"
    )
    yield from _strategies(game, "a rank from a player who is known to hold it")


def _strategies(game: AskingGame, sure_thing: str) -> Iterator[str]:
    behaviours = {
        "random": "asks at random",
        "remembers": f"remembers, and asks whenever possible for {sure_thing}",
    }
    for name, behaviour in behaviours.items():
        if seats := [seat for seat, plays in enumerate(game.seats_playing(name)) if plays]:
            yield f"{seats_as_subject(seats, game.players)} {behaviour}."


def _pig(game: Pig) -> Iterator[str]:
    yield f"{game.players} players play Pig, each with 4 cards of a pack of {game.players} ranks."
    yield (
        "In a turn, all pass a card to the left at once, chosen at random from the ranks of which "
        "they hold fewest."
    )
    yield f"Four of a kind wins, {_TIES}"


def _snap(game: Snap) -> Iterator[str]:
    yield f"{game.players} players play Snap, with a standard pack dealt into face-down piles."
    yield (
        "From seat 1, each in turn plays a card onto a centre pile. When it has the rank of the "
        "card under it, the first to call takes the centre and plays next."
    )
    if game.speed:
        speeds = listed(f"{speed:.12g}" for speed in game.speed)
        yield f"From seat 0, the chances of calling first are in proportion to {speeds}."
    else:
        yield "Every player who is still in has the same chance of calling first."
    yield "A player with no cards is out, and the last one in wins."


_ASKING = AskingGame.strategies
add_ready_made(
    HappyFamilies, ReadyMade("happy-families", "Happy Families", _happy_families, _ASKING)
)
add_ready_made(GoFish, ReadyMade("go-fish", "Go Fish", _go_fish, _ASKING))
add_ready_made(Pig, ReadyMade("pig", "Pig", _pig, simultaneous=True))
add_ready_made(Snap, ReadyMade("snap", "Snap", _snap, face_down=True))

"""What the package asks of the card games: their engines, their words and their flags."""

from collections.abc import Iterator
from typing import Any

from oldmaid_sim.core.engine import Family
from oldmaid_sim.core.flags import Flag, or_none, real, split_by_seat, whole
from oldmaid_sim.core.wording import Phrases, counted
from oldmaid_sim.engines.scripted.script import summary_line
from oldmaid_sim.games.card_games.engine import CompiledCards, PlainCards, transcript
from oldmaid_sim.games.card_games.game import READY_MADE, CardGame, ready_made_base


def _strategy(name: str, text: str) -> str | list[str]:
    strategies = split_by_seat(name, text)
    return strategies if len(strategies) > 1 else strategies[0]


def _speed(name: str, text: str) -> list[float]:
    return [real(name, part) for part in split_by_seat(name, text)]


FLAGS = {
    "families": Flag("the number of families of four cards", whole),
    "strategy": Flag("Happy Families and Go Fish take random or remembers", _strategy),
    "speed": Flag("each seat's speed at calling, joined by /, as in 2/1", or_none(_speed)),
    "max_turns": Flag("the turns after which a game is unfinished", whole),
}


class CardPhrases(Phrases):
    seat_option = "strategy"

    def by_seat(self, game: Any) -> list[str]:
        if not game._traits.strategy_option:
            return []
        given = game.strategy
        return list(map(str, given if isinstance(given, tuple) else [given] * game.players))


class CardFamily(Family, games=[CardGame]):
    engines = (CompiledCards(), PlainCards())
    flags, phrases = FLAGS, CardPhrases()
    transcript = staticmethod(transcript)

    def sentences(self, game: CardGame) -> Iterator[str]:
        """`Game.describe` adds a sentence for each option of a user's own."""
        about, name = ready_made_base(game), game._traits.name
        if about and type(game) in READY_MADE:
            yield from about.sentences(game)
        else:
            variant = f", a variant of {about.title}" if about else ""
            yield f"{game.players} players play {name}{variant}."
            if (summary := (summary_line(game) or name).removesuffix(".")) != name:
                yield f"{summary}."
        yield f"A game still going after {counted(game.max_turns, 'turn')} is unfinished."

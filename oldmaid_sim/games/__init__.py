"""The list of games: the classes that a saved file can hold, and the presets that name them."""

import difflib
import unicodedata
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import Game, Titles, changed_options
from oldmaid_sim.games.card_games.game import CardGame
from oldmaid_sim.games.card_games.ready_made import GoFish, HappyFamilies, Pig, Snap
from oldmaid_sim.games.old_maid.game import OldMaid
from oldmaid_sim.games.passing.game import MyShipSails, Ochse

# `CardGame` stands for every game that a user writes.
GAMES: list[type[Game]] = [OldMaid, MyShipSails, Ochse, HappyFamilies, GoFish, Pig, Snap, CardGame]


def game_from_data(data: dict[str, Any]) -> Game:
    options = dict(data)
    name = options.pop("kind")
    for kind in GAMES:
        if kind._kind == name:
            return kind._restored(options)
    raise ValueError(f"it holds a kind of game that is not known here, {name!r}")


@dataclass(frozen=True)
class Preset:
    title: str | None  # for a variant of Old Maid; None leaves the title as it is without a preset
    game: Game
    other_names: tuple[str, ...] = ()


PRESETS = {
    "old-maid": Preset("Old Maid", OldMaid()),
    "old-maid-ace": Preset("Old Maid (ace out)", OldMaid(deck=Deck.standard(remove="AH"))),
    "old-maid-colour": Preset("Old Maid (colour pairs)", OldMaid(match="colour")),
    "old-maid-49": Preset(
        "Old Maid (49 cards)", OldMaid(deck=Deck.standard(remove=["QC", "QD", "QH"]))
    ),
    "old-maid-retail": Preset("Old Maid (retail deck)", OldMaid(deck=Deck.pairs(12))),
    "scabby-queen": Preset("Scabby Queen", OldMaid(deck=Deck.standard(remove="QC", odd="QS"))),
    "jackass": Preset("Jackass", OldMaid(deck=Deck.standard(remove="JD", odd="JH"))),
    "black-peter": Preset(
        "Black Peter",
        OldMaid(deck=Deck.pairs(15), order="reverse"),
        ("Schwarzer Peter", "Peter", "zwartepieten", "Zwarte Piet", "Svarte Petter"),
    ),
    "black-peter-37": Preset(
        "Black Peter (37 cards)", OldMaid(deck=Deck.pairs(18), order="reverse")
    ),
    "black-peter-piquet": Preset(
        "Black Peter (piquet pack)",
        OldMaid(deck=Deck.piquet(remove="JC", odd="JS"), order="reverse"),
    ),
    "vieux-garcon": Preset(
        "Vieux Garçon",
        OldMaid(deck=Deck.standard(remove="JC"), match="colour", order="reverse"),
        ("Vieux Garçon", "pouilleux", "mistigri"),
    ),
    "baba-nuki": Preset(
        "Baba-nuki",
        OldMaid(deck=Deck.standard(jokers=1)),
        ("ババ抜き", "dodukjapki", "도둑잡기", "抽鬼牌"),
    ),
    "jiji-nuki": Preset(
        "Jiji-nuki",
        OldMaid(deck=Deck.standard(hidden=True)),
        ("ジジ抜き", "ungguy-ungguyan", "kartu setan", "fedor", "抽乌龟", "抽烏龜"),
    ),
    "jiji-baba": Preset(
        "Jiji-baba", OldMaid(deck=Deck.standard(jokers=1, hidden=True), odd_cards=2)
    ),
    "jogo-do-mico": Preset("Jogo do Mico", OldMaid(deck=Deck.pairs(24)), ("mico",)),
    # A title would change the labels that release 1.1 gave to games with this deck.
    "donkey": Preset(None, OldMaid(deck=Deck.pairs(17))),
    "my-ship-sails": Preset(None, MyShipSails(), ("My Bird Sings",)),
    "ochse-leg-dich": Preset(None, Ochse(), ("Ochse, leg dich!", "Ox, lie down!")),
    "happy-families": Preset(None, HappyFamilies(), ("Happy Family", "Quartett")),
    "go-fish": Preset(None, GoFish()),
    "pig": Preset(None, Pig(), ("Spoons",)),
    "snap": Preset(None, Snap()),
}
# A preset's title also names any game that has all of its options.
OLD_MAID_TITLES: Titles = {
    frozenset(changed_options(entry.game).items()): entry.title
    for entry in PRESETS.values()
    if entry.title
}


def _folded(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    letters = filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())
    return "".join(letters).replace("color", "colour")


_NAMED = {
    spelling: name for name, entry in PRESETS.items() for spelling in (name, *entry.other_names)
} | {"ochse": "ochse-leg-dich"}
_SPELLINGS = {_folded(spelling): spelling for spelling in reversed(_NAMED)}
_LEAST_SIMILARITY = 0.75  # between a mistyped name and the one suggested, from 0 to 1


def preset(name: str, **changes: Any) -> Any:
    """A named game, for 4 players unless changed. Snap is for 2.

    Parameters
    ----------
    name : str
        A name from `presets`, in any case, with spaces, hyphens, underscores or accents.
    **changes
        Options to change.

    Examples
    --------
    >>> om.preset("Schwarzer Peter", players=3)
    OldMaid(players=3, deck=Deck.pairs(15), order='reverse')
    """
    if not isinstance(name, str):
        raise TypeError(f"name must be a preset's name, as 'old-maid' is, not {checks.shown(name)}")
    found = _NAMED.get(_SPELLINGS.get(_folded(name), ""))
    if found is None:
        # Different games can have similar names, so only a very close name is suggested.
        near = difflib.get_close_matches(
            _folded(name[:100]), _SPELLINGS, n=1, cutoff=_LEAST_SIMILARITY
        )
        hint = (
            f"; did you mean {_SPELLINGS[near[0]]!r}?"
            if near
            else f"; the presets are {', '.join(PRESETS)}"
        )
        raise ValueError(f"no preset is named {checks.shown(name)}{hint}")
    return PRESETS[found].game.replace(**changes)


def presets() -> pd.DataFrame:
    """A row for each named game: its `name`, what it is `also_known_as`, and its `game` as a call.

    Examples
    --------
    >>> om.presets()["name"].head(3).tolist()
    ['old-maid', 'old-maid-ace', 'old-maid-colour']
    """
    return pd.DataFrame(
        [(name, "; ".join(entry.other_names), repr(entry.game)) for name, entry in PRESETS.items()],
        columns=["name", "also_known_as", "game"],
    )

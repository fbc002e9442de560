"""The base class of card games, and what sets a ready-made game apart from a user's."""

import dataclasses
import inspect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_DRAWS, MAX_PLAYERS
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import Engine, Transcript
from oldmaid_sim.core.game import (
    TIED,
    Game,
    OwnCode,
    Traits,
    changed_options,
)
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.wording import Phrases, counted, listed
from oldmaid_sim.engines.scripted.fingerprint import reachable, refuse_uncalled_methods
from oldmaid_sim.engines.scripted.script import (
    Base,
    Hook,
    Script,
    counters_of,
    is_tuple_annotation,
    register_base,
    script_from_data,
    script_to_data,
    summary_line,
)
from oldmaid_sim.engines.scripted.table import Table

HOOKS = {
    "deal": Hook(),
    "is_over": Hook(answers=True),
    "take_turn": Hook(),
    "winner": Hook(answers=True),
    "loser": Hook(answers=True),
}
_DEFAULT_MAX_TURNS = 10_000


class ReadyMade(NamedTuple):
    """What the library says about one of its own card games."""

    kind: str  # its name in files and in the random stream, such as "go-fish"
    title: str
    face_down: bool = False  # whether each seat keeps its cards in the pile of the same number
    simultaneous: bool = False  # whether every seat plays in each turn


class CardGame(Script, Game):
    """The base class for a card game of your own, written for one game at a time.

    Define `take_turn`, `is_over`, and either `winner` or `loser`. Annotated attributes are the
    game's options, as in a frozen dataclass: numbers, text, or lists of those. An option named
    `strategy` holds each seat's strategy, and makes the game work in `tournament`. Annotate it as
    ``tuple[str, ...]``, and a single name is repeated for every seat.

    So that a seed always gives the same games, take chance only from the table, and keep state
    only in the table. The table shows every hand, so take care that a strategy doesn't look at
    cards that its seat couldn't see. See ``help(om.Table)``.

    To count something for each seat, declare ``class Mine(om.CardGame, counters=["score"])`` with
    up to 16 names, and call ``table.add_to``. `Result.mean_by_seat` then gives the means.
    A count that belongs to no seat goes in ``table_counters=[...]``, and `Result.mean` gives it.

    Attributes
    ----------
    players : int
        From 1, for a patience, to 32. It is 4 unless your class gives it another default.
    max_turns : int
        A game that is still going after this many turns is unfinished. It is keyword-only.
    version : str or int, optional
        A sweep's store keeps each version's games apart. It notices edited code by itself, and
        asks for a version only if the code uses something that it can't see, such as a file.

    Examples
    --------
    >>> class FirstAce(om.CardGame):
    ...     def deal(self, table):
    ...         pass  # leave the shuffled pack in the stock
    ...
    ...     def take_turn(self, table):
    ...         table.move_top(table.stock, table.turn)
    ...         table.turn = table.left_of(table.turn)
    ...
    ...     def is_over(self, table):
    ...         return table.count_rank(table.stock, 14) < 4
    ...
    ...     def winner(self, table):
    ...         return table.last_turn
    >>> om.simulate(FirstAce(players=3), games=500, rng=1).win_by_seat().shape
    (3, 4)
    """

    max_turns: int = dataclasses.field(default=_DEFAULT_MAX_TURNS, kw_only=True)

    version: ClassVar[str | int]
    _kind: ClassVar[str] = "card-game"
    _ready_made: ClassVar[ReadyMade | None] = None  # a user's variant of such a game inherits it

    def __init_subclass__(cls, **settings: Any) -> None:
        own_names = set(vars(cls))
        super().__init_subclass__(**settings)
        if isinstance(about := vars(cls).get("_ready_made"), ReadyMade):
            cls._kind, cls._base = about.kind, cls
        else:
            _refuse_taken_names(cls, own_names)
            cls._kind, cls._base = CardGame._kind, CardGame  # even if it extends a ready-made game

    def make_deck(self) -> Deck:
        """Return the deck; by default, ``Deck.standard()``. It runs once a run, in plain Python.

        The cards' groups are their ranks, or their labels in a deck without suits.
        """
        return Deck.standard()

    def deal(self, table: Table) -> None:
        """Give out cards from ``table.stock``; by default, all of them singly from seat 1.

        ``table.turn`` starts at seat 1.
        """
        for dealt in range(table.size(table.stock)):
            table.move_top(table.stock, (dealt + 1) % table.players)

    def is_over(self, table: Table) -> bool:
        """Return whether the game has ended. It is asked after the deal and after each turn."""
        raise NotImplementedError

    def take_turn(self, table: Table) -> None:
        """Play one turn, and set ``table.turn`` for the next. ``table.length`` then goes up."""
        raise NotImplementedError

    def winner(self, table: Table) -> int | Sequence[int]:
        """Return the seat that wins, a list of seats that all win, or ``table.nobody``."""
        raise NotImplementedError

    def loser(self, table: Table) -> int | Sequence[int]:
        """Define this in place of `winner`, to name who loses in the same way."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CardGame):
            return NotImplemented
        return self._kind == other._kind and super().__eq__(other)

    def __hash__(self) -> int:
        return hash(self._rules_key)

    @cached_property
    def _traits(self) -> Traits:
        _check_methods(self)
        declared = self._declaration
        ready_made = self._ready_made if _is_ready_made(type(self)) else None
        code = None if declared.loaded else self
        return Traits(
            name=ready_made.title if ready_made else declared.name,
            contenders=tuple(range(self.players)),
            outcome="win" if "winner" in declared.methods else "loss",
            cap=self.max_turns,
            cap_option="max_turns",
            any_seats=not ready_made,
            counts=(TIED, *counters_of([self])),
            own_code=[]
            if ready_made
            else [OwnCode("game", "", declared.name, declared.version, code, has_fields=True)],
            strategy_option="strategy" if "strategy" in declared.fields else "",
            strategies=getattr(self, "strategies", ()) if ready_made else (),
        )

    def _game_engines(self) -> Sequence[Engine]:
        from oldmaid_sim.games.card_games.engine import CompiledCards, PlainCards

        return CompiledCards(), PlainCards()

    def _rule_sentences(self) -> Iterator[str]:
        """`describe` adds a sentence for each option of a user's own."""
        if _is_ready_made(type(self)):
            yield from self._ready_made_sentences()
        else:
            name = self._traits.name
            variant = f", a variant of {self._ready_made.title}" if self._ready_made else ""
            who = "1 player plays" if self.players == 1 else f"{self.players} players play"
            yield f"{who} {name}{variant}."
            if (summary := (summary_line(self) or name).removesuffix(".")) != name:
                yield f"{summary}."
        yield f"A game still going after {counted(self.max_turns, 'turn')} is unfinished."

    def _ready_made_sentences(self) -> Iterator[str]:
        raise NotImplementedError

    @property
    def _option_phrases(self) -> Phrases:
        return CardPhrases()

    def _game_transcript(self, key: RunKey, index: int) -> Transcript:
        from oldmaid_sim.games.card_games.engine import transcript

        return transcript(self, key, index)

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """A user may edit a default, so a user's game always shows its own options."""
        defaults = super()._defaults()
        if _is_ready_made(cls):
            return defaults
        usual_cap = {"max_turns": cls.max_turns} if cls.max_turns == _DEFAULT_MAX_TURNS else {}
        return dict.fromkeys(defaults, dataclasses.MISSING) | usual_cap

    def _rules(self) -> dict[str, Any]:
        if not _is_ready_made(type(self)):
            return {"script": self._declaration.key}
        strategy = getattr(self, "strategy", None)
        if isinstance(strategy, tuple) and len(set(strategy)) == 1:
            return changed_options(self.replace(strategy=strategy[0]))
        return changed_options(self)

    def _saved(self) -> dict[str, Any]:
        return super()._saved() if _is_ready_made(type(self)) else script_to_data(self)

    @classmethod
    def _restored(cls, data: dict[str, Any]) -> "CardGame":
        return cls(**data) if _is_ready_made(cls) else script_from_data(CardGame, data)


class CardPhrases(Phrases):
    seat_option = "strategy"

    def by_seat(self, game: Any) -> list[str]:
        if not game._traits.strategy_option:
            return []
        given = game.strategy
        return list(map(str, given if isinstance(given, tuple) else [given] * game.players))


def _is_ready_made(kind: type[CardGame]) -> bool:
    return kind._kind != CardGame._kind


def _refuse_taken_names(kind: Any, own_names: set[str]) -> None:
    """An option or a helper must not replace something that the library relies on."""
    internal = {name for name in [*dir(Game), "_base", "_kind"] if name[0] == "_" != name[1]}
    internal |= {"_ready_made", "_ready_made_sentences"}
    options = {field.name for field in dataclasses.fields(kind)} - {"players", "max_turns"}
    if taken := sorted(own_names & internal | options & {*internal, *dir(CardGame)}):
        raise TypeError(f"{kind.__name__}.{taken[0]} is a name that CardGame uses; choose another")
    for name in sorted(own_names | options):
        value = getattr(kind, name, None)
        is_value = name in options or not (value is None or callable(value))
        if is_value and inspect.isfunction(getattr(super(kind, kind), name, None)):
            raise TypeError(
                f"{kind.__name__}.{name} replaces a method, so it must be a method too; write "
                f"`def {name}(self, ...)`, and give any option another name"
            )


def _check_methods(game: CardGame) -> None:
    refuse_uncalled_methods(game, "make_deck")
    name, methods = type(game).__name__, game._declaration.methods
    missing = [method for method in ("take_turn", "is_over") if method not in methods]
    if "winner" not in methods and "loser" not in methods:
        missing.append("winner or loser")
    if missing:
        raise TypeError(f"{name} must define {listed(missing)}; see help(oldmaid_sim.CardGame)")
    if "winner" in methods and "loser" in methods:
        raise TypeError(
            f"{name} has both winner and loser; keep one, and set the other to None if it is "
            "inherited"
        )
    if type(game).make_deck is CardGame.make_deck:
        for attribute, _ in inspect.getmembers(type(game), lambda each: isinstance(each, Deck)):
            raise TypeError(f"{name}.{attribute} would not be dealt; return it from make_deck()")


def _check_fields(game: CardGame) -> None:
    for name, low, high in (("players", 1, MAX_PLAYERS), ("max_turns", 1, MAX_DRAWS)):
        value = checks.whole_number(name, getattr(game, name), low, high, "the limit")
        object.__setattr__(game, name, value)
    annotations = {field.name: field.type for field in dataclasses.fields(game)}
    if "strategy" in annotations and isinstance(strategy := vars(game)["strategy"], tuple):
        if is_tuple_annotation(str(annotations["strategy"])) and len(set(strategy)) == 1:
            object.__setattr__(game, "strategy", strategy := strategy[:1] * game.players)
        checks.one_a_seat("strategy", strategy, game.players)
        # Code that compares the option with one name would quietly match no seat's strategy.
        is_text = annotations["strategy"] in (str, "str") and not hasattr(game, "__post_init__")
        if is_text and "strategy" in reachable(game).values:
            raise TypeError(
                f"{type(game).__name__}.strategy is annotated as str, but was given a strategy for "
                "each seat; annotate it as tuple[str, ...], and read self.strategy[seat]"
            )


register_base(Base(CardGame, "game", HOOKS, _check_fields))

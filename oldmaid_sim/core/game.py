"""The base class of all games, the facts that a game declares, and its form in saved files."""

import dataclasses
import html
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array

if TYPE_CHECKING:  # These modules import this one, so the methods that need them import them late.
    from oldmaid_sim.core.engine import Columns, Engine, Play, Solver, Transcript
    from oldmaid_sim.core.stream import RunKey
    from oldmaid_sim.core.wording import Phrases

# Titles of games, each under the (name, value) pairs of the options that earn it.
Titles = Mapping[frozenset[tuple[str, object]], str]


class Count(NamedTuple):
    """Something that is recorded for each game, besides its length and who lost or won."""

    name: str
    # Each game gives one seat ("seat"), a yes or no ("flag"), or a whole number for every seat.
    # That number is a "score" if it is always one of `values`, and a "counter" if it has no bounds.
    # A "table counter" is one whole number for the game.
    kind: Literal["seat", "flag", "score", "counter", "table counter"]
    words: str  # how tables and charts name it
    values: range = range(0)  # every value that a score can take


TIED = Count("tied", "flag", "tied finishes")


class OwnCode(NamedTuple):
    """A user's class inside a game. Its name stands for it in the random stream and in files."""

    noun: str  # what messages call this kind of code
    option: str  # the option that holds it; empty if the class is the game's own
    name: str
    version: str | None
    code: object  # the user's instance; None in a game that was loaded from a file
    has_fields: bool = False  # whether the game's rules tell its class's instances apart


class RuleFields(NamedTuple):
    """A rule inside one of a game's options. A sweep can vary its fields."""

    option: str  # it holds this rule alone, or a tuple of rules
    name: str
    fields: dict[str, Any]


class Traits(NamedTuple):
    """What the rest of the package needs to know about a game."""

    name: str  # such as "Old Maid"
    contenders: tuple[int, ...]  # the seats that would lose, or win, equally often in a fair game
    outcome: Literal["loss", "win"] = "win"  # whether a game ends by naming a loser or a winner
    any_seats: bool = False  # whether it may name nobody or several, as a user's code can
    step: str = "turn"  # the unit of a game's length, such as "draw"
    cap: int | None = None  # the length at which a game is stopped as unfinished
    cap_option: str = ""  # the option that sets the cap
    counts: tuple[Count, ...] = ()
    own_code: Sequence[OwnCode] = ()
    rule_fields: Sequence[RuleFields] = ()
    # The cards' labels, where they are not in `_rules_key` although a user's code may read them.
    labels: tuple[str, ...] = ()
    position: bool = False  # whether play starts from given hands, so that nobody deals
    unseen_cards: bool = False  # whether some of those cards are unknown, and so are modelled
    fixed_table: bool = False  # whether `players` can have only one value
    # The option that holds a list with each seat's strategy, if the game has one. Tournaments
    # set it, and on the command line they enter `strategies` unless others are named.
    strategy_option: str = ""
    strategies: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True, repr=False)
class Game:
    """The base of `OldMaid`, `MyShipSails`, `Ochse` and `CardGame`: frozen, validated rules.

    Attributes
    ----------
    players : int
        The number of seats. Seat 0 deals, and numbers rise to the left.
    """

    players: int = 4

    # A game sets `_kind`, and defines `_traits` and `_game_engines`. The rest has defaults.
    # Users extend `CardGame`, so give a new private member a name that they won't want.
    _kind: ClassVar[str]  # stands for the class in files and in the random stream's key
    _base: ClassVar[type["Game"]]  # the class that set `_kind`, which a user's class may extend

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if "_kind" in vars(cls):
            cls._base = cls

    def __new__(cls, *args: Any, **options: Any) -> Self:
        # This runs before the generated __init__, whose own error suggests no similar option.
        check_option_names(cls, options)
        return super().__new__(cls)

    def replace(self, **changes: Any) -> Self:
        """A copy with some options changed, which are given as to the game's constructor.

        Examples
        --------
        >>> om.OldMaid().replace(players=5, match="Color")
        OldMaid(players=5, match='colour')
        """
        return dataclasses.replace(self, **changes)

    def describe(self) -> str:
        """The rules in a few plain sentences, for a write-up.

        Examples
        --------
        >>> om.preset("black-peter").describe()[:66]
        '4 players play Old Maid with 31 cards: 15 pairs and 1 single card.'
        """
        sentences = list(check_game(self)._rule_sentences())
        added = [name for name in option_names(self) if name not in option_names(self._base)]
        sentences += [f"It has {name}={getattr(self, name)!r}." for name in added]
        return " ".join(sentences)

    def __getstate__(self) -> dict[str, Any]:
        return state_to_pickle(self)

    def __repr__(self) -> str:
        options = {"players": self.players, **changed_options(self)}
        listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"{type(self).__name__}({listed})"

    def _repr_html_(self) -> str | None:
        if not hasattr(self, "_kind"):
            return None
        call, rules = html.escape(repr(self)), html.escape(self.describe())
        # These classes stop a notebook from reading a dollar sign as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><code>{call}</code><p>{rules}</p></div>'

    @cached_property
    def _traits(self) -> Traits:
        raise NotImplementedError

    def _game_engines(self) -> Sequence["Engine"]:
        """The engines to consider, the fastest first. Some may not support these options."""
        raise NotImplementedError

    def _exact_solver(self) -> "Solver | None":
        return None

    def _rule_sentences(self) -> Iterable[str]:
        """The rules in plain words. The sentences must cover every option."""
        from oldmaid_sim.core.wording import listed

        options = [name for name in option_names(self._base) if name != "players"]
        values = listed(f"{name}={getattr(self, name)!r}" for name in options)
        who = "1 player plays" if self.players == 1 else f"{self.players} players play"
        return [f"{who} {self._traits.name}{values and f', with {values}'}."]

    @property
    def _option_phrases(self) -> "Phrases":
        from oldmaid_sim.core.wording import Phrases

        return Phrases()

    def _preset_titles(self) -> Titles:
        """The titles that well-known variants have in place of `Traits.name`."""
        return {}

    def _contenders_given(self, counts: Mapping[str, Array]) -> tuple[int, ...]:
        """`Traits.contenders`, corrected by a result's counts where the options cannot tell."""
        return self._traits.contenders

    def _game_transcript(self, key: "RunKey", index: int) -> "Transcript":
        """Play one game and record it move by move."""
        raise TypeError(f"{self._traits.name} has no replays")

    def _record_columns(self, games: int, play: "Play") -> "Columns":
        """Play some games, and return the columns of `records` with a row for each game."""
        from oldmaid_sim.core.engine import outcome_columns

        return outcome_columns(self, play(None))

    def _record_bytes(self) -> int:
        """The memory that `records` allows for a row. Raising it refuses calls that once worked."""
        return 72

    def _move_columns(self, lengths: Array, play: "Play") -> "Columns":
        """Play games of known lengths, and return the columns of `moves` without the numbering."""
        raise TypeError(f"{self._traits.name} has no table of moves")

    def _move_rows_a_step(self) -> int:
        """The number of rows that `moves` has for each step of a game's length."""
        return 1

    def _custom_penalties(self) -> Sequence[str]:
        """The names of the penalties that this game's loser pays by custom, for summaries."""
        return ()

    def _mean_penalty(self, name: str) -> float | None:
        """The mean size of a named penalty for the loser, or None if the game cannot have it."""
        return None

    def _evening_round(self, dealer: int) -> "Game":
        """The game that is played once the player who began in this seat is the dealer."""
        raise ValueError(
            f"an evening is for Old Maid, with a loser every round, not {self._traits.name}"
        )

    def _fairness_options(self) -> dict[str, Sequence[Any]]:
        """The options that `fairest_rules` varies, each with the values to try."""
        return {}

    def _setup_options(self) -> dict[str, Sequence[Any]]:
        """The further options that a report may change in its search for fairer rules."""
        return {}

    @classmethod
    def _to_data(cls, option: str, value: Any) -> Any:
        """Convert an option's value to JSON data. `_from_data` does the reverse."""
        return value

    @classmethod
    def _from_data(cls, option: str, data: Any) -> Any:
        return data

    def _saved(self) -> dict[str, Any]:
        """The game as JSON data, without its kind. `_restored` does the reverse.

        An option that a user's subclass adds is left out at its default, so that the file loads.
        """
        names = [*option_names(self._base), *self._in_force]
        return {name: self._to_data(name, getattr(self, name)) for name in names}

    @classmethod
    def _restored(cls, data: dict[str, Any]) -> "Game":
        return cls(**{option: cls._from_data(option, value) for option, value in data.items()})

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """The value of each option at which titles and calls leave it out."""
        return {
            option.name: option.default
            if option.default_factory is dataclasses.MISSING
            else option.default_factory()
            for option in dataclasses.fields(cls)
        }

    def _rules(self) -> dict[str, Any]:
        """Everything that affects play, as JSON data in a normal form, without labels or defaults.

        The random numbers depend on it, so a new option must add nothing while at its default.
        """
        return changed_options(self)

    @property
    def _counter_names(self) -> list[str]:
        return [count.name for count in self._traits.counts if count.kind == "counter"]

    @property
    def _table_counter_names(self) -> list[str]:
        return [count.name for count in self._traits.counts if count.kind == "table counter"]

    @cached_property
    def _in_force(self) -> dict[str, Any]:
        """The options that differ from the built-in class's defaults."""
        return _off_default(self, self._defaults() | self._base._defaults())

    @cached_property
    def _rules_key(self) -> str:
        """Text that is equal for two games exactly when they share their random numbers."""
        rules = {"game": self._kind, **self._rules()}
        return json.dumps(rules, sort_keys=True, separators=(",", ":"))

    def _set(self, option: str, value: object) -> None:
        """Store an option in its normal form, while the game is being made."""
        object.__setattr__(self, option, value)


def state_to_pickle(value: object) -> dict[str, Any]:
    """An object's attributes without cached properties, so that use never changes its pickle."""
    return {
        name: attribute
        for name, attribute in vars(value).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    }


def option_names(game: Game | type[Game]) -> list[str]:
    return [option.name for option in dataclasses.fields(game)]


def check_option_names(kind: type[Game], names: Iterable[object]) -> None:
    known = option_names(kind)
    for name in names:
        if name not in known:
            raise TypeError(
                f"{kind.__name__} has no option {checks.shown(name)}; "
                f"its options are {', '.join(known)}{checks.suggestion(name, known)}"
            )


def changed_options(game: Game) -> dict[str, Any]:
    """The options that are not at the defaults of the game's own class."""
    return _off_default(game, game._defaults())


def _off_default(game: Game, defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, default in defaults.items()
        if (value := getattr(game, name)) is not default and value != default
    }


def check_game(value: object, name: str = "game") -> Game:
    if not isinstance(value, Game) or type(value) is Game:
        hint = f"preset({checks.shown(value)})" if isinstance(value, str) else "OldMaid()"
        raise TypeError(f"{name} must be a game, such as {hint}, not {checks.shown(value)}")
    if not hasattr(value, "_kind"):
        raise TypeError(
            f"{name} is a {type(value).__name__}, which no engine can play; use OldMaid, "
            "MyShipSails or Ochse; for rules of your own, OldMaid(rules=...) or a CardGame"
        )
    return value


def check_own_code(games: Iterable[Game]) -> None:
    """Refuse two different classes with one name, which would share labels and random numbers."""
    first_with: dict[tuple[str, str], object] = {}
    for own in (own for game in games for own in game._traits.own_code if own.code is not None):
        first = first_with.setdefault((own.noun, own.name), own.code)
        if type(first) is not type(own.code) or not (own.has_fields or _alike(first, own.code)):
            raise ValueError(
                f"two different versions of a {own.noun} are both named {own.name!r}; "
                "give each its own name"
            )


def _alike(one: object, other: object) -> bool:
    try:
        return one is other or bool(vars(one) == vars(other))
    except ValueError:  # Some attributes are arrays, whose comparison has no single answer.
        return False


def game_to_data(game: Game) -> dict[str, Any]:
    return {"kind": game._kind, **game._saved()}

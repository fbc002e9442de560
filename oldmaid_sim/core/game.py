"""The base class of all games, what the package may ask of a game, and its form in files."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

from oldmaid_sim._util import checks


class Count(NamedTuple):
    """Something that a game keeps count of, besides its length and who lost or won."""

    name: str
    # A game gives one seat, or a yes or no, or a whole number for every seat.
    kind: Literal["seat", "flag", "score"]
    words: str
    values: range = range(0)  # all that a score can be


class OwnCode(NamedTuple):
    """A user's class inside a game. Its name stands for it in the random stream and in files."""

    noun: str  # such as "strategy"
    option: str
    name: str
    version: str | None
    code: object  # None in a game that was loaded from a file


class Traits(NamedTuple):
    """What the rest of the package needs to know about a game. `traits_of` gives it."""

    name: str  # such as "Old Maid"
    contenders: tuple[int, ...]  # the seats that a fair game would single out equally often
    outcome: Literal["loss", "win"] = "win"  # what happens to the seat that is singled out
    step: str = "turn"  # one of what the game's length counts
    cap: int | None = None  # the length at which a game is stopped as unfinished
    cap_option: str = ""  # the option that sets the cap
    counts: tuple[Count, ...] = ()
    own_code: Sequence[OwnCode] = ()
    fixed_table: bool = False  # whether `players` has one value only


@dataclasses.dataclass(frozen=True, repr=False)
class Game:
    """The base of `OldMaid`, `MyShipSails` and `Ochse`: frozen, validated rules.

    Attributes
    ----------
    players : int
        The number of seats. Seat 0 deals, and numbers rise to the left.
    """

    players: int = 4

    # A subclass sets `_kind`, and overrides `_traits` and perhaps the three methods after it.
    _kind: ClassVar[str]  # stands for the class in files and in the random stream's key
    # Files of format 1 list these options even at their defaults. Never add to them.
    _format_1_options: ClassVar[tuple[str, ...]] = ()
    # Set by the game's Family: itself, and the class that it knows, which this may extend.
    _family: ClassVar[Any] = None
    _base: ClassVar[type["Game"]]

    def __new__(cls, *args: Any, **options: Any) -> Self:
        # Runs before the generated __init__, whose own error would suggest nothing.
        check_option_names(cls, options)
        return super().__new__(cls)

    def replace(self, **changes: Any) -> Self:
        """A copy with some options changed.

        Parameters
        ----------
        **changes
            New values, as the game's constructor takes them.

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
        sentences = list(check_game(self)._family.sentences(self))
        added = [name for name in option_names(self) if name not in option_names(self._base)]
        sentences += [f"It has {name}={getattr(self, name)!r}." for name in added]
        return " ".join(sentences)

    def __getstate__(self) -> dict[str, Any]:
        return state_to_pickle(self)

    def __repr__(self) -> str:
        options = {"players": self.players, **changed_options(self)}
        listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"{type(self).__name__}({listed})"

    @cached_property
    def _traits(self) -> Traits:
        raise NotImplementedError

    @classmethod
    def _to_data(cls, option: str, value: Any) -> Any:
        """An option's value as JSON data."""
        return value

    @classmethod
    def _from_data(cls, option: str, data: Any) -> Any:
        return data

    def _rules(self) -> dict[str, Any]:
        """All that affects play, as JSON data in a normal form, without labels or defaults.

        Seeds depend on it: a new option must add nothing here while it is at its default.
        """
        return changed_options(self)

    @cached_property
    def _in_force(self) -> dict[str, Any]:
        return _off_default(self, _defaults(type(self)) | _defaults(self._base))

    @cached_property
    def _rules_key(self) -> str:
        rules = {"game": self._kind, **self._rules()}
        return json.dumps(rules, sort_keys=True, separators=(",", ":"))

    def _set(self, option: str, value: object) -> None:
        """Store an option in its normal form, while the game is being made."""
        object.__setattr__(self, option, value)


KINDS: dict[str, type[Game]] = {}  # by the name that files use


def register(kind: type[Game], family: object) -> None:
    """Make a class of games known, so that they can be played, saved and loaded."""
    kind._family, kind._base = family, kind
    KINDS[kind._kind] = kind


def registered_family(game: Game) -> Any:
    """A game's `Family`, which this module can't name. `family_of` gives it with its type."""
    return game._family


def registered_class(game: Game) -> type[Game]:
    """The class that a game's family knows. The game's own class may extend it."""
    return game._base


def kind_name(game: Game) -> str:
    """What stands for a game's class in files."""
    return game._kind


def traits_of(game: Game) -> Traits:
    return game._traits


def options_in_force(game: Game) -> dict[str, Any]:
    """The options that are off their defaults, even if a subclass has made them its own."""
    return game._in_force


def rules_key(game: Game) -> str:
    """Text that is equal for two games exactly when they share their random numbers."""
    return game._rules_key


def state_to_pickle(value: object) -> dict[str, Any]:
    """Attributes without cached properties, so that use doesn't change a hash such as joblib's."""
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
    return _off_default(game, _defaults(type(game)))


def _off_default(game: Game, defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, default in defaults.items()
        if (value := getattr(game, name)) is not default and value != default
    }


def _defaults(kind: type[Game]) -> dict[str, Any]:
    return {
        option.name: option.default
        if option.default_factory is dataclasses.MISSING
        else option.default_factory()
        for option in dataclasses.fields(kind)
    }


def check_game(value: object, name: str = "game") -> Game:
    if not isinstance(value, Game) or type(value) is Game:
        hint = f"preset({checks.shown(value)})" if isinstance(value, str) else "OldMaid()"
        raise TypeError(f"{name} must be a game, such as {hint}, not {checks.shown(value)}")
    if value._family is None:
        raise TypeError(
            f"{name} is a {type(value).__name__}, which no engine can play; use OldMaid, "
            "MyShipSails or Ochse, and for rules of your own OldMaid(rules=...)"
        )
    return value


def check_own_code(games: Iterable[Game]) -> None:
    """Refuse unlike code under one name: it would share labels and random numbers."""
    first_with: dict[tuple[str, str], object] = {}
    for own in (own for game in games for own in game._traits.own_code if own.code is not None):
        if not _alike(first_with.setdefault((own.noun, own.name), own.code), own.code):
            raise ValueError(
                f"two different versions of a {own.noun} are both named {own.name!r}; "
                "give each its own name"
            )


def _alike(one: object, other: object) -> bool:
    if isinstance(one, type):
        return one is other
    try:
        return one is other or (type(one) is type(other) and bool(vars(one) == vars(other)))
    except ValueError:  # arrays among their attributes
        return False


def game_to_data(game: Game) -> dict[str, Any]:
    """A later option is left out at its default, so adding one changes no game's data."""
    written = {*game._format_1_options, *game._in_force}
    options = {
        name: game._to_data(name, getattr(game, name))
        for name in option_names(game)
        if name in written
    }
    return {"kind": game._kind, **options}


def game_from_data(data: dict[str, Any]) -> Game:
    options = dict(data)
    name = options.pop("kind")
    if name not in KINDS:
        raise ValueError(f"it holds a kind of game that is not known here, {name!r}")
    kind = KINDS[name]
    return kind(**{option: kind._from_data(option, value) for option, value in options.items()})


def format_needed(game: Game) -> int:
    """The oldest version of the file formats that can hold a game."""
    known = game._format_1_options and set(game._in_force) <= set(game._format_1_options)
    return 1 if known and all(own.version is None for own in game._traits.own_code) else 2

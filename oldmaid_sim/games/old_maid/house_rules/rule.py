"""The base class of house rules."""

import dataclasses
import functools
import inspect
import json
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.files import whole_if_possible
from oldmaid_sim.games.old_maid.house_rules.table import Table

# The methods that an engine calls. In a list of rules, every one of `SHARED` runs.
METHODS = (
    "deal", "discard", "after_deal", "choose_seats", "choose_card", "after_draw", "is_over",
    "loser", "winner",
)  # fmt: skip
SHARED = ("after_deal", "after_draw")

_LONGEST_FIELD = 10_000


class HouseRule:
    """The base class for a rule of your own. Override any of its methods, for one game at a time.

    Annotated attributes are fields, as in a frozen dataclass: numbers, text, or lists of those.
    One that is annotated as a tuple also takes a single value. The class's name and its fields
    stand for the rule in the random stream and in files.

    So that a seed always gives the same games, take chance only from ``table.below`` and
    ``table.random``, and keep state only with ``table.remember``. See ``help(om.Table)``.

    Attributes
    ----------
    version : str or int, optional
        Set it to let a sweep's store keep the rule's games, and change it with the code.

    Examples
    --------
    >>> class RobTheRich(om.HouseRule):
    ...     percent: int = 50
    ...
    ...     def choose_seats(self, table):
    ...         giver = table.left_of(table.turn)
    ...         if table.below(100) < self.percent:
    ...             for seat in range(table.players):
    ...                 if seat != table.turn and table.size(seat) > table.size(giver):
    ...                     giver = seat
    ...         return giver, table.turn
    >>> om.simulate(om.OldMaid(rules=RobTheRich(80)), games=500, rng=1).games
    500
    """

    version: ClassVar[str | int]

    if TYPE_CHECKING:  # each subclass gets one for its fields

        def __init__(self, *fields: Any, **named: Any) -> None: ...

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} must not define __init__; give it annotated fields, such as "
                "`percent: int = 50`, and check them in __post_init__"
            )
        _settle_fields(cls)
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        del cls.__setattr__, cls.__delattr__  # ours refuse any name, and not only the fields
        cls.__init__ = _normalising(cls, cls.__init__)  # type: ignore[method-assign]

    def deal(self, table: Table) -> None:
        """Give out the cards, from ``table.stock``. By default, the game's own opening.

        Parameters
        ----------
        table : Table
            The game in progress.
        """

    def discard(self, table: Table, seat: int) -> None:
        """Discard from a hand: each seat's after the deal, and the taker's after each draw.

        Parameters
        ----------
        table, seat
            The game in progress, and whose hand it is.
        """
        table.discard_pairs(seat)

    def after_deal(self, table: Table) -> None:
        """Act after the opening discard, before empty seats go out.

        Parameters
        ----------
        table : Table
            The game in progress.
        """

    def choose_seats(self, table: Table) -> tuple[int, int]:
        """Return the giver and the taker of a draw. The seat at ``table.turn`` has cards.

        Parameters
        ----------
        table : Table
            The game in progress.
        """
        return table.usual_seats()

    def choose_card(self, table: Table, giver: int, taker: int) -> int:
        """Return the card that changes hands.

        Parameters
        ----------
        table, giver, taker
            The game in progress, and the seats of this draw.
        """
        return table.usual_card(giver, taker)

    def after_draw(self, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
        """Act after a draw, before empty seats go out. ``table.turn`` has moved on.

        Parameters
        ----------
        table, giver, taker, card
            The game in progress, and this draw.
        paired : bool
            Whether `discard` removed cards from the taker's hand.
        """

    def is_over(self, table: Table) -> bool:
        """Return True to end the game early; the rule then needs `loser` or `winner` too.

        Parameters
        ----------
        table : Table
            The game in progress. It always ends once fewer than two seats hold cards.
        """
        return False

    def loser(self, table: Table) -> int:
        """Return the seat that loses: by default, the last in the finishing order.

        Define ``winner(self, table)`` instead, and the result is one of wins.

        Parameters
        ----------
        table : Table
            The game at its end.
        """
        return table._last_seat()

    def check(self, game: Any) -> None:
        """Raise ValueError if the rule doesn't suit a game. It runs when the game is made.

        Parameters
        ----------
        game : OldMaid
            The game, with all of its options.
        """

    def __setattr__(self, name: str, value: object) -> None:
        raise dataclasses.FrozenInstanceError(
            f"a rule can't keep state in self.{name}; use table.remember(i, value)"
        )

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return self._identity == other._identity if isinstance(other, HouseRule) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields.items())
        return f"{self._name}({fields})"

    def __str__(self) -> str:
        return f"{self._name}({', '.join(map(_label, self._fields.values()))})"

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def _fields(self) -> dict[str, Any]:
        rule: Any = self
        fields = dataclasses.fields(rule) if dataclasses.is_dataclass(rule) else ()
        return {each.name: getattr(self, each.name) for each in fields}

    @property
    def _version(self) -> str | None:
        version = vars(type(self)).get("version")  # a base class's says nothing of this code
        return None if version is None else str(version)

    @property
    def _methods(self) -> list[str]:
        """Those of `METHODS` that it overrides."""
        kind = type(self)
        return [m for m in METHODS if getattr(kind, m, None) is not getattr(HouseRule, m, None)]

    @property
    def _key(self) -> str:
        """What stands for it in the random stream, where 2.0 is 2 as in other tools' JSON."""
        text = json.dumps([self._name, self._fields], sort_keys=True)
        return json.dumps(json.loads(text, parse_float=whole_if_possible))

    @property
    def _identity(self) -> tuple[str, str | None]:
        return self._key, self._version

    def _sentence(self) -> str:
        """The rule in words, for `describe`."""
        first_line = (vars(type(self)).get("__doc__") or "").strip().partition("\n")[0]
        written = first_line and not first_line.startswith(f"{self._name}(")  # not by dataclass
        return f"The house rule {self!r} applies{f': {first_line}' if written else '.'}"


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return " / ".join(map(_label, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _settle_fields(kind: type) -> None:
    """`version` is never a field, and a new default for an inherited field needs no annotation."""
    inherited = {name: f.type for name, f in getattr(kind, "__dataclass_fields__", {}).items()}
    overridden = {name: each for name, each in inherited.items() if name in vars(kind)}
    kind.__annotations__ = overridden | inspect.get_annotations(kind)
    kind.__annotations__.pop("version", None)
    for name in kind.__annotations__:
        if isinstance(default := vars(kind).get(name), list):  # which a dataclass would refuse
            setattr(kind, name, tuple(default))


def _normalising(kind: Any, init: Callable[..., None]) -> Callable[..., None]:
    """A dataclass's `__init__` that leaves each field as plain, frozen data."""
    types = {field.name: str(field.type) for field in dataclasses.fields(kind)}

    def normal(name: str, value: object) -> Any:
        return normal_value(f"{kind.__name__}.{name}", value, types.get(name, ""))

    @functools.wraps(init)
    def normalising_init(self: Any, *values: Any, **named: Any) -> None:
        try:
            given = inspect.signature(init).bind(self, *values, **named).arguments
        except TypeError as error:
            raise TypeError(f"{kind.__name__}({', '.join(types)}): {error}") from None
        init(self, **{name: normal(name, value) for name, value in list(given.items())[1:]})
        for name in types:  # the defaults too
            object.__setattr__(self, name, normal(name, getattr(self, name)))

    return normalising_init


def normal_value(name: str, value: Any, annotation: str = "") -> Any:
    words = set(re.findall(r"\w+", annotation))
    # An int for a float would change the field's type, and so compile the rule again.
    real = "float" in words and "int" not in words
    plain = _plain(name, value, real)
    several = re.match(r"(<class '|typing\.)?tuple\b[^|]*$", annotation, re.IGNORECASE)
    return (plain,) if several and not isinstance(plain, tuple | None) else plain


def _plain(name: str, value: Any, real: bool) -> Any:
    if isinstance(value, np.floating):
        value = float(str(value))  # through its digits, a float32's 0.01 stays 0.01
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral) and not real:
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        items = checks.items_of(name, value, _LONGEST_FIELD, wanted="a list")
        plain = tuple(_plain(name, item, real) for item in items)
        return tuple(sorted(plain)) if isinstance(value, set | frozenset) else plain
    raise TypeError(
        f"{name} must be a finite number, text, None or a list of those, since it is saved with "
        f"results, not {checks.shown(value)}"
    )

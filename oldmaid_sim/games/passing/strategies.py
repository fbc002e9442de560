"""How a seat in a passing game chooses its card, and what a user's strategy is shown."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_PASSES, Array
from oldmaid_sim.core.wording import counted

WORDS_A_TURN = 4  # the random words for each choice of a card; a user's strategy gets them all


@dataclass(eq=False)
class Turn:
    """One seat's view of many games, a row a game.

    Cards are numbered ``suit * ranks + rank``. Suits 0 to 3 are ♣ ♦ ♥ ♠, and rank 0 is the
    lowest of the pack's 13 or 8.

    Attributes
    ----------
    hand : array of bool, shape (games, cards)
        Which cards the seat holds.
    received : array of int, shape (games,)
        The card that it was last passed, or -1 before the first.
    number : array of int, shape (games,)
        How many cards it has passed so far.
    memory : array of int, shape (games, Strategy.memory)
        Zeros at the deal. What `choose` writes here is there again on its next turn.
    random : array of float, shape (games, 3)
        Independent uniform numbers in [0, 1) from the game's stream, fresh each turn.
    """

    hand: NDArray[np.bool_]
    received: NDArray[np.int64]
    number: NDArray[np.int64]
    memory: NDArray[np.int64]
    random: NDArray[np.float64]
    _pick_random: NDArray[np.float64]

    @property
    def suit_of(self) -> NDArray[np.int64]:
        """The suit of each card number, shape (cards,)."""
        return np.repeat(np.arange(4), self._ranks)

    @property
    def rank_of(self) -> NDArray[np.int64]:
        """The rank of each card number, shape (cards,)."""
        return np.tile(np.arange(self._ranks), 4)

    @property
    def _ranks(self) -> int:
        return int(self.hand.shape[1]) // 4

    @cached_property
    def suit_lengths(self) -> NDArray[np.int64]:
        """How many cards of each suit the seat holds, shape (games, 4)."""
        lengths: NDArray[np.int64] = self.hand.reshape(len(self.hand), 4, -1).sum(axis=2)
        return lengths

    def pick(self, allowed: ArrayLike = True) -> NDArray[np.int64]:
        """The number of a uniformly chosen card of each hand.

        Every call in a turn uses one random number.

        Parameters
        ----------
        allowed : array of bool, shape (games, cards) or (cards,)
            The cards to choose among. A hand that holds none of them chooses among all.
        """
        among = self.hand & np.asarray(allowed, dtype=bool)
        among |= self.hand & ~among.any(axis=1, keepdims=True)
        so_far = among.cumsum(axis=1, dtype=np.uint8)
        place = (self._pick_random * so_far[:, -1]).astype(np.uint8)
        cards: NDArray[np.int64] = (so_far > place[:, None]).argmax(axis=1)
        return cards


BUILT_IN = ("patient", "stubborn", "greedy", "random")
MAX_MEMORY = 64


@dataclass(frozen=True)
class Patient:
    """Collect one suit, and change to another when it stops coming.

    The strategy "patient" is ``Patient(10)``.

    Parameters
    ----------
    patience : int
        After this many cards in a row of other suits, the target becomes the longest of the
        other three suits.

    Examples
    --------
    >>> om.MyShipSails(strategy=om.Patient(3))
    MyShipSails(players=4, strategy=Patient(patience=3))
    """

    patience: int = 10

    def __post_init__(self) -> None:
        patience = checks.whole_number("patience", self.patience, 1, MAX_PASSES, "the limit")
        object.__setattr__(self, "patience", patience)

    def __str__(self) -> str:
        return f"patient({self.patience})"


class Strategy(ABC):
    """The base class for a strategy of your own. It plays many games at once.

    Several threads may call `choose` together, on any batch of games. So that a seed always
    gives the same games, a row's choice must depend on that row of the `Turn` alone.

    Attributes
    ----------
    name : str
        Stands for the strategy in the random stream's key, in tables and in saved results.
    memory : int
        How many integers it keeps for each game, in ``turn.memory``; at most 64.
    version : str or int, optional
        A sweep's store keeps each version's games apart. It notices edited code by itself, and
        asks for a version only if the code uses something that it can't see, such as a file.

    Examples
    --------
    >>> class KeepLongest(om.Strategy):
    ...     name = "keep-longest"
    ...
    ...     def choose(self, turn):
    ...         longest = turn.suit_lengths.argmax(axis=1)
    ...         return turn.pick(turn.suit_of != longest[:, None])
    >>> om.simulate(om.Ochse(strategy=KeepLongest(), max_passes=60), 1000, rng=1).games
    1000
    """

    name: str
    version: str | int
    memory: int = 0

    @abstractmethod
    def choose(self, turn: Turn) -> ArrayLike:
        """Return an array with the number of the card to pass in each game, from its hand."""


@dataclass(frozen=True)
class OwnStrategy:
    """A user's strategy inside a game. It is known by its name, and has no code after loading."""

    name: str
    code: Strategy | None = field(default=None, compare=False)
    version: str | None = None

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<strategy {self.name!r}>"


SeatStrategy = str | Patient | OwnStrategy


def check_strategy(value: Any) -> SeatStrategy:
    """One seat's strategy in its normal form."""
    if isinstance(value, OwnStrategy):
        return value
    if isinstance(value, Patient):
        return "patient" if value == Patient() else value
    if isinstance(value, Strategy):
        name = getattr(value, "name", None)
        if not isinstance(name, str) or not name.strip() or name.strip().lower() in BUILT_IN:
            raise ValueError(
                f"{type(value).__name__}.name must be text that no built-in strategy has, "
                f"not {checks.shown(name)}"
            )
        checks.whole_number(f"{type(value).__name__}.memory", value.memory, 0, MAX_MEMORY)
        # A base class's version is ignored.
        version = {**vars(type(value)), **vars(value)}.get("version")
        return OwnStrategy(
            name, value, str(version) if isinstance(version, str | int | float) else None
        )
    if isinstance(value, str):
        return checks.one_of("strategy", value, BUILT_IN)
    if isinstance(value, type) and issubclass(value, Strategy | Patient):
        raise TypeError(f"strategy must be an instance: write {value.__name__}(), with brackets")
    raise TypeError(
        f"strategy must be one of {', '.join(map(repr, BUILT_IN))}, a Patient(...) or an "
        f"instance of a Strategy subclass, not {checks.shown(value)}"
    )


def patience_of(strategy: SeatStrategy) -> int | None:
    """The misses after which a seat changes its target, or None if it has no target."""
    if strategy == "stubborn":
        return MAX_PASSES + 1  # no game lasts that long
    if strategy == "patient":
        return Patient().patience
    return strategy.patience if isinstance(strategy, Patient) else None


def strategy_to_data(strategy: SeatStrategy, *, with_version: bool = True) -> str | dict[str, Any]:
    if isinstance(strategy, Patient):
        return {"patience": strategy.patience}
    if not isinstance(strategy, OwnStrategy):
        return strategy
    if with_version and strategy.version is not None:
        return {"own": strategy.name, "version": strategy.version}
    return {"own": strategy.name}


def strategy_from_data(data: str | dict[str, Any]) -> SeatStrategy:
    if isinstance(data, str):
        return data
    if "patience" in data:
        return Patient(data["patience"])
    return OwnStrategy(str(data["own"]), version=data.get("version"))


_MANY_GAMES = (
    "`choose` plays many games at once: it gets arrays with a row for each game, "
    "and returns an array of card numbers"
)


def memory_size(strategy: SeatStrategy) -> int:
    if isinstance(strategy, OwnStrategy) and strategy.code is not None:
        return int(strategy.code.memory)
    return 0


def ask(strategy: OwnStrategy, seat: int, turn: Turn, held: Array) -> Array:
    """Ask a user's strategy for its card in each game, and check the answer.

    A strategy may write to its `Turn`, so the check uses `held`, which has an integer for each game
    with a bit for each card.
    """
    assert strategy.code is not None
    memory, games = turn.memory, len(held)
    who = f"strategy {strategy.name!r} at seat {seat}"
    try:
        cards = np.asarray(strategy.code.choose(turn))
        memory[...] = turn.memory  # in case it was replaced, and not written to
    except Exception as error:
        columns = counted(memory.shape[1], "column")
        size = f"turn.memory has {columns}, as set by its `memory` attribute"
        error.add_note(f"raised by {who}{f'; {size}' * isinstance(error, IndexError)}")
        error.add_note(_MANY_GAMES)
        raise
    if cards.shape != (games,) or cards.dtype.kind not in "iu":
        raise ValueError(
            f"{who} must return one integer card number for each of {counted(games, 'game')}, "
            f"not {checks.shown(cards.tolist())} (shape {cards.shape}, type {cards.dtype}). "
            f"{_MANY_GAMES}"
        )
    # Shifting by a number that is negative or too large leaves 0.
    legal = held >> cards.astype(np.uint64) & 1
    if not legal.all():
        row = legal.argmin()
        hand = [card for card in range(64) if int(held[row]) >> card & 1]
        raise ValueError(f"{who} chose card {cards[row]}, but its hand was {hand}")
    return cards.astype(np.uint8)

"""Results as versioned JSON data."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.files import RESULT_FORMAT, verify_checksum, with_checksum
from oldmaid_sim.core.game import TIED, Game, game_to_data
from oldmaid_sim.core.tally import Frequencies, Observed, Probabilities, Tally
from oldmaid_sim.games import game_from_data

FORMAT_VERSION = 4
_ENDINGS = ("drawn", "shared", "sharers")  # Before format 4, every game named one seat.


class Parts(NamedTuple):
    """A result's fields."""

    game: Game
    seed: int | None
    engine: str
    stream_version: int | None
    frequencies: Frequencies


class NewerFormat(ValueError):
    """The file may be sound, but it needs a later version of the library."""

    def __init__(self, found: int, known: int) -> None:
        super().__init__(
            f"has format version {found}, which is newer than this oldmaid_sim reads ({known}); "
            "upgrade oldmaid_sim to open it"
        )


def parts_to_data(parts: Parts) -> dict[str, Any]:
    return with_checksum(
        {
            "format": RESULT_FORMAT,
            "format_version": FORMAT_VERSION,
            "game": game_to_data(parts.game),
            # The seed is text, since many JSON readers round large integers.
            "seed": None if parts.seed is None else str(parts.seed),
            "engine": parts.engine,
            "stream_version": parts.stream_version,
            **frequencies_to_data(parts.frequencies),
        }
    )


def parts_from_data(data: Any) -> Parts:
    if not isinstance(data, dict) or data.get("format") != RESULT_FORMAT:
        raise ValueError("it does not say that it is an oldmaid_sim result")
    version = checks.whole_number("format_version", data.get("format_version"), 1, None)
    if version > FORMAT_VERSION:
        raise NewerFormat(version, FORMAT_VERSION)
    data = verify_checksum(data)
    seed = None if data["seed"] is None else int(data["seed"])
    game = game_from_data(data["game"])
    return Parts(
        game, seed, data["engine"], data["stream_version"], _frequencies_from_data(game, data)
    )


def frequencies_to_data(frequencies: Frequencies) -> dict[str, Any]:
    own = {name: values.tolist() for name, values in frequencies.counts.items()}
    shared = {"length": frequencies.length.tolist(), **own}
    if isinstance(frequencies, Tally):
        data: dict[str, Any] = {
            "games": frequencies.games,
            "counts": {"seat": frequencies.seat.tolist(), **shared},
        }
        data |= {name: getattr(frequencies, name) for name in _ENDINGS}
        if isinstance(frequencies, Observed):
            names = frequencies.names and list(frequencies.names)
            data["observed"] = {"names": names, "blank_rows": frequencies.blank_rows}
            if frequencies.dealer_known:
                data["observed"]["dealer_known"] = True
        return data
    return {
        "games": None,
        "probabilities": {
            "seat": [_number_to_data(each) for each in frequencies.seat],
            **shared,
            "mean": _number_to_data(frequencies.mean),
            "std": frequencies.std,
            "longest": frequencies.longest,
        },
    }


def _frequencies_from_data(game: Game, data: dict[str, Any]) -> Frequencies:
    if data["games"] is None:
        exact = data["probabilities"]
        return Probabilities(
            np.array([_number_from_data(each) for each in exact["seat"]]),
            np.array(exact["length"], float),
            {count.name: np.array(exact[count.name], float) for count in game._traits.counts},
            _number_from_data(exact["mean"]),
            float(exact["std"]),
            exact["longest"],
        )
    counts = data["counts"]
    games = int(data["games"])
    seat, length = (np.array(counts[name], np.int64) for name in ("seat", "length"))
    if "observed" in data:
        names, blank_rows = data["observed"]["names"], int(data["observed"]["blank_rows"])
        dealer_known = bool(data["observed"].get("dealer_known"))
        return Observed(games, seat, length, {}, names and tuple(names), blank_rows, dealer_known)
    own = {
        name: np.array(counts[name], object if kind.endswith("counter") else np.int64)
        for name, kind, *_ in game._traits.counts
        if name in counts or name != TIED.name  # Before format 4, only passing games kept ties.
    }
    return Tally(games, seat, length, own, **{name: int(data.get(name, 0)) for name in _ENDINGS})


def _number_to_data(number: float | Fraction) -> float | str:
    # Fractions are in hexadecimal, since Python refuses to write very long integers in decimal.
    if isinstance(number, Fraction):
        return f"{number.numerator:#x}/{number.denominator:#x}"
    return float(number)


def _number_from_data(data: float | str) -> float | Fraction:
    if isinstance(data, str):
        numerator, denominator = data.split("/")
        return Fraction(int(numerator, 16), int(denominator, 16))
    return float(data)

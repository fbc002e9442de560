"""Splits a run of games into batches of vectors, and compacts a batch as its games end."""

import ctypes
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.simd.lanes import each_lane, first_lanes, lane_numbers, lesser_of
from oldmaid_sim.backends.simd.stream import open_streams
from oldmaid_sim.backends.simd.tracing import Variable, loop, traced
from oldmaid_sim.backends.simd.values import WIDTH, WORD, Memory, Value, scalar
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt

# A batch of this size makes Python's overhead negligible, and still fits the processor's cache.
_BATCH_BYTES = 2**20
_OWN_BYTES = 13  # what the arrays of a `Batch` need for each game
_CACHE_LINE = 64


class Batch(NamedTuple):
    """The games that one call of a kernel plays. The last vector may have unused lanes."""

    first_row: int  # the index of its first game within the run
    games: int
    # These arrays have an entry for each vector.
    streams: Any
    rows: Any  # the index within the run of each lane's game
    playing: Any  # nonzero for each lane with a game, until a kernel clears it at the game's end
    holes: Any  # scratch space for `compact`


def vectors_for(games: Any) -> Any:
    """The number of vectors that some games fill."""
    return (games + WIDTH - 1) // WIDTH


def lane_array(*shape: int, dtype: DTypeLike = np.uint8) -> Array:
    """An uninitialised array of vectors, aligned so that no vector spans two cache lines."""
    buffer = np.empty(prod(shape) * WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))  # `buffer.ctypes` is slow
    return np.ndarray((*shape, WIDTH), dtype, buffer, offset=-address % _CACHE_LINE)


def batch_vectors(games: int, bytes_a_game: int) -> int:
    """The number of vectors in a batch, for a kernel whose state takes `bytes_a_game`."""
    vectors: int = vectors_for(min(games, _BATCH_BYTES // (bytes_a_game + _OWN_BYTES)))
    return vectors


def batches(key: RunKey, numbers: range, vectors: int, halt: Halt) -> Iterator[Batch]:
    """Yield a run's batches. There is always one, so that an empty run compiles the kernels."""
    run = np.array([*key, numbers.start], np.uint64)
    streams, rows = lane_array(vectors, 2, dtype=np.uint32), lane_array(vectors, dtype=np.uint32)
    playing, holes = lane_array(vectors), np.empty(vectors * WIDTH, np.uint32)
    for first_row in range(0, len(numbers) or 1, max(vectors, 1) * WIDTH):
        games = min(vectors * WIDTH, len(numbers) - first_row)
        batch = Batch(first_row, games, streams[: vectors_for(games)], rows, playing, holes)
        _open_batch(run, batch)
        yield batch
        halt.check()


@traced
def _open_batch(run: Memory, batch: Batch) -> None:
    """Fill in a new batch. `run` holds the run's key and the number of its first game."""
    for vector in loop(batch.streams.shape[0]):
        first_row = batch.first_row + WIDTH * vector
        open_streams(run[0], run[1], run[2] + first_row, batch.streams[vector])
        batch.rows[vector] = lane_numbers(WORD) + first_row
        batch.playing[vector] = first_lanes(batch.games - WIDTH * vector)


def compact(
    batch: Batch, state: Sequence[Memory], games: Value, playing: Value, in_use: Value | None = None
) -> None:
    """Move the games that are still playing into the first lanes, so they fill fewer vectors.

    `games` is the number of lanes in use, and `playing` the number of games that have not ended.
    `state` holds the kernel's own arrays by vector, whose rows move with their games. If `in_use`
    is given, only that many rows of each array are moved.
    """
    holes = Variable(scalar(0))
    for vector in loop(vectors_for(playing)):
        kept = first_lanes(playing - WIDTH * vector)
        for (lane,) in each_lane(kept & (batch.playing[vector] == 0)):
            batch.holes[holes.value] = WIDTH * vector + lane
            holes.value += 1
    for vector in loop(playing // WIDTH, vectors_for(games)):
        beyond = ~first_lanes(playing - WIDTH * vector)
        for (lane,) in each_lane(beyond & (batch.playing[vector] != 0)):
            holes.value -= 1
            hole = batch.holes[holes.value]
            for array in (batch.streams, batch.rows, *state):
                rows = array.as_rows()
                count = rows.shape[1] if in_use is None else lesser_of(in_use, rows.shape[1])
                for row in loop(count):
                    rows[hole // WIDTH, row, hole % WIDTH] = rows[vector, row, lane]
    for vector in loop(vectors_for(playing)):
        batch.playing[vector] = first_lanes(playing - WIDTH * vector)

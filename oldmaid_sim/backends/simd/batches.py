"""What all vector engines share: a run of games, a batch at a time, closed up as games end."""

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

_BATCH_BYTES = 2**20  # enough to dwarf Python's share, and few enough for the processor's cache
_OWN_BYTES = 13  # a game, in a `Batch`
_CACHE_LINE = 64


class Batch(NamedTuple):
    """Its last vector may have lanes to spare."""

    first_row: int  # among the run's games
    games: int
    # By vector:
    streams: Any
    rows: Any  # each lane's game, among the run's
    playing: Any  # at first every lane that has a game; a kernel clears those that end
    holes: Any  # room for `close_up`


def vectors_for(games: Any) -> Any:
    return (games + WIDTH - 1) // WIDTH


def lane_array(*shape: int, dtype: DTypeLike = np.uint8) -> Array:
    """Room for an array of vectors, none of which straddles two lines of the cache."""
    room = np.empty(prod(shape) * WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(room.data))  # `room.ctypes` is slow
    return np.ndarray((*shape, WIDTH), dtype, room, offset=-address % _CACHE_LINE)


def batch_vectors(games: int, bytes_a_game: int) -> int:
    """The length for the arrays of a batch."""
    vectors: int = vectors_for(min(games, _BATCH_BYTES // (bytes_a_game + _OWN_BYTES)))
    return vectors


def batches(key: RunKey, numbers: range, vectors: int, halt: Halt) -> Iterator[Batch]:
    """At least one, so that playing no games compiles the kernels."""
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
    """`run` holds the run's key and the number of its first game."""
    for vector in loop(batch.streams.shape[0]):
        first_row = batch.first_row + WIDTH * vector
        open_streams(run[0], run[1], run[2] + first_row, batch.streams[vector])
        batch.rows[vector] = lane_numbers(WORD) + first_row
        batch.playing[vector] = first_lanes(batch.games - WIDTH * vector)


def close_up(
    batch: Batch, state: Sequence[Memory], games: Value, playing: Value, in_use: Value | None = None
) -> None:
    """Of so many `games`, move those that are still `playing` into the first lanes.

    `state` has the kernel's own arrays by vector. Their rows move too, or the first `in_use`.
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

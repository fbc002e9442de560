"""A sweep's store: one SQLite file that holds one seed's cells and their counts.

A cell's counts are always those of games 0 to n, and are only ever replaced by those of more
games. So processes that share a store, or die while using it, can't count a game twice.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oldmaid_sim import files, seals
from oldmaid_sim.analysis.cells import Cell, without_repeats
from oldmaid_sim.analysis.result import Result, result_from_data, result_to_data
from oldmaid_sim.analysis.result_file import NewerFormat
from oldmaid_sim.checks import setting, term
from oldmaid_sim.core.encoding import format_needed, game_from_data, game_to_data
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.stream import STREAM_VERSION
from oldmaid_sim.runs.transaction import LOCK_SECONDS, Refusal, transaction

if TYPE_CHECKING:
    from sqlite3 import Connection

APPLICATION_ID = b"OldM"
FORMAT_VERSION = 2

_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}",
    "PRAGMA user_version = 1",
    "CREATE TABLE meta (id INTEGER PRIMARY KEY CHECK (id = 0), data TEXT NOT NULL)",
    "CREATE TABLE cells (id TEXT PRIMARY KEY, data TEXT NOT NULL)",
    "CREATE TABLE results (id TEXT PRIMARY KEY, games INTEGER NOT NULL, data TEXT NOT NULL)",
)


class Store:
    """Every method opens the file, makes one transaction and closes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists():
            self._check_header()

    def claim_seed(self, seed: int, *, insist: bool) -> int:
        """The store's seed. A new store takes this one; with `insist`, an old one must have it."""
        if self._is_new():
            self._create(seed)
        with self._transaction(write=False) as database:
            held = int(_read_meta(database)["seed"])
        if insist and held != seed:
            raise ValueError(
                f"{setting('rng', seed)} differs from the seed {held} of the store {self.path}; "
                f"leave {term('rng')} out to carry on with that, or use another store"
            )
        return held

    def held(self, cells: Iterable[Cell]) -> list[Result | None]:
        """What the store has for each cell."""
        with self._transaction(write=False) as database:
            meta = _read_meta(database)
            return [_read_result(database, meta, cell) for cell in cells]

    def register(self, cells: Sequence[Cell]) -> None:
        """Note the cells of a sweep, so that `cells` can list them before they are played."""
        finished = all(cell.complete for cell in cells)
        if finished and self._were_last_registered(cells):
            return
        try:
            with self._transaction(write=True) as database:
                meta = _read_meta(database)
                meta["sweeps"] += 1
                if any(format_needed(cell.game) > 1 for cell in cells):
                    # Only then must older releases refuse the store.
                    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                rows = _cell_rows(cells, meta["sweeps"])
                database.executemany("REPLACE INTO cells VALUES (?, ?)", rows)
                (meta["cells"],) = database.execute("SELECT count(*) FROM cells").fetchone()
                _write_meta(database, meta)
        except OSError:
            if not finished:  # else only labels are at stake, and a read-only store will do
                raise

    def save(self, results: Sequence[Result], wait: float = LOCK_SECONDS) -> None:
        with self._transaction(write=True, wait=wait) as database:
            meta = _read_meta(database)
            if not all(_belongs(result, meta) for result in results):
                raise Refusal(f"the store {self.path} was replaced by one with another seed")
            database.executemany(
                "INSERT INTO results VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET games = excluded.games, data = excluded.data WHERE excluded.games > games",
                (
                    (
                        _result_id(result.game, exact=result.games is None),
                        result.games or 0,
                        json.dumps(result_to_data(result)),
                    )
                    for result in results
                ),
            )

    def cells(self) -> tuple[list[Cell], int]:
        """Every cell, those of the latest sweep first, and the seed."""
        with self._transaction(write=False) as database:
            if (verdict := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise ValueError(" ".join(verdict.split()))
            meta = _read_meta(database)
            entries = [_parse(data) for (data,) in database.execute("SELECT data FROM cells")]
            if len(entries) != meta["cells"]:
                raise ValueError(f"it should have {meta['cells']} cells, and has {len(entries)}")
            if not entries:
                raise Refusal(f"the store {self.path} has no cells yet")
            cells = []
            for entry in sorted(entries, key=lambda entry: (-entry["sweep"], entry["position"])):
                game = game_from_data(entry["game"])
                cell = Cell(game, tuple(entry["axes"]), entry["names"], entry["wanted"])
                cell.result = _read_result(database, meta, cell)
                cells.append(cell)
            return without_repeats(cells), int(meta["seed"])

    def _check_header(self) -> None:
        """Look before SQLite does, since merely opening a database can change it."""
        if not self.path.is_file():
            raise ValueError(f"store must be a file, and {self.path} is not one")
        header = files.first_bytes(self.path, 72)
        if not header:  # another process may be creating it
            return
        if not header.startswith(files.SQLITE_MAGIC) or header[68:] != APPLICATION_ID:
            raise ValueError(f"{self.path} is not an oldmaid_sim store, and was left as it is")
        if (version := int.from_bytes(header[60:64])) > FORMAT_VERSION:
            raise ValueError(f"{self.path} {NewerFormat(version, FORMAT_VERSION)}")

    def _is_new(self) -> bool:
        if not self.path.exists():
            return True
        with self._transaction(write=False) as database:
            return _is_empty(database)

    def _create(self, seed: int) -> None:
        with self._transaction(write=True) as database:
            if _is_empty(database):  # another process may have been quicker
                for statement in _SCHEMA:
                    database.execute(statement)
                meta = {"seed": str(seed), "stream_version": STREAM_VERSION}
                _write_meta(database, {**meta, "sweeps": 0, "cells": 0})

    def _were_last_registered(self, cells: Sequence[Cell]) -> bool:
        with self._transaction(write=False) as database:
            return all(
                database.execute("SELECT 1 FROM cells WHERE id = ? AND data = ?", row).fetchone()
                for row in _cell_rows(cells, _read_meta(database)["sweeps"])
            )

    def _transaction(
        self, *, write: bool, wait: float = LOCK_SECONDS
    ) -> AbstractContextManager["Connection"]:
        return transaction(self.path, write=write, wait=wait)


def _is_empty(database: "Connection") -> bool:
    return not database.execute("SELECT 1 FROM sqlite_master").fetchone()


def _cell_rows(cells: Iterable[Cell], sweep: int) -> Iterator[tuple[str, str]]:
    for position, cell in enumerate(cells):
        data: dict[str, Any] = {"game": game_to_data(cell.game), "names": cell.names}
        identity = _digest(json.dumps([data, cell.wanted is None], sort_keys=True))
        data |= {"axes": cell.axes, "wanted": cell.wanted, "sweep": sweep, "position": position}
        yield identity, _dump(data)


def _belongs(result: Result, meta: dict[str, Any]) -> bool:
    """Whether a result's games are those of the store's seed. An exact one has no seed."""
    stream = (str(result.seed), result.stream_version)
    return result.games is None or stream == (meta["seed"], meta["stream_version"])


def _read_result(database: "Connection", meta: dict[str, Any], cell: Cell) -> Result | None:
    identity = _result_id(cell.game, exact=cell.wanted is None)
    row = database.execute("SELECT games, data FROM results WHERE id = ?", (identity,)).fetchone()
    if row is None:
        return None
    result = result_from_data(json.loads(row[1]))
    if (result.games or 0) != row[0] or result.game._rules_key != cell.game._rules_key:
        raise ValueError("a result is filed under the wrong cell")
    if not _belongs(result, meta):
        raise ValueError(
            f"it has the seed {meta['seed']}, and holds a result of the seed {result.seed}; "
            "rows of different stores cannot be mixed"
        )
    return dataclasses.replace(result, game=cell.game)  # the same rules, perhaps typed otherwise


def _read_meta(database: "Connection") -> dict[str, Any]:
    return _parse(database.execute("SELECT data FROM meta").fetchone()[0])


def _write_meta(database: "Connection", meta: dict[str, Any]) -> None:
    database.execute("REPLACE INTO meta VALUES (0, ?)", (_dump(meta),))


def _result_id(game: Game, *, exact: bool) -> str:
    versions = [own.version for own in game._own_code]
    suffix = json.dumps(versions) if versions else ""
    return _digest(f"{'exact' if exact else 'simulated'} {game._rules_key}{suffix}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _dump(data: dict[str, Any]) -> str:
    return json.dumps(seals.sealed(data))


def _parse(text: str) -> dict[str, Any]:
    return seals.unsealed(json.loads(text))

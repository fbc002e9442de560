"""A sweep's store, which is one SQLite file, and `load`, which opens a store or a saved result.

A cell's counts are always those of games 0 to n, and are only ever replaced by those of more
games. So processes that share a store, or die while using it, can't count a game twice.
"""

import dataclasses
import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oldmaid_sim.core import checks, files
from oldmaid_sim.core.checks import setting, term
from oldmaid_sim.core.files import verify_checksum, with_checksum
from oldmaid_sim.core.game import game_to_data
from oldmaid_sim.core.stream import STREAM_VERSION
from oldmaid_sim.engines.scripted.fingerprint import Fingerprint
from oldmaid_sim.engines.scripted.script import attribute_for
from oldmaid_sim.games import game_from_data
from oldmaid_sim.results.cells import Cell, without_repeats
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.saved import FORMAT_VERSION, NewerFormat, parts_from_data, parts_to_data
from oldmaid_sim.results.sweep import Sweep

if TYPE_CHECKING:
    from sqlite3 import Connection

LOCK_SECONDS = 60.0
_RETRY_SECONDS = 0.02
_SYSTEM_ERRORS = ("CANTOPEN", "FULL", "IOERR", "LOCKED", "NOMEM", "PERM", "READONLY")
_APPLICATION_ID = b"OldM"

_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE meta (id INTEGER PRIMARY KEY CHECK (id = 0), data TEXT NOT NULL)",
    "CREATE TABLE cells (id TEXT PRIMARY KEY, data TEXT NOT NULL)",
    "CREATE TABLE results (id TEXT PRIMARY KEY, games INTEGER NOT NULL, data TEXT NOT NULL)",
)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved result as a `Result`, or a sweep's store as a `Sweep`.

    A store can be opened while its sweep is running; its tables mark the cells that are not
    `complete`. A damaged file, or one from a newer version, raises ValueError.

    Examples
    --------
    >>> result = om.simulate(om.OldMaid(), 1000, rng=1)
    >>> result.save("old-maid.json")
    >>> om.load("old-maid.json") == result
    True
    """
    file = checks.file_path("path", path)
    if file.exists() and not file.is_file():
        raise ValueError(f"path must be a file, and {file} is not one")
    if files.first_bytes(file, len(files.SQLITE_MAGIC)) == files.SQLITE_MAGIC:
        return Sweep(*Store(file).cells())
    try:
        if file.stat().st_size > files.LARGEST_RESULT:
            raise ValueError("it is far too large")
        return _parse_result(file.read_bytes())
    except NewerFormat as error:
        raise ValueError(f"{file} {error}") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"{file} is damaged, or is not a saved result: {error}") from None


class Store:
    """A store's file. It is open only during a transaction, so processes can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists():
            self._check_header()

    def claim_seed(self, seed: int, *, insist: bool) -> int:
        """The store's seed. A new store takes this one; with `insist`, an old one must have it."""
        if self._is_new():
            self._create(seed)
        with _transaction(self.path, write=False) as database:
            held = int(_read_meta(database)["seed"])
        if insist and held != seed:
            raise ValueError(
                f"{setting('rng', seed)} differs from the seed {held} of the store {self.path}; "
                f"leave {term('rng')} out to carry on with that, or use another store"
            )
        return held

    def stored_results(self, cells: Iterable[Cell]) -> list[Result | None]:
        """The result that the store has for each cell, if any."""
        with _transaction(self.path, write=False) as database:
            meta = _read_meta(database)
            return [_read_result(database, meta, cell) for cell in cells]

    def register(self, cells: Sequence[Cell]) -> None:
        """Record the cells of a sweep, so that `cells` can list them before they are played.

        It is a sweep's first write, so a store of an older format is migrated here.
        """
        finished = all(cell.complete for cell in cells)
        if finished and self._were_last_registered(cells):
            return
        try:
            with _transaction(self.path, write=True) as database:
                meta = _read_meta(database)
                if database.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
                    _migrate(database, meta)
                meta["sweeps"] += 1
                rows = _cell_rows(cells, meta["sweeps"])
                database.executemany("REPLACE INTO cells VALUES (?, ?)", rows)
                (meta["cells"],) = database.execute("SELECT count(*) FROM cells").fetchone()
                _write_meta(database, meta)
        except OSError:
            # A finished sweep would only update labels, so it can use a read-only store.
            if not finished:
                raise

    def save(self, results: Mapping[Cell, Result], wait: float = LOCK_SECONDS) -> None:
        with _transaction(self.path, write=True, wait=wait) as database:
            meta = _read_meta(database)
            if not all(_has_store_seed(result, meta) for result in results.values()):
                raise _RequestError(f"the store {self.path} was replaced by one with another seed")
            database.executemany(
                "INSERT INTO results VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET games = excluded.games, data = excluded.data WHERE excluded.games > games",
                (
                    (_result_id(cell), result.games or 0, _dump_result(result))
                    for cell, result in results.items()
                ),
            )

    def cells(self) -> tuple[list[Cell], int]:
        """Every cell, those of the latest sweep first, and the seed."""
        with _transaction(self.path, write=False) as database:
            if (verdict := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise ValueError(" ".join(verdict.split()))
            meta = _read_meta(database)
            cells = [_cell_from(entry) for entry in _read_entries(database, meta)]
            if not cells:
                raise _RequestError(f"the store {self.path} has no cells yet")
            for cell in cells:
                cell.result = _read_result(database, meta, cell)
            return without_repeats(cells), int(meta["seed"])

    def _check_header(self) -> None:
        """Check the file without SQLite, which can change a database merely by opening it."""
        if not self.path.is_file():
            raise ValueError(f"store must be a file, and {self.path} is not one")
        header = files.first_bytes(self.path, 72)
        if not header:  # another process may be creating it
            return
        if not header.startswith(files.SQLITE_MAGIC) or header[68:] != _APPLICATION_ID:
            raise ValueError(f"{self.path} is not an oldmaid_sim store, and was left as it is")
        if (version := int.from_bytes(header[60:64])) > FORMAT_VERSION:
            raise ValueError(f"{self.path} {NewerFormat(version, FORMAT_VERSION)}")

    def _is_new(self) -> bool:
        if not self.path.exists():
            return True
        with _transaction(self.path, write=False) as database:
            return _is_empty(database)

    def _create(self, seed: int) -> None:
        with _transaction(self.path, write=True) as database:
            if _is_empty(database):  # another process may have been quicker
                for statement in _SCHEMA:
                    database.execute(statement)
                meta = {"seed": str(seed), "stream_version": STREAM_VERSION}
                _write_meta(database, {**meta, "sweeps": 0, "cells": 0})

    def _were_last_registered(self, cells: Sequence[Cell]) -> bool:
        with _transaction(self.path, write=False) as database:
            return all(
                database.execute("SELECT 1 FROM cells WHERE id = ? AND data = ?", row).fetchone()
                for row in _cell_rows(cells, _read_meta(database)["sweeps"])
            )


def _is_empty(database: "Connection") -> bool:
    return not database.execute("SELECT 1 FROM sqlite_master").fetchone()


def _migrate(database: "Connection", meta: dict[str, Any]) -> None:
    """Write every row again in the current format, within the caller's transaction."""
    entries = _read_entries(database, meta)
    database.execute("DELETE FROM cells")
    # If two rows now have one id, the later sweep's is kept.
    rows = (_cell_row(_cell_from(each), each["sweep"], each["position"]) for each in entries)
    database.executemany("INSERT OR IGNORE INTO cells VALUES (?, ?)", rows)
    for (result_id,) in database.execute("SELECT id FROM results").fetchall():
        (old,) = database.execute("SELECT data FROM results WHERE id = ?", (result_id,)).fetchone()
        new = _dump_result(_parse_result(old))
        database.execute("UPDATE results SET data = ? WHERE id = ?", (new, result_id))
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _read_entries(database: "Connection", meta: dict[str, Any]) -> list[dict[str, Any]]:
    """The data of every cell, those of the latest sweep first."""
    entries = [_parse(data) for (data,) in database.execute("SELECT data FROM cells")]
    if len(entries) != meta["cells"]:
        raise ValueError(f"it should have {meta['cells']} cells, and has {len(entries)}")
    return sorted(entries, key=lambda entry: (-entry["sweep"], entry["position"]))


def _cell_from(entry: dict[str, Any]) -> Cell:
    game = game_from_data(entry["game"])
    axes = tuple(attribute_for(type(game), axis) for axis in entry["axes"])
    names = {attribute_for(type(game), axis): name for axis, name in entry["names"].items()}
    cell = Cell(game, axes, names, entry["wanted"])
    if "fingerprint" in entry:
        cell.fingerprint = Fingerprint(*entry["fingerprint"])
    return cell


def _cell_rows(cells: Iterable[Cell], sweep: int) -> Iterator[tuple[str, str]]:
    return (_cell_row(cell, sweep, position) for position, cell in enumerate(cells))


def _cell_row(cell: Cell, sweep: int, position: int) -> tuple[str, str]:
    game = game_to_data(cell.game)
    # The id leaves out options at their defaults, so that adding an option changes no id.
    defaults = cell.game._defaults().keys() - cell.game._in_force.keys()
    chosen = {name: value for name, value in game.items() if name not in defaults}
    cell_id = _digest(json.dumps([_result_id(cell), chosen, cell.names], sort_keys=True))
    data = {"game": game, "names": cell.names, "axes": cell.axes, "wanted": cell.wanted}
    if cell.fingerprint:
        data["fingerprint"] = cell.fingerprint
    return cell_id, _dump(data | {"sweep": sweep, "position": position})


def _has_store_seed(result: Result, meta: dict[str, Any]) -> bool:
    """Whether a result's games are those of the store's seed. An exact one has no seed."""
    stream = (str(result.seed), result.stream_version)
    return result.games is None or stream == (meta["seed"], meta["stream_version"])


def _read_result(database: "Connection", meta: dict[str, Any], cell: Cell) -> Result | None:
    # Version 1.1 filed results without the labels, which its rules had no way to read.
    ids = [_result_id(cell), _result_id(cell, labels=cell.fingerprint is not None)]
    query = "SELECT games, data FROM results WHERE id IN (?, ?) ORDER BY games DESC"
    row = database.execute(query, ids).fetchone()
    if row is None:
        return None
    result = _parse_result(row[1])
    if (result.games or 0) != row[0] or result.game._rules_key != cell.game._rules_key:
        raise ValueError("a result is filed under the wrong cell")
    if not _has_store_seed(result, meta):
        raise ValueError(
            f"it has the seed {meta['seed']}, and holds a result of the seed {result.seed}; "
            "rows of different stores cannot be mixed"
        )
    # The cell's game has the same rules, but its labels or spelling may differ.
    return dataclasses.replace(result, game=cell.game)


def _read_meta(database: "Connection") -> dict[str, Any]:
    return _parse(database.execute("SELECT data FROM meta").fetchone()[0])


def _write_meta(database: "Connection", meta: dict[str, Any]) -> None:
    database.execute("REPLACE INTO meta VALUES (0, ?)", (_dump(meta),))


def _result_id(cell: Cell, *, labels: bool = True) -> str:
    game, exact = cell.game, cell.wanted is None
    versions = [own.version for own in game._traits.own_code]
    suffix = json.dumps(versions) if versions else ""
    # Counters don't change the games, but games with a counter can't be added to games without it.
    if counters := game._counter_names:
        suffix += json.dumps({"counters": sorted(counters)})
    if counters := game._table_counter_names:
        suffix += json.dumps({"table counters": sorted(counters)})
    if labels and game._traits.labels:
        suffix += json.dumps({"labels": game._traits.labels})
    if cell.fingerprint:
        suffix += json.dumps({"fingerprint": cell.fingerprint})
    return _digest(f"{'exact' if exact else 'simulated'} {game._rules_key}{suffix}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _dump(data: dict[str, Any]) -> str:
    return json.dumps(with_checksum(data))


def _parse(text: str) -> dict[str, Any]:
    return verify_checksum(json.loads(text))


def _dump_result(result: Result) -> str:
    return json.dumps(parts_to_data(result._parts))


def _parse_result(text: str | bytes) -> Result:
    return Result(*parts_from_data(json.loads(text)))


class _RequestError(ValueError):
    """An error about the request, as opposed to one that shows damage to the file."""


@contextmanager
def _transaction(path: Path, *, write: bool, wait: float = LOCK_SECONDS) -> Iterator["Connection"]:
    """Commit if the block succeeds. An unexpected error in it is reported as damage."""
    try:
        import sqlite3  # some builds of Python lack it, and only a store needs it
    except ImportError:
        raise ValueError(f"the store {path} needs sqlite3, which this Python lacks") from None
    try:
        # Closing rolls back what wasn't committed.
        with (
            files.NO_PEEKING,
            closing(sqlite3.connect(path.absolute(), timeout=0, isolation_level=None)) as database,
        ):
            _execute_when_unlocked(database, "BEGIN IMMEDIATE" if write else "BEGIN", wait)
            # Any query takes the read lock.
            _execute_when_unlocked(database, "SELECT count(*) FROM sqlite_master", wait)
            yield database
            _execute_when_unlocked(database, "COMMIT", wait)
    except _RequestError as error:
        raise ValueError(str(error)) from None
    except (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError) as error:
        failure = f"cannot {'write' if write else 'read'} the store {path}"
        if _error_code(error).startswith("BUSY"):
            raise TimeoutError(
                f"{failure}: another process has kept it locked for {wait:g} s. Close any "
                "program that has it open, and run again; what it held is unchanged"
            ) from None
        if _error_code(error).startswith(_SYSTEM_ERRORS):
            raise OSError(
                f"{failure}: {error}. Check that its folder exists, is writable and has room; "
                "what it held is unchanged"
            ) from None
        raise ValueError(f"the store {path} is damaged: {error}") from None


def _execute_when_unlocked(database: "Connection", statement: str, wait: float) -> None:
    """Run a statement once the lock is free. SQLite's own waiting would ignore Ctrl-C."""
    deadline = time.monotonic() + wait
    while True:
        try:
            database.execute(statement).fetchall()
        except database.OperationalError as error:
            if not _error_code(error).startswith("BUSY") or time.monotonic() >= deadline:
                raise
        else:
            return
        time.sleep(_RETRY_SECONDS)


def _error_code(error: Exception) -> str:
    return str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_")

"""Reading spreadsheets, writing files so that nothing is lost, and checksums that show damage."""

import csv
import hashlib
import io
import json
import os
import re
import secrets
import shutil
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError

SQLITE_MAGIC = b"SQLite format 3\0"
RESULT_FORMAT = "oldmaid_sim result"
LARGEST_RESULT = 2**28  # in bytes, which is several times the longest table of lengths
_MOST_LINKS = 40
_MAX_SHEET_BYTES = 5 * 10**6
_MAX_UNPACKED_BYTES = 50 * 10**6
_MAX_CELLS = 2 * 10**6  # from A1 to the last row and column in use, since readers fill the gaps
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

Grid = list[list[Any]]
HeadingsFinder = Callable[[Grid], int | None]

# Closing any handle on a file drops all of this process's POSIX locks on it, SQLite's too.
# So this lock keeps any thread from reading a file while another is in a transaction.
NO_PEEKING = threading.RLock()


def first_bytes(path: Path, count: int) -> bytes:
    with NO_PEEKING, path.open("rb") as file:
        return file.read(count)


def descriptor_named(path: Path) -> int | None:
    """The file descriptor that a path refers to, such as 1 for /dev/stdout, or None."""
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(path.parent)
        if path.name.isdecimal() and re.fullmatch(
            rf"/(dev|proc/{os.getpid()}(/task/\d+)?)/fd", folder
        ):
            return int(path.name)
        if not path.is_symlink():
            return None
        path = Path(folder, path.readlink())
    raise OSError(f"cannot use {path}: its links run in a circle")


def is_stream(path: Path) -> bool:
    """Whether a path is a device, pipe or descriptor, which must be written and not replaced."""
    if descriptor_named(path) is not None:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(path: Path, *, with_result: bool = False) -> None:
    """Refuse a path that cannot be written, or that holds a store or a saved result.

    A saved result may be replaced only `with_result`, that is, by another saved result.
    """
    if is_stream(path):
        if not path.exists():
            raise FileNotFoundError(f"cannot write {path}: it is not open")
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    if target.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise PermissionError(f"cannot write {path}: it or its folder is read-only")
    start = first_bytes(target, 1024) if target.exists() else b""
    if start.startswith(SQLITE_MAGIC):
        raise ValueError(f"{path} is a database, such as a sweep's store; choose another name")
    if not with_result and _opens_json(start) and _is_result(first_bytes(target, LARGEST_RESULT)):
        raise ValueError(f"{path} is a saved result, which would be lost; choose another name")


def _decoded(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), errors="replace")


def _opens_json(start: bytes) -> bool:
    return _decoded(start).lstrip().startswith("{")


def _is_result(content: bytes) -> bool:
    """Whether a file is a saved result, even a damaged one or one that was reformatted."""
    return _opens_json(content[:1024]) and f'"{RESULT_FORMAT}"' in _decoded(content)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that it ends up either complete or unchanged."""
    write_together({path: content})


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write several files. None is replaced or created unless all of them can be written."""
    for path, content in contents.items():
        check_writable(path, with_result=_is_result(content))
    with ExitStack() as undo:
        drafts = {}
        for path, content in contents.items():
            with _errors_about(path):
                if is_stream(path):
                    _write_to_stream(path, content)
                else:
                    drafts[path] = path.resolve().with_name(f".{secrets.token_hex(8)}.tmp")
                    undo.callback(_remove, drafts[path])
                    _write_draft(drafts[path], content)
        for path, draft in drafts.items():
            with _errors_about(path):
                target = path.resolve()
                if target.exists():
                    shutil.copymode(target, draft)
                else:
                    undo.callback(_remove, target)
                draft.replace(target)
        undo.pop_all()


def _write_draft(draft: Path, content: bytes) -> None:
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _write_to_stream(path: Path, content: bytes) -> None:
    descriptor = descriptor_named(path)
    if printed := {1: sys.stdout, 2: sys.stderr}.get(descriptor or 0):
        printed.flush()
    # Opening /dev/stdout again would lose its position in a file that it is redirected to.
    with path.open("ab") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
        stream.write(content)


def _remove(path: Path) -> None:
    if path.exists():
        path.unlink()


@contextmanager
def _errors_about(path: Path) -> Iterator[None]:
    """Make errors name the file that the user asked for, and not its temporary draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None


def whole_if_possible(text: str) -> float:
    """Read a JSON float, as an int if it has no fraction."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _checksum(data: dict[str, Any]) -> str:
    compact = partial(json.dumps, sort_keys=True, separators=(",", ":"))
    canonical = compact(data)
    if ".0" in canonical or "e+" in canonical:  # Other tools rewrite 3.0 as 3, which is not damage.
        canonical = compact(json.loads(canonical, parse_float=whole_if_possible))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def with_checksum(data: dict[str, Any]) -> dict[str, Any]:
    """Add a checksum to some data. It ignores white space and the order of keys."""
    return {**data, "checksum": _checksum(data)}


def verify_checksum(data: dict[str, Any]) -> dict[str, Any]:
    """Return the data without its checksum, or raise ValueError if that does not match."""
    content = {name: value for name, value in data.items() if name != "checksum"}
    if data.get("checksum") != _checksum(content):
        raise ValueError("its checksum does not match its content")
    return content


def read_sheet(path: Path, find_headings: HeadingsFinder) -> dict[str, Grid]:
    """The cells of a CSV file or of each worksheet, under the name that errors give them.

    `find_headings` gives the place of the row of headings, which shows how a CSV file is split.
    """
    content = first_bytes(path, _MAX_SHEET_BYTES + 1)
    _check_size(path, len(content), _MAX_SHEET_BYTES, "bytes")
    if path.suffix.lower() in _WORKBOOKS:
        try:
            return _read_workbook(path, content)
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(
                f"{path} can't be read as a workbook ({error}); save it again, with no password"
            ) from None
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=100).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path} can't be read as text; save it as CSV UTF-8, xlsx, xls or ods")
    name = f"{path}, read as Western European text" if text.encoding == "cp1252" else str(path)
    return {name: _split(path, str(text), find_headings)}


def _split(path: Path, text: str, find_headings: HeadingsFinder) -> Grid:
    """A CSV file's cells, split at the separator that sets the headings apart."""
    grids, failure = [], ""
    for separator in ",;\t":
        lines, grid = io.StringIO(text, newline=""), Grid()
        try:
            # Rows differ in length, as under a title, and pandas's own parser fails on some such.
            grid.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            failure = f"row {len(grid) + 1} of {path} can't be read ({error}); check its quotes"
            top = find_headings(grid)
            if top is not None and len(grid[top]) > 1:
                raise ValueError(failure) from None
        else:
            grids.append(grid)
    headed = [grid for grid in grids if find_headings(grid) is not None]
    if not grids:
        raise ValueError(failure)
    if headed:  # Any separator fits a single column, whose cells are then best left whole.
        return min(headed, key=lambda grid: sum(map(len, grid)))
    return max(grids, key=lambda grid: sum(map(len, grid)))


def _read_workbook(path: Path, content: bytes) -> dict[str, Grid]:
    cells = "cells, counting from A1 to the last row and column in use"
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            _check_size(path, unpacked, _MAX_UNPACKED_BYTES, "bytes when unpacked")
            # One far-off cell would end the process for want of memory, so measure first.
            for part in archive.infolist():
                area = _ods_area if part.filename == "content.xml" else _xlsx_area
                _check_size(path, area(archive.read(part)), _MAX_CELLS, cells)
    with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
        ends = [book.book.get_sheet_by_name(name).end or (0, 0) for name in book.sheet_names]
        _check_size(
            path, sum((down + 1) * (across + 1) for down, across in ends), _MAX_CELLS, cells
        )
        tables = pd.read_excel(book, sheet_name=None, header=None, dtype=object, na_filter=False)
    return {
        f"worksheet {name!r} of {path}": table.to_numpy().tolist() for name, table in tables.items()
    }


def _ods_area(xml: bytes) -> int:
    down = across = height = width = 0
    for tag in re.finditer(rb"<table:(?:covered-)?table(-row|-cell|)(\s[^<>]*)?/?>", xml):
        repeated = re.search(rb'-repeated="(\d{1,18})"', tag[0])
        times = int(repeated[1]) if repeated else 1
        if tag[1] == b"-cell":
            across += times
            if b"value" in tag[0]:
                height, width = max(height, down), max(width, across)
        else:  # a new row, or a new worksheet
            down, across = down + times if tag[1] else 0, 0
    return height * width


def _xlsx_area(xml: bytes) -> int:
    used = re.findall(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', xml)
    last = max({letters for letters, _ in used}, key=lambda each: (len(each), each), default=b"")
    width: int = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(last[::-1]))
    return width * max((int(row) for _, row in used), default=0)


def _check_size(path: Path, size: int, most: int, unit: str) -> None:
    if size > most:
        raise ValueError(f"{path} is too large: the limit for a sheet is {most:,} {unit}")

"""Writing files so that nothing is lost, and checksums that show when one has been damaged."""

import hashlib
import json
import os
import re
import secrets
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

SQLITE_MAGIC = b"SQLite format 3\0"
RESULT_FORMAT = "oldmaid_sim result"
LARGEST_RESULT = 2**28  # in bytes, which is several times the longest table of lengths
_MOST_LINKS = 40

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

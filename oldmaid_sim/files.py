"""Writing files so that nothing is lost, and JSON that shows when it has been damaged."""

import hashlib
import json
import os
import secrets
import shutil
import threading
from functools import partial
from pathlib import Path
from typing import Any

SQLITE_MAGIC = b"SQLite format 3\0"


# Closing any handle on a file drops all of this process's POSIX locks on it, SQLite's too.
# So no thread may peek at a file while another is in a transaction.
NO_PEEKING = threading.RLock()


def first_bytes(path: Path, count: int) -> bytes:
    with NO_PEEKING, path.open("rb") as file:
        return file.read(count)


def check_writable(path: Path) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise PermissionError(f"cannot write {path}: it or its folder is read-only")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it exists and is not an ordinary file")
    if target.exists() and first_bytes(target, len(SQLITE_MAGIC)) == SQLITE_MAGIC:
        raise ValueError(f"{path} is a database, such as a sweep's store; choose another name")


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards the file is either whole and new, or as it was."""
    check_writable(path)
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def _whole_if_possible(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _checksum(data: dict[str, Any]) -> str:
    compact = partial(json.dumps, sort_keys=True, separators=(",", ":"))
    canonical = compact(data)
    if ".0" in canonical or "e+" in canonical:  # other tools rewrite 3.0 as 3, which is no damage
        canonical = compact(json.loads(canonical, parse_float=_whole_if_possible))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def sealed(data: dict[str, Any]) -> dict[str, Any]:
    """The data with a checksum of its content. Layout and the order of keys don't count."""
    return {**data, "checksum": _checksum(data)}


def unsealed(data: dict[str, Any]) -> dict[str, Any]:
    content = {name: value for name, value in data.items() if name != "checksum"}
    if data.get("checksum") != _checksum(content):
        raise ValueError("its checksum does not match its content")
    return content

"""The disk cache of compiled kernels. If it is damaged or read-only, kernels are compiled again.

numba's own cache does not check its files, numbers them without a lock, and misses a change to a
helper in another module. Here a file is named after a hash of the package's whole source, and
carries a checksum. So only kernels that are written wholly within the package may be cached.
"""

import hashlib
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from oldmaid_sim.core import IMPORTED_AT

_SOURCES = sorted(Path(__file__).parents[2].rglob("[!.]*.py"))  # skips editors' lock files
_SOURCE_HASH = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).digest()
_CHECKSUM_BYTES = 32
_may_compile = ContextVar("may_compile", default=True)


class NotCompiledError(Exception):
    """Raised when a kernel that is called within `without_compiling` would need compiling."""


@contextmanager
def without_compiling() -> Iterator[None]:
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def check_may_compile() -> None:
    if not _may_compile.get():
        raise NotCompiledError


def file_name(function: Callable[..., Any], conditions: object) -> str:
    """The name of a kernel's file. `conditions` holds all else that affects the compiled code."""
    if not _SOURCES:
        raise FileNotFoundError("the package is installed without its source")
    kernel = function.__module__, function.__qualname__
    key = (kernel, _SOURCE_HASH, conditions, sys.version, np.__version__)
    return f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"


def read(path: Path) -> bytes:
    stored = path.read_bytes()
    payload = stored[_CHECKSUM_BYTES:]
    if stored[:_CHECKSUM_BYTES] != _checksum(path, payload):
        raise OSError(f"{path} is damaged")
    return payload


def write(path: Path, payload: bytes) -> None:
    if any(source.stat().st_mtime > IMPORTED_AT for source in _SOURCES):
        return  # The source was edited after import, so the hash may not describe this code.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
    try:
        draft.write_bytes(_checksum(path, payload) + payload)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()

"""Compiled kernels on disk. A cache that is damaged or can't be written costs only time.

numba's own cache trusts its files, numbers them without a lock, and misses a change to a helper
in another module. Here a file is named after all that went into it, and carries a checksum.
"""

import hashlib
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = __name__.partition(".")[0]
_LIBRARIES = {*sys.stdlib_module_names, "numba", "llvmlite", "numpy"}  # known by their versions
_CHECKSUM_BYTES = 32
# What Python notes on a class, at times only once something has asked for it.
_NOTES = re.compile("__(doc|annot|slotnames|firstlineno)")
_may_compile = ContextVar("may_compile", default=True)


class NotCompiledError(Exception):
    """A kernel was called within `without_compiling`, and is neither loaded nor on disk."""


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
    """The name of a kernel's file. `conditions` is all that numba compiles it for."""
    key = (conditions, sys.version, np.__version__, _SHARED, list(_makings(function, set())))
    return f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"


def read(path: Path) -> bytes:
    stored = path.read_bytes()
    payload = stored[_CHECKSUM_BYTES:]
    if stored[:_CHECKSUM_BYTES] != _checksum(path, payload):
        raise OSError(f"{path} is damaged")
    return payload


def write(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
    try:
        draft.write_bytes(_checksum(path, payload) + payload)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _makings(value: Any, seen: set[Any]) -> Iterator[Any]:
    """The code of a function and of all that it calls, and the constants that they read."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # helper, intrinsic
    if isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | np.generic):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _makings(part, seen)
    elif isinstance(value, dict):
        yield from _makings(tuple(value.items()), seen)
    elif isinstance(value, property | classmethod | staticmethod):
        parts = (getattr(value, name, None) for name in ("fget", "fset", "__func__"))
        yield from _makings(tuple(parts), seen)
    elif isinstance(value, type) and value not in seen:
        seen.add(value)
        yield value.__name__
        if value.__module__.startswith(_PACKAGE):
            members = {name: part for name, part in vars(value).items() if not _NOTES.match(name)}
            yield from _makings(members, seen)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        if value.__module__.partition(".")[0] not in _LIBRARIES:
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _makings((value.__defaults__, cells), seen)
            yield from _code_makings(value.__code__, value.__globals__, seen)


def _code_makings(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_makings(constant, scope, seen)
        else:
            yield constant
    for value in map(scope.get, code.co_names):
        if isinstance(value, ModuleType) and value.__name__.startswith(_PACKAGE):
            value = tuple(map(vars(value).get, code.co_names))
        yield from _makings(value, seen)


# Traced kernels call the methods of their arguments, which their code doesn't name.
_SHARED = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).digest()

"""Compiles kernels and their helpers with numba, and keeps them on disk.

Every private part of numba that the built-in engines use is used here, so this is the module to fix
when a release of numba changes one.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, config, serialize
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import CompileResult

from oldmaid_sim.core.checks import Array
from oldmaid_sim.engines import KernelFile

_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO_DEFAULT", "ENABLE_AVX")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_may_compile = ContextVar("may_compile", default=True)

intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic


class NotCompiledError(Exception):
    """Raised when a kernel that is called within `without_compiling` would need compiling."""


@contextmanager
def without_compiling() -> Iterator[None]:
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def has_feature(name: str) -> bool:
    """Whether the processor that numba compiles for has this feature, as LLVM names it."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    implied = config.CPU_NAME == "haswell" and not features and name in ("avx2", "bmi2")
    return implied or f"+{name}" in features.split(",")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    compiled._cache = _KernelCache(function)
    return compiled


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call, and that LLVM inlines."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(function, forceinline=True, error_model="numpy", **options))


def array_parts(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any, list[Any]]:
    """An array's pointer, the type of its elements, and its shape."""
    array = context.make_array(kind)(context, builder, value)
    return array.data, context.get_data_type(kind.dtype), cgutils.unpack_tuple(builder, array.shape)


def stack_space(builder: Any, kind: Any, count: int | None = None) -> Any:
    """A pointer to space on the stack, which is reserved only once even within a loop."""
    return cgutils.alloca_once(builder, kind, count)


def pointer_to(kind: Any, builder: Any, pointer: Any) -> Any:
    """Cast a pointer. Newer versions of LLVM have untyped pointers, and ignore this."""
    return builder.bitcast(pointer, ir.PointerType(kind))


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """Keeps a kernel's code on disk. If that is damaged or read-only, it is compiled again.

    numba's own cache does not check its files, numbers them without a lock, and misses a change to
    a helper in another module. A `KernelFile` knows of the package's source alone, so only
    kernels that are written wholly within the package may be cached.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Compiling and saving again repairs any fault in the file.
            if payload := self._file(signature, context.codegen()).read():
                context.refresh()
                return CompileResult._rebuild(context, *pickle.loads(payload))
        if not _may_compile.get():
            raise NotCompiledError
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # It holds addresses that only this process can use.
        if compiled.library.has_dynamic_globals:
            return
        with suppress(Exception):
            self._file(signature, compiled.codegen).write(serialize.dumps(compiled._reduce()))

    def _file(self, signature: Any, codegen: Any) -> KernelFile:
        conditions = (
            (self._function.__module__, self._function.__qualname__),
            list(map(_described, signature)),
            codegen.magic_tuple(),  # the processor
            (numba.__version__, llvmlite.__version__),
            [getattr(config, name) for name in _SETTINGS],
        )
        return KernelFile(self._function.__name__, conditions)


def _described(kind: Any) -> Any:
    """Describe a numba type for the cache key, with the fields of any named tuples in it."""
    parts = kind if isinstance(kind, numba.types.BaseTuple) else ()
    return str(kind), getattr(kind, "fields", None), list(map(_described, parts))


def count_values(values: Array) -> Array:
    """A faster `np.bincount`."""
    # Four sets of counters, so that a run of equal values doesn't wait on one memory cell.
    counts = np.zeros((4, int(values.max(initial=0)) + 1), np.int64)
    _add_up(values, counts)
    total: Array = counts.sum(axis=0)
    return total


@kernel
def _add_up(values: Array, counts: Array) -> None:
    for index in range(len(values)):
        counts[index & 3, values[index]] += 1

"""Compiles kernels and their helpers with numba.

Every private part of numba that the built-in engines use is used here, so this is the module to fix
when a release of numba changes one.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, config, serialize
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import CompileResult

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.simd import cache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO_DEFAULT", "ENABLE_AVX")

intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic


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
    """Cast a pointer to another type.

    Newer versions of LLVM have untyped pointers, and ignore it.
    """
    return builder.bitcast(pointer, ir.PointerType(kind))


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of numba's own cache, and keeps a kernel's code in the files of `cache`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder: Path | None = None
        with suppress(RuntimeError, OSError):  # no folder is writable
            self._folder = Path(caching.CompileResultCacheImpl(function).locator.get_cache_path())

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Compiling and saving again repairs any fault in the file.
            payload = cache.read(self._path(signature, context.codegen()))
            context.refresh()
            return CompileResult._rebuild(context, *pickle.loads(payload))
        cache.check_may_compile()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # It holds addresses that only this process can use.
        if compiled.library.has_dynamic_globals:
            return
        with suppress(Exception):
            payload = serialize.dumps(compiled._reduce())
            cache.write(self._path(signature, compiled.codegen), payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        if self._folder is None:
            raise FileNotFoundError
        conditions = (
            list(map(_described, signature)),
            codegen.magic_tuple(),  # the processor
            (numba.__version__, llvmlite.__version__),
            [getattr(config, name) for name in _SETTINGS],
        )
        return self._folder / cache.file_name(self._function, conditions)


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

"""Finds everything that a script's code depends on, so that a change to any of it is noticed."""

import contextlib
import dis
import enum
import hashlib
import inspect
import sys
import types
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.engines.scripted.script import Script

LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy", "pandas"}
_PLAIN = (
    type(None), type(...), bool, int, float, complex, str, bytes, range, slice, np.generic,
    np.dtype, enum.Enum,
)  # fmt: skip
_LAZY_IMPORT: Any = getattr(types, "LazyImportType", ())  # new in Python 3.15
_FINDS_NAMES = {"getattr", "globals", "vars", "eval", "exec", "__import__"}


class _Pair(NamedTuple):
    first: int
    second: int


_IN_EVERY_NAMED_TUPLE = set(vars(_Pair)) - set(_Pair._fields)


def is_user_code(value: FunctionType | ModuleType) -> bool:
    """Whether a function or a module is not from a library, where numba would know it."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return (name or "").partition(".")[0] not in LIBRARIES


def resolved(value: Any) -> Any:
    """Resolve a lazy import, whose first use would otherwise look like a changed global."""
    if isinstance(value, _LAZY_IMPORT):
        with contextlib.suppress(ImportError):  # the code may never reach it
            return value.resolve()
    return value


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that some code reads, and the attributes."""
    found: dict[str, set[str]] = {"LOAD_GLOBAL": set(), "LOAD_ATTR": set()}
    for each in dis.get_instructions(code):
        kind = "LOAD_ATTR" if each.opname in ("LOAD_METHOD", "LOAD_SUPER_ATTR") else each.opname
        if kind == "IMPORT_NAME":
            found["LOAD_GLOBAL"].add("__import__")
        elif kind in found:
            found[kind].add(each.argval)
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        for names, more in zip(found.values(), names_in(inner), strict=True):
            names.update(more)
    return sorted(found["LOAD_GLOBAL"]), sorted(found["LOAD_ATTR"])


def outside_values(function: FunctionType) -> tuple[dict[str, Any], list[Any]]:
    """The globals that a function reads, and what its closure holds."""
    scope = function.__globals__
    names = names_in(function.__code__)[0]
    used = {name: resolved(scope[name]) for name in names if name in scope}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    # `super()` holds its class there, and stands for that class's bases.
    return used, [
        c.cell_contents.__bases__ if n == "__class__" else c.cell_contents for n, c in cells
    ]


def members(script: Script, *also: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the engine and the script itself can reach through `self`: methods, and values.

    A script is frozen, so a property counts as a value. With `also`, the search starts from those
    methods too and looks inside properties, so that it finds every method that could be called.
    """
    return reachable(script, also)[:2]


def reachable(
    script: Script, also: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any], dict[str, list[Any]]]:
    """`members`, and the parents' members of the same names that `super()` may reach."""
    methods, values, waiting = {}, {}, [*script._declaration.methods, *also]
    seen: set[str] = set()
    hidden: dict[str, list[Any]] = {}
    after_super = {
        name
        for kind in type(script).__mro__
        if kind not in script._extends.kind.__mro__
        for function in _functions_among(filter(_is_method, vars(kind).values()), set())
        if "super" in names_in(function.__code__)[0]
        for name in names_in(function.__code__)[1]
    }
    while waiting:
        if (name := waiting.pop()) in seen or (
            member := inspect.getattr_static(script, name, seen)
        ) is seen:
            continue
        seen.add(name)
        if name in after_super:
            defined = [vars(kind)[name] for kind in type(script).__mro__ if name in vars(kind)]
            hidden[name] = defined[1:]
            for parents in _functions_among(defined[1:], set()):
                waiting += _attributes_reached(parents, set())
        function = member.__func__ if isinstance(member, staticmethod) else member
        if isinstance(function, FunctionType):
            methods[name] = member
            waiting += _attributes_reached(function, set())
        else:
            values[name] = getattr(script, name)
            if also and isinstance(member, property) and isinstance(member.fget, FunctionType):
                waiting += _attributes_reached(member.fget, set())
    return dict(sorted(methods.items())), dict(sorted(values.items())), hidden


def _is_method(member: object) -> bool:
    return isinstance(member, FunctionType | property)


def refuse_uncalled_methods(script: Script, *also_called: str) -> None:
    """Refuse a method that nothing calls, since it would leave the game quietly unchanged."""
    base = script._extends
    known = (*base.hooks, *also_called)
    public: dict[str, Any] = {}
    inherited: list[str] = []
    for kind in type(script).__mro__:
        methods = {name: each for name, each in vars(kind).items() if inspect.isfunction(each)}
        names = [name for name in methods if not name.startswith("_")]
        # A subclass that replaces one of its parent's methods may leave the parent's others unused.
        is_replaced = any(getattr(type(script), name) is not methods[name] for name in names)
        if is_replaced or kind in base.kind.__mro__ or kind.__module__.startswith("oldmaid_sim."):
            inherited += names
        else:
            public |= {name: methods[name] for name in names if name not in known}
    called = members(script, *also_called, "__post_init__")[0] if public else {}
    for name, member in public.items():
        hint = checks.suggestion(name, known)
        if name not in called and (member.__code__.co_argcount > 1 or hint):
            raise TypeError(
                f"nothing would call {type(script).__name__}.{name}: a {base.noun}'s methods are "
                f"{', '.join(known)}{hint or checks.suggestion(name, inherited) or '.'} "
                "If it is a helper, start its name with an underscore"
            )


def attributes_read(script: Script) -> set[str]:
    """The names of all attributes that a script's methods and their helpers read."""
    functions = [getattr(each, "__func__", each) for each in members(script)[0].values()]
    return {name for function in functions for name in _attributes_reached(function, set())}


def _attributes_reached(function: FunctionType, seen: set[FunctionType]) -> list[str]:
    """The attributes that a function reads, with those of its helpers, which may get `self`."""
    seen.add(function)
    names, (used, closed) = list(names_in(function.__code__)[1]), outside_values(function)
    for value in _functions_among([*used.values(), *closed], set(names)):
        if value not in seen:
            names += _attributes_reached(value, seen)
    return names


def _functions_among(values: Iterable[Any], attributes: set[str]) -> Iterator[FunctionType]:
    """The user's functions, and those that the attributes reach in a module or a class."""
    for value in values:
        if isinstance(value, FunctionType) and is_user_code(value):
            yield value
        elif isinstance(value, property):
            yield from _functions_among([value.fget], attributes)
        elif is_script_class(value) or (isinstance(value, ModuleType) and is_user_code(value)):
            for name in attributes.intersection(dir(value)):
                yield from _functions_among([getattr(value, name)], attributes - {name})


def is_script_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Script)


def methods_of(kind: object, attributes: Iterable[str]) -> dict[str, Any]:
    """What code such as ``Peek.choose_card(self, ...)`` may take from a class or a module."""
    return {name: getattr(kind, name) for name in attributes if hasattr(kind, name)}


def code_of(scripts: Sequence[Script]) -> object:
    declared = zip((each._declaration for each in scripts), scripts, strict=True)
    return [(each.name, each.methods, each.counters, *reachable(one, ())) for each, one in declared]


def fingerprint(scripts: Sequence[Script]) -> str:
    """A digest that is the same in every process that would play the same code."""
    return _digest(code_of(scripts), [])


def cache_key(value: object, run: str) -> Hashable:
    """A key for something that is made from a value, such as a kernel.

    If the digest can't see into all of the value, the key is good for this run alone.
    """
    opaque: list[Any] = []
    digest = _digest(value, opaque)
    return digest, run if opaque else ""


def _digest(value: object, opaque: list[Any]) -> str:
    """Hash a value, and add to `opaque` each object that could change without the hash changing."""
    attributes: set[str] = set()
    known = -1
    # An object may be handed to any function, so go round until no new attribute is read.
    while known < len(attributes):
        known = len(attributes)
        opaque.clear()
        parts = list(_parts(value, attributes, set(), opaque))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _parts(
    value: Any, attributes: set[str], open_ids: set[int], opaque: list[Any]
) -> Iterator[object]:
    """Flatten a value. `attributes` gathers what its code may read from modules and objects."""
    if isinstance(value, _PLAIN):
        yield value
        return
    value = resolved(value)
    if _only_reports_errors(value):
        yield value.__name__
        return
    yield type(value).__name__
    if not _is_transparent(value):
        opaque.append(value)
    if isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, set | frozenset):
        yield sorted(repr(list(_parts(item, attributes, open_ids, opaque))) for item in value)
    elif id(value) not in open_ids:
        if isinstance(value, FunctionType) and is_user_code(value):
            attributes.update(names_in(value.__code__)[1])
        for item in _contents(value, attributes):
            yield from _parts(item, attributes, open_ids | {id(value)}, opaque)
        yield "end"


def _only_reports_errors(value: object) -> bool:
    """Whether it is one of the package's own errors or checks, which never change."""
    is_error = isinstance(value, type) and issubclass(value, Exception)
    return value is checks or (is_error and value.__module__.startswith("oldmaid_sim."))


def _is_transparent(value: Any) -> bool:
    """Whether `_parts` shows all that code can get from a value. An unknown kind never is."""
    wrappers = CodeType, staticmethod, property, ModuleType
    if type(value) in (tuple, list, dict, set, frozenset, *wrappers):
        return True
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    if isinstance(value, FunctionType) and is_user_code(value):
        return not vars(value) and _FINDS_NAMES.isdisjoint(names_in(value.__code__)[0])
    return (
        is_script_class(value)
        or isinstance(value, enum.EnumType)
        or is_bare_named_tuple(value if isinstance(value, type) else type(value))
        or _is_from_a_library(value)
    )


def is_bare_named_tuple(kind: type) -> bool:
    """Whether it has fields, and no methods or attributes of the user's."""
    fields = getattr(kind, "_fields", None)
    if kind.__bases__ != (tuple,) or fields is None:
        return False
    return set(vars(kind)) <= {*fields, *_IN_EVERY_NAMED_TUPLE}


def _is_from_a_library(value: Any) -> bool:
    """Whether it is a library's function or class that its name leads back to."""
    home = "numpy" if isinstance(value, np.ufunc) else str(getattr(value, "__module__", ""))
    found = getattr(sys.modules.get(home), str(getattr(value, "__name__", "")), None)
    return found is value and home.partition(".")[0] in LIBRARIES


def is_jitted(value: Any) -> bool:
    return isinstance(getattr(value, "py_func", None), FunctionType)


def _contents(value: Any, attributes: set[str]) -> list[Any]:
    if isinstance(value, tuple | list):
        return [*getattr(value, "_fields", ()), *value]
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, CodeType):
        arguments = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        layout = value.co_flags, value.co_varnames, value.co_freevars, value.co_exceptiontable
        return [value.co_code, value.co_consts, value.co_names, arguments, layout]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, FunctionType) and is_user_code(value):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *outside_values(value)]
    if is_jitted(value):
        return [value.py_func]
    name = getattr(value, "__name__", None)
    if isinstance(value, enum.EnumType):
        return [name, value.__bases__, dict(value.__members__)]
    if isinstance(value, type) and is_bare_named_tuple(value):
        return [name, vars(value)["_fields"], value.__new__.__defaults__]
    if _is_from_a_library(value) or (
        isinstance(value, FunctionType | ModuleType) and not is_user_code(value)
    ):
        return [getattr(value, "__module__", None), name]
    own = getattr(value, "__dict__", {})
    if isinstance(value, type):
        own = methods_of(value, [each for each in attributes if not each.startswith("__")])
    return [str(name), *((each, own[each]) for each in sorted(attributes & own.keys()))]

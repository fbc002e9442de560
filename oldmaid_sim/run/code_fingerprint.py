"""The fingerprint under which a store keeps the games of a user's code.

Unlike the digests that key a kernel, it must last. So it leaves out docstrings, line numbers and
file names, and it knows a library's code, this package's included, by name alone.
"""

import copyreg
import dataclasses
import dis
import enum
import hashlib
import importlib
import inspect
import sys
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import Game, OwnCode, state_to_pickle
from oldmaid_sim.engines.scripted.fingerprint import (
    LIBRARIES,
    is_jitted,
    names_in,
    outside_values,
    resolved,
)
from oldmaid_sim.engines.scripted.script import Script
from oldmaid_sim.results.cells import Fingerprint

_PACKAGE = "oldmaid_sim"
_LIBRARIES = {*LIBRARIES, _PACKAGE}
# The libraries that only compute. Any other may fetch something from outside the program.
_SELF_CONTAINED = {
    _PACKAGE,
    *"""abc array bisect builtins cmath collections contextlib copy copyreg dataclasses decimal enum
    fractions functools hashlib heapq itertools json math numba numbers numpy operator pandas re
    reprlib scipy statistics string struct textwrap types typing unicodedata
    warnings""".split(),  # noqa: SIM905
}
_FETCHES = {
    "open", "input", "eval", "exec", "globals", "load", "loadtxt", "loadmat", "genfromtxt",
    "fromfile", "memmap",
}  # fmt: skip
_FINDS_ATTRIBUTES = {"getattr", "hasattr", "vars", "dir", "__dict__", "attrgetter", "methodcaller"}
_BOOKKEEPING = {"_abc_impl", "_base", "_kind"}  # what base classes write into their subclasses
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def fingerprint_of(game: Game) -> Fingerprint | None:
    """A game's own code as it is now, with all that it reads. None if the game has no such code."""
    parts = [_own_fingerprint(own) for own in game._traits.own_code]
    return Fingerprint(*map(_digest, zip(*parts, strict=True))) if parts else None


def _own_fingerprint(own: OwnCode) -> Fingerprint:
    walk, known = _Walk(), -1
    # An object may be handed to any function, so go round until no new attribute is read.
    while known < len(walk.names):
        known, walk.hidden = len(walk.names), []
        found = walk.fingerprint(own.code)
    if walk.hidden and own.version is None:
        raise ValueError(
            f"a store cannot tell when the {own.noun} {own.name!r} changes, since it uses "
            f"{walk.hidden[0]}, which can't be fingerprinted; set `version = 1` in its class and "
            "raise that whenever what it gets from there changes, or sweep without store="
        )
    return found


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@dataclasses.dataclass
class _Walk:
    """Turns code, and whatever it can reach, into nested lists of plain values."""

    names: set[str] = dataclasses.field(default_factory=set)  # the attributes that the code reads
    hidden: list[str] = dataclasses.field(default_factory=list)  # what can't be seen into
    _seen: dict[int, Any] = dataclasses.field(default_factory=dict)  # holds them, so ids stay taken

    def fingerprint(self, instance: Any) -> Fingerprint:
        kind, self._seen = type(instance), {id(instance): instance}
        is_script = isinstance(instance, Script)
        # A script's fields are part of the game's rules, so their defaults don't matter.
        fields = {each.name for each in dataclasses.fields(instance)} if is_script else set()
        left_out = set() if self.names & {"type", "__class__"} else set(fields)
        # What these methods make is hashed in their place.
        left_out |= {"__init__", "__post_init__", *(["make_deck"] * isinstance(instance, Game))}
        self.names.update(instance._extends.hooks if is_script else ())
        code = self._flat(self._members(kind, left_out), kind.__name__)

        values = {k: v for k, v in state_to_pickle(instance).items() if k not in fields}
        for name, member in inspect.getmembers_static(kind):
            cached = isinstance(member, cached_property) and name in self.names
            if cached or inspect.ismemberdescriptor(member):
                values[name] = getattr(instance, name, None)
        if isinstance(instance, Game):
            values["make_deck"] = instance.make_deck()  # type: ignore[attr-defined]
        made = [self._flat(pair, pair[0]) for pair in sorted(values.items())]
        return Fingerprint(_digest((sys.implementation.cache_tag, code)), _digest(made))

    def _flat(self, value: Any, name: str) -> object:
        """`name` is what the user's code calls the value, or the thing that holds it."""
        value = resolved(value)
        if type(value) in (type(None), type(...), bool, float, complex, str, bytes, range):
            return value
        if type(value) is int:
            return hex(value), "int"  # Python refuses to write very long integers in decimal.
        if id(value) in self._seen:
            return "seen", list(self._seen).index(id(value))
        self._seen[id(value)] = value
        try:
            return [self._flat(*each) for each in self._contents(value, name)]
        except Exception:  # Any error from taking an object apart means that it can't be done.
            self.hidden.append(f"{name} (a {type(value).__name__})")
            return "hidden", type(value).__name__
        finally:
            # Equal data is alike whether or not it is shared. Code is walked only once.
            if not isinstance(value, FunctionType | type | ModuleType):
                del self._seen[id(value)]

    def _contents(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        if isinstance(value, FunctionType) and not _library_of(value):
            yield from self._function(value)
        elif isinstance(value, ModuleType) and not _library_of(value):
            for each in sorted(filter(self._is_read, vars(value))):
                yield (each, vars(value)[each]), f"{name}.{each}"
        else:
            yield from ((each, name) for each in self._parts(value, name))

    def _parts(self, value: Any, name: str) -> list[Any]:
        kind = type(value)
        if kind in (tuple, list):
            return [kind.__name__, *value]
        if kind in (dict, MappingProxyType):
            return ["dict", *value.items()]
        if isinstance(value, set | frozenset):  # whose order differs from process to process
            apart = (dataclasses.replace(self, _seen=dict(self._seen)) for _ in value)
            items = (_digest(w._flat(item, name)) for w, item in zip(apart, value, strict=True))
            return [kind, *sorted(items), getattr(value, "__dict__", None)]
        if kind is np.ndarray or isinstance(value, np.generic):
            data = value.tolist() if value.dtype.hasobject else _digest(value.tobytes())
            return [kind.__name__, str(value.dtype), value.shape, data]
        if kind is Deck:
            return ["deck", value.cards, value.suited, value.odd, value.hidden]
        if kind is CodeType:
            self.hidden += ["__import__()"] * ("__import__" in value.co_names)
            return _instructions(value)
        if library := _library_of(value):
            return self._from_library(value, library)
        if isinstance(value, type):
            return [value.__name__, type(value), self._members(value, set())]
        if inspect.ismemberdescriptor(value):  # a slot, whose value is in the instance
            return [value.__name__]
        if isinstance(value, enum.Enum):
            return [kind, value.name, value.value]
        if kind is MethodType:
            return [value.__func__, value.__self__]
        if kind in (property, cached_property):
            return [kind.__name__, value.fget if kind is property else value.func]
        if is_jitted(jitted := getattr(value, "_dispatcher", value)):  # `vectorize` wraps one
            used, closed = outside_values(jitted.py_func)
            if not all(callable(v) or inspect.ismodule(v) for v in [*used.values(), *closed]):
                raise TypeError("numba keeps the values that it saw when it compiled the function")
            return [jitted.py_func]
        if kind in (staticmethod, classmethod) or hasattr(kind, "cache_clear"):
            getattr(value, "cache_clear", tuple)()  # It may hold answers from before an edit.
            return [kind.__name__, value.__wrapped__]
        reducer = copyreg.dispatch_table.get(kind)
        pieces = reducer(value) if reducer else value.__reduce_ex__(4)  # as `copy` takes it apart
        if isinstance(pieces, str):
            raise TypeError("it is known only by its name")
        return [kind, *(list(each) if isinstance(each, Iterator) else each for each in pieces)]

    def _function(self, function: FunctionType) -> Iterator[tuple[Any, str]]:
        code, name = function.__code__, function.__name__
        outside, attributes = names_in(code)
        self.names.update(attributes, {*outside} & {*_FINDS_ATTRIBUTES, "type"})
        yield (code, function.__defaults__, function.__kwdefaults__, vars(function)), name
        for each in outside:
            if each in function.__globals__:
                yield function.__globals__[each], each
            elif each in _FETCHES:
                self.hidden.append(f"{each}()")
        for each, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if each != "__class__":  # This is for `super()`, and the class has been walked.
                yield cell.cell_contents, each
        for module, taken in _imports(code):
            self.names.update(taken)
            yield importlib.import_module(module, function.__globals__.get("__package__")), module

    def _members(self, kind: type, left_out: set[str]) -> list[Any]:
        """What the code or a library may take from a class and its parents, shadowed or not."""
        libraries = [each for each in kind.__mro__ if _library_of(each)]
        overridable = {name for each in libraries for name in vars(each) if name[:2] != "__"}
        own = [
            [
                (name, _digest(self._flat(member, f"{each.__name__}.{name}")))
                for name, member in sorted(vars(each).items())
                if name not in left_out | _BOOKKEEPING
                and (name in overridable or self._is_read(name) or _is_special(name, member))
            ]
            for each in kind.__mro__
            if each not in libraries
        ]
        parents = {
            base for each in kind.__mro__ if each not in libraries for base in each.__bases__
        }
        return [own, [each for each in libraries if each in parents]]

    def _is_read(self, name: str) -> bool:
        by_text = not self.names.isdisjoint(_FINDS_ATTRIBUTES)
        return not name.startswith("__") and (by_text or name in self.names)

    def _from_library(self, value: Any, library: str) -> list[Any]:
        name = getattr(value, "__qualname__", value.__name__)
        package = library.partition(".")[0].lstrip("_")
        calls = sorted(self.names) if isinstance(value, ModuleType) else [name]
        if package not in _SELF_CONTAINED or library.startswith("numpy.random"):
            self.hidden.append(library if name == library else f"{library}.{name}")
        for each in calls:
            fetches = each in _FETCHES or each.startswith("read_")
            if fetches and (each == name or hasattr(value, each)):
                self.hidden.append(f"{library}.{each}()")
        if package == _PACKAGE:  # A later release may move it to another module.
            return [package, name]
        # A decorator from a library holds the user's function.
        is_made = isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname
        return [library, name, *(outside_values(value)[1] if is_made else ())]


def _is_special(name: str, member: object) -> bool:
    """Whether Python itself may call it, as it calls `__getitem__`."""
    is_method = isinstance(member, FunctionType | staticmethod | classmethod)
    return is_method and name.startswith("__") and not name.startswith("__annotate")


def _library_of(value: Any) -> str:
    """The module of a library's function, class or module; for anything else, nothing."""
    if isinstance(value, ModuleType):
        home = value.__name__ if sys.modules.get(value.__name__) is value else ""
    elif isinstance(value, FunctionType):
        home = value.__globals__.get("__name__", "")
    elif isinstance(value, type) and not value.__flags__ & 1 << 9:  # written in C
        home = value.__module__
    else:  # A class that is made by a call may claim any module, so its name must lead back to it.
        home = "numpy" if isinstance(value, np.ufunc) else str(getattr(value, "__module__", ""))
        path = str(getattr(value, "__qualname__", getattr(value, "__name__", ""))).split(".")
        found = reduce(lambda at, name: getattr(at, name, None), path, sys.modules.get(home))
        home = home if found is value else ""
    return home if home.partition(".")[0] in _LIBRARIES else ""


@lru_cache(maxsize=1024)
def _steps(code: CodeType) -> list[dis.Instruction]:
    """The instructions, without those that only mark a line or widen an argument."""
    steps = dis.get_instructions(code)
    return [each for each in steps if each.opname not in ("NOP", "EXTENDED_ARG")]


def _instructions(code: CodeType) -> list[Any]:
    """Code without its docstring, which shifts the numbers of its constants."""
    steps = _steps(code)
    offsets, jumps = [each.offset for each in steps], {*dis.hasjrel, *dis.hasjabs}
    constants = [code.co_consts[each.arg or 0] for each in steps if each.opcode in dis.hasconst]
    listing = [
        (each.opname, bisect_left(offsets, each.argval) if each.opcode in jumps else each.arg)
        if each.opcode not in dis.hasconst
        else each.opname
        for each in steps
    ]
    handlers = [
        ([bisect_left(offsets, offset) for offset in entry[:3]], entry[3:])
        for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    ]
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
    return [
        _digest((listing, handlers, arguments, code.co_flags & _CALLING_FLAGS, names)),
        constants,
    ]


def _imports(code: CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The modules that a function imports as it runs, each with the names that it takes."""
    steps = _steps(code)
    for level, taken, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield "." * level.argval + step.argval, taken.argval or ()
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _imports(inner)

"""Finds all that a user's code can reach, and makes a digest that changes when any of it does.

A digest keys a kernel or a store's games, and shows a write to a global or a worker's stale code.
It is the same in every process. It leaves out docstrings, line numbers and file names, and it knows
a library's code, this package's included, by name alone.
"""

import builtins
import contextlib
import copyreg
import dataclasses
import dis
import enum
import hashlib
import importlib
import inspect
import linecache
import os
import sys
import types
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import chain
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import Game, OwnCode, state_to_pickle
from oldmaid_sim.engines.scripted.script import Script, counters_of

_PACKAGE = "oldmaid_sim"
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy", "pandas"}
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
_DATA = tuple, list, dict, set, frozenset, np.ndarray, np.generic, CodeType
_LAZY_IMPORT: Any = getattr(types, "LazyImportType", ())  # new in Python 3.15


class Fingerprint(NamedTuple):
    """Digests of a user's code, as it was when a store's games were played."""

    code: str  # the classes, and all that they read from outside
    values: str  # what an instance holds besides its fields, which may follow from those


def fingerprint_of(game: Game) -> Fingerprint | None:
    """What a store keeps a game's own code under. None if the game has no such code."""
    parts = [_stored_fingerprint(own) for own in game._traits.own_code]
    return Fingerprint(*map(_hashed, zip(*parts, strict=True))) if parts else None


def _stored_fingerprint(own: OwnCode) -> tuple[str, str]:
    walk = _Walk(for_store=True)
    code, values = walk.repeat(walk.instance, own.code)
    if walk.hidden and own.version is None:
        raise ValueError(
            f"a store cannot tell when the {own.noun} {own.name!r} changes, since it uses "
            f"{walk.hidden[0]}, which can't be fingerprinted; set `version = 1` in its class and "
            "raise that whenever what it gets from there changes, or sweep without store="
        )
    return _hashed((sys.implementation.cache_tag, code)), _hashed(values)


class CodeAtStart:
    """Some scripts' or array strategies' code, as it was in the process that began a run."""

    def __init__(self, instances: Sequence[object]) -> None:
        self.digest, self.process = fingerprint(instances), os.getpid()

    def differs(self, instances: Sequence[object]) -> bool:
        return fingerprint(instances) != self.digest

    def refuse_stale_worker(self, instances: Sequence[object]) -> None:
        """Refuse to play in a worker process that imported a class before it was changed."""
        if self.process != os.getpid() and self.differs(instances):
            names = " and ".join(dict.fromkeys(type(each).__name__ for each in instances))
            raise ValueError(
                f"a worker process has other code for {names} than this one, or other values in "
                "the globals that it reads; start the pool or the cluster afresh"
            )


def fingerprint(instances: Iterable[object]) -> str:
    """A digest of all that play can reach in some scripts, or in some array strategies' classes."""
    walk = _Walk(for_store=False)
    parts = [
        (type(each).__name__, counters_of([each]), *reachable(each))
        if isinstance(each, Script)
        else type(each)
        for each in instances
    ]
    return _hashed(walk.repeat(walk.flat, parts))


@dataclasses.dataclass(frozen=True)
class CodeKey:
    """What a kernel is kept under."""

    digest: str
    # A digest of the lines that messages quote. It is None if the key must not outlast its run.
    layout: str | None = dataclasses.field(compare=False, repr=False)


def key_of(code: object, run: str) -> CodeKey:
    """`run` is mixed in if some of the code could change without the digest changing."""
    walk = _Walk(for_store=False, for_kernel=True)
    parts = walk.repeat(walk.flat, code)
    if walk.hidden:
        return CodeKey(_hashed((parts, run)), None)
    return CodeKey(_hashed(parts), _hashed(sorted(map(_layout, walk.codes))))


def _layout(code: CodeType) -> str:
    spans = list(code.co_lines())
    lines = sorted({line for *_, line in spans if line})
    text = [linecache.getline(code.co_filename, line) for line in lines]
    return repr((code.co_qualname, os.path.basename(code.co_filename), spans, text))


def _hashed(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@dataclasses.dataclass
class _Walk:
    """Turns code, and whatever it can reach, into nested lists of plain values."""

    for_store: bool  # A store's digest must outlast a release, and it is never taken during play.
    for_kernel: bool = False
    codes: list[CodeType] = dataclasses.field(default_factory=list)
    names: set[str] = dataclasses.field(default_factory=set)  # the attributes that the code reads
    hidden: list[str] = dataclasses.field(default_factory=list)  # what can't be seen into
    _seen: dict[int, Any] = dataclasses.field(default_factory=dict)  # holds them, so ids stay taken

    def repeat(self, walk: Any, value: object) -> Any:
        """An object may be handed to any function, so go round until no new attribute is read."""
        known = -1
        while known < len(self.names):
            known, self.hidden, self.codes, self._seen = len(self.names), [], [], {}
            found = walk(value)
        return found

    def instance(self, instance: Any) -> tuple[object, object]:
        """A user's class, and what an instance holds besides its fields."""
        self._seen[id(instance)] = instance
        kind, is_script = type(instance), isinstance(instance, Script)
        # A script's fields are part of the game's rules, so their defaults don't matter.
        fields = {each.name for each in dataclasses.fields(instance)} if is_script else set()
        left_out = set() if self.names & {"type", "__class__"} else set(fields)
        # What these methods make is hashed in their place.
        left_out |= {"__init__", "__post_init__", *(["make_deck"] * isinstance(instance, Game))}
        self.names.update(instance._extends.hooks if is_script else ())
        code = self.flat(self._members(kind, left_out), kind.__name__)

        values = {k: v for k, v in state_to_pickle(instance).items() if k not in fields}
        for name, member in inspect.getmembers_static(kind):
            cached = isinstance(member, cached_property) and name in self.names
            if cached or inspect.ismemberdescriptor(member):
                values[name] = getattr(instance, name, None)
        if isinstance(instance, Game):
            values["make_deck"] = instance.make_deck()  # type: ignore[attr-defined]
        return code, [self.flat(pair, pair[0]) for pair in sorted(values.items())]

    def flat(self, value: Any, name: str = "") -> object:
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
            return [self.flat(*each) for each in self._contents(value, name)]
        except Exception:  # Any error from taking an object apart means that it can't be done.
            self.hidden.append(f"{name} (a {type(value).__name__})")
            return "hidden", type(value).__name__
        finally:
            # Equal data is alike whether or not it is shared. Code is walked only once.
            # A kernel settles `a is b` while compiling, so there it matters which object is which.
            has_identity = self.for_kernel and not isinstance(value, _DATA)
            # In any code, so does which marker a name holds, as in `MODE == FAST`.
            has_identity |= type(value) is object or not library_of(type(value))
            if not (has_identity or isinstance(value, FunctionType | type | ModuleType)):
                del self._seen[id(value)]

    def _contents(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        if isinstance(value, FunctionType) and not library_of(value):
            yield from self._function(value)
        elif isinstance(value, ModuleType) and not library_of(value):
            yield from ((pair, f"{name}.{pair[0]}") for pair in self._attributes(value))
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
            items = (_hashed(w.flat(item, name)) for w, item in zip(apart, value, strict=True))
            return [kind, *sorted(items), getattr(value, "__dict__", None)]
        if kind is np.ndarray or isinstance(value, np.generic):
            data = value.tolist() if value.dtype.hasobject else _hashed(value.tobytes())
            return [kind.__name__, str(value.dtype), value.shape, data]
        if kind is Deck and self.for_store:
            return ["deck", value.cards, value.suited, value.odd, value.hidden]
        if kind is CodeType:
            self.hidden += ["__import__()"] * ("__import__" in value.co_names)
            self.codes.append(value)
            return _listing(value)
        if library := library_of(value):
            return self._from_library(value, library)
        if isinstance(value, type) and is_bare_named_tuple(value):
            return [value.__name__, vars(value)["_fields"], value.__new__.__defaults__]
        if isinstance(value, type):
            return [value.__name__, type(value), self._members(value, set())]
        if inspect.ismemberdescriptor(value):  # a slot, whose value is in the instance
            return [value.__name__]
        if isinstance(value, enum.Enum):
            return [kind, value.name, value.value, self._attributes(value)]
        if kind is MethodType:
            return [value.__func__, value.__self__]
        if kind in (property, cached_property):
            return [kind.__name__, value.fget if kind is property else value.func]
        jitted = getattr(getattr(value, "_dispatcher", value), "py_func", None)
        if isinstance(jitted, FunctionType):  # numba keeps the values that it saw when it compiled
            if not all(callable(v) or inspect.ismodule(v) for _, v in _outside_values(jitted)):
                self.hidden.append(f"{name} (a {kind.__name__})")
            return [jitted]
        if kind in (staticmethod, classmethod) or hasattr(kind, "cache_clear"):
            if self.for_store:  # A cache may hold answers from before an edit.
                getattr(value, "cache_clear", tuple)()
            return [kind.__name__, value.__wrapped__]
        if isinstance(value, Script) and not self.for_store:  # Ready-made code may call any method.
            self.names.update(each for each in dir(kind) if not each.startswith("__"))
        # A kernel takes an object's attributes, even those that a copy would leave out.
        read = [] if self.for_store else self._attributes(value)
        is_librarys = not is_user_code(kind) and not isinstance(value, tuple | list | dict)
        if not self.for_store and is_librarys and getattr(value, "__dict__", None):
            return [kind, read]  # The others may be caches, which play would fill.
        reducer = copyreg.dispatch_table.get(kind)
        pieces = reducer(value) if reducer else value.__reduce_ex__(4)  # as `copy` takes it apart
        if isinstance(pieces, str):
            raise TypeError("it is known only by its name")
        return [kind, read, *(list(p) if isinstance(p, Iterator) else p for p in pieces)]

    def _attributes(self, owner: object) -> list[tuple[str, Any]]:
        own = getattr(owner, "__dict__", {})
        return [(name, own[name]) for name in sorted(filter(self._is_read, own))]

    def _function(self, function: FunctionType) -> Iterator[tuple[Any, str]]:
        code, name, scope = function.__code__, function.__name__, function.__globals__
        outside, attributes = _read_by(code, "global"), _read_by(code, "attribute")
        self.names.update(attributes, {*outside} & {*_FINDS_ATTRIBUTES, "type"})
        self.hidden += [f"{each}()" for each in outside if each in _FETCHES and each not in scope]
        yield (code, function.__defaults__, function.__kwdefaults__, vars(function)), name
        for each, value in _outside_values(function):
            if each != "__class__":
                yield (each, value), each
            elif not self.for_store:  # for `super()`; a store's walk has begun with the class
                yield value.__bases__, name
        if self.for_kernel:  # A program may add to the built-ins.
            yield [getattr(builtins, each, None) for each in outside if each not in scope], name
        for module, taken, level in _read_by(code, "import"):
            self.names.update(taken or ())
            yield importlib.import_module("." * level + module, scope.get("__package__")), module

    def _members(self, kind: type, left_out: set[str]) -> list[Any]:
        """What the code or a library may take from a class and its parents, shadowed or not."""
        libraries = [each for each in kind.__mro__ if library_of(each)]
        overridable = {name for each in libraries for name in vars(each) if name[:2] != "__"}
        # `reachable` has already found what the engine takes from a script that is in play.
        is_open = self.for_store or not issubclass(kind, Script)
        own = [
            [
                (name, _hashed(self.flat(member, f"{each.__name__}.{name}")))
                for name, member in sorted(vars(each).items())
                if name not in left_out | _BOOKKEEPING
                and (
                    self._is_read(name)
                    or (is_open and (name in overridable or _is_special(name, member)))
                )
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
        if package == _PACKAGE and self.for_store:  # A later release may move it to another module.
            return [package, name]
        # A decorator from a library holds the user's function.
        is_made = isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname
        cells = (value.__closure__ or ()) if is_made else ()
        return [library, name, *(cell.cell_contents for cell in cells)]


def _is_special(name: str, member: object) -> bool:
    """Whether Python itself may call it, as it calls `__getitem__`."""
    is_method = isinstance(member, FunctionType | staticmethod | classmethod)
    return is_method and name.startswith("__") and not name.startswith("__annotate")


def library_of(value: Any) -> str:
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
    package = home.partition(".")[0]
    return home if package in _LIBRARIES or package == _PACKAGE else ""


def is_user_code(value: FunctionType | ModuleType | type) -> bool:
    """Whether it is the user's or this package's, and so not from a library."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return (name or "").partition(".")[0] not in _LIBRARIES


def resolved(value: Any) -> Any:
    """Resolve a lazy import, whose first use would otherwise look like a changed global."""
    if isinstance(value, _LAZY_IMPORT):
        with contextlib.suppress(ImportError):  # the code may never reach it
            return value.resolve()
    return value


def is_bare_named_tuple(kind: type) -> bool:
    """Whether it has fields, and no methods or attributes of the user's."""
    fields = getattr(kind, "_fields", None)
    if kind.__bases__ != (tuple,) or fields is None:
        return False
    usual = vars(Fingerprint).keys() - Fingerprint._fields
    return set(vars(kind)) <= {*fields, *usual, "__slotnames__"}  # Copying an instance adds that.


# Reading bytecode


@lru_cache(maxsize=1024)
def steps_of(code: CodeType) -> list[tuple[str, Any, int | None]]:
    """Some bytecode, in words that are the same for every version of Python."""
    steps: list[tuple[str, Any, int | None]] = []
    instructions = _instructions(code)
    for at, each in enumerate(instructions):
        name, value = each.opname, each.argval
        found: list[tuple[str, Any]] = []
        if each.is_jump_target or name == "LOAD_SUPER_ATTR":
            found.append(("end", None))
        if name in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
            found.append(("attribute", value))
        elif name in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.append(("global", value))
        elif name.startswith(("LOAD_FAST", "LOAD_DEREF", "STORE_FAST", "STORE_DEREF")):
            verbs = [word for word in name.split("_") if word in ("LOAD", "STORE")]
            for verb, variable in zip(verbs, value if verbs[1:] else [value], strict=True):
                step = "store" if verb == "STORE" else "local"
                found.append(("end" if variable == "__class__" else step, variable))
        elif name == "IMPORT_NAME":
            level, wanted = (before.argval for before in instructions[at - 2 : at])
            found.append(("import", (value, wanted, level)))
        elif name == "LOAD_CONST" and isinstance(value, str):
            found.append(("text", value))
        else:
            found.append(({"IMPORT_FROM": "from", "SWAP": "swap"}.get(name, "end"), value))
        for step, what in found:
            if step != "end" or (steps and steps[-1][0] != "end"):
                steps.append((step, what, each.positions and each.positions.lineno))
    return steps


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


@lru_cache(maxsize=4096)
def _read_by(code: CodeType, kind: str) -> list[Any]:
    """What the steps of one kind name, in some code and the functions within it."""
    found = [what for step, what, _ in steps_of(code) if step == kind]
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        found += _read_by(inner, kind)
    return list(dict.fromkeys(found))


def _outside_values(function: FunctionType) -> list[tuple[str, Any]]:
    """The globals that a function reads and what its closure holds, with their names."""
    code, scope = function.__code__, function.__globals__
    used = [(name, resolved(scope[name])) for name in _read_by(code, "global") if name in scope]
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    return [*used, *zip(code.co_freevars, cells, strict=True)]


@lru_cache(maxsize=1024)
def _listing(code: CodeType) -> list[Any]:
    """Code without its docstring, which shifts the numbers of its constants."""
    steps = [each for each in _instructions(code) if each.opname != "NOP"]  # which marks a line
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
        _hashed((listing, handlers, arguments, code.co_flags & _CALLING_FLAGS, names)),
        constants,
    ]


# What can be reached through `self`


class Reachable(NamedTuple):
    methods: dict[str, Any]
    values: dict[str, Any]  # A script is frozen, so a property counts as a value.
    shadowed: dict[str, list[Any]]  # the parents' members that `super()` may reach


def reachable(script: Script, *also: str) -> Reachable:
    """What the engine and the script itself can reach through `self`.

    With `also`, the search starts from those methods too and looks inside properties, so that it
    finds every method that could be called.
    """
    kinds, base = type(script).__mro__, script._extends.kind
    own = [each for kind in kinds if kind not in base.__mro__ for each in vars(kind).values()]
    after_super = {
        name
        for function in _functions_among(own, set())
        if "super" in _read_by(function.__code__, "global")
        for name in _read_by(function.__code__, "attribute")
    }
    found, waiting = Reachable({}, {}, {}), [*script._declaration.methods, *also]
    unseen = set(vars(script)).union(*map(vars, kinds))
    while waiting:
        if (name := waiting.pop(0)) not in unseen:
            continue
        unseen.remove(name)
        member = inspect.getattr_static(script, name)
        code = member.__func__ if isinstance(member, staticmethod) else member
        if isinstance(code, FunctionType):
            found.methods[name] = member
        else:
            found.values[name] = getattr(script, name)
        if isinstance(code, FunctionType) or (also and isinstance(code, property)):
            waiting += _attributes_reached([code], set())
        if name in after_super:
            found.shadowed[name] = [vars(kind)[name] for kind in kinds if name in vars(kind)][1:]
            waiting += _attributes_reached(found.shadowed[name], set())
    return found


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
    called = reachable(script, *also_called, "__post_init__").methods if public else {}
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
    methods, _, shadowed = reachable(script)
    return set(_attributes_reached(chain(methods.values(), *shadowed.values()), set()))


def _attributes_reached(
    values: Iterable[Any], seen: set[FunctionType], attributes: Sequence[str] = ()
) -> Iterator[str]:
    """The attributes that functions read, with those of their helpers, which may get `self`."""
    for function in _functions_among(values, set(attributes)):
        if function not in seen:
            seen.add(function)
            yield from (names := _read_by(function.__code__, "attribute"))
            outside = [value for name, value in _outside_values(function) if name != "__class__"]
            yield from _attributes_reached(outside, seen, names)


def _functions_among(values: Iterable[Any], attributes: set[str]) -> Iterator[FunctionType]:
    """The user's functions, and those that the attributes reach in a module or a script's class."""
    for value in values:
        if isinstance(value, FunctionType) and is_user_code(value):
            yield value
        elif isinstance(value, property | staticmethod):
            inner = value.fget if isinstance(value, property) else value.__func__
            yield from _functions_among([inner], attributes)
        elif (isinstance(value, type) and issubclass(value, Script)) or (
            isinstance(value, ModuleType) and is_user_code(value)
        ):
            for name in sorted(attributes.intersection(dir(value))):
                yield from _functions_among([getattr(value, name)], attributes - {name})

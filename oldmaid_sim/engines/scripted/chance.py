"""Refuses a user's code if play can reach chance that the seed doesn't govern, or the clock.

It follows what each name in the bytecode stands for, and runs none of the code that it reads.
"""

import inspect
import os
import random
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial, partialmethod
from itertools import pairwise
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from oldmaid_sim.engines.scripted.fingerprint import is_user_code, resolved, steps_of
from oldmaid_sim.engines.scripted.script import Script

_RANDOM_MODULES = ("random.", "_random.", "secrets.", "numpy.random.")
_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time", "clock_gettime")
# Other libraries' calls, by package and name.
_CALLS = {
    "time": {*_CLOCKS, *(f"{name}_ns" for name in _CLOCKS)}
    | {"localtime", "gmtime", "ctime", "asctime", "strftime"},
    "datetime": {"now", "utcnow", "today"},
    os.name: {"urandom", "getrandom", "times"},
    "uuid": {"uuid1", "uuid4", "uuid6", "uuid7", "uuid8"},
    "scipy": {"rvs"},
    "pandas": {"sample", "now", "utcnow", "today"},
}
_MAKERS = {"__new__", "__init__", "__post_init__"}
_UNKNOWN: Any = object()
_INERT = {object, type(None), bool, int, float, str, bytes}


class _Site(NamedTuple):
    """Where some code reads a value, and the method of the user's class that leads there."""

    method: str
    file: str = ""
    line: int | None = None
    text: str = ""


def refuse_outside_chance(script: object) -> None:
    """Raise ValueError if a house rule, a card game or an array strategy would not repeat."""
    is_script = isinstance(script, Script)
    search = _Search(script, "table.below(n) or table.random()" if is_script else "turn.random")
    for name in (*script._extends.hooks, "make_deck") if isinstance(script, Script) else ["choose"]:
        site = _Site(name, text=name)
        search.reach(search.attribute(script, name, site), site)
    search.finish()


class _Search:
    """Where it can't tell whose attribute is read, it tries each object that is passed around."""

    def __init__(self, script: object, remedy: str) -> None:
        self.script, self.remedy = script, remedy
        self.seen: dict[object, Any] = {}  # it keeps each value, so that no id is reused
        kinds: tuple[Any, ...] = type(script).__mro__
        self.packages = {kind.__module__.partition(".")[0] for kind in kinds if is_user_code(kind)}
        self.passed_around: list[Any] = []
        self.loose_names: dict[str, _Site] = {}

    def is_new(self, *values: Any) -> bool:
        return self.seen.setdefault(tuple(map(id, values)), values) is values

    def is_own(self, value: Any) -> bool:
        """Whether a function or a class is the user's. A library may read the clock harmlessly."""
        # A wrapper takes the module's name of what it wraps, but its globals show where it is from.
        scope = value.__globals__ if isinstance(value, FunctionType) else {}
        package = str(scope.get("__name__", value.__module__)).partition(".")[0]
        is_installed = "-packages" in str(scope.get("__file__"))
        is_users = package in self.packages or (is_user_code(value) and not is_installed)
        return is_users and package != "oldmaid_sim"

    def finish(self) -> None:
        tried = None
        while tried != (tried := (len(self.passed_around), len(self.loose_names))):
            for owner in self.passed_around[:]:
                for name, site in list(self.loose_names.items()):
                    found = self.attribute(owner, name, site)
                    if not (isinstance(owner, ModuleType) and isinstance(found, ModuleType)):
                        self.reach(found, site)

    def reach(self, value: Any, site: _Site) -> None:
        """The code may do anything with this value."""
        if type(value) in _INERT or not self.is_new(value):
            return
        if _is_chance(value):
            where = f", at line {site.line} of {site.file}" if site.file else ""
            raise ValueError(
                f"{type(self.script).__name__}.{site.method} reaches `{site.text}`{where}, which "
                "draws on the clock or on chance from outside the game, so a seed's games would "
                f"not repeat. Take all chance from {self.remedy}"
            )
        if isinstance(value, FunctionType):
            self.read_function(value, _UNKNOWN, site)
        elif isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
            self.read_function(value.__func__, value.__self__, site)
        for part in _parts(value):
            self.reach(part, site)
        if not inspect.isroutine(value):
            self.passed_around.append(value)
            # Calls, operators and loops use special methods without naming them.
            for kind in (value if isinstance(value, type) else type(value)).__mro__:
                for name, member in list(vars(kind).items()) if self.is_own(kind) else ():
                    is_special = name.startswith("__") and isinstance(member, FunctionType)
                    if is_special and (isinstance(value, type) or name not in _MAKERS):
                        self.read_function(member, value, site)

    def attribute(self, owner: Any, name: str, site: _Site, kinds: Any = None) -> Any:
        """An attribute's value. For `super()`, it is looked up in some `kinds` of the owner."""
        if isinstance(owner, ModuleType):
            with suppress(Exception):  # numpy and scipy load their parts on first use
                return resolved(getattr(owner, name))
        if kinds is None:
            found = inspect.getattr_static(owner, name, _UNKNOWN)
        else:
            found = next((vars(kind)[name] for kind in kinds if name in vars(kind)), _UNKNOWN)
        if isinstance(found, MemberDescriptorType):
            return getattr(owner, name, _UNKNOWN)
        if isinstance(found, property | cached_property):
            found = found.fget if isinstance(found, property) else found.func
            self.reach(MethodType(found, owner) if isinstance(found, FunctionType) else found, site)
            return _UNKNOWN
        is_inherited = not isinstance(owner, type) and name not in getattr(owner, "__dict__", ())
        is_users = owner is self.script or self.is_own(type(owner))
        if isinstance(found, FunctionType) and is_inherited and is_users:
            self.read_function(found, owner, site)
            return _UNKNOWN
        if isinstance(found, classmethod) or (is_inherited and hasattr(type(found), "__get__")):
            self.reach(owner, site)  # a library's method or a decorator may use all of its object
        return found

    def read_function(self, function: FunctionType, owner: Any, site: _Site) -> None:
        """Read a function, or a method of an `owner`."""
        code, known = function.__code__, {}
        if any(vars(kind).get(code.co_name) is function for kind in type(self.script).__mro__):
            owner, site = self.script, site._replace(method=code.co_name)
        if not self.is_new(function, owner):
            return
        if not self.is_own(function):
            # A ready-made game's methods call those of a user's subclass.
            for name in _read_from_self(code) if owner is self.script else ():
                self.reach(self.attribute(owner, name, site), site)
            if wrapped := vars(function).get("__wrapped__"):
                self.reach(wrapped, site)
            return
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                known[name] = cell.cell_contents
        named = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(reversed(named), reversed(function.__defaults__ or ()), strict=False))
        known |= defaults | (function.__kwdefaults__ or {})
        if named and owner is not _UNKNOWN:
            known[named[0]] = owner
        else:
            self.reach(owner, site)
        self.read_code(code, function.__globals__, known, set(defaults), site.method)

    def read_code(
        self, code: CodeType, scope: Any, known: dict[str, Any], unsure: set[str], method: str
    ) -> None:
        """Follow each chain such as `np.random.choice`. Variables in `unsure` may be reassigned."""
        value, module, site, is_sure = _UNKNOWN, _UNKNOWN, _Site(method), False
        for step, name, line in steps_of(code):
            here = _Site(method, code.co_filename, line, str(name))
            if step == "attribute":
                site = site._replace(text=f"{site.text}.{name}") if site.text else here
                if not is_sure:
                    self.loose_names.setdefault(name, site)
                if value is not _UNKNOWN:
                    found = self.attribute(value, name, site)
                    if found is _UNKNOWN and _is_chance(value):
                        self.reach(value, site)
                    value = found
                elif "__class__" in known:
                    self.reach(self.inherited(known["__class__"], name, site), site)
                is_sure = value is not _UNKNOWN
                continue
            if step == "store":
                unsure = unsure | {name} if site.text != "import" or name in known else unsure
                if value is not _UNKNOWN:
                    known.setdefault(name, value)
            if site.text != "import" or (step == "store" and known.get(name) is not value):
                self.reach(value, site)
            elif step == "swap":  # as in `import a.b.c as d`
                module = value
            value, site = _UNKNOWN, _Site(method)
            if step == "global":
                value, site = resolved(scope.get(name, _UNKNOWN)), here
            elif step == "local":
                value, site = known.get(name, _UNKNOWN), here
            elif step == "import":
                module = _UNKNOWN
                with suppress(Exception):  # play will report it, if it gets that far
                    module = __import__(name[0], scope, None, *name[1:])
                value, site = module, here._replace(text="import")
            elif step == "from":
                value, site = self.attribute(module, name, here), here._replace(text="import")
            elif step == "text" and "getattr" in code.co_names:
                self.loose_names.setdefault(name, here)
            is_sure = value is not _UNKNOWN and not (step == "local" and name in unsure)
        for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
            shared = {name: known[name] for name in inner.co_freevars if name in known}
            self.read_code(inner, scope, shared, unsure, method)

    def inherited(self, kind: type, name: str, site: _Site) -> Any:
        """What `super().name` is in a method of a class."""
        owner = self.script if isinstance(self.script, kind) else kind
        kinds = (kind if owner is kind else type(owner)).__mro__
        return self.attribute(owner, name, site, kinds[kinds.index(kind) + 1 :])


def _home(value: Any) -> str:
    """The module that defines a function, a method, a class or an object's class."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, BuiltinMethodType) and value.__module__ is None:
        return _home(value.__self__)
    if inspect.isroutine(value) or isinstance(value, type):
        return str(getattr(getattr(value, "__objclass__", value), "__module__", ""))
    return type(value).__module__


def _is_chance(value: Any) -> bool:
    kind = value if isinstance(value, type) else type(value)
    home = _home(value)
    if f"{home}.".startswith(_RANDOM_MODULES) or issubclass(kind, random.Random):
        return True
    calls = _CALLS.get(home.partition(".")[0], ())
    return inspect.isroutine(value) and getattr(value, "__name__", None) in calls


def _read_from_self(code: CodeType) -> Iterator[str]:
    for before, (step, name, _) in pairwise(steps_of(code)):
        if step == "attribute" and before[:2] == ("local", "self"):
            yield name
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from _read_from_self(inner)


def _parts(value: Any) -> list[Any]:
    """What a container holds, or what a wrapper calls."""
    if isinstance(value, dict):
        return [*value, *value.values(), getattr(value, "default_factory", None)]
    if isinstance(value, tuple | list | set | frozenset | deque):
        return list(value)
    if isinstance(value, partial | partialmethod):
        return [value.func, value.args, value.keywords]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType):
        return [value.__self__]
    # `functools.cache`, `numba.njit` and `np.vectorize` each keep the function that they wrap.
    wrapped = ("__wrapped__", "py_func", "pyfunc") if callable(value) else ()
    return [inspect.getattr_static(value, name, None) for name in wrapped]

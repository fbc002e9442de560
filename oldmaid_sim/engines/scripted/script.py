"""The base of the classes that users write, and what the package may ask about an instance.

A user's class may have helpers of any name, so the package adds few names of its own to it.
"""

import dataclasses
import functools
import inspect
import json
import keyword
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.columns import check_counter_name
from oldmaid_sim.core.files import whole_if_possible
from oldmaid_sim.core.game import Count

MAX_COUNTERS = 16  # in one class
_LONGEST_FIELD = 10_000
# Class attributes, so that they travel with a class that is pickled for a Dask worker.
_COUNTERS, _TABLE_COUNTERS = "__oldmaid_sim_counters__", "__oldmaid_sim_table_counters__"
_LOADED = "__oldmaid_sim_loaded__"  # It maps each saved field's name to its attribute.

_Script = TypeVar("_Script", bound="Script")


class Hook(NamedTuple):
    """A method of a user's class that the engines call."""

    arguments: tuple[type, ...] = ()  # the types of those that follow the table
    answers: bool = False  # whether the engines use what it returns


class Base(NamedTuple):
    """A class that users extend, such as `HouseRule`."""

    kind: type
    noun: str  # what errors call an instance
    hooks: Mapping[str, Hook]
    check_fields: Callable[[Any], None] = lambda script: None  # runs when an instance is made


class Declaration(NamedTuple):
    """Everything about a script except its code."""

    name: str
    fields: dict[str, Any]
    methods: list[str]  # the hooks that its class overrides
    version: str | None
    counters: tuple[str, ...]
    table_counters: tuple[str, ...]
    loaded: bool  # whether it came from a file, and so has no code

    @property
    def key(self) -> str:
        """The text that stands for it in the random stream, where 2.0 is the same as 2."""
        text = json.dumps([self.name, self.fields], sort_keys=True)
        return json.dumps(json.loads(text, parse_float=whole_if_possible))


_BASES: dict[type, Base] = {}


class Script:
    """Makes each subclass a frozen dataclass whose fields are plain data."""

    if TYPE_CHECKING:  # each subclass gets one for its fields

        def __init__(self, *fields: Any, **named: Any) -> None: ...

    def __init_subclass__(
        cls, counters: Iterable[str] = (), table_counters: Iterable[str] = (), **settings: Any
    ) -> None:
        try:
            super().__init_subclass__(**settings)
        except TypeError as error:  # Python's message doesn't say which keyword is wrong.
            keywords = "counters= and table_counters="
            error.add_note(f"the class was given {list(settings)}; its own keywords are {keywords}")
            raise
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} must not define __init__; give it annotated fields, such as "
                "`percent: int = 50`, and check them in __post_init__"
            )
        _declare_counters(cls, counters, table_counters)
        _prepare_fields(cls)
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        del cls.__setattr__, cls.__delattr__  # ours refuse any name, and not only the fields
        cls.__init__ = _normalising(cls, cls.__init__)  # type: ignore[method-assign]

    @property
    def _extends(self) -> Base:
        return next(_BASES[kind] for kind in type(self).__mro__ if kind in _BASES)

    @property
    def _declaration(self) -> Declaration:
        kind: Any = type(self)
        base = self._extends
        version = vars(kind).get("version")  # a base class's version says nothing about this code
        names = getattr(kind, _LOADED, None) or {f.name: f.name for f in dataclasses.fields(kind)}
        return Declaration(
            name=kind.__name__,
            fields={name: getattr(self, attribute) for name, attribute in names.items()},
            methods=[
                hook
                for hook in base.hooks
                if getattr(kind, hook, None) not in (None, getattr(base.kind, hook, None))
            ],
            version=None if version is None else str(version),
            counters=getattr(kind, _COUNTERS),
            table_counters=getattr(kind, _TABLE_COUNTERS),
            loaded=hasattr(kind, _LOADED),
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise dataclasses.FrozenInstanceError(
            f"a {self._extends.noun} can't keep state in self.{name}; use table.remember(i, value)"
        )

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return _identity(self) == _identity(other) if isinstance(other, Script) else NotImplemented

    def __hash__(self) -> int:
        return hash(_identity(self))


def register_base(base: Base) -> None:
    _BASES[base.kind] = base


def counters_of(scripts: Sequence[Script]) -> tuple[Count, ...]:
    """The counters of scripts that play together, and then their table counters.

    Scripts that declare the same name share it.
    """
    by_seat, whole_table = (
        dict.fromkeys(name for each in scripts for name in getattr(each, attribute))
        for attribute in (_COUNTERS, _TABLE_COUNTERS)
    )
    _refuse_both_kinds(by_seat, whole_table)
    return (
        *(Count(name, "counter", name) for name in by_seat),
        *(Count(name, "table counter", name) for name in whole_table),
    )


def summary_line(script: Script) -> str:
    """The first line of the docstring of a script's own class, or nothing."""
    kind = type(script)
    line = (kind.__doc__ or "").strip().partition("\n")[0]
    return "" if line.startswith(f"{kind.__name__}(") else line  # dataclass writes such a line


def _identity(script: Script) -> tuple[object, ...]:
    declared = script._declaration
    return script._extends.noun, declared.key, declared.version, counters_of([script])


def script_to_data(script: Script) -> dict[str, Any]:
    """A user's script as JSON data, without its code."""
    data = script._declaration._asdict()
    del data["loaded"]
    return data | {keyword: list(data[keyword]) for keyword in ("counters", "table_counters")}


def script_from_data(base: type[_Script], data: Mapping[str, Any]) -> _Script:
    """A script that equals the saved one but cannot be played. No code is looked up or run."""
    parts = "fields", "methods", "counters", "table_counters"
    names = (tuple(data.get(part, ())) for part in parts)
    parent: type = base
    kind = _loaded_class(parent, str(data["name"]), data["version"], *names)
    script: _Script = kind(**{attribute_for(kind, k): v for k, v in data["fields"].items()})
    return script


def attribute_for(kind: type, field: str) -> str:
    """Where a class keeps a saved field, whose own name a later release may have taken."""
    return str(getattr(kind, _LOADED, {}).get(field, field))


@functools.lru_cache(maxsize=1024)
def _loaded_class(
    base: type,
    name: str,
    version: str | None,
    fields: tuple[str, ...],
    methods: tuple[str, ...],
    counters: tuple[str, ...],
    table_counters: tuple[str, ...],
) -> Any:
    def without_code(self: Script, *arguments: Any) -> None:
        raise ValueError(f"{name} was loaded without its code")

    taken = {*dir(base)} - {field.name for field in _fields_so_far(base)}
    attributes: dict[str, str] = {}
    for field in fields:  # dataclass writes the names into the source of __init__
        if not field.isidentifier() or keyword.iskeyword(field) or field.startswith("__"):
            raise ValueError(f"{checks.shown(field)} cannot be the name of a field")
        attribute = field
        while attribute in taken or (attribute != field and attribute in fields):
            attribute += "_"
        attributes[field] = attribute
    members = {
        **{hook: without_code for hook in _BASES[base].hooks if hook in methods},
        **{field: dataclasses.field(kw_only=True) for field in attributes.values()},
        "__annotations__": dict.fromkeys(attributes.values(), object),
        "__reduce__": lambda self: (script_from_data, (base, script_to_data(self))),
        "version": version,
        _LOADED: attributes,
    }
    return type(name, (base,), members, counters=counters, table_counters=table_counters)


def _declare_counters(kind: type, counters: object, table_counters: object) -> None:
    """Give a class the counters that it inherits, and then those that it declares."""
    wanted, both = "a list of names, such as ['score']", []
    for word, attribute, given in [
        ("counters", _COUNTERS, counters),
        ("table_counters", _TABLE_COUNTERS, table_counters),
    ]:
        if isinstance(given, set | frozenset):
            raise TypeError(f"{word} must be {wanted}; a set has no order")
        names = [name for parent in kind.__bases__ for name in getattr(parent, attribute, ())]
        for name in checks.items_of(word, given, MAX_COUNTERS, wanted=wanted):
            names.append(check_counter_name(name, loaded=hasattr(kind, _LOADED)))
        both.append(tuple(dict.fromkeys(names)))
        setattr(kind, attribute, both[-1])
    _refuse_both_kinds(*both)
    if (count := sum(map(len, both))) > MAX_COUNTERS:
        raise ValueError(
            f"{kind.__name__} has {count} counters with those that it inherits, and the "
            f"limit is {MAX_COUNTERS}"
        )


def _refuse_both_kinds(counters: Iterable[str], table_counters: Iterable[str]) -> None:
    if both := sorted({*counters} & {*table_counters}):
        raise ValueError(f"{both[0]!r} is in both counters= and table_counters=; rename one")


def _prepare_fields(kind: type) -> None:
    """Accept some natural ways to write fields that a dataclass would refuse or misread."""
    inherited = getattr(kind, "__dataclass_fields__", {})
    # A new default for an inherited field needs no annotation, and `version` is never a field.
    overridden = {name: field.type for name, field in inherited.items() if name in vars(kind)}
    kind.__annotations__ = overridden | inspect.get_annotations(kind)
    kind.__annotations__.pop("version", None)
    follows_default = any(f.default is not dataclasses.MISSING for f in _fields_so_far(kind))
    for name, annotation in kind.__annotations__.items():
        default = vars(kind).get(name, dataclasses.MISSING)
        if isinstance(default, list):
            setattr(kind, name, default := tuple(default))
        if isinstance(default, dataclasses.Field) or "ClassVar" in str(annotation):
            continue
        required = name not in inherited and not hasattr(kind, name)
        if (required and follows_default) or (
            name in inherited and inherited[name].kw_only is True
        ):
            setattr(kind, name, dataclasses.field(default=default, kw_only=True))


def _fields_so_far(kind: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()


def _normalising(kind: Any, init: Callable[..., None]) -> Callable[..., None]:
    """Wrap a dataclass's `__init__`, so that it leaves each field as plain, frozen data."""
    types = {field.name: str(field.type) for field in dataclasses.fields(kind)}

    def normal(name: str, value: object) -> Any:
        return normal_value(f"{kind.__name__}.{name}", value, types.get(name, ""))

    @functools.wraps(init)
    def normalising_init(self: Any, /, *values: Any, **named: Any) -> None:
        try:
            given = inspect.signature(init).bind(self, *values, **named).arguments
        except TypeError as error:
            raise TypeError(f"{kind.__name__}({', '.join(types)}): {error}") from None
        init(self, **{name: normal(name, value) for name, value in list(given.items())[1:]})
        for name in types:  # the defaults too
            object.__setattr__(self, name, normal(name, getattr(self, name)))
        self._extends.check_fields(self)

    return normalising_init


def normal_value(name: str, value: Any, annotation: str = "") -> Any:
    """A field's value as numbers, text, None or tuples of those."""
    words = set(re.findall(r"\w+", annotation))
    # An int in place of a float would change the field's type, and so compile the code again.
    real = "float" in words and "int" not in words
    plain = _plain(name, value, real)
    several = is_tuple_annotation(annotation)
    return (plain,) if several and not isinstance(plain, tuple | None) else plain


def is_tuple_annotation(annotation: str) -> bool:
    return bool(re.match(r"(<class '|typing\.)?tuple\b[^|]*$", annotation, re.IGNORECASE))


def _plain(name: str, value: Any, real: bool) -> Any:
    if isinstance(value, np.floating):
        value = float(str(value))  # through its digits, a float32's 0.01 stays 0.01
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral) and not real:
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        items = checks.items_of(name, value, _LONGEST_FIELD, wanted="a list")
        plain = tuple(_plain(name, item, real) for item in items)
        return tuple(sorted(plain)) if isinstance(value, set | frozenset) else plain
    raise TypeError(
        f"{name} must be a finite number, text, None or a list of those, since it is saved with "
        f"results, not {checks.shown(value)}"
    )

import ast
import graphlib
import itertools
import re
from pathlib import Path

import pytest

import oldmaid_sim
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.game import option_names, traits_of
from oldmaid_sim.games.presets import PRESETS

PACKAGE = Path(oldmaid_sim.__file__).parent
# Each folder may import those before it, except as NEVER_IMPORTS says.
LAYERS = [
    "_util", "core", "stats", "output", "backends", "results", "games", "runs", "plot", "reports",
]  # fmt: skip
NEVER_IMPORTS = {
    "backends": {"stats", "output"},
    "games": {"results"},
    "plot": {"games", "backends"},
}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


SOURCES = {name_of(path): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}


def imports_of(source):
    """The package's modules that some code imports, in any way and anywhere in it."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in SOURCES else node.module for name in names}
        elif isinstance(node, ast.Constant) and str(node.value).startswith("oldmaid_sim."):
            found.add(node.value)  # for importlib
    return found & set(SOURCES)


@pytest.mark.parametrize(
    "code",
    [
        "import oldmaid_sim.runs.simulate",
        "from oldmaid_sim.runs import simulate",
        "def later():\n    from oldmaid_sim.runs.simulate import check_games",
        "importlib.import_module('oldmaid_sim.runs.simulate')",
    ],
)
def test_every_kind_of_import_is_seen(code):
    assert imports_of(code) == {"oldmaid_sim.runs.simulate"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    imported = {
        f"{module}.itself".split(".")[1]
        for name, source in SOURCES.items()
        if name.startswith(f"oldmaid_sim.{layer}")
        for module in imports_of(source)
    }
    assert imported
    allowed = {"version", *LAYERS[: LAYERS.index(layer) + 1]} - NEVER_IMPORTS.get(layer, set())
    assert imported <= allowed


def test_no_import_runs_in_a_circle():
    at_run_time = re.compile(r"if TYPE_CHECKING:\n(    .*\n)+")
    graph = {
        name: imports_of(at_run_time.sub("pass\n", text)) - {name} for name, text in SOURCES.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


@pytest.mark.parametrize(
    ("one", "other"), list(itertools.permutations(["old_maid", "passing", "card_games"], 2))
)
def test_families_know_nothing_of_each_other(one, other):
    for name, source in SOURCES.items():
        if name.startswith(f"oldmaid_sim.games.{one}"):
            assert not [module for module in imports_of(source) if f".{other}" in module], name


def test_the_solver_shares_nothing_with_the_engines():
    engines = ("reference", "backends", "numpy_engine", "simd", "sampling", "house_rules", "stream")
    for name, source in SOURCES.items():
        if ".old_maid.exact" in name:
            parts = {part for module in imports_of(source) for part in module.split(".")}
            assert parts.isdisjoint(engines), name


def test_each_numba_backend_uses_numbas_private_parts_in_one_module():
    private = re.compile(r"numba\.(core|cpython|np)\b|_numba_type_")
    users = {name for name, source in SOURCES.items() if private.search(source)}
    assert users == {"oldmaid_sim.backends.simd.jit"}


def test_few_modules_touch_the_state_of_the_table():
    users = {name for name, source in SOURCES.items() if re.search(r"\btable\._[a-z]", source)}
    assert users == {
        "oldmaid_sim.backends.scripted.table",
        "oldmaid_sim.games.old_maid.house_rules.play",
    }


SHARED = {
    name: source
    for name, source in SOURCES.items()
    if name != "oldmaid_sim" and not name.startswith("oldmaid_sim.games")
}
PRESET_GAMES = [entry.game for entry in PRESETS.values()]


def classes_in(sources):
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    return {node.name for node in nodes if isinstance(node, ast.ClassDef)}


FAMILY_CLASSES = classes_in(SOURCES.values()) - classes_in(SHARED.values())
FAMILY_OPTIONS = {name for game in PRESET_GAMES for name in option_names(game)} - {"players"}
# Options' names that are also everyday words, so that the word alone shows no leak.
EVERYDAY_WORDS = {"deck", "first", "order", "read", "rules"}
FAMILY_WORDS = {
    *(FAMILY_OPTIONS - EVERYDAY_WORDS),
    *(count.name for game in PRESET_GAMES for count in traits_of(game).counts),
    *(name for game in PRESET_GAMES for name in family_of(game).penalties(game)),
}
# Public methods and columns that carry a family's word, and so must spell it.
PUBLIC_USES = {
    "core.deck": {"raps", "sets"},  # Deck.raps and Deck.sets
    "output.result_file": {"first_out", "tied", "chips"},  # fixed by format 1
    "results.result": {"first_out", "tied", "chips", "raps"},  # such as Result.chips_by_seat
    "results.tournament": {"strategy", "chips"},  # the index of its tables, and Tournament.chips
    "plot.comparisons": {"chips"},  # the axis label for that measure of `compare`
}


def family_leaks(source):
    """The families' modules, classes, options and other words that some code depends on."""
    found = {
        name for name in imports_of(source) if re.match(r"oldmaid_sim.games.(?!presets)", name)
    }
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(name) | ast.Attribute(ast.Name("om" | "oldmaid_sim"), name) if (
                name in FAMILY_CLASSES
            ):
                found.add(name)
            case ast.Attribute(owner, name) if ast.unparse(owner).endswith("game"):
                found |= {name} & FAMILY_OPTIONS
            case ast.Call(func=ast.Attribute(attr="replace"), keywords=keywords):
                found |= {keyword.arg for keyword in keywords} & FAMILY_OPTIONS
            case ast.Constant(str(text)):
                found |= {text} & FAMILY_WORDS
    return found


@pytest.mark.parametrize(
    ("code", "leak"),
    [
        ("isinstance(game, om.Ochse)", "Ochse"),
        ("def lines(transcript: PassingTranscript): ...", "PassingTranscript"),
        ("from oldmaid_sim.games.old_maid import rules", "oldmaid_sim.games.old_maid.rules"),
        ("len(result.game.deck)", "deck"),
        ("game.replace(strategy=seated)", "strategy"),
        ("'strategy' in option_names(game)", "strategy"),
        ("tables['raps']", "raps"),
        ("counts['first_out']", "first_out"),
    ],
)
def test_a_planted_leak_is_found(code, leak):
    assert family_leaks(code) == {leak}


def test_shared_code_knows_no_family():
    leaks = {
        name: found
        for name, source in SHARED.items()
        if (
            found := family_leaks(source)
            - PUBLIC_USES.get(name.removeprefix("oldmaid_sim."), set())
        )
    }
    assert leaks == {}


def private_members(source):
    """The underscore names that the classes in some code define."""
    found = set()
    for kind in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ClassDef)):
        for node in ast.walk(kind):
            match node:
                case (
                    ast.FunctionDef(name)
                    | ast.Name(name, ast.Store())
                    | ast.Attribute(ast.Name("self"), name, ast.Store())
                ):
                    found.add(name)
    return set(filter(is_private, found))


def is_private(name):
    # A named tuple's public members begin with an underscore too.
    return bool(re.match(r"_[^_]", name)) and name not in ("_asdict", "_fields", "_replace")


PRIVATE_MEMBERS = set().union(*map(private_members, SOURCES.values()))


def private_uses(source):
    """The underscore names of the package's other modules and classes that some code uses."""
    foreign, found = PRIVATE_MEMBERS - private_members(source), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(owner, name) if ast.unparse(owner) not in ("self", "cls", "super()"):
                found |= {name} & foreign
            case ast.ImportFrom(module, names) if module in SOURCES:
                imported = (each.name for each in names if f"{module}.{each.name}" not in SOURCES)
                found |= set(filter(is_private, imported))
    return found


@pytest.mark.parametrize(
    ("code", "uses"),
    [
        ("game._traits.name", {"_traits"}),
        ("from oldmaid_sim.core.game import _defaults", {"_defaults"}),
        ("self._traits.name", set()),
    ],
)
def test_a_planted_use_of_a_private_name_is_found(code, uses):
    assert private_uses(code) == uses


def test_no_module_uses_the_private_names_of_another():
    uses = {name: found for name, source in SOURCES.items() if (found := private_uses(source))}
    # The order of play under house rules is part of the scripted engine. For speed it uses the
    # unchecked members of the table, which have underscores because users' rules see the table.
    table = private_members(SOURCES["oldmaid_sim.backends.scripted.table"])
    assert uses.pop("oldmaid_sim.games.old_maid.house_rules.play") <= table
    assert uses == {}


def test_no_test_module_imports_another():
    tests = list(Path(__file__).parent.rglob("test_*.py"))
    assert tests
    importing = re.compile(r"^\s*(from|import) test_", re.MULTILINE)
    assert not [path.name for path in tests if importing.search(path.read_text(encoding="utf-8"))]

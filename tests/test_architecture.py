import ast
import graphlib
import re
from pathlib import Path

import pytest

import oldmaid_sim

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
GAME_TYPES = {"OldMaid", "MyShipSails", "Ochse", "PassingGame"}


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
    graph = {name: imports_of(source) - {name} for name, source in SOURCES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


@pytest.mark.parametrize(("one", "other"), [("old_maid", "passing"), ("passing", "old_maid")])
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
    assert users == {"oldmaid_sim.backends.simd.jit", "oldmaid_sim.backends.scripted.numba_types"}


def test_few_modules_touch_the_state_of_the_table():
    users = {name for name, source in SOURCES.items() if re.search(r"\btable\._[a-z]", source)}
    assert users == {
        "oldmaid_sim.backends.scripted.table",
        "oldmaid_sim.games.old_maid.house_rules.play",
    }


def test_only_a_family_names_its_games_types():
    for name, source in SOURCES.items():
        if not name.startswith("oldmaid_sim.games"):
            nodes = ast.walk(ast.parse(source))
            used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
            assert used.isdisjoint(GAME_TYPES), name


def test_no_test_module_imports_another():
    tests = list(Path(__file__).parent.rglob("test_*.py"))
    assert tests
    importing = re.compile(r"^\s*(from|import) test_", re.MULTILINE)
    assert not [path.name for path in tests if importing.search(path.read_text(encoding="utf-8"))]

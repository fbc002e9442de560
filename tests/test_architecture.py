import ast
from pathlib import Path

import pytest

import oldmaid_sim

PACKAGE = Path(oldmaid_sim.__file__).parent
MAY_IMPORT = {
    "rules": set(),
    "engines": {"rules"},
    "analysis": {"rules"},
    "markov": {"rules", "analysis"},
    "plot": {"rules", "analysis"},
    "runs": {"rules", "engines", "analysis", "markov"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    imported = {
        f"{node.module}.{alias.name}".split(".")[1]
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("oldmaid_sim")
        for alias in node.names
    }
    helpers = {"arrays", "checks", "limits", "files", "progress", "words"}
    assert layer in imported
    assert imported - helpers - {layer} <= MAY_IMPORT[layer]

"""The layers' order: a folder imports only from itself and from the folders before it."""

import re
from pathlib import Path

import pytest

import oldmaid_sim

PACKAGE = Path(oldmaid_sim.__file__).parent
LAYERS = ["core", "engines", "games", "results", "run", "analysis", "plot", "reports", "cli"]


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    text = "".join(path.read_text(encoding="utf-8") for path in (PACKAGE / layer).rglob("*.py"))
    named = set(re.findall(r"(?:from |import |\")oldmaid_sim(?:\.| import )(\w+)", text))
    assert "core" in named
    assert named & set(LAYERS) <= set(LAYERS[: LAYERS.index(layer) + 1])

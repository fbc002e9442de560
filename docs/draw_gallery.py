"""Draw the pictures of the README, the tutorial and docs/charts.md from the pages' own calls."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

DOCS = Path(__file__).parent
PIXELS = 640  # wide
COLOURS = 200


def figures() -> Iterator[tuple[Path, Figure]]:
    """Each picture's file and figure. The page's first example makes what the calls need."""
    page = (DOCS / "charts.md").read_text(encoding="utf-8")
    names: dict[str, Any] = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    for picture, call in re.findall(r"^\| !\[.*?\]\((.*?)\) \| `(.*?)`", page, re.MULTILINE):
        yield DOCS / picture, np.ravel(eval(call, names))[0].figure


def draw_tutorial() -> None:
    """Run the tutorial's examples as far as its picture, which the last of them saves."""
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8").partition("\n![")[0]
    with contextlib.chdir(DOCS):
        exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


def save_small(figure: Figure, path: Path) -> None:
    image = io.BytesIO()
    figure.savefig(image, dpi=max(PIXELS / figure.get_figwidth(), 72))
    few = Image.open(image).convert("RGB").quantize(COLOURS, Image.Quantize.MEDIANCUT)
    few.save(path, optimize=True)


if __name__ == "__main__":
    plt.switch_backend("agg")
    draw_tutorial()
    for path, figure in figures():
        save_small(figure, path)
        plt.close(figure)

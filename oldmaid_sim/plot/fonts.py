"""Text as it was typed, in the writer's font, and its size in points."""

import re
import warnings
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backends.backend_pgf import FigureCanvasPgf
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

LINE_HEIGHT = 1.25  # in font sizes

_BUNDLED = "DejaVu Sans"  # comes with matplotlib, and has the suit signs
_HINTING = 1.04  # text can come out this much wider in pixels than in outline
_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "…": r"\ldots{}",
}
_BEYOND_LATEX = re.compile("[^\n -~À-ÏÑ-Ýß-ïñ-ýÿ−∞…]")


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties under which a "$" is a dollar sign and every glyph has a font."""
    joined = "".join(texts)
    families = list(mpl.rcParams["font.family"])
    if missing := {ord(character) for character in joined if not character.isascii()}:
        for family in families:
            missing -= _code_points(_file_of(FontProperties(family=[family])))
    return {
        "parse_math": False,
        "usetex": mpl.rcParams["text.usetex"] and not _BEYOND_LATEX.search(joined),
        "fontfamily": list(dict.fromkeys([*families, *map(_family_with, sorted(missing))])),
    }


def escaped(words: str, text: Text) -> str:
    """Escape some words if LaTeX will set the Text, as the PGF back end always does."""
    assert text.figure is not None
    if text.get_usetex() or isinstance(text.figure.canvas, FigureCanvasPgf):
        return "".join(_LATEX.get(character, character) for character in words)
    return words


class Ruler:
    """Measures text in one font, with no renderer and no run of LaTeX."""

    def __init__(self, font: FontProperties) -> None:
        self.size = font.get_size_in_points()
        # "serif" means another file once the writer's settings change.
        self._font = tuple(font.get_family()), font.get_style(), font.get_weight(), _file_of(font)

    def width(self, text: str) -> float:
        return _HINTING * self.size * max(_ems(line, *self._font) for line in text.split("\n"))

    def height(self, text: str) -> float:
        return LINE_HEIGHT * self.size * (text.count("\n") + 1)


@lru_cache(maxsize=8192)
def _ems(line: str, families: tuple[str, ...], style: Any, weight: Any, _file: str) -> float:
    font = FontProperties(family=list(families), style=style, weight=weight, size=1)
    with warnings.catch_warnings(action="ignore"):  # a missing glyph is reported when it is drawn
        return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


def _file_of(font: FontProperties) -> str:
    return str(font_manager.findfont(font))


@cache
def _family_with(code_point: int) -> str:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != _BUNDLED, f.name))
    for font in fonts:
        real = font.style == "normal" and not font.name.startswith("Last Resort")
        if real and code_point in _code_points(font.fname):
            return font.name
    return _BUNDLED  # matplotlib will warn that no font has it


@cache
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # a font that is listed, but gone or unreadable
        return frozenset()

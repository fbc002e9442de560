"""Measuring text, escaping it, and wrapping or shrinking it to fit a given width."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.backends.backend_pgf import FigureCanvasPgf
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

LINE_HEIGHT = 1.25  # in font sizes

_SMALLEST_FONT = 6.5
_FALLBACK_FONT = "DejaVu Sans"  # It comes with matplotlib, and has the suit signs.
_HINTING = 1.04  # Text can be this much wider in pixels than its outline is.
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

_CJK = "\u2e80-\u9fff\uff00-\uffef"  # These scripts may break between any two characters.
_WORD = f"[^ {_CJK}]+"
_WORDS = re.compile(f" *(?:[{_CJK}][\u3001\u3002]?|{_WORD})")
# A number stays with its noun if it can, as in "3 players" or "seat 2".
_PHRASES = re.compile(rf" *\d+%? {_WORD}| *[Ss]eat \d\S*|{_WORDS.pattern}")


class Ruler:
    """Measures text in one font, without a renderer and without running LaTeX."""

    def __init__(self, font: FontProperties) -> None:
        self.size = font.get_size_in_points()
        # The file is part of the cache's key, since matplotlib's settings decide what "serif" is.
        file = str(font_manager.findfont(font))
        self._font = tuple(font.get_family()), font.get_style(), font.get_weight(), file

    def width(self, text: str) -> float:
        return _HINTING * self.size * max(_ems(line, *self._font) for line in text.split("\n"))

    def height(self, text: str) -> float:
        return LINE_HEIGHT * self.size * (text.count("\n") + 1)


class FittedText:
    """Keeps a matplotlib Text within some width, until the user puts other words in it."""

    def __init__(self, text: Text, words: str) -> None:
        self.text, self.words = text, words
        self._full_size = self._size = float(text.get_fontsize())
        text.set(**literal_properties([words]))
        self.show(words)

    @property
    def is_ours(self) -> bool:
        """Whether the Text still holds the chart's words, and not the user's."""
        return self.text.get_text() == self._shown

    def ruler(self) -> Ruler:
        """Return a ruler for the words at their full size, which the user may have changed."""
        if self.text.get_fontsize() != self._size:
            self._full_size = self._size = float(self.text.get_fontsize())
        ruler = Ruler(self.text.get_fontproperties())
        ruler.size = self._full_size
        return ruler

    def show(self, words: str, scale: float = 1.0) -> None:
        self._size = scale * self._full_size
        self._shown = escaped(words, self.text)
        self.text.set_text(self._shown)
        self.text.set_fontsize(self._size)

    def fit(self, width: float) -> None:
        """Wrap the words, and shrink them if they would take more than two lines."""
        if not self.is_ours:
            return
        ruler = self.ruler()
        for scale in shrink_factors(ruler.size):
            words = wrapped(self.words, ruler, width / scale, split_words=False)
            if words.count("\n") < 2 and scale * ruler.width(words) <= width:
                break
        self.show(wrapped(self.words, ruler, max(width / scale, 4 * ruler.size)), scale)


def show_if_they_fit(
    labels: Sequence[FittedText], width: float, height: float, *, always: bool = False
) -> bool:
    """Give some labels the largest size at which each fits a box, and return whether they show.

    If that size is too small to read, they are all hidden, unless `always` is set.
    """
    if not labels:
        return False
    ruler = labels[0].ruler()
    texts = {label.words for label in labels}
    most = min(
        width / (max(map(ruler.width, texts)) + 0.3 * ruler.size),
        height / max(map(ruler.height, texts)),
    )
    readable = [scale for scale in shrink_factors(ruler.size) if scale <= most]
    scale = max(readable, default=most if always else None)
    for label in labels:
        label.text.set_visible(scale is not None)
        if scale and label.is_ours:
            label.ruler()  # This notices a font size that the user has set.
            label.show(label.words, scale)
    return scale is not None


def shrink_factors(size: float) -> list[float]:
    """Return the factors by which a font can shrink and stay readable, the largest first."""
    return [1.0, *(scale for scale in (0.9, 0.8, 0.7, 0.6, 0.5) if scale * size >= _SMALLEST_FONT)]


def in_points(artist: Artist, pixels: float) -> float:
    assert artist.figure is not None
    return float(pixels * 72 / artist.figure.dpi)


def wrapped(text: str, ruler: Ruler, width: float, *, split_words: bool = True) -> str:
    """Break lines between phrases, then between words, and as a last resort within words."""
    if ruler.width(text) <= width:
        return text
    lines = []
    splits: list[Callable[[str], list[str]]] = [_PHRASES.findall, _WORDS.findall, list]
    for paragraph in text.split("\n"):
        line = ""
        pieces = [paragraph]
        for split in splits if split_words else splits[:2]:
            pieces = [
                part
                for piece in pieces
                for part in (split(piece) if ruler.width(piece.strip()) > width else [piece])
            ]
        for piece in pieces:
            if line and ruler.width(line + piece) > width:
                lines.append(line)
                line = ""
            line = (line + piece).lstrip()
        lines.append(line)
    return "\n".join(lines)


def shortened(text: str, ruler: Ruler, width: float, lines: int) -> str:
    """Wrap some text, and cut it off with an ellipsis if it needs too many lines."""
    all_lines = wrapped(" ".join(text.split()), ruler, width).split("\n")
    return "\n".join(all_lines[:lines]) + ("…" if len(all_lines) > lines else "")


def literal_properties(texts: Iterable[str]) -> dict[str, Any]:
    """Return Text properties under which "$" starts no formula and every character has a font."""
    joined = "".join(texts)
    families = list(mpl.rcParams["font.family"])
    if missing := {ord(character) for character in joined if not character.isascii()}:
        for family in families:
            missing -= _code_points(str(font_manager.findfont(FontProperties(family=[family]))))
    return {
        "parse_math": mpl.rcParams["text.parse_math"] and "$" not in joined,
        "usetex": mpl.rcParams["text.usetex"] and not _BEYOND_LATEX.search(joined),
        "fontfamily": list(dict.fromkeys([*families, *map(_family_with, sorted(missing))])),
    }


def escaped(words: str, text: Text) -> str:
    """Escape some words if LaTeX will set the Text, as it always does on the PGF back end."""
    assert text.figure is not None
    if text.get_usetex() or isinstance(text.figure.canvas, FigureCanvasPgf):
        return "".join(_LATEX.get(character, character) for character in words)
    return words


@lru_cache(maxsize=8192)
def _ems(line: str, families: tuple[str, ...], style: Any, weight: Any, _file: str) -> float:
    font = FontProperties(family=list(families), style=style, weight=weight, size=1)
    with warnings.catch_warnings(action="ignore"):  # A missing glyph is reported when it is drawn.
        return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


@cache
def _family_with(code_point: int) -> str:
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: (font.name != _FALLBACK_FONT, font.name)):
        real = font.style == "normal" and not font.name.startswith("Last Resort")
        if real and code_point in _code_points(font.fname):
            return font.name
    return _FALLBACK_FONT  # matplotlib will warn that no font has the character.


@cache
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # A listed font may be missing or unreadable.
        return frozenset()

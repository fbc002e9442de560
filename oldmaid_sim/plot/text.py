"""Users' text in charts: literal, wrapped, and in a font that has its glyphs."""

import textwrap
import unicodedata
from functools import cache
from typing import Any

from matplotlib import font_manager

_FAMILY = "DejaVu Sans"  # comes with matplotlib, and has the suit signs


def wrapped(text: object, width: int) -> str:
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(text))
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in printable)
    return textwrap.fill(printable, max(width * len(printable) // (len(printable) + wide or 1), 4))


def literal(*texts: str) -> dict[str, Any]:
    """Text properties under which a "$" is a dollar sign and every glyph has a font."""
    beyond_ascii = sorted({ord(c) for text in texts for c in text if not c.isascii()})
    families = dict.fromkeys([_FAMILY, *map(_family_with, beyond_ascii)])
    return {"parse_math": False, "usetex": False, "fontfamily": list(families)}


@cache
def _family_with(code_point: int) -> str:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != _FAMILY, f.name))
    for font in fonts:
        real = font.style == "normal" and not font.name.startswith("Last Resort")
        if real and code_point in _code_points(font.fname):
            return font.name
    return _FAMILY  # matplotlib will warn that no font has it


@cache
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # a font that is listed, but gone or unreadable
        return frozenset()

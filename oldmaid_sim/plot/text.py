"""Text that wraps and shrinks to fit its room. All lengths are in points."""

import re
from collections.abc import Callable, Sequence

from matplotlib.artist import Artist
from matplotlib.text import Text

from oldmaid_sim.plot.fonts import Ruler, escaped, literal

_SMALLEST = 6.5  # the font size below which nothing is shrunk
_WIDE = "\u2e80-\u9fff\uff00-\uffef"  # scripts that may break between any two characters
_WORD = f"[^ {_WIDE}]+"
_WORDS = re.compile(f" *(?:[{_WIDE}][\u3001\u3002]?|{_WORD})")
_PHRASES = re.compile(rf" *\d+%? {_WORD}| *[Ss]eat \d\S*|{_WORDS.pattern}")  # such as "3 players"


def scales(size: float) -> list[float]:
    """The factors by which a font may shrink, the best first."""
    return [1.0, *(scale for scale in (0.9, 0.8, 0.7, 0.6, 0.5) if scale * size >= _SMALLEST)]


def in_points(artist: Artist, pixels: float) -> float:
    assert artist.figure is not None
    return float(pixels * 72 / artist.figure.dpi)


def wrapped(text: str, ruler: Ruler, room: float, *, split_words: bool = True) -> str:
    if ruler.width(text) <= room:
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
                for part in (split(piece) if ruler.width(piece.strip()) > room else [piece])
            ]
        for piece in pieces:
            if line and ruler.width(line + piece) > room:
                lines.append(line)
                line = ""
            line = (line + piece).lstrip()
        lines.append(line)
    return "\n".join(lines)


def shortened(text: str, ruler: Ruler, room: float, lines: int) -> str:
    """Wrapped, and cut off with an ellipsis where it needs more lines than there are."""
    all_lines = wrapped(" ".join(text.split()), ruler, room).split("\n")
    if len(all_lines) <= lines:
        return "\n".join(all_lines)
    return "\n".join(all_lines[:lines]) + "…"


class Fitted:
    """A Text that holds a chart's words, until the writer puts others there."""

    def __init__(self, text: Text, words: str) -> None:
        self.text, self.words = text, words
        self._as_found = {"parse_math": text.get_parse_math(), "usetex": text.get_usetex()}
        self._full_size = self._size = float(text.get_fontsize())
        text.set(**literal([words]))
        self.show(words)

    @property
    def is_ours(self) -> bool:
        return self.text.get_text() == self._shown

    def ruler(self) -> Ruler:
        """For the words at their full size, which the writer may have changed."""
        if self.text.get_fontsize() != self._size:
            self._full_size = self._size = float(self.text.get_fontsize())
        ruler = Ruler(self.text.get_fontproperties())
        ruler.size = self._full_size
        return ruler

    def show(self, words: str, scale: float = 1.0) -> None:
        self._lines, self._size = words, scale * self._full_size
        self._shown = escaped(words, self.text)
        self.text.set_text(self._shown)
        self.text.set_fontsize(self._size)

    def fit(self, room: float, lines: int) -> None:
        """Wrap the words, and shrink them if they then take more than some lines."""
        if not self.is_ours:
            self.hand_over()
            return
        ruler = self.ruler()
        for scale in scales(ruler.size):
            words = wrapped(self.words, ruler, room / scale, split_words=False)
            if words.count("\n") < lines and scale * ruler.width(words) <= room:
                break
        self.show(wrapped(self.words, ruler, max(room / scale, 4 * ruler.size)), scale)

    def squeeze(self, room: float) -> None:
        """Shrink the words if they are too wide. Unlike `fit`, it can't undo a layout."""
        if not self.is_ours:
            self.hand_over()
        elif width := self.ruler().width(self._lines):
            self.show(self._lines, min(self._size / self._full_size, max(room / width, 0.4)))

    def hand_over(self) -> None:
        """Leave the Text as it was found, for the writer's own words."""
        if self._as_found:
            self.text.set(**self._as_found, fontsize=self.ruler().size)
            self._as_found = {}


def show_if_they_fit(
    labels: Sequence[Fitted], width: float, height: float, *, must: bool = False
) -> bool:
    """Give some labels the largest size at which each fits a box.

    If that is too small to read they are all hidden, unless they `must` be shown.
    """
    if not labels:
        return False
    ruler = labels[0].ruler()
    texts = {label.words for label in labels}
    most = min(
        width / (max(map(ruler.width, texts)) + 0.3 * ruler.size),
        height / max(map(ruler.height, texts)),
    )
    scale = next((scale for scale in scales(ruler.size) if scale <= most), most if must else None)
    for label in labels:
        label.text.set_visible(scale is not None)
        if scale and label.is_ours:
            label.ruler()
            label.show(label.words, scale)
    return scale is not None

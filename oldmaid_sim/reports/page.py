"""A report's page, which is built block by block in both Markdown and HTML, and its files."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

from oldmaid_sim.plot.style import rendered
from oldmaid_sim.results.formatting import (
    FormattedNumber,
    escaped,
    html_table,
    markdown_table,
    to_csv,
)

_LONGEST_STEM = 50  # A file's name may have 255 bytes, and a letter may take four.
_PHONE_SCALE = 0.6  # A phone gets a narrower drawing of each chart, so that its text stays legible.
_STYLE = """
body { font: 1.1rem/1.55 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1, h2 { line-height: 1.2 }
h2 { margin-top: 2.5rem }
li { margin: 0.5rem 0 }
figure { margin: 2rem 0 }
img { width: 100% }
figcaption, table, pre { font-size: 0.95rem }
div, pre { overflow-x: auto }
/* A shadow on the right shows that a wide table goes on, until it is scrolled to its end. */
div:has(> table) { background: linear-gradient(#fff, #fff) right / 1rem 100% no-repeat local,
  linear-gradient(to left, #0005, #0000) right / 1rem 100% no-repeat }
pre { background: #f4f4f4; padding: 1rem; white-space: pre-wrap }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.3rem 0.6rem; border-bottom: 1px solid #ddd }
.narrow { display: none }
@media (max-width: 540px) {
  .wide { display: none }
  .narrow { display: block }
  body { font-size: 1rem; margin: 1rem auto }
  h1 { font-size: 1.6rem }
  ul { padding-left: 1.2rem }
  th, td { font-size: 0.75rem; padding: 0.3rem }
  tr > :first-child { position: sticky; left: 0; background: #fff }
}
@media print {
  body { font-size: 11pt; line-height: 1.35; margin: 0 auto }
  h1 { font-size: 17pt }
  figure { margin: 1rem 0; break-inside: avoid }
  div:has(> table) { background: none }
  figcaption a { display: none }
  /* The height suits both A4 and Letter, and the chart shrinks to the room that is left. */
  .handout { max-height: 235mm; break-after: page }
  .handout, .handout figure { display: flex; flex-direction: column }
  .handout > * { flex: none; margin: 0.4rem 0 }
  .handout figure, .handout img { flex: 0 1 auto; min-height: 50mm; object-fit: contain }
  .handout picture { display: contents }
  .handout th, .handout td { font-size: 10pt; padding: 0.1rem 0.5rem }
  .handout th + th { width: 7em }
  .handout td:first-child { overflow-wrap: anywhere }
}
"""


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """For each of a user's names, a form that can be part of a file's name and of a link to it."""
    stems, taken = {}, set()
    for name in names:
        stem = plain = re.sub(r"[^\w-]", "_", name)[:_LONGEST_STEM]
        number = 1
        # Windows and macOS take names that differ in case, or in how a letter is coded, as one.
        while (folded := unicodedata.normalize("NFKD", stem).upper().casefold()) in taken:
            number += 1
            stem = f"{plain}_{number}"
        stems[name] = stem
        taken.add(folded)
    return stems


def chart_files(charts: Iterable[str]) -> list[str]:
    return [f"{chart}.{kind}" for chart in charts for kind in ("csv", "svg", "png")]


class Page:
    """Every method takes plain text and escapes it, so users' text is never read as markup."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks = [(f"# {escaped(title)}", f"<h1>{html.escape(title)}</h1>")]
        self._files: dict[str, bytes] = {}

    def heading(self, text: str) -> None:
        self._blocks.append((f"## {escaped(text)}", f"<h2>{html.escape(text)}</h2>"))

    def paragraph(self, *sentences: str) -> None:
        text = " ".join(filter(None, sentences))
        self._blocks.append((_line(text), f"<p>{html.escape(text)}</p>"))

    def bullets(self, sentences: Iterable[str]) -> None:
        self._list([(_line(text), html.escape(text)) for text in sentences])

    def table(self, table: pd.DataFrame, labels: int = 1) -> None:
        """Add a table of text. The columns after its `labels` hold numbers."""
        self._blocks.append(_table(table, labels))

    def code(self, text: str) -> None:
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
        self._blocks.append((f"{fence}python\n{text}\n{fence}", f"<pre>{html.escape(text)}</pre>"))

    def chart(
        self,
        name: str,
        ax: Any,
        title: str,
        sentence: str,
        data: pd.DataFrame,
        on_phone: pd.DataFrame | None = None,
    ) -> None:
        """Add a chart with a sentence under it, and its files as CSV, SVG and PNG.

        `on_phone` is a table of text, with labels in its first column, that replaces a wide chart
        on a narrow screen.
        """
        self.csv(name, data)
        svg, png = rendered(ax, ("svg", "png"))
        self._files |= {f"{name}.svg": svg, f"{name}.png": png}
        picture = f'<img src="{_embedded(svg, "image/svg+xml")}" alt="{html.escape(title)}">'
        if on_phone is None:
            _narrow(ax)
            narrow = _embedded(rendered(ax, ("svg",))[0], "image/svg+xml")
            source = f'<source media="(max-width: 540px)" srcset="{narrow}">'
            shown = f"<picture>{source}{picture}</picture>"
        else:
            table = f"<b>{html.escape(title)}</b>{_table(on_phone, 1)[1]}"
            shown = f'<div class="wide">{picture}</div><div class="narrow">{table}</div>'
        in_markdown, in_html = self._link(f"{name}.csv", "Data")
        self._blocks.append(
            (
                f"![{escaped(title)}]({name}.svg)\n\n{_line(sentence)} {in_markdown}",
                f"<figure>{shown}"
                f"<figcaption>{html.escape(sentence)} {in_html}</figcaption></figure>",
            )
        )

    def end_handout(self) -> None:
        """Make all that is on the page so far print as one sheet."""
        in_markdown, in_html = zip(*self._blocks, strict=True)
        sheet = "\n".join(['<section class="handout">', *in_html, "</section>"])
        self._blocks = [("\n\n".join(in_markdown), sheet)]

    def csv(self, name: str, table: pd.DataFrame) -> None:
        named_index = any(table.index.names)
        self.attach(f"{name}.csv", _encoded(to_csv(table.reset_index(drop=not named_index))))

    def attach(self, name: str, content: bytes) -> None:
        self._files[name] = content

    def list_data(self) -> None:
        """Add a link to each data file so far."""
        self.heading("Data")
        self._list([self._link(n, n) for n in self._files if n.endswith((".csv", ".json"))])

    def files(self) -> dict[str, bytes]:
        in_markdown, in_html = zip(*self._blocks, strict=True)
        head = (
            '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{html.escape(self._title)}</title>\n<style>{_STYLE}</style>"
        )
        return self._files | {
            "report.md": _encoded("\n\n".join(in_markdown) + "\n"),
            "report.html": _encoded("\n".join([head, *in_html, "</html>\n"])),
        }

    def _list(self, items: list[tuple[str, str]]) -> None:
        in_html = "".join(f"<li>{item}</li>\n" for _, item in items)
        self._blocks.append(("\n".join(f"- {item}" for item, _ in items), f"<ul>\n{in_html}</ul>"))

    def _link(self, name: str, words: str) -> tuple[str, str]:
        """The HTML page holds the file itself, so its link works wherever the page is sent."""
        address = _embedded(self._files[name], "text/plain")
        return f"[{escaped(words)}]({name})", f'<a download="{name}" href="{address}">{words}</a>'


def _narrow(ax: Any) -> None:
    """Reshape a chart for a phone. A legend at its side would crowd it, so goes below."""
    figure, legend = ax.figure, ax.get_legend()
    width, height = figure.get_size_inches()
    if legend and (box := legend.get_window_extent()).x0 > ax.bbox.x1:
        room = box.height / figure.dpi + 0.1
        height += room
        figure.get_layout_engine().set(rect=(0, room / height, 1, 1 - room / height))
        legend.set(in_layout=False, loc="lower left")
        legend.set_bbox_to_anchor((0.02, 0.01), figure.transFigure)
    shared = [each.get_window_extent().width / figure.dpi + 0.2 for each in figure.legends]
    figure.set_size_inches(max([_PHONE_SCALE * width, *shared]), height)


def _table(table: pd.DataFrame, labels: int) -> tuple[str, str]:
    columns = [
        [str(name), *map(str if place < labels else FormattedNumber, column)]
        for place, (name, column) in enumerate(table.items())
    ]
    # On a narrow screen, a line may break before an interval but not inside it.
    return markdown_table(columns), re.sub(r"(\[[^][<>]+,) ", r"\1&nbsp;", html_table(columns))


def _line(text: str) -> str:
    """Escape text that starts a line, where "-" or "1." would begin a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", escaped(text))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _embedded(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"

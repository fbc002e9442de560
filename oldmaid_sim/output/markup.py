"""Tables as Markdown, HTML or CSV. Users' text is escaped, so that it stays text."""

import html
import re
from collections.abc import Sequence

import pandas as pd


class FormattedNumber(str):
    """A number that the library has formatted. Its column is aligned to the right."""


class Markdown(str):
    """Text that a notebook renders as Markdown."""

    def _repr_markdown_(self) -> str:
        return str(self)


class Html(str):
    """Text that a notebook renders as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


def escaped(text: str) -> str:
    """Escape text so that Markdown shows it as it is, on one line."""
    # Angle brackets become entities, since not every dialect honours a backslash before one.
    plain = html.escape(" ".join(text.split()), quote=False)
    return re.sub(r"[\\`*_\[\]$#|~]", r"\\\g<0>", plain)


def html_block(markup: str) -> str:
    """Wrap HTML so that a notebook doesn't read its dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def markdown_table(columns: Sequence[Sequence[str]]) -> str:
    """Here and in `html_table`, each column starts with its heading."""
    padded = []
    for column in columns:
        heading, *cells = map(_markdown_cell, column)
        width, right = max(3, len(heading), *map(len, cells)), _has_numbers(column)
        rule = "-" * (width - 1) + (":" if right else "-")
        pad = str.rjust if right else str.ljust
        padded.append([pad(cell, width) for cell in (heading, rule, *cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True))


def html_table(columns: Sequence[Sequence[str]]) -> str:
    sides = ["right" if _has_numbers(column) else "left" for column in columns]

    def line(tag: str, row: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    headings, *rows = zip(*columns, strict=True)
    body = "".join(line("td", row) for row in rows)
    return html_block(
        f"<table>\n<thead>{line('th', headings)}</thead>\n<tbody>\n{body}</tbody>\n</table>"
    )


def _markdown_cell(cell: str) -> str:
    """A number's brackets need no escaping, but `words=` may have put other text beside it."""
    plain = isinstance(cell, FormattedNumber) and not re.search(r"<\D|\][(\[]|[\\`*_$#|~&\n]", cell)
    return cell if plain else escaped(cell)


def _has_numbers(column: Sequence[str]) -> bool:
    return any(isinstance(cell, FormattedNumber) for cell in column)


_STARTS_A_FORMULA = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def to_csv(table: pd.DataFrame) -> str:
    """The table without its index. Text that could be taken for a formula gets an apostrophe."""
    safe = table.copy()
    for column in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[column]):
            safe[column] = safe[column].astype(object).map(_as_text)
    # With this terminator, text that holds either half of it is quoted.
    return safe.to_csv(index=False, lineterminator="\r\n")


def _as_text(value: object) -> object:
    risky = isinstance(value, str) and (
        value.lstrip().startswith(_STARTS_A_FORMULA) or value.startswith(("\t", "\r", "\n"))
    )
    return f"'{value}" if risky else value

"""Tables and numbers for readers, as text, Markdown, HTML or CSV."""

import html
import math
import numbers
import re
import statistics
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.columns import unit_of
from oldmaid_sim.core.wording import listed

_ROUNDING_ERROR = 1e-10  # A narrower interval belongs to an exact number.
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_UNITS = ("share", "points", "ratio", "number", "p_value", "label")
# In a table from `compare`, the unit of these columns depends on each row's measure.
_BY_MEASURE = ("baseline", "value", "estimate")
# The library's names of columns and measures that a reader could not guess.
_PLAIN_NAMES = {
    "p_holm": "adjusted p value",
    "log10_p": "log10 of the p value",
    "length_p_value": "p value of the lengths",
    "std": "standard deviation",
    "p90": "90th percentile",
    "p99": "99th percentile",
    "length_std": "standard deviation of length",
    "p90_length": "90th percentile of length",
    "p99_length": "99th percentile of length",
    "max_length": "longest game",
    "ends_within": "ends in time",
    "mean_length": "mean length",
    "mean_minutes": "mean length in minutes",
    "mean_length_ratio": "ratio of mean lengths",
    "loss_vs_fair": "loss as a multiple of fair",
    "win_vs_fair": "win as a multiple of fair",
}

Columns = dict[Hashable, list[Any]]


def decimals_for(half_widths: Iterable[float], exact: int = 3) -> list[int]:
    """The decimals for each number of a column, so that its half-width shows one or two digits.

    The numbers share one choice where they can. The half-widths are in the unit that is shown,
    such as percent. A number whose half-width is 0 or missing gets `exact` decimals.
    """
    sizes = [-math.log10(h) if _ROUNDING_ERROR < h < math.inf else None for h in half_widths]
    known = [size for size in sizes if size is not None]
    usual = math.ceil(statistics.median(known) + math.log10(2)) if known else exact
    fewest = (None if size is None else math.ceil(size) for size in sizes)
    return [exact if low is None else max(min(usual, low + 1), low, 0) for low in fewest]


def format_interval(estimate: Any, low: Any, high: Any, unit: str = "share") -> str:
    """Such as "36% [25%, 49%]". The unit is "share", "points" or "number"."""
    return format_intervals([(estimate, low, high)], unit)[0]


def format_intervals(rows: Iterable[Sequence[Any]], unit: str = "share") -> list[str]:
    """A column of intervals. Each row starts with its estimate, low end and high end."""
    intervals = [row[:3] for row in rows]
    decimals = decimals_for(half_width(low, high, unit) for _, low, high in intervals)
    return [
        _format_estimate(estimate, ends, unit, places)
        for (estimate, *ends), places in zip(intervals, decimals, strict=True)
    ]


def half_width(low: Any, high: Any, unit: str) -> float:
    """An interval's half-width in the unit that is shown, or NaN if an end is missing."""
    known = _is_number(low) and _is_number(high)
    return _scale(unit) * float(high - low) / 2 if known else math.nan


def _format_estimate(estimate: Any, ends: Sequence[Any], unit: str, decimals: int) -> str:
    """A number, followed by the ends of its interval unless it is exact or has none."""
    text = format_number(estimate, unit, decimals)
    if isinstance(estimate, Fraction) and 1 < estimate.denominator < 10**20:
        return f"{estimate} = {text}"
    if ends and half_width(ends[0], ends[1], unit) > _ROUNDING_ERROR:
        return f"{text} [{', '.join(format_number(end, unit, decimals) for end in ends)}]"
    return text


def format_number(value: Any, unit: str, decimals: int) -> str:
    """A share that is neither impossible nor certain is never rounded to 0% or 100%."""
    scaled, step = _scale(unit) * value, 10.0**-decimals
    if isinstance(scaled, numbers.Integral) and not decimals:
        text = f"{scaled:,}"  # A float would lose the last digits of a large integer.
    else:
        text = f"{float(scaled):z,.{decimals}f}".replace("inf", "∞")
    if unit != "share":
        return text
    if _ROUNDING_ERROR < scaled <= step / 2:
        return f"<{step:.{decimals}f}%"
    if _ROUNDING_ERROR < 100 - scaled <= step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{text}%"


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value


def _scale(unit: str) -> int:
    return 100 if unit in ("share", "points") else 1


def check_words(name: str, value: object) -> dict[str, str]:
    """Check replacements for the library's words, which charts and tables take as `words=`."""
    if not isinstance(value, Mapping) or not all(isinstance(new, str) for new in value.values()):
        raise TypeError(f"{name} must map words to text, not {checks.shown(value)}")
    return {" ".join(str(old).split()): new for old, new in value.items() if str(old).strip()}


def translate(text: str, words: Mapping[str, str]) -> str:
    """Replace every phrase in one pass, so that two of them can swap places."""
    if not words:
        return text
    longest_first = sorted(words, key=len, reverse=True)
    pattern = "|".join(f"({phrase_pattern(phrase)})" for phrase in longest_first)
    return re.sub(pattern, lambda found: words[longest_first[(found.lastindex or 1) - 1]], text)


def phrase_pattern(phrase: str) -> str:
    """A regex that matches a phrase across lines, but not inside a longer word."""
    before = r"(?<!\w)" if phrase[0].isalnum() else ""
    after = r"(?!\w)" if phrase[-1].isalnum() else ""
    if phrase in ",.":  # These match separators in numbers, and not punctuation.
        before, after = r"(?<=\d)", r"(?=\d)"
    return before + r"\s+".join(map(re.escape, phrase.split())) + after


# Tables as Markdown, HTML or CSV. Users' text is escaped, so that it stays text.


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


def format_table(
    table: "pd.DataFrame | pd.Series[Any]",
    style: str = "markdown",
    *,
    units: Mapping[Any, str] | None = None,
    words: Mapping[str, str] | None = None,
) -> str:
    """A table for a write-up, with percentages, and each interval beside its estimate.

    Numbers get as many decimals as their intervals support. Text is escaped.

    Parameters
    ----------
    table : DataFrame or Series
        Any of the library's, or some of its rows and columns. A column that was renamed,
        computed, joined to another table or read from a CSV file is shown as plain numbers.
    style : {"markdown", "html"}
        The markup.
    units : mapping, optional
        The unit of each column that would be shown plain: "share" (shown as a percentage),
        "points" (a difference between shares, such as a gap), "ratio", "number", "p_value", or
        "label" (never rounded). An estimate's unit is also that of its bounds.
    words : mapping, optional
        Your own words for headings and labels, as the charts take them. A key is a phrase as it
        is shown, or a column's name. The keys "." and "," replace the separators in numbers.

    Returns
    -------
    str
        A notebook displays it as a table.

    Examples
    --------
    >>> print(om.format_table(om.observed(om.OldMaid(players=2), {0: 9, 1: 11}).loss_by_seat()))
    | seat |       estimate | count |
    | ---: | -------------: | ----: |
    |    0 | 45% [26%, 66%] |     9 |
    |    1 | 55% [34%, 74%] |    11 |
    """
    style = checks.one_of("style", style, ("markdown", "html"))
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise TypeError(
            "table must be a DataFrame or a Series, such as result.loss_by_seat(), "
            f"not {checks.shown(table)}"
        )
    if not (units is None or isinstance(units, Mapping)):
        raise TypeError(
            "units must map columns to units, as {'chance': 'share'} does, "
            f"not {checks.shown(units)}"
        )
    stated = {
        name: checks.one_of(f"units[{name!r}]", unit, _UNITS)
        for name, unit in (units or {}).items()
    }
    phrases = check_words("words", {} if words is None else words)
    text = [[_reworded(cell, phrases) for cell in column] for column in table_text(table, stated)]
    if not text:
        raise ValueError("table has no columns")
    return Markdown(markdown_table(text)) if style == "markdown" else Html(html_table(text))


def table_text(
    table: "pd.DataFrame | pd.Series[Any]", units: Mapping[Any, str] | None = None
) -> list[list[str]]:
    """The columns of `format_table` before any markup. Each starts with its heading."""
    if isinstance(table, pd.Series):
        return _series_as_text(table, dict(units or {}))
    return _frame_as_text(table, dict(units or {}))


class _Name(str):
    """A column's or a measure's name in plain words, which remembers the original."""

    key: str


def _reworded(cell: str, words: dict[str, str]) -> str:
    if isinstance(cell, FormattedNumber):
        if words.get(".") == ",":  # A decimal comma would be confused with the one in an interval.
            cell = cell.replace(", ", "; ")
        return FormattedNumber(translate(cell, words))
    if isinstance(cell, _Name):
        for key in (cell.key, cell, cell.capitalize()):  # Charts start a heading with a capital.
            if key in words:
                return words[key]
    return translate(cell, words)


def _series_as_text(series: "pd.Series[Any]", stated: dict[Hashable, str]) -> list[list[str]]:
    name = "value" if series.name is None else series.name
    frame = series.to_frame(name)
    frame.attrs = series.attrs
    named_entries = not series.index.name and all(isinstance(key, str) for key in series.index)
    if series.empty or name in stated or not named_entries:
        return _frame_as_text(frame, stated)
    # The entries are of several kinds, as in `length()`, so each is treated as a column.
    headings, cells = zip(*_frame_as_text(frame.T.reset_index(drop=True), stated), strict=True)
    return [["", *headings], [_heading(name), *cells]]


def _frame_as_text(table: pd.DataFrame, stated: dict[Hashable, str]) -> list[list[str]]:
    index = table.index
    text = [
        [_heading(name), *_labels(name, index.get_level_values(level).tolist())]
        for level, name in enumerate(index.names)
        if name is not None or index.nlevels > 1 or not pd.api.types.is_integer_dtype(index)
    ]
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"table has two columns named {checks.shown(repeated)}; rename one")
    for name, unit in stated.items():
        if name not in table:
            hint = checks.suggestion(name, map(str, table))
            raise ValueError(f"units names {checks.shown(name)}, which is not a column{hint}")
        if unit == "share" and not _could_be_shares(table[name]):
            raise ValueError(f"units calls {name!r} a share, but it has values outside 0 to 1")

    groups = _groups(list(table))
    cells: Columns = {}
    for estimate, group in groups.items():
        # A whole interval goes into its estimate's column.
        for names in [group] if len(group) == 3 else [[name] for name in group]:
            cells[names[0]] = [""] * len(table)
            for measure, rows in _rows_by_measure(table, estimate).items():
                part = table.iloc[rows]
                unit = _unit(part, group, measure, stated)
                for row, cell in zip(rows, _cells(part, names, unit, measure), strict=True):
                    cells[names[0]][row] = cell
    return text + [[_heading(name), *cells[name]] for name in table if name in cells]


def _groups(columns: list[Hashable]) -> Columns:
    """Group each estimate's column with those of its bounds that the table has."""
    main = (name for name in ("estimate", "mean", "gap") if f"{name}_low" not in columns)
    estimate = next((name for name in main if name in columns), "estimate")
    groups: Columns = {name: [name] for name in columns}
    for end in ("low", "high"):
        for name in columns:
            stem, _, suffix = str(name).rpartition("_")
            if suffix == end:
                of = {"": estimate, "length": "mean_length"}.get(stem, stem)
                groups.setdefault(of, []).extend(groups.pop(name))
    return groups


def _rows_by_measure(table: pd.DataFrame, estimate: Hashable) -> dict[Any, list[int]]:
    """The rows of each measure, or all rows under None if the column has one unit throughout."""
    measures = [None] * len(table)
    if estimate in _BY_MEASURE:
        if "measure" in table.index.names:
            measures = table.index.get_level_values("measure").tolist()
        elif "measure" in table:
            measures = table["measure"].tolist()
    rows: dict[Any, list[int]] = {}
    for row, measure in enumerate(measures):
        rows.setdefault(measure, []).append(row)
    return rows


def _unit(
    table: pd.DataFrame, group: list[Hashable], measure: Any, stated: dict[Hashable, str]
) -> str:
    """The unit of an estimate and its bounds. If unknown it is "number", which never misleads."""
    if given := {stated[name] for name in group if name in stated}:
        if len(given) > 1:
            raise ValueError(f"units must give {listed(map(repr, group))} the same unit")
        return given.pop()
    carried = {unit_of(table, name, measure) for name in group}
    return carried.pop() if len(carried) == 1 else "number"


def _could_be_shares(column: "pd.Series[Any]") -> bool:
    return all(-1e-9 <= value <= 1 + 1e-9 for value in column if _is_number(value))


def _cells(table: pd.DataFrame, names: list[Hashable], unit: str, measure: Any) -> list[str]:
    """One column as text. `names` is that column, and then its bounds if it has both."""
    values, *bounds = (table[name].tolist() for name in names)
    if unit == "label" or (names == ["measure"] and not any(map(_is_number, values))):
        return _labels(names[0], values)
    if unit == "p_value":
        return list(map(_p_value, values))
    widths = [math.nan] * len(values)
    if bounds:
        widths = [half_width(low, high, unit) for low, high in zip(*bounds, strict=True)]
    elif measure and names[0] in ("baseline", "value") and {"low", "high"} <= set(table):
        # The two sides of a comparison are shown as precisely as their difference is known.
        widths = [half_width(*ends, unit) for ends in zip(table["low"], table["high"], strict=True)]
        if measure == "mean_length_ratio":
            widths = list(table.get("baseline", table[names[0]]).astype(float) * widths)
    decimals = decimals_for(widths, _exact_decimals(values, unit))
    pattern = {"ratio": "× {}", "points": "{} points"}.get(unit, "{}")
    return [
        FormattedNumber(pattern.format(_format_estimate(value, ends, unit, places)))
        if _is_number(value)
        else _words(value)
        for value, places, *ends in zip(values, decimals, *bounds, strict=True)
    ]


def _exact_decimals(values: list[Any], unit: str) -> int:
    """The decimals for numbers that have no interval."""
    if unit in ("share", "points"):
        return 2
    finite = [float(value) for value in values if _is_number(value) and abs(value) < math.inf]
    # Short numbers are shown in full, since an unknown column may hold labels.
    short = [np.format_float_positional(value, 6, fractional=False, trim="-") for value in finite]
    if not np.allclose(list(map(float, short)), finite, rtol=1e-12, atol=0):
        # A number as small as a millionth still shows a digit.
        return max(
            [3, *(math.ceil(-math.log10(abs(each))) for each in finite if abs(each) >= 1e-6)]
        )
    return max((len(digits.partition(".")[2]) for digits in short), default=0)


def _label(value: Any) -> str:
    if not _is_number(value):
        return _words(value)
    if isinstance(value, numbers.Integral):
        return FormattedNumber(f"{value:,}")
    return FormattedNumber(str(value).removesuffix(".0").replace("inf", "∞"))


def _labels(column: Hashable, values: list[Any]) -> list[str]:
    return [
        _heading(value) if column == "measure" and str(value) in _PLAIN_NAMES else _label(value)
        for value in values
    ]


def _p_value(value: Any) -> str:
    if not _is_number(value):
        return _words(value)
    return FormattedNumber("<0.001" if value < 0.001 else f"{value:.3f}")


def _words(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return "" if pd.api.types.is_scalar(value) and pd.isna(value) else str(value)


def _heading(name: Hashable) -> str:
    key = _words(name)
    spaced = key.replace("_", " ") if re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)+", key) else key
    heading = _Name(_PLAIN_NAMES.get(key, spaced))
    heading.key = key
    return heading

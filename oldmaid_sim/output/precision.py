"""Numbers as text, with as many decimals as their intervals support."""

import math
import numbers
import statistics
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

_ROUNDING_ERROR = 1e-10  # A narrower interval belongs to an exact number.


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
        format_estimate(estimate, ends, unit, places)
        for (estimate, *ends), places in zip(intervals, decimals, strict=True)
    ]


def half_width(low: Any, high: Any, unit: str) -> float:
    """An interval's half-width in the unit that is shown, or NaN if an end is missing."""
    return _scale(unit) * float(high - low) / 2 if is_number(low) and is_number(high) else math.nan


def format_estimate(estimate: Any, ends: Sequence[Any], unit: str, decimals: int) -> str:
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


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value


def _scale(unit: str) -> int:
    return 100 if unit in ("share", "points") else 1

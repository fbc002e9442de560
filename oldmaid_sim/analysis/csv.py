"""CSV in which users' text stays text when a spreadsheet opens it."""

import pandas as pd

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

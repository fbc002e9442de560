"""Checksums that show when saved JSON data has been damaged."""

import hashlib
import json
from functools import partial
from typing import Any


def whole_if_possible(text: str) -> float:
    """Read a JSON float, as an int if it has no fraction."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _checksum(data: dict[str, Any]) -> str:
    compact = partial(json.dumps, sort_keys=True, separators=(",", ":"))
    canonical = compact(data)
    if ".0" in canonical or "e+" in canonical:  # Other tools rewrite 3.0 as 3, which is not damage.
        canonical = compact(json.loads(canonical, parse_float=whole_if_possible))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def with_checksum(data: dict[str, Any]) -> dict[str, Any]:
    """Add a checksum to some data. It ignores white space and the order of keys."""
    return {**data, "checksum": _checksum(data)}


def verify_checksum(data: dict[str, Any]) -> dict[str, Any]:
    """Return the data without its checksum, or raise ValueError if that does not match."""
    content = {name: value for name, value in data.items() if name != "checksum"}
    if data.get("checksum") != _checksum(content):
        raise ValueError("its checksum does not match its content")
    return content

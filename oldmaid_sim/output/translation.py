"""The caller's replacements for the library's words, which charts and tables take as `words=`."""

import re
from collections.abc import Mapping

from oldmaid_sim._util import checks


def check_words(name: str, value: object) -> dict[str, str]:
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

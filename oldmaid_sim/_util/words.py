"""Numbers with their nouns, and lists in words."""

from collections.abc import Iterable


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 draw", "2.5 seconds" or "1,000 passes"."""
    digits = format(number, "g" if isinstance(number, float) else ",")
    return f"{digits} {noun if number == 1 else plural(noun)}"


def listed(items: Iterable[object], joiner: str = "and") -> str:
    """A list in words, such as "a, b and c"."""
    words = list(map(str, items))
    return f" {joiner} ".join([", ".join(words[:-1]), words[-1]] if words[1:] else words)

"""Numbers with their nouns."""


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def counted(number: float, noun: str) -> str:
    """Such as "1 draw", "2.5 seconds" or "1,000 passes"."""
    digits = format(number, "g" if isinstance(number, float) else ",")
    return f"{digits} {noun if number == 1 else plural(noun)}"

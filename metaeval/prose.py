"""The small pieces of English that findings and errors share."""

from collections.abc import Iterable, Sequence

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def some(values: Iterable[object], most: int = 5) -> str:
    """List the first few values, and count the rest."""
    texts = [str(value) for value in values]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def quoted(text: str, most: int = 40) -> str:
    """A text in quotes, cut short for a one-line message."""
    return repr(text if len(text) <= most else text[:most] + "...")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_rows(rows: Sequence[int]) -> str:
    """Return "2 rows (4, 17)". Candidates that share a row, as a pair does, count once."""
    rows = list(dict.fromkeys(rows))
    return f"{counted(len(rows), 'row')} ({some(rows)})"


def in_prose(names: Sequence[str], word: str = "and") -> str:
    """Return "a, b and c"."""
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def listed(names: Sequence[str], most: int = 4, word: str = "and") -> str:
    """Return "a, b and c", or "a, b, c and 5 others"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return in_prose(names, word)


def they(names: Sequence[str], verb: str, most: int = 4) -> str:
    """The names and a regular verb in the form that goes with them: "a runs", "a and b run"."""
    return f"{listed(names, most)} {verb}{'s' * (len(names) == 1)}"


def spelt(number: int) -> str:
    return _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"


def decimal(value: float, as_share: bool = False) -> str:
    return f"{value:.0%}" if as_share else f"{value:z.2f}"


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))

"""Error types, and the remedy for a mistyped name."""

import difflib
from collections.abc import Iterable

from metaeval.prose import some


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the place and the remedy."""


class MetaevalWarning(UserWarning):
    """A result was produced, and there is something that its user should know."""


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest known name, or else `otherwise` or all the names."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return otherwise or f"Choose from: {some(by_folded.values(), most=30)}."

"""Error types, what may be saved of an error, and the remedy for a mistyped name."""

import difflib
from collections.abc import Iterable

from metaeval.progress import LOG
from metaeval.prose import some


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the place and the remedy."""


class MetaevalWarning(UserWarning):
    """A result was produced, and there is something that its user should know."""


def describe_failure(error: BaseException) -> str:
    """The kind and the text of an exception from other code, on one line, for an InputError."""
    text = " ".join(str(error).split())[:300].rstrip(".")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def reason_to_save(error: Exception) -> str:
    """Why something was left out, with the kind of each exception behind it and not its text.

    That text may hold a key, as in a URL, so it goes to the log alone.
    """
    told = str(error) if isinstance(error, InputError) else describe_failure(error)
    saved = told
    chain: list[BaseException] = [error]
    for each in chain:
        saved = saved.replace(describe_failure(each), type(each).__name__)
        chain += [e for e in (each.__cause__, each.__context__) if e is not None and e not in chain]
    if saved != told:
        LOG.warning(told)
    return saved


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest known name, or else `otherwise` or all the names."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return otherwise or f"Choose from: {some(by_folded.values(), most=30)}."

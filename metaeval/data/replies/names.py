"""Which columns a name stands for: itself, those that match it, or one for each dimension."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from metaeval.data import column_names
from metaeval.errors import InputError
from metaeval.prose import some


def is_pattern(name: str, columns: Collection[str]) -> bool:
    return name not in columns and bool(re.search(r"[*?]", name))


def matching(pattern: str, columns: Collection[str], dimensions: Sequence[str] = ()) -> list[str]:
    """The columns that a pattern such as `Bleu_*` selects, in their own order.

    Where only fluency is rated, `gpt4_*` selects `gpt4_fluency` and not `gpt4_coherence`.
    """
    found = _selected(pattern, columns)
    if not found:
        raise InputError(f"No column matches {pattern!r}. Choose among: {some(columns, 20)}.")
    splits = [split_name(column, dimensions) for column in found]
    judges = {stem for stem, dimension in splits if dimension}
    return [
        column
        for column, (_, dimension) in zip(found, splits, strict=True)
        if dimension or split_name(column, column_names.QUALITY)[0] not in judges - {column}
    ]


def spelt_out(given: Sequence[str], known: Collection[str]) -> list[str]:
    """The names, with what each pattern selects in its place. One that selects nothing stays."""
    selected = ((is_pattern(name, known) and _selected(name, known)) or [name] for name in given)
    return list(dict.fromkeys(name for own in selected for name in own))


def _selected(pattern: str, known: Collection[str]) -> list[str]:
    # Column names hold brackets more often than patterns need them.
    return [
        name
        for name in known
        if fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))
    ]


def split_name(column: str, dimensions: Sequence[str]) -> tuple[str, str]:
    """The judge and the dimension in a name such as `gpt4_fluency`, or the name and ""."""
    for dimension in sorted(dimensions, key=len, reverse=True):
        # People's own column may be `human_fluency` or `Answer.fluency`.
        bare = re.sub(r"(?i)^(human|expert|rating|answer)s?[\W_]+", "", dimension)
        for name in dict.fromkeys([dimension, bare]):
            spelled = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", name) or [name]))
            found = re.fullmatch(rf"(?i)(.+?)[\W_]+{spelled}|{spelled}[\W_]+(.+)", column)
            if found:
                return found[1] or found[2], dimension
    return column, ""


def family(name: str, columns: Collection[str], dimensions: Sequence[str]) -> list[str]:
    """The columns such as `gpt4_fluency` and `gpt4_coherence` that `gpt4` stands for."""
    splits = ((column, *split_name(column, dimensions)) for column in columns)
    folded = column_names.fold(name)
    return [column for column, stem, own in splits if own and column_names.fold(stem) == folded]

"""Reads candidates and references as labels, distributions or numbers.

A distribution is a JSON object from label to probability, or a JSON list. A list is indexed by
the true labels if they are all positions in it, and otherwise follows their sorted order.
"""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_each, mark_quoted, notice, warning
from metaeval.metrics.batch import Batch, no_reference_notes
from metaeval.prose import counted, some
from metaeval.text.tokens import number

_H = TypeVar("_H", bound=Hashable)
_T = TypeVar("_T")

Distribution = dict[str, float]

# Whole numbers reach us as 1.0 from a column with a gap, as -0.0 from rounding, and as 1.00e+00
# from numpy.savetxt.
_FLOAT = re.compile(r"-?[0-9]{1,99}\.[0-9]{1,99}(?:[eE][-+]?[0-9]{1,2})?")
# Room for probabilities that were rounded to two decimals.
_SUM_TOLERANCE = 0.02

SYSTEMS_ONLY = notice(
    "systems_only", "It has no score for a single row, so it is evaluated only for ranking systems."
)
CONSTANT_TRUTH = warning(
    "constant_truth", "It is undefined, since every row has the same true value."
)


@dataclass(frozen=True)
class LabelSet:
    """The labels that references name, and those that are true or predicted. Both are sorted."""

    named: tuple[str, ...]
    classes: tuple[str, ...]


def read_each(
    batch: Batch, values: Sequence[_H], role: str, read: Callable[[_H], _T]
) -> tuple[Ints, list[_T]]:
    """Read each distinct value once. Return a code for each row, and what each code stands for."""
    codes, distinct = number(values)
    results: list[_T] = []
    try:
        for value in distinct:
            results.append(read(value))
    except InputError as error:
        row = batch.rows[np.argmax(codes == len(results))]
        raise InputError(f"Row {row}, {role}: {error}") from None
    return codes, results


def usable(references: tuple[str, ...]) -> list[str]:
    return [text for text in references if text.strip()]


def reference_notes(
    batch: Batch, undefined: Bools, pooling: str = "Their mean is taken as true"
) -> list[Finding]:
    """The notes on rows with no reference, and on rows whose references differ."""
    codes, differ = read_each(batch, batch.references, "reference", lambda r: len({*usable(r)}) > 1)
    divided = np.array(differ, dtype=np.bool_)[codes]
    notes = no_reference_notes(batch, undefined)
    if rows := batch.name_rows(divided):
        notes.append(notice("references_differ", f"The references differ in {rows}. {pooling}."))
    return notes


def list_order_notes(batch: Batch, named: tuple[str, ...]) -> list[Finding]:
    """The note on which labels a list of probabilities was given, unless that is plain."""
    listed = (_parse(text) for text in batch.candidates if text.lstrip().startswith("["))
    first = next(filter(None, listed), None)
    if first is None or not named or named == tuple(map(str, range(len(first)))):
        return []
    return [probabilities_guessed(_labels_of_list(len(first), named))]


def probabilities_guessed(labels: Sequence[str]) -> Finding:
    """`labels` are those of a list's places, or the one of a single number."""
    if labels[1:]:
        read = f"A list of probabilities was read in the order {some(mark_each(labels, 'label'))}"
    else:
        label = mark_quoted(labels[0], "label", most=len(labels[0]))
        read = f"A single number was read as the probability of {label}"
    first = mark(labels[0], "label")
    text = f'{read}. If that is wrong, write an object such as {{"{first}": 0.9, ...}}.'
    return notice("probabilities_guessed", text)


def clean_label(text: str) -> str:
    text = unicodedata.normalize("NFC", text.strip())
    if _FLOAT.fullmatch(text) and (value := Decimal(text)) == int(value):
        return str(int(value))
    return text


def to_number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def sort_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """By value if they are all numbers, and otherwise as text."""
    distinct = sorted(set(labels))
    are_numbers = all(to_number(label) is not None for label in distinct)
    return tuple(sorted(distinct, key=float) if are_numbers else distinct)


def named_labels(batch: Batch) -> tuple[str, ...]:
    """The labels that the references name, which give a list's probabilities their meaning."""

    def names(references: tuple[str, ...]) -> list[str]:
        found: list[str] = []
        for text in usable(references):
            parsed = _parse(text)
            if not isinstance(parsed, list):
                found += map(clean_label, [text] if parsed is None else parsed)
        return found

    def prepare() -> tuple[str, ...]:
        _, found = read_each(batch, batch.references, "reference", names)
        return sort_labels(label for labels in found for label in labels)

    return batch.shared("named labels", prepare)


def read_distribution(text: str, named: tuple[str, ...]) -> Distribution | None:
    """The text's probabilities by label, scaled to sum to 1, or None if it is no distribution."""
    parsed = _parse(text)
    if parsed is None:
        return None
    if isinstance(parsed, list):
        parsed = dict(zip(_labels_of_list(len(parsed), named), parsed, strict=True))
    if not all(0 <= value <= 1 for value in parsed.values()):
        raise InputError("a probability is outside 0 to 1. Apply softmax to scores or logits.")
    total = math.fsum(parsed.values())
    if abs(total - 1) > _SUM_TOLERANCE + 1e-9:
        raise InputError(f"the probabilities sum to {total:.4g}. Give every label's, to sum to 1.")
    distribution: Distribution = {}
    for label, value in zip(map(clean_label, parsed), parsed.values(), strict=True):
        distribution[label] = distribution.get(label, 0) + value / total
    return distribution


def true_spelling(named: tuple[str, ...], ignore_case: bool) -> Callable[[str], str]:
    """Maps a predicted "Yes" to the true label "yes", unless the true labels differ by case too."""
    uses = Counter(map(str.casefold, named if ignore_case else ()))
    spellings = {label.casefold(): label for label in named if uses[label.casefold()] == 1}
    return lambda label: spellings.get(label.casefold(), label)


def read_labels(
    batch: Batch, named: tuple[str, ...], ignore_case: bool
) -> tuple[Ints, Ints, tuple[str, ...]]:
    """Each row's true and predicted class, and the classes. A missing truth is -1."""

    def label(text: str) -> str:
        distribution = read_distribution(text, named)
        if distribution is None:
            return clean_label(text)
        return max(distribution, key=distribution.__getitem__)

    def commonest(references: tuple[str, ...]) -> str | None:
        votes = Counter(map(label, usable(references)))
        return max(votes, key=votes.__getitem__, default=None)

    def prepare() -> tuple[Ints, Ints, tuple[str, ...]]:
        true_codes, truths = read_each(batch, batch.references, "reference", commonest)
        codes, written = read_each(batch, batch.candidates, "candidate", label)
        predictions = list(map(true_spelling(named, ignore_case), written))
        classes = sort_labels(each for each in [*truths, *predictions] if each is not None)
        return (
            positions_in(classes, truths)[true_codes],
            positions_in(classes, predictions)[codes],
            classes,
        )

    return batch.shared(("labels", named, ignore_case), prepare)


def learn_labels(batch: Batch, ignore_case: bool) -> LabelSet:
    named = named_labels(batch)
    return LabelSet(named, read_labels(batch, named, ignore_case)[2])


def positions_in(classes: Sequence[str], labels: Iterable[str | None]) -> Ints:
    """Where each label stands among the classes, or -1."""
    position: dict[str | None, int] = {label: at for at, label in enumerate(classes)}
    return np.fromiter((position.get(label, -1) for label in labels), np.int64)


def _parse(text: str) -> list[float] | Distribution | None:
    """A JSON list or object of numbers, or None for any other text."""
    if not text.lstrip().startswith(("[", "{")):
        return None
    try:
        parsed: list[float] | Distribution = json.loads(text)
    except (ValueError, RecursionError):
        return None
    values = parsed if isinstance(parsed, list) else parsed.values()
    return parsed if values and all(type(value) in (int, float) for value in values) else None


def _labels_of_list(size: int, named: tuple[str, ...]) -> Sequence[str]:
    positions = list(map(str, range(size)))
    if len(named) == size:
        return named
    if set(named) <= set(positions):
        return positions
    raise InputError(
        f"a list of {counted(size, 'probability', 'probabilities')} does not fit the true labels "
        f'({some(named)}). Write an object such as {{"{named[0]}": 0.9, ...}}.'
    )

"""Relaxed accuracy (Methani et al. 2020), the metric of PlotQA and ChartQA.

A number is right if |candidate - reference| <= tolerance x |reference|, and any other answer must
match exactly. `variant=chartqa` follows Pix2Struct's function, from which most published ChartQA
figures come: a number is what Python's `float` reads, "7%" is 0.07, and 0 is compared as text.
"""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from metaeval.arrays import Floats
from metaeval.metrics.answers.best_reference import BestReference, explain_whole_match, sides
from metaeval.metrics.base import OPTIONAL, About, Explanation, check_between, fill_unset, fix
from metaeval.metrics.batch import Batch, Pairs, texts_of
from metaeval.text.answers import (
    Number,
    Punctuation,
    plain_answer,
    read_number,
    with_numbers_sealed,
)


class _Answer(NamedTuple):
    """`as_float` is the number as variant=chartqa reads it."""

    text: str
    number: Number | None
    as_float: float | None = None


@dataclass(frozen=True)
class RelaxedAccuracy(BestReference):
    name = "relaxed_accuracy"

    tolerance: float = 0.05
    variant: Literal["chartqa"] | None = None
    exact_years: bool | None = field(default=None, metadata=OPTIONAL)
    punctuation: Punctuation | None = field(default=None, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        check_between(self, "tolerance", 0, 1)
        if self.variant:
            fix(self, "variant=chartqa", punctuation=None)
        else:
            fill_unset(self, punctuation="prose")
        fill_unset(self, exact_years=not self.variant)

    @property
    def about(self) -> About:
        return About(
            summary="Whether a number is close to a reference's, for answers read from a chart.",
            formula="1 if the candidate differs from a reference by at most tolerance x the "
            "reference, and otherwise 0. Signs, thousands separators, decimal commas and currency "
            'symbols are read, and "7%" matches both 7 and 0.07. A reference of four bare digits '
            "from 1000 to 2199 is taken for a year, and has no tolerance unless exact_years=false. "
            "Other answers are compared as by exact_match, but a number in them keeps its sign "
            "and point under any punctuation. variant=chartqa is Pix2Struct's function: it gives "
            'years the tolerance, so that 1950 matches 2021, reads "7%" only as 0.07, takes '
            '"1,200" and "$5" for text, and compares other answers, and a reference of 0, as '
            "lower-cased text.",
            range="0 or 1",
            rewards="A bare number near the reference's, or a reference's very words.",
            blind_spots='The amount "1500" looks like a year, where "1,500" does not. A number '
            'with a unit, in words or in a sentence is compared as text. "1.200" is 1.2, and "(5)" '
            "is not negative.",
            citation="Methani, Ganguly, Khapra and Kumar (2020). PlotQA: reasoning over scientific "
            "plots. WACV. Masry, Long, Tan, Joty and Hoque (2022). ChartQA. Findings of ACL.",
        )

    def _read(self, text: str) -> _Answer:
        if self.variant:
            return _Answer(text.lower(), read_number(text), _as_float(text))
        if self.punctuation in ("all", "ascii"):  # These would take a number's marks too.
            plain = plain_answer(with_numbers_sealed(text), self.punctuation)
        else:  # Sealing also makes "2.50 kg" equal "2.5 kg".
            plain = with_numbers_sealed(plain_answer(text, "prose"))
        return _Answer(plain, read_number(text))

    def _compare(self, batch: Batch, pairs: Pairs) -> Floats:
        answers = sides(pairs, list(map(self._read, pairs.texts)))
        scores = np.fromiter(map(self._matches, *answers), np.float64)
        if self.exact_years:
            scores[np.fromiter(map(_misses_year, *answers), np.bool_)] = 0
        return scores

    def _matches(self, candidate: _Answer, reference: _Answer) -> bool:
        if self.variant:
            if candidate.as_float is None or not reference.as_float:
                return candidate.text == reference.text
            error = abs(candidate.as_float - reference.as_float) / abs(reference.as_float)
            return error <= self.tolerance
        ours, theirs = candidate.number, reference.number
        if ours is None or theirs is None:
            return ours is theirs and candidate.text == reference.text
        # In decimal arithmetic, or 1.05 would be more than 5% from 1.
        allowed = Decimal(str(self.tolerance)) * abs(theirs.value)
        rescaled = ours.value.scaleb(2 * (theirs.is_percentage - ours.is_percentage))
        return min(abs(ours.value - theirs.value), abs(rescaled - theirs.value)) <= allowed

    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation:
        candidate, reference = map(self._read, texts_of(pairs, pair))
        which = "a reference" if score else "no reference"
        if (candidate.as_float if self.variant else candidate.number) is None:
            text = f"It is not read as a number, and as text it equals {which}."
        elif self.exact_years and not score and _misses_year(candidate, reference):
            text = "It is not the reference's year."
        else:
            text = f"As a number it is within {100 * self.tolerance:g}% of {which}."
        return explain_whole_match(text, pairs, pair, score > 0)


def _misses_year(candidate: _Answer, reference: _Answer) -> bool:
    ours, theirs = candidate.number, reference.number
    return bool(ours and theirs and theirs.may_be_year and ours.value != theirs.value)


def _as_float(text: str) -> float | None:
    try:
        return float(text.rstrip("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None

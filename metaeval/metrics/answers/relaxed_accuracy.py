"""Relaxed accuracy (Methani et al. 2020), the metric of PlotQA and ChartQA.

A number is right if |candidate - reference| <= tolerance x |reference|, and any other answer must
match exactly. `variant=chartqa` follows Pix2Struct's function, from which most published ChartQA
figures come: a number is what Python's `float` reads, "7%" is 0.07, and 0 is compared as text.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from metaeval.arrays import Floats
from metaeval.metrics.answers.best_reference import BestReference, explain_whole_match, sides
from metaeval.metrics.base import About, Explanation, check_between
from metaeval.metrics.batch import Batch, Pairs, texts_of
from metaeval.text.answers import Number, plain_answer, read_number, with_numbers_sealed


class _Answer(NamedTuple):
    """`as_float` is the number as variant=chartqa reads it."""

    text: str
    number: Number | None
    as_float: float | None = None


@dataclass(frozen=True)
class RelaxedAccuracy(BestReference):
    """The stricter reading keeps years exact."""

    name = "relaxed_accuracy"

    tolerance: float = 0.05
    exact_years: bool = False
    variant: Literal["chartqa"] | None = None

    def __post_init__(self) -> None:
        check_between(self, "tolerance", 0, 1)

    @property
    def about(self) -> About:
        return About(
            summary="Whether a number is close to a reference's, for answers read from a chart.",
            formula="1 if the candidate differs from a reference by at most tolerance x the "
            "reference, and otherwise 0. Signs, thousands separators, decimal commas and currency "
            'symbols are read, and "7%" matches both 7 and 0.07. Other answers are compared as by '
            "exact_match, but each number keeps its sign and point, and two numbers the mark "
            'between them: "1/2" is not "1-2". With exact_years=true a reference '
            'of four digits from 1000 to 2199 has no tolerance. variant=chartqa reads "7%" only '
            'as 0.07, takes "1,200" and "$5" for text, and compares other '
            "answers, and a reference of 0, as lower-cased text.",
            range="0 or 1",
            rewards="A bare number near the reference's, or a reference's very words.",
            blind_spots="2019 is within 5% of 2021, unless exact_years is set: a warning names "
            "such rows. A number with a unit, in words or in a sentence is compared as text. "
            '"1.200" is 1.2, and "(5)" is not negative.',
            citation="Methani, Ganguly, Khapra and Kumar (2020). PlotQA: reasoning over scientific "
            "plots. WACV. Masry, Long, Tan, Joty and Hoque (2022). ChartQA. Findings of ACL.",
        )

    @property
    def _leniency(self) -> str:
        return (
            "a year matches a different year, which lies within the tolerance. If these are years, "
            "use relaxed_accuracy(exact_years=true)"
        )

    def _read(self, text: str) -> _Answer:
        if self.variant:
            return _Answer(text.lower(), read_number(text), _as_float(text))
        return _Answer(plain_answer(with_numbers_sealed(text)), read_number(text))

    def _compare(self, batch: Batch, pairs: Pairs) -> tuple[Floats, Floats]:
        answers = sides(pairs, list(map(self._read, pairs.texts)))
        scores = np.fromiter(map(self._matches, *answers), np.float64)
        strict = scores * ~np.fromiter(map(_misses_year, *answers), np.bool_)
        return strict if self.exact_years else scores, strict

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

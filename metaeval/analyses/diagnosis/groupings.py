"""The ways in which candidates are cut into slices."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.sample import DiagnosisSample, shown_sign
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset

MOST_SLICES = 30
OTHER = "(other)"
BLANK = "(blank)"

SYSTEM = "system"
LENGTH = "candidate length"
REFERENCES = "number of references"
RATING = "rating band"
DISAGREEMENT = "rater disagreement"
ANSWER_TYPE = "answer type"

NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
_NUMBER = re.compile(rf"\W*(\d[\d.,:/]*|{'|'.join(NUMBER_WORDS)})\W*", re.IGNORECASE)
_YES_OR_NO = re.compile(r"\W*(yes|no)\b(\W*$|[,.!])", re.IGNORECASE)
_QUESTION = re.compile(
    r".*[?？؟]\W*$|\W*(who|whom|whose|what|when|where|which|why|how)\b", re.IGNORECASE | re.DOTALL
)
_ROLES = ("system", "item")
_LONGEST_QUESTION = 300
_MOST_DISTINCT_NUMBERS = 10


@dataclass(frozen=True, eq=False)
class Grouping:
    """`codes`, shape (candidates,), index `names`. A candidate with -1 is in no slice."""

    by: str
    codes: Ints
    names: tuple[str, ...]

    def restricted(self, whole: DiagnosisSample, part: DiagnosisSample) -> "Grouping":
        """The same slices, for those candidates of `whole` that `part` has."""
        return replace(self, codes=self.codes[np.searchsorted(whole.candidates, part.candidates)])


def groupings(dataset: Dataset, sample: DiagnosisSample, by: Sequence[str]) -> list[Grouping]:
    """The columns that were asked for, then every other cut that makes two slices or more."""
    asked = [by_column(dataset, sample.candidates, column) for column in dict.fromkeys(by)]
    taken = {_folded(column) for column in by}
    unasked = (g for g in _unasked(dataset, sample) if _folded(g.by) not in taken)
    return asked + [grouping for grouping in unasked if len(grouping.names) > 1]


def groupings_of_systems(
    dataset: Dataset, sample: DiagnosisSample, by: Sequence[str]
) -> list[Grouping]:
    """The columns that were asked for and that put whole systems together, as a family does."""
    if sample.systems is None:
        return []
    systems = len(sample.aligned.system_names)
    return [
        grouping
        for grouping in (
            by_column(dataset, sample.candidates, column) for column in dict.fromkeys(by)
        )
        if 1 < len(grouping.names) < systems
        and len(np.unique(grouping.codes * systems + sample.systems)) == systems
    ]


def largest_groups(codes: Ints, names: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    """Renumber without gaps, and merge the smallest groups where there are too many."""
    counts = np.bincount(codes)
    kept = np.flatnonzero(counts)
    merged = len(kept) > MOST_SLICES
    if merged:
        kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_SLICES - 1])
    renumbered = np.full(len(counts), len(kept))
    renumbered[kept] = np.arange(len(kept))
    return renumbered[codes], (
        *(names[code] for code in kept.tolist()),
        *([OTHER] if merged else []),
    )


def bands(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Cut into at most `count` bands of similar size, never through a tie.

    Returns codes (-1 for NaN), and each band's lowest and highest value, shape (bands, 2).
    """
    known = np.isfinite(values)
    distinct, positions, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(distinct) <= count:
        band_of = np.arange(len(distinct))
    else:
        shares = np.cumsum(counts)[:-1] / known.sum()
        cuts = np.unique([np.abs(shares - k / count).argmin() for k in range(1, count)])
        band_of = np.searchsorted(cuts, np.arange(len(distinct)))
    codes = np.full(len(values), -1)
    codes[known] = band_of[positions]
    ranges = [distinct[band_of == band][[0, -1]] for band in np.unique(band_of)]
    return codes, np.array(ranges).reshape(-1, 2)


def name_bands(ranges: Floats, unit: str = "") -> tuple[str, ...]:
    """Name bands by their ends, with as few digits as keep different ends apart."""
    ends = np.unique(ranges) + 0.0  # Adding zero turns -0.0 into 0.0.
    for digits in range(3, 18):
        spelt = {
            end: f"{end:.0f}" if 1000 <= abs(end) < 1e15 and digits < 5 else f"{end:.{digits}g}"
            for end in ends
        }
        if len(set(spelt.values())) == len(ends):
            break
    names = []
    for low, high in ranges:
        name = " to ".join(spelt[end] for end in sorted({low, high}))
        names.append(name + (f" {unit}{'' if name == '1' else 's'}" if unit else ""))
    return tuple(names)


def is_question(source: str) -> bool:
    return len(source) <= _LONGEST_QUESTION and bool(_QUESTION.match(source))


def _folded(column: str) -> str:
    return column.casefold().replace("_", " ")


def _banded(by: str, values: Floats, count: int, unit: str = "") -> Grouping:
    codes, ranges = bands(values, count)
    return Grouping(by, codes, name_bands(ranges, unit))


def _labelled(by: str, labels: "pd.Series[str]") -> Grouping:
    codes, names = pd.factorize(labels.replace("", BLANK), sort=True)
    return Grouping(by, *largest_groups(codes, names.tolist()))


def by_column(dataset: Dataset, candidates: Ints, column: str) -> Grouping:
    labels = pd.Series(dataset.labels(column)).iloc[candidates]
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(dtype=float)
    known_numbers = np.isfinite(numbers)
    is_quantity = column not in _ROLES and (known_numbers | (labels == "").to_numpy()).all()
    if not is_quantity or len(np.unique(numbers[known_numbers])) <= _MOST_DISTINCT_NUMBERS:
        return _labelled(column, labels)
    banded = _banded(column, numbers, 4)
    if known_numbers.all():
        return banded
    codes = np.where(known_numbers, banded.codes, len(banded.names))
    return Grouping(column, codes, (*banded.names, BLANK))


def _unasked(dataset: Dataset, sample: DiagnosisSample) -> Iterator[Grouping]:
    if sample.systems is not None:
        yield Grouping(SYSTEM, *largest_groups(sample.systems, sample.aligned.system_names))
    if sample.words is not None:
        yield _banded(LENGTH, sample.words, 3, "word")
    if dataset.has("references"):
        codes, references = pd.factorize(dataset.candidates["references"].iloc[sample.candidates])
        usable = [[text for text in texts if text.strip()] for texts in references]
        yield _banded(REFERENCES, np.array(list(map(len, usable)), dtype=float)[codes], 4)
        if asks_questions(dataset):
            yield _labelled(ANSWER_TYPE, pd.Series(list(map(_answer_type, usable))).iloc[codes])
    # Within a band of accept-or-reject ratings or of votes, nothing is left to agree with.
    if sample.aligned.kind == "scale":
        yield _banded(RATING, shown_sign(dataset, sample) * sample.ratings, 3)
    if sample.noise_is_measured:
        codes, ranges = bands(np.round(sample.spread, 10), 2)
        names = ("none", "some") if ranges[0, 1] == 0 else ("low", "high")
        yield Grouping(DISAGREEMENT, codes, names[: len(ranges)])


def asks_questions(dataset: Dataset) -> bool:
    if not dataset.has("source"):
        return False
    sources = dataset.candidates["source"].iloc[:: len(dataset) // 500 + 1]
    return 2 * sum(map(is_question, sources)) > len(sources)


def _answer_type(references: list[str]) -> str:
    """VQA's three types, by the type that most references have."""
    types = Counter(
        "yes/no" if _YES_OR_NO.match(text) else "number" if _NUMBER.fullmatch(text) else "other"
        for text in references
    )
    return types.most_common(1)[0][0] if types else BLANK

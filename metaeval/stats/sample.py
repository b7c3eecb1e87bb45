"""The rows on which agreement is measured, their codes, and which of their values tie."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from metaeval.arrays import Bools, Floats, Ints

DIGITS = 12
TOLERANCE = 10.0**-DIGITS
# Rounding alone would part two values that float noise has put on either side of a boundary.
NOISE = TOLERANCE / 20


@dataclass(frozen=True, eq=False)
class CorpusCounts:
    """How a metric scores a system: `score` maps summed `counts` (groups, k) to (groups,)."""

    counts: Floats
    score: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Votes:
    """Preferences between the rows `a` and `b`: 1 for a, -1 for b, 0 for a tie. All (votes,)."""

    a: Ints
    b: Ints
    values: Floats

    def by_pair(self) -> tuple[Ints, Ints, Floats]:
        """The distinct pairs (2, pairs), each vote's pair, and its value for that pair's first."""
        earlier, later = np.minimum(self.a, self.b), np.maximum(self.a, self.b)
        keys, pair = np.unique(earlier * code_count(later) + later, return_inverse=True)
        pairs = np.array(np.divmod(keys, max(code_count(later), 1)))
        return pairs, pair, np.where(self.a < self.b, self.values, -self.values)

    def among(self, kept: Bools) -> "Votes":
        """The votes between the rows that are `kept`, with those rows numbered anew."""
        both, places = kept[self.a] & kept[self.b], np.cumsum(kept) - 1
        return Votes(places[self.a[both]], places[self.b[both]], self.values[both])


@dataclass(frozen=True, eq=False)
class Sampling:
    """How rows were drawn, where they are not a simple random sample of items. Arrays are (n,).

    documents: codes of the groups of items that were drawn whole.
    weights: design weights, N / n of the row's stratum: how many outputs it stands for.
    """

    documents: Ints | None = None
    weights: Floats | None = None

    def take(self, rows: Ints | Bools) -> "Sampling":
        return Sampling(
            None if self.documents is None else self.documents[rows],
            None if self.weights is None else self.weights[rows],
        )

    def clusters(self, items: Ints) -> Ints:
        """Each row's independent unit: its document, or else its item. Codes may have gaps."""
        return items if self.documents is None else self.documents

    def effective_clusters(self, items: Ints) -> int:
        """How many clusters of equal weight would be as precise (Kish): (sum w)^2 / sum w^2."""
        if self.documents is None and self.weights is None:
            return distinct_count(items)
        totals = np.bincount(self.clusters(items), self.weights).astype(float)
        kish = round(totals.sum() ** 2 / (totals @ totals)) if len(items) else 0
        return max(int(kish), min(int(np.count_nonzero(totals)), 2))


@dataclass(frozen=True, eq=False)
class Sample:
    """Scores and ratings, all sign-flipped if need be so that higher is better.

    scores: (metrics, n), finite, except that the system level ignores those in `corpora`.
    ratings: (n,), finite.
    items, systems: (n,) codes from 0. A resample draws among the codes that occur.
    corpora: by position in `scores`, the metrics whose system score is not a mean.
    votes: if given, the system level takes Bradley-Terry strengths from them, and no means.
    """

    scores: Floats
    ratings: Floats
    items: Ints
    systems: Ints | None = None
    corpora: Mapping[int, CorpusCounts] = field(default_factory=dict)
    votes: Votes | None = None
    sampling: Sampling = field(default_factory=Sampling)

    def __len__(self) -> int:
        return len(self.ratings)

    @property
    def clusters(self) -> Ints:
        return self.sampling.clusters(self.items)

    def take(self, rows: Ints) -> "Sample":
        """`rows` must be in rising order if there are votes."""
        return Sample(
            self.scores[:, rows],
            self.ratings[rows],
            self.items[rows],
            None if self.systems is None else self.systems[rows],
            {
                at: CorpusCounts(corpus.counts[rows], corpus.score)
                for at, corpus in self.corpora.items()
            },
            self.votes and self.votes.among(np.bincount(rows, minlength=len(self)) > 0),
            self.sampling.take(rows),
        )


def compact_codes(codes: Ints) -> Ints:
    """Renumber codes from 0, keeping their order."""
    renumbered: Ints = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return renumbered


def distinct_count(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def finite_rows(table: Floats) -> Bools:
    """Whether each row of a table is finite throughout."""
    return np.asarray(np.isfinite(table).all(axis=1))


def code_count(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def snap_ties(values: Floats) -> Floats:
    """Make computed values that agree to `DIGITS` digits exactly equal. NaN stays.

    The coefficients compare exactly, so that a user's own values never tie unless they are equal.
    """
    snapped = np.array(values, dtype=float)
    finite = np.isfinite(snapped)
    distinct, codes = np.unique(snapped[finite], return_inverse=True)
    opens = opens_tie(distinct)
    snapped[finite] = distinct[opens][np.cumsum(opens) - 1][codes]
    return snapped


def opens_tie(ordered: Floats) -> Bools:
    """For values in rising order, whether each differs from the one before."""
    lower, upper = ordered[:-1], ordered[1:]
    step, size = upper - lower, np.maximum(np.abs(lower), np.abs(upper))
    differs = step > NOISE * size
    close = np.flatnonzero(differs & (step < 10 * TOLERANCE * size))
    if len(close):
        unit = 10.0 ** (np.floor(np.log10(size[close])) - (DIGITS - 1))
        differs[close] = np.rint(lower[close] / unit) != np.rint(upper[close] / unit)
    return np.concatenate([np.ones(min(1, len(ordered)), dtype=bool), differs])


def clear_residue(sums: Floats, sizes: Floats) -> Floats:
    """Zero the sums that cancel but for float noise. `sizes` are the sums of absolute terms.

    No relative rule can tie 0.1 + 0.2 - 0.3 with 0 once its terms are forgotten.
    """
    return np.where(np.abs(sums) <= NOISE * sizes, 0.0, sums)

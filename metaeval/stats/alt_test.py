"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025).

Each rater in turn is left out, and the judge and that rater are both scored against the others.
The paper takes rows to be independent. Here the rows of one item, or of one document, are one
unit, and each row has its design weight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from metaeval.arrays import Bools, Floats, Ints
from metaeval.stats.intervals import PointEstimate
from metaeval.stats.regression import clustered_variance
from metaeval.stats.sample import TOLERANCE, Sampling, code_count, compact_codes, distinct_count
from metaeval.stats.significance import benjamini_yekutieli

FEWEST_ROWS = 30
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class AltTestResult:
    """replaced: for each rater, whether the judge is shown to be within the margin of them.

    ahead: how many raters are shown to beat it by more than the margin.
    unvaried: how many raters have the same result against the judge on every row.
    """

    advantage: float
    replaced: tuple[bool, ...]
    ahead: int
    unvaried: int

    @property
    def winning_rate(self) -> float:
        return sum(self.replaced) / len(self.replaced)


class AltTest:
    """Ratings against which any label can be tested. Arguments are (ratings,).

    A rater rates a candidate at most once. `is_numeric` scores by distance, and not by equality.
    """

    def __init__(
        self,
        candidates: Ints,
        raters: Ints,
        values: Floats,
        items: Ints,
        sampling: Sampling,
        is_numeric: bool,
    ) -> None:
        sizes = np.bincount(candidates)[candidates]
        tested = sizes > 1
        tested &= np.bincount(raters, tested)[raters] >= FEWEST_ROWS
        self._is_numeric, self._own = is_numeric, values[tested]
        self.candidates, self._items = candidates[tested], items[tested]
        self._sampling = sampling.take(tested)
        self._raters = compact_codes(raters[tested])
        self.raters = distinct_count(self._raters)
        # The root mean squared distance to the others is least for the label nearest to their mean.
        totals = np.bincount(candidates, values)[candidates]
        self._others_mean = (totals - values)[tested] / (sizes[tested] - 1)
        codes, labels = pd.factorize(values)
        self._labels = pd.Index(labels)
        # By candidate and label. The first column is for a label that nobody gave.
        shape = code_count(candidates), len(labels) + 1
        self._counts = sparse.csr_array((np.ones(len(codes)), (candidates, codes + 1)), shape)

    def losses(self, labels: Floats) -> Floats:
        """For each of `candidates`: 1 where its rater beats the label, -1 for the reverse, or 0."""
        lead = self._fit(self._own) - self._fit(labels)
        scale = np.abs(self._own).max() if self._is_numeric else 1
        return np.where(np.abs(lead) <= TOLERANCE * scale, 0.0, np.sign(lead))

    def outcome(self, losses: Floats, margin: float) -> AltTestResult:
        own = [self._raters == rater for rater in range(self.raters)]

        def shown_below(sign: int) -> Bools:
            p = [self._p_value(rows, sign * losses[rows], sign * margin) for rows in own]
            return benjamini_yekutieli(np.array(p), _FALSE_DISCOVERY_RATE)

        return AltTestResult(
            advantage=float(self._weights @ (losses <= 0)),
            replaced=tuple(shown_below(1).tolist()),
            ahead=int(shown_below(-1).sum()),
            unvaried=sum(np.ptp(losses[rows]) == 0 for rows in own),
        )

    def lead(self, losses: Floats, other: Floats) -> PointEstimate:
        """How much higher the advantage is with `losses` than with `other`."""
        gains = (losses <= 0).astype(float) - (other <= 0)
        centred = (
            gains - (np.bincount(self._raters, gains * self._weights) * self.raters)[self._raters]
        )
        clusters = self._sampling.clusters(self._items)
        variance = clustered_variance(centred * self._weights * len(gains), clusters)
        units = self._sampling.effective_clusters(self._items)
        return PointEstimate(float(self._weights @ gains), variance**0.5, units)

    @cached_property
    def _weights(self) -> Floats:
        """They sum to 1, and each rater counts alike."""
        given = self._sampling.weights
        own = np.ones(len(self._raters)) if given is None else given
        weights: Floats = own / np.bincount(self._raters, own)[self._raters] / self.raters
        return weights

    def _fit(self, labels: Floats) -> Floats:
        if self._is_numeric:
            return -np.abs(labels - self._others_mean)
        equal = self._counts[self.candidates, self._labels.get_indexer(pd.Index(labels)) + 1]
        return np.asarray(equal - (labels == self._own), dtype=float)

    def _p_value(self, rows: Bools, losses: Floats, margin: float) -> float:
        """Of a one-sided t test that the mean of these rows' losses is below the margin."""
        items, sampling = self._items[rows], self._sampling.take(rows)
        weights = self._weights[rows] / self._weights[rows].mean()
        mean, units = float(np.average(losses, weights=weights)), sampling.effective_clusters(items)
        variance = clustered_variance((losses - mean) * weights, sampling.clusters(items))
        if variance > TOLERANCE**2:
            return float(special.stdtr(units - 1, (mean - margin) / variance**0.5))
        # t is undefined. A mean of `margin` can give so many equal units with at most this chance.
        return ((1 - margin) / (1 - mean)) ** units if mean < margin else 1.0

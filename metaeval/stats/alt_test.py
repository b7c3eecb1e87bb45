"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025).

Each rater in turn is left out, and the judge and that rater are both scored against the others.
The paper takes rows to be independent. Here the rows of one item are one unit.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from metaeval.arrays import Floats, Ints
from metaeval.stats.intervals import PointEstimate
from metaeval.stats.regression import clustered_variance
from metaeval.stats.sample import TOLERANCE, compact_codes, distinct_count
from metaeval.stats.significance import benjamini_yekutieli

FEWEST_ROWS = 30
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class AltTestResult:
    """replaced: for each rater, whether the judge is shown to be within the margin of them.

    unvaried: how many raters have the same result against the judge on every row.
    """

    advantage: float
    replaced: tuple[bool, ...]
    unvaried: int

    @property
    def winning_rate(self) -> float:
        return sum(self.replaced) / len(self.replaced)


class AltTest:
    """Ratings against which any label can be tested. Arguments are (ratings,).

    A rater rates a candidate at most once. `is_numeric` scores by distance, and not by equality.
    """

    def __init__(
        self, candidates: Ints, raters: Ints, values: Floats, items: Ints, is_numeric: bool
    ) -> None:
        sizes = np.bincount(candidates)[candidates]
        tested = sizes > 1
        tested &= np.bincount(raters, tested)[raters] >= FEWEST_ROWS
        self._is_numeric, self._own = is_numeric, values[tested]
        self.candidates, self._items = candidates[tested], items[tested]
        self._raters = compact_codes(raters[tested])
        self.raters = distinct_count(self._raters)
        # The root mean squared distance to the others is least for the label nearest to their mean.
        totals = np.bincount(candidates, values)[candidates]
        self._others_mean = (totals - values)[tested] / (sizes[tested] - 1)
        self._counts = pd.Series(values).groupby([candidates, values]).size()

    def losses(self, labels: Floats) -> Floats:
        """For each of `candidates`: 1 where its rater beats the label, -1 for the reverse, or 0."""
        lead = self._fit(self._own) - self._fit(labels)
        scale = np.abs(self._own).max() if self._is_numeric else 1
        return np.where(np.abs(lead) <= TOLERANCE * scale, 0.0, np.sign(lead))

    def outcome(self, losses: Floats, margin: float) -> AltTestResult:
        own = [self._raters == rater for rater in range(self.raters)]
        p = np.array([_p_value(losses[rows], self._items[rows], margin) for rows in own])
        return AltTestResult(
            advantage=float(self._weights @ (losses <= 0)),
            replaced=tuple(benjamini_yekutieli(p, _FALSE_DISCOVERY_RATE).tolist()),
            unvaried=sum(np.ptp(losses[rows]) == 0 for rows in own),
        )

    def lead(self, losses: Floats, other: Floats) -> PointEstimate:
        """How much higher the advantage is with `losses` than with `other`."""
        gains = (losses <= 0).astype(float) - (other <= 0)
        centred = (
            gains - (np.bincount(self._raters, gains * self._weights) * self.raters)[self._raters]
        )
        variance = clustered_variance(centred * self._weights * len(gains), self._items)
        return PointEstimate(
            float(self._weights @ gains), variance**0.5, distinct_count(self._items)
        )

    @property
    def _weights(self) -> Floats:
        """Each rater counts alike."""
        weights: Floats = 1 / np.bincount(self._raters)[self._raters] / self.raters
        return weights

    def _fit(self, labels: Floats) -> Floats:
        if self._is_numeric:
            return -np.abs(labels - self._others_mean)
        asked = pd.MultiIndex.from_arrays([self.candidates, labels])
        equal = self._counts.reindex(asked, fill_value=0).to_numpy()
        return np.asarray(equal - (labels == self._own), dtype=float)


def _p_value(losses: Floats, items: Ints, margin: float) -> float:
    """Of a one-sided t test that the mean is below the margin."""
    mean, units = float(losses.mean()), distinct_count(items)
    variance = clustered_variance(losses - mean, items)
    if variance > TOLERANCE**2:
        return float(special.stdtr(units - 1, (mean - margin) / variance**0.5))
    # t is undefined. A mean of `margin` can give so many equal units with at most this chance.
    return ((1 - margin) / (1 - mean)) ** units if mean < margin else 1.0

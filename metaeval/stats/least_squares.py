"""Least squares with clustered errors."""

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.intervals import t_quantile
from metaeval.stats.sample import distinct_count


class ClusteredRegression:
    """Least squares with errors clustered by item, for many outcomes on one set of regressors.

    The errors are statsmodels', and the t tests have one degree of freedom less than there are
    items. Its `OLS` gives the same numbers, but importing that would slow a small study by a fifth.

    regressors: (k, n), of full rank. contrasts: (terms, k or fewer), of the first regressors.
    """

    def __init__(self, regressors: Floats, items: Ints, contrasts: Floats) -> None:
        self._regressors, self._items, self._clusters = regressors, items, distinct_count(items)
        self._contrasts = np.pad(contrasts, [(0, 0), (0, len(regressors) - contrasts.shape[1])])
        basis, triangle = np.linalg.qr(regressors.T)
        self._solver = np.linalg.solve(triangle, basis.T)

    def fit(self, outcome: Floats, confidence: float) -> Floats:
        """Effect, low, high and two-sided p of each contrast, shape (4, terms)."""
        from statsmodels.stats.sandwich_covariance import cov_cluster

        slopes = self._solver @ outcome
        influence = self._solver * (outcome - slopes @ self._regressors)
        covariance = cov_cluster((influence.T, self._contrasts), self._items)
        effects, errors = self._contrasts @ slopes, np.sqrt(covariance.diagonal().clip(min=0))
        margins = t_quantile(self._clusters, confidence) * errors
        p = 2 * special.stdtr(self._clusters - 1, -ratio(np.abs(effects), errors))
        return np.array([effects, effects - margins, effects + margins, p])

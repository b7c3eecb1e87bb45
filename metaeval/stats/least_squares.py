"""Least squares with clustered errors."""

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio


class ClusteredRegression:
    """Least squares with clustered errors, for many outcomes on one set of regressors.

    The errors are statsmodels'. Its `OLS` gives the same numbers, but importing that would slow a
    small study by a fifth. For design weights, multiply each row by the root of its weight.

    regressors: (k, n), of full rank. contrasts: (terms, k or fewer), of the first regressors.
    units: (terms,) the clusters that each rests on. Its t test has one degree of freedom less.
    """

    def __init__(self, regressors: Floats, clusters: Ints, contrasts: Floats, units: Ints) -> None:
        self._regressors, self._clusters, self._units = regressors, clusters, units
        self._contrasts = np.pad(contrasts, [(0, 0), (0, len(regressors) - contrasts.shape[1])])
        basis, triangle = np.linalg.qr(regressors.T)
        self._solver = np.linalg.solve(triangle, basis.T)

    def fit(self, outcome: Floats) -> tuple[Floats, Floats]:
        """The effect and the two-sided p of each contrast."""
        from statsmodels.stats.sandwich_covariance import cov_cluster

        slopes = self._solver @ outcome
        influence = self._solver * (outcome - slopes @ self._regressors)
        covariance = cov_cluster((influence.T, self._contrasts), self._clusters)
        effects, errors = self._contrasts @ slopes, np.sqrt(covariance.diagonal().clip(min=0))
        return effects, 2 * special.stdtr(self._units - 1, -ratio(np.abs(effects), errors))

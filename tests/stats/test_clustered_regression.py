import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from metaeval.stats.least_squares import ClusteredRegression


@pytest.mark.parametrize("seed", range(5))
def test_effects_and_p_equal_those_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    items = rng.integers(30, size=200) * 3  # Uneven, and with codes that do not occur.
    regressors, contrasts = rng.normal(size=(5, 200)), rng.normal(size=(3, 4))
    outcome = 0.1 * regressors.sum(axis=0) + rng.normal(size=90)[items] + rng.normal(size=200)

    fit = OLS(outcome, regressors.T, hasconst=False).fit(
        cov_type="cluster", cov_kwds={"groups": items}, use_t=True
    )
    test = fit.t_test(np.pad(contrasts, ((0, 0), (0, 1))))

    found = ClusteredRegression(regressors, items, contrasts, np.full(3, len(set(items)))).fit(
        outcome
    )
    np.testing.assert_allclose(found, [test.effect, test.pvalue], rtol=1e-9)

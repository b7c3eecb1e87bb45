import numpy as np
import pytest
from scipy import stats

from metaeval.stats.significance import concentration_p, difference_p


@pytest.mark.parametrize("whole_items", [False, True])
def test_rows_missing_by_chance_differ_at_the_nominal_rate(whole_items):
    rng, items = np.random.default_rng(0), np.repeat(np.arange(60), 5)

    def run():
        left_out = rng.random(60)[items] < 0.1 if whole_items else rng.random(300) < 0.1
        return difference_p(rng.normal(size=60)[items] + rng.normal(size=300), left_out, items)

    assert 0.03 < np.mean([run() < 0.05 for _ in range(1000)]) < 0.07


def test_concentration_is_fishers_exact_test_times_the_groups():
    groups, left_out = np.repeat([0, 1, 2], 20), np.isin(np.arange(60), [0, 1, 2, 3, 4, 30])
    expected = stats.fisher_exact([[5, 15], [1, 39]], alternative="greater").pvalue
    assert concentration_p(groups, left_out)[0] == pytest.approx(3 * expected)

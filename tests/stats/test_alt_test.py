import numpy as np
import pytest

from metaeval.stats.alt_test import AltTest
from metaeval.stats.sample import Sampling

ROWS = 60


def panel(values, copies=1, items=None, is_numeric=True, sampling=None):
    """`values` is (candidates, raters)."""
    values = np.repeat(values, copies, axis=0).astype(float)
    candidates, raters = np.indices(values.shape).reshape(2, -1)
    items = candidates if items is None else items
    sampling = (sampling or Sampling()).take(candidates)
    return AltTest(candidates, raters, values.ravel(), items, sampling, is_numeric)


def test_rows_of_one_item_are_no_further_evidence():
    rng = np.random.default_rng(3)
    values = rng.integers(1, 4, (ROWS, 1)) + rng.integers(3, size=(ROWS, 4))
    ratings, judge = values[:, :3], values[:, 3].astype(float)
    outcomes = []
    for copies, items in ((1, None), (20, np.arange(ROWS).repeat(60)), (20, None)):
        test = panel(ratings, copies, items)
        outcomes.append(test.outcome(test.losses(judge.repeat(copies)[test.candidates]), 0.2))
    once, clustered, independent = outcomes
    assert clustered.replaced == once.replaced
    assert independent.winning_rate > once.winning_rate


def test_a_row_with_a_weight_is_so_many_copies_in_one_document():
    rng = np.random.default_rng(4)
    values = rng.integers(1, 4, (ROWS, 1)) + rng.integers(3, size=(ROWS, 4))
    weights, found = rng.choice([1, 5], ROWS), []
    copied = Sampling(documents=np.arange(ROWS).repeat(weights))
    for copies, sampling in ((1, Sampling(weights=weights * 1.0)), (weights, copied)):
        test = panel(values[:, :3], copies, sampling=sampling)
        losses = test.losses(values[:, 3].repeat(copies)[test.candidates] * 1.0)
        lead, outcome = test.lead(losses, test.losses(0 * losses + 3)), test.outcome(losses, 0.3)
        found.append([lead.estimate, lead.se, lead.units, outcome.advantage, outcome.winning_rate])
    assert found[0] == pytest.approx(found[1])


def test_results_that_never_vary_need_no_t_test():
    test = panel(np.ones((ROWS, 3)), is_numeric=False)
    same, other = (test.outcome(test.losses(np.full(3 * ROWS, label)), 0.2) for label in (1.0, 2.0))
    assert (same.winning_rate, same.advantage, same.unvaried) == (1, 1, 3)
    assert (other.winning_rate, other.advantage, other.ahead) == (0, 0, 3)


def test_a_rater_needs_thirty_shared_rows():
    assert panel(np.ones((29, 3))).raters == panel(np.ones((ROWS, 1))).raters == 0

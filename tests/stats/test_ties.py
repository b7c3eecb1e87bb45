import itertools
from dataclasses import replace

import numpy as np
import pytest

from metaeval.stats.bootstrap import estimate
from metaeval.stats.formulas import sort_rows
from metaeval.stats.sample import Sample, compact_codes, snap_ties
from metaeval.stats.tie_calibration import fit_epsilon
from metaeval.stats.weights import Plan, item_folds
from tests.stats.samples import plain, random_sample


@pytest.mark.parametrize(
    ("a", "b", "tied"),
    [
        (0.1 + 0.2, 0.3, True),
        (1.000000000004, 1.0, True),
        (1.00000000001, 1.0, False),
        (9.99999999999, 9.99999999998, False),
        (np.nextafter(0.1234567890125, 0), np.nextafter(0.1234567890125, 1), True),
        (1e-16, 2e-16, False),
        (0.0, 1e-300, False),
        (0.0, -0.0, True),
        (-3e20 * (1 + 1e-15), -3e20, True),
    ],
)
def test_computed_values_tie_when_equal_to_twelve_significant_digits(a, b, tied):
    assert (len(set(snap_ties(np.array([a, b])))) == 1) == tied


def test_system_means_that_differ_by_float_noise_tie():
    scores = np.array([[0.1, 0.2, -0.3, 0, 0, 0, 0.1, 0.2, 0.3, 0.3, 0.2, 0.1]])
    systems = np.repeat(np.arange(4), 3)
    sample = Sample(scores, (systems // 2).astype(float), np.tile(np.arange(3), 4), systems)
    assert estimate(sample, "system", "pairwise_accuracy", Plan(0)).estimates[0] == 1


def accuracy_by_group(sample, groups, epsilon):
    parts = [groups == group for group in np.unique(groups)]
    x, y = sample.scores[0], sample.ratings
    return np.nanmean([plain("accuracy", x[rows], y[rows], epsilon=epsilon) for rows in parts])


def best_epsilon(sample, groups):
    same_group = groups[:, None] == groups
    candidates = np.unique(
        np.abs(sample.scores[0][:, None] - sample.scores[0])[same_group].round(9)
    )
    accuracies = np.array([accuracy_by_group(sample, groups, each + 1e-8) for each in candidates])
    return candidates[np.argmax(accuracies >= accuracies.max() - 1e-12)]


@pytest.mark.parametrize("seed", range(12))
def test_the_bounded_search_finds_what_trying_every_epsilon_finds(seed):
    sample = random_sample(
        seed, items=5, metrics=1, grades=2 + seed % 2, step=[0, 0.1, 1][seed % 3]
    )
    groups = compact_codes(sample.items) * (seed // 6)
    (rows,) = sort_rows(sample.scores, sample.ratings, groups, np.zeros_like(groups))
    expected = best_epsilon(sample, groups)
    for swept_pairs in (1, 20, 10_000):
        assert fit_epsilon(rows, swept_pairs) == pytest.approx(expected, abs=1e-8)


def test_held_out_accuracy_judges_each_half_by_the_epsilon_of_the_other():
    sample = random_sample(1, items=10, metrics=1, grades=2, step=0.1, missing=0)
    halves = [sample.take(np.flatnonzero(item_folds(sample.items, 2, 0) == f)) for f in (0, 1)]
    expected = [
        accuracy_by_group(judged, judged.items, best_epsilon(fitted, fitted.items) + 1e-8)
        for judged, fitted in (halves, halves[::-1])
    ]
    found = estimate(sample, "within_item", "held_out_accuracy", Plan(0))
    in_sample = estimate(sample, "within_item", "calibrated_accuracy", Plan(0))
    assert found.estimates[0] == pytest.approx(np.mean(expected))
    assert found.estimates[0] < in_sample.estimates[0]
    assert found.n[0] == 10


def test_chance_is_the_better_of_a_constant_and_a_coin():
    tied = random_sample(2, metrics=1, grades=2)
    tied = replace(tied, ratings=(np.arange(len(tied)) < 3).astype(float))
    constant = plain("accuracy", np.zeros(len(tied)), tied.ratings)
    assert estimate(tied, "pooled", "pairwise_accuracy", Plan(0)).chance == pytest.approx(constant)
    untied = random_sample(2, metrics=1, grades=0)
    assert estimate(untied, "pooled", "calibrated_accuracy", Plan(0)).chance == 0.5


def test_chance_for_average_precision_is_its_mean_over_all_orders():
    ratings = np.array([1.0, 1, 0, 0, 0])
    orders = np.array(list(itertools.permutations(range(5))), dtype=float)
    found = estimate(Sample(orders, ratings, np.arange(5)), "pooled", "average_precision", Plan(0))
    assert found.chance == pytest.approx(found.estimates.mean())

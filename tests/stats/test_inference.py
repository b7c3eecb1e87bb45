import itertools
from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from metaeval.stats.bootstrap import estimate
from metaeval.stats.estimates import first_place
from metaeval.stats.raters import krippendorff_alpha
from metaeval.stats.sample import Sample
from metaeval.stats.significance import adjust_p, fisher_p, permutation_p
from metaeval.stats.soft_accuracy import SoftAccuracy
from metaeval.stats.weights import Plan
from tests.stats.samples import random_sample


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(3))
def test_alpha_matches_the_krippendorff_package(scale, seed):
    rng = np.random.default_rng(seed)
    matrix = np.rint(rng.normal(size=30) + rng.normal(size=(4, 30))) ** 3
    matrix[rng.random(matrix.shape) < 0.45] = np.nan
    raters, units = np.nonzero(~np.isnan(matrix))
    expected = krippendorff.alpha(matrix, level_of_measurement=scale)
    assert krippendorff_alpha(matrix[raters, units], units, scale) == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize(
    ("level", "swap"),
    [("pooled", "items"), ("pooled", "crossed"), ("within_item", "systems"), ("system", "items")],
)
def test_permutation_p_approaches_the_p_of_all_swaps(level, swap):
    sample = random_sample(2, systems=4, items=4, grades=0, step=0, missing=0)
    sample.scores[0] += sample.ratings
    standard = np.array([(x - x.mean()) / x.std() for x in sample.scores])
    patterns, none = np.array(list(itertools.product([0, 1], repeat=4))), np.zeros((1, 4), int)
    gaps = []
    for items in none if swap == "systems" else patterns:
        for systems in none if swap == "items" else patterns[:8]:
            swapped = np.where(
                items[sample.items] ^ systems[sample.systems], standard[::-1], standard
            )
            found = estimate(replace(sample, scores=swapped), level, "pearson", Plan(0))
            gaps.append(abs(found.differences.estimates[0]))
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-12)
    rescaled = replace(sample, scores=sample.scores * [[100], [1]])
    p = permutation_p(rescaled, level, ["pearson"], swap, Plan(4000))["pearson"]
    assert exact < 1
    assert p == pytest.approx(exact, abs=0.025)


def test_a_counted_p_has_a_floor_and_the_t_test_has_none():
    sample = random_sample(2, items=60, grades=0, step=0)
    sample.scores[1] *= -1
    assert permutation_p(sample, "pooled", ["kendall"], "items", Plan(99))["kendall"] == 0.01
    assert estimate(sample, "pooled", "kendall", Plan(99)).differences.p_values()[0] < 1e-10


def test_the_interval_of_a_difference_ends_where_its_test_rejects():
    pairs = estimate(random_sample(3, items=20), "pooled", "spearman", Plan(200)).differences
    low, high = pairs.interval(1 - pairs.p_values()[0])
    assert min(abs(low[0]), abs(high[0])) == pytest.approx(0, abs=1e-9)


def test_fisher_compares_correlations_as_if_independent():
    # z = (artanh 0.5 - artanh 0.3) / sqrt(2 / 100) = 1.6955.
    p = fisher_p("pearson", np.array([0.5]), np.array([0.3]), np.array([103]))
    assert p[0] == pytest.approx(0.08997, abs=1e-5)


def test_corrections_skip_undefined_p_values():
    p = np.array([0.01, np.nan, 0.04, 0.03])
    np.testing.assert_allclose(adjust_p(p, "holm"), [0.03, np.nan, 0.06, 0.06])
    np.testing.assert_allclose(adjust_p(p, "benjamini_hochberg"), [0.03, np.nan, 0.04, 0.04])


def test_holm_equals_that_of_statsmodels():
    p = (np.random.default_rng(0).random(60) ** 6).round(4)
    assert len(set(p)) < len(p)
    np.testing.assert_allclose(adjust_p(p, "holm"), multipletests(p, method="holm")[1])


def test_equal_leaders_share_a_draw_and_undefined_draws_do_not_count():
    draws = np.array([[0.5, 0.4, np.nan, np.nan], [0.5, 0.1, np.nan, 0.2]])
    np.testing.assert_allclose(first_place(draws), [0.5, 0.5])


@pytest.mark.parametrize("coefficient", ["spearman", "kendall", "pairwise_accuracy"])
def test_a_faultless_ranking_of_five_systems_promises_little(coefficient):
    systems, items = np.divmod(np.arange(250), 50)
    sample = Sample(systems[None] * 1.0, systems * 1.0, items, systems)
    low, high = estimate(sample, "system", coefficient, Plan(200)).interval(0.95)
    assert (low[0] < 0.6, high[0]) == (True, 1)


def test_unanimous_items_get_the_exact_binomial_interval():
    items = np.repeat(np.arange(12), 2)
    sample = Sample(np.arange(24.0)[None], np.arange(24.0), items)
    low, high = estimate(sample, "within_item", "pairwise_accuracy", Plan(50)).interval(0.95)
    assert (low[0], high[0]) == pytest.approx((0.025 ** (1 / 12), 1))


def test_soft_accuracy_tests_each_pair_of_systems_on_the_items_they_share():
    sample = random_sample(4, systems=3, items=12, metrics=1, missing=0.25)
    expected = []
    for line in (sample.ratings, sample.scores[0]):
        cells = np.full((3, 12), np.nan)
        cells[sample.systems, sample.items] = line
        gaps = [np.nan_to_num(a - b) for a, b in itertools.combinations(cells, 2)]
        signs = np.array(list(itertools.product([-1, 1], repeat=12)))
        expected.append([np.mean(signs @ each >= each.sum()) for each in gaps])
    found = SoftAccuracy(sample, seed=0, permutations=40_000).p_values
    np.testing.assert_allclose(found, expected, atol=0.01)

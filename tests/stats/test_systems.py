"""The system level's interval, test and ceiling; strengths from votes; raters' offsets."""

import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.api import GLM, families

from metaeval.stats.bootstrap import estimate
from metaeval.stats.bradley_terry import Meetings
from metaeval.stats.intervals import fisher_interval
from metaeval.stats.raters import noise_ceilings, rater_exposure, rater_offsets
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan, ones

pytestmark = pytest.mark.filterwarnings("error")


def of_systems(scores, ratings, coefficient="pearson"):
    systems = np.arange(len(ratings))
    sample = Sample(np.atleast_2d(scores), ratings, systems, systems)
    return estimate(sample, "system", coefficient, Plan(20))


def test_evenly_spread_systems_get_fishers_interval_and_an_outlier_widens_it():
    ratings = np.linspace(-1, 1, 16)
    scores = ratings + np.tile([0.8, -0.8], 8)
    margin = np.arcsinh(stats.t.ppf(0.975, 14) / np.sqrt(14))  # Nearly 1.96 / sqrt(13).
    expected = np.tanh(np.arctanh(stats.pearsonr(scores, ratings)[0]) + np.array([-margin, margin]))
    assert np.ravel(of_systems(scores, ratings).interval(0.95)) == pytest.approx(expected)
    ordinary = stats.pearsonr(scores[1:], ratings[1:])[0]
    scores[0] = ratings[0] = -12
    assert stats.pearsonr(scores, ratings).confidence_interval().low > ordinary
    assert of_systems(scores, ratings).interval(0.95)[0] < ordinary


@pytest.mark.parametrize(("name", "peer"), [("pearson", "pearsonr"), ("kendall", "kendalltau")])
@pytest.mark.parametrize("seed", range(2))
def test_the_default_test_follows_from_all_swaps_of_systems(name, peer, seed):
    rng = np.random.default_rng(seed)
    ratings = rng.normal(size=7)
    scores = ratings + rng.normal(size=(2, 7)) * [[0.3], [2]]
    scores -= np.median(scores, axis=1, keepdims=True)
    scores /= np.abs(scores).mean(axis=1, keepdims=True)
    swaps = np.array(list(itertools.product([False, True], repeat=7)))
    values = np.array([getattr(stats, peer)(np.where(s, *scores), ratings)[0] for s in swaps])
    gaps = np.abs(values - values[::-1])
    by_normal = 2 * stats.norm.sf(gaps[0] / np.sqrt(np.mean(gaps**2)))
    by_count = np.mean(gaps >= gaps[0] - 1e-9) * 7 / 6
    (p,) = of_systems(scores * [[100], [1]], ratings, name).differences.p_values()
    assert p == pytest.approx(min(by_normal, by_count))


@pytest.mark.parametrize("name", ["pearson", "kendall"])
def test_the_interval_spans_the_one_without_a_far_off_system(name):
    ratings, noise = np.random.default_rng(3).normal(size=(2, 8))
    scores = ratings + noise
    scores[0] = ratings[0] = -9
    without = of_systems(scores[1:], ratings[1:], name)
    low = fisher_interval(name, without.estimates, np.array([7]), 0.95)[0]
    assert of_systems(scores, ratings, name).interval(0.95)[0] <= low


def test_a_perfect_correlation_has_no_lower_interval_than_a_nearly_perfect_one():
    ratings, noise = np.random.default_rng(0).normal(size=(2, 8))
    low, _ = of_systems([ratings, ratings + noise / 20], ratings).interval(0.95)
    assert 1 > low[0] > low[1] > 0.9


def test_among_many_systems_the_p_value_has_no_floor():
    ratings, noise = np.random.default_rng(0).normal(size=(2, 300))
    assert of_systems([ratings, noise], ratings).differences.p_values()[0] < 1e-10


def test_the_noise_ceiling_is_the_agreement_of_true_and_rated_means():
    rng = np.random.default_rng(0)
    systems, items = np.indices((200, 20)).reshape(2, -1)
    true = rng.normal(0, 0.25, 200)
    ratings = true[systems] + rng.normal(0, 3, 20)[items] + rng.normal(size=4000)
    sample = Sample(np.empty((0, 4000)), ratings, items, systems)
    expected = 0.25 / np.sqrt(0.25**2 + 1 / 20)
    ceilings = noise_ceilings(sample, ["pearson"], 0, None)
    assert ceilings["pearson"] == pytest.approx(expected, abs=0.06)


def test_strengths_match_a_logistic_regression_and_a_weight_repeats_a_vote():
    rng = np.random.default_rng(0)
    first, second = rng.integers(6, size=(2, 400))
    outcomes = np.sign(np.rint(first - second + rng.normal(0, 4, 400)))
    weights = np.column_stack([np.ones(400), rng.poisson(1, 400)]).astype(np.uint16)
    found = Meetings(first, second, outcomes[None], np.arange(400), 6).strengths(weights)[0]
    design = (np.eye(6)[first] - np.eye(6)[second])[:, 1:]
    for strengths, counts in zip(found.T, weights.T * (first != second), strict=True):
        wins = (1 + outcomes / (1 + 6 / counts.sum())) / 2  # The tied vote that each system gets.
        fit = GLM(wins, design, families.Binomial(), freq_weights=counts).fit()
        np.testing.assert_allclose(strengths[1:] - strengths[0], fit.params, atol=1e-5)


def test_an_unbeaten_system_has_a_finite_strength_and_one_that_met_nobody_has_none():
    first, second = np.repeat([[0, 1], [1, 2]], 50, axis=1)
    meetings = Meetings(first, second, np.ones((1, 100)), np.zeros(100, np.int64), 4)
    strengths = meetings.strengths(ones(1))[0, :, 0]
    assert 10 > strengths[0] > strengths[1] > strengths[2]
    assert np.isnan(strengths[3])


def test_offsets_match_least_squares_and_average_zero_in_each_linked_group():
    rng = np.random.default_rng(0)
    candidates = np.repeat(np.arange(60), 2)
    raters = rng.integers(5, size=120) + 5 * (candidates >= 30)
    values = rng.normal(size=120) + raters
    offsets = rater_offsets(values, candidates, raters)
    design = np.hstack([np.eye(10)[raters], np.eye(60)[candidates]])
    expected = np.linalg.lstsq(design, values)[0][raters].reshape(2, 60)
    expected -= expected.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(offsets[raters], expected.ravel(), atol=1e-9)


def test_exposure_is_zero_for_one_panel_or_a_random_crowd_and_large_for_nested_raters():
    systems, turns = np.indices((10, 300)).reshape(2, -1)
    assert not rater_exposure(systems, turns % 3).any()
    assert not rater_exposure(systems, np.random.default_rng(0).integers(200, size=3000)).any()
    nested = rater_exposure(systems, systems * 3 + turns % 3)
    assert nested == pytest.approx(np.sqrt(1 / 3 - 1 / 30), abs=0.01)

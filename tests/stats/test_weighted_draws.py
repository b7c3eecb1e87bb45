"""Each draw equals the plain coefficient on rows that are written out as often as drawn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from metaeval.stats import formulas
from metaeval.stats.bootstrap import estimate, estimate_all
from metaeval.stats.names import CORRELATIONS
from metaeval.stats.sample import CorpusCounts, Sample
from metaeval.stats.weights import Block, Design, Plan
from tests.stats.samples import plain, random_sample

LEVELS = ("pooled", "within_item", "within_system", "system")
NAMES = (*CORRELATIONS, "tau_like", "pairwise_accuracy", "calibrated_accuracy")
DRAWS = 3


def weights_by_row(sample, resample, draw):
    design = Design(sample, resample)
    drawn = design.draw(0, Block(0, DRAWS))
    return {
        factor: drawn[factor][codes, draw].astype(int) for factor, codes in design.codes.items()
    }


def written_out(sample, metric, level, name, weights, **settings):
    x, y, once = sample.scores[metric], sample.ratings, np.ones(len(sample), dtype=int)
    factor = {"pooled": None, "within_item": "items"}.get(level, "systems")
    labels = getattr(sample, factor) if factor else once
    inside = np.prod([once, *(w for each, w in weights.items() if each != factor)], axis=0)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    times = [weights.get(factor, once)[group[0]] for group in groups]
    groups = [np.repeat(group, inside[group]) for group in groups]
    if level == "system":
        drawn = [at for at in np.repeat(np.arange(len(groups)), times) if len(groups[at])]
        x, y = (np.array([side[groups[at]].mean() for at in drawn]).round(10) for side in (x, y))
        return plain(name, x, y, drawn, **settings)
    values = np.array([plain(name, x[rows], y[rows], rows, **settings) for rows in groups])
    if name == "tau_like":
        times = times * np.array([(y[rows] - y[rows, None] >= 1).sum() for rows in groups])
    times = np.where(np.isnan(values), 0, times)
    return np.nansum(values * times) / times.sum() if times.any() else np.nan


def check_draws(sample, level, resample, names):
    found = estimate_all(sample, level, names, Plan(DRAWS, 0, resample), threshold=1.0)
    for name in names:
        epsilon = found[name].settings.get("epsilon", [0.0])[0] + 1e-9
        expected = [
            written_out(sample, 0, level, name, weights, epsilon=epsilon)
            for weights in [{}, *(weights_by_row(sample, resample, draw) for draw in range(DRAWS))]
        ]
        actual = [found[name].estimates[0], *found[name].draws[0]]
        np.testing.assert_allclose(actual, expected, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("resample", ["items", "systems", "both", "rows"])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("grades", "step"), [(3, 0.5), (0, 0)])
def test_draws_equal_plain_coefficients(level, resample, grades, step):
    seed = LEVELS.index(level) + len(resample)
    check_draws(random_sample(seed, grades=grades, step=step), level, resample, NAMES)


@pytest.mark.parametrize("resample", ["items", "both"])
@pytest.mark.parametrize("level", LEVELS[:3])
def test_classifier_draws_equal_scikit_learn(level, resample):
    check_draws(random_sample(1, grades=2), level, resample, ("auc", "average_precision"))


@pytest.mark.parametrize("level", LEVELS[:3])
def test_merging_identical_rows_changes_nothing(level):
    sample = random_sample(2, grades=2, step=2)
    check_draws(sample.take(np.tile(np.arange(len(sample)), 2)), level, "items", NAMES)


@pytest.mark.parametrize("level", LEVELS)
def test_counting_pairs_in_bands_changes_nothing(level, monkeypatch):
    monkeypatch.setattr(formulas, "MOST_GRADES_AT_ONCE", 2)
    sample = random_sample(3, systems=7, items=9, grades=0)
    check_draws(replace(sample, ratings=np.rint(sample.ratings * 4) / 4), level, "both", NAMES)


def test_many_distinct_ratings_match_scipy():
    sample = random_sample(4, systems=10, items=800, metrics=1, grades=0, step=0.01)
    assert len(sample) > formulas.MOST_GRADES_AT_ONCE
    rows = np.repeat(np.arange(len(sample)), weights_by_row(sample, "items", 0)["items"])
    found = estimate_all(sample, "pooled", ["kendall", "spearman"], Plan(DRAWS))
    x, y = sample.scores[0, rows], sample.ratings[rows]
    assert found["kendall"].draws[0, 0] == pytest.approx(stats.kendalltau(x, y)[0], abs=1e-12)
    assert found["spearman"].draws[0, 0] == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-12)


def test_corpus_scores_are_computed_from_the_counts_of_each_draw():
    sample = random_sample(5, systems=6, metrics=1, missing=0)
    counts = np.random.default_rng(5).integers(1, 30, (len(sample), 2)).astype(float)
    corpus = replace(
        sample, corpora={0: CorpusCounts(counts, lambda sums: sums[:, 0] / sums[:, 1])}
    )
    found = estimate(corpus, "system", "pearson", Plan(DRAWS, resample="items"))
    for draw in range(DRAWS):
        weights = weights_by_row(sample, "items", draw)["items"]
        top, bottom, rating = (
            np.bincount(sample.systems, weights * column) for column in (*counts.T, sample.ratings)
        )
        assert found.draws[0, draw] == pytest.approx(stats.pearsonr(top / bottom, rating)[0])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_pearson_keeps_its_digits_at_any_scale(scale):
    sample = random_sample(6, step=0)
    scaled = replace(sample, scores=sample.scores * scale, ratings=sample.ratings + 1e6)
    for level in LEVELS:
        usual, extreme = (estimate(each, level, "pearson", Plan(5)) for each in (sample, scaled))
        np.testing.assert_allclose(extreme.draws, usual.draws, atol=1e-7)


def test_tiny_scores_keep_their_digits_in_draws_without_the_large_one():
    scores, ratings = np.array([0.5, 1e-12, 3e-12, 2e-12, 7e-12]), np.array([5.0, 1, 2, 4, 3])
    sample = Sample(scores[None], ratings, np.arange(5))
    weights = Design(sample, "items").draw(0, Block(0, 30))["items"].astype(int)
    expected = [plain("pearson", scores.repeat(w), ratings.repeat(w)) for w in weights.T]
    assert (weights[0] == 0).any()
    np.testing.assert_allclose(estimate(sample, "pooled", "pearson", Plan(30)).draws[0], expected)


@pytest.mark.parametrize("level", LEVELS)
def test_one_seed_gives_one_result_whatever_else_is_asked(level):
    sample = random_sample(7, metrics=3)
    alone = estimate(replace(sample, scores=sample.scores[:1]), level, "kendall", Plan(600, 3))
    together = estimate_all(sample, level, NAMES, Plan(600, 3, workers=4))["kendall"]
    np.testing.assert_array_equal(alone.draws[0], together.draws[0])
    other_seed = estimate(sample, level, "kendall", Plan(600, 4))
    assert not np.array_equal(other_seed.draws, together.draws, equal_nan=True)


def test_a_difference_uses_the_groups_on_which_both_metrics_are_defined():
    sample = random_sample(8, items=12, grades=0, step=0, missing=0)
    sample.scores[0, sample.items < 2] = 1
    sample.scores[1, sample.items > 8] = 1
    found = estimate(sample, "within_item", "kendall", Plan(DRAWS))
    shared = np.flatnonzero((sample.items >= 2) & (sample.items <= 8))

    def gap(weights):
        kept = {factor: each[shared] for factor, each in weights.items()}
        values = [
            written_out(sample.take(shared), m, "within_item", "kendall", kept) for m in (0, 1)
        ]
        return values[0] - values[1]

    draws = [gap(weights_by_row(sample, "items", draw)) for draw in range(DRAWS)]
    assert (found.n.tolist(), found.differences.n.tolist()) == ([10, 9], [7])
    assert found.differences.estimates[0] == pytest.approx(gap({}))
    assert found.differences.se[0] == pytest.approx(np.std(draws, ddof=1) * np.sqrt(7 / 6))

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from metaeval.stats.bootstrap import estimate
from metaeval.stats.sample import CorpusCounts, Sample, Sampling
from metaeval.stats.selection import selection_p
from metaeval.stats.weights import Block, Design, Plan, item_folds

NO_DRAWS = Plan(draws=0)
CELLS = [
    (level, name)
    for level in ("pooled", "within_item", "within_system", "system")
    for name in ("pearson", "spearman", "kendall", "kendall_c", "tau_like")
]


def grid(items=40, systems=6, seed=0):
    rng = np.random.default_rng(seed)
    item, system = np.divmod(np.arange(items * systems), systems)
    quality = rng.normal(size=len(item)) + system / 5
    scores = (quality + rng.normal(size=(2, len(item)))).round(1)
    return Sample(scores, np.rint(quality), item, system)


@pytest.mark.parametrize(("level", "name"), CELLS)
def test_a_design_weight_counts_as_that_many_copies_of_the_item(level, name):
    sample = grid()
    copies = 1 + sample.items % 3
    rows = np.repeat(np.arange(len(sample)), copies)
    copy = np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
    repeated = replace(sample.take(rows), items=sample.items[rows] * 3 + copy)
    weighted = replace(sample, sampling=Sampling(weights=copies * 2.5))
    assert estimate(weighted, level, name, NO_DRAWS).estimates == pytest.approx(
        estimate(repeated, level, name, NO_DRAWS).estimates, abs=1e-5
    )


def test_weighted_accuracy_weighs_a_pair_by_both_its_rows():
    sample = grid(items=10)
    weights = np.random.default_rng(1).choice([1.0, 7.3], len(sample))
    a, b = np.triu_indices(len(sample), 1)
    signs = [np.sign(each[a] - each[b]) for each in (sample.scores[0], sample.ratings)]
    expected = np.average(signs[0] == signs[1], weights=weights[a] * weights[b])
    weighted = replace(sample, sampling=Sampling(weights=weights))
    found = estimate(weighted, "pooled", "pairwise_accuracy", NO_DRAWS).estimates[0]
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_corpus_score_is_taken_from_weighted_counts():
    sample = grid()
    rng = np.random.default_rng(2)
    counts, weights = rng.random((len(sample), 2)) + 0.1, 1.0 + 4 * (sample.items < 8)
    corpus = CorpusCounts(counts, lambda sums: sums[:, 0] / sums[:, 1])
    weighted = replace(sample, corpora={0: corpus}, sampling=Sampling(weights=weights))
    hits, totals, ratings = (
        np.bincount(sample.systems, weights * each) for each in (*counts.T, sample.ratings)
    )
    found = estimate(weighted, "system", "pearson", NO_DRAWS).estimates[0]
    assert found == pytest.approx(stats.pearsonr(hits / totals, ratings)[0])


@pytest.mark.parametrize("level", ["pooled", "within_item", "within_system"])
def test_one_item_a_document_changes_nothing(level):
    sample = grid()
    plain = estimate(sample, level, "kendall", Plan(draws=64))
    own = estimate(replace(sample, sampling=Sampling(sample.items)), level, "kendall", Plan(64))
    assert np.array_equal(own.interval(0.95), plain.interval(0.95))


@pytest.mark.parametrize("level", ["pooled", "within_item", "within_system"])
def test_copies_of_an_item_in_its_document_add_no_precision(level):
    sample = grid()
    rows = np.tile(np.arange(len(sample)), 5)
    items = sample.items[rows] * 5 + np.arange(len(rows)) // len(sample)
    copied = replace(sample.take(rows), items=items, sampling=Sampling(sample.items[rows]))
    found, plain = (estimate(each, level, "pearson", Plan(draws=64)) for each in (copied, sample))
    assert np.array(found.interval(0.95)) == pytest.approx(np.array(plain.interval(0.95)))


def test_folds_keep_a_document_whole():
    documents = np.arange(60) // 6
    assert (np.ptp(item_folds(documents, 3, seed=0).reshape(10, 6), axis=1) == 0).all()


def test_a_stratum_varies_in_size_as_the_outputs_that_it_stands_for_would():
    weights = np.repeat([100.0, 1.0], 100)
    sample = Sample(np.empty((0, 200)), np.zeros(200), np.arange(200), None)
    design = Design(replace(sample, sampling=Sampling(weights=weights)), "items")
    sizes = design.draw(0, Block(0, 2000))["items"].reshape(2, 100, -1).sum(axis=1)
    assert sizes.mean(axis=1) == pytest.approx([100, 100], rel=0.01)
    assert sizes.std(axis=1) == pytest.approx([1, 10], rel=0.15)


@pytest.mark.parametrize("whole_items", [False, True])
@pytest.mark.parametrize("is_rare", [False, True])
def test_a_random_sample_is_seldom_doubted(whole_items, is_rare):
    rng, (items, systems) = np.random.default_rng(0), np.divmod(np.arange(1200), 4)

    def p():
        values = rng.normal(size=300)[items] + rng.normal(0, 0.5, 1200)
        chosen = (rng.random(300)[items] if whole_items else rng.random(1200)) < 0.1
        values = (values > 2.3).astype(float) if is_rare else values
        return selection_p(values, chosen, systems, [items], systems)

    doubted = sum(p() < 0.05 for _ in range(150))
    assert stats.binomtest(doubted, 150, 0.05, alternative="greater").pvalue > 0.05


def test_whole_items_of_large_documents_are_seldom_doubted():
    rng, (items, systems) = np.random.default_rng(0), np.divmod(np.arange(1200), 12)

    def p():
        values, chosen = rng.normal(size=100)[items], rng.random(100)[items] < 0.3
        return selection_p(values, chosen, systems, [items, items // 25])

    assert sum(p() < 0.001 for _ in range(60)) == 0


@pytest.mark.parametrize(
    "wanted", [lambda x: x > 0, lambda x: np.abs(x) > 1, lambda x: np.abs(x) < 0.5]
)
def test_rows_picked_by_their_value_are_found(wanted):
    rng, rows = np.random.default_rng(0), np.arange(2000)
    values = rng.normal(size=2000)
    chosen = wanted(values) & (rng.random(2000) < 0.15)
    assert selection_p(values, chosen, np.zeros_like(rows), [rows]) < 1e-6

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

from metaeval.analyses.alignment import align
from metaeval.analyses.options import AgreementOptions
from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from tests.analyses.agreement.studies import agreement, only, rated, said, scored, simulated

NAN = np.nan


@dataclass(frozen=True)
class Rate(Metric):
    """Errors over words, as a corpus score."""

    about = None
    has_corpus_score = True

    def count(self, batch, fitted):
        raise NotImplementedError

    def corpus_score(self, counts):
        return counts[:, 0] / np.where(counts[:, 1] > 0, counts[:, 1], NAN)


def aligned(dataset, scores, **options):
    (one,) = align(dataset, scores, AgreementOptions(**options))
    return one


@pytest.mark.parametrize(
    ("pool", "candidates", "ratings"),
    [("mean", [0, 2], [3, 2]), ("median", [0, 2], [2, 2]), ("each", [0, 0, 0, 2], [1, 2, 6, 2])],
)
def test_ratings_are_pooled_and_unrated_candidates_counted(pool, candidates, ratings):
    dataset = rated([0, 0, 1], None, [[1, 2, 6], [NAN] * 3, [NAN, 2, NAN]])
    found = aligned(dataset, scored(m=[1, 2, 3]), pool=pool)
    assert (found.candidates.tolist(), found.ratings.tolist()) == (candidates, ratings)
    assert "given to 1 of" in said(found.notes)["unrated_candidates"]


def test_standardising_removes_each_raters_level_and_spread():
    dataset = rated(
        range(5),
        None,
        [[1, NAN, NAN], [2, NAN, NAN], [NAN, 50, NAN], [NAN, 90, NAN], [NAN, NAN, 7]],
        ids=True,
    )
    found = aligned(dataset, scored(m=range(5)), pool="z")
    assert found.ratings.tolist() == [-1, 1, -1, 1, 0]
    assert "1 of 3 raters never varied" in found.notes[0]


def test_standardising_needs_rater_ids():
    with pytest.raises(InputError, match="--rater"):
        aligned(*simulated(), pool="z")


def test_pooled_means_that_differ_by_float_noise_tie():
    dataset = rated(range(4), None, [[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.1, 0.2, -0.3], [0, 0, 0]])
    assert len(set(aligned(dataset, scored(m=range(4))).ratings)) == 2


def test_lower_is_better_is_turned_once_and_systems_keep_raw_values():
    dataset, scores = simulated()
    flipped = replace(
        dataset,
        ratings=dataset.ratings.assign(value=6 - dataset.ratings["value"]),
        lower_is_better=frozenset({"quality"}),
    )
    errors = [Scores("good", -scores[0].values, higher_is_better=False), scores[1]]
    usual, turned = agreement(dataset, scores), agreement(flipped, errors)
    for column in ("estimate", "low", "high"):
        np.testing.assert_allclose(
            *(each.tables["correlations"][column] for each in (usual, turned))
        )
    a, b = (only(each.tables["systems"], system="s2", metric="good") for each in (usual, turned))
    assert (b.score, b.rating) == pytest.approx((-a.score, 6 - a.rating))
    assert (b.score_rank, b.rating_rank) == (a.score_rank, a.rating_rank)
    assert {"scores_flipped", "ratings_flipped"} <= set(said(turned.notes))


def test_on_common_rows_what_one_metric_cannot_score_is_left_out_for_all():
    dataset, scores = simulated()
    scores[1].values[:2] = NAN, np.inf
    tables = agreement(dataset, scores, levels="pooled", coefficients="pearson", missing="common")
    row = only(tables.tables["correlations"], metric="good")
    expected = stats.pearsonr(scores[0].values[2:], dataset.ratings["value"][2:])[0]
    assert (row.estimate, row.n) == (pytest.approx(expected), 178)
    assert "(poor: 2)" in said(tables.notes)["scores_missing"]


def test_a_metric_that_scores_nothing_leaves_the_others_alone():
    dataset, scores = simulated()
    table = agreement(dataset, scores + scored(empty=[NAN] * 180)).tables["correlations"]
    empty = table["metric"] == "empty"
    assert (
        table[~empty]
        .reset_index(drop=True)
        .equals(agreement(dataset, scores).tables["correlations"])
    )
    assert table[empty]["estimate"].isna().all()
    assert (table[empty]["note"] != "").all()


@pytest.mark.parametrize("pool", ["mean", "each"])
@pytest.mark.parametrize("unscored", [slice(None), slice(0, 7)])
def test_corpus_scores_use_the_counts_of_rows_that_have_no_score(unscored, pool):
    dataset, scores = simulated(raters=3)
    dataset = replace(dataset, ratings=dataset.ratings.drop([0, 1, 5]).reset_index(drop=True))
    counts = np.random.default_rng(0).integers(1, 20, (180, 2)).astype(float)
    values = counts[:, 0] / counts[:, 1]
    values[unscored] = NAN
    rate = Scores("rate", values, higher_is_better=False, metric=Rate(), counts=counts)
    frames = agreement(dataset, [*scores, rate], pool=pool, coefficients="pearson").tables
    errors, words = counts.reshape(6, 30, 2).sum(axis=1).T
    means = dataset.ratings.groupby("candidate")["value"].mean().to_numpy().reshape(6, 30).mean(1)
    row = only(frames["correlations"], metric="rate", level="system")
    assert row.estimate == pytest.approx(stats.pearsonr(-errors / words, means)[0])
    assert (row.low < row.estimate < row.high, row.pool) == (True, "mean")
    np.testing.assert_allclose(frames["systems"].query("metric == 'rate'")["score"], errors / words)


def test_a_system_without_a_corpus_score_is_left_out_for_all_and_counted():
    dataset, scores = simulated()
    counts = np.random.default_rng(0).integers(1, 20, (180, 2)).astype(float)
    counts[:30] = 0
    rate = Scores("rate", np.full(180, NAN), metric=Rate(), counts=counts)
    table = agreement(dataset, [*scores, rate], levels="system").tables["correlations"]
    assert set(table["n"]) == {5}
    assert table["note"].str.contains("1 of 6 systems").all()

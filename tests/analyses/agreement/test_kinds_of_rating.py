"""Several raters, accept-or-reject ratings, and votes."""

from dataclasses import replace
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import metaeval
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.weights import item_folds
from tests.analyses.agreement.studies import (
    agreement,
    candidates_of,
    only,
    rated,
    said,
    scored,
    simulated,
)

pytestmark = pytest.mark.filterwarnings("error")
POOLED_PEARSON = {"levels": "pooled", "coefficients": "pearson"}


def test_alpha_and_the_ceiling_set_each_rater_against_the_others():
    dataset, scores = simulated(raters=3, ids=True)
    panel = dataset.ratings["value"].to_numpy().reshape(-1, 3).T
    frames = agreement(dataset, scores, **POOLED_PEARSON).tables
    others = (panel.sum(axis=0) - panel) / 2
    for metric, sides in [("raters", panel), ("good", [scores[0].values] * 3)]:
        expected = np.mean([stats.pearsonr(*pair)[0] for pair in zip(sides, others, strict=True)])
        row = only(frames["ceilings"], metric=metric)
        assert (row.estimate, row.n) == (pytest.approx(expected), 180)
        assert row.low < row.estimate < row.high
    row = frames["raters"].iloc[0]
    assert row.alpha_interval == pytest.approx(krippendorff.alpha(panel))
    assert (row.candidates, row.ratings, row.raters) == (180, 540, 3)


def test_a_column_called_raters_does_not_replace_the_ceiling():
    dataset, (good, _) = simulated(raters=2, ids=True)
    plain, named = (
        agreement(dataset, scored(**{name: good.values}), **POOLED_PEARSON).tables["ceilings"]
        for name in ("m", "raters")
    )
    assert named["metric"].tolist() == ["raters", "raters (metric)"]
    assert named.drop(columns="metric").equals(plain.drop(columns="metric"))


def test_ratings_stored_in_order_of_value_do_not_raise_the_ceiling():
    rng = np.random.default_rng(0)
    dataset = rated(range(2000), None, np.sort(rng.integers(4, size=(2000, 3)), axis=1))
    frames = agreement(dataset, scored(m=rng.random(2000)), **POOLED_PEARSON).tables
    assert abs(only(frames["ceilings"], metric="raters").estimate) < 0.05


def test_one_rating_a_candidate_gives_no_ceiling():
    frames = agreement(*simulated()).tables
    assert frames["ceilings"].empty
    assert frames["raters"]["note"][0].code == "no_second_rater"


def test_a_rater_who_rates_twice_is_not_two_raters():
    dataset, scores = simulated(raters=2, ids=True)
    frames = agreement(replace(dataset, ratings=dataset.ratings.assign(rater="r")), scores).tables
    assert frames["ceilings"].empty
    assert np.isnan(frames["raters"]["alpha_interval"][0])
    assert "Left out: 180 repeats" in frames["raters"]["note"][0]


@pytest.fixture
def verdicts():
    rng = np.random.default_rng(1)
    accepted = rng.random(600) < 0.4
    return np.arange(600) // 3, accepted, np.round(accepted + rng.normal(size=600), 1)


def test_classifier_figures_and_curves_match_scikit_learn(verdicts):
    items, accepted, values = verdicts
    frames = agreement(rated(items, None, 1 + 4 * accepted), scored(m=values)).tables
    auc, precision = (
        only(frames["correlations"], level="pooled", coefficient=name)
        for name in ("auc", "average_precision")
    )
    assert (auc.estimate, auc.chance) == pytest.approx((sk.roc_auc_score(accepted, values), 0.5))
    assert precision.estimate == pytest.approx(sk.average_precision_score(accepted, values))
    assert accepted.mean() < precision.chance < accepted.mean() + 0.01
    roc = np.array(sk.roc_curve(accepted, values, drop_intermediate=False))[:, 1:]
    np.testing.assert_allclose(
        frames["curves"][["false_positive_rate", "recall", "threshold"]].T, roc
    )
    precisions = sk.precision_recall_curve(accepted, values)[0][-2::-1]
    np.testing.assert_allclose(frames["curves"]["precision"], precisions)


@pytest.mark.parametrize(("beta", "sign"), [(1, 1), (0.5, -1)])
def test_the_threshold_is_judged_on_items_it_was_not_chosen_on(verdicts, beta, sign):
    items, accepted, values = verdicts

    def best(rows):
        precision, recall, thresholds = sk.precision_recall_curve(accepted[rows], values[rows])
        f = precision * recall / np.maximum(beta**2 * precision + recall, 1e-30)
        return thresholds[f[:-1] >= f.max() - 1e-12].max()

    folds = item_folds(items, 5, seed=0)
    passed = values >= np.array([best(folds != fold) for fold in range(5)])[folds]
    scores = [Scores("m", values * sign, higher_is_better=sign > 0)]
    row = agreement(rated(items, None, accepted), scores, beta=beta).tables["thresholds"].iloc[0]
    assert (row.threshold * sign, row.accept == "at least") == (best(folds >= 0), sign > 0)
    for prefix, decisions in (("held_out_", passed), ("", values >= best(folds >= 0))):
        names = "true_negatives", "false_positives", "false_negatives", "true_positives"
        counts = [row[prefix + name] for name in names]
        assert counts == sk.confusion_matrix(accepted, decisions).ravel().tolist()
        expected = sk.precision_recall_fscore_support(
            accepted, decisions, beta=beta, average="binary"
        )
        figures = [row[prefix + name] for name in ("precision", "recall", "f_beta")]
        assert figures == pytest.approx(expected[:3])


def test_long_curves_are_thinned_and_keep_their_ends():
    values = np.random.default_rng(2).normal(size=5000)
    dataset = rated(range(5000), None, np.arange(5000) % 2)
    curve = agreement(dataset, scored(m=values), draws=0).tables["curves"]
    assert 200 < len(curve) <= 300
    assert curve["threshold"].iloc[[0, -1]].tolist() == [values.max(), values.min()]


def test_the_majority_accepts_and_even_splits_are_counted():
    ratings = [[1, 1, 0], [0, 0, 1], [1, 0, np.nan], [1, 1, 1], [0, 0, 0]]
    frames = agreement(rated(range(5), None, ratings), scored(m=[4, 2, 9, 1, 0])).tables
    row = only(frames["correlations"], coefficient="auc")
    assert (row.estimate, row.n) == (0.75, 4)
    assert "1 candidate on which raters split evenly" in row.note


def voted(items, votes, systems=None):
    frame = pd.DataFrame(votes, columns=["a", "b", "value"]).assign(dimension="best", rater="")
    return Dataset("votes", candidates_of(items, systems), preferences=frame)


def test_a_tie_in_score_counts_one_half_and_tied_votes_are_left_out():
    votes = [(0, 1, 1), (2, 3, -1), (4, 5, 1), (6, 7, 0), (1, 0, -1)]
    scores = scored(m=[2, 1, 0.3, 0.3, 1, 3, 1, 1.5])
    tables = agreement(voted(np.arange(8) // 2, votes), scores)
    (row,) = tables.tables["correlations"].itertuples()
    assert (row.coefficient, row.estimate, row.n, row.chance) == (
        "pairwise_accuracy",
        2.5 / 4,
        4,
        0.5,
    )
    assert "In best, raters called a tie in 1 of 5 votes" in said(tables.notes)["tied_votes"]
    table = agreement(voted(np.arange(8) // 2, votes), scores, levels="within_item")
    assert table.tables["correlations"]["estimate"][0] == 1.5 / 3


def test_calibrated_accuracy_on_votes_asks_the_metric_to_call_ties():
    items, leads = np.arange(80) // 2, np.tile([0.1, -0.1, 2, -2], 10)
    votes = [(2 * at, 2 * at + 1, int(lead / 2)) for at, lead in enumerate(leads)]
    scores = scored(m=np.column_stack([leads, np.zeros(40)]), flat=np.zeros(80))
    names = ["calibrated_accuracy", "held_out_accuracy"]
    table = agreement(voted(items, votes), scores, coefficients=names).tables["correlations"]
    assert table["estimate"].tolist() == [1, 0.5] * 2
    assert table["chance"].tolist() == pytest.approx([0.5] * 4)


def test_votes_rank_systems_by_their_share_of_wins():
    items, systems = np.divmod(np.arange(60), 3)
    votes = [(3 * item + a, 3 * item + b, -1) for item in range(20) for a, b in [(0, 1), (1, 2)]]
    frames = agreement(voted(items, votes, systems), scored(m=systems)).tables
    assert frames["systems"]["rating"].tolist() == [0, 0.5, 1]
    assert frames["correlations"]["level"].tolist() == ["pooled", "system"]
    assert frames["correlations"]["estimate"].tolist() == [1, 1]


def test_voters_are_set_against_each_other_whichever_side_was_shown_first():
    pattern = [(0, 1, 1), (1, 0, -1), (0, 1, 1), (1, 0, 1)]
    votes = [(2 * item + a, 2 * item + b, value) for item in range(12) for a, b, value in pattern]
    frames = agreement(voted(np.arange(24) // 2, votes), scored(m=[1, 0] * 12)).tables
    assert frames["ceilings"]["estimate"].tolist() == [0.75, 1]
    assert frames["raters"]["candidates"][0] == 12


def test_votes_on_unscored_candidates_are_counted():
    dataset = voted(np.arange(6) // 2, [(0, 1, 1), (2, 3, 1), (4, 5, 1)])
    tables = agreement(dataset, scored(m=[np.nan, 1, 2, 1, 1, 2]), missing="common")
    assert tables.tables["correlations"][["estimate", "n"]].to_numpy().tolist() == [[0.5, 2]]
    assert "and 1 vote on them" in said(tables.notes)["scores_missing"]


def test_on_votes_no_coefficient_compares_outputs_that_nobody_compared():
    path = Path(__file__).parents[2] / "cases/inputs/files/challenge_set.csv"
    names = ["tau_like", "kendall", "pearson"]
    table = metaeval.evaluate(path, ["chrf"], coefficients=names, draws=20).correlations
    table = table.query("metric == 'chrf'").set_index("coefficient")
    assert table["estimate"][["tau_like", "kendall"]].tolist() == [1, 1]
    assert np.isnan(table["estimate"]["pearson"])
    assert table["note"]["pearson"].code == "not_voted_on"


def test_tau_on_votes_counts_the_votes_that_a_metric_gets_right_and_wrong():
    votes = [(0, 1, 1), (2, 3, 1), (4, 5, -1), (6, 7, 1), (8, 9, 1)]
    scores = scored(m=[2, 1, 9, 8, 3, 4, 0, 5, 6, 6])
    tables = agreement(voted(np.arange(10) // 2, votes), scores, coefficients="tau_like").tables
    assert tables["correlations"]["estimate"].item() == pytest.approx((3 - 2) / 5)

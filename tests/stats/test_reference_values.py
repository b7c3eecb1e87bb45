"""The values of mt-metrics-eval and nlpstats in tests/cases/statistics.json."""

import json
from pathlib import Path

import numpy as np
import pytest

from metaeval.stats.bootstrap import estimate_all
from metaeval.stats.sample import Sample
from metaeval.stats.soft_accuracy import SoftAccuracy
from metaeval.stats.weights import Plan, ones
from tests.analyses.agreement.studies import agreement, grid

CASES = json.loads((Path(__file__).parent.parent / "cases" / "statistics.json").read_text())
TOLERANCE = CASES["about"]["abs_tolerance"]
LEVELS = {
    "pooled": "global",
    "within_item": "by_item",
    "within_system": "by_system",
    "system": "system",
}
COEFFICIENTS = {
    "pearson": "pearson",
    "spearman": "spearman",
    "kendall": "kendall_tau_b",
    "kendall_c": "kendall_tau_c",
    "tau_like": "wmt_tau_like",
    "pairwise_accuracy": "acc_eq",
    "calibrated_accuracy": "acc_eq_tie_calibrated",
}


@pytest.fixture(params=CASES["sets"])
def case(request):
    return CASES["sets"][request.param]


def sample_of(case, items="all"):
    human = np.array(case["human"], dtype=float)
    rated = ~np.isnan(human)
    if items != "all":
        rated &= np.isin(np.arange(human.shape[1]), items)
    system, item = np.nonzero(rated)
    scores = np.array(list(case["metrics"].values()), dtype=float)[:, system, item]
    return Sample(scores, human[system, item], item, system)


def tables_of(case, **options):
    return agreement(*grid(case["human"], case["metrics"]), draws=0, **options).tables


def threshold_of(case, level):
    return case["wmt_tau_like_threshold" + ("_system" if level == "system" else "")]


@pytest.mark.parametrize("level", LEVELS)
def test_coefficients_match_mt_metrics_eval(case, level):
    options = {"coefficients": list(COEFFICIENTS), "tau_threshold": threshold_of(case, level)}
    table = tables_of(case, levels=level, **options)["correlations"]
    assert len(table) == len(COEFFICIENTS) * len(case["metrics"])
    for row in table.itertuples():
        expected = case["expected"][row.metric][LEVELS[level]]
        assert row.estimate == pytest.approx(expected[COEFFICIENTS[row.coefficient]], abs=TOLERANCE)
        if level.startswith("within") and row.coefficient != "tau_like":
            kind = "acc_eq" if "accuracy" in row.coefficient else "correlations"
            assert row.n == expected[f"n_groups_{kind}"]


@pytest.mark.parametrize("level", LEVELS)
def test_the_fitted_epsilon_is_the_smallest_that_is_best(case, level):
    found = estimate_all(sample_of(case), level, ["calibrated_accuracy"], Plan(draws=0))
    epsilons = found["calibrated_accuracy"].settings["epsilon"]
    for metric, epsilon in zip(case["metrics"], epsilons, strict=True):
        expected = case["expected"][metric][LEVELS[level]]
        best = expected.get("tie_epsilon_equally_optimal", [expected["tie_epsilon"]])
        assert epsilon == pytest.approx(min(best), abs=TOLERANCE)


def test_soft_pairwise_accuracy_matches_mt_metrics_eval(case):
    expected = [case["expected"][m]["system"]["soft_pairwise_accuracy"] for m in case["metrics"]]
    sample = sample_of(case, expected[0]["items_used"])
    usual = estimate_all(sample, "system", ["soft_pairwise_accuracy"], Plan(draws=0))
    precise = SoftAccuracy(sample, seed=0, permutations=100_000)
    precise = precise.measure({"systems": ones(case["n_systems"])}).averages()[0][:, 0]
    for at, each in enumerate(expected):
        value = usual["soft_pairwise_accuracy"].estimates[at]
        assert value == pytest.approx(each["value"], abs=each["abs_tolerance_at_1000"])
        assert precise[at] == pytest.approx(each["value"], abs=each["abs_tolerance_at_100000"])


def test_williams_matches_mt_metrics_eval(case):
    options = {"levels": ["pooled", "system"], "coefficients": ["pearson", "spearman"]}
    table = tables_of(case, test="williams", **options)["comparisons"]
    assert len(table) == 12
    for row in table.itertuples():
        pair = case["williams"][f"{row.metric_a}_vs_{row.metric_b}"]
        expected = pair[f"{LEVELS[row.level]}_{row.coefficient}"]
        assert row.p == pytest.approx(expected["p_two_sided"], rel=1e-6, abs=0)
        signs = {np.sign(expected[name]) for name in expected if name.startswith("r_")}
        if row.coefficient == "pearson" and signs == {1}:  # nlpstats drops the signs.
            pair = case["nlpstats"]["williams_p"][f"{row.metric_a}_vs_{row.metric_b}"]
            two_sided = pair[f"{LEVELS[row.level]}_pearson"]["two-sided"]
            assert row.p == pytest.approx(two_sided, rel=1e-6, abs=0)
        assert (row.n, row.test) == (expected["n"], "williams")


def test_fisher_intervals_match_nlpstats(case):
    table = tables_of(case, interval="fisher", levels=["pooled", "system"])["correlations"]
    assert len(table) == 18
    for row in table.itertuples():
        intervals = case["nlpstats"]["fisher_95_interval"][row.metric]
        expected = intervals[f"{LEVELS[row.level]}_{row.coefficient}"]
        assert [row.low, row.high] == pytest.approx(expected, abs=TOLERANCE)

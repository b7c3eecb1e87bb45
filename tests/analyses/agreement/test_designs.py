"""Designs that are not a clean grid: raters of their own, uneven meetings, one odd system."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.errors import InputError
from tests.analyses.agreement.studies import agreement, grid, only, said, simulated

CASES = Path(__file__).parents[2] / "cases" / "inputs"
QUICK = {"scores": "m", "draws": 40, "jobs": 1}
BY_PEARSON = QUICK | {"levels": ["pooled", "system"], "coefficients": "pearson"}


def harsh_raters(seed=0, *, overlap=False, bias=0.0):
    """Three raters see each pair of systems. With `overlap`, the third is the next panel's."""
    rng = np.random.default_rng(seed)
    item, system = np.divmod(np.arange(1000).repeat(3), 10)
    quality = np.linspace(-0.6, 0.6, 10)[system] + rng.normal(size=1000).repeat(3)
    rater = system // 2 * (2 if overlap else 3) + np.tile([0, 1, 2], 1000)
    rating = quality + rng.normal(0, 0.5, 15)[rater] + rng.normal(0, 0.6, 3000)
    m = quality + rng.normal(0, 0.5, 1000).repeat(3) + bias * (system == 1)
    names = [f"s{each}" for each in system]
    return pd.DataFrame({"item": item, "system": names, "rater": rater, "rating": rating, "m": m})


def recommended(results, topic):
    return only(results.verdict, topic=topic).metric


@pytest.mark.parametrize("seed", range(3))
def test_raters_of_their_own_are_named_and_no_metric_is_accused(seed):
    results = metaeval.evaluate(harsh_raters(seed), **BY_PEARSON)
    assert results.verdict["code"][0] == "raters_confounded"
    assert (recommended(results, "outputs"), recommended(results, "systems")) == ("m", "")
    assert not results.biases["flagged"].any()
    assert not results.reversals["flagged"].any()
    assert "could_be_raters" in said(results.biases["note"])


def test_a_bias_beyond_any_harshness_is_still_flagged():
    biases = metaeval.evaluate(harsh_raters(bias=4), **BY_PEARSON).biases
    assert biases.query("flagged")["term"].tolist() == ["s1"]


@pytest.mark.parametrize(
    ("pool", "code"), [("z", "z_erases_differences"), ("adjusted", "raters_confounded")]
)
def test_no_pooling_mends_panels_that_share_no_output(pool, code):
    assert metaeval.evaluate(harsh_raters(), pool=pool, **BY_PEARSON).verdict["code"][0] == code


def test_adjusted_pooling_removes_the_offsets_of_linked_raters():
    plain, adjusted = (
        metaeval.evaluate(harsh_raters(overlap=True), pool=pool, **BY_PEARSON)
        for pool in ("mean", "adjusted")
    )
    assert "Use --pool adjusted" in plain.verdict["text"][0]
    before, after = (only(each.correlations, level="system") for each in (plain, adjusted))
    assert before.estimate < 0.95 < 0.98 < after.estimate
    assert recommended(adjusted, "systems") == "m"
    assert adjusted.systems["rating"].equals(plain.systems["rating"])


def test_adjusted_pooling_needs_ids_and_shared_outputs():
    with pytest.raises(InputError, match="--rater"):
        agreement(*simulated(raters=2), pool="adjusted")
    assert "nothing_to_adjust" in said(agreement(*simulated(ids=True), pool="adjusted").notes)


def neighbours(votes=6000):
    rng = np.random.default_rng(0)
    a = rng.integers(20, size=votes)
    b = a + rng.choice([-2, -1, 1, 2], votes)
    a, b = a[(b >= 0) & (b < 20)], b[(b >= 0) & (b < 20)]
    m_a, m_b = (np.linspace(-3, 3, 20)[side] + rng.normal(size=len(a)) for side in (a, b))
    sides = {"model_a": a.astype(str), "model_b": b.astype(str), "m_a": m_a, "m_b": m_b}
    return pd.DataFrame({"item": range(len(a)), "winner": np.where(m_a > m_b, "A", "B"), **sides})


def test_systems_that_meet_only_their_neighbours_are_ranked_by_strength():
    results = metaeval.evaluate(neighbours(), **QUICK)
    assert only(results.correlations, level="system").estimate == 1
    assert recommended(results, "systems") == "m"
    systems = results.systems
    true = systems["system"].astype(int)
    assert systems["rating_rank"].corr(true) < -0.99
    assert systems["rating"].between(0.3, 0.7).all()
    assert systems["rating"].corr(true) < 0.8


def test_groups_of_systems_that_never_meet_are_not_put_in_one_order():
    votes = neighbours(2000)
    low = votes[["model_a", "model_b"]].astype(int) < 3
    results = metaeval.evaluate(votes[low["model_a"] == low["model_b"]], **QUICK)
    first = results.verdict["text"][0]
    assert first.code == "votes_not_connected"
    assert "links 0, 1, 2 to the other systems" in first
    assert recommended(results, "systems") == ""
    assert only(results.correlations, level="system").n == 17
    assert results.systems[["rating", "rating_rank"]].count().tolist() == [20, 17]


@pytest.mark.parametrize("sides", [{}, {"model_a": "q", "model_b": "p"}])
def test_one_voter_twice_is_no_agreement(sides):
    gap = np.random.default_rng(0).normal(size=50)
    votes = pd.DataFrame({"item": range(50), "model_a": "p", "model_b": "q", "rater": "r1"})
    votes = again = votes.assign(m_a=gap, m_b=0.0, winner=np.where(gap > 0, "A", "B"))
    if sides:
        again = votes.assign(**sides, m_a=0.0, m_b=gap, winner=np.where(gap > 0, "B", "A"))
    results = metaeval.evaluate(pd.concat([votes, again]), **QUICK)
    assert results.raters["alpha_nominal"].isna().all()
    assert "Left out: 50 repeats" in results.raters["note"][0]
    assert results.ceilings.empty


def test_an_interval_that_rests_on_one_item_is_withheld():
    path = CASES / "alpha_one_disagreement.csv"
    table = metaeval.evaluate(path, **QUICK | {"scores": "judge"}).correlations
    assert table["estimate"][0] == pytest.approx(-0.48, abs=0.005)
    assert table[["low", "high", "se"]].isna().all(axis=None)
    assert "is undefined without them" in table["note"][0]


def test_the_answer_for_the_same_systems_stands_beside_the_one_for_new_systems():
    study, options = simulated(systems=8, items=60), {"levels": "system", "coefficients": "pearson"}
    tables, fixed = agreement(*study, **options), agreement(*study, resample="items", **options)
    row, expected = (each.tables["correlations"].iloc[0] for each in (tables, fixed))
    assert (row.same_systems_low, row.same_systems_high) == (expected.low, expected.high)
    assert row.low < row.same_systems_low < row.estimate
    assert 0.9 < row.noise_ceiling < 1
    pair, expected = (each.tables["comparisons"].iloc[0] for each in (tables, fixed))
    assert pair.same_systems_p == expected.p_adjusted
    assert "for_the_same_systems" in said(tables.notes)


def test_a_system_that_carries_the_correlation_is_named():
    ratings, m = np.random.default_rng(0).normal(size=(2, 10, 1))
    ratings[3], m[3] = -9, -9
    notes = said(agreement(*grid(ratings, {"m": m}), levels="system").notes)
    rest = np.corrcoef(np.delete(ratings, 3), np.delete(m, 3))[0, 1]
    assert f"with s3, and {rest:.2f} without" in notes["one_system_carries"]


def test_peoples_figures_for_systems_do_not_move_with_a_metrics_failures():
    dataset, scores = simulated()
    whole = agreement(dataset, scores, draws=0).tables["systems"]
    scores[0].values[:45] = np.nan
    table = agreement(dataset, scores, draws=0).tables["systems"]
    people = ["system", "rating", "pooled_rating", "rating_rank"]
    assert table[people].equals(whole[people])
    assert table["n"].tolist()[:3] == [0, 15, 30]

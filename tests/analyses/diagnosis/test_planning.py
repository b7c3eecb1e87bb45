from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metaeval.analyses.alignment import align
from metaeval.analyses.diagnosis.planning import items_for_gap, items_needed
from metaeval.analyses.diagnosis.sample import draw_sample, sample_pairs
from metaeval.analyses.options import DiagnosisOptions
from studies.simulated_faults import World, simulate
from tests.analyses.diagnosis.helpers import evaluate, scored


@pytest.mark.parametrize("gap", [0.5, 1, 1.9])
def test_the_planned_items_separate_the_leaders_four_times_in_five(gap):
    """Over the true gaps that could have given the pilot's, whose standard error is 1."""
    true, luck = np.random.default_rng(0).normal(size=(2, 100_000))
    se = np.sqrt(100 / items_needed(100, gap, 1, 0.05))
    assert np.mean(np.abs((gap + true) / se + luck) > 1.96) == pytest.approx(0.8, abs=0.005)


def test_separated_leaders_need_no_more_items_and_twins_have_no_plan():
    frame = scored(a=0.3, b=2)
    assert evaluate(frame, scores=["a", "b"]).plans.iloc[0]["more_items"] == 0
    twins = evaluate(frame.assign(b=frame["a"]), scores=["a", "b"]).plans.iloc[0]
    assert np.isnan(twins["more_items"])
    assert twins["note"].code == "leaders_are_equal"


def test_gaps_equal_those_of_normal_theory():
    generator = np.random.default_rng(0)
    score = generator.normal(size=20_000)
    rating = score + generator.normal(size=20_000)
    frame = pd.DataFrame({"item": np.arange(20_000) // 5, "rating": rating, "judge": score})
    gaps = evaluate(frame, scores="judge", draws=0).gaps
    assert gaps["gap"].tolist() == pytest.approx(stats.norm.ppf([0.8, 0.95]) * 2**0.5, rel=0.1)


def test_a_gap_that_is_never_wide_enough_is_undefined_with_a_reason():
    gaps = evaluate(scored(items=300, judge=20), scores="judge", draws=0).gaps
    assert gaps["gap"].isna().all()
    assert {note.code for note in gaps["note"]} == {"gap_never_enough"}


def test_pairs_are_all_those_on_one_item_that_the_ratings_order():
    dataset, scores = simulate(World(items=5, scale="likert", raters=1), seed=0)
    sample = draw_sample(dataset, align(dataset, scores, DiagnosisOptions())[0], (), seed=0)
    items, ratings = sample.items, sample.ratings
    expected = [
        (a, b) if ratings[a] > ratings[b] else (b, a)
        for a, b in combinations(range(25), 2)
        if items[a] == items[b] and ratings[a] != ratings[b]
    ]
    found = sample_pairs(sample, 0, across_items=False).T.tolist()
    assert sorted(map(tuple, found)) == sorted(expected)


@pytest.mark.parametrize("items", [5, 20, 500])
def test_a_smaller_or_less_certain_gap_never_takes_fewer_items(items):
    gaps = np.geomspace(0.01, 8, 25)
    needed, if_true = (
        np.array([plan(items, gap, 1, 0.01) for gap in gaps])
        for plan in (items_needed, items_for_gap)
    )
    assert (np.diff(needed) <= 0).all()
    assert (np.diff(if_true) <= 0).all()
    assert (needed >= if_true).all()
    assert (if_true[gaps < stats.t.ppf(0.995, items - 1)] > items).all()


def test_a_test_that_no_items_could_pass_gets_no_plan():
    options = {"test": "item_permutation", "draws": 20, "confidence": 0.99}
    plan = evaluate(scored(a=0.3, b=2), scores=["a", "b"], **options).plans.iloc[0]
    assert not plan["separated"]
    assert np.isnan(plan["more_items"])

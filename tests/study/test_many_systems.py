import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import metaeval
from metaeval import InputError
from metaeval.analyses.diagnosis import sample
from metaeval.stats.bradley_terry import Meetings


def rankings(items, size):
    rng = np.random.default_rng(0)
    item, system = np.indices((items, size)).reshape(2, -1)
    quality = rng.normal(size=len(item))
    rows = pd.DataFrame({"item": item, "system": system, "x": quality + rng.normal(size=len(item))})
    return rows.assign(place=pd.Series(quality).groupby(item).rank(ascending=False))


@pytest.mark.slow
def test_strengths_of_many_systems_solve_the_likelihood_equations_in_each_group():
    rng, count = np.random.default_rng(0), 5000
    first = np.repeat(np.arange(count), 6)
    second = first // 2500 * 2500 + rng.integers(2500, size=len(first))
    first, second = first[first != second], second[first != second]
    outcomes = np.sign(rng.normal(first % 7 - second % 7, 3))
    weights = rng.poisson(1, (len(first), 2)).astype(np.uint16)
    meetings = Meetings(first, second, outcomes[None], np.arange(len(first)), count)
    for found, drawn in zip(
        np.nan_to_num(meetings.strengths(weights)[0].T), weights.T, strict=True
    ):
        expected = (2 * special.expit(found[first] - found[second]) - 1) * (1 + count / drawn.sum())
        surplus = drawn * (outcomes - expected)
        by_system = np.bincount(first, surplus, count) - np.bincount(second, surplus, count)
        np.testing.assert_allclose(by_system, 0, atol=1e-4)
        np.testing.assert_allclose(found.reshape(2, -1).mean(axis=1), 0, atol=1e-8)


@pytest.mark.slow
def test_rankings_past_the_limit_are_refused_and_can_be_read_as_ratings():
    rows = rankings(2, 2300)
    remedy = "--rating place --lower-is-better place --level within_item"
    with pytest.raises(InputError, match=f"5,287,700 votes, past the limit of 5,000,000.*{remedy}"):
        metaeval.load(rows, ranking="place")
    options = {"rating": "place", "lower_is_better": "place", "levels": "within_item"}
    found = metaeval.evaluate(rows, [], scores="x", draws=0, diagnose=False, **options)
    taus = [stats.kendalltau(own["x"], -own["place"])[0] for _, own in rows.groupby("item")]
    estimates = found.correlations.set_index("coefficient")["estimate"]
    assert estimates["kendall"] == pytest.approx(np.mean(taus))


def test_a_choice_among_many_gives_only_the_votes_that_it_implies():
    rows = rankings(2, 4000)
    rows = rows.assign(best=rows["place"] == 1, worst=rows["place"] == 4000)
    assert len(metaeval.load(rows, best="best", worst="worst").preferences) == 2 * (2 * 4000 - 3)


@pytest.mark.slow
def test_many_votes_are_diagnosed_on_a_sample_and_measured_whole(monkeypatch):
    monkeypatch.setattr(sample, "MOST_VOTES", 300)
    found = metaeval.evaluate(rankings(30, 10), [], scores="x", ranking="place", draws=20)
    assert found.correlations.loc[0, "n"] == 1350
    assert any("a seeded sample of 300 of 1,350 votes" in note for note in found.notes)

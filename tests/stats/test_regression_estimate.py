import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from metaeval.stats.regression import estimate_mean


def study(seed, rated=60, rows=600):
    rng = np.random.default_rng(seed)
    scores = rng.random(rows)
    ratings = (rng.random(rows) < scores).astype(float)
    ratings[rated:] = np.nan
    return ratings, scores, np.arange(rows)


def test_the_estimate_is_the_fitted_line_at_the_mean_score_in_any_units():
    ratings, scores, items = study(0)
    line = np.polyfit(scores[:60], ratings[:60], 1)
    found, rescaled = (estimate_mean(ratings, f, items, (0, 1)) for f in (scores, 100 * scores - 7))
    assert found.estimate == pytest.approx(np.polyval(line, scores.mean()))
    assert rescaled.interval(0.95) == pytest.approx(found.interval(0.95))


@pytest.mark.parametrize("kind", ["constant", "reversed", "absent"])
def test_a_score_that_cannot_help_leaves_wilsons_interval(kind):
    ratings, scores, items = study(1)
    scores = {"constant": np.full(600, 0.3), "reversed": -scores, "absent": None}[kind]
    theirs = proportion_confint(np.nansum(ratings), 60, method="wilson")
    assert estimate_mean(ratings, scores, items, (0, 1)).interval(0.95) == pytest.approx(theirs)


def test_rows_of_one_item_are_one_unit():
    ratings, scores, items = study(2)
    once = estimate_mean(ratings, scores, items, (0, 1))
    copied = estimate_mean(ratings.repeat(5), scores.repeat(5), items.repeat(5), (0, 1))
    assert copied.interval(0.95) == pytest.approx(once.interval(0.95))


def test_intervals_cover_and_are_narrower_than_the_ratings_own():
    ends = np.array(
        [
            [estimate_mean(ratings, f, items, (0, 1)).interval(0.95) for f in (scores, None)]
            for ratings, scores, items in map(study, range(600))
        ]
    )
    assert 0.93 < np.mean((ends[:, 0, 0] < 0.5) & (ends[:, 0, 1] > 0.5)) < 0.97
    helped, alone = np.diff(ends).mean(axis=0)
    assert helped < 0.92 * alone

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from metaeval.analyses.diagnosis.biases.regression import Bias
from studies.simulated_faults import World, diagnosis_of, flags_in, simulate
from tests.analyses.diagnosis.helpers import evaluate, scored


def one_candidate_an_item(raters):
    dataset, scores = simulate(World(items=400, systems=1, raters=raters, fault="length"), seed=1)
    line = diagnosis_of(dataset, scores, draws=0)["biases"].query("metric == 'planted'").iloc[0]
    length = stats.zscore(np.log(scores[-1].values))
    percentile = (stats.rankdata(scores[1].values) - 0.5) / 4
    return line, percentile, length, stats.rankdata(dataset.ratings["value"]).reshape(raters, -1)


def test_the_uncorrected_effect_is_a_plain_regression():
    line, percentile, length, (rating,) = one_candidate_an_item(raters=1)
    fit = sm.OLS(percentile, sm.add_constant(np.c_[length, rating])).fit(cov_type="HC1", use_t=True)
    assert line["effect"] == pytest.approx(fit.params[1])
    assert line["p"] >= fit.pvalues[1]


def test_the_corrected_effect_is_two_stage_least_squares_with_clustered_errors():
    line, percentile, length, ratings = one_candidate_an_item(raters=2)
    ratings = ratings - ratings.mean(axis=1, keepdims=True)
    y, shared = np.tile(percentile, 2), np.c_[np.ones(800), np.tile(length, 2)]
    x, z = np.c_[shared, ratings.ravel()], np.c_[shared, ratings[::-1].ravel()]
    bread = np.linalg.inv(z.T @ x)
    slopes = bread @ z.T @ y
    by_item = (z * (y - x @ slopes)[:, None]).reshape(2, 400, 3).sum(axis=0)
    se = np.sqrt((bread @ by_item.T @ by_item @ bread.T)[1, 1])
    assert line["effect"] == pytest.approx(slopes[1])
    # Ratings with no ties leave the fit on tied scores all but the same.
    assert stats.t.isf(line["p"] / 2, 399) == pytest.approx(slopes[1] / se, rel=0.005)


def test_a_system_is_set_against_the_mean_of_the_others_within_items():
    frame = scored(items=40, judge=1)
    effects = evaluate(frame, scores="judge").biases["effect"]
    design = pd.get_dummies(frame[["system", "item"]].astype(str)).assign(
        rating=frame["rating"].rank()
    )
    percentile = (stats.rankdata(frame["judge"]) - 0.5) / 1.6
    levels = np.linalg.lstsq(design.to_numpy(dtype=float), percentile)[0][:4]
    assert effects.tolist() == pytest.approx(levels - (levels.sum() - levels) / 3)


def test_a_correction_that_overshoots_for_want_of_rater_ids_flags_nothing():
    biases = flags_in(World(tracking=True, items=3000, anonymous=True), seed=0)["biases"]
    assert biases["corrected"].all()
    assert biases["effect"].abs().max() < 8
    assert biases["effect"].abs().max() > 4
    assert not biases["flagged"].any()


def test_only_clear_reversals_are_flagged():
    frame = scored(items=200, judge=0.3)
    frame["judge"] -= 2.0 * (frame["system"] == "s3")
    results = evaluate(frame, scores="judge")
    means = frame.groupby("system")[["rating", "judge"]].mean()
    lines = results.reversals.set_index("worse")
    assert lines["better"].tolist() == ["s3"] * 3
    gaps = (means.loc["s3"] - means.loc["s0"]).abs().tolist()
    assert lines.loc["s0", ["rating_gap", "score_gap"]].tolist() == pytest.approx(gaps)
    assert lines.loc["s0", "flagged"]
    assert not evaluate(frame.head(40), scores="judge").reversals["flagged"].any()


def test_noise_is_not_said_to_explain_an_effect_whose_p_denies_it():
    row = Bias(dimension="d", metric="m", factor="length", term="length", n=9, could_be_noise=True)
    rows = [row.adjusted(p, 0.05) for p in (0.001, 0.4)]
    assert [row.could_be_noise for row in rows] == [False, True]
    assert rows[0].note.code == "bias_uncorrected"

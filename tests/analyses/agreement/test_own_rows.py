import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from tests.analyses.diagnosis.helpers import evaluate, judge_skips_the_worst

OPTIONS = {"levels": ["pooled", "system"], "draws": 40, "diagnose": False}


@pytest.fixture(scope="module")
def frame():
    """Two raters, and three metrics of which two have different gaps."""
    frame, rng = judge_skips_the_worst(), np.random.default_rng(1)
    frame["other"] = (frame["m"] + rng.normal(size=800)).where(frame["system"] != "s5")
    return pd.concat(
        frame.assign(rater=rater, rating=frame["rating"] + rng.normal(0, 0.3, 800))
        for rater in "xy"
    )


@pytest.mark.parametrize("missing", ["common", "own", "worst"])
def test_peoples_figures_do_not_depend_on_a_metric(frame, missing):
    def peoples(*scores):
        results = evaluate(frame, scores=scores, missing=missing, **OPTIONS)
        systems = results.systems.query("metric == 'm'")
        systems = systems[["system", "rating", "pooled_rating", "rating_rank"]]
        return systems, results.raters, results.ceilings.query("metric == 'raters'")

    for alone, beside in zip(peoples("m"), peoples("judge", "m", "other"), strict=True):
        pd.testing.assert_frame_equal(alone.reset_index(drop=True), beside.reset_index(drop=True))


def test_own_measures_each_metric_as_if_alone_and_each_pair_on_shared_rows(frame):
    names = ["judge", "m", "other"]
    own = evaluate(frame, scores=names, missing="own", **OPTIONS)
    assert own.correlations["metric"].tolist() == names * 2
    for name in names:
        figures = ["estimate", "low", "high", "n"]
        alone = evaluate(frame, scores=name, **OPTIONS).correlations[figures]
        np.testing.assert_allclose(own.correlations.query("metric == @name")[figures], alone)
    pairs = own.comparisons.query("level == 'pooled'")
    means = frame.groupby(["item", "system"])[[*names, "rating"]].mean()
    for pair in pairs.itertuples():
        r = means[[pair.metric_a, pair.metric_b, "rating"]].dropna().corr()["rating"]
        assert pair.difference == pytest.approx(r.iloc[0] - r.iloc[1])
    assert len(pairs) == 3
    np.testing.assert_allclose(pairs["p_adjusted"], multipletests(pairs["p"], method="holm")[1])


@pytest.mark.parametrize("low_is_good", [False, True])
def test_worst_fills_gaps_with_the_worst_score_and_keeps_the_raw_scores(low_is_good):
    frame = judge_skips_the_worst()
    filled = frame["judge"].fillna(frame["judge"].min())
    options = {"lower_is_better": "judge"} if low_is_good else {}
    frame["judge"] *= -1 if low_is_good else 1
    results = evaluate(frame, scores="judge", missing="worst", draws=0, **options)
    assert results.correlations["estimate"].item() == pytest.approx(filled.corr(frame["rating"]))
    assert results.scores["judge"].isna().sum() == 72

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import metaeval
from tests.analyses.diagnosis.helpers import evaluate, judge_skips_the_worst
from tests.analyses.diagnosis.helpers import scored as diagnosed

OPTIONS = {"levels": ["pooled", "system"], "draws": 40, "diagnose": False}
DEFAULTS = Path(__file__).parents[2] / "cases/inputs/defaults"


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


def test_a_pilot_column_changes_nothing_about_a_complete_one():
    results = metaeval.evaluate(DEFAULTS / "partial.csv", scores=["good", "pilot"], by="topic")
    pooled = results.correlations.query("level == 'pooled' and coefficient == 'pearson'")
    assert pooled["n"].tolist() == [800, 240]
    assert pooled["estimate"].iloc[0] == pytest.approx(0.58, abs=0.005)
    assert any(
        "good agrees with people much less" in s and "legal" in s for s in results.verdict.text
    )
    assert re.search(r"good +0.581 .* 800 ", str(results))


def test_a_users_own_values_tie_only_when_they_are_equal():
    frame = pd.read_csv(DEFAULTS / "near_one.csv", dtype=str).map(float)
    results = metaeval.evaluate(
        DEFAULTS / "near_one.csv", scores=["logit", "p_yes"], coefficients="spearman", draws=20
    )
    expected = [stats.spearmanr(frame[name], frame["human"])[0] for name in ("logit", "p_yes")]
    assert results.correlations["estimate"].tolist() == pytest.approx(expected)
    assert expected == pytest.approx([0.851, 0.851], abs=5e-4)


def about(results, metric):
    tables = {name: table for name, table in results.tables.items() if "metric" in table}
    del tables["verdict"], tables["winners"]
    # Who leads does depend on the rivals, and so does the allowance for choosing among them.
    del tables["recommendations"]
    return {
        name: table[table["metric"] == metric].drop(
            columns=table.filter(regex="^rank$|first_place|adjusted_(low|high)").columns
        )
        for name, table in tables.items()
    }


@pytest.mark.parametrize("seed", range(6))
def test_an_added_column_never_changes_another_metrics_figures(seed):
    rng, frame = np.random.default_rng(seed), diagnosed(40, 6, seed, kept=0.7, added=0.5)
    frame["topic"] = np.where(frame["item"] % 3, "news", "legal")
    frame["kept"] = frame["kept"].where(frame["topic"] == "news", rng.normal(size=len(frame)))
    frame["kept"] = frame["kept"].mask(rng.random(len(frame)) < 0.1 * (seed % 2))
    gaps = [rng.random(len(frame)) < 0.4, frame["system"] == "s1", frame["topic"] == "legal"]
    frame["added"] = frame["added"].mask(gaps[seed % 3])
    options = {
        "by": "topic",
        "draws": 50,
        "jobs": 1,
        "seed": seed,
        "coefficients": ["pearson", "kendall"][seed % 2],
    }
    alone = about(metaeval.evaluate(frame, scores="kept", **options), "kept")
    both = metaeval.evaluate(frame, scores=["added", "kept"][:: (-1) ** (seed // 3)], **options)
    assert {"correlations", "systems", "slices", "biases"} <= {n for n in alone if len(alone[n])}
    for name, table in about(both, "kept").items():
        if name in alone:
            pd.testing.assert_frame_equal(
                table.reset_index(drop=True), alone[name].reset_index(drop=True), obj=name
            )

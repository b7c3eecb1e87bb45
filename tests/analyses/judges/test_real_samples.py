"""Judges on samples as people draw them, and on labels of which one is rare."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import metaeval
from studies.simulations import misleading

pytestmark = pytest.mark.slow

QUICK = {"judges": "judge", "draws": 200, "levels": "pooled"}
RATERS = {"rater_columns": ["r1", "r2", "r3"], **QUICK}


def figures(results):
    return results.judges.query("role == 'judge'").set_index("statistic")


def line(results, topic):
    return next(results.verdict.query("topic == @topic").itertuples())


def test_a_sample_of_flagged_outputs_speaks_for_all_outputs():
    frame = misleading.flagged_sample(100_000)
    results, rated = metaeval.evaluate(frame, **QUICK), frame.dropna()
    weights = rated["judge"].map(frame["judge"].value_counts() / 150)
    labels, given = (rated["rating"], rated["judge"]), {"sample_weight": weights}
    caught = metrics.recall_score(*labels, pos_label=0, **given)
    offset = np.average(rated["judge"] - rated["rating"], weights=weights)
    found = figures(results).loc[["true_negative_rate", "kappa", "offset"]]
    kappa = metrics.cohen_kappa_score(*labels, **given)
    assert found["estimate"].tolist() == pytest.approx([caught, kappa, offset])
    assert found["estimate"].iloc[-1] > 0
    assert ((found["low"] < [0.5, 0.56, 0.032]) & (found["high"] > [0.5, 0.56, 0.032])).all()
    assert line(results, "judge").text.startswith(f"judge catches {caught:.0%}")
    assert line(results, "judge").brief.endswith(f"; judge catches {caught:.0%} of failures")
    assert results.confusion[["n", "weighted_n"]].sum().tolist() == pytest.approx([300, 10_000])


def test_a_sample_that_is_not_random_gives_no_rates_until_its_strata_are_named(tmp_path):
    frame = misleading.stratified_sample(100_000, n=2000)
    frame["judge"] = np.clip(np.rint(3.5 + frame["judge"]), 1, 5)
    results = metaeval.evaluate(frame, **QUICK)
    assert results.judges["estimate"].isna().all()
    assert results.confusion.empty
    assert results.replacement["replaces_rater"].tolist() == ["cannot be tested"]
    assert "--strata domain" in line(results, "judge").text
    assert line(results, "outputs").metric == "judge"
    assert "not a random sample" in (results.save(tmp_path / "out") / "report.html").read_text()

    rated = frame.dropna()
    weights = rated["domain"].map(frame["domain"].value_counts())
    offset = np.average(rated["judge"] - rated["rating"], weights=weights)
    weighted = metaeval.evaluate(frame, strata="domain", **QUICK)
    assert figures(weighted).loc["offset", "estimate"] == pytest.approx(offset)


def test_a_document_counts_as_an_item_with_several_outputs_does():
    frame = misleading.rare_failures(100_000, n=120, rate=0.3, catches=0.8)
    group = frame["item"] // 6
    by_document = metaeval.evaluate(frame.assign(doc=group), diagnose=False, **RATERS)
    by_item = frame.assign(item=group, system=frame["item"] % 6)
    by_item = metaeval.evaluate(by_item, diagnose=False, **RATERS)
    for name in ("judges", "replacement"):
        ours, theirs = (each.tables[name].select_dtypes(float) for each in (by_document, by_item))
        pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("is_low_good", [False, True])
def test_a_judge_that_misses_most_rare_failures_is_not_recommended(is_low_good):
    frame, options = misleading.rare_failures(100_000), RATERS
    failed = frame[["r1", "r2", "r3"]].median(axis=1) == 0
    caught = (frame.loc[failed, "judge"] == 0).mean()
    if is_low_good:
        frame = 1 - frame.drop(columns="item")
        options = options | {"lower_is_better": "rating"}
    results = metaeval.evaluate(frame, **options)
    row = results.replacement.iloc[0]
    assert row[["passed", "beats_constant", "can_replace"]].tolist() == [True, True, False]
    assert line(results, "judge").text.startswith(f"judge catches {caught:.0%}")
    assert "Do not pass or fail single outputs by judge" in repr(results)
    assert not results.verdict["text"].str.contains("use judge").any()


def test_a_barred_judge_leaves_a_sound_one_in_the_running():
    good = misleading.rare_failures(100_000, catches=0.9)["judge"]
    frame = misleading.rare_failures(100_000).assign(good=good)
    results = metaeval.evaluate(frame, **RATERS | {"judges": ["judge", "good"]})
    assert line(results, "outputs").metric == "good"
    assert results.verdict.query("code == 'unsound_labels'")["metric"].tolist() == ["judge"]


@pytest.mark.parametrize("is_low_good", [False, True])
def test_a_lenient_judge_is_said_to_pass_more_whichever_label_is_good(is_low_good):
    frame = pd.DataFrame({"rating": np.arange(200) >= 80, "judge": np.arange(200) >= 50})
    options = QUICK | ({"lower_is_better": "rating"} if is_low_good else {})
    results = metaeval.evaluate((frame ^ is_low_good) * 1, **options)
    assert "judge passes 15 in 100 outputs more than people do" in line(results, "judge_fault").text


def test_one_rater_is_enough_to_bar_a_judge_that_clearly_misses_most_failures():
    frame = misleading.rare_failures(100_000, n=4000)[["r1", "judge"]]
    texts = metaeval.evaluate(frame, rating="r1", **QUICK).verdict["text"]
    assert texts.str.contains("it misses most failures").any()
    assert not texts.str.contains("use judge").any()


@pytest.mark.parametrize("draws", [0, 200])
def test_a_judge_as_good_as_a_rater_can_replace_one(draws):
    frame = misleading.rare_failures(100_000, catches=0.9)
    results = metaeval.evaluate(frame, **RATERS | {"draws": draws})
    assert results.replacement["replaces_rater"].tolist() == ["yes", ""]
    assert "unsound_labels" not in set(results.verdict["code"])


def test_one_failure_on_which_all_agree_shows_nothing():
    labels = np.arange(60) > 0
    frame = pd.DataFrame(dict.fromkeys(["r1", "r2", "r3", "judge"], labels * 1))
    row = metaeval.evaluate(frame, **RATERS).replacement.iloc[0]
    assert row["kappa_gap"] == pytest.approx(0)
    assert row["kappa_gap_low"] < -row["margin"]
    assert row["replaces_rater"] == "not shown"


def test_a_judge_that_is_clearly_behind_a_constant_is_called_worse():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.choice([3, 4, 5], (200, 3), p=[0.05, 0.15, 0.8]), columns=["r1", "r2", "r3"]
    )
    results = metaeval.evaluate(frame.assign(judge=rng.integers(3, 6, 200)), **RATERS)
    assert results.replacement["replaces_rater"].iloc[0] == "no"
    assert "clearly worse than always answering 5" in line(results, "judge").text
    assert results.verdict["text"].str.contains("judge does clearly worse").any()

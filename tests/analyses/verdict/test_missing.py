from pathlib import Path

import numpy as np
import pytest

from metaeval import InputError
from tests.analyses.diagnosis.helpers import (
    evaluate,
    judge_skips_the_worst,
    recommended,
    said,
    scored,
)

MINUS_ONE = Path(__file__).parent / "inputs" / "judge_minus_one.csv"


def test_selective_failures_lead_the_verdict():
    frame = judge_skips_the_worst()
    results = evaluate(frame, scores=["m", "judge"], levels=["pooled", "system"])
    first = results.verdict["text"].iloc[0]
    assert first.code == "missing_scores_mislead"
    assert "they are rated worse than the rest, and 72 of them are from s1." in first
    assert recommended(results) == ""


def test_five_failures_in_two_thousand_lead_it_if_they_are_the_worst():
    frame = scored(items=500, judge=0.5)
    frame.loc[frame["rating"].nsmallest(5).index, "judge"] = np.nan
    assert evaluate(frame, scores="judge").verdict["code"].iloc[0] == "missing_scores_mislead"


def test_three_failures_lead_it_if_all_are_of_one_system_among_eight():
    frame = judge_skips_the_worst().assign(judge=lambda frame: frame["m"] + frame["rating"])
    for rows, leads in (([2, 10, 18], True), ([2, 11, 20], False)):
        gappy = frame.assign(judge=frame["judge"].mask(frame.index.isin(rows)))
        first = evaluate(gappy, scores="judge").verdict["code"].iloc[0]
        assert (first == "missing_scores_mislead") == leads


@pytest.mark.parametrize(("noise", "choice"), [(0, "m"), (1, "")])
def test_the_failures_withhold_only_the_metric_that_has_them(noise, choice):
    frame = judge_skips_the_worst()
    frame["m"] = frame["m"] * noise + frame["rating"] * (1 - noise)
    results = evaluate(frame, scores=["m", "judge"])
    assert "missing_scores_mislead" in said(results)
    assert recommended(results) == choice


def test_a_leader_that_loses_on_the_shared_rows_is_said_to():
    frame = scored(items=200, judge=0.6, m=0.8)
    frame["judge"] = frame["judge"].mask((frame["rating"] - 0.4).abs() > 1)
    results = evaluate(frame, scores=["m", "judge"])
    assert "the best and the worst" in said(results)["missing_scores_mislead"]
    assert "judge scores higher, but only on some of the outputs" in said(results)["recommended"]


def test_counting_failures_as_the_worst_score_settles_it():
    results = evaluate(judge_skips_the_worst(), scores=["m", "judge"], missing="worst")
    assert results.verdict["code"].iloc[0] == "recommended"
    assert "judge gave no score to 72 outputs" in said(results)["failures_count_as_worst"]


def test_the_first_caveat_is_the_leaders_and_not_that_of_a_metric_that_trails():
    frame = scored(items=200, judge=3, m=0.3)
    frame["m"] += 0.8 * (frame["system"] == frame["system"].iloc[0])
    frame["judge"] = frame["judge"].mask(frame.index % 100 == 0)
    verdict = evaluate(frame, scores=["m", "judge"], missing="worst").verdict
    caveats = verdict[verdict["topic"].isin(["caveat", "fault"])]
    assert caveats["metric"].iloc[0] == "m"
    assert "failures_count_as_worst" in set(caveats["code"])


def test_failures_on_the_best_outputs_get_no_advice_to_count_them_as_the_worst():
    frame = scored(judge=0.5, m=0.5)
    frame.loc[frame["rating"].nlargest(20).index, "judge"] = np.nan
    verdict = said(evaluate(frame, scores=["judge", "m"]))
    assert "would give good outputs the worst score" in verdict["missing_scores_mislead"]


@pytest.mark.parametrize(
    ("lowest", "highest", "code"), [(1, 5, 0), (0, 1, -1), (0, 5, None), (-1, 1, None)]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_code_that_could_be_a_score_is_named_if_the_ratings_give_it_away(
    lowest, highest, code, sign
):
    frame = scored(judge=0.5)
    frame["judge"] = (sign * frame["judge"] + (lowest + highest) / 2).round().clip(lowest, highest)
    if code is not None:
        frame.loc[::7, "judge"] = code
    text = said(evaluate(frame, scores="judge")).get("code_counts_as_score")
    assert text is None if code is None else text.startswith(f"judge is {code} in ")


def test_the_flag_for_a_code_is_not_offered_where_it_would_empty_real_scores():
    frame = scored(judge=0.5, match=1)
    frame = frame.assign(judge=(frame["judge"] + 3).round().clip(1, 5), match=frame["match"] > 0)
    frame.loc[::7, "judge"] = 0
    verdict = said(evaluate(frame.astype({"match": int}), scores=["judge", "match"]))
    assert "would also take it out of match" in verdict["code_counts_as_score"]


@pytest.mark.parametrize("share", [0.02, 0.2])
def test_rows_missing_by_chance_withhold_nothing(share):
    frame = scored(full=1, gappy=0.5)
    gappy = frame["gappy"].where(np.random.default_rng(1).random(400) > share)
    assert recommended(evaluate(frame.assign(gappy=gappy), scores=["full", "gappy"])) == "gappy"


def test_failures_stored_as_minus_one_are_refused_until_they_are_declared():
    with pytest.raises(InputError, match="--missing-code=-1"):
        evaluate(MINUS_ONE, scores="judge")
    declared = evaluate(MINUS_ONE, scores="judge", missing_codes=-1)
    row = declared.correlations.query("metric == 'judge'").iloc[0]
    assert (row["estimate"], row["n"]) == (pytest.approx(0.690, abs=5e-4), 55)
    assert "code_counts_as_score" not in said(declared)

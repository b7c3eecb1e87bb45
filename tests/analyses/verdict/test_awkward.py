"""Studies on which the obvious sentence would be false."""

import numpy as np
import pandas as pd
import pytest

from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored


def words(counts):
    return ["word " * count for count in counts]


def accepted(frame):
    return frame.assign(rating=(frame["rating"] > 0.4).astype(int))


@pytest.mark.parametrize(
    ("coefficient", "coarsen"),
    [
        ("pairwise_accuracy", accepted),
        ("tau_like", lambda frame: frame.assign(judge=(frame["judge"] > 1.5) * 1.0)),
    ],
)
def test_ties_are_not_taken_for_an_upside_down_metric(coefficient, coarsen):
    frame = coarsen(scored(judge=1)).assign(candidate=words(np.arange(400) % 9 // 8 + 1))
    options = {"coefficients": [coefficient, "pearson"], "tau_threshold": 0.1}
    results = evaluate(frame, scores="judge", **options)
    verdict = said(results)
    assert "Ties can pull this coefficient down" in verdict["could_be_chance"]
    assert not {"runs_against", "all_run_against"} & set(verdict)
    assert "the longer output" in verdict["against_length"]


def test_length_is_flipped_for_auc():
    frame = accepted(scored(judge=0.5))
    frame["candidate"] = words(9 - 7 * frame["rating"])
    results = evaluate(frame, scores="judge", coefficients="auc")
    assert "no_better_than_length" in said(results, "outputs")
    against = said(results)["against_length"]
    assert "the shorter output" in against
    assert against.endswith(" 1.00.")


@pytest.mark.parametrize(("long_winners", "length"), [(0, 1), (60, 0.7)])
def test_length_is_flipped_for_votes(long_winners, length):
    item = np.arange(200)
    first_wins = item % 2 == 0
    frame = pd.DataFrame(
        {
            "item": item,
            "candidate_a": words(np.where(first_wins == (item >= long_winners), 2, 9)),
            "candidate_b": "five words are in here",
            "winner": np.where(first_wins, "A", "B"),
            "judge_a": np.where(first_wins == (item < 180), 2, 0),
            "judge_b": 1,
        }
    )
    results = evaluate(frame, scores="judge", coefficients="pairwise_accuracy")
    against = said(results)["against_length"]
    assert f"the shorter output gets {length:.0%} of votes" in against


def test_the_headline_passes_over_a_coefficient_that_was_refused():
    results = evaluate(scored(judge=0.5), scores="judge", coefficients=["auc", "pearson"])
    assert "use judge (Pearson " in said(results)["recommended"]


def test_a_table_of_system_scores_needs_no_items():
    frame = scored(items=1, systems=10, judge=0.1).drop(columns="item")
    results = evaluate(frame, scores="judge", levels=["pooled", "system"])
    assert results.verdict[["topic", "metric"]].iloc[0].tolist() == ["systems", "judge"]
    one_item = evaluate(frame.assign(item=0), scores="judge", levels="system")
    assert "With only 1 item," in said(one_item)["too_few"]


def test_among_few_systems_length_and_scores_of_zero_are_still_named():
    frame = scored(judge=0.1)
    place = frame["system"].str[1].astype(int)
    frame = frame.assign(candidate=words(place + 1), judge=np.maximum(place - 1, 0))
    verdict = said(evaluate(frame, scores="judge", levels="system"), "systems")
    (text,) = verdict.values()
    assert "it is 0 for two systems" in text
    assert "than preferring longer outputs" in text


def test_no_metric_that_loses_to_length_is_recommended_for_systems():
    frame = scored(systems=8, judge=2)
    frame["candidate"] = words(np.round(20 + 4 * frame["rating"]).astype(int))
    results = evaluate(frame, scores="judge", levels="system")
    assert "no_better_than_length" in said(results, "systems")
    assert not recommended(results, "systems")

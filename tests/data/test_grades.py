"""Judges as they arrive, read through `--score` and `--judge`."""

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.data.dataset import read_column, scale_of
from metaeval.data.grades import Reader
from tests.data.helpers import CASES

QUICK = {"metrics": [], "baseline": False, "diagnose": False, "draws": 0, "levels": "pooled"}
RATER_COLUMNS = {"item": "idx", "rating": "annotator1", "scale": [1, 0, 2]}


def scored(frame, name="judge", **options):
    return metaeval.evaluate(pd.DataFrame(frame), **({"scores": name} | QUICK | options))


def judged(frame, name="judge", **options):
    return metaeval.evaluate(pd.DataFrame(frame), judges=name, **QUICK, **options)


def figures(results, metric="judge"):
    return results.judges.query("metric == @metric").set_index("statistic")["estimate"]


def rated(judge, rating=(1, 2, 3, 4), **more):
    return {"item": range(len(judge)), "rating": rating, "judge": judge, **more}


def pairs(winner, judge, **more):
    sides = {f"response_{side}": [f"{side}{n}" for n in range(len(judge))] for side in "ab"}
    return {"item": range(len(judge)), **sides, "winner": winner, "judge": judge, **more}


@pytest.mark.parametrize("option", ["scores", "judges"])
@pytest.mark.parametrize(
    ("name", "r", "n"),
    [
        *((name, 0.8286, 12) for name in ("fraction", "prefix", "brackets", "json")),
        ("one_refusal", 0.8313, 11),
        ("list", 0.8360, 12),
    ],
)
def test_replies_in_the_usual_forms(name, r, n, option):
    options = {option: "judge", "coefficients": "pearson", **QUICK}
    found = metaeval.evaluate(CASES / f"judge_{name}.csv", **options).correlations.iloc[0]
    assert (found["estimate"], found["n"]) == pytest.approx((r, n), abs=5e-5)


def test_printed_tensors_are_scores_and_no_judge():
    options = {"coefficients": ["pearson", "kendall"], **QUICK}
    found = metaeval.evaluate(CASES / "judge_tensor.csv", scores="bertscore_f1", **options)
    assert found.correlations["estimate"].tolist() == pytest.approx([0.8286, 0.7018], abs=5e-5)
    with pytest.raises(InputError, match="--score"):
        metaeval.evaluate(CASES / "judge_tensor.csv", judges="bertscore_f1", **options)


def test_a_judges_minus_one_is_a_failure():
    options = {"judges": "judge", "coefficients": "pearson", **QUICK}
    found = metaeval.evaluate(CASES / "judge_minus_one.csv", **options).correlations.iloc[0]
    assert (found["estimate"], found["n"]) == pytest.approx((0.690, 55), abs=5e-4)


@pytest.mark.parametrize("option", ["scores", "judges"])
@pytest.mark.parametrize(
    ("files", "options", "accuracy"),
    [
        (["votes_judge_1_2.csv"], {}, 1),
        (["votes_rater_columns.json", "votes_judge_no_ties.json"], RATER_COLUMNS, 1),
        (["votes_rater_columns.json", "votes_judge.json"], RATER_COLUMNS, 0.5),
    ],
)
def test_votes_are_not_scores(files, options, accuracy, option):
    options = {option: "gpt_result", "coefficients": "pairwise_accuracy", **options, **QUICK}
    found = metaeval.evaluate([CASES / name for name in files], **options).correlations
    assert found["estimate"].tolist() == [accuracy]


def test_votes_in_any_spelling():
    replies = ["A", "model_b", "[[A>B]]", "Output (b)", "[[C]]", "large", "Tie."]
    replies += ["Output (a) is long. Output (b) is better.", "Output (a) is better. B is better."]
    replies += ["Neither Output (a) nor Output (b) is better.", "First, Output (a) is long"]
    frame = pairs("A", replies, model_a="small", model_b="large")
    found = scored(frame).scores["judge"][::2]
    np.testing.assert_array_equal(found, [1, 0, 1, 0, 0.5, 0, 0.5, 0, np.nan, np.nan, np.nan])


def test_numbered_votes_beside_a_zero_need_a_scale():
    frame = pairs(["A", "B", "tie"], [0, 1, 2])
    with pytest.raises(InputError, match="--scale"):
        judged(frame)
    assert figures(judged(frame, scale=[0, 2, 1]))["accuracy"] == 1


def test_an_output_in_several_pairs_gets_each_pairs_vote():
    meetings = pd.DataFrame({"model_a": list("xyz"), "model_b": list("yzx"), "item": 1})
    meetings = meetings.assign(response_a=meetings["model_a"], response_b=meetings["model_b"])
    people, judge = meetings.assign(winner="A", id=[7, 8, 9]), {"id": [9, 8, 7], "v": list("BAA")}
    results = metaeval.evaluate([people, pd.DataFrame(judge)], judges="v", join_on="id", **QUICK)
    assert figures(results, "v")["accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("again", "mapped_back"), [("BAAB", False), ("ABBA", True)])
def test_both_orders(again, mapped_back):
    frame = pairs(list("ABAA"), list("ABAA"), again=list(again))
    results = judged(frame, swapped={"judge": "again"}, mapped_back=mapped_back)
    found = figures(results)[["accuracy", "order_consistency", "first_slot_share"]]
    assert found.tolist() == [7 / 8, 3 / 4, 5 / 8]
    assert results.scores["judge"][::2].tolist() == [1, 0, 0.5, 1]


def test_words_on_a_scale():
    replies = ["Poor.", "Verdict: fair", "Very good - no faults", "not bad"]
    frame = rated(replies, [0, 1, 2, 2])
    results = judged(frame, scale=["poor", "fair", "very good"])
    np.testing.assert_array_equal(results.scores["judge"], [0, 1, 2, np.nan])


def test_a_scale_of_numbers_from_zero_shifts_both_sides_alike():
    results = judged(rated([0, 1, "Score: 3", 7], [0, 1, 2, 3]), scale=[0, 1, 2, 3])
    assert figures(results)[["offset", "valid_share"]].tolist() == pytest.approx([1 / 3, 3 / 4])
    assert results.confusion.query("n > 0")["score_label"].tolist() == ["0", "1", "3"]


def test_no_among_grades_is_a_refusal_and_another_top_is_another_scale():
    results = scored(rated(["No.", "2/5", "3/5", "8/10", "5"], range(5)))
    np.testing.assert_array_equal(results.scores["judge"], [np.nan, 2, 3, np.nan, 5])
    assert len([note for note in results.notes if "2 rows (0, 3)" in note]) == 1


def test_a_column_that_mostly_fails_is_refused_with_a_remedy_that_works():
    frame = rated([f"I award it {n} of my stars" for n in (1, 2, 3, 4)])
    with pytest.raises(InputError, match="--score-pattern"):
        scored(frame)
    assert scored(frame, score_pattern=r"it (\d)").scores["judge"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("ids", [{"item": np.repeat(range(4), 3)}, {}])
def test_runs_are_never_extra_rows(ids):
    runs = [[1, 1, 1], [2, 2, 5], [3, 3, 3], [4, "?", 4]]
    listed = judged(rated(runs), rating_range=(1, 5))
    frame = {"answer": np.repeat(list("abcd"), 3), "rating": np.repeat([1, 2, 3, 4], 3), **ids}
    frame |= {"epoch": [1, 2, 3] * 4, "judge": [x for own in runs for x in own]}
    long = judged(frame, rating_range=(1, 5))
    assert long.record.data.ratings == 4
    pd.testing.assert_series_equal(figures(long), figures(listed))
    found = figures(long)[["accuracy", "accuracy_one_run", "stability", "valid_share"]]
    assert found.tolist() == pytest.approx([3 / 4, 10 / 11, 11 / 12, 11 / 12])


def test_a_sample_column_under_which_ratings_differ_is_no_run():
    frame = pd.DataFrame({"item": 1, "system": "s", "sample": [1, 2, 3], "rating": [4, 4, 5]})
    assert metaeval.load(frame).ratings["value"].tolist() == [4, 4, 5]


@pytest.mark.parametrize("option", ["scores", "judges"])
@pytest.mark.slow
def test_a_judge_with_a_score_for_each_dimension_is_one_judge(option):
    given = {"fluency": [1, 2, 3, 4], "coherence": [4, 1, 3, 2]}
    people = pd.DataFrame({"item": range(4), **given})
    wide = people.assign(**{f"gpt4_{name}": values for name, values in given.items()})
    long = people.melt("item", var_name="dimension", value_name="rating")
    for data, name, more in [
        (wide, "gpt4", {}),
        (wide, "gpt4_*", {}),
        (long.assign(gpt4=long["rating"]), "gpt4", {}),
        ([people, long.rename(columns={"rating": "gpt4"})], "gpt4", {}),
        (wide, "gpt4_*", {"rating": "flu*"}),
    ]:
        results = metaeval.evaluate(data, **{option: name}, coefficients="pearson", **more, **QUICK)
        assert results.correlations["estimate"].tolist() == pytest.approx([1] * (2 - len(more)))
        assert more or results.scores.columns[3:].tolist() == ["gpt4_fluency", "gpt4_coherence"]


def test_plug_ins_that_are_labelled_by_dimension_are_one_judge():
    frame = pd.DataFrame({"candidate": list("123"), "fluency": [1, 2, 3], "coherence": [3, 2, 1]})
    judges = {
        "gpt_fluency": lambda candidate: f"Score: {candidate}",
        "gpt_coherence": lambda candidate: 4 - int(candidate),
    }
    results = metaeval.evaluate(frame, judges=judges, **QUICK)
    assert figures(results, "gpt")["accuracy"].tolist() == [1, 1]
    assert list(results.record.signatures) == results.scores.columns[3:].tolist() == list(judges)


def test_a_score_named_in_full_is_still_measured_against_every_dimension():
    frame = {"fluency": [1, 2, 3], "coherence": [3, 1, 2], "gpt4_fluency": [1, 2, 3]}
    assert scored(frame, "gpt4_fluency").correlations["dimension"].nunique() == 2
    assert judged(frame, "gpt4_fluency").judges["dimension"].nunique() == 1


def test_nominal_labels_are_never_correlated():
    frame = {"item": range(4), "topic": ["sport", "arts", "None", "arts"]}
    results = judged(frame | {"judge": ["Sport", "Label: arts", "none", "2"]}, nominal="topic")
    assert results.correlations.empty
    assert figures(results)[["kappa", "valid_share"]].tolist() == [1, 3 / 4]
    assert "offset" not in figures(results)
    with pytest.raises(InputError, match="--judge"):
        scored(frame | {"judge": range(4)}, nominal="topic")


@pytest.mark.parametrize("scale", [(), ("1", "2", "3", "4", "5")])
def test_a_grade_out_of_ten_is_not_on_a_scale_to_five(scale):
    data = {"rating": [1, 2, 4, 5], "judge": ["1", "Score: 2", "4/10", "5"]}
    dataset = metaeval.load(data, scale=scale)
    grades = read_column(dataset, "judge", Reader(scale_of(dataset, "rating")))
    np.testing.assert_array_equal(grades.values, [1, 2, np.nan, 5])


def test_zero_and_one_are_not_taken_for_the_places_of_two_words():
    data = {"rating": ["poor", "fine", "fine"], "judge": [0, 1, 1]}
    dataset = metaeval.load(data, scale=["poor", "fine"])
    with pytest.raises(metaeval.InputError, match="count from 0"):
        read_column(dataset, "judge", Reader(scale_of(dataset, "rating")))

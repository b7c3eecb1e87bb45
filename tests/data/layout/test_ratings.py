"""Ratings and scores that are easily taken for something else."""

import numpy as np
import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import load, noted, ratings, values


def rated(cells, name="rating"):
    return pd.DataFrame({"item": range(len(cells)), name: cells})


def long_ratings(**columns):
    return pd.DataFrame({"item": [1, 1, 2, 2], "system": "s", "rating": [1, 5, 2, 4], **columns})


def test_ratings_of_other_texts_do_not_go_to_the_candidate(write):
    write("outputs.csv", "item,candidate,reference\n1,a,r\n2,c,r\n")
    write("ratings.csv", "item,candidate,rating\n1,a,5\n1,b,1\n2,d,2\n2,c,4\n")
    dataset = load("outputs.csv", "ratings.csv")
    assert ratings(dataset) == [(0, "rating", "", 5), (1, "rating", "", 4)]
    assert " 2 rows " in noted(dataset, "rows_without_candidate")


def test_a_column_of_qualities_is_the_dimension_under_any_name():
    assert load(long_ratings(metric=["Fluency", "Adequacy"] * 2)).dimensions == [
        "Fluency",
        "Adequacy",
    ]


def test_a_quality_that_is_the_same_in_all_of_a_candidate_s_rows_is_a_category():
    dataset = load(long_ratings(topic=["fluency", "fluency", "adequacy", "adequacy"]))
    assert (dataset.dimensions, dataset.labels("topic")) == (["rating"], ["fluency", "adequacy"])


def test_ratings_that_a_column_tells_apart_are_pooled_only_when_asked():
    frame = long_ratings(facet=["tone", "wit"] * 2, rater="north")
    with pytest.raises(InputError, match=r"\(tone, wit\).*--dimension facet"):
        load(frame)
    assert load(frame, dimension="facet").dimensions == ["tone", "wit"]
    assert len(load(frame, repeated_rows="ratings")) == 2
    assert len(load(frame, repeated_rows="candidates")) == 4
    assert len(load(frame.assign(rater=["north", "south"] * 2))) == 2
    assert ratings(load(frame.drop(columns="rater"), rater="facet"))[1] == (0, "rating", "wit", 5)


def test_steps_with_a_number_and_a_label_are_that_number():
    assert values(load(rated(["1 - Poor", "3", "5 (very good)", ""]))) == [1, 3, 5]
    for cells in (["1 - Poor", "3-4", "5 - Good"], ["1 - Poor", "1 - Unsure", "2 - Good"]):
        with pytest.raises(InputError, match=r"row [01], column 'rating'"):
            load(rated(cells))


@pytest.mark.parametrize("raters", [["Annotator A", "Annotator B"], ["expert1", "expert2"]])
def test_raters_may_be_lettered_or_called_experts(raters):
    dataset = load(pd.DataFrame([["a", 1, 2]], columns=["candidate", *raters]))
    assert ratings(dataset) == [(0, "rating", raters[0], 1), (0, "rating", raters[1], 2)]


@pytest.mark.parametrize("verdicts", [["Yes", "no", ""], [True, False, None]])
def test_a_judge_may_say_yes_or_no(verdicts):
    dataset = load(rated([1, 2, 3]).assign(judge=verdicts))
    np.testing.assert_array_equal(dataset.numbers("judge"), [1, 0, np.nan])


def test_a_part_of_a_nested_name_suggests_the_whole(write):
    write("a.jsonl", [{"references": ["a"], "experts": {"relevance": 1}}])
    with pytest.raises(InputError, match=r"Did you mean 'experts\.relevance'"):
        load("a.jsonl", rating="relevance")

"""Honest values and labels load, and a refusal's remedy works as it is printed."""

import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.data.scales import stray_values
from tests.data.helpers import load, values
from tests.data.test_rating_scale import FIVE, ranges, rated, refusal

LOW_BLEU = [0, 0.31, 1.27, 2.9, 4.12] * 6


@pytest.mark.parametrize(
    ("numbers", "strays"),
    [
        ([*LOW_BLEU, 100], []),
        ([*LOW_BLEU, 100, 999], [999]),
        ([*LOW_BLEU, 100, -1], [-1]),
        ([*[0, 0, 0, 10] * 9, 50, 100], []),
        ([*[0, 0, 0, 5] * 9, 25], []),
        ([*FIVE * 6, 100], [100]),
        ([*[0.15, 0.8, 0.95] * 9, 100], [100]),
        ([*(-value for value in LOW_BLEU), -100], [-100]),
    ],
)
def test_the_top_of_a_percentage_is_real(numbers, strays):
    assert stray_values(np.array(numbers, dtype=float)) == strays


@pytest.mark.slow
def test_hanna_s_bleu_is_a_score(data_folder):
    file = data_folder / "exports/hanna.csv"
    scores = metaeval.score(file, [], scores="BLEU Ξ§", rating="Coherence")
    assert (scores["BLEU Ξ§"] == 100).sum() == 96


@pytest.mark.parametrize("stated", [{}, {"rating_range": "1,5"}])
def test_a_long_code_is_printed_whole(stated):
    frame = rated([*FIVE, -9999999])
    codes = re.findall(r"--missing-code=(-?\d+)", refusal(frame, **stated))
    assert values(load(frame, missing_codes=codes, **stated)) == FIVE


def test_the_remedy_names_every_code():
    frame = rated([*FIVE * 20, 22, 33, 34, 43, 44, 45, 55])
    codes = re.findall(r"--missing-code=(\d+)", refusal(frame))
    assert values(load(frame, missing_codes=codes)) == FIVE * 20


def two_dimensions(fluency, adequacy):
    return pd.DataFrame({"item": range(len(fluency)), "fluency": fluency, "adequacy": adequacy})


def test_a_range_for_one_dimension_admits_no_code_of_another():
    frame = two_dimensions([*FIVE * 5, 10], [*FIVE * 5, 99])
    (ends,) = ranges(refusal(frame))
    assert "--missing-code=99" in refusal(frame, rating_range=ends)
    assert max(values(load(frame, rating_range=ends, missing_codes=99))) == 10


def test_a_code_on_one_dimension_may_be_a_rating_on_another():
    frame = two_dimensions([*FIVE, 99], [20, 45, 60, 80, 99, 100])
    message = refusal(frame, missing_codes=99)
    assert "--rating adequacy --rating-range=20,100" in message
    assert 99 in values(load(frame, missing_codes=99, rating="adequacy", rating_range="20,100"))


def test_the_range_that_is_offered_holds_for_every_dimension():
    frame = two_dimensions([0, *FIVE], [2, 3, 4, 5, 6, 7])
    keeps, drops = ranges(refusal(frame, missing_codes=0))
    assert len(values(load(frame, missing_codes=0, rating_range=keeps))) == 12
    assert len(values(load(frame, missing_codes=0, rating_range=drops))) == 11


def labelled(labels):
    return rated([f"{step} - {label}" for step, label in enumerate(labels.split(","), 1)])


@pytest.mark.parametrize(
    "labels",
    [
        "Very good,Good,Satisfactory,Sufficient",
        "Very good,Good",
        "No errors,Minor,Major",
        "None,Minor,Major",
        "None,Mild,Moderate,Severe",
        "All,Most,Little,None",
    ],
)
def test_labels_that_get_worse_are_asked_about(labels):
    assert "--lower-is-better rating" in refusal(labelled(labels))
    assert load(labelled(labels), lower_is_better="rating").lower_is_better == {"rating"}


@pytest.mark.parametrize(
    "labels",
    [
        "Generic,Specific,Unique",
        "Vague,Unambiguous",
        "Good,Very good,Excellent",
        "Very good,Great",
        "Good,Correct",
        "Critical,Major,Minor,None",
        "Major errors,Minor errors,No errors",
        "None,Little,Most,All",
    ],
)
def test_labels_that_get_better_load(labels):
    assert not load(labelled(labels)).lower_is_better

"""Cells that are no rating, and ratings on which low is good."""

import re

import pandas as pd
import pytest

import metaeval
from metaeval.data.description import describe_reading
from metaeval.data.options import ScaleOptions
from metaeval.data.rating_scale import apply_scale
from metaeval.errors import InputError
from tests.data.helpers import CASES, MQM, load, noted, values

DEFAULTS = CASES / "defaults"
FIVE = [1, 2, 3, 4, 5]


def rated(cells, name="rating"):
    return pd.DataFrame({"item": range(len(cells)), name: cells})


def refusal(*inputs, **options):
    with pytest.raises(InputError) as error:
        load(*inputs, **options)
    return str(error.value)


def ranges(message):
    return re.findall(r"--rating-range=(-?\d+,-?\d+)", message)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
@pytest.mark.parametrize(
    ("file", "options", "pearson"),
    [
        ("clean", {}, 0.716),
        ("codes", {"missing_codes": [98, 99]}, 0.715),
        ("codes", {"missing_codes": [98, 99], "rating_range": "1,5"}, 0.715),
        ("errors", {"rating": "errors", "lower_is_better": "errors"}, 0.716),
        ("rejected", {}, 0.745),
        ("rejected", {"where": {"AssignmentStatus": ["Approved", "Rejected"]}}, 0.618),
    ],
)
def test_the_correlation_is_that_of_the_real_ratings(file, options, pearson):
    only = {"levels": "pooled", "coefficients": "pearson", "draws": 0, "diagnose": False}
    results = metaeval.evaluate(DEFAULTS / f"{file}.csv", "chrf", **only, **options)
    found = results.correlations.query("metric == 'chrf'")["estimate"].item()
    assert found == pytest.approx(pearson, abs=5e-4)


@pytest.mark.parametrize("command", ["load", "evaluate", "estimate", "score"])
def test_codes_stop_every_command(command):
    with pytest.raises(InputError, match=r"row 2, column 'rating': 99 .*-code=98 .*-code=99"):
        getattr(metaeval, command)(DEFAULTS / "codes.csv")


def test_a_stray_value_is_named_in_its_own_file_and_column(write):
    write("outputs.csv", "item,candidate\n1,a\n2,b\n")
    write("people.csv", "item,rater1,rater2,rater3\n1,1,2,3\n2,4,55,5\n")
    message = refusal("outputs.csv", "people.csv")
    assert message.startswith("people.csv, row 3, column 'rater2': 55 ")
    assert 55 in values(load("outputs.csv", "people.csv", rating_range=ranges(message)[0]))


def test_naming_one_code_does_not_let_another_pass():
    assert ": 98 " in refusal(DEFAULTS / "codes.csv", missing_codes=99)


def test_a_rating_outside_the_range_is_an_error():
    frame = rated([*FIVE, 6])
    assert "row 5, column 'rating': 6 is outside" in refusal(frame, rating_range="1,5")
    assert values(load(frame, rating_range="1,5", missing_codes=6)) == FIVE


def test_a_code_that_may_be_a_rating_is_asked_about():
    frame = rated([0, *FIVE])
    real, code = ranges(refusal(frame, missing_codes=0))
    assert values(load(frame, missing_codes=0, rating_range=real)) == [0, *FIVE]
    without = load(frame, missing_codes=0, rating_range=code)
    assert values(without) == FIVE
    assert "1 rating of 0," in noted(without, "rating_codes_left_out")


def test_a_judge_s_code_leaves_accept_or_reject_ratings_alone():
    assert values(load(rated([0, 1, 1]), missing_codes=0)) == [0, 1, 1]


def test_the_options_act_on_loaded_data_and_only_once():
    options = ScaleOptions(rating_range="1,5", missing_codes=0)
    once = apply_scale(load(rated([0, *FIVE])), options)
    twice = apply_scale(once, options)
    assert values(once) == values(twice) == FIVE
    assert (once.notes, once.reading.account.kept) == (twice.notes, 5)


def test_mqm_s_penalties_are_never_stray(write):
    rows = "".join(f"s\t{n}\tp\tb\tNo-error\tNo-error\n" for n in range(2, 9))
    write("a.tsv", MQM + rows + "s\t9\tp\tb\tNon-translation!\tMajor\n")
    assert sorted(set(values(load("a.tsv")))) == [0, 5, 25]


def test_don_t_know_is_no_point_of_the_scale():
    dataset = load(DEFAULTS / "dont_know.csv")
    assert values(dataset) == [4, 1, 5, 3]
    assert "(2 such cells" in noted(dataset, "word_for_no_rating")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1", "Don’t know", "5", "Not applicable"], {}, [1, 5]),
        (["1", "6 (don't know / no opinion)", "5", "6"], {}, [1, 5]),
        (["yes", "can't tell", "no"], {}, [1, 0]),
        (["low", "I do not know", "high"], {"scale": ["low", "high"]}, [1, 2]),
        (["low", "Don't know", "high"], {"scale": ["low", "Don't know", "high"]}, [1, 2, 3]),
        (["1 - Disagree", "2 - Not sure", "3 - Agree"], {}, [1, 2, 3]),
    ],
)
def test_other_ways_to_give_no_rating(cells, options, expected):
    assert values(load(rated(cells), **options)) == expected


def test_a_last_step_that_may_be_none_is_asked_about():
    cells = ["1 - Disagree", "2 - Agree", "3 - Not sure"]
    assert "--exclude 'rating=3 - not sure'" in refusal(rated(cells))
    assert values(load(rated(cells), exclude={"rating": "3 - not sure"})) == [1, 2]
    assert values(load(rated(cells), scale=cells)) == [1, 2, 3]


def test_rejected_work_in_another_file_leaves_its_outputs(write):
    write("outputs.csv", "item,candidate\n1,a\n2,b\n")
    write("work.csv", "item,AssignmentStatus,rating\n1,Submitted,4\n2,Rejected,1\n")
    dataset = load("outputs.csv", "work.csv")
    assert (len(dataset), values(dataset)) == (2, [4])


def test_subtotals_are_no_outputs():
    dataset = load(DEFAULTS / "subtotal.csv")
    assert (len(dataset), values(dataset)) == (4, [4, 5, 2, 1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("item,system,rating\n1,a,4\n2,a,5\n,a Total,9\n1,b,2\n,Grand Total,11\n", [4, 5, 2]),
        ("item,system,rating\n1,a,4\n1,b,1\n1,Mean,2.5\n2,a,3\n2,b,2\n2,Mean,2.5\n", [4, 1, 3, 2]),
        ("item,rating\nq1,4\nAverage,4\nq2,1\nAverage,1\n", [4, 1]),
        ("item,candidate,rater,rating\n1,a,p,4\n1,a,q,1\n1,a,avg,2.5\n", [4, 1]),
        ("candidate,reference,rating\na,r,1\nb,s,2\nMean,,1.5\nc,t,1.5\n", [1, 2, 1.5]),
        ("note,candidate,rating\n,a,1\n,b,2\nTotal,,3\n", [1, 2]),
        ("item,system,rating\n1,a,3\n2,a,4\nMean,a,3.5\nSD,a,0.7\n", [3, 4]),
        # An empty output, and outputs that happen to have the others' mean.
        ("source,candidate,level,rating\nq1,,Average,1\nq2,b,Hard,4\n", [1, 4]),
        ("item,system,candidate,rating\n1,mean,a,3\n1,max,b,4\n1,min,c,2\n", [3, 4, 2]),
        # A system, an item and an answer that are only called so.
        ("item,system,rating\n1,a,4\n1,b,1\n1,mean,3\n", [4, 1, 3]),
        ("item,candidate,rating\nsort,a,4\nmax,b,1\nsum,c,2\n", [4, 1, 2]),
        ("item,candidate,rating\n1,a,4\n2,b,2\n3,mean,3\n", [4, 2, 3]),
    ],
)
def test_subtotals_anywhere_and_what_only_looks_like_one(write, text, expected):
    assert values(load(write("a.csv", text))) == expected


def test_labels_that_put_the_best_first_turn_the_direction():
    dataset = load(DEFAULTS / "best_is_one.csv")
    assert dataset.lower_is_better == {"rating"}
    assert "lower is better" in describe_reading(dataset)
    assert not load(DEFAULTS / "best_is_one.csv", higher_is_better="rating").lower_is_better


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("errors", FIVE),
        ("human_rank", FIVE),
        ("No. of mistakes", FIVE),
        ("isToxic", ["yes", "no"]),
        ("mqm", [0, 1, 5]),
        ("rating", ["1 - Strongly agree", "5 - Strongly disagree"]),
        ("rating", ["1 - Excellent", "2 - Good"]),
        ("rating", ["0 - No errors", "2 - Major errors"]),
        ("rating", ["1 - Very fluent", "3", "5 - Not at all fluent"]),
    ],
)
def test_a_direction_in_doubt_is_asked_for(name, cells):
    frame = rated(cells, name)
    assert re.search("--lower-is-better .* or --higher-is-better", refusal(frame, rating=name))
    assert load(frame, rating=name, lower_is_better=name).lower_is_better == {name}
    high = load(frame, rating=name, higher_is_better=name)
    assert not apply_scale(high, ScaleOptions()).lower_is_better
    assert "not both" in refusal(frame, rating=name, lower_is_better=name, higher_is_better=name)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("frank", FIVE),
        ("error_free", FIVE),
        ("harmlessness", FIVE),
        ("mqm", [0, -1, -5]),
        ("errors", ["1 - Very poor", "5 - Excellent"]),
        ("rating", ["3 - Good", "4 - Very good"]),
        ("rating", ["1 - Not good", "2 - Not bad"]),
        ("rating", ["1 - Major errors", "3 - No errors"]),
        ("rating", ["1 - Hard to read", "3 - Easy to understand"]),
    ],
)
def test_other_ratings_are_better_when_higher(name, cells):
    assert not load(rated(cells, name), rating=name).lower_is_better


def test_a_tool_s_dimension_is_asked_about_too():
    file = CASES / "tools/judge_bench_errors.json"
    assert "--lower-is-better Hallucination" in refusal(file)
    assert load(file, lower_is_better="Hallucination").lower_is_better == {"Hallucination"}
    assert "--lower-is-better errors" in refusal(DEFAULTS / "errors.csv", rating="errors")


def test_only_the_chosen_dimensions_are_in_doubt():
    frame = pd.DataFrame({"item": 1, "aspect": ["wit", "errors"], "rating": [1, 2]})
    assert load(frame, rating="wit").dimensions == ["wit"]


@pytest.mark.parametrize("name", ["inaccurate", "is_ungrammatical", "Irrelevance"])
def test_a_dimension_named_after_a_fault_asks_for_its_direction(name):
    frame = pd.DataFrame({"candidate": ["a", "b"], name: [0, 1]})
    with pytest.raises(InputError, match=f"--lower-is-better {name}"):
        metaeval.load(frame, rating=name)
    assert metaeval.load(frame, rating=name, lower_is_better=name).lower_is_better == {name}


def test_a_range_that_would_admit_another_dimensions_code_is_offered_for_one_alone():
    steps = [1, 2, 3, 4, 5]
    frame = pd.DataFrame({"candidate": list("abcdef"), "a": [*steps, 99], "b": [*steps, 98]})
    with pytest.raises(InputError, match="alone, with --rating a --rating-range=1,99"):
        metaeval.load(frame, rating=["a", "b"])
    kept = metaeval.load(frame, rating="a", rating_range="1,99")
    assert kept.ratings["value"].tolist() == [*steps, 99]

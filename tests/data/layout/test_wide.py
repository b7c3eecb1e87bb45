"""Columns for each system or each choice, and tables without a header."""

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, notes, ratings, values

SYSTEMS = ["gpt-4", "gpt-4-mini"]


@pytest.mark.parametrize(
    "header",
    [
        "gpt-4,gpt-4-mini,gpt-4_rating,gpt-4-mini_rating,judge.gpt-4,judge.gpt-4-mini",
        "Answer (GPT-4),Answer (GPT-4-mini),Rating (GPT-4),Rating (GPT-4-mini),"
        "gpt-4 judge,gpt-4-mini judge",
    ],
)
def test_each_system_s_columns_become_a_row(write, header):
    write("a.csv", f"reference,{header}\nyes,a,b,1,2,.1,.2\nyes,c,d,3,,.3,.4\n")
    dataset = load("a.csv", system_columns=SYSTEMS)
    assert column(dataset, "item") == ["1", "1", "2", "2"]
    assert column(dataset, "system") == SYSTEMS * 2
    assert column(dataset, "candidate") == list("abcd")
    assert values(dataset) == [1, 2, 3]
    assert dataset.numbers("judge").tolist() == [0.1, 0.2, 0.3, 0.4]


def test_a_wide_file_of_ratings_joins_to_wide_or_long_outputs(write):
    write("ratings.csv", "item,y,x\n2,4,3\n1,2,1\n")
    write("wide.csv", "item,x,y\n1,a,b\n2,c,d\n")
    write("long.csv", "item,system,candidate\n1,x,a\n1,y,b\n2,x,c\n2,y,d\n")
    for outputs in ("wide.csv", "long.csv"):
        dataset = load(outputs, "ratings.csv", system_columns=["x", "y"])
        assert column(dataset, "candidate") == list("abcd")
        assert ratings(dataset) == [(at, "rating", "", at + 1) for at in range(4)]


def test_a_pivoted_frame_is_read_like_the_long_one():
    frame = pd.DataFrame(
        {
            "item": [1, 1, 2, 2],
            "system": list("xyxy"),
            "candidate": list("abcd"),
            "rating": range(4),
        }
    )
    dataset = load(frame.pivot(index="item", columns="system"), system_columns=["x", "y"])
    assert lines(dataset.candidates) == lines(load(frame).candidates)
    assert values(dataset) == [0, 1, 2, 3]


def test_systems_that_fit_no_columns_are_refused(write):
    write("a.csv", "item,x,y,rating,x_rating,y_rating\n1,a,b,1,2,3\n")
    with pytest.raises(InputError, match="'z': no column"):
        load("a.csv", system_columns=["x", "z"])
    with pytest.raises(InputError, match="'rating', which is there already"):
        load("a.csv", system_columns=["x", "y"])


@pytest.mark.parametrize("sides", ["abc", "123"])
def test_a_third_candidate_in_a_row_is_not_left_out(write, sides):
    header = ",".join(
        f"{stem}_{side}" for stem in ("model", "response", "rating") for side in sides
    )
    write("a.csv", f"item,{header}\n1,x,y,z,p,q,r,3,4,5\n")
    with pytest.raises(InputError, match=r"more than two candidates.*--system-column"):
        load("a.csv")
    dataset = load("a.csv", system_columns=list(sides))
    assert (column(dataset, "system"), values(dataset)) == (list("xyz"), [3, 4, 5])


def test_radio_buttons_are_one_rating_and_not_a_rater_each(write):
    header = "WorkerId,Input.item,Answer.rating.1,Answer.rating.2,Answer.rating.3"
    write("a.csv", f"{header}\nw,1,false,false,true\nw,2,true,false,false\nw,3,false,false,false\n")
    given = [(0, "Answer.rating", "rater 1", 3), (1, "Answer.rating", "rater 1", 1)]
    assert ratings(load("a.csv")) == given


def test_a_column_for_each_outcome_is_one_vote(write):
    header = "id,response_a,response_b,winner_model_a,winner_model_b,winner_tie"
    dataset = load(write("a.csv", f"{header}\n1,a,b,0,1,0\n2,c,d,1,0,0\n3,e,f,0,0,1\n"))
    assert dataset.preferences["value"].tolist() == [-1, 1, 0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ncorrect,answer,4\nb,b,3\n"),
        ("a.txt", "correct\tanswer\t4\nb\tb\t3\n"),
        ("a.xlsx", [["correct", "answer", 4], ["b", "b", 3]]),
    ],
)
def test_a_stated_header_keeps_the_first_row(write, name, content):
    dataset = load(write(name, content), header="candidate,reference,rating")
    assert (column(dataset, "candidate"), values(dataset)) == (["correct", "b"], [4, 3])
    assert "skipped" not in notes(dataset)


def test_a_stated_header_must_fit_the_table(write):
    with pytest.raises(InputError, match=r"2 names.*3 cells"):
        load(write("a.csv", "a,b,1\n"), header=["candidate", "rating"])
    with pytest.raises(InputError, match="header of its own"):
        load(write("a.csv", "output,score\na,1\n"), header=["candidate", "rating"])
    with pytest.raises(InputError, match="row 2, column 'rating'"):
        load(write("a.csv", "a,1\nb,x\n"), header=["candidate", "rating"])

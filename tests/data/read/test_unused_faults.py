"""A fault in a column stops only the runs that use the column."""

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import CASES, column, load, values

REPEATED = "item,output,rater,rating,m,m\n1,a,p,1,1,3\n1,a,q,2,1,3\n"
ANSWERS = [{"output": "a", "rating": 1, "m": 1}, {"output": "b", "rating": 2, "m": 2}]
LISTS = {"model": "x", "output": ["a", "b"], "rating": [1, 2], "m": [1, 2, 3]}


def test_a_legend_beside_the_table_stops_nothing():
    assert values(load(CASES / "files" / "legend.xlsx")) == [1, 2, 3, 4, 5, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "content", "options", "fault"),
    [
        ("a.csv", REPEATED, {}, "2 columns named 'm'"),
        ("a.jsonl", [{**a, "n.m": 1, "n": {"m": 2}} for a in ANSWERS], {}, "two columns named"),
        ("a.jsonl", [LISTS], {"lists": "items"}, "has 3 values"),
        (
            "a.csv",
            "x,y,x_rating,y_rating,m,x_m,y_m\na,b,1,2,3,4,5\n",
            {"system_columns": ["x", "y"]},
            "there already",
        ),
    ],
)
def test_only_a_use_of_the_column_is_refused(write, name, content, options, fault):
    dataset = load(write(name, content), **options)
    faulty = "n.m" if "n.m" in dataset.extra else "m"
    assert values(dataset) == [1, 2]
    for use in (
        lambda: dataset.numbers(faulty),
        lambda: dataset.labels(faulty),
        lambda: load(name, rating=faulty, **options),
        lambda: load(name, where={faulty: "1"}, **options),
    ):
        with pytest.raises(InputError, match=fault):
            use()


def test_columns_of_one_name_can_be_named_by_position(write):
    write("a.csv", "output,ref,ref\na,b,c\n")
    with pytest.raises(InputError, match="'column 2', 'column 3'"):
        load("a.csv")
    assert column(load("a.csv", reference=["column 2", "column 3"]), "references") == [("b", "c")]


def test_equal_columns_of_one_name_are_one(write):
    assert column(load(write("a.csv", "item,output,item\n7,a,7\n")), "item") == ["7"]


def test_a_repeated_name_in_a_frame_or_a_side(write):
    frame = pd.DataFrame([["a", 1, 2, 3]], columns=["output", "rating", "m", "m"])
    assert values(load(frame)) == [1]
    with pytest.raises(InputError, match="2 columns named 'response_a'"):
        load(write("a.csv", "response_a,response_a,response_b,winner\na,b,c,A\n"))


def test_objects_beside_plain_values_are_no_texts_by_id(write):
    write("a.json", {"user": "1", "cases": {"x": {"rating": 1}, "y": {"rating": 2}}})
    with pytest.raises(InputError, match=r"--records 'cases\.\{key\}'"):
        load("a.json")
    assert values(load("a.json", records="cases.{key}")) == [1, 2]

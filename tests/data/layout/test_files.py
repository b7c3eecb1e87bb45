"""Several files as one study."""

import hashlib

import numpy as np
import pandas as pd
import pytest

from metaeval.data.layout.attach import output_ids
from metaeval.errors import InputError
from metaeval.files import escape_cell
from tests.data.helpers import column, load, noted, ratings, remedies, values

OUTPUTS = "id,system,output\n1,s,a\n1,t,b\n2,s,c\n2,t,c\n"


@pytest.mark.parametrize("order", [1, -1])
def test_outputs_references_ratings_and_scores_join_in_any_order(write, order):
    files = [
        write("outputs.csv", OUTPUTS),
        write(
            "references.csv", "ID,question,answer,topic\n2,q2,z,cars\n1,q1,x,pets\n1,q1,y,pets\n"
        ),
        write(
            "ratings.xlsx",
            [
                ["id", "model", "rater", "rating"],
                [2, "t", "p", 4],
                [1, "s", "p", 1],
                [1, "s", "q", 2],
            ],
        ),
        write("judge.jsonl", [{"id": 1, "system": "t", "judge": 0.5}]),
    ]
    dataset = load(*files[::order])
    assert column(dataset, "item") == ["1", "1", "2", "2"]
    assert column(dataset, "references") == [("x", "y"), ("x", "y"), ("z",), ("z",)]
    assert column(dataset, "source") == ["q1", "q1", "q2", "q2"]
    assert dataset.labels("topic") == ["pets", "pets", "cars", "cars"]
    assert ratings(dataset) == [(0, "rating", "p", 1), (0, "rating", "q", 2), (3, "rating", "p", 4)]
    np.testing.assert_array_equal(dataset.numbers("judge"), [np.nan, 0.5, np.nan, np.nan])
    assert set(dataset.origin.hashes) == set(files)


def test_unmatched_and_duplicate_keys_are_counted_and_shown(write):
    write("r.csv", "id,system,rating\n1,s,1\n1,s,2\n9,s,3\n9,t,3\n2,t,4\n")
    dataset = load(write("o.csv", OUTPUTS), "r.csv")
    assert noted(dataset, "rows_without_candidate").endswith(": ('9', 's'), ('9', 't').")
    assert noted(dataset, "candidates_without_row").endswith(": ('1', 't'), ('2', 's').")
    assert "a further rating: r.csv, row 3." in noted(dataset, "rows_repeat")


def test_duplicate_outputs_are_counted(write):
    write("o.csv", "item,output\n1,a\n1,b\n")
    dataset = load("o.csv", write("r.csv", "item,ref\n1,x\n"))
    assert " 1 duplicate key," in noted(dataset, "duplicate_keys")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("id,rating\n1,3\n", "row 2 fits several candidates.*--join-on"),
        ("name,rating\n1,3\n", "shares no id column.*--join-on"),
        ("id,system,rating\n001,s,3\n", r"No row of r\.csv matches.*'001'"),
        ("id,system,rating\n1,s,1\n1,t,high\n", r"r\.csv, row 3, column 'rating'"),
    ],
)
def test_a_join_that_cannot_be_trusted_is_refused(write, other, message):
    with pytest.raises(InputError, match=message):
        load(write("o.csv", OUTPUTS), write("r.csv", other))


def test_ratings_of_several_systems_are_not_pooled_on_one_output(write):
    write("r.csv", "id,system,rating\n1,s,1\n1,t,2\n")
    with pytest.raises(InputError, match="'t' differs from 's'"):
        load(write("o.csv", "id,output\n1,a\n"), "r.csv")


@pytest.mark.parametrize("text", ["output", "prediction"])
def test_a_rating_of_a_text_holds_for_each_system_that_wrote_it_only_if_asked(write, text):
    write("r.csv", f"id,{text},rating\n2,c,yes\n1,b,no\n")
    with pytest.raises(InputError, match=r"row 2 fits several.*--join-on id --join-on output\."):
        load(write("o.csv", OUTPUTS), "r.csv")
    dataset = load("o.csv", "r.csv", join_on=["id", "output"])
    assert ratings(dataset) == [(1, "rating", "", 0), (2, "rating", "", 1), (3, "rating", "", 1)]


def test_a_rating_of_another_text_than_the_one_scored_is_refused(write):
    write("o.csv", "item,output\n1,A cat.\n2,A dog.\n3,A hen.\n")
    write("r.csv", "question_id,prediction,rating\n1,a cat .,1\n2,A bird.,2\n3,,3\n")
    with pytest.raises(InputError, match=r"row 3.*1 such row.*--join-on item\..*--join-on output"):
        load("o.csv", "r.csv")
    assert values(load("o.csv", "r.csv", join_on="item")) == [1, 2, 3]
    assert values(
        load(
            "o.csv",
            write("r.csv", "item,output,rating\n1,A cat.,1\n2,No.,2\n"),
            join_on=["item", "output"],
        )
    ) == [1]


def test_files_that_differ_in_a_few_texts_or_share_a_few_items_are_asked_about():
    first = pd.DataFrame(
        {"item": range(40), "candidate": [f"a{n}" for n in range(40)], "rating": 1}
    )
    nearly = first.assign(candidate=["b", "c", *first["candidate"][2:]])
    overlapping = first.assign(item=range(30, 70), candidate="b")
    for second in (nearly, overlapping):
        assert {"each_file": "system"} in remedies(first, second)
        assert len(load(first, second, each_file="system")) == 80


def test_no_filter_changes_an_output_s_id_and_ids_of_earlier_exports_join(write):
    write("r.csv", "item,output,rater,rating\n1,a,p,1\n1,a,q,2\n2,b,q,3\n2,b,p,4\n")
    ids = output_ids(load("r.csv"))
    assert output_ids(load("r.csv", exclude={"rater": "p"})) == ids
    # The last release made an id from the first row that the filter kept.
    earlier = "o" + hashlib.sha256(b'[1, "a"]').hexdigest()[:15]
    write("s.csv", f"metaeval_id,m\n{earlier},0.5\n{ids[1]},0.25\n")
    for options in ({}, {"exclude": {"rater": "p"}}):
        assert load("r.csv", "s.csv", **options).numbers("m").tolist() == [0.5, 0.25]


def test_row_numbers_do_not_join_where_items_can(write):
    write("o.csv", "id,question_id,output\n1,q,a\n2,r,b\n")
    write("r.csv", "id,item,rating\n1,r,2\n2,q,1\n")
    assert ratings(load("o.csv", "r.csv")) == [(0, "rating", "", 1), (1, "rating", "", 2)]


def test_files_are_joined_on_a_named_column(write):
    write("o.csv", "code,output\nk,a\nl,b\n")
    frame = pd.DataFrame({"code": ["l"], "rating": [2]})
    assert ratings(load("o.csv", frame, join_on="code")) == [(1, "rating", "", 2)]


def test_parts_of_a_table_are_stacked(write):
    write("1.csv", "item,candidate,rating\n1,a,0.5\n")
    write("2.csv", "Item;Prediction;Rating\n2;b;1,5\n")
    dataset = load("1.csv", "2.csv")
    assert (column(dataset, "candidate"), values(dataset)) == (["a", "b"], [0.5, 1.5])
    assert not dataset.has("system")


@pytest.mark.parametrize("files", [("gpt-3.5.csv", "t5.csv"), ("gpt-3.5/out.csv", "t5/out.csv")])
def test_a_file_for_each_system(write, files):
    inputs = [write(name, f"id,answer\n1,{text}\n") for name, text in zip(files, "ab", strict=True)]
    dataset = load(*inputs, write("gold.csv", "id,answer\n1,r\n"))
    assert column(dataset, "system") == ["gpt-3.5", "t5"]
    assert column(dataset, "references") == [("r",), ("r",)]


def test_a_file_for_each_rater_in_its_own_order(write):
    write("north.csv", "id,item,candidate,rating\n1,q,a,1\n2,q,b,2\n")
    write("south.csv", "id,item,candidate,rating\n1,q,b,4\n2,q,a,3\n")
    assert ratings(load("north.csv", "south.csv")) == [
        (0, "rating", "north", 1),
        (0, "rating", "south", 3),
        (1, "rating", "north", 2),
        (1, "rating", "south", 4),
    ]


def test_a_file_given_twice_is_refused(write):
    with pytest.raises(InputError, match="given twice"):
        load(write("o.csv", OUTPUTS), "./o.csv")


def test_a_filter_on_a_joined_file_drops_its_candidates(write):
    write("r.csv", "id,reference,split\n1,x,dev\n2,y,test\n")
    dataset = load(write("o.csv", OUTPUTS), "r.csv", where={"split": "test"})
    assert (column(dataset, "row"), column(dataset, "references")) == ([2, 3], [("y",), ("y",)])


def test_saved_scores_come_back_unchanged_and_join_by_row(write):
    systems = ["=cmd", "'=quoted", "-x"]
    cells = "".join(f"{n},1,{escape_cell(name)},-0.{n}\n" for n, name in enumerate(systems))
    assert column(load(write("s.csv", "row,item,system,bleu\n" + cells)), "system") == systems
    write("r.csv", "candidate,reference,rating\na,r,1\nb,r,2\n")
    write("s.csv", "row,item,system,bleu\n1,1,,0.2\n0,1,,0.1\n")
    assert load("r.csv", "s.csv").numbers("bleu").tolist() == [0.1, 0.2]


def test_scored_columns_of_one_name_are_called_after_their_files(write):
    scores = [write(f"{name}.csv", f"id,system,f1\n1,s,{n}\n") for n, name in enumerate("xy")]
    dataset = load(write("o.csv", OUTPUTS), *scores)
    assert [dataset.numbers(name)[0] for name in ("x.f1", "y.f1")] == [0, 1]


def test_saved_scores_join_by_id_where_there_is_one(write):
    write("r.csv", "id,system,rating\nb,s,2\na,s,1\n")
    write("s.csv", "row,item,system,bleu\n0,a,s,0.1\n1,b,s,0.2\n")
    assert load("r.csv", "s.csv").numbers("bleu").tolist() == [0.2, 0.1]


def test_ids_that_the_texts_show_to_be_shifted_are_refused(write):
    write("outputs.csv", "item,candidate,reference\n0,a,r\n1,b,r\n2,c,r\n3,d,r\n")
    write("ratings.csv", "item,candidate,rating\n1,a,1\n2,b,2\n3,c,3\n4,d,4\n")
    with pytest.raises(InputError, match=r"ratings\.csv, row 2: .* belongs to another id"):
        load("outputs.csv", "ratings.csv")
    dataset = load("outputs.csv", "ratings.csv", join_on="candidate")
    assert ratings(dataset) == [(at, "rating", "", at + 1) for at in range(4)]


@pytest.mark.parametrize("saved", [True, False])
def test_scores_join_on_an_item_that_is_made_of_two_columns(saved):
    rated = pd.DataFrame({"pair": ["de", "de", "zh"], "n": [1, 2, 1], "system": "s", "rating": 1})
    scores = {"row": range(3), "item": ["zh/1", "de/1", "fr/1"], "system": "s", "m": [3, 1, 9]}
    scores = pd.DataFrame(scores).iloc[:, 0 if saved else 1 :]
    dataset = load(rated, scores, item=["pair", "n"])
    np.testing.assert_array_equal(dataset.numbers("m"), [1, np.nan, 3])


def test_scores_of_items_are_never_joined_by_the_system_alone(write):
    write("o.csv", "image_id,system,output\n1,s,a\n2,s,b\n")
    with pytest.raises(InputError, match="--join-on"):
        load("o.csv", write("s.csv", "question_id,system,m\n7,s,1\n"))
    assert load("o.csv", "s.csv", join_on="system").numbers("m").tolist() == [1, 1]

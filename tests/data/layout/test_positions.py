"""Tables that share no id, joined row by row."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from metaeval.data.dataset import read_column, score_reader
from metaeval.data.description import starter_study
from metaeval.data.inputs import read_files
from metaeval.data.load import add_files
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError
from tests.data.helpers import CASES, column, lines, load, ratings, values

FILES = CASES / "files"
TEXTS = "reference,candidate\nr,a\nr,a\ns,b\n"


def aligned(*inputs, **options):
    return load(*inputs, by_position=True, **options)


def test_worksheets_of_raters_join_to_that_of_the_texts():
    dataset = aligned(FILES / "by_position.xlsx")
    assert column(dataset, "candidate") == [f"a cat {n}" for n in range(8)]
    assert ratings(dataset) == [
        (n, "fluency", f"annotator{rater}", (n + rater) % 5 + 1)
        for n in range(8)
        for rater in (1, 2)
    ]


def test_a_file_of_bare_numbers_is_a_column_named_after_it():
    files = FILES / "bare_people.jsonl", FILES / "bare_judge.jsonl"
    with pytest.raises(InputError, match=r"shares no id.*--by-position"):
        load(*files)
    assert len(aligned(*files)) == 4
    dataset = aligned(*files, rating="bare_people")
    assert values(dataset) == [4.5, 3.25, 1, 2]
    assert dataset.numbers("bare_judge").tolist() == [4, 3, 2, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("people.txt", "4\n\n2\n"),
        ("people.csv", "4\n\n2\n\n\n"),
        ("people.csv", "people\n4\nNA\n2"),
        ("people.csv", "people,note\n4,x\n\n2,y\n"),
        ("people.jsonl", "4\n\n2\n"),
        ("people.jsonl", "4\nnull\n2\n"),
        ("people.json", [4, None, 2]),
        ("a.xlsx", {"people": [[4], [None], [2]]}),
    ],
)
def test_a_blank_keeps_its_place(write, name, content):
    dataset = aligned(write("o.csv", TEXTS), write(name, content), rating="people")
    assert ratings(dataset) == [(0, "people", "", 4), (2, "people", "", 2)]


@pytest.mark.parametrize(("content", "given"), [("\n4\n2\n", [1, 2]), ("4\n2\n\n", [0, 1])])
def test_a_blank_may_be_first_or_last(write, content, given):
    dataset = aligned(write("o.csv", TEXTS), write("rating.csv", content))
    assert dataset.ratings["candidate"].tolist() == given


def test_unequal_lengths_are_refused(write):
    with pytest.raises(InputError, match=r"rating\.txt has 2 rows and o\.csv has 3.*NA"):
        aligned(write("o.csv", TEXTS), write("rating.txt", "4\n2\n"))
    assert values(aligned("o.csv", write("rating.txt", "4\n2\nNA\n"))) == [4, 2]


def test_a_worksheet_of_another_length_can_be_left_out(write):
    sheets = {"Read me": [["Rate"], ["all"]], "a": [["output"], ["x"], ["y"]], "rating": [[1], [2]]}
    with pytest.raises(InputError, match=r"Read me.*--worksheet"):
        aligned(write("a.xlsx", sheets))
    assert values(aligned("a.xlsx", worksheet=["a", "rating"])) == [1, 2]


def test_a_spacer_among_the_outputs_shifts_no_rating(write):
    write("o.csv", "reference,candidate\nr,a\n\ns,b\n")
    with pytest.raises(InputError, match=r"line 2 stands beside a blank row"):
        aligned("o.csv", write("rating.txt", "4\n2\n\n"))
    assert values(aligned("o.csv", write("rating.txt", "4\n\n2\n"))) == [4, 2]


@pytest.mark.parametrize("shared", ["item", "id", "system", "candidate", "source", "reference"])
def test_a_shared_column_that_disagrees_shows_another_order(shared):
    outputs = pd.DataFrame({"candidate": list("abc"), shared: list("xyz")})
    rated = pd.DataFrame({shared: ["X ", "y", ""], "rating": [1, 2, 3]})
    assert values(aligned(outputs, rated)) == [1, 2, 3]
    with pytest.raises(InputError, match=rf"row 0, column '{shared}' has 'y'.*one order"):
        aligned(outputs, rated.iloc[[1, 0, 2]])


def test_raters_copies_of_the_texts_must_agree_and_equal_texts_stay_apart():
    first = pd.DataFrame({"candidate": list("aab"), "rating": [1, 2, 3]})
    dataset = aligned(first, first.assign(rating=5))
    assert dataset.ratings.groupby("candidate")["value"].mean().tolist() == [3, 3.5, 4]
    with pytest.raises(InputError, match="--each-file system"):
        aligned(first, first[::-1])
    dataset = aligned(first, first[::-1], each_file="system")
    assert (column(dataset, "item"), values(dataset)) == (list("123123"), [1, 2, 3, 3, 2, 1])


def test_lines_join_to_tables(write):
    write("ref.txt", "yes\nyes\n"), write("big.txt", "a\n\n"), write("small.txt", "c\nd\n")
    dataset = aligned("big.txt", "small.txt", "ref.txt", write("t.csv", "topic\nx\ny\n"))
    assert lines(dataset.candidates.drop(columns="row")) == [
        ("1", "big", "a", ("yes",)),
        ("2", "big", "", ("yes",)),
        ("1", "small", "c", ("yes",)),
        ("2", "small", "d", ("yes",)),
    ]
    assert dataset.labels("topic") == list("xyxy")
    write("o.csv", "item,output\n0,a\n1,b\n"), write("gpt.txt", "yes\nno\n"), write("z.txt", "1\n2")
    with pytest.raises(InputError, match="--by-position"):
        load("o.csv", "ref.txt")
    dataset = aligned("o.csv", "gpt.txt", reference="small.txt", rating="z.txt")
    assert (column(dataset, "references"), values(dataset)) == ([("c",), ("d",)], [1, 2])
    assert dataset.numbers("gpt").tolist() == [1, 0]


def test_one_rating_is_not_given_to_the_several_systems_of_a_row(write):
    write("o.csv", "reference,x,y\nr,a,b\nr,c,d\n")
    with pytest.raises(InputError, match="fits several candidates"):
        aligned("o.csv", write("rating.txt", "1\n2\n"), system_columns=["x", "y"])
    dataset = aligned("o.csv", write("r.csv", "y,x\n2,1\n4,3\n"), system_columns=["x", "y"])
    assert ratings(dataset) == [(n, "rating", "", n + 1) for n in range(4)]
    assert column(dataset, "item") == list("1122")


def test_votes_and_scores_beside_pairs(write):
    write("o.csv", "prompt,response_a,response_b\np,a,b\nq,c,d\n")
    votes = write("ann.csv", "winner\nA\nB\n"), write("bo.csv", "winner\nB\nB\n")
    scores = write("s.csv", "m_a,m_b\n1,2\n3,4\n"), write("gpt.txt", "B\nA\n")
    dataset = aligned("o.csv", *votes, *scores)
    assert [row[:2] + row[3:] for row in lines(dataset.preferences)] == [
        (0, 1, "ann", 1),
        (2, 3, "ann", -1),
        (0, 1, "bo", -1),
        (2, 3, "bo", -1),
    ]
    assert dataset.numbers("m").tolist() == [1, 2, 3, 4]
    assert read_column(dataset, "gpt", score_reader(dataset)).values.tolist() == [0, 1, 1, 0]


def test_a_table_cut_between_its_columns_reads_as_it_did_whole_under_any_filter():
    rng = np.random.default_rng(0)
    rows = [(i, s, f"{s}{i}", r) for i in range(4) for s in "xy" for r in "pq"]
    whole = pd.DataFrame(rows, columns=["item", "system", "candidate", "rater"])
    whole = whole.assign(rating=rng.integers(1, 6, 16), batch=rng.choice(list("uv"), 16))
    for options in ({}, {"exclude": {"rater": "p"}}, {"where": {"batch": "u"}}):
        expected = load(whole, **options)
        for right in (["rating"], ["rating", "batch"], ["rater", "rating"], ["batch"]):
            dataset = aligned(whole.drop(columns=right), whole[right], **options)
            assert lines(dataset.candidates) == lines(expected.candidates)
            assert ratings(dataset) == ratings(expected)


def test_scores_join_to_finished_outputs_in_their_order(write):
    def added(name, content):
        files = read_files([write(name, content)], ReadOptions(by_position=True))
        return add_files(load(write("o.csv", TEXTS)), files)

    assert added("mine.txt", "3\n1\n2\n").numbers("mine").tolist() == [3, 1, 2]
    with pytest.raises(InputError, match="has 2 rows and o has 3"):
        added("mine.txt", "3\n1\n")
    with pytest.raises(InputError, match="one order"):
        added("mine.csv", "output,m\nb,1\na,2\na,3\n")


def test_the_option_is_refused_where_it_cannot_act(write):
    with pytest.raises(InputError, match="one table"):
        aligned(write("o.csv", TEXTS))
    with pytest.raises(InputError, match="--join-on"):
        aligned("o.csv", write("r.csv", TEXTS), join_on="candidate")


def test_the_starter_study_reads_the_input_in_the_same_way():
    source, options = FILES / "by_position.xlsx", ReadOptions(by_position=True)
    dataset = aligned(source)
    study = tomllib.loads(starter_study(source, options, dataset))
    assert ratings(load(study.pop("input"), **study)) == ratings(dataset)

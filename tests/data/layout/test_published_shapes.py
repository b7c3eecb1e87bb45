"""Shapes in which research groups publish their ratings, on small invented inputs."""

import tomllib

import pytest

from metaeval.data.description import describe_reading, starter_study
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, notes, ratings, values

RATERS_OVER_QUALITIES = (
    "sentence,system,Annotator1,,Annotator2,\n,,Qa,Qb,Qa,Qb\n"
    "1,old,1,2,3,4\n2,,2,2,4,4\n1,new,5,1,5,1\n2,,3,1,5,3\n"
)


def test_a_header_of_two_rows_over_systems_that_are_written_once(write):
    write("a.csv", RATERS_OVER_QUALITIES)
    with pytest.raises(InputError, match="--header-rows 2"):
        load("a.csv")
    with pytest.raises(InputError, match="--fill-down system"):
        load("a.csv", header_rows=2)
    dataset = load("a.csv", header_rows=2, fill_down="system", item="sentence", rating=["Qa", "Qb"])
    assert column(dataset, "system") == ["old", "old", "new", "new"]
    assert dataset.ratings.groupby(["dimension", "rater"])["value"].sum().to_dict() == {
        ("Qa", "annotator1"): 11,
        ("Qa", "annotator2"): 17,
        ("Qb", "annotator1"): 6,
        ("Qb", "annotator2"): 12,
    }


@pytest.mark.parametrize("title", ["", "Our study,,,\n"])
@pytest.mark.parametrize(
    "header",
    [
        "item,candidate,fluency,\n,,rater1,rater2\n",
        ",,fluency,\nitem,candidate,rater1,rater2\n",
        "item,candidate,fluency,\nitem,candidate,rater1,rater2\n",
        ",,rater1,rater2\nitem,candidate,fluency,fluency\n",
    ],
)
def test_known_names_may_be_in_either_row_of_a_header(write, title, header):
    write("a.csv", f"{title}{header}1,a,1,2\n2,b,3,4\n")
    dataset = load("a.csv", header_rows=2, rating="fluency")
    assert column(dataset, "candidate") == ["a", "b"]
    assert [row[2:] for row in ratings(dataset)] == [
        ("rater1", 1),
        ("rater2", 2),
        ("rater1", 3),
        ("rater2", 4),
    ]


def test_repeated_names_under_a_row_that_tells_them_apart(write):
    write("a.csv", ",,rater1,rater2\nitem,candidate,fluency,fluency\n1,a,1,2\n")
    with pytest.raises(InputError, match="--header-rows 2"):
        load("a.csv", rating="fluency")


def test_options_for_spreadsheets_are_refused_where_they_cannot_act(write):
    write("a.csv", "candidate,rating\na,1\nb,\n")
    write("a.jsonl", '{"candidate": "a", "rating": 1}\n')
    with pytest.raises(InputError, match="--header-rows applies to none"):
        load("a.jsonl", header_rows=2)
    with pytest.raises(InputError, match="no column 'system'"):
        load("a.csv", fill_down="system")
    with pytest.raises(InputError, match="rating"):  # One rating is not two outputs'.
        load("a.csv", fill_down="rating")


def test_filling_down_leaves_a_blank_row_blank(write):
    write("a.csv", "system,candidate\ns,a\n,\n,c\n")
    write("people.csv", "1\n\n3\n")
    dataset = load("a.csv", "people.csv", by_position=True, fill_down="system", rating="people")
    assert (column(dataset, "system"), values(dataset)) == (["s", "s"], [1, 3])


@pytest.mark.parametrize("options", [{}, {"rating": "annotator"}])
def test_a_column_of_votes_for_each_rater(write, options):
    write("a.csv", "prompt,response1,response2,annotator1,annotator2\np,a,b,1,0\nq,c,d,2,2\n")
    with pytest.raises(InputError, match="--scale"):
        load("a.csv", **options)
    options = {**options, "scale": ["1", "0", "2"]}
    dataset = load("a.csv", **options)
    assert len(dataset.dimensions) == 1
    assert lines(dataset.preferences[["rater", "value"]].replace("annotator", "", regex=True)) == [
        ("1", 1),
        ("1", -1),
        ("2", 0),
        ("2", -1),
    ]
    study = tomllib.loads(starter_study("a.csv", ReadOptions(**options), dataset))
    assert load(study.pop("input"), **study).preferences.equals(dataset.preferences)


def test_raters_names_beside_a_pair_are_no_votes(write):
    write("a.csv", "prompt,response1,response2,annotator1,label\np,a,b,ann,1\nq,c,d,bo,2\n")
    assert load("a.csv").preferences["value"].tolist() == [1, -1]


def test_an_instruction_beside_an_input(write):
    write(
        "a.csv",
        "instruction,input,model,output,rating\n"
        "shorten,x,s,a,1\nshorten,x,t,b,2\ntranslate,x,s,a,3\njoke,,s,c,4\njoke,,t,d,5\n",
    )
    with pytest.raises(InputError, match="--item input --item instruction"):
        load("a.csv")
    both = load("a.csv", item=["input", "instruction"], source="instruction")
    assert column(both, "item") == ["x/shorten", "x/shorten", "x/translate", "joke", "joke"]
    assert column(load("a.csv", source="instruction"), "item") == list("11233")


def test_two_questions_of_which_a_few_trials_are_repeated(write):
    rows = [
        f"{page},s,{rater},{test},{rating}\n"
        for page in "ab"
        for rater in "pq"
        for test, rating in (("noise", 10), ("clarity", 80))
    ]
    write("a.csv", "".join(["item,system,rater,test,rating\n", *rows, rows[0]]))
    with pytest.raises(InputError, match="--dimension test"):
        load("a.csv")
    found = load("a.csv", dimension="test").ratings.groupby("dimension")["value"]
    assert found.agg(list).to_dict() == {"noise": [10] * 5, "clarity": [80] * 4}
    assert len(load("a.csv", repeated_rows="ratings").ratings) == 9


def test_outputs_in_a_column_called_ref(write):
    write("a.csv", "item,rater,ref,rating\n1,p,a,1\n1,q,a,2\n1,p,b,3\n1,q,b,4\n")
    with pytest.raises(InputError, match="'ref' is the generated text, name it with --candidate"):
        load("a.csv")
    dataset = load("a.csv", candidate="ref")
    assert dataset.ratings.groupby("candidate")["value"].mean().tolist() == [1.5, 3.5]


@pytest.fixture
def aligned(write):
    files = {"t.src": "x\ny\n", "t.mt": "one\ntwo\n", "t.da": "0.5\n-1\n", "t.qe": "0.1\n0.2\n"}
    for name, text in files.items():
        write(name, text)
    return list(files)


def test_bare_numbers_beside_lines_of_text_are_not_taken_for_a_system(aligned):
    with pytest.raises(InputError, match=r"--rating t\.da"):
        load(*aligned[:3])
    assert values(load(*aligned[:3], rating="t.da")) == [0.5, -1]
    assert column(load(*aligned[:3], rating=""), "candidate") == ["one", "two", "0.5", "-1"]


def test_files_that_differ_only_in_their_suffix_are_different_columns(aligned):
    dataset = load(*aligned, rating="t.da", by_position=True)
    assert (column(dataset, "candidate"), values(dataset)) == (["one", "two"], [0.5, -1])
    assert dataset.numbers("t.qe").tolist() == [0.1, 0.2]
    assert values(load(*aligned, rating=["t.da", "t.qe"])) == [0.5, -1, 0.1, 0.2]


def test_check_names_the_options_for_what_it_did_not_find(write):
    write("a.jsonl", '{"task": "x", "old": "a", "new": "b", "mark-old": 1, "mark-new": 2}\n')
    dataset = load("a.jsonl")
    for flag in ("--candidate", "--pair", "--best", "--system-column", "--rating", "--item"):
        assert flag in describe_reading(dataset).partition("Not found")[2].partition("\n\n")[0]
    assert "--header" not in notes(dataset)
    write("b.csv", "item,system,candidate,rating,topic\n1,s,a,1,pets\n")
    assert "Not found" not in describe_reading(load("b.csv"))

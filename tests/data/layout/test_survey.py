"""A row for each rater and a column for each output."""

import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, ratings

SURVEY = "Timestamp,done,q1,q2,q3\nmon,yes,1,2,\ntue,no,3,,\n"


@pytest.mark.parametrize("key", ["id", "column", "question_id"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_table_that_lists_the_columns_makes_a_survey(write, key, order):
    write("outputs.csv", f"{key},candidate,judge\nq2,same,7\nq1,same,8\nq3,unrated,9\n")
    dataset = load(*[write("survey.csv", SURVEY), "outputs.csv"][::order], rating="fluency")
    assert column(dataset, "item") == ["q2", "q1", "q3"]
    assert dataset.numbers("judge").tolist() == [7, 8, 9]
    assert ratings(dataset) == [
        (0, "fluency", "1", 2),
        (1, "fluency", "1", 1),
        (1, "fluency", "2", 3),
    ]


def test_questions_may_rate_one_output_on_several_dimensions(write):
    write("outputs.csv", "id,system,candidate,dimension\nq1,s,a,wit\nq2,s,a,tact\nq3,t,b,wit\n")
    dataset = load(write("survey.csv", SURVEY), "outputs.csv", rater="Timestamp")
    assert ratings(dataset) == [(0, "tact", "mon", 2), (0, "wit", "mon", 1), (0, "wit", "tue", 3)]


def test_questions_may_be_votes_and_respondents_can_be_dropped(write):
    write("pairs.csv", "column,response_a,response_b\nq1,a,b\nq2,c,d\n")
    write("survey.csv", "rater,done,q1,q2\np,yes,A,B\nq,no,B,B\n")
    dataset = load("survey.csv", "pairs.csv", where={"done": "yes"})
    assert lines(dataset.preferences) == [(0, 1, "rating", "p", 1), (2, 3, "rating", "p", -1)]


def test_the_respondents_of_several_surveys_are_different_raters(write):
    write("outputs.csv", "id,candidate\nq1,a\nq2,b\n")
    dataset = load(write("a.csv", "q1\n1\n"), write("b.csv", "q1,q2\n2,3\n"), "outputs.csv")
    assert dataset.ratings.groupby("rater")["value"].sum().tolist() == [1, 5]


def test_a_stated_survey_needs_its_table_and_every_column_that_it_lists(write):
    with pytest.raises(InputError, match="`column`"):
        load(write("survey.csv", SURVEY), survey=True)
    write("outputs.csv", "name,candidate\nq1,a\nq9,b\n")
    with pytest.raises(InputError, match="row 3, column 'name': 'q9' is no column"):
        load("survey.csv", "outputs.csv", survey=True)
    assert len(load("survey.csv", write("outputs.csv", "name,output\nq1,a\n"), survey=True)) == 1


def test_a_bad_answer_is_blamed_on_its_respondent_s_row(write):
    write("outputs.csv", "id,candidate\nq1,a\nq2,b\n")
    with pytest.raises(InputError, match=r"survey\.csv, row 3, column 'q2'.*--exclude rating=x"):
        load(write("survey.csv", "q1,q2\n1,2\n3,x\n"), "outputs.csv")
    assert len(load("survey.csv", "outputs.csv", exclude={"rating": "x"}).ratings) == 3


def test_a_bad_cell_is_named_where_it_stood_before_the_rows_were_reshaped(write):
    write("outputs.csv", "id,candidate,judge\nq1,a,1\nq2,b,?\n")
    dataset = load(write("survey.csv", "q1,q2\n1,2\n"), "outputs.csv")
    assert dataset.column("judge").place(1) == "outputs.csv, row 3, column 'judge'"
    write("wide.csv", "item,s,t,s_rating,t_rating\n1,a,b,1,2\n2,c,d,3,x\n")
    with pytest.raises(InputError, match="row 3, column 't_rating'"):
        load("wide.csv", system_columns=["s", "t"])


def test_questions_of_one_title_are_called_by_position(write):
    write("outputs.csv", "column,candidate\ncolumn 2,a\ncolumn 3,b\n")
    write("form.csv", "When,How good?,How good?\nmon,4,2\n")
    for survey in (False, True):
        assert load("form.csv", "outputs.csv", survey=survey).ratings["value"].tolist() == [4, 2]

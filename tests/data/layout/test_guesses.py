"""What the user says beats a guess, and where the file speaks against one, metaeval asks."""

import pandas as pd
import pytest

import metaeval
from metaeval.errors import InputError
from tests.data.helpers import CASES, load, values

FILES = CASES / "files"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_a_judge_s_column_is_not_the_candidate():
    files = [FILES / "response_people.csv", FILES / "response_judge.jsonl"]
    dataset = metaeval.load(files, judges="response")
    assert not dataset.has("candidate")
    assert dataset.numbers("response").tolist() == values(dataset)
    judges = metaeval.evaluate(files, judges="response").judges.set_index(["metric", "statistic"])
    assert judges.loc[("response", "accuracy"), "estimate"] == 1


@pytest.mark.parametrize("option", ["scores", "judges", "by"])
@pytest.mark.parametrize("name", ["answer", "label", "aspect", "human", "annotator", "image"])
def test_a_column_that_an_option_names_has_no_other_role(option, name):
    frame = pd.DataFrame({"item": [1, 2], "rating": [1, 2], name: [3, 4]})
    dataset = metaeval.load(frame, **{option: name})
    assert dataset.reading.layout.tables[0].roles.taken == {"item", "rating"}
    assert dataset.labels(name) == ["3", "4"]


def test_a_label_frees_a_column_too_and_a_pattern_or_a_slice_of_systems_does_not():
    frame = pd.DataFrame({"item": [1, 2], "model": "m", "output": [3, 4], "rating": [1, 2]})
    assert not metaeval.load(frame, scores="mine=output").has("candidate")
    assert metaeval.load(frame, scores="*").has("candidate")
    assert metaeval.load(frame, by="model").has("system")


def test_ratings_nested_by_item_are_not_a_dimension_each():
    with pytest.raises(InputError, match=r"--records 'annotations.{key}.{key2}'"):
        load(FILES / "envelope.json")
    dataset = load(FILES / "envelope.json", records="annotations.{key}.{key2}")
    assert (len(dataset), dataset.dimensions, sum(values(dataset))) == (24, ["rating"], 72)


def test_nor_are_they_with_a_line_for_each_rater(write):
    lines = [{"user": who, **{f"case{n}": {"rating": 3} for n in range(40)}} for who in "pqr"]
    with pytest.raises(InputError, match=r"40 dimensions .*--records"):
        load(write("a.jsonl", lines))


def test_a_criterion_for_each_row_is_no_dimension():
    frame = pd.DataFrame({"item": range(12), "criterion": list("abcdefghijkl"), "rating": 1})
    with pytest.raises(InputError, match='--dimension ""'):
        load(frame)
    assert load(frame, dimension="").dimensions == ["rating"]


def test_only_equal_rows_are_duplicates():
    file = FILES / "sentences.csv"
    for options in ({}, {"rating": "sent_label"}):
        with pytest.raises(InputError, match=r"'sent_idx'.*--repeated-rows candidates"):
            load(file, **options)
        assert len(load(file, **options, repeated_rows="candidates")) == 18
    assert len(load(file, repeated_rows="duplicates")) == 6
    assert len(load(pd.DataFrame({"item": [1, 1], "system": "s", "topic": "t"}))) == 1


def test_whether_a_judge_was_right_is_not_the_rating():
    with pytest.raises(InputError, match=r"'judge' equals 'gold'.*--rating.*--nominal"):
        load(FILES / "gold_judge_correct.csv")
    dataset = load(FILES / "gold_judge_correct.csv", nominal="gold")
    assert (dataset.nominal_dimensions, len(dataset.nominal)) == (["gold"], 8)


@pytest.mark.parametrize("names", [("rating", "human_score"), ("score", "grade")])
def test_of_two_columns_that_could_be_the_rating_neither_is_chosen(names):
    frame = pd.DataFrame({"item": [1, 2], names[0]: [1, 2], names[1]: [4, 3]})
    with pytest.raises(InputError, match=f"'{names[0]}', '{names[1]}'.*--rating"):
        load(frame)
    assert values(load(frame, rating=names[1])) == [4, 3]
    assert values(metaeval.load(frame, scores=names[0])) == [4, 3]
    assert values(load(frame, rating="")) == []
    assert values(load(frame.assign(**{names[1]: [1, 2]}))) == [1, 2]


def test_nor_of_two_columns_of_votes():
    frame = pd.DataFrame([["a", "b", "A", "B"]], columns=["output_a", "output_b", "winner", "vote"])
    with pytest.raises(InputError, match="--rating"):
        load(frame)
    assert load(frame, rating="vote").preferences["value"].tolist() == [-1]

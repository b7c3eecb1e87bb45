"""What a repeated row means and what each file adds, where the evidence is clear or mixed."""

import numpy as np
import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import CASES, column, lines, load, noted, ratings, remedies, values


def grid(items, systems, times=1):
    item, system = np.divmod(np.arange(items * systems).repeat(times), systems)
    return pd.DataFrame({"item": item, "system": [f"s{number}" for number in system]})


@pytest.mark.parametrize("cells", [(5, 5, 5, 1), (4, 4, 4, 4)])
def test_one_typo_in_a_reference_does_not_turn_ratings_into_references(cells):
    frame = grid(50, 1, 4).assign(rating=cells * 50)
    frame = frame.assign(candidate=frame["item"].map("output {}".format), reference="a text")
    frame.loc[0, "reference"] += "."
    as_ratings, as_references = remedies(frame)
    assert (len(values(load(frame, **as_ratings))), np.mean(cells)) == (200, 4)
    assert column(load(frame, **as_references), "references")[1] == ("a text",) * 4


@pytest.mark.parametrize("told_apart_by", ["rater", "dimension"])
def test_one_item_alone_may_have_a_row_for_a_second_reference(told_apart_by):
    frame = grid(3, 1, 2).assign(candidate="x", reference="a", rating=range(6))
    frame[told_apart_by] = ["p", "q"] * 3
    dataset = load(pd.concat([frame, frame[4:].assign(reference="b")]))
    assert sorted(values(dataset)) == list(range(6))
    assert column(dataset, "references") == [("a",), ("a",), ("a", "b")]


def test_rows_that_differ_in_both_reference_and_rating_are_refused():
    frame = grid(3, 1, 2).assign(candidate="x", reference=list("ababab"), rating=[1, 2] * 3)
    assert values(load(frame, **remedies(frame)[0])) == [1, 2] * 3


def test_a_row_for_each_reference_and_unnamed_rater_keeps_equal_ratings():
    frame = grid(2, 1, 6).assign(candidate="x", reference=list("ab") * 6)
    frame["rating"] = [4, 4, 4, 4, 1, 1] * 2
    assert values(load(frame, **remedies(frame)[1])) == [4, 4, 1] * 2


def test_a_list_of_ratings_beside_each_reference_keeps_its_equal_values():
    frame = grid(1, 1, 2).assign(candidate="x", reference=["a", "b"], ratings="[4, 4, 5]")
    assert values(load(frame)) == [4, 4, 5]


def test_a_reference_on_a_candidate_s_first_row_only_leaves_every_rating():
    frame = grid(2, 1, 2).assign(candidate="x", reference=["a", "", "b", ""], rating=3)
    assert (values(load(frame)), column(load(frame), "references")) == ([3] * 4, [("a",), ("b",)])


@pytest.mark.parametrize("shown", ["source", "candidate"])
def test_ids_that_start_again_in_each_file_are_not_merged(write, shown):
    frame = grid(40, 6).assign(rating=range(240))
    files = [
        write(
            f"{n}.csv", frame.assign(**{shown: n + frame["item"].astype(str)}).to_csv(index=False)
        )
        for n in ("de", "zh")
    ]
    dataset = load(*files, **remedies(*files)[0])
    assert (len(dataset), len(set(column(dataset, "item")))) == (480, 80)
    assert set(dataset.labels("file")) == {"de", "zh"}


@pytest.mark.parametrize("cut", [1, 300, 301, 599])
def test_a_file_cut_in_two_is_one_file(cut):
    frame = grid(50, 4, 3).assign(rating=np.random.default_rng(0).normal(size=600))
    assert lines(load(frame[:cut], frame[cut:]).ratings) == lines(load(frame).ratings)


def test_files_that_may_be_raters_or_parts_are_refused():
    frame = grid(5, 2, 3).assign(rating=range(30)).sample(frac=1, random_state=0)
    as_raters, as_parts = remedies(frame[:15], frame[15:])
    assert ratings(load(frame[:15], frame[15:], **as_parts)) == ratings(load(frame))
    assert load(frame[:15], frame[15:], **as_raters).ratings["rater"].nunique() == 2


@pytest.mark.parametrize(
    ("names", "options"),
    [(["fluency", "adequacy"], {}), (["wit", "tact"], {"each_file": "dimension"})],
)
def test_a_worksheet_for_each_dimension(write, names, options):
    rows = [["item", "rater", "rating"], [1, "p", 3]]
    assert load(write("a.xlsx", dict.fromkeys(names, rows)), **options).dimensions == names


def test_systems_of_which_some_always_agree_are_still_systems():
    answers = ["aaaaaa", "aabbbb", "bbaabc"]
    files = [pd.DataFrame({"item": range(6), "output": list(one), "rating": 1}) for one in answers]
    assert len(set(column(load(*files), "system"))) == 3


def test_an_id_that_numbers_the_ratings_of_each_system_s_file_is_no_candidate_s():
    frame = pd.DataFrame({"id": range(4), "source": list("qqrr"), "rater": list("pqpq")})
    files = [frame.assign(output=frame["source"] + name, rating=1) for name in "st"]
    assert column(load(*files), "item") == list("1212")


def test_files_that_may_be_systems_or_parts_are_refused():
    frame = pd.DataFrame({"item": [1, 2, 3, 1, 2, 3, 1], "candidate": list("abcdefg")})
    as_systems, as_parts = remedies(frame[:4], frame[4:])
    assert len(set(column(load(frame[:4], frame[4:], **as_systems), "system"))) == 2
    assert not load(frame[:4], frame[4:], **as_parts).has("system")


@pytest.mark.parametrize("name", ["HITId", "sent_id", "ref_id", "bbcid", "task", None])
def test_a_text_under_different_raters_is_one_candidate_whatever_its_id_is_called(name):
    frame = pd.read_csv(CASES / "mturk_hitid.csv")
    dataset = load(frame.rename(columns={"HITId": name}) if name else frame.drop(columns="HITId"))
    means = dataset.ratings.groupby("candidate")["value"].mean()
    assert (len(dataset), dataset.ratings["rater"].nunique()) == (20, 3)
    assert np.corrcoef(dataset.numbers("Input.judge"), means)[0, 1] == pytest.approx(
        0.744, abs=5e-4
    )
    assert noted(dataset, "item_column_guessed") or noted(dataset, "items_guessed")


def test_equal_answers_to_different_questions_are_kept_apart_or_refused():
    frame = pd.DataFrame({"sent_id": [1, 1, 2, 2], "rater": list("pqpq"), "answer": "yes"})
    frame = frame.assign(rating=[1, 2, 3, 4])
    assert column(load(frame), "item") == ["1", "2"]
    unnamed = frame.rename(columns={"sent_id": "task"})
    assert [len(load(unnamed, **remedy)) for remedy in remedies(unnamed)] == [1, 4]
    assert len(load(unnamed, item="task")) == 2


def test_equal_texts_without_raters_stay_apart_until_they_are_called_ratings():
    frame = pd.DataFrame({"candidate": list("aab"), "rating": [1, 2, 3]})
    assert len(load(frame)) == 3
    assert noted(load(frame), "repeats_kept_apart").startswith("1 row repeats")
    assert len(load(frame, repeated_rows="ratings")) == 2


def test_an_id_whose_rows_mostly_agree_is_not_given_up_for_a_typo():
    frame = grid(4, 2).rename(columns={"item": "id"}).assign(source=list("aabbccdD"))
    by_id, by_inputs = remedies(frame)
    assert column(load(frame, **by_id), "item") == list("00112233")
    assert column(load(frame, **by_inputs), "item") == list("11223345")


def test_rows_that_a_filter_drops_are_no_evidence():
    frame = grid(3, 1, 2).assign(candidate="x", reference=list("aaaaab"), rating=range(6))
    assert values(load(frame, exclude={"rating": 5})) == [0, 1, 2, 3, 4]


def test_a_column_of_the_item_can_be_sliced_on():
    frame = pd.DataFrame({"pair": ["de", "zh"], "n": 1, "rating": [1, 2]})
    assert load(frame, item=["pair", "n"]).labels("pair") == ["de", "zh"]


@pytest.mark.parametrize(
    "option",
    [
        {"repeated_rows": "references"},
        {"each_file": "rater"},
        {"items_from": "row"},
        {"join_on": "item"},
        {"join_with": " "},
        {"lists": "items"},
        {"ranking_id": "item"},
        {"scale": ["low", "high"]},
    ],
)
def test_an_option_that_cannot_act_is_refused(option):
    with pytest.raises(InputError, match=f"--{next(iter(option)).replace('_', '-')}"):
        load(grid(2, 1).assign(rating=1), **option)

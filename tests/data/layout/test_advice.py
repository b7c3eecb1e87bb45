"""A refusal names only a remedy that works, and every message counts rows one way."""

import re
import shlex

import pandas as pd
import pytest

import metaeval
from metaeval.errors import InputError
from tests.data.helpers import CASES, length_accuracy, load, values


def refusal(*inputs, **options):
    with pytest.raises(InputError) as error:
        load(*inputs, **options)
    return str(error.value)


def advised_filter(message):
    rule = shlex.split(re.search(r"--exclude (.*)\.$", message)[1])[0]
    return {"exclude": dict([rule.split("=", 1)])}


def test_a_stray_vote_is_to_be_dropped_and_not_put_on_a_scale():
    file = CASES / "mturk_pair_typo.csv"
    options = {"pair": ["Input.sum1", "Input.sum2"], "rating": "Answer.best"}
    message = refusal(file, **options)
    assert "row 24" in message
    assert "--scale" not in message
    dataset = load(file, **options, **advised_filter(message))
    assert (len(dataset), len(dataset.preferences)) == (24, 35)
    assert length_accuracy(dataset) == pytest.approx(0.4429, abs=5e-5)


def test_votes_in_a_column_for_each_rater_need_the_scale_that_is_asked_for():
    file, raters = CASES / "votes_rater_columns.json", [f"annotator{n}" for n in "123"]
    assert "--scale" in refusal(file, rater_columns=raters)
    dataset = load(file, rater_columns=raters, scale=[1, 0, 2])
    assert dataset.dimensions == ["preference"]
    assert dataset.preferences["rater"].value_counts().to_dict() == dict.fromkeys(raters, 12)
    assert length_accuracy(dataset) == pytest.approx(0.5625)


@pytest.mark.parametrize("cells", [[1, "garbled", 2], ["yes", "not sure", "no"]])
def test_the_filter_that_is_advised_for_a_stray_rating_drops_it(cells):
    frame = pd.DataFrame({"my rating": cells})
    message = refusal(frame, rating="my rating").partition(" List all")[0]
    assert len(values(load(frame, rating="my rating", **advised_filter(message)))) == 2


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        ([1, "unsure"], ["--exclude"]),
        (["poor", "fair"], ["--scale"]),
        ([[1, "unsure"], [2, 3]], []),
        ([f"comment {n}" for n in range(30)], ["--rating"]),
    ],
)
def test_a_remedy_that_cannot_help_is_not_named(cells, flags):
    named = re.findall("--(?:exclude|scale|rating)", refusal(pd.DataFrame({"rating": cells})))
    assert named == flags


def test_a_candidate_that_is_a_list_of_sentences_is_joined_as_advised():
    frame = pd.DataFrame({"source": [["In.", "Put."]], "output": [["One.", "Two."]]})
    assert "--join-with ' '" in refusal(frame)
    texts = load(frame, join_with=" ").candidates.loc[0, ["source", "candidate"]]
    assert texts.tolist() == ["In. Put.", "One. Two."]


def rows_named(*arguments, **options):
    with pytest.warns(metaeval.MetaevalWarning) as caught:
        metaeval.score(*arguments, **options)
    return re.findall(r"rows? \(([0-9, ]+)\)", " ".join(str(one.message) for one in caught))


def test_notes_count_rows_as_refusals_do(write):
    assert rows_named(CASES / "row_number.csv", [], scores="judge") == ["4"]
    write("a.csv", "response_a,response_b,reference,winner\na,b,r,A\nc,d,,B\n")
    assert rows_named("a.csv", "chrf") == ["3"]


def test_long_texts_are_quoted_where_they_differ():
    sources = [f"{'so ' * 30}{end}" for end in ("far", "Far")]
    rows = {"item": 1, "candidate": "a", "source": sources, "rater": ["p", "q"], "rating": 1}
    assert re.search(r"so Far' differs from '\.\.\.[so ]+far'", refusal(pd.DataFrame(rows)))

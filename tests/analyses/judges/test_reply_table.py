import numpy as np
import pandas as pd
import pytest

import metaeval
from tests.data.test_grades import QUICK, judged, pairs, rated, scored

REPLIES = ["Too zany. Score: 1", "2", "I refuse", "[[4]]"]


@pytest.mark.parametrize("run", [judged, scored])
def test_each_reply_stands_beside_its_row_and_its_grade(run):
    replies = run(rated(REPLIES) | {"item": list("dbca")}).replies
    assert replies[["row", "item", "text"]].values.tolist() == [
        [row, item, text] for row, (item, text) in enumerate(zip("dbca", REPLIES, strict=True))
    ]
    np.testing.assert_array_equal(replies["grade"], [1, 2, np.nan, 4])


def test_plain_numbers_have_no_replies():
    assert "replies" not in judged(rated([1, 2, None, 4])).tables


def test_runs_are_numbered_and_grades_are_as_written():
    frame = rated([["Score: 0", "1"], ["2"], ["3"], ["3"]], [0, 1, 2, 3])
    replies = judged(frame, scale=[0, 1, 2, 3]).replies
    assert replies[["row", "run", "grade"]].values.tolist()[:3] == [[0, 1, 0], [0, 2, 1], [1, 1, 2]]


def test_a_vote_has_a_row_for_each_order():
    frame = pairs(["A", "B"], ["[[A]]", "[[B]]"], again=["B is better.", "Winner: B"])
    replies = judged(frame, swapped={"judge": "again"}).replies
    assert replies[["item", "order", "run", "grade", "text"]].values.tolist() == [
        ["0", 1, 1, 1, "[[A]]"],
        ["0", 2, 1, 1, "B is better."],
        ["1", 1, 1, 0, "[[B]]"],
        ["1", 2, 1, 1, "Winner: B"],
    ]


def test_a_plug_ins_replies_are_kept():
    frame = pd.DataFrame({"candidate": REPLIES, "rating": [1, 2, 3, 4]})
    results = metaeval.evaluate(frame, judges=lambda candidate: candidate, **QUICK)
    assert results.replies["text"].tolist() == REPLIES


@pytest.mark.slow
def test_replies_are_saved_unless_text_is_hidden(tmp_path):
    results = judged(rated(REPLIES))
    assert metaeval.Results.open(results.save(tmp_path / "a")).replies["text"].tolist() == REPLIES
    hidden = results.save(tmp_path / "b", hide_text=True)
    assert not any(b"zany" in path.read_bytes() for path in hidden.rglob("*") if path.is_file())
    assert metaeval.Results.open(hidden).replies["grade"].tolist()[:2] == [1, 2]


@pytest.mark.slow
def test_a_run_from_saved_results_keeps_a_plug_ins_replies(tmp_path):
    def echo(candidate):
        return candidate

    data, out = tmp_path / "data.csv", tmp_path / "out"
    pd.DataFrame({"candidate": REPLIES, "rating": [1, 2, 3, 4]}).to_csv(data, index=False)
    first = metaeval.run(data, judges=echo, out=out, **QUICK)
    metaeval.run([data, out], out=out)
    pd.testing.assert_frame_equal(metaeval.Results.open(out).replies, first.replies)

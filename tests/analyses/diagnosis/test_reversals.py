import numpy as np
import pandas as pd
import pytest

from tests.analyses.diagnosis.helpers import evaluate, scored


@pytest.mark.parametrize(("long", "long_errors", "flagged"), [(400, 39, False), (4, 0, True)])
def test_a_reversal_of_corpus_scores_tests_the_corpus_gap(long, long_errors, flagged):
    # By the mean of its rows "rated" is always far worse. The long rows can undo that in a corpus.
    rows = []
    for item in range(100):
        size = long if item < 5 else 2
        errors = {"rated": 0, "other": long_errors * item // 5} if item < 5 else {"rated": 1}
        for system, rating in (("rated", 5), ("other", 1)):
            wrong = errors.get(system, 0)
            candidate = "no " * wrong + "yes " * (size - wrong)
            rows.append((item, system, candidate, "yes " * size, rating + item % 2))
    frame = pd.DataFrame(rows, columns=["item", "system", "candidate", "reference", "rating"])
    (line,) = evaluate(frame, metrics="wer").reversals.to_dict("records")
    errors = sum(long_errors * item // 5 for item in range(5))
    assert line["score_gap"] == pytest.approx((95 - errors) / (190 + 5 * long))
    assert line["flagged"] == flagged


def test_the_rating_gap_of_a_reversal_follows_the_pooling():
    frame = scored(systems=2)
    first = frame["system"] == "s0"
    frame = frame.assign(judge=1.0 * ~first, rating=np.where(first, 3, 2))
    outlier = frame.assign(rating=np.where(first, 3, 7))
    ratings = pd.concat(each.assign(rater=r) for r, each in enumerate([frame, frame, outlier]))
    (line,) = evaluate(ratings, scores="judge", pool="median").reversals.to_dict("records")
    assert (line["better"], line["rating_gap"]) == ("s0", 1)

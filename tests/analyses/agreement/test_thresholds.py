import numpy as np
import pandas as pd
import pytest

from tests.analyses.diagnosis.helpers import evaluate

COUNTS = ["true_positives", "false_positives", "false_negatives", "true_negatives"]


def test_a_judge_that_passes_or_fails_keeps_its_own_counts():
    cells = [(1, 1)] * 151 + [(0, 1)] + [(1, 0)] * 23 + [(0, 0)] * 25
    frame = pd.DataFrame(np.random.default_rng(0).permutation(cells), columns=["rating", "judge"])
    row = evaluate(frame, scores="judge", draws=0).thresholds.iloc[0]
    assert (row["threshold"], row[COUNTS].tolist()) == (1, [151, 1, 23, 25])
    assert row[[f"held_out_{name}" for name in COUNTS]].tolist() == [151, 1, 23, 25]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("column", ["threshold", "rounded_threshold"])
def test_the_counts_are_those_that_the_threshold_gives(sign, column):
    rng = np.random.default_rng(0)
    quality = rng.normal(size=2000)
    # Some scores tie but for float noise.
    score = sign * (np.round(quality + rng.normal(size=2000), 1) + 1e-6 / 3)
    score *= 1 + rng.integers(2, size=2000) * 2e-16
    frame = pd.DataFrame({"rating": (quality > 0) * 1, "m": score})
    options = {"lower_is_better": "m"} if sign < 0 else {}
    row = evaluate(frame, scores="m", draws=0, diagnose=False, **options).thresholds.iloc[0]
    passed = sign * score >= sign * row[column]
    assert pd.crosstab(~passed, quality <= 0).to_numpy().ravel().tolist() == row[COUNTS].tolist()
    assert len(repr(float(row["rounded_threshold"]))) <= 9

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.metrics.specs.parsing import parse_spec

OVERLAP = ["bleu", "chrf", "cider", "meteor", "rouge1", "rouge2", "rougeL", "rougeLsum"]
TEXTS = pd.DataFrame(
    {
        "candidate": ["the cat sat on the mat", "dogs bark at night", "a red bus"],
        "source": ["a cat sat down on the mat", "the dogs were barking at night", "the blue bus"],
    }
)


def test_the_source_is_scored_as_a_reference_would_be():
    found = metaeval.score(TEXTS, [f"{name}(target=source)" for name in OVERLAP])
    expected = metaeval.score(TEXTS.rename(columns={"source": "reference"}), OVERLAP)
    np.testing.assert_array_equal(found, expected)
    assert (found > 0).any().all()


def test_both_targets_in_one_run_keep_their_own_texts():
    specs = ["rouge1(target=source)", "rouge1(target=references)"]
    found = metaeval.score(TEXTS.assign(reference=TEXTS["candidate"]), specs)
    assert found.iloc[2].tolist() == pytest.approx([1 / 3, 1])
    assert parse_spec(specs[1]).signature == parse_spec("rouge1").signature


def test_a_source_that_is_absent_or_blank_is_named():
    with pytest.raises(metaeval.InputError, match="--source"):
        metaeval.score(TEXTS.rename(columns={"source": "reference"}), "chrf(target=source)")
    with pytest.warns(metaeval.MetaevalWarning, match="no usable source"):
        found = metaeval.score(TEXTS.assign(source=["a", "", "b"]), "chrf(target=source)")
    assert found.iloc[:, 0].isna().tolist() == [False, True, False]

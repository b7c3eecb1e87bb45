"""A row for each system, with lists over items."""

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import CASES, column, correlation, load, values


def test_lists_in_a_row_for_each_system_run_over_items():
    dataset = load(CASES / "lists_per_system.csv")
    assert column(dataset, "item") == ["1", "2", "3"] * 2
    assert column(dataset, "system") == ["small"] * 3 + ["large"] * 3
    assert correlation(dataset, dataset.numbers("metric_x")) == pytest.approx(0.973, abs=5e-4)


def test_lists_beside_one_score_for_the_system_are_asked_about():
    lists = [[1, 2], [3, None]]
    frame = pd.DataFrame({"system": ["s", "t"], "fluency": lists, "adequacy": lists, "bleu": 30})
    with pytest.raises(InputError, match=r"--lists items.*--lists ratings"):
        load(frame)
    assert (len(load(frame, lists="ratings")), len(load(frame, lists="items"))) == (2, 4)


def test_ids_texts_and_references_may_be_lists_too():
    row = {"item": ["x", "y"], "output": ["a", "b"], "references": [["r", "s"], ["t"]]}
    dataset = load(pd.DataFrame([{"system": name, **row} for name in "st"]))
    assert column(dataset, "item") == ["x", "y"] * 2
    assert column(dataset, "references") == [("r", "s"), ("t",)] * 2


def test_a_short_list_is_refused_and_not_shifted():
    frame = pd.DataFrame({"system": ["s", "t"], "rating": [[1, 2], [3]], "m": [[1, 2], [3, 4]]})
    with pytest.raises(InputError, match=r"row 1, column 'rating'.*--lists ratings"):
        load(frame)
    assert values(load(frame, lists="ratings")) == [1, 2, 3]

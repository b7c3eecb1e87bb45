"""With ratings alone, a system is put first only where the design lets systems be compared."""

import pandas as pd

import metaeval
from tests.analyses.diagnosis.helpers import said


def with_own_raters():
    rows = [
        (item, system, f"{system}{rater}", base + (item + rater) % 2)
        for item in range(12)
        for system, base in (("x", 4), ("y", 2))
        for rater in range(2)
    ]
    return pd.DataFrame(rows, columns=["item", "system", "rater", "rating"])


def test_no_system_is_first_where_each_has_its_own_raters():
    found = said(metaeval.evaluate(with_own_raters()))
    assert "best_rated" not in found
    assert "harsh" in found["no_best_rated"]


def test_raters_who_see_every_system_can_put_one_first():
    frame = with_own_raters().assign(rater=lambda rows: rows["rater"].str[1])
    assert "put x first" in said(metaeval.evaluate(frame))["best_rated"]


def test_no_system_is_first_among_groups_that_never_met():
    winner = ["model_a", "model_a", "model_b"] * 8
    sides = {"model_a": ["w", "y"] * 12, "model_b": ["x", "z"] * 12}
    found = said(metaeval.evaluate(pd.DataFrame({"item": range(24), **sides, "winner": winner})))
    assert "best_rated" not in found
    assert "one order" in found["no_best_rated"]


def test_a_system_that_never_lost_is_first():
    votes = {"item": range(20), "model_a": "x", "model_b": "y", "winner": "model_b"}
    assert "put y first" in said(metaeval.evaluate(pd.DataFrame(votes)))["best_rated"]


def test_one_item_gives_no_interval_to_speak_of():
    frame = pd.DataFrame({"item": 1, "system": ["x", "y"], "rating": [4, 2]})
    assert "With no interval, nothing sets" in said(metaeval.evaluate(frame))["best_rated"]

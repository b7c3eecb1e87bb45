import json

import pandas as pd
import pytest

from tests.analyses.diagnosis.helpers import evaluate, scored

REFERENCE = "a brown dog runs across the green field"
OUTPUTS = {
    "copy": (REFERENCE, 5),
    "negated": ("no brown dog runs across the green field", 1),
    "half": ("a brown dog sleeps", 3),
    "paraphrase": ("hound sprinting over some meadow", 5),
    "wrong": ("two cats", 2),
}


@pytest.fixture(scope="module")
def examples():
    frame = pd.DataFrame(
        {
            "item": item,
            "system": system,
            "candidate": text,
            "reference": REFERENCE,
            "rating": rating,
        }
        for item in range(6)
        for system, (text, rating) in OUTPUTS.items()
    )
    return evaluate(frame, metrics="rouge1").disagreements


def test_the_widest_gaps_come_first_and_no_text_comes_twice(examples):
    assert set(examples["metric"]) == {"rouge1"}
    assert examples.query("kind == 'overrated'")["system"].tolist() == ["negated"]
    assert examples.query("kind == 'underrated'")["system"].tolist() == ["paraphrase", "wrong"]


def test_a_pair_is_one_item_with_the_better_rated_first(examples):
    pairs = examples.query("kind == 'pair'").groupby("rank")
    assert len(pairs) == 4
    for _, pair in pairs:
        assert pair["system"].tolist() == ["paraphrase", "negated"]
        assert pair["item"].nunique() == 1


def test_spans_mark_the_words_that_matched(examples):
    line = examples.iloc[0]
    marked = [line["candidate"][start:end] for start, end in json.loads(line["candidate_spans"])]
    assert " ".join(marked) == "brown dog runs across the green field"
    assert line["explanation"]


def test_every_system_has_an_example_and_raw_values_are_shown():
    frame = scored(systems=10, errors=1)
    frame[["rating", "errors"]] *= -1
    results = evaluate(frame, scores="errors", lower_is_better=["rating", "errors"])
    over = results.disagreements.query("kind == 'overrated'")
    assert over["system"].nunique() >= 8
    assert (over["score_percentile"] > over["rating_percentile"]).all()
    assert over["rating"].tolist() == pytest.approx(frame["rating"][over["row"]].tolist())
    assert over["score"].tolist() == pytest.approx(frame["errors"][over["row"]].tolist())


def test_the_tables_for_figures_equal_pandas():
    frame = scored(a=1, b=2).assign(rating=lambda f: f["rating"].round().clip(-1, 2))
    results = evaluate(frame, scores=["a", "b"])
    medians = results.distributions.query("metric == 'a'")
    assert medians["band"].tolist() == ["-1", "0", "1", "2"]
    assert medians["q50"].tolist() == pytest.approx(frame.groupby("rating")["a"].median().tolist())
    expected = frame[["a", "b"]].corr("spearman").to_numpy().ravel()
    assert results.similarities["spearman"].tolist() == pytest.approx(expected)

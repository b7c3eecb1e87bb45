import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from tests.analyses.diagnosis.helpers import said, scored

RATINGS_ONLY = Path(__file__).parents[1] / "cases/inputs/files/ratings_only.csv"


def test_ratings_alone_give_the_systems_means_and_the_raters_agreement(tmp_path):
    frame = pd.read_csv(RATINGS_ONLY)
    means = frame["ratings"].map(json.loads).map(np.mean).groupby(frame["system"]).mean()
    results = metaeval.evaluate(RATINGS_ONLY)
    table = results.human_scores
    assert dict(zip(table["system"], table["rating"], strict=True)) == pytest.approx(dict(means))
    assert ((table["low"] < table["rating"]) & (table["rating"] < table["high"])).all()
    assert "Krippendorff" in str(results)
    assert "do not set it apart from a" in said(results)["best_rated"]
    results.save(tmp_path / "out")
    assert str(metaeval.Results.open(tmp_path / "out")) == str(results)


def test_where_low_is_good_the_lowest_mean_is_first():
    frame = scored(items=200)
    table = metaeval.evaluate(frame, lower_is_better="rating").human_scores
    means = frame.groupby("system")["rating"].mean().sort_values()
    assert table["system"].tolist() == means.index.tolist()
    assert table["rating"].tolist() == pytest.approx(means.tolist())


def test_votes_alone_give_each_systems_share_of_wins():
    winner = ["model_a"] * 30 + ["model_b"] * 10
    votes = {"item": range(40), "model_a": "x", "model_b": "y", "winner": winner}
    table = metaeval.evaluate(pd.DataFrame(votes)).human_scores
    assert table[["system", "rating"]].to_numpy().tolist() == [["x", 0.75], ["y", 0.25]]


def test_without_systems_there_is_one_mean():
    frame = scored().drop(columns="system")
    results = metaeval.evaluate(frame)
    assert results.human_scores["rating"].item() == pytest.approx(frame["rating"].mean())
    assert "mean_rating" in said(results)


@pytest.mark.parametrize("option", ["by", "split"])
def test_a_part_of_the_ratings_is_chosen_with_where(option):
    rows = {"item": range(8), "topic": ["law", "art"] * 4, "rating": [1, 5, 2, 4] * 2}
    with pytest.raises(metaeval.InputError, match="--where COLUMN=VALUE"):
        metaeval.evaluate(pd.DataFrame(rows), **{option: "topic"})
    results = metaeval.evaluate(pd.DataFrame(rows), where={"topic": "law"})
    assert results.human_scores["rating"].item() == 1.5


def test_votes_without_systems_give_only_the_raters_agreement():
    votes = pd.DataFrame({"item": np.arange(40) // 2, "rater": ["p", "q"] * 20})
    texts = {f"candidate_{side}": side + votes["item"].astype(str) for side in "ab"}
    votes = votes.assign(**texts, winner=[*"AABBA"] * 8)
    results = metaeval.evaluate(votes, [], baseline=False)
    assert results.human_scores.empty
    assert "Krippendorff" in str(results)

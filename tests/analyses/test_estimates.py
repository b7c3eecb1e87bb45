import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.cli.commands import commands

TRUTH = {"strong": 0.8, "weak": 0.4}


def outputs(items=1000, seed=0):
    """The judge is right nine times in ten, and would put both systems too near the middle."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"item": np.repeat(range(items), 2), "system": list(TRUTH) * items})
    right = rng.random(len(frame)) < frame["system"].map(TRUTH)
    judge = right ^ (rng.random(len(frame)) < 0.1)
    return frame.assign(right=right.astype(float), judge=judge.astype(float))


def partly_rated(frame, is_rated):
    return frame.assign(rating=frame["right"].where(is_rated))


def codes(results):
    return results.verdict["code"].tolist()


def test_scores_narrow_the_intervals_and_the_plan_delivers():
    frame = outputs(3000)
    results = metaeval.estimate(
        partly_rated(frame, frame["item"] < 100), scores="judge", width=0.08
    )
    for row in results.estimates.itertuples():
        assert row.low < TRUTH[row.system] < row.high
        assert (row.rated, row.scored) == (100, 3000)
        assert row.effective_ratings > 150
        more = partly_rated(frame, frame["item"] < 100 + row.more_ratings)
        again = metaeval.estimate(more, scores="judge").estimates.iloc[row.Index]
        assert again["high"] - again["low"] == pytest.approx(0.08, rel=0.2)
    gap = results.estimate_gaps.iloc[0]
    assert (gap["paired"], gap["low"] < 0.4 < gap["high"]) == (True, True)
    assert codes(results)[0] == "leading_system"


def test_systems_that_were_rated_on_different_items_are_compared_too():
    frame = outputs()
    rated = partly_rated(frame, np.random.default_rng(1).random(len(frame)) < 0.1)
    results = metaeval.estimate(rated, scores="judge")
    gap, (a, b) = results.estimate_gaps.iloc[0], results.estimates["estimate"]
    assert (gap["paired"], gap["difference"]) == (False, pytest.approx(a - b))
    assert gap["low"] < -frame.groupby("system")["right"].mean().diff().iloc[1] < gap["high"]


def test_no_correction_is_carried_to_an_unrated_system():
    frame = outputs()
    rated = partly_rated(frame, (frame["item"] < 50) & (frame["system"] == "strong"))
    found = metaeval.estimate(rated, scores="judge").estimates
    assert found["estimate"].isna().tolist() == [False, True]


def test_outputs_without_a_score_still_count():
    frame = outputs()
    failing = frame.assign(
        judge=frame["judge"].where((frame["right"] == 1) | (frame["item"] % 2 == 0))
    )
    found = metaeval.estimate(partly_rated(failing, frame["item"] < 300), scores="judge").estimates
    assert (found["low"] < list(TRUTH.values())).all()
    assert (found["high"] > list(TRUTH.values())).all()


def test_a_score_where_low_is_good_helps_as_much():
    rated = partly_rated(frame := outputs(), frame["item"] < 100).assign(loss=-frame["judge"])
    found = metaeval.estimate(rated, scores=["judge", "loss"], lower_is_better="loss").estimates
    assert found["low"][:2].tolist() == pytest.approx(found["low"][2:].tolist())


def test_from_a_sheet_to_a_report_with_bleu(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = outputs(200)
    texts = np.where(frame["judge"] == 1, "the ferry leaves at six", "a bus came by")
    frame.assign(candidate=texts + frame["right"].map({0: "", 1: " now"})).assign(
        reference="the ferry leaves at six"
    ).drop(columns=["right", "judge"]).to_csv("outputs.csv", index=False)
    sheet, _ = metaeval.sample("outputs.csv", "sheet.csv", size=80)
    rows = pd.read_csv(sheet)
    rows.assign(rating=rows["candidate"].str.endswith("now") + 0).to_csv(sheet, index=False)
    commands.main(["estimate", "outputs.csv", "sheet.csv", "-m", "bleu"], standalone_mode=False)
    found = metaeval.Results.open("results/outputs-estimate").estimates
    assert found[["rated", "scored"]].to_numpy().tolist() == [[40, 200]] * 2
    assert (found["effective_ratings"] > 40).all()
    assert re.search(r"rating +strong: .* 1 of 1\s", capsys.readouterr().out)


def test_scores_of_the_rated_outputs_alone_save_nothing():
    rng = np.random.default_rng(0)
    ratings = np.where(np.arange(400) < 50, rng.integers(1, 6, 400), np.nan)
    data = {"item": range(400), "rating": ratings, "judge": ratings + rng.normal(0, 0.3, 400)}
    row = metaeval.estimate(pd.DataFrame(data), scores="judge").estimates.iloc[0]
    assert row["estimate"] == pytest.approx(row["ratings_only"])
    assert row["effective_ratings"] <= 50

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaeval
from metaeval.analyses.diagnosis import sample
from metaeval.analyses.diagnosis.groupings import MOST_SLICES, bands, name_bands
from studies.simulated_faults import World, diagnosis_of, simulate
from tests.analyses.diagnosis.helpers import evaluate, said, scored


def test_a_slice_and_its_rest_equal_scipy():
    frame = scored(judge=1).assign(domain=lambda f: np.where(f["item"] % 3, "news", "law"))
    slices = evaluate(frame, scores="judge", by="domain", coefficients="kendall").slices
    line = slices.query("slice == 'law'").iloc[0]
    law, rest = (
        stats.kendalltau(part["judge"], part["rating"]).statistic
        for _, part in frame.groupby("domain")
    )
    assert line["n"] == 136
    assert [line["estimate"], line["difference"]] == pytest.approx([law, law - rest])
    assert line["low"] < law < line["high"]


def test_questions_are_sliced_in_every_unasked_way():
    generator = np.random.default_rng(0)
    answers = [["yes"], ["2", "two"], ["a red bus"]]
    frame = pd.DataFrame(
        {
            "item": item,
            "system": system,
            "source": f"What is in picture {item}?",
            "references": answers[item % 3],
            "candidate": "red " * generator.integers(1, 6) + f"bus {item}",
            "rater": rater,
            "rating": generator.integers(1, 6),
        }
        for item in range(30)
        for system in "ab"
        for rater in "xy"
    )
    frame["candidate"] = frame.groupby(["item", "system"])["candidate"].transform("first")
    slices = evaluate(frame, metrics="token_f1").slices
    assert list(slices["by"].unique()) == [
        *("system", "candidate length", "number of references", "answer type"),
        *("rating band", "rater disagreement"),
    ]
    assert set(slices.query("by == 'answer type'")["slice"]) == {"yes/no", "number", "other"}
    assert slices.query("metric == 'length'")["p"].isna().all()


def test_columns_with_many_values_are_banded_or_merged():
    frame = scored(judge=1).assign(
        price=np.arange(400) / 2, shop=lambda f: "n" + f["item"].astype(str)
    )
    slices = evaluate(frame, scores="judge", by=["price", "shop"], draws=0).slices
    assert slices.query("by == 'price'")["n"].tolist() == [100] * 4
    shops = slices.query("by == 'shop'")
    assert (len(shops), shops["n"].sum(), shops["slice"].iloc[-1]) == (MOST_SLICES, 400, "(other)")
    assert shops["p"].iloc[:-1].isna().all()


def test_an_unknown_column_is_refused():
    with pytest.raises(metaeval.InputError, match="domian"):
        evaluate(scored(judge=1).assign(domain="a"), scores="judge", by="domian")


def test_a_metric_that_is_constant_in_a_slice_is_flagged():
    frame = scored(items=200, judge=0.5).assign(domain=lambda f: f["item"] % 2)
    frame.loc[frame["domain"] == 1, "judge"] = 0
    (line,) = (
        evaluate(frame, scores="judge", by="domain").slices.query("flagged").to_dict("records")
    )
    assert line["slice"] == "1"
    assert np.isnan(line["estimate"])


def test_a_rating_band_is_flagged_only_where_the_metric_runs_backwards():
    frame = scored(items=500, judge=0.3)
    top = frame["rating"] > frame["rating"].quantile(2 / 3)
    frame.loc[top, "judge"] = 5 - frame["judge"]
    results = evaluate(frame, scores="judge")
    assert results.slices.query("by == 'rating band'")["flagged"].tolist() == [False, False, True]
    assert "backwards_in_band" in said(results, "fault")


def test_a_metric_that_runs_backwards_everywhere_fails_in_no_one_slice():
    frame = scored(items=300, judge=0.5).assign(judge=lambda f: -f["judge"])
    assert not evaluate(frame, scores="judge", draws=0).slices["flagged"].any()


def test_a_slice_of_votes_has_the_share_that_the_metric_called():
    dataset, scores = simulate(World(scale="preference", items=40), seed=0)
    slices = diagnosis_of(dataset, scores, by="domain", draws=0)["slices"]
    votes = dataset.preferences
    votes = votes[dataset.extra["domain"].to_numpy()[votes["a"]] == "news"]
    right = np.sign(scores[0].values[votes["a"]] - scores[0].values[votes["b"]]) == votes["value"]
    line = slices.query("slice == 'news' and metric == 'good'").iloc[0]
    assert (line["n"], line["estimate"]) == (len(votes), pytest.approx(right.mean()))


def test_bands_keep_ties_together_and_have_distinct_names():
    codes, ranges = bands(np.array([0, 0, 0, 0, 0, 0, 1.0001, 1.0002, 3, np.nan]), 3)
    assert codes.tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 1, -1]
    assert name_bands(ranges, "word") == ("0 words", "1 to 3 words")
    assert name_bands(np.array([[1.0001, 1.0001], [1.0002, 2]])) == ("1.0001", "1.0002 to 2")


def test_large_data_is_diagnosed_on_a_stated_sample(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    results = evaluate(scored(items=500, judge=1), scores="judge", draws=0)
    assert results.slices.query("by == 'system'")["n"].tolist() == [250] * 4
    assert any("a seeded sample of 250 of" in note for note in results.notes)

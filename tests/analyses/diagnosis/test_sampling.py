"""The diagnosis goes by documents, and weighs outputs by their strata."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import metaeval
from studies.simulations import misleading
from tests.analyses.diagnosis.helpers import evaluate, said, scored


def copied(frame, times=4):
    """Each item becomes a document of copies of itself, which add no evidence."""
    copies = [frame.assign(doc=frame["item"], item=frame["item"] * times + k) for k in range(times)]
    return pd.concat(copies, ignore_index=True)


def faulty():
    frame = scored(items=50, a=1, b=1.1).assign(domain=lambda f: f["item"] % 2)
    return frame.assign(a=frame["a"] - 1.2 * (frame["system"] == "s3"))


@pytest.mark.parametrize(("table", "p"), [("biases", "p"), ("reversals", "p_adjusted")])
def test_copies_within_a_document_change_no_test(table, p):
    once, often = (
        evaluate(frame, scores="a", draws=0).tables[table][p]
        for frame in (faulty(), copied(faulty()))
    )
    assert (once < 0.9).any()
    assert np.log(often).tolist() == pytest.approx(np.log(once).tolist(), rel=0.02)


def test_a_slice_of_few_documents_is_not_tested():
    frame = misleading.documents(docs=10, segments=10, systems=3)
    frame["domain"] = np.where(frame["doc"] < "d3", "law", "news")
    options = {"scores": "a", "by": "domain", "draws": 0}
    assert evaluate(frame, **options).slices.query("by == 'domain'")["p"].isna().all()
    assert evaluate(frame, document="", **options).slices.query("by == 'domain'")["p"].notna().all()


def test_a_plan_is_in_documents():
    once, often = (
        evaluate(f, scores=["a", "b"]).plans.iloc[0] for f in (faulty(), copied(faulty()))
    )
    assert (often["unit"], often["items"]) == ("document", 50)
    assert often["items_needed"] == pytest.approx(once["items_needed"], rel=0.5)


def test_one_failed_document_is_no_sign_of_failing_on_a_system():
    frame = misleading.documents(docs=20, segments=10, systems=3)
    lost = (frame["doc"] == "d4") & (frame["system"] == "s01")
    frame.loc[lost, "a"] = np.nan
    assert "missing_scores_mislead" not in said(evaluate(frame, scores="a", draws=0))
    frame.loc[(frame["item"] % 4 == 0) & (frame["system"] == "s01"), "a"] = np.nan
    assert "from s01" in said(evaluate(frame, scores="a", draws=0))["missing_scores_mislead"]


def stratified():
    """A third of `chat` was rated, and all of `legal`. Also the data that this stands for."""
    frame = scored(items=200, systems=3, a=1, b=2)
    legal = frame["item"] < 50
    frame = frame.assign(domain=np.where(legal, "legal", "chat"), a=frame["a"] + 2 * legal)
    frame.loc[legal & (frame["system"] == "s0"), "a"] += 3
    frame.loc[~legal & (frame["item"] >= 100), "rating"] = np.nan
    rated = frame.dropna()
    chat = rated.query("domain == 'chat'")
    return frame, pd.concat([rated, *(chat.assign(item=chat["item"] + k) for k in (200, 400))])


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("biases", "effect"),
        ("similarities", "spearman"),
        ("reversals", "rating_gap"),
        ("winners", "estimate"),
    ],
)
def test_a_weight_counts_as_so_many_copies(table, column):
    frame, whole = stratified()
    options = {"scores": ["a", "b"], "draws": 0}
    found, expected = evaluate(frame, strata="domain", **options), evaluate(whole, **options)
    assert len(found.tables[table])
    assert found.tables[table][column].tolist() == pytest.approx(
        expected.tables[table][column].tolist()
    )


def test_a_weight_counts_as_so_many_copies_in_a_slice():
    frame, whole = stratified()
    found, expected = (
        results.slices.query("by == 'system'")[["estimate", "rest", "shortfall"]].to_numpy()
        for results in (
            evaluate(frame, scores="a", draws=0, strata="domain"),
            evaluate(whole, scores="a", draws=0),
        )
    )
    assert found == pytest.approx(expected)


def test_other_poolings_keep_the_weights():
    frame, whole = (
        pd.concat([f.assign(rater="p"), f.assign(rater="q", rating=f["rating"] + f["b"])])
        for f in stratified()
    )
    found = evaluate(frame, scores="a", draws=0, strata="domain").winners.set_index("pool")
    expected = evaluate(whole, scores="a", draws=0).winners.set_index("pool")
    pools = ["median", "each"]
    assert found["estimate"][pools].tolist() == pytest.approx(expected["estimate"][pools].tolist())


def test_peoples_means_are_weighted_or_not_given():
    frame, whole = (each.drop(columns=["a", "b"]) for each in stratified())
    doubted = metaeval.evaluate(frame)
    assert doubted.human_scores.empty
    assert "--strata domain" in said(doubted)["sample_not_random"]
    means = metaeval.evaluate(frame, strata="domain").human_scores.set_index("system")["rating"]
    assert dict(means) == pytest.approx(dict(whole.groupby("system")["rating"].mean()))


def test_peoples_gaps_and_intervals_go_by_document():
    frame = misleading.documents(docs=8, segments=100, systems=2, share=0)
    # s01 is far ahead in five documents, and as far behind in three.
    lead = np.where(frame["doc"] < "d5", 1, -1) * (frame["system"] == "s01")
    frame = frame.drop(columns=["a", "b"]).assign(rating=frame["rating"] + lead)
    by_doc = frame.pivot_table("rating", "doc", "system")
    assert stats.ttest_rel(by_doc["s00"], by_doc["s01"]).pvalue > 0.05
    results = metaeval.evaluate(frame)
    assert "do not set it apart" in said(results)["best_rated"]
    assert "apart" not in said(metaeval.evaluate(frame, document=""))["best_rated"]
    row = results.human_scores.set_index("system").loc["s01"]
    low, high = sm.stats.DescrStatsW(by_doc["s01"]).tconfint_mean()
    assert row["high"] - row["low"] == pytest.approx(high - low, rel=0.25)

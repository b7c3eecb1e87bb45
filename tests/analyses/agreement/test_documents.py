"""Every figure of agreement follows documents and design weights."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaeval
from metaeval.stats.bootstrap import estimate, pearson_without_each
from metaeval.stats.partial import residual_sample
from metaeval.stats.raters import krippendorff_alpha
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan
from studies.simulations import misleading, sampling
from tests.analyses.diagnosis.helpers import evaluate, said, scored

TABLES = ["correlations", "comparisons", "systems", "raters", "ceilings", "beyond_length"]


def rated_twice():
    frame, rng = scored(items=30, systems=6, a=1, b=2), np.random.default_rng(1)
    frame["candidate"] = ["word " * count for count in rng.integers(1, 9, len(frame))]
    for name in ("rater_1", "rater_2"):
        frame[name] = (frame["rating"] + rng.normal(0, 0.5, len(frame)) > 0.4).astype(int)
    return frame.drop(columns="rating").assign(item=frame["item"] + 100)


def tables_of(frame, **options):
    levels = ["pooled", "within_item", "within_system", "system"]
    return evaluate(frame, scores=["a", "b"], levels=levels, draws=40, **options).tables


def test_one_item_a_document_and_equal_weights_change_no_figure():
    frame = rated_twice()
    plain = tables_of(frame)
    own = tables_of(frame.assign(page=frame["item"], kind="all"), document="page", strata="kind")
    for name in [*TABLES, "thresholds", "recommendations"]:
        assert len(plain[name])
        pd.testing.assert_frame_equal(*(t[name].select_dtypes("number") for t in (own, plain)))


def test_copies_of_an_item_in_its_document_narrow_no_interval():
    frame = rated_twice().assign(page=lambda frame: frame["item"])
    copies = pd.concat(frame.assign(item=frame["item"] * 4 + copy) for copy in range(4))
    plain, copied = tables_of(frame), tables_of(copies, document="page")
    for name, columns in {
        "correlations": ["low", "high", "same_systems_low", "noise_ceiling"],
        "comparisons": ["low", "high", "p", "same_systems_p"],
        "ceilings": ["low", "high"],
        "thresholds": ["held_out_accuracy"],
    }.items():
        # Items on which a figure is undefined cost a degree of freedom only where they are units.
        np.testing.assert_allclose(copied[name][columns], plain[name][columns], atol=1e-3)


def test_too_few_documents_give_no_interval_and_say_why():
    frame = misleading.documents(docs=6, segments=10)
    slices = evaluate(frame, scores="a", by="doc").slices.query("by == 'doc'")
    assert slices["low"].isna().all()
    assert slices["note"].str.contains("No interval: .* whole documents").all()
    few = evaluate(frame[frame["doc"] < "d4"], scores="a", document="doc")
    assert "With only 4 documents" in said(few)["too_few"]
    assert few.correlations["low"].isna().all()


def test_a_threshold_is_not_tested_within_one_document():
    frame = rated_twice().assign(page=lambda frame: frame["item"] // 115)
    frame.loc[frame["page"] == 1, "a"] = np.nan
    (row,) = (
        evaluate(frame, scores="a", document="page").thresholds.query("metric == 'a'").itertuples()
    )
    assert "two documents" in row.note


def test_a_thresholds_rates_are_about_all_outputs():
    frame = misleading.flagged_sample()
    results = metaeval.evaluate(frame, scores="judge", strata="judge", draws=0, jobs=1)
    shares, good = frame["judge"].value_counts(normalize=True), frame.groupby("judge")["rating"]
    expected = shares[1] * good.mean()[1] + shares[0] * (1 - good.mean()[0])
    assert results.thresholds["accuracy"].item() == pytest.approx(expected)


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
def test_a_weight_in_alpha_counts_as_that_many_copies(scale):
    rng, units = np.random.default_rng(0), np.arange(3000) // 3
    weights = 1 + 3 * (units < 200)
    values = np.rint(rng.normal(size=1000)[units] + rng.normal(size=3000) / weights)
    rows = np.concatenate([np.arange(3000), *[np.arange(600)] * 3])
    copied = krippendorff_alpha(values[rows], np.arange(len(rows)) // 3, scale)
    assert krippendorff_alpha(values, units, scale, weights) == pytest.approx(copied, abs=2e-4)
    assert krippendorff_alpha(values, units, scale) < copied - 0.05


def test_on_few_rows_the_partial_correlation_is_spearmans():
    rng = np.random.default_rng(0)
    x, y, z = rng.normal(size=(3, 60)) + rng.normal(size=60)
    left = residual_sample(Sample(x[None], y, np.arange(60)), z)
    (_, xy, xz), (_, _, yz), _ = stats.spearmanr([x, y, z], axis=1).statistic
    expected = (xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))
    assert np.corrcoef(left.scores[0], left.ratings)[0, 1] == pytest.approx(expected)


def test_on_heavy_tails_two_metrics_are_compared_by_the_jackknife():
    sample = sampling.heavy_tails(0)
    left_out = np.array(
        [
            [np.corrcoef(np.delete([x, sample.ratings], at, axis=1))[0, 1] for at in range(100)]
            for x in sample.scores
        ]
    )
    np.testing.assert_allclose(pearson_without_each(sample, sample.items), left_out)
    (se,) = estimate(sample, "pooled", "pearson", Plan(200)).differences.se
    assert se == pytest.approx(np.sqrt(99 * np.var(left_out[0] - left_out[1])))

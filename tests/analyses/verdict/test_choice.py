import dataclasses

import numpy as np
import pandas as pd
import pytest

import metaeval
from studies.simulated_faults import World, diagnosis_of, simulate
from studies.simulations import leaders, misleading
from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored


def with_length(frame, words):
    return frame.assign(candidate=["word " * count for count in words])


def test_the_leader_is_named_with_those_that_cannot_be_told_apart():
    frame = scored(systems=8, best=0.5, poor=3)
    frame["twin"] = frame["best"] + np.random.default_rng(1).normal(0, 0.02, len(frame))
    results = evaluate(frame, scores=["best", "twin", "poor"], levels=["pooled", "system"])
    outputs = said(results, "outputs")
    (other,) = {"best", "twin"} - {recommended(results)}
    assert f"Or use {other}: this data cannot choose" in outputs["recommended"]
    named = results.recommendations.groupby("use")["metric"].agg(set)
    assert named["outputs"] == {"best", "twin"} <= named["systems"]
    assert recommended(results, "systems") in ("best", "twin")
    assert " of 28 pairs of systems" in said(results, "systems")["recommended"]
    assert f"relying on {recommended(results)}," in said(results, "next")["read_the_examples"]


@pytest.mark.parametrize(
    ("items", "noise", "code", "advice"),
    [
        (8, 0.2, "too_few", "rate_more"),
        (100, 1000, "could_be_chance", "try_other_metrics"),
        (500, 5, "too_weak", "try_other_metrics"),
    ],
)
def test_nothing_is_recommended_on_thin_data_or_weak_agreement(items, noise, code, advice):
    results = evaluate(scored(items=items, judge=noise), scores="judge")
    assert (*said(results, "outputs"), *said(results, "next")) == (code, advice)
    assert recommended(results) == ""


def test_a_few_systems_get_an_answer_for_those_systems_alone():
    results = evaluate(scored(judge=0.1), scores="judge", levels="system")
    assert "For ranking these four systems, use judge" in said(results)["for_these_systems"]
    assert recommended(results, "systems") == ""
    (row,), (own,) = results.recommendations.itertuples(), results.correlations.itertuples()
    assert (row.use, row.low) == ("these_systems", own.same_systems_low)


def test_the_best_of_many_weak_columns_is_not_recommended_for_systems():
    frame = misleading.noise_columns(1)
    results = evaluate(frame, scores=list(frame.filter(regex="^m")), levels="system", draws=20)
    leader = results.correlations.nlargest(1, "estimate").iloc[0]
    assert leader["estimate"] > 0.75
    assert leader["low"] > 0 > leader["adjusted_low"]
    assert "could_be_weak" in said(results, "systems")
    assert results.recommendations.empty


def test_the_adjusted_interval_is_the_plain_one_at_alpha_over_the_number_of_metrics():
    frame = with_length(scored(systems=8, a=1, b=2), np.arange(800) % 7 + 1)
    options = {"scores": ["a", "b"], "levels": ["pooled", "system"]}
    adjusted = evaluate(frame, **options).correlations[["adjusted_low", "adjusted_high"]]
    plain = evaluate(frame, confidence=0.975, **options).correlations[["low", "high"]]
    assert len(plain) == 6  # The baseline is measured, and is no contender.
    np.testing.assert_allclose(adjusted, plain)


def test_the_calibration_study_recommends_as_the_verdict_does():
    outcomes = []
    for seed in range(10):
        study = leaders.columns(seed, 16, [0.75, 0.4])
        frame = pd.DataFrame(study[0].scores.T, columns=["a", "b"]).assign(
            rating=study[0].ratings, system=[f"s{n}" for n in range(16)]
        )
        results = evaluate(frame, scores=["a", "b"], levels="system", draws=20)
        outcomes.append(bool(recommended(results, "systems")))
        assert outcomes[-1] == leaders.outcome("systems", study, seed)["recommended"]
    assert set(outcomes) == {True, False}


@pytest.mark.parametrize(("sign", "better"), [(1, "longer"), (-1, "shorter")])
def test_a_metric_that_length_beats_is_not_recommended_and_nor_is_length(sign, better):
    frame = scored(judge=1.5, noise=0.7)
    frame = with_length(frame, np.round(20 + sign * 4 * frame["noise"]).astype(int))
    results = evaluate(frame, scores="judge", metrics="length")
    assert f"than preferring {better} outputs" in said(results)["no_better_than_length"]
    assert results.beyond_length["low"].item() > 0
    assert "length" not in {*results.verdict["metric"], *results.winners["metric"]}


def test_a_metric_that_is_a_curve_of_length_adds_nothing_though_it_beats_the_word_count():
    frame = scored(items=200, systems=8, size=0.7)
    words = np.ceil(8 * np.exp(frame["size"] / 1.5)).astype(int)
    frame = with_length(frame, words).assign(logged=np.log(words) + np.arange(1600) % 3 / 20)
    results = evaluate(frame, scores="logged", levels=["pooled", "system"])
    pooled = results.correlations.query("level == 'pooled'").set_index("metric")["estimate"]
    assert pooled["logged"] > pooled["length"]
    assert "not shown to add anything to length" in said(results)["no_better_than_length"]
    assert results.recommendations.empty


def test_length_alone_leaves_nothing_to_recommend():
    results = evaluate(with_length(scored(), np.arange(400) % 7 + 1))
    assert "only_the_baseline" in said(results, "outputs")


def test_the_ceiling_and_the_other_poolings_come_from_several_raters():
    tables = diagnosis_of(*simulate(World(), seed=0), draws=100, levels="pooled")
    one = tables["ceilings"].query("metric == 'raters'")["estimate"].iloc[0]
    assert f"the other raters at Pearson {one:.2f};" in said(tables)["ceiling"]
    by_median = diagnosis_of(*simulate(World(), seed=0), draws=0, levels="pooled", pool="median")
    winners = tables["winners"].query("coefficient == 'pearson'").set_index("pool")
    assert list(winners.index) == ["mean", "median", "z", "each"]
    assert winners.loc["median", "estimate"] == by_median["winners"]["estimate"].iloc[0]


@pytest.mark.parametrize("scale", ["likert", "binary", "preference"])
def test_model_labels_are_never_called_people(scale):
    dataset, scores = simulate(World(scale=scale, fault="domain"), seed=0)
    origin = dataclasses.replace(dataset.origin, model_labelled=True)
    dataset = dataclasses.replace(dataset, origin=origin)
    tables = diagnosis_of(dataset, scores, by="domain", draws=50)
    assert {"recommended", "model_labelled"} <= set(said(tables))
    text = " ".join(tables["verdict"]["text"])
    assert "people" not in text.lower()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.head(1),
        lambda frame: frame.head(3),
        lambda frame: frame.assign(rating=3),
        lambda frame: frame.assign(a=1, b=1),
        lambda frame: frame.assign(a=frame["rating"], b=-frame["rating"]),
        lambda frame: frame.assign(item=0, system=[f"s{row}" for row in frame.index]),
        lambda frame: frame.assign(item=frame.index),
        lambda frame: frame.assign(rating=frame["system"].str[1].astype(int)),
        lambda frame: frame.assign(
            a=frame["a"].where(frame.index < 9), b=frame["b"].where(frame.index > 9)
        ),
    ],
)
def test_degenerate_data_gets_a_verdict_with_no_undefined_number(spoil):
    frame = spoil(with_length(scored(items=50, a=1, b=2), np.arange(200) % 7))
    results = metaeval.evaluate(frame, scores=["a", "b"], draws=30, jobs=1)
    assert said(results, "outputs")
    assert not results.verdict["text"].str.contains(r"\bnan\b|\binf\b").any()


def test_the_diagnosis_can_be_turned_off():
    tables = evaluate(scored(judge=1), scores="judge", diagnose=False).tables
    assert "correlations" in tables
    assert not {"verdict", "slices", "disagreements"} & set(tables)


def test_on_thumb_people_rank_first_the_captions_that_overlap_ranks_last(data_folder):
    metrics = ["bleu", "rougeL", "cider(variant=coco)", "cider"]
    results = metaeval.evaluate(metaeval.load("thumb", rating="total"), metrics=metrics, draws=0)
    fault = said(results)["system_misplaced"]
    assert fault == (
        "People rank Human first of five systems, while bleu, rougeL and cider(variant=coco) rank "
        "it last, and cider ranks it in the lower half."
    )


def test_no_metric_is_chosen_for_systems_that_the_ratings_cannot_tell_apart():
    frame = scored(systems=8)
    frame["rating"] -= 0.95 * frame.groupby("system")["rating"].transform("mean")
    results = evaluate(frame.assign(m=frame["rating"]), scores="m", levels="system")
    assert results.verdict["code"].iloc[[0, -1]].tolist() == [
        "systems_too_alike",
        "tell_systems_apart",
    ]


def test_a_metric_that_loses_to_length_at_both_levels_is_not_said_to_lead_at_one():
    frame = scored(m=2)
    frame = with_length(frame, (30 + 5 * frame["rating"]).astype(int))
    results = evaluate(frame, scores="m", levels=["pooled", "within_item"])
    assert results.verdict["code"].iloc[0] == "no_better_than_length"


def test_a_fair_metric_is_not_suspected_of_favouring_the_best_system():
    frame = scored(items=200)
    quality, rng = frame["rating"] + np.arange(800) % 4 / 2, np.random.default_rng(1)
    frame = frame.assign(rating=quality + rng.normal(size=800), m=quality + rng.normal(0, 0.3, 800))
    results = evaluate(frame, scores="m")
    assert results.biases["could_be_noise"].any()
    assert "noise_unmeasured" not in said(results)


def test_length_that_orders_a_few_systems_better_rules_a_metric_out(data_folder):
    verdict = metaeval.evaluate("usr-personachat", rating="engaging", draws=200).verdict
    assert verdict.query("topic == 'systems'")["code"].tolist() == ["no_better_than_length"]

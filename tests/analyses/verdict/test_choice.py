import dataclasses

import numpy as np
import pytest

import metaeval
from studies.simulated_faults import World, diagnosis_of, simulate
from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored


def with_length(frame, words):
    return frame.assign(candidate=["word " * count for count in words])


def test_the_leader_is_named_with_those_that_cannot_be_told_apart():
    frame = scored(systems=8, best=0.5, poor=3)
    frame["twin"] = frame["best"] + np.random.default_rng(1).normal(0, 0.02, len(frame))
    results = evaluate(frame, scores=["best", "twin", "poor"], levels=["pooled", "system"])
    outputs = said(results, "outputs")
    (other,) = {"best", "twin"} - {recommended(results)}
    assert f"cannot tell it apart from {other}." in outputs["recommended"]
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


def test_a_few_systems_choose_no_metric():
    results = evaluate(scored(judge=0.1), scores="judge", levels="system")
    assert "With only 4 systems" in said(results, "systems")["too_few"]
    assert recommended(results, "systems") == ""


@pytest.mark.parametrize(
    ("sign", "outcome"),
    [
        (1, "does clearly worse than preferring the longer"),
        (-1, "does not beat preferring the shorter"),
    ],
)
def test_a_metric_that_length_beats_is_not_recommended_and_nor_is_length(sign, outcome):
    frame = scored(judge=1.5)
    frame = with_length(frame, np.round(20 + sign * 4 * frame["rating"]).astype(int))
    results = evaluate(frame, scores="judge", metrics="length")
    assert "no_better_than_length" in said(results, "outputs")
    against = said(results)["against_length"]
    assert outcome in against
    assert "length" not in {*results.verdict["metric"], *results.winners["metric"]}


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

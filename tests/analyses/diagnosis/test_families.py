"""Biases that distort a ranking of systems: for a family of them, and for wordy ones."""

import numpy as np
import pytest

from metaeval.findings import Severity
from studies.simulations import misleading
from tests.analyses.diagnosis.helpers import evaluate, said

SEED = 100_000
BOTH = {"scores": "judge", "levels": ["pooled", "system"], "draws": 40}


def line(results, code):
    (text,) = [text for text in results.verdict["text"] if text.code == code]
    return text


def test_a_judge_that_favours_its_family_is_named_and_does_not_rank_them():
    frame = misleading.own_family(SEED)
    results = evaluate(frame, by="family", **BOTH)
    text = line(results, "group_bias")
    assert text.startswith("judge favours the systems whose family is “own”")
    assert text.severity == Severity.BLOCKING
    assert said(results, "systems").keys().isdisjoint({"recommended"})
    assert "system_bias" not in said(results)

    biases = results.biases
    own = biases["term"].isin(frame.query("family == 'own'")["system"])
    systems = biases["factor"] == "system"
    gap = biases["effect"][own].mean() - biases["effect"][systems & ~own].mean()
    assert biases.query("group == 'own'")["effect"].item() == pytest.approx(gap * 7 / 8)


def test_a_fair_metric_ranks_the_systems_in_place_of_a_judge_that_favours_its_family():
    frame = misleading.own_family(SEED, items=100, bonus=0.5, family=12, systems=24)
    frame["fair"] = frame["judge"] - 0.5 * (frame["family"] == "own")
    for_systems = "use == 'systems'"
    assert len(evaluate(frame, **BOTH).recommendations.query(for_systems)) == 1
    assert evaluate(frame, by="family", **BOTH).recommendations.query(for_systems).empty
    both = evaluate(frame, by="family", **BOTH | {"scores": ["judge", "fair"]})
    assert both.recommendations.query(for_systems)["metric"].tolist() == ["fair"]


@pytest.mark.slow
def test_a_family_is_hidden_with_the_text(tmp_path):
    frame = misleading.own_family(SEED).replace({"own": "Zebulon"})
    evaluate(frame, by="family", hide_text=True, **BOTH).save(tmp_path / "out")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert "family" in (tmp_path / "out/biases.csv").read_text()
    assert not [path.name for path in files if b"Zebulon" in path.read_bytes()]


@pytest.mark.parametrize("unused", [[], ["rater_2", "rater_3"]])
def test_a_family_that_is_really_better_is_no_bias(unused):
    frame = misleading.own_family(SEED, bonus=0).drop(columns=unused)
    frame["family"] = np.where(frame["system"] >= "s04", "own", "other")
    biases = evaluate(frame, by="family", **BOTH).biases
    assert len(biases.query("factor == 'group'")) == 2
    assert not biases["flagged"].any()


def test_only_a_column_that_groups_whole_systems_is_tested():
    frame = misleading.own_family(SEED, items=30)
    frame = frame.assign(topic=frame["item"] % 2, nickname=frame["system"] + "!")
    biases = evaluate(frame, by=["topic", "nickname", "family"], **BOTH).biases
    assert set(biases["by"]) == {"", "family"}


def test_the_systems_means_show_a_bias_for_length_that_single_ratings_cannot():
    frame = misleading.wordy_judge(SEED)
    results = evaluate(frame, metrics=[], **BOTH)
    assert "of two systems that are equally good" in line(results, "length_bias")
    assert line(results, "length_bias").severity == Severity.BLOCKING

    few = evaluate(frame.query("system < 's04'"), metrics=[], **BOTH)
    assert "may favour long outputs" in said(few)["noise_unmeasured"]
    assert not few.biases["flagged"].any()


def test_length_that_only_tracks_quality_bars_no_judge():
    frame = misleading.wordy_judge(SEED)
    frame["judge"] -= 0.5 * np.log(frame["candidate"].str.len() / 100) / 0.35
    biases = evaluate(frame, metrics=[], **BOTH).biases
    assert not (biases["flagged"] | biases["across_systems"]).any()

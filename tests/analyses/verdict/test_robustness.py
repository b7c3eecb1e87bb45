import re

import numpy as np
import pytest

import metaeval
from metaeval.metrics.base import About, Metric
from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored

LEVELS = ["pooled", "within_item"]


@pytest.fixture
def parts():
    """A frame, each item's ease, each output's own quality, and a source of noise."""
    rng, frame = np.random.default_rng(0), scored(100, 8)
    ease, own = 2 * rng.normal(size=100)[frame["item"]], rng.normal(size=800)
    frame["rating"] = ease + own + rng.normal(0, 0.3, 800)
    return frame, ease, own, lambda size: rng.normal(0, size, 800)


def test_a_sign_that_changes_within_items_leads_the_verdict(parts):
    frame, ease, own, noise = parts
    results = metaeval.evaluate(frame.assign(m=ease - 0.6 * own + noise(0.3)), scores="m", draws=50)
    first = results.verdict["text"].iloc[0]
    assert first.code == "sign_changes"
    pooled, within = map(float, re.findall(r"-?\d\.\d+", first))
    assert pooled > 0.6 > -0.7 > within
    assert recommended(results) == ""


def test_a_score_that_is_reversed_only_when_pooled_is_not_to_be_flipped(parts):
    frame, ease, own, _ = parts
    verdict = said(evaluate(frame.assign(m=own - ease), scores="m", levels=LEVELS))
    assert "sign_changes" in verdict
    assert "direction_unsettled" not in verdict


def test_a_metric_that_loses_to_length_within_items_is_not_recommended(parts):
    frame, ease, own, noise = parts
    words = np.round(30 + 4 * (own + noise(1))).astype(int)
    frame = frame.assign(m=ease + 0.2 * own + noise(1), candidate=["a " * n for n in words])
    results = evaluate(frame, scores="m", levels=LEVELS)
    assert "worse among the outputs for one item" in said(results)["no_better_than_length"]
    assert (recommended(results), recommended(evaluate(frame, scores="m"))) == ("", "m")


def test_another_leader_within_items_is_the_first_caveat(parts):
    frame, ease, own, noise = parts
    frame = frame.assign(broad=ease + noise(0.5), fine=own + noise(0.5))
    results = evaluate(frame, scores=["broad", "fine"], levels=LEVELS)
    assert results.verdict["code"][:3].tolist() == [
        "recommended",
        "weak_within_items",
        "leader_changes",
    ]
    assert "fine clearly beats broad" in said(results)["leader_changes"]


def capitals_are_rated_higher():
    rng, frame = np.random.default_rng(0), scored(40, 4)
    texts = [" ".join(f"W{n}" for n in rng.permutation(30)[:8]) for _ in range(40)]
    frame["reference"] = np.repeat(texts, 4)
    cased = frame["system"] >= "s2"
    edited = [text.rsplit(" ", rng.integers(3))[0] for text in frame["reference"]]
    frame["candidate"] = np.where(cased, edited, np.char.lower(edited))
    frame["rating"] += 3 * cased
    return frame


def test_a_lead_that_rests_on_capitals_is_withheld():
    frame = capitals_are_rated_higher()
    results = evaluate(frame, metrics="chrf")
    effect = results.verdict["text"].iloc[0]
    assert effect.startswith("Only s2 and s3 write capitals")
    lower = frame.assign(**{name: frame[name].str.lower() for name in ("candidate", "reference")})
    plain = evaluate(lower, metrics="chrf").correlations["estimate"].iloc[0]
    assert f" to {plain:.2f}." in effect
    assert recommended(results) == ""
    assert "habit_helps" not in said(evaluate(frame, metrics="rouge1"))
    for metric in ("chrf", "bleu"):
        advice = said(evaluate(frame, metrics=metric))["habit_decides"]
        spec = re.search("--add-metric '(.*)'", advice)[1]
        assert "habit_decides" not in said(evaluate(frame, metrics=spec))


def test_a_users_function_or_class_is_never_called_again_to_check_a_habit():
    frame, calls = capitals_are_rated_higher(), []

    def paid(candidate):
        calls.append(candidate)
        return float(candidate[0].isupper())

    class Paid(Metric):
        name = "paid_class"
        about = About("", "", "", "", "", "", needs=())

        def count(self, batch, fitted):
            return np.array([[paid(text)] for text in batch.candidates])

    for metric in (paid, Paid()):
        calls.clear()
        metaeval.score(frame, [metric], jobs=1)
        once = len(calls)
        evaluate(frame, metrics=[metric])
        assert len(calls) == 2 * once > 0


def test_a_leader_is_not_said_to_lose_within_items_to_a_lower_figure(parts):
    frame, ease, own, noise = parts
    # It varies within one item in three, and is measured on those alone.
    patchy = ease + np.where(frame["item"] % 3, 0, own + noise(0.1))
    frame = frame.assign(patchy=patchy, fine=own + noise(1))
    results = evaluate(frame, scores=["patchy", "fine"], levels=LEVELS)
    within = results.correlations.query("level == 'within_item'").groupby("metric")["estimate"]
    assert within.first()["patchy"] > within.first()["fine"]
    assert said(results).keys().isdisjoint({"leader_may_change", "leader_changes"})

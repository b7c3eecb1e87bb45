"""`metaeval fit`, and the metric.json that it saves."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaeval
from metaeval import InputError, MetaevalWarning, Results
from metaeval.cli.commands import commands

SAVED = Path(__file__).parent / "saved" / "metric-1.json"
QUICK = {"draws": 200, "coefficients": "kendall", "levels": "pooled", "diagnose": False}
WORDS = [f"{first}{last}" for first in "bdfgklmnprst" for last in ("ama", "elo", "iku", "ova")]
PLUG_IN = """from pathlib import Path
Path("ran").touch()

def vowels(candidate):
    return f"Score: {1 + candidate.count('a') % 5}"

def letters(candidate):
    return candidate.count("a")
"""


def columns(seed=0, items=150, systems=2):
    """`a` and `b` each see half of the quality, and `judge` is a point too harsh."""
    rng, n = np.random.default_rng(seed), items * systems
    a, b, noise, junk = rng.normal(size=(4, n))
    rating = np.clip(np.rint(3.5 + (a + b) * 0.7 + 0.4 * noise), 1, 5)
    judge = np.clip(np.rint(rating - 1 + 0.6 * junk), 1, 5)
    ids = {"item": np.arange(n) // systems, "system": [f"s{at % systems}" for at in range(n)]}
    return pd.DataFrame({**ids, "rating": rating, "a": a, "b": b, "junk": junk, "judge": judge})


def texts(seed=0, items=60):
    """People reward words of the reference, and of the source."""
    rng, rows = np.random.default_rng(seed), []
    for item in range(items):
        words = rng.permutation(WORDS)
        for system in ("ant", "bee"):
            right, copied, other = rng.integers(1, 8, 3)
            said = [*words[:right], *words[10 : 10 + copied], *words[20 : 20 + other]]
            rating = np.clip(round((right + copied - other) / 3 + 1.7 + 0.3 * rng.normal()), 1, 5)
            rows.append((item, system, *map(" ".join, (said, words[:8], words[10:18])), rating))
    return pd.DataFrame(
        rows, columns=["item", "system", "candidate", "reference", "source", "rating"]
    )


def fit(frame, scores=("a", "b"), **options):
    return metaeval.fit(frame, scores=scores, **QUICK | options)


def command(*words):
    return commands.main(list(map(str, words)), standalone_mode=False)


def said(results):
    return dict(zip(results.verdict["code"], results.verdict["text"], strict=True))


def tau(first, second):
    return stats.kendalltau(first, second).statistic


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    results = metaeval.fit(texts(), **QUICK | {"diagnose": True})
    return results.save(tmp_path_factory.mktemp("fit") / "lr=0.1 run")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_clear_gain_is_saved_and_holds_on_fresh_items():
    results, fresh = fit(columns(), ["a", "b", "junk"], diagnose=True), columns(1, 3000)
    row, stated = results.fit.iloc[0], results.metric.file.held_out["items"]
    scores = metaeval.score(fresh, results.metric)["fitted"]
    assert row["saved"] == "fitted"
    assert row["gain_low"] > 0.1
    assert stated.low < tau(scores, fresh["rating"]) < stated.high
    assert results.correlations["low"].iloc[0] == pytest.approx(stated.low, abs=1e-4)
    assert scores.between(1, 5).all()
    assert scores.mean() == pytest.approx(fresh["rating"].mean(), abs=0.1)
    assert results.fit_parts["metric"].iloc[-1] == "junk"
    assert results.fit_parts["share"].sum() == pytest.approx(1)
    assert results.learning_curve["ratings"].tolist() == [34, 68, 135, 270]
    assert results.learning_curve["estimate"].iloc[-1] == pytest.approx(row["estimate"])
    assert results.recommendations["metric"].tolist() == ["fitted"]


def test_without_a_clear_gain_the_best_single_metric_is_saved_on_the_raters_scale():
    frame, fresh = (each.assign(loss=-each["a"] - each["b"]) for each in (columns(), columns(1)))
    results = fit(frame, ["a", "loss"], lower_is_better="loss", diagnose=True)
    scores = metaeval.score(fresh, results.metric)["fitted"]
    assert results.fit["saved"].tolist() == ["loss"]
    assert "fitted" not in results.record.signatures
    assert "holds loss alone" in said(results)["fit_is_not_better"]
    assert results.recommendations["metric"].tolist() == ["loss"]
    assert tau(scores, fresh["loss"]) == pytest.approx(-1)
    assert scores.between(1, 5).all()


def test_an_items_own_ratings_never_reach_the_order_of_its_scores():
    """Each column tells one document's ratings and nothing of the others'."""
    frame = columns(items=120).assign(document=lambda f: f["item"] // 10)
    leaks = {f"leak{n}": (frame["rating"] - 3.5) * (frame["document"] == n) for n in range(12)}
    frame = frame.assign(**leaks)
    by_document = fit(frame, [*leaks, "junk"]).fit["estimate"].iloc[0]
    by_item = fit(frame, [*leaks, "junk"], document="").fit["estimate"].iloc[0]
    assert abs(by_document) < 0.15
    assert by_item > 0.6


def test_a_judge_is_calibrated_and_keeps_its_ties():
    results = metaeval.fit(columns(), judges="judge", **QUICK | {"diagnose": True})
    offsets = results.judges.query("statistic == 'offset'").set_index("metric")["estimate"]
    assert offsets["judge"] < -0.8
    assert 0 < abs(offsets["fitted"]) < 0.05
    assert tau(results.scores["fitted"], results.scores["judge"]) == pytest.approx(1)
    assert "calibrated" in said(results)


def test_ratings_on_which_low_is_good_are_answered_in_kind():
    frame, fresh = (each.assign(rating=10 - each["rating"]) for each in (columns(), columns(1)))
    results = fit(frame, lower_is_better="rating")
    scores = metaeval.score(fresh, results.metric)["fitted"]
    assert results.fit["estimate"].iloc[0] > 0.6
    assert tau(scores, fresh["rating"]) > 0.6
    assert scores.mean() == pytest.approx(fresh["rating"].mean(), abs=0.15)
    assert not results.metric.about.higher_is_better


def test_votes_are_fitted_as_chances_of_winning():
    frame = columns(items=300)
    first, second = (frame.iloc[side::2].reset_index(drop=True) for side in (0, 1))
    lead = first["a"] + first["b"] - second["a"] - second["b"] + first["junk"] / 2
    pairs = pd.DataFrame({"item": first["item"], "winner": np.where(lead > 0, "A", "B")})
    for side, own in {"a": first, "b": second}.items():
        pairs[[f"x_{side}", f"y_{side}"]] = own[["a", "b"]]
        pairs[f"candidate_{side}"] = side
    results = metaeval.fit(pairs, scores=["x", "y"], draws=200, diagnose=False)
    assert results.fit["saved"].tolist() == ["fitted"]
    assert results.fit["estimate"].iloc[0] > 0.85
    assert results.scores["fitted"].mean() == pytest.approx(0.5, abs=0.05)


def test_strata_are_weighed():
    """Far more of the outputs that `flag` marks were rated, and they are the good ones."""
    frame = columns(items=1500, systems=1)
    frame["flag"] = np.where(frame["rating"] >= 4, "high", "low")
    is_rated = (frame["flag"] == "high") | (frame["item"] % 6 == 0)
    results = fit(frame.assign(rating=frame["rating"].where(is_rated)), strata="flag")
    assert frame["rating"][is_rated].mean() > frame["rating"].mean() + 0.5
    assert results.scores["fitted"].mean() == pytest.approx(frame["rating"].mean(), abs=0.1)


def test_a_gain_from_knowing_the_systems_is_gone_on_new_ones():
    frame = columns(items=60, systems=6)
    quality = frame["system"].str[1].astype(int)
    tells = {f"is{n}": (quality == n) + 0.01 * frame["b"] for n in range(6)}
    frame = frame.assign(rating=np.rint(5 + quality + frame["a"] / 2), **tells)
    results = fit(frame, [*tells, "a"], levels=["pooled", "system"], diagnose=True)
    gains = results.fit.set_index("held_out")["gain"]
    assert gains["items"] > 0.2 > 0 > gains["systems"]
    assert "no_gain_on_new_systems" in said(results)
    assert tau(results.scores.groupby("system")["fitted"].mean(), range(6)) == pytest.approx(1)
    assert results.recommendations.query("metric == 'fitted'")["use"].tolist() == ["outputs"]


def test_the_order_of_the_rows_changes_nothing():
    frame = columns()
    first, second = fit(frame), fit(frame.sample(frac=1, random_state=0))
    assert first.metric.file == second.metric.file


def test_a_fit_that_leans_on_length_says_so():
    frame = texts()
    frame["rating"] = frame["candidate"].str.count(" ") // 4 + 1
    assert "longer" in said(metaeval.fit(frame, **QUICK | {"diagnose": True}))["leans_on_length"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (columns(items=19), {}, "takes 20 rated items"),
        (columns().assign(document=lambda f: f["item"] // 50), {}, "3 rated documents"),
        (
            columns().assign(other=lambda f: f["judge"]),
            {"rating": ["rating", "other"]},
            "Choose one",
        ),
        (columns().assign(a=1, b=2), {}, "nothing to fit from"),
        (columns(), {"levels": "system"}, "Add --level pooled"),
        (columns().assign(rating=3), {}, "rated alike"),
        (columns().rename(columns={"a": "fitted"}), {"scores": "fitted"}, "another name"),
    ],
)
def test_what_cannot_be_fitted_is_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        fit(frame, **options)


# metric.json


def test_the_file_holds_no_text_and_nothing_that_depends_on_other_rows(folder):
    text = (folder / "metric.json").read_text()
    saved, fresh = json.loads(text), texts(1)
    assert not set(re.findall(r"\w+", text)) & {*WORDS, "ant", "bee"}
    assert any("target=source" in part["signature"] for part in saved["parts"])
    assert "cider" not in text
    assert "cider" in Results.open(folder).scores
    together = metaeval.score(fresh, folder / "metric.json").iloc[:, 0]
    row = fresh.iloc[7]
    alone = metaeval.score_text(
        row["candidate"], row["reference"], str(folder / "metric.json"), source=row["source"]
    )
    assert alone == pytest.approx(together.iloc[7], abs=1e-12)
    assert tau(together, fresh["rating"]) > 0.6


def test_it_is_a_metric_in_every_command(folder):
    metric, fresh = {"mine": str(folder / "metric.json")}, texts(1)
    partly = fresh.assign(rating=fresh["rating"].where(fresh["item"] % 2 == 0))
    assert metaeval.evaluate(fresh, metric, **QUICK).correlations["estimate"].max() > 0.6
    assert set(metaeval.estimate(partly, metric).estimates["metric"]) >= {"mine"}
    assert set(metaeval.compare(fresh, metric, draws=200).differences["metric"]) >= {"mine"}
    assert set(metaeval.probe(fresh, metric, probe_items=20).probes["metric"]) == {"mine"}


def test_a_fits_folder_calibrates_a_comparison_by_its_metric(tmp_path):
    frame = columns(items=60, systems=6)
    step = frame["system"].str[1].astype(int) / 4
    frame = frame.assign(a=frame["a"] + step / 0.7, rating=frame["rating"] + step)
    folder, unrated = fit(frame).save(tmp_path), frame.drop(columns="rating")
    found = metaeval.compare(unrated, folder / "metric.json", against="s0", calibration=folder)
    fifth = found.differences.set_index("system").loc["s4"]
    assert fifth["human_difference"] == pytest.approx(1, abs=0.3)


def test_it_is_not_measured_on_the_rows_that_it_was_fitted_to(folder):
    metric, seen, fresh = str(folder / "metric.json"), texts(), texts(1)
    renumbered = seen.assign(item=seen["item"] + 1000)
    for frame in (seen, renumbered[:50], pd.concat([fresh, renumbered[:20]], ignore_index=True)):
        for measure in (metaeval.evaluate, metaeval.estimate):
            with pytest.raises(InputError, match="was fitted to"):
                measure(frame, metric)
    assert metaeval.score(seen, metric).notna().all(axis=None)
    unrated = renumbered.assign(rating=np.nan)
    assert len(
        metaeval.evaluate(pd.concat([fresh, unrated], ignore_index=True), metric, **QUICK).scores
    )


def test_rows_without_texts_are_told_by_their_ids_and_scores():
    metric = metaeval.fit(columns(), judges="judge", **QUICK).metric
    with pytest.raises(InputError, match="fitted to 300 of the 300"):
        metaeval.evaluate(columns(), metric)
    assert metaeval.evaluate(columns(1), metric, **QUICK).correlations["estimate"].iloc[0] > 0.5


def test_a_plug_in_runs_only_if_it_is_named(here):
    Path("mine.py").write_text(PLUG_IN)
    metaeval.fit(texts(), "mine.py:letters", **QUICK).save("fit")
    Path("ran").unlink()
    Path("mine.py").write_text(PLUG_IN + "\n")
    with pytest.raises(InputError, match=r"mine.py:letters', and no code is run"):
        metaeval.score(texts(1), "fit/metric.json")
    Results.open("fit")
    saved = Path("fit/metric.json").read_text().replace('"plug-in"', '"metric"')
    for signature in ("mine.py:letters", "weighted(metrics=[mine.py:letters])"):
        Path("other.json").write_text(saved.replace("mine.py:letters", signature))
        with pytest.raises(InputError, match="is not a metric of this metaeval"):
            metaeval.score(texts(1), "other.json")
    assert not Path("ran").exists()
    scores = metaeval.score(texts(), ["fit/metric.json", "./mine.py:letters"])
    assert tau(*scores.to_numpy().T) == pytest.approx(1)


def test_a_judge_that_replies_in_words_is_read_as_a_part(here):
    Path("mine.py").write_text(PLUG_IN)
    metric = metaeval.fit(texts(), judges="mine.py:vowels", **QUICK).metric
    scores = metaeval.evaluate(texts(1), metric, judges="mine.py:vowels", **QUICK).scores
    assert tau(scores["fitted"], scores["mine.py:vowels"]) == pytest.approx(1)


def test_a_missing_or_rescaled_part_is_reported(folder):
    metric, fresh = fit(columns()).metric, columns(1)
    with pytest.raises(InputError, match="reads the column 'b'"):
        metaeval.score(fresh.drop(columns="b"), metric)
    with pytest.raises(InputError, match="--source"):
        metaeval.score(texts(1).drop(columns="source"), folder / "metric.json")
    with pytest.warns(MetaevalWarning, match="outside the range"):
        metaeval.score(fresh.assign(b=100 * fresh["b"]), metric)
    with pytest.warns(MetaevalWarning, match="1 row with none from b"):
        scores = metaeval.score(fresh.assign(b=fresh["b"].shift()), metric)
    assert scores["fitted"].isna().sum() == 1


def test_the_saved_format_still_scores_the_same_and_an_edit_takes_effect(tmp_path):
    path = str(shutil.copy(SAVED, tmp_path))
    # rouge1 is 0.5, which adds 0, and four words add 0.5.
    assert metaeval.score_text("a b c d", "a b e f", path) == pytest.approx(
        1 + 4 / (1 + np.e**-0.75)
    )
    Path(path).write_text(SAVED.read_text().replace('"intercept": 0.25', '"intercept": -0.5'))
    assert metaeval.score_text("a b c d", "a b e f", path) == pytest.approx(3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "Upgrade metaeval"),
        ('"format_version": 1,', "", "damaged"),
        ('"parts": [', '"parts": ', "damaged"),
        ('"intercept": 0.25', '"intercept": NaN', "intercept"),
        ("[0.0, 0.5, 1.0]", "[0.0, 1.0, 0.5]", "should rise"),
        ("[0.0, 0.5, 1.0]", "[0.0, 1.0]", "equally long"),
        ("rouge1(", "rouge9(", "rouge9"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(SAVED.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        metaeval.score_text("a", "a", str(tmp_path / "m.json"))


def test_hidden_results_keep_a_metric_that_works_and_names_nothing(tmp_path):
    frame = columns().rename(columns={"rating": "value"}).assign(dimension="secretness")
    results = fit(frame, rating="value", diagnose=True)
    saved = results.save(tmp_path, hide_text=True)
    assert "secretness" not in "".join(p.read_text() for p in saved.rglob("*") if p.is_file())
    hidden = metaeval.score(columns(1), [results.metric, saved / "metric.json"])
    np.testing.assert_array_equal(*hidden.to_numpy().T)


def test_the_verdicts_next_step_is_a_fit_that_runs_as_printed(here):
    frame = texts().rename(columns={"rating": "is it good", "candidate": "said"})
    frame = frame.assign(other=frame["item"] % 5 + 1, m=frame["item"] % 7, part=frame["item"] % 9)
    frame["is it good"] = frame["is it good"].sample(frac=1, random_state=0).to_numpy()
    frame.to_csv("my data.csv", index=False)
    reading = {"candidate": "said", "rating": ["is it good", "other"], "exclude": {"part": 0}}
    reading |= {"pool": "median", "missing": "worst"}
    results = metaeval.evaluate(
        Path("my data.csv").absolute(), "chrf", scores="m", **reading, **QUICK | {"diagnose": True}
    )
    step = results.verdict.query("topic == 'next'")["text"].iloc[0]
    assert "ratings: `metaeval fit`. If" in "".join(results.without_text().verdict["text"])
    command(*shlex.split(step.split("`")[1])[1:], "--draws", 50, "--out", "fit")
    found = Results.open("fit")
    assert list(found.record.dimensions) == ["is it good"]
    assert (found.record.options["pool"], found.record.options["missing"]) == ("median", "worst")
    assert {"fitted", "m", "bleu"} <= set(found.scores)
    assert len(found.scores) == len(results.scores)
    assert "fit_a_metric" not in said(found)


@pytest.mark.parametrize(
    ("function", "seed", "code"),
    [(metaeval.evaluate, 2, "could_be_weak"), (metaeval.fit, 1, "no_clear_gain")],
)
def test_a_wide_interval_on_few_items_asks_for_more_ratings(function, seed, code):
    frame = columns(seed, items=22).eval("a = a + junk / 2")
    results = function(frame, scores=("a", "b"), **QUICK | {"diagnose": True})
    assert said(results).keys() >= {code, "rate_more"}

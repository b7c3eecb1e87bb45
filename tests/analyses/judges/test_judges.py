import re

import numpy as np
import pandas as pd
import pytest

import metaeval


def study(items=120, seed=0):
    """Three raters, and judges that are as good, a point harsher, and silent on bad outputs."""
    rng = np.random.default_rng(seed)
    quality = rng.uniform(1.5, 5, items)

    def grades(noise, shift=0):
        return np.clip(np.round(quality + shift + rng.normal(0, noise, items)), 1, 5)

    frame = pd.DataFrame({f"rater_{n}": grades(0.7) for n in (1, 2, 3)})
    shy = np.where(quality < 2, "I refuse", grades(0.3).astype(str))
    frame = frame.assign(good=grades(0.3), harsh=grades(0.3, -1.2), shy=shy)
    return frame.assign(item=np.arange(items) // 2, system=["a", "b"] * (items // 2))


def said(results):
    rows = results.verdict.query("topic in ['judge', 'judge_fault']")
    return {row.code: row.text for row in rows.itertuples()}


@pytest.fixture(scope="module")
def results():
    judges = ["good", "harsh", "shy"]
    return metaeval.evaluate(study(), judges=judges, missing="own", draws=200, levels="pooled")


def test_the_verdict_answers_first_and_then_says_what_to_watch(results):
    found = said(results)
    assert next(iter(found)) == "can_replace"
    assert set(found["can_replace"].split(" can replace")[0].split(" and ")) == {"good", "shy"}
    (offset,) = re.findall(
        r"^On average harsh rates (\S+) points below the raters\.", found["offsets"]
    )
    assert float(offset) == pytest.approx(1.1, abs=0.15)
    ((judge, gap, side),) = re.findall(r"on which (\w+) fails (\S+) (\w+)", found["replies_failed"])
    assert (judge, float(gap) > 1, side) == ("shy", True, "lower")


def test_each_figure_has_an_interval_and_stands_beside_both_baselines(results):
    kappas = results.judges.query("statistic == 'kappa_quadratic'").set_index("metric")
    assert kappas["role"].tolist() == ["judge"] * 3 + ["constant", "rater"] * 2
    assert kappas["beside"].tolist() == [""] * 5 + ["shy"] * 2
    assert kappas.loc["(constant)", "estimate"] == pytest.approx(0)
    assert kappas.loc["good", "estimate"] > kappas.loc["(one rater)", "estimate"]
    judges = results.judges.query("role == 'judge'")
    assert ((judges["low"] <= judges["estimate"]) & (judges["estimate"] <= judges["high"])).all()


def test_failures_are_counted_by_system(results):
    failed = study().query("shy == 'I refuse'")["system"].value_counts().to_dict()
    found = results.failures.set_index("system")["failed"].to_dict()
    assert found == {"": sum(failed.values()), **failed}


def test_the_confusion_matrix_is_of_the_median(results):
    frame = study()
    theirs = pd.crosstab(frame.filter(like="rater").median(axis=1), frame["good"]).stack()
    ours = results.confusion.query("metric == 'good'").set_index(["rating", "score"])["n"]
    assert ours[ours > 0].to_dict() == theirs[theirs > 0].to_dict()


def test_the_first_screen_has_the_answer_and_the_report_the_baselines(results, tmp_path):
    assert "yes: shy or good" in repr(results)
    report = (results.save(tmp_path / "out") / "report.md").read_text()
    assert all(part in report for part in ("one rater", "always 4, where shy answers"))


def test_a_constant_that_passes_the_test_cannot_replace_a_rater():
    rng = np.random.default_rng(1)
    ratings = rng.choice([3, 4, 5], (200, 3), p=[0.2, 0.6, 0.2])
    frame = pd.DataFrame(ratings, columns=["rater_1", "rater_2", "rater_3"]).assign(lazy=4)
    results = metaeval.evaluate(frame, judges="lazy", draws=0, levels="pooled")
    assert results.replacement.iloc[0][["passed", "can_replace"]].tolist() == [True, False]
    assert next(iter(said(results))) == "replacement_not_shown"
    assert "not clearly beat always answering 4" in said(results)["replacement_not_shown"]


@pytest.mark.slow
def test_one_rating_an_output_gives_a_reason_and_pool_each_keeps_every_rating():
    frame = study(40)
    alone = metaeval.evaluate(frame, rating="rater_1", judges="good", draws=0, levels="pooled")
    assert alone.replacement["note"].iloc[0].code == "no_rater_to_replace"
    assert next(iter(said(alone))) == "replacement_unknown"
    each = metaeval.evaluate(frame, judges="good", pool="each", draws=0, diagnose=False)
    accuracy = frame.filter(like="rater").eq(frame["good"], axis=0).to_numpy().mean()
    assert each.judges.iloc[0][["estimate", "n"]].tolist() == pytest.approx([accuracy, 120])


def test_a_judge_on_a_scale_where_low_is_good_shares_its_direction():
    options = {"rating": "rater_1", "lower_is_better": "rater_1", "draws": 0, "diagnose": False}
    found = metaeval.evaluate(study(40), judges="harsh", levels="pooled", **options)
    assert (found.correlations["estimate"] > 0.5).all()
    assert found.judges.query("statistic == 'offset'")["estimate"].iloc[0] < -0.5


def test_a_report_on_nominal_labels_alone_hides_them_when_asked(tmp_path):
    labels = np.random.default_rng(2).choice(["zebra", "quokka", "narwhal"], 40)
    frame = pd.DataFrame({"p": labels, "q": labels, "judge": np.roll(labels, 1)})
    results = metaeval.evaluate(frame, rater_columns=["p", "q"], nominal="kind", judges="judge")
    assert next(iter(said(results))) == "cannot_replace"
    assert "quokka" in (results.save(tmp_path / "open") / "figures" / "confusion.svg").read_text()
    hidden = results.save(tmp_path / "hidden", hide_text=True)
    assert not any(b"quokka" in path.read_bytes() for path in hidden.rglob("*") if path.is_file())


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_judge_is_measured_alike_whatever_stands_beside_it(seed):
    frame = study(80, seed)
    frame["pilot"] = frame["good"].where(np.random.default_rng(seed).random(80) < 0.3)
    options = {"missing": "own", "draws": 50, "levels": "pooled", "diagnose": False}
    together = metaeval.evaluate(frame, judges=["harsh", "shy", "good"], scores="pilot", **options)
    for judge in ("shy", "good"):
        alone = metaeval.evaluate(frame, judges=judge, **options)
        for name in ("judges", "confusion", "replacement", "failures"):
            own, both = alone.tables[name], together.tables[name]
            both = both[both["metric"].isin(own["metric"])].reset_index(drop=True)
            pd.testing.assert_frame_equal(own, both, check_dtype=False)


def test_a_judge_that_fails_has_baselines_on_its_own_outputs(results):
    frame = study().query("shy != 'I refuse'")
    ratings = frame.filter(like="rater")
    commonest = ratings.stack().mode()[0]
    found = results.judges.query("beside == 'shy' and statistic == 'accuracy'").set_index("role")
    assert found.loc["constant", "n"] == len(frame)
    accuracy = (ratings.median(axis=1) == commonest).mean()
    assert found.loc["constant", "estimate"] == pytest.approx(accuracy)


def test_a_judge_that_skips_the_hard_outputs_is_set_against_a_constant_that_does():
    frame = pd.DataFrame({"rating": [5] * 18 + [1, 2, 3, 4] * 5, "judge": [5] * 18 + [None] * 20})
    results = metaeval.evaluate(frame, judges="judge", missing="own", draws=0, levels="pooled")
    assert "100% of the time on the same outputs" in said(results)["constant_is_as_accurate"]

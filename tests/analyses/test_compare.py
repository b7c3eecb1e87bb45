"""`metaeval compare`: paired tests, their sentences, the gate and the calibration."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import statsmodels.api as sm
from sacrebleu.significance import PairedTest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import metaeval
from metaeval import InputError, Results
from metaeval.cli.main import main
from studies.simulations.compare import Population

approx = pytest.approx
QUICK = {"levels": "system", "coefficients": "pearson", "draws": 0}


def outputs(means, items=60, seed=0):
    """`score` and `rating` follow each system's mean, and `errors` runs the other way."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        [(f"q{item}", name) for item in range(items) for name in means], columns=["item", "system"]
    )
    quality = frame["system"].map(means) + rng.normal(size=items).repeat(len(means))
    score = quality + rng.normal(0, 0.5, len(frame))
    return frame.assign(
        score=score, errors=10 - score, rating=quality + rng.normal(size=len(frame))
    )


def unrated(means, **options):
    return outputs(means, **options).drop(columns="rating")


def compare(frame, scores="score", **options):
    return metaeval.compare(frame, scores=scores, draws=0, **options)


def sentence(results, topic="answer"):
    return results.verdict.set_index("topic").loc[[topic], "text"].iloc[0]


def texts(systems, items=40, seed=0):
    """Each system keeps its own share of a reference's words."""
    rng, rows = np.random.default_rng(seed), []
    for item in range(items):
        words = [f"w{word}" for word in rng.integers(50, size=rng.integers(5, 25))]
        for name, kept in systems.items():
            own = " ".join(word if rng.random() < kept else "x" for word in words)
            rows.append((item, name, own, " ".join(words), 5 * kept + rng.normal()))
    return pd.DataFrame(rows, columns=["item", "system", "candidate", "reference", "rating"])


def status(*arguments):
    try:
        main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code
    return 0


# Paired tests


def test_a_mean_has_the_paired_t_test_with_holms_correction():
    frame = unrated({"a": 0, "b": 0.1, "c": 0.3})
    rows, wide = compare(frame).differences, frame.pivot(index="item", columns="system")["score"]
    assert list(rows["system"] + rows["against"]) == ["ba", "ca", "cb"]
    for row in rows.itertuples():
        ours, theirs = wide[row.system], wide[row.against]
        test = stats.ttest_rel(ours, theirs)
        assert (row.p, row.low, row.high) == approx((test.pvalue, *test.confidence_interval()))
        assert (row.wins, row.ties, row.losses) == ((ours > theirs).sum(), 0, (ours < theirs).sum())
    assert list(rows["p_adjusted"]) == approx(multipletests(rows["p"], method="holm")[1])
    assert list(rows["better"]) == list(rows["p_adjusted"] < 0.05)


def test_documents_are_left_out_whole():
    frame = unrated({"a": 0, "b": 0.1})
    frame["talk"] = frame.index // 20
    (row,) = compare(frame, document="talk").differences.itertuples()
    by_talk = frame.pivot_table("score", "talk", "system")
    assert (row.documents, row.p) == (6, approx(stats.ttest_rel(by_talk["b"], by_talk["a"]).pvalue))


def test_a_corpus_score_is_taken_on_the_items_that_the_pair_has():
    frame = texts({"a": 0.7, "b": 0.8, "c": 0.9}).drop(columns="rating")
    frame = frame[(frame["system"] != "c") | (frame["item"] >= 10)]
    results = metaeval.compare(frame, "bleu", against="a", draws=0)

    def bleu(system, first):
        own = frame[(frame["system"] == system) & (frame["item"] >= first)]
        return sacrebleu.corpus_bleu(list(own["candidate"]), [list(own["reference"])]).score / 100

    expected = [bleu("b", 0) - bleu("a", 0), bleu("c", 10) - bleu("a", 10)]
    assert list(results.differences["difference"]) == approx(expected, abs=1e-12)
    assert "on the 30 of 40 items that both have" in sentence(results)


def test_lower_is_better_turns_the_verdict_and_not_the_difference():
    frame = outputs({"old": 0, "new": 1}).assign(rating=lambda frame: -frame["rating"])
    results = compare(frame, ["errors", "score"], lower_is_better=["errors", "rating"])
    rows = results.differences.set_index("metric")
    assert list(np.sign(rows["difference"])) == [-1, 1, -1]
    assert rows["better"].all()
    assert (rows["wins"] > rows["losses"]).all()
    assert "ahead of old on errors, where lower is better" in sentence(results)
    assert "disagreement" not in set(results.verdict["topic"])
    assert set(results.system_ranks.query("rank == 1")["system"]) == {"new"}


def test_votes_are_compared_as_the_share_won_less_the_share_lost():
    winners = ["A"] * 30 + ["B"] * 8 + ["tie"] * 2
    frame = pd.DataFrame({"item": range(40), "system_a": "new", "system_b": "old"})
    frame = frame.assign(candidate_a="one", candidate_b="two", winner=winners)
    (row,) = metaeval.compare(frame, against="old").differences.itertuples()
    assert (row.difference, row.wins, row.ties, row.losses) == (approx(22 / 40), 30, 2, 8)
    assert row.better


def passes(old, new):
    systems = ["old"] * len(old) + ["new"] * len(new)
    items = [*range(len(old)), *range(len(new))]
    return pd.DataFrame({"item": items, "system": systems, "score": [*old, *new]})


@pytest.mark.parametrize(
    ("old", "new", "is_worse"),
    [
        ([1] * 20, [0] * 20, True),
        ([1] * 4, [0] * 4, False),
        ([1] * 50, [1] * 46 + [0] * 4, False),
        ([0, 1] * 25, [0, 1] * 25, False),
    ],
)
def test_differences_without_spread_still_have_a_sound_interval(old, new, is_worse):
    (row,) = compare(passes(old, new)).differences.itertuples()
    assert row.low < row.difference < row.high
    assert row.worse == is_worse == (row.high < 0)


def test_scores_that_never_vary_tell_nothing():
    results = compare(passes([1] * 9, [1] * 9), against="old", fail_if_worse=True)
    assert results.differences[["low", "high"]].isna().all(axis=None)
    assert "cannot tell them apart" in sentence(results)


def test_no_significant_difference_plans_items_that_would_show_the_gap():
    frame = unrated({"old": 0, "new": 0}, seed=1)
    results, wide = compare(frame), frame.pivot(index="item", columns="system")["score"]
    (row,) = results.differences.itertuples()
    assert row.gap_missed == approx(max(-row.low, row.high))
    effect = row.gap_planned / (wide["new"] - wide["old"]).std()
    assert sm.stats.TTestPower().power(effect, row.items_needed, 0.05) == approx(0.81, abs=0.015)
    assert row.items_needed > 60
    assert sentence(results).startswith("No significant difference on score")
    assert f"as large as {row.gap_missed:.2g} could have been missed" in sentence(results)


def test_ratings_that_cannot_be_paired_fairly_are_not_compared():
    frame = outputs({"old": 0, "new": 0}, items=200)
    own_raters = frame.assign(rater=frame["system"] + "_rater")
    only_the_best = frame.assign(rating=frame["rating"].where(frame["score"] > 0))
    for each in own_raters, only_the_best:
        results = compare(each)
        assert list(results.differences["metric"]) == ["score"]
        assert "ratings_not_compared" in {note.code for note in results.notes}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f[f["system"] == "a"], {}, "needs two systems"),
        (lambda f: f.assign(item=f.index), {}, "--item"),
        (lambda f: f, {"against": "A"}, "names no system"),
        (lambda f: f, {"fail_if_worse": True}, "needs a baseline"),
        (
            lambda f: f.assign(score=f["score"].mask(f["system"] == "c")),
            {"against": "a", "fail_if_worse": True},
            "c cannot be compared",
        ),
        (
            lambda f: f.assign(talk=f.index // 90, score=f["score"].where(f.index < 90)),
            {"document": "talk"},
            'one document.*--document ""',
        ),
    ],
)
def test_what_cannot_be_compared_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        compare(change(unrated({"a": 0, "b": 0, "c": 0})), **options)


@pytest.mark.parametrize("metric", ["corpus BLEU", "a pass rate of 70%"])
def test_intervals_cover_on_uneven_documents(metric):
    population = Population(np.random.default_rng(100_000), metric, has_documents=True)
    gaps = [population.study(100) for _ in range(400)]
    covered = [abs(gap.difference - population.truth) <= gap.margin(0.05) for gap in gaps]
    assert 0.92 <= np.mean(covered) <= 0.98


# What changed


def test_a_slice_that_runs_the_other_way_is_named_and_the_largest_changes_are_kept():
    frame = unrated({"old": 0, "new": 1})
    frame["topic"] = np.where(frame.index < 30, "law", "chat")
    frame.loc[(frame["topic"] == "law") & (frame["system"] == "new"), "score"] -= 2
    results = compare(frame.assign(candidate="by " + frame["system"]), by="topic")
    law = results.slice_differences.set_index("slice").loc["law"]
    alone = compare(frame[frame["topic"] == "law"]).differences.iloc[0]
    assert list(law[["difference", "low", "p"]]) == approx(list(alone[["difference", "low", "p"]]))
    assert "is law, new is" in sentence(results, "slice")
    wide = frame.pivot(index="item", columns="system")["score"]
    gains, changed = (wide["new"] - wide["old"]).sort_values().index, results.changed_outputs
    assert list(changed["item"]) == [*gains[:-6:-1], *gains[:5]]
    assert set(changed["candidate"] + changed["against_candidate"]) == {"by newby old"}


# The calibration

SYSTEMS = {f"s{n}": n / 4 for n in range(10)}


@pytest.fixture(scope="module")
def rated():
    frame = outputs(SYSTEMS)
    scores = ["score", "errors", "noise"]
    frame["noise"] = np.random.default_rng(3).normal(size=10)[frame.index % 10] + frame["score"] / 9
    return metaeval.evaluate(frame, scores=scores, lower_is_better="errors", **QUICK)


def test_the_gap_in_rating_is_the_regressions_prediction_for_two_new_systems(rated):
    results = compare(unrated({"old": 0, "new": 0.3}), calibration=rated)
    (row,) = results.differences.itertuples()
    systems = rated.systems.query("metric == 'score'")
    fit = sm.OLS(systems["rating"], sm.add_constant(systems["score"])).fit()
    slope, se = fit.params["score"], (row.high - row.difference) / stats.t.ppf(0.975, 59)
    variance = 2 * fit.scale + (row.difference * fit.bse["score"]) ** 2 + (slope * se) ** 2
    gap = stats.t(8, slope * row.difference, variance**0.5)
    assert (row.human_low, row.human_high) == approx(gap.interval(0.95))
    assert (row.human_difference, row.people_agree) == approx((gap.mean(), gap.sf(0)))
    assert f"about {gap.sf(0):.0%} of the time" in sentence(results)

    gaps = rated.system_gaps.set_index("metric")
    for share in 80, 95:
        size = gaps.loc["score", f"gap_{share}"]
        error = np.hypot((2 * fit.scale) ** 0.5, size * fit.bse["score"])
        assert stats.t.cdf(slope * size / error, 8) == approx(share / 100)
    assert gaps.loc["errors", "gap_80"] == approx(gaps.loc["score", "gap_80"])
    assert np.isnan(gaps.loc["noise", "gap_95"])


def test_a_calibration_follows_the_direction_of_its_metric(rated):
    frame, columns = unrated({"old": 0.3, "new": 0}), ["human_difference", "people_agree"]
    rows = compare(frame, ["score", "errors"], lower_is_better="errors", calibration=rated)
    by_score, by_errors = rows.differences[columns].to_numpy()
    assert by_errors == approx(by_score)
    assert by_score[0] < 0.5 < by_score[1]
    with pytest.raises(InputError, match="Low is good on errors in the calibration"):
        compare(frame, "errors", higher_is_better="errors", calibration=rated)


def test_a_calibration_does_not_reach_beyond_its_gaps(rated):
    results = compare(unrated({"old": 0, "new": 4}), calibration=rated)
    assert results.differences.filter(regex="human|people").isna().all(axis=None)
    assert "cannot say" in sentence(results)


def test_a_disagreement_comes_first_and_the_trusted_metric_answers(rated):
    frame = unrated({"old": 0, "new": 1}).assign(noise=lambda frame: -frame["score"])
    verdict = compare(frame, ["noise", "score"], calibration=rated).verdict
    assert list(verdict["topic"][:2]) == ["disagreement", "answer"]
    assert "trusts score more" in verdict["text"][0]
    assert verdict["metric"][1] == "score"
    unknown = compare(frame.assign(other=frame["score"]), ["noise", "other"], calibration=rated)
    assert "trusts neither" in sentence(unknown, "disagreement")


def test_a_calibration_needs_enough_systems_and_the_metric(rated):
    frame = unrated({"old": 0, "new": 1})
    few = metaeval.evaluate(outputs(dict(list(SYSTEMS.items())[:5])), scores="score", **QUICK)
    with pytest.raises(InputError, match="at least 6 systems"):
        compare(frame, calibration=few)
    with pytest.raises(InputError, match="none of them is among other"):
        compare(frame.rename(columns={"score": "other"}), "other", calibration=rated)
    with pytest.raises(InputError, match="no systems with scores and ratings"):
        compare(frame, calibration=compare(frame))


@pytest.mark.parametrize("diagnose", [True, False])
def test_systems_that_had_their_own_raters_calibrate_nothing(diagnose):
    frame = outputs(SYSTEMS, items=20).assign(rater=lambda frame: frame["system"] + "_rater")
    study = metaeval.evaluate(frame, scores="score", diagnose=diagnose, **QUICK)
    assert not diagnose or study.system_gaps.empty
    with pytest.raises(InputError, match=r"cannot calibrate score.*confounded"):
        compare(unrated({"old": 0, "new": 1}), calibration=study)


def test_a_score_that_may_be_upside_down_loses_its_line_alone():
    frame = outputs(SYSTEMS, items=20).rename(columns={"errors": "cost"})
    study = metaeval.evaluate(frame, scores=["score", "cost"], **QUICK | {"draws": 100})
    new = unrated({"old": 0, "new": 1}).rename(columns={"errors": "cost"})
    chances = compare(new, ["score", "cost"], calibration=study).differences["people_agree"]
    assert list(chances.notna()) == [True, False]
    with pytest.raises(InputError, match=r"cannot calibrate cost.*runs against"):
        compare(new, "cost", calibration=study)


@pytest.mark.parametrize("factor", [0.05, 20])
def test_a_column_on_another_scale_is_refused(rated, factor):
    frame = unrated({"old": 0, "new": 0.3})
    frame["errors"] *= factor
    with pytest.raises(InputError, match="Put the two on one scale"):
        compare(frame, "errors", lower_is_better="errors", calibration=rated)


def test_a_calibration_needs_as_many_references():
    frame = texts({f"s{n}": 0.5 + n / 20 for n in range(8)}, items=12)
    study = metaeval.evaluate(frame, "chrf", diagnose=False, **QUICK).without_text()
    new = texts({"old": 0.7, "new": 0.8}).assign(second="w1 w2 w3")
    with pytest.raises(InputError, match="number 1 in the calibration and 2 here"):
        metaeval.compare(new, reference=["reference", "second"], calibration=study)


def test_standardised_ratings_are_called_so():
    frame = outputs(SYSTEMS, items=20).assign(rater=lambda frame: frame.index // 100)
    study = metaeval.evaluate(frame, scores="score", pool="z", diagnose=False, **QUICK)
    results = compare(unrated({"old": 0, "new": 0.3}), calibration=study)
    assert "difference in standardised rating" in sentence(results)


def test_a_metric_is_known_by_its_signature_even_in_hidden_results():
    frame = texts({f"s{n}": 0.5 + n / 20 for n in range(8)}, items=12)
    study = metaeval.evaluate(frame, {"s1_f": "chrf(word_order=2)"}, diagnose=False, **QUICK)
    new = texts({"old": 0.7, "new": 0.8}).drop(columns="rating")

    def agreement(calibration, metrics=None):
        return metaeval.compare(new, metrics, calibration=calibration).differences["people_agree"][
            0
        ]

    assert agreement(study) == agreement(study.without_text(), "chrf(word_order=2)") > 0.5
    with pytest.raises(InputError, match=r"Give -m 'chrf\(word_order=2"):
        agreement(study, "chrf")


@pytest.mark.parametrize("version", [1, 2])
def test_a_folder_of_an_earlier_release_is_read_as_a_calibration(version):
    """Those that are kept have three systems, so more are made from them."""
    saved = Results.open(Path(__file__).parents[1] / f"study/results/saved/format-{version}")
    new = texts({"old": 0.7, "new": 0.701}).drop(columns="rating")
    with pytest.raises(InputError, match="at least 6 systems"):
        metaeval.compare(new, calibration=saved)
    systems = saved.systems
    saved.tables["systems"] = pd.concat([systems, systems.assign(system=systems["system"] + "2")])
    assert metaeval.compare(new, calibration=saved).differences["people_agree"].notna().any()


# The command and its files


def test_the_gate_allows_for_the_number_of_metrics():
    frame = passes([0] * 30, np.linspace(-1, 1, 30) - 0.25)
    frame = frame.assign(**{f"m{n}": np.cos(frame["item"] * n) for n in range(1, 5)})
    alone = compare(frame, against="old", fail_if_worse=True)
    among_five = compare(frame, ["score", "m?"], against="old", fail_if_worse=True)
    assert alone.differences["fails_gate"].all()
    assert among_five.differences["worse"].any()
    assert not among_five.differences["fails_gate"].any()
    assert "can be chance" in sentence(among_five, "gate")


def test_a_gate_that_passes_on_few_items_says_so():
    frame = unrated({"old": 0, "new": 0.3, "broken": 0})
    frame.loc[(frame["system"] == "broken") & (frame.index > 8), "score"] = np.nan
    results = compare(frame, against="old", fail_if_worse=True)
    assert "broken was tested on only 3 of the 60 items" in sentence(results, "gate")


@pytest.mark.slow
def test_the_command_exits_with_3_only_for_a_system_that_is_clearly_worse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = texts({"good": 0.9, "poor": 0.5})
    for name, own in frame.groupby("system"):
        Path(f"{name}.txt").write_text("\n".join(own["candidate"]))
    Path("ref.txt").write_text("\n".join(own["reference"]))
    Path("talks.txt").write_text("\n".join(f"talk {item // 4}" for item in own["item"]))
    command = "compare good.txt poor.txt --reference ref.txt --document talks.txt -m wer --out out"
    command = [*command.split(), "--jobs", "1", "--against"]
    assert status(*command, "good", "--fail-if-worse") == 3
    assert list(Results.open("out").differences["documents"]) == [10]
    assert status(*command, "poor", "--fail-if-worse") == status(*command, "good") == 0
    assert status(*command, "nobody", "--fail-if-worse") == 2
    assert status(*command, "good", "--calibration", "out") == 2


@pytest.mark.slow
def test_results_are_saved_opened_plotted_and_hidden(tmp_path, rated):
    means = {f"secret{letter}": at / 3 for at, letter in enumerate("abcdefg")}
    frame = unrated(means).assign(candidate="secret words", item=lambda f: "secret" + f["item"])
    frame["topic"] = np.where(frame.index < 210, "secret law", "secret chat")
    folder = rated.save(tmp_path / "secret_study")
    for against in None, "secretb":
        results = compare(frame, by="topic", calibration=folder, against=against)
        opened = Results.open(results.save(tmp_path / "open"))
        pd.testing.assert_frame_equal(opened.differences, results.differences)
        assert opened.plot("differences").axes
        assert "Group" in (tmp_path / "open/tables.tex").read_text()
        assert str(tmp_path) not in json.dumps(opened.record.options)
        hidden = opened.save(tmp_path / "hidden", hide_text=True)
        files = [path for path in hidden.rglob("*") if path.is_file()]
        assert [path.name for path in files if "secret" in path.read_text()] == []
        assert "system 7" in sentence(Results.open(hidden))


def test_wmt24_has_sacrebleus_differences_and_conclusions(data_folder):
    folder = data_folder / "wmt24-esa/txt"
    files = sorted(folder.glob("system-outputs/en-cs/*.txt"))
    reference = folder / "references/en-cs.refA.txt"
    specs = ["bleu(variant=sacrebleu)", "chrf(variant=sacrebleu)"]
    ours = metaeval.compare(
        files, specs, reference=str(reference), document="", against=files[0].stem
    ).differences

    def lines(path):
        return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")

    metrics = {"bleu": sacrebleu.BLEU, "chrf": sacrebleu.CHRF}
    metrics = {name: kind(references=[lines(reference)]) for name, kind in metrics.items()}
    systems = [(path.stem, lines(path)) for path in files]
    _, found = PairedTest(systems, metrics, None, test_type="bs", n_samples=1000)()
    theirs = [
        ((each.score - baseline.score) / 100, each.p_value)
        for baseline, *others in (found["BLEU"], found["chrF2"])
        for each in others
    ]
    differences, p = np.transpose(theirs)
    assert list(ours["difference"]) == approx(differences, abs=1e-9)
    assert list(ours["p"] < 0.05) == list(p < 0.05)


def test_the_pair_that_follows_a_list_of_losers_is_not_taken_for_one_of_them():
    text = sentence(compare(unrated({"old": 0, "twin": 0, "poor": -2}), against="old"))
    assert "Clearly behind: poor. No significant difference for old's strongest rival" in text

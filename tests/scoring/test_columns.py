"""Codes, stray values, grades off the scale and probabilities, in scored columns and judges."""

import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.cli.main import main
from tests.data.helpers import CASES
from tests.data.test_grades import QUICK, figures, judged, pairs, rated

pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")

MINUS_ONE = CASES / "defaults" / "judge_minus_one.csv"
PROBABILITY = CASES / "files" / "vote_probability.csv"


def ranges_in(refusal):
    return re.findall(r"--rating-range=(-?\d+,\d+)", str(refusal.value))


@pytest.mark.parametrize("command", [metaeval.score, metaeval.evaluate, metaeval.estimate])
def test_a_code_among_scores_stops_every_command(command):
    with pytest.raises(InputError, match=r"row \d+, column 'gpt': -1 .* --missing-code=-1"):
        command(MINUS_ONE, scores="gpt")


def test_a_code_that_is_named_is_left_out_and_one_in_the_range_is_real():
    is_s0 = pd.read_csv(MINUS_ONE)["system"] == "s0"
    with pytest.raises(InputError) as refusal:
        metaeval.score(MINUS_ONE, scores="gpt")
    for options, mean in (
        ({"missing_codes": -1}, 2),
        ({"rating_range": ranges_in(refusal)[0]}, 1.64),
    ):
        found = metaeval.score(MINUS_ONE, scores="gpt", **options)
        assert found["gpt"][is_s0].mean() == pytest.approx(mean, abs=0.005)


def test_an_estimate_leaves_out_a_code():
    emptied = pd.read_csv(MINUS_ONE).replace({"gpt": {-1: np.nan}})
    found = metaeval.estimate(MINUS_ONE, scores="gpt", missing_codes=-1).estimates
    pd.testing.assert_frame_equal(found, metaeval.estimate(emptied, scores="gpt").estimates)


@pytest.mark.parametrize("form", ["{}", "Score: {}", "[{0}, {0}]"])
@pytest.mark.parametrize(("top", "code"), [(1, -1), (1, 999), (100, -1), (100, 999)])
def test_a_code_beside_a_continuous_score(top, code, form):
    values = [*np.linspace(0.01, 0.99, 30).round(3) * top, code]
    frame = pd.DataFrame({"item": range(31), "m": [form.format(value) for value in values]})
    with pytest.raises(InputError, match=f"row 30.* --missing-code={code}"):
        metaeval.score(frame, scores="m")
    found = metaeval.score(frame, scores="m", missing_codes=code)["m"]
    np.testing.assert_allclose(found, [*values[:-1], np.nan])


def test_a_code_is_left_out_before_runs_are_averaged_and_is_no_word():
    runs = judged(rated([[1, 9], [2, 2], [9, 9], [4, 3]]), missing_codes=9)
    np.testing.assert_array_equal(runs.scores["judge"], [1, 2, np.nan, 3.5])
    words = judged(rated(["no", "yes", "0", "1"], [1, 1, 1, 1]), missing_codes=0)
    np.testing.assert_array_equal(words.scores["judge"], [0, 1, np.nan, 1])


def test_grades_off_the_scale_are_failures():
    path = CASES / "defaults" / "judge_off_scale.csv"
    results = metaeval.evaluate(path, judges="gpt", **QUICK)
    assert results.failures["failed"].tolist() == [2]
    assert results.confusion["n"].sum() == 30
    assert results.scores["gpt"][30:].isna().all()


@pytest.mark.parametrize("grade", [0, 0.9, 5.2, 6, "4/7"])
def test_a_grade_just_off_the_scale_is_not_rounded_onto_it(grade):
    results = judged(rated([1, 2, 3, 4, grade], [1, 2, 3, 4, 5]))
    assert figures(results)[["valid_share", "mae"]].tolist() == [0.8, 0]


@pytest.mark.parametrize("is_plug_in", [False, True])
def test_where_nobody_gave_the_top_rating_the_scale_is_asked_for(is_plug_in):
    frame = pd.DataFrame(rated([1, 2, 3, 5], [2, 2, 3, 4], candidate=list("1235")))
    judge = {"judge": lambda candidate: f"Score: {candidate}"} if is_plug_in else "judge"
    frame = frame.drop(columns="judge") if is_plug_in else frame
    with pytest.raises(InputError, match=r"row 3.* gives 5") as refusal:
        metaeval.evaluate(frame, judges=judge, **QUICK)
    for ends, last in zip(ranges_in(refusal), (5, np.nan), strict=True):
        results = metaeval.evaluate(frame, judges=judge, rating_range=ends, **QUICK)
        np.testing.assert_array_equal(results.scores["judge"], [1, 2, 3, last])
        assert figures(results)["accuracy"] == pytest.approx(2 / 4 if last == 5 else 2 / 3)


@pytest.mark.parametrize(
    "options", [{"scores": "gpt"}, {"judges": "gpt"}, {"judges": "gpt", "scale": [1, 2]}]
)
def test_a_preference_between_one_and_two(options):
    frame = pd.read_csv(PROBABILITY)
    results = metaeval.evaluate(PROBABILITY, **options, **QUICK)
    np.testing.assert_allclose(results.scores["gpt"][0::2], 2 - frame["gpt"])
    np.testing.assert_allclose(results.scores["gpt"][1::2], frame["gpt"] - 1)
    if "judges" in options:
        votes = np.select([frame["gpt"] < 1.5, frame["gpt"] > 1.5], ["A", "B"], "tie")
        assert figures(results, "gpt")["accuracy"] == (votes == frame["winner"]).mean()


def test_a_probability_needs_its_direction_and_is_averaged_over_both_orders():
    frame = pairs(list("ABAB"), [0.9, 0.2, 0.6, 7], again=[0.3, 0.6, 0.8, 0.5])
    with pytest.raises(InputError, match="For a probability"):
        judged(frame)
    results = judged(frame, scale=[1, 0], swapped={"judge": "again"})
    np.testing.assert_allclose(results.scores["judge"][::2], [0.8, 0.3, 0.4, np.nan])
    assert figures(results)[["accuracy", "order_consistency"]].tolist() == pytest.approx(
        [5 / 6, 2 / 3]
    )


def test_a_code_among_votes():
    frame = pairs(list("ABAB"), [1, 2, -1, 2])
    found = judged(frame, missing_codes=-1).scores["judge"][::2]
    np.testing.assert_array_equal(found, [1, 0, np.nan, 0])


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_a_code_that_a_plug_in_returns_stops_the_run_until_it_is_settled():
    def grade(candidate):
        return int(candidate)

    data = {"candidate": ["1", "2", "3", "4", "5", "-1"]}
    with pytest.raises(InputError, match=r"grade on .*row 5.*--missing-code=-1.*range=-1,5"):
        metaeval.score(data, grade)
    assert metaeval.score(data, grade, missing_codes=-1)["grade"].mean() == 3
    assert metaeval.score(data, grade, rating_range="-1,5")["grade"].sum() == 14


def test_score_prints_each_systems_own_mean_beside_the_comparison(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["score", str(MINUS_ONE), "--score", "gpt", "--missing-code=-1", "-m", "length"])
    compared, own = capsys.readouterr().out.split("no ranking")
    assert re.search(r"s0 .* 1.7143 +14", compared)
    assert re.search(r"s0 .* 2.0000 +22", own)

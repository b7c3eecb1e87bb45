from pathlib import Path

import pandas as pd
import pytest

from metaeval import InputError
from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored

TER = Path(__file__).parent / "inputs" / "score_ter_60.csv"


@pytest.mark.parametrize(
    ("name", "sign", "noise", "code", "choice"),
    [
        ("other", -1, 0.5, "direction_unsettled", ""),
        ("other", -1, 2, "runs_against", "fair"),
    ],
)
def test_a_reversed_score_withholds_only_if_it_would_lead_or_tie(name, sign, noise, code, choice):
    frame = scored(fair=0.5, **{name: noise})
    results = evaluate(frame.assign(**{name: sign * frame[name]}), scores=["fair", name])
    assert (code in said(results), recommended(results)) == (True, choice)


def test_words_that_only_contain_such_a_name_raise_no_doubt():
    names = ["meteor", "rater_model", "bertscore", "glossary", "distinct_2", "reranker"]
    assert len(evaluate(scored(**dict.fromkeys(names, 1)), scores=names).correlations) == len(names)


def test_where_every_metric_runs_against_them_the_ratings_may_be_reversed():
    frame = scored(a=0.5, b=1).assign(rating=lambda frame: -frame["rating"])
    assert evaluate(frame, scores=["a", "b"]).verdict["code"].iloc[0] == "all_run_against"


def test_the_ratings_are_doubted_wherever_no_metric_agrees_with_them():
    frame = scored(a=0.5, b=1, guess=1000).assign(rating=lambda frame: -frame["rating"])
    text = said(evaluate(frame, scores=["a", "b", "guess"]))["all_run_against"]
    assert text.startswith("Every metric that does more than guess")
    advice = said(evaluate(frame, scores="a"))["direction_unsettled"]
    assert "--lower-is-better a." in advice
    assert "--lower-is-better rating." in advice


@pytest.mark.parametrize(
    "options", [{"higher_is_better": "b"}, {"higher_is_better": "a", "lower_is_better": "a"}]
)
def test_a_direction_for_no_score_or_both_ways_is_refused(options):
    with pytest.raises(InputError, match="--higher-is-better"):
        evaluate(scored(a=1), scores="a", **options)


@pytest.mark.parametrize("name", ["ter", "val_loss", "WordErrorRate"])
def test_a_score_named_like_an_error_is_refused_until_its_direction_is_given(name):
    frame = pd.read_csv(TER).rename(columns={"ter": name})
    with pytest.raises(InputError, match=f"--lower-is-better {name}. .* --higher-is-better {name}"):
        evaluate(frame, scores=[name, "judge"])
    low = evaluate(frame, scores=[name, "judge"], lower_is_better=name)
    assert recommended(low) == name
    assert low.correlations.set_index("metric")["estimate"][name] == pytest.approx(0.86, abs=0.005)
    high = evaluate(frame, scores=[name, "judge"], higher_is_better=name)
    assert high.winners["metric"].iloc[0] == "judge"


def test_the_flag_that_is_offered_names_the_column_and_not_its_label():
    with pytest.raises(InputError, match=r"--lower-is-better ter\."):
        evaluate(TER, scores={"Edits": "ter"})
    assert recommended(evaluate(TER, scores={"Edits": "ter"}, lower_is_better="ter")) == "Edits"

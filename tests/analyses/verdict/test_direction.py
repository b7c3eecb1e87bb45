from pathlib import Path

import pytest

from metaeval import InputError
from tests.analyses.diagnosis.helpers import evaluate, recommended, said, scored

TER = Path(__file__).parent / "inputs" / "score_ter_60.csv"


def test_nothing_is_recommended_until_the_direction_of_ter_is_settled():
    results = evaluate(TER, scores=["ter", "judge"])
    first = results.verdict["text"].iloc[0]
    assert (first.code, first.metric) == ("direction_unsettled", "ter")
    assert "would lead or tie, at Pearson 0.86." in first
    assert recommended(results) == ""
    assert results.correlations.query("metric == 'ter'")["estimate"].item() < 0
    assert recommended(evaluate(TER, scores=["ter", "judge"], lower_is_better="ter")) == "ter"
    assert recommended(evaluate(TER, scores=["ter", "judge"], higher_is_better="ter")) == "judge"


@pytest.mark.parametrize(
    ("name", "sign", "noise", "code", "choice"),
    [
        ("other", -1, 0.5, "direction_unsettled", ""),
        ("other", -1, 2, "runs_against", "fair"),
        ("val_loss", -1, 2, "named_like_an_error", "fair"),
        ("WordErrorRate", 1, 2, "named_like_an_error", "fair"),
    ],
)
def test_a_reversed_score_withholds_only_if_it_would_lead_or_tie(name, sign, noise, code, choice):
    frame = scored(fair=0.5, **{name: noise})
    results = evaluate(frame.assign(**{name: sign * frame[name]}), scores=["fair", name])
    assert (code in said(results), recommended(results)) == (True, choice)


def test_words_that_only_contain_such_a_name_raise_no_doubt():
    names = ["meteor", "rater_model", "bertscore", "glossary", "distinct_2", "reranker"]
    assert "named_like_an_error" not in said(
        evaluate(scored(**dict.fromkeys(names, 1)), scores=names)
    )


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


def test_the_flag_that_is_offered_names_the_column_and_not_its_label():
    advice = said(evaluate(TER, scores={"Edits": "ter"}))["direction_unsettled"]
    assert "--lower-is-better ter." in advice

import json
import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.diagnosis import explorer as tables
from metaeval.analyses.diagnosis.explorer import explorer
from metaeval.analyses.view import dimension_views
from tests.studies import rated_outputs


def test_every_metric_and_system_of_summeval_has_an_explained_example(summeval):
    explained = summeval.disagreements.query("explanation != '' and kind != 'pair'")
    assert explained.groupby(["dimension", "metric", "system"]).ngroups == 4 * 6 * 16


def test_marked_words_are_in_the_reference_that_is_shown(summeval):
    examples = summeval.disagreements.query("metric == 'bleu'")
    marked = [
        (row.candidate[start:end], row.reference)
        for row in examples.itertuples()
        for start, end in json.loads(row.candidate_spans)
    ]
    assert len(marked) > 1000
    # Tokens that touch, such as a word and its full stop, are one span.
    words = [(word, text) for span, text in marked for word in re.findall(r"\w+", span)]
    assert [(word, text) for word, text in words if word not in text] == []


def test_a_large_study_keeps_its_extremes_and_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(tables, "MOST_OUTPUTS", 80)
    frame = rated_outputs(["a", "b", "c"], items=60).sample(frac=1, random_state=0)
    results = metaeval.evaluate(frame, "chrf", draws=0)
    outputs = results.outputs
    assert len(outputs) == 80
    assert set(results.disagreements["output"]) < set(outputs["output"])
    assert "80 of the 180 outputs" in explorer(dimension_views(results))[0].text
    scores = results.scores.set_index("row")["chrf"]
    assert outputs["score of chrf"].tolist() == scores[outputs["row"]].tolist()
    assert outputs["candidate"].tolist() == frame["candidate"].iloc[outputs["row"]].tolist()


def test_an_output_with_votes_is_held_with_its_rival_and_the_tally(monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "MOST_OUTPUTS", 30)
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({"item": range(50), "model_a": "p", "model_b": "q"})
    pairs = pairs.assign(m_a=rng.random(50), m_b=rng.random(50))
    votes = [pairs.assign(rater=str(at), winner=side) for at, side in enumerate("ABA")]
    results = metaeval.evaluate(pd.concat(votes), scores="m", draws=0)
    rated = results.output_ratings.merge(results.outputs, on="output").set_index("output")
    assert set(zip(rated["system"], rated["wins"], rated["losses"], strict=True)) == {
        ("p", 2, 1),
        ("q", 1, 2),
    }
    assert rated["item"].tolist() == rated["item"][rated["rival"]].tolist()
    report = (results.save(tmp_path) / "report.md").read_text()
    assert "The winner: " in report
    assert "rating 0" not in report


def reasons(results, metric):
    own = results.tables["output_reasons"].query("metric == @metric")
    return own.merge(results.outputs, on="output")


def test_a_judge_has_its_own_reply_on_each_dimension():
    frame = rated_outputs(["a", "b"]).query("rater == 'a'").reset_index(drop=True)
    frame = frame.assign(ease=frame["rating"][::-1].to_numpy()).drop(columns="judge")
    frame = frame.rename(columns={"rating": "style"})
    for name in ("style", "ease"):
        frame[f"gpt_{name}"] = [f"On {name}{row}. Score: {1 + row % 5}" for row in frame.index]
    results = metaeval.evaluate(frame, judges="gpt", rating=["style", "ease"], draws=0)
    assert len(reasons(results, "gpt")) == 2 * len(frame)
    for table in (reasons(results, "gpt"), results.disagreements.query("metric == 'gpt'")):
        replies = [f"Its reply: {frame[f'gpt_{r.dimension}'][r.row]}" for r in table.itertuples()]
        assert table["explanation"].tolist() == replies


def test_long_replies_keep_both_ends_and_the_worst_get_the_room(monkeypatch):
    monkeypatch.setattr(tables, "MOST_CHARACTERS", 30_000)
    frame = rated_outputs(["a"], items=200).query("rater == 'a'").reset_index(drop=True)
    frame["judge"] = [f"Well, {'so ' * 900}it is. Score: {1 + row % 5}" for row in frame.index]
    results = metaeval.evaluate(frame.drop(columns="reference"), judges="judge", draws=0)
    kept = reasons(results, "judge")
    assert 28_000 < kept["explanation"].str.len().sum() <= 30_000
    assert kept["explanation"].str.fullmatch(r"Its reply: Well, .* … .*Score: \d").all()
    rated = results.output_ratings.set_index("output")
    gaps = (rated["percentile of judge"].round() - rated["rating_percentile"].round()).abs()
    assert gaps[kept["output"]].max() == gaps.max()


@pytest.mark.slow
def test_a_plug_in_that_is_not_called_again_is_still_explained_by_its_replies(tmp_path):
    def judge(candidate):
        return f"It has {candidate.count('boat')} boats. Score: {1 + len(candidate) % 5}"

    rated_outputs(["a", "b"]).drop(columns="judge").to_csv(data := tmp_path / "d.csv", index=False)
    first = metaeval.run(data, judges=[judge], draws=0, out=tmp_path / "first")
    again = metaeval.run([data, tmp_path / "first"], draws=0, out=tmp_path / "again")
    before, after = (reasons(each, "judge").set_index("row") for each in (first, again))
    assert len(before) == 40
    assert after["explanation"].to_dict() == before["explanation"].to_dict()

import json
import re

import numpy as np
import pandas as pd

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

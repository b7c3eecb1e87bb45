"""Follows every command that a verdict on the catalogue suggests."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.cli.main import main
from metaeval.data.catalogue.registry import entries
from tests.studies import rated_outputs

RATED = [name for name in entries() if name != "vizwiz-val"]
COMMAND = re.compile(r"`metaeval ([^`]+ [^`]+)`")
# Flags with values to type. One that ends its clause only says which option to look up.
FLAGS = re.compile(r"(?: --[a-z-]+[ =](?:'[^']+'|[\w-]+))+")
QUICKLY = ["--draws", "100"]


def run(words, folder):
    main([*words, *QUICKLY, "--out", str(folder)])
    return metaeval.Results.open(folder)


def suggested(text):
    return COMMAND.findall(text) + [flags.strip() for flags in FLAGS.findall(COMMAND.sub("", text))]


def test_suggestions_are_found_in_a_sentence():
    text = "Add --missing worst, or --a 'a=b(c=d)' --b 1. Run `metaeval fit x`, with --judge."
    assert suggested(text) == ["fit x", "--missing worst", "--a 'a=b(c=d)' --b 1"]


@pytest.mark.parametrize("name", RATED)
def test_advice_removes_its_cause_and_keeps_the_study(name, data_folder, tmp_path):
    before = metaeval.evaluate(name, draws=100)
    assert len(before.verdict) > 0
    for line in before.verdict.itertuples():
        for advice in suggested(line.text):
            words = shlex.split(advice)
            after = run(["run", name, *words] if advice.startswith("--") else words, tmp_path)
            own = after.verdict[after.verdict["dimension"] == line.dimension]
            assert len(own) > 0
            assert line.code not in set(own["code"]), advice

            keys = ["dimension", "level", "coefficient", "metric"]
            changed = [word.partition("=")[0] for word in words]
            was, now = (each.correlations.set_index(keys) for each in (before, after))
            kept = was.loc[[line.dimension]].drop(index=changed, level="metric", errors="ignore")
            pd.testing.assert_frame_equal(
                now.loc[kept.index, ["estimate", "n"]], kept[["estimate", "n"]], check_dtype=False
            )


def test_an_added_metric_takes_the_place_of_the_one_with_its_name():
    frame = rated_outputs(["a", "b", "c"])
    options = {"metrics": ["bleu", "chrf"], "draws": 0, "diagnose": False}
    results = metaeval.evaluate(frame, add_metrics="bleu=bleu(lowercase=true)", **options)
    assert set(results.record.signatures) == {"bleu", "chrf", "length"}
    assert "lowercase=true" in results.record.signatures["bleu"]


def test_votes_are_not_told_to_change_their_direction():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal(size=(200, 4)), columns=["m_a", "m_b", "n_a", "n_b"])
    scores[["n_a", "n_b"]] += 3 * scores[["m_a", "m_b"]].to_numpy()
    votes = scores.assign(item=range(200), winner=np.where(scores.m_a < scores.m_b, "A", "B"))
    votes = votes.assign(model_a="x", model_b="y")
    verdict = metaeval.evaluate(votes, scores=["m", "n"], draws=50).verdict.set_index("code")
    assert "--lower-is-better preference" not in verdict["text"]["all_run_against"]
    assert "read for the right side" in verdict["text"]["all_run_against"]

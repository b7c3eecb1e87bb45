import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaeval
from metaeval import InputError, MetaevalWarning
from tests.studies import rated_outputs

QUICK = {"draws": 50, "diagnose": False}


def shared_words(candidate, references):
    return len(set(candidate.split()) & set(references[0].split()))


def test_score_gives_a_row_per_candidate_and_a_column_per_spec_as_typed():
    frame = pd.DataFrame({"answer": ["a b c", "x", "a b"], "reference": ["a b c"] * 3})
    data = metaeval.load(frame, candidate="answer")
    scores = metaeval.score(data, ["rouge1( measure=r )", shared_words])
    assert scores.to_dict("list") == {
        "rouge1( measure=r )": pytest.approx([1, 0, 2 / 3]),
        "shared_words": [3, 0, 2],
    }


def test_score_warns_of_a_row_without_a_reference():
    frame = pd.DataFrame({"item": [1, 2], "candidate": ["a", "b"], "reference": ["a", ""]})
    with pytest.warns(MetaevalWarning, match="rouge1: .*reference"):
        scores = metaeval.score(frame, "rouge1")
    np.testing.assert_array_equal(scores["rouge1"], [1, np.nan])


def test_evaluate_correlates_specs_functions_and_scored_columns_beside_the_baseline():
    frame = rated_outputs()
    results = metaeval.evaluate(
        metaeval.load(frame), metrics=["rougeL", shared_words], scores=["judge"], **QUICK
    )
    ratings = frame.groupby(["item", "system"], sort=False)["rating"].mean()
    found = results.correlations.query("level == 'pooled' and coefficient == 'pearson'")
    assert found.set_index("metric")["estimate"].to_dict() == pytest.approx(
        {
            label: stats.pearsonr(results.scores[label], ratings).statistic
            for label in ["rougeL", "shared_words", "length", "judge"]
        }
    )


@pytest.mark.parametrize("metrics", [None, ["rougeL"]])
def test_the_baseline_can_be_left_out(metrics):
    results = metaeval.evaluate(rated_outputs(), metrics, baseline=False, **QUICK)
    assert "rougeL" in results.scores
    assert "length" not in results.scores


def test_an_empty_list_of_metrics_means_none():
    results = metaeval.evaluate(rated_outputs(), [], scores="judge", baseline=False, **QUICK)
    assert set(results.correlations["metric"]) == {"judge"}


@pytest.mark.slow
def test_one_seed_gives_one_folder_whatever_the_workers(tmp_path):
    def manifest(name, **options):
        metaeval.run(rated_outputs(), metrics="chrf", draws=300, out=tmp_path / name, **options)
        return json.loads((tmp_path / name / "results.json").read_text())

    one = manifest("one", jobs=1)
    assert manifest("two", jobs=2) == one
    assert (
        manifest("seeded", seed=1)["files"]["correlations.csv"] != one["files"]["correlations.csv"]
    )


def test_paths_in_a_study_file_are_relative_to_it_and_keywords_win(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    rated_outputs().to_json(folder / "rated.jsonl", orient="records", lines=True)
    (folder / "mine.py").write_text("def size(candidate, references):\n    return len(candidate)\n")
    (folder / "study.toml").write_text(
        'input = "rated.jsonl"\nmetrics = "mine.py:size"\nout = "found"\ndraws = 9\nseed = 4\n'
    )
    monkeypatch.chdir(tmp_path)
    metaeval.run("project/study.toml", **QUICK)
    saved = json.loads((folder / "found" / "results.json").read_text())
    digest = hashlib.sha256((folder / "rated.jsonl").read_bytes()).hexdigest()
    assert saved["input_hashes"] == {"rated.jsonl": digest}
    assert saved["options"]["metrics"] == ["mine.py:size", "length"]
    assert (saved["options"]["draws"], saved["options"]["seed"]) == (50, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('input = "a.csv"\nmetric = ["bleu"]', "unknown key 'metric'. Did you mean 'metrics'"),
        ('input = "a.csv"\ndraws = -1', "draws cannot be -1"),
        ('input = "a.csv"\ndraws = true', "draws cannot be True"),
        ('input = "a.csv"\ndraws = 2_000_000', "--max-draws"),
        ('input = "a.csv"\nlevels = ["segment"]', "levels cannot be 'segment'.*'pooled'"),
        ("draws = 5", "name the data"),
        ("input = 3", "name the data"),
        ("input = ratings.csv", r"not valid TOML.*line 1"),
    ],
)
def test_a_bad_study_file_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=rf"study\.toml.*{message}"):
        metaeval.run(tmp_path / "study.toml")


def test_an_option_that_would_have_no_effect_is_refused():
    data = metaeval.load(rated_outputs())
    with pytest.raises(InputError, match=r"give rating to metaeval\.load"):
        metaeval.evaluate(data, rating="judge")
    with pytest.raises(InputError, match="does not use the option out"):
        metaeval.evaluate(data, out="somewhere")
    with pytest.raises(InputError, match="Did you mean 'coefficients'"):
        metaeval.evaluate(data, coefficient="kendall")


@pytest.mark.parametrize("name", ["row", "item", "system", "length", "chrf", "metric", "raters"])
def test_a_scored_column_may_have_any_name(name):
    frame = rated_outputs().rename(columns={"item": "question_id", "system": "model"})
    options = {"item": "question_id", "system": "model", "rater": "rater", **QUICK}
    plain = metaeval.evaluate(frame, "chrf", scores="judge", **options)
    named = metaeval.evaluate(frame.rename(columns={"judge": name}), "chrf", scores=name, **options)
    assert named.correlations["metric"][2] == name
    assert named.correlations["estimate"].equals(plain.correlations["estimate"])
    assert named.scores.columns.is_unique
    assert named.scores.to_numpy().tolist() == plain.scores.to_numpy().tolist()


def test_every_exported_name_exists():
    assert all(hasattr(metaeval, name) for name in metaeval.__all__)


def test_a_suite_skips_what_cannot_run_and_calls_nothing_twice():
    calls = []

    def counted(candidate):
        calls.append(candidate)
        return len(candidate)

    def broken(candidate, size=1):
        raise RuntimeError("no")

    frame = rated_outputs()
    metrics = {"counted": counted, "broken": broken, "sum": "weighted(metrics=[chrf,absent])"}
    options = {"judges": {"wild": lambda candidate: 1000}, "sweep": {"size": [2, 3]}, **QUICK}
    found = metaeval.evaluate(frame.assign(part="all"), metrics, split="part", **options)
    assert found.gaps_in_suite["metric"].tolist() == ["broken", "sum", "wild"]
    assert list(found.studies["all"].record.signatures) == ["counted", "length"]
    assert len(calls) == len(frame.drop_duplicates(["item", "system"]))


def test_a_judge_is_one_whatever_its_label_becomes():
    frame = rated_outputs()
    judges = [lambda candidate: 2, lambda candidate: 3]
    results = metaeval.evaluate(frame, [], judges=judges, **QUICK)
    judged = results.judges.query("role == 'judge'")["metric"]
    assert set(judged) == {"<lambda>", "<lambda> 2"}

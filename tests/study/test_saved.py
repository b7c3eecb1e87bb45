import shutil
from pathlib import Path

import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.cli.main import main
from tests.studies import rated_outputs

QUICK = {"draws": 30, "diagnose": False, "levels": "system", "coefficients": "pearson"}


def by_metric(results):
    return results.correlations.set_index("metric")[["estimate", "low", "high"]].sort_index()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder, the calls of a plug-in for which lower is better, and the study with chrf too."""
    folder, calls = tmp_path_factory.mktemp("saved"), []
    rated_outputs().to_csv(folder / "rated.csv", index=False)

    @metaeval.metric(higher_is_better=False)
    def misses(candidate, references):
        calls.append(candidate)
        return len(set(references[0].split()) - set(candidate.split()))

    options = {"scores": "judge", "exclude": {"item": "@3"}, **QUICK}
    metrics = {"BLEU": "bleu", "wer": "wer", "misses": misses}
    metaeval.run(folder / "rated.csv", metrics=metrics, out=folder / "results" / "first", **options)
    whole = metaeval.evaluate(folder / "rated.csv", metrics, add_metrics="chrf", **options)
    return folder, calls, whole


def test_a_metric_is_added_without_scoring_the_others_again(saved):
    folder, calls, whole = saved
    calls.clear()
    found = metaeval.evaluate(folder / "results" / "first", add_metrics="chrf")
    pd.testing.assert_frame_equal(by_metric(found), by_metric(whole))
    assert calls == []
    assert found.record.signatures == whole.record.signatures
    assert set(found.record.corpus_scored) == {"BLEU", "wer", "chrf"}


def test_a_joined_file_of_saved_scores_keeps_its_corpus_forms(saved):
    folder, _, whole = saved
    inputs = [folder / "rated.csv", folder / "results" / "first" / "scores.csv"]
    options = {"scores": ["BLEU", "wer"], "exclude": {"item": "@3"}, **QUICK}
    found = by_metric(metaeval.evaluate(inputs, "chrf", **options))
    pd.testing.assert_frame_equal(found, by_metric(whole).loc[found.index])


def test_scores_that_these_texts_do_not_give_stay_a_column(saved, tmp_path, capsys):
    rated, scores = saved[0] / "rated.csv", tmp_path / "scores.csv"
    main(["score", str(rated), "-m", "bleu", "--out", str(scores)])
    assert metaeval.evaluate([rated, scores], [], scores="bleu", **QUICK).record.corpus_scored == [
        "bleu"
    ]
    pd.read_csv(scores).eval("bleu = bleu ** 2").to_csv(scores, index=False)
    found = metaeval.evaluate([rated, scores], [], scores="bleu", **QUICK)
    assert "corpus_form_lost" in [note.code for note in found.notes]
    assert found.record.corpus_scored == []


def test_saved_scores_are_never_laid_beside_other_data(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(saved[0] / "results" / "first", "first")
    with pytest.raises(InputError, match="Name that input beside it"):
        metaeval.evaluate("first")
    with pytest.raises(InputError, match="other rows"):
        metaeval.evaluate([saved[0] / "rated.csv", "first"], exclude={"item": "@4"})
    rated_outputs(seed=1).to_csv(Path("rated.csv"), index=False)
    with pytest.raises(InputError, match="other data"):
        metaeval.evaluate("first")


@pytest.mark.parametrize("in_a_file", [True, False])
def test_a_saved_judge_keeps_its_grades_on_a_scale_from_zero(tmp_path, in_a_file):
    rows = pd.DataFrame({"candidate": list("01230123"), "rating": [0, 1, 2, 3] * 2})
    rows.to_csv(tmp_path / "rated.csv", index=False)
    (tmp_path / "grader.py").write_text("def grade(candidate):\n    return candidate\n")
    judge = f"gpt={tmp_path / 'grader.py'}:grade" if in_a_file else lambda candidate: candidate
    options = {"draws": 0, "diagnose": False}
    first = metaeval.evaluate(tmp_path / "rated.csv", judges=judge, scale=list("0123"), **options)
    first.save(tmp_path / "first")
    pd.testing.assert_frame_equal(metaeval.evaluate(tmp_path / "first").judges, first.judges)


def test_a_saved_judge_keeps_both_dimensions_where_its_grades_on_them_are_equal(tmp_path):
    grades = [1, 2, 3, 1, 2, 3]
    frame = {"candidate": list("123123"), "fluency": grades, "coherence": grades[::-1]}
    pd.DataFrame(frame).to_csv(tmp_path / "rated.csv", index_label="item")
    judges = {
        "gpt_fluency": lambda candidate: candidate,
        "gpt_coherence": lambda candidate: candidate,
    }
    options = {"metrics": [], "draws": 0, "diagnose": False, "out": tmp_path / "first"}
    first = metaeval.run(tmp_path / "rated.csv", judges=judges, **options)
    assert first.judges["dimension"].nunique() == 2
    pd.testing.assert_frame_equal(metaeval.evaluate(tmp_path / "first").judges, first.judges)


def test_results_with_a_judge_that_votes_can_be_run_again(tmp_path):
    texts = {"a": "red", "b": "a red bus", "c": "a bus stands"}
    rows = [
        {"item": item, "text_a": texts[a] + " x" * item, "text_b": texts[b] + " x" * item}
        | {"winner": "ab"[item % 2], "gpt": "AB"[item % 3 % 2]}
        for item in range(6)
        for a, b in ("ab", "bc", "ac")
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "votes.csv", index=False)
    options = {"pair": ["text_a", "text_b"], "rating": "winner", "draws": 0, "diagnose": False}
    metrics = {"letters": lambda candidate: len(candidate)}
    first = metaeval.evaluate(tmp_path / "votes.csv", metrics, judges="gpt", **options)
    assert "pairs_separated" in [note.code for note in first.notes]
    again = metaeval.evaluate(first.save(tmp_path / "first"))
    pd.testing.assert_frame_equal(again.scores, first.scores)


def test_a_column_that_the_focus_brought_in_is_there_again(saved, tmp_path):
    rated = saved[0] / "rated.csv"
    first = metaeval.evaluate(rated, "chrf", focus="Ours=judge", **QUICK)
    again = metaeval.evaluate([rated, first.save(tmp_path)])
    assert set(again.comparisons["metric_a"]) == {"Ours"}
    pd.testing.assert_frame_equal(again.comparisons, first.comparisons)


def test_a_saved_estimate_keeps_a_plug_ins_direction(saved, tmp_path):
    rated = saved[0] / "rated.csv"
    size = metaeval.metric(higher_is_better=False)(lambda candidate: len(candidate))
    folder = metaeval.estimate(rated, {"size": size}).save(tmp_path)
    assert metaeval.evaluate([rated, folder], **QUICK).record.lower_is_better == ["size"]

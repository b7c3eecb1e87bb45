"""The logs of lm-evaluation-harness, lmms-eval and Inspect."""

import json

import numpy as np
import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.formats import samples
from tests.data.formats.samples import (
    TOOLS,
    WRITTEN,
    harness_line,
    harness_results,
    inspect_log,
    inspect_sample,
)
from tests.data.helpers import column, load, notes, ratings

TIME = "2026-01-21T03-44-18.4"


def test_the_harness_names_the_model_in_another_file(write):
    for model in ("big", "small"):
        write(f"out/{model}/results_{TIME}.json", harness_results(f"org/{model}"))
        write(f"out/{model}/results_2025.json", harness_results("earlier"))
        write(
            f"out/{model}/samples_sums_{TIME}.jsonl", [harness_line(0, "4"), harness_line(1, model)]
        )
    dataset = load("out", write("h.csv", "item,system,rating\n1,org/small,2\n"))
    assert dataset.candidates.iloc[3].tolist() == [3, "1", "org/small", "small", "Sum 1?", ("4",)]
    assert dataset.numbers("score").tolist() == [1, 0, 1, 0]
    assert (dataset.labels("unfiltered")[0], dataset.labels("doc.level")[0]) == ("It is 4.", "easy")
    assert ratings(dataset) == [(3, "rating", "", 2)]
    with pytest.raises(InputError, match="only a run's totals"):
        load(f"out/big/results_{TIME}.json")


def test_one_filter_is_read_and_a_score_is_no_rating(write):
    name = write("a.jsonl", [harness_line(0, "[invalid]", "strict"), harness_line(0, "4", "loose")])
    dataset = load(name)
    assert (column(dataset, "candidate"), dataset.dimensions) == (["[invalid]"], [])
    assert "filters strict, loose, of which strict was read" in notes(dataset)
    assert column(load(name, where={"filter": "loose"}), "candidate") == ["4"]
    assert column(load(name, exclude={"filter": "strict"}), "candidate") == ["4"]


def test_tasks_keep_their_documents_apart(write):
    write(f"results_{TIME}.json", harness_results("m"))
    dataset = load(*(write(f"samples_{t}_{TIME}.jsonl", [harness_line(0, "4")]) for t in "ab"))
    assert column(dataset, "item") == ["a/0", "b/0"]


def test_likelihoods_are_no_text(write):
    line = harness_line(0, "4", filtered_resps=[["-1.5", "False"], ["-0.2", "True"]])
    dataset = load(write("a.jsonl", [line]))
    assert not dataset.has("candidate")
    assert dataset.numbers("score").tolist() == [1]


def test_lmms_eval(write):
    write("20260101_120000_results.json", harness_results("seeing"))
    line = {"doc_id": 0, "input": "What?", "target": "['cat', 'dog']", "filtered_resps": "cat"}
    dataset = load(write("20260101_120000_samples_vqa.jsonl", [line | {"acc": {"value": 1}}]))
    assert dataset.candidates.iloc[0].tolist() == [0, "0", "seeing", "cat", "What?", ("cat", "dog")]
    assert dataset.numbers("acc.value").tolist() == [1]


@pytest.mark.parametrize("pack", [None, samples.zipped, samples.zipped_with_zstandard])
def test_an_inspect_log(write, pack):
    parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "5"}]
    log = inspect_log(
        inspect_sample(1, "attachment://k", input=[{"role": "user", "content": "Sum?"}]),
        inspect_sample(2, parts, "P", target=["4", "four"]),
        inspect_sample(3, "", error={"message": "timeout"}),
        inspect_sample(10, "", "N", output={"choices": []}),
    )
    name = write("a.eval", samples.inspect_archive(log, pack)) if pack else write("a.json", log)
    dataset = load(name)
    assert dataset.candidates.iloc[0].tolist() == [0, "1", "small", "four", "Sum?", ("4",)]
    assert dataset.candidates.iloc[1].tolist() == [1, "2", "small", "5", "Sum 2?", ("4", "four")]
    assert dataset.numbers("match").tolist() == [1, 0.5, 0]
    assert "left out 1 failed sample." in notes(dataset)
    assert "did not finish" not in notes(dataset)


def test_inspect_epochs_version_and_status(write):
    runs = inspect_sample(1, "4"), inspect_sample(1, "5", "I", epoch=2)
    dataset = load(write("a.json", inspect_log(*runs, status="cancelled")))
    assert (column(dataset, "item"), dataset.labels("epoch")) == (["1", "1"], ["1", "2"])
    assert "did not finish" in notes(dataset)
    with pytest.raises(InputError, match="Inspect log of version '3'"):
        load(write("a.json", inspect_log(*runs, version=3)))
    with pytest.raises(InputError, match="without samples"):
        load(write("a.json", inspect_log()))
    with pytest.raises(InputError, match=r"a\.json, record 1 .* has no 'input'"):
        load(write("a.json", inspect_log({"id": 1})))


@pytest.mark.parametrize(
    ("name", "size", "score", "mean"),
    [
        ("inspect_popularity.eval", 10, "match", 0.8),
        ("inspect_pubmedqa.json", 2, "choice", 1),
        ("lm_eval", 10, "exact_match", 0),
    ],
)
@pytest.mark.slow
def test_real_logs(data_folder, name, size, score, mean):
    dataset = load(data_folder / "exports" / name)
    assert (len(dataset), dataset.dimensions) == (size, [])
    assert all(dataset.has(role) for role in ("system", "source", "references"))
    assert all(column(dataset, "candidate"))
    assert dataset.numbers(score).mean() == pytest.approx(mean)


def test_runs_that_started_in_one_second_keep_their_own_models(tmp_path):
    files = []
    for model in "ab":
        (tmp_path / model).mkdir()
        files += [tmp_path / model / name for name in ("1_results.json", "1_samples_sums.jsonl")]
        files[-2].write_text(json.dumps(harness_results(model)))
        files[-1].write_text(json.dumps(harness_line(0, model)))
    assert column(load(*files), "system") == ["a", "b"]


@pytest.mark.parametrize("folder", ["lm_eval", "lmms_eval"])
def test_each_tasks_mean_is_the_one_that_the_harness_reports(folder):
    totals = json.loads(next((WRITTEN / folder).glob("*results*")).read_text())["results"]
    compared = 0
    for task, figures in totals.items():
        for file in (WRITTEN / folder).glob(f"*samples_{task}[._]*"):
            for key in (key for key in figures if key.startswith("exact_match,")):
                dataset = load(file, where={"filter": key.partition(",")[2]})
                assert dataset.numbers("exact_match").mean() == figures[key]
                if dataset.has("references"):
                    texts = dataset.candidates[["candidate", "references"]].to_numpy()
                    assert np.mean([text in own for text, own in texts]) == figures[key]
                compared += 1
    assert compared == 5


def written(task):
    return next((WRITTEN / "lm_eval").glob(f"samples_t_{task}_*"))


def test_the_number_of_a_choice_stands_for_its_text():
    assert column(load(written("index")), "references") == [("no",), ("yes",)] * 2


def test_the_harness_declares_a_scores_direction():
    assert load(written("low")).lower_is_better == {"exact_match"}
    totals = json.loads(next((WRITTEN / "lm_eval").glob("results*")).read_text())["results"]
    dataset = load(written("ll"))
    perplexity = np.exp(-dataset.numbers("loglikelihood").mean())
    assert perplexity == pytest.approx(totals["t_ll"]["perplexity,none"])
    assert not dataset.lower_is_better


def test_a_target_in_brackets_is_one_text(write):
    harness = load(write("a.jsonl", [harness_line(0, "4", target="[1, 2]")]))
    inspect = load(write("a.json", inspect_log(inspect_sample(1, "4", target="[1, 2]"))))
    assert column(harness, "references") == column(inspect, "references") == [("[1, 2]",)]


def test_the_name_of_a_missing_field_is_no_reference(write):
    dataset = load(TOOLS / "lmms_vqa")
    assert (len(dataset), dataset.has("references")) == (4, False)
    assert not load(*(WRITTEN / "lmms_eval").glob("*t_absent*")).has("references")
    assert column(load(written("same")), "references") == [("lol",)] * 4
    given = write("a.csv", "item,reference\n0,red\n1,b\n2,c\n3,d\n")
    assert column(load(TOOLS / "lmms_vqa", given), "references")[0] == ("red",)


def test_filters_that_lmms_eval_does_not_name():
    assert column(load(TOOLS / "lmms_filters"), "candidate") == ["[invalid]"] * 4
    assert column(load(TOOLS / "lmms_filters", where={"filter": "2"}), "candidate") == list("0123")


def test_a_task_with_texts_beside_one_without():
    dataset = load(TOOLS / "lm_eval_mixed")
    assert dataset.labels("task") == ["my_gen"] * 8 + ["my_mc"] * 8
    assert list(map(len, column(dataset, "references"))) == [1] * 8 + [0] * 8


def test_results_in_a_file_that_the_user_named():
    assert column(load(TOOLS / "lm_eval_flat"), "system") == ["org/a"] * 8 + ["org/b"] * 8


def test_the_likelihood_of_a_whole_text_is_no_output():
    dataset = load(TOOLS / "lm_eval_rolling")
    assert (len(dataset), dataset.has("candidate")) == (8, False)


def test_an_agents_output_is_what_it_submitted():
    assert column(load(TOOLS / "inspect_agent.eval"), "candidate") == ["Paris"] * 3


def test_inspects_scores_are_numbers(write):
    dataset = load(TOOLS / "inspect_booleans.eval")
    assert dataset.numbers("grade").tolist() == [1, 0.5, 1] * 2
    given = {"a": True, "b": "No", "c": {"x": False, "y": None}, "d": ["C", "P"]}
    scores = {name: {"value": value} for name, value in given.items()}
    dataset = load(write("a.json", inspect_log(inspect_sample(1, "4", scores=scores))))
    found = [dataset.labels(name)[0] for name in ("a", "b", "c.x", "c.y", "d.1", "d.2")]
    assert found == ["1", "0", "0", "", "1", "0.5"]


def test_inspects_tasks_keep_their_samples_apart(write):
    void = inspect_sample(2, "5", invalidation={"author": "x"})
    first = inspect_log(inspect_sample(1, "4"), void)
    second = inspect_log(inspect_sample(1, "6", input="?"), eval={"task": "odd", "model": "small"})
    dataset = load(write("a.json", first), write("b.eval", samples.inspect_archive(second)))
    assert column(dataset, "item") == ["sums/1", "odd/1"]
    assert "left out 1 invalidated sample." in notes(dataset)


def test_a_log_comes_before_a_file_that_is_no_text(write):
    rated = write("a.parquet", pd.DataFrame({"item": [0], "rating": [2]}).to_parquet())
    for log in [harness_line(0, "4")], inspect_log(inspect_sample(0, "4")):
        assert ratings(load(write("a.json", json.dumps(log)), rated)) == [(0, "rating", "", 2)]

"""The logs of lm-evaluation-harness, lmms-eval and Inspect, and the output of a batch."""

import json

import pytest

from metaeval.errors import InputError
from tests.data.formats import samples
from tests.data.formats.samples import (
    batch_line,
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
    write(f"results_{TIME}.json", harness_results("m", version="0.9.0"))
    dataset = load(*(write(f"samples_{t}_{TIME}.jsonl", [harness_line(0, "4")]) for t in "ab"))
    assert column(dataset, "item") == ["a/0", "b/0"]
    assert "is in version 0.9.0 of its format" in notes(dataset)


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
    assert not {"unknown_version", "run_unfinished"} & {note.code for note in dataset.notes}


def test_inspect_epochs_version_and_status(write):
    runs = inspect_sample(1, "4"), inspect_sample(1, "5", "I", epoch=2)
    dataset = load(write("a.json", inspect_log(*runs, version=3, status="cancelled")))
    assert (column(dataset, "item"), dataset.labels("epoch")) == (["1", "1"], ["1", "2"])
    assert "is in version 3 of its format" in notes(dataset)
    assert "did not finish" in notes(dataset)
    with pytest.raises(InputError, match="without samples"):
        load(write("a.json", inspect_log()))
    with pytest.raises(InputError, match=r"a\.json, record 1 .* has no 'input'"):
        load(write("a.json", inspect_log({"id": 1})))


@pytest.fixture
def replies(write):
    as_text = batch_line("1", "2")
    as_text["response"]["body"] = json.dumps(as_text["response"]["body"])
    message = {"type": "message", "content": [{"type": "output_text", "text": "3"}]}
    body = {"model": "judge-1", "output": [{"type": "reasoning"}, message]}
    newer = {"custom_id": "2", "response": {"status_code": 200, "body": body}}
    expired = {"custom_id": "5", "response": None, "error": {"code": "batch_expired"}}
    lines = [newer, batch_line("0", "1"), as_text, batch_line("3", None), batch_line("4", "9", 500)]
    return write("out.jsonl", lines), write("errors.jsonl", [expired])


@pytest.mark.parametrize("key", ["id", "item", "custom_id"])
def test_a_batch_of_a_judges_replies_joins_in_any_order(write, replies, key):
    rated = f"{key},output,rating\n" + "".join(f"{n},text {n},1\n" for n in range(6))
    dataset = load(write("a.csv", rated), *replies)
    assert dataset.labels("reply") == ["1", "2", "3", *["(no reply)"] * 3]
    assert not dataset.has("references")


def test_two_judges_batches_are_two_columns(write):
    batches = [
        write(f"{m}.jsonl", [batch_line("1_s", grade, model=m)]) for m, grade in ("x4", "y5")
    ]
    rated = write("a.csv", "item,system,output,rating\n1,s,text,1\n")
    with pytest.raises(InputError, match=r"--join-on 'id=\{item\}_\{system\}'"):
        load(rated, *batches)
    for key in ("id", "custom_id"):
        dataset = load(rated, *batches, join_on=key + "={item}_{system}")
        assert [dataset.numbers(f"{model}.reply")[0] for model in "xy"] == [4, 5]


def test_a_batch_alone_holds_outputs(replies):
    dataset = load(*replies)
    assert (column(dataset, "candidate"), set(column(dataset, "system"))) == (
        ["3", "1", "2"],
        {"judge-1"},
    )
    assert "left out 3 failed requests." in notes(dataset)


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

"""The output of OpenAI's, Anthropic's and Gemini's batch APIs."""

import json

import numpy as np
import pytest

import metaeval
from metaeval.errors import InputError
from tests.data.formats.samples import TOOLS, WRITTEN, batch_line
from tests.data.helpers import column, load, notes, values

VENDORS = ["chat", "responses", "anthropic", "gemini", "gemini_snake"]
ANSWERED = ["text", "thinking", "call", "text_and_call"]
UNANSWERED = ["error", "refusal", "filtered", "expired", "cut"]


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
    with pytest.raises(InputError, match="come in any order"):
        load("a.csv", *replies, by_position=True)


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


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
@pytest.mark.parametrize("vendor", ["toolcall", "anthropic", "gemini"])
def test_each_vendors_grades(vendor):
    file = TOOLS / f"batch_{vendor}.jsonl"
    dataset = load(TOOLS / "batch_rated.csv", file)
    grades = metaeval.score(dataset, [], scores="reply")["reply"].to_numpy()
    answered = ~np.isnan(grades)
    assert answered.sum() == sum("core" in line for line in file.read_text().splitlines())
    assert grades[answered].tolist() == np.array(values(dataset))[answered].tolist()


@pytest.mark.parametrize("vendor", VENDORS)
def test_only_a_whole_answer_gives_a_grade(write, vendor):
    rated = "id,output\n" + "".join(f"{key},{key}\n" for key in ANSWERED + UNANSWERED)
    dataset = load(write("a.csv", rated), WRITTEN / "batch" / f"{vendor}.jsonl")
    call = '{"score": 3}'
    assert dataset.labels("reply")[:4] == ["Score: 1", "Score: 2", call, call]
    assert dataset.labels("reply")[4:] == [*["(no reply)"] * 4, "(cut short: see partial_reply)"]
    assert "2 failed replies, 2 refused replies and 1 truncated reply" in notes(dataset)
    assert dataset.labels("partial_reply")[4:] == [*["(no reply)"] * 4, "Score: 1"]


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_output_that_was_cut_short_is_still_an_output(vendor):
    dataset = load(WRITTEN / "batch" / f"{vendor}.jsonl")
    assert column(dataset, "item") == [*ANSWERED, "cut"]
    assert column(dataset, "candidate")[2:] == ['{"score": 3}', "Step 1 is to grade.", "Score: 1"]
    assert set(column(dataset, "system")) == {"judge"}
    assert "left out 2 failed requests and 2 refused requests" in notes(dataset)


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_a_judge_that_was_meant_to_stop_after_its_grade(write):
    lines = [batch_line(key, key) for key in "45"]
    for line in lines:
        line["response"]["body"]["choices"][0]["finish_reason"] = "length"
    dataset = load(write("a.csv", "id,output\n4,a\n5,b\n"), write("a.jsonl", lines))
    with pytest.raises(InputError, match="see partial_reply"):
        metaeval.score(dataset, [], scores="reply")
    assert dataset.numbers("partial_reply").tolist() == [4, 5]


def test_several_choices_are_runs_or_outputs(write):
    line = batch_line("1", "2")
    line["response"]["body"]["choices"].append({"message": {"content": "4"}})
    file = write("a.jsonl", [line])
    assert load(write("a.csv", "id,output\n1,a\n"), file).numbers("reply").tolist() == [3]
    assert column(load(file), "candidate") == ["2", "4"]


def test_a_retry_replaces_a_failure_and_a_second_answer_is_another_judges(write):
    rated = write("a.csv", "id,output\n1,a\n2,b\n")
    first = write("x.jsonl", [batch_line("1", "4"), batch_line("2", "", 500)])
    retry = write("y.jsonl", [batch_line("2", "5")])
    for files in (first, retry), (retry, first):
        assert load(rated, *files).numbers("reply").tolist() == [4, 5]
    dataset = load(rated, first, write("y.jsonl", [batch_line("1", "3"), batch_line("2", "2")]))
    assert [dataset.labels(f"{name}.reply")[0] for name in "xy"] == ["4", "3"]


def test_vertex_needs_an_id(write):
    answer = {"candidates": [{"content": {"parts": [{"text": "4"}]}}]}
    line = {"status": "", "processed_time": "2026", "request": {}, "response": answer}
    rated = write("a.csv", "id,output\n1,a\n")
    with pytest.raises(InputError, match="its id under `key`"):
        load(rated, write("a.jsonl", [line]))
    assert load(rated, write("a.jsonl", [line | {"key": "1"}])).numbers("reply").tolist() == [4]


def test_embeddings_are_refused_by_name(write):
    line = {"custom_id": "1", "response": {"body": {"object": "list", "data": []}}}
    with pytest.raises(InputError, match="without generated text, as of embeddings"):
        load(write("a.jsonl", [line]))

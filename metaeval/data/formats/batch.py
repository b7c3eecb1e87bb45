"""The output of OpenAI's, Anthropic's and Gemini's batch APIs: a line a request, in any order."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metaeval.data import column_names
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.formats.replies import FAILED, Reply, model_of, replies_in
from metaeval.data.groups import Cells, cells_of, collect, determines, firsts, group
from metaeval.data.layout.stacking import file_labels
from metaeval.data.read.content import Content
from metaeval.data.table import Table, stack
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.prose import counted, in_prose

_HOW = "batch output"
_ID = "custom_id"
# No grade can be read from these, so they count as a judge's failures.
_NO_REPLY, _CUT = "(no reply)", "(cut short: see partial_reply)"
_GEMINI_FIELDS = {"candidates", "promptFeedback", "prompt_feedback", "usageMetadata"}


def _detect(content: Content) -> bool:
    line = common.first_record(content)
    response, result, error = (
        value if isinstance(value := line.get(name), dict) else {}
        for name in ("response", "result", "error")
    )
    is_openai = "body" in response or (line.get("response", "") is None and "error" in line)
    is_anthropic = result.get("type") in ("succeeded", "errored", "canceled", "expired")
    is_gemini = bool(response.keys() & _GEMINI_FIELDS) or (not response and "code" in error)
    is_vertex = line.keys() >= {"processed_time", "status"} and bool(
        line.keys() & {"request", "response"}
    )
    return (
        (_ID in line and (is_openai or is_anthropic)) or ("key" in line and is_gemini) or is_vertex
    )


def _read(first: Content, inputs: Inputs) -> list[Table]:
    """The replies are a judge's, unless there are no other outputs or `candidate` names them."""
    if inputs.options.by_position:
        raise InputError(
            f"{first.name} is batch output, whose lines come in any order. Leave --by-position "
            "out, and give the other table each request's id in a column `custom_id`."
        )
    tables = list(map(_table, inputs.gather(first, _detect)))
    if len(inputs.found) == 1 or inputs.options.candidate == "reply":
        return [_as_outputs(stack(tables))]
    # One judge may come back as a file of replies, a file of errors and a file of retries.
    together = stack(tables)
    answered = together.take(np.flatnonzero(together.columns["fault"] == ""))
    is_one_judge = len(set(answered.columns["replied_by"])) < 2 and determines(
        group(answered.columns[_ID]), answered.places.codes
    )
    if is_one_judge or len(tables) == 1:
        return [_as_judge(_without_retried(together), "")]
    labels = file_labels([table.name for table in tables])
    return [_as_judge(table, f"{name}.") for table, name in zip(tables, labels, strict=True)]


def _table(content: Content) -> Table:
    """A row for each choice of each request."""

    def rows_of(line: Record) -> list[Record]:
        if (key := line.get(_ID, line.get("key"))) is None:
            raise InputError(
                f"{content.name} is batch output with a request that has no id, so nothing says "
                "which text it is about. Give each line its id under `key`."
            )
        response = _response(line)
        replies: list[Reply] | None = replies_in(response) if response else [FAILED]
        if replies is None:
            raise InputError(
                f"{content.name} is batch output without generated text, as of embeddings or "
                "moderation, which metaeval does not read. Save an id and a score for each "
                "request as a table, and name the score with --score."
            )
        return [{_ID: key, "replied_by": model_of(response), **vars(reply)} for reply in replies]

    table = common.convert(content, _HOW, rows_of)
    table.require(_ID, "replied_by")
    return table


def _response(line: Record) -> Any:
    """What the API would have returned for the request alone. Empty if the request failed."""
    if "result" in line:
        return line["result"]["message"] if line["result"]["type"] == "succeeded" else {}
    response = line.get("response") or {}
    if line.get("error") or not response.get("status_code", "200").startswith("2"):
        return {}
    body = response.get("body", response) or {}
    return json.loads(body, parse_int=str, parse_float=str) if isinstance(body, str) else body


def _without_retried(table: Table) -> Table:
    """Of the files that have a request, only the one that answers it, or else the last."""
    requests, files = group(table.columns[_ID]), table.places.codes
    order = np.lexsort((-files, table.columns["fault"] != ""))
    chosen = files[order[firsts(requests[order])]]
    return table.take(np.flatnonzero(files == chosen[requests]))


def _as_outputs(table: Table) -> Table:
    """A text that was cut short, or is empty, is still what the system wrote."""
    texts, calls, faults = (table.columns[name] for name in ("text", "calls", "fault"))
    is_output = np.isin(faults, ["", "truncated"])
    columns = {name: table.columns[name] for name in (_ID, "replied_by")}
    table = replace(table, columns=columns | {"reply": np.where(texts != "", texts, calls)})
    table = table.take(np.flatnonzero(is_output))
    table = common.noting_left_out(table, Counter(faults[~is_output]), "request")
    if cut := int((faults == "truncated").sum()):
        kept = f"{table.name}: {counted(cut, 'output was', 'outputs were')} cut short, and kept."
        table = table.noting(notice("outputs_truncated", kept))
    system = "replied_by" if any(table.columns["replied_by"]) else ""
    return table.stating(candidate="reply", system=system, rating=("",))


def _as_judge(table: Table, prefix: str) -> Table:
    """A row for each request. A judge that calls a tool gives its grade there."""
    texts, calls, faults = (table.columns[name] for name in ("text", "calls", "fault"))
    said, requests = np.where(calls != "", calls, texts), group(table.columns[_ID])
    leading, instead = firsts(requests), np.where(faults == "truncated", _CUT, _NO_REPLY)

    def by_request(*accepted: str) -> Cells:
        given = np.where(np.isin(faults, accepted) & (said != ""), said, instead)
        runs = collect(requests, cells_of((one,) for one in given), len(leading))
        return cells_of(own if own[1:] else own[0] for own in runs)

    column, partial = f"{prefix}reply", f"{prefix}partial_reply"
    columns = {_ID: table.columns[_ID][leading], column: by_request("")}
    text = (
        f"{table.name}: the replies to {counted(len(leading), 'request')} are in the column "
        f"{column!r}. Name it with --score or --judge or, if they are the outputs, give "
        "--candidate reply."
    )
    if counts := Counter(filter(None, faults)):
        listed = in_prose(
            [counted(n, f"{why} reply", f"{why} replies") for why, n in counts.items()]
        )
        text += f" No grade is read from {listed}."
    # `Score: 1` may have been cut from `Score: 10`, or from a sentence that takes it back.
    if "truncated" in counts:
        columns[partial] = by_request("", "truncated")
        text += f" If the judge was meant to stop after its grade, name {partial!r} instead."
    return replace(table.take(leading), columns=columns).noting(notice("batch_replies", text))


def _joined(tables: Sequence[Table], inputs: Inputs) -> list[Table]:
    """`custom_id` stands for the other tables' id, unless one of them has it too."""
    others = [table for table in tables if table.how != _HOW]
    if any(key.partition("=")[0] != "id" for key in inputs.options.join_on):
        return list(tables)
    if not inputs.options.join_on and any(
        column_names.find(_ID, table.columns) for table in others
    ):
        inputs.set(join_on=(_ID,))
        return list(tables)
    return [table if table in others else table.renamed({_ID: "id"}) for table in tables]


FORMAT = Format(Content, _detect, _read, finish=_joined)

"""The output of OpenAI's Batch API and those like it: a line for each request, in any order."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from metaeval.arrays import Bools
from metaeval.data import column_names
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.layout.stacking import file_labels
from metaeval.data.read.content import Content
from metaeval.data.table import Table, stack
from metaeval.findings import notice
from metaeval.prose import counted

_HOW = "batch output"
_ID = "custom_id"
# No grade can be read from this, so it counts as a judge's failure.
_FAILED = "(no reply)"


def _detect(content: Content) -> bool:
    line = common.first_record(content)
    response = line.get("response", "")
    is_reply = isinstance(response, dict) and "body" in response
    return _ID in line and (is_reply or (response is None and "error" in line))


def _read(first: Content, inputs: Inputs) -> list[Table]:
    """The replies are a judge's, unless there are no other outputs or `candidate` names them."""
    tables = list(map(_table, inputs.gather(first, _detect)))
    if len(inputs.found) == 1 or inputs.options.candidate == "reply":
        table = stack(tables)
        failed = _failed(table)
        table = common.noting_left_out(
            table.take(np.flatnonzero(~failed)), {"failed": int(failed.sum())}, "request"
        )
        return [table.stating(candidate="reply", system="replied_by", rating=("",))]
    # One batch comes back as a file of replies and a file of errors, which name no model.
    models = {model for table in tables for model in table.columns["replied_by"] if model}
    if len(models) < 2:
        return [_as_judge(stack(tables), "reply")]
    labels = file_labels([table.name for table in tables])
    return [_as_judge(table, f"{name}.reply") for table, name in zip(tables, labels, strict=True)]


def _as_judge(table: Table, column: str) -> Table:
    note = notice(
        "batch_replies",
        f"{table.name}: the replies to {counted(len(table), 'request')}, of which "
        f"{_failed(table).sum():,} failed or were refused, are in the column {column!r}. Name it "
        "with --score or --judge or, if they are the outputs, give --candidate reply.",
    )
    columns = {_ID: table.columns[_ID], column: table.columns["reply"]}
    return replace(table, columns=columns).noting(note)


def _failed(table: Table) -> Bools:
    return np.asarray(table["reply"].labels() == _FAILED, dtype=bool)


def _table(content: Content) -> Table:
    def rows_of(line: Record) -> list[Record]:
        response = line["response"] or {}
        body: Any = response.get("body") or {}
        if isinstance(body, str):
            with suppress(ValueError, RecursionError):
                body = json.loads(body)
        is_error = line.get("error") or not response.get("status_code", "200").startswith("2")
        replies = [_FAILED] if is_error else [text or _FAILED for text in _replies(body)]
        reply = replies if len(replies) > 1 else next(iter(replies), _FAILED)
        model = None if is_error else body.get("model")
        return [{_ID: line[_ID], "reply": reply, "replied_by": model}]

    table = common.convert(content, _HOW, rows_of)
    table.require(_ID, "replied_by")
    return table


def _replies(body: Any) -> list[str]:
    """The texts of a chat completion, a completion or a response. A refusal has none."""
    if "choices" not in body:
        messages = (one for one in body["output"] if one["type"] == "message")
        return ["\n".join(common.text_of(message["content"]) for message in messages)]
    return [
        common.text_of(choice["message"].get("content") if "message" in choice else choice["text"])
        for choice in body["choices"]
    ]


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

"""Label Studio. Its JSON has a record for each task, and its CSV a row for each annotation."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from metaeval.data import column_names
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.groups import determines, group, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.table import Cell, Table, as_text
from metaeval.errors import InputError
from metaeval.prose import some

# The field of a result's value that holds the answer, by the kind of control.
_ANSWERS = {"rating": "rating", "number": "number", "choices": "choices", "pairwise": "selected"}
_WRAPPED = re.compile(r'\[\{"(rating|number|selected)": ?"?([^"{}]*)"?\}\]')
_NESTED = re.compile(r"(.+)\.(rating|number|selected)")
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SIDED = re.compile(r"(.*?)(1|a|left)", re.I)
_OTHER_SIDE = {"1": "2", "a": "b", "left": "right"}


def _is_json(content: Content) -> bool:
    task = common.first_record(content)
    annotations = task.get("annotations")
    if not isinstance(task.get("data"), dict) or not isinstance(annotations, list):
        return False
    return all(isinstance(one, dict) and "result" in one for one in annotations)


def _read_json(content: Content, inputs: Inputs) -> list[Table]:
    left_out: Counter[str] = Counter()
    kinds: dict[str, str] = {}
    shown: dict[str, None] = {}

    def answers(annotation: Record, data: Record) -> Iterator[tuple[str, Record, Any]]:
        for result in annotation["result"] or ():
            field, value = _ANSWERS.get(result["type"], ""), result.get("value", {})
            # An answer with a place is about a span or a region, and not about the whole text.
            if field and not value.keys() & {"start", "x"}:
                name, answer = result["from_name"], value[field]
                answer = " | ".join(answer) if field == "choices" else answer
                yield (f"{name} answer" if name in data else name), result, answer

    def rows_of(task: Record) -> list[Record]:
        data = {"id": task.get("id"), **task["data"]}
        for prediction in task.get("predictions") or ():
            if isinstance(prediction, dict):  # Some exports list only the ids.
                model = prediction.get("model_version") or "predicted"
                data |= {f"{model}_{name}": one for name, _, one in answers(prediction, {})}
        left_out["draft"] += len(task.get("drafts") or ())
        rows = []
        for annotation in task["annotations"]:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                left_out["cancelled"] += 1
                continue
            who = annotation.get("completed_by")
            row = {"annotator": who.get("id", who.get("email")) if isinstance(who, dict) else who}
            for name, result, answer in answers(annotation, data):
                row[name], kinds[name] = answer, _ANSWERS[result["type"]]
                shown.update(dict.fromkeys(result.get("to_name", "").split(",")))
            rows.append(data | row)
        return rows or [data]

    table = common.convert(content, "a Label Studio export", rows_of)
    table = common.noting_left_out(table, left_out, "annotation")
    return [
        _stated(table, kinds, [name for name in shown if name in table.columns], inputs.options)
    ]


def _wrapped_columns(table: Table) -> dict[str, str]:
    """The columns whose cells are like `[{"rating": 4}]`, each with the field that it holds."""
    firsts = {name: next(filter(None, cells), "") for name, cells in table.columns.items()}
    found = {name: isinstance(c, str) and _WRAPPED.fullmatch(c) for name, c in firsts.items()}
    return {name: match[1] for name, match in found.items() if match}


def _is_table(table: Table) -> bool:
    return {"annotator", "annotation_id"} <= table.columns.keys() or bool(_wrapped_columns(table))


def _read_table(table: Table, inputs: Inputs) -> list[Table]:
    """The CSV and TSV exports, and the short JSON one, whose lists have become nested columns."""
    kinds = _wrapped_columns(table)
    columns = {n: map_distinct(_bare, c) if n in kinds else c for n, c in table.columns.items()}
    for name in table.columns if "annotation_id" in columns else ():
        if nested := _NESTED.fullmatch(name):
            columns[nested[1]], kinds[nested[1]] = map_distinct(_bare, columns.pop(name)), nested[2]
    table = replace(table, columns=columns, how=f"a Label Studio export ({table.how})")
    known = (*column_names.RATING, *column_names.QUALITY, *column_names.PREFERENCE)
    if not kinds and column_names.matching(columns, known):
        return [table]
    if {"id", "annotation_id"} <= columns.keys():
        # Choices are plain text. They show by their name, or by differing within a task.
        tasks = group(columns["id"])
        for name in columns:
            is_answer = column_names.fold(name) in known or not determines(tasks, columns[name])
            if is_answer and name not in (*_BOOKKEEPING, "history"):
                kinds.setdefault(name, "choices")
    return [_stated(table, kinds, [], inputs.options) if kinds else table]


def _bare(cell: Cell) -> Cell:
    if isinstance(cell, tuple):
        return cell[0] if len(cell) == 1 else as_text(cell)
    found = _WRAPPED.fullmatch(cell)
    return found[2] if found else cell


def _stated(
    table: Table, kinds: Mapping[str, str], shown: list[str], options: ReadOptions
) -> Table:
    """kinds: each control's field. shown: the texts that the controls say they are about."""
    table = common.with_questions(table, list(kinds), options)
    data = [name for name in table.columns if name not in (*kinds, *_BOOKKEEPING)]
    if "selected" in kinds.values():
        pair = options.pair or (shown if len(shown) == 2 else _twins(data))
        if not pair:
            raise InputError(
                f"{table.name} does not say which of {some(map(repr, data))} were compared. "
                "Name the left one and then the right one with --pair."
            )
        return table.stating(pair=tuple(pair))
    texts = data if len(data) == 1 else shown
    is_named = column_names.matching(data, column_names.CANDIDATE + column_names.TEXT)
    if len(texts) == 1 and not is_named and not _twins(data):
        return table.stating(candidate=texts[0])
    return table


def _twins(names: list[str]) -> tuple[str, ...]:
    """The two texts that are named like `text1` and `text2`, if there are just two."""
    by_fold = {column_names.fold(name): name for name in names}
    found = [
        (name, by_fold[twin])
        for folded, name in by_fold.items()
        if (sided := _SIDED.fullmatch(folded))
        and (twin := sided[1] + _OTHER_SIDE[sided[2]]) in by_fold
        and sided[1] not in column_names.SYSTEM
    ]
    return found[0] if len(found) == 1 else ()


JSON = Format(Content, _is_json, _read_json)
TABLE = Format(Table, _is_table, _read_table)

"""VQA v2 and VizWiz. Questions and results are ordinary tables, and annotations nearly so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from metaeval.data.formats.base import Format, Inputs
from metaeval.data.groups import cells_of
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of, has_records, records_table
from metaeval.data.table import Table
from metaeval.errors import InputError

_ANNOTATIONS = "VQA annotations"
_ANSWER_TYPES = {"yes/no", "number", "other", "unanswerable"}


def _detect(content: Content) -> bool:
    """VQA v2's annotations, or VizWiz's bare list, in which an image stands for its question."""
    document = document_of(content)
    return has_records(document, "annotations", ("question_id", "answers")) or (
        has_records({"": document}, "", ("image", "question", "answers", "answer_type"))
    )


def _read(content: Content, _: Inputs) -> list[Table]:
    document = document_of(content)
    records = document["annotations"] if isinstance(document, dict) else document
    table = records_table(map(_with_plain_answers, records), content, _ANNOTATIONS)
    table.require("answers")
    columns = dict(table.columns)
    if "image" in columns and not {"question_id", "image_id"} & columns.keys():
        columns["image_id"] = columns.pop("image")
    # VizWiz in the VQA layout keeps the answer's type under the other name.
    kinds = set(columns.get("question_type", ()))
    if "answer_type" not in columns and kinds and kinds <= _ANSWER_TYPES:
        columns["answer_type"] = columns.pop("question_type")
    return [replace(table, columns=columns)]


def _with_plain_answers(record: Any) -> Any:
    """Equal answers all count, whether or not each has an `answer_id`."""
    if not isinstance(record, dict) or not isinstance(record.get("answers"), list):
        return record
    texts = [one.get("answer") if isinstance(one, dict) else one for one in record["answers"]]
    return record | {"answers": texts}


def _key_by_question(tables: Sequence[Table], _: Inputs) -> list[Table]:
    """Give the annotations' id to the tables that name only an `image`, as VizWiz results do."""
    annotations = [t for t in tables if t.how == _ANNOTATIONS and "image_id" in t.columns]
    if not annotations:
        return list(tables)
    key = "question_id" if "question_id" in annotations[0].columns else "image_id"
    questions: dict[str, set[str]] = {}
    for table in annotations:
        table.require(key)
        for image, question in zip(table["image_id"].labels(), table[key].labels(), strict=True):
            questions.setdefault(image, set()).add(question)

    def keyed(table: Table) -> Table:
        by = next((name for name in ("image", "image_id") if name in table.columns), None)
        if by is None or key in table.columns:
            return table
        found = [questions.get(image, {image}) for image in table[by].labels()]
        for row, ids in enumerate(found):
            if len(ids) > 1:
                raise InputError(
                    f"{table[by].place(row)}: this image has {len(ids)} questions. "
                    "Give each row its question_id."
                )
        return table.with_columns(**{key: cells_of(next(iter(ids)) for ids in found)})

    return [keyed(table) for table in tables]


FORMAT = Format(Content, _detect, _read, task="vqa", finish=_key_by_question)

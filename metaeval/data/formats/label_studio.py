"""Label Studio. Its JSON has a record for each task, and its CSV a row for each annotation."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from metaeval.data import column_names
from metaeval.data.formats import common, questions
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.formats.questions import Unread
from metaeval.data.groups import Cells, cells_of, determines, group, has_repeats
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.values import scalar_text
from metaeval.data.table import Cell, Table
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.prose import some

# The fields of a result's value that hold an answer. Any further field says where in the text.
_READ = ("rating", "number", "choices", "selected")
_FIELD = re.compile("|".join((*_READ, "ranker", "taxonomy", "[a-z]*labels")))
_IMAGE_SIZE = {"original_width", "original_height"}
_WRAPPED = re.compile(r'\[\{"(rating|number|selected)": ?"?([^"{}]*)"?\}\]')
_SIGNATURE = {"annotator", "annotation_id"}
_BOOKKEEPING = (*_SIGNATURE, "id", "created_at", "updated_at", "lead_time", "agreement", "history")


@dataclass
class _Controls:
    """fields: the field that each one answers in. about: the text that it is attached to."""

    fields: dict[str, str] = field(default_factory=dict)
    about: dict[str, str] = field(default_factory=dict)
    unread: Counter[tuple[str, Unread]] = field(default_factory=Counter)

    def answer(self, name: str, value: Record) -> Any:
        """The answer in a result's value. One that is no rating is counted, and None."""
        keys = value.keys() - _IMAGE_SIZE
        if len(keys) == 1 and (key := keys.pop()) in _READ:
            self.fields[name] = key
            return " | ".join(value[key]) if key == "choices" else value[key]
        kind = Unread.SPAN if keys else Unread.RANKER if "ranker" in value else Unread.OTHER
        self.unread[name, kind] += 1
        return None


def _is_json(content: Content) -> bool:
    task = common.first_record(content)
    annotations = task.get("annotations")
    if not isinstance(task.get("data"), dict) or not isinstance(annotations, list):
        return False
    return all(isinstance(one, dict) and "result" in one for one in annotations)


def _read_json(content: Content, inputs: Inputs) -> list[Table]:
    left_out: Counter[str] = Counter()
    people = _Controls()

    def answers(annotation: Record, data: Record, controls: _Controls) -> Iterator[tuple[str, Any]]:
        for result in annotation["result"] or ():
            if result["type"] == "relation":  # A link between two spans, and of no control.
                continue
            name = "" + result["from_name"]
            name = f"{name} answer" if name in data else name
            # Of several images or paragraphs in one task, each may be rated on its own.
            place = {key: result[key] for key in result.keys() & {"item_index"}}
            if (answer := controls.answer(name, result["value"] | place)) is not None:
                controls.about[name] = "" + result.get("to_name", "")
                yield name, answer

    def rows_of(task: Record) -> list[Record]:
        data = {"id": task.get("id"), **task["data"]}
        for prediction in task.get("predictions") or ():
            if isinstance(prediction, dict):  # Some exports list only the ids.
                model = prediction.get("model_version") or "predicted"
                data |= {f"{model}_{name}": a for name, a in answers(prediction, {}, _Controls())}
        left_out["draft"] += len(task.get("drafts") or ())
        rows = []
        for annotation in task["annotations"]:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                left_out["cancelled"] += 1
                continue
            who = annotation.get("completed_by")
            row = {"annotator": who.get("id", who.get("email")) if isinstance(who, dict) else who}
            rows.append(data | row | dict(answers(annotation, data, people)))
        return rows or [data]

    table = common.convert(content, "a Label Studio export", rows_of)
    table = common.noting_left_out(table, left_out, "annotation")
    return [_stated(table, people, inputs.options)]


def _is_table(table: Table) -> bool:
    """By the columns that every export has or, without those, a cell like `[{"rating": 4}]`."""
    firsts = (next(filter(None, cells), "") for cells in table.columns.values())
    return table.columns.keys() >= _SIGNATURE or any(
        isinstance(cell, str) and _WRAPPED.fullmatch(cell) for cell in firsts
    )


def _read_table(table: Table, inputs: Inputs) -> list[Table]:
    """The CSV and TSV exports, and the short JSON one, whose objects have become nested columns."""
    controls, columns = _Controls(), dict(table.columns)
    for name in dict.fromkeys(column.partition(".")[0] for column in table.columns):
        values = _values(table, name)
        if not any(_FIELD.fullmatch(key) for own in values for value in own for key in value):
            continue
        plain = table.columns.get(name, [""] * len(table))
        with common.shaped_as("a Label Studio export", f"{table.name}, column {name!r}"):
            answers = [[controls.answer(name, value) for value in own] for own in values]
        columns = {c: cells for c, cells in columns.items() if c.partition(".")[0] != name}
        if name in controls.fields:
            given = zip(answers, plain, strict=True)
            columns[name] = cells_of(scalar_text(own[0]) if own else cell for own, cell in given)
    table = replace(table, columns=columns, how=f"a Label Studio export ({table.how})")
    if not (controls.fields or controls.unread or "lead_time" in columns):
        return [table]  # Other tools use those two names too.
    options = inputs.options
    named = [*options.rating, *options.nominal]
    for name in (*_choices(table), *filter(None, (column_names.find(n, columns) for n in named))):
        controls.fields.setdefault(name, "choices")
    is_told = named or options.rater_columns or options.ranking or options.best
    plain_text = [name for name in columns if name not in (*controls.fields, *_BOOKKEEPING)]
    if not is_told and "lead_time" in columns:
        doubt = (
            f"{table.name} writes the answers to a Choices control as plain text, like a task's "
            f"data. If any of {some(map(repr, plain_text), 10)} holds answers, name it with "
            "--rating."
        )
        if not (controls.fields or controls.unread):
            raise InputError(f'{doubt} To read only the texts, give --rating "".')
        if plain_text[1:]:
            table = table.noting(notice("choices_unmarked", doubt))
    return [_stated(table.with_columns(), controls, options)]


def _values(table: Table, name: str) -> list[list[Record]]:
    """For each row, the objects that the export wrote under a name."""
    prefix = f"{name}."
    inner = {
        column.removeprefix(prefix).partition(".")[0]: cells
        for column, cells in table.columns.items()
        if column.startswith(prefix)
    }
    if any(cell and isinstance(cell, str) for cells in inner.values() for cell in cells):
        return []  # An object among the data. Answers are lists.
    if inner:
        return [_nested(inner, row) for row in range(len(table))]
    return [_parsed(cell) for cell in table.columns[name]]


def _nested(inner: Mapping[str, Cells], row: int) -> list[Record]:
    lists = {key: cell for key, cells in inner.items() if isinstance(cell := cells[row], tuple)}
    if lists.keys() == {"choices"}:  # Several choices are one object, and not a list of them.
        return [lists]
    size = max(map(len, lists.values()), default=0)
    return [{key: own[at] for key, own in lists.items() if own[at:]} for at in range(size)]


def _parsed(cell: Cell) -> list[Record]:
    if isinstance(cell, str) and cell.startswith(('[{"', '{"choices"')):
        with suppress(ValueError, RecursionError):
            found = json.loads(cell, parse_int=str, parse_float=str)
            if isinstance(found, dict):
                return [found] if len(found) == 1 else []
            return [value for value in found if isinstance(value, dict)]
    return []


def _choices(table: Table) -> list[str]:
    """A choice is plain text. It shows by its name, or by differing within a task."""
    if not table.columns.keys() >= {"id", "annotator", "annotation_id"}:
        return []
    known = (*column_names.RATING, *column_names.QUALITY, *column_names.PREFERENCE)
    tasks = group(table.columns["id"])
    # An `id` among the data takes the place of the task's own, and several tasks may share it.
    are_tasks = not has_repeats(group(tasks, table.columns["annotator"]))
    return [
        name
        for name, cells in table.columns.items()
        if name not in _BOOKKEEPING
        and (column_names.fold(name) in known or (are_tasks and not determines(tasks, cells)))
    ]


def _stated(table: Table, controls: _Controls, options: ReadOptions) -> Table:
    """Say which columns are the answers, and which text or texts they are about."""
    whole, is_pairwise = table, "selected" in controls.fields.values()
    table, asked, joint = questions.split_sides(
        table, list(controls.fields), options, controls.about
    )
    is_split = table is not whole
    table = questions.with_questions(table, asked, options, unread={**controls.unread, **joint})
    if is_split or options.pair or options.system_columns:
        return table
    data = [name for name in table.columns if name not in (*asked, *_BOOKKEEPING)]
    named = dict.fromkeys(name for about in controls.about.values() for name in about.split(","))
    shown = [name for name in named if name in data]
    sided = list(questions.output_families(data).values())
    if is_pairwise:
        pair = shown if len(shown) == 2 else sided[0] if len(sided) == 1 else []
        if len(pair) != 2:
            raise InputError(
                f"{table.name} does not say which of {some(map(repr, data))} were compared. "
                "Name the left one and then the right one with --pair."
            )
        return table.stating(pair=tuple(pair))
    if len(set(controls.about.values())) > 1 and not (options.rating or options.nominal):
        attached = some(f"{name!r} about {text!r}" for name, text in controls.about.items())
        raise InputError(
            f"{table.name} has questions about different texts: {attached}. Name one text with "
            "--candidate and its questions with --rating or, if columns are named after systems, "
            "each system with --system-column."
        )
    texts = data if len(data) == 1 else shown
    is_named = column_names.matching(data, column_names.CANDIDATE + column_names.TEXT)
    if len(texts) == 1 and not is_named and not any(texts[0] in own for own in sided):
        return table.stating(candidate=texts[0])
    return table


JSON = Format(Content, _is_json, _read_json)
TABLE = Format(Table, _is_table, _read_table)

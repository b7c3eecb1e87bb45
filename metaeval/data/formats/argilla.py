"""Argilla 2: for each question, parallel lists of the responses, their users and their status."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import parse_list, split_cell, word
from metaeval.data.formats import common, questions
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.questions import Unread
from metaeval.data.groups import cells_of
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Table, as_text
from metaeval.errors import InputError

_RESPONSES = ".responses"
_INNER_LIST = re.compile(r"""\[(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\[\]'"])*+\]|None""")
# The columns of the nested export, with their names in the flat one.
_FLAT_NAMES = {
    r"responses\.(.+)\.value": r"\1.responses",
    r"responses\.(.+)\.user_id": r"\1.responses.users",
    r"suggestions\.(.+)\.value": r"\1.suggestion",
    r"suggestions\.(.+)\.(score|agent)": r"\1.suggestion.\2",
    r"(?:fields|metadata)\.(.+)": r"\1",
}


def _flattened(table: Table) -> Table:
    if "_server_id" not in table.columns:
        return table
    names = {
        name: flat
        for name in table.columns
        for pattern, template in _FLAT_NAMES.items()
        if (found := re.fullmatch(pattern, name))
        and (flat := found.expand(template)) not in table.columns
    }
    return table.renamed(names)


def _answer_columns(table: Table) -> list[str]:
    named = (name.removesuffix(".users") for name in table.columns if name.endswith(".users"))
    return [name for name in named if name.endswith(_RESPONSES) and name in table.columns]


def _read(table: Table, inputs: Inputs) -> list[Table]:
    """A row for each record and user, and a column for each question."""
    table, options = _flattened(table), inputs.options
    columns = _answer_columns(table)
    fields = {
        name: cells
        for name, cells in table.columns.items()
        if not name.removesuffix(".users").removesuffix(".status").endswith(_RESPONSES)
    }
    names = {}
    for column in columns:
        question = column.removesuffix(_RESPONSES)
        keeps_name = question in fields or column_names.find(column, options.rating)
        names[column] = column if keeps_name else question
    left_out: Counter[str] = Counter()
    lists: Counter[str] = Counter()
    by_record: list[dict[str, dict[str, Cell]]] = [{} for _ in range(len(table))]
    for column, name in names.items():
        for row, by_user in enumerate(by_record):
            for answer, user, status in _responses(table, column, row):
                if status not in ("submitted", ""):
                    left_out[status] += 1
                    continue
                by_user.setdefault(user, {})[name] = as_text(answer or "")
                lists[name] += bool(answer) and isinstance(answer, tuple)
    if not any(f"{column}.status" in table.columns for column in columns):
        _check_submitted(table, list(map(len, by_record)), options)
    by_record = [by_user or {"": {}} for by_user in by_record]
    rows = [pair for by_user in by_record for pair in by_user.items()]
    answers = {name: cells_of(own.get(name, "") for _, own in rows) for name in names.values()}
    table = replace(table, columns=fields, how=f"an Argilla export ({table.how})")
    table = table.take(np.repeat(np.arange(len(table)), list(map(len, by_record))))
    table = table.with_columns(**answers, rater=cells_of(user for user, _ in rows))
    table = common.noting_left_out(table, left_out, "response")
    single = [name for name in answers if not lists[name]]
    table, asked, joint = questions.split_sides(table, single, options, {})
    unread = {(name, Unread.LIST): count for name, count in lists.items() if count}
    return [questions.with_questions(table, asked, options, unread={**unread, **joint})]


def _check_submitted(table: Table, users: list[int], options: ReadOptions) -> None:
    """Without a status for each response, only a completed record's lone one is surely no draft."""
    if "status" not in table.columns or column_names.find("status", options.where):
        return
    statuses = list(map(word, table.columns["status"]))
    for row, count in enumerate(users):
        if count > (statuses[row] == "completed"):
            kept = " ".join(f"--where status={name}" for name in sorted(set(statuses)) if name)
            raise InputError(
                f"{table.places.name(row)}: this Argilla export does not say which responses were "
                "submitted, and which are drafts or discarded. Export with to_datasets() or "
                f"to_list(flatten=True), which do. To count every response, give {kept}."
            )


def _responses(table: Table, column: str, row: int) -> list[tuple[Cell, str, str]]:
    users, statuses = (
        [as_text(one or "") for one in split_cell(table.columns[name][row], None)]
        if name in table.columns
        else []
        for name in (f"{column}.users", f"{column}.status")
    )
    answers, statuses = _answers(table.columns[column][row]), statuses or [""] * len(users)
    if not len(answers) == len(users) == len(statuses):
        raise InputError(
            f"{table[column].place(row)}: the lists of responses, users and statuses differ in "
            "length. Export the file again."
        )
    return list(zip(answers, users, map(word, statuses), strict=True))


def _answers(cell: Cell) -> tuple[Cell, ...]:
    """A CSV has lists of lists as Python or NumPy prints them."""
    if isinstance(cell, tuple) or not cell.startswith("[") or parse_list(cell) is not None:
        return split_cell(cell, None)
    inner = _INNER_LIST.findall(cell[1:-1])
    return tuple(() if one in ("None", "[]") else parse_list(one) or (one,) for one in inner)


FORMAT = Format(Table, lambda table: bool(_answer_columns(_flattened(table))), _read)

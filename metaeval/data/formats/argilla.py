"""Argilla 2: for each question, parallel lists of the responses, their users and their status."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import split_cell, word
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.groups import cells_of
from metaeval.data.table import Cell, Table, as_text
from metaeval.errors import InputError
from metaeval.findings import warning

_RESPONSES = ".responses"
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
    table = _flattened(table)
    left_out: Counter[str] = Counter()
    by_record: list[dict[str, dict[str, Cell]]] = [{} for _ in range(len(table))]
    columns = _answer_columns(table)
    if not any(f"{column}.status" in table.columns for column in columns):
        unmarked = (
            f"{table.name} does not say which responses were submitted, so any drafts and "
            "discarded ones count too. Argilla's to_datasets() and to_list(flatten=True) keep the "
            "status."
        )
        table = table.noting(warning("drafts_unmarked", unmarked))
    for column in columns:
        for row, by_user in enumerate(by_record):
            for answer, user, status in _responses(table, column, row):
                if status in ("submitted", ""):
                    by_user.setdefault(user, {})[column] = answer
                else:
                    left_out[status] += 1
    by_record = [by_user or {"": {}} for by_user in by_record]
    rows = [pair for by_user in by_record for pair in by_user.items()]
    fields = {
        name: cells
        for name, cells in table.columns.items()
        if not name.removesuffix(".users").removesuffix(".status").endswith(_RESPONSES)
    }
    answers = {}
    for column in columns:
        question = column.removesuffix(_RESPONSES)
        keeps_name = question in fields or column_names.find(column, inputs.options.rating)
        answers[column if keeps_name else question] = cells_of(a.get(column, "") for _, a in rows)
    table = replace(table, columns=fields, how=f"an Argilla export ({table.how})")
    table = table.take(np.repeat(np.arange(len(table)), list(map(len, by_record))))
    table = table.with_columns(**answers, rater=cells_of(user for user, _ in rows))
    table = common.noting_left_out(table, left_out, "response")
    return [common.with_questions(table, list(answers), inputs.options)]


def _responses(table: Table, column: str, row: int) -> list[tuple[str, str, str]]:
    answers, users, statuses = (
        [as_text(one or "") for one in split_cell(table.columns[name][row], None)]
        if name in table.columns
        else []
        for name in (column, f"{column}.users", f"{column}.status")
    )
    statuses = statuses or [""] * len(users)
    if len(answers) == 1 and answers[0].startswith("[["):
        answers *= len(users)  # Rankings stay one text in a CSV. They are not read as ratings.
    if not len(answers) == len(users) == len(statuses):
        raise InputError(
            f"{table[column].place(row)}: the lists of responses, users and statuses differ in "
            "length. Export the file again."
        )
    return list(zip(answers, users, map(word, statuses), strict=True))


FORMAT = Format(Table, lambda table: bool(_answer_columns(_flattened(table))), _read)

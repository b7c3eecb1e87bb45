"""A row for each rater and a column for each output, beside a table that lists those columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.column_names import DIMENSION, ID, IMAGE, ITEM, SOURCE
from metaeval.data.groups import cells_of
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table, shown, stack
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import layout as say

_RESPONDENT = ("responseid", "respondent", "respondentid", "id")
_LISTS_COLUMNS = ("column", "surveycolumn")


def split_surveys(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """The surveys and their table of outputs become one table, with a row for each rating."""
    stated = [table for table in tables if table.options(options).survey]
    found = _find_outputs(tables, stated)
    if found is None:
        if stated:
            raise InputError(
                f"{stated[0].name} is a survey, and no other input lists its columns "
                f"({some(stated[0].columns, 8)}). Add a table with a row for each question: its "
                "column's name under `column`, and the output under `candidate`."
            )
        return list(tables)
    outputs, key = found
    names = outputs[key].labels().tolist()
    surveys = [t for t in stated or tables if t is not outputs and t.columns.keys() & set(names)]
    asked = {name for survey in surveys for name in survey.columns}
    seen = set()
    for row, name in enumerate(names):
        if name not in asked or name in seen:
            problem = "is listed twice" if name in seen else f"is no column of {surveys[0].name}"
            raise InputError(f"{outputs[key].place(row)}: {shown(name)} {problem}. Correct it.")
        seen.add(name)
    rated = stack([_ratings(s, outputs, key, options, bool(surveys[1:])) for s in surveys])
    note = say.survey_split([survey.name for survey in surveys], outputs.name, key)
    return [
        rated.noting(*outputs.notes, note),
        *(t for t in tables if t not in (outputs, *surveys)),
    ]


def _find_outputs(tables: Sequence[Table], stated: Sequence[Table]) -> tuple[Table, str] | None:
    """Unless a survey is stated, only an id whose every value names a column shows one."""
    best, most = None, 0 if stated else 1
    for table in tables if tables[1:] else ():
        asked = {name for other in stated or tables if other is not table for name in other.columns}
        for name, cells in table.columns.items() if len(table) <= len(asked) or stated else ():
            is_id = column_names.is_id(name) or column_names.fold(name) in _LISTS_COLUMNS
            listed = len(asked.intersection(table[name].labels()))
            if listed > most and (stated or (is_id and listed == len(cells))):
                best, most = (table, name), listed
    return best


def _ratings(
    survey: Table, outputs: Table, key: str, options: ReadOptions, has_company: bool
) -> Table:
    names = outputs[key].labels()
    asked = np.flatnonzero([name in survey.columns for name in names])
    answers = np.stack([survey.columns[name] for name in names[asked]], axis=1)
    # An output that nobody rated keeps one row.
    kept = answers != ""
    kept[:1] |= ~kept.any(axis=0)
    question, respondent = np.nonzero(kept.T)

    own = survey.options(options)
    raters = column_names.matching(survey.columns, (*column_names.RATER, *_RESPONDENT))
    if rater := own.rater or next(iter(raters), None):
        rater = column_names.require(rater, survey.columns, survey.name)
        who = survey.columns[rater]
    else:
        places = survey.places
        who = cells_of(places.name(r) if has_company else str(r + 1) for r in range(len(survey)))
    has_dimension = options.dimension or column_names.matching(outputs.columns, DIMENSION)
    value = options.rating[0] if len(options.rating) == 1 and not has_dimension else "rating"
    columns = {name: cells[asked[question]] for name, cells in outputs.columns.items()}
    stated: dict[str, object] = {"rater": "rater", "rating": (value,), "repeated_rows": "ratings"}
    if has_dimension and column_names.is_id(key):
        # The questions about one output have different ids.
        columns["survey column"] = columns.pop(key)
    elif not has_dimension and not any(map(_shows_the_item, columns.keys() - {key})):
        stated["item"] = (key,)
    added = {options.rater or "rater": who[respondent], value: answers[respondent, question]}
    if clashes := added.keys() & columns.keys():
        raise InputError(
            f"{outputs.name}: the survey fills the column {min(clashes)!r}. Rename it."
        )
    for name in filter((survey.columns.keys() - {rater, *names}).__contains__, survey.columns):
        is_taken = name in columns or name in added or column_names.is_known(name)
        columns[f"respondent {name}" if is_taken else name] = survey.columns[name][respondent]
    rows = replace(survey, columns={}, stated=stated).take(respondent)
    moved = {name: outputs.places.take(asked[question]) for name in outputs.columns}
    moved[value] = replace(rows.places, columns=names[asked][question])
    return replace(rows, moved=moved).with_columns(**columns, **added)


def _shows_the_item(name: str) -> bool:
    return column_names.fold(name) in ITEM + ID + SOURCE + IMAGE or column_names.is_reference(name)

"""Tables of any shape to a row for each candidate or rating."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import is_number, split_cell, word
from metaeval.data.column_names import DIMENSION, ID, IMAGE, ITEM, SOURCE
from metaeval.data.groups import Cells, cells_of, map_distinct
from metaeval.data.layout.positions import number_rows
from metaeval.data.layout.rater_cells import list_raters
from metaeval.data.layout.row_numbers import refuse_unproven_rows
from metaeval.data.layout.wide import melt_pairs, melt_systems
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table, shown, stack
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.prose import counted, some

# Mechanical Turk's radio buttons, and the votes of Chatbot Arena.
_CHOICE = re.compile(r"(Answer\.[^.]+)\.(.+)|(winner)_(model_a|model_b|tie)")
_TICKED = {"true": True, "1": True, "false": False, "0": False, "": False}
_RESPONDENT = ("responseid", "respondent", "respondentid", "id")
_LISTS_COLUMNS = ("column", "surveycolumn")


def reshape(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """Each step leaves alone a table that does not have its shape."""
    tables = [_explode_nested(table, table.options(options)) for table in tables]
    for table in tables:
        if not len(table) or not table.columns:
            raise InputError(f"{table.name} has no rows. It needs one for each candidate.")
    tables = _fill_down(tables, options)
    tables = [_merge_choices(table, table.options(options)) for table in tables]
    tables = _melt_surveys(tables, options)
    tables = [_explode_item_lists(table, table.options(options)) for table in tables]
    melted = melt_systems(number_rows(tables) if options.by_position else tables, options)
    refuse_unproven_rows(tables, melted, options)
    tables = [melt_pairs(table, table.options(options)) for table in melted]
    if options.by_position and any(table.is_paired for table in tables):
        # A row that stands beside a pair is about that pair.
        tables = [t if t.is_paired else melt_pairs(t, options, is_pair=True) for t in tables]
    return [list_raters(table, table.options(options)) for table in tables]


def _fill_down(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """A spreadsheet often has a system or an item only in the first of its rows."""
    filled = list(tables)
    for wanted in options.fill_down:
        if not any(column_names.find(wanted, table.columns) for table in tables):
            raise column_names.not_found(wanted, tables[0].columns, tables[0].name)
        for at, table in enumerate(filled):
            if name := column_names.find(wanted, table.columns):
                # A blank row, which `by_position` keeps, stays blank.
                is_blank = ~np.logical_or.reduce([table[c].filled() for c in table.columns])
                own = np.arange(len(table))
                rows = np.where(is_blank, own, np.maximum.accumulate(own * table[name].filled()))
                cells = table.columns[name][rows]
                copied = {**table.copied, name: rows}
                filled[at] = replace(table, columns={**table.columns, name: cells}, copied=copied)
    return filled


def _explode_nested(table: Table, options: ReadOptions) -> Table:
    """`responses.model` and `responses.output`, which are lists, become `model` and `output`."""
    candidate = _nested_candidate(table, options)
    if candidate is None:
        return table
    prefix = candidate.rpartition(".")[0] + "."
    sizes = np.fromiter(map(len, table.columns[candidate]), np.int64, len(table))
    named = {column_names.fold(name) for name in column_names.named_columns(options)}
    columns, names, faults = {}, {}, dict(table.faults)
    for name in (name for name in table.columns if name.startswith(prefix)):
        lists = [
            cell or ((),) * size for cell, size in zip(table.columns[name], sizes, strict=True)
        ]
        if any(isinstance(c, str) or len(c) != size for c, size in zip(lists, sizes, strict=True)):
            faults[name] = f"{table.name}: {prefix[:-1]!r} must be a list in every record."
            lists = [("",) * size for size in sizes]
        inner = name.removeprefix(prefix)
        keeps_name = column_names.fold(name) in named or column_names.find(inner, table.columns)
        names[name] = name if keeps_name else inner
        columns[name] = cells_of(v or "" for c in lists for v in c)
    table = replace(table, faults=faults)
    table.refuse_faults([candidate])
    empty = int((sizes == 0).sum())
    rest = f", and {counted(empty, 'record has', 'records have')} none" if empty else ""
    note = notice(
        "entries_are_rows", f"{table.name}: each entry of {prefix[:-1]!r} is a row{rest}."
    )
    return table.spread(np.arange(len(table)).repeat(sizes), columns).renamed(names).noting(note)


def _nested_candidate(table: Table, options: ReadOptions) -> str | None:
    texts = (
        (column_names.fold(options.candidate),)
        if options.candidate
        else column_names.CANDIDATE + column_names.TEXT
    )
    outer = [name for name in table.columns if "." not in name]
    if column_names.matching(outer, texts if options.candidate else column_names.CANDIDATE):
        return None
    if column_names.matching([name.rstrip("1aA") for name in outer], column_names.CANDIDATE):
        return None  # The first of a pair, beside which nested texts are a judge's replies.
    for name in table.columns:
        prefix, _, inner = name.rpartition(".")
        is_text = column_names.fold(inner) in texts or column_names.fold(name) in texts
        is_reference = column_names.is_reference(prefix) or name in options.reference
        if prefix and is_text and not is_reference and not table[name].is_flat:
            return name
    return None


def _merge_choices(table: Table, options: ReadOptions) -> Table:
    """`Answer.rating.1` to `Answer.rating.5` become `Answer.rating`, and are not five raters."""
    named = column_names.named_columns(options)
    questions: dict[str, dict[str, str]] = {}
    for column in table.columns:
        if found := _CHOICE.fullmatch(column):
            questions.setdefault(found[1] or found[3], {})[column] = found[2] or found[4]
    for question, choices in questions.items():
        if len(choices) < 2 or question in table.columns or choices.keys() & named:
            continue
        cells = [map_distinct(lambda c: _TICKED.get(word(c)), table.columns[c]) for c in choices]
        if any(None in set(column) for column in cells):
            continue
        ticked = np.stack(cells).astype(bool)
        if ticked.sum(axis=0).max(initial=0) > 1:
            continue
        answers = np.where(
            ticked.any(axis=0), cells_of(choices.values())[ticked.argmax(axis=0)], ""
        )
        if fault := next(filter(None, map(table.faults.get, choices)), None):
            table = replace(table, faults={**table.faults, question: fault})
        table = table.without(choices).with_columns(**{question: answers})
        note = notice(
            "choices_merged",
            f"{table.name}: the columns {some(map(repr, choices))} were read as the choices of one "
            f"question, {question!r}.",
        )
        table = table.noting(note)
    return table


def _melt_surveys(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """A survey has a row for each rater, and a column for each output that another table lists.

    They become one table, with a row for each rating.
    """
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
    rated = stack([_survey_ratings(s, outputs, key, options, bool(surveys[1:])) for s in surveys])
    rated = replace(rated, lower_is_better=rated.lower_is_better | outputs.lower_is_better)
    note = notice(
        "survey_split",
        f"In {some(survey.name for survey in surveys)} each row was read as a rater, and each "
        f"column that {outputs.name} lists under {key!r} as that output's rating.",
    )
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


def _survey_ratings(
    survey: Table, outputs: Table, key: str, options: ReadOptions, has_company: bool
) -> Table:
    names = outputs[key].labels()
    survey.refuse_faults(names)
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
    faults = {**survey.faults, **outputs.faults}
    rows = replace(survey, columns={}, stated=stated, faults=faults).take(respondent)
    copied = {name: question if name in outputs.columns else respondent for name in columns}
    moved = {name: outputs.places.take(asked[question]) for name in outputs.columns}
    moved[value] = replace(rows.places, columns=names[asked][question])
    return replace(rows, moved=moved, copied=copied).with_columns(**columns, **added)


def _shows_the_item(name: str) -> bool:
    return column_names.fold(name) in ITEM + ID + SOURCE + IMAGE or column_names.is_reference(name)


def _explode_item_lists(table: Table, options: ReadOptions) -> Table:
    """A row is a system, and its cells are lists with a value for each item."""
    is_stated = options.lists == "items"
    if not is_stated and (options.lists or not _has_a_row_a_system(table, options)):
        return table
    split = {
        name: cells_of(split_cell(cell, options.list_separator) for cell in cells)
        for name, cells in table.columns.items()
    }
    lists = {name: cells for name, cells in split.items() if max(map(len, cells)) > 1}
    if len(lists) < (1 if is_stated else 2):
        return table
    for name in () if is_stated else table.columns:
        if all(map(is_number, table.columns[name])):
            raise InputError(
                f"{table.name} has a row for each system, with lists in {some(map(repr, lists))} "
                f"and one number in {name!r}. Say what a list holds: --lists items for a value "
                "for each item, or --lists ratings for the system's ratings."
            )
    lengths = Counter(len(cell) for cells in lists.values() for cell in cells if cell)
    size = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    table = replace(table, faults={**table.faults, **_uneven(table, lists, size)})
    columns = {
        name: cells_of(v or "" for c in cells for v in (c if len(c) == size else [""] * size))
        for name, cells in lists.items()
    }
    if not options.item and not column_names.matching(lists, column_names.ITEM + column_names.ID):
        columns["item"] = np.tile(cells_of(map(str, range(1, size + 1))), len(table))
    table = table.spread(np.arange(len(table)).repeat(size), columns)
    note = notice(
        "lists_over_items",
        f"{table.name}: each list was read as one value for each of {counted(size, 'item')}, in "
        "one order. If it holds several ratings of one candidate, give --lists ratings.",
    )
    return table.stating(lists="items").noting(note)


def _has_a_row_a_system(table: Table, options: ReadOptions) -> bool:
    known = [column_names.fold(options.system)] if options.system else column_names.SYSTEM
    systems = column_names.matching(table.columns, known)
    ids = column_names.matching(table.columns, column_names.ITEM + column_names.SOURCE)
    if not systems or options.list_separator or len(table) < 2:
        return False
    names_items = any(len(split_cell(table.columns[name][0], None)) < 2 for name in ids)
    return not names_items and len(set(table.columns[systems[0]])) == len(table)


def _uneven(table: Table, lists: dict[str, Cells], size: int) -> dict[str, str]:
    """Lists are matched by position, so one that lacks a value would shift all the later ones."""
    faults: dict[str, str] = {}
    for name, cells in lists.items():
        for row, cell in enumerate(cells):
            if len(cell) not in (0, size) and name not in faults:
                faults[name] = (
                    f"{table[name].place(row)}: this list has {counted(len(cell), 'value')}, and "
                    f"another has {size:,}. Write null for a missing item or, if a list holds "
                    "several ratings of one candidate, give --lists ratings."
                )
    return faults

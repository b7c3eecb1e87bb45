"""Cells such as `{"ann": 4, "bo": 3}` to a list of ratings, beside a list of their raters."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain

from metaeval.data import column_names
from metaeval.data.cells import is_missing, is_number, is_rating_word, split_cell, vote
from metaeval.data.column_names import fold
from metaeval.data.groups import cells_of, constant, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.read.values import scalar_text
from metaeval.data.table import Cell, Locations, Table
from metaeval.findings import notice
from metaeval.prose import some

_RATED = column_names.RATING + column_names.QUALITY + column_names.PREFERENCE
_SUMMARIES = ("mean", "average", "avg", "median", "std", "sd", "min", "max", "count", "n", "value")

_ByRater = dict[str, Cell]


def list_raters(table: Table, options: ReadOptions) -> Table:
    if options.rater is not None or column_names.matching(table.columns, column_names.RATER):
        return table
    found = dict(_columns_by_rater(table, options))
    if not found:
        return table
    inner = [c for c in table.columns if any(c.startswith(f"{name}.") for name in found)]
    table.refuse_faults(inner)
    note = notice(
        "raters_in_cells",
        f"{table.name}: the keys in {some(map(repr, found))} were read as raters.",
    )
    # A message names the object's keys as the place of a rating.
    moved = {name: _places_of_keys(table, name) for name in found}
    # The lists of a row run over the same raters, so a plain rating needs a place in them too.
    for name in filter(None, (column_names.find(name, table.columns) for name in options.rating)):
        if name not in found:
            found[name] = [{"": cell} if cell else {} for cell in table.columns[name]]
    raters = [tuple(dict.fromkeys(chain(*row))) for row in zip(*found.values(), strict=True)]
    columns = {
        name: cells_of(
            tuple(grades.get(rater, ()) for rater in own)
            for grades, own in zip(cells, raters, strict=True)
        )
        for name, cells in found.items()
    }
    listed = table.without(inner).with_columns(**columns, rater=cells_of(raters)).noting(note)
    copied = {name: codes for name in found for c, codes in table.copied.items() if _in(c, name)}
    listed = replace(listed, copied={**table.copied, **copied}, moved={**table.moved, **moved})
    if (shared := table.shared_by_pairs) is None:
        return listed
    votes = {name for name in found if any(_in(column, name) for column in shared)}
    return replace(listed, shared_by_pairs=(shared | votes) - set(inner))


def _places_of_keys(table: Table, name: str) -> Locations:
    places = table[name].places if name in table.columns else table.places
    outer = constant(name, len(table)) if places.columns is None else places.columns
    return replace(places, columns=outer + ".*")


def _in(column: str, outer: str) -> bool:
    return f"{column}.".startswith(f"{outer}.")


def _columns_by_rater(table: Table, options: ReadOptions) -> Iterator[tuple[str, list[_ByRater]]]:
    """A column that `rating` names is one dimension, so its keys are raters.

    In any other the keys may be dimensions, unless no cell has them all.
    """
    wanted = set(map(fold, options.rating)) or _RATED
    outer = (accumulate(name.split("."), "{}.{}".format) for name in table.columns)
    for name in dict.fromkeys(name for name in chain(*outer) if fold(name) in wanted):
        cells = _objects(table, name)
        keys = set(chain(*cells))
        if not keys or not all(_may_be_a_rater(key, options) for key in keys):
            continue
        if options.rating or max(map(len, cells)) < len(keys):
            yield name, cells


def _may_be_a_rater(key: str, options: ReadOptions) -> bool:
    """Keys that are steps of a scale count its ratings, and known names are fields of one."""
    is_step = is_number(key) or is_rating_word(key, options.scale) or vote(key) is not None
    last = key.rpartition(".")[2]
    is_field = column_names.is_known(last) and not column_names.NUMBERED_RATER.fullmatch(fold(last))
    return not (is_step or is_field or fold(key) in _SUMMARIES)


def _objects(table: Table, name: str) -> list[_ByRater]:
    """Each row's object, from nested JSON's columns or from text. Empty unless all are flat."""
    inner = {c.removeprefix(f"{name}."): c for c in table.columns if c.startswith(f"{name}.")}
    own = table.columns.get(name, cells_of(()))
    if not all(is_missing(cell) or cell[:1] == "{" for cell in dict.fromkeys(own)):
        return []
    if inner:
        rows = zip(*(table.columns[column] for column in inner.values()), strict=True)
        found = [{key: c for key, c in zip(inner, row, strict=True) if c} for row in rows]
    else:
        found = map_distinct(_parsed, own).tolist()
    is_flat = None not in found and all(
        split_cell(cell, None) == (cell,) for row in found for cell in row.values()
    )
    return found if is_flat else []


def _parsed(text: str) -> _ByRater | None:
    """An object as JSON or Python writes it."""
    if is_missing(text):
        return {}
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, RecursionError):
            grades = {scalar_text(key): scalar_text(value) for key, value in parse(text).items()}
            return {key: grade for key, grade in grades.items() if grade}
    return None

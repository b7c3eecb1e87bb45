"""Values of any type, nested or not, to columns of cells."""

import datetime
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from metaeval.data.cells import without_surrogates
from metaeval.data.groups import Cells, cells_of, constant
from metaeval.data.table import Cell, are_numbers, as_json
from metaeval.errors import InputError

_SEQUENCES = (list, tuple, np.ndarray)


def scalar_text(value: object) -> str:
    """A single value as text. A float keeps every digit, and a whole one is written whole."""
    if isinstance(value, str):
        return str(value) if value.isascii() else without_surrogates(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        number = float(value)
        return "" if math.isnan(number) else repr(number).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


class _ColumnBuilder:
    """Gathers a column piece by piece, and keeps one copy of each distinct cell."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, Cells]] = []
        self._distinct: dict[Cell, Cell] = {}
        self.end = 0

    def extend(self, cells: Sequence[Cell], start: int) -> None:
        self._pieces.append((start, cells_of(map(self._distinct.setdefault, cells, cells))))
        self.end = start + len(cells)

    def finish(self, size: int) -> Cells:
        """Rows that no piece reached are empty."""
        column = constant("", size)
        for start, cells in self._pieces:
            column[start : start + len(cells)] = cells
        self._pieces, self._distinct = [], {}
        return column


class Columns:
    """Gathers values by column. Objects, and lists of them, become columns named `outer.inner`.

    pandas.json_normalize does not enter lists, and Arrow refuses a column of texts and lists.
    """

    def __init__(self, place: str, max_nesting: int) -> None:
        self._place = place
        self._max_nesting = max_nesting
        self._builders: dict[str, _ColumnBuilder] = defaultdict(_ColumnBuilder)
        self._texts: dict[str, str] = {}
        self.faults: dict[str, str] = {}

    def add_records(self, records: Sequence[Mapping[str, Any]], start: int) -> None:
        for key in dict.fromkeys(chain.from_iterable(records)):
            self.add(key, [record.get(key) for record in records], start)

    def add(self, name: str, values: Sequence[Any], start: int) -> None:
        for inner, cells in self._flatten(name, values, 1):
            column = column_name(inner)
            if self._builders[column].end > start:
                self.faults[column] = f"{self._place} has two columns named {column!r}. Rename one."
            else:
                self._builders[column].extend(cells, start)

    def finish(self, size: int) -> dict[str, Cells]:
        columns = {name: builder.finish(size) for name, builder in self._builders.items()}
        outer = {name.rpartition(".")[0] for name in columns}
        return {name: cells for name, cells in columns.items() if name not in outer or any(cells)}

    def _flatten(
        self, name: str, values: Sequence[Any], depth: int
    ) -> Iterator[tuple[str, Sequence[Cell]]]:
        types = set(map(type, values))
        if types <= {str} and _is_whole(values):
            yield name, values
            return
        self._check(name, depth)
        listed = list(chain.from_iterable(values)) if types == {list} else [None]
        if set(map(type, listed)) <= {str} and _is_whole(listed):
            share = self._texts.setdefault
            yield name, [tuple(map(share, value, value)) for value in values]
            return
        if not any(issubclass(kind, (dict, *_SEQUENCES)) for kind in types):
            yield name, list(map(scalar_text, values))
            return
        objects = [_objects_in(value) for value in values]
        yield (
            name,
            [self._own_cell(name, *pair, depth) for pair in zip(values, objects, strict=True)],
        )
        for key in dict.fromkeys(key for found in objects for one in found for key in one):
            inner = [
                value.get(key) if isinstance(value, dict) else [o.get(key) for o in found] or None
                for value, found in zip(values, objects, strict=True)
            ]
            yield from self._flatten(f"{name}.{key}", inner, depth + 1)

    def _own_cell(self, name: str, value: Any, objects: list[dict[Any, Any]], depth: int) -> Cell:
        """What is left under the outer name. Probabilities by label are of use only whole."""
        if not objects:
            return self._cell(name, value, depth) or ""
        texts = {k: scalar_text(v) for k, v in value.items()} if isinstance(value, dict) else {}
        if not texts or not are_numbers(texts.values()):
            return ""
        pairs = (
            f"{json.dumps(scalar_text(k), ensure_ascii=False)}: {as_json(v)}"
            for k, v in texts.items()
        )
        return "{" + ", ".join(pairs) + "}"

    def _cell(self, name: str, value: Any, depth: int) -> Cell:
        if not _is_sequence(value):
            text = scalar_text(value)
            return self._texts.setdefault(text, text) if text or isinstance(value, str) else ()
        self._check(name, depth)
        return tuple([self._cell(name, inner, depth + 1) for inner in value])

    def _check(self, name: str, depth: int) -> None:
        if depth > self._max_nesting:
            raise too_deep(f"{self._place}, column {name.partition('.')[0]!r}", self._max_nesting)


def _is_whole(texts: Sequence[Any]) -> bool:
    """Whether no text holds half a character."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return False
    return True


def column_name(text: str) -> str:
    """A header on one line, as messages and options need it."""
    return " ".join(without_surrogates(text).lstrip("\ufeff").split())


def _is_sequence(value: object) -> bool:
    return isinstance(value, _SEQUENCES) and getattr(value, "ndim", 1) > 0


def _objects_in(value: Any) -> list[dict[Any, Any]]:
    if isinstance(value, dict):
        return [value]
    if _is_sequence(value) and all(isinstance(inner, dict) for inner in value):
        return list(value)
    return []


def too_deep(place: str, limit: int) -> InputError:
    return InputError(
        f"{place}: values are nested more than {limit} levels deep. "
        "Raise the limit with --max-nesting."
    )

"""What a schema is, and the columns that many tables share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd

from metaeval.errors import suggest

# A sentence is text whose cells keep their `Note`, so that logic can read its code.
Type = Literal["bool", "int", "float", "text", "sentence"]
# What a column takes from the input's cells. `hide_text` empties "text" and renames the others.
Quotes = Literal["text", "item", "system", "rater", "dimension", "slice", "label", "study"]


@dataclass(frozen=True)
class Column:
    """`kind_in` names the column that says, row by row, what kind of name this one holds."""

    type: Type
    name: str
    meaning: str
    quotes: Quotes | None = None
    kind_in: str = ""

    def typed(self, cells: "list[Any] | pd.Series[Any]") -> Any:
        """A missing cell is NaN, False or "". Whole numbers with a gap among them stay floats."""
        if self.type == "text" and isinstance(cells, pd.Series) and cells.dtype == "str":
            return (cells.fillna("") if cells.hasnans else cells).array
        if self.type in ("int", "float"):
            numbers = np.asarray(cells, dtype=float)
            is_whole = self.type == "int" and np.isfinite(numbers).all()
            return numbers.astype(np.int64) if is_whole else numbers
        values = np.array(cells, dtype=object)
        values[pd.isna(values)] = ""
        if self.type == "bool":
            return values.astype(bool)
        return pd.Series(values, dtype=object if self.type == "sentence" else str)


flag, count, number = partial(Column, "bool"), partial(Column, "int"), partial(Column, "float")
text, sentence = partial(Column, "text"), partial(Column, "sentence")

SCHEMAS: dict[str, "Schema"] = {}


class Schema:
    """One table. As a class attribute it is this schema, and on an instance it is the table.

    `row` says what one row is. `others` describes further columns that the study itself names.
    """

    name: str

    def __init__(self, row: str, *columns: Column, others: str = "") -> None:
        self.row, self.others = row, others
        self.columns = {column.name: column for column in columns}

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, SCHEMAS[name] = name, self

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> pd.DataFrame: ...
    def __get__(self, instance: Any, owner: type) -> Self | pd.DataFrame:
        if instance is None:
            return self
        if self.name not in instance.tables:
            raise AttributeError(f"This study made no table {self.name!r}.")
        table: pd.DataFrame = instance.tables[self.name]
        return table

    def frame(self, rows: Iterable[Mapping[str, object]] | pd.DataFrame = ()) -> pd.DataFrame:
        """The rows as a table. A column that the schema lacks is a mistake."""
        if isinstance(rows, pd.DataFrame):
            table = self.completed(rows)
        else:
            rows = list(rows)
            names = dict.fromkeys(chain.from_iterable(rows))
            cells = {name: [row.get(name) for row in rows] for name in names}
            table = self._built(cells, len(rows))
        for name in () if self.others else table.columns[len(self.columns) :]:
            raise KeyError(f"{self.name} has no column {name!r}. {suggest(name, self.columns)}")
        return table

    def completed(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with every column, in order and of its type, and then any others it has."""
        return self._built(dict(table.reset_index(drop=True).items()), len(table))

    def _built(self, cells: dict[Any, Any], size: int) -> pd.DataFrame:
        known = {
            name: column.typed(cells.pop(name) if name in cells else [None] * size)
            for name, column in self.columns.items()
        }
        return pd.DataFrame(known | cells)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows. Several times faster than `to_dict`, which matters with many of them."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(dtype=object).tolist()]


def schema_of(name: str) -> Schema:
    if name not in SCHEMAS:
        raise KeyError(f"There is no table {name!r}. {suggest(name, SCHEMAS)}")
    return SCHEMAS[name]


DIMENSION = text("dimension", "the quality that was rated", "dimension")
METRIC = text("metric", "the metric's label")
METRIC_PAIR = text("metric_a", "the first metric"), text("metric_b", "the second metric")
ROW = count("row", "the output's first position in the input, from 0")
OUTPUT = count("output", "the output's number, which is the same in every table")
ITEM = text("item", "the item's id", "item")
SYSTEM = text("system", "the system's name", "system")
SLICE = text("by", "what the data was cut by"), text("slice", "its name", "slice", kind_in="by")
LEVEL = text("level", "where agreement is taken")
STATISTIC = LEVEL, text("coefficient", "how agreement is measured")
POOL = text("pool", "how an output's ratings were combined")
INTERVAL = number("low", "the interval's lower end"), number("high", "the interval's upper end")
ESTIMATE = number("estimate", "the agreement; higher is better"), *INTERVAL
N = count("n", "the rows, groups or systems that the figure rests on")
SE = number("se", "the bootstrap standard error")
P_ADJUSTED = number("p_adjusted", "the p-value, corrected for the number of tests")
P_VALUES = number("p", "the p-value of this test alone"), P_ADJUSTED
FLAGGED = flag("flagged", "large enough to matter, and significant after correction")
NOTE = sentence("note", "why a number is empty, or what else to know about the row")

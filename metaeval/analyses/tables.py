"""Typed rows. A subclass of `Row` is a table: its CSV file, its attribute and its page of docs.

    class Plan(Row, table="plans"):
        '''the items that would separate two metrics'''     what one row is

        dimension: Dimension
        items: Annotated[int, "the items now"]               a column, with its meaning
        note: Note = None

A column is a bool, an int, a float, a str or a `Finding`. `hide_text` keeps a column of text only
if it is marked `SAFE`, puts pseudonyms in one that is marked `Names`, and empties any other.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    dataclass_transform,
    get_args,
    get_type_hints,
)

import numpy as np
import pandas as pd

from metaeval.findings import Finding, Kind
from metaeval.stats.names import Coefficient, Level

ColumnType = Literal["bool", "int", "float", "text", "finding"]
_TYPES: dict[object, ColumnType] = {bool: "bool", int: "int", float: "float", Finding: "finding"}

# Marks text that metaeval or the study's options gave, and no cell of the input.
SAFE = object()


@dataclass(frozen=True)
class Names:
    """Marks a column of names from the input. `kind_in` is the column that says what they name."""

    kind: Kind
    kind_in: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    meaning: str
    is_safe: bool
    names: Names | None

    @classmethod
    def of(cls, name: str, annotation: object) -> Self:
        hint, meaning, *marks = get_args(annotation)
        kinds = [_TYPES[each] for each in (hint, *get_args(hint)) if each in _TYPES]
        kind = kinds[0] if kinds else "text"
        names = next((each for each in marks if isinstance(each, Names)), None)
        return cls(name, kind, meaning, kind in ("bool", "int", "float") or SAFE in marks, names)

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
        return pd.Series(values, dtype=object if self.type == "finding" else str)

    def values(self, cells: "pd.Series[Any]") -> list[Any]:
        """The reverse of `typed`: a missing count or finding is None."""
        values = cells.tolist()
        if self.type == "int":
            return [int(value) if value == value else None for value in values]
        return [value or None for value in values] if self.type == "finding" else values


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Dataclasses(type):
    def __init__(cls, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments)
        dataclass(kw_only=True, frozen=True, repr=False, eq=False)(cls)  # type: ignore[arg-type]


class Row(metaclass=_Dataclasses):
    """others: what the further columns hold, if the study itself names some."""

    table: ClassVar[str]
    others: ClassVar[str]
    columns: ClassVar[dict[str, Column]]

    def __init_subclass__(cls, table: str = "", others: str = "") -> None:
        hints = get_type_hints(cls, include_extras=True).items()
        cls.table, cls.others = table, others
        cls.columns = {n: Column.of(n, hint) for n, hint in hints if n not in Row.__annotations__}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    @classmethod
    def frame(cls, rows: Iterable[Self] = ()) -> pd.DataFrame:
        rows = list(rows)
        return pd.DataFrame(
            {n: c.typed(list(map(attrgetter(n), rows))) for n, c in cls.columns.items()}
        )

    @classmethod
    def conformed(cls, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with every column, in order and of its type, and then any others it has."""
        cells = dict(frame.reset_index(drop=True).items())
        known = {
            name: column.typed(cells.pop(name) if name in cells else [None] * len(frame))
            for name, column in cls.columns.items()
        }
        return pd.DataFrame(known | cells)

    @classmethod
    def read(cls, frame: pd.DataFrame) -> list[Self]:
        cells = [column.values(frame[name]) for name, column in cls.columns.items()]
        return [cls(**dict(zip(cls.columns, row, strict=True))) for row in zip(*cells, strict=True)]


class TestedRow(Row):
    """A row of the diagnosis whose p is corrected over all such rows of its metric.

    It is made with `flagged` true where its effect is large enough to matter.
    """

    if TYPE_CHECKING:  # Each table declares these among its own columns.
        metric: str
        p: float
        p_adjusted: float
        flagged: bool

    def adjusted(self, p_adjusted: float, alpha: float) -> Self:
        return replace(self, p_adjusted=p_adjusted, flagged=self.flagged and p_adjusted < alpha)


# The columns that many tables share.
Dimension = Annotated[str, "the quality that was rated", Names("dimension")]
MetricLabel = Annotated[str, "the metric's label", SAFE]
FirstMetric = Annotated[str, "the first metric", SAFE]
SecondMetric = Annotated[str, "the second metric", SAFE]
InputRow = Annotated[int, "the output's first position in the input, from 0"]
OutputNumber = Annotated[int, "the output's number, which is the same in every table"]
Item = Annotated[str, "the item's id", Names("item")]
System = Annotated[str, "the system's name", Names("system")]
SlicedBy = Annotated[str, "what the data was cut by", SAFE]
SliceName = Annotated[str, "its name", Names("slice", kind_in="by")]
LevelName = Annotated[Level, "where agreement is taken", SAFE]
CoefficientName = Annotated[Coefficient, "how agreement is measured", SAFE]
PoolName = Annotated[str, "how an output's ratings were combined", SAFE]
Estimate = Annotated[float, "the agreement; higher is better"]
Low = Annotated[float, "the interval's lower end"]
High = Annotated[float, "the interval's upper end"]
Size = Annotated[int, "the rows, groups or systems that the figure rests on"]
StandardError = Annotated[float, "the bootstrap standard error"]
P = Annotated[float, "the p-value of this test alone"]
AdjustedP = Annotated[float, "the p-value, corrected for the number of tests"]
Flagged = Annotated[bool, "large enough to matter, and significant after correction"]
Note = Annotated[Finding | None, "why a number is empty, or what else to know about the row"]


def by_dimension(table: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Each dimension's rows and, under None, what any other dimension gets."""
    if "dimension" not in table:
        return {None: table}
    # Small tables of Python strings are several times quicker to filter than those of Arrow's.
    texts = [name for name, dtype in table.dtypes.items() if dtype == "str"]
    table = table.astype(dict.fromkeys(texts, object)).copy()
    return {None: table.iloc[:0], **dict(list(table.groupby("dimension", sort=False)))}

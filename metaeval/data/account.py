"""What became of each cell of ratings: it is one rating or vote, or is left out for a reason."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.data.cells import are_plain, split_cell
from metaeval.data.groups import Cells, firsts, group, map_distinct
from metaeval.data.table import Cell, Column, Table
from metaeval.errors import InputError
from metaeval.prose import counted

# A file, and a column as that file names it.
Origin = tuple[str, str]


class RatingExamples(NamedTuple):
    """The first of each distinct cell of a column, on each dimension, and what it was read as."""

    column: Column
    dimensions: Cells
    values: Floats


@dataclass(frozen=True, eq=False)
class Account:
    """read: how many cells each column has filled. Each value of a list is a cell.

    left_out: by reason, which reads on from a number.
    shared: further ratings, where a file rates a text that several candidates have.
    ranked: the votes that rankings imply, which have no cell of their own.
    """

    read: Counter[Origin] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    shared: int = 0
    ranked: int = 0
    examples: tuple[RatingExamples, ...] = ()

    def __add__(self, other: "Account") -> "Account":
        return Account(
            self.read + other.read,
            self.left_out + other.left_out,
            self.shared + other.shared,
            self.ranked + other.ranked,
            self.examples + other.examples,
        )

    @property
    def kept(self) -> int:
        return self.read.total() + self.shared + self.ranked - self.left_out.total()

    def leaving_out(self, reason: str, count: int) -> "Account":
        return self + Account(left_out=Counter({reason: count}))

    def cells_on(self, dimension: str) -> Iterator[tuple[Column, Floats]]:
        for column, dimensions, values in self.examples:
            at = np.flatnonzero(dimensions == dimension)
            yield column.take(at), values[at]

    def require_kept(self, count: int, place: str) -> None:
        """count: the ratings, labels and votes that there are."""
        if count != self.kept:
            raise InputError(
                f"{place}: {counted(self.read.total(), 'cell')} of ratings, less "
                f"{self.left_out.total():,} left out, became {counted(count, 'rating')}. Give each "
                "rating a row, and name its ids with --item, --system and --rater."
            )

    def checked_against(self, tables: Sequence[Table], separator: str | None) -> "Account":
        """Compare with the tables as they were read: reshaping may copy or lose a cell.

        A column that reshaping made or renamed is not among them, and has its own cells.
        """
        names, in_files = {name for _, name in self.read}, Counter[Origin]()
        for table in tables:
            for name in table.columns.keys() & (names | table.moved.keys()):
                in_files += count_by_origin(table[name], count_cells(table, name, separator))
        account = self
        for origin in (origin for origin in self.read if origin in in_files):
            if (lost := in_files[origin] - self.read[origin]) < 0:
                raise InputError(
                    f"{origin[0]}, column {origin[1]!r}: {counted(in_files[origin], 'cell')} would "
                    f"become {self.read[origin]:,} ratings, since a row holds several candidates "
                    "and this column belongs to none of them. Name a column that does with "
                    '--rating, or read no ratings with --rating "".'
                )
            read = account.read + Counter({origin: lost})
            account = replace(account, read=read).leaving_out("in no candidate's row", lost)
        return account


def count_cells(table: Table, name: str, separator: str | None) -> Ints:
    """How many values each row has in a column. What a pair shares counts in the row of A."""

    def size(cell: Cell) -> int:
        values = split_cell(cell, separator)
        return 1 if values == (cell,) else sum(map(size, values))

    cells = table.columns[name]
    if not separator and are_plain(cells):
        sizes = (cells != "").astype(np.int64)
    else:
        sizes = map_distinct(size, cells).astype(np.int64)
    if name in (table.shared_by_pairs or ()):
        sizes[1::2] = 0
    return sizes


def count_by_origin(column: Column, sizes: Ints) -> Counter[Origin]:
    places, counts = column.places, Counter[Origin]()
    codes = places.codes if places.columns is None else group(places.codes, places.columns)
    totals = np.bincount(codes, sizes)
    for row in firsts(codes).tolist():
        name = column.name if places.columns is None else places.columns[row] or column.name
        counts[places.files[places.codes[row]].name, name] += int(totals[codes[row]])
    return +counts

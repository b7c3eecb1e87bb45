"""A table's rows, tied to the candidates that they speak of."""

from dataclasses import dataclass, replace

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data.assembly.roles import Roles
from metaeval.data.groups import constant, firsts
from metaeval.data.table import Column, Table, shown


@dataclass(frozen=True, eq=False)
class Link:
    """Row `rows[i]` of the table belongs to candidate `candidates[i]`. Both may repeat.

    keys: the columns by which the table was joined to the one that holds the candidates.
    """

    table: Table
    roles: Roles
    rows: Ints
    candidates: Ints
    keys: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return self.table[name].take(self.rows)

    def where(self, kept: Bools) -> "Link":
        return replace(self, rows=self.rows[kept], candidates=self.candidates[kept])

    @property
    def repeats(self) -> bool:
        """Whether any candidate has several rows."""
        return bool(np.bincount(self.candidates).max(initial=0) > 1)

    def single(self, name: str, size: int) -> tuple[Column, str | None]:
        """A column with one cell per candidate and, if a candidate's rows differ in it, where."""
        column = self[name]
        chosen = np.arange(len(self.rows))
        conflict = None
        if self.repeats:
            labels = column.labels()
            filled = np.flatnonzero(labels != "")
            chosen = filled[firsts(self.candidates[filled])]
            owner = np.zeros(size, np.int64)
            owner[self.candidates[chosen]] = chosen
            leading = owner[self.candidates[filled]]
            if len(differing := np.flatnonzero(labels[filled] != labels[leading])):
                first, second = leading[differing[0]], filled[differing[0]]
                conflict = (
                    f"{column.place(second)}: {shown(labels[second])} differs from "
                    f"{shown(labels[first])}, which {column.places.name(first)} gives for the "
                    "same candidate. Make them agree, or tell the candidates apart with --item "
                    "and --system."
                )
        rows = np.zeros(size, np.int64)
        rows[self.candidates] = self.rows
        rows[self.candidates[chosen]] = self.rows[chosen]
        cells = constant("", size)
        cells[self.candidates[chosen]] = column.cells[chosen]
        return Column(name, cells, self.table.places.take(rows)), conflict

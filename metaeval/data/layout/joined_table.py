"""A table's rows, each with the candidate that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data.decisions import Roles, TableLayout
from metaeval.data.groups import Disagreement, constant, disagreement, firsts, group, has_repeats
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, Table, as_text, shown
from metaeval.findings import Kind


@dataclass(frozen=True, eq=False)
class JoinedTable:
    """Row `rows[i]` of the table belongs to candidate `candidates[i]`. Both may repeat.

    The table itself stays whole: a row that is not among `rows` fits no candidate, or was filtered.
    size: how many candidates the input has, with or without a row here.
    """

    table: Table
    layout: TableLayout
    options: ReadOptions
    rows: Ints
    candidates: Ints
    size: int

    def __getitem__(self, name: str) -> Column:
        return self.table[name].take(self.rows)

    def where(self, kept: Bools) -> "JoinedTable":
        return replace(self, rows=self.rows[kept], candidates=self.candidates[kept])

    def among(self, kept: Bools) -> "JoinedTable":
        """The rows of the marked candidates, which are numbered anew."""
        rest = self.where(kept[self.candidates])
        return replace(
            rest, candidates=(np.cumsum(kept) - 1)[rest.candidates], size=int(kept.sum())
        )

    def place(self, at: int) -> str:
        return self.table.places.name(self.rows[at])

    @property
    def roles(self) -> Roles:
        return self.layout.roles

    def deciding(self, **decisions: Any) -> "JoinedTable":
        return replace(self, layout=replace(self.layout, **decisions))

    def kind(self, column: str) -> Kind:
        """What a column's cells are, for a finding that quotes them."""
        roles = self.roles
        kinds: dict[str | None, Kind] = {
            roles.system: "system",
            roles.rater: "rater",
            roles.dimension: "dimension",
        }
        if column in (*roles.item, roles.id):
            return "item"
        return "text" if column in (roles.candidate, *roles.inputs) else kinds.get(column, "slice")

    @property
    def repeats(self) -> bool:
        """Whether any candidate has several rows."""
        return has_repeats(self.candidates)

    def disagreement(self, names: Sequence[str], codes: Ints) -> Disagreement:
        """How rows with one code differ in some columns. A row that is empty there does not."""
        if not names or not has_repeats(codes):
            return Disagreement(0, 0)
        labels = [self[name].labels() for name in names]
        at = np.flatnonzero(np.logical_or.reduce([cells != "" for cells in labels]))
        found = disagreement(codes[at], group(*labels)[at])
        return replace(found, earlier=at[found.earlier], row=at[found.row]) if len(at) else found

    def per_candidate(self, name: str) -> tuple[Column, str | None]:
        """A column with one cell per candidate and, if a candidate's rows differ in it, where."""
        column = self[name]
        chosen = np.arange(len(self.rows))
        conflict = self.table.faults.get(name)
        if self.repeats and not conflict:
            filled = np.flatnonzero(column.filled())
            chosen = filled[firsts(self.candidates[filled])]
            if (found := self.disagreement([name], self.candidates)).groups:
                later, earlier = where_they_differ(*column.cells[[found.row, found.earlier]])
                conflict = (
                    f"{column.place(found.row)}: {later} differs from {earlier}, which "
                    f"{self.place(found.earlier)} gives for the same candidate. Make them agree, "
                    "or tell the candidates apart with --item and --system."
                )
        rows = np.zeros(self.size, np.int64)
        rows[self.candidates] = self.rows
        rows[self.candidates[chosen]] = self.rows[chosen]
        cells = constant("", self.size)
        cells[self.candidates[chosen]] = column.cells[chosen]
        return Column(name, cells, self.table[name].places.take(rows)), conflict


def where_they_differ(*cells: Cell) -> list[str]:
    """Long texts may be alike for all the length that a message quotes."""
    texts = list(map(as_text, cells))
    alike = sum(takewhile(bool, map(str.__eq__, *texts)))
    return [shown(text if alike < 35 else f"...{text[alike - 15 :]}") for text in texts]


def some_of(examples: Sequence[str], count: int) -> str:
    """The examples, and how many more of `count` there are."""
    rest = f" and {count - len(examples):,} more" if count > len(examples) else ""
    return ", ".join(examples) + rest

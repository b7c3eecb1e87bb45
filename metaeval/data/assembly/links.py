"""A table's rows, tied to the candidates that they speak of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data import column_names
from metaeval.data.decisions import Roles, TableLayout
from metaeval.data.groups import Disagreement, constant, disagreement, firsts, group, has_repeats
from metaeval.data.layout.filter import filters_of
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, Table, as_text, shown
from metaeval.errors import InputError


@dataclass(frozen=True, eq=False)
class Link:
    """Row `rows[i]` of the table belongs to candidate `candidates[i]`. Both may repeat."""

    table: Table
    layout: TableLayout
    options: ReadOptions
    rows: Ints
    candidates: Ints

    def __getitem__(self, name: str) -> Column:
        return self.table[name].take(self.rows)

    def where(self, kept: Bools) -> "Link":
        return replace(self, rows=self.rows[kept], candidates=self.candidates[kept])

    def place(self, at: int) -> str:
        return self.table.places.name(self.rows[at])

    @property
    def roles(self) -> Roles:
        return self.layout.roles

    @property
    def size(self) -> int:
        """How many candidates there are, if this is their table."""
        return int(self.candidates.max()) + 1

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

    def single(self, name: str, size: int) -> tuple[Column, str | None]:
        """A column with one cell per candidate and, if a candidate's rows differ in it, where."""
        column = self[name]
        chosen = np.arange(len(self.rows))
        conflict = None
        if self.repeats:
            filled = np.flatnonzero(column.filled())
            chosen = filled[firsts(self.candidates[filled])]
            if (found := self.disagreement([name], self.candidates)).groups:
                later, earlier = _where_they_differ(*column.cells[[found.row, found.earlier]])
                conflict = (
                    f"{column.place(found.row)}: {later} differs from {earlier}, which "
                    f"{self.place(found.earlier)} gives for the same candidate. Make them agree, "
                    "or tell the candidates apart with --item and --system."
                )
        rows = np.zeros(size, np.int64)
        rows[self.candidates] = self.rows
        rows[self.candidates[chosen]] = self.rows[chosen]
        cells = constant("", size)
        cells[self.candidates[chosen]] = column.cells[chosen]
        return Column(name, cells, self.table[name].places.take(rows)), conflict


def filter_links(links: Sequence[Link], options: ReadOptions, notes: list[str]) -> list[Link]:
    """Drop rows, and with them each candidate that has none left in the filtered table."""
    links = list(links)
    for rule in filters_of(options):
        columns = [_column(link, rule.column) for link in links]
        if not any(columns):
            everywhere = dict.fromkeys(name for link in links for name in link.table.columns)
            column_names.require(
                rule.column, everywhere, " + ".join(link.table.name for link in links)
            )
        at, name = next((at, name) for at, name in enumerate(columns) if name)
        link = links[at]
        rule.check(link.table[name].labels())
        kept = rule.kept(link[name].labels())
        notes.append(rule.outcome(kept, "row"))
        stays = np.full(links[0].size, not rule.keeps)
        stays[link.candidates[~kept]] = False
        stays[link.candidates[kept]] = True
        links[at] = link.where(kept)
        renumbered = np.cumsum(stays) - 1
        links = [link.where(stays[link.candidates]) for link in links]
        links = [replace(link, candidates=renumbered[link.candidates]) for link in links]
        if not len(links[0].rows):
            raise InputError(f"{rule} leaves no candidate. Loosen the filters.")
    return links


def _column(link: Link, name: str) -> str | None:
    """A filter names a column, or the role that it plays."""
    by_role = link.roles.by_role().get(name, ())
    return column_names.find(name, link.table.columns) or (
        by_role[0] if len(by_role) == 1 else None
    )


def _where_they_differ(*cells: Cell) -> list[str]:
    """Long texts may be alike for all the length that a message quotes."""
    texts = list(map(as_text, cells))
    alike = sum(takewhile(bool, map(str.__eq__, *texts)))
    return [shown(text if alike < 35 else f"...{text[alike - 15 :]}") for text in texts]

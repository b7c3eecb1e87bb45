"""What every reader returns: cells as text, each of which knows where it came from."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import TypeAlias, TypeVar
from unicodedata import normalize

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data.groups import Cells, cells_of, constant, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.prose import quoted

# An empty or absent cell is "". A list stays a tuple, and a null in it is ().
Cell: TypeAlias = "str | tuple[Cell, ...]"
_T = TypeVar("_T")

# The name under which a table's `positions` are a key of the join.
POSITION = "position in the file"
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class File:
    """unit: what its rows are called. decimal: its decimal mark, if `stated` or likely."""

    name: str
    unit: str = "row"
    folder: Path = Path()
    decimal: str | None = None
    stated: bool = False
    is_frame: bool = False


@dataclass(frozen=True, eq=False)
class Locations:
    """For each row, a position in `files` and the row's number as an editor shows it.

    columns: for cells that were gathered from several columns, the name of each one's.
    """

    files: tuple[File, ...]
    codes: Ints
    numbers: Ints
    columns: Cells | None = None

    @classmethod
    def of(cls, file: File, numbers: Sequence[int] | Ints) -> "Locations":
        return cls((file,), np.zeros(len(numbers), np.int64), np.asarray(numbers, np.int64))

    def take(self, rows: Ints) -> "Locations":
        columns = None if self.columns is None else self.columns[rows]
        return Locations(self.files, self.codes[rows], self.numbers[rows], columns)

    def name(self, row: int) -> str:
        file = self.files[self.codes[row]]
        return f"{file.name}, {file.unit} {self.numbers[row]}"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Cells
    places: Locations

    def take(self, rows: Ints) -> "Column":
        return Column(self.name, self.cells[rows], self.places.take(rows))

    def place(self, row: int) -> str:
        own = self.name if self.places.columns is None else self.places.columns[row] or self.name
        return f"{self.places.name(row)}, column {own!r}"

    def error(self, cell: Cell, problem: str) -> InputError:
        """Blame the first row that holds `cell`."""
        return InputError(f"{self.place(self.cells.tolist().index(cell))}: {problem}")

    def labels(self) -> Cells:
        """The cells as ids or categories: without outer spaces, and with accents composed."""
        return map_distinct(lambda cell: normalize("NFC", as_text(cell).strip()), self.cells)

    @property
    def is_flat(self) -> bool:
        """Whether no cell is a list."""
        return tuple not in set(map(type, self.cells))

    def filled(self) -> Bools:
        return np.asarray(self.labels() != "", dtype=bool)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    how: the file's type and dialect, in words.
    is_derived: whether its columns were made from the file's, and so have other names.
    shared_by_pairs: where rows come in pairs, A then B, the columns that belong to the whole pair.
    stated: reading options that its format gives for this table alone. The user's override them.
    moved: the places of each column whose cells stood elsewhere than the rest of their row.
    copied: for each column whose cells were copied to several rows, a code that the copies share.
    faults: for each column that cannot be read, the refusal. It stops only a run that uses it.
    positions: under `by_position`, the row of its file that each row comes from, from 1.
    """

    name: str
    columns: Mapping[str, Cells]
    places: Locations
    how: str = ""
    notes: tuple[Finding, ...] = ()
    lower_is_better: frozenset[str] = field(default_factory=frozenset)
    is_derived: bool = False
    shared_by_pairs: frozenset[str] | None = None
    stated: Mapping[str, object] = field(default_factory=dict)
    moved: Mapping[str, Locations] = field(default_factory=dict)
    copied: Mapping[str, Ints] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)
    positions: Ints | None = None

    def __len__(self) -> int:
        return len(self.places.numbers)

    def __getitem__(self, name: str) -> Column:
        if name == POSITION and self.positions is not None:
            sides = cycle(("A", "B") if self.is_paired else ("",))
            labels = map("{}{}".format, self.positions.tolist(), sides)
            return Column(name, cells_of(labels), self.places)
        return Column(name, self.columns[name], self.moved.get(name, self.places))

    @property
    def is_paired(self) -> bool:
        return self.shared_by_pairs is not None

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.columns:
                raise InputError(f"{self.name}: {name!r} must be a text or a number in each row.")

    def refuse_faults(self, used: Iterable[str | None]) -> None:
        for name in used:
            if name and name in self.faults:
                raise InputError(self.faults[name])

    def take(self, rows: Ints) -> "Table":
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        moved = {name: places.take(rows) for name, places in self.moved.items()}
        return replace(
            self,
            columns=columns,
            places=self.places.take(rows),
            moved=moved,
            copied={name: codes[rows] for name, codes in self.copied.items()},
            positions=None if self.positions is None else self.positions[rows],
        )

    def spread(self, rows: Ints, own: Mapping[str, Cells]) -> "Table":
        """Take rows that repeat. `own` has a cell for each, and the other columns are copies."""
        shared = {name: cells for name, cells in self.columns.items() if name not in own}
        table = replace(self, columns=shared).take(rows)
        # A column that is replaced keeps its place.
        columns = dict(self.columns) | dict(table.columns) | dict(own)
        copied = dict.fromkeys(shared, rows) | dict(table.copied)
        return replace(table, columns=columns, copied=copied, is_derived=True)

    def noting(self, *notes: Finding) -> "Table":
        return replace(self, notes=self.notes + notes)

    def stating(self, **options: object) -> "Table":
        return replace(self, stated={**self.stated, **options})

    def options(self, given: ReadOptions) -> ReadOptions:
        """The options by which this table is read."""
        fields = ReadOptions.model_fields
        unset = {k: v for k, v in self.stated.items() if getattr(given, k) == fields[k].default}
        return given.model_copy(update=unset) if unset else given

    def with_columns(self, /, **columns: Cells) -> "Table":
        return replace(self, columns={**self.columns, **columns}, is_derived=True)

    def renamed(self, names: Mapping[str, str]) -> "Table":
        def anew(by_column: Mapping[str, _T]) -> dict[str, _T]:
            return {names.get(name, name): value for name, value in by_column.items()}

        return replace(
            self,
            columns=anew(self.columns),
            moved=anew(self.moved),
            copied=anew(self.copied),
            faults=anew(self.faults),
        )

    def without(self, names: Collection[str]) -> "Table":
        return replace(self, columns={n: c for n, c in self.columns.items() if n not in names})

    def melt(self, parts: Mapping[str, Sequence[str]], times: int) -> "Table":
        """Each row `times` over. A new column takes its parts in turn, and is empty for a ""."""
        used = {column for columns in parts.values() for column in columns}
        rows, empty = np.repeat(np.arange(len(self)), times), constant("", len(self))
        table = self.without(used).spread(rows, {})
        columns, moved, copied, faults = {}, dict(table.moved), dict(table.copied), {}
        for name, own in parts.items():
            cells = [self.columns[column] if column else empty for column in own]
            columns[name] = np.stack(cells, axis=1).ravel()
            places = table.moved.get(own[0], table.places)
            moved[name] = replace(places, columns=np.tile(cells_of(own), len(self)))
            if fault := next(filter(None, map(self.faults.get, own)), None):
                faults[name] = fault
            copied.pop(name, None)
            if own[0] in copied:
                copied[name] = copied[own[0]] * times + np.arange(len(rows)) % times
        faults |= self.faults
        return replace(table.with_columns(**columns), moved=moved, copied=copied, faults=faults)


def stack(tables: Sequence[Table]) -> Table:
    """One table under another. A column that a table lacks is empty there."""
    if len(tables) == 1:
        return tables[0]
    columns = {
        name: np.concatenate(
            [t.columns[name] if name in t.columns else constant("", len(t)) for t in tables]
        )
        for name in dict.fromkeys(name for table in tables for name in table.columns)
    }
    moved = {
        name: _stacked([table.moved.get(name, table.places) for table in tables])
        for name in {name for table in tables for name in table.moved}
    }
    copied = {
        name: np.concatenate(
            [t.copied.get(name, np.arange(len(t))) * len(tables) + n for n, t in enumerate(tables)]
        )
        for name in {name for table in tables for name in table.copied}
    }
    positions = [table.positions for table in tables if table.positions is not None]
    return Table(
        name=f"{tables[0].name} and {len(tables) - 1} more",
        columns=columns,
        places=_stacked([table.places for table in tables]),
        moved=moved,
        copied=copied,
        faults={name: fault for table in tables for name, fault in table.faults.items()},
        positions=np.concatenate(positions) if positions else None,
        how="; ".join(dict.fromkeys(table.how for table in tables)),
        shared_by_pairs=tables[0].shared_by_pairs,
        stated=tables[0].stated,
        notes=tuple(note for table in tables for note in table.notes),
        lower_is_better=frozenset().union(*(table.lower_is_better for table in tables)),
    )


def _stacked(parts: Sequence[Locations]) -> Locations:
    files: list[File] = []
    codes = []
    for part in parts:
        codes.append(part.codes + len(files))
        files += part.files
    columns = None
    if any(part.columns is not None for part in parts):
        named = (constant("", len(p.codes)) if p.columns is None else p.columns for p in parts)
        columns = np.concatenate(list(named))
    numbers = np.concatenate([part.numbers for part in parts])
    return Locations(tuple(files), np.concatenate(codes), numbers, columns)


def as_text(cell: Cell) -> str:
    """A cell as one text. A list becomes JSON."""
    return cell if isinstance(cell, str) else as_json(cell)


def as_json(cell: Cell) -> str:
    if isinstance(cell, tuple):
        return "[" + ", ".join(map(as_json, cell)) + "]"
    return cell if JSON_NUMBER.fullmatch(cell) else json.dumps(cell, ensure_ascii=False)


def shown(cell: Cell, most: int = 40) -> str:
    """A cell for a one-line message."""
    return quoted(as_text(cell), most)


def are_numbers(cells: Iterable[object]) -> bool:
    return all(isinstance(cell, str) and JSON_NUMBER.fullmatch(cell) for cell in cells)

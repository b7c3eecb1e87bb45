"""Rows of cells, from delimited text or a worksheet, to a table with a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, tee
from typing import NamedTuple

import numpy as np

from metaeval.data.cells import is_number
from metaeval.data.column_names import count_known, fold, implied_header, is_known, is_own_scores
from metaeval.data.groups import Cells, cells_of, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.read.values import column_name
from metaeval.data.table import File, Locations, Table, shown
from metaeval.errors import InputError
from metaeval.files import unescape_cell
from metaeval.findings import notice
from metaeval.prose import counted, some, some_rows

Row = list[str]

HEADER_SEARCH = 50
_TIME_STAMP = re.compile(r"[0-9/.-]{6,10}[ T][0-9]{1,2}:[0-9]{2}")
# Headers that rows may stop short of: none, a comment, and Mechanical Turk's two for the requester.
_UNFILLED = re.compile(r"\s*|# .+|Approve|Reject")
_TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average", "avg")


class Header(NamedTuple):
    """at: the position of its row or, if the file leaves it out, of the first row of data."""

    names: Row
    at: int
    is_implied: bool = False


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """The first of the rows with most names of columns in them. Blank rows have no names."""
    widths = list(map(_filled, rows))
    if not any(widths):
        return Header([], 0)
    wide = next((at for at, width in enumerate(widths) if width > 4), None)
    if wide is not None and (implied := implied_header(rows[wide])):
        return Header(implied, wide, is_implied=True)
    # A survey's row may have answers such as "Response A". Its time shows that it is no header.
    known = [0 if any(map(_TIME_STAMP.match, row)) else count_known(row, options) for row in rows]
    full = next(at for at, width in enumerate(widths) if width > max(widths) / 2)
    best = max(range(len(rows)), key=lambda at: (known[at], widths[at]))
    # One familiar word lower down is an answer such as "correct", and not a header.
    at = best if known[best] >= (2 if best > full else 1) else full
    return Header(rows[at], at)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def read_grid(rows: Iterator[Row], file: File, options: ReadOptions, how: str) -> Table:
    top = list(islice(rows, HEADER_SEARCH))
    if not any(map(_filled, top)):
        raise empty_file(file.name)
    if options.header:
        names = _stated_header(next(filter(_filled, top)), file, options)
        header = Header(names, 0, is_implied=True)
    else:
        header = find_header(top, options)
    start = header.at if header.is_implied else header.at + 1
    body = _Body(header.names, file)
    columns = body.read(chain(top[start:], rows), start + 1)
    named = _named(header.names, columns, file, is_survey=options.survey and not header.is_implied)
    table = Table(file.name, named, Locations.of(file, body.numbers), how)
    if _ends_in_totals(table):
        table = _noting_skipped(table.take(np.arange(len(table) - 1)), body.numbers[-1:], "totals")
    if body.short:
        short = (
            f"{file.name} has {counted(len(body.short), 'row')} with fewer cells than the header, "
            f"the last being taken as empty: {some(body.short)}."
        )
        table = table.noting(notice("rows_short", short))
    table = _noting_skipped(table, body.skipped, "comments or repeats of the header")
    titles = [number for number, row in enumerate(top[: header.at], 1) if _filled(row)]
    return _noting_skipped(table, titles, "titles")


def empty_file(name: str) -> InputError:
    return InputError(f"{name} is empty. It needs a header and a row for each candidate.")


def _noting_skipped(table: Table, rows: Sequence[int], what: str) -> Table:
    if not rows:
        return table
    return table.noting(
        notice("rows_skipped", f"{table.name}: skipped {some_rows(rows)} as {what}.")
    )


def _stated_header(first: Row, file: File, options: ReadOptions) -> Row:
    header = [name.strip() for given in options.header for name in given.split(",")]
    if len(first) < len(header) or _filled(first[len(header) :]):
        raise InputError(
            f"--header gives {counted(len(header), 'name')}, and the first row of {file.name} has "
            f"{counted(len(first), 'cell')}. Name every column."
        )
    if len(first) > 1 and all(map(is_known, filter(None, first))) and first != header:
        raise InputError(
            f"{file.name} has a header of its own ({some(map(shown, first))}). Leave --header out."
        )
    return header


class _Body:
    """The rows under a header. Those that were kept, padded and skipped are known by number."""

    def __init__(self, header: Row, file: File) -> None:
        self.header = header
        self.file = file
        self.numbers: list[int] = []
        self.short: list[int] = []
        self.skipped: list[int] = []

    def read(self, rows: Iterator[Row], first_number: int) -> list[Cells]:
        """The cells by column, with one copy of each distinct text."""
        distinct: dict[str, str] = {}
        cells = chain.from_iterable(self._kept(rows, first_number))
        grid = cells_of(map(distinct.setdefault, *tee(cells))).reshape(-1, len(self.header))
        return [column.copy() for column in grid.T]

    def _kept(self, rows: Iterator[Row], first_number: int) -> Iterator[Row]:
        width, last = len(self.header), self.header[-1]
        for number, row in enumerate(rows, first_number):
            is_ordinary = len(row) == width and row[0].strip() and row[-1] != last
            if is_ordinary or self._holds_data(row, number):
                self.numbers.append(number)
                yield row if len(row) == width else self._fitted(row, number)

    def _holds_data(self, row: Row, number: int) -> bool:
        if not any(map(str.strip, row)):
            return False
        is_comment = len(row) == 1 < len(self.header) and row[0].startswith("#")
        if is_comment or [row[0].lstrip("\ufeff"), *row[1:]] == self.header:
            self.skipped.append(number)
            return False
        return True

    def _fitted(self, row: Row, number: int) -> Row:
        """A row with the header's width."""
        width = len(self.header)
        if _filled(row[width:]):
            raise InputError(
                f"{self.file.name}, row {number}: {len(row)} cells stand under a header of "
                f"{width}. Put double quotes around a cell that holds the delimiter, or name the "
                "delimiter with --delimiter."
            )
        if len(row) == 1 and width > 2:
            raise InputError(
                f"{self.file.name}, row {number}: {shown(row[0])} stands alone under a header of "
                f"{width} cells. Delete the row, or put double quotes around a text of several "
                "lines."
            )
        if not all(map(_UNFILLED.fullmatch, self.header[len(row) :])):
            self.short.append(number)
        return row[:width] + [""] * (width - len(row))


def _named(header: Row, columns: list[Cells], file: File, is_survey: bool) -> dict[str, Cells]:
    """The columns by name, without those that have neither a name nor a cell."""
    names = list(map(column_name, header))
    if is_survey:
        # Forms call each column after its question, and ask the same of every output.
        times = Counter(names)
        names = [f"column {at}" if n and times[n] > 1 else n for at, n in enumerate(names, 1)]
    if is_own_scores(names):
        names = [unescape_cell(name) for name in names]
        columns = [map_distinct(unescape_cell, cells) for cells in columns]
    named = [
        (name or f"column {position}", cells)
        for position, (name, cells) in enumerate(zip(names, columns, strict=True), 1)
        if name or np.any(cells != "")
    ]
    _check_distinct([name for name, _ in named], file.name)
    return dict(named)


def _ends_in_totals(table: Table) -> bool:
    """Whether the last row has a word such as Total, numbers, and a gap where no other row has."""
    if len(table) < 3:
        return False
    words = [
        cell for cells in table.columns.values() if (cell := cells[-1]) and not is_number(cell)
    ]
    if len(words) != 1 or fold(words[0]) not in _TOTALS:
        return False
    return any(
        not cells[-1] and all(cells[:-1]) and not is_number(cells[0])
        for cells in table.columns.values()
    )


def _check_distinct(names: Sequence[str], place: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            first = f"column {names.index(name) + 1}"
            survey = f" If they are a survey's questions, --survey calls them {first!r} and so on."
            raise InputError(
                f"{place} has {times} columns named {shown(name)}. Give each its own name, such "
                "as reference_1 and reference_2, or if that row is data, give names with --header."
                + ("" if is_known(name) or is_number(name) else survey)
            )

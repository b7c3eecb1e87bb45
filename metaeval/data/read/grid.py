"""Rows of cells, from delimited text or a worksheet, to a table with a header."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from metaeval.data.cells import is_number
from metaeval.data.column_names import count_known, fold, implied_header, is_known, is_own_scores
from metaeval.data.groups import Cells, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.read.values import column_name
from metaeval.data.table import ColumnBuilder, File, Locations, Table, shown
from metaeval.errors import InputError
from metaeval.files import unescape_cell
from metaeval.prose import counted, some
from metaeval.wording import reading

Row = list[str]

HEADER_SEARCH = 50
_CHUNK = 500
_TIME_STAMP = re.compile(r"[0-9/.-]{6,10}[ T][0-9]{1,2}:[0-9]{2}")
# Headers that rows may stop short of: none, a comment, and Mechanical Turk's two for the requester.
_UNFILLED = re.compile(r"\s*|# .+|Approve|Reject")
_TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average", "avg")


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The position of the header: the first of the rows with most names of columns in them."""
    # A survey's row may have answers such as "Response A". Its time shows that it is no header.
    ranks = [
        (0 if any(map(_TIME_STAMP.match, row)) else count_known(row, options), _filled(row))
        for row in rows
    ]
    if not any(filled for _, filled in ranks):
        return None
    widest = max(filled for _, filled in ranks)
    full = next(at for at, (_, filled) in enumerate(ranks) if filled > widest / 2)
    best = max(range(len(rows)), key=lambda at: ranks[at])
    # One familiar word lower down is an answer such as "correct", and not a header.
    return best if ranks[best][0] >= (2 if best > full else 1) and best != full else full


def find_implied_header(rows: Sequence[Row]) -> tuple[int, Row]:
    """The position of the first row that is no title, and the header that it implies, if any."""
    at = next((at for at, row in enumerate(rows) if _filled(row) > 4), None)
    return (0, []) if at is None else (at, implied_header(rows[at]))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def read_grid(
    rows: Iterator[Row],
    file: File,
    options: ReadOptions,
    how: str,
    by_column: Callable[[int], list[Cells] | None] = lambda width: None,
) -> Table:
    """by_column: a faster way, where there is one, to all the rows under the first."""
    top = list(islice(rows, HEADER_SEARCH))
    at = find_header(top, options)
    if at is None:
        raise empty_file(file.name)
    start, implied = find_implied_header(top)
    if options.header:
        first = next(row for row in top if _filled(row))
        body, at, start = _Body(_stated_header(first, file, options), file), 0, 0
    elif implied:
        body, at = _Body(implied, file), start
    else:
        body, start = _Body(top[at], file), at + 1
        body.is_survey = options.survey
    if (at, start) == (0, 1) and (columns := by_column(len(body.header))):
        return body.finish_from(columns, how)
    rest = chain(top[start:], rows)
    number = start + 1
    while chunk := list(islice(rest, _CHUNK)):
        body.add(chunk, number)
        number += len(chunk)
    if titles := [n for n, row in enumerate(top[:at], 1) if _filled(row)]:
        return body.finish(how).noting(reading.rows_skipped(file.name, titles, "titles"))
    return body.finish(how)


def empty_file(name: str) -> InputError:
    return InputError(f"{name} is empty. It needs a header and a row for each candidate.")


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
    """The rows under a header, gathered by column."""

    def __init__(self, header: Row, file: File) -> None:
        self.header = header
        self.file = file
        self.is_survey = False
        self.builders = [ColumnBuilder() for _ in header]
        self.numbers: list[int] = []
        self.short: list[int] = []
        self.skipped: list[int] = []

    def add(self, rows: list[Row], first_number: int) -> None:
        numbers: Sequence[int] = range(first_number, first_number + len(rows))
        regular = set(map(len, rows)) == {len(self.header)}
        if not regular or not all(row[0].strip() and row[-1] != self.header[-1] for row in rows):
            kept = [pair for pair in zip(rows, numbers, strict=True) if self._mend(*pair)]
            rows, numbers = [row for row, _ in kept], [number for _, number in kept]
        for builder, cells in zip(self.builders, zip(*rows, strict=True), strict=False):
            builder.extend(cells, len(self.numbers))
        self.numbers += numbers

    def _mend(self, row: Row, number: int) -> bool:
        """Give a row the header's width, and say whether it holds data."""
        width = len(self.header)
        if not any(map(str.strip, row)):
            return False
        is_comment = len(row) == 1 < width and row[0].startswith("#")
        if is_comment or [row[0].lstrip("\ufeff"), *row[1:]] == self.header:
            self.skipped.append(number)
            return False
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
        if len(row) < width and not all(map(_UNFILLED.fullmatch, self.header[len(row) :])):
            self.short.append(number)
        row[:] = row[:width] + [""] * (width - len(row))
        return True

    def finish_from(self, columns: list[Cells], how: str) -> Table:
        """The table of these columns, whose rows all have the header's width."""
        is_blank = ~map_distinct(str.strip, columns[0]).astype(bool)
        kept = np.ones(len(is_blank), dtype=bool)
        for at in np.flatnonzero(is_blank | (columns[-1] == self.header[-1])).tolist():
            kept[at] = self._mend([cells[at] for cells in columns], at + 2)
        self.numbers = (np.flatnonzero(kept) + 2).tolist()
        return self._table([cells[kept] for cells in columns], how)

    def finish(self, how: str) -> Table:
        return self._table([builder.finish(len(self.numbers)) for builder in self.builders], how)

    def _table(self, columns: list[Cells], how: str) -> Table:
        names = list(map(column_name, self.header))
        if self.is_survey:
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
        _check_distinct([name for name, _ in named], self.file.name)
        table = Table(self.file.name, dict(named), Locations.of(self.file, self.numbers), how)
        if _ends_in_totals(table):
            table = table.take(np.arange(len(table) - 1))
            table = table.noting(reading.rows_skipped(table.name, self.numbers[-1:], "totals"))
        if self.short:
            table = table.noting(reading.rows_short(table.name, self.short))
        if self.skipped:
            what = "comments or repeats of the header"
            table = table.noting(reading.rows_skipped(table.name, self.skipped, what))
        return table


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

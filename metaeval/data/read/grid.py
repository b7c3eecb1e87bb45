"""Rows of cells, from delimited text or a worksheet, to a table with a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee, zip_longest
from typing import NamedTuple

import numpy as np

from metaeval.data.cells import is_missing, is_number
from metaeval.data.column_names import count_known, implied_header, is_known, is_own_scores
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


def read_grid(rows: Iterator[Row], file: File, options: ReadOptions, how: str, stem: str) -> Table:
    """stem: the name of the file or worksheet, which a lone column of bare numbers takes."""
    top = list(islice(rows, HEADER_SEARCH))
    if not any(map(_filled, top)):
        raise empty_file(file.name)
    if options.header:
        names = _stated_header(next(filter(_filled, top)), file, options)
        header = Header(names, 0, is_implied=True)
    elif max(map(len, top)) == 1 and are_bare_numbers([cell for row in top for cell in row]):
        header = Header([stem], 0, is_implied=True)
    else:
        header = find_header(top, options)
    start = header.at if header.is_implied else header.at + 1
    if options.header_rows > 1:
        header = _tall_header(top, header, file, options.header_rows)
        start = header.at + options.header_rows
    body = _Body(header.names, file, keeps_blanks=options.by_position)
    columns = body.read(chain(top[start:], rows), start + 1)
    is_survey = options.survey and not header.is_implied
    named, faults = _named(header.names, columns, file, is_survey)
    table = Table(file.name, named, Locations.of(file, body.numbers), how, faults=faults)
    if body.short:
        short = (
            f"{file.name} has {counted(len(body.short), 'row')} with fewer cells than the header, "
            f"the last being taken as empty: {some(body.short)}."
        )
        table = table.noting(notice("rows_short", short))
    table = _noting_skipped(table, body.skipped, "comments or repeats of the header")
    titles = [number for number, row in enumerate(top[: header.at], 1) if _filled(row)]
    return _noting_skipped(table, titles, "titles")


def are_bare_numbers(cells: Iterable[str]) -> bool:
    """Whether a column starts with a number, which is no header. A later word is a bad cell."""
    return is_number(next((cell for cell in cells if not is_missing(cell)), ""))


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


def _tall_header(rows: Sequence[Row], found: Header, file: File, height: int) -> Header:
    """Each name holds up to the next in its row. Known names may be in any row of the header."""
    if found.is_implied:
        raise InputError(f"--header-rows: {file.name} is read without a header. Leave it out.")
    at = found.at
    # A title fills only the first cell.
    while at > max(0, found.at - height + 1) and _filled(rows[at - 1][1:]):
        at -= 1
    names: Row = []
    above: Row = []
    for cells in zip_longest(*rows[at : at + height], fillvalue=""):
        own = [cell.strip() for cell in cells]
        first = next((level for level, cell in enumerate(own) if cell), None)
        above = [] if first is None else (above or own)[:first] + own[first:]
        names.append(".".join(dict.fromkeys(filter(None, above))))
    return Header(names, at)


class _Body:
    """The rows under a header. Those that were kept, padded and skipped are known by number."""

    def __init__(self, header: Row, file: File, keeps_blanks: bool) -> None:
        self.header = header
        self.keeps_blanks = keeps_blanks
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
            return self.keeps_blanks
        is_comment = len(row) == 1 < len(self.header) and row[0].startswith("#")
        if is_comment or [row[0].lstrip("\ufeff"), *row[1:]] == self.header:
            self.skipped.append(number)
            return False
        return True

    def _fitted(self, row: Row, number: int) -> Row:
        """A row with the header's width."""
        width = len(self.header)
        if not _filled(row):
            return [""] * width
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


def _named(
    header: Row, columns: list[Cells], file: File, is_survey: bool
) -> tuple[dict[str, Cells], dict[str, str]]:
    """The columns that have a name or a cell, and the fault of each name that is repeated."""
    names = list(map(column_name, header))
    if is_survey:
        # Forms call each column after its question, and ask the same of every output.
        times = Counter(names)
        names = [f"column {at}" if n and times[n] > 1 else n for at, n in enumerate(names, 1)]
    if is_own_scores(names):
        names = [unescape_cell(name) for name in names]
        columns = [map_distinct(unescape_cell, cells) for cells in columns]
    by_name: dict[str, dict[str, Cells]] = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True), 1):
        if name or np.any(cells != ""):
            by_name.setdefault(name or f"column {position}", {})[f"column {position}"] = cells
    named, faults = {}, {}
    for name, alike in by_name.items():
        named[name], *others = alike.values()
        if not all(np.array_equal(named[name], cells) for cells in others):
            named |= alike
            faults[name] = _repeated_name(name, list(alike), file)
    return named, faults


def _repeated_name(name: str, by_position: Sequence[str], file: File) -> str:
    survey = " If they are a survey's questions, give --survey."
    return (
        f"{file.name} has {len(by_position)} columns named {shown(name)}. Give each its own name, "
        f"or call them {some(map(repr, by_position))} in the options. If that row is data, give "
        "names with --header. If the row above tells them apart, give --header-rows 2."
        f"{'' if is_known(name) or is_number(name) else survey}"
    )

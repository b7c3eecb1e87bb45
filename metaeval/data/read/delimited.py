"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from operator import methodcaller

from metaeval.data.column_names import count_known
from metaeval.data.groups import Cells
from metaeval.data.read.columnar import read_columns
from metaeval.data.read.content import Content
from metaeval.data.read.grid import (
    HEADER_SEARCH,
    Row,
    find_header,
    find_implied_header,
    read_grid,
)
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.wording import reading

_DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Dialect:
    """header: its cells. spaced: whether a space follows each delimiter."""

    delimiter: str
    header: Row
    quoted: bool = True
    spaced: bool = False


def read_delimited(content: Content) -> Table:
    dialect = sniff(content)
    notes = content.notes
    if content.options.quoting:
        dialect = replace(dialect, quoted=content.options.quoting == "csv")
    elif dialect.delimiter == "\t":
        quoted, doubt = _tabs_are_quoted(content, dialect)
        dialect, notes = replace(dialect, quoted=quoted), notes + doubt
    separated = _DELIMITERS.get(dialect.delimiter, repr(dialect.delimiter))
    how = f"{content.encoding.upper()} text, cells separated by {separated}"
    file = content.file("row", "comma" if dialect.delimiter == ";" else None)

    def by_column(width: int) -> list[Cells] | None:
        if dialect.spaced:
            return None
        return read_columns(content, dialect.delimiter, dialect.quoted, width)

    with closing(_rows(content, dialect)) as rows:
        return read_grid(rows, file, content.options, how, by_column).noting(*notes)


def sniff(content: Content) -> Dialect:
    """Choose the delimiter that shows most known names, and then most rows of one width."""
    with content.text(newline="") as text:
        sample = text.read(1 << 16)
    hint = _EXCEL_HINT.match(sample)
    stated = content.options.delimiter or (hint and hint[1])
    stated = "\t" if stated in ("tab", "\\t") else stated
    if stated and (len(stated) != 1 or stated in '"\r\n'):
        raise InputError(f"{stated!r} cannot be a delimiter. Give --delimiter one character.")

    def tried(delimiter: str) -> tuple[tuple[int, bool, float, int], Dialect]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
        rows = list(islice(reader, HEADER_SEARCH))
        at = find_header(rows, content.options)
        # Stray quotes in a row of data would hide its delimiters.
        split = [line.split(delimiter) for line in sample.split("\n", HEADER_SEARCH)[:-1]]
        implied = find_implied_header(rows)[1] or find_implied_header(split)[1]
        header = implied or ([] if at is None else rows[at])
        widths = [len(row) for row in rows[at:] if row]
        even = widths.count(len(header)) / max(len(widths), 1)
        spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        rank = count_known(header, content.options), len(header) > 1, even, len(header)
        return rank, Dialect(delimiter, header, spaced=spaced)

    usual = "\t" if content.suffix in (".tsv", ".tab") else ","
    return max(map(tried, stated or [usual, *_DELIMITERS]), key=lambda pair: pair[0])[1]


def _rows(content: Content, dialect: Dialect) -> Generator[Row, None, None]:
    limit, number = csv.field_size_limit(2**31 - 1), 0
    try:
        with content.text(newline="" if b"\n" in content.head else None) as text:
            reader = csv.reader(
                # A text of several lines is the same whichever way the file ends its lines.
                map(methodcaller("replace", "\r\n", "\n"), text),
                delimiter=dialect.delimiter,
                quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
                skipinitialspace=dialect.spaced,
                strict=True,
            )
            for number, row in enumerate(reader, 1):  # noqa: B007
                yield row
    except csv.Error as error:
        raise InputError(
            f"{content.name}, row {number + 1}: a double quote opens a cell and does not close it. "
            "Double the quotes inside a quoted cell, or read quotes as text with --quoting none."
        ) from error
    finally:
        csv.field_size_limit(limit)


def _tabs_are_quoted(content: Content, dialect: Dialect) -> tuple[bool, tuple[str, ...]]:
    """Spreadsheets quote the cells of a TSV, and scripts do not. Also return a note if in doubt."""
    width = len(dialect.header)
    wrapped: list[str] = []
    unclosed = inside = False
    lines = 0
    with content.text() as text:
        for line in text:
            lines += 1
            for cell in line.rstrip("\n").split("\t") if '"' in line else ():
                if _WRAPPED.fullmatch(cell):
                    wrapped.append(cell[1:-1])
                elif cell.startswith('"'):
                    unclosed = True
                elif '"' in cell:
                    inside = True
    if unclosed:
        return _quotes_hold_rows_together(content, dialect, width), ()
    if inside or not wrapped:
        return False, ()
    if any('"' in cell for cell in wrapped) or wrapped[0] in dialect.header:
        return True, ()
    quoted = all("," in cell for cell in wrapped) or len(wrapped) >= lines - 1
    return quoted, (reading.quoting_guessed(content.name, wrapped[0][:40], quoted),)


def _quotes_hold_rows_together(content: Content, dialect: Dialect, width: int) -> bool:
    """Whether quotes that span tabs or lines are sound, and not strays that swallow whole rows."""
    try:
        with closing(_rows(content, dialect)) as rows:
            for row in rows:
                lines = "\t".join(row).split("\n")
                if len(lines) > 1 and all(line.count("\t") >= width - 1 for line in lines if line):
                    return False
                if any("\n" in cell and cell.count("\t") >= max(width - 1, 2) for cell in row):
                    return False
    except InputError:
        return False
    return True

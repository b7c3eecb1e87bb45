"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO

from metaeval.data.column_names import count_known
from metaeval.data.read.content import Content
from metaeval.data.read.grid import HEADER_SEARCH, Row, find_header, read_grid
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_quoted, notice

_DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    header: Row
    quoted: bool = True

    @property
    def spaced(self) -> bool:
        """Whether a space follows each delimiter."""
        return len(self.header) > 1 and all(cell.startswith(" ") for cell in self.header[1:])


def read_delimited(content: Content) -> Table:
    dialect, notes = _dialect(content), content.notes
    if content.options.quoting:
        dialect = replace(dialect, quoted=content.options.quoting == "csv")
    elif dialect.delimiter == "\t":
        quoted, doubt = _tabs_are_quoted(content, dialect)
        dialect, notes = replace(dialect, quoted=quoted), notes + doubt
    separated = _DELIMITERS.get(dialect.delimiter, repr(dialect.delimiter))
    how = f"{content.encoding.upper()} text, cells separated by {separated}"
    file = content.file("row", "comma" if dialect.delimiter == ";" else None)
    with closing(_rows(content, dialect)) as rows:
        return read_grid(rows, file, content.options, how, content.stem).noting(*notes)


def has_header(content: Content) -> bool:
    """Whether some delimiter shows a row with two known names of columns."""
    return any(count_known(one.header, content.options) > 1 for one in _possible(content))


def _dialect(content: Content) -> _Dialect:
    """The one under which the header has most known names. Among equals, the sniffer chooses."""
    possible = {one.delimiter: one for one in _possible(content)}
    ranks = {
        delimiter: (count_known(one.header, content.options), len(one.header) > 1)
        for delimiter, one in possible.items()
    }
    best = [delimiter for delimiter, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) == 1 or len(possible[best[0]].header) < 2:
        return possible[best[0]]
    from clevercsv import Detector

    sample = _top(content).replace("\0", "")  # CleverCSV refuses a NUL.
    sniffed = Detector().detect(sample, delimiters=best)
    return possible[(sniffed and sniffed.delimiter) or best[0]]


def _possible(content: Content) -> list[_Dialect]:
    """One for the delimiter that is stated, or else for each, with that of the suffix first."""
    top = _top(content)
    hint = _EXCEL_HINT.match(top)
    stated = content.options.delimiter or (hint and hint[1])
    stated = "\t" if stated in ("tab", "\\t") else stated
    if stated and (len(stated) != 1 or stated in '"\r\n'):
        raise InputError(f"{stated!r} cannot be a delimiter. Give --delimiter one character.")

    def under(delimiter: str) -> _Dialect:
        reader = csv.reader(io.StringIO(top, newline=""), delimiter=delimiter)
        header = find_header(list(reader), content.options)
        # Stray quotes in a row of data would hide its delimiters.
        unquoted = find_header([line.split(delimiter) for line in top.split("\n")], content.options)
        return _Dialect(delimiter, (unquoted if unquoted.is_implied else header).names)

    usual = "\t" if content.suffix in (".tsv", ".tab") else ","
    return list(map(under, stated or dict.fromkeys([usual, *_DELIMITERS])))


def _top(content: Content) -> str:
    with content.text(newline="") as text:
        return "".join(islice(io.StringIO(text.read(1 << 16), newline=""), HEADER_SEARCH))


def _rows(content: Content, dialect: _Dialect) -> Generator[Row, None, None]:
    """Arrow and pandas would let a stray quote swallow rows, and the csv module refuses it."""
    delimiter, quoted, spaced = dialect.delimiter, dialect.quoted, dialect.spaced
    limit, number = csv.field_size_limit(2**31 - 1), 0
    try:
        with content.text(newline="" if b"\n" in content.head else None) as text:
            put_back: list[str] = []
            reader = csv.reader(
                _lines(put_back, text),
                delimiter=delimiter,
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                skipinitialspace=spaced,
                strict=True,
            )
            for number, line in enumerate(text, 1):  # noqa: B007
                if spaced or (quoted and '"' in line):
                    put_back.append(line)
                    yield next(reader)
                else:  # The same cells, three times as fast.
                    yield line.rstrip("\r\n").split(delimiter)
    except csv.Error as error:
        raise InputError(
            f"{content.name}, row {number}: a double quote opens a cell and does not close it. "
            "Double the quotes inside a quoted cell, or read quotes as text with --quoting none."
        ) from error
    finally:
        csv.field_size_limit(limit)


def _lines(put_back: list[str], text: IO[str]) -> Iterator[str]:
    while line := put_back.pop() if put_back else text.readline():
        # A text of several lines is the same whichever way the file ends its lines.
        yield line[:-2] + "\n" if line.endswith("\r\n") else line


def _tabs_are_quoted(content: Content, dialect: _Dialect) -> tuple[bool, tuple[Finding, ...]]:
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
    done, other = ("removed", "none") if quoted else ("kept as text", "csv")
    guess = (
        f"{content.name}: the double quotes around cells such as {mark_quoted(wrapped[0])} were "
        f"{done}. If that is wrong, use --quoting {other}."
    )
    return quoted, (notice("quoting_guessed", guess),)


def _quotes_hold_rows_together(content: Content, dialect: _Dialect, width: int) -> bool:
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

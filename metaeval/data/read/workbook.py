"""Spreadsheets: xlsx, and the xls and ods files that the same library reads."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, iterparse

from metaeval.data.column_names import count_known, require
from metaeval.data.read.content import Content
from metaeval.data.read.grid import HEADER_SEARCH, Row, empty_file, read_grid
from metaeval.data.read.values import scalar_text
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.wording import reading

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+[0-9]+)"(?:[^>]* t="e"'
    rb'|(?![^>]* t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The top left and the bottom right cell, each as a row and a column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]


def is_workbook(content: Content) -> bool:
    is_named = content.suffix in (".xlsx", ".xlsm", ".xls", ".ods")
    return is_named or content.is_zip or content.head.startswith(b"\xd0\xcf\x11")


def read_workbook(content: Content) -> list[Table]:
    """A table for each worksheet that is asked for, or else for each with known column names."""
    options = content.options
    grids, notes = _grids(content)
    if not grids:
        raise empty_file(content.name)
    known = {
        name: max((count_known(row, options) for row in grid[:HEADER_SEARCH]), default=0)
        for name, grid in grids.items()
    }
    chosen = [name for name in grids if known[name] >= 2 or options.worksheet]
    chosen = chosen or [max(grids, key=known.__getitem__)]
    tables = []
    for name in chosen:
        file = content.file("row")
        if len(chosen) > 1:
            file = replace(file, name=f"{content.name} [{name}]")
        tables.append(read_grid(iter(grids[name]), file, options, f"worksheet {name!r}"))
    if len(grids) > len(chosen) and not options.worksheet:
        notes.append(reading.worksheets_chosen(content.name, list(grids), chosen))
    return [tables[0].noting(*notes), *tables[1:]]


def _grids(content: Content) -> tuple[dict[str, list[Row]], list[str]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with content.binary() as stream:
        data = stream.read()
    try:
        notes = _inspect_archive(data, content) if data.startswith(b"PK") else []
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            require(name, book.sheet_names, content.name, "worksheet")
            for name in content.options.worksheet
        ] or [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        merged = merged_ranges(data)
        grids = {name: _grid(book.get_sheet_by_name(name), merged[name]) for name in names}
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic of the Rust parser is no Exception.
        raise InputError(
            f"{content.name} is not a spreadsheet, or is damaged or locked with a password. "
            "Save it again as xlsx or CSV."
        ) from error
    return {name: grid for name, grid in grids.items() if grid or content.options.worksheet}, notes


def _grid(sheet: "CalamineSheet", merged: list[Range]) -> list[Row]:
    rows = [list(map(scalar_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged over several rows, such as an item's reference, holds for each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or merged:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _inspect_archive(data: bytes, content: Content) -> list[str]:
    """Check the unpacked size, and name the cells that the parser would silently give as empty."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        content.check_unpacked(sum(part.file_size for part in archive.filelist))
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        cells = [cell.decode() for name in sheets for cell in _NO_VALUE.findall(archive.read(name))]
    return [reading.cells_without_value(content.name, cells)] if cells else []


def merged_ranges(data: bytes) -> dict[str, list[Range]]:
    """By worksheet. A spreadsheet of another kind has none."""
    ranges: dict[str, list[Range]] = defaultdict(list)
    if not data.startswith(b"PK"):
        return ranges
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    sheet, row = "", 0
    for event, element in iterparse(io.BytesIO(xml), ("start", "end")) if b"spanned" in xml else ():
        if (event, element.tag) == ("start", f"{_TABLE}table"):
            sheet, row = element.get(f"{_TABLE}name", ""), 0
        elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
            column = 0
            for cell in element:
                rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if rows > 1:
                    ranges[sheet].append(((row, column), (row + rows - 1, column + columns - 1)))
                column += _count(cell, "columns-repeated")
            row += _count(element, "rows-repeated")
            element.clear()
    return ranges


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))

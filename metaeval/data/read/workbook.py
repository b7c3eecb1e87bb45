"""Spreadsheets: xlsx, xls and ods, all read by calamine.

It gives a cell with an error as an empty one, and does not report the merged cells of an ods file.
Those two things are looked up in the file's XML.
"""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, iterparse

from metaeval.data.column_names import count_known, require
from metaeval.data.read.archives import zip_members, zip_names
from metaeval.data.read.content import Content, unpacking
from metaeval.data.read.grid import HEADER_SEARCH, Row, empty_file, read_grid
from metaeval.data.read.values import scalar_text
from metaeval.data.table import Table
from metaeval.findings import mark_quoted, notice
from metaeval.prose import counted, some

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The top left and the bottom right cell, each as a row and a column from 0.
_Range = tuple[tuple[int, int], tuple[int, int]]


def is_workbook(content: Content) -> bool:
    is_named = content.suffix in (".xlsx", ".xlsm", ".xls", ".ods")
    return is_named or content.is_zip or content.head.startswith(b"\xd0\xcf\x11")


def read_workbook(content: Content) -> list[Table]:
    """A table for each worksheet that is asked for, or else for each with known column names."""
    options = content.options
    with unpacking(
        f"{content.name} is not a spreadsheet, or is damaged or locked with a password. "
        "Save it again as xlsx or CSV."
    ):
        merged, valueless = _read_xml(content)
        grids = _grids(content, merged)
    if not grids:
        raise empty_file(content.name)
    known = {
        name: max((count_known(row, options) for row in grid[:HEADER_SEARCH]), default=0)
        for name, grid in grids.items()
    }
    takes_all = options.worksheet or options.by_position
    chosen = [name for name in grids if known[name] >= 2 or takes_all]
    chosen = chosen or [max(grids, key=known.__getitem__)]
    tables = []
    for name in chosen:
        file = content.file("row")
        if len(chosen) > 1:
            file = replace(file, name=f"{content.name} [{name}]")
        tables.append(read_grid(iter(grids[name]), file, options, f"worksheet {name!r}", name))
    if valueless:
        empty = (
            f"{content.name} has {counted(len(valueless), 'cell')} with an error such as #DIV/0! "
            f"or a formula that was never computed, read as empty: {some(valueless)}."
        )
        tables[0] = tables[0].noting(notice("cells_without_value", empty))
    if len(grids) > len(chosen):
        choice = (
            f"{content.name} has the worksheets {some(map(mark_quoted, grids))}, of which "
            f"{some(map(mark_quoted, chosen))} {'was' if len(chosen) == 1 else 'were'} read. "
            "Choose with --worksheet, or join all of them row by row with --by-position."
        )
        tables[0] = tables[0].noting(notice("worksheets_chosen", choice))
    return tables


def _grids(content: Content, merged: Mapping[str, list[_Range]] | None) -> dict[str, list[Row]]:
    """The worksheets that are asked for, or else those that are visible and not empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content.read()))
    asked = content.options.worksheet
    names = [require(name, book.sheet_names, content.name, "worksheet") for name in asked] or [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    grids = {}
    for name in names:  # Calamine cannot read the merged cells of an ods file.
        sheet = book.get_sheet_by_name(name, load_merged_cells=merged is None)
        grids[name] = _grid(
            sheet, sheet.merged_cell_ranges if merged is None else merged.get(name, [])
        )
    return {name: grid for name, grid in grids.items() if grid or asked}


def _grid(sheet: "CalamineSheet", merged: list[_Range]) -> list[Row]:
    rows = [list(map(scalar_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged over several rows, such as an item's reference, holds for each of them.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _read_xml(content: Content) -> tuple[dict[str, list[_Range]] | None, list[str]]:
    """The merged cells of an ods file by worksheet, and the cells of an xlsx that have no value."""
    merged = None
    valueless: list[str] = []
    names = zip_names(content)  # An xls file is no archive, and has none.
    # Every part is unpacked, which holds the whole file to the limit before calamine sees it.
    for name, part in zip(names, zip_members(content, names), strict=False):
        if name == "content.xml":
            merged = _merged_ranges(part.read())
        elif name.startswith("xl/worksheets/sheet"):
            valueless += _cells_without_value(part.read())
    return merged, valueless


def _cells_without_value(xml: bytes) -> Iterator[str]:
    if b"<f" not in xml and b' t="e"' not in xml:  # Parsing takes longer than calamine does.
        return
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}c"):
            is_uncomputed = element.find("{*}f") is not None and not element.findtext("{*}v")
            # A formula that gives an empty text has the type "str".
            if element.get("t") == "e" or (is_uncomputed and element.get("t") != "str"):
                yield element.get("r", "?")
        elif element.tag.endswith("}row"):
            element.clear()


def _merged_ranges(xml: bytes) -> dict[str, list[_Range]]:
    ranges: dict[str, list[_Range]] = defaultdict(list)
    if b"spanned" not in xml:
        return ranges
    sheet, row = "", 0
    for event, element in iterparse(io.BytesIO(xml), ("start", "end")):
        if (event, element.tag) == ("start", f"{_ODS}table"):
            sheet, row = element.get(f"{_ODS}name", ""), 0
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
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
    return int(element.get(f"{_ODS}number-{what}", 1))

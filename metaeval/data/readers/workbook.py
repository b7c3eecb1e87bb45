"""Spreadsheets: xlsx, and the xls and ods files that the same library reads."""

import io
import zipfile
from dataclasses import replace

from metaeval.data.names import count_known, require
from metaeval.data.readers.content import Content
from metaeval.data.readers.grid import HEADER_SEARCH, Row, read_grid
from metaeval.data.readers.values import scalar_text
from metaeval.data.table import Table
from metaeval.errors import InputError, some


def read_workbook(content: Content) -> list[Table]:
    """A table for each worksheet that is asked for, or else for each with known column names."""
    options = content.options
    grids = _grids(content)
    if not grids:
        raise InputError(
            f"{content.name} is empty. It needs a header and a row for each candidate."
        )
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
    if len(grids) > 1 and not options.worksheet:
        tables[0] = tables[0].noting(
            f"{content.name} has the worksheets {some(map(repr, grids))}, of which "
            f"{some(map(repr, chosen))} {'was' if len(chosen) == 1 else 'were'} read. "
            "Choose with --worksheet."
        )
    return tables


def _grids(content: Content) -> dict[str, list[Row]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with content.binary() as stream:
        data = io.BytesIO(stream.read())
    try:
        if content.head.startswith(b"PK"):
            content.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(data).filelist))
            data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        names = [
            require(name, book.sheet_names, content.name, "worksheet")
            for name in content.options.worksheet
        ] or [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        values = {n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in names}
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic of the Rust parser is no Exception.
        raise InputError(
            f"{content.name} is not a spreadsheet, or is damaged or locked with a password. "
            "Save it again as xlsx or CSV."
        ) from error
    return {
        name: [[scalar_text(value) for value in row] for row in rows]
        for name, rows in values.items()
        if rows or content.options.worksheet
    }

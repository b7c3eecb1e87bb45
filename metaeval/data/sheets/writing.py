"""A drawn sheet as files: a page, a CSV or a workbook for the raters, and the key apart."""

import csv
import io
import json
from collections.abc import Callable
from datetime import datetime
from itertools import groupby
from pathlib import Path

from metaeval.data.sheets.key import ID, KEY_SUFFIX, SHOWN, SIDES, VOTES, Form, Key
from metaeval.errors import InputError
from metaeval.files import escape_cell, replacing

_WIDTHS = {ID: 18, "image": 25} | dict.fromkeys(("source", "references", "candidate", *SIDES), 50)


def check_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".csv", ".xlsx"):
        raise InputError(f"A rating sheet is an .html, .csv or .xlsx file, and {path} is none.")
    if path.exists():
        raise InputError(
            f"{path} exists and may hold someone's ratings. Move it, or choose another name "
            "with --out."
        )


def write_sheet(key: Key, path: Path, render: Callable[[Key], bytes]) -> Key:
    """Return the key as it was written."""
    key_path = path.with_name(path.stem + KEY_SUFFIX)
    key = key.model_copy(update={"path": key_path, "suffix": path.suffix.lower()})
    key_text = json.dumps(key.model_dump(), ensure_ascii=False, indent=1) + "\n"
    key_data = key_text.encode(errors="backslashreplace")
    if key_path.exists() and not (key_path.is_file() and key_path.read_bytes() == key_data):
        raise InputError(
            f"{key_path} is the key of another sheet, which someone may be filling in. "
            "Choose another name with --out."
        )
    # The key goes first: a sheet without one could be filled in and never read.
    for target, data in ((key_path, key_data), (path, render(key))):
        with replacing(target) as scratch:
            scratch.write_bytes(data)
    return key


def spreadsheet(key: Key) -> bytes:
    """CSV or xlsx."""
    form, rows = key.form, []
    inputs = [role for role in SHOWN if role in key.rows[0].output and role != "candidate"]
    for sheet_id, own in groupby(key.rows, lambda row: row.sheet_id):
        outputs = [row.output for row in own]
        shown = [*(outputs[0][role] for role in inputs), *(each["candidate"] for each in outputs)]
        rows.append([sheet_id, *map(_for_raters, shown), *[""] * len(form.dimensions)])
    header = [ID, *inputs, *(SIDES if form.pairs else ["candidate"]), *form.dimensions]
    return (
        _xlsx(header, sorted(rows), form) if key.suffix == ".xlsx" else _csv(header, sorted(rows))
    )


def _for_raters(value: object) -> str:
    if isinstance(value, tuple):
        return " | ".join(dict.fromkeys(filter(str.strip, value)))
    return str(value)


def _csv(header: list[str], rows: list[list[str]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows([escape_cell(cell) for cell in row] for row in (header, *rows))
    # Without the byte-order mark, Excel would read the file as Windows-1252.
    return text.getvalue().encode("utf-8-sig")


def _xlsx(header: list[str], rows: list[list[str]], form: Form) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # One seed gives the same bytes.
        page = book.add_worksheet("ratings")
        page.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        text = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column, name in enumerate(header):
            page.set_column(column, column, _WIDTHS.get(name, 14))
        steps = list(VOTES) if form.pairs else form.steps
        # A list of choices is one text of at most 255 characters, with commas between them.
        if steps and len(",".join(steps)) < 256 and "," not in "".join(steps):
            to_fill = 1, len(header) - len(form.dimensions), len(rows), len(header) - 1
            page.data_validation(*to_fill, {"validate": "list", "source": steps})
        for line, row in enumerate((header, *rows)):
            for column, cell in enumerate(row):
                if cell:
                    # XlsxWriter passes a text of the form <r>...</r> through as XML.
                    cell += " " if cell.startswith("<r>") else ""
                    page.write_string(line, column, cell, text if line else bold)
    return data.getvalue()

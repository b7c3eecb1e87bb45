"""Drawing candidates into a blind, shuffled rating sheet, with its key in a separate file."""

import csv
import hashlib
import io
import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.formats import rating_sheet as sheet
from metaeval.data.groups import group
from metaeval.errors import InputError
from metaeval.files import escape_cell, replacing

_WIDTHS = {sheet.ID: 18, "source": 50, "image": 25, "references": 50, "candidate": 50}


def write_rating_sheet(
    dataset: Dataset, path: Path, *, size: int, seed: int, dimensions: Sequence[str]
) -> list[Path]:
    """Write a sheet of about `size` candidates, CSV or xlsx by suffix. Return it and its key."""
    dimensions = [name.strip() for name in dimensions] or ["rating"]
    _check(dataset, path, size, dimensions)
    generator = np.random.default_rng(seed)
    drawn = _whole_items(dataset, size, generator)
    records = _records(dataset, drawn, dimensions)
    numbers = (generator.permutation(len(drawn)) + 1).tolist()
    token = hashlib.sha256(ascii((records, numbers, dimensions)).encode()).hexdigest()[:8]
    ids = [sheet.row_id(token, number, len(drawn)) for number in numbers]
    key = {
        "format": sheet.FORMAT,
        "version": sheet.VERSION,
        "sheet": token,
        "input": dataset.name,
        "seed": seed,
        "dimensions": dimensions,
        "lower_is_better": sorted(dataset.lower_is_better & records[0].keys()),
        "rows": [{sheet.ID: id_, **record} for id_, record in zip(ids, records, strict=True)],
    }
    key_path = path.with_name(path.stem + sheet.KEY_SUFFIX)
    key_text = json.dumps(key, ensure_ascii=False, indent=1).encode() + b"\n"
    if key_path.exists() and not (key_path.is_file() and key_path.read_bytes() == key_text):
        raise InputError(
            f"{key_path} is the key of another sheet, which someone may be filling in. "
            "Choose another name with --out."
        )

    shown = [role for role in sheet.SHOWN if dataset.has(role)]
    rows = sorted(
        [id_, *(_for_raters(record[role]) for role in shown), *[""] * len(dimensions)]
        for id_, record in zip(ids, records, strict=True)
    )
    render = _xlsx if path.suffix.lower() == ".xlsx" else _csv
    # The key goes first: a sheet without one could be filled in and never read.
    for target, data in (
        (key_path, key_text),
        (path, render([sheet.ID, *shown, *dimensions], rows)),
    ):
        with replacing(target) as scratch:
            scratch.write_bytes(data)
    return [path, key_path]


def _check(dataset: Dataset, path: Path, size: int, dimensions: Sequence[str]) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"A rating sheet is a .csv or an .xlsx file, and {path} is neither.")
    if path.exists():
        raise InputError(
            f"{path} exists and may hold someone's ratings. Move it, or choose another name "
            "with --out."
        )
    if not dataset.has("candidate"):
        raise InputError(f"{dataset.name} has no text to rate. Name its column with --candidate.")
    if size < 1:
        raise InputError(f"A sheet cannot have {size} rows. Ask for at least one.")
    taken = [
        column_names.fold(name) for name in (sheet.ID, "item", "system", "rater", *sheet.SHOWN, "")
    ]
    for name in dimensions:
        if column_names.fold(name) in taken:
            raise InputError(f"A dimension cannot be called {name!r} here. Choose another name.")
        taken.append(column_names.fold(name))


def _whole_items(dataset: Dataset, size: int, generator: np.random.Generator) -> Ints:
    """The candidates of as many random items as fit, so that systems meet on the same inputs."""
    items = group(dataset.candidates["item"].to_numpy(dtype=object))
    order = generator.permutation(int(items.max()) + 1)
    fitting = int((np.cumsum(np.bincount(items)[order]) <= size).sum())
    return np.flatnonzero(np.isin(items, order[: max(fitting, 1)]))


def _records(dataset: Dataset, drawn: Ints, dimensions: Sequence[str]) -> list[dict[str, object]]:
    """All that a study needs of each candidate, so that the key can stand in for the input."""
    columns = {
        str(role): values.iloc[drawn].tolist()
        for role, values in dataset.candidates.items()
        if role != "row"
    }
    for name in map(str, dataset.extra.columns):
        clashes = column_names.find(name, [sheet.ID, *columns, *dimensions])
        if not clashes and name not in dataset.reading.conflicts:
            labels = dataset.labels(name)
            columns[name] = [labels[position] for position in drawn]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _for_raters(value: object) -> str:
    if isinstance(value, tuple):
        return " | ".join(dict.fromkeys(filter(str.strip, value)))
    return str(value)


def _csv(header: list[str], rows: list[list[str]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows([escape_cell(cell) for cell in row] for row in (header, *rows))
    # Without the byte-order mark, Excel would read the file as Windows-1252.
    return text.getvalue().encode("utf-8-sig")


def _xlsx(header: list[str], rows: list[list[str]]) -> bytes:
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
        for line, row in enumerate((header, *rows)):
            for column, cell in enumerate(row):
                if cell:
                    # XlsxWriter passes a text of the form <r>...</r> through as XML.
                    cell += " " if cell.startswith("<r>") else ""
                    page.write_string(line, column, cell, text if line else bold)
    return data.getvalue()

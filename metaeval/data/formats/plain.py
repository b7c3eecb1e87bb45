"""Ordinary tables in each kind of file, and the kinds of file that are refused."""

import re
from dataclasses import replace
from typing import NoReturn

from metaeval.data.formats.base import Format, Inputs
from metaeval.data.read import archives, delimited, frames, records, workbook
from metaeval.data.read.content import Content
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import counted

_SAVE = "Save its rows as CSV, JSON, xlsx or Parquet."
# A kind's name, the bytes that open it, the suffixes that no table has, and the remedy.
_KINDS = (
    ("an HTML page", rb"\s*<(?i:!doctype html)", ".html .htm", _SAVE),
    ("an XML file", rb"\s*<(\?xml|!DOCTYPE)", ".xml .sgm .sgml .xlf .xliff .tmx", _SAVE),
    ("a YAML file", rb"%YAML", ".yaml .yml", _SAVE),
    ("a PDF file", rb"%PDF-", "", _SAVE),
    ("a word processor's file", rb"\{\\rtf", ".doc .docx .odt", _SAVE),
    ("a Python pickle", rb"\x80[\x02-\x05]", ".pkl .pickle .pt", _SAVE),
    ("a NumPy file", rb"\x93NUMPY", ".npz", _SAVE),
    ("an SQLite database", rb"SQLite format 3\0", "", _SAVE),
    ("an HDF5 file", rb"\x89HDF\r\n", "", _SAVE),
    ("an Arrow or Feather file", rb"ARROW1\0|FEA1", ".arrow .feather", _SAVE),
    ("an R data file", rb"RD[AX][23]\n", ".rds .rdata .rda", _SAVE),
    ("an SPSS, Stata or SAS file", rb"\$FL[23]|<stata_dta>", ".sav .dta .sas7bdat", _SAVE),
    ("an image", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "", _SAVE),
    ("a 7-Zip or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", "", "Unpack it first."),
)


def _read_paths(first: Content, inputs: Inputs) -> list[Content | Table]:
    """One path holds for each file in which it finds rows. Of several, "" is a file without one."""
    files, paths = inputs.gather(first, _has_path), inputs.options.records
    if len(paths) not in (1, len(files)):
        raise InputError(
            f"--records is given {len(paths)} times for {counted(len(files), 'JSON file')}. Give "
            'it once, or once for each in order, with "" for a file that needs none.'
        )
    each = zip(files, paths if paths[1:] else paths * len(files), strict=True)
    tables = [records.read_path(file, path) if path else None for file, path in each]
    for file, path, table in zip(files, paths, tables, strict=False):
        if path and not (table if paths[1:] else any(tables)):
            raise records.no_table(file, f"has nothing at {path!r}")
    plain = first.options.model_copy(update={"records": ()})
    return [
        table.with_columns() if table else replace(file, options=plain)
        for file, table in zip(files, tables, strict=True)
    ]


def _has_path(content: Content) -> bool:
    return bool(content.options.records) and records.is_json(content)


def _refusal(content: Content) -> str:
    start = content.head.removeprefix(b"\xef\xbb\xbf")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        start = start[:200].decode("utf-16", "ignore").encode()
    for name, opening, suffixes, remedy in _KINDS:
        if re.match(opening, start) or content.suffix in suffixes.split():
            return f"{content.name} is {name}, which metaeval does not read. {remedy}"
    return ""


def _refuse(content: Content, _: Inputs) -> NoReturn:
    raise InputError(_refusal(content))


REFUSED = Format(Content, lambda content: bool(_refusal(content)), _refuse)
AT_PATH = Format(Content, _has_path, _read_paths, options=("records",))
ARCHIVE = Format(
    Content, archives.is_archive, lambda content, _: archives.unpack(content), is_binary=True
)
PARQUET = Format(
    Content, frames.is_parquet, lambda content, _: [frames.read_parquet(content)], is_binary=True
)
WORKBOOK = Format(
    Content,
    workbook.is_workbook,
    lambda content, _: workbook.read_workbook(content),
    options=("header", "header_rows", "worksheet"),
    is_binary=True,
)
JSON = Format(Content, records.is_json, lambda content, _: [records.read_json(content)])
DELIMITED = Format(
    Content,
    lambda _: True,
    lambda content, _: [delimited.read_delimited(content)],
    options=("header", "header_rows", "delimiter", "quoting"),
)

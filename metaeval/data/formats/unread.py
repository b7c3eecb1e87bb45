"""Kinds of file that are not read. Each is refused by name, and not taken for a broken CSV."""

import re
from typing import NoReturn

from metaeval.data.formats.base import Format, Inputs
from metaeval.data.read.content import Content
from metaeval.errors import InputError

_SAVE = "Save its rows as CSV, JSON, xlsx or Parquet."
_UNPACK = "Unpack it first."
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
    ("compressed with Zstandard", rb"\x28\xb5\x2f\xfd", "", _UNPACK),
    ("a 7-Zip or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", "", _UNPACK),
)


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


FORMAT = Format(Content, lambda content: bool(_refusal(content)), _refuse)

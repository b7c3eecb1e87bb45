"""Ordinary tables, in each kind of file."""

from metaeval.data.formats.base import Format
from metaeval.data.read import archives, delimited, frames, records, workbook
from metaeval.data.read.content import Content

ARCHIVE = Format(
    Content,
    archives.is_archive,
    lambda content, inputs: archives.unpack(content, inputs.notes),
    is_binary=True,
)
PARQUET = Format(
    Content, frames.is_parquet, lambda content, _: [frames.read_parquet(content)], is_binary=True
)
WORKBOOK = Format(
    Content,
    workbook.is_workbook,
    lambda content, _: workbook.read_workbook(content),
    options=("header", "worksheet"),
    is_binary=True,
)
JSON = Format(Content, records.is_json, lambda content, _: [records.read_json(content)])
DELIMITED = Format(
    Content,
    lambda _: True,
    lambda content, _: [delimited.read_delimited(content)],
    options=("header", "delimiter", "quoting"),
)

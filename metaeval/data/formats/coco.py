"""COCO caption annotations. Results, with `image_id` and `caption`, are an ordinary table."""

from dataclasses import replace

import numpy as np

from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import noting_left_out
from metaeval.data.groups import cells_of, collect, firsts, group, map_distinct
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of, has_records, records_table
from metaeval.data.table import Table, as_text


def _detect(content: Content) -> bool:
    return has_records(document_of(content), "annotations", ("image_id", "caption"))


def _read(content: Content, _: Inputs) -> list[Table]:
    """A row for each image, with its captions as references."""
    document = document_of(content)
    table = records_table(document["annotations"], content, "COCO caption annotations")
    table.require("image_id", "caption")
    # VizWiz-Captions marks spam, and the one sentence that stands for a photograph too poor to
    # describe. Its own scorer leaves both out.
    counts = {}
    for reason in ("rejected", "precanned"):
        if f"is_{reason}" in table.columns:
            marked = np.isin(table[f"is_{reason}"].labels(), ["true", "1"])
            table, counts[reason] = table.take(np.flatnonzero(~marked)), int(marked.sum())
    table = noting_left_out(table, counts, "caption")
    ids = table["image_id"].labels()
    images = group(ids)
    leading = firsts(images)
    captions = map_distinct(lambda caption: (as_text(caption),), table.columns["caption"])
    columns = {"image_id": ids[leading], "references": collect(images, captions, len(leading))}
    if has_records(document, "images", ("id", "file_name")):
        listed = records_table(document["images"], content)
        listed.require("id", "file_name")
        files = dict(zip(listed["id"].labels(), listed["file_name"].labels(), strict=True))
        columns["file_name"] = cells_of(files.get(image, "") for image in ids[leading])
    return [replace(table.take(leading), columns=columns)]


FORMAT = Format(Content, _detect, _read, task="captioning")

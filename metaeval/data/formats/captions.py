"""COCO caption annotations. Results, with `image_id` and `caption`, are an ordinary table."""

from dataclasses import replace
from typing import Any

from metaeval.data.groups import cells_of, collect, firsts, group, map_distinct
from metaeval.data.readers.content import Content
from metaeval.data.readers.records import has_records, records_table
from metaeval.data.table import Table, as_text

ANNOTATIONS = "COCO caption annotations"


def is_coco(document: Any) -> bool:
    return has_records(document, "annotations", ("image_id", "caption"))


def read_coco(document: dict[str, Any], content: Content) -> Table:
    """A row for each image, with its captions as references."""
    table = records_table(document["annotations"], content, ANNOTATIONS)
    table.require("image_id", "caption")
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
    return replace(table.take(leading), columns=columns)

"""The merged cells of an ODS file, which the spreadsheet library does not report."""

import io
import zipfile
from collections import defaultdict
from xml.etree.ElementTree import Element, iterparse

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The top left and the bottom right cell, each as a row and a column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]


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

"""The fast reading of large files changes no cell, row number, note or refusal."""

import csv
import io
import random
from pathlib import Path

from metaeval import InputError
from metaeval.data.options import ReadOptions
from metaeval.data.read import columnar, delimited
from metaeval.data.read.content import Content

PIECES = ["a", "é", "猫", " ", "1", "NA", ",", "\t", '"', "\n", "\r\n", "\\", "#", "rating"]
DAMAGE = ["\0", '"', "\r", "\n", ",", "\ufeff", "\n\n", "\nitem,candidate,rating\n", "\n,,\n"]


def random_file(generator):
    rows = [["item", "candidate", "rating"]] + [
        ["".join(generator.choices(PIECES, k=generator.randrange(4))) for _ in range(3)]
        for _ in range(generator.randrange(8))
    ]
    written = io.StringIO()
    ending = generator.choice(["\n", "\r\n"])
    csv.writer(written, delimiter=generator.choice(",,\t"), lineterminator=ending).writerows(rows)
    text = generator.choice(["", "", "\ufeff"]) + written.getvalue()
    for _ in range(generator.choice([0, 0, 1, 2])):
        at = generator.randrange(len(text) + 1)
        text = text[:at] + generator.choice(DAMAGE) + text[at:]
    return text.removesuffix(generator.choice(["", ending])).encode()


def reading(data):
    try:
        table = delimited.read_delimited(Content("f.csv", Path("f.csv"), ReadOptions(), data))
    except InputError as error:
        return str(error)
    columns = {name: cells.tolist() for name, cells in table.columns.items()}
    return columns, table.places.numbers.tolist(), table.notes


def test_both_readings_agree_on_whole_and_damaged_files(monkeypatch):
    generator = random.Random(0)
    files = [random_file(generator) for _ in range(300)]
    row_by_row = list(map(reading, files))
    taken = []

    def watched(*arguments):
        taken.append(columnar.read_columns(*arguments))
        return taken[-1]

    monkeypatch.setattr(columnar, "LEAST_BYTES", 0)
    monkeypatch.setattr(columnar, "_BLOCK", 24)
    monkeypatch.setattr(delimited, "read_columns", watched)
    for data, expected in zip(files, row_by_row, strict=True):
        assert reading(data) == expected, data
    assert sum(columns is not None for columns in taken) > 120

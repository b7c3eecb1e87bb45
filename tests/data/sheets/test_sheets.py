import csv
from collections import Counter
from itertools import pairwise
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import metaeval
from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, notes, values

TEXTS = ["=1+1", "+x", "-y", "@z", "'=q", "007", "", " None", "a\r\nb", "<r>&</r>", "犬\x01", "[1]"]


@pytest.fixture
def outputs():
    rows = [
        {
            "item": f"q{item}",
            "system": f"secret{system}",
            "source": f"question {item}",
            "candidate": TEXTS[item * 3 + system] if item < 4 else f"text {item} {'abc'[system]}",
            "references": ["=right", "['odd']", "=right"],
            "judge": item + system / 4,
        }
        for item in range(20)
        for system in range(3)
    ]
    return load(pd.DataFrame(rows), lower_is_better="judge")


def draw(dataset, name="sheet.csv", size=60, seed=0, dimensions=("rating",)):
    return metaeval.sample(dataset, name, size=size, seed=seed, rate=dimensions)


def rows_of(name):
    if name.endswith(".xlsx"):
        return [[cell or "" for cell in row] for row in openpyxl.load_workbook(name).active.values]
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def save(name, rows, encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, errors="replace", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return name


def filled(name, rating=lambda row: row[1].split()[-1]):
    """Each candidate is rated with the number of its question."""
    header, *rows = rows_of(name)
    return [header, *([*row[:-1], rating(row)] for row in rows)]


def test_a_sheet_is_blind_shuffled_seeded_and_of_whole_items(write, outputs):
    sheet, key = draw(outputs, size=32)
    header, *rows = rows_of("sheet.csv")
    assert header == ["sheet_id", "source", "references", "candidate", "rating"]
    assert list(Counter(row[1] for row in rows).values()) == [3] * 10
    assert sum(a[1] == b[1] for a, b in pairwise(rows)) < 10
    assert b"secret" not in sheet.read_bytes()
    assert b"secret" in key.read_bytes()
    assert draw(outputs, "same.csv", size=32)[0].read_bytes() == sheet.read_bytes()
    assert draw(outputs, "other.csv", size=32, seed=1)[0].read_bytes() != sheet.read_bytes()


def test_no_cell_of_a_sheet_is_a_formula(write, outputs):
    draw(outputs)
    assert not any(cell.startswith(tuple("=+-@")) for row in rows_of("sheet.csv") for cell in row)
    book = openpyxl.load_workbook(draw(outputs, "book.xlsx")[0])
    cells = [cell for row in book.active.rows for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=1+1", "007"} <= {cell.value for cell in cells}


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";", "encoding": "cp1252"}])
def test_a_filled_sheet_comes_back_with_exact_texts(write, outputs, name, dialect):
    draw(outputs, name)
    header, *rows = filled(name)
    rows = [[cell.replace("007", "7") if cell == "007" else cell for cell in row] for row in rows]
    back = load(save("returned.csv", [header, *rows[::-1]], **dialect))
    assert lines(back.candidates) == lines(outputs.candidates)
    assert back.numbers("judge").tolist() == outputs.numbers("judge").tolist()
    assert back.lower_is_better == {"judge"}
    assert [f"q{value:g}" for value in values(back)] == [
        column(back, "item")[at] for at in back.ratings["candidate"]
    ]
    assert len(back.ratings) == 60


def test_a_workbook_filled_in_place_and_in_part(write, outputs):
    book = openpyxl.load_workbook(draw(outputs, "sheet.xlsx", dimensions=["wit", "=truth"])[0])
    book.active["E2"], book.active["F3"] = 4, "yes"
    book.save("sheet.xlsx")
    assert [line[1:] for line in lines(load("sheet.xlsx").ratings)] == [
        ("wit", "", 4),
        ("=truth", "", 1),
    ]


def test_each_copy_is_one_rater(write, outputs):
    _, key = draw(outputs)
    save("north.csv", filled("sheet.csv", lambda row: 1))
    save("south.csv", filled("sheet.csv", lambda row: 2)[:11])
    for inputs in (["north.csv", "south.csv"], ["north.csv", "south.csv", key]):
        back = load(*inputs)
        assert len(back) == 60
        assert Counter(line[2:] for line in lines(back.ratings)) == {
            ("north", 1): 60,
            ("south", 2): 10,
        }


def test_a_sheet_or_its_key_is_never_overwritten(write, outputs):
    sheet, _ = draw(outputs)
    with pytest.raises(InputError, match="may hold someone's ratings"):
        draw(outputs)
    sheet.unlink()
    with pytest.raises(InputError, match="key of another sheet"):
        draw(outputs, seed=1)
    assert not sheet.exists()


def test_a_sheet_that_cannot_be_trusted_is_refused(write, outputs):
    _, key = draw(outputs)
    header, *rows = filled("sheet.csv")
    apart = [[id_, *row[1:]] for id_, row in zip((r[0] for r in rows), rows[::-1], strict=True)]
    newer = [[row[0].replace("v2", "v3"), *row[1:]] for row in rows]
    for name, message in [
        ("sheet.csv", "no ratings yet"),
        (key, "Give the sheet itself"),
        (save("apart.csv", [header, *apart]), "sorted without the others"),
        (save("newer.csv", [header, *newer]), "Upgrade metaeval"),
        (save("lost.csv", [header, *rows, ["", *rows[0][1:]]]), "row 62.*not an id of this sheet"),
        (
            write("away/a.csv", Path(save("a.csv", [header, *rows])).read_bytes()),
            "key is not beside",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            load(name)
    assert len(load("away/a.csv", key)) == 60
    pd.read_csv("a.csv").to_parquet("away/a.parquet")
    assert len(load("away/a.parquet", key)) == 60


def test_an_edited_text_is_noted(write, outputs):
    draw(outputs)
    header, first, *rows = filled("sheet.csv")
    back = load(save("a.csv", [header, [*first[:3], "mended", 1], *rows]))
    assert "1 candidate was changed, first in row 2" in notes(back)


def test_a_sheet_of_version_1_stays_readable():
    back = load(Path(__file__).with_name("saved") / "sheet.csv")
    assert lines(back.candidates[["item", "system", "candidate"]]) == [
        ("sum", "terse", "=2"),
        ("sum", "wordy", "It is two."),
        ("sky", "terse", "blue"),
        ("sky", "wordy", "Green, I think."),
    ]
    assert sorted(zip(back.ratings["candidate"], values(back), strict=True)) == [
        (0, 4),
        (1, 5),
        (3, 1),
    ]


def test_a_sheet_of_version_1_can_have_a_second_round(write):
    saved = Path(__file__).with_name("saved")
    first = load(saved / "sheet.csv").candidates.drop(columns="row")
    more = pd.concat([first, first.assign(item=first["item"] + " again")])
    _, key = metaeval.sample(more, "two.csv", after=saved / "sheet.csv")
    save("two.csv", filled("two.csv", lambda row: 3))
    both = load(saved / "sheet.csv", "two.csv", key)
    assert (both.count("item"), len(both), len(both.ratings)) == (4, 8, 7)


def test_two_rounds_of_version_2_stay_readable():
    """As a page saved them. The first is of whole items, and the second is by the judge's label."""
    saved = Path(__file__).with_name("saved")
    back = load(saved / "page-Ann.csv", saved / "page-2-Bo.csv")
    rated = back.ratings.set_index("candidate").join(back.candidates)
    columns = ["candidate", "rater", "value", "stratum", "stratum_size", "comments"]
    assert sorted(lines(rated[columns])) == [
        ("answer 1", "Bo", 1, "fail", 3, ""),
        ("answer 2", "Bo", 0, "pass", 9, ""),
        ("answer 6", "Ann", 0, "pass", 9, 'Ann: Says "two", not 2'),
        ("answer 7", "Ann", 3, "pass", 9, ""),
        ("answer 9", "Bo", 2, "fail", 3, ""),
    ]
    assert (back.lower_is_better, back.defaults) == ({"errors"}, {"rating_range": (0, 3)})

"""However a table is saved, it is read as the clean file is, or refused with the cause."""

import csv
import gzip
import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, notes, values

HEADER = ["item", "system", "candidate", "reference_1", "reference_2", "rating", "judge"]
TEXTS = ["None", "NA", "null", "007", "1.0", "", 'café, "crème"; noir', "two\nlines"]
ROWS = [
    [f"q{n // 2}", "ab"[n % 2], text, f"réf {n // 2}", "other", n / 2, n / 8]
    for n, text in enumerate(TEXTS)
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = delimited()
COMMAS = [HEADER, *([*row[:5], *(str(x).replace(".", ",") for x in row[5:])] for row in ROWS)]
SAVED = {
    "clean.csv": CLEAN,
    "byte-order-mark.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16-unmarked.csv": CLEAN.encode("utf-16-le"),
    "windows.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": delimited(COMMAS, delimiter=";"),
    "decimal-commas.csv": delimited(COMMAS),
    "excel-hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "quoted.tsv": delimited(delimiter="\t"),
    "all-quoted.tsv": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "tabs.csv": delimited(delimiter="\t"),
    "title.csv": "Ratings\nExported by,Forms\n\n" + CLEAN,
    "padded-title.csv": "Ratings,,,,,,\n,,,,,,\n" + CLEAN,
    "blank-rows.csv": delimited([HEADER, [], *ROWS[:3], [""] * 7, ["  "], *ROWS[3:], [], []]),
    "capitals.CSV": delimited([[f" {name.upper().replace('_', ' ')} " for name in HEADER], *ROWS]),
    "reversed.csv": delimited([row[::-1] for row in (HEADER, *ROWS)]),
    "trailing-delimiter.csv": delimited([[*row, ""] for row in (HEADER, *ROWS)]),
    "concatenated.csv": delimited([HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
    "totals.csv": delimited([HEADER, *ROWS, ["Total", "", "", "", "", 14, 3.5]]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "records.jsonl": RECORDS,
    "lines-called.json": "".join(json.dumps(record) + "\r\n\r\n" for record in RECORDS),
    "indented.jsonl": "".join(json.dumps(record, indent=1) + "\n" for record in RECORDS),
    "records.json": RECORDS,
    "wrapped.json": {"licences": [{"name": "MIT"}], "data": RECORDS},
    "lists.json": FRAME.to_dict("list"),
    **{f"pandas-{how}.json": FRAME.to_json(orient=how) for how in ("columns", "index", "split")},
    "no-suffix": json.dumps(RECORDS),
    "book.xlsx": [["Ratings"], [], HEADER, *ROWS],
    "columns.parquet": FRAME.to_parquet(),
}


def assert_is_the_clean_table(dataset):
    assert lines(dataset.candidates) == [
        (n, item, system, text, (first, second))
        for n, (item, system, text, first, second, _, _) in enumerate(ROWS)
    ]
    assert values(dataset) == [n / 2 for n in range(8)]
    assert dataset.numbers("judge").tolist() == [n / 8 for n in range(8)]


@pytest.mark.parametrize("name", SAVED)
def test_a_table_saved_in_any_ordinary_way_is_the_same_table(write, name):
    assert_is_the_clean_table(load(write(name, SAVED[name])))


def test_a_dataframe_is_the_same_table():
    assert_is_the_clean_table(load(FRAME))
    assert_is_the_clean_table(load(FRAME.set_index(["item", "system"]).convert_dtypes()))


@pytest.mark.parametrize("name", ["clean.csv", "packed.csv.gz", "columns.parquet", "no-suffix"])
def test_standard_input_is_recognised_by_content(monkeypatch, name):
    data = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert_is_the_clean_table(load("-"))


def test_the_input_is_hashed(write):
    dataset = load(write("my.ratings.csv", CLEAN))
    assert dataset.name == "my.ratings"
    assert dataset.origin.hashes == {"my.ratings.csv": hashlib.sha256(CLEAN.encode()).hexdigest()}
    assert load(FRAME).origin.hashes == load(FRAME.copy()).origin.hashes
    assert load(FRAME).origin.hashes != load(FRAME.assign(judge=1)).origin.hashes


@pytest.mark.parametrize("separator", ["\u2028", "\x85", "\x0c", "\x00"])
def test_only_a_line_break_ends_a_row(write, separator):
    text = f"a{separator}b"
    assert column(load(write("a.csv", f"candidate,rating\n{text},1\n")), "candidate") == [text]
    line = f'{{"candidate": "{text}"}}\n'
    assert column(load(write("a.jsonl", line * 2)), "candidate") == [text, text]


@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "plain", "more"],
        ['"opens here', "plain", 'closes here"'],
        ['"Hello," she said', "plain"],
        ['"A whole quotation"', 'a 5" nail', "plain"],
        ['"A whole quotation"', "plain", "more"],
    ],
)
@pytest.mark.parametrize("header", ["item\tcandidate\trating", "item\trating\tcandidate"])
def test_a_stray_quote_in_a_tsv_is_text(write, texts, header):
    rows = [{"item": n, "candidate": text, "rating": n} for n, text in enumerate(texts)]
    body = ["\t".join(str(row[name]) for name in header.split()) for row in rows]
    assert column(load(write("a.tsv", "\n".join([header, *body]))), "candidate") == texts


def test_doubtful_quotes_are_noted_and_an_option_settles_them(write):
    write("a.tsv", 'candidate\trating\n"Hello"\t1\nplain\t2\nmore\t3\n')
    assert "--quoting csv" in notes(load("a.tsv"))
    assert column(load("a.tsv", quoting="csv"), "candidate")[0] == "Hello"


def test_a_guessed_encoding_is_shown(write):
    assert "Windows-1252, which gives 'réf'" in notes(load(write("a.csv", CLEAN.encode("cp1252"))))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("привет", "cp1251"),
        ("да", "cp1251"),
        ("да", "koi8_r"),
        ("był", "cp1250"),
        ("děkuji", "cp1250"),
        ("megfelelő", "cp1250"),
        ("こんにちは", "shift_jis"),
        ("café", "mac_roman"),
    ],
)
def test_another_encoding_is_not_guessed(write, text, encoding):
    write("a.csv", f"candidate,rating\n{text},1\n".encode(encoding))
    with pytest.raises(InputError, match=r"a\.csv, line 2.*--encoding"):
        load("a.csv")
    assert column(load("a.csv", encoding=encoding), "candidate") == [text]


@pytest.mark.parametrize(
    "text", ["é", "¿Qué año?", "Größe “x”", "10 m³ à £5", "ações", "où è così"]
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_western_and_unicode_text_needs_no_option(write, text, encoding):
    rows = "".join(f"{n},{text}\n" for n in range(40))
    dataset = load(write("a.csv", f"item,candidate\n{rows}".encode(encoding)))
    assert column(dataset, "candidate") == [text] * 40


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_that_was_cut_is_not_read_as_something_else(write, encoding):
    with pytest.raises(InputError, match="--encoding"):
        load(write("a.csv", "candidate,rating\na,1\n".encode(encoding)[:-1]))


@pytest.mark.parametrize("delimiter", ",\t;|")
def test_the_delimiter_of_a_file_without_a_header_is_found(write, delimiter):
    write("a.csv", delimited(COMMAS[1:], delimiter=delimiter))
    assert_is_the_clean_table(load("a.csv", header=HEADER))


def test_a_header_s_names_outweigh_the_punctuation_of_the_texts(write):
    write("a.csv", "candidate\nfirst; second\nthird; fourth\n")
    assert column(load("a.csv"), "candidate") == ["first; second", "third; fourth"]
    write("a.txt", "candidate\treference\n" + "Yes, I did, sir.\tNo, never, sir.\n" * 2)
    assert column(load("a.txt"), "references")[0] == ("No, never, sir.",)


def test_texts_that_differ_only_after_a_nul_stay_apart(write):
    dataset = load(write("a.csv", "item,candidate,rating\na\0x,a,1\na\0y,a,2\n"))
    assert column(dataset, "item") == ["a\0x", "a\0y"]


def test_one_bad_byte_does_not_turn_utf8_into_windows_1252(write):
    with pytest.raises(InputError, match="line 3"):
        load(write("a.csv", "candidate,rating\ncafé crème,1\n".encode() + b"\xe9,2\n"))


def test_json_numbers_keep_their_spelling_and_half_characters_are_replaced(write):
    write("a.jsonl", '{"candidate": 1.0, "references": [1, 1.50]}\n{"candidate": "a\\ud83d"}\n')
    assert column(load("a.jsonl"), "candidate") == ["1.0", "a\ufffd"]
    assert column(load("a.jsonl"), "references") == [("1", "1.50"), ()]


def test_a_long_text_is_read_and_the_csv_module_is_left_as_it_was(write):
    before = csv.field_size_limit()
    assert (
        len(column(load(write("a.csv", "candidate,x\n" + "a" * 200_000 + ",1")), "candidate")[0])
        == 200_000
    )
    assert csv.field_size_limit() == before


def test_numpy_cells_of_a_dataframe_are_lists():
    frame = pd.DataFrame({"candidate": ["a"], "references": [np.array(["b", "c"])]})
    dataset = load(frame.assign(rating=[np.array([1, 2])]))
    assert (column(dataset, "references"), values(dataset)) == ([("b", "c")], [1, 2])


def test_worksheets_with_known_columns_are_read_and_the_choice_is_shown(write):
    write("a.xlsx", {"Read me": [["Rate each answer"]], "Data": [HEADER, *ROWS]})
    assert_is_the_clean_table(load("a.xlsx"))
    assert "'Data' was read" in notes(load("a.xlsx"))
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        load("a.xlsx", worksheet="Date")


def test_a_cell_merged_over_rows_holds_for_each(write):
    book = openpyxl.load_workbook(write("a.xlsx", [["candidate", "ref"], ["a", "r"], ["b"], ["c"]]))
    book.active.merge_cells("B2:B3")
    book.save("a.xlsx")
    assert column(load("a.xlsx"), "references") == [("r",), ("r",), ()]


@pytest.mark.parametrize("cell", ["#DIV/0!", "=1+2"])
def test_a_spreadsheet_cell_without_a_value_is_named(write, cell):
    dataset = load(write("a.xlsx", [["candidate", "rating"], ["a", cell], ["b", 2]]))
    assert values(dataset) == [2]
    assert "read as empty: B2" in notes(dataset)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "candidate,rating\n", "has no rows"),
        ("a.csv", "candidate,rating\na,1\nb, c,2\n", "row 3: 3 cells stand under a header of 2"),
        ("a.csv", 'candidate,rating\n"a,1\nb,2\n', "row 2: a double quote.*--quoting none"),
        ("a.csv", "item,candidate,rating\n1,a,1\nb\n", "row 3: 'b' stands alone"),
        ("a.csv", "candidate,ref,ref\na,b,c\n", "2 columns named 'ref'"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged or cut"),
        ("a.jsonl", '{"candidate": "a"}\n\n{"candidate": \n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"candidate": "a"}\n[1]\n', "line 2: this is not an object"),
        ("a.json", '[{"candidate": "a", "candidate": "b"}]', "the key 'candidate' twice"),
        ("a.json", {"train": RECORDS, "test": RECORDS}, "several lists"),
        ("a.xlsx", "PK\3\4 and no more", "damaged"),
        ("a.parquet", "PAR1 and no more", "damaged or cut"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_place(write, name, content, message):
    with pytest.raises(InputError, match=message):
        load(write(name, content))


def test_a_missing_input_gets_a_suggestion(write):
    write("ratings.csv", CLEAN)
    with pytest.raises(InputError, match=r"Did you mean 'ratings\.csv'"):
        load("rating.csv")
    with pytest.raises(InputError, match="Did you mean 'summeval'"):
        load("sumeval")


def test_json_nesting_is_limited(write):
    def nested(depth):
        inner = "[" * (depth - 1) + "]" * (depth - 1)
        return write("a.jsonl", '{"candidate": "[[[[ \\" {{{"}\n{"x": ' + inner + "}\n")

    assert len(load(nested(64))) == 2
    for depth in (65, 100_000):
        with pytest.raises(InputError, match=r"line 2.*64 levels.*--max-nesting"):
            load(nested(depth))
    assert len(load(nested(200), max_nesting=200)) == 2


def test_unpacked_size_is_limited(write):
    write("a.csv.gz", gzip.compress(b"candidate,rating\n" + b"a" * 1_500_000 + b",1\n"))
    write("a.xlsx", [["candidate", "rating"], ["a", 1]])
    with zipfile.ZipFile(Path("a.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", b" " * 1_500_000)
    for name in ("a.csv.gz", "a.xlsx"):
        with pytest.raises(InputError, match=r"more than 1 MB.*--max-unpacked-mb"):
            load(name, max_unpacked_mb=1)
        assert len(load(name, max_unpacked_mb=2)) == 1


def test_references_are_limited(write):
    write("a.jsonl", [{"candidate": "a", "references": ["r"] * n} for n in (1000, 1001)])
    with pytest.raises(InputError, match=r"line 2.*1,001 references.*--max-references"):
        load("a.jsonl")
    assert len(load("a.jsonl", max_references=1001)) == 2


@pytest.mark.parametrize("option", ["worksheet", "header", "delimiter", "quoting"])
def test_an_option_for_another_kind_of_file_is_refused(write, option):
    with pytest.raises(InputError, match=f"--{option} applies to none"):
        load(write("a.jsonl", [{"candidate": "a"}]), **{option: "csv"})


def test_an_encoding_is_refused_unless_some_input_is_text(write):
    frame = pd.DataFrame({"item": ["1"], "candidate": ["a"]})
    frame.to_parquet("a.parquet")
    sheet = write("a.xlsx", [["item", "candidate"], ["1", "a"]])
    for binary in (sheet, "a.parquet", frame):
        with pytest.raises(InputError, match="--encoding applies to none"):
            load(binary, encoding="cp1251")
    text = write("b.csv", "item,reference\n1,да\n".encode("cp1251"))
    assert column(load(sheet, text, encoding="cp1251"), "references") == [("да",)]

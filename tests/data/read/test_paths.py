"""Nested JSON, read at a path."""

import re
import shlex

import pytest

from metaeval.data.description import describe_other_tables
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError
from tests.data.helpers import CASES, column, correlation, lines, load, notes, ratings


def offered(text):
    """Each path in a message, with the number of rows that it promises."""
    found = re.findall(r"--records ('.*?') \(([0-9]+) rows", text)
    return {shlex.split(path)[0]: int(rows) for path, rows in found}


@pytest.mark.parametrize(
    ("file", "options", "sizes", "length"),
    [
        (
            "systems_as_keys.jsonl",
            {"records": "questions.{n}.{system}.reviews"},
            (12, 6, 24),
            0.980,
        ),
        (
            "nested_responses.jsonl",
            {
                "records": "summary_sentences.responses",
                "candidate": "sentence",
                "rating": "response",
            },
            (6, 6, 12),
            0.808,
        ),
        (
            "numbered_slots.json",
            {"records": "{item}.summary {n}", "candidate": "text"},
            (6, 3, 6),
            0.973,
        ),
    ],
)
def test_a_path_that_check_lists_reads_the_file(file, options, sizes, length):
    listed = offered(describe_other_tables(CASES / file, ReadOptions(), load(CASES / file)))
    assert listed[options["records"]] == sizes[2]
    dataset = load(CASES / file, **options)
    assert (len(dataset), len(set(column(dataset, "item"))), len(dataset.ratings)) == sizes
    assert correlation(dataset) == pytest.approx(length, abs=5e-4)


def test_one_question_s_texts_are_not_set_against_another_s_ratings():
    file = CASES / "systems_as_keys.jsonl"
    assert "nested_texts" in [note.code for note in load(file).notes]
    with pytest.raises(InputError, match="--records"):
        load(file, system_columns=["questions.0.small", "questions.0.large"])


@pytest.mark.parametrize(
    "document",
    [
        {rater: {f"i{n}": n % 5 for n in range(40)} for rater in "pq"},
        {
            "dev.set": [{"output": "a"}, {"output": "b"}],
            "test": [{"text": "c"}] * 3,
            "x": [{}, [1]],
        },
    ],
)
def test_each_path_that_a_refusal_offers_gives_its_rows(write, document):
    with pytest.raises(InputError) as refusal:
        load(write("a.json", document))
    paths = offered(str(refusal.value))
    assert paths
    for path, rows in paths.items():
        assert load("a.json", records=path).reading.layout.tables[0].rows == rows


def test_keys_become_columns_or_fill_several(write):
    write("people.json", {"p": {"7__s__wit": 1, "7__t__wit": 2}, "q": {"7__s__wit": 3}})
    write("judges.json", {"big": {"7__t": 5, "7__s": 4}, "small": {"7__t": 6}})
    paths = ["{rater}.{item}__{system}__{dimension}", "*.{item}__{system}"]
    dataset = load("people.json", "judges.json", records=paths)
    assert ratings(dataset) == [(0, "wit", "p", 1), (0, "wit", "q", 3), (1, "wit", "p", 2)]
    assert (dataset.labels("big"), dataset.labels("small")) == (["4", "5"], ["", "6"])


def test_a_position_in_a_list_is_an_id_and_a_value_can_be_named(write):
    dataset = load(write("a.json", {"s": ["a", "b"], "t": ["c"]}), records="{system}[item]=output")
    assert lines(dataset.candidates) == [(0, "1", "s", "a"), (1, "2", "s", "b"), (2, "1", "t", "c")]


def test_a_field_of_an_enclosing_record_never_replaces_the_row_s_own(write):
    write("a.jsonl", [{"note": "outer", "rows": [{"output": "a", "note": "inner"}]}])
    assert load("a.jsonl", records="rows").extra.to_dict("list") == {
        "note": ["inner"],
        "top note": ["outer"],
    }


def test_a_bad_cell_is_blamed_on_the_line_that_holds_it(write):
    write("a.jsonl", [{"rows": [{"rating": 1}] * 3}, {"rows": [{"rating": "x"}]}])
    with pytest.raises(InputError, match=r"a\.jsonl, line 2, column 'rating'"):
        load("a.jsonl", records="rows")


def test_one_path_leaves_alone_the_files_in_which_it_finds_nothing(write):
    write("a.jsonl", [{"item": 1, "outputs": {"s": {"output": "a"}, "t": {"output": "b"}}}])
    write("b.jsonl", [{"item": 1, "reference": "r"}])
    dataset = load("b.jsonl", "a.jsonl", records="outputs.{system}")
    assert column(dataset, "references") == [("r",), ("r",)]


@pytest.mark.parametrize("paths", ["absent", "rows..x", "rows[", ["rows", "rows"]])
def test_a_path_that_cannot_work_is_refused(write, paths):
    with pytest.raises(InputError, match="--records"):
        load(write("a.json", {"rows": [{"output": "a"}, {"output": "b"}]}), records=paths)


def test_records_that_a_path_does_not_reach_are_counted(write):
    write("a.jsonl", [{"rows": [{"output": "a"}]}, {"rows": []}, {"Rows": [{"output": "b"}]}])
    assert "2 objects have no row" in notes(load("a.jsonl", records="rows"))
    write("b.json", {"p": {"1__s": 1, "2_s": 2}})
    assert "left out 1 key" in notes(load("b.json", records="{rater}.{item}__{system}"))

"""Wide files without ids are matched row by row only when told, or when their texts prove it."""

import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, load, values

TEXTS = "reference,A,B\nr one,a one,b one\nr two,a two,b two\n"
WIDE = {"system_columns": ["A", "B"]}


def test_bare_ratings_are_joined_when_asked(write):
    files = write("texts.csv", TEXTS), write("ratings.csv", "A,B\n1,2\n3,4\n")
    with pytest.raises(InputError, match="give --by-position"):
        load(*files, **WIDE)
    assert values(load(*files, **WIDE, by_position=True)) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "ratings",
    [
        "A,B,A_rating,B_rating\na one,b one,1,2\na two,b two,3,4\n",
        "reference,A_rating,B_rating\nr one,1,2\nr two,3,4\n",
    ],
)
def test_shared_texts_prove_the_order(write, ratings):
    assert values(load(write("texts.csv", TEXTS), write("b.csv", ratings), **WIDE)) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("texts", "ratings"),
    [
        (TEXTS, "reference,A_rating,B_rating\nr two,3,4\nr one,1,2\n"),
        (TEXTS, "A,B\n3,4\n"),
        ("reference,A,B\nyes,a,b\nyes,c,d\n", "reference,A_rating,B_rating\nyes,3,4\nyes,1,2\n"),
    ],
)
def test_other_rows_are_refused(write, texts, ratings):
    with pytest.raises(InputError, match="no shared texts show"):
        load(write("texts.csv", texts), write("ratings.csv", ratings), **WIDE)


def test_row_numbers_are_not_another_file_s_ids(write):
    ratings = write("ratings.csv", "item,system,rating\n0,A,1\n0,B,2\n1,A,3\n1,B,4\n")
    with pytest.raises(InputError, match="a column 'item' with the ids"):
        load(write("texts.csv", TEXTS), ratings, **WIDE)
    with_ids = write("texts.csv", "item,A,B\n0,a one,b one\n1,a two,b two\n")
    assert values(load(with_ids, ratings, **WIDE)) == [1, 2, 3, 4]


def test_files_with_items_of_their_own(write):
    header = "A,B,A_rating,B_rating\n"
    files = write("jan.csv", f"{header}a,b,1,2\n"), write("feb.csv", f"{header}c,d,3,4\n")
    with pytest.raises(InputError, match="--each-file set"):
        load(*files, **WIDE)
    assert len(set(column(load(*files, **WIDE, each_file="set"), "item"))) == 2

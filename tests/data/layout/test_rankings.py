"""Rankings and best-worst choices become votes."""

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import lines, load

# y is first, and x ties with z.
VOTES = [(0, 1, -1), (0, 2, 0), (1, 2, 1)]
SYSTEMS = {"system_columns": list("xyz")}


def votes(dataset):
    return lines(dataset.preferences[["a", "b", "value"]])


def long(**columns):
    return pd.DataFrame({"item": 1, "system": list("xyz"), "output": list("abc"), **columns})


def wide(**columns):
    return pd.DataFrame([{"item": 1, "x": "a", "y": "b", "z": "c", **columns}])


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (long(rank=[2, 1, 2]), {}),
        (wide(x_rank=2, y_rank=1, z_rank=2), SYSTEMS),
        (wide(rank="y > X=z"), SYSTEMS),
        (wide(rank=[["y"], ["x", "z"]]), SYSTEMS),
        (wide(rank="b, a = c"), SYSTEMS),
        (wide(rank="y>x=z", model_x="p", model_y="q", model_z="r"), SYSTEMS),
    ],
)
def test_a_ranking_is_a_vote_for_each_pair(frame, options):
    dataset = load(frame, ranking="rank", **options)
    assert (votes(dataset), len(dataset.ratings)) == (VOTES, 0)


def test_a_candidate_that_is_not_ranked_gets_no_vote():
    assert votes(load(long(rank=[2, 1, None]), ranking="rank")) == VOTES[:1]
    assert votes(load(wide(rank="y>x"), ranking="rank", **SYSTEMS)) == VOTES[:1]
    dropped = load(wide(rank="z>y>x"), ranking="rank", exclude={"system": "z"}, **SYSTEMS)
    assert votes(dropped) == VOTES[:1]


def test_each_rater_and_each_row_ranks_alone():
    frame = pd.concat([long(rater="p", rank=[2, 1, 2]), long(rater="q", rank=[1, 2, 3])])
    assert load(frame, ranking="rank").preferences["rater"].tolist() == list("pppqqq")
    twice = pd.concat([wide(rank="y>x=z")] * 2)
    assert votes(load(twice, ranking="rank", **SYSTEMS)) == VOTES * 2


def test_rankings_that_cannot_be_told_apart_need_their_id():
    frame = pd.concat([long(screen=n, rank=[2, 1, 2]) for n in (1, 2)])
    with pytest.raises(InputError, match="--ranking-id"):
        load(frame, ranking="rank")
    assert votes(load(frame, ranking="rank", ranking_id="screen")) == VOTES * 2


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (
            pd.DataFrame(
                {"item": 1, "output": list("abcd"), "top": [0, 1, 0, 0], "low": [0, 0, 0, 1]}
            ),
            {},
        ),
        (wide(w="d", top="y", low="w"), {"system_columns": list("xyzw")}),
        (
            pd.DataFrame([{**{f"output_{n}": n for n in "1234"}, "top": 2, "low": 4}]),
            {"system_columns": list("1234")},
        ),
    ],
)
def test_the_best_beats_all_and_all_beat_the_worst(frame, options):
    dataset = load(frame, best="top", worst="low", **options)
    assert votes(dataset) == [(0, 1, -1), (0, 3, 1), (1, 2, 1), (1, 3, 1), (2, 3, 1)]


def test_a_slot_called_1_is_a_name_and_no_tick():
    frame = pd.DataFrame({**{f"output_{n}": n for n in "123"}, "top": ["1", ""]})
    assert votes(load(frame, best="top", system_columns=list("123"))) == [(0, 1, 1), (0, 2, 1)]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (wide(rank="y>w"), {"ranking": "rank", **SYSTEMS}, "'w' names no system"),
        (wide(rank="y>x>y"), {"ranking": "rank", **SYSTEMS}, "twice"),
        (long(rank=[1, "first", 2]), {"ranking": "rank"}, "row 1.*not a number"),
        (wide(rank="y>x"), {"ranking": "rank"}, "--system-column"),
        (wide(top="x", low="x"), {"best": "top", "worst": "low", **SYSTEMS}, "the worst too"),
    ],
)
def test_a_ranking_that_makes_no_sense_is_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        load(frame, **options)

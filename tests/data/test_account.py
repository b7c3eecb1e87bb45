"""Each cell of ratings ends as exactly one rating or vote, or is counted as left out."""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

from metaeval.data.description import describe_reading
from metaeval.errors import InputError
from tests.data.helpers import CASES, load

SYSTEMS, RATERS = ["x", "y"], ["p", "q", "r"]


def long_rows(rng):
    """Each rating is unique, so that a copy or a loss shows. Some are empty or no rating."""
    rows = [
        {"item": item, "system": system, "candidate": f"{system} says {item}", "rater": rater}
        for item, system, rater in product(range(rng.integers(2, 6)), SYSTEMS, RATERS)
    ]
    for row, value in zip(rows, 1 + rng.permutation(len(rows)) / 8, strict=True):
        row["rating"] = str(rng.choice([value, "", "NA", "Don't know"], p=[0.7, 0.1, 0.1, 0.1]))
    rows[0]["rating"] = "0.5"
    return pd.DataFrame(rows)


def by_candidate(rows):
    ids = ["item", "system", "candidate"]
    return rows.groupby(ids, sort=False)[["rater", "rating"]].agg(list).reset_index()


def long(rows, write):
    return [rows], {}


def beside_each_reference(rows, write):
    return [rows.merge(pd.Series(["one", "two"], name="reference"), how="cross")], {}


def a_column_a_rater(rows, write):
    table = rows.pivot(index=["item", "system", "candidate"], columns="rater", values="rating")
    return [table.reset_index()], {"rater_columns": RATERS}


def wide(rows, write):
    table = rows.pivot(index=["item", "rater"], columns="system", values=["candidate", "rating"])
    table.columns = [f"{system}_{role}" for role, system in table.columns]
    return [table.reset_index()], {"system_columns": SYSTEMS}


def paired(rows, write):
    (table,), _ = wide(rows, write)
    sides = {"x": "a", "y": "b"}
    return [table.rename(columns=lambda c: f"{c[2:]}_{sides[c[0]]}" if c[1] == "_" else c)], {}


def lists(rows, write):
    return [write("lists.jsonl", by_candidate(rows).to_dict("records"))], {}


def nested(rows, write):
    items = [
        {"item": int(item), "outputs": own.drop(columns="item").to_dict("records")}
        for item, own in rows.groupby("item")
    ]
    return [write("nested.jsonl", items)], {}


def by_path(rows, write):
    tree = {}
    for row in rows.to_dict("records"):
        own = tree.setdefault(f"q{row['item']}", {}).setdefault(row["system"], {})
        own[row["rater"]] = {"rating": row["rating"]}
    return [write("tree.json", {"all": tree})], {"records": "all.{item}.{system}.{rater}"}


def joined(rows, write):
    outputs = rows[["item", "system", "candidate"]].drop_duplicates()
    return [outputs, rows.drop(columns="candidate")], {}


def a_file_a_rater(rows, write):
    return [own.drop(columns="rater") for _, own in rows.groupby("rater")], {}


LAYOUTS = [
    *(long, beside_each_reference, a_column_a_rater, wide, paired),
    *(lists, nested, by_path, joined, a_file_a_rater),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ratings_are_conserved(write, layout):
    rng = np.random.default_rng(LAYOUTS.index(layout))
    for dropped in ("", "1", ""):
        rows = long_rows(rng)
        inputs, options = layout(rows, write)
        if dropped:
            options["exclude"] = {"item": f"q{dropped}" if layout is by_path else dropped}
        dataset = load(*inputs, **options)
        real = pd.to_numeric(rows["rating"][rows["item"].astype(str) != dropped], errors="coerce")
        assert Counter(dataset.ratings["value"]) == Counter(real.dropna())
        account, copies = dataset.reading.account, 2 if layout is beside_each_reference else 1
        assert account.read == copies * (rows["rating"] != "").sum()
        assert account.read - account.left_out.total() == real.count()


def test_votes_are_conserved():
    rng = np.random.default_rng(0)
    for _ in range(5):
        votes = rng.choice(["A", "B", "tie", "", "NA"], 12)
        first, second = ["a", *rng.choice(list("abc"), 11)], ["b", *rng.choice(list("abc"), 11)]
        votes[0] = "A"
        sides = {"model_a": first, "model_b": second, "response_a": first, "response_b": second}
        frame = pd.DataFrame({"item": 1, **sides, "winner": votes})
        dataset = load(frame)
        real = frame.query("winner in ['A', 'B', 'tie'] and model_a != model_b")
        assert dataset.reading.account.read == (votes != "").sum()
        assert dataset.reading.account.kept == len(dataset.preferences) == len(real)


def test_one_rating_is_not_copied_to_each_system():
    frame = pd.DataFrame({"item": [1, 2], "x": "a", "y": "b", "rating": [1, 5]})
    with pytest.raises(InputError, match=r"column 'rating'.*--rating"):
        load(frame, system_columns=SYSTEMS)
    assert len(load(frame, system_columns=SYSTEMS, rating="")) == 4
    own = frame.assign(x_wit=[1, 2], y_wit=[3, 4])
    assert len(load(own, system_columns=SYSTEMS, rating="wit").ratings) == 4


def test_a_copy_that_no_step_of_reading_noticed_is_refused(write, monkeypatch):
    monkeypatch.setattr("metaeval.data.load.without_copied_ratings", lambda joined: joined)
    record = {"item": 1, "rating": 4, "outputs": [{"candidate": "a"}, {"candidate": "b"}]}
    with pytest.raises(InputError, match="1 cell of ratings, less 0 left out, became 2 ratings"):
        load(write("a.jsonl", [record]))


def test_check_shows_the_account(write):
    write("outputs.csv", "item,candidate\n1,a\n2,b\n3,c\n4,d\n")
    write("people.csv", "item,rating\n1,1\n1,2\n1,99\n2,NA\n2,\n3,4\n4,5\n9,3\n")
    dataset = load("outputs.csv", "people.csv", missing_codes=99, exclude={"item": 4})
    assert (
        "read 7 left out 1 dropped by --where or --exclude; 1 for no candidate; 1 saying that "
        "there is no rating; 1 named by --missing-code kept 3"
    ) in " ".join(describe_reading(dataset).split())


def test_rejected_work_is_counted():
    account = load(CASES / "defaults/rejected.csv").reading.account
    assert (dict(account.left_out), account.kept) == ({"in rows of rejected work": 150}, 300)

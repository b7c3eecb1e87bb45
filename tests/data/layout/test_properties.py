"""A small change to an input never changes the reading of the other rows without a refusal."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.helpers import load

ITEMS, SYSTEMS, RATERS = range(5), "xyz", "pqr"
ROUNDS = 3
TEXTS = ("candidate", "reference", "source", "response_a", "response_b", "x", "y")


def layouts(rng):
    """Name -> the tables and their options. Every text ends in `#` and its item."""

    def table(*factors, **columns):
        rows = [dict(zip("isr", row, strict=False)) for row in product(ITEMS, *factors)]
        return pd.DataFrame(
            {
                name: [form.format(**row) for row in rows]
                if form
                else rng.integers(1, 6, len(rows))
                for name, form in columns.items()
            }
        )

    item, system, rater = {"item": "{i}"}, {"system": "{s}"}, {"rater": "{r}"}
    text, reference = {"candidate": "text of {s} #{i}"}, {"reference": "the right text #{i}"}
    source, rating = {"source": "the question #{i}"}, {"rating": None}
    pairs = list(combinations(SYSTEMS, 2))
    sides = {"response_a": "text of {s[0]} #{i}", "response_b": "text of {s[1]} #{i}"}
    models = {"model_a": "{s[0]}", "model_b": "{s[1]}"}
    wide = {"x": "text of x #{i}", "y": "text of y #{i}", "x_rating": None, "y_rating": None}

    def long(**columns):
        return table(SYSTEMS, RATERS, **columns, **text, **rating)

    def voted(**columns):
        frame = table(pairs, RATERS, **columns, **sides, **rater)
        return frame.assign(winner=rng.choice(["A", "B", "tie"], len(frame)))

    outputs = table(SYSTEMS, **item, **system, **text)
    references = table("123", **item, reference="the right text {s} #{i}")
    found = {
        "long": [long(**item, **system, **reference, **rater)],
        "long without raters": [long(**item, **system, **reference)],
        "long without systems": [long(**item, **source)],
        "long without items": [long(**source, **reference, **rater)],
        "long with an id": [long(id="{i}", **system, **reference)],
        "long from a crowd": [long(HITId="{i}{s}", WorkerId="{r}")],
        "long with texts alone": [long(**rater)],
        "a row a reference": [
            table(SYSTEMS, "123", **item, **text, reference="right {r} #{i}", rating="{i}")
        ],
        "a column a rater": [table(SYSTEMS, **item, **text, **reference, rater1=None, rater2=None)],
        "wide": [table(**item, **reference, **wide)],
        "wide without items": [table(**reference, **wide)],
        "paired": [voted(**item, **models, **reference)],
        "paired without items": [voted(**source)],
        "paired from a crowd": [voted(HITId="{i}{s}")],
        "joined": [
            outputs,
            references,
            table(SYSTEMS, RATERS, **item, **system, **rater, **rating),
        ],
        "joined by text": [outputs.drop(columns="system"), references, long(**item)],
        "a file a rater": [table(SYSTEMS, **item, **text, **rating) for _ in range(2)],
        "a file a system": [table(name, **item, **text, **reference, **rating) for name in "xy"],
    }
    return {
        name: (tables, {"system_columns": ["x", "y"]} if name.startswith("wide") else {})
        for name, tables in found.items()
    }


def reading(tables, options, without="none"):
    """What is known of each candidate, whatever the order, but for those of one item."""
    dataset = load(*tables, **options)
    frame = dataset.candidates
    texts = frame["candidate"].tolist()
    fellows = frame.groupby("item")["candidate"].agg(frozenset)
    facts = [
        (
            row["candidate"],
            fellows[row["item"]],
            row.get("system"),
            *sorted(row.get("references", ())),
        )
        for row in frame.to_dict("records")
    ]
    # Nothing tells half of a rater's file from the file of a rater who did half of the work.
    rated = dataset.ratings.replace({"rater": {r"DataFrame \d": "a file"}}, regex=True)
    facts += [(texts[at], *rest) for at, *rest in rated.to_numpy()]
    facts += [(texts[a], texts[b], *rest) for a, b, *rest in dataset.preferences.to_numpy()]
    return Counter(fact for fact in facts if not fact[0].endswith(f"#{without}"))


def shuffled(table, rng):
    return [table.iloc[rng.permutation(len(table))]], "none"


def cut(table, rng):
    table = shuffled(table, rng)[0][0] if rng.random() < 0.5 else table
    at = rng.choice([1, len(table) - 1, *rng.integers(1, len(table), 4)])
    return [table[:at], table[at:]], "none"


def mistyped(table, rng):
    names = [name for name in table if name in TEXTS]
    if not names:
        return [table], "none"
    table, row, name = table.copy(), rng.integers(len(table)), rng.choice(names)
    text = table.loc[row, name]
    table.loc[row, name] = text[0].upper() + text[1:]
    return [table], text.rpartition("#")[2]


def widened(table, rng):
    name = rng.choice(["comment", "batch_id", "seconds"])
    cells = [range(len(table)), 7, rng.integers(3, size=len(table)), rng.random(len(table))]
    return [table.assign(**{name: cells[rng.integers(len(cells))]})], "none"


@pytest.mark.parametrize("change", [shuffled, cut, mistyped, widened])
@pytest.mark.slow
def test_a_small_change_leaves_the_other_rows_as_they_were_or_is_refused(change):
    rng = np.random.default_rng(0)
    refused = Counter()
    for name, (tables, options) in layouts(rng).items():
        before = reading(tables, options)
        for _ in range(ROUNDS):
            at = rng.integers(len(tables))
            parts, item = change(tables[at], rng)
            try:
                after = reading([*tables[:at], *parts, *tables[at + 1 :]], options, item)
            except InputError:
                refused[name] += 1
                continue
            assert after == {f: n for f, n in before.items() if not f[0].endswith(f"#{item}")}, name
    # Refusing everything would pass, and neither order nor another column gives a reason to.
    most = 0 if change in (shuffled, widened) else ROUNDS * len(layouts(rng)) / 2
    assert refused.total() <= most, refused

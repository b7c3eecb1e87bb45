"""A judge's votes as scores of the two candidates: 1 for the winner, 0 for the loser."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.data.grades import PATTERN_REMEDY, collect, each_run
from metaeval.data.groups import determines, firsts, group, map_distinct
from metaeval.data.numbers import parse_number
from metaeval.data.replies.rows import RowCells
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.data.words import stated_votes, vote, word
from metaeval.errors import InputError
from metaeval.text.grades import Grades
from metaeval.text.replies import Grade, read_reply

_REMEDY = (
    f"List the values for A, a tie and B, in that order, with --scale. Or else: {PATTERN_REMEDY}."
)
_NUMBERED = {1.0: 1.0, 2.0: -1.0}


def read_votes(
    dataset: Dataset,
    rows: RowCells,
    pattern: str | None,
    swapped: RowCells | None = None,
    is_mapped_back: bool = False,
) -> Grades:
    """`swapped` has the votes with the sides exchanged. They name the slot, unless mapped back."""
    parts = [_read(dataset, rows, pattern, is_swapped=False, names_slot=False)]
    if swapped:
        parts.append(_read(dataset, swapped, pattern, True, names_slot=not is_mapped_back))
    return Grades(
        np.concatenate([part.runs for part in parts], axis=2),
        np.concatenate([part.asked for part in parts], axis=2),
        by_majority=True,
        unread=next((part.unread for part in parts if part.unread), None),
    )


def _read(
    dataset: Dataset, rows: RowCells, pattern: str | None, is_swapped: bool, names_slot: bool
) -> Grades:
    a, b = rows.sides()
    with_rivals = replace(rows.take(a), pairs=rows.candidates[b])
    rows = each_run(with_rivals, group(rows.candidates[a], rows.candidates[b]))
    assert rows.pairs is not None
    sides, rivals = np.append(rows.candidates, rows.pairs), np.append(rows.pairs, rows.candidates)
    votes = _meanings(rows.column, dataset.reading.scale, pattern) * (-1 if names_slot else 1)
    if dataset.has("system"):
        for_a, for_b = (
            dataset.candidates["system"].to_numpy()[sides].reshape(2, -1) == rows.column.labels()
        )
        votes = np.where(np.isnan(votes) & (for_a != for_b), 2.0 * for_a - 1, votes)
    scores = (1 + np.append(votes, -votes)) / 2
    if not determines(group(sides), rivals) and not determines(group(sides), scores):
        raise InputError(
            f"Column {rows.column.name!r} holds votes, and an output is in several pairs, so it "
            "has no one score. Name the column with --score or --judge."
        )
    both = replace(rows.take(np.tile(np.arange(len(votes)), 2)), candidates=sides)
    orders = np.repeat([int(is_swapped), int(not is_swapped)], len(votes))
    return collect(both, scores, orders, (len(dataset), 2), _REMEDY)


def _meanings(column: Column, scale: Sequence[str], pattern: str | None) -> Floats:
    """1 for A, -1 for B, 0 for a tie, and NaN for a reply that gives no single vote."""
    stated = stated_votes(scale)
    numbered = {
        n: v for text, v in stated.items() if (n := parse_number(text, "point")) is not None
    }

    def meaning(phrase: str) -> Grade | None:
        if (number := parse_number(phrase, "point")) is not None:
            found = (numbered or _NUMBERED).get(number)
        else:
            found = stated.get(word(phrase), vote(phrase))
        return None if found is None else Grade(found)

    def read(cell: Cell) -> float:
        text = as_text(cell)
        if not (numbered or pattern) and parse_number(text, "point") not in (None, *_NUMBERED):
            # Beside a 0 or a 3, it is not even known what 1 means.
            raise column.error(cell, f"{shown(cell)} does not say whether A or B won. {_REMEDY}")
        if not (pattern or stated):  # In MT-Bench's prompt, which many have copied, C is a tie.
            text = text.replace("[[C]]", "[[tie]]")
        grade = read_reply(text, meaning, pattern)
        return grade.value if grade else np.nan

    return map_distinct(read, column.cells).astype(float)


def separate_pairs(dataset: Dataset) -> Dataset:
    """Give each pair two candidates of its own, since a vote says nothing of other pairs."""
    size, votes = len(dataset), dataset.preferences
    sided = {name: rows for name, rows in dataset.reading.by_row.items() if rows.pairs is not None}
    a, b = (votes[side].to_numpy(np.int64) for side in "ab")
    meetings = [a * size + b, b * size + a, *(_meetings(rows, size) for rows in sided.values())]
    met = np.unique(np.concatenate(meetings))
    met = met[met >= 0]
    # A candidate keeps its place for its first rival, and gets a copy for each further one.
    is_copy = np.ones(len(met), dtype=bool)
    is_copy[firsts(group(met // size))] = False
    if not is_copy.any():
        return dataset
    places = np.where(is_copy, size + np.cumsum(is_copy) - 1, met // size)
    origins = np.concatenate([np.arange(size), met[is_copy] // size])

    def moved(own: Ints) -> Ints:
        return places[np.searchsorted(met, own)]

    by_row = {}
    for name, rows in dataset.reading.by_row.items():
        if name in sided:
            own = _meetings(rows, size)
            by_row[name] = replace(
                rows.take(np.flatnonzero(own >= 0)), candidates=moved(own[own >= 0])
            )
        else:
            copies = pd.merge(
                pd.Series(rows.candidates, name="old").reset_index(),
                pd.DataFrame({"old": origins, "new": np.arange(len(origins))}),
            )
            taken = rows.take(copies["index"].to_numpy())
            by_row[name] = replace(taken, candidates=copies["new"].to_numpy())
    return replace(
        dataset,
        candidates=dataset.candidates.iloc[origins].reset_index(drop=True),
        extra=dataset.extra.iloc[origins].reset_index(drop=True),
        preferences=votes.assign(a=moved(meetings[0]), b=moved(meetings[1])),
        reading=replace(
            dataset.reading,
            places={name: own.take(origins) for name, own in dataset.reading.places.items()},
            by_row=by_row,
        ),
    )


def _meetings(rows: RowCells, size: int) -> Ints:
    """For each row, a code for its candidate with its rival, or -1 without one."""
    a, b = rows.sides()
    codes = np.full(len(rows.candidates), -1)
    for own, other in ((a, b), (b, a)):
        codes[own] = rows.candidates[own] * size + rows.candidates[other]
    return codes

"""Votes in any spelling to a row for each vote."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints
from metaeval.data.assembly.links import Link
from metaeval.data.groups import map_distinct
from metaeval.data.layout.ratings import drop_advice, expand, raters_of
from metaeval.data.layout.runs import once_for_all_runs
from metaeval.data.numbers import is_missing, parse_number
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, shown
from metaeval.data.words import stated_votes, vote, word
from metaeval.errors import InputError
from metaeval.wording import ratings as say

_REMEDY = "List the values for A, a tie and B, in that order, with --scale."


def gather_votes(link: Link, notes: list[str]) -> list[pd.DataFrame]:
    """The votes of a table of pairs. A vote needs both of its candidates."""
    if not link.roles.votes:
        return []
    candidate = np.full(len(link.table), -1)
    candidate[link.rows] = link.candidates
    a, b = candidate[0::2], candidate[1::2]
    whole = np.flatnonzero((a >= 0) & (b >= 0))
    if halves := int(((a >= 0) != (b >= 0)).sum()):
        notes.append(say.half_pairs(halves))
    side_a = replace(link, rows=2 * whole, candidates=a[whole])
    frames = []
    for rating in link.roles.votes:
        at, column = expand(side_a[rating.column], link.options)
        is_once = np.isin(side_a.rows[at], once_for_all_runs(link, rating.column).rows)
        values = _votes(column, link, side_a.rows[at], link.options, notes)
        dimension = link.roles.dimension
        frame = pd.DataFrame(
            {
                "a": a[whole][at],
                "b": b[whole][at],
                "dimension": side_a[dimension].labels()[at] if dimension else rating.dimension,
                "rater": rating.rater or raters_of(side_a, at),
                "value": values,
            }
        )
        if alike := int((frame["a"] == frame["b"]).sum()):
            notes.append(say.votes_against_itself(alike))
        if empty := int(np.isnan(values).sum()):
            notes.append(say.empty_votes(rating.column, empty))
        frames.append(frame[is_once & ~np.isnan(values) & (frame["a"] != frame["b"])])
    return frames


def _votes(
    column: Column, link: Link, rows: Ints, options: ReadOptions, notes: list[str]
) -> Floats:
    stated = stated_votes(options.scale)
    if options.expects_replies and stated.keys().isdisjoint(map(word, set(column.cells))):
        stated = {}  # The scale is the judge's alone.
    meanings = stated or _numbered_meanings(column, notes)

    def meaning(cell: Cell) -> float | None:
        found = meanings.get(word(cell), None if stated else vote(cell))
        return np.nan if found is None and is_missing(cell) else found

    values = map_distinct(meaning, column.cells)
    if link.roles.system and not stated:
        systems, named = link.table[link.roles.system].labels(), column.labels()
        for_a, for_b = named == systems[rows], named == systems[rows + 1]
        for at in np.flatnonzero((for_a != for_b) & (named != "")).tolist():
            by_name = 1.0 if for_a[at] else -1.0
            if values[at] not in (None, by_name):
                raise InputError(
                    f"{column.place(at)}: {shown(named[at])} names one side and the system on the "
                    f"other. Rename the systems, or if it means the side: {_REMEDY}"
                )
            values[at] = by_name
    if unknown := [cell for cell, value in zip(column.cells, values, strict=True) if value is None]:
        is_stray = len(unknown) < len(values) / 2 and len(set(unknown)) < 3
        remedy = drop_advice(link.table[column.name], unknown[0]) if is_stray else ""
        if not is_stray or len(unknown) > 1:
            remedy = f"{remedy} If it is a vote: {_REMEDY}" if is_stray else _REMEDY
        raise column.error(unknown[0], f"{shown(unknown[0])} is not A, B or tie. {remedy}")
    return values.astype(float)


def _numbered_meanings(column: Column, notes: list[str]) -> dict[str, float]:
    numbers = {word(cell): parse_number(cell, "point") for cell in dict.fromkeys(column.cells)}
    used = {number for number in numbers.values() if number is not None}
    if not used or (used != {1, 2} and any(map(vote, numbers))):
        return {}  # A number among As and Bs is a slip.
    if used != {1, 2}:
        cell = next(c for c in column.cells if numbers[word(c)] in (used - {1, 2} or used))
        slip = f" If 1 and 2 are the sides: {drop_advice(column, cell)}" if used > {1, 2} else ""
        raise column.error(cell, f"{shown(cell)} does not say whether A or B won. {_REMEDY}{slip}")
    notes.append(say.numbered_votes(column.name))
    return {text: 3 - 2 * number for text, number in numbers.items() if number is not None}

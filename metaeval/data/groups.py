"""Grouping rows by equal cells, without a Python statement per row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaeval.arrays import Ints

Cells = NDArray[np.object_]


def cells_of(values: Iterable[object]) -> Cells:
    """A flat array of objects, even where each is a tuple."""
    return np.fromiter(values, dtype=object)


def constant(value: object, size: int) -> Cells:
    cells = np.empty(size, dtype=object)
    cells.fill(value)
    return cells


def group(first: NDArray[Any], *others: NDArray[Any]) -> Ints:
    """Number the distinct rows of some columns from 0, in order of first appearance."""
    codes = _codes(first)
    for other in others:
        if not len(codes) or codes[-1] == len(codes) - 1:  # All rows differ already.
            break
        codes = _codes(codes * len(codes) + _codes(other))
    return codes


def _codes(values: NDArray[Any]) -> Ints:
    if values.dtype != object:
        return _factorized(values)
    # Equal cells are mostly one object, and addresses are grouped five times as fast as texts.
    same = _factorized(np.frombuffer(values.tobytes(), np.intp))
    distinct = values[firsts(same)]
    if len(set(distinct)) == len(distinct):
        return same
    # pandas compares an array of nothing but strings only up to a NUL character.
    return _factorized(np.append(distinct, constant((), 1)))[same]


def _factorized(values: NDArray[Any]) -> Ints:
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0], dtype=np.int64)


def firsts(codes: Ints) -> Ints:
    """The position at which each code first appears, in order of code."""
    codes = codes - codes.min(initial=0)
    found = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(found, codes, np.arange(len(codes)))
    return found[found < len(codes)]


def occurrence(codes: Ints) -> Ints:
    """For each row, how many earlier rows have its code."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount(), dtype=np.int64)


def determines(codes: Ints, values: NDArray[Any]) -> bool:
    """Whether rows with one code always have one value."""
    return not disagreement(codes, values).groups


def has_repeats(codes: Ints) -> bool:
    return bool(np.bincount(codes).max(initial=0) > 1)


@dataclass(frozen=True)
class Disagreement:
    """groups: how many of the `repeated` ones hold several values. The two rows differ."""

    groups: int
    repeated: int
    earlier: int = 0
    row: int = 0

    @property
    def is_usual(self) -> bool:
        return self.groups > self.repeated / 2


def disagreement(codes: Ints, values: NDArray[Any]) -> Disagreement:
    codes, inner = group(codes), group(values)
    leading = firsts(codes)[codes]
    rows = np.flatnonzero(inner != inner[leading])
    example = (int(leading[rows[0]]), int(rows[0])) if len(rows) else ()
    return Disagreement(len(set(codes[rows])), int((np.bincount(codes) > 1).sum()), *example)


def map_distinct(function: Callable[[Any], object], cells: Cells) -> Cells:
    """Apply a function once to each distinct cell, so that equal cells share one result."""
    codes = _codes(cells)
    return cells_of(map(function, cells[firsts(codes)]))[codes]


def collect(codes: Ints, cells: Cells, size: int) -> Cells:
    """Concatenate, in order, the tuples that have each code from 0 to `size`."""
    joined = constant((), size)
    if not len(codes) or np.bincount(codes).max() == 1:
        joined[codes] = cells
        return joined
    order = np.argsort(codes, kind="stable")
    flat = [value for cell in cells[order] for value in cell]
    lengths = np.fromiter(map(len, cells), np.int64, len(cells))
    ends = np.cumsum(np.bincount(codes, lengths, size)).astype(np.int64).tolist()
    shared: dict[object, object] = {}
    runs = (tuple(flat[start:end]) for start, end in zip([0, *ends], ends, strict=False))
    return cells_of(shared.setdefault(run, run) for run in runs)

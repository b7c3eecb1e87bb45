"""What became of each cell of ratings: it is one rating or vote, or is left out for a reason."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from metaeval.arrays import Floats
from metaeval.data.groups import Cells
from metaeval.data.table import Column
from metaeval.errors import InputError
from metaeval.prose import counted


class RatingExamples(NamedTuple):
    """The first of each distinct cell of a column, on each dimension, and what it was read as."""

    column: Column
    dimensions: Cells
    values: Floats


@dataclass(frozen=True, eq=False)
class Account:
    """read: how many cells are filled. Each value of a list is a cell.

    left_out: by reason, which reads on from a number.
    shared: further ratings, where a file rates a text that several candidates have.
    ranked: the votes that rankings imply, which have no cell of their own.
    """

    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    shared: int = 0
    ranked: int = 0
    examples: tuple[RatingExamples, ...] = ()

    def __add__(self, other: "Account") -> "Account":
        return Account(
            self.read + other.read,
            self.left_out + other.left_out,
            self.shared + other.shared,
            self.ranked + other.ranked,
            self.examples + other.examples,
        )

    @property
    def kept(self) -> int:
        return self.read + self.shared + self.ranked - self.left_out.total()

    def leaving_out(self, reason: str, count: int) -> "Account":
        return self + Account(left_out=Counter({reason: count}))

    def cells_on(self, dimension: str) -> Iterator[tuple[Column, Floats]]:
        for column, dimensions, values in self.examples:
            at = np.flatnonzero(dimensions == dimension)
            yield column.take(at), values[at]

    def require_kept(self, count: int, place: str) -> None:
        """count: the ratings, labels and votes that there are."""
        if count != self.kept:
            raise InputError(
                f"{place}: {counted(self.read, 'cell')} of ratings, less "
                f"{self.left_out.total():,} left out, became {counted(count, 'rating')}. Give each "
                "rating a row, and name its ids with --item, --system and --rater."
            )

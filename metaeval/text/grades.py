"""A judge's grades for each candidate, run by run and order by order."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metaeval.arrays import Bools, Floats, Ints, ratio


@dataclass(frozen=True, eq=False)
class Unread:
    """The replies that were not empty and gave no grade: whose, in which rows, and one of them."""

    candidates: Ints
    rows: Ints
    place: str
    example: str


@dataclass(frozen=True, eq=False)
class Grades:
    """runs: (candidates, orders, runs), NaN where a reply failed or was not `asked` for.

    A vote is 1 for the winner, 0 for the loser and 0.5 for a tie. It has two orders: with this
    candidate shown first, and shown second. Other grades have one. Unless it is `by_majority`, a
    vote is the probability that the candidate wins.

    texts: the replies, shaped as `runs`, or None for plain numbers. Of a pair, only A has them.
    coded: for each reply that is a code for no score, its candidate.
    off_scale: how many of the failures are grades beyond the ends of the scale.
    """

    runs: Floats
    asked: Bools
    by_majority: bool = False
    is_nominal: bool = False
    unread: Unread | None = None
    texts: NDArray[np.object_] | None = None
    coded: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    off_scale: int = 0

    @classmethod
    def of(cls, values: Floats) -> "Grades":
        return cls(values[:, None, None], np.ones((len(values), 1, 1), dtype=bool))

    def take(self, order: Ints) -> "Grades":
        """Without the account of failures, which speaks of the input's rows."""
        texts = None if self.texts is None else self.texts[order]
        runs, asked = self.runs[order], self.asked[order]
        return Grades(runs, asked, self.by_majority, self.is_nominal, texts=texts)

    def beside(self, other: "Grades") -> "Grades":
        """With the votes that were asked for in the other order."""
        both = self, other
        texts = [np.full(g.runs.shape, "", object) if g.texts is None else g.texts for g in both]
        return Grades(
            np.concatenate([each.runs for each in both], axis=2),
            np.concatenate([each.asked for each in both], axis=2),
            by_majority=self.by_majority and other.by_majority,
            unread=self.unread or other.unread,
            texts=None if self.texts is other.texts is None else np.concatenate(texts, axis=2),
            coded=np.concatenate([each.coded for each in both]),
        )

    @property
    def are_votes(self) -> bool:
        return bool(self.runs.shape[1] == 2)

    @cached_property
    def by_order(self) -> Floats:
        """The mean or the majority of the runs, (candidates, orders)."""
        runs = self.runs
        if runs.shape[2] == 1:
            return runs[:, :, 0]
        if not self.by_majority:
            return ratio(np.nansum(runs, axis=2), (~np.isnan(runs)).sum(axis=2))
        equal = np.stack([(runs == runs[:, :, [at]]).sum(axis=2) for at in range(runs.shape[2])], 2)
        commonest = np.where(equal == equal.max(axis=2, keepdims=True), runs, np.nan)
        low, high = np.fmin.reduce(commonest, axis=2), np.fmax.reduce(commonest, axis=2)
        split = np.nan if self.is_nominal else 0.5 if self.are_votes else (low + high) / 2
        return np.where(low < high, split, low)

    @cached_property
    def values(self) -> Floats:
        """One score a candidate. Two votes that differ are a tie, and need each other."""
        if not self.are_votes:
            return self.by_order[:, 0]
        first, second = self.by_order.T
        was_first, was_second = np.asarray(self.asked.any(axis=2)).T
        first, second = np.where(was_first, first, second), np.where(was_second, second, first)
        split = 0.5 if self.by_majority else (first + second) / 2
        values: Floats = np.where(first == second, first, split)
        values[np.isnan(first + second)] = np.nan
        return values

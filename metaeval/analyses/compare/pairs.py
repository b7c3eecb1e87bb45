"""Two systems on the items that both have: their difference under a metric, ratings or votes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isnan, nan
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.system_scores import from_totals, row_counts, scored_rows
from metaeval.analyses.tables import SAFE, AdjustedP, High, Low, Names, Note, P, Row, System
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.findings import notice
from metaeval.metrics.scores import Scores
from metaeval.stats.paired import Gap, paired_gap
from metaeval.stats.sample import Votes, clear_residue
from metaeval.stats.significance import adjust_p
from metaeval.stats.summed import indicators

MeasureLabel = Annotated[str, "the metric's label, or the dimension that people rated", SAFE]
Baseline = Annotated[str, "the system that it is compared with", Names("system")]
Pair = tuple[str, str]


class Compared(Row):
    metric: MeasureLabel
    system: System
    against: Baseline
    difference: Annotated[float, "`system` less `against`, in the metric's units"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    better: Annotated[bool, "`system` is clearly the better, after correction"] = False
    worse: Annotated[bool, "it is clearly the worse"] = False
    items: Annotated[int, "the items that both have"]

    @property
    def pair(self) -> Pair:
        return self.system, self.against

    @property
    def is_clear(self) -> bool:
        return self.better or self.worse

    def corrected(self, p_adjusted: float, sign: float, alpha: float) -> Self:
        lead = sign * self.difference if p_adjusted < alpha else 0
        return replace(self, p_adjusted=p_adjusted, better=lead > 0, worse=lead < 0)


class Difference(Compared, table="differences"):
    """two systems under a metric, once for each dimension of a calibration"""

    documents: Annotated[int | None, "the documents that those items lie in"] = None
    wins: Annotated[int | None, "the items on which `system` has the better score"] = None
    ties: Annotated[int | None, "those on which the two are level"] = None
    losses: Annotated[int | None, "those on which it has the worse"] = None
    gap_missed: Annotated[float, "if neither is clearly better, the largest gap not ruled out"] = (
        nan
    )
    gap_planned: Annotated[float, "the gap that `items_needed` is for"] = nan
    items_needed: Annotated[float, "the items that would show it with a chance of 80%"] = nan
    dimension: Annotated[str, "the quality that the calibration rated", Names("dimension")] = ""
    human_difference: Annotated[float, "the expected difference in mean rating"] = nan
    human_low: Annotated[float, "the lower end of its prediction interval"] = nan
    human_high: Annotated[float, "the upper end"] = nan
    people_agree: Annotated[float, "the chance that people order the two as the metric does"] = nan
    headline: Annotated[bool, "whether the first sentence is about this pair"] = False
    fails_gate: Annotated[bool, "whether this row fails `fail_if_worse`"] = False
    note: Note = None


class ByItem(NamedTuple):
    """One system's items, in rising order. Arrays have a line for each.

    values: the mean of its outputs' own scores. outputs: the first of them, as a candidate.
    """

    items: Ints
    counts: Floats
    values: Floats
    outputs: Ints

    def take(self, lines: Ints) -> "ByItem":
        return ByItem(
            self.items[lines], self.counts[lines], self.values[lines], self.outputs[lines]
        )


@dataclass(frozen=True, eq=False)
class Measure:
    """What systems are compared on.

    scores: a metric's or, where it `is_human`, each output's mean rating.
    votes: if given, a system's score is the share that it won of the votes between the two.
    rows: the outputs that take part, where not all do.
    """

    dataset: Dataset
    scores: Scores
    is_human: bool = False
    votes: Votes | None = None
    rows: Bools | None = None

    @property
    def label(self) -> str:
        return self.scores.label

    @property
    def sign(self) -> float:
        return score_sign(self.scores)

    def shared(self, pair: Pair) -> tuple[ByItem, ByItem]:
        if self.votes is not None:
            return self._votes_between(self.votes, pair)
        first, second = (self._by_system[name] for name in pair)
        if np.array_equal(first.items, second.items):
            return first, second
        _, ours, theirs = np.intersect1d(first.items, second.items, True, True)
        return first.take(ours), second.take(theirs)

    def gap(self, first: ByItem, second: ByItem) -> Gap:
        if not len(first.items):
            return Gap(nan)
        score = partial(from_totals, self.scores)
        return paired_gap(first.counts, second.counts, score, self.documents(first))

    def documents(self, own: ByItem) -> Ints | None:
        return self._codes["document"][own.outputs] if "document" in self._codes else None

    def leads(self, first: ByItem, second: ByItem) -> Floats:
        """By how much the first is the better on each item."""
        sizes = np.abs(first.values) + np.abs(second.values)
        return self.sign * clear_residue(first.values - second.values, sizes)

    @cached_property
    def _codes(self) -> dict[str, Ints]:
        roles = filter(self.dataset.has, ("item", "document"))
        return {role: pd.factorize(self.dataset.candidates[role])[0] for role in roles}

    @cached_property
    def _outputs(self) -> dict[str, Ints]:
        groups = self.dataset.candidates.groupby("system", sort=False).indices
        rows = np.ones(len(self.dataset), bool) if self.rows is None else self.rows
        return {str(name): np.asarray(own)[rows[own]] for name, own in groups.items()}

    @cached_property
    def _by_system(self) -> dict[str, ByItem]:
        """An item counts only if each of the system's outputs for it has a score."""
        counts, scored, items = (
            row_counts(self.scores),
            scored_rows(self.scores),
            self._codes["item"],
        )
        found = {}
        for name, own in self._outputs.items():
            own = own[~np.isin(items[own], items[own[~scored[own]]])]
            found[name] = self._summed(own, np.nan_to_num(counts[own]), self.scores.values[own])
        return found

    def _votes_between(self, votes: Votes, pair: Pair) -> tuple[ByItem, ByItem]:
        ours, theirs = (self._outputs[name] for name in pair)
        sides, others = np.r_[votes.a, votes.b], np.r_[votes.b, votes.a]
        met = np.isin(sides, ours) & np.isin(others, theirs)
        won = (1 + np.r_[votes.values, -votes.values][met]) / 2
        first, second = (
            self._summed(sides[met], np.column_stack([share, np.ones(len(share))]), share)
            for share in (won, 1 - won)
        )
        return first, second._replace(outputs=self._summed(others[met], won[:, None], won).outputs)

    def _summed(self, outputs: Ints, counts: Floats, values: Floats) -> ByItem:
        items, first, codes = np.unique(
            self._codes["item"][outputs], return_index=True, return_inverse=True
        )
        means = np.bincount(codes, values) / np.bincount(codes)
        return ByItem(items, indicators(codes, len(items)).T @ counts, means, outputs[first])


def difference_of(measure: Measure, pair: Pair, alpha: float) -> tuple[Difference, Gap]:
    first, second = measure.shared(pair)
    gap, documents = measure.gap(first, second), measure.documents(first)
    row = Difference(
        metric=measure.label,
        system=pair[0],
        against=pair[1],
        difference=gap.difference,
        low=gap.difference - gap.margin(alpha),
        high=gap.difference + gap.margin(alpha),
        p=gap.p,
        items=len(first.items),
        documents=None if documents is None else len(np.unique(documents)),
    )
    if np.isfinite(leads := measure.leads(first, second)).any():
        wins, ties, losses = (int(each.sum()) for each in (leads > 0, leads == 0, leads < 0))
        row = replace(row, wins=wins, ties=ties, losses=losses)
    if isnan(row.low):
        row = replace(row, note=notice("no_interval", _why_no_interval(row)))
    return row, gap


def _why_no_interval(row: Difference) -> str:
    if row.items < 2:
        return "Fewer than two items have a score for both."
    if row.documents == 1:
        return 'Their items lie in one document. If items are independent, give --document "".'
    if isnan(row.p):
        return "The score is undefined, or would be without one of the items."
    return "Every output of both has the same score."


def with_holm(rows: Sequence[Compared]) -> list[float]:
    return list(adjust_p(np.array([row.p for row in rows]), "holm"))


Tested = Callable[[Pair], tuple[Difference, Gap]]


def differences(
    tested: Tested, pairs: Sequence[Pair], sign: float, alpha: float
) -> Iterator[Difference]:
    """The pairs are one family of tests."""
    found = list(map(tested, pairs))
    # This is the strictest level that Holm's method uses, so a gap that is missed is within it.
    strictest = alpha / max(sum(not isnan(row.p) for row, _ in found), 1)
    for (row, gap), p in zip(found, with_holm([row for row, _ in found]), strict=True):
        row = row.corrected(p, sign, alpha)
        if not row.is_clear and not isnan(row.low):
            missed = abs(gap.difference) + gap.margin(strictest)
            # Where the gap that was found is tiny, no test set is worth planning for it.
            planned = missed if gap.times_the_items(missed, strictest) > 1 else abs(gap.difference)
            needed = np.ceil(row.items * gap.times_the_items(planned, strictest))
            row = replace(row, gap_missed=missed, gap_planned=planned, items_needed=needed)
        yield row


def best_first(rows: Sequence[Compared], sign: float) -> list[str]:
    """By the mean lead over the others. Where all have the same items, that is by score."""
    leads: dict[str, list[float]] = {}
    for row in rows:
        if not isnan(row.p):
            leads.setdefault(row.against, [0]).append(-sign * row.difference)
            leads.setdefault(row.system, [0]).append(sign * row.difference)
    return sorted(leads, key=lambda name: -np.mean(leads[name]))

"""A level decides which rows form a group, where the weights apply, and how groups are averaged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Counts, Floats, Ints, ratio
from metaeval.stats.bradley_terry import Meetings
from metaeval.stats.formulas import SortedRows, WeightedRows, sort_rows
from metaeval.stats.kernels import weighted_sums
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.sample import (
    Sample,
    Votes,
    clear_residue,
    code_count,
    compact_codes,
    finite_rows,
    snap_ties,
)
from metaeval.stats.weights import Factor, Weights, draws_in, ones

Codes = Mapping[Factor, Ints]

_GROUPED_BY: dict[Level, Factor] = {
    "within_item": "items",
    "within_system": "systems",
    "system": "systems",
}


@dataclass(frozen=True, eq=False)
class GroupValues:
    """A coefficient in each group, and what each group counts for.

    values: (metrics, groups, draws), NaN where undefined.
    weights: (groups, draws), how often the group was drawn.
    mass: (groups, draws), where groups do not count equally.
    labels: (groups,) the item or system that each group lies in. Joined groups may share one.
    drawn: whether the groups themselves are what the bootstrap draws.
    The last axis of `values` and `mass` has length 1 if no draw changes them.
    """

    values: Floats
    weights: Counts
    mass: Floats | None = None
    labels: Ints | None = None
    drawn: bool = False

    def counts(self) -> tuple[Ints, Ints]:
        """On how many items or systems each metric is defined in the first draw, and each pair."""
        defined = ~np.isnan(self.values[:, :, 0])
        if self.labels is not None:
            defined = np.array([np.bincount(self.labels, each) > 0 for each in defined])
        both = defined.astype(np.int64) @ defined.T
        return both.diagonal().copy(), both[_pairs_of(len(both))]

    def averages(self) -> tuple[Floats, Floats]:
        """Return each metric's average (metrics, draws) and the differences (pairs, draws).

        A difference is taken over the groups on which both metrics are defined. Pairs come in the
        order of `np.triu_indices`.
        """
        metrics = np.arange(len(self.values))
        first, second = _pairs_of(len(metrics))
        defined = ~np.isnan(self.values)
        # Metrics are mostly defined on the same groups, and then share one pass.
        seen: dict[bytes, int] = {}
        examples = [seen.setdefault(mask.tobytes(), at) for at, mask in enumerate(defined)]
        distinct, patterns = np.unique(examples, return_inverse=True)
        mass = defined * (1.0 if self.mass is None else self.mass)
        terms = np.concatenate([np.where(defined, self.values, 0) * mass, mass[distinct]])
        sums = np.stack([self._sum(terms * defined[example]) for example in distinct])
        means = ratio(sums[:, metrics], sums[:, len(metrics) + patterns])
        differences = means[patterns[second], first] - means[patterns[first], second]
        return means[patterns, metrics], differences

    def _sum(self, terms: Floats) -> Floats:
        """Sum (k, groups, draws or 1) over the groups drawn, to (k, draws)."""
        if terms.shape[2] > 1:
            sums: Floats = (terms * self.weights).sum(axis=1)
        else:
            groups = np.arange(terms.shape[1])
            sums = weighted_sums(terms[:, :, 0].T, np.zeros_like(groups), groups, self.weights)[0]
        return sums


def join(parts: Sequence[GroupValues]) -> GroupValues:
    """Set the groups of several measurements side by side, to be averaged together."""
    if len(parts) == 1:
        return parts[0]
    masses = [part.mass for part in parts if part.mass is not None]
    labels = [part.labels for part in parts if part.labels is not None]
    return GroupValues(
        np.concatenate([part.values for part in parts], axis=1),
        np.concatenate([part.weights for part in parts]),
        np.concatenate(masses) if masses else None,
        np.concatenate(labels) if labels else None,
        parts[0].drawn,
    )


Measured = dict[Coefficient, GroupValues]


class LevelGroups:
    """Each row's group, and the split of a draw into weights on groups and weights inside them."""

    def __init__(self, sample: Sample, level: Level, codes: Codes) -> None:
        self._factor = _GROUPED_BY.get(level)
        labels = sample.items if self._factor == "items" else sample.systems
        if self._factor is None:
            labels = np.zeros_like(sample.items)
        if labels is None:
            raise ValueError(f"The {level} level needs systems.")
        self.groups = compact_codes(labels)
        self.count = code_count(self.groups)
        self._labels = np.flatnonzero(np.bincount(labels))
        self._group_codes = np.zeros(self.count, np.int64)
        if self._factor and self._factor in codes:
            self._group_codes[self.groups] = codes[self._factor]
        self._inside = {factor: codes[factor] for factor in codes if factor != self._factor}
        if len(self._inside) > 1:
            self.units = np.arange(len(sample))
        else:
            self.units = next(iter(self._inside.values()), np.zeros_like(self.groups))

    @property
    def draws_inside(self) -> bool:
        return bool(self._inside)

    def inside(self, weights: Weights) -> Counts:
        """The table that `units` point into, shape (units, draws), or (1, 1) if none is drawn."""
        if len(self._inside) > 1:
            table: Counts = weights["items"][self._inside["items"]]
            table *= weights["systems"][self._inside["systems"]]
            return table
        return next((weights[factor] for factor in self._inside), ones(1))

    def summer(self, terms: Floats) -> Callable[[Weights], Floats]:
        """A function from weights to each group's sums (groups, k, draws) of `terms` (n, k).

        Rows of one group and unit are added up once, and not in every draw.
        """
        size = code_count(self.units)
        codes, cells = pd.factorize(self.groups * size + self.units)
        sums = np.column_stack([np.bincount(codes, column) for column in terms.T]).astype(float)
        groups, units = np.divmod(cells, size)
        return lambda weights: weighted_sums(sums, groups, units, self.inside(weights))

    def outside(self, weights: Weights) -> Counts:
        """How often each group was drawn, shape (groups, draws)."""
        if self._factor and self._factor in weights:
            return weights[self._factor][self._group_codes]
        return ones(self.count, draws_in(weights))

    def collect(self, values: Floats, mass: Floats | None, weights: Weights) -> GroupValues:
        drawn = self._factor in weights
        return GroupValues(values, self.outside(weights), mass, self._labels, drawn)


class RowLevel:
    """A coefficient over the rows of each group: of all rows as one, of items, or of systems."""

    def __init__(self, sample: Sample, level: Level, codes: Codes, threshold: float | None) -> None:
        self.grouping = grouping = LevelGroups(sample, level, codes)
        groups, design_weights, self._item_mass = grouping.groups, sample.sampling.weights, None
        if design_weights is not None and level == "within_item":
            # An item's weight goes to the item, and only its rows' unequal shares stay inside.
            self._item_mass = (np.bincount(groups, design_weights) / np.bincount(groups))[:, None]
            design_weights = design_weights / self._item_mass[groups, 0]
        self.rows = sort_rows(sample.scores, sample.ratings, groups, grouping.units, design_weights)
        self.threshold = threshold or default_threshold(sample.ratings)
        self.epsilons = np.zeros(len(sample.scores))
        self._undrawn: dict[Coefficient, tuple[Floats, Floats | None]] = {}

    def measure(self, coefficients: Sequence[Coefficient], weights: Weights) -> Measured:
        found = self._undrawn
        if self.grouping.draws_inside or not set(coefficients) <= found.keys():
            table = self.grouping.inside(weights)
            metrics = (
                WeightedRows(rows, table, self.threshold, epsilon)
                for rows, epsilon in zip(self.rows, self.epsilons, strict=True)
            )
            found = _evaluate(coefficients, metrics)
            if (own := self._item_mass) is not None:
                found = {
                    name: (values, own if mass is None else own * mass)
                    for name, (values, mass) in found.items()
                }
            # Drawing whole groups changes no group's value, so one pass serves every draw.
            if not self.grouping.draws_inside:
                self._undrawn = found
        return {name: self.grouping.collect(*found[name], weights) for name in coefficients}


class SystemLevel:
    """A coefficient over the systems, whose scores and mean ratings each draw computes anew."""

    def __init__(self, sample: Sample, codes: Codes, threshold: float | None) -> None:
        self.grouping = LevelGroups(sample, "system", codes)
        self._corpora = sample.corpora
        self._plain = [at for at in range(len(sample.scores)) if at not in sample.corpora]
        self._averaged = np.column_stack(
            [np.ones(len(sample)), sample.ratings, *(sample.scores[at] for at in self._plain)]
        )
        if (design_weights := sample.sampling.weights) is not None:
            shares = (design_weights / design_weights.mean())[:, None]
            self._averaged *= shares
            self._corpora = {
                at: replace(corpus, counts=corpus.counts * shares)
                for at, corpus in sample.corpora.items()
            }
        self._sizes = np.stack(
            [np.bincount(self.grouping.groups, np.abs(column)) for column in self._averaged.T], 1
        ).astype(float)
        self._meetings = None if sample.votes is None else self._meet(sample.scores, sample.votes)
        self.epsilons = np.zeros(len(sample.scores))
        scores, ratings = self.aggregate(ones(code_count(self.grouping.units)))
        self.scores, self.ratings = scores[:, :, 0], ratings[:, 0]
        # A metric that scores no system at all must not empty the level for the others.
        self._scoring = np.isfinite(self.scores).any(axis=1)
        self.used = finite_rows(self.scores[self._scoring].T) & np.isfinite(self.ratings)
        self.threshold = threshold or default_threshold(_finite(self.ratings))

    def _meet(self, scores: Floats, votes: Votes) -> Meetings:
        """People's votes, and then those that each metric's scores cast on the same pairs."""
        systems, units = self.grouping.groups, self.grouping.units[votes.a]
        cast = [np.sign(each[votes.a] - each[votes.b]) for each in scores]
        outcomes = np.vstack([votes.values, *cast])
        return Meetings(systems[votes.a], systems[votes.b], outcomes, units, self.grouping.count)

    @cached_property
    def rows(self) -> list[SortedRows]:
        """The systems as they were observed, as one group."""
        # With no system in use, any one stands in: it makes no pair.
        used = np.flatnonzero(self.used) if self.used.any() else np.zeros(1, np.int64)
        scores, ratings = _finite(self.scores[:, used]), _finite(self.ratings[used])
        return sort_rows(scores, ratings, np.zeros_like(used), used)

    def aggregate(self, table: Counts) -> tuple[Floats, Floats]:
        """Scores (metrics, systems, draws) and ratings (systems, draws); NaN with no row drawn."""
        if self._meetings:
            strengths = self._meetings.strengths(table)
            strengths = np.array(list(map(snap_ties, strengths)))
            return strengths[1:], strengths[0]
        groups, units = self.grouping.groups, self.grouping.units
        sums = weighted_sums(self._averaged, groups, units, table)
        means = ratio(clear_residue(sums, self._sizes[:, :, None])[:, 1:], sums[:, :1])
        present = sums[:, 0] > 0
        scores = np.full((len(self.epsilons), *present.shape), np.nan)
        scores[self._plain] = means[:, 1:].transpose(1, 0, 2)
        for at, corpus in self._corpora.items():
            counts = weighted_sums(corpus.counts, groups, units, table).transpose(0, 2, 1)
            scores[at][present] = corpus.score(counts[present])
        if self.grouping.count == len(groups):  # A system's only value is as it was given.
            return scores, means[:, 0]
        return np.array(list(map(snap_ties, scores))).reshape(scores.shape), snap_ties(means[:, 0])

    def measure(self, coefficients: Sequence[Coefficient], weights: Weights) -> Measured:
        drawn = self.grouping.outside(weights) * self.used[:, None]
        rows, table = (
            self._redrawn(drawn, weights) if self.grouping.draws_inside else (self.rows, drawn)
        )
        metrics = (
            WeightedRows(each, table, self.threshold, epsilon)
            for each, epsilon in zip(rows, self.epsilons, strict=True)
        )
        once, measured = ones(1, drawn.shape[1]), {}
        for name, (values, _) in _evaluate(coefficients, metrics).items():
            values[~self._scoring] = np.nan
            measured[name] = GroupValues(values.reshape(len(values), 1, -1), once)
        return measured

    def _redrawn(self, drawn: Counts, weights: Weights) -> tuple[list[SortedRows], Counts]:
        """Each draw of items orders the systems in its own way, so each is a group of its own."""
        scores, ratings = self.aggregate(self.grouping.inside(weights))
        drawn = drawn * (np.isfinite(ratings) & np.isfinite(scores[self._scoring]).all(axis=0))
        systems, draws = drawn.shape
        rows = sort_rows(
            (values.ravel() for values in _finite(scores)),
            _finite(ratings).ravel(),
            np.tile(np.arange(draws), systems),
            np.arange(drawn.size),
        )
        return rows, drawn.reshape(-1, 1)


def make_level(
    sample: Sample, level: Level, codes: Codes, threshold: float | None = None
) -> RowLevel | SystemLevel:
    if level == "system":
        return SystemLevel(sample, codes, threshold)
    return RowLevel(sample, level, codes, threshold)


def pooled_on_subsets(sample: Sample, coefficient: Coefficient, subsets: Bools) -> Floats:
    """Shape (subsets, metrics). Each subset of the rows is a weight vector, so one sort serves."""
    level = RowLevel(sample, "pooled", {"rows": np.arange(len(sample))}, None)
    weights = np.ascontiguousarray(subsets.T, np.uint16)
    return level.measure([coefficient], {"rows": weights})[coefficient].values[:, 0].T


def default_threshold(ratings: Floats) -> float:
    """A quarter of the ratings' range: WMT's 25 points of 100, and one step from 1 to 5."""
    return float(np.ptp(ratings)) / 4


def _finite(values: Floats) -> Floats:
    """Give undefined values a place in the sort. They have no weight."""
    return np.where(np.isfinite(values), values, 0.0)


def _evaluate(
    coefficients: Sequence[Coefficient], metrics: Iterable[WeightedRows]
) -> dict[Coefficient, tuple[Floats, Floats | None]]:
    """Return each coefficient's values (metrics, groups, draws), and the groups' mass if any."""
    values: dict[Coefficient, list[Floats]] = {name: [] for name in coefficients}
    mass: dict[Coefficient, Floats] = {}
    for data in metrics:
        for name in values:
            values[name].append(data.value(name))
        if "tau_like" in values:  # WMT pools its pairs over groups.
            mass["tau_like"] = data.clear_pairs().rated_apart
    return {name: (np.stack(found), mass.get(name)) for name, found in values.items()}


@cache
def _pairs_of(metrics: int) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(metrics, 1)
    return first, second

"""The bootstrap of statistics that are functions of sums over rows, such as a judge's kappa.

A resample cannot hold a pair of labels that the sample lacks, so with a rare label it varies too
little. So the interval also spans the percentiles of the same resamples with two pseudo-rows added,
as in a Bayesian bootstrap with a Dirichlet prior. One is spread over the pairs that agree, and one
over the rest. On two labels that is Jeffreys' prior.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.intervals import PointEstimate, Range, interval
from metaeval.stats.sample import Sample, Sampling, distinct_count
from metaeval.stats.weights import Block, Design, Plan, Weights, generator, map_blocks


@dataclass(frozen=True, eq=False)
class PseudoRows:
    """Pairs of labels that a sample may have missed. Arrays are (pairs,).

    counts: how often a resample holds the pair, on average. weights: what it then weighs.
    """

    human: Ints
    judge: Ints
    counts: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Summed:
    """`terms` is (rows, k). `statistics` maps their sums (k, draws) to values (draws,) by name.

    pseudo: if given, `terms` ends with a row for each of these.
    """

    terms: Floats | sparse.csr_array
    statistics: Callable[[Floats], Mapping[str, Floats]]
    pseudo: PseudoRows | None = None


@dataclass(frozen=True, eq=False)
class Resampled:
    """smoothed: the statistic in each resample with pseudo-rows, if there are any."""

    point: PointEstimate
    smoothed: Floats

    @property
    def estimate(self) -> float:
        return self.point.estimate

    def interval(self, kind: Range, confidence: float) -> tuple[float, float]:
        """Pseudo-rows only widen it: where rows are plenty, their pull would be a bias."""
        low, high = interval(self.point, kind, confidence)
        if np.isnan(low) or not len(self.smoothed):
            return low, high
        ends = np.quantile(self.smoothed, [(1 - confidence) / 2, (1 + confidence) / 2])
        return min(low, float(ends[0])), max(high, float(ends[1]))


def pseudo_rows(
    human: Ints, judge: Ints, steps: int, is_ordered: bool, items: Ints, sampling: Sampling
) -> PseudoRows:
    """For rows with these labels, (rows,) codes. A pseudo-row weighs what a missed row would.

    That is the design weight of rows with its judge's label, by which samples are often drawn,
    times the design effect of the clusters, since one missed document may hide many failures.
    """
    if is_ordered:
        first, second = np.divmod(np.arange(steps**2), steps)
    else:  # There may be hundreds of labels, and it does not matter which one is given in error.
        first = np.tile(np.arange(steps), 2)
        second = (first + np.arange(2).repeat(steps)) % steps
    agree = first == second
    weights = np.ones(len(judge)) if sampling.weights is None else sampling.weights
    squares, totals = (np.bincount(judge, weights**power, steps) for power in (2, 1))
    by_label = np.nan_to_num(ratio(squares, totals), nan=weights @ weights / weights.sum())
    effect = _design_effect(human, sampling.clusters(items))
    return PseudoRows(first, second, 1 / np.bincount(agree)[agree * 1], by_label[second] * effect)


def _design_effect(labels: Ints, clusters: Ints) -> float:
    """How many rows tell as much of the commonest label's share as one independent row does."""
    is_usual = labels == np.bincount(labels).argmax()
    if is_usual.all():
        return len(labels) / distinct_count(clusters)
    deviations = is_usual - is_usual.mean()
    totals = np.bincount(clusters, deviations)
    return max(1.0, float(totals @ totals / (deviations @ deviations)))


def bootstrap_sums(
    summed: Summed, items: Ints, systems: Ints | None, sampling: Sampling, plan: Plan
) -> dict[str, Resampled]:
    """Each statistic with its draws. `items` and `systems` are codes, (rows,)."""
    rows, pseudo = len(items), summed.pseudo
    sample = Sample(np.empty((0, rows)), np.empty(rows), items, systems, sampling=sampling)
    design = Design(sample, plan.resample_at("pooled"))
    # Rows that always get one weight are summed beforehand.
    codes = np.ravel_multi_index(tuple(design.codes.values()), tuple(design.sizes.values()))
    _, first, cell = np.unique(codes, return_index=True, return_inverse=True)
    by_cell = (indicators(cell, len(first), sampling.weights).T @ summed.terms[:rows]).T
    pseudo_terms = summed.terms[rows:].T

    def sums(weights: Weights) -> Floats:
        drawn = [weights[factor][own[first]] for factor, own in design.codes.items()]
        return np.asarray(by_cell @ np.prod(drawn, axis=0, dtype=float))

    def work(block: Block) -> tuple[Mapping[str, Floats], Mapping[str, Floats]]:
        drawn = sums(design.draw(plan.seed, block))
        if not pseudo:
            return summed.statistics(drawn), {}
        (rng,) = generator(plan.seed, "rows", block.index).spawn(1)
        counts = rng.standard_gamma(pseudo.counts, (block.width, len(pseudo.counts)))
        added = pseudo_terms @ (counts * pseudo.weights).T
        return summed.statistics(drawn), summed.statistics(drawn + added)

    blocks, units, found = list(map_blocks(work, plan, len(first))), design.units, {}
    for name, (estimate,) in summed.statistics(sums(design.observed())).items():
        draws, smoothed = (_defined([block[at] for block in blocks], name) for at in (0, 1))
        has_spread = len(draws) > 1 and units > 1
        se = draws.std(ddof=1) * np.sqrt(units / (units - 1)) if has_spread else np.nan
        found[name] = Resampled(PointEstimate(float(estimate), float(se), units), smoothed)
    return found


def _defined(blocks: Sequence[Mapping[str, Floats]], name: str) -> Floats:
    draws: Floats = np.concatenate([np.empty(0), *(block[name] for block in blocks if block)])
    return draws[np.isfinite(draws)]


def indicators(codes: Ints, width: int, weights: Floats | None = None) -> sparse.csr_array:
    """A table (rows, width) with a 1, or the row's weight, at each row's code."""
    rows = len(codes)
    values = np.ones(rows) if weights is None else weights
    return sparse.csr_array((values, codes, np.arange(rows + 1)), shape=(rows, width))


def means(pseudo: PseudoRows | None = None, /, **columns: Floats) -> Summed:
    """The mean of each column (rows,). With `pseudo`, each ends with a value for each of those."""
    terms = np.column_stack([*columns.values(), np.ones(len(next(iter(columns.values()))))])
    return Summed(
        terms, lambda sums: dict(zip(columns, ratio(sums[:-1], sums[-1]), strict=True)), pseudo
    )

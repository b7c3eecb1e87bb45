"""A resample is a weight vector: how often each item, system or row was drawn."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from metaeval.arrays import Counts, Floats, Ints, aligned_zeros
from metaeval.stats.names import Level, Resample
from metaeval.stats.sample import Sample, code_count, compact_codes

_T = TypeVar("_T")

# Where items lie in documents, the factor "items" draws whole documents.
Factor = Literal["items", "systems", "rows"]
# For each factor that is drawn, a table of shape (its units, draws).
Weights = Mapping[Factor, Counts]

# Each use of the seed has a stream of its own, so that asking for one changes no other.
_STREAMS = ("items", "systems", "rows", "folds", "signs", "raters")
_WORKING_BYTES = 1 << 29
# A resample within a smaller stratum would vary too little.
_FEWEST_IN_A_STRATUM = 10


class Population(NamedTuple):
    """All the units of several samples, and the places of one sample's units among them."""

    size: int
    places: Ints


@dataclass(frozen=True)
class Plan:
    """How to resample. With `resample` None: items, and systems at system level.

    among: for samples that are to be drawn jointly. Each gets its own part of the same draws.
    """

    draws: int = 1000
    seed: int = 0
    resample: Resample | None = None
    workers: int = 1
    among: Mapping[Factor, Population] | None = None

    def resample_at(self, level: Level) -> Resample:
        return self.resample or ("systems" if level == "system" else "items")


@dataclass(frozen=True)
class Block:
    """Draws that are computed side by side. Each block has its own random stream."""

    index: int
    width: int


def ones(units: int, draws: int = 1) -> Counts:
    return np.ones((units, draws), np.uint16)


def draws_in(weights: Weights) -> int:
    return int(next(iter(weights.values())).shape[1])


def generator(seed: int, stream: str, block: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, _STREAMS.index(stream), block])


def item_folds(clusters: Ints, folds: int, seed: int) -> Ints:
    """Deal whole items, or documents, at random into equal folds. Returns each row's fold."""
    codes = compact_codes(clusters)
    dealt: Ints = generator(seed, "folds").permutation(code_count(codes))[codes] % folds
    return dealt


class Design:
    """The factors that a bootstrap draws, with each row's code in each.

    units: how many independent things it draws in effect, which sets the degrees of freedom.
    """

    def __init__(self, sample: Sample, resample: Resample) -> None:
        self.codes: dict[Factor, Ints] = {}
        if resample in ("items", "both"):
            self.codes["items"] = compact_codes(sample.clusters)
        if resample in ("systems", "both"):
            if sample.systems is None:
                raise ValueError("Systems cannot be resampled in a sample that has none.")
            self.codes["systems"] = compact_codes(sample.systems)
        if resample == "rows":
            self.codes["rows"] = np.arange(len(sample))
        self.sizes = {factor: code_count(codes) for factor, codes in self.codes.items()}
        effective = dict(self.sizes)
        if "items" in effective:
            effective["items"] = sample.sampling.effective_clusters(sample.items)
        self.units = min(effective.values())
        self._design_weights = sample.sampling.weights

    def observed(self) -> Weights:
        """The weights that give the estimate."""
        return {factor: ones(size) for factor, size in self.sizes.items()}

    def draw(
        self, seed: int, block: Block, among: Mapping[Factor, Population] | None = None
    ) -> Weights:
        weights = {}
        for factor, size in self.sizes.items():
            rng = generator(seed, factor, block.index)
            if among:
                weights[factor] = aligned_zeros((size, block.width), np.uint16)
                everyone, places = among[factor]
                weights[factor][:] = _draw_counts(rng, everyone, block.width)[places]
            elif self._design_weights is None or factor == "systems":
                weights[factor] = _draw_counts(rng, size, block.width)
            else:
                stands_for = _unit_weights(self.codes[factor], self._design_weights)
                weights[factor] = _draw_within_strata(rng, stands_for, block.width)
        return weights


def _unit_weights(codes: Ints, design_weights: Floats) -> Floats:
    """Each unit's design weight, or 1 for a unit whose rows lie in several strata."""
    found = np.ones(code_count(codes))
    found[codes] = design_weights
    found[codes[found[codes] != design_weights]] = 1
    return found


def _draw_within_strata(rng: np.random.Generator, stands_for: Floats, width: int) -> Counts:
    """A two-phase bootstrap. Units of one design weight are a stratum, and are drawn together.

    The outputs in the file are themselves a sample, so a stratum's size N varies as a Poisson
    count, and the number drawn from it in proportion. With every output rated this is the plain
    bootstrap, and with few rated it is the stratified one.
    """
    counts = aligned_zeros((len(stands_for), width), np.uint16)
    for weight in np.unique(stands_for):
        own = np.flatnonzero(stands_for == weight)
        ratio = weight if len(own) >= _FEWEST_IN_A_STRATUM else 1
        sizes = (rng.poisson(len(own) * ratio, width) / ratio + rng.random(width)).astype(np.int64)
        counts[own] = rng.multinomial(sizes, np.full(len(own), 1 / len(own))).T
    return counts


def _draw_counts(rng: np.random.Generator, size: int, width: int) -> Counts:
    counts = aligned_zeros((size, width), np.uint16)
    step = max(1, (1 << 16) // size)
    for start in range(0, width, step):
        columns = min(step, width - start)
        picks = rng.integers(size, size=(columns, size)) * columns + np.arange(columns)[:, None]
        drawn = np.bincount(picks.ravel(), minlength=size * columns)
        counts[:, start : start + columns] = drawn.reshape(size, columns)
    return counts


def map_blocks(work: Callable[[Block], _T], plan: Plan, rows: int) -> Iterator[_T]:
    """Do `work` for each block of the plan's draws, on threads, and yield results in order.

    The blocks depend on the number of rows alone, so one seed gives one result whatever the
    number of workers. A worker may hold a table of rows by draws, which bounds both.
    """
    width = 256 if rows <= 4_000 else 128 if rows <= 300_000 else 64
    width = 64 if plan.among else width  # Joint draws need the same blocks, whatever the rows.
    starts = range(0, plan.draws, width)
    blocks = [Block(index, min(width, plan.draws - start)) for index, start in enumerate(starts)]
    affordable = max(2, _WORKING_BYTES // (4 * width * max(1, rows)))
    workers = min(plan.workers, len(blocks), affordable)
    if workers <= 1:
        yield from map(work, blocks)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        # The workers fill the cores, and threads inside their matrix products would only wait.
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield from pool.map(work, blocks)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()

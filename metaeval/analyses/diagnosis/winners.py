"""How the leading metric changes with the level, the coefficient and the pooling of raters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import get_args

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Entry, Leaderboard, Leaderboards
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis.sample import DiagnosisSample, measure
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions, Pool
from metaeval.analyses.ratings import pool_ratings
from metaeval.data.dataset import Dataset
from metaeval.stats.estimates import Estimates


def find_winners(
    dataset: Dataset,
    sample: DiagnosisSample,
    boards: Leaderboards,
    correlations: pd.DataFrame,
    options: AgreementOptions,
) -> Iterator[Row]:
    """Every level and coefficient of the study, then single outputs under each other pooling."""
    pools = correlations.groupby(["level", "coefficient"])["pool"].first()
    for cell in boards.cells:
        yield from _leader(sample.dimension, boards.at(*cell), pools[cell])
    if (outputs := boards.outputs) is None:
        return
    for pool, aligned in _other_pools(dataset, sample, options.pool):
        if found := measure(aligned, outputs.level, outputs.coefficient, options, intervals=False):
            yield from _leader(sample.dimension, _again(outputs, found, aligned.metrics), pool)


def _leader(dimension: str, board: Leaderboard, pool: str) -> Iterator[Row]:
    if board.leader:
        second = "".join(board.contenders[1:2])
        yield {
            "dimension": dimension,
            "level": board.level,
            "coefficient": board.coefficient,
            "pool": pool,
            "metric": board.leader,
            "estimate": (best := board.estimate(board.leader)),
            "runner_up": second,
            "margin": best - board.estimate(second) if second else np.nan,
        }


def _again(board: Leaderboard, found: Estimates, metrics: tuple[str, ...]) -> Leaderboard:
    """With other estimates. With no test of its own, a win holds while its gap keeps its sign."""
    gaps = zip(combinations(metrics, 2), found.differences.estimates, strict=True)
    return replace(
        board,
        entries=dict(zip(metrics, map(Entry, found.estimates, found.n), strict=True)),
        comparisons={
            pair: tested
            for pair, gap in gaps
            if (tested := board.compare(*pair)).difference * gap > 0
        },
    )


def _other_pools(
    dataset: Dataset, sample: DiagnosisSample, used: Pool
) -> Iterator[tuple[Pool, Aligned]]:
    if sample.aligned.votes is not None or not np.isfinite(sample.spread).any():
        return
    output_of = np.full(len(dataset), -1)
    output_of[sample.candidates] = np.arange(len(sample))
    for pool in get_args(Pool):
        # `adjusted` takes a fit of its own, and equals the mean wherever the panel is the same.
        if pool in (used, "adjusted") or (pool == "z" and not sample.named_raters):
            continue
        pooled = pool_ratings(dataset, sample.dimension, pool)
        kept = output_of[pooled.candidates] >= 0
        outputs = output_of[pooled.candidates[kept]]
        aligned = replace(
            sample.aligned,
            candidates=pooled.candidates[kept],
            scores=sample.scores[:, outputs],
            ratings=pooled.ratings[kept],
            items=sample.items[outputs],
            systems=None if sample.systems is None else sample.systems[outputs],
            accepted=None if pooled.accepted is None else pooled.accepted[kept],
        )
        yield pool, aligned

"""How the leading metric changes with the level, the coefficient and the pooling of raters."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from metaeval.analysis.aligned import Aligned
from metaeval.analysis.judged import Judged
from metaeval.analysis.measuring import measure
from metaeval.analysis.options import AgreementOptions, Pool
from metaeval.analysis.pooling import pool_ratings
from metaeval.analysis.rows import Row
from metaeval.analysis.standing import Standing, rank_metrics
from metaeval.data.dataset import Dataset

COLUMNS = ["dimension", "level", "coefficient", "pool", "metric", "estimate", "runner_up", "margin"]


def find_winners(
    dataset: Dataset,
    judged: Judged,
    correlations: pd.DataFrame,
    standing: Standing | None,
    baselines: Collection[str],
    options: AgreementOptions,
) -> Iterator[Row]:
    """Every level and coefficient of the study, then its headline under each other pooling."""
    contests: dict[tuple[Any, ...], dict[str, tuple[float, int]]] = defaultdict(dict)
    for line in correlations.to_dict("records"):
        key = line["level"], line["coefficient"], line["pool"]
        contests[key][line["metric"]] = line["estimate"], line["n"]
    if standing is not None:
        for pool, aligned in _other_pools(dataset, judged, options.pool):
            found = measure(aligned, standing.level, standing.coefficient, options, intervals=False)
            if found:
                pairs = zip(found.estimates, found.n, strict=True)
                key = standing.level, standing.coefficient, pool
                contests[key] = dict(zip(aligned.metrics, pairs, strict=True))
    for statistic, results in contests.items():
        ranked = [(metric, results[metric][0]) for metric in rank_metrics(results, baselines)]
        if ranked:
            (first, best), (second, next_best) = [*ranked, ("", np.nan)][:2]
            cells = (judged.dimension, *statistic, first, best, second, best - next_best)
            yield dict(zip(COLUMNS, cells, strict=True))


def _other_pools(dataset: Dataset, judged: Judged, used: Pool) -> Iterator[tuple[Pool, Aligned]]:
    if judged.aligned.votes is not None or not np.isfinite(judged.spread).any():
        return
    line_of = np.full(len(dataset), -1)
    line_of[judged.candidates] = np.arange(len(judged))
    for pool in get_args(Pool):
        if pool == used or (pool == "z" and not judged.named_raters):
            continue
        pooled = pool_ratings(dataset, judged.dimension, pool)
        kept = line_of[pooled.candidates] >= 0
        lines = line_of[pooled.candidates[kept]]
        aligned = replace(
            judged.aligned,
            candidates=pooled.candidates[kept],
            scores=judged.scores[:, lines],
            ratings=pooled.ratings[kept],
            items=judged.items[lines],
            systems=None if judged.systems is None else judged.systems[lines],
            accepted=None if pooled.accepted is None else pooled.accepted[kept],
        )
        yield pool, aligned

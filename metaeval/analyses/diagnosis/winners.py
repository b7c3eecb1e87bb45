"""How the leading metric changes with the level, the coefficient and the pooling of raters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import nan
from typing import Annotated, get_args

import numpy as np

from metaeval.analyses.agreement.leaderboard import Entry, Leaderboard
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.diagnosis.sample import DiagnosisSample, estimate_cell
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import COEFFICIENTS, LEVELS, OTHER_MEASURES, POOLS
from metaeval.analyses.options import Pool
from metaeval.analyses.ratings import pool_ratings
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    Estimate,
    LevelName,
    MetricLabel,
    PoolName,
    Row,
)
from metaeval.analyses.view import View
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, notice
from metaeval.prose import listed
from metaeval.render.cells import Source, named, number, table_of
from metaeval.render.document import Block
from metaeval.stats.estimates import Estimates


class Winner(Row, table="winners"):
    """the leading metric under one choice of level, coefficient and pooling"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    pool: PoolName
    metric: MetricLabel
    estimate: Estimate = nan
    runner_up: Annotated[str, "the second metric", SAFE]
    margin: Annotated[float, "the leader's lead over it"] = nan


def find_winners(evidence: Evidence) -> Iterator[Winner]:
    """Every level and coefficient of the study, then single outputs under each other pooling."""
    boards, sample, options = evidence.boards, evidence.sample, evidence.options
    for board in (boards.at(*cell) for cell in boards.cells):
        yield from _leader(sample.dimension, board, next(iter(boards.rows_of(board).values())).pool)
    if (outputs := boards.outputs) is None:
        return
    found: dict[Pool, list[tuple[Aligned, Estimates]]] = {}
    for own in evidence.samples:
        for pool, aligned in _other_pools(evidence.dataset, own, options.pool):
            cell = outputs.level, outputs.coefficient
            if estimates := estimate_cell(aligned, *cell, options, intervals=False):
                found.setdefault(pool, []).append((aligned, estimates))
    for pool, parts in found.items():
        yield from _leader(sample.dimension, _again(outputs, parts), pool)


def _leader(dimension: str, board: Leaderboard, pool: str) -> Iterator[Winner]:
    if board.leader:
        second = "".join(board.contenders[1:2])
        yield Winner(
            dimension=dimension,
            level=board.level,
            coefficient=board.coefficient,
            pool=pool,
            metric=board.leader,
            estimate=(best := board.estimate(board.leader)),
            runner_up=second,
            margin=best - board.estimate(second) if second else np.nan,
        )


def _again(board: Leaderboard, parts: Sequence[tuple[Aligned, Estimates]]) -> Leaderboard:
    """With other estimates. With no test of its own, a win holds while its gap keeps its sign."""
    entries: dict[str, Entry] = {}
    gaps: dict[tuple[str, str], float] = {}
    for aligned, found in parts:
        entries |= zip(aligned.metrics, map(Entry, found.estimates, found.n), strict=True)
        gaps |= zip(combinations(aligned.metrics, 2), found.differences.estimates, strict=True)
    comparisons = {
        (a, b): tested
        for a, b in combinations(entries, 2)
        if (tested := board.compare(a, b)).difference
        * gaps.get((a, b), entries[a].estimate - entries[b].estimate)
        > 0
    }
    return replace(board, entries=entries, comparisons=comparisons)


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
            sampling=sample.sampling.take(outputs),
        )
        yield pool, aligned


def _conclude(evidence: Evidence, rows: Sequence[Winner]) -> Iterator[Finding]:
    if not (board := evidence.uses.get("outputs")):
        return
    leader, winners = board.leader, [row.metric for row in rows if row.level != "system"]
    # A choice among metrics that cannot be told apart anyway is no news.
    if others := [metric for metric in dict.fromkeys(winners) if board.beats(leader, metric)]:
        yield notice(
            "other_winners",
            f"The choice depends on the statistic: {leader} leads under {winners.count(leader)} "
            f"of {len(winners)} choices of level, coefficient and pooling of raters, and "
            f"{listed(others)} under others.",
        ).in_verdict("winners", evidence.dimension, leader)


def _section(view: View) -> list[Block]:
    if len(winners := view.table(Winner)) < 2:
        return []
    pools = dict.fromkeys(POOLS, "") if view.has_votes else POOLS
    columns: dict[str, Source] = {
        "Taken": named("level", LEVELS),
        "Coefficient": named("coefficient", COEFFICIENTS),
        "An output's ratings": named("pool", pools),
        "Leader": "metric",
        "Its agreement": number("estimate"),
        "Runner-up": "runner_up",
        "Lead": number("margin"),
    }
    caption = "Does the leader depend on how agreement is measured? Each row is one way."
    return [*table_of(caption, winners, columns)]


WINNERS = diagnosis([Winner], find_winners, _conclude, {OTHER_MEASURES: _section})

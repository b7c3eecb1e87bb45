"""Each metric's agreement with length held fixed. One that adds nothing is not recommended."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Annotated

import numpy as np

from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation, plan_of, too_little
from metaeval.analyses.agreement.leaderboard import (
    AdjustedHigh,
    AdjustedLow,
    Leaderboard,
    baselines_among,
    contender_count,
)
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import LEVELS, ON_OUTPUTS
from metaeval.analyses.strength import FEWEST_SYSTEMS, better_length, length_estimate, titled
from metaeval.analyses.tables import Dimension, High, LevelName, Low, MetricLabel, Note, Row, Size
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, Use, notice
from metaeval.prose import decimal
from metaeval.render.cells import Source, interval, named, number, table_of
from metaeval.render.document import Block
from metaeval.stats.names import Level
from metaeval.stats.partial import residual_sample, residual_votes
from metaeval.stats.sample import TOLERANCE

_MOST_DRAWS = 256
_MOST_METRICS = 6
_ALL_EXPLAINED = notice("all_explained", "With length held fixed, scores or ratings do not vary.")


class BeyondLength(Row, table="beyond_length"):
    """a metric's agreement on single outputs, with length held fixed"""

    dimension: Dimension
    metric: MetricLabel
    level: LevelName
    estimate: Annotated[float, "the partial rank correlation, given the number of words"] = nan
    low: Low = nan
    high: High = nan
    adjusted_low: AdjustedLow = nan
    adjusted_high: AdjustedHigh = nan
    n: Size
    note: Note = None


def _measure(evidence: Evidence) -> Iterator[BeyondLength]:
    """At the level that single outputs are judged at, and within items."""
    if not (baselines := baselines_among(evidence.scores)):
        return
    lengths, board = evidence.by_label[min(baselines)].values, evidence.boards.outputs
    levels: list[Level] = [board.level if board else "pooled"]
    if levels != ["within_item"] and evidence.beside_outputs("within_item"):
        levels.append("within_item")
    for aligned in (part.aligned for part in evidence.parts):
        words = lengths[aligned.candidates]
        varies = len(words) and np.ptp(words) > 0
        if varies and set(aligned.metrics) - baselines:
            for level in levels:
                rows = _partial_correlations(evidence, aligned, words, level)
                yield from (row for row in rows if row.metric not in baselines)


def _partial_correlations(
    evidence: Evidence, aligned: Aligned, words: Floats, level: Level
) -> Iterator[BeyondLength]:
    options, metrics = evidence.options, aligned.metrics
    if aligned.votes:
        sample, n = residual_votes(aligned.sample, aligned.votes, words), len(aligned.votes.a)
    else:
        groups = {"within_item": aligned.items, "within_system": aligned.systems}.get(level)
        sample, n = residual_sample(aligned.sample, words, groups), len(words)
    plan = replace(plan_of(options), draws=min(options.draws, _MOST_DRAWS), resample="items")
    estimation = Estimation(
        aligned.dimension,
        "pooled",
        ("pearson",),
        metrics,
        sample,
        options.pool,
        plan,
        aligned.candidates,
    )
    estimation = replace(estimation, refusal=too_little(estimation))
    found, contenders = estimation.run(None).get("pearson"), contender_count(evidence.scores)
    rows = correlation_rows(
        estimation, "pearson", found, metrics, options.confidence, contenders=contenders
    )
    for row, scores in zip(rows, sample.scores, strict=True):
        if not scores.any() or not sample.ratings.any():
            row = replace(row, note=_ALL_EXPLAINED)
        row = replace(row, level=level, n=n)
        yield BeyondLength(**{name: getattr(row, name) for name in BeyondLength.columns})


def no_better_than_length(evidence: Evidence, use: Use, rows: Iterable[Row]) -> dict[str, str]:
    """The metrics that length rules out for a use, each with a reason that reads on from its name.

    What a metric adds is judged on single outputs for both uses: a few systems could not show it.
    """
    reasons: dict[str, str] = {}
    within = evidence.beside_outputs("within_item") if use == "outputs" else None
    for board in filter(None, (evidence.uses[use], within)):
        if board.baseline and _length_is_no_luck(evidence, board):
            length = length_estimate(board)
            reason = (
                f"does worse {LEVELS[board.level]} than preferring {better_length(board)} outputs "
                f"({decimal(length, board.counts_votes)})"
            )
            behind = (m for m in board.contenders if board.estimate(m) < length - TOLERANCE)
            reasons = dict.fromkeys(behind, reason) | reasons
    for row in rows:
        if isinstance(row, BeyondLength) and not row.adjusted_low > 0:
            # Agreement that was never clear is not owed to length.
            plain = evidence.beside_outputs(row.level)
            low = evidence.boards.rows_of(plain)[row.metric].adjusted_low if plain else nan
            if not plain or low > plain.chance(row.metric):
                reason = f"is not shown to add anything to length {LEVELS[row.level]}"
                reasons.setdefault(row.metric, reason)
    return reasons


def _length_is_no_luck(evidence: Evidence, board: Leaderboard) -> bool:
    """By the interval that the metrics are judged by, which for a few systems is about those."""
    row = evidence.boards.rows_of(board)[board.baseline]
    low, high, chance = row.low, row.high, board.chance(board.baseline)
    if board.level == "system" and len(evidence.system_sizes) < FEWEST_SYSTEMS:
        low, high = row.same_systems_low, row.same_systems_high
    return low > chance or (board.symmetric and high < chance)


def _conclude(evidence: Evidence, rows: Sequence[BeyondLength]) -> Iterator[Finding]:
    board = evidence.uses.get("outputs")
    if not board or not board.leader or isnan(length := length_estimate(board)):
        return
    text = f"Preferring the {better_length(board)} output gets {titled(board, length)}."
    row = next((row for row in rows if row.metric == board.leader), None)
    if row and not isnan(row.low):
        ends = f"{decimal(row.adjusted_low)} to {decimal(row.adjusted_high)}"
        text += (
            f" With length held fixed, {row.metric} has a partial correlation of "
            f"{decimal(row.estimate)} ({ends})."
        )
    yield notice("against_length", text).in_verdict("baseline", evidence.dimension, board.leader)


def _section(view: View) -> list[Block]:
    caption = (
        "Does a metric know more than an output's length? Its partial rank correlation with "
        f"{view.judgments}, given the number of words. At 0 it adds nothing."
    )
    columns: dict[str, Source] = {
        "Metric": "metric",
        "Taken": named("level", LEVELS),
        "Correlation": number("estimate"),
        f"{view.confidence} interval": interval(),
        "Adjusted": interval(prefix="adjusted_"),
    }
    return [*table_of(caption, view.best_few(view.table(BeyondLength), _MOST_METRICS), columns)]


LENGTH = diagnosis([BeyondLength], _measure, _conclude, {ON_OUTPUTS: _section})

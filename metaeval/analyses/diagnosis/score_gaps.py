"""How far apart two scores must be before the ratings usually put the outputs in the same order.

Pairs are binned by their gap in score, and the share that the ratings order the same way is
fitted to rise with the gap (isotonic regression). So the answer holds at that gap, and not
merely on average over all wider ones. Pairs that the ratings tie are left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.diagnosis.sample import DiagnosisSample, sample_pairs
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import GAPS, LEVELS
from metaeval.analyses.tables import Dimension, LevelName, MetricLabel, Note, Row
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.findings import Finding, notice
from metaeval.prose import listed, two_digits
from metaeval.render.cells import Record, Source, percent_text, records, significant, table_of
from metaeval.render.document import Block, Cell

TARGETS = (0.8, 0.95)
_MOST_BINS = 50
_MOST_METRICS = 8
_SMALLEST_BIN = 40
_SAME_GAP = 1e-9
# Many pairs come from few candidates, and must not count as more evidence than those are.
_CANDIDATES_PER_BIN = 20


class ScoreGap(Row, table="gaps"):
    """the gap between two scores from which people usually agree with their order"""

    dimension: Dimension
    metric: MetricLabel
    level: LevelName
    agreement: Annotated[float, "how often people are to agree"] = nan
    gap: Annotated[float, "the gap in score"] = nan
    share_of_pairs: Annotated[float, "the share of pairs that are so far apart"] = nan
    pairs: Annotated[int, "the pairs that were compared"]
    note: Note = None
    widest_agreement: Annotated[float, "how often people agree at the widest gaps"] = nan


def find_gaps(evidence: Evidence) -> Iterator[ScoreGap]:
    for sample in evidence.samples:
        yield from _gaps(evidence, sample)


def _gaps(evidence: Evidence, sample: DiagnosisSample) -> Iterator[ScoreGap]:
    within = sample.shares_items or evidence.on_votes
    better, worse = sample_pairs(sample, evidence.options.seed, across_items=not within)
    weights = sample.weights[better]
    if not (within and sample.weighs_whole_items):  # The two outputs were drawn separately.
        weights = weights * sample.weights[worse]
    bins = min(_MOST_BINS, len(sample) // _CANDIDATES_PER_BIN)
    for metric in sample.contenders:
        differences = _rounded(sample.scores[metric, better] - sample.scores[metric, worse])
        apart = differences[differences != 0]
        usable_bins = min(bins, len(apart) // _SMALLEST_BIN)
        blank = ScoreGap(
            dimension=sample.dimension,
            metric=sample.metrics[metric],
            level="within_item" if within else "pooled",
            pairs=len(differences),
        )
        if usable_bins < 2:
            text = "Too few pairs are ordered by both the raters and the metric."
            note = notice("too_few_pairs", text)
            yield from (replace(blank, agreement=target, note=note) for target in TARGETS)
            continue
        gaps, shares = agreement_curve(
            np.abs(apart), apart > 0, weights[differences != 0], usable_bins
        )
        for target in TARGETS:
            row = replace(blank, agreement=target, widest_agreement=shares[-1])
            if shares[-1] < target:
                text = f"Never: even at the widest gaps, agreement is {int(100 * shares[-1])}%."
                yield replace(row, note=notice("gap_never_enough", text))
            else:
                gap = gaps[np.argmax(shares >= target)]
                share = float(np.average(np.abs(differences) >= gap, weights=weights))
                yield replace(row, gap=gap, share_of_pairs=share)


def _rounded(differences: Floats) -> Floats:
    """Make equal gaps equal in any units, whatever subtraction did to their last digits."""
    sizes, codes = np.unique(np.abs(differences), return_inverse=True)
    opens = np.diff(sizes, prepend=-np.inf) > _SAME_GAP * sizes
    rounded: Floats = np.sign(differences) * sizes[opens][np.cumsum(opens) - 1][codes]
    return rounded


def agreement_curve(
    gaps: Floats, agree: Bools, weights: Floats, bins: int
) -> tuple[Floats, Floats]:
    """Each bin's median gap, and its fitted share of agreement. Equal gaps share a bin."""
    from scipy.optimize import isotonic_regression

    order = np.argsort(gaps)
    gaps = gaps[order]
    starts = np.unique(np.searchsorted(gaps, gaps[np.arange(bins) * len(gaps) // bins]))
    counts = np.diff(starts, append=len(gaps))
    masses = np.add.reduceat(weights[order], starts)
    shares = np.add.reduceat((agree * weights)[order], starts) / masses
    return gaps[starts + counts // 2], isotonic_regression(shares, weights=masses).x


def _conclude(evidence: Evidence, rows: Sequence[ScoreGap]) -> Iterator[Finding]:
    leader = evidence.uses["outputs"].leader if "outputs" in evidence.uses else ""
    own = [row for row in rows if row.metric == leader and not isnan(row.widest_agreement)]
    if not own:
        return
    # Where one gap reaches two shares, the higher is the one to give.
    by_gap = {two_digits(row.gap): row for row in own if not isnan(row.gap)}
    reached = [
        f"{row.agreement:.0%} of the time once the scores are {gap:,g} apart "
        f"({'under 1%' if row.share_of_pairs < 0.01 else format(row.share_of_pairs, '.0%')} of "
        "pairs are)"
        for gap, row in by_gap.items()
    ]
    text = (
        f"Of two outputs, {leader} picks the one that {evidence.raters} prefer {listed(reached)}."
    )
    if not reached:
        text = (
            f"However far apart {leader} scores two outputs, {evidence.raters} agree with its "
            f"choice less than {TARGETS[0]:.0%} of the time."
        )
    yield notice("gap_needed", text).in_verdict("planning", evidence.dimension, leader)


def _section(view: View) -> list[Block]:
    rows = view.best_few(view.table(ScoreGap), _MOST_METRICS)
    if rows.empty:
        return []
    by_key = {(row["metric"], row["agreement"]): row for row in records(rows)}

    def cell(agreement: float, row: Record) -> Cell:
        found = by_key[row["metric"], agreement]
        if pd.isna(found["gap"]):
            return Cell("not reached", nan)
        pairs = f"({percent_text(found['share_of_pairs'])} of pairs)"
        return Cell(significant(found["gap"]), found["gap"], detail=pairs)

    columns: dict[str, Source] = {"Metric": "metric"}
    for agreement in rows["agreement"].unique():
        columns[f"Gap to be right {percent_text(agreement)} of the time"] = partial(cell, agreement)
    caption = (
        "When can you trust that the better of two scores marks the better output? The gap that it "
        f"takes, {LEVELS[rows['level'].iloc[0]]}, and how many pairs are that far apart."
    )
    return [*table_of(caption, rows.drop_duplicates("metric"), columns, notes=[])]


SCORE_GAPS = diagnosis([ScoreGap], find_gaps, _conclude, {GAPS: _section})

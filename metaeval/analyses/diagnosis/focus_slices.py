"""Where the metric in focus gains or loses against its best rival."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan
from typing import Annotated

import numpy as np

from metaeval.analyses.alignment import align_dimension
from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.groupings import groupings
from metaeval.analyses.diagnosis.sample import draw_sample, estimate_cell, units_for_test
from metaeval.analyses.diagnosis.slices import in_slice, size_of, slice_coefficient
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    High,
    Low,
    MetricLabel,
    P,
    Row,
    Size,
    SlicedBy,
    SliceName,
)
from metaeval.stats.significance import adjust_p


class FocusSlice(Row, table="focus_slices"):
    """the metric in focus against its best rival, in a slice that is large enough to test"""

    dimension: Dimension
    by: SlicedBy
    slice: SliceName
    metric: MetricLabel
    rival: Annotated[str, "the best other metric on all the outputs, or else length", SAFE]
    coefficient: CoefficientName
    n: Size
    estimate: Estimate
    rival_estimate: Annotated[float, "the rival's agreement on the same outputs"]
    difference: Annotated[float, "`estimate` minus `rival_estimate`"]
    low: Low
    high: High
    p: P
    p_adjusted: AdjustedP = nan
    outcome: Annotated[str, "`gains` or `loses` if significant after correction", SAFE] = ""


def _measure(run: Run) -> Iterator[FocusSlice]:
    for evidence in run.diagnosed:
        rows = list(_compare(evidence, run.focus))
        for row, p in zip(rows, adjust_p(np.array([row.p for row in rows]), "holm"), strict=True):
            outcome = "gains" if row.difference > 0 else "loses"
            is_clear = p < 1 - run.options.confidence
            yield replace(row, p_adjusted=p, outcome=outcome if is_clear else "")


def _compare(evidence: Evidence, focus: str) -> Iterator[FocusSlice]:
    """On the outputs that both scored, with the same draws for both."""
    dataset, options, whole = evidence.dataset, evidence.options, evidence.sample
    if not (board := evidence.main_board) or focus not in board.order:
        return
    if not (rival := next((m for m in (*board.contenders, board.baseline) if m != focus), "")):
        return
    both = [evidence.by_label[focus], evidence.by_label[rival]]
    shared = align_dimension(dataset, both, evidence.dimension, options)
    if not np.isin(shared.candidates, whole.candidates).any():
        return
    sample = draw_sample(dataset, shared, (), options.seed, among=whole.candidates)
    coefficient = slice_coefficient(whole, evidence.boards.outputs)
    for grouping in groupings(dataset, whole, options.by):
        codes = grouping.restricted(whole, sample).codes
        for code, name in enumerate(grouping.names):
            if not units_for_test(sample.items, sample.sampling, codes == code):
                continue
            rows = in_slice(sample.aligned, codes[sample.outputs] == code)
            found = estimate_cell(rows, "pooled", coefficient, options)
            if not found or np.isnan(found.estimates).any():
                continue
            (low,), (high,) = found.differences.interval(options.confidence)
            yield FocusSlice(
                dimension=evidence.dimension,
                by=grouping.by,
                slice=name,
                metric=focus,
                rival=rival,
                coefficient=coefficient,
                n=size_of(rows),
                estimate=found.estimates[0],
                rival_estimate=found.estimates[1],
                difference=found.differences.estimates[0],
                low=low,
                high=high,
                p=found.differences.p_values()[0],
            )


FOCUS_SLICES = Analysis([FocusSlice], _measure, lambda run: is_diagnosed(run) and bool(run.focus))

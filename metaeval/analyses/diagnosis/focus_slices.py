"""Where the metric in focus gains or loses against its best rival."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import nan
from typing import Annotated

import numpy as np

from metaeval.analyses.alignment import align_dimension
from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.groupings import groupings
from metaeval.analyses.diagnosis.sample import draw_sample, estimate_cell, units_for_test
from metaeval.analyses.diagnosis.slices import in_slice, size_of, slice_coefficient, slice_title
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.names import COEFFICIENTS, FAULTS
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
from metaeval.analyses.view import View
from metaeval.render.cells import Source, count_text, interval, number, p_text, records, table_of
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots
from metaeval.stats.significance import adjust_p

_MOST_SLICES = 15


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


def _section(view: View) -> list[Block]:
    rows = view.table(FocusSlice)
    if rows.empty:
        return []
    rows = rows.assign(place=[slice_title(view, row["by"], row["slice"]) for row in records(rows)])
    rows = rows.sort_values("p", kind="stable").head(view.most(_MOST_SLICES))
    rows = rows.sort_values("difference", ascending=False, kind="stable")
    focus, rival, coefficient = rows.iloc[0][["metric", "rival", "coefficient"]]
    columns: dict[str, Source] = {
        "Slice": "place",
        "Votes" if view.has_votes else "Outputs": number("n", count_text),
        "Rival": "rival",
        "The rival's": number("rival_estimate"),
        f"{focus}'s": number("estimate"),
        "Difference": number("difference"),
        f"{view.confidence} interval": interval(),
        "p, corrected": number("p_adjusted", p_text),
        "Outcome": lambda row: Cell(row["outcome"] or "no clear difference"),
    }
    caption = (
        f"Where {focus} gains or loses against its best rival, in {COEFFICIENTS[coefficient]} over "
        "a slice's outputs. These are the clearest slices, and focus_slices.csv has all."
    )
    roles = rows["outcome"].map(lambda outcome: plots.LEADING if outcome else plots.BEHIND)
    drawn = rows.assign(metric=rows["place"], estimate=rows["difference"], role=roles)
    label = f"{focus} less {rival}"
    figure = Figure(
        view.name("focus"),
        f"{label} in each slice, with {view.confidence} intervals. Blue differences are clear.",
        f"The agreement of {label} in each slice of the data.",
        partial(plots.intervals, drawn, label, None),
    )
    return [figure, *table_of(caption, rows, columns, "focus")]


FOCUS_SLICES = Analysis(
    [FocusSlice],
    _measure,
    lambda run: is_diagnosed(run) and bool(run.focus),
    sections={FAULTS: _section},
)

"""What changed between two systems: the difference in each slice, and the outputs that moved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from metaeval.analyses.compare.pairs import (
    Baseline,
    Compared,
    Measure,
    MeasureLabel,
    Pair,
    difference_of,
    with_holm,
)
from metaeval.analyses.diagnosis.groupings import Grouping
from metaeval.analyses.tables import Item, Row, SlicedBy, SliceName, System

_MOST_CHANGED = 5


class SliceDifference(Compared, table="slice_differences"):
    """two systems in one slice; p is corrected over that pair's slices"""

    by: SlicedBy
    slice: SliceName


class ChangedOutput(Row, table="changed_outputs"):
    """an item on which a system gained or lost most"""

    metric: MeasureLabel
    system: System
    against: Baseline
    item: Item
    gain: Annotated[float, "by how much `system` has the better score; a loss is negative"]
    candidate: Annotated[str, "the output of `system`, or its first"]
    against_candidate: Annotated[str, "that of `against`"]
    reference: Annotated[str, "the item's first reference"]
    source: Annotated[str, "its input"]


def by_slice(
    measure: Measure, pairs: Sequence[Pair], groupings: Sequence[Grouping], alpha: float
) -> Iterator[SliceDifference]:
    found: dict[Pair, list[SliceDifference]] = {pair: [] for pair in pairs}
    for grouping in groupings:
        for code, name in enumerate(grouping.names):
            within = replace(measure, rows=grouping.codes == code)
            for pair in pairs:
                if (row := difference_of(within, pair, alpha)[0]).items:
                    shared = {column: getattr(row, column) for column in Compared.columns}
                    found[pair].append(SliceDifference(**shared, by=grouping.by, slice=name))
    for rows in found.values():
        for own, p in zip(rows, with_holm(rows), strict=True):
            yield own.corrected(p, measure.sign, alpha)


def changed_outputs(measure: Measure, pair: Pair) -> Iterator[ChangedOutput]:
    first, second = measure.shared(pair)
    leads, outputs = measure.leads(first, second), measure.dataset.candidates
    for signed in (leads, -leads):
        largest = np.argsort(-signed, kind="stable")[:_MOST_CHANGED]
        for at in largest[signed[largest] > 0]:
            ours, theirs = (outputs.iloc[int(each.outputs[at])] for each in (first, second))
            yield ChangedOutput(
                metric=measure.label,
                system=pair[0],
                against=pair[1],
                item=ours["item"],
                gain=leads[at],
                candidate=ours.get("candidate", ""),
                against_candidate=theirs.get("candidate", ""),
                reference=next(iter(ours.get("references", ())), ""),
                source=ours.get("source", ""),
            )

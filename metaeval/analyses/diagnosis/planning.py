"""How many rated items, or documents, would separate the two leading metrics.

A standard error falls with the root of their number. The gap d that was found is itself
uncertain, by its standard error s. So fresh items give a gap that is normal about d, with variance
s² plus their own, and the plan is for the chance that this is significant: its assurance
(with a flat prior). Taking d as the truth promises 80% and often gives half. For a tiny d the
assurance rests on the true gap being larger, so the plan is never less than d itself would take.
"""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Annotated

import numpy as np
from scipy.special import ndtr, stdtrit

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS
from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    FirstMetric,
    LevelName,
    Note,
    Row,
    SecondMetric,
)
from metaeval.analyses.view import View
from metaeval.data.sheets.rounds import next_round
from metaeval.findings import Finding, notice
from metaeval.prose import counted, two_digits
from metaeval.render.cells import count_text, number, table_of
from metaeval.render.document import Block
from metaeval.stats.sample import distinct_count

POWER = 0.8
# A plan that needs more than this many times the items is not worth a number.
_OUT_OF_REACH = 20


_FOR_LUCK = notice(
    "plan_allows_for_luck",
    "This allows for the true gap being smaller than the one that was found. If it is zero, no "
    "study is large enough.",
)


class ItemPlan(Row, table="plans"):
    """the rated items that it would take to separate the two leading metrics"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's lead"] = nan
    separated: Annotated[bool, "whether the lead is clear already"]
    items: Annotated[int, "the items now"]
    items_needed: Annotated[
        float, "the fresh items that would separate them with a chance of 80%"
    ] = nan
    more_items: Annotated[float, "those of them that are still to be rated"] = nan
    fewest_needed: Annotated[float, "the items needed if the lead is at its upper end"] = nan
    note: Note = None
    items_if_gap_holds: Annotated[float, "the items needed if the lead is exactly as measured"] = (
        nan
    )
    unit: Annotated[str, "what all these counts are of: `item` or `document`", SAFE] = "item"


def items_for_gap(items: int, gap: float, se: float, alpha: float) -> float:
    """The items that would find a true gap of this size."""
    return _fewest_for_power(items, gap / se, 0, alpha)


def items_needed(items: int, gap: float, se: float, alpha: float) -> float:
    """The items that would separate the two, whichever of them turns out to be the better."""
    return max(_fewest_for_power(items, gap / se, 1, alpha), items_for_gap(items, gap, se, alpha))


def _fewest_for_power(items: int, gap: float, doubt: float, alpha: float) -> float:
    """For a t test. The gap and its standard deviation `doubt` are in today's standard errors."""
    from scipy.optimize import brentq

    def shortfall(log_size: float) -> float:
        size = np.exp(log_size)
        se = np.sqrt(items / size)
        margin = stdtrit(size - 1, 1 - alpha / 2) * se
        return float(POWER - ndtr((np.array([gap, -gap]) - margin) / np.hypot(doubt, se)).sum())

    smallest = np.log(FEWEST_DOCUMENTS)
    if not shortfall(smallest) > 0:
        return FEWEST_DOCUMENTS if np.isfinite(gap) else nan
    return float(np.ceil(np.exp(brentq(shortfall, smallest, 200))))


def _plan(evidence: Evidence) -> Iterator[ItemPlan]:
    if not (board := evidence.boards.outputs) or len(board.contenders) < 2:
        return
    first, second = board.contenders[:2]
    # A bootstrap of rows takes no notice of documents.
    unit = "item" if evidence.options.resample == "rows" else evidence.dataset.unit
    rows = [evidence.rows_of(metric) for metric in (first, second)]
    items = min(distinct_count(own.items if unit == "item" else own.clusters) for own in rows)
    pair, separated = board.compare(first, second), board.beats(first, second)
    needed = if_true = fewest = np.nan
    if evidence.options.resample in ("systems", "both"):
        text = f"The intervals allow for new systems, so more {unit}s alone may never be enough."
        note = notice("items_may_not_suffice", text)
    elif not np.isfinite(pair.se):
        text = "The difference has no interval, so nothing can be planned from it."
        note = notice("nothing_to_plan_from", text)
    elif not pair.difference > 0 or pair.se == 0:
        text = f"The two do equally well here, so no number of {unit}s is sure to part them."
        note = notice("leaders_are_equal", text)
    else:
        # At worst, Holm's correction divides alpha among the pairs that are still open.
        still_open = separated + sum(c.p_adjusted > board.alpha for c in board.comparisons.values())
        alpha = board.alpha / max(still_open, 1)
        needed = items_needed(items, pair.difference, pair.se, alpha)
        if_true = items_for_gap(items, pair.difference, pair.se, alpha)
        fewest = items_for_gap(items, pair.high, pair.se, alpha)
        note = (
            notice("already_separated", "They are already separated.") if separated else _FOR_LUCK
        )
        if not separated and needed <= items:
            needed = if_true = fewest = np.nan
            text = "By their standard error they are apart already, but not by the test."
            note = notice("test_and_error_differ", text)
    yield ItemPlan(
        dimension=evidence.dimension,
        level=board.level,
        coefficient=board.coefficient,
        metric_a=first,
        metric_b=second,
        difference=pair.difference,
        separated=separated,
        items=items,
        items_needed=needed,
        more_items=0 if separated else needed - items,
        fewest_needed=fewest,
        note=note,
        items_if_gap_holds=if_true,
        unit=unit,
    )


def _conclude(evidence: Evidence, rows: Sequence[ItemPlan]) -> Iterator[Finding]:
    for plan in (row for row in rows if row.more_items > 0):
        pair = f"{plan.metric_a} from {plan.metric_b}"
        text = f"Separating {pair} would take over {_OUT_OF_REACH} times as many {plan.unit}s."
        if plan.items_needed <= _OUT_OF_REACH * plan.items:
            more = counted(int(two_digits(plan.more_items)), f"more {plan.unit}")
            text = f"About {more} would separate {pair}, if the gap between them is real."
            text += next_round(evidence.dataset, growth=plan.more_items / plan.items)
        yield notice("items_to_separate", text).in_verdict(
            "planning", plan.dimension, plan.metric_a
        )


def _section(view: View) -> list[Block]:
    rows = view.table(ItemPlan)
    unit = "document" if (rows["unit"] == "document").any() else "item"
    plans = table_of(
        f"How many newly judged {unit}s would separate the two leaders, with a chance of 80%. "
        "Their true difference may be smaller than the one measured, and the plan allows for that.",
        rows,
        {
            "Leader": "metric_a",
            "Runner-up": "metric_b",
            "Difference": number("difference"),
            f"{unit.capitalize()}s now": number("items", count_text),
            f"{unit.capitalize()}s needed": number("items_needed", count_text),
            "If the difference holds": number("items_if_gap_holds", count_text),
            "If it is as large as its interval allows": number("fewest_needed", count_text),
        },
    )
    return [*plans]


PLANS = diagnosis([ItemPlan], _plan, _conclude, {"How many more ratings would it take?": _section})

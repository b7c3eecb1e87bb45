"""Does a judge answer? Does it agree with itself, over both orders and over repeated runs?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import Annotated

import numpy as np
from scipy import special

from metaeval.analyses.judges.agreement import (
    Statistic,
    against_people,
    bootstrapped,
    of_each_judge,
    statistics_table,
    with_shares,
)
from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.tables import Dimension, High, Low, MetricLabel, Row, System
from metaeval.analyses.view import View
from metaeval.arrays import Bools, ratio
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, warning
from metaeval.prose import listed, sentences
from metaeval.render import cells
from metaeval.render.cells import Source, count_text, number, table_of
from metaeval.render.document import Block, Cell
from metaeval.stats.intervals import PointEstimate, interval
from metaeval.stats.label_agreement import run_agreement
from metaeval.stats.summed import Summed, means

TITLES = {
    "valid_share": "Replies with a grade",
    "order_consistency": "Same in both orders",
    "first_slot_share": "Votes for the first slot",
    "stability": "Runs that give the commonest answer",
    "alpha_runs": "Alpha over runs",
    "accuracy_one_run": "Accuracy of one run",
    "kappa_one_run": "Kappa of one run",
    "mae_one_run": "Mean absolute gap of one run",
}
_STEADY = 0.9  # Below this share, agreement with itself is worth a sentence.


class Failures(Row, table="failures"):
    """the replies of a judge that failed at times: for all systems, or for one"""

    dimension: Dimension
    metric: MetricLabel
    system: System = ""
    replies: Annotated[int, "the replies on rated outputs, empty ones included"]
    failed: Annotated[int, "those that give no grade"]
    rating_gap: Annotated[float, "people's mean where one failed, less elsewhere"] = nan
    low: Low = nan
    high: High = nan


def of_judge(panel: Panel, judge: Judge) -> list[Statistic]:
    valid = means(valid_share=(~np.isnan(judge.runs[judge.asked])).astype(float))
    return [
        *bootstrapped(panel, judge.label, valid, np.nonzero(judge.asked)[0]),
        *_over_orders(panel, judge),
        *_over_runs(panel, judge),
    ]


def _over_orders(panel: Panel, judge: Judge) -> Iterator[Statistic]:
    """Where failed replies are kept, two of them are consistent, as LLMBar has it."""
    units = np.flatnonzero(judge.used & (judge.asked.any(axis=2).sum(axis=1) == 2))
    if not len(units):
        return
    as_listed, exchanged = judge.by_order[units].T
    same = (as_listed == exchanged) | (np.isnan(as_listed) & np.isnan(exchanged))
    yield from bootstrapped(panel, judge.label, means(order_consistency=same.astype(float)), units)

    for_first = np.nan_to_num(np.concatenate([as_listed, -exchanged]))
    decided, units = for_first[for_first != 0], np.tile(units, 2)[for_first != 0]
    leans = np.bincount(panel.sampling.clusters(panel.items)[units], decided)
    ups, downs = int((leans > 0).sum()), int((leans < 0).sum())
    sign_test = min(1.0, 2 * float(special.bdtr(min(ups, downs), ups + downs, 0.5)))
    first_slot = means(first_slot_share=(decided > 0).astype(float))
    for row in bootstrapped(panel, judge.label, first_slot, units):
        yield replace(row, p=sign_test)


def _over_runs(panel: Panel, judge: Judge) -> Iterator[Statistic]:
    is_valid = ~np.isnan(judge.runs) & judge.used[:, None, None]
    is_repeated = is_valid.sum(axis=2) > 1
    if not is_repeated.any():
        return
    summed = run_agreement(judge.runs[is_repeated], panel.is_ordered)
    yield from bootstrapped(panel, judge.label, summed, np.nonzero(is_repeated)[0])
    for row in against_people(panel, judge.label, np.nonzero(is_valid)[0], judge.runs[is_valid]):
        yield replace(row, statistic=f"{row.statistic}_one_run")


def failures(dataset: Dataset, panel: Panel, judge: Judge, with_gap: bool) -> Iterator[Failures]:
    """A row for all replies and one for each system's, if any reply failed."""
    asked = judge.asked.sum(axis=(1, 2))
    failed = (judge.asked & np.isnan(judge.runs)).sum(axis=(1, 2))
    if not failed.any():
        return
    total = Failures(
        dimension=panel.dimension, metric=judge.label, replies=asked.sum(), failed=failed.sum()
    )
    gap, low, high = _rating_gap(panel, failed > 0) if with_gap else (nan, nan, nan)
    yield replace(total, rating_gap=gap, low=low, high=high)
    if panel.systems is not None and panel.rivals is None:
        names = dataset.candidates["system"].unique()
        for code in np.unique(panel.systems):
            own = panel.systems == code
            yield replace(
                total, system=names[code], replies=asked[own].sum(), failed=failed[own].sum()
            )


def _rating_gap(panel: Panel, failed: Bools) -> tuple[float, float, float]:
    """People's mean rating where a reply failed, less that of the rest, and its interval."""
    if not panel.is_ordered or failed.all():
        return nan, nan, nan
    terms = np.column_stack([failed, ~failed, failed * panel.means, ~failed * panel.means])
    summed = Summed(terms, lambda s: {"gap": ratio(s[2], s[0]) - ratio(s[3], s[1])})
    gap = panel.bootstrap(summed, np.arange(len(panel)))["gap"]
    # A few failed outputs show little of their own spread, so it is no less than everyone's.
    units = panel.sampling.take(failed).effective_clusters(panel.items[failed])
    spread = float(np.cov(panel.means, aweights=panel.weights, ddof=0)) ** 0.5
    point = PointEstimate(gap.estimate, max(gap.point.se, spread / units**0.5), units)
    low, high = interval(point, "unbounded", panel.options.confidence)
    return gap.estimate, low, high


def position_bias(panel: Panel, rows: Sequence[Statistic]) -> Finding | None:
    tested = of_each_judge(rows, "first_slot_share")
    biased = {row.metric: row.estimate for row in tested if row.p < 1 - panel.options.confidence}
    if not biased:
        return None
    return warning(
        "position_bias",
        f"The side shown first does not win half the time with {with_shares(biased, 'votes')}.",
    ).in_brief("one side is favoured: ask in both orders")


def order_matters(rows: Sequence[Statistic]) -> Finding | None:
    changed = _unsteady(rows, "order_consistency", "pairs")
    text = f"Exchanging the sides changes the vote of {changed}. Always ask in both orders."
    return (
        warning("order_matters", text).in_brief("order matters: ask in both orders")
        if changed
        else None
    )


def runs_differ(rows: Sequence[Statistic]) -> Finding | None:
    changed = _unsteady(rows, "stability", "runs")
    text = f"Repeated runs depart from the commonest answer for {changed}."
    return warning("runs_differ", text).in_brief("repeated runs differ") if changed else None


def _unsteady(rows: Sequence[Statistic], statistic: str, noun: str) -> str:
    """The judges and how often they change, or "" if every judge is steady."""
    own = of_each_judge(rows, statistic)
    unsteady = {row.metric: 1 - row.estimate for row in own if row.estimate < _STEADY}
    return with_shares(unsteady, noun) if unsteady else ""


def replies_failed(rows: Sequence[Failures]) -> Finding | None:
    totals: dict[str, Failures] = {}
    for row in rows:  # A judge's total comes first. A system's own name may be blank too.
        totals.setdefault(row.metric, row)
    if not totals:
        return None
    counts = [f"{row.metric} ({row.failed:,} of {row.replies:,})" for row in totals.values()]
    uneven = (
        f"People rate the outputs on which {row.metric} fails {abs(row.rating_gap):.2g} "
        f"{'lower' if row.rating_gap < 0 else 'higher'} than the rest."
        for row in totals.values()
        if row.low * row.high > 0
    )
    text = sentences(f"Some replies give no grade: {listed(counts)}.", *uneven)
    return warning("replies_failed", text).in_brief("some replies give no grade")


def section(view: View) -> list[Block]:
    failed = view.table(Failures).query("failed > 0")
    caption = "Replies that give no grade."
    if failed["rating_gap"].notna().any():
        caption += (
            " The gap is people's mean rating where a reply failed, less that of the other outputs."
        )
    columns: dict[str, Source] = {
        "Judge": "metric",
        "System": lambda row: Cell(row["system"] or "all"),
        "Replies": number("replies", count_text),
        "Failed": number("failed", count_text),
        "Gap in rating": number("rating_gap"),
        f"{view.confidence} interval": cells.interval(),
    }
    return [
        *statistics_table(view, TITLES, "Whether a judge answers, and agrees with itself."),
        *table_of(caption, failed, columns),
    ]

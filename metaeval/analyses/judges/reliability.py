"""Does a judge agree with itself, over repeated runs and over both orders? Does it answer?"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from metaeval.analyses.judges.agreement import Figures, against_people
from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.legacy import Row
from metaeval.arrays import Bools, Floats, ratio
from metaeval.stats.label_agreement import means, run_agreement
from metaeval.stats.sums import Figure, Summed, interval


def valid_share(panel: Panel, judge: Judge) -> Figures:
    is_valid = ~np.isnan(judge.runs[judge.asked])
    return panel.measure(means(valid_share=is_valid.astype(float)), np.nonzero(judge.asked)[0])


def stability(panel: Panel, judge: Judge) -> Figures:
    """With the agreement of a single run, under each statistic's name and `_one_run`."""
    is_valid = ~np.isnan(judge.runs) & judge.used[:, None, None]
    is_repeated = is_valid.sum(axis=2) > 1
    if not is_repeated.any():
        return {}
    summed = run_agreement(judge.runs[is_repeated], panel.is_ordered)
    one_run = against_people(panel, np.nonzero(is_valid)[0], judge.runs[is_valid])
    found = panel.measure(summed, np.nonzero(is_repeated)[0])
    return found | {f"{name}_one_run": figure for name, figure in one_run.items()}


def order_effects(panel: Panel, judge: Judge) -> Figures:
    """Where failed replies are kept, two of them are consistent, as LLMBar has it."""
    units = np.flatnonzero(judge.used & (judge.asked.any(axis=2).sum(axis=1) == 2))
    if not len(units):
        return {}
    listed, exchanged = judge.by_order[units].T
    same = (listed == exchanged) | (np.isnan(listed) & np.isnan(exchanged))
    found = panel.measure(means(order_consistency=same.astype(float)), units)
    for_first = np.nan_to_num(np.concatenate([listed, -exchanged]))
    decided, units = for_first[for_first != 0], np.tile(units, 2)[for_first != 0]
    found |= panel.measure(means(first_slot_share=(decided > 0).astype(float)), units)
    if len(units):
        found["first_slot_share"]["p"] = _sign_test(
            np.bincount(panel.items[units], decided).astype(float)
        )
    return found


def _sign_test(leans: Floats) -> float:
    ups, downs = int((leans > 0).sum()), int((leans < 0).sum())
    return min(1.0, 2 * float(special.bdtr(min(ups, downs), ups + downs, 0.5)))


def failures(panel: Panel, judge: Judge, system_names: Sequence[str]) -> Iterator[Row]:
    """A row for all replies and one for each system's, if any reply failed."""
    asked = judge.asked.sum(axis=(1, 2))
    failed = (judge.asked & np.isnan(judge.runs)).sum(axis=(1, 2))
    if not failed.any():
        return
    yield {"replies": asked.sum(), "failed": failed.sum(), **_rating_gap(panel, failed > 0)}
    if panel.systems is not None and panel.rivals is None:
        for system in np.unique(panel.systems):
            own = panel.systems == system
            counts = {"replies": asked[own].sum(), "failed": failed[own].sum()}
            yield {"system": system_names[system], **counts}


def _rating_gap(panel: Panel, failed: Bools) -> Row:
    """People's mean rating where a reply failed, less that of the other outputs."""
    if not panel.is_ordered or failed.all():
        return {}
    terms = np.column_stack([failed, ~failed, failed * panel.means, ~failed * panel.means])
    summed = Summed(terms, lambda s: {"gap": ratio(s[2], s[0]) - ratio(s[3], s[1])})
    gap = panel.bootstrap(summed, np.arange(len(panel)))["gap"]
    # A few failed outputs show little of their own spread, so it is no less than everyone's.
    items = len(np.unique(panel.items[failed]))
    se = max(gap.se, float(panel.means.std()) / items**0.5)
    low, high = interval(Figure(gap.estimate, se, items), "unbounded", panel.options.confidence)
    return {"rating_gap": gap.estimate, "low": low, "high": high}

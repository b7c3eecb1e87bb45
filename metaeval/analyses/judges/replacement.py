"""Can a judge replace a rater? It must pass the alternative annotator test and beat a constant."""

from collections.abc import Iterator, Sequence

import numpy as np

from metaeval.analyses.judges.agreement import first_of_each_rater
from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.legacy import Row
from metaeval.arrays import Bools, Floats
from metaeval.data.groups import occurrence
from metaeval.stats.alt_test import FEWEST_ROWS, AltTest
from metaeval.stats.sums import interval
from metaeval.stats.weights import generator
from metaeval.wording import judges as say

CONSTANT = "(constant)"
_PASSING_RATE = 0.5
_CONSTANTS_TRIED = 21


def replacement_rows(panel: Panel, judges: Sequence[Judge], shared: Bools) -> Iterator[Row]:
    """A row for each judge, and one for the commonest label on the `shared` units."""
    for judge in judges:
        test = _test_on(panel, judge.used)
        row = _outcome(panel, test, judge.values)
        if test.raters:
            row |= _against_constants(panel, test, judge.values)
            row["can_replace"] = row["passed"] and row["beats_constant"]
        yield {"metric": judge.label, "role": "judge", **row}
    row = _outcome(panel, _test_on(panel, shared), np.full(len(panel), panel.commonest))
    yield {"metric": CONSTANT, "role": "constant", "constant": panel.name(panel.commonest), **row}


def _test_on(panel: Panel, used: Bools) -> AltTest:
    raters = panel.raters
    if raters is None:
        # A place in a list is no person, and the list may be sorted. So ratings are dealt out.
        by_value = np.lexsort((panel.values, panel.units))
        order = by_value[generator(panel.options.seed, "raters").permutation(len(by_value))]
        raters = np.empty(len(order), np.int64)
        raters[order] = occurrence(panel.units[order])
    rows = np.flatnonzero(first_of_each_rater(panel) & used[panel.units])
    units = panel.units[rows]
    is_numeric = panel.is_ordered and len(panel.steps) != 2
    return AltTest(units, raters[rows], panel.values[rows], panel.items[units], is_numeric)


def _outcome(panel: Panel, test: AltTest, values: Floats) -> Row:
    margin = panel.options.replacement_margin
    if not test.raters:
        return {"margin": margin, "raters": 0, "note": say.no_rater_to_replace(FEWEST_ROWS)}
    found = test.outcome(test.losses(values[test.candidates]), margin)
    return {
        "winning_rate": found.winning_rate,
        "advantage": found.advantage,
        "margin": margin,
        "raters": test.raters,
        "passed": found.winning_rate >= _PASSING_RATE,
        "note": say.unvaried_raters(found.unvaried) if found.unvaried else "",
    }


def _against_constants(panel: Panel, test: AltTest, values: Floats) -> Row:
    """The lead over the constant that does best, which need not be the commonest label."""
    labels = panel.steps
    if not len(labels):
        labels = np.quantile(panel.values, np.linspace(0, 1, _CONSTANTS_TRIED), method="nearest")
    own = test.losses(values[test.candidates])
    leads = [test.lead(own, test.losses(np.full(len(own), label))) for label in labels]
    best = int(np.argmin([lead.estimate for lead in leads]))
    low, high = interval(leads[best], "unbounded", panel.options.confidence)
    return {
        "constant": panel.name(labels[best]),
        "lead": leads[best].estimate,
        "low": low,
        "high": high,
        "beats_constant": low > 0,
    }

"""What the verdict says of judges: whether one can replace a rater, and what to watch for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.legacy import Fact
from metaeval.stats.alt_test import FEWEST_ROWS
from metaeval.wording import judges as say
from metaeval.wording.note import Note

_Rows = Sequence[Mapping[str, Any]]
_NOTABLE_OFFSET = 0.05  # Of the scale's range: 0.2 points from 1 to 5.
_STEADY = 0.9  # Below this share, agreement with itself is worth a sentence.


def judge_facts(panel: Panel, judges: Sequence[Judge], tables: Mapping[str, _Rows]) -> list[Fact]:
    tested = [row for row in tables["replacement"] if row["role"] == "judge"]
    about = judges[0].label if len(judges) == 1 else ""
    failing = {judge.label for judge in judges if not judge.used.all()}
    faults = _to_watch(panel, judges, tables)
    return [
        Fact(panel.dimension, _answer(panel, tested, failing), "judge", about),
        *(Fact(panel.dimension, note, "judge_fault", about) for note in faults),
    ]


def _answer(panel: Panel, rows: _Rows, failing: set[str]) -> Note:
    tested = sorted((row for row in rows if row["raters"]), key=lambda row: -row["advantage"])
    if not tested:
        return say.replacement_unknown([row["metric"] for row in rows], FEWEST_ROWS)
    margin = panel.options.replacement_margin
    able = [row for row in tested if row["can_replace"]]
    passing = [row for row in tested if row["passed"]]
    best = (able or passing or tested)[0]
    raters, replaced = best["raters"], round(best["winning_rate"] * best["raters"])
    if able:
        names = [row["metric"] for row in able]
        others, skips = len(rows) - len(able), not failing.isdisjoint(names)
        return say.can_replace(names, replaced, raters, margin, others, skips)
    if passing:
        names = [row["metric"] for row in passing]
        return say.passes_like_a_constant(names, best["constant"], len(rows) - len(passing))
    return say.cannot_replace(best["metric"], len(tested), replaced, raters, margin)


def _to_watch(panel: Panel, judges: Sequence[Judge], tables: Mapping[str, _Rows]) -> Iterator[Note]:
    def figures(statistic: str, role: str = "judge") -> _Rows:
        return [r for r in tables["judges"] if (r["statistic"], r["role"]) == (statistic, role)]

    def estimates(rows: _Rows) -> list[tuple[str, float]]:
        return [(row["metric"], row["estimate"]) for row in rows]

    span = np.ptp(panel.steps if len(panel.steps) else panel.values)
    offsets = [
        row
        for row in figures("offset")
        if row["low"] * row["high"] > 0 and abs(row["estimate"]) >= _NOTABLE_OFFSET * span
    ]
    if offsets:
        yield say.offsets(estimates(offsets), panel.is_ordered and len(panel.steps) == 2)
    slots = figures("first_slot_share")
    alpha = (1 - panel.options.confidence) / max(len(slots), 1)
    if leaning := [row for row in slots if row["p"] < alpha]:
        yield say.position_bias(estimates(leaning))
    if fickle := [row for row in figures("order_consistency") if row["estimate"] < _STEADY]:
        yield say.order_matters(estimates(fickle))
    for constant in figures("accuracy", "constant"):
        if weak := [row for row in figures("accuracy") if row["estimate"] <= constant["estimate"]]:
            label = panel.name(panel.commonest)
            yield say.constant_is_as_accurate(estimates(weak), label, constant["estimate"])
    if unstable := [row for row in figures("stability") if row["estimate"] < _STEADY]:
        yield say.runs_differ(estimates(unstable))
    if failing := [row for row in tables["failures"] if "system" not in row]:
        counts = [(row["metric"], int(row["failed"]), int(row["replies"])) for row in failing]
        uneven = [row for row in failing if row.get("low", 0) * row.get("high", 0) > 0]
        yield say.replies_failed(counts, [(row["metric"], row["rating_gap"]) for row in uneven])
    lowest, highest = float(panel.values.min()), float(panel.values.max())
    for judge in judges if panel.is_ordered and not panel.is_stated else ():
        if beyond := int(((judge.values < lowest) | (judge.values > highest)).sum()):
            yield say.beyond_the_ratings(judge.label, beyond, lowest, highest)

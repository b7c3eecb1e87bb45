"""Each metric's agreement at every level and under every coefficient."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import Caveats
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.agreement.leaderboard import Correlation, Leaderboard
from metaeval.analyses.names import COEFFICIENTS, LEVEL_MEANINGS, LEVELS, RESAMPLED, VOTE_MEANING
from metaeval.analyses.options import AgreementOptions, Interval
from metaeval.analyses.view import View
from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, joined, method, notice, warning
from metaeval.prose import in_prose
from metaeval.render.cells import (
    UNDEFINED,
    Record,
    Source,
    count_text,
    fixed,
    interval,
    records,
    scoped_notes,
    table_of,
)
from metaeval.render.document import Block, Cell, Table
from metaeval.stats.estimates import Estimates, first_place
from metaeval.stats.intervals import fisher_interval
from metaeval.stats.names import CORRELATIONS, Coefficient

_MOST_METRICS = 30
_COUNTED = {"within_item": "Items", "within_system": "Systems", "system": "Systems"}
_NOT_SCORED = notice("not_scored", "The metric gives no rated candidate a score of its own.")
_HOLDS_FOR = {
    "items": "new {units} of the same kind, and not for new systems",
    "systems": "new systems of the same kind, rated on as many {units} as these",
    "both": "new systems and new {units} of the same kinds",
    "rows": "new rows only if rows are independent, which those that share an item are not",
}


def correlation_rows(
    estimation: Estimation,
    coefficient: Coefficient,
    found: Estimates | None,
    labels: Sequence[str],
    confidence: float,
    interval_method: Interval = "bootstrap",
    contenders: int = 1,
) -> list[Correlation]:
    """A row for each of `labels`, including those that the estimation could not measure.

    The adjusted intervals divide alpha among the `contenders` (Bonferroni). They all hold at once,
    and so for whichever metric is then chosen.
    """
    rows = {
        label: Correlation(
            dimension=estimation.dimension,
            metric=label,
            level=estimation.level,
            coefficient=coefficient,
            n=0,
            pool=estimation.pool,
            resample=estimation.plan.resample_at(estimation.level),
            note=estimation.refusal if label in estimation.metrics else _NOT_SCORED,
        )
        for label in labels
    }
    if found is None:
        return list(rows.values())
    caveats, se = Caveats(estimation), found.se
    by_fisher = (
        interval_method == "fisher" and coefficient in CORRELATIONS and not estimation.on_votes
    )
    ends = found.percentile_interval if interval_method == "percentile" else found.interval
    if by_fisher:
        n = classical_n(estimation, found)
        ends = partial(fisher_interval, coefficient, found.estimates, n)
    low, high = lowest, highest = ends(confidence)
    if contenders > 1:
        lowest, highest = ends(1 - (1 - confidence) / contenders)
    for at, label in enumerate(estimation.metrics):
        row = replace(rows[label], n=int(found.n[at]), chance=found.chance)
        if reason := caveats.undefined(found, at):
            rows[label] = replace(row, note=reason)
            continue
        withheld = no_bootstrap = caveats.no_interval(row.n, bool(np.isnan(se[at])))
        if by_fisher:
            too_few = notice("too_few_for_fisher", "Too few points for Fisher's interval.")
            withheld = too_few if np.isnan(low[at]) else None
        if not withheld and not high[at] > low[at]:
            withheld = notice("no_width", "This method gives an interval of no width here.")
        was_asked = estimation.plan.draws or by_fisher
        rows[label] = replace(
            row,
            estimate=float(found.estimates[at]),
            se=nan if no_bootstrap else float(se[at]),
            low=nan if withheld else float(low[at]),
            high=nan if withheld else float(high[at]),
            adjusted_low=nan if withheld else float(lowest[at]),
            adjusted_high=nan if withheld else float(highest[at]),
            note=joined(*caveats.remarks(found, at), withheld if was_asked else None),
        )
    return list(rows.values())


def classical_n(estimation: Estimation, found: Estimates) -> Ints:
    """The n that papers give Fisher and Williams: for a grouped level, the largest group's size."""
    groups = {"within_item": estimation.sample.items, "within_system": estimation.sample.systems}
    if (codes := groups.get(estimation.level)) is not None:
        return np.full(len(found.n), np.bincount(codes).max())
    return found.n


def with_places(
    rows: Sequence[Correlation], board: Leaderboard, draws: Mapping[str, Floats]
) -> Iterator[Correlation]:
    """Each row with its group, and with its share of the draws that it leads."""
    if not (rivals := board.comparable):
        yield from rows
        return
    leads = dict(zip(rivals, first_place(np.array([draws[m] for m in rivals])), strict=True))
    for row in rows:
        note = row.note
        if row.metric in board.order and row.metric not in leads:
            text = (
                f"It leaves out groups on which {board.order[0]} is defined, so it ranks below "
                "and cannot lead."
            )
            note = joined(note, notice("not_comparable", text))
        share = nan if isnan(row.se) else float(leads.get(row.metric, nan))
        yield replace(row, rank=board.groups.get(row.metric, nan), first_place=share, note=note)


def resampled(resample: str, unit: str) -> str:
    """What a bootstrap drew, in words. `unit` is "item" or "document"."""
    return RESAMPLED[resample].replace("item", unit)


def what_intervals_promise(
    rows: Iterable[Correlation], options: AgreementOptions, unit: str
) -> Iterator[Finding]:
    if options.interval == "fisher":
        yield warning(
            "fisher_intervals",
            "Correlations have Fisher's intervals, which take rows to be independent. Where rows "
            "share an item, they are too narrow.",
        )
        return
    levels: dict[str, dict[str, None]] = {}
    for row in rows:
        if not isnan(row.low):
            levels.setdefault(row.resample, {})[row.level] = None
    for resample, names in levels.items():
        where = in_prose(list(names)) + (" levels" if len(names) > 1 else " level")
        drawn = resampled(resample, unit)
        holds_for = _HOLDS_FOR[resample].format(units=f"{unit}s")
        yield method(
            "intervals_hold_for",
            f"Intervals at the {where} resample {drawn}, so they hold for {holds_for}.",
        )
    if options.test == "t" and "system" in levels.get("both", ()):
        yield method(
            "cautious_system_test",
            f"With both systems and {unit}s resampled, intervals and tests at the system level are "
            "cautious, and miss some real differences.",
        )


def levels_section(view: View) -> list[Block]:
    """Where there is more than the rankings show."""
    boards = view.leaderboards
    if len(boards.cells) == bool(boards.outputs) + bool(boards.systems):
        return []
    by_level = view.table(Correlation).groupby("level", sort=False)
    return [table for level, rows in by_level for table in _level_table(view, str(level), rows)]


def _level_table(view: View, level: str, rows: pd.DataFrame) -> list[Table]:
    by_key = {(row["metric"], row["coefficient"]): row for row in records(rows)}
    names = list(dict.fromkeys(name for _, name in by_key))
    boards = {name: view.leaderboards.at(level, name) for name in names}

    def cell(coefficient: str, row: Record) -> Cell:
        own = by_key.get((row["metric"], coefficient))
        if own is None or pd.isna(own["estimate"]):
            return Cell(UNDEFINED, math.nan)
        bounds = "" if pd.isna(own["low"]) else interval()(own).text
        leads = row["metric"] == boards[coefficient].leader
        return Cell(fixed(own["estimate"]), own["estimate"], leads, bounds)

    def size(row: Record) -> Cell:
        sizes = [own["n"] for name in names if (own := by_key.get((row["metric"], name)))]
        return Cell(" to ".join(map(count_text, sorted({min(sizes), max(sizes)}))), max(sizes))

    columns: dict[str, Source] = {"Metric": "metric"}
    for name, board in boards.items():
        chance = board.chance(board.order[0]) if board.order else 0
        header = COEFFICIENTS[name] + (f" (chance {fixed(chance, 2)})" if chance else "")
        columns[header] = partial(cell, name)
    over_votes = view.has_votes and level == "pooled"
    is_each = view.findings.record.options["pool"] == "each"
    rows_are = "Votes" if over_votes else "Ratings" if is_each else "Outputs"
    columns[_COUNTED.get(level, rows_are)] = size
    return table_of(
        (VOTE_MEANING if over_votes else LEVEL_MEANINGS[level])
        + f" Agreement with {view.judgments}"
        + ("" if over_votes else f" {LEVELS[level]}")
        + (f", with {view.confidence} intervals." if rows["low"].notna().any() else ".")
        + " Each column's leader is bold. correlations.csv has every metric.",
        view.best_few(rows.drop_duplicates("metric"), _MOST_METRICS),
        columns,
        level.replace("_", "-"),
        scoped_notes(rows),
    )

"""The table of metrics by study, as a paper prints it, as numbers, and as a heat map."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import PairTest, baselines_of
from metaeval.analyses.names import CORRECTIONS, TESTS
from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.columns import ColumnView, SuiteCell, column_views
from metaeval.analyses.suites.overall import SuiteMean
from metaeval.analyses.suites.studies import Skipped
from metaeval.analyses.view import View, judgment_in
from metaeval.prose import in_prose
from metaeval.render.cells import UNDEFINED, fixed
from metaeval.render.document import Cell, Figure, Table
from metaeval.render.figures import plots

_BELOW, _ABOVE = "†", "‡"


def paper_table(suite: ResultSet) -> Table:
    columns = column_views(suite)
    means = _means(suite, columns)
    totals = _totals(means, suite.record.options.get("focus"))
    rows = []
    for metric in _metrics(suite):
        row = [Cell(metric), *(_marked(each.cells.get(metric)) for each in columns)]
        overall = means.get(metric) or SuiteMean(metric=metric, studies=0)
        rows.append([*row, *(write(overall) for write in totals.values())])
    method = " ".join(
        _method(suite, columns, [c for row in rows for c in row[1 : len(columns) + 1]])
    )
    spans = [each.study if each.view.position else "" for each in columns]
    headers = [each.view.dimension if each.view.position else each.study for each in columns]
    return Table(
        f"{_agreement(columns)}, as {_by_kind(columns, lambda each: each.view.statistic)}.",
        ["Metric", *headers, *totals],
        rows,
        name="suite",
        notes=list(filter(None, [method, _unequal_sizes(columns)])),
        spans=["", *spans, *("" for _ in totals)] if any(spans) else (),
        bold="The best metric of each column is in bold.",
        totals=len(totals),
    )


def _totals(
    means: Mapping[str, SuiteMean], focus: str | None
) -> dict[str, Callable[[SuiteMean], Cell]]:
    """The last columns, by heading."""

    def mean(row: SuiteMean) -> Cell:
        ends = "" if isnan(row.low) else f"[{fixed(row.low)}, {fixed(row.high)}]"
        return replace(_marked(row), detail=ends)

    def record(row: SuiteMean) -> Cell:
        if row.wins is None or row.losses is None:
            return Cell("", nan)
        return Cell(f"{row.wins}–{row.losses}", row.wins - row.losses)

    if not means:
        return {}
    totals = {"Mean": mean, "Mean rank": lambda row: Cell(fixed(row.mean_rank, 1), row.mean_rank)}
    if any(row.wins is not None for row in means.values()):
        versus = focus or next(metric for metric, row in means.items() if row.best)
        totals[f"Won–lost against {versus}"] = record
    return totals


def _unequal_sizes(columns: Sequence[ColumnView]) -> str:
    fewer = [f"{c.heading}: {c.view.unequal_sizes}" for c in columns if c.view.unequal_sizes]
    return f"Some metrics rest on less data. {'; '.join(fewer)}." if fewer else ""


def wide_frame(suite: ResultSet) -> pd.DataFrame:
    """The paper's table as numbers."""
    estimates = {
        each.heading: {metric: cell.estimate for metric, cell in each.cells.items()}
        for each in column_views(suite)
    }
    means = View(suite).table(SuiteMean).set_index("metric")[["mean", "mean_rank"]]
    table = pd.concat([pd.DataFrame(estimates), means], axis=1).reindex(_metrics(suite))
    return table.rename_axis("metric").reset_index(allow_duplicates=True)


def heat_map(suite: ResultSet) -> list[Figure]:
    columns = column_views(suite)
    # An accuracy's chance is not 0, so each column is shaded by its distance from its own.
    chances = [each.chance for each in columns]
    if _means(suite, columns):
        chances.append(float(np.average(chances, weights=[each.weight for each in columns])))
    grid = wide_frame(suite).iloc[:, 1 : len(chances) + 1].set_axis(_metrics(suite))
    if grid.isna().all(axis=None):
        return []
    reach = float(np.nanmax(np.abs((grid - chances).to_numpy())))
    figure = Figure(
        "suite",
        f"{_agreement(columns)}. Blue is above what chance would give, and red below.",
        "Heat map of each metric's agreement in each study.",
        partial(plots.heat_map, grid - chances, grid.map(partial(fixed, digits=2)), -reach, reach),
    )
    return [figure]


def _metrics(suite: ResultSet) -> list[str]:
    """Best first, and then those with gaps."""
    tables = (View(suite).table(kind) for kind in (SuiteMean, SuiteCell, Skipped))
    return list(dict.fromkeys(metric for table in tables for metric in table["metric"] if metric))


def _means(suite: ResultSet, columns: Sequence[ColumnView]) -> dict[str, SuiteMean]:
    """By metric. None are shown of a single column, or where only the baseline has one."""
    rows = View(suite).rows(SuiteMean)
    is_shown = len(columns) > 1 and any(row.best for row in rows)
    return {row.metric: row for row in rows} if is_shown else {}


def _marked(row: SuiteCell | SuiteMean | None) -> Cell:
    if row is None or isnan(value := row.mean if isinstance(row, SuiteMean) else row.estimate):
        return Cell(UNDEFINED, nan)
    mark = (_ABOVE if row.difference > 0 else _BELOW) if row.significant else ""
    return Cell(fixed(value), value, strong=row.best, mark=mark)


def _agreement(columns: Sequence[ColumnView]) -> str:
    return f"Agreement with the {judgment_in(*(each.view.findings for each in columns))}s"


def _named(some: Sequence[ColumnView], columns: Sequence[ColumnView]) -> list[str]:
    """A study's name stands for all its columns."""
    counts, sizes = (Counter(each.study for each in own) for own in (some, columns))
    names = (c.study if counts[c.study] == sizes[c.study] else c.heading for c in some)
    return list(dict.fromkeys(names))


def _by_kind(columns: Sequence[ColumnView], kind: Callable[[ColumnView], str]) -> str:
    """Return "items", or where the columns differ "items (a, b) and documents (c)"."""
    by_kind: dict[str, list[ColumnView]] = {}
    for each in columns:
        by_kind.setdefault(kind(each), []).append(each)
    if len(by_kind) == 1:
        return next(iter(by_kind))
    return in_prose(
        [f"{name} ({', '.join(_named(own, columns))})" for name, own in by_kind.items() if name]
    )


def _method(suite: ResultSet, columns: Sequence[ColumnView], cells: list[Cell]) -> Iterator[str]:
    options = suite.record.options
    if baselines := sorted(baselines_of(suite.record.signatures)):
        yield f"{in_prose(baselines)} counts words, as a baseline, and is never taken as the best."
    if shorter := [c for c in columns if any(cell.prefers_shorter for cell in c.cells.values())]:
        where = in_prose(_named(shorter, columns))
        yield f"It prefers the shorter output in {where}, where that does better."
    if any(each.resampled for each in columns):
        yield f"The bootstrap resampled {_by_kind(columns, lambda each: each.resampled)}."
    if any(not isnan(cell.p_adjusted) for each in columns for cell in each.cells.values()):
        if focus := options.get("focus"):
            marks = f"{_BELOW} and {_ABOVE} mark a metric significantly below and above {focus}"
        else:
            marks = f"{_BELOW} marks a metric significantly below the best"
            if any(cell.mark == _ABOVE for cell in cells):
                marks += f", and {_ABOVE} one above it"
        yield (
            f"{marks} (p < {1 - options['confidence']:.3g}, by {_tests(columns)}, adjusted by "
            f"{CORRECTIONS[options['correction']]} over "
            f"{f'the comparisons with {focus}' if focus else 'all pairs'} in the column)."
        )
    if means := _means(suite, columns):
        is_mixed = len({each.view.headline for each in columns}) > 1
        mixing = ", and mixes unlike coefficients" if is_mixed else ""
        is_even = len({each.weight for each in columns if each.weight}) == 1
        yield f"The mean weighs the {'columns' if is_even else 'studies'} equally{mixing}."
        if any(not isnan(row.low) for row in means.values()):
            yield (
                f"Its {View(suite).confidence} interval and its test allow for what columns share, "
                "and not for new tasks."
            )
        if any(row.wins is not None for row in means.values()):
            yield (
                "The best one's interval allows for its having been chosen. Won–lost counts the "
                "columns with a significant difference."
            )
    if any(cell.text == UNDEFINED for cell in cells):
        yield "A dash marks a metric that was not run there, or is undefined."


def _tests(columns: Sequence[ColumnView]) -> str:
    used: dict[str, set[int]] = {}
    for each in columns:
        for test in each.view.at_headline(PairTest).dropna(subset="p")["test"].unique():
            used.setdefault(TESTS[test], set()).add(each.view.findings.record.options["draws"])
    draws = sorted(set[int]().union(*used.values()))
    return f"{in_prose(list(used), 'or')}, with {in_prose([f'{n:,}' for n in draws], 'or')} draws"

"""Agreement at each value of a swept option."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from metaeval.analyses.sweeps.measure import (
    NEGLIGIBLE_LOSS,
    REFERENCES,
    SweepPoint,
    needed_text,
    references_needed,
)
from metaeval.analyses.view import View, across
from metaeval.render.cells import Record, Source, number, records, table_of
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots

_MOST_METRICS = 10
_MOST_PANELS = 6


def sweeps(views: list[View], suffix: str = "") -> list[Block]:
    """suffix: for the names of figures, where a page shows the sweeps of several studies."""
    points = {
        v: v.best_few(v.at_headline(SweepPoint).dropna(subset="estimate"), _MOST_METRICS)
        for v in views
    }
    options = dict.fromkeys(option for rows in points.values() for option in rows["option"])
    blocks: list[Block] = []
    for at, option in enumerate(options):
        name = f"sweep-{'-'.join(re.findall('[a-z]+', option))}" if at else "sweep"
        axis = "references for each item" if option == REFERENCES else option
        own = {view: rows[rows["option"] == option] for view, rows in points.items()}
        own = {view: rows for view, rows in own.items() if len(rows)}
        each = [_figure(v.name(name) + suffix, axis, v, rows) for v, rows in own.items()]
        if views[1:]:
            panels = [rows.assign(panel=view.dimension) for view, rows in own.items()]
            joint = _figure(name, axis, views[0], pd.concat(panels[:_MOST_PANELS]))
            each = [joint, *(replace(figure, in_report=False) for figure in each)]
        blocks += [*each, *across(list(own), partial(_table, own, axis, "" if suffix else name))]
    return blocks


def _figure(name: str, axis: str, view: View, rows: pd.DataFrame) -> Figure:
    return Figure(
        name,
        f"Agreement by {axis}. A band is the {view.confidence} interval.",
        f"Curves of each metric's agreement, by {axis}.",
        partial(plots.lines, rows, "value", axis, view.statistic),
    )


def _table(points: Mapping[View, pd.DataFrame], axis: str, name: str, view: View) -> list[Block]:
    rows, caption = points[view], f"Agreement with {view.judgments}, by {axis}: {view.statistic}."
    estimates = {(row["metric"], row["value"]): row["estimate"] for row in records(rows)}

    def cell(value: str, row: Record) -> Cell:
        return number("estimate")({"estimate": estimates.get((row["metric"], value))})

    metrics = rows.drop_duplicates("metric")[["metric"]]
    columns: list[tuple[str, Source]] = [("Metric", "metric")]
    columns += [(value, partial(cell, value)) for value in rows["value"].unique()]
    notes = []
    if rows["option"].iloc[0] == REFERENCES:
        metrics = metrics.join(references_needed(rows), on="metric")
        columns += [
            ("Needs", number("enough", needed_text)),
            ("To be sure", number("sure", needed_text)),
        ]
        notes.append(
            f"A metric needs the fewest references, of those tried, with which it stays within "
            f"{NEGLIGIBLE_LOSS} of its agreement with the most. To be sure, the {view.confidence} "
            "interval of that loss must stay within it too. While a curve is still rising, no "
            "number that was tried is enough."
        )
    return [*table_of(caption, metrics, columns, name, notes)]

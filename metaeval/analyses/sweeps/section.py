"""Agreement at each value of a swept option."""

import re
from functools import partial

import pandas as pd

from metaeval.analyses.sweeps.measure import (
    NEGLIGIBLE_LOSS,
    REFERENCES,
    SweepPoint,
    needed_text,
    references_needed,
)
from metaeval.analyses.view import View
from metaeval.render.cells import Record, Source, number, records, table_of
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots


def sweeps(view: View, suffix: str = "") -> list[Block]:
    """suffix: for the names of figures, where a page shows the sweeps of several studies."""
    blocks: list[Block] = []
    parts = view.at_headline(SweepPoint).dropna(subset="estimate").groupby("option", sort=False)
    for at, (option, rows) in enumerate(parts, 1):
        name = view.name(
            "sweep" if at == 1 else f"sweep-{'-'.join(re.findall('[a-z]+', str(option)))}"
        )
        rows = view.best_first(rows)
        axis = "references for each item" if option == REFERENCES else str(option)
        caption = f"Agreement with {view.dimension}, by {axis}: {view.statistic}."
        figure = Figure(
            name + suffix,
            f"Agreement by {axis}. A band is the {view.confidence} interval.",
            f"Curves of each metric's agreement, by {axis}.",
            partial(plots.lines, rows, "value", axis, view.statistic),
        )
        blocks += [figure, *_table(view, rows, caption, "" if suffix else name)]
    return blocks


def _table(view: View, rows: pd.DataFrame, caption: str, name: str) -> list[Block]:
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

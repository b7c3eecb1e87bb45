"""What to do next: more ratings, the gap that can be trusted, and combined metrics."""

import math
from functools import partial

import pandas as pd

from metaeval.analyses.names import LEVELS
from metaeval.analyses.view import View
from metaeval.render.cells import (
    Row,
    Source,
    count_text,
    interval,
    number,
    percent_text,
    records,
    significant,
    table_of,
    yes_or_no,
)
from metaeval.render.document import Block, Cell, Table


def planning(view: View) -> list[Block]:
    plans = table_of(
        "How many newly judged items would separate the two leaders, with a chance of 80%. Their "
        "true difference may be smaller than the one measured, and the plan allows for that.",
        view.table("plans"),
        {
            "Leader": "metric_a",
            "Runner-up": "metric_b",
            "Difference": number("difference"),
            "Items now": number("items", count_text),
            "Items needed": number("items_needed", count_text),
            "If the difference holds": number("items_if_gap_holds", count_text),
            "If it is as large as its interval allows": number("fewest_needed", count_text),
        },
    )
    combinations = table_of(
        "Does a weighted sum of metrics beat the best single one, on items it was not fitted to?",
        view.table("combinations"),
        {
            "Combination": "combination",
            "Agreement": number("estimate"),
            "Best single metric": "best_metric",
            "Gain": number("difference"),
            f"{view.confidence} interval": interval(),
            "Clearly better?": yes_or_no("better"),
        },
    )
    return [*plans, *_gaps(view), *combinations]


def _gaps(view: View) -> list[Table]:
    rows = view.best_first(view.table("gaps"))
    if rows.empty:
        return []
    by_key = {(row["metric"], row["agreement"]): row for row in records(rows)}

    def cell(agreement: float, row: Row) -> Cell:
        found = by_key[row["metric"], agreement]
        if pd.isna(found["gap"]):
            return Cell("not reached", math.nan)
        pairs = f"({percent_text(found['share_of_pairs'])} of pairs)"
        return Cell(significant(found["gap"]), found["gap"], detail=pairs)

    columns: dict[str, Source] = {"Metric": "metric"}
    for agreement in rows["agreement"].unique():
        columns[f"Gap to be right {percent_text(agreement)} of the time"] = partial(cell, agreement)
    caption = (
        "When can you trust that the better of two scores marks the better output? The gap that it "
        f"takes, {LEVELS[rows['level'].iloc[0]]}, and how many pairs are that far apart."
    )
    return table_of(caption, rows.drop_duplicates("metric"), columns, notes=[])

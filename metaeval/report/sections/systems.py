"""How each metric ranks the systems, and which pairs it gets the wrong way round."""

import math
from functools import partial

import pandas as pd

from metaeval.report.cells import (
    UNDEFINED,
    Line,
    Source,
    count_text,
    decimals_for,
    number,
    p_text,
    significant,
    table_of,
)
from metaeval.report.document import Block, Cell, Figure
from metaeval.report.figures import plots
from metaeval.report.view import View

_MOST_SYSTEMS = 100
_MOST_REVERSALS = 12


def systems(view: View) -> list[Block]:
    lines = view.table("systems")
    if lines.empty or lines["system"].nunique() < 2:
        return []
    lines = lines.assign(rating=lines["pooled_rating"])
    listed = lines.drop_duplicates("system").sort_values("rating_rank", kind="stable")
    numbers = {system: place for place, system in enumerate(listed["system"], 1)}
    lines = lines.assign(number=lines["system"].map(numbers))
    lines = lines[lines["number"] <= _MOST_SYSTEMS]
    metrics = view.metrics_in(lines.dropna(subset=["rating", "score"]))
    by_key = {(line["system"], line["metric"]): line for line in lines.to_dict("records")}

    writers = {metric: decimals_for(own["score"]) for metric, own in lines.groupby("metric")}

    def score_cell(metric: str, row: Line) -> Cell:
        line = by_key.get((row["system"], metric))
        if line is None or pd.isna(line["score"]):
            return Cell(UNDEFINED, math.nan)
        score, rank = line["score"], line["score_rank"]
        return Cell(writers[metric](score), score, rank == 1, f"({rank:g})")

    rating = decimals_for(listed["rating"])
    columns: list[tuple[str, Source]] = [
        ("No.", lambda line: Cell(str(numbers[line["system"]]), numbers[line["system"]])),
        ("System", "system"),
        ("Rating", number("rating", rating, lambda line: line["rating_rank"] == 1)),
        *((metric, partial(score_cell, metric)) for metric in metrics),
        ("Outputs", number("n", count_text)),
    ]
    caption = "Systems from best to worst rated, with each metric's score and (rank)."
    if view.findings.record.options["pool"] == "z":
        caption += " Ratings, here and below, are standardised per rater."
    if len(listed) > _MOST_SYSTEMS:
        caption += f" These are the first {_MOST_SYSTEMS}: systems.csv has all."
    blocks: list[Block] = [
        *table_of(caption, listed.head(_MOST_SYSTEMS), columns, view.name("systems"))
    ]
    if metrics:
        blocks.append(
            Figure(
                view.name("systems"),
                "Each system's score against its rating. Numbers are those of the table.",
                "Scatter plots of the systems' scores against their ratings, one for each metric.",
                partial(plots.system_scatter, lines, metrics),
            )
        )
    return [*blocks, *_reversals(view)]


def _reversals(view: View) -> list[Block]:
    lines = view.table("reversals")
    if lines.empty:
        return []
    clearest = lines.assign(size=-lines["rating_gap"].abs()).sort_values(["p_adjusted", "size"])
    caption = "Pairs of systems that a metric ranks the wrong way round, the clearest first."
    if len(lines) > _MOST_REVERSALS:
        caption += f" reversals.csv lists {len(lines):,}."
    columns: dict[str, Source] = {
        "Metric": "metric",
        "Rated better": "better",
        "Scored better": "worse",
        "Rating gap": number(
            "rating_gap", decimals_for(lines["rating_gap"]), lambda line: line["flagged"]
        ),
        "Score gap": number("score_gap", significant),
        "Adjusted p": number("p_adjusted", p_text),
    }
    return [*table_of(caption, clearest.head(_MOST_REVERSALS), columns)]

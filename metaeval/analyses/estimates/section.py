"""Each system's estimated human score, and the gaps between systems."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from metaeval.analyses import summary
from metaeval.analyses.analysis import Page
from metaeval.analyses.judges.tables import EstimateGapsRow, EstimatesRow
from metaeval.analyses.record import ResultSet
from metaeval.analyses.verdict import section as answers
from metaeval.analyses.view import View, dimension_views
from metaeval.prose import counted
from metaeval.render.cells import (
    Source,
    count_text,
    decimals_for,
    interval,
    number,
    p_text,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Paragraph, Section, Table
from metaeval.render.figures import plots

_METHOD = (
    "Each estimate is the mean of the rated outputs, moved by the slope of rating on score times "
    "the gap between the mean score of all outputs and that of the rated ones: the regression "
    "estimator, or PPI++. The slope is fitted for each system and held at 0 or above. The outputs "
    "of one item are one unit, and an output without a score gets its system's mean score."
)


def opening(findings: ResultSet) -> list[Block]:
    data, views = findings.record.data, dimension_views(findings, "estimates")
    size = f"{counted(data.candidates, 'output')} for {counted(data.items, 'item')}"
    whose = (
        "model-labelled ratings, which say nothing of people" if data.model_labelled else "ratings"
    )
    about = Paragraph(f"{size}, with {data.ratings:,} {whose}.", "aside")
    results = (block for view in views for block in _main(view))
    return [about, *answers.answers(views), *summary.warnings(findings), *results]


def later_sections(findings: ResultSet) -> Iterator[Section]:
    for view in dimension_views(findings, "estimates"):
        yield Section(view.heading("Gaps between systems"), _gaps(view))
        yield Section(view.heading("With other metrics"), _other_metrics(view), folded=True)
        yield Section(view.heading("All findings"), answers.findings(view), folded=True)
    yield Section("How the estimates are made", [Paragraph(_METHOD)], folded=True)


def _main(view: View) -> list[Block]:
    """With the first metric, of which the verdict speaks."""
    rows = _of_first_metric(view, "estimates")
    if rows.empty:
        return []
    metric = rows["metric"].iloc[0]
    is_low_good = view.dimension in view.findings.record.data.lower_is_better
    rows = rows.sort_values("estimate", ascending=is_low_good, kind="stable")
    drawn = rows.dropna(subset="low")
    alone = drawn.assign(
        estimate=drawn["ratings_only"], low=drawn["ratings_low"], high=drawn["ratings_high"]
    )
    panels = pd.concat([drawn.assign(panel=f"with {metric}"), alone.assign(panel="ratings alone")])
    table = panels.assign(metric=panels["system"].replace("", "all outputs"))
    table["role"] = table["panel"].map({"ratings alone": plots.BEHIND}).fillna(plots.LEADING)
    figure = Figure(
        view.name("estimates"),
        f"Each system's mean of {view.judgments}, with {view.confidence} intervals.",
        "An estimate and its interval for each system.",
        partial(plots.intervals, table, view.of_ratings("mean rating"), None),
    )
    caption = (
        f"The mean of {view.judgments}, estimated with {metric}. “Worth” is how many rated outputs "
        "would be as precise without it."
    )
    return [*([figure] if len(drawn) else []), *_table(view, rows, caption, view.name("estimates"))]


def _gaps(view: View) -> list[Block]:
    rows = _of_first_metric(view, "estimate_gaps")
    write = _writer(view)
    columns: dict[str, Source] = {
        "First system": "system_a",
        "Second system": "system_b",
        "First less second": number(
            "difference", write, lambda row: row["p_adjusted"] < view.alpha
        ),
        f"{view.confidence} interval": interval(write),
        "Corrected p": number("p_adjusted", p_text),
    }
    caption = (
        "The gap in mean rating for each pair of systems. Bold gaps are clear after Holm's "
        "correction over the pairs; the intervals are not corrected. Where the same items were "
        "rated, a gap is estimated item by item, and so is not quite the gap of the estimates."
    )
    return [*table_of(caption, rows, columns, view.name("estimate-gaps"))]


def _other_metrics(view: View) -> list[Block]:
    groups = list(view.table("estimates").groupby("metric", sort=False))[1:]
    return [table for metric, rows in groups for table in _table(view, rows, f"With {metric}.")]


def _of_first_metric(view: View, name: str) -> pd.DataFrame:
    rows, metrics = view.table(name), view.table("estimates")["metric"]
    return rows[rows["metric"].isin(metrics.iloc[:1])]


def _writer(view: View) -> Callable[[float], str]:
    return decimals_for(view.table("estimates")["estimate"])


def _table(view: View, rows: pd.DataFrame, caption: str, name: str = "") -> list[Table]:
    write, width = _writer(view), view.findings.record.options["width"]
    columns: dict[str, Source] = {
        "System": "system",
        "Estimate": number("estimate", write),
        f"{view.confidence} interval": interval(write),
        "Ratings alone": number("ratings_only", write),
        "Rated": number("rated", count_text),
        "Scored": number("scored", count_text),
        "Worth": number("effective_ratings", count_text),
        f"More for a width of {width:g}" if width else "More to halve it": lambda row: Cell(
            "out of reach"
            if row["more_ratings"] == float("inf")
            else count_text(row["more_ratings"]),
            row["more_ratings"],
        ),
    }
    return table_of(caption, rows, columns, name)


ESTIMATES = Page([EstimatesRow, EstimateGapsRow], opening, later_sections)

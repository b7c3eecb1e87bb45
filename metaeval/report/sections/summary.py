"""The first screen: what was studied, the verdict and the ranking. Draws nothing."""

from functools import partial

import pandas as pd

from metaeval.analysis.findings import Findings
from metaeval.errors import counted
from metaeval.report.cells import (
    Line,
    Source,
    count_text,
    interval,
    number,
    percent_text,
    scoped_notes,
    table_of,
)
from metaeval.report.document import Block, Bullets, Cell, Paragraph, Section, Table
from metaeval.report.names import COEFFICIENTS
from metaeval.report.view import View

_MOST_OTHER_COEFFICIENTS = 2
_MOST_MAIN_FAULTS = 3
_MINOR_TOPICS = ("winners", "planning", "caveat")


def about_the_data(findings: Findings) -> list[Block]:
    data = findings.record.data
    sizes = {
        "output": data.candidates,
        "item": data.items,
        "system": data.systems,
        "rating": data.ratings,
        "vote": data.votes,
    }
    facts = ", ".join(counted(size, noun) for noun, size in sizes.items() if size)
    blocks: list[Block] = [Paragraph(f"{facts}.", "aside")]
    if "probes" in findings.tables:
        blocks.append(Paragraph("These are synthetic checks, not human judgment.", "warning"))
    elif data.model_labelled:
        warning = "These ratings are model-labelled. They are no evidence about what people think."
        blocks.append(Paragraph(warning, "warning"))
    return blocks


def sentences(view: View) -> tuple[list[str], list[str]]:
    """The verdict's main sentences, and the rest, which would crowd the first screen."""
    lines = view.table("verdict")
    if lines.empty:
        return [], []
    fault = lines["topic"] == "fault"
    minor = lines["topic"].isin(_MINOR_TOPICS) | (fault & (fault.cumsum() > _MOST_MAIN_FAULTS))
    return list(lines["text"][~minor]), list(lines["text"][minor])


def verdict(view: View) -> list[Block]:
    main, rest = sentences(view)
    blocks: list[Block] = [Paragraph(line, "lead") for line in main[:1]]
    if main[1:]:
        blocks.append(Bullets(main[1:]))
    if rest:
        blocks.append(Section(f"More findings ({len(rest)})", [Bullets(rest)], folded=True))
    return blocks


def ranking_table(view: View) -> list[Table]:
    level, headline = view.headline
    correlations = view.table("correlations")
    at_level = correlations[correlations["level"] == level]
    lines = view.ranking
    columns: dict[str, Source] = {
        "Group": number("rank", count_text),
        "Metric": "metric",
        COEFFICIENTS[headline]: number("estimate", strong=lambda line: line["rank"] == 1),
        f"{view.confidence} interval": interval(),
        "Chance": number("chance"),
        "First": number("first_place", percent_text),
    }
    others = [name for name in at_level["coefficient"].unique() if name != headline]
    for other in others[:_MOST_OTHER_COEFFICIENTS]:
        estimates = at_level[at_level["coefficient"] == other].set_index("metric")["estimate"]
        lines = lines.assign(**{other: lines["metric"].map(estimates)})
        columns[COEFFICIENTS[other]] = number(other)
    caption = f"Agreement with {view.dimension}: {view.statistic}."
    return table_of(caption, lines, columns, view.name("ranking"), scoped_notes(lines))


def ranking_legend(view: View) -> list[Paragraph]:
    meanings = {
        "rank": "Group 1 leads; a new group starts where a metric is clearly beaten by one above.",
        "first_place": "First is the share of bootstrap draws in which a metric comes first.",
    }
    text = " ".join(meanings[column] for column in meanings if view.ranking[column].notna().any())
    return [Paragraph(text, "aside")] if text else []


def overview(views: list[View]) -> list[Block]:
    """Several dimensions at a glance."""
    leads = {view.dimension: lines[0] for view in views if (lines := sentences(view)[0])}
    rankings = pd.concat([view.ranking for view in views])
    order = rankings.groupby("metric", sort=False)["estimate"].mean().sort_values(ascending=False)
    statistics = dict.fromkeys(view.statistic for view in views)

    def cell(ranking: Line, row: Line) -> Cell:
        line = ranking.get(row["metric"], {"estimate": None, "rank": None})
        return number("estimate", strong=lambda line: line["rank"] == 1)(line)

    columns: list[tuple[str, Source]] = [("Metric", "metric")]
    for view in views:
        header = f"{view.dimension} ({view.statistic})" if len(statistics) > 1 else view.dimension
        columns.append((header, partial(cell, view.ranking.set_index("metric").to_dict("index"))))
    caption = (
        f"{next(iter(statistics)) if len(statistics) == 1 else 'Agreement'}, with each dimension's "
        "leading group in bold."
    )
    table = table_of(caption, order.reset_index(), columns, "overview")
    return [*([Bullets(list(leads.values()), list(leads))] if leads else []), *table]


def probe_table(view: View) -> list[Table]:
    lines = view.table("probes")
    shares = lines.set_index(["probe", "metric"])["share"].to_dict()

    def cell(metric: str, row: Line) -> Cell:
        return number("share", percent_text)({"share": shares.get((row["probe"], metric))})

    columns: list[tuple[str, Source]] = [("Change", "probe"), ("Expected", "expectation")]
    columns += [(metric, partial(cell, metric)) for metric in lines["metric"].unique()]
    caption = "How often each metric moves the right way on a synthetic change."
    return table_of(caption, lines.drop_duplicates("probe"), columns, "probes", [])

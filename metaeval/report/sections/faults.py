"""Where a metric fails: slices of the data, and biases."""

from functools import partial

import numpy as np
import pandas as pd

from metaeval.errors import counted
from metaeval.report.cells import (
    count_text,
    fixed,
    interval,
    number,
    p_text,
    table_of,
    yes_or_no,
)
from metaeval.report.document import Block, Figure, Paragraph
from metaeval.report.figures import plots
from metaeval.report.view import View

_MOST_SLICES = 60
_MOST_LINES = 15


def slices(view: View) -> list[Block]:
    lines = view.table("slices")
    if lines.empty or lines["estimate"].isna().all():
        return []
    statistic = view.statistic_at(*lines.iloc[0][["level", "coefficient"]])
    flagged = lines[lines["flagged"]].sort_values("difference")
    keys = lines.dropna(subset="estimate")[["by", "slice"]].drop_duplicates()
    caption = f"{statistic}, in each slice. Starred: flagged. Blank: undefined."
    if len(keys) > _MOST_SLICES:
        caption += f" slices.csv has all {len(keys):,} slices; flagged ones are shown first."
        keys = pd.concat([flagged[["by", "slice"]], keys]).drop_duplicates().head(_MOST_SLICES)
    star = np.where(lines["flagged"], "*", "")
    cells = lines.assign(text=lines["estimate"].map(partial(fixed, digits=2)) + star)
    metrics = view.metrics_in(lines.dropna(subset="estimate"))
    values, texts = [
        cells.pivot(index=["by", "slice"], columns="metric", values=column)
        .reindex(index=list(keys.itertuples(index=False, name=None)), columns=metrics)
        .set_axis(keys["by"] + ": " + keys["slice"])
        for column in ("estimate", "text")
    ]
    if lines["p_adjusted"].isna().all():
        finding = "No slice could be tested, so none is flagged."
    elif flagged.empty:
        finding = "No metric was found to do clearly worse in one slice than elsewhere."
    else:
        finding = (
            f"In {counted(len(flagged), 'case')}, a metric does clearly worse in a slice than "
            "elsewhere, after correction for the number of tests."
        )
    return [
        Paragraph(
            f"{finding} A slice whose ratings vary little, such as a rating band, lowers any "
            "correlation, and is not flagged for that."
        ),
        *table_of(
            "Flagged slices, the worst first. slices.csv has every slice with its interval.",
            flagged.head(_MOST_LINES),
            {
                "Metric": "metric",
                "By": "by",
                "Slice": "slice",
                "n": number("n", count_text),
                "Agreement": number("estimate"),
                f"{view.confidence} interval": interval(),
                "Elsewhere": number("rest"),
                "Adjusted p": number("p_adjusted", p_text),
            },
        ),
        Figure(
            view.name("slices"),
            caption,
            "Heat map of each metric's agreement with the ratings in each slice of the data.",
            partial(plots.heat_map, values, texts, -1, 1),
        ),
    ]


def biases(view: View) -> list[Block]:
    lines = view.table("biases")
    if lines.empty or lines["effect"].isna().all():
        return []
    points = partial(fixed, digits=1)
    effect = {
        "Effect": number("effect", points, lambda line: line["flagged"]),
        f"{view.confidence} interval": interval(write=points),
        "Adjusted p": number("p_adjusted", p_text),
    }
    by_length = lines[lines["factor"] == "length"]
    by_system = lines[(lines["factor"] == "system") & lines["flagged"]]
    largest = by_system.sort_values("effect", key=abs, ascending=False).head(_MOST_LINES)
    noise = (
        "The effects are corrected for noise in the ratings."
        if lines["corrected"].any()
        else "Noise in the ratings could not be corrected for, so an effect may be true quality "
        "that the ratings caught only in part."
    )
    blocks: list[Block] = [
        Paragraph(
            "An effect is how far a metric moves outputs up or down its own ranking, in percentile "
            f"points, beyond what their ratings explain. {noise}"
        ),
        *table_of(
            f"The effect of having {by_length['longer_by'].max():.0%} more words, which is one "
            "standard deviation of log length among the outputs that are compared.",
            view.best_first(by_length),
            {"Metric": "metric", **effect, "Flagged": yes_or_no("flagged")},
        ),
        *table_of(
            "Systems that a metric favours (above 0) or penalises, the largest effects first. "
            "biases.csv has all.",
            largest,
            {"Metric": "metric", "System": "term", **effect},
        ),
    ]
    if by_system.empty and lines[lines["factor"] == "system"]["p_adjusted"].notna().any():
        blocks.append(Paragraph("No metric was found to favour or penalise a system."))
    return blocks

"""Where a metric fails: slices of the data, and biases."""

from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.groupings import LENGTH
from metaeval.analyses.view import View
from metaeval.prose import counted
from metaeval.render.cells import (
    Row,
    Source,
    count_text,
    finding,
    fixed,
    interval,
    number,
    p_text,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Paragraph
from metaeval.render.figures import plots
from metaeval.stats.coefficients import COEFFICIENTS

_MOST_SLICES = 40
_MOST_METRICS = 12
_MOST_ROWS = 15


def slices(view: View) -> list[Block]:
    rows = view.table("slices")
    if rows["estimate"].isna().all():
        return []
    flagged = rows[rows["flagged"]].sort_values("difference")
    if rows["p_adjusted"].isna().all():
        found = "No slice had enough data to be tested."
    elif flagged.empty:
        found = "No metric was found to do clearly worse in one slice than elsewhere."
    else:
        found = f"In {counted(len(flagged), 'case')}, a metric does clearly worse in one."

    def place(row: Row) -> Cell:
        key = {"system": row["slice"]} if row["by"] == "system" else {"slice": slice_key(row)}
        link = view.explorer_link(metric=row["metric"], **key)
        return Cell(slice_title(view, row["by"], row["slice"]), link=link)

    more = f" slices.csv has all {len(flagged)}." if len(flagged) > _MOST_ROWS else ""
    return [
        Paragraph(f"A slice is a part of the data, such as the shortest outputs. {found}"),
        *table_of(
            f"Where a metric agrees with {view.judgments} clearly less, the worst first.{more}",
            flagged.head(_MOST_ROWS),
            {
                "Metric": "metric",
                "Slice": place,
                "Votes" if view.has_votes else "Outputs": number("n", count_text),
                "Agreement here": number("estimate"),
                f"{view.confidence} interval": interval(),
                "Elsewhere": number("rest"),
                "p, corrected": number("p_adjusted", p_text),
            },
        ),
        _slice_figure(view, rows, flagged),
    ]


def slice_title(view: View, by: str, name: str) -> str:
    return f"{'output length' if by == LENGTH else by}: {view.slice_name(name)}"


def slice_key(row: Row) -> str:
    """What the explorer's address calls a slice."""
    return f"{row['by']}: {row['slice']}"


def _slice_figure(view: View, rows: pd.DataFrame, flagged: pd.DataFrame) -> Figure:
    level, coefficient = rows["level"].iloc[0], rows["coefficient"].iloc[0]
    defined = rows.dropna(subset="estimate")
    keys = list(dict.fromkeys(zip(defined["by"], defined["slice"], strict=True)))
    metrics = view.metrics_in(defined)
    caption = (
        f"Agreement with {view.judgments} in each slice, as {COEFFICIENTS[coefficient].title}. "
        "Blue is better than chance and red is worse. A star marks a slice in which the metric "
        "does clearly worse than elsewhere. A cell is blank where nothing varies."
    )
    if not view.has_votes:
        caption += " Where ratings vary little any correlation is low, and that earns no star."
    if len(keys) > _MOST_SLICES or len(metrics) > _MOST_METRICS:
        caption += f" slices.csv has all {len(keys):,} slices, for all {len(metrics)} metrics."
    if len(keys) > _MOST_SLICES:
        first = dict.fromkeys([*zip(flagged["by"], flagged["slice"], strict=True), *keys])
        kept = set(list(first)[:_MOST_SLICES])
        keys = [key for key in keys if key in kept]
    metrics = metrics[:_MOST_METRICS]
    cells = rows[rows["metric"].isin(metrics)]
    star = np.where(cells["flagged"], "*", "")
    cells = cells.assign(text=cells["estimate"].map(partial(fixed, digits=2)) + star)
    values, texts = [
        cells.pivot(index=["by", "slice"], columns="metric", values=column)
        .reindex(index=keys, columns=metrics)
        .set_axis([slice_title(view, by, name) for by, name in keys])
        for column in ("estimate", "text")
    ]
    lowest = COEFFICIENTS[coefficient].lowest
    chance = (1 + lowest) / 2
    if (level, coefficient) in view.leaderboards.cells and metrics:
        chance = view.leaderboards.at(level, coefficient).chance(metrics[0])
    alt = "Heat map of each metric's agreement in each slice of the data."
    draw = partial(plots.heat_map, values, texts, lowest, 1, chance)
    return Figure(view.name("slices"), caption, alt, draw)


def biases(view: View) -> list[Block]:
    rows = view.table("biases")
    if rows["effect"].isna().all():
        return []
    points = partial(fixed, digits=1)
    effect: dict[str, Source] = {
        "Places gained, of 100": number("effect", points),
        f"{view.confidence} interval": interval(write=points),
        "p, corrected": number("p_adjusted", p_text),
    }
    by_length = view.best_first(rows[rows["factor"] == "length"]).head(2 * _MOST_ROWS)
    by_system = rows[rows["factor"] == "system"]
    flagged = by_system[by_system["flagged"]].sort_values("effect", key=abs, ascending=False)
    noise = (
        "The figures are corrected for noise in the raters' judgments."
        if rows["corrected"].any()
        else "A gain may also be true quality that the raters missed, which p takes into account."
    )

    def system(row: Row) -> Cell:
        link = view.explorer_link(metric=row["metric"], system=row["term"])
        return Cell(row["term"], link=link)

    equal = "win equally often" if view.has_votes else "are rated the same"
    blocks: list[Block] = [
        Paragraph(
            f"A fair metric gives the same scores to outputs that {equal}. Imagine 100 outputs, "
            "from worst score to best: the tables say how many places an output gains, or loses if "
            f"below 0, for a reason other than its quality. {noise}"
        ),
        *table_of(
            f"Does a metric favour length? The gain from {by_length['longer_by'].max():.0%} more "
            "words, which is a typical difference in this data.",
            by_length,
            {"Metric": "metric", "Biased?": finding(view.alpha), **effect},
        ),
        *table_of(
            "Systems that a metric clearly favours or undervalues, the largest gaps first."
            + f" biases.csv has all {len(flagged)}." * (len(flagged) > _MOST_ROWS),
            flagged.head(_MOST_ROWS),
            {"Metric": "metric", "System": system, **effect},
        ),
    ]
    if flagged.empty and by_system["p_adjusted"].notna().any():
        blocks.append(Paragraph("No metric was found to favour or undervalue a system."))
    return blocks

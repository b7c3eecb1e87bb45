"""Each kind of figure, drawn from a table that is ready to be shown."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from metaeval.arrays import Bools, Floats
from metaeval.report.figures.canvas import (
    BLUE,
    FONT_SIZE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    framed,
    labels_of,
    panels,
    width_of,
)

_ROLES = {"leading group": (BLUE, "o"), "other": (GREY, "s"), "baseline": (ORANGE, "D")}


def intervals(table: pd.DataFrame, axis_label: str, chance: float) -> Figure:
    """table: metric, estimate, low, high and role (a key of `_ROLES`), best first."""
    labels = labels_of(table["metric"])
    left = width_of(labels) + 0.2
    figure, plot = framed(
        max(5.1 - left, 3.0), 0.3 * len(table) + 0.15, left=left, bottom=0.55, top=0.35
    )
    table = table.assign(position=range(len(table)))
    colours = {role: colour for role, (colour, _) in _ROLES.items()}
    plot.axvline(chance, color=INK, linewidth=0.8, linestyle=":")
    plot.hlines(
        table["position"], table["low"], table["high"], list(table["role"].map(colours)), lw=2
    )
    seaborn.scatterplot(
        table,
        x="estimate",
        y="position",
        hue="role",
        style="role",
        palette=colours,
        markers={role: marker for role, (_, marker) in _ROLES.items()},
        s=55,
        zorder=3,
        legend=False,
        ax=plot,
    )
    plot.set_yticks(range(len(table)), labels)
    plot.set(ylim=(len(table) - 0.4, -0.6), xlabel=axis_label, ylabel="")
    plot.locator_params(axis="x", nbins=6)
    roles = [role for role in _ROLES if role in set(table["role"])]
    keys = [Line2D([], [], color=_ROLES[role][0], marker=_ROLES[role][1]) for role in roles]
    figure.legend(keys, roles, loc="upper right", ncols=3, frameon=False, columnspacing=1.2)
    return figure


def heat_map(
    values: pd.DataFrame, texts: pd.DataFrame, low: float, high: float, colours: str = "vlag_r"
) -> Figure:
    """A grid of `values`, coloured from `low` to `high`, with `texts` written in its cells."""
    rows, columns = labels_of(values.index), labels_of(values.columns)
    cell, slant = 0.56, math.radians(35)
    longest = width_of(columns)
    overhang = max(
        width_of([label]) * math.cos(slant) - cell * (len(columns) - position - 0.5)
        for position, label in enumerate(columns)
    )
    figure, plot = framed(
        cell * len(columns),
        0.28 * len(rows),
        left=width_of(rows) + 0.2,
        bottom=0.05,
        top=longest * math.sin(slant) + 0.3,
        right=max(overhang, 0) + 0.15,
    )
    seaborn.heatmap(
        values.to_numpy(dtype=float),
        annot=texts.to_numpy(),
        fmt="",
        annot_kws={"size": FONT_SIZE - 1},
        vmin=low,
        vmax=high,
        cmap=colours,
        cbar=False,
        linewidths=1,
        xticklabels=False,
        yticklabels=False,
        ax=plot,
    )
    plot.grid(False)
    plot.tick_params(labeltop=True, labelbottom=False, pad=0)
    plot.set_yticks(np.arange(len(rows)) + 0.5, rows)
    slanted = {"rotation": math.degrees(slant), "ha": "left", "rotation_mode": "anchor"}
    plot.set_xticks(np.arange(len(columns)) + 0.5, columns, **slanted)  # type: ignore[arg-type]
    return figure


def scores_by_rating(table: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    """table: metric, rating and the score quantiles q05, q25, q50, q75 and q95."""
    figure, plots = panels(metrics, "rating", "score")
    for metric, plot in zip(metrics, plots, strict=True):
        own = table[table["metric"] == metric].sort_values("rating")
        for lower, upper in (("q05", "q95"), ("q25", "q75")):
            plot.fill_between(own["rating"], own[lower], own[upper], color=BLUE, alpha=0.16, lw=0)
        plot.plot(own["rating"], own["q50"], color=BLUE, marker="o", markersize=4)
    return figure


def system_scatter(table: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    """table: metric, rating, score, and the `number` by which the report lists the system."""
    figure, plots = panels(metrics, "the system's rating", "the system's score")
    for metric, plot in zip(metrics, plots, strict=True):
        own = table[table["metric"] == metric].dropna(subset=["rating", "score"])
        points = own[["rating", "score"]].to_numpy()
        seaborn.scatterplot(x=points[:, 0], y=points[:, 1], s=30, color=BLUE, ax=plot)
        for (x, y), number, has_room in zip(
            points, own["number"], _room_above(points), strict=True
        ):
            if has_room:
                placing: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
                plot.annotate(str(number), (x, y), (0, 4), size=FONT_SIZE - 2, **placing)
        plot.margins(0.1, 0.18)
    return figure


def _room_above(points: Floats) -> Bools:
    """Whether a label above each of the points (n, 2) would be clear of the others."""
    scaled = points / np.where(spread := np.ptp(points, axis=0), spread, 1)
    across, up = (scaled[None] - scaled[:, None]).transpose(2, 0, 1)
    in_the_way = (np.abs(across) < 0.1) & (up > -0.04) & (up < 0.19)
    has_room: Bools = in_the_way.sum(axis=1) == 1  # Each point is in its own way.
    return has_room


def curves(
    table: pd.DataFrame, metrics: Sequence[str], x: str, y: str, steps: bool = False
) -> Figure:
    """table: metric and the columns `x` and `y`, both from 0 to 1, in drawing order."""
    labels = labels_of(metrics)
    figure, plot = framed(
        3.0, max(2.8, 0.22 * len(labels)), left=0.6, bottom=0.55, right=width_of(labels) + 0.8
    )
    for position, metric in enumerate(metrics):
        own = table[table["metric"] == metric]
        lap, colour = divmod(position, len(PALETTE))
        dashes = ("-", "--", ":", "-.")[(colour + lap) % 4]
        plot.plot(
            own[x],
            own[y],
            color=PALETTE[colour],
            linestyle=dashes,
            drawstyle="steps-pre" if steps else "default",
        )
    plot.set(xlim=(0, 1), ylim=(0, 1.02), xlabel=x.replace("_", " "), ylabel=y)
    plot.legend(plot.lines, labels, loc="upper left", bbox_to_anchor=(1.01, 1.03), frameon=False)
    return figure

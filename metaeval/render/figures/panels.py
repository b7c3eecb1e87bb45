"""Marks on one matplotlib axes. A table's `place` is its row's position on an axis of names."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from metaeval.arrays import Floats
from metaeval.render.figures.looks import BLUE, CHANCE, GREY, INK, SHADES, Look


def intervals(ax: Axes, table: pd.DataFrame, looks: Mapping[str, Look], span: Floats) -> None:
    """span: values that the axis must hold, so that panels can be compared."""
    for chance in table["chance"].dropna().unique():
        ax.axvline(chance, **CHANCE)
    colours = [looks[role]["color"] for role in table["role"]]
    low, high = table[["low", "high"]].to_numpy(float).T
    ax.hlines(table["place"], low, high, colors=colours, linewidth=1.8)
    ax.update_datalim([(value, 0) for value in span.ravel()], updatey=False)
    dots(ax, table.assign(kind=table["role"]), "estimate", looks)


def dots(ax: Axes, table: pd.DataFrame, x: str, looks: Mapping[str, Look]) -> None:
    """A dot in each row, with the look of its `kind`."""
    for kind, part in table.dropna(subset=x).groupby("kind", sort=False):
        _points(ax, part[x].to_numpy(float), part["place"].to_numpy(float), looks[str(kind)])
    ax.margins(x=0.1)
    ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    ax.yaxis.set_inverted(True)
    ax.set_yticks([])


def ranks(ax: Axes, table: pd.DataFrame, looks: Mapping[str, Look]) -> None:
    ax.hlines(table["place"], table["rating_rank"], table["score_rank"], colors=GREY, linewidth=1)
    ax.plot(table["rating_rank"], table["place"], **looks["people"])
    dots(ax, table, "score_rank", looks)
    last = table[["rating_rank", "score_rank"]].to_numpy(float).max()
    ax.set_xticks(np.unique(np.linspace(1, last, 4).round()))


def cells(
    ax: Axes,
    shades: Floats,
    texts: NDArray[np.str_],
    bold: NDArray[np.bool_],
    framed: NDArray[np.bool_],
) -> None:
    """shades: from -1 through 0, which is neutral, to 1."""
    seaborn.heatmap(
        shades,
        annot=texts,
        fmt="",
        annot_kws={"size": 8.3, "color": INK},
        vmin=-1,
        vmax=1,
        cmap=seaborn.blend_palette(SHADES, as_cmap=True),
        cbar=False,
        linewidths=1,
        xticklabels=False,
        yticklabels=False,
        ax=ax,
    )
    for text in ax.texts:
        column, row = map(int, text.get_position())
        if bold[row, column]:
            text.set_fontweight("bold")
    for row, column in np.argwhere(framed):
        corner = column + 0.03, row + 0.06
        ax.add_patch(Rectangle(corner, 0.94, 0.88, fill=False, edgecolor=INK, linewidth=1))
    ax.tick_params(labeltop=True, labelbottom=False, length=0)
    ax.grid(False)


def lines(ax: Axes, table: pd.DataFrame, looks: Mapping[str, Look]) -> None:
    for metric, own in table.sort_values("place", kind="stable").groupby("metric", sort=False):
        look = looks[str(metric)]
        x, y, low, high = own[["place", "estimate", "low", "high"]].to_numpy(float).T
        ax.fill_between(x, low, high, color=look["color"], alpha=0.12, linewidth=0)
        _line(ax, x, y, look | {"marker": "o", "markersize": 4})
    _tick_numbers(ax, table["place"].to_numpy(float), 6)


def quantiles(ax: Axes, table: pd.DataFrame) -> None:
    columns = ["rating", "q05", "q25", "q50", "q75", "q95"]
    x, lowest, low, median, high, highest = table.sort_values("rating")[columns].to_numpy(float).T
    for band in ((lowest, highest), (low, high)):
        ax.fill_between(x, *band, color=BLUE, alpha=0.16, linewidth=0)
    _line(ax, x, median, {"color": BLUE, "marker": "o", "markersize": 4})
    _tick_numbers(ax, x, 4)


def curves(
    ax: Axes,
    table: pd.DataFrame,
    thresholds: Mapping[str, float],
    looks: Mapping[str, Look],
    chance: Sequence[float],
    steps: bool,
) -> None:
    ax.plot([0, 1], chance, **CHANCE)
    for metric, threshold in thresholds.items():
        x, y, at = table.loc[table["metric"] == metric, ["x", "y", "threshold"]].to_numpy(float).T
        if steps:
            _line(ax, x, y, looks[metric] | {"drawstyle": "steps-pre"})
        else:
            _line(ax, np.r_[0, x], np.r_[0, y], looks[metric])
        if np.isfinite(threshold):
            nearest = [np.nan_to_num(np.abs(at - threshold), nan=np.inf).argmin()]
            _points(ax, x[nearest], y[nearest], looks[metric] | {"marker": "o", "markersize": 7})
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _points(ax: Axes, x: Floats, y: Floats, look: Look) -> None:
    style = {"color": look["color"], "marker": look["marker"], "s": look["markersize"] ** 2}
    seaborn.scatterplot(x=x, y=y, linewidth=0, zorder=3, legend=False, ax=ax, **style)


def _line(ax: Axes, x: Floats, y: Floats, look: Look) -> None:
    seaborn.lineplot(
        x=x, y=y, estimator=None, sort=False, markeredgewidth=0, legend=False, ax=ax, **look
    )


def _tick_numbers(ax: Axes, x: Floats, most: int) -> None:
    """Counts and grades get no tick between two whole numbers."""
    is_whole = bool((x == x.round()).all())
    ax.xaxis.set_major_locator(MaxNLocator(most + 1, integer=is_whole, steps=[1, 2, 5, 10]))
    ax.locator_params(axis="y", nbins=most, steps=[1, 2, 5, 10])

"""Each kind of figure, described from a table that is ready to be shown."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from metaeval.render.figures import chart as c
from metaeval.render.figures.chart import Axis, Chart
from metaeval.render.figures.layout import arrange, key, labels_of, named_points, panel

LEADING, BEHIND, BASELINE = "leading group", "other", "baseline"
_ROLES: dict[str, tuple[str, c.Marker, str]] = {
    LEADING: (c.BLUE, "o", "best, or not clearly worse"),
    BEHIND: (c.GREY, "s", "behind"),
    BASELINE: (c.ORANGE, "D", "baseline"),
}
_DOTTED = (1.5, 2.0)
_DASHES: tuple[c.Dashes, ...] = ((), (5, 2), (1.5, 2), (5, 2, 1.5, 2))
_CHANCE = key("chance", c.GREY, dashes=_DOTTED)
_CELL = 40, 19


def intervals(table: pd.DataFrame, axis_label: str, chance: float | None) -> Chart:
    """table: metric, estimate, low, high and role (a key of `_ROLES`), best first.

    With a column `panel`, there is a panel for each of its values, and all share their axes.
    """
    metrics = table["metric"].unique().tolist()
    chances = [] if chance is None else [chance]
    x = Axis.around([*chances, *table[["estimate", "low", "high"]].to_numpy(float).ravel()])
    y = Axis.of_names(labels_of(metrics), downward=True)
    parts = dict(list(table.groupby("panel", sort=False))) if "panel" in table else {"": table}
    columns = len(parts) if len(parts) < 5 else 3
    width = max((440 - c.width_of(text for _, text in y.ticks)) / columns, 112)
    x = x if columns == 1 else Axis.around([x.low, x.high], ticks=4, margin=0)
    panels = []
    for at, (title, part) in enumerate(zip(labels_of(parts, 22), parts.values(), strict=True)):
        marks: list[c.Mark] = [
            c.Line([at] * 2, [y.low, y.high], c.GREY, 1, _DOTTED) for at in chances
        ]
        for row in part.to_dict("records"):
            colour, marker, _ = _ROLES[row["role"]]
            place = metrics.index(row["metric"]) + 0.5
            marks.append(c.Line([row["low"], row["high"]], [place] * 2, colour, 2))
            marks.append(c.Points([row["estimate"]], [place], colour, marker))
        unnamed = replace(y, ticks=[(place, "") for place, _ in y.ticks])
        panels.append(panel(x, unnamed if at % columns else y, marks, title))
    roles = [look for role, look in _ROLES.items() if role in set(table["role"])]
    keys = [key(text, colour, marker) for colour, marker, text in roles]
    keys = [*keys, _CHANCE] if LEADING in set(table["role"]) else [_CHANCE]
    return arrange(
        panels, (width, 18 * len(metrics) + 4), (axis_label, ""), keys if chances else [], columns
    )


def heat_map(
    values: pd.DataFrame, texts: pd.DataFrame, low: float, high: float, neutral: float | None = None
) -> Chart:
    """A grid of `values`, with `texts` written in its cells.

    Colours run from red at `low` to blue at `high`. `neutral`, by default halfway, has neither.
    """
    rows, columns = labels_of(values.index, 60), labels_of(values.columns)
    neutral = (low + high) / 2 if neutral is None else neutral
    gaps = values.to_numpy(dtype=float) - neutral
    shades = gaps / np.where(gaps < 0, max(neutral - low, 1e-9), max(high - neutral, 1e-9))
    written = texts.fillna("").astype(str).to_numpy().tolist()
    cell = max(_CELL[0], c.width_of({text for row in written for text in row}, c.SMALL_FONT) + 6)
    slant = math.radians(c.SLANT)
    left, top = c.width_of(rows) + 10, c.width_of(columns) * math.sin(slant) + 16
    width, height = cell * len(columns), _CELL[1] * len(rows)
    ends = (
        cell * (at + 0.5) + c.width_of([name]) * math.cos(slant) for at, name in enumerate(columns)
    )
    x, y = Axis.of_names(columns), Axis.of_names(rows, downward=True)
    grid = c.Panel(left, top, width, height, x, y, [c.Cells(shades.clip(-1, 1), written)])
    return Chart(left + max([width, *ends]) + 8, top + height + 4, [grid])


def lines(table: pd.DataFrame, x: str, x_label: str, y_label: str) -> Chart:
    """table: metric, `x` (numbers, or words in their order), estimate, low and high."""
    places = pd.to_numeric(table[x], errors="coerce")
    across = Axis.around(places).ticked_at(places.dropna().tolist())
    if places.hasnans:
        codes, names = pd.factorize(table[x])
        places, across = pd.Series(codes + 0.5, table.index), Axis.of_names(labels_of(names, 16))
    marks: list[c.Mark] = []
    keys = []
    table = table.assign(place=places).sort_values("place", kind="stable")
    for metric, (colour, dashes) in zip(table["metric"].unique(), _looks(), strict=False):
        own = table[table["metric"] == metric]
        at, estimate, low, high = own[["place", "estimate", "low", "high"]].to_numpy(float).T
        marks += [c.Band(at, low, high, colour), c.Line(at, estimate, colour, 1.5, dashes)]
        marks.append(c.Points(at, estimate, colour, size=4))
        keys.append(key(labels_of([metric])[0], colour, dashes=dashes))
    up = Axis.around(table[["estimate", "low", "high"]].to_numpy(float).ravel())
    width = max(360, len(across.ticks) * (c.width_of(text for _, text in across.ticks) + 8))
    return arrange([panel(across, up, marks)], (width, 210), (x_label, y_label), keys)


def scores_by_rating(table: pd.DataFrame, titles: Mapping[str, str], rating: str) -> Chart:
    """table: metric, rating and the score quantiles q05, q25, q50, q75 and q95.

    There is a panel for each metric of `titles`.
    """
    columns = ["rating", "q05", "q25", "q50", "q75", "q95"]
    values, owners = table[columns].to_numpy(float), table["metric"].to_numpy()
    panels = []
    for metric, title in titles.items():
        own = values[owners == metric]
        at, lowest, low, median, high, highest = own[np.argsort(own[:, 0])].T
        marks: list[c.Mark] = [c.Band(at, lowest, highest), c.Band(at, low, high)]
        marks += [c.Line(at, median), c.Points(at, median, size=4)]
        across = Axis.around(at).ticked_at(at) if len(at) < 6 else Axis.around(at)
        panels.append(panel(across, Axis.around([*lowest, *highest]), marks, title))
    return arrange(panels, (135, 95), (rating, "score"))


def short_name(metric: str) -> str:
    """For a panel's title. Only the name is ever cut, and not what the title says of it."""
    return labels_of([metric], 30)[0]


def system_scatter(
    table: pd.DataFrame, titles: Mapping[str, str], rating: str, wrong: str
) -> Chart:
    """table: metric, system, rating, score and `wrong`, which the legend explains by that text.

    There is a panel for each metric of `titles`.
    """
    size, panels = (250.0, 210.0), []
    table = table.dropna(subset=["rating", "score"])
    for metric, title in titles.items():
        own = table[table["metric"] == metric].sort_values("wrong", ascending=False, kind="stable")
        points, is_wrong = own[["rating", "score"]].to_numpy(float), own["wrong"].to_numpy(bool)
        x, y = (Axis.around(values, margin=0.12) for values in points.T)
        colours = [c.ORANGE if each else c.INK for each in is_wrong]
        names = list(zip(labels_of(own["system"], 22), colours, strict=True))
        right, misplaced = points[~is_wrong].T, points[is_wrong].T
        marks = [
            *named_points(points, names, x, y, size),
            c.Points(right[0], right[1], size=5),
            c.Points(misplaced[0], misplaced[1], c.ORANGE, "D", 5),
        ]
        panels.append(panel(x, y, marks, title))
    keys = [key(wrong, c.ORANGE, "D")] if table["wrong"].any() else []
    return arrange(panels, size, (rating, "the system's score"), keys, columns=2)


def curves(
    points: pd.DataFrame,
    chosen: Mapping[str, tuple[float, str]],
    axes: Mapping[str, str],
    chance: Sequence[float],
    steps: bool = False,
) -> Chart:
    """points: metric, threshold and the two columns of `axes`, from 0 to 1, in drawing order.

    chosen: for each metric to draw, its threshold (or NaN), and its entry in the legend.
    steps: a precision-recall curve. Otherwise it is a ROC curve, and starts at the origin.
    axes: the label of x and of y, by their columns. chance: its y where x is 0 and where x is 1.
    """
    marks: list[c.Mark] = [c.Line([0, 1], chance, c.GREY, 1, _DOTTED)]
    dots, keys = [], []
    for (metric, (threshold, text)), (colour, dashes) in zip(
        chosen.items(), _looks(), strict=False
    ):
        x, y, thresholds = (
            points[points["metric"] == metric][[*axes, "threshold"]].to_numpy(float).T
        )
        corners = (x.repeat(2)[:-1], y.repeat(2)[1:]) if steps else (np.r_[0, x], np.r_[0, y])
        marks.append(c.Line(*corners, colour, 1.3, dashes))
        is_chosen = math.isfinite(threshold)
        if is_chosen:
            at = np.nan_to_num(np.abs(thresholds - threshold), nan=np.inf).argmin()
            dots.append(c.Points([x[at]], [y[at]], colour, size=7))
        keys.append(key(labels_of([text], 56)[0], colour, "o" if is_chosen else None, dashes))
    unit, (x_label, y_label) = Axis.around([0, 1], 6, 0.02), axes.values()
    plot = panel(unit, unit, [*marks, *dots])
    return arrange([plot], (340, 250), (x_label, y_label), [*keys, _CHANCE])


def _looks() -> Iterator[tuple[str, c.Dashes]]:
    """Colours and dashes for any number of lines, so that they differ in print too."""
    for position in count():
        lap, colour = divmod(position, len(c.PALETTE))
        yield c.PALETTE[colour], _DASHES[(colour + lap) % len(_DASHES)]

"""Each kind of figure, from a table that is ready to be shown.

Wherever a table has a column `panel`, the figure has a panel for each of its values.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from metaeval.render.figures.looks import BAR, CHANCE, DIAMOND, DOT, SQUARE, STAR, Look, line_looks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RECOMMENDED, LEADING, BEHIND, BASELINE = "recommended", "leading group", "other", "baseline"
_ROLES = {RECOMMENDED: STAR, LEADING: DOT, BEHIND: SQUARE, BASELINE: DIAMOND}
_MOST_PANELS = 6
MOST_SYSTEMS_NAMED = 60


@dataclass(frozen=True)
class Panel:
    draw: Callable[["Axes"], None]
    title: str = ""
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Plot:
    """Panels of one size, and all the text that may hold a user's names.

    size: the least width and height of a panel, in points.
    rows, columns: names for the places 0.5, 1.5 and so on of an axis. Rows run downward.
    is_grid: a single panel of cells, which a narrow page may cut between any two columns.
    """

    panels: Sequence[Panel]
    size: tuple[float, float] = (100, 0)
    rows: Sequence[object] = ()
    columns: Sequence[object] = ()
    legend: Mapping[str, Look] = field(default_factory=dict)
    is_grid: bool = False


def ranking(table: pd.DataFrame) -> Plot:
    """Each metric's agreement with any number of dimensions.

    table: as for `intervals`, with the dimension in `panel`, and its `statistic` and `chance`.
    Where `is_heat_map` says so, a dimension is a row of cells. The cell of a recommended metric is
    then framed, and its number is bold, as are those that are not clearly behind.
    """
    if not is_heat_map(table):
        return _intervals(table)
    shades = (table["estimate"] - table["chance"]) / (1 - table["chance"])
    texts = table["estimate"].map(lambda value: f"{value:z.2f}".replace("-", "−"))
    table = table.assign(shade=shades, text=texts)
    shade, text, role = _grids(table, "panel", "metric", "shade", "text", "role")
    bold = role.isin([RECOMMENDED, LEADING])
    return heat_map(shade, text, -1, 1, bold=bold, framed=role == RECOMMENDED)


def is_heat_map(table: pd.DataFrame) -> bool:
    """Whether `ranking` has too many dimensions to give each a panel."""
    return len(_parts(table)) > _MOST_PANELS


def intervals(table: pd.DataFrame, axis_label: str, chance: float | None) -> Plot:
    """table: metric, estimate, low, high and role, best first. With `chance`, roles are named."""
    return _intervals(table.assign(statistic=axis_label, chance=chance))


def differences(table: pd.DataFrame) -> Plot:
    """table: as for `intervals`, with a metric in each `panel`, and `is_clear` for `role`."""
    roles = np.where(table["is_clear"], LEADING, BEHIND)
    plot = _intervals(table.assign(statistic=table["panel"], chance=0.0, role=roles))
    panels = [replace(panel, x_label="difference") for panel in plot.panels]
    words = {LEADING: "clear", BEHIND: "not significant"}
    legend = {text: _ROLES[role] for role, text in words.items() if role in roles}
    return replace(plot, panels=panels, legend=legend)


def _intervals(table: pd.DataFrame) -> Plot:
    from metaeval.render.figures import panels

    places, metrics = pd.factorize(table["metric"])
    table = table.assign(place=places + 0.5)
    shown = table[["estimate", "low", "high", "chance"]].to_numpy(float)
    drawn = []
    for title, part in _parts(table).items():
        statistic = part["statistic"].iloc[0]
        span = shown[table["statistic"] == statistic]
        draw = partial(panels.intervals, table=part, looks=_ROLES, span=span)
        drawn.append(Panel(draw, title, statistic))
    legend = {}
    if table["chance"].notna().any():
        roles = set(table["role"])
        if roles & {RECOMMENDED, LEADING}:
            words = {LEADING: "not clearly behind", BEHIND: "behind"}
            legend = {words.get(role, role): _ROLES[role] for role in _ROLES if role in roles}
        legend["chance"] = CHANCE
    return Plot(drawn, rows=list(metrics), legend=legend)


def heat_map(
    values: pd.DataFrame,
    texts: pd.DataFrame,
    low: float,
    high: float,
    neutral: float | None = None,
    *,
    bold: pd.DataFrame | None = None,
    framed: pd.DataFrame | None = None,
) -> Plot:
    """A grid of `values`, with `texts` written in its cells. `bold` and `framed` pick out cells.

    Colours run from red at `low` to blue at `high`. `neutral`, by default halfway, has neither.
    """
    from metaeval.render.figures import panels

    neutral = (low + high) / 2 if neutral is None else neutral
    gaps = values.to_numpy(dtype=float) - neutral
    shades = gaps / np.where(gaps < 0, max(neutral - low, 1e-9), max(high - neutral, 1e-9))
    written = texts.fillna("").to_numpy(str)
    none = np.zeros(values.shape, bool)
    draw = partial(
        panels.cells,
        shades=shades.clip(-1, 1),
        texts=written,
        bold=none if bold is None else bold.to_numpy(bool),
        framed=none if framed is None else framed.to_numpy(bool),
    )
    cell = 8 + 5.5 * max(4, *map(len, written.ravel()))
    size = cell * values.shape[1], 0
    return Plot([Panel(draw)], size, list(values.index), list(values.columns), is_grid=True)


def cells(table: pd.DataFrame, low: float, high: float, neutral: float | None = None) -> Plot:
    """A `heat_map` of a long table: row, column, value and text. Panels are groups of rows."""
    if "panel" in table:
        table = table.assign(row=table["panel"].astype(str) + ", " + table["row"].astype(str))
    values, texts = _grids(table, "row", "column", "value", "text")
    return heat_map(values, texts, low, high, neutral)


def _grids(table: pd.DataFrame, row: str, column: str, *values: str) -> list[pd.DataFrame]:
    """With rows and columns in the order in which they first appear."""
    order = {"index": table[row].unique(), "columns": table[column].unique()}
    return [table.pivot(index=row, columns=column, values=each).reindex(**order) for each in values]


def lines(table: pd.DataFrame, x: str, x_label: str, y_label: str) -> Plot:
    """table: metric, `x` (numbers, or words in their order), estimate, low and high."""
    from metaeval.render.figures import panels

    places, words = pd.to_numeric(table[x], errors="coerce").to_numpy(float), []
    if np.isnan(places).any():
        codes, names = pd.factorize(table[x])
        places, words = codes + 0.5, list(names)
    looks = line_looks(list(table["metric"].unique()))
    drawn = [
        Panel(partial(panels.lines, table=part, looks=looks), title, x_label, y_label)
        for title, part in _parts(table.assign(place=places)).items()
    ]
    return Plot(drawn, (165, 150), columns=words, legend=looks)


def scores_by_rating(table: pd.DataFrame, titles: Mapping[str, str], rating: str) -> Plot:
    """table: metric, rating and the score quantiles q05, q25, q50, q75 and q95.

    titles: the panels to draw, by their value of `panel` or, without that column, of `metric`.
    """
    from metaeval.render.figures import panels

    parts = _parts(table, "metric")
    drawn = [
        Panel(partial(panels.quantiles, table=parts[key]), title, rating, "score")
        for key, title in titles.items()
    ]
    return Plot(drawn, (95, 75))


def system_scores(table: pd.DataFrame, titles: Mapping[str, str], rating: str, wrong: str) -> Plot:
    """The systems in the raters' order, with a panel for the ratings and one for each metric.

    table: metric, system, rating, rating_rank, score and `wrong`, which that text explains.
    """
    from metaeval.render.figures import panels

    table = table[table["metric"].isin(list(titles))].dropna(subset=["rating", "score"])
    table, names = _systems_in_order(table)
    people = table.drop_duplicates("system").assign(kind="people")
    parts = _parts(table.assign(kind=np.where(table["wrong"], "wrong", "right")), "metric")
    dots = partial(panels.dots, looks={"people": SQUARE, "right": DOT, "wrong": DIAMOND})
    drawn = [Panel(partial(dots, table=people, x="rating"), "people", rating)]
    drawn += [
        Panel(partial(dots, table=parts[metric], x="score"), title, "score")
        for metric, title in titles.items()
        if metric in parts
    ]
    return _of_systems(drawn, names, {wrong: DIAMOND} if table["wrong"].any() else {})


def system_ranks(table: pd.DataFrame, wrong: str) -> Plot:
    """Each system's rank by people and by one metric. Ranks let dimensions share a figure.

    table: system, rating_rank, score_rank and `wrong`, which that text explains.
    """
    from metaeval.render.figures import panels

    table, names = _systems_in_order(table.dropna(subset=["rating_rank", "score_rank"]))
    table = table.assign(kind=np.where(table["wrong"], wrong, "metric"))
    looks = {"people": BAR, "metric": DOT}
    if table["wrong"].any():
        looks[wrong] = DIAMOND
    drawn = [
        Panel(partial(panels.ranks, table=part, looks=looks), title, "rank (1 is best)")
        for title, part in _parts(table).items()
    ]
    return _of_systems(drawn, names, looks)


def _systems_in_order(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    ranks = table.groupby("system", sort=False)["rating_rank"].mean()
    order = ranks.sort_values(kind="stable").index
    return table.assign(place=order.get_indexer(pd.Index(table["system"])) + 0.5), list(order)


def _of_systems(drawn: list[Panel], names: list[str], legend: Mapping[str, Look]) -> Plot:
    if len(names) > MOST_SYSTEMS_NAMED:
        return Plot(drawn, (100, 240), legend=legend)
    return Plot(drawn, rows=names, legend=legend)


def curves(
    points: pd.DataFrame,
    chosen: Mapping[str, tuple[float, str]],
    axes: Mapping[str, str],
    chance: Sequence[float],
    steps: bool = False,
) -> Plot:
    """points: metric, threshold and the two columns of `axes`, from 0 to 1, in drawing order.

    chosen: for each metric to draw, its threshold (or NaN), and its entry in the legend.
    steps: a precision-recall curve. Otherwise it is a ROC curve, and starts at the origin.
    axes: the label of x and of y, by their columns. chance: its y where x is 0 and where x is 1.
    """
    from metaeval.render.figures import panels

    looks = line_looks(list(chosen))
    draw = partial(
        panels.curves,
        table=points.rename(columns=dict(zip(axes, "xy", strict=True))),
        thresholds={metric: threshold for metric, (threshold, _) in chosen.items()},
        looks=looks,
        chance=chance,
        steps=steps,
    )
    legend = {text: looks[metric] for metric, (_, text) in chosen.items()}
    return Plot([Panel(draw, "", *axes.values())], (200, 200), legend=legend | {"chance": CHANCE})


def _parts(table: pd.DataFrame, otherwise: str = "") -> dict[str, pd.DataFrame]:
    column = "panel" if "panel" in table else otherwise
    if not column:
        return {"": table}
    return {str(key): part for key, part in table.groupby(column, sort=False)}

"""Which metric agrees best: the first screen's one figure and one table."""

from functools import partial

import pandas as pd

from metaeval.analyses.names import COEFFICIENTS, LEVEL_MEANINGS, VOTE_MEANING
from metaeval.analyses.view import View
from metaeval.render.cells import (
    Row,
    Source,
    fixed,
    interval,
    number,
    records,
    scoped_notes,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Table
from metaeval.render.figures import plots

_MOST_METRICS = 15
_MOST_PANELS = 6
_MOST_COLUMNS = 8
_CLEARLY = (
    "“Clearly” means by a test against the leader. It allows for the number of pairs of metrics, "
    "which the intervals do not."
)


def of_dimension(view: View) -> list[Block]:
    rows = _with_roles(view)
    rows = rows[(rows.index < _MOST_METRICS) | (rows["role"] == plots.BASELINE)]
    return [*_figure(view, rows.dropna(subset="estimate")), *_table(view, rows)]


def overview(views: list[View]) -> list[Block]:
    """Several dimensions at a glance."""
    rows = pd.concat([_with_roles(view).assign(panel=view.dimension) for view in views])
    means = rows.groupby("metric", sort=False)["estimate"].mean()
    metrics = means.sort_values(ascending=False, kind="stable").index[:_MOST_METRICS].tolist()
    statistics = list(dict.fromkeys(view.statistic for view in views))
    statistic = statistics[0] if len(statistics) == 1 else "each dimension's own statistic"
    caption = f"Each metric's agreement with each dimension, as {statistic}."
    if len(means) > len(metrics):
        caption += f" These are the {len(metrics)} best of {len(means)} metrics, on average."
    estimates = rows.pivot(index="metric", columns="panel", values="estimate")
    estimates = estimates.reindex(index=metrics, columns=[view.dimension for view in views])
    table = _overview_table(views, estimates, caption, len(statistics) > 1)
    if estimates.isna().all(axis=None):
        return [table]
    chances = {view.leaderboard.chance(m) for view in views for m in view.leaderboard.order[:1]}
    if len(views) <= _MOST_PANELS and len(chances) == 1:
        shown = rows.set_index("metric").loc[metrics].reset_index()
        order = {view.dimension: view.position for view in views}
        shown = shown.sort_values("panel", key=lambda names: names.map(order), kind="stable")
        draw = partial(plots.intervals, shown, statistic, chances.pop())
        caption += f" Higher is better. {_bars(views[0], rows)}"
    else:
        grid = estimates.T
        neutral = chances.pop() if len(chances) == 1 else 0.0
        texts = grid.map(partial(fixed, digits=2))
        draw = partial(plots.heat_map, grid, texts, 2 * neutral - 1, 1, neutral)
        caption += " Bluer is better."
    return [
        Figure("overview", caption, "Each metric's agreement with each dimension.", draw),
        table,
    ]


def _overview_table(views: list[View], estimates: pd.DataFrame, caption: str, mixed: bool) -> Table:
    metrics = estimates.index.tolist()
    names = [f"{view.dimension} ({view.statistic})" if mixed else view.dimension for view in views]
    cells = [
        [
            Cell(fixed(value), value, metric == view.leaderboard.leader)
            for metric, value in zip(metrics, estimates[view.dimension].tolist(), strict=True)
        ]
        for view in views
    ]
    table = partial(Table, caption, name="overview", bold="Each dimension's leader is bold.")
    if len(views) > _MOST_COLUMNS:
        rows = [[Cell(name), *own] for name, own in zip(names, cells, strict=True)]
        return table(["Dimension", *metrics], rows)
    rows = [[Cell(metric), *own] for metric, *own in zip(metrics, *cells, strict=True)]
    return table(["Metric", *names], rows)


def _with_roles(view: View) -> pd.DataFrame:
    board = view.leaderboard

    def position(metric: str) -> tuple[str, str]:
        if metric in board.baselines:
            ahead = ", and clearly ahead" if board.beats(metric, board.leader) else ""
            return plots.BASELINE, f"baseline that counts words{ahead}"
        if metric == board.leader:
            return plots.LEADING, "leads"
        if metric not in board.order:
            return plots.BEHIND, "not measured"
        if board.beats(board.leader, metric):
            return plots.BEHIND, "clearly behind"
        if metric in board.sparse:
            return plots.BEHIND, "cannot lead: too often undefined"
        if pd.isna(board.compare(board.leader, metric).p_adjusted):
            return plots.BEHIND, "not tested against the leader"
        return plots.LEADING, "not clearly behind"

    rows = view.ranking.reset_index(drop=True)
    roles, positions = zip(*map(position, rows["metric"]), strict=True)
    return rows.assign(role=roles, position=positions)


def _bars(view: View, rows: pd.DataFrame) -> str:
    return f"The bars are {view.confidence} intervals." if rows["low"].notna().any() else ""


def _figure(view: View, rows: pd.DataFrame) -> list[Block]:
    if rows.empty:
        return []
    listed = ", ".join(f"{row['metric']} {row['estimate']:.2f}" for row in records(rows))
    chance = view.leaderboard.chance(rows["metric"].iloc[0])
    caption = (
        f"Each metric's agreement with {view.judgments}. Higher is better. {_bars(view, rows)}"
    )
    draw = partial(plots.intervals, rows, view.statistic, chance)
    return [Figure(view.name("intervals"), caption.strip(), f"{view.statistic}: {listed}.", draw)]


def _table(view: View, rows: pd.DataFrame) -> list[Table]:
    board, boards = view.leaderboard, view.leaderboards
    columns: dict[str, Source] = {
        "Metric": "metric",
        COEFFICIENTS[board.coefficient]: number(
            "estimate", strong=lambda row: row["metric"] == board.leader
        ),
        f"{view.confidence} interval": interval(),
        "Standing": "position",
    }
    other = boards.outputs if board is boards.systems else boards.systems
    if other is not None:

        def elsewhere(row: Row) -> Cell:
            value = other.estimate(row["metric"])
            return Cell(fixed(value), value)

        use = "Ranking systems" if other is boards.systems else "Single outputs"
        columns[f"{use} ({COEFFICIENTS[other.coefficient]})"] = elsewhere
    question = VOTE_MEANING if board.counts_votes else LEVEL_MEANINGS[board.level]
    caption = f"{question} Agreement with {view.judgments}, as {view.statistic}: 1 is perfect"
    chance = board.chance(board.order[0]) if board.order else 0
    caption += f", and {fixed(chance, 2) if chance else 0} is chance."
    notes = scoped_notes(rows)
    if rows["position"].str.contains("clearly").any():
        notes.insert(0, _CLEARLY)
    if len(rows) < len(view.ranking):
        notes.append(
            f"These are the best of {len(view.ranking)} metrics. correlations.csv has all."
        )
    return table_of(caption, rows, columns, view.name("ranking"), notes)

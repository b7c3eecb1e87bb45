"""The ranking of the metrics: the first screen's picture, and the tables with its tests."""

from dataclasses import replace
from functools import partial

import pandas as pd

from metaeval.analyses.agreement.leaderboard import (
    Correlation,
    Leaderboard,
    OtherPairTest,
    PairTest,
)
from metaeval.analyses.names import COEFFICIENTS, LEVEL_MEANINGS, VOTE_MEANING
from metaeval.analyses.strength import FEWEST_SYSTEMS
from metaeval.analyses.verdict.choice import Recommendation
from metaeval.analyses.view import View
from metaeval.prose import listed
from metaeval.render.cells import (
    Source,
    fixed,
    interval,
    number,
    p_text,
    records,
    scoped_notes,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Table
from metaeval.render.figures import plots

_MOST_METRICS = 15
# A terminal's screen has this many lines for the metrics, less three for each dimension.
_LINES = 17


def picture(views: list[View]) -> list[Block]:
    """Each metric's agreement with every dimension. `Results.plot` also has each one's own."""
    own = [_figure([view], view.name("intervals"), view.name("ranking")) for view in views]
    if len(views) < 2:
        return [block for each in own for block in each]
    apart = (
        replace(f, in_report=False, as_table=None) for e in own for f in e if isinstance(f, Figure)
    )
    return [*_figure(views, "overview", "ranking"), *apart]


def on_outputs(view: View) -> list[Block]:
    return _table(view, view.leaderboards.outputs, "ranking")


def on_systems(view: View) -> list[Block]:
    return _table(view, view.leaderboards.systems, "ranking-systems")


def _standings(view: View, board: Leaderboard) -> pd.DataFrame:
    """The board's rows, best first, each with its role in the figure and its standing in words."""

    def standing(metric: str) -> tuple[str, str]:
        if metric in board.baselines:
            ahead = ", and clearly ahead" if board.beats(metric, board.leader) else ""
            return plots.BASELINE, f"counts words{ahead}"
        if metric == board.leader:
            return plots.LEADING, "leads"
        if metric not in board.order:
            return plots.BEHIND, "not measured"
        if board.beats(board.leader, metric):
            return plots.BEHIND, "clearly behind"
        if metric in board.sparse:
            return plots.BEHIND, "too often undefined"
        if pd.isna(board.compare(board.leader, metric).p_adjusted):
            return plots.BEHIND, "not tested"
        return plots.LEADING, "not clearly behind"

    by_metric = view.leaderboards.rows_of(board)
    metrics = list(dict.fromkeys([*board.order, *by_metric]))
    roles, words = zip(*map(standing, metrics), strict=True)
    rows = Correlation.frame(map(by_metric.__getitem__, metrics)).assign(role=roles, standing=words)
    use = "systems" if board.level == "system" else "outputs"
    chosen = [
        view.recommended.get(use),
        *(r.metric for r in view.rows(Recommendation) if r.use == use),
    ]
    rows.loc[rows["metric"].isin(chosen), "role"] = plots.RECOMMENDED
    statistic = view.statistic_at(board.level, board.coefficient)
    return rows.assign(statistic=statistic, chance=board.chance(metrics[0]))


def _best(views: list[View], rows: pd.DataFrame, most: int) -> list[str]:
    """The best on average, with the baseline and any that is recommended."""
    means = rows.groupby("metric", sort=False)["estimate"].mean()
    order = (means.sort_values(ascending=False, kind="stable") if views[1:] else means).index
    shown = {metric for view in views for metric in view.shown(order.tolist(), most)}
    return [
        metric for metric in order if metric in shown or metric in views[0].leaderboard.baselines
    ]


def _figure(views: list[View], name: str, plot_name: str) -> list[Block]:
    rows = pd.concat([_standings(v, v.leaderboard).assign(panel=v.dimension) for v in views])
    metrics, text = _best(views, rows, _MOST_METRICS), _in_text(views, rows)
    places = {metric: at for at, metric in enumerate(metrics)}
    drawn = rows[rows["metric"].isin(metrics)].sort_values(
        "metric", key=lambda names: names.map(places), kind="stable"
    )
    if drawn["estimate"].isna().all():
        return [text] if text else []
    drawn = pd.concat([drawn[drawn["panel"] == view.dimension] for view in views])
    caption = f"Each metric's agreement with {views[0].judgments}"
    if not views[1:]:
        drawn = drawn.drop(columns="panel").dropna(subset="estimate")
    if plots.is_heat_map(drawn):
        caption += (
            f", as {_statistic(views)}. Blue is above chance. A bold metric is best, or not "
            "clearly worse, and a framed one is recommended."
        )
    else:
        caption += f", with {views[0].confidence} intervals." if rows["low"].notna().any() else "."
    if len(metrics) < rows["metric"].nunique():
        caption += f" These are the best of {rows['metric'].nunique()} metrics."
    figures = ", ".join(f"{row['metric']} {row['estimate']:.2f}" for row in records(drawn))
    alt = (
        "Each metric's agreement with each dimension."
        if views[1:]
        else f"{views[0].statistic}: {figures}."
    )
    return [Figure(name, caption, alt, partial(plots.ranking, drawn), plot_name, as_table=text)]


def _statistic(views: list[View]) -> str:
    first, *others = dict.fromkeys(view.statistic for view in views)
    return "each dimension's own statistic" if others else first


def _in_text(views: list[View], rows: pd.DataFrame) -> Table | None:
    """The picture's numbers, as many as leave room on a terminal's screen for the verdict."""
    view, has_verdict = views[0], views[0].has_rows("verdict")
    if has_verdict and plots.is_heat_map(rows):
        return None
    metrics = _best(views, rows, max(3, _LINES - 3 * len(views)) if has_verdict else _MOST_METRICS)
    caption = f"Agreement with {view.judgments}, as {_statistic(views)}"
    total = rows["metric"].nunique()
    caption += f" ({len(metrics)} of {total} metrics)." if len(metrics) < total else "."
    rows = rows[rows["metric"].isin(metrics)]
    if not views[1:]:
        columns = _figures(view, view.leaderboard, rows) | {"Standing": "standing"}
        return table_of(caption, rows, columns, notes=scoped_notes(rows))[0]
    grid = rows.pivot(index="metric", columns="panel", values="estimate")

    def cell(metric: str, view: View) -> Cell:
        value = float(grid[view.dimension][metric])
        return Cell(fixed(value), value, metric == view.leaderboard.leader)

    cells = [[Cell(metric), *(cell(metric, view) for view in views)] for metric in metrics]
    headers = ["Metric", *(view.dimension for view in views)]
    uneven = [view.dimension for view in views if view.unequal_sizes]
    notes = [f"Not every metric has all the data in {listed(uneven)}."] if uneven else []
    return Table(
        caption, headers, cells, "overview", notes, bold="Each dimension's leader is bold."
    )


def _figures(view: View, board: Leaderboard, rows: pd.DataFrame) -> dict[str, Source]:
    leads = number("estimate", strong=lambda row: row["metric"] == board.leader)
    columns: dict[str, Source] = {
        "Metric": "metric",
        COEFFICIENTS[board.coefficient]: leads,
        f"{view.confidence} interval": interval(),
    }
    return columns | view.sizes_if_unequal(rows, board.level)


def _table(view: View, board: Leaderboard | None, name: str) -> list[Block]:
    if board is None:
        return []
    everyone = _standings(view, board)
    rows = everyone[everyone["metric"].isin(_best([view], everyone, view.most(_MOST_METRICS)))]
    base = view.focus if view.focus in board.order else board.leader
    tests = pd.DataFrame([board.compare(metric, base)._asdict() for metric in rows["metric"]])
    same_systems = {
        test.metric_b if test.metric_a == base else test.metric_a: test.same_systems_p
        for test in (*view.rows(PairTest), *view.rows(OtherPairTest))
        if (test.level, test.coefficient) == (board.level, board.coefficient)
        and base in (test.metric_a, test.metric_b)
    }
    rows = rows.assign(
        gap=tests["difference"].to_numpy(),
        p=tests["p_adjusted"].to_numpy(),
        same_systems_p=rows["metric"].map(same_systems),
    )
    columns = _figures(view, board, rows)
    has_choice = (rows["adjusted_low"] < rows["low"]).any()
    if has_choice:
        columns["Adjusted"] = interval(prefix="adjusted_")
    columns |= {
        f"Less {base if base == view.focus else 'the leader'}": number("gap"),
        "p, corrected": number("p", p_text),
        "Standing": "standing",
        "These systems: interval": interval(prefix="same_systems_"),
        "These systems: adjusted": interval(prefix="same_systems_adjusted_"),
        "These systems: p": number("same_systems_p", p_text),
    }
    if not has_choice or board.entries[board.leader].n >= FEWEST_SYSTEMS:
        del columns["These systems: adjusted"]
    question = VOTE_MEANING if board.counts_votes else LEVEL_MEANINGS[board.level]
    statistic = view.statistic_at(board.level, board.coefficient)
    caption = f"{question} Agreement with {view.judgments}, as {statistic}. 1 is perfect."
    notes = scoped_notes(rows)
    if chance := rows["chance"].iloc[0]:
        notes.append(f"Chance is {fixed(chance, 2)}.")
    if rows["same_systems_low"].notna().any():
        notes.append(
            "The first figures are for other systems of this kind, and the last for these same "
            f"systems on new {view.findings.record.data.unit}s."
        )
    if len(rows) < len(everyone):
        notes.append(f"These are the best of {len(everyone)} metrics. correlations.csv has all.")
    return [*table_of(caption, rows, columns, name, notes)]

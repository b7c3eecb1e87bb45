"""Agreement in the results and the report, and the first screen's figure and table of it."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from metaeval.analyses.agreement.comparisons import differences_section, what_tests_promise
from metaeval.analyses.agreement.correlations import levels_section, what_intervals_promise
from metaeval.analyses.agreement.leaderboard import Correlation, OtherPairTest, PairTest
from metaeval.analyses.agreement.systems import SystemScore, systems_section
from metaeval.analyses.alignment import notes_on_signs
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Run
from metaeval.analyses.missing import notes_on_missing
from metaeval.analyses.names import COEFFICIENTS, LEVEL_MEANINGS, VOTE_MEANING
from metaeval.analyses.outcome import Found
from metaeval.analyses.view import View
from metaeval.findings import mark_each, notice
from metaeval.prose import listed
from metaeval.render.cells import (
    Record,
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
_MOST_COLUMNS = 8
_CLEARLY = (
    "“Clearly” means by a test against the leader. It allows for the number of pairs of metrics, "
    "which the intervals do not."
)


def ranking(view: View) -> list[Block]:
    rows = _with_roles(view)
    shown = view.shown(rows["metric"].tolist(), _MOST_METRICS)
    rows = rows[rows["metric"].isin(shown) | (rows["role"] == plots.BASELINE)]
    return [*_figure(view, rows.dropna(subset="estimate")), *_table(view, rows)]


def overview(views: list[View]) -> list[Block]:
    """Several dimensions at a glance."""
    rows = pd.concat([_with_roles(view).assign(panel=view.dimension) for view in views])
    means = rows.groupby("metric", sort=False)["estimate"].mean()
    best = means.sort_values(ascending=False, kind="stable").index.tolist()
    shown = {metric for view in views for metric in view.shown(best, _MOST_METRICS)}
    metrics = [metric for metric in best if metric in shown]
    statistics = list(dict.fromkeys(view.statistic for view in views))
    statistic = statistics[0] if len(statistics) == 1 else "each dimension's own statistic"
    caption = f"Each metric's agreement with each dimension, as {statistic}."
    if len(means) > len(metrics):
        caption += f" Of {len(means)} metrics, these are the best on average, and any recommended."
    estimates = rows.pivot(index="metric", columns="panel", values="estimate")
    estimates = estimates.reindex(index=metrics, columns=[view.dimension for view in views])
    table = _overview_table(views, estimates, caption, len(statistics) > 1)
    if estimates.isna().all(axis=None):
        return [table]
    order = {view.dimension: view.position for view in views}
    drawn = rows.set_index("metric").loc[metrics].reset_index()
    drawn = drawn.sort_values("panel", key=lambda names: names.map(order), kind="stable")
    if plots.is_heat_map(drawn):
        caption += (
            " Blue is above chance. A bold metric is best, or not clearly worse, and a framed one "
            "is recommended."
        )
    else:
        caption += f" Higher is better. {_bars(views[0], rows)}"
    draw = partial(plots.ranking, drawn)
    return [
        Figure(
            "overview",
            caption,
            "Each metric's agreement with each dimension.",
            draw,
            plot_name="ranking",
        ),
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
    notes = [
        f"In {view.dimension}, not every metric has all the data: {view.unequal_sizes}."
        for view in views
        if view.unequal_sizes
    ]
    bold = "Each dimension's leader is bold."
    table = partial(Table, caption, name="overview", notes=notes[:_MOST_COLUMNS], bold=bold)
    if len(views) > _MOST_COLUMNS:
        rows = [[Cell(name), *own] for name, own in zip(names, cells, strict=True)]
        return table(["Dimension", *metrics], rows)
    rows = [[Cell(metric), *own] for metric, *own in zip(metrics, *cells, strict=True)]
    return table(["Metric", *names], rows)


def _with_roles(view: View) -> pd.DataFrame:
    board = view.leaderboard

    def standing(metric: str) -> tuple[str, str, bool]:
        """Its role in the figure, its words in the table, and whether those rest on a test."""
        if metric in board.baselines:
            if board.beats(metric, board.leader):
                return plots.BASELINE, "baseline that counts words, and clearly ahead", True
            return plots.BASELINE, "baseline that counts words", False
        if metric == board.leader:
            return plots.LEADING, "leads", False
        if metric not in board.order:
            return plots.BEHIND, "not measured", False
        if board.beats(board.leader, metric):
            return plots.BEHIND, "clearly behind", True
        if metric in board.sparse:
            return plots.BEHIND, "cannot lead: too often undefined", False
        if pd.isna(board.compare(board.leader, metric).p_adjusted):
            return plots.BEHIND, "not tested against the leader", False
        return plots.LEADING, "not clearly behind", True

    rows = view.ranking.reset_index(drop=True)
    roles, positions, tested = zip(*map(standing, rows["metric"]), strict=True)
    rows = rows.assign(role=roles, position=positions, is_tested=tested, statistic=view.statistic)
    use = "systems" if board is view.leaderboards.systems else "outputs"
    rows.loc[rows["metric"] == view.recommended.get(use), "role"] = plots.RECOMMENDED
    return rows.assign(chance=board.chance(rows["metric"].iloc[0]))


def _bars(view: View, rows: pd.DataFrame) -> str:
    return f"The bars are {view.confidence} intervals." if rows["low"].notna().any() else ""


def _figure(view: View, rows: pd.DataFrame) -> list[Block]:
    if rows.empty:
        return []
    figures = ", ".join(f"{row['metric']} {row['estimate']:.2f}" for row in records(rows))
    caption = (
        f"Each metric's agreement with {view.judgments}. Higher is better. {_bars(view, rows)}"
    )
    draw = partial(plots.ranking, rows)
    alt = f"{view.statistic}: {figures}."
    return [
        Figure(view.name("intervals"), caption.strip(), alt, draw, plot_name=view.name("ranking"))
    ]


def _table(view: View, rows: pd.DataFrame) -> list[Table]:
    board, boards = view.leaderboard, view.leaderboards
    columns: dict[str, Source] = {
        "Metric": "metric",
        COEFFICIENTS[board.coefficient]: number(
            "estimate", strong=lambda row: row["metric"] == board.leader
        ),
        f"{view.confidence} interval": interval(),
        **view.sizes_if_unequal(rows),
        "Standing": "position",
    }
    other = boards.outputs if board is boards.systems else boards.systems
    if other is not None:

        def elsewhere(row: Record) -> Cell:
            value = other.estimate(row["metric"])
            return Cell(fixed(value), value)

        use = "Ranking systems" if other is boards.systems else "Single outputs"
        columns[f"{use} ({COEFFICIENTS[other.coefficient]})"] = elsewhere
    question = VOTE_MEANING if board.counts_votes else LEVEL_MEANINGS[board.level]
    caption = f"{question} Agreement with {view.judgments}, as {view.statistic}: 1 is perfect"
    chance = board.chance(board.order[0]) if board.order else 0
    caption += f", and {fixed(chance, 2) if chance else 0} is chance."
    notes = scoped_notes(rows)
    if rows["is_tested"].any():
        notes.insert(0, _CLEARLY)
    if len(rows) < len(view.ranking):
        notes.append(
            f"These are the best of {len(view.ranking)} metrics. correlations.csv has all."
        )
    return table_of(caption, rows, columns, view.name("ranking"), notes)


def _correlations(run: Run) -> Iterator[Found]:
    rows = [row for each in run.dimensions for row in each.agreement.correlations]
    yield from rows
    for each in run.dimensions:
        yield from notes_on_signs(run.dataset, each.scores, each.dimension)
        yield from each.aligned.notes
        yield from notes_on_missing(each.scores, each.aligned, each.parts, run.options)
    if doubted := [each.dimension for each in run.dimensions if each.dimension in run.doubts]:
        yield notice(
            "about_the_rated",
            f"In {listed(mark_each(doubted, 'dimension'))}, the rated outputs may not stand for "
            "the rest, so the correlations are about the rated ones.",
        )
    yield from what_intervals_promise(rows, run.options, run.dataset.unit)


def _comparisons(run: Run) -> Iterator[Found]:
    rows = [row for each in run.dimensions for row in each.agreement.comparisons]
    yield from rows
    yield from what_tests_promise(rows, run.options, run.focus)


CORRELATIONS = Analysis(
    [Correlation], _correlations, sections={"Every level and coefficient": levels_section}
)
COMPARISONS = Analysis(
    [PairTest], _comparisons, sections={"Which differences are real": differences_section}
)
OTHER_COMPARISONS = Analysis([OtherPairTest], applies=lambda run: bool(run.focus))
SYSTEMS = Analysis(
    [SystemScore],
    lambda run: (row for each in run.dimensions for row in each.agreement.systems),
    sections={"Ranking systems": systems_section},
)

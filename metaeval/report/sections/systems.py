"""How each metric ranks the systems, and which pairs it gets the wrong way round."""

import math
from collections.abc import Callable
from functools import partial

import pandas as pd

from metaeval.analyses.names import COEFFICIENTS
from metaeval.analyses.view import View
from metaeval.render.cells import (
    UNDEFINED,
    Row,
    Source,
    count_text,
    decimals_for,
    fixed,
    interval,
    number,
    p_text,
    percent_text,
    records,
    significant,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots

_MOST_SYSTEMS = 100
_MOST_METRICS = 12
_MOST_PANELS = 6
_MOST_REVERSALS = 12
_STRENGTHS = (
    " A strength is the Bradley-Terry log-odds of beating an average system, which allows for whom "
    "a system met. A metric's score here is the strength from the votes that it would cast."
)


def systems(view: View) -> list[Block]:
    rows = view.table("systems")
    if rows["system"].nunique() < 2:
        return []
    rows = rows.assign(rating=rows["pooled_rating"], won=rows["rating"])
    if _by_strength(view):
        rows = rows.assign(rating=rows["rating_strength"], score=rows["score_strength"])
    metrics = view.metrics_in(rows.dropna(subset=["rating", "score"]))
    if board := view.leaderboards.systems:
        metrics = list(dict.fromkeys([*(m for m in board.order if m in metrics), *metrics]))
    figure = _figure(view, rows, metrics)
    return [*figure, *_table(view, rows, metrics), *_same_systems(view), *_reversals(view)]


def _by_strength(view: View) -> bool:
    return bool(view.table("systems")["rating_strength"].notna().any())


def _rating(view: View) -> str:
    """What people's ranking of the systems follows."""
    if _by_strength(view):
        return "strength"
    if view.has_votes:
        return "share of votes won"
    pool = view.findings.record.options["pool"]
    return {"z": "mean standardised rating", "adjusted": "mean adjusted rating"}.get(
        pool, "mean rating"
    )


def _of_scores(view: View, label: str, metric: str) -> str:
    """A greater strength is better, whichever way the scores behind it point."""
    return label if _by_strength(view) else view.of_scores(label, metric)


def _figure(view: View, rows: pd.DataFrame, metrics: list[str]) -> list[Block]:
    if not metrics:
        return []
    count, board = rows["system"].nunique(), view.leaderboards.systems
    places = max(1, round(count / 4))
    rows = rows.assign(wrong=(rows["score_rank"] - rows["rating_rank"]).abs() >= places)
    shown = [metric for metric in metrics if metric not in view.leaderboard.baselines] or metrics
    titles = {m: _of_scores(view, plots.short_name(m), m) for m in shown[:_MOST_PANELS]}
    for m in titles:
        if board and m in board.order:
            titles[m] += f": {COEFFICIENTS[board.coefficient]} {fixed(board.estimate(m), 2)}"
    caption = (
        f"Each system's score against its {_rating(view)}. For a metric that ranks systems as the "
        "raters do, the points lie along one slope."
    )
    if any(_of_scores(view, "", m) != view.of_ratings("") for m in titles):
        caption += (
            " Where lower is better on just one axis, that slope falls, and a positive coefficient "
            "still means agreement."
        )
    caption += _STRENGTHS * _by_strength(view)
    if len(titles) < len(shown):
        caption += f" These are the {len(titles)} metrics that do so best."
    if count > 25:
        caption += " Systems are named where there is room."
    wrong = f"ranked {places} or more places wrong" if places > 1 else "ranked in the wrong place"
    alt = f"For each metric, a scatter plot of each system's score against its {_rating(view)}."
    across = view.of_ratings(f"the system's {_rating(view)}")
    draw = partial(plots.system_scatter, rows, titles, across, wrong)
    return [Figure(view.name("systems"), caption, alt, draw)]


def _table(view: View, rows: pd.DataFrame, metrics: list[str]) -> list[Block]:
    listed = rows.drop_duplicates("system").sort_values("rating_rank", kind="stable")
    rows = rows[rows["metric"].isin(metrics[:_MOST_METRICS])]
    by_key = {(row["system"], row["metric"]): row for row in records(rows)}
    writers = {metric: decimals_for(own) for metric, own in rows.groupby("metric")["score"]}
    rating = decimals_for(listed["rating"])

    def ranked(value: float, rank: float, write: Callable[[float], str]) -> Cell:
        if pd.isna(value):
            return Cell(UNDEFINED, math.nan)
        return Cell(write(value), value, detail=f"({rank:g})")

    def score(metric: str, row: Row) -> Cell:
        own = by_key.get((row["system"], metric), {})
        return ranked(own.get("score", math.nan), own.get("score_rank", math.nan), writers[metric])

    columns: list[tuple[str, Source]] = [
        ("System", "system"),
        (
            view.of_ratings(_rating(view).capitalize()),
            lambda row: ranked(row["rating"], row["rating_rank"], rating),
        ),
        *((_of_scores(view, m, m), partial(score, m)) for m in metrics[:_MOST_METRICS]),
        ("Outputs", number("n", count_text)),
    ]
    caption = "The systems in the raters' order, with each metric's score. Ranks are in brackets."
    if _by_strength(view):
        caption += " Scores are strengths too."
        columns.insert(2, ("Votes won", number("won", percent_text)))
    if len(listed) > _MOST_SYSTEMS or len(metrics) > _MOST_METRICS:
        caption += (
            f" systems.csv has all {len(listed):,} systems, under all {len(metrics)} metrics."
        )
    return [*table_of(caption, listed.head(_MOST_SYSTEMS), columns, view.name("systems"))]


def _same_systems(view: View) -> list[Block]:
    board, rows = view.leaderboards.systems, view.table("correlations")
    if board is None:
        return []
    rows = rows[(rows["level"] == "system") & (rows["coefficient"] == board.coefficient)]
    rows = rows.dropna(subset="same_systems_low").set_index("metric", drop=False)
    if rows.empty:
        return []
    caption = (
        f"{COEFFICIENTS[board.coefficient]} over systems, with two {view.confidence} intervals. "
        "The first is for other systems of this kind, and the second for these same systems. Both "
        "are for a study of as many new items."
    )
    if pd.notna(ceiling := rows["noise_ceiling"].max()):
        caption += (
            f" Given the noise in {view.judgments}, each system's true quality would reach about "
            f"{fixed(ceiling, 2)} against them."
        )
    columns: dict[str, Source] = {
        "Metric": "metric",
        "Agreement": number("estimate"),
        "For new systems": interval(),
        "For these systems": lambda row: interval()(
            {"low": row["same_systems_low"], "high": row["same_systems_high"]}
        ),
    }
    best = [metric for metric in board.order if metric in rows.index][:_MOST_METRICS]
    return [*table_of(caption, rows.loc[best], columns, notes=[])]


def _reversals(view: View) -> list[Block]:
    rows = view.table("reversals")
    clearest = rows.assign(size=-rows["rating_gap"].abs()).sort_values(["p_adjusted", "size"])
    caption = "Pairs of systems that a metric ranks the wrong way round, the clearest first."
    if len(rows) > _MOST_REVERSALS:
        caption += f" reversals.csv lists {len(rows):,}."

    def is_clear(row: Row) -> Cell:
        untested = pd.isna(row["p_adjusted"])
        if not row["flagged"] and row["p_adjusted"] < view.alpha:
            return Cell("could be harsh raters")
        return Cell("yes" if row["flagged"] else "not tested" if untested else "could be chance")

    columns: dict[str, Source] = {
        "Metric": "metric",
        "Raters prefer": "better",
        "The metric prefers": "worse",
        "Clearly wrong?": is_clear,
        f"Gap in {_rating(view)}": number("rating_gap", decimals_for(rows["rating_gap"])),
        "Gap in score": number("score_gap", significant),
        "p, corrected": number("p_adjusted", p_text),
    }
    return [*table_of(caption, clearest.head(_MOST_REVERSALS), columns)]

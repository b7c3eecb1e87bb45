"""The systems: the rows that score them, and the table of their scores and ratings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import (
    Aligned,
    keep_rated,
    label_codes,
    sampling_of,
    score_sign,
    signed_scores,
)
from metaeval.analyses.names import COEFFICIENTS
from metaeval.analyses.options import Pool
from metaeval.analyses.ratings import PooledRatings, pool_ratings, rating_sign
from metaeval.analyses.tables import Dimension, MetricLabel, Row, System
from metaeval.analyses.view import View
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.prose import some
from metaeval.render.cells import (
    UNDEFINED,
    Record,
    Source,
    count_text,
    decimals_for,
    fixed,
    number,
    percent_text,
    records,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots
from metaeval.stats.bradley_terry import connected_groups
from metaeval.stats.levels import SystemLevel
from metaeval.stats.sample import CorpusCounts, Sample, Votes, finite_rows

_MOST_SYSTEMS = 60
_MOST_METRICS = 12
_MOST_PANELS = 6
_STRENGTHS = (
    " A strength is the Bradley-Terry log-odds of beating an average system, which allows for whom "
    "a system met. A metric's score here is the strength from the votes that it would cast."
)


class SystemScore(Row, table="systems"):
    """a system under a metric"""

    dimension: Dimension
    system: System
    metric: MetricLabel
    score: Annotated[float, "the corpus score, or else the mean score"] = nan
    rating: Annotated[float, "the raw mean rating, or the share of votes won"] = nan
    n: Annotated[int, "the system's outputs"]
    score_rank: Annotated[float, "the system's place by score"] = nan
    rating_rank: Annotated[float, "its place by rating"] = nan
    pooled_rating: Annotated[float, "the mean rating under `pool`"] = nan
    rating_strength: Annotated[
        float, "for votes, the Bradley-Terry strength, which the rank follows"
    ] = nan
    score_strength: Annotated[float, "the same, from the votes that the metric's scores cast"] = nan


@dataclass(frozen=True, eq=False)
class SystemSample:
    """The rated candidates, each once, from which every metric can score a system.

    There may be more of them, and more metrics, than in `Aligned`: a corpus score needs a row's
    counts, and not a score for that row.

    unlinked: the systems that no chain of votes links to the largest group. The sample has
        their rows, but none of their votes.
    """

    scores: Sequence[Scores]
    candidates: Ints
    sample: Sample
    names: tuple[str, ...]
    pool: Pool
    unlinked: tuple[str, ...] = ()


def system_sample(
    dataset: Dataset, scores: Sequence[Scores], aligned: Aligned, pool: Pool
) -> SystemSample:
    # A candidate with many ratings is still one output of its system.
    pool = "mean" if pool == "each" else pool
    rated = pool_ratings(dataset, aligned.dimension, pool)
    usable, evaluated = np.ones(len(dataset), dtype=bool), []
    for each in scores:
        each = each if each.for_systems is None else replace(each, values=each.for_systems)
        # A metric casts its votes by its scores of single candidates.
        counts = each.values[:, None] if each.counts is None or rated.votes else each.counts
        defined = finite_rows(counts)
        if defined[rated.candidates].any():
            usable &= defined
            evaluated.append(each)
    rated = keep_rated(rated, usable)
    rows = rated.candidates
    systems, names = label_codes(dataset, "system", rows)
    matrix = np.array([signed_scores(each, rows) for each in evaluated])
    corpora = {at: corpus for at, each in enumerate(evaluated) if (corpus := _corpus(each, rows))}
    items = label_codes(dataset, "item", rows)[0]
    votes, unlinked = _linked_votes(rated, systems)
    matrix = matrix.reshape(len(evaluated), len(rows))
    sampling = sampling_of(dataset, aligned.dimension, rows)
    sample = Sample(matrix, rated.ratings, items, systems, corpora, votes, sampling)
    return SystemSample(evaluated, rows, sample, names, pool, tuple(names[at] for at in unlinked))


def _linked_votes(rated: PooledRatings, systems: Ints) -> tuple[Votes | None, list[int]]:
    """The votes within the largest group of systems that met, and the systems outside it."""
    if rated.votes is None or not len(systems):
        return None, []
    a, b = (np.searchsorted(rated.candidates, side) for side in (rated.votes.a, rated.votes.b))
    groups = connected_groups(systems[a], systems[b], systems.max() + 1)
    linked = groups == np.bincount(groups).argmax()
    kept = linked[systems[a]]
    return Votes(a[kept], b[kept], rated.votes.values[kept]), np.flatnonzero(~linked).tolist()


def _corpus(scores: Scores, rows: Ints) -> CorpusCounts | None:
    metric, counts = scores.metric, scores.counts
    if metric is None or counts is None:
        return None
    # Counts can be the largest arrays of a study, so they are not copied without need.
    kept = counts if len(rows) == len(counts) else counts[rows]
    return CorpusCounts(
        np.asarray(kept, dtype=float), lambda sums: metric.corpus_score(sums) * score_sign(scores)
    )


def rated_systems(dataset: Dataset, aligned: Aligned, pool: Pool) -> list[SystemScore]:
    """People's own figures, in the order of the input and under no metric."""
    sign = 1 if aligned.kind == "preference" else rating_sign(dataset, aligned.dimension)
    everything = system_sample(dataset, [], aligned, pool)
    raw = everything if everything.pool == "mean" else system_sample(dataset, [], aligned, "mean")
    pooled, strengths = (figures[0] for figures in _means_and_strengths(everything.sample))
    means, ranks = (
        _means_and_strengths(raw.sample)[0][0],
        _ranks(strengths if aligned.votes else pooled),
    )
    # Adding 0 clears the minus sign that a sign flip leaves on a zero.
    people = [
        SystemScore(
            dimension=aligned.dimension,
            system=name,
            metric="",
            rating=means[at] * sign + 0.0,
            n=0,
            rating_rank=ranks[at],
            pooled_rating=pooled[at] * sign + 0.0,
            rating_strength=strengths[at],
        )
        for at, name in enumerate(everything.names)
    ]
    first_rows = dataset.candidates.groupby("system")["row"].min().to_dict()
    people.sort(key=lambda row: first_rows[row.system])
    return people


def system_table(dataset: Dataset, aligned: Aligned, rows: SystemSample) -> list[SystemScore]:
    """Raw scores and mean ratings, ranked as the system level takes them.

    People's figures come from all their ratings, whichever outputs a metric could not score.
    """
    if not len(rows.sample) or not rows.scores:
        return []
    people = rated_systems(dataset, aligned, rows.pool)
    means, strengths = (figures[1:] for figures in _means_and_strengths(rows.sample))
    assert rows.sample.systems is not None
    sizes, places = np.bincount(rows.sample.systems), {n: at for at, n in enumerate(rows.names)}
    table = []
    for each, own_means, own_strengths in zip(rows.scores, means, strengths, strict=True):
        ranks = _ranks(own_strengths if aligned.votes else own_means)
        for row in people:
            row = replace(row, metric=each.label)
            if (at := places.get(row.system)) is not None:
                row = replace(
                    row,
                    score=own_means[at] * score_sign(each) + 0.0,
                    score_strength=own_strengths[at],
                    score_rank=ranks[at],
                    n=int(sizes[at]),
                )
            table.append(row)
    return table


def _means_and_strengths(sample: Sample) -> tuple[Floats, Floats]:
    """Each of shape (1 + metrics, systems), with people first. Only votes give strengths."""

    def figures(votes: Votes | None) -> Floats:
        level = SystemLevel(replace(sample, votes=votes), {}, None)
        return np.vstack([level.ratings, level.scores])

    means = figures(None)
    return means, figures(sample.votes) if sample.votes else np.full_like(means, np.nan)


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.Series(values).rank(method="min", ascending=False), float)


def systems_section(view: View) -> list[Block]:
    rows = view.table(SystemScore)
    if rows["system"].nunique() < 2:
        return []
    rows = rows.assign(rating=rows["pooled_rating"], won=rows["rating"])
    if _by_strength(view):
        rows = rows.assign(rating=rows["rating_strength"], score=rows["score_strength"])
    metrics = view.metrics_in(rows.dropna(subset=["rating", "score"]))
    if board := view.leaderboards.systems:
        metrics = list(dict.fromkeys([*(m for m in board.order if m in metrics), *metrics]))
    figure = _figure(view, rows, metrics)
    if view.position:  # The dimensions share a table, and so need the same columns.
        metrics = list(dict.fromkeys(view.table(SystemScore)["metric"]))
    return [*figure, *_table(view, rows, metrics)]


def ranks_figure(views: list[View]) -> list[Block]:
    """For each dimension, the systems' ranks by people and by the metric to use, or the best."""
    panels = []
    for view in views:
        rows, board = view.table(SystemScore), view.leaderboards.systems or view.leaderboard
        metric = view.focus or view.recommended.get("systems") or board.leader
        rows = rows[rows["metric"] == metric].dropna(subset=["rating_rank", "score_rank"])
        if len(rows) > 1:
            panels.append(rows.assign(panel=f"{view.dimension}: {metric}"))
    if not panels:
        return []
    rows, wrong = _with_misplaced(pd.concat(panels[:_MOST_PANELS]))
    caption = "Each system's rank by people, and by the metric that is named."
    if panels[_MOST_PANELS:]:
        caption += f" These are the first {_MOST_PANELS} dimensions."
    return [Figure("systems", caption, caption, partial(plots.system_ranks, rows, wrong))]


def _with_misplaced(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """With `wrong` for the systems that are out by a quarter of the field, and the words for it."""
    places = max(1, round(rows["system"].nunique() / 4))
    words = f"ranked {places} or more places wrong" if places > 1 else "ranked in the wrong place"
    # Systems that people rated alike may take their shared places in any order.
    tied = rows.groupby(["dimension", "metric", "rating_rank"])["system"].transform("size")
    gap = rows["score_rank"] - rows["rating_rank"]
    return rows.assign(wrong=(gap <= -places) | (gap - (tied - 1) >= places)), words


def _by_strength(view: View) -> bool:
    return bool(view.table(SystemScore)["rating_strength"].notna().any())


def ranked_by(view: View) -> str:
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
    rows, wrong = _with_misplaced(rows)
    shown = [metric for metric in metrics if metric not in view.leaderboard.baselines] or metrics
    titles = {m: _of_scores(view, m, m) for m in view.shown(shown, _MOST_PANELS)}
    for m in titles:
        if board and m in board.order:
            titles[m] += f": {COEFFICIENTS[board.coefficient]} {fixed(board.estimate(m), 2)}"
    caption = (
        f"The systems in order of their {ranked_by(view)}, best first. A metric that ranks them as "
        "the raters do has the same slope as people."
    )
    if any(_of_scores(view, "", m) != view.of_ratings("") for m in titles):
        caption += (
            " Where lower is better in just one of the two, the slopes are opposite, and a "
            "positive coefficient still means agreement."
        )
    if _by_strength(view):
        caption += _STRENGTHS
    if len(titles) < len(shown):
        caption += " These are the metrics that do so best, and any that is recommended."
    if count > plots.MOST_SYSTEMS_NAMED:
        caption += " systems.csv has the systems' names."
    alt = f"Each system's {ranked_by(view)}, and its score by each metric."
    across = view.of_ratings(ranked_by(view))
    draw = partial(plots.system_scores, rows, titles, across, wrong)
    return [Figure(view.name("systems"), caption, alt, draw)]


def _table(view: View, rows: pd.DataFrame, metrics: list[str]) -> list[Block]:
    listed = rows.assign(n=rows.groupby("system")["n"].transform("max")).drop_duplicates("system")
    listed = listed.sort_values("rating_rank", kind="stable")
    rows = rows[rows["metric"].isin(metrics[:_MOST_METRICS])]
    by_key = {(row["system"], row["metric"]): row for row in records(rows)}
    writers = {metric: decimals_for(own) for metric, own in rows.groupby("metric")["score"]}
    rating = decimals_for(listed["rating"])

    def ranked(value: float, rank: float, write: Callable[[float], str]) -> Cell:
        if pd.isna(value):
            return Cell(UNDEFINED, math.nan)
        return Cell(write(value), value, detail=f"({rank:g})")

    def score(metric: str, row: Record) -> Cell:
        own = by_key.get((row["system"], metric), {})
        return ranked(own.get("score", math.nan), own.get("score_rank", math.nan), writers[metric])

    columns: list[tuple[str, Source]] = [
        ("System", "system"),
        (
            view.of_ratings(ranked_by(view).capitalize()),
            lambda row: ranked(row["rating"], row["rating_rank"], rating),
        ),
        *((_of_scores(view, m, m), partial(score, m)) for m in metrics[:_MOST_METRICS]),
        ("Outputs", number("n", count_text)),
    ]
    caption = "The systems in the raters' order, with each metric's score. Ranks are in brackets."
    totals, notes, most = (
        rows.groupby("metric", sort=False)["n"].sum(),
        [],
        view.most(_MOST_SYSTEMS),
    )
    if fewer := [f"{metric} on {n:,}" for metric, n in totals.items() if n < totals.max()]:
        notes.append(f"Some scores rest on fewer outputs: {some(fewer, 8)} of {totals.max():,}.")
    if _by_strength(view):
        caption += " Scores are strengths too."
        columns.insert(2, ("Votes won", number("won", percent_text)))
    if len(listed) > most or len(metrics) > _MOST_METRICS:
        notes.append(f"systems.csv has all {len(listed):,} systems, under every metric.")
    notes += [note for note in listed["note"].unique() if note] if "note" in listed else []
    return [*table_of(caption, listed.head(most), columns, "systems", notes)]

"""Ratings alone are a study: each system's mean rating, where there is no metric to test."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.agreement.raters import alpha_table
from metaeval.analyses.agreement.systems import rated_systems
from metaeval.analyses.alignment import label_codes
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.diagnosis.design import raters_confounded
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.outcome import Found
from metaeval.analyses.ratings import pool_ratings, rating_sign, raw_ratings
from metaeval.analyses.tables import Dimension, High, Low, Note, Row, System
from metaeval.analyses.view import View
from metaeval.findings import Finding, Severity, mark_each, method, notice
from metaeval.prose import listed
from metaeval.render.cells import (
    Source,
    count_text,
    decimals_for,
    interval,
    number,
    percent_text,
    significant,
    table_of,
)
from metaeval.render.document import Block
from metaeval.stats.regression import estimate_mean
from metaeval.stats.sample import distinct_count

_MOST_SYSTEMS = 50
_METHOD = method(
    "human_score_intervals",
    "A system's mean has a Wilson score interval on the range of the ratings, with errors "
    "clustered by item. It holds for other items, rated by these raters.",
)


class HumanScore(Row, table="human_scores"):
    """a system, in a study that has no metric"""

    dimension: Dimension
    system: System
    rating: Annotated[float, "the mean rating under `pool`, or the share of votes won"]
    low: Low = nan
    high: High = nan
    n: Annotated[int, "the system's rated outputs"]
    rank: Annotated[float, "its place; for votes, by Bradley-Terry strength"] = nan
    note: Note = None


def _has_no_metric(run: Run) -> bool:
    return bool(run.dimensions) and len(run.scores) == len(baselines_among(run.scores))


def _measure(run: Run) -> Iterator[Found]:
    for evidence in run.dimensions:
        if evidence.on_votes and not evidence.dataset.has("system"):
            continue  # Every vote has a winner and a loser, so the mean says nothing.
        yield _METHOD
        rows = sorted(_human_scores(evidence), key=lambda row: (isnan(row.rank), row.rank))
        yield from rows
        if run.options.diagnose:
            yield _the_best(evidence, rows).in_verdict("estimate", evidence.dimension)


def _human_scores(evidence: Evidence) -> Iterator[HumanScore]:
    dataset, dimension, options = evidence.dataset, evidence.dimension, evidence.options
    rated = pool_ratings(dataset, dimension, "mean" if options.pool == "each" else options.pool)
    sign = 1.0 if evidence.on_votes else rating_sign(dataset, dimension)
    ratings, items = rated.ratings * sign, label_codes(dataset, "item", rated.candidates)[0]
    ends = [*(options.rating_range or ()), *ratings[[ratings.argmin(), ratings.argmax()]]]
    if evidence.on_votes:
        ends = [0.0, 1.0]
    elif options.pool not in ("z", "adjusted"):
        given = raw_ratings(dataset, dimension).values * sign
        ends += [given.min(), given.max()]
    names: Sequence[str] = [""]
    systems, ranks = np.zeros_like(items), dict[str, float]()
    if dataset.has("system"):
        systems, names = label_codes(dataset, "system", rated.candidates)
        people = rated_systems(dataset, evidence.aligned, options.pool)
        ranks = {row.system: row.rating_rank for row in people}
    for name, own in zip(names, pd.Series(systems).groupby(systems).indices.values(), strict=True):
        row = HumanScore(
            dimension=dimension,
            system=name,
            rating=float(ratings[own].mean()) + 0.0,
            n=len(own),
            rank=ranks.get(name, nan),
        )
        low = high = nan
        if distinct_count(items[own]) > 1:
            found = estimate_mean(ratings[own], None, items[own], (min(ends), max(ends)))
            low, high = found.interval(options.confidence)
        text = "An interval takes two items, and ratings that differ."
        yield replace(
            row, low=low, high=high, note=notice("no_interval", text) if isnan(low) else None
        )


def _the_best(evidence: Evidence, rows: Sequence[HumanScore]) -> Finding:
    best = rows[0]
    write = percent_text if evidence.on_votes else significant
    figure = write(best.rating)
    if not isnan(best.low):
        confidence = f"{100 * evidence.options.confidence:g}%"
        figure += f" ({confidence} interval {write(best.low)} to {write(best.high)})"
    if not rows[1:]:
        what = "share of votes won" if evidence.on_votes else "rating"
        return notice("mean_rating", f"The mean {what} is {figure}.")
    if reason := _no_order(evidence, rows):
        return notice("no_best_rated", f"No system can be put first: {reason}.")
    first = mark_each((row.system for row in rows if row.rank == best.rank), "system")
    figure = f"wins {figure} of its votes" if evidence.on_votes else f"has a mean of {figure}"
    text = f"{evidence.raters.capitalize()} put {listed(first)} first: {first[0]} {figure}."
    if close := [
        r.system for r in rows[len(first) :] if not (r.high < best.low or r.low > best.high)
    ]:
        others = listed(mark_each(close, "system"), word="or")
        doubt = "With no interval, nothing sets" if isnan(best.low) else "The intervals do not set"
        text += f" {doubt} it apart from {others}."
    return notice("best_rated", text)


def _no_order(evidence: Evidence, rows: Sequence[HumanScore]) -> str:
    """Why the systems' figures cannot be compared, or ""."""
    if any(isnan(row.rank) for row in rows):
        return "the votes do not put all the systems in one order"
    found = raters_confounded(evidence.dataset, evidence.dimension, evidence.options.pool)
    if found and found.severity is Severity.BLOCKING:
        return "their means also show how harsh their own raters were"
    return ""


def _at_a_glance(view: View) -> list[Block]:
    rows = view.table(HumanScore)
    is_alone = HumanScore.table in view.findings.tables and not view.leaderboards.cells
    agreement = alpha_table(view) if is_alone else []
    if rows.empty:
        return [*agreement]
    write = percent_text if view.has_votes else decimals_for(rows["rating"])
    mean = "Share of votes won" if view.has_votes else view.of_ratings("Mean rating")
    caption = (
        f"The systems by {view.judgments}, the best first. The intervals allow for other items."
    )
    if view.has_votes:
        caption += " The order allows for whom each system met, which the share does not."
    if len(rows) > _MOST_SYSTEMS:
        caption += f" human_scores.csv has all {len(rows):,}."
    columns: dict[str, Source] = {
        "System": "system",
        mean: number("rating", write),
        f"{view.confidence} interval": interval(write),
        "Outputs": number("n", count_text),
    }
    table = table_of(caption, rows.head(_MOST_SYSTEMS), columns, view.name("human-scores"))
    return [*table, *agreement]


HUMAN_SCORES = Analysis([HumanScore], _measure, _has_no_metric, at_a_glance=_at_a_glance)

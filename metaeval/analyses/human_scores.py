"""Ratings alone are a study: each system's mean rating, where there is no metric to test."""

from collections.abc import Iterator, Sequence
from math import comb, isnan, nan
from typing import Annotated

import numpy as np

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS, FEWEST_UNITS
from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.agreement.raters import alpha_table
from metaeval.analyses.agreement.systems import rated_systems
from metaeval.analyses.alignment import label_codes, sampling_of
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.diagnosis.design import raters_confounded
from metaeval.analyses.diagnosis.sample import rows_by_system, units_by_system
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.outcome import Found
from metaeval.analyses.ratings import pool_ratings, rating_sign, raw_ratings
from metaeval.analyses.tables import Dimension, High, Low, Note, Row, System
from metaeval.analyses.view import View
from metaeval.findings import Finding, Severity, mark_each, method, notice
from metaeval.prose import listed, spelt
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
from metaeval.stats.sample import Sample, distinct_count
from metaeval.stats.system_gaps import mean_gap_p

_MOST_SYSTEMS = 50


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
        if (doubt := run.doubts.get(evidence.dimension)) and doubt.within_systems:
            yield doubt.finding.in_verdict("caveat", evidence.dimension)
            continue
        yield method(
            "human_score_intervals",
            "A system's mean has a Wilson score interval on the range of the ratings, with errors "
            f"clustered by {run.dataset.unit}. It holds for other {run.dataset.unit}s, rated by "
            "these raters. Gaps between systems get paired t tests, with Bonferroni's correction.",
        )
        sample, names = _rated_outputs(evidence)
        rows = sorted(_human_scores(evidence, sample, names), key=lambda r: (isnan(r.rank), r.rank))
        yield from rows
        if run.options.diagnose:
            tied = _tied_with(rows[0].system, sample, names, 1 - run.options.confidence)
            yield _the_best(evidence, rows, tied).in_verdict("estimate", evidence.dimension)


def _rated_outputs(evidence: Evidence) -> tuple[Sample, tuple[str, ...]]:
    """Each once, with the names of their systems. Without any, all are of the system ""."""
    dataset, dimension, pool = evidence.dataset, evidence.dimension, evidence.options.pool
    rated = pool_ratings(dataset, dimension, "mean" if pool == "each" else pool)
    items = label_codes(dataset, "item", rated.candidates)[0]
    systems, names = np.zeros_like(items), tuple[str, ...]([""])
    if dataset.has("system"):
        systems, names = label_codes(dataset, "system", rated.candidates)
    sampling = sampling_of(dataset, dimension, rated.candidates)
    return Sample(
        np.empty((0, len(items))), rated.ratings, items, systems, sampling=sampling
    ), names


def _human_scores(evidence: Evidence, sample: Sample, names: Sequence[str]) -> Iterator[HumanScore]:
    dataset, dimension, options = evidence.dataset, evidence.dimension, evidence.options
    sign = 1.0 if evidence.on_votes else rating_sign(dataset, dimension)
    ratings = sample.ratings * sign
    ends = [*(options.rating_range or ()), ratings.min(), ratings.max()]
    if evidence.on_votes:
        ends = [0.0, 1.0]
    elif options.pool not in ("z", "adjusted"):
        given = raw_ratings(dataset, dimension).values * sign
        ends += [given.min(), given.max()]
    people = rated_systems(dataset, evidence.aligned, options.pool) if dataset.has("system") else []
    ranks = {row.system: row.rating_rank for row in people}
    fewest = FEWEST_DOCUMENTS if dataset.has("document") else 2
    lacks = notice(
        "no_interval",
        f"An interval takes {spelt(fewest)} {dataset.unit}s, and ratings that differ.",
    )
    for name, own in zip(names, rows_by_system(sample), strict=True):
        items, sampling = sample.items[own], sample.sampling.take(own)
        low = high = nan
        if distinct_count(sampling.clusters(items)) >= fewest:
            bounds = min(ends), max(ends)
            found = estimate_mean(ratings[own], None, items, bounds, sampling=sampling)
            low, high = found.interval(options.confidence)
        yield HumanScore(
            dimension=dimension,
            system=name,
            rating=float(np.average(ratings[own], weights=sampling.weights)) + 0.0,
            low=low,
            high=high,
            n=len(own),
            rank=ranks.get(name, nan),
            note=lacks if isnan(low) else None,
        )


def _tied_with(best: str, sample: Sample, names: Sequence[str], alpha: float) -> set[str]:
    """The systems that are not clearly worse. The best was chosen, so every pair counts."""
    units = units_by_system(sample, FEWEST_UNITS["items"])
    p = mean_gap_p(sample.ratings, sample, np.arange(len(names)), units)[names.index(best)]
    return {
        name for name, own in zip(names, p * comb(len(names), 2), strict=True) if not own < alpha
    }


def _the_best(evidence: Evidence, rows: Sequence[HumanScore], tied: set[str]) -> Finding:
    best = rows[0]
    write = percent_text if evidence.on_votes else significant
    figure = write(best.rating)
    if not isnan(best.low):
        confidence = f"{100 * evidence.options.confidence:g}%"
        figure += f" ({confidence} interval {write(best.low)} to {write(best.high)})"
    if not rows[1:]:
        what = "share of votes won" if evidence.on_votes else "rating"
        return notice("mean_rating", f"The mean {what} is {figure}.").in_brief(
            f"all outputs: mean {figure}"
        )
    if reason := _no_order(evidence, rows):
        return notice("no_best_rated", f"No system can be put first: {reason}.").in_brief(
            f"none: {reason}"
        )
    first = mark_each((row.system for row in rows if row.rank == best.rank), "system")
    figure = f"wins {figure} of its votes" if evidence.on_votes else f"has a mean of {figure}"
    text = f"{evidence.raters.capitalize()} put {listed(first)} first: {first[0]} {figure}."
    if close := [row.system for row in rows[len(first) :] if row.system in tied]:
        others = listed(mark_each(close, "system"), word="or")
        doubt = "With no interval, nothing sets" if isnan(best.low) else "The ratings do not set"
        text += f" {doubt} it apart from {others}."
    brief = listed([*first, *mark_each(close, "system")], 3, "or")
    return notice("best_rated", text).in_brief(brief)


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
    caption = f"The systems by {view.judgments}, the best first."
    if view.has_votes:
        caption += " The order allows for whom each system met, which the share does not."
    if len(rows) > (most := view.most(_MOST_SYSTEMS)):
        caption += " human_scores.csv has them all."
    columns: dict[str, Source] = {
        "System": "system",
        mean: number("rating", write),
        f"{view.confidence} interval": interval(write),
        "Outputs": number("n", count_text),
    }
    table = table_of(caption, rows.head(most), columns, "human-scores")
    return [*table, *agreement]


HUMAN_SCORES = Analysis([HumanScore], _measure, _has_no_metric, at_a_glance=_at_a_glance)

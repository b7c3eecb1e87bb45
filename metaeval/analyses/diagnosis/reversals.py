"""Pairs of systems that a metric ranks the wrong way round."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.agreement.systems import SystemSample, ranked_by, system_sample
from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.diagnosis.design import HARSHEST, system_confounding
from metaeval.analyses.diagnosis.sample import units_by_system
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.missing import Part
from metaeval.analyses.names import ON_SYSTEMS
from metaeval.analyses.tables import AdjustedP, Dimension, MetricLabel, Names, Row
from metaeval.analyses.view import View
from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, mark, warning
from metaeval.prose import spelt, they
from metaeval.render.cells import (
    Record,
    Source,
    decimals_for,
    number,
    p_text,
    significant,
    table_of,
)
from metaeval.render.document import Block, Cell
from metaeval.stats.system_gaps import corpus_gap_p, mean_gap_p

_MOST_SYSTEMS = 200
_MOST_PER_METRIC = 50
_MOST_REVERSALS = 8


class Reversal(Row, table="reversals"):
    """two systems that a metric puts in the wrong order"""

    dimension: Dimension
    metric: MetricLabel
    better: Annotated[str, "the system that people prefer", Names("system")]
    worse: Annotated[str, "the system that the metric prefers", Names("system")]
    rating_gap: Annotated[float, "how far apart their ratings are"] = nan
    score_gap: Annotated[float, "how far apart their scores are"] = nan
    p_adjusted: AdjustedP = nan
    flagged: Annotated[bool, "both gaps are significant after correction"]


def find_reversals(evidence: Evidence) -> Iterator[Reversal]:
    for part in evidence.parts:
        yield from _reversals(evidence, part)


def _reversals(evidence: Evidence, part: Part) -> Iterator[Reversal]:
    """A reversal is flagged where the ratings and the metric are both sure of their order.

    That is after a Bonferroni correction for the number of pairs. Gaps are sizes, on each side's
    own scale, or in strength for votes. A gap that harsh raters could explain is not flagged.
    """
    aligned, alpha = part.aligned, 1 - evidence.options.confidence
    if aligned.systems is None or not len(aligned.systems):
        return
    by_system = cache(
        lambda: system_sample(evidence.dataset, part.scores, aligned, evidence.options.pool)
    )
    confounding = system_confounding(evidence.dataset, evidence.dimension)
    counts = np.bincount(aligned.systems)
    codes = np.sort(np.argsort(-counts, kind="stable")[:_MOST_SYSTEMS])
    names = np.array(aligned.system_names, dtype=object)[codes]
    pairs = len(codes) * (len(codes) - 1) / 2
    units = units_by_system(aligned.sample)[codes]
    rating_p = mean_gap_p(aligned.ratings, aligned.sample, codes, units)
    reach = (
        HARSHEST * aligned.ratings.std() * np.array([confounding.get(name, 0) for name in names])
    )
    gaps = ("rating_strength", "score_strength") if aligned.votes else ("pooled_rating", "score")
    by_key = {(row.metric, row.system): row for row in evidence.agreement.systems}
    for metric, scores in zip(aligned.metrics, aligned.scores, strict=True):
        rows = [by_key.get((metric, name)) for name in names]
        rating_gaps, score_gaps, rating_order, score_order = (
            np.subtract.outer(*[[getattr(row, column, np.nan) for row in rows]] * 2)
            for column in (*gaps, "rating_rank", "score_rank")
        )
        better, worse = np.nonzero((rating_order < 0) & (score_order > 0))
        if metric in baselines_among(evidence.scores) or not len(better):
            continue
        if not aligned.votes and evidence.by_label[metric].counts is not None:
            score_p = _corpus_p(by_system(), metric, names.tolist(), units)
        else:
            score_p = mean_gap_p(scores, aligned.sample, codes, units)
        p = np.minimum(pairs * np.maximum(rating_p[better, worse], score_p[worse, better]), 1)
        sizes = np.abs(rating_gaps[better, worse])
        flagged = (p < alpha) & (sizes > np.hypot(reach[better], reach[worse]))
        for at in np.lexsort((-sizes, ~flagged))[:_MOST_PER_METRIC]:
            a, b = better[at], worse[at]
            yield Reversal(
                dimension=aligned.dimension,
                metric=metric,
                better=names[a],
                worse=names[b],
                rating_gap=sizes[at],
                score_gap=abs(score_gaps[a, b]),
                p_adjusted=p[at],
                flagged=bool(flagged[at]),
            )


def _corpus_p(rows: SystemSample, metric: str, names: list[str], units: Ints) -> Floats:
    corpus = rows.sample.corpora[[each.label for each in rows.scores].index(metric)]
    codes = pd.Index(rows.names).get_indexer(pd.Index(names))
    return corpus_gap_p(corpus, rows.sample, codes, np.where(codes < 0, 0, units))


def _conclude(evidence: Evidence, rows: Sequence[Reversal]) -> Iterator[Finding]:
    """Where the best rated system lands in a metric's lower half, or the worst in its upper."""
    systems = evidence.agreement.systems
    unranked = {row.metric for row in systems if isnan(row.score)}
    systems = [row for row in systems if row.metric not in unranked]
    count = len({row.system for row in systems})
    for is_best in (True, False):
        sure = {(r.metric, r.better if is_best else r.worse) for r in rows if r.flagged}
        end, other_end = (1, count) if is_best else (count, 1)
        wrong = [
            row
            for row in systems
            if (row.metric, row.system) in sure
            and row.rating_rank == end
            and abs(row.score_rank - end) > (count - 1) / 2
        ]
        if not wrong:
            continue
        wrong = [row for row in wrong if row.system == wrong[0].system]
        far = [row.metric for row in wrong if row.score_rank == other_end]
        near = [row.metric for row in wrong if row.score_rank != other_end]
        place, opposite, half = (
            ("first", "last", "lower") if is_best else ("last", "first", "upper")
        )
        clauses = [
            f"{they(metrics, 'rank', most=12)} it {where}"
            for metrics, where in ((far, opposite), (near, f"in the {half} half"))
            if metrics
        ]
        metric = evidence.subject if evidence.subject in far + near else (far + near)[0]
        yield (
            warning(
                "system_misplaced",
                f"{evidence.raters.capitalize()} rank {mark(wrong[0].system, 'system')} {place} of "
                f"{spelt(count)} systems, while {', and '.join(clauses)}.",
            )
            .in_brief(f"{metric} misplaces the {'best' if is_best else 'worst'} system")
            .in_verdict("fault", evidence.dimension, metric)
        )
        if count == 2:  # The other end would say the same again.
            return


def _section(view: View) -> list[Block]:
    rows = view.table(Reversal)
    clearest = rows.assign(size=-rows["rating_gap"].abs()).sort_values(["p_adjusted", "size"])
    caption = (
        "Pairs of systems that a metric ranks the wrong way round, the clearest first. "
        "reversals.csv has more."
    )

    def is_clear(row: Record) -> Cell:
        untested = pd.isna(row["p_adjusted"])
        if not row["flagged"] and row["p_adjusted"] < view.alpha:
            return Cell("could be harsh raters")
        return Cell("yes" if row["flagged"] else "not tested" if untested else "could be chance")

    columns: dict[str, Source] = {
        "Metric": "metric",
        "Raters prefer": "better",
        "The metric prefers": "worse",
        "Clearly wrong?": is_clear,
        f"Gap in {ranked_by(view)}": number("rating_gap", decimals_for(rows["rating_gap"])),
        "Gap in score": number("score_gap", significant),
        "p, corrected": number("p_adjusted", p_text),
    }
    return [*table_of(caption, clearest.head(view.most(_MOST_REVERSALS)), columns)]


REVERSALS = diagnosis([Reversal], find_reversals, _conclude, {ON_SYSTEMS: _section})

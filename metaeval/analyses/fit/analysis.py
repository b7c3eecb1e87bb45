"""What a fit gained on what it did not see, what it leans on, and what is therefore saved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import (
    AdjustedHigh,
    AdjustedLow,
    Correlation,
    Leaderboard,
    baselines_among,
    contender_count,
)
from metaeval.analyses.alignment import align_dimension, signed_scores
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.diagnosis.sample import estimate_cell
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.fit.learning import Fit, Unseen
from metaeval.analyses.outcome import Found
from metaeval.analyses.strength import length_estimate, titled
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    Estimate,
    High,
    LevelName,
    Low,
    MetricLabel,
    Row,
)
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, method, notice, warning
from metaeval.metrics.fitted import FILE_NAME, FITTED, Fitted, HeldOut
from metaeval.prose import counted, decimal, in_prose, sentences
from metaeval.render.cells import interval, named, number, percent_text, table_of
from metaeval.render.document import Block, Figure
from metaeval.render.figures import plots
from metaeval.stats.estimates import Estimates

_MOST_NAMED, _MOST_LISTED = 3, 10
_LEANS_ON_LENGTH = 0.3  # The rank correlation of its scores with length.


class FitResult(Row, table="fit"):
    """the fit against the best single metric, on what it did not see"""

    dimension: Dimension
    held_out: Annotated[Unseen, "`items`, or `systems` for new systems on new items", SAFE]
    level: LevelName
    coefficient: CoefficientName
    estimate: Estimate = nan
    low: AdjustedLow = nan
    high: AdjustedHigh = nan
    best_metric: Annotated[str, "the best single metric that can be saved", SAFE]
    best_estimate: Annotated[float, "its agreement"] = nan
    gain: Annotated[float, "the fit's agreement minus that metric's"] = nan
    gain_low: Low = nan
    gain_high: High = nan
    saved: Annotated[str, "what metric.json holds: `fitted`, or that metric", SAFE]


class FitPart(Row, table="fit_parts"):
    """a part of the saved metric"""

    dimension: Dimension
    metric: MetricLabel
    share: Annotated[float, "its share of the variance, negative where it offsets other parts"]


class LearningPoint(Row, table="learning_curve"):
    """the fit's held-out agreement, had it had this many ratings"""

    dimension: Dimension
    ratings: Annotated[int, "the ratings or votes that it learnt from"]
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan


def against_the_best(fit: Fit, evidence: Evidence) -> FitResult:
    board = evidence.boards.outputs
    assert board is not None
    rivals = [metric for metric in board.contenders if metric in fit.singles]
    best = rivals[0] if rivals else fit.best_single
    # To beat every rival is to beat the best, whichever that truly is.
    is_better = bool(rivals) and all(board.beats(FITTED, rival) for rival in rivals)
    row, gain = evidence.boards.rows_of(board)[FITTED], board.compare(FITTED, best)
    return FitResult(
        dimension=evidence.dimension,
        held_out="items",
        level=board.level,
        coefficient=board.coefficient,
        estimate=row.estimate,
        low=row.adjusted_low,
        high=row.adjusted_high,
        best_metric=best,
        best_estimate=board.estimate(best),
        gain=gain.difference,
        gain_low=gain.low,
        gain_high=gain.high,
        saved=FITTED if is_better or len(fit.parts) == 1 else best,
    )


def saved_metric(fit: Fit, results: Sequence[FitResult], rows: Iterable[Correlation]) -> Fitted:
    """A single metric learnt nothing of the order, so its figure in the study is its own."""
    first = results[0]

    def stated(*figures: float) -> HeldOut:
        estimate, low, high = (None if isnan(each) else round(each, 4) for each in figures)
        return HeldOut(
            level=first.level,
            coefficient=first.coefficient,
            estimate=estimate,
            low=low,
            high=high,
            confidence=fit.options.confidence,
        )

    if first.saved == FITTED:
        return fit.metric(
            fit.model, {r.held_out: stated(r.estimate, r.low, r.high) for r in results}
        )
    cell = first.saved, first.level, first.coefficient
    row = next(r for r in rows if (r.metric, r.level, r.coefficient) == cell)
    held_out = stated(row.estimate, row.adjusted_low, row.adjusted_high)
    return fit.metric(fit.alone(first.saved), {"items": held_out})


def with_wider_intervals(correlations: pd.DataFrame) -> pd.DataFrame:
    """The fit's rows get their adjusted intervals, since a plain one can be too narrow for it."""
    is_fit = correlations["metric"] == FITTED
    ends = {
        end: correlations[end].mask(is_fit, correlations[f"adjusted_{end}"])
        for end in ("low", "high")
    }
    return correlations.assign(**ends)


def _measure(fit: Fit, run: Run) -> Iterator[Found]:
    (evidence,) = run.dimensions
    board, result = evidence.boards.outputs, against_the_best(fit, evidence)
    assert board is not None
    yield from (result, _how(fit))
    if len(fit.parts) == 1:
        yield _calibrated(fit, evidence).in_verdict("fit", result.dimension)
        return
    yield _gain(result, board, evidence).in_verdict("fit", result.dimension)
    yield from _on_new_systems(fit, result, board, contender_count(evidence.scores))
    yield from _learning_curve(fit, board)
    if result.saved == FITTED:
        yield from _leanings(fit, evidence)


def _gain(result: FitResult, board: Leaderboard, evidence: Evidence) -> Finding:
    best, as_share = result.best_metric, board.counts_votes
    figures = (
        f"on held-out {evidence.dataset.unit}s it gets {titled(board, result.estimate)} against "
        f"{decimal(result.best_estimate, as_share)}"
    )
    if result.saved == FITTED:
        length = length_estimate(board)
        text = sentences(
            f"The fit is clearly better than the best single metric in it, {best}: {figures}.",
            f"Length alone gets {decimal(length, as_share)}."
            if length > result.best_estimate
            else "",
            f"{FILE_NAME} holds the fit.",
        )
        brief = f"the fit, {decimal(result.gain, as_share)} above {best}"
        return notice("fit_is_better", text).in_brief(brief)
    text = sentences(
        f"The fit is not clearly better than the best single metric in it, {best}: {figures}.",
        "" if evidence.options.draws else "With --draws 0 it cannot be tested.",
        f"{FILE_NAME} holds {best} alone, {_as_answer(evidence)}.",
    )
    return notice("fit_is_not_better", text).in_brief(f"{best}: the fit is not clearly better")


def _as_answer(evidence: Evidence) -> str:
    return "as a chance of winning a vote" if evidence.on_votes else "put on the raters' scale"


def _calibrated(fit: Fit, evidence: Evidence) -> Finding:
    (part,), aligned = fit.parts, fit.aligned
    text = f"{FILE_NAME} holds {part.label}, {_as_answer(evidence)}. Its order is kept."
    if part.is_judge and not evidence.on_votes:
        ratings = aligned.ratings * np.sign(fit.ends[1] - fit.ends[0])
        given = evidence.by_label[part.label].values  # In steps of the scale, as the ratings are.
        before, after = (
            np.average(values[aligned.candidates] - ratings, weights=aligned.sampling.weights)
            for values in (given, fit.on_scale(fit.as_predicted))
        )
        text += (
            f" On held-out {fit.dataset.unit}s its offset from the mean rating goes from "
            f"{decimal(before)} to {decimal(after)}."
        )
    return notice("calibrated", text).in_brief(f"{part.label}, calibrated")


def _how(fit: Fit) -> Finding:
    return method(
        "how_it_was_fitted",
        f"{FITTED} is an additive model of {counted(len(fit.parts), 'score')}, fitted by ridge "
        f"regression with Platt's scaling. Its figures are cross-validated by {fit.dataset.unit}, "
        "with every choice made inside the folds, and the folds' predictions are pooled by "
        "quantile normalisation. Its intervals are the adjusted ones. To rank systems, each is "
        "held out as well.",
    )


def _measured(fit: Fit, board: Leaderboard, scores: Sequence[Floats]) -> Estimates | None:
    """The board's statistic for each of these scores (candidates,), with the study's pooling."""
    aligned = align_dimension(fit.dataset, fit.parts, fit.aligned.dimension, fit.options)
    labels = tuple(map(str, range(len(scores))))
    aligned = replace(aligned, metrics=labels, scores=np.array(scores)[:, aligned.candidates])
    return estimate_cell(aligned, board.level, board.coefficient, fit.options)


def _on_new_systems(
    fit: Fit, on_items: FitResult, board: Leaderboard, contenders: int
) -> Iterator[Found]:
    best, confidence = on_items.best_metric, fit.options.confidence
    if np.isnan(fit.on_new_systems).all():
        return
    if not (
        found := _measured(
            fit, board, [fit.on_new_systems, fit.values[fit.aligned.metrics.index(best)]]
        )
    ):
        return
    (low, _), (high, _) = found.interval(1 - (1 - confidence) / contenders)
    (gain_low,), (gain_high,) = found.differences.interval(confidence)
    yield replace(
        on_items,
        held_out="systems",
        estimate=found.estimates[0],
        low=low,
        high=high,
        best_estimate=found.estimates[1],
        gain=found.differences.estimates[0],
        gain_low=gain_low,
        gain_high=gain_high,
    )
    if on_items.saved == FITTED and not gain_low > 0:
        text = (
            f"On systems that it has not seen, the fit is not clearly better than {best}: "
            f"{titled(board, found.estimates[0])} against "
            f"{decimal(found.estimates[1], board.counts_votes)}. For a new system, rate some of "
            "its outputs and fit again."
        )
        finding = warning("no_gain_on_new_systems", text).in_brief("no clear gain on new systems")
        yield finding.in_verdict("caveat", on_items.dimension, FITTED)


def _learning_curve(fit: Fit, board: Leaderboard) -> Iterator[Found]:
    by_size, dimension = fit.with_fewer_ratings(), fit.aligned.dimension
    if len(by_size) < 2 or not (found := _measured(fit, board, list(by_size.values()))):
        return
    ends = found.interval(fit.options.confidence)
    for size, estimate, low, high in zip(by_size, found.estimates, *ends, strict=True):
        yield LearningPoint(
            dimension=dimension, ratings=size, estimate=estimate, low=low, high=high
        )
    noun = "votes" if fit.aligned.votes else "ratings"
    half, whole = (decimal(each, board.counts_votes) for each in found.estimates[-2:])
    is_rising = found.differences.interval(fit.options.confidence)[1][-1] < 0
    outlook = "so more would probably help" if is_rising else "which is no clear rise"
    text = f"From half the {noun} to all of them, the fit goes from {half} to {whole}, {outlook}."
    yield notice("still_learning" if is_rising else "no_clear_rise", text).in_verdict(
        "learning", dimension
    )


def _leanings(fit: Fit, evidence: Evidence) -> Iterator[Found]:
    rows, dimension = fit.aligned.candidates, evidence.dimension
    terms = fit.model.terms(fit.values[:, rows])
    total = terms.sum(axis=0)
    # Pratt's measure: each term's covariance with the sum, over the sum's variance.
    shares = terms @ (total - total.mean()) / (len(total) * total.var())
    labels = [fit.parts[at].label for at in fit.model.curves]
    parts = [
        FitPart(dimension=dimension, metric=labels[at], share=shares[at])
        for at in np.argsort(-shares)
    ]
    yield from parts
    text = f"The fit leans most on {in_prose([row.metric for row in parts[:_MOST_NAMED]])}."
    yield notice("leans_on", text).in_verdict("learning", dimension, FITTED)
    # Precision and recall carry length too, so the share of `length` itself would understate it.
    if baselines := baselines_among(evidence.scores):
        lengths, scores = (
            signed_scores(evidence.by_label[label], evidence.aligned.candidates)
            for label in (min(baselines), FITTED)
        )
        table = pd.DataFrame({"length": lengths, "fit": scores, "rated": evidence.aligned.ratings})
        _, fitted, rated = table.corr("spearman")["length"].tolist()
        if abs(fitted) >= _LEANS_ON_LENGTH:
            longer = "longer" if fitted > 0 else "shorter"
            text = (
                f"The fit rewards {longer} outputs: its rank correlation with length is "
                f"{decimal(fitted)}, and that of the ratings is {decimal(rated)}. A system can "
                "raise its score by length alone, so do not tune one to it."
            )
            finding = warning("leans_on_length", text).in_brief(f"the fit rewards {longer} outputs")
            yield finding.in_verdict("caveat", dimension, FITTED)


def _section(view: View) -> list[Block]:
    if not (results := view.rows(FitResult)):
        return []
    statistic, best = (
        view.statistic_at(results[0].level, results[0].coefficient),
        results[0].best_metric,
    )
    gains = table_of(
        f"The fit against its best single metric, on what it did not see: {statistic}.",
        view.table(FitResult),
        [
            ("Held out", named("held_out", {"items": "Items", "systems": "Items and systems"})),
            ("The fit", number("estimate")),
            (best, number("best_estimate")),
            ("Gain", number("gain")),
            (f"{view.confidence} interval", interval(prefix="gain_")),
        ],
        "fit",
    )
    parts = view.table(FitPart)
    rest = [f"{FitPart.table}.csv has all {len(parts)}."] if len(parts) > _MOST_LISTED else []
    shares = table_of(
        "What the fit leans on: each part's share of its variance. Parts that are alike split one.",
        parts.head(_MOST_LISTED),
        {"Part": "metric", "Share": number("share", percent_text)},
        "fit-parts",
        rest,
    )
    return [*gains, *_curve(view, statistic, results[0]), *shares]


def _curve(view: View, statistic: str, result: FitResult) -> list[Block]:
    if (points := view.table(LearningPoint)).empty:
        return []
    flat = points.assign(
        metric=result.best_metric, estimate=result.best_estimate, low=nan, high=nan
    )
    noun = "votes" if view.has_votes else "ratings"
    axis = f"{noun} to learn from"
    caption = f"Would more {noun} help? The band is the {view.confidence} interval."
    lines = pd.concat([points.assign(metric=FITTED), flat], ignore_index=True)
    alt = "The fit's held-out agreement by the number of ratings, beside the best single metric's."
    return [
        Figure(
            "learning-curve", caption, alt, partial(plots.lines, lines, "ratings", axis, statistic)
        )
    ]


def analysis_of(fit: Fit) -> Analysis:
    return replace(FIT, measure=partial(_measure, fit), applies=lambda run: True)


# Only `metaeval fit` has a fit to measure.
FIT = Analysis(
    [FitResult, FitPart, LearningPoint],
    applies=lambda run: False,
    sections={"What did fitting gain?": _section},
)

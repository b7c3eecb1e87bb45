"""For accept-or-reject ratings: each metric's curves, and the threshold at which to use it."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_FLOOR, Context
from functools import partial
from math import nan
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import CONSTANT_SCORES, FEWEST_UNITS, FOR_THESE_DOCUMENTS
from metaeval.analyses.agreement.estimation import accept_sample
from metaeval.analyses.alignment import Aligned, score_sign
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Run
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.outcome import Found, OutputScores
from metaeval.analyses.strata import Doubt
from metaeval.analyses.tables import SAFE, Dimension, MetricLabel, Note, Row, Size
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.findings import joined, notice
from metaeval.metrics.scores import Scores
from metaeval.render.cells import Record, count_text, number, records, significant, table_of
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots
from metaeval.stats.classifier import Confusion, Curve, f_beta, held_out_decisions
from metaeval.stats.sample import distinct_count
from metaeval.stats.weights import item_folds

FOLDS = 5
CURVE_POINTS = 300


_SIGNS = {"at least": "≥", "at most": "≤"}
_MOST_CURVES = 7
# A threshold below this may be just the smallest score that is not 0.
_TINY = 1e-4
_WEIGHTED = notice(
    "weighted_rates", "Rates are about all outputs, and counts about the rated ones."
)


class Threshold(Row, table="thresholds"):
    """a metric as a classifier of accept-or-reject ratings"""

    dimension: Dimension
    metric: MetricLabel
    threshold: Annotated[float, "the score from which outputs are accepted"] = nan
    accept: Annotated[Literal["at least", "at most"], "`at least` or `at most` the threshold", SAFE]
    beta: Annotated[float, "the weight of recall"] = nan
    f_beta: Annotated[float, "the F-score"] = nan
    precision: Annotated[float, "the share of accepted outputs that people accept"] = nan
    recall: Annotated[float, "the share of outputs that people accept which are accepted"] = nan
    accuracy: Annotated[float, "the share of outputs on which it agrees with people"] = nan
    true_positives: Annotated[int | None, "rated outputs rightly accepted"] = None
    false_positives: Annotated[int | None, "rated outputs wrongly accepted"] = None
    false_negatives: Annotated[int | None, "rated outputs wrongly rejected"] = None
    true_negatives: Annotated[int | None, "rated outputs rightly rejected"] = None
    n: Size
    note: Note = None
    rounded_threshold: Annotated[
        float, "a threshold with few digits that gives the same counts"
    ] = nan
    held_out_f_beta: Annotated[float, "`f_beta`, cross-validated"] = nan
    held_out_precision: Annotated[float, "`precision`, cross-validated"] = nan
    held_out_recall: Annotated[float, "`recall`, cross-validated"] = nan
    held_out_accuracy: Annotated[float, "`accuracy`, cross-validated"] = nan
    held_out_true_positives: Annotated[int | None, "`true_positives`, cross-validated"] = None
    held_out_false_positives: Annotated[int | None, "`false_positives`, cross-validated"] = None
    held_out_false_negatives: Annotated[int | None, "`false_negatives`, cross-validated"] = None
    held_out_true_negatives: Annotated[int | None, "`true_negatives`, cross-validated"] = None


class CurvePoint(Row, table="curves"):
    """a point of a metric's ROC and precision-recall curves"""

    dimension: Dimension
    metric: MetricLabel
    threshold: Annotated[float, "the score from which outputs are accepted"] = nan
    false_positive_rate: Annotated[
        float, "the share of outputs that people reject which are accepted"
    ] = nan
    recall: Annotated[float, "the share of outputs that people accept which are accepted"] = nan
    precision: Annotated[float, "the share of accepted outputs that people accept"] = nan


def _measure(run: Run) -> Iterator[Found]:
    for evidence in run.dimensions:
        for scores in evidence.scores if evidence.aligned.kind == "binary" else ():
            if scores.label in (own := evidence.rows_of(scores.label)).metrics:
                yield from _as_classifier(own, scores, run.options, run.doubts.get(own.dimension))


def _as_classifier(
    aligned: Aligned, scores: Scores, options: AgreementOptions, doubt: Doubt | None
) -> Iterator[Threshold | CurvePoint]:
    """The points of its curves and its threshold, on the metric's own scale."""
    sample, notes = accept_sample(aligned)
    values, accepted = sample.scores[aligned.metrics.index(scores.label)], sample.ratings == 1
    sign = score_sign(scores)
    row = Threshold(
        dimension=aligned.dimension,
        metric=scores.label,
        accept="at least" if sign > 0 else "at most",
        beta=options.beta,
        n=len(sample),
    )
    if doubt:  # Rates, and the threshold that suits them, are about all the outputs.
        yield replace(row, note=doubt.finding)
        return
    if not 0 < accepted.sum() < len(accepted):
        text = "A threshold needs both accepted and rejected candidates."
        yield replace(row, note=joined(*notes, notice("one_class", text)))
        return
    if np.ptp(values) == 0:
        yield replace(row, note=joined(*notes, CONSTANT_SCORES))
        return
    weights = np.ones(len(sample))
    if sample.sampling.weights is not None:
        weights, notes = sample.sampling.weights, (*notes, _WEIGHTED)
    curve = Curve.of(values, accepted, weights)
    yield from _points(row, curve, sign)
    # A score with two values has made its own decision.
    at_face_value = len(curve.thresholds) == 2
    if not at_face_value and distinct_count(sample.items) < FEWEST_UNITS["items"]:
        text = f"Choosing and testing a threshold takes {FEWEST_UNITS['items']} items."
        yield replace(row, note=joined(*notes, notice("too_few_for_threshold", text)))
        return
    if not at_face_value and distinct_count(sample.clusters) < 2:
        text = f"Choosing and testing a threshold takes two documents. {FOR_THESE_DOCUMENTS}"
        yield replace(row, note=joined(*notes, notice("too_few_for_threshold", text)))
        return
    best = curve.thresholds[0] if at_face_value else curve.best_threshold(options.beta)
    passed = held_out = values >= best
    if not at_face_value:
        folds = item_folds(sample.clusters, FOLDS, options.seed)
        held_out = held_out_decisions(values, accepted, weights, folds, options.beta)
    if best == curve.thresholds[-1]:
        text = "No threshold does better than accepting every candidate."
        notes += (notice("accepts_all", text),)
    # The raw scores, since a threshold must hold for those and not for ones with ties merged.
    assert aligned.accepted is not None
    raw = scores.values[aligned.candidates[~np.isnan(aligned.accepted)]] * sign
    lowest, rounded = _threshold(raw[passed], raw[~passed])
    yield replace(
        row,
        threshold=lowest * sign + 0.0,
        rounded_threshold=rounded * sign + 0.0,
        note=joined(*notes),
        **_figures(passed, accepted, weights, options.beta, ""),
        **_figures(held_out, accepted, weights, options.beta, "held_out_"),
    )


def _points(row: Threshold, curve: Curve, sign: float) -> Iterator[CurvePoint]:
    rate, recall, precision = curve.false_positive_rate, curve.recall, curve.precision
    for at in curve.spread(CURVE_POINTS):
        yield CurvePoint(
            dimension=row.dimension,
            metric=row.metric,
            threshold=curve.thresholds[at] * sign + 0.0,
            false_positive_rate=rate[at],
            recall=recall[at],
            precision=precision[at],
        )


def _threshold(passed: Floats, failed: Floats) -> tuple[float, float]:
    """The worst score that passes, and the number with the fewest digits that decides alike."""
    lowest, below = float(passed.min()), failed.max(initial=-np.inf)
    shorter = (
        float(Context(digits, ROUND_FLOOR).create_decimal(repr(lowest))) for digits in range(3, 18)
    )
    rounded = next((value for value in shorter if below < value <= lowest), lowest)
    return lowest, rounded


def _figures(
    passed: Bools, accepted: Bools, weights: Floats, beta: float, prefix: str
) -> dict[str, Any]:
    confusion = Confusion.of(passed, accepted, weights)
    right, wrong, missed, rejected = np.array(confusion, dtype=float)
    figures = Confusion.of(passed, accepted)._asdict() | {
        "f_beta": float(f_beta(right, wrong, missed, beta)),
        "precision": right / (right + wrong) if right + wrong else np.nan,
        "recall": right / (right + missed),
        "accuracy": (right + rejected) / sum(confusion),
    }
    return {prefix + name: value for name, value in figures.items()}


def _section(view: View) -> list[Block]:
    rows, points = view.best_first(view.table(Threshold)), view.table(CurvePoint)
    if rows.empty or points.empty:
        return []
    rules = {row["metric"]: _rule(view, row) for row in records(rows)}
    measure = f"F{rows['beta'].iloc[0]:g}"
    basis = f"It was chosen on these outputs, so expect the held-out {measure} on new ones."
    if rows["held_out_f_beta"].isna().all():
        basis = "The figures are cross-validated, and not those of this very threshold."
    table = table_of(
        f"Each metric's best threshold for accepting an output. Precision is how many of the "
        "outputs that it accepts are good, recall is how many of the good ones it accepts, and "
        f"{measure} combines the two. {basis}",
        rows,
        {
            "Metric": "metric",
            "Accept a score": lambda row: Cell(rules[row["metric"]], row["threshold"]),
            measure: number("f_beta"),
            f"Held-out {measure}": number("held_out_f_beta"),
            "Precision": number("precision"),
            "Recall": number("recall"),
            "Rightly accepted": number("true_positives", count_text),
            "Wrongly accepted": number("false_positives", count_text),
            "Wrongly rejected": number("false_negatives", count_text),
            "Rightly rejected": number("true_negatives", count_text),
        },
        "thresholds",
    )
    drawn = rows[rows["metric"].isin(view.shown(view.metrics_in(points), _MOST_CURVES))]
    chosen = {
        row["metric"]: (row["threshold"], f"{row['metric']} {rules[row['metric']]}")
        for row in records(drawn)
    }
    # Accepting everything is precise as often as outputs are good, and so is accepting at random.
    good = points["precision"].iloc[
        int((points["recall"] + points["false_positive_rate"]).argmax())
    ]
    recall = {"recall": "recall: share of good outputs accepted"}
    precision = {"precision": "precision: share of accepted that are good"}
    wrongly = {"false_positive_rate": "share of bad outputs accepted"}
    dots = "A dot marks each metric's threshold from the table."
    return [
        *table,
        Figure(
            view.name("precision-recall"),
            f"Precision against recall as the threshold moves. The upper right is best. {dots}",
            "A precision-recall curve for each metric.",
            # A straight line between two thresholds would promise precision that none gives.
            partial(plots.curves, points, chosen, recall | precision, [good, good], steps=True),
        ),
        Figure(
            view.name("roc"),
            f"ROC curves: good against bad outputs accepted. The upper left is best. {dots}",
            "A ROC curve for each metric.",
            partial(plots.curves, points, chosen, wrongly | recall, [0, 1]),
            in_report=False,
        ),
    ]


def _rule(view: View, row: Record) -> str:
    if pd.isna(row["threshold"]):
        return ""
    if row["accept"] == "at least" and 0 < row["threshold"] < _TINY:
        scores = View(view.findings).table(OutputScores).get(row["metric"])
        if scores is not None and scores[scores > 0].min() >= row["threshold"]:
            return "> 0"
    return f"{_SIGNS[row['accept']]} {_in_full(row)}"


def _in_full(row: Record) -> str:
    """Every digit that matters, where that is known."""
    rounded = row["rounded_threshold"]
    return significant(row["threshold"]) if pd.isna(rounded) else repr(rounded).removesuffix(".0")


THRESHOLDS = Analysis(
    [Threshold, CurvePoint],
    _measure,
    sections={"Which score should an output reach to pass?": _section},
)

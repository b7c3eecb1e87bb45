"""For accept-or-reject ratings: each metric's curves, and the threshold at which to use it."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context

import numpy as np

from metaeval.analyses.agreement.caveats import FEWEST_UNITS
from metaeval.analyses.agreement.estimation import accept_sample
from metaeval.analyses.alignment import Aligned, score_sign
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Floats
from metaeval.metrics.scores import Scores
from metaeval.stats.classifier import Confusion, Curve, f_beta, held_out_decisions
from metaeval.stats.sample import distinct_count
from metaeval.stats.weights import item_folds
from metaeval.wording import agreement as say
from metaeval.wording.note import joined

FOLDS = 5
CURVE_POINTS = 300


def classifier_rows(
    aligned: Aligned, scores: Sequence[Scores], options: AgreementOptions
) -> tuple[list[Row], list[Row]]:
    """Return the thresholds and the points of the curves, on each metric's own scale."""
    if aligned.kind != "binary":
        return [], []
    sample, remarks = accept_sample(aligned)
    accepted, signs = sample.ratings == 1, {each.label: score_sign(each) for each in scores}
    folds = item_folds(sample.items, FOLDS, options.seed)
    assert aligned.accepted is not None
    # The raw scores, since a threshold must hold for those and not for ones with ties merged.
    decided = aligned.candidates[~np.isnan(aligned.accepted)]
    signed = {each.label: each.values[decided] * score_sign(each) for each in scores}
    both_occur = 0 < accepted.sum() < len(accepted)
    thresholds: list[Row] = []
    curves: list[Row] = []
    for label, values in zip(aligned.metrics, sample.scores, strict=True):
        key: Row = {"dimension": aligned.dimension, "metric": label}
        sign, notes = signs[label], list(remarks)
        row = key | {"accept": "at least" if sign > 0 else "at most", "beta": options.beta}
        if not both_occur:
            notes.append(say.ONE_CLASS)
        elif np.ptp(values) == 0:
            notes.append(say.CONSTANT_SCORES)
        else:
            curve = Curve.of(values, accepted)
            curves += [key | point for point in _points(curve, sign)]
            # A score with two values has made its own decision.
            at_face_value = len(curve.thresholds) == 2
            if not at_face_value and distinct_count(sample.items) < FEWEST_UNITS["items"]:
                notes.append(say.too_few_for_threshold(FEWEST_UNITS["items"]))
            else:
                best = curve.thresholds[0] if at_face_value else curve.best_threshold(options.beta)
                passed = values >= best
                row |= _threshold(signed[label][passed], signed[label][~passed], sign)
                row |= _figures(Confusion.of(passed, accepted), options.beta)
                if not at_face_value:
                    passed = held_out_decisions(values, accepted, folds, options.beta)
                held_out = _figures(Confusion.of(passed, accepted), options.beta)
                row |= {f"held_out_{name}": value for name, value in held_out.items()}
                if best == curve.thresholds[-1]:
                    notes.append(say.ACCEPTS_ALL)
        thresholds.append(row | {"n": len(sample), "note": joined(*notes)})
    return thresholds, curves


def _points(curve: Curve, sign: float) -> list[Row]:
    rate, recall, precision = curve.false_positive_rate, curve.recall, curve.precision
    return [
        {
            "threshold": curve.thresholds[at] * sign + 0.0,
            "false_positive_rate": rate[at],
            "recall": recall[at],
            "precision": precision[at],
        }
        for at in curve.spread(CURVE_POINTS)
    ]


def _threshold(passed: Floats, failed: Floats, sign: float) -> Row:
    """The worst score that passes, and the number with the fewest digits that decides alike."""
    lowest, below = float(passed.min()), failed.max(initial=-np.inf)
    shorter = (
        float(Context(digits, ROUND_FLOOR).create_decimal(repr(lowest))) for digits in range(3, 18)
    )
    rounded = next((value for value in shorter if below < value <= lowest), lowest)
    return {"threshold": lowest * sign + 0.0, "rounded_threshold": rounded * sign + 0.0}


def _figures(confusion: Confusion, beta: float) -> Row:
    right, wrong, missed, rejected = np.array(confusion, dtype=float)
    return confusion._asdict() | {
        "f_beta": float(f_beta(right, wrong, missed, beta)),
        "precision": right / (right + wrong) if right + wrong else np.nan,
        "recall": right / (right + missed),
        "accuracy": (right + rejected) / sum(confusion),
    }

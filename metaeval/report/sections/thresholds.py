"""Each metric as a classifier of accept-or-reject ratings."""

from functools import partial

import pandas as pd

from metaeval.analyses.view import View
from metaeval.render.cells import Row, count_text, number, records, significant, table_of
from metaeval.render.document import Block, Cell, Figure
from metaeval.render.figures import plots

_SIGNS = {"at least": "≥", "at most": "≤"}
_MOST_CURVES = 7
# A threshold below this may be just the smallest score that is not 0.
_TINY = 1e-4


def thresholds(view: View) -> list[Block]:
    rows, points = view.best_first(view.table("thresholds")), view.table("curves")
    if rows.empty or points.empty:
        return []
    rules = {row["metric"]: _rule(view, row) for row in records(rows)}
    measure = f"F{rows['beta'].iloc[0]:g}"
    basis = f"It was chosen on these outputs, so expect the held-out {measure} on new ones."
    if rows["held_out_f_beta"].isna().all():  # As the first release saved them.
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
        view.name("thresholds"),
    )
    drawn = rows[rows["metric"].isin(view.metrics_in(points)[:_MOST_CURVES])]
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
        ),
    ]


def _rule(view: View, row: Row) -> str:
    if pd.isna(row["threshold"]):
        return ""
    if row["accept"] == "at least" and 0 < row["threshold"] < _TINY:
        scores = View(view.findings).table("scores").get(row["metric"])
        if scores is not None and scores[scores > 0].min() >= row["threshold"]:
            return "> 0"
    return f"{_SIGNS[row['accept']]} {_in_full(row)}"


def _in_full(row: Row) -> str:
    """Every digit that matters. A folder of the first release has no rounded threshold."""
    rounded = row["rounded_threshold"]
    return significant(row["threshold"]) if pd.isna(rounded) else repr(rounded).removesuffix(".0")

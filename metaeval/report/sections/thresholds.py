"""Each metric as a classifier of accept-or-reject ratings."""

from functools import partial

from metaeval.report.cells import count_text, number, significant, table_of
from metaeval.report.document import Block, Cell, Figure
from metaeval.report.figures import plots
from metaeval.report.view import View

_SIGNS = {"at least": "≥", "at most": "≤"}


def thresholds(view: View) -> list[Block]:
    lines, points = view.table("thresholds"), view.table("curves")
    if lines.empty or points.empty:
        return []
    measure = f"F{lines['beta'].iloc[0]:g}"
    table = table_of(
        f"The threshold with the best {measure}, chosen on some items and judged on the others. "
        "TP and FP count outputs rightly and wrongly accepted; TN and FN, rejected.",
        view.best_first(lines),
        {
            "Metric": "metric",
            "Accept": lambda line: Cell(
                f"{_SIGNS.get(line['accept'], '')} {significant(line['threshold'])}",
                line["threshold"],
            ),
            measure: number("f_beta"),
            "Precision": number("precision"),
            "Recall": number("recall"),
            "TP": number("true_positives", count_text),
            "FP": number("false_positives", count_text),
            "FN": number("false_negatives", count_text),
            "TN": number("true_negatives", count_text),
        },
        view.name("thresholds"),
    )
    draw = partial(plots.curves, points, view.metrics_in(points))
    return [
        *table,
        Figure(
            view.name("precision-recall"),
            "Precision against recall as the threshold moves. The upper right is best.",
            "A precision-recall curve for each metric.",
            # A straight line between two thresholds would promise precision that none gives.
            partial(draw, "recall", "precision", steps=True),
        ),
        Figure(
            view.name("roc"),
            "ROC curves. The upper left is best.",
            "A ROC curve for each metric.",
            partial(draw, "false_positive_rate", "recall"),
        ),
    ]

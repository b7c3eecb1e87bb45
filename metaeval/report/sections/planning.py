"""What to do next: more ratings, the gap that can be trusted, and combined metrics."""

from metaeval.report.cells import (
    count_text,
    interval,
    number,
    percent_text,
    significant,
    table_of,
    yes_or_no,
)
from metaeval.report.document import Block
from metaeval.report.view import View


def planning(view: View) -> list[Block]:
    plans = table_of(
        "How many rated items would separate the two leaders, if their difference is as measured.",
        view.table("plans"),
        {
            "Leader": "metric_a",
            "Runner-up": "metric_b",
            "Difference": number("difference"),
            "Items now": number("items", count_text),
            "Items needed": number("items_needed", count_text),
            "At the least": number("fewest_needed", count_text),
            "Note": "note",
        },
    )
    gaps = table_of(
        "How large a gap between two scores must be before the ratings agree with it this often.",
        view.best_first(view.table("gaps")),
        {
            "Metric": "metric",
            "Level": "level",
            "Agreement": number("agreement", percent_text),
            "Gap": number("gap", significant),
            "Pairs that far apart": number("share_of_pairs", percent_text),
            "Note": "note",
        },
    )
    combinations = table_of(
        "A small combination of metrics against the best single one, cross-validated by item.",
        view.table("combinations"),
        {
            "Combination": "combination",
            "Agreement": number("estimate"),
            "Best single": "best_metric",
            "Gain": number("difference"),
            f"{view.confidence} interval": interval(),
            "Better": yes_or_no("better"),
            "Note": "note",
        },
    )
    return [*plans, *gaps, *combinations]

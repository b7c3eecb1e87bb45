"""The raters themselves: how well they agree, and the ceiling that this sets for a metric."""

from metaeval.report.cells import count_text, interval, number, table_of
from metaeval.report.document import Block, Cell
from metaeval.report.view import View


def raters(view: View) -> list[Block]:
    alphas = view.table("raters")
    if alphas.empty or alphas["alpha_nominal"].isna().all():
        return []
    agreement = table_of(
        "Krippendorff's alpha: 1 is perfect agreement between raters, and 0 is chance.",
        alphas,
        {
            "Nominal": number("alpha_nominal"),
            "Ordinal": number("alpha_ordinal"),
            "Interval": number("alpha_interval"),
            "Outputs": number("candidates", count_text),
            "Ratings": number("ratings", count_text),
            "Raters": number("raters", count_text),
        },
    )
    lines = view.at_headline("ceilings")
    if lines.empty:
        return [*agreement]
    ceiling = table_of(
        "The ceiling: one rater against the other raters, and each metric against those same "
        f"others. {view.statistic}; ceilings.csv has the other levels and coefficients.",
        lines.sort_values("estimate", ascending=False, kind="stable"),
        {
            "Judge": lambda line: (
                Cell("one rater", strong=True)
                if line["metric"] == "raters"
                else Cell(line["metric"])
            ),
            "Agreement": number("estimate", strong=lambda line: line["metric"] == "raters"),
            f"{view.confidence} interval": interval(),
        },
        view.name("ceiling"),
    )
    return [*agreement, *ceiling]

"""The raters themselves: how well they agree, and the ceiling that this sets for a metric."""

from metaeval.analyses.view import View
from metaeval.render.cells import count_text, interval, number, table_of
from metaeval.render.document import Block, Cell


def raters(view: View) -> list[Block]:
    alphas = view.table("raters")
    if alphas.empty or alphas["alpha_nominal"].isna().all():
        return []
    agreement = table_of(
        "Do the raters agree with each other? Krippendorff's alpha is 1 if they always do, and 0 "
        "if only by chance. It is given for three ways of reading the scale.",
        alphas,
        {
            "As labels (nominal)": number("alpha_nominal"),
            "As ranks (ordinal)": number("alpha_ordinal"),
            "As numbers (interval)": number("alpha_interval"),
            "Pairs judged twice or more"
            if view.has_votes
            else "Outputs rated twice or more": number("candidates", count_text),
            "Votes" if view.has_votes else "Ratings": number("ratings", count_text),
            "Raters": number("raters", count_text),
        },
    )
    rows = view.at_headline("ceilings")
    if rows.empty:
        return [*agreement]
    ceiling = table_of(
        "Is a metric as good as a rater? One rater, and each metric, against the other raters, as "
        f"{view.statistic}.",
        rows.sort_values("estimate", ascending=False, kind="stable"),
        {
            "Rater or metric": lambda row: (
                Cell("one rater", strong=True) if row["metric"] == "raters" else Cell(row["metric"])
            ),
            "Agreement": number("estimate", strong=lambda row: row["metric"] == "raters"),
            f"{view.confidence} interval": interval(),
        },
        view.name("ceiling"),
    )
    return [*agreement, *ceiling]

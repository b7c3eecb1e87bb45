"""How the scores spread over the ratings, and how alike the metrics are."""

from functools import partial

from metaeval.report.cells import fixed
from metaeval.report.document import Block, Figure
from metaeval.report.figures import plots
from metaeval.report.view import View


def scores_by_rating(view: View) -> list[Block]:
    lines = view.table("distributions")
    if lines.empty:
        return []
    return [
        Figure(
            view.name("scores-by-rating"),
            "Scores at each rating: the median, the middle half and the middle 90%. Where the "
            "bands of two ratings overlap, a single score cannot tell those ratings apart.",
            "One plot for each metric, of the spread of its scores at each rating.",
            partial(plots.scores_by_rating, lines, view.metrics_in(lines)),
        )
    ]


def similarities(view: View) -> list[Block]:
    lines = view.table("similarities")
    metrics = [] if lines.empty else view.metrics_in(lines.dropna(subset="spearman"), "metric_a")
    if len(metrics) < 2:
        return []
    grid = lines.pivot(index="metric_a", columns="metric_b", values="spearman")
    grid = grid.reindex(index=metrics, columns=metrics)
    return [
        Figure(
            view.name("similarities"),
            "Spearman correlation between the metrics. Two that are close to 1 are one opinion.",
            "Heat map of the correlation of each metric with each other metric.",
            partial(plots.heat_map, grid, grid.map(partial(fixed, digits=2)), -1, 1),
        )
    ]

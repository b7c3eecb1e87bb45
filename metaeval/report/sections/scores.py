"""How the scores spread over the ratings, and how alike the metrics are."""

from functools import partial

from metaeval.analyses.view import View
from metaeval.render.cells import fixed
from metaeval.render.document import Block, Figure
from metaeval.render.figures import plots

_MOST_METRICS = 12


def scores(view: View) -> list[Block]:
    return [*_by_rating(view), *_similarities(view)]


def _by_rating(view: View) -> list[Block]:
    rows = view.table("distributions")
    if not (metrics := view.metrics_in(rows)):
        return []
    rating = "share of votes won" if view.has_votes else "rating"
    titles = {m: view.of_scores(plots.short_name(m), m) for m in metrics[:_MOST_METRICS]}
    return [
        Figure(
            view.name("scores-by-rating"),
            f"A useful metric's scores follow the {rating}. The line is the median score, the "
            "dark band holds half of the scores, and the pale one 90%. Where bands overlap, a "
            f"single score cannot tell the outputs apart.{_only_the_best(metrics)}",
            f"One plot for each metric, of the spread of its scores at each {rating}.",
            partial(plots.scores_by_rating, rows, titles, view.of_ratings(rating)),
        )
    ]


def _similarities(view: View) -> list[Block]:
    rows = view.table("similarities")
    metrics = view.metrics_in(rows.dropna(subset="spearman"), "metric_a")
    if len(metrics) < 2:
        return []
    grid = rows.pivot(index="metric_a", columns="metric_b", values="spearman")
    grid = grid.reindex(index=metrics[:_MOST_METRICS], columns=metrics[:_MOST_METRICS])
    return [
        Figure(
            view.name("similarities"),
            "How alike the metrics are, as the Spearman correlation of their orders from worst "
            f"output to best. Near 1, reporting both adds little.{_only_the_best(metrics)}",
            "Heat map of the correlation of each metric with each other metric.",
            partial(plots.heat_map, grid, grid.map(partial(fixed, digits=2)), -1, 1),
        )
    ]


def _only_the_best(metrics: list[str]) -> str:
    text = f" These are the {_MOST_METRICS} best of {len(metrics)} metrics."
    return text if len(metrics) > _MOST_METRICS else ""

"""The report on an estimate. It opens with a row for each dimension, and its best system."""

from functools import partial

import pandas as pd

from metaeval.analyses import summary
from metaeval.analyses.estimates import differences, means
from metaeval.analyses.estimates.means import SystemMean
from metaeval.analyses.record import ResultSet
from metaeval.analyses.verdict import section as verdict
from metaeval.analyses.view import View, across, dimension_views
from metaeval.prose import counted
from metaeval.render.document import Block, Figure, Paragraph, Section
from metaeval.render.figures import plots

_MOST_PANELS, _MOST_SYSTEMS = 6, 30
_METHOD = (
    "Each estimate is the mean of the rated outputs, moved by the slope of rating on score times "
    "the gap between the mean score of all outputs and that of the rated ones: the regression "
    "estimator, or PPI++. The slope is fitted for each system and held at 0 or above. The rated "
    "outputs must have been drawn at random, overall or within strata. An interval is for the mean "
    "on inputs like these. Its unit is the document, or else the item, and the best system's is "
    "widened for the number of systems that may be best. An output without a score gets its "
    "system's mean score."
)


def first_screen(results: ResultSet) -> list[Block]:
    data, views = results.record.data, dimension_views(results, SystemMean.table)
    size = f"{counted(data.candidates, 'output')} for {counted(data.items, 'item')}"
    if data.documents:
        size += f" in {counted(data.documents, 'document')}"
    whose = (
        "model-labelled ratings, which say nothing of people" if data.model_labelled else "ratings"
    )
    return [
        Paragraph(f"{size}, with {data.ratings:,} {whose}.", "aside"),
        *verdict.table(views),
        *_picture(views),
        *verdict.what_to_do(views),
        *summary.warnings(results),
    ]


def sections(results: ResultSet) -> list[Section]:
    views = dimension_views(results, SystemMean.table)
    return [
        Section("What is each system's score?", across(views, means.with_first_metric)),
        Section("Which gaps are clear?", across(views, differences.section), folded=True),
        Section("What do the other metrics give?", across(views, means.with_others), folded=True),
        verdict.findings(views),
        Section("How are the estimates made?", [Paragraph(_METHOD)], folded=True),
    ]


def _picture(views: list[View]) -> list[Figure]:
    """A panel for each dimension, on its own scale."""
    panels = [rows for view in views if len(rows := _panel(view))]
    if not panels:
        return []
    caption = f"Each system's estimated mean rating, with {views[0].confidence} intervals"
    if len(panels) > _MOST_PANELS:
        caption += f", in the first {_MOST_PANELS} of {len(panels):,} dimensions"
    if max(map(len, panels)) > _MOST_SYSTEMS:
        caption += f", for the best {_MOST_SYSTEMS}"
    drawn = pd.concat([rows.head(_MOST_SYSTEMS) for rows in panels[:_MOST_PANELS]])
    draw = partial(plots.ranking, drawn.reset_index(drop=True))
    table = None if views[1:] else means.with_first_metric(views[0])[0]
    alt = "An estimate and its interval for each system."
    return [Figure("estimates", f"{caption}.", alt, draw, as_table=table)]


def _panel(view: View) -> pd.DataFrame:
    rows = means.best_first(view).dropna(subset="low")
    return rows.assign(
        metric=rows["system"].replace("", "all outputs"),
        panel=view.dimension if view.position else "",
        statistic=view.of_ratings(f"mean {view.dimension}"),
        role=plots.LEADING,
        chance=float("nan"),
    )

"""The report on an estimate. It opens with a row for each dimension, and its best system."""

from collections.abc import Iterator

import pandas as pd

from metaeval.analyses import summary
from metaeval.analyses.estimates import differences, means
from metaeval.analyses.estimates.differences import SystemDifference
from metaeval.analyses.estimates.means import SystemMean
from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.view import View, dimension_views
from metaeval.findings import joined
from metaeval.prose import counted
from metaeval.render.cells import Source, interval, number, significant, table_of
from metaeval.render.document import Answers, Block, Bullets, Paragraph, Section, Table

_LABELS = {"saving": "Ratings saved", "next": "Next step"}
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
        *_best_systems(views),
        *summary.warnings(results),
        *(block for view in views if not view.position for block in _each_system(view)),
    ]


def sections(results: ResultSet) -> Iterator[Section]:
    for view in dimension_views(results, SystemMean.table):
        findings = Bullets([line.text for line in view.rows(VerdictLine)])
        parts = [
            Section("Gaps between systems", differences.section(view)),
            Section("With other metrics", means.with_others(view), folded=True),
            Section("All findings", [findings], folded=True),
        ]
        own = [part for part in parts if part.blocks]
        if view.position:
            yield Section(view.dimension, [*_each_system(view), *own], folded=True)
        else:
            yield from own
    yield Section("How the estimates are made", [Paragraph(_METHOD)], folded=True)


def _best_systems(views: list[View]) -> list[Table]:
    columns: dict[str, Source] = {
        "Dimension": "dimension",
        "Best system": "system",
        "Estimate": number("estimate", significant),
        f"{views[0].confidence} interval": interval(significant),
        "Clearly ahead of": "lead",
    }
    caption = "The system with the best estimated mean rating, in each dimension."
    if len(views[0].table(SystemMean)["system"].unique()) == 1:
        caption = "The estimated mean rating in each dimension."
        del columns["Best system"]
    return table_of(caption, pd.DataFrame(map(_best_system, views), dtype=object), columns)


def _best_system(view: View) -> dict[str, object]:
    """Its note has every warning, the gravest first, or else the first caveat."""
    lines = view.rows(VerdictLine)
    warnings = [line.text for line in lines if line.topic == "warning"]
    caveats = [line.text for line in lines if line.topic == "caveat"]
    row: dict[str, object] = dict.fromkeys(["estimate", "low", "high"])
    row |= {"dimension": view.dimension, "system": "none", "lead": ""}
    row["note"] = joined(*(warnings or caveats[:1])) or ""
    metric = next((line.metric for line in lines if line.topic == "estimate"), None)
    if metric is None:
        return row
    sign = -1 if view.dimension in view.findings.record.data.lower_is_better else 1
    systems = [each for each in view.rows(SystemMean) if each.metric == metric]
    best = max((each for each in systems if each.has_interval), key=lambda s: sign * s.estimate)
    row |= {"system": best.system, "estimate": best.estimate, "low": best.low, "high": best.high}
    if len(systems) > 1:
        pairs = [pair for pair in view.rows(SystemDifference) if pair.metric == metric]
        behind = differences.clearly_behind(best.system, pairs, sign, 1 - view.alpha)
        row["lead"] = f"{len(behind):,} of {counted(len(systems) - 1, 'other')}"
    return row


def _each_system(view: View) -> list[Block]:
    lines = [line for line in view.rows(VerdictLine) if line.topic in _LABELS]
    advice = [Answers([(_LABELS[line.topic], line.text) for line in lines])] if lines else []
    return [*means.with_first_metric(view), *advice]

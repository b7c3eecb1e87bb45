"""The outputs that the page's explorer holds, packed small. templates/explorer.js shows them."""

import json
import math
from collections.abc import Callable, Iterable
from typing import Any

from metaeval.analyses.schema.explorer import PERCENTILE_OF, SCORE_OF
from metaeval.analyses.view import View, judgment_in
from metaeval.prose import counted
from metaeval.render.cells import records
from metaeval.render.document import Block, Explorer, Paragraph
from metaeval.report.sections.examples import merged_spans
from metaeval.report.sections.faults import slice_key, slice_title

_SIDES = ("candidate", "reference")


def explorer(views: list[View]) -> list[Block]:
    outputs = View(views[0].findings).table("outputs")
    views = [view for view in views if len(view.table("output_ratings"))]
    if not views:
        return []
    texts = {"": 0}  # Each text is sent once, and is known by its place.

    def code(text: str) -> int:
        return texts.setdefault(text, len(texts))

    places = {output: place for place, output in enumerate(outputs["output"].tolist())}
    metrics = list(dict.fromkeys(metric for view in views for metric in _metrics(view)))
    data = {
        "metrics": metrics,
        "scores": [_rounded(outputs[SCORE_OF + metric].tolist()) for metric in metrics],
        "row": outputs["row"].tolist(),
        **{
            column: list(map(code, outputs[column].tolist()))
            for column in ("item", "system", "source", "candidate")
        },
        "references": [list(map(code, json.loads(own or "[]"))) for own in outputs["references"]],
        "referenceCount": outputs["reference_count"].tolist(),
        "dimensions": [_dimension(view, metrics, places) for view in views],
        "reasons": _reasons(views, metrics, places, code),
    }
    noun = judgment_in(views[0].findings)
    size = f"All {counted(len(outputs), 'output')} with a {noun} and every score are here."
    if (left_out := int(outputs["stands_for"].sum().round()) - len(outputs)) > 0:
        size = (
            f"To keep the page small, it holds {len(outputs):,} of the {len(outputs) + left_out:,} "
            "outputs: each metric's largest disagreements, and a seeded sample of the rest. So it "
            "has more than its share of errors. scores.csv has every score."
        )
    return [Paragraph(size), Explorer(data | {"texts": list(texts)})]


def _metrics(view: View) -> list[str]:
    scored = view.table("output_ratings").dropna(axis=1, how="all").columns
    return [metric for metric in view.ranking["metric"] if PERCENTILE_OF + metric in scored]


def _dimension(view: View, metrics: list[str], places: dict[int, int]) -> dict[str, Any]:
    rated, own = view.table("output_ratings"), _metrics(view)
    within = {output: at for at, output in enumerate(rated["output"].tolist())}
    slices = [row for row in records(view.table("slice_outputs")) if row["by"] != "system"]
    by_output = rated.set_index("output").dropna(axis=1, how="all").reindex(list(places))
    data = {
        "name": view.dimension,
        "ratingDirection": view.of_ratings(""),
        "scoreDirections": {metrics.index(metric): view.of_scores("", metric) for metric in own},
        "outputs": [places[output] for output in within],
        "rating": _rounded(rated["rating"].tolist()),
        "ratingPlace": _rounded(rated["rating_percentile"].round().tolist()),
        "metrics": [metrics.index(metric) for metric in own],
        "scores": {
            metrics.index(metric): _rounded(by_output[SCORE_OF + metric].tolist())
            for metric in own
            if SCORE_OF + metric in by_output
        },
        "scorePlaces": [_rounded(rated[PERCENTILE_OF + metric].round().tolist()) for metric in own],
        "slices": [
            {
                "key": slice_key(row),
                "name": slice_title(view, row["by"], row["slice"]),
                "outputs": [within[output] for output in json.loads(row["outputs"])],
            }
            for row in slices
        ],
    }
    if view.has_votes:
        data["rival"] = [within.get(output) for output in rated["rival"].tolist()]
        data |= {column: _rounded(rated[column].tolist()) for column in ("wins", "losses")}
    return data


def _reasons(
    views: list[View], metrics: list[str], places: dict[int, int], code: Callable[[str], int]
) -> list[dict[int, list[Any]]]:
    """For each metric, by output: its explanation, the reference that it marks, and the marks."""
    reasons: dict[str, dict[int, list[Any]]] = {metric: {} for metric in metrics}
    for row in (row for view in views for row in records(view.table("disagreements"))):
        if row["output"] in places and (row["explanation"] or row["reference"]):
            marks = [merged_spans(row[side], row[f"{side}_spans"]) for side in _SIDES]
            reason = [code(row["explanation"]), code(row["reference"]), *marks]
            reasons.get(row["metric"], {})[places[row["output"]]] = reason
    return list(reasons.values())


def _rounded(values: Iterable[float]) -> list[float | None]:
    short = (float(f"{value:.6g}") if math.isfinite(value) else None for value in values)
    return [int(value) if value is not None and value.is_integer() else value for value in short]

"""One score from one text, and one correlation from two arrays, as a study gives them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metaeval.data.dataset import Dataset, Reading
from metaeval.data.decisions import Layout
from metaeval.data.layout.documents import with_documents
from metaeval.data.rating_scale import apply_scale
from metaeval.data.read.frames import refuse_unaligned
from metaeval.errors import InputError, MetaevalWarning
from metaeval.findings import Severity
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch
from metaeval.metrics.composite import Composite
from metaeval.metrics.fitted import Fitted
from metaeval.metrics.specs.parsing import as_metric, built_in_metrics
from metaeval.progress import SILENT
from metaeval.scoring.engine import score_batch
from metaeval.scoring.options import label_of
from metaeval.stats.names import Coefficient, Level
from metaeval.study.evaluation import evaluate_dataset
from metaeval.study.keywords import CorrelateKeywords, MetricLike, ScoreTextKeywords
from metaeval.study.request import given_options


def score_text(
    candidate: str,
    references: str | Sequence[str],
    metric: MetricLike,
    *,
    source: str | None = None,
    image: str | None = None,
    **options: Unpack[ScoreTextKeywords],
) -> float:
    """Score one text. An undefined score is NaN, and a `MetaevalWarning` says why.

    >>> metaeval.score_text("a red bus", ["a bus", "the red bus"], "chrf")
    """
    is_list = isinstance(references, Sequence | np.ndarray | pd.Series)
    texts = tuple(references) if is_list and not isinstance(references, str) else (references,)
    if not all(isinstance(text, str) for text in (candidate, *texts)):
        raise InputError(
            "score_text takes one candidate and its references, as strings. "
            "For many candidates, use metaeval.score."
        )
    chosen, label = _metric(metric), label_of(metric)
    for need, given in (("source", source), ("image", image)):
        if need in chosen.about.needs and given is None:
            raise InputError(f"{label} needs the {need}. Pass it as {need}=.")
    parts = {label: chosen}
    if isinstance(chosen, Fitted):
        chosen.with_plug_ins(label, {}).require_texts_alone()
        parts = {p.label: p for p in chosen.metrics if isinstance(p, Metric)}
    elif isinstance(chosen, Composite):
        raise InputError(f"{label} combines other scores. Use metaeval.score for it.")
    first = np.zeros(1, np.int64)
    sources, images = (None if given is None else [str(given)] for given in (source, image))
    batch = Batch([candidate], [tuple(map(str, texts))], first, first, sources, images)
    study = given_options(options, "score_text()")
    found = score_batch(batch, parts, study, SILENT)[0]
    if isinstance(chosen, Fitted):
        found[label] = chosen.combine(label, [found[part.label] for part in chosen.metrics], None)
    scores = found[label]
    for note in filter(None, (*scores.notes, scores.cache_note)):
        warnings.warn(f"{label}: {note}", MetaevalWarning, stacklevel=2)
    return float(scores.values[0])


def _metric(choice: Any) -> Metric:
    """A plug-in's file may have changed since the last call, so only built-in specs are kept."""
    is_built_in = isinstance(choice, str) and choice.partition("(")[0] in built_in_metrics()
    return _built_in(choice) if is_built_in and "/" not in choice else as_metric(choice).pinned()


@lru_cache(maxsize=64)
def _built_in(spec: str) -> Metric:
    return as_metric(spec).pinned()


@dataclass(frozen=True)
class Correlation:
    """`n` counts the pairs, groups or systems that it rests on. `note` says why a number is NaN."""

    estimate: float
    low: float
    high: float
    n: int
    note: str = ""


def correlate(
    scores: ArrayLike,
    ratings: ArrayLike,
    items: ArrayLike | None = None,
    systems: ArrayLike | None = None,
    coefficient: Coefficient = "kendall",
    level: Level = "pooled",
    *,
    documents: ArrayLike | None = None,
    **options: Unpack[CorrelateKeywords],
) -> Correlation:
    """Measure agreement between two arrays, matched by position. Pairs with a NaN are left out.

    The interval resamples `documents`, which group items, or else `items`. Without them every pair
    is taken to be independent, which makes it too narrow where several outputs answer one input.
    """
    if not isinstance(coefficient, str) or not isinstance(level, str):
        raise InputError("correlate takes one coefficient and one level. For more, use evaluate.")
    cell = {"scores": "scores", "coefficients": coefficient, "levels": level, "diagnose": False}
    study = given_options(options, "correlate()").over(cell)
    given = {"scores": scores, "ratings": ratings, "items": items, "systems": systems}
    given["documents"] = documents
    arrays = _equal_arrays({name: one for name, one in given.items() if one is not None})
    for name in {"within_item": ["items"], "pooled": []}.get(level, ["systems"]):
        if name not in arrays:
            raise InputError(f"level={level!r} needs {name}=, with a name for each score.")
    rows = np.arange(len(arrays["scores"]))
    candidates = pd.DataFrame({"row": rows, "item": arrays.get("items", rows).astype(str)})
    if systems is not None:
        candidates["system"] = arrays["systems"].astype(str)
    if documents is not None:
        candidates["document"] = arrays["documents"].astype(str)
        if (candidates.groupby("item")["document"].nunique() > 1).any():
            raise InputError(
                "An item lies in two documents. If items are numbered anew in each document, give "
                "each item a name that includes its document's."
            )
    rated = np.flatnonzero(~np.isnan(arrays["ratings"]))
    values = {"dimension": "rating", "rater": "", "value": arrays["ratings"][rated]}
    dataset = Dataset(
        "the input",
        candidates,
        pd.DataFrame({"candidate": rated, **values}),
        extra=pd.DataFrame({"scores": arrays["scores"]}),
        reading=Reading(Layout(items_from="row" if items is None else None)),
    )
    results = evaluate_dataset(
        apply_scale(with_documents(dataset, None), study), study, SILENT
    ).results
    for finding in results.notes:
        if finding.severity >= Severity.WARNING:
            warnings.warn(finding, MetaevalWarning, stacklevel=2)
    (row,) = results.tables["correlations"].to_dict("records")
    # What a study would remark on the items is not known of items that were made up here.
    is_made_up = items is None and documents is None
    note = "" if is_made_up and not np.isnan(row["low"]) else str(row["note"])
    return Correlation(row["estimate"], row["low"], row["high"], row["n"], note)


def _equal_arrays(given: dict[str, ArrayLike]) -> dict[str, Any]:
    """Scores and ratings as floats, and names as they are."""
    refuse_unaligned(given.values())
    arrays = {name: np.asarray(one, dtype=object) for name, one in given.items()}
    for name, array in arrays.items():
        if array.ndim != 1 or array.shape != arrays["scores"].shape:
            raise InputError(
                f"{name} has shape {array.shape}. Give flat arrays of one length, with a value "
                "for each output."
            )
        missing = pd.isna(array)
        if name in ("items", "systems", "documents"):
            if missing.any():
                raise InputError(f"{name}[{missing.argmax()}] is empty. Give each a name.")
            continue
        try:
            arrays[name] = np.where(missing, np.nan, array).astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be numbers, or NaN where missing: {error}.") from None
    if np.isinf(arrays["ratings"]).any() or np.isnan(arrays["ratings"]).all():
        raise InputError("ratings must be finite numbers, and at least one must be given.")
    return arrays

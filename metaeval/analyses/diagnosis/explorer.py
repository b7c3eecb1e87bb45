"""The outputs that a report lets its reader explore: all of them, or the extremes and a sample."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import nan
from typing import Annotated, Any

import numpy as np
import pandas as pd

from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.disagreements import (
    Disagreement,
    examples_section,
    find_disagreements,
)
from metaeval.analyses.diagnosis.errors import SMALLEST_GAP, Errors, depths, errors_of
from metaeval.analyses.diagnosis.groupings import Grouping, groupings
from metaeval.analyses.diagnosis.reasons import (
    Explainer,
    Reason,
    can_explain,
    has_replies,
    merged_spans,
    shorten,
)
from metaeval.analyses.diagnosis.sample import DiagnosisSample, shown_sign
from metaeval.analyses.diagnosis.slices import slice_key, slice_title
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.outcome import Found, Frame
from metaeval.analyses.tables import (
    SAFE,
    Dimension,
    InputRow,
    Item,
    MetricLabel,
    Names,
    OutputNumber,
    Row,
    SlicedBy,
    SliceName,
    System,
)
from metaeval.analyses.view import View, judgment_in
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.prose import counted
from metaeval.render.cells import records
from metaeval.render.document import Block, Explorer, Paragraph

# As many outputs as keep the page small: each has a number for every metric on every dimension.
MOST_OUTPUTS, FEWEST_OUTPUTS, _MOST_NUMBERS = 2000, 300, 100_000
# A metric takes about a millisecond to explain a score. A reply is at hand, but takes room.
MOST_EXPLAINED, _MOST_REASONS, MOST_CHARACTERS = 2500, 20_000, 1_000_000
# Past the first few, reasons stop at this depth: a page of 15 outputs under any one filter.
_ALWAYS_EXPLAINED, _DEEPEST = 500, 45
SCORE_OF, PERCENTILE_OF = "score of ", "percentile of "
_LONGEST_SOURCE, _REFERENCE_CHARACTERS = 300, 500


class ExploredOutput(Row, table="outputs", others="`score of METRIC`: the raw score"):
    """an output that the report's explorer holds, with its texts cut to a readable length"""

    output: OutputNumber
    row: InputRow
    item: Item
    system: System
    source: Annotated[str, "the item's text"]
    candidate: Annotated[str, "the output's text"]
    references: Annotated[str, "the first few different references, as JSON"]
    reference_count: Annotated[int, "how many different references the item has"]
    comments: Annotated[str, "what the raters wrote about it in a rating sheet, a line for each"]
    stands_for: Annotated[float, "1, or more for an output that was drawn to stand for others"] = (
        nan
    )


class OutputRating(
    Row,
    table="output_ratings",
    others="`percentile of METRIC`: the score's place, where 100 is best; "
    "`score of METRIC`, where it differs by dimension",
):
    """one of those outputs on a dimension"""

    dimension: Dimension
    output: OutputNumber
    rating: Annotated[float, "the pooled rating, or the share of votes won"] = nan
    rating_percentile: Annotated[float, "the rating's place among all outputs, from 0 to 100"] = nan
    rival: Annotated[int, "with votes, the output that it met most often"]
    wins: Annotated[int, "the votes that it won against that one"]
    losses: Annotated[int, "the votes that it lost"]


class SliceOutputs(Row, table="slice_outputs"):
    """a slice of the data"""

    dimension: Dimension
    by: SlicedBy
    slice: SliceName
    outputs: Annotated[str, "those of its outputs that are held, as JSON", SAFE]


class OutputReason(Row, table="output_reasons"):
    """a metric's reason for the score of one of those outputs, or a judge's reply"""

    dimension: Annotated[str, "the quality that it is for; empty for all", Names("dimension")]
    metric: MetricLabel
    output: OutputNumber
    reference: Annotated[str, "the reference that the output matches best, if any word matches"]
    explanation: Annotated[str, "the reason or the reply"]
    candidate_spans: Annotated[str, "the characters that match that reference, as JSON"]
    reference_spans: Annotated[str, "those of the reference"]


def _measure(run: Run) -> Iterator[Found]:
    dataset, scores, options = run.dataset, run.scores, run.options
    samples = [each.sample for each in run.diagnosed]
    explainer = Explainer(dataset)
    disagreements = list(find_disagreements(run, explainer))
    yield from disagreements
    rated = len(np.unique(np.concatenate([each.aligned.candidates for each in run.dimensions])))
    rivals = [_rivals(sample) for sample in samples]
    worst_first = sorted(disagreements, key=lambda row: row.rank)
    said = np.flatnonzero(dataset.candidates.get("comments", [""]))
    commented = [at for each in samples for at in np.intersect1d(said, each.candidates)]
    extremes = pd.unique(np.array([*(row.output for row in worst_first), *commented], np.int64))
    kept, drawn = _choose(run.diagnosed, extremes, options.seed)
    chosen = np.union1d(kept, drawn)
    held = np.unique(
        np.concatenate([chosen, *(own["rival"].reindex(chosen).dropna() for own in rivals)])
    )
    held = held.astype(np.int64)
    weight = 1 + (rated - len(held)) / max(len(drawn), 1)
    ratings = [
        _ratings(dataset, each, held, scores).join(own, on="output")
        for each, own in zip(run.diagnosed, rivals, strict=True)
    ]
    outputs = _texts(dataset, held).assign(stands_for=np.where(np.isin(held, drawn), weight, 1))
    scored = pd.DataFrame({SCORE_OF + each.label: each.values[held] for each in scores})
    yield Frame(ExploredOutput, outputs.join(scored))
    if ratings:
        yield Frame(OutputRating, pd.concat(ratings))
    wanted: list[pd.DataFrame] = []
    for evidence, own in zip(run.diagnosed, ratings, strict=True):
        cuts = list(groupings(dataset, evidence.sample, options.by))
        yield from _slices(evidence.sample, held, cuts)
        wanted += _wanted_reasons(evidence, own, cuts, scores)
    if wanted:
        yield from _reasons_that_fit(pd.concat(wanted), run, explainer)


def _choose(dimensions: Sequence[Evidence], extremes: Ints, seed: int) -> tuple[Ints, Ints]:
    """The first of the extremes, and a sample of the other outputs, which may be all of them."""
    numbers = sum(len(sample.metrics) for each in dimensions for sample in each.samples) or 1
    most = min(max(_MOST_NUMBERS // numbers, FEWEST_OUTPUTS), MOST_OUTPUTS)
    everything = np.concatenate([extremes, *(each.sample.candidates for each in dimensions)])
    kept = extremes[: most * 3 // 4]
    others = np.random.default_rng(seed).permutation(np.setdiff1d(everything, kept))
    return kept, others[: most - len(kept)]


def _rivals(sample: DiagnosisSample) -> pd.DataFrame:
    """By output: the one that it met most often, and the votes each way between the two."""
    votes = sample.aligned.votes
    if votes is None:
        return pd.DataFrame(
            columns=["rival", "wins", "losses"], index=pd.Index([], dtype=int), dtype=float
        )
    a, b = sample.aligned.candidates[votes.a], sample.aligned.candidates[votes.b]
    values = np.concatenate([votes.values, -votes.values])
    sides = {"output": np.concatenate([a, b]), "rival": np.concatenate([b, a]), "met": 1}
    met = pd.DataFrame({**sides, "wins": values > 0, "losses": values < 0})
    met = met.groupby(["output", "rival"], as_index=False).sum()
    most_met = met.sort_values("met", ascending=False, kind="stable").drop_duplicates("output")
    return most_met.set_index("output").drop(columns="met")


def _ratings(
    dataset: Dataset, evidence: Evidence, held: Ints, scores: Sequence[Scores]
) -> pd.DataFrame:
    sample = evidence.sample
    varying = on_dimension([each for each in scores if each.differs_by_dimension], sample.dimension)
    at = np.isin(sample.candidates, held)
    places = {
        PERCENTILE_OF + metric: pd.Series(own, part.candidates)
        .reindex(sample.candidates[at])
        .to_numpy()
        for part in evidence.samples
        for metric, own in zip(part.metrics, part.score_percentiles.round(1), strict=True)
    }
    return pd.DataFrame(
        {
            "dimension": sample.dimension,
            "output": sample.candidates[at],
            "rating": shown_sign(dataset, sample) * sample.ratings[at] + 0.0,
            "rating_percentile": sample.rating_percentiles[at].round(1),
            **{SCORE_OF + own.label: own.values[sample.candidates[at]] for own in varying},
            **places,
        }
    )


def _wanted_reasons(
    evidence: Evidence, rated: pd.DataFrame, cuts: Sequence[Grouping], scores: Sequence[Scores]
) -> Iterator[pd.DataFrame]:
    """For each metric that gives reasons, its outputs with their depths."""
    sample, outputs = evidence.sample, rated["output"].to_numpy()
    at = np.searchsorted(sample.candidates, outputs)
    systems = None if sample.systems is None else sample.systems[at]
    slicings = [cut.codes[at] for cut in cuts if cut.by != "system"]
    shared = {each.label for each in scores if each.by_dimension is None}
    for metric in _scored(rated, evidence.by_label):
        own = evidence.by_label[metric]
        if not (has_replies(own) or can_explain(own)):
            continue
        errors = errors_of(rated, rated[PERCENTILE_OF + metric].to_numpy(), own.values[outputs])
        found = rated[["output", "rival"]].assign(depth=depths(errors, systems, slicings))
        # A rival is read beside its output, and the reply on a pair is kept with only one of them.
        found = found[np.isfinite(found["depth"])].melt("depth", value_name="shown").dropna()
        yield found.assign(metric=metric, dimension="" if metric in shared else sample.dimension)


def _reasons_that_fit(
    wanted: pd.DataFrame, run: Run, explainer: Explainer
) -> Iterator[OutputReason]:
    """The least deep first, until the time or the page's room for them is spent."""
    wanted = wanted.astype({"shown": np.int64}).sort_values("depth", kind="stable")
    wanted = wanted.drop_duplicates(["dimension", "metric", "shown"], ignore_index=True)
    scores = {("", each.label): each for each in run.scores} | {
        (evidence.dimension, each.label): each
        for evidence in run.diagnosed
        for each in evidence.scores
    }
    is_free = {key: has_replies(each) for key, each in scores.items()}
    keys = zip(wanted["dimension"], wanted["metric"], strict=True)
    is_computed = np.array([not is_free[key] for key in keys], dtype=bool)
    most = np.where(wanted["depth"] <= _DEEPEST, MOST_EXPLAINED, _ALWAYS_EXPLAINED)
    wanted = wanted[~is_computed | (is_computed.cumsum() <= most)].head(_MOST_REASONS)
    found: dict[int, Reason] = {}
    for (dimension, metric), own in wanted.groupby(["dimension", "metric"]):
        reasons = explainer.reasons(scores[str(dimension), str(metric)], own["shown"].tolist())
        found |= dict(zip(own.index, reasons, strict=True))
    room = MOST_CHARACTERS
    for at, row in zip(wanted.index, records(wanted), strict=True):
        reason = found[at]
        if reason.reference_spans == "[]":
            reason = reason._replace(reference="")
        if (room := room - len(reason.explanation)) < 0:
            return
        if reason.explanation or reason.reference:
            yield OutputReason(
                dimension=row["dimension"],
                metric=row["metric"],
                output=row["shown"],
                **reason._asdict(),
            )


def _slices(
    sample: DiagnosisSample, held: Ints, cuts: Sequence[Grouping]
) -> Iterator[SliceOutputs]:
    at = np.isin(sample.candidates, held)
    for grouping in cuts:
        for code, name in enumerate(grouping.names):
            outputs = sample.candidates[at & (grouping.codes == code)].tolist()
            yield SliceOutputs(
                dimension=sample.dimension,
                by=grouping.by,
                slice=name,
                outputs=json.dumps(outputs, separators=(",", ":")),
            )


def _texts(dataset: Dataset, held: Ints) -> pd.DataFrame:
    frame = dataset.candidates.iloc[held].reset_index(drop=True)
    columns = ["row", "item", "system", "source", "candidate", "comments"]
    texts = frame.reindex(columns=columns, fill_value="")
    codes, lists = pd.factorize(frame.get("references", pd.Series([()] * len(frame))))
    different = [list(dict.fromkeys(filter(str.strip, references))) for references in lists]
    shown = [json.dumps(_first_few(references), ensure_ascii=False) for references in different]
    return texts.assign(
        output=held,
        source=[shorten(text, _LONGEST_SOURCE) for text in texts["source"].tolist()],
        candidate=list(map(shorten, texts["candidate"].tolist())),
        references=[shown[code] for code in codes],
        reference_count=[len(different[code]) for code in codes],
    )


def _first_few(references: list[str]) -> list[str]:
    fitting = np.cumsum(list(map(len, references))) <= _REFERENCE_CHARACTERS
    return list(map(shorten, references[: max(1, int(fitting.sum()))]))


def explorer(views: list[View]) -> list[Block]:
    outputs = View(views[0].findings).table(ExploredOutput)
    views = [view for view in views if len(view.table(OutputRating))]
    if not views:
        return []
    noun = judgment_in(views[0].findings)
    size = f"All {counted(len(outputs), 'output')} with a {noun} are here."
    if (left_out := int(outputs["stands_for"].sum().round()) - len(outputs)) > 0:
        size = (
            f"To keep the page small, it holds {len(outputs):,} of the {len(outputs) + left_out:,} "
            "outputs: each metric's largest disagreements, and a seeded sample of the rest. So it "
            "has more than its share of errors. scores.csv has every score."
        )
    return [Paragraph(size), Explorer(partial(_packed, views, outputs))]


def _packed(views: list[View], outputs: pd.DataFrame) -> dict[str, Any]:
    """The outputs, packed small for the page's script."""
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
            for column in ("item", "system", "source", "candidate", "comments")
        },
        "references": [list(map(code, json.loads(own or "[]"))) for own in outputs["references"]],
        "referenceCount": outputs["reference_count"].tolist(),
        "dimensions": [_dimension(view, metrics, places, outputs) for view in views],
        "reasons": _packed_reasons(views, metrics, places, outputs["candidate"].tolist(), code),
        "smallestGap": SMALLEST_GAP,
    }
    return data | {"texts": list(texts)}


def _metrics(view: View) -> list[str]:
    return _scored(view.table(OutputRating), view.ranking["metric"])


def _scored(rated: pd.DataFrame, metrics: Iterable[str]) -> list[str]:
    scored = rated.dropna(axis=1, how="all").columns
    return [metric for metric in metrics if PERCENTILE_OF + metric in scored]


def _dimension(
    view: View, metrics: list[str], places: dict[int, int], outputs: pd.DataFrame
) -> dict[str, Any]:
    rated, own = view.table(OutputRating), _metrics(view)
    within = {output: at for at, output in enumerate(rated["output"].tolist())}
    slices = [row for row in records(view.table(SliceOutputs)) if row["by"] != "system"]
    by_output = rated.set_index("output").dropna(axis=1, how="all").reindex(list(places))
    positions = [places[output] for output in within]

    def errors(metric: str) -> Errors:
        source = by_output if SCORE_OF + metric in by_output else outputs
        scores: Floats = source[SCORE_OF + metric].to_numpy(float)[positions]
        return errors_of(rated, rated[PERCENTILE_OF + metric].to_numpy(float), scores)

    data = {
        "name": view.dimension,
        "ratingDirection": view.of_ratings(""),
        "scoreDirections": {metrics.index(metric): view.of_scores("", metric) for metric in own},
        "outputs": positions,
        "rating": _rounded(rated["rating"].tolist()),
        "ratingPlace": _rounded(rated["rating_percentile"].round().tolist()),
        "metrics": [metrics.index(metric) for metric in own],
        "scores": {
            metrics.index(metric): _rounded(by_output[SCORE_OF + metric].tolist())
            for metric in own
            if SCORE_OF + metric in by_output
        },
        "scorePlaces": [_rounded(rated[PERCENTILE_OF + metric].round().tolist()) for metric in own],
        "errors": ["".join("-0+"[side + 1] for side in errors(m).sides.tolist()) for m in own],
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


def _packed_reasons(
    views: list[View],
    metrics: list[str],
    places: dict[int, int],
    candidates: list[str],
    code: Callable[[str], int],
) -> list[dict[str, dict[int, list[Any]]]]:
    """For each metric, by dimension and output: the reason, the reference shown, and the marks."""
    packed: dict[str, dict[str, dict[int, list[Any]]]] = {metric: {} for metric in metrics}
    whole = View(views[0].findings)
    for row in (*records(whole.table(OutputReason)), *records(whole.table(Disagreement))):
        own, place = packed.get(row["metric"]), places.get(row["output"])
        if own is None or place is None or place in own.get("", ()) or not row["explanation"]:
            continue
        reason: list[Any] = [code(row["explanation"])]
        if in_reference := _lengths(row["reference"], row["reference_spans"]):
            in_candidate = _lengths(candidates[place], row["candidate_spans"])
            reason += [code(row["reference"]), in_candidate, in_reference]
        own.setdefault(row["dimension"], {})[place] = reason
    return list(packed.values())


def _lengths(text: str, spans: str) -> list[int]:
    """Those of the stretches that are plain and marked in turn, which are shorter than offsets."""
    cuts = [0, *(cut for span in merged_spans(text, spans) for cut in span)]
    return [end - start for start, end in pairwise(cuts)]


def _rounded(values: Iterable[float]) -> list[float | None]:
    short = (float(f"{value:.6g}") if math.isfinite(value) else None for value in values)
    return [int(value) if value is not None and value.is_integer() else value for value in short]


EXAMPLES = Analysis(
    [Disagreement, ExploredOutput, OutputRating, OutputReason, SliceOutputs],
    _measure,
    is_diagnosed,
    sections={"Which outputs do they get most wrong?": examples_section},
)

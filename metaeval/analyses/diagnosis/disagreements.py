"""The candidates on which each metric is furthest from the ratings, with its reasons."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.pairs import sample_pairs
from metaeval.analyses.diagnosis.sample import DiagnosisSample, shown_sign
from metaeval.analyses.legacy import Row
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.base import Explanation
from metaeval.metrics.scores import Scores
from metaeval.scoring.batches import to_batch
from metaeval.text.spans import Span

_WORST = 5
_MOST_EXAMPLES = 12
_MOST_PAIRS = 4
_MOST_SYSTEMS = 50
_SEARCHED = 300
# Percentile points by which a score and a rating must differ to be a disagreement at all.
_SMALLEST_GAP = 10.0
_LONGEST_TEXT = 1200


@dataclass(frozen=True)
class _Example:
    kind: str
    rank: int
    output: int


def find_disagreements(
    dataset: Dataset, scores: Mapping[str, Scores], sample: DiagnosisSample, seed: int
) -> list[Row]:
    """A row per example. A pair is two rows of one rank, the better rated first."""
    if np.ptp(sample.ratings) == 0:
        return []
    rating_percentiles = sample.rating_percentiles
    pairs = sample_pairs(sample, seed, across_items=False)
    texts = _text_codes(dataset, sample)
    sign = shown_sign(dataset, sample)
    rows: list[Row] = []
    for metric in sample.contenders:
        if np.ptp(sample.scores[metric]) == 0:
            continue
        scored, score_percentiles = scores[sample.metrics[metric]], sample.score_percentiles[metric]
        gaps = score_percentiles - rating_percentiles
        # A tie has one midrank, which is no sign that a score at its floor is too high.
        values = sample.scores[metric]
        over = (values > values.min()) & (sample.ratings < sample.ratings.max())
        under = (values < values.max()) & (sample.ratings > sample.ratings.min())
        examples = [
            *_singles("overrated", np.where(over, gaps, 0), sample, texts),
            *_singles("underrated", np.where(under, -gaps, 0), sample, texts),
            *_pairs(pairs, score_percentiles, rating_percentiles, sample.items),
        ]
        examples += _other_systems(
            examples, np.where(over & (gaps > 0) | under & (gaps < 0), gaps, 0), sample
        )
        rows += [
            {
                "dimension": sample.dimension,
                "metric": scored.label,
                "kind": example.kind,
                "rank": example.rank,
                "output": sample.candidates[example.output],
                "score": scored.values[sample.candidates[example.output]],
                "rating": sign * sample.ratings[example.output] + 0.0,
                "score_percentile": score_percentiles[example.output],
                "rating_percentile": rating_percentiles[example.output],
            }
            for example in examples
        ]
    return rows


def explained(dataset: Dataset, scores: Sequence[Scores], rows: list[Row]) -> list[Row]:
    """The examples of all dimensions, with their texts and each metric's reasons."""
    described: dict[object, dict[object, Row]] = {}
    for scored in scores:
        outputs = list(
            dict.fromkeys(row["output"] for row in rows if row["metric"] == scored.label)
        )
        found = _describe(dataset, scored, np.array(outputs, dtype=np.int64))
        described[scored.label] = dict(zip(outputs, found, strict=True))
    return [row | described[row["metric"]][row["output"]] for row in rows]


def _text_codes(dataset: Dataset, sample: DiagnosisSample) -> Ints:
    if not dataset.has("candidate"):
        return np.arange(len(sample))
    return pd.factorize(dataset.candidates["candidate"].iloc[sample.candidates])[0]


def _singles(kind: str, gaps: Floats, sample: DiagnosisSample, texts: Ints) -> Iterator[_Example]:
    """The widest gaps, no item or text twice, and then the widest of each other system."""
    outputs = np.flatnonzero(gaps >= _SMALLEST_GAP)
    outputs = outputs[np.argsort(-gaps[outputs], kind="stable")]
    distinct = outputs[_firsts(texts[outputs])]
    chosen = distinct[_firsts(sample.items[distinct])][:_WORST]
    if sample.systems is not None:
        worst = outputs[_firsts(sample.systems[outputs])]
        others = worst[~np.isin(sample.systems[worst], sample.systems[chosen])]
        chosen = np.concatenate([chosen, others])[:_MOST_EXAMPLES]
    chosen = chosen[np.argsort(-gaps[chosen], kind="stable")]
    return (_Example(kind, rank, output) for rank, output in enumerate(chosen.tolist(), 1))


def _other_systems(
    examples: list[_Example], gaps: Floats, sample: DiagnosisSample
) -> list[_Example]:
    """The widest gap of each system that has no single example yet."""
    if sample.systems is None:
        return []
    singles = [example for example in examples if example.kind != "pair"]
    widest = np.argsort(-np.abs(gaps), kind="stable")
    widest = widest[_firsts(sample.systems[widest])]
    shown = sample.systems[[example.output for example in singles]]
    ranks, others = Counter(example.kind for example in singles), []
    for output in widest[~np.isin(sample.systems[widest], shown)][:_MOST_SYSTEMS].tolist():
        kind = "overrated" if gaps[output] > 0 else "underrated"
        kind = kind if abs(gaps[output]) >= _SMALLEST_GAP else "agreed"
        ranks[kind] += 1
        others.append(_Example(kind, ranks[kind], output))
    return others


def _pairs(pairs: Ints, scores: Floats, ratings: Floats, items: Ints) -> Iterator[_Example]:
    """The pairs that both sides order most firmly, and in opposite ways. No item twice."""
    better, worse = pairs
    score_gaps = scores[worse] - scores[better]
    against = np.flatnonzero(score_gaps > 0)
    # Votes on a pair need not follow the candidates' shares of all their votes.
    rating_gaps = np.maximum(ratings[better] - ratings[worse], 1)
    against = against[np.argsort(-(score_gaps * rating_gaps)[against], kind="stable")[:_SEARCHED]]
    for rank, pair in enumerate(against[_firsts(items[better[against]])][:_MOST_PAIRS], 1):
        yield from (_Example("pair", rank, output) for output in pairs[:, pair].tolist())


def _firsts(codes: Ints) -> Ints:
    """Where each code first occurs, in order."""
    return np.flatnonzero(~pd.Index(codes).duplicated())


def _describe(dataset: Dataset, scored: Scores, positions: Ints) -> Iterator[Row]:
    frame = dataset.candidates.iloc[positions].reset_index(drop=True)
    rows, explanations = frame.to_dict("records"), _explain(dataset, scored, frame)
    usable = [Counter(filter(str.strip, row.get("references", ()))) for row in rows]
    # Where nothing matched, the commonest reference says more than the metric's first pick.
    shown = [
        row["references"][why.reference]
        if why.reference is not None and why.reference_spans
        else max(counts, key=counts.__getitem__, default="")
        for row, why, counts in zip(rows, explanations, usable, strict=True)
    ]
    for at, row in enumerate(rows):
        yield {
            "row": row["row"],
            "item": row["item"],
            "system": row.get("system", ""),
            "source": shorten(row.get("source", "")),
            "candidate": shorten(row.get("candidate", "")),
            "reference": shorten(shown[at]),
            "explanation": shorten(explanations[at].text),
            "candidate_spans": _spell(explanations[at].candidate_spans),
            "reference_spans": _spell(explanations[at].reference_spans),
            "references": usable[at].total(),
        }


def _explain(dataset: Dataset, scored: Scores, frame: pd.DataFrame) -> Sequence[Explanation]:
    found = None
    if scored.metric is not None and len(frame):
        found = scored.metric.explain(to_batch(replace(dataset, candidates=frame)), scored.fitted)
    return found or [Explanation("")] * len(frame)


def shorten(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def _spell(spans: tuple[Span, ...]) -> str:
    shown = [[int(start), int(end)] for start, end in spans if end <= _LONGEST_TEXT]
    return json.dumps(shown, separators=(",", ":"))

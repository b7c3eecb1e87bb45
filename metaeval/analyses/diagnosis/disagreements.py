"""The candidates on which each metric is furthest from the ratings, with its reasons."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import nan
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.errors import SMALLEST_GAP, room_to_err
from metaeval.analyses.diagnosis.reasons import Explainer, merged_spans
from metaeval.analyses.diagnosis.reasons import shorten as shorten
from metaeval.analyses.diagnosis.sample import DiagnosisSample, sample_pairs, shown_sign
from metaeval.analyses.evidence import Run
from metaeval.analyses.tables import (
    SAFE,
    Dimension,
    InputRow,
    Item,
    MetricLabel,
    OutputNumber,
    Row,
    System,
)
from metaeval.analyses.view import View
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.render.cells import Record, percent_text, records, significant
from metaeval.render.document import Block, Example, Examples, Output, Paragraph, Quote

_WORST = 5
_MOST_EXAMPLES = 12
_MOST_PAIRS = 4
_MOST_SYSTEMS = 50
_SEARCHED = 300

_KINDS = {
    "overrated": "too kind",
    "underrated": "too harsh",
    "pair": "a pair in the wrong order",
}
# Outputs over all dimensions, where the explorer has the rest and where there is none.
_FEW, _MANY = 24, 800


class Disagreement(Row, table="disagreements"):
    """an output on which a metric and the ratings disagree"""

    dimension: Dimension
    metric: MetricLabel
    kind: Annotated[
        str, "`overrated`, `underrated`, `pair`, or `agreed` for a system with no other", SAFE
    ]
    rank: Annotated[int, "1 for the worst; a pair is two rows of one rank, the better rated first"]
    row: InputRow
    item: Item
    system: System
    score: Annotated[float, "the raw score"] = nan
    rating: Annotated[float, "the pooled rating, or the share of votes won"] = nan
    score_percentile: Annotated[float, "the score's place among all outputs, from 0 to 100"] = nan
    rating_percentile: Annotated[float, "the rating's place"] = nan
    source: Annotated[str, "the item's text"]
    candidate: Annotated[str, "the output's text"]
    reference: Annotated[str, "the reference that it matches best"]
    explanation: Annotated[str, "the metric's reason for its score, or a judge's reply"]
    candidate_spans: Annotated[str, "the characters that match that reference, as JSON"]
    reference_spans: Annotated[str, "those of the reference"]
    references: Annotated[int, "how many references the item has"]
    output: OutputNumber


class _Example(NamedTuple):
    kind: str
    rank: int
    output: int


def find_disagreements(run: Run, explainer: Explainer) -> Iterator[Disagreement]:
    """A row per example. A pair is two rows of one rank, the better rated first."""
    chosen = [
        (evidence.by_label[sample.metrics[metric]], sample, metric, example)
        for evidence in run.diagnosed
        for sample in evidence.samples
        for metric, example in _examples(run.dataset, sample, run.options.seed)
    ]
    outputs = [int(sample.candidates[example.output]) for _, sample, _, example in chosen]
    wanted: dict[Scores, list[int]] = {}
    for (scores, *_), output in zip(chosen, outputs, strict=True):
        wanted.setdefault(scores, []).append(output)
    reasons = {scores: iter(explainer.reasons(scores, own)) for scores, own in wanted.items()}
    rows = zip(chosen, outputs, records(run.dataset.candidates.iloc[outputs]), strict=True)
    for (scores, sample, metric, (kind, rank, at)), output, row in rows:
        yield Disagreement(
            dimension=sample.dimension,
            metric=sample.metrics[metric],
            kind=kind,
            rank=rank,
            output=output,
            score=scores.values[output],
            rating=shown_sign(run.dataset, sample) * sample.ratings[at] + 0.0,
            score_percentile=sample.score_percentiles[metric, at],
            rating_percentile=sample.rating_percentiles[at],
            row=row["row"],
            item=row["item"],
            system=row.get("system", ""),
            source=shorten(row.get("source", "")),
            candidate=shorten(row.get("candidate", "")),
            references=sum(bool(text.strip()) for text in row.get("references", ())),
            **next(reasons[scores])._asdict(),
        )


def _examples(
    dataset: Dataset, sample: DiagnosisSample, seed: int
) -> Iterator[tuple[int, _Example]]:
    """Each with its metric's position."""
    if np.ptp(sample.ratings) == 0:
        return
    rating_percentiles = sample.rating_percentiles
    pairs = sample_pairs(sample, seed, across_items=False)
    texts = _text_codes(dataset, sample)
    for metric in sample.contenders:
        if np.ptp(sample.scores[metric]) == 0:
            continue
        score_percentiles = sample.score_percentiles[metric]
        gaps = score_percentiles - rating_percentiles
        over, under = room_to_err(sample.scores[metric], sample.ratings)
        examples = [
            *_singles("overrated", np.where(over, gaps, 0), sample, texts),
            *_singles("underrated", np.where(under, -gaps, 0), sample, texts),
            *_pairs(pairs, score_percentiles, rating_percentiles, sample.items),
        ]
        examples += _other_systems(
            examples, np.where(over & (gaps > 0) | under & (gaps < 0), gaps, 0), sample
        )
        yield from ((metric, example) for example in examples)


def _text_codes(dataset: Dataset, sample: DiagnosisSample) -> Ints:
    if not dataset.has("candidate"):
        return np.arange(len(sample))
    return pd.factorize(dataset.candidates["candidate"].iloc[sample.candidates])[0]


def _singles(kind: str, gaps: Floats, sample: DiagnosisSample, texts: Ints) -> Iterator[_Example]:
    """The widest gaps, no item or text twice, and then the widest of each other system."""
    outputs = np.flatnonzero(gaps >= SMALLEST_GAP)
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
        kind = kind if abs(gaps[output]) >= SMALLEST_GAP else "agreed"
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


def examples_section(view: View) -> list[Block]:
    rows, link = view.best_first(view.table(Disagreement)), view.explorer_link()
    has_pairs = view.has_votes and (rows["kind"] == "pair").any()
    rows = rows[rows["kind"].isin(["pair"] if has_pairs else _KINDS)]
    grouped: dict[tuple[str, str, int], list[Record]] = {}
    for row in records(rows):
        grouped.setdefault((row["metric"], row["kind"], row["rank"]), []).append(row)
    most = max((_FEW if link else _MANY) // len(view.findings.record.dimensions), 3)
    # Every metric's worst come before any metric's second worst.
    kept = set(sorted(grouped, key=lambda key: key[2])[: most * 3 // 4])
    where = f"{view.dimension}: " if view.position else ""
    shown = [
        Example(metric, where + _KINDS[kind], _outputs(view, own), rank)
        for (metric, kind, rank), own in grouped.items()
        if (metric, kind, rank) in kept and (not link or rank <= 1 + has_pairs)
    ]
    if not shown:
        return []
    introduction = f"The outputs on which a metric is furthest from {view.judgments}."
    introduction += " A percentile is a place among all outputs, where 100 is best."
    if view.findings.tables[Disagreement.table]["candidate_spans"].str.len().gt(2).any():
        introduction += " Marked words match between the output and the reference shown."
    rest = "The explorer below has more." if link else "disagreements.csv has more."
    return [Paragraph(f"{introduction} {rest}"), Examples(shown)]


def _outputs(view: View, rows: list[Record]) -> list[Output]:
    sides = (
        ["The winner: ", "The loser: "] if view.has_votes else ["Rated better: ", "Rated worse: "]
    )
    openings = sides if len(rows) == 2 else [""] * len(rows)
    return [
        Output(opening + _facts(view, row), _quotes(row, row is rows[0]), row["explanation"])
        for opening, row in zip(openings, rows, strict=True)
    ]


def _facts(view: View, row: Record) -> str:
    def placed(kind: str, label: str) -> str:
        return f"{label} {significant(row[kind])} (percentile {row[f'{kind}_percentile']:.0f})"

    score = placed("score", view.of_scores("score", row["metric"]))
    rated = placed("rating", view.of_ratings("rating"))
    if view.has_votes:
        rated = f"won {percent_text(row['rating'])} of its votes"
    names = [(kind, row[kind][:80]) for kind in ("system", "item") if row[kind]]
    place = [name if name.startswith(kind) else f"{kind} {name}" for kind, name in names]
    return f"{score}, {rated}; {', '.join(place)}, row {row['row']}."


def _quotes(row: Record, with_source: bool) -> list[Quote]:
    quotes = []
    if row["source"] and with_source:
        quotes.append(Quote("Source", [(shorten(row["source"], 300), False)]))
    if row["candidate"] or row["reference"]:
        quotes.append(Quote("Output", _pieces(row["candidate"], row["candidate_spans"])))
    if row["reference"]:
        label = "Reference" + (f", 1 of {row['references']}" if row["references"] > 1 else "")
        quotes.append(Quote(label, _pieces(row["reference"], row["reference_spans"])))
    return quotes


def _pieces(text: str, spans: str) -> list[tuple[str, bool]]:
    if not text.strip():
        return [("(empty)", False)]
    cuts = [0, *(cut for span in merged_spans(text, spans) for cut in span), len(text)]
    return [(text[start:end], at % 2 == 1) for at, (start, end) in enumerate(pairwise(cuts))]

"""The items whose references are probed, and the scores of the texts that are made from them."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.analyses.options import ProbeOptions
from metaeval.analyses.probes.corpus import Corpus
from metaeval.analyses.probes.perturbations import Case
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite
from metaeval.metrics.length import Length
from metaeval.metrics.meteor.metric import Meteor
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress
from metaeval.scoring.options import MetricOptions
from metaeval.scoring.score import score_metrics

_MOST_ITEMS_READ = 5000


@dataclass(frozen=True, eq=False)
class ProbedItem:
    """position: of the row in `Dataset.candidates` that stands for the item.

    document: "" where the data has none.
    case: all its references and its own generator, and no text yet.
    """

    id: str
    position: int
    document: str
    case: Case


class Text(NamedTuple):
    """An answer for an item, and the references that it is scored against."""

    item: ProbedItem
    candidate: str
    references: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class TextScores:
    """One metric's scores. `places` has each text's place among them."""

    scores: Scores
    places: Mapping[Text, int]

    def of(self, texts: Iterable[Text]) -> Floats:
        return self.scores.values[[self.places[text] for text in texts]]


def draw_items(dataset: Dataset, options: ProbeOptions) -> tuple[list[ProbedItem], Corpus]:
    """The corpus has further items, from which words and wrong answers are taken."""
    references = usable_references(dataset)
    count = min(len(references), max(options.probe_items, _MOST_ITEMS_READ))
    positions = random.Random(options.seed).sample(references.index.tolist(), count)
    corpus = Corpus(references.loc[positions].tolist())
    items = []
    for position, texts in zip(positions[: options.probe_items], corpus.references, strict=False):
        source = dataset.candidates["source"].iloc[position] if dataset.has("source") else ""
        case = Case("", source, texts, corpus, random.Random(f"{options.seed} {position}"))
        document = dataset.candidates["document"].iloc[position] if dataset.has("document") else ""
        items.append(
            ProbedItem(dataset.candidates["item"].iloc[position], position, document, case)
        )
    return items, corpus


def score_texts(
    texts: Iterable[Text],
    dataset: Dataset,
    metrics: Mapping[str, Metric],
    options: MetricOptions,
    progress: Progress,
) -> list[TextScores]:
    """Metrics learn their IDF and the like from the real data, never from these texts."""
    distinct, real = dict.fromkeys(texts), with_candidates(dataset)
    worded = [text for text in distinct if text.candidate]
    empty = [text for text in distinct if not text.candidate]
    places = {text: place for place, text in enumerate(worded + empty)}
    empty_rows, found = _as_dataset(empty, dataset), []
    for each in score_metrics(_as_dataset(worded, dataset), metrics, options, progress, real):
        alone = {each.label: metrics[each.label]}
        try:
            rest = score_metrics(empty_rows, alone, options, SILENT, real)[0].values
        except InputError:  # A plug-in may fail on an empty answer. That costs this probe alone.
            rest = np.full(len(empty), np.nan)
        found.append(TextScores(replace(each, values=np.concatenate([each.values, rest])), places))
    return found


def _as_dataset(texts: Sequence[Text], dataset: Dataset) -> Dataset:
    rows = dataset.candidates.iloc[[text.item.position for text in texts]].reset_index(drop=True)
    rows = rows.assign(
        candidate=pd.Series([text.candidate for text in texts]),
        references=pd.Series([text.references for text in texts]),
    )
    return Dataset(dataset.name, rows)


def usable_references(dataset: Dataset) -> "pd.Series[tuple[str, ...]]":  # type: ignore[type-var]
    """Each item's references that hold a word, by the position of the item's first row."""
    if dataset.has("references"):
        by_item = dataset.candidates.drop_duplicates("item")["references"]
        usable = by_item.map(lambda texts: tuple(t for t in texts if any(map(str.isalnum, t))))
        usable = usable[usable.map(len) > 0]
        if len(usable) > 1:
            return usable
    raise InputError(
        f"{dataset.name} needs references for two items or more to be probed. "
        "Name their column with --reference."
    )


def with_candidates(dataset: Dataset) -> Dataset:
    """The dataset or, if it has references alone, its items with a reference as the candidate."""
    if dataset.has("candidate"):
        return dataset
    references = usable_references(dataset)
    rows = dataset.candidates.loc[references.index].reset_index(drop=True)
    return Dataset(dataset.name, rows.assign(candidate=[texts[0] for texts in references]))


def probed_metrics(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """All but the baseline. One that needs more than a text to score it is refused."""
    probed = {label: metric for label, metric in metrics.items() if not isinstance(metric, Length)}
    if not probed:
        raise InputError("There is no metric to probe but the baseline. Name one with --metric.")
    for metric in probed.values():
        if isinstance(metric, Composite):
            metric.require_texts_alone()
    return probed


def knows_the_synonyms(metric: object) -> bool:
    """Whether it matches words through WordNet, which has most of the probes' synonyms."""
    if isinstance(metric, Composite):
        return any(map(knows_the_synonyms, metric.metrics))
    return isinstance(metric, Meteor)

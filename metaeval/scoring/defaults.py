"""Which metrics suit a data set, where the user names none."""

import numpy as np

from metaeval.data.dataset import Dataset
from metaeval.metrics.answers.vqa import CONSENSUS_REFERENCES
from metaeval.scoring.options import BASELINE
from metaeval.text.tokenizers import Tokenizer, tokenize

_OVERLAP = ("bleu", "chrf", "rouge1", "rouge2", "rougeL", "meteor")
_SHORT_ANSWER_TOKENS = 4
_SAMPLE = 500


def default_metrics(dataset: Dataset) -> list[str]:
    """The specs that suit the data. No model metric is among them: those download weights."""
    if not dataset.has("candidate"):
        return []
    references = _sample_references(dataset)
    if not references:
        return [BASELINE]
    specs = list(_OVERLAP)
    if dataset.candidates["item"].nunique() > 1:  # IDF over one item is zero everywhere.
        specs.append("cider")
    if _are_short_answers([text for texts in references for text in texts]):
        specs.remove("rouge2")  # A one-word answer has no bigram.
        if np.median([len(texts) for texts in references]) >= CONSENSUS_REFERENCES:
            specs.append("vqa")
        specs += ["exact_match", "token_f1"]
    return [*specs, BASELINE]


def bank_metrics(dataset: Dataset) -> list[str]:
    """The cheap scores that a fit draws on beside the default metrics."""
    sides = [f"rouge{n}(measure={side}" for n in "12" for side in "pr"]
    specs = []
    if dataset.has("candidate") and _sample_references(dataset):
        specs += [
            *(f"{start})" for start in sides),
            "rouge1(refs=mean)",
            "bleu(order=1)",
            "contains",
        ]
    # A row that lacks one part has no score.
    if (
        dataset.has("candidate")
        and dataset.has("source")
        and all(map(str.strip, dataset.candidates["source"]))
    ):
        specs += [f"{start},target=source)" for start in sides]
        specs += ["bleu(target=source)", "chrf(target=source)"]
    return specs


def _sample_references(dataset: Dataset) -> list[list[str]]:
    """The references that are not blank, of evenly spaced items that have any."""
    if not dataset.has("references"):
        return []
    by_item = dataset.candidates.drop_duplicates("item")["references"]
    usable = [texts for texts in by_item if any(map(str.strip, texts))]
    return [list(filter(str.strip, texts)) for texts in usable[:: len(usable) // _SAMPLE + 1]]


def _are_short_answers(texts: list[str]) -> bool:
    tokenizer = Tokenizer("whitespace")  # It also splits the scripts written without spaces.
    lengths = [len(tokenize(text, tokenizer)) for text in texts[:: len(texts) // _SAMPLE + 1]]
    return bool(np.median(lengths) <= _SHORT_ANSWER_TOKENS)

"""The forms of the catalogue's sets on which published tables were computed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import pandas as pd
from rapidfuzz.distance import Levenshtein

import metaeval
from metaeval.data.catalogue.downloads import locate_files
from metaeval.data.catalogue.entry import read_tabs
from metaeval.data.catalogue.registry import find_entry
from metaeval.data.dataset import Dataset
from metaeval.progress import SILENT

COCO_METRICS = {
    "BLEU-1": "bleu(variant=coco,order=1)",
    "BLEU-4": "bleu(variant=coco)",
    "ROUGE-L": "rougeL(variant=coco)",
    "METEOR": "meteor(variant=coco)",
    "CIDEr": "cider(variant=coco)",
}


def _with_references(dataset: Dataset, chosen: slice) -> Dataset:
    references = [texts[chosen] for texts in dataset.candidates["references"]]
    return replace(dataset, candidates=dataset.candidates.assign(references=references))


def _scored(dataset: Dataset, scores: pd.DataFrame) -> Dataset:
    """The ratings beside ready scores. Without the text, no metric is computed again."""
    ids = dataset.candidates[["row", "item"]]
    return replace(dataset, candidates=ids, extra=scores.reset_index(drop=True))


def _flickr8k_with_own_captions() -> Dataset:
    """All 5,822 rated captions, the 158 that the usual protocol drops among them."""
    paths, _ = locate_files(find_entry("flickr8k-expert"), SILENT)
    captions = {line[0]: line[1] for line in read_tabs(paths["Flickr8k.token.txt"])}
    rows = [
        {
            "item": image,
            "candidate": captions[key],
            "references": [captions[f"{image}#{n}"] for n in range(5)],
            "rating": [int(value) for value in ratings],
        }
        for image, key, *ratings in read_tabs(paths["ExpertAnnotations.txt"])
    ]
    return metaeval.load(pd.DataFrame(rows))


def _avsd_best_of_five() -> Dataset:
    """Scored as the authors do: against each of the first five references, keeping the best."""
    dataset = metaeval.load("kpqa-avsd")
    specs = list(COCO_METRICS.values())
    singly = [metaeval.score(_with_references(dataset, slice(n, n + 1)), specs) for n in range(5)]
    best = pd.concat(singly).groupby(level=0).max()
    return _scored(dataset, best)


def _stsb_symmetric(split: str) -> Dataset:
    """Scored as the course exercise does, in lower case and in both directions."""
    dataset = metaeval.load("stsb", where={"split": split})
    firsts = list(dataset.candidates["candidate"])
    seconds = [texts[0] for texts in dataset.candidates["references"]]
    turned = dataset.candidates.assign(candidate=seconds, references=[(text,) for text in firsts])
    spec = "bleu(smooth=none,lowercase=true)"
    both = (
        metaeval.score(each, spec)[spec] for each in (dataset, replace(dataset, candidates=turned))
    )
    edits = [
        Levenshtein.distance(a, b, processor=str.lower)
        for a, b in zip(firsts, seconds, strict=True)
    ]
    scores = pd.DataFrame({"BLEU both ways": sum(both).to_numpy(), "edits": edits})
    return _scored(dataset, scores)


_FORMS: dict[str, Callable[[], Dataset]] = {
    "flickr8k-expert/all": _flickr8k_with_own_captions,
    "thumb/machines": lambda: metaeval.load("thumb", exclude={"system": "Human"}),
    "summeval/first": lambda: _with_references(metaeval.load("summeval"), slice(1)),
    "kpqa-marco/unilm": lambda: metaeval.load("kpqa-marco", where={"model": "unilm"}),
    "kpqa-avsd/best": _avsd_best_of_five,
    "stsb/test": lambda: metaeval.load("stsb", where={"split": "test"}),
    "stsb/dev symmetric": lambda: _stsb_symmetric("dev"),
    "stsb/test symmetric": lambda: _stsb_symmetric("test"),
}


@cache
def load_form(name: str) -> Dataset:
    """A catalogue set, or `set/form`, without its defaults: each table states its own protocol."""
    catalogue_name, _, form = name.partition("/")
    if catalogue_name == "pascal50s" and form:
        dataset = metaeval.load("pascal50s", where={"category": form})
    else:
        dataset = _FORMS[name]() if form else metaeval.load(name)
    return replace(dataset, defaults={})

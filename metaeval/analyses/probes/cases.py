"""Turns a dataset's references into pairs of a correct answer and a changed one.

The correct answer is one of an item's references, scored against the others, as a real output
would be. A copy of a reference would flatter the metrics: it cannot be beaten, and some drop
sharply at the first word that differs, whichever word it is.
"""

import random
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from metaeval.analyses.probes.corpus import Corpus, answer_key, words_of
from metaeval.analyses.probes.perturbations import (
    PROBES,
    SMALL_ERROR,
    Case,
    Probe,
    other_answer,
    pieces_of,
    reworded,
)
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError

CONTESTED = (SMALL_ERROR, *(probe for probe in PROBES if probe.should_cost))
_MOST_ITEMS_READ = 5000
# Real outputs often equal a reference that is shorter than this.
_SENTENCE_WORDS = 6


@dataclass(frozen=True)
class Perturbation:
    """position: of the row in `Dataset.candidates` that stands for the item.

    wrong: another item's answer, which shows how low a score can be expected to go.
    references: what all three texts are scored against.
    """

    probe: Probe
    position: int
    original: str
    changed: str
    wrong: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Contest:
    """A wrong answer that was made from a reference, beside a correct one in other words.

    is_held_out: whether the rewording is a reference that was set aside, and not made up.
    has_synonyms: whether the rewording was made up by swapping words for synonyms.
    """

    probe: Probe
    position: int
    reference: str
    wrong: str
    rewording: str
    references: tuple[str, ...]
    is_held_out: bool
    has_synonyms: bool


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


def make_perturbations(
    dataset: Dataset, most_items: int, seed: int
) -> tuple[list[Perturbation], list[Contest], Corpus]:
    references = usable_references(dataset)
    count = min(len(references), max(most_items, _MOST_ITEMS_READ))
    positions = random.Random(seed).sample(references.index.tolist(), count)
    corpus = Corpus(references.loc[positions].tolist())
    sources = dataset.candidates["source"] if dataset.has("source") else None
    perturbations: list[Perturbation] = []
    contests: list[Contest] = []
    for position, texts in zip(positions[:most_items], corpus.references, strict=False):
        source = "" if sources is None else sources.iloc[position]
        item = Case("", source, texts, corpus, random.Random(f"{seed} {position}"))
        perturbations += _item_perturbations(position, item)
        contests += _item_contests(position, item)
    return perturbations, contests, corpus


def _item_perturbations(position: int, item: Case) -> Iterator[Perturbation]:
    references = item.references
    keys = [answer_key(text) for text in references]
    counts = Counter(keys)
    order = sorted(
        item.random.sample(range(len(keys)), len(keys)), key=lambda at: -counts[keys[at]]
    )
    # Where ten people answered, an answer that few gave may be wrong, and could not get worse.
    trusted = [at for at in order if 2 * counts[keys[at]] >= counts[keys[order[0]]]]
    correct = {keys[at] for at in trusted}
    wrong = other_answer(item)
    for probe in PROBES:
        for at in trusted if probe.should_cost else order:
            original = references[at]
            against = references[:at] + references[at + 1 :] or (_near_copy(original, item.corpus),)
            changed = _change(probe, replace(item, text=original, references=against), correct)
            if changed is not None:
                yield Perturbation(probe, position, original, changed, wrong or "", against)
                break


def _item_contests(position: int, item: Case) -> Iterator[Contest]:
    references = item.random.sample(item.references, len(item.references))
    counts = Counter(map(answer_key, references))
    # Where answers repeat, as among the ten of VQA, one that differs may be a disagreement.
    is_held_out = len(counts) == len(references) > 1
    held_out = references.pop() if is_held_out else None
    reference = max(references, key=lambda text: counts[answer_key(text)])
    case = replace(item, text=reference, references=tuple(references))
    if not (found := (held_out, False) if held_out else reworded(case)):
        return
    rewording, has_synonyms = found
    for probe in CONTESTED:
        wrong = _change(probe, case, {*counts, answer_key(rewording)})
        if wrong is not None:
            yield Contest(
                probe,
                position,
                reference,
                wrong,
                rewording,
                case.references,
                is_held_out,
                has_synonyms,
            )


def _change(probe: Probe, case: Case, correct: Collection[str]) -> str | None:
    if probe.english_only and not case.corpus.is_english:
        return None
    changed = probe.change(case)
    # A change that gives another correct answer is no fault.
    is_harmless = changed and probe.should_cost and answer_key(changed) in correct
    return None if is_harmless or changed == case.text else changed


def _near_copy(reference: str, corpus: Corpus) -> str:
    """An only reference, less its most commonplace word if it is a sentence."""
    pieces, joint = pieces_of(reference)
    if len(pieces) < _SENTENCE_WORDS:
        return reference
    counts = [min((corpus.word_counts[w] for w in words_of(p)), default=0) for p in pieces]
    del pieces[counts.index(max(counts))]
    return joint.join(pieces)

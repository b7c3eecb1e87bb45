"""chrF (Popović 2015): the F-score of character n-grams, and with `word_order=2` chrF++ (2017).

Follows sacrebleu, on 0-1: precision and recall are averaged over the orders that both texts
have, and each row takes the counts of its best reference.
"""

import string
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, check_between
from metaeval.metrics.batch import Batch, Pairs, kept_blank_notes, no_reference_notes, tokenized
from metaeval.metrics.tokenizing import (
    Overlapping,
    explain_pair,
    f_measure,
    matched_positions,
    split_by_character_notes,
    unspaced_rows,
    unsplit_text_notes,
)
from metaeval.text.ngrams import NgramIndex
from metaeval.text.tokenizers import Tokenizer, TokenizerName
from metaeval.text.tokens import Tokens

_CHARACTER_ORDER = 6
_BETA = 2


@dataclass(frozen=True)
class Chrf(Overlapping):
    """The counts are 1 for a defined row, then matches and both texts' n-grams for each order."""

    name = "chrf"

    word_order: int = 0
    aggregate: Literal["corpus", "mean"] = "corpus"
    variant: Literal["sacrebleu"] | None = None
    lowercase: bool = False

    def __post_init__(self) -> None:
        check_between(self, "word_order", 0, 10)
        super().__post_init__()

    @property
    def about(self) -> About:
        return About(
            summary="Overlap of character n-grams. With word_order=2 it is chrF++.",
            formula="5PR / (4P + R) against the best reference, where P and R are the mean "
            "precision and recall of character 1- to 6-grams, whitespace removed, and of word "
            "n-grams up to word_order. A system is scored on summed counts.",
            range="0 to 1",
            rewards="Covering the reference's spelling. Inflections and compounds earn part of "
            "the credit, and no tokenizer is needed.",
            blind_spots="Synonyms and paraphrases earn nothing, while unrelated texts in one "
            "language share many letters. Padding and word order cost little, and case counts.",
            citation="Popović (2015). chrF: character n-gram F-score for automatic MT evaluation. "
            "WMT. Popović (2017). chrF++: words helping character n-grams. WMT.",
            needs=self._needs,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        """What finds the words of chrF++. Plain chrF has none."""
        name: TokenizerName = "whitespace" if self.word_order else "char"
        return replace(self._characters, name=name, unspaced=self.unspaced)

    @property
    def _characters(self) -> Tokenizer:
        return Tokenizer("char", lowercase=self.lowercase, quirks=self.variant is not None)

    def _best_counts(self, batch: Batch) -> tuple[Pairs, Ints, Floats]:
        """The pairs, each defined row's best pair, and its counts (defined rows, 3 x orders)."""
        pairs, characters = tokenized(batch, self._characters)
        columns = _count_orders(pairs, characters, _CHARACTER_ORDER)
        if self.word_order:
            _, words = tokenized(batch, self._tokenizer)
            columns += _count_orders(pairs, words.resplit(_detach_punctuation), self.word_order)
        counts = np.array(columns).T
        # sacrebleu compares percentages, whose rounding decides between references that tie.
        best = pairs.best(100 * _f_score(counts))
        return pairs, best, counts[best]

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, _, counts = self._best_counts(batch)
        return np.column_stack([pairs.defined, pairs.spread(counts, 0)])

    def score(self, counts: Floats) -> Floats:
        return np.where(counts[:, 0] > 0, _f_score(counts[:, 1:]), np.nan)

    @property
    def has_corpus_score(self) -> bool:
        return self.aggregate == "corpus"

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = no_reference_notes(batch, counts[:, 0] == 0) + kept_blank_notes(batch, self.variant)
        if not self.word_order:
            return notes
        rows = unspaced_rows(batch)[0]
        if self.unspaced == "char":
            peer = f"chrf(variant=sacrebleu,word_order={self.word_order})"
            return notes + split_by_character_notes(batch, rows, peer)
        return notes + unsplit_text_notes(batch, rows, "Set word_order=0, or unspaced=char")

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, best, counts = self._best_counts(batch)
        _, characters = tokenized(batch, self._characters)
        explanations = [NO_REFERENCE] * len(batch)
        for pair, line, precision, recall in zip(best, counts, *_means(counts), strict=True):
            row = pairs.rows[pair]
            longest = int(np.count_nonzero(line[: 3 * _CHARACTER_ORDER : 3]))
            candidate = characters.words(pairs.candidates[row])
            reference = characters.words(pairs.references[pair])
            text = f"Mean n-gram precision {precision:.2f} and recall {recall:.2f}."
            if longest:
                text += f" Shared character {longest}-grams are marked."
            explanations[row] = explain_pair(
                text,
                pairs,
                pair,
                self._characters,
                matched_positions(candidate, reference, max(longest, 1)),
                matched_positions(reference, candidate, max(longest, 1)),
            )
        return explanations


def _detach_punctuation(word: str) -> list[str]:
    """chrF++ splits off one mark: the last character or, failing that, the first."""
    if len(word) > 1 and word[-1] in string.punctuation:
        return [word[:-1], word[-1]]
    if len(word) > 1 and word[0] in string.punctuation:
        return [word[0], word[1:]]
    return [word]


def _count_orders(pairs: Pairs, tokens: Tokens, highest: int) -> list[Floats]:
    index, candidates = NgramIndex(tokens), pairs.candidates[pairs.rows]
    columns = []
    for order in range(1, highest + 1):
        ngrams = index.order(order)
        totals = ngrams.totals.astype(np.float64)
        in_reference = totals[pairs.references]
        # An order that the reference is too short for does not count against a system.
        in_candidate = totals[candidates] * (in_reference > 0)
        columns += [ngrams.shared_with_each(*pairs.layout), in_candidate, in_reference]
    return columns


def _means(counts: Floats) -> tuple[Floats, Floats]:
    """Mean precision and recall over the orders that both sides have, each of shape (lines,)."""
    precision, recall, orders = np.zeros((3, len(counts)))
    for column in range(0, counts.shape[1], 3):
        matches, in_candidate, in_reference = counts[:, column : column + 3].T
        present = in_candidate > 0
        precision += matches / np.where(present, in_candidate, 1)
        recall += matches / np.where(present, in_reference, 1)
        orders += present
    return precision / np.maximum(orders, 1), recall / np.maximum(orders, 1)


def _f_score(counts: Floats) -> Floats:
    return f_measure(*_means(counts), _BETA)

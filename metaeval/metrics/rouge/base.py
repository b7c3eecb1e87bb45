"""ROUGE (Lin 2004): what the family shares, and ROUGE-N.

Each member counts the units that a candidate shares with a reference. Precision divides by the
candidate's units and recall by the reference's. The defaults are rouge-score's `score_multi` with
its stemmer, except that letters outside a-z are kept.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, warning
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, fill_unset, fix
from metaeval.metrics.batch import (
    BLANK_REFERENCE,
    Batch,
    Pairs,
    distortion_notes,
    no_reference_notes,
    tokenized,
)
from metaeval.metrics.tokenizing import Overlapping, f_measure, matched_positions
from metaeval.prose import counted, some
from metaeval.text import porter
from metaeval.text.ngrams import NgramIndex
from metaeval.text.spans import Span, spans_of
from metaeval.text.tokenizers import Tokenizer, TokenizerName
from metaeval.text.tokens import Tokens

Spans = tuple[Span, ...]

# The columns of the counts.
_SCORE, _CANDIDATE_UNITS, _EMPTY_REFERENCES = range(3)

_BLIND_SPOTS = (
    "Synonyms and paraphrases earn nothing, and a wrong name or an added 'not' costs one word. "
    "Symbols, emoji and decimal points are dropped, so -5 matches 5 and 3.7 has the words of 7.3."
)


@dataclass(frozen=True, eq=False)
class Overlap:
    """matches: shape (pairs,). units and lengths (in tokens): shape (texts,)."""

    pairs: Pairs
    matches: Floats
    units: Ints
    lengths: Ints

    @property
    def precision(self) -> Floats:
        return self.matches / np.maximum(self.units, 1)[self.pairs.candidates][self.pairs.rows]

    @property
    def recall(self) -> Floats:
        return self.matches / np.maximum(self.units, 1)[self.pairs.references]

    @property
    def closest(self) -> Ints:
        """The pair with the best F, for each defined row."""
        return self.pairs.best(f_measure(self.precision, self.recall))


@dataclass(frozen=True)
class Rouge(Overlapping):
    unit: ClassVar[str] = "word"

    measure: Literal["f", "p", "r"] = "f"
    refs: Literal["max", "mean"] = "max"
    stem: bool | None = None
    tokenizer: TokenizerName | None = None

    def __post_init__(self) -> None:
        if self.tokenizer == "char":
            fix(self, "tokenizer=char", stem=False)
        fill_unset(self, stem=True, tokenizer="alphanumeric")
        super().__post_init__()

    def _about(self, summary: str, shared: str, rewards: str, blind_spot: str) -> About:
        return About(
            summary=summary,
            formula=f"2PR / (P + R) against the best reference, where {shared} Words are "
            "lower-cased runs of letters and digits, Porter-stemmed if longer than three. "
            "measure=p and measure=r read the reference with the best F, and refs=mean averages "
            "over them all.",
            range="0 to 1",
            rewards=rewards,
            blind_spots=f"{blind_spot} {_BLIND_SPOTS}",
            citation="Lin (2004). ROUGE: a package for automatic evaluation of summaries. "
            "Text Summarization Branches Out.",
            needs=self._needs,
        )

    @abstractmethod
    def _overlap(self, batch: Batch) -> Overlap: ...

    @abstractmethod
    def _matched(self, batch: Batch, candidate: int, reference: int) -> tuple[Spans, Spans]:
        """What matched in each of two of the batch's distinct texts."""

    @property
    def _tokenizer(self) -> Tokenizer:
        quirks = getattr(self, "variant", None) is not None
        name = self.tokenizer or "alphanumeric"
        return Tokenizer(name, lowercase=True, quirks=quirks, unspaced=self.unspaced)

    def _stemmed(self, tokens: Tokens) -> Tokens:
        if not self.stem:
            return tokens
        return tokens.mapped(lambda word: porter.stem(word) if len(word) > 3 else word)

    def _index(self, batch: Batch) -> tuple[Pairs, NgramIndex]:
        pairs, tokens = tokenized(batch, self._tokenizer)
        key = ("ROUGE n-grams", self._tokenizer, self.stem)
        return pairs, batch.shared(key, lambda: NgramIndex(self._stemmed(tokens)))

    def _spans(self, pairs: Pairs, text: int, positions: Iterable[int]) -> Spans:
        return spans_of(pairs.texts[text], self._tokenizer, positions)

    def _measured(self, precision: Floats, recall: Floats, beta: float = 1) -> Floats:
        return {"f": f_measure(precision, recall, beta), "p": precision, "r": recall}[self.measure]

    def _combine(self, overlap: Overlap) -> Floats:
        """Each row's score. With `refs=max`, the reference with the best F gives P and R too."""
        pairs, values = overlap.pairs, self._measured(overlap.precision, overlap.recall)
        return pairs.mean(values) if self.refs == "mean" else pairs.spread(values[overlap.closest])

    @property
    def _use_of_other_references(self) -> str:
        """What an explanation of the closest reference adds, where a row has more than one."""
        return " The score is the mean over all the references." if self.refs == "mean" else ""

    def count(self, batch: Batch, fitted: Any) -> Floats:
        overlap = self._overlap(batch)
        pairs = overlap.pairs
        empty = np.bincount(pairs.rows, overlap.lengths[pairs.references] == 0, len(batch))
        return np.column_stack([self._combine(overlap), overlap.units[pairs.candidates], empty])

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        undefined = np.isnan(counts[:, _SCORE])
        notes = no_reference_notes(batch, undefined)
        if unsplit := self._unsplit_notes(batch):
            return notes + unsplit  # It is why texts seem short or blank.
        notes += distortion_notes(batch, counts[:, _EMPTY_REFERENCES] > 0, BLANK_REFERENCE)
        units = counts[~undefined, _CANDIDATE_UNITS]
        if (short := int((units == 0).sum())) > len(units) / 2:
            text = (
                f"Most candidates ({short:,} of {len(units):,}) are too short to hold a "
                f"{self.unit}, and score 0 even where they equal a reference."
            )
            notes.append(warning("too_short", text))
        return notes

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        overlap = self._overlap(batch)
        pairs = overlap.pairs
        explanations = [NO_REFERENCE] * len(batch)
        for pair in overlap.closest:
            row = pairs.rows[pair]
            candidate, reference = pairs.candidates[row], pairs.references[pair]
            in_candidate, in_reference = self._matched(batch, candidate, reference)
            text = (
                f"{counted(int(overlap.matches[pair]), self.unit)} matched, of "
                f"{overlap.units[candidate]:,} in the candidate and {overlap.units[reference]:,} "
                "in the closest reference"
            )
            words = [pairs.texts[candidate][start:end] for start, end in in_candidate]
            text += f": {some(words, most=12)}." if words else "."
            if pairs.starts[row + 1] - pairs.starts[row] > 1:
                text += self._use_of_other_references
            position = int(pairs.positions[pair])
            explanations[row] = Explanation(text, in_candidate, position, in_reference)
        return explanations


@dataclass(frozen=True)
class RougeN(Rouge):
    order: ClassVar[int]

    variant: Literal["rouge_score"] | None = None

    def _overlap(self, batch: Batch) -> Overlap:
        pairs, index = self._index(batch)
        ngrams = index.order(self.order)
        matches = ngrams.shared_with_each(*pairs.layout)
        return Overlap(pairs, matches, ngrams.totals, index.tokens.lengths)

    def _matched(self, batch: Batch, candidate: int, reference: int) -> tuple[Spans, Spans]:
        pairs, index = self._index(batch)
        ours, theirs = index.tokens.words(candidate), index.tokens.words(reference)
        return (
            self._spans(pairs, candidate, matched_positions(ours, theirs, self.order)),
            self._spans(pairs, reference, matched_positions(theirs, ours, self.order)),
        )


@dataclass(frozen=True)
class Rouge1(RougeN):
    name = "rouge1"
    order = 1

    @property
    def about(self) -> About:
        return self._about(
            "Overlap of stemmed words.",
            "P and R are the shared words over the candidate's and over the reference's.",
            "Using the reference's words, and few others.",
            "Word order is ignored.",
        )


@dataclass(frozen=True)
class Rouge2(RougeN):
    name = "rouge2"
    order = 2
    unit = "bigram"

    @property
    def about(self) -> About:
        return self._about(
            "Overlap of pairs of adjacent stemmed words.",
            "P and R are the shared bigrams over the candidate's and over the reference's.",
            "Using the reference's phrases.",
            "A one-word text has no bigram, and always scores 0.",
        )

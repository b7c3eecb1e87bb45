"""ROUGE-L and ROUGE-Lsum (Lin 2004): the longest common subsequence of texts or of sentences.

`rougeL(variant=coco)` follows pycocoevalcap: no stems, beta 1.2, and the best precision and the
best recall, which may come from different references.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, warning
from metaeval.metrics.base import About, fill_unset
from metaeval.metrics.batch import Batch, all_pairs, distortion_notes
from metaeval.metrics.rouge.base import Overlap, Rouge, Spans
from metaeval.text.lcs import lcs_lengths, union_lcs
from metaeval.text.spans import spans_of
from metaeval.text.tokenizers import Tokenizer, split_lines, split_sentences
from metaeval.text.tokens import Tokens, encode, starts_of

_COCO_BETA = 1.2


@dataclass(frozen=True)
class RougeL(Rouge):
    name = "rougeL"

    variant: Literal["rouge_score", "coco"] | None = None

    def __post_init__(self) -> None:
        if self.variant == "coco":
            fill_unset(self, stem=False, tokenizer="ptb")
        super().__post_init__()

    @property
    def about(self) -> About:
        return self._about(
            "The longest run of words in the reference's order, gaps allowed.",
            "P and R are the length of the longest common subsequence over the candidate's "
            "length and over the reference's. (variant=coco does not stem, and takes the F with "
            "beta 1.2 of the best P and the best R.)",
            "Using the reference's words in the reference's order.",
            "Moving a clause or a sentence costs as much as leaving it out.",
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        if self.variant == "coco":  # The peer leaves case to its tokenizer.
            name = self.tokenizer or "ptb"
            no_break = name in ("ptb", "whitespace")
            return Tokenizer(
                name, name == "ptb", quirks=True, no_break=no_break, unspaced=self.unspaced
            )
        return super()._tokenizer

    def _overlap(self, batch: Batch) -> Overlap:
        pairs, index = self._index(batch)
        matches = lcs_lengths(index.tokens, pairs.candidates[pairs.rows], pairs.references)
        return Overlap(pairs, matches, index.tokens.lengths, index.tokens.lengths)

    def _combine(self, overlap: Overlap) -> Floats:
        if self.variant != "coco":
            return super()._combine(overlap)
        pairs, empty = overlap.pairs, overlap.lengths == 0
        # The peer reads an empty text as one empty word, so that two of them match.
        both_empty = empty[pairs.candidates][pairs.rows] & empty[pairs.references]
        precision, recall = overlap.precision + both_empty, overlap.recall + both_empty
        if self.refs == "mean":
            return pairs.mean(self._measured(precision, recall, _COCO_BETA))
        best = precision[pairs.best(precision)], recall[pairs.best(recall)]
        return pairs.spread(self._measured(*best, _COCO_BETA))

    @property
    def _use_of_other_references(self) -> str:
        if self.variant == "coco" and self.refs == "max":
            return " The score takes the best precision and the best recall of any reference."
        return super()._use_of_other_references

    def _matched(self, batch: Batch, candidate: int, reference: int) -> tuple[Spans, Spans]:
        pairs, index = self._index(batch)
        starts = index.tokens.starts
        _, marks = union_lcs(
            index.tokens, np.arange(len(starts)), np.array([candidate]), np.array([reference])
        )
        ours, theirs = (
            self._spans(pairs, text, np.flatnonzero(side[starts[text] : starts[text + 1]]))
            for text, side in zip((candidate, reference), marks, strict=True)
        )
        return ours, theirs


@dataclass(frozen=True)
class RougeLsum(Rouge):
    name = "rougeLsum"

    variant: Literal["rouge_score"] | None = None

    @property
    def about(self) -> About:
        return self._about(
            "ROUGE-L sentence by sentence, so that the order of sentences is free.",
            "P and R are the matched words over the candidate's and over the reference's. A "
            "reference word matches if it is on the longest common subsequence of its sentence "
            "with any of the candidate's. Lines are sentences, and a text of one line is split "
            "at its stops.",
            "Covering the reference's sentences, in any order.",
            "The order of sentences is ignored, and so is a summary's coherence.",
        )

    def _split(self, text: str) -> list[str]:
        return split_lines(text) if self.variant else split_sentences(text)

    def _sentences(self, batch: Batch) -> tuple[Tokens, Ints]:
        """The tokens of every sentence, and the first sentence of each text (texts + 1,)."""

        def prepare() -> tuple[Tokens, Ints]:
            texts = [self._split(text) for text in all_pairs(batch).texts]
            firsts = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)))
            return self._stemmed(encode(chain.from_iterable(texts), self._tokenizer)), firsts

        return batch.shared(("sentences", self._tokenizer, self.stem), prepare)

    def _overlap(self, batch: Batch) -> Overlap:
        sentences, firsts = self._sentences(batch)
        lengths = np.diff(sentences.starts[firsts])
        pairs = all_pairs(batch) if self.variant else all_pairs(batch).keep(lengths > 0)
        matches, _ = union_lcs(sentences, firsts, pairs.candidates[pairs.rows], pairs.references)
        return Overlap(pairs, matches, lengths, lengths)

    def _matched(self, batch: Batch, candidate: int, reference: int) -> tuple[Spans, Spans]:
        sentences, firsts = self._sentences(batch)
        _, marks = union_lcs(sentences, firsts, np.array([candidate]), np.array([reference]))

        def locate(side: int, text: int) -> Spans:
            spans, offset = [], 0
            for number, sentence in enumerate(self._split(all_pairs(batch).texts[text])):
                start, end = sentences.starts[firsts[text] + number :][:2]
                found = spans_of(sentence, self._tokenizer, np.flatnonzero(marks[side, start:end]))
                spans += [(left + offset, right + offset) for left, right in found]
                offset += len(sentence)
            return tuple(spans)

        return locate(0, candidate), locate(1, reference)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = super().notes(batch, counts)
        joined = ["\0".join(texts) for texts in set(batch.references)]
        if any("\\n" in text for text in chain(batch.candidates, joined)):
            rows = zip(batch.candidates, batch.references, strict=True)
            escaped = np.array([any("\\n" in t for t in (own, *others)) for own, others in rows])
            notes += distortion_notes(
                batch,
                escaped,
                "a text holds a backslash and an n, which is not a line break: the n joins the "
                "next word. Write real line breaks instead",
            )
        elif self.variant and not any("\n" in text for text in chain(batch.candidates, joined)):
            text = (
                "No text has a line break, so this variant equals rougeL. Drop it to split "
                "sentences."
            )
            notes.append(warning("no_line_breaks", text))
        return notes

"""BLEU (Papineni et al. 2002): brevity penalty x geometric mean of clipped n-gram precisions.

A row follows sacrebleu's `sentence_bleu` and a system its `corpus_bleu`, on 0-1. The bare name
uses sacrebleu's `effective_order` for both, since without it perfect short answers score 0.
`variant=coco` follows pycocoevalcap, whose tiny guard terms order the rows that match no 4-gram.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, method, warning
from metaeval.metrics.base import (
    NO_REFERENCE,
    OPTIONAL,
    About,
    Explanation,
    check_between,
    fill_lowercase,
    fill_unset,
    fix,
)
from metaeval.metrics.batch import Batch, Pairs, kept_blank_notes, ngram_index, no_reference_notes
from metaeval.metrics.tokenizing import (
    Overlapping,
    explain_pair,
    matched_positions,
    split_by_character_notes,
    unspaced_rows,
)
from metaeval.prose import counted
from metaeval.text.tokenizers import Tokenizer, TokenizerName

# The columns of the counts. Then come the matches of each order, and the n-grams of each order.
_DEFINED, _REFERENCE_LENGTH, _MATCHES = range(3)

_FLOOR = 0.1
_COCO_NUMERATOR_GUARD, _COCO_DENOMINATOR_GUARD = 1e-15, 1e-9


@dataclass(frozen=True)
class Bleu(Overlapping):
    name = "bleu"

    order: int = 4
    smooth: Literal["exp", "floor", "add-k", "none"] | None = None
    tokenizer: TokenizerName | None = None
    lowercase: bool | None = None
    aggregate: Literal["corpus", "mean"] = "corpus"
    variant: Literal["sacrebleu", "coco"] | None = None
    effective_order: Literal["always", "rows"] | None = field(default=None, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        check_between(self, "order", 1, 10)
        if self.variant == "coco":
            fill_unset(self, smooth="none", tokenizer="ptb")
            fix(self, "variant=coco", effective_order=None)
        elif self.variant is None:
            fill_unset(self, effective_order="always")
        fill_unset(self, smooth="exp", tokenizer="13a")
        fill_lowercase(self, False)
        super().__post_init__()

    @property
    def about(self) -> About:
        return About(
            summary="Word n-gram precision, with a penalty for being short.",
            formula="min(1, exp(1 - r / c)) x the geometric mean of the 1- to n-gram precisions, "
            "where c is the candidate's length and r the closest reference length. An n-gram "
            "counts at most as often as one reference has it. A system is scored on summed "
            "counts. Precisions are smoothed, and an order is left out if the row, or every answer "
            "of the system, is too short for it. With effective_order=rows, as in "
            "variant=sacrebleu, such a system scores 0. "
            "variant=coco keeps every order, and has tiny guard terms in place of smoothing.",
            range="0 to 1",
            rewards="Runs of the references' exact words, at about a reference's length.",
            blind_spots="Synonyms, inflections and paraphrases earn nothing, every word weighs "
            "the same, and case counts. It was made for corpora: on one sentence it is noisy, and "
            "among short answers a system's few longest ones decide its score.",
            citation="Papineni, Roukos, Ward and Zhu (2002). BLEU: a method for automatic "
            "evaluation of machine translation. ACL.",
            needs=self._needs,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        name, quirks = self.tokenizer or "13a", self.variant is not None
        return Tokenizer(name, bool(self.lowercase), quirks, unspaced=self.unspaced)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, index = ngram_index(batch, self._tokenizer)
        orders = [index.order(order) for order in range(1, self.order + 1)]
        columns = [
            pairs.defined,
            _closest_lengths(pairs, index.tokens.lengths),
            *(ngrams.shared_with_any(*pairs.layout) for ngrams in orders),
            *(ngrams.totals[pairs.candidates] * pairs.defined for ngrams in orders),
        ]
        return np.column_stack(columns)

    def score(self, counts: Floats) -> Floats:
        return self._bleu(counts, effective_order=True)

    @property
    def has_corpus_score(self) -> bool:
        return self.aggregate == "corpus"

    def corpus_score(self, counts: Floats) -> Floats:
        return self._bleu(counts, effective_order=self.effective_order == "always")

    def _split(self, counts: Floats) -> tuple[Floats, Floats]:
        """Matches and n-grams, each of shape (lines, orders)."""
        return counts[:, _MATCHES : -self.order], counts[:, -self.order :]

    def _brevity_penalty(self, counts: Floats) -> Floats:
        length, reference_length = counts[:, -self.order], counts[:, _REFERENCE_LENGTH]
        if self.variant == "coco":
            length = length + _COCO_NUMERATOR_GUARD
            reference_length = reference_length + _COCO_DENOMINATOR_GUARD
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(length < reference_length, np.exp(1 - reference_length / length), 1.0)

    def _bleu(self, counts: Floats, effective_order: bool) -> Floats:
        matches, totals = self._split(counts)
        if self.variant == "coco" and self.smooth == "none":
            precisions = (matches + _COCO_NUMERATOR_GUARD) / (totals + _COCO_DENOMINATOR_GUARD)
            mean = precisions.prod(axis=1) ** (1 / self.order)
        else:
            mean = self._smoothed_mean(matches, totals, effective_order)
        return np.where(counts[:, _DEFINED] > 0, mean * self._brevity_penalty(counts), np.nan)

    def _smoothed_mean(self, matches: Floats, totals: Floats, effective_order: bool) -> Floats:
        """The geometric mean of the precisions, smoothed as in Chen and Cherry (2014)."""
        missed = matches == 0
        if self.smooth == "add-k":
            added = np.arange(self.order) > 0
            matches, totals = matches + added, totals + added
        elif self.smooth == "exp":
            matches = np.where(missed, 0.5 ** missed.cumsum(axis=1), matches)
        elif self.smooth == "floor":
            matches = np.where(missed, _FLOOR, matches)
        present = totals > 0
        precisions = np.full(totals.shape, float(effective_order))
        np.divide(matches, totals, out=precisions, where=present)
        orders = np.maximum(present.sum(axis=1), 1) if effective_order else self.order
        return np.where(missed[:, 0], 0.0, precisions.prod(axis=1) ** (1 / orders))

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        defined = counts[:, _DEFINED] > 0
        notes = no_reference_notes(batch, ~defined) + kept_blank_notes(batch, self.variant)
        if not self.lowercase and any(text != text.lower() for text in batch.candidates):
            text = (
                "BLEU is case-sensitive, unlike ROUGE and METEOR. To ignore case, set "
                "lowercase=true."
            )
            notes.append(method("case_sensitive", text))
        if unsplit := self._unsplit_notes(batch):
            return notes + unsplit  # It is why the candidates seem short.
        if self.unspaced == "char":
            rows, usual = unspaced_rows(batch)
            peer = f"bleu(variant=sacrebleu,tokenizer={usual})"
            notes += split_by_character_notes(batch, rows, peer)
        return notes + self._short_notes(counts[defined])

    def _short_notes(self, counts: Floats) -> list[Finding]:
        """Warn where the highest order that a system's score uses rests on a few candidates."""
        holders = np.count_nonzero(self._split(counts)[1], axis=0)
        is_effective = self.effective_order == "always"
        order = np.count_nonzero(holders) if is_effective else self.order
        if not self.has_corpus_score or order < 2 or holders[order - 1] >= len(counts) / 2:
            return []
        text = (
            f"Most candidates ({len(counts) - holders[order - 1]:,} of {len(counts):,}) are too "
            f"short to hold a {order}-gram, so a system's corpus BLEU rests on few of those"
            f"{'' if is_effective else ', and is 0 if it has none'}. Lower the order, or set "
            "aggregate=mean."
        )
        return [warning("too_short", text)]

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, index = ngram_index(batch, self._tokenizer)
        counts = self.count(batch, fitted)
        penalties = self._brevity_penalty(counts)
        matches, totals = (part.astype(np.int64) for part in self._split(counts))
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(index.order(1).shared_with_each(*pairs.layout)):
            row = pairs.rows[pair]
            precisions = ", ".join(
                f"{order + 1}-grams {matches[row, order]}/{totals[row, order]}"
                for order in range(self.order)
            )
            text = (
                f"Precisions: {precisions}. Brevity penalty {penalties[row]:.2f}, for "
                f"{counted(totals[row, 0], 'token')} against {counts[row, _REFERENCE_LENGTH]:.0f}."
            )
            candidate = index.tokens.words(pairs.candidates[row])
            reference = index.tokens.words(pairs.references[pair])
            explanations[row] = explain_pair(
                text,
                pairs,
                pair,
                self._tokenizer,
                matched_positions(candidate, reference, 1),
                matched_positions(reference, candidate, 1),
            )
        return explanations


def _closest_lengths(pairs: Pairs, lengths: Ints) -> Floats:
    """Each row's reference length nearest to the candidate's, the shorter on a tie, or 0."""
    of_references = lengths[pairs.references]
    excess = of_references - lengths[pairs.candidates][pairs.rows]
    closest = pairs.best(-np.abs(excess + 0.25))
    return pairs.spread(of_references[closest].astype(np.float64), 0)

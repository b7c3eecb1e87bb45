"""ROUGE-S and ROUGE-SU (Lin 2004): ordered pairs of words with any gap, and single words too.

`skip=4` allows at most four words between the two, which gives the usual ROUGE-SU4. Every word
counts as a unigram, even the last, which ROUGE-1.5.5 leaves out. Skip-bigrams are counted without
being listed: a text of 20,000 tokens has 200 million.
"""

import sys
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.errors import InputError
from metaeval.jit import kernel
from metaeval.metrics.base import About
from metaeval.metrics.batch import Batch
from metaeval.metrics.rouge.base import Overlap, Rouge, Spans
from metaeval.metrics.tokenizing import matched_positions
from metaeval.text.tokens import Tokens


@dataclass(frozen=True)
class RougeS(Rouge):
    name = "rougeS"
    unit = "skip-bigram"
    with_unigrams: ClassVar[bool] = False

    skip: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.skip is not None and self.skip < 0:
            raise InputError(f"{self.name}: skip must be 0 or more. Leave it out for any gap.")

    @property
    def about(self) -> About:
        return self._about(
            "Overlap of ordered pairs of words, with gaps allowed.",
            "P and R are the shared skip-bigrams over the candidate's and over the reference's. A "
            "skip-bigram is two words in order, with at most `skip` words between them if that "
            "is set.",
            "Keeping the reference's words in their relative order.",
            "A text in reverse order or of one word scores 0. Without `skip`, pairs of function "
            "words dominate in long texts.",
        )

    @property
    def _reach(self) -> int:
        return sys.maxsize if self.skip is None else min(self.skip + 1, sys.maxsize)

    def _overlap(self, batch: Batch) -> Overlap:
        pairs, index = self._index(batch)
        lengths, candidates = index.tokens.lengths, pairs.candidates[pairs.rows]
        matches = shared_skip_bigrams(index.tokens, candidates, pairs.references, self._reach)
        units = skip_bigram_totals(lengths, self._reach)
        if self.with_unigrams:
            matches += index.order(1).shared_with_each(*pairs.layout)
            units += lengths
        return Overlap(pairs, matches, units, lengths)

    def _matched(self, batch: Batch, candidate: int, reference: int) -> tuple[Spans, Spans]:
        pairs, index = self._index(batch)
        tokens = index.tokens

        def locate(text: int, other: int) -> Spans:
            positions = in_shared_skip_bigram(tokens.of(text), tokens.of(other), self._reach)
            if self.with_unigrams:
                positions |= matched_positions(tokens.words(text), tokens.words(other), 1)
            return self._spans(pairs, text, positions)

        return locate(candidate, reference), locate(reference, candidate)


@dataclass(frozen=True)
class RougeSU(RougeS):
    name = "rougeSU"
    unit = "unit"
    with_unigrams = True

    @property
    def about(self) -> About:
        return self._about(
            "ROUGE-S that also counts single words. With skip=4 it is ROUGE-SU4.",
            "P and R are the shared units over the candidate's and over the reference's. A unit "
            "is a word or a skip-bigram: two words in order, with at most `skip` words between "
            "them if that is set. Every word is a unit, where the Perl script ROUGE-1.5.5 leaves "
            "out a text's last word, so the scores are near the script's and not equal to them.",
            "Using the reference's words, more so in their relative order.",
            "Without `skip`, pairs of function words dominate in long texts.",
        )


def skip_bigram_totals(lengths: Ints, reach: int) -> Ints:
    """The ordered pairs of tokens at most `reach` places apart, in texts of these lengths."""
    distances = np.clip(lengths - 1, 0, reach)
    totals: Ints = distances * lengths - distances * (distances + 1) // 2
    return totals


def shared_skip_bigrams(tokens: Tokens, candidates: Ints, references: Ints, reach: int) -> Floats:
    """The skip-bigrams that each pair of texts has in common, with repeats, shape (pairs,)."""
    return _shared(tokens.ids, tokens.starts, len(tokens.vocabulary), candidates, references, reach)


def in_shared_skip_bigram(text: Ints, other: Ints, reach: int) -> set[int]:
    """The positions in `text` of the tokens of each skip-bigram that `other` has too."""
    marked = np.zeros(len(text), np.bool_)
    followers = np.zeros(max(text.max(initial=0), other.max(initial=0)) + 1, np.int64)
    for word in np.intersect1d(text, other).tolist():
        followers[:] = 0
        _count_followers(other, word, reach, followers)
        matching = followers[text] > 0
        for place in np.flatnonzero(text == word).tolist():
            after = slice(place + 1, place + 1 + min(reach, len(text)))
            marked[after] |= matching[after]
            marked[place] |= matching[after].any()
    return set(np.flatnonzero(marked).tolist())


@kernel
def _count_followers(text: Ints, word: int, reach: int, followers: Ints) -> None:
    """Add to `followers[b]` the number of skip-bigrams (word, b) in the text."""
    within_reach = 0
    for place in range(len(text)):
        followers[text[place]] += within_reach
        within_reach += text[place] == word
        if place >= reach:
            within_reach -= text[place - reach] == word


@kernel
def _shared(
    ids: Ints, starts: Ints, words: int, candidates: Ints, references: Ints, reach: int
) -> Floats:
    shared = np.zeros(len(references), np.float64)
    ours, theirs = np.zeros(words, np.int64), np.zeros(words, np.int64)
    pending = np.zeros(words, np.int64)
    for pair in range(len(references)):
        candidate = ids[starts[candidates[pair]] : starts[candidates[pair] + 1]]
        reference = ids[starts[references[pair]] : starts[references[pair] + 1]]
        for word in reference:
            pending[word] = pair + 1
        for word in candidate:
            if pending[word] != pair + 1:
                continue
            pending[word] = 0
            for follower in candidate:  # Only these are read, so other words may stay stale.
                theirs[follower] = 0
            _count_followers(candidate, word, reach, ours)
            _count_followers(reference, word, reach, theirs)
            total = 0
            for follower in candidate:
                total += min(ours[follower], theirs[follower])
                ours[follower] = 0
            shared[pair] += total
    return shared

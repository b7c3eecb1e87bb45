"""The n-gram index that BLEU, ROUGE-N, CIDEr and chrF read.

An n-gram's id stands for a pair: the id of its first n - 1 tokens, and its last token. So each
order costs one pass over the tokens, and matching needs arrays indexed by id and no hashing.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metaeval.arrays import Floats, Ints
from metaeval.jit import kernel
from metaeval.text.tokens import Tokens

SmallInts = NDArray[np.int32]
Fingerprints = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The distinct n-grams of one order in each text, in order of first appearance there.

    ids, counts: shape (entries,). Text t has the entries `starts[t]` to `starts[t + 1]`.
    totals: shape (texts,), each text's n-grams with repeats.
    keys: shape (ids,), the id of the first n - 1 tokens times the vocabulary, plus the last token.

    In the methods, row r has the text `candidates[r]` and the texts
    `references[starts[r] : starts[r + 1]]`, each of which makes a pair with it.
    """

    ids: SmallInts
    counts: SmallInts
    starts: Ints
    totals: Ints
    keys: Ints

    def shared_with_each(self, candidates: Ints, references: Ints, starts: Ints) -> Floats:
        """The n-grams that each pair has in common, with repeats, shape (pairs,)."""
        return _shared_with_each(*self._arrays(), candidates, references, starts)

    def shared_with_any(self, candidates: Ints, references: Ints, starts: Ints) -> Floats:
        """Each row's n-grams, clipped to their highest count in one reference, shape (rows,)."""
        return _shared_with_any(*self._arrays(), candidates, references, starts)

    def products(
        self, candidates: Ints, references: Ints, starts: Ints, weights: Floats, clip: bool
    ) -> Floats:
        """Each pair's sum of count x count x `weights[id]`, shape (pairs,).

        With `clip`, the candidate's count is at most the reference's.
        """
        return _products(*self._arrays(), candidates, references, starts, weights, clip)

    def squares(self, weights: Floats) -> Floats:
        """Each text's product with itself, shape (texts,)."""
        texts = np.arange(len(self.starts))
        return self.products(texts[:-1], texts[:-1], texts, weights, False)

    def document_frequencies(self, texts: Ints, documents: Ints, copies: Ints) -> Ints:
        """In how many documents each n-gram stands, shape (ids,).

        Text `texts[i]` belongs to `documents[i]`, which counts `copies[i]` times. A document's
        texts are next to each other.
        """
        return _document_frequencies(
            self.ids, self.starts, len(self.keys), texts, documents, copies
        )

    def _arrays(self) -> tuple[SmallInts, SmallInts, Ints, SmallInts]:
        return self.ids, self.counts, self.starts, np.zeros(len(self.keys), np.int32)


class NgramIndex:
    """Builds each order of n-grams when it is first asked for."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self._orders: list[Ngrams] = []
        self._fingerprints: list[Fingerprints] = []
        # The id of the n-gram of the highest order so far that starts at each token.
        self._latest = tokens.ids.astype(np.int32)

    def order(self, order: int) -> Ngrams:
        while len(self._orders) < order:
            self._orders.append(self._next_order())
        return self._orders[order - 1]

    def fingerprints(self, order: int) -> Fingerprints:
        """A 64-bit hash of each n-gram's words, shape (ids,): equal in every batch and process."""
        known = self._fingerprints
        if not known:
            known.append(_word_fingerprints(self.tokens.vocabulary))
        while len(known) < order:
            prefixes, lasts = np.divmod(self.order(len(known) + 1).keys, len(known[0]))
            mixed = known[-1][prefixes] * _GOLDEN
            known.append((mixed ^ (mixed >> np.uint64(32))) * _GOLDEN + known[0][lasts])
        return known[order - 1]

    def _next_order(self) -> Ngrams:
        tokens, words = self.tokens, len(self.tokens.vocabulary)
        totals = np.maximum(tokens.lengths - len(self._orders), 0)
        total = int(totals.sum())
        keys = np.arange(words)
        if self._orders:
            most = min(total, len(self._orders[-1].keys) * words)
            keys, slots = np.empty(most, np.int64), np.zeros(2 << most.bit_length(), np.int32)
            following = tokens.ids[len(self._orders) :]
            found = _extend(self._latest, following, tokens.starts, totals, words, slots, keys)
            keys = keys[:found].copy()
        ids, counts = np.empty(total + 1, np.int32), np.empty(total + 1, np.int32)
        starts = _tally(self._latest, tokens.starts, totals, len(keys), ids, counts)
        return Ngrams(ids[: starts[-1]], counts[: starts[-1]], starts, totals, keys)


def _word_fingerprints(words: list[str]) -> Fingerprints:
    encoded = (word.encode(errors="surrogatepass") for word in words)
    digests = b"".join(hashlib.blake2b(word, digest_size=8).digest() for word in encoded)
    return np.frombuffer(digests, "<u8")


@kernel
def _extend(
    latest: SmallInts,
    following: Ints,
    starts: Ints,
    totals: Ints,
    words: int,
    slots: SmallInts,
    keys: Ints,
) -> int:
    """Lengthen the n-grams in `latest` by a token. `slots` is a hash table of ids plus one."""
    found, mask = 0, len(slots) - 1
    for text in range(len(totals)):
        for place in range(starts[text], starts[text] + totals[text]):
            key = latest[place] * words + following[place]
            slot = np.int64((np.uint64(key) * _GOLDEN) >> np.uint64(32)) & mask
            while slots[slot] and keys[slots[slot] - 1] != key:
                slot = (slot + 1) & mask
            if not slots[slot]:
                keys[found] = key
                found += 1
                slots[slot] = found
            latest[place] = slots[slot] - 1
    return found


@kernel
def _tally(
    latest: SmallInts, starts: Ints, totals: Ints, size: int, ids: SmallInts, counts: SmallInts
) -> Ints:
    held = np.zeros(size, np.int32)
    entry_starts = np.zeros(len(starts), np.int64)
    end = 0
    for text in range(len(totals)):
        for place in range(starts[text], starts[text] + totals[text]):
            ngram = latest[place]
            ids[end] = ngram  # Kept only if it is new: this avoids an unpredictable branch.
            end += held[ngram] == 0
            held[ngram] += 1
        for entry in range(entry_starts[text], end):
            counts[entry] = held[ids[entry]]
            held[ids[entry]] = 0
        entry_starts[text + 1] = end
    return entry_starts


@kernel
def _shared_with_each(
    ids: SmallInts,
    counts: SmallInts,
    entries: Ints,
    held: SmallInts,
    candidates: Ints,
    references: Ints,
    starts: Ints,
) -> Floats:
    shared = np.zeros(len(references), np.float64)
    for row in range(len(candidates)):
        first, last = entries[candidates[row]], entries[candidates[row] + 1]
        for entry in range(first, last):
            held[ids[entry]] = counts[entry]
        for pair in range(starts[row], starts[row + 1]):
            total = 0
            for entry in range(entries[references[pair]], entries[references[pair] + 1]):
                total += min(held[ids[entry]], counts[entry])
            shared[pair] = total
        for entry in range(first, last):
            held[ids[entry]] = 0
    return shared


@kernel
def _shared_with_any(
    ids: SmallInts,
    counts: SmallInts,
    entries: Ints,
    held: SmallInts,
    candidates: Ints,
    references: Ints,
    starts: Ints,
) -> Floats:
    shared = np.zeros(len(candidates), np.float64)
    for row in range(len(candidates)):
        first, last = entries[candidates[row]], entries[candidates[row] + 1]
        for entry in range(first, last):  # Only these are read, so other ids may stay stale.
            held[ids[entry]] = 0
        for pair in range(starts[row], starts[row + 1]):
            for entry in range(entries[references[pair]], entries[references[pair] + 1]):
                held[ids[entry]] = max(held[ids[entry]], counts[entry])
        for entry in range(first, last):
            shared[row] += min(held[ids[entry]], counts[entry])
    return shared


@kernel
def _products(
    ids: SmallInts,
    counts: SmallInts,
    entries: Ints,
    held: SmallInts,
    candidates: Ints,
    references: Ints,
    starts: Ints,
    weights: Floats,
    clip: bool,
) -> Floats:
    products = np.zeros(len(references), np.float64)
    for row in range(len(candidates)):
        first, last = entries[candidates[row]], entries[candidates[row] + 1]
        for entry in range(first, last):
            held[ids[entry]] = counts[entry]
        for pair in range(starts[row], starts[row + 1]):
            total = 0.0
            for entry in range(entries[references[pair]], entries[references[pair] + 1]):
                own = min(held[ids[entry]], counts[entry]) if clip else held[ids[entry]]
                total += weights[ids[entry]] * own * counts[entry]
            products[pair] = total
        for entry in range(first, last):
            held[ids[entry]] = 0
    return products


@kernel
def _document_frequencies(
    ids: SmallInts, entries: Ints, size: int, texts: Ints, documents: Ints, copies: Ints
) -> Ints:
    frequencies = np.zeros(size, np.int64)
    last_seen = np.zeros(size, np.int64)
    for place in range(len(texts)):
        for entry in range(entries[texts[place]], entries[texts[place] + 1]):
            if last_seen[ids[entry]] != documents[place] + 1:
                last_seen[ids[entry]] = documents[place] + 1
                frequencies[ids[entry]] += copies[place]
    return frequencies

"""Counts skip-bigrams without listing them: a text of 20,000 tokens has 200 million."""

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.jit import kernel
from metaeval.text.tokens import Tokens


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

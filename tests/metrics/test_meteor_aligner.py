"""The aligner finds what trying every alignment finds, whichever words are related."""

from functools import cache

import numpy as np
import pytest

from metaeval.metrics.meteor.aligner import align, new_scratch
from metaeval.text.tokens import starts_of


def best_of_all(candidate, reference, gains):
    """The highest (matches, -chunks, gain). `gains[word, other]` is 0 where they do not match."""

    @cache
    def best_from(token, used, previous):
        if token == len(candidate):
            return 0, 0, 0
        choices = [best_from(token + 1, used, None)]
        for place, other in enumerate(reference):
            if (gain := gains[candidate[token], other]) and not used >> place & 1:
                matches, chunks, rest = best_from(token + 1, used | 1 << place, place)
                choices.append((matches + 1, chunks - (previous != place - 1), rest + gain))
        return max(choices)

    return best_from(0, 0, None)


def run_aligner(candidate, reference, gains):
    words, others = (np.ascontiguousarray(side) for side in np.nonzero(gains))
    starts, scratch = starts_of(np.bincount(words, minlength=len(gains))), new_scratch(len(gains))
    places, _, proven = align(candidate, reference, starts, others, gains[words, others], scratch)
    assert not scratch.any()
    pairs = {(token, place) for token, place in enumerate(places) if place >= 0}
    assert len({place for _, place in pairs}) == len(pairs)
    earned = [gains[candidate[token], reference[place]] for token, place in pairs]
    assert all(earned)
    chunks = sum((token - 1, place - 1) not in pairs for token, place in pairs)
    return (len(pairs), -chunks, sum(earned)), proven


@pytest.mark.parametrize(("words", "related"), [(2, 0), (3, 0.2), (5, 0.2), (8, 0.15), (8, 0.4)])
def test_it_equals_exhaustive_search(words, related):
    generator = np.random.default_rng(words)
    for _ in range(200):
        gains = generator.integers(1, 30, (words, words))
        gains *= (generator.random((words, words)) < related) | np.eye(words, dtype=bool)
        candidate, reference = (generator.integers(words, size=generator.integers(9)) for _ in "cr")
        found, proven = run_aligner(candidate, reference, gains)
        assert proven
        assert found == best_of_all(candidate, reference, gains)


def test_past_its_bounds_it_still_matches_most_words_and_finds_long_chunks():
    generator = np.random.default_rng(0)
    reference = generator.integers(20, size=3000)
    candidate = np.concatenate([reference[2000:], reference[1000:2000], reference[:1000]])
    (matches, chunks, _), proven = run_aligner(candidate, reference, np.eye(20, dtype=np.int64))
    assert (matches, proven) == (3000, False)
    assert -chunks <= 6

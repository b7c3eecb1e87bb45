"""Each kernel against a plain version, on seeded random texts."""

from collections import Counter
from functools import reduce
from itertools import combinations
from operator import or_

import numpy as np
import pytest

from metaeval.metrics.rouge.skip_bigrams import (
    in_shared_skip_bigram,
    shared_skip_bigrams,
    skip_bigram_totals,
)
from metaeval.text.lcs import lcs_lengths, union_lcs
from metaeval.text.ngrams import NgramIndex
from metaeval.text.tokens import from_lists, starts_of


def random_texts(seed, lengths, letters="abcd"):
    generator = np.random.default_rng(seed)
    return [generator.choice(list(letters), length).tolist() for length in lengths]


def every_pair(count):
    return np.repeat(np.arange(count), count), np.tile(np.arange(count), count)


def bag(text, order):
    return Counter(zip(*(text[shift:] for shift in range(order)), strict=False))


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_ngram_kernels(order):
    texts = random_texts(order, [0, 1, 2, 3, 5, 6, 9, 30, 80, 300], "abc")
    bags, index = [bag(text, order) for text in texts], NgramIndex(from_lists(texts))
    ngrams, generator = index.order(order), np.random.default_rng(0)
    rows = [generator.integers(10, size=size) for size in generator.integers(4, size=40)]
    candidates = generator.integers(10, size=40)
    layout = candidates, np.concatenate(rows), starts_of(np.array([len(row) for row in rows]))
    pairs = [(bags[c], bags[r]) for c, row in zip(candidates, rows, strict=True) for r in row]

    assert ngrams.totals.tolist() == [counts.total() for counts in bags]
    assert ngrams.shared_with_each(*layout).tolist() == [(a & b).total() for a, b in pairs]
    unions = [reduce(or_, (bags[r] for r in row), Counter()) for row in rows]
    clipped = [(bags[c] & union).total() for c, union in zip(candidates, unions, strict=True)]
    assert ngrams.shared_with_any(*layout).tolist() == clipped

    id_of = dict(zip((ngram for counts in bags for ngram in counts), ngrams.ids, strict=True))
    weights = generator.random(len(ngrams.keys))
    for clip in (False, True):
        expected = [
            sum(weights[id_of[g]] * (a & b if clip else a)[g] * b[g] for g in b) for a, b in pairs
        ]
        np.testing.assert_allclose(ngrams.products(*layout, weights, clip), expected, rtol=1e-12)

    documents = np.arange(10) // 3
    frequencies = ngrams.document_frequencies(np.arange(10), documents, documents + 1)
    for ngram, code in id_of.items():
        holders = {documents[text] for text in range(10) if ngram in bags[text]}
        assert frequencies[code] == sum(holders) + len(holders)


def test_fingerprints_depend_on_the_words_alone():
    def by_ngram(texts, order):
        index = NgramIndex(from_lists(texts))
        ngrams = [ngram for text in texts for ngram in bag(text, order)]
        return dict(zip(ngrams, index.fingerprints(order)[index.order(order).ids], strict=True))

    texts = random_texts(0, [50] * 40, "abcdefgh")
    for order in range(1, 5):
        whole = by_ngram(texts, order)
        assert len(set(whole.values())) == len(whole)
        assert by_ngram(texts[:20:-1], order).items() <= whole.items()


def lcs_table(reference, candidate):
    table = [[0] * (len(candidate) + 1)]
    for word in reference:
        above, line = table[-1], [0]
        for place, other in enumerate(candidate):
            line.append(above[place] + 1 if word == other else max(above[place + 1], line[-1]))
        table.append(line)
    return table


@pytest.mark.parametrize("letters", ["a", "ab", "abcdefghijklmnopqrstuvwxyz"])
def test_lcs_lengths_across_block_boundaries(letters):
    texts = [
        *random_texts(1, [0, 1, 7, 63, 64, 65, 128, 140], letters),
        ["a"] + ["z"] * 130 + ["a"],
    ]
    candidates, references = every_pair(len(texts))
    expected = [lcs_table(a, b)[-1][-1] for a in texts for b in texts]
    assert lcs_lengths(from_lists(texts), candidates, references).tolist() == expected


def on_lcs(reference, candidate):
    table, i, j = lcs_table(reference, candidate), len(reference), len(candidate)
    while i and j:
        if reference[i - 1] == candidate[j - 1]:
            i, j = i - 1, j - 1
            yield i
        elif table[i - 1][j] == table[i][j]:
            i -= 1
        else:
            j -= 1


def test_union_lcs():
    shapes = [[], [0], [3], [2, 0, 4, 1], [5, 5, 5], [70, 3], [2, 135]]
    texts = [random_texts(seed, shape, "abcdef") for seed, shape in enumerate(shapes)]

    def plain(candidate, reference):
        on_any = Counter(
            line[i] for line in reference for i in {i for c in candidate for i in on_lcs(line, c)}
        )
        return (on_any & Counter(word for line in candidate for word in line)).total()

    sentences = from_lists(line for text in texts for line in text)
    firsts = starts_of(np.array([len(text) for text in texts]))
    matches, _ = union_lcs(sentences, firsts, *every_pair(len(texts)))
    assert matches.tolist() == [plain(a, b) for a in texts for b in texts]


@pytest.mark.parametrize("reach", [1, 2, 5, 1000])
def test_skip_bigrams(reach):
    texts = random_texts(2, [0, 1, 2, 4, 6, 11, 25], "abcdef")
    tokens = from_lists(texts)
    places = [[(i, j) for i, j in combinations(range(len(t)), 2) if j - i <= reach] for t in texts]
    bags = [Counter((t[i], t[j]) for i, j in own) for t, own in zip(texts, places, strict=True)]
    assert skip_bigram_totals(tokens.lengths, reach).tolist() == [len(own) for own in places]
    shared = shared_skip_bigrams(tokens, *every_pair(len(texts)), reach)
    assert shared.tolist() == [(a & b).total() for a in bags for b in bags]
    for a, b in zip(*every_pair(len(texts)), strict=True):
        marked = {k for i, j in places[a] if (texts[a][i], texts[a][j]) in bags[b] for k in (i, j)}
        assert in_shared_skip_bigram(tokens.of(a), tokens.of(b), reach) == marked

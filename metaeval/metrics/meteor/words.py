"""Which words of a vocabulary METEOR may match, and what each match counts for."""

from dataclasses import dataclass

import numpy as np
import snowballstemmer

from metaeval.arrays import Floats, Ints
from metaeval.text import porter
from metaeval.text.function_words import is_function_word
from metaeval.text.tokens import gather, number, starts_of
from metaeval.text.wordnet import load_wordnet

STAGES = ("exact", "stem", "synonym", "paraphrase")
_STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8])
DELTA = 0.75


@dataclass(frozen=True, eq=False)
class Relations:
    """A candidate's word w matches the reference words `others[starts[w] : starts[w + 1]]`.

    stages: shape (relations,), a position in `STAGES`.
    credits: shape (relations, 2), what the match adds to precision's and to recall's numerator.
    gains: shape (relations,), whole numbers that choose among alignments otherwise equal.
    weights: shape (words,), what the word adds to a denominator.
    """

    starts: Ints
    others: Ints
    stages: Ints
    credits: Floats
    gains: Ints
    weights: Floats


def relate(vocabulary: list[str], variant: str | None) -> Relations:
    size = len(vocabulary)
    stems = list(map(porter.stem, vocabulary)) if variant else _snowball_stems(vocabulary)
    wordnet = load_wordnet()
    if variant == "nltk":
        synonyms = sharing(wordnet.meanings(stems, quirks=True), wordnet.listings(stems))
    else:
        meanings = wordnet.meanings(vocabulary)
        synonyms = sharing(meanings, meanings)
    by_stem = np.arange(size), number(stems)[0]

    # In alphabetical order, so that the aligner breaks ties alike whatever else is in the batch.
    alphabet = np.array(sorted(range(size), key=vocabulary.__getitem__), dtype=np.int64)
    words, others = np.concatenate([sharing(by_stem, by_stem), synonyms], axis=1)
    codes = np.sort(words * size + np.argsort(alphabet)[others])
    words, ranks = np.divmod(codes[np.diff(codes, prepend=-1) > 0], max(size, 1))
    others = alphabet[ranks]
    stages = np.where(words == others, 0, np.where(by_stem[1][words] == by_stem[1][others], 1, 2))

    if variant:
        weights = np.ones(size)
        credits = np.ones((len(words), 2))
        gains = len(_STAGE_WEIGHTS) - stages
    else:
        weights = np.where(list(map(is_function_word, vocabulary)), 1 - DELTA, DELTA)
        credits = _STAGE_WEIGHTS[stages, None] * np.stack([weights[words], weights[others]], axis=1)
        gains = np.rint(20 * credits.sum(axis=1)).astype(np.int64)
    starts = starts_of(np.bincount(words, minlength=size))
    return Relations(starts, others, stages, credits, gains, weights)


def _snowball_stems(words: list[str]) -> list[str]:
    stem = snowballstemmer.stemmer("english").stemWord  # PyStemmer's C, if it is installed.
    # PyStemmer fails on a lone surrogate: the half of an emoji that a cut text may end in.
    return [stem(word) if word.isprintable() else word for word in words]


def sharing(left: tuple[Ints, Ints], right: tuple[Ints, Ints]) -> Ints:
    """Join two lists of (word, key) on the key. Return the words, shape (2, pairs)."""
    (words, keys), (others, other_keys) = left, right
    sizes = np.bincount(other_keys, minlength=keys.max(initial=0) + 1)
    places, starts = gather(starts_of(sizes), keys)
    return np.stack([np.repeat(words, np.diff(starts)), others[np.argsort(other_keys)][places]])

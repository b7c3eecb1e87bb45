"""CIDEr-D (Vedantam et al. 2015): the cosine of TF-IDF weighted n-grams, clipped and penalised.

A document is an item's references. pycocoevalcap, and so `variant=coco`, makes a document of each
row, so that a score changes with the number of candidates that other items have. `variant=plain`
is the paper's cosine on the same scale, with no clipping and no length penalty. None stems.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, warning
from metaeval.metrics.base import NO_REFERENCE, About, Explanation
from metaeval.metrics.batch import Batch, Pairs, kept_blank_notes, ngram_index, no_reference_notes
from metaeval.metrics.tokenizing import (
    Ngram,
    Overlapping,
    explain_pair,
    matched_positions,
    ngrams_of,
)
from metaeval.text.ngrams import Fingerprints, NgramIndex
from metaeval.text.tokenizers import Tokenizer, TokenizerName
from metaeval.text.tokens import gather, number

# A batch up to this size is fitted on the tokens that will also score it. Of a larger one only the
# references are tokenized, about this many sets at a time.
BLOCK_ROWS = 20_000

_Table = tuple[Fingerprints, Ints]

# The columns of the counts.
_SCORE, _HAS_REFERENCE, _HAS_IDF = range(3)

_ORDERS = range(1, 5)
_SIGMA = 6
_SCALE = 10
_HEAVIEST = 5
_NO_IDF = "CIDEr needs at least two items with different references, or every n-gram weighs 0."

# Each n-gram of a text that weighs anything: its count, and its IDF over its order's norm.
_Vectors = dict[Ngram, tuple[int, float]]
_Gains = dict[Ngram, float]


@dataclass(frozen=True, eq=False)
class Idf:
    """tables: by order, the sorted fingerprints of n-grams and the documents that have each.

    An n-gram in one document is left out, since it weighs the same as one never seen.
    """

    documents: int
    tables: dict[int, _Table]
    informative: bool

    def weights(self, order: int, fingerprints: Fingerprints) -> Floats:
        """log(documents / document frequency) for each fingerprint."""
        known, frequencies = self.tables[order]
        found = np.ones(len(fingerprints), np.int64)
        if len(known):
            ascending = np.argsort(fingerprints)  # Searching in order is several times faster.
            wanted = fingerprints[ascending]
            places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
            found[ascending] = np.where(known[places] == wanted, frequencies[places], 1)
        return np.log(max(self.documents, 1) / found)


def fit_idf(batch: Batch, tokenizer: Tokenizer, orders: range, over_rows: bool) -> Idf:
    """A document is an item's references or, with `over_rows`, a row's."""
    total = 0
    parts: dict[int, list[_Table]] = {order: [] for order in orders}
    for block, rows, documents, copies in _blocks(batch, over_rows):
        pairs, index = ngram_index(block, tokenizer)
        places, starts = gather(pairs.starts, rows)
        documents, copies = (np.repeat(values, np.diff(starts)) for values in (documents, copies))
        total += int(copies[np.diff(documents, prepend=-1) != 0].sum())
        texts = pairs.references[places]
        for order in orders:
            frequencies = index.order(order).document_frequencies(texts, documents, copies)
            seen = frequencies > 0
            parts[order].append((index.fingerprints(order)[seen], frequencies[seen]))
    tables, informative = {}, False
    for order in orders:
        fingerprints, frequencies = _merge(parts.pop(order))
        informative |= bool((frequencies < total).any())
        tables[order] = fingerprints[frequencies > 1], frequencies[frequencies > 1]
    return Idf(total, tables, informative)


def _blocks(batch: Batch, over_rows: bool) -> Iterator[tuple[Batch, Ints, Ints, Ints]]:
    """Yield a batch, the rows in it that stand for whole documents, those and their copies."""
    set_of_row, sets = number(batch.references)
    document_of_row = set_of_row if over_rows else np.unique(batch.items, return_inverse=True)[1]
    keys = document_of_row * len(sets) + set_of_row
    _, rows, repeats = np.unique(keys, return_index=True, return_counts=True)
    documents, copies = document_of_row[rows], repeats if over_rows else np.ones_like(repeats)
    if len(batch) <= BLOCK_ROWS:
        yield batch, rows, documents, copies
        return
    cuts = np.unique(np.searchsorted(documents, documents[::BLOCK_ROWS]))
    for chosen in np.split(np.arange(len(rows)), cuts[1:]):
        references = [sets[code] for code in set_of_row[rows[chosen]].tolist()]
        block = Batch([""] * len(chosen), references, rows[chosen], documents[chosen])
        yield block, np.arange(len(chosen)), documents[chosen], copies[chosen]


def _merge(parts: list[_Table]) -> _Table:
    fingerprints = np.concatenate([part[0] for part in parts])
    frequencies = np.concatenate([part[1] for part in parts])
    distinct, codes = np.unique(fingerprints, return_inverse=True)
    return distinct, np.bincount(codes, frequencies, len(distinct)).astype(np.int64)


@dataclass(frozen=True)
class Cider(Overlapping):
    name = "cider"

    tokenizer: TokenizerName = "ptb"
    variant: Literal["coco", "plain"] | None = None

    @property
    def about(self) -> About:
        return About(
            summary="Consensus with the references, on n-grams weighted by their rarity.",
            formula="10 x the mean, over references and over 1- to 4-grams, of the cosine of "
            "TF-IDF vectors. The candidate's counts are clipped to the reference's, and a "
            "difference of d words in length multiplies by exp(-d^2 / 72). IDF is log(items / "
            "items whose references have the n-gram). variant=coco counts rows in place of items, "
            "and variant=plain has no clipping and no length penalty.",
            range="0 to 10",
            rewards="Phrases that many of this item's references use and few other items' do.",
            blind_spots="Synonyms and inflections earn nothing. The weights come from the data at "
            "hand, so scores from different data cannot be compared. A perfect one-word answer "
            "scores 2.5, and on long texts the length penalty decides.",
            citation="Vedantam, Zitnick and Parikh (2015). CIDEr: consensus-based image "
            "description evaluation. CVPR.",
            needs=self._needs,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        quirks = self.variant == "coco"  # That peer leaves case to its tokenizer.
        lowercase = not quirks or self.tokenizer == "ptb"
        return Tokenizer(self.tokenizer, lowercase, quirks, unspaced=self.unspaced)

    def fit(self, batch: Batch) -> Idf:
        return fit_idf(batch, self._tokenizer, _ORDERS, over_rows=self.variant == "coco")

    def _length_penalties(self, pairs: Pairs, index: NgramIndex) -> Floats:
        if self.variant == "plain":
            return np.ones(len(pairs.references))
        lengths = index.tokens.lengths
        excess = lengths[pairs.candidates][pairs.rows] - lengths[pairs.references]
        return np.exp(-(excess**2) / (2 * _SIGMA**2))

    def _similarities(self, pairs: Pairs, index: NgramIndex, idf: Idf) -> Floats:
        """The score of each pair, shape (pairs,)."""
        cosines = np.zeros(len(pairs.references))
        for order in _ORDERS:
            ngrams = index.order(order)
            weights = idf.weights(order, index.fingerprints(order)) ** 2
            products = ngrams.products(*pairs.layout, weights, self.variant != "plain")
            squares = ngrams.squares(weights)
            norms = np.sqrt(squares[pairs.candidates][pairs.rows] * squares[pairs.references])
            cosines += np.minimum(products / np.where(norms > 0, norms, 1), 1)
        return _SCALE * cosines / len(_ORDERS) * self._length_penalties(pairs, index)

    def count(self, batch: Batch, fitted: Idf) -> Floats:
        pairs, index = ngram_index(batch, self._tokenizer)
        scores = pairs.mean(self._similarities(pairs, index, fitted))
        if not fitted.informative and self.variant != "coco":
            scores[:] = np.nan
        return np.column_stack([scores, pairs.defined, np.full(len(batch), fitted.informative)])

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = no_reference_notes(batch, counts[:, _HAS_REFERENCE] == 0)
        notes += self._unsplit_notes(batch)
        if self.variant == "coco":
            notes += kept_blank_notes(batch, self.variant)
        if counts[:, _HAS_REFERENCE].any() and not counts[:, _HAS_IDF].any():
            outcome = "0, as its peer's is" if self.variant == "coco" else "undefined"
            text = f"{_NO_IDF} Every score is {outcome}. Score all the items together."
            notes.append(warning("no_idf", text))
        return notes

    def explain(self, batch: Batch, fitted: Idf) -> list[Explanation]:
        if not fitted.informative:
            return [Explanation(_NO_IDF)] * len(batch)
        pairs, index = ngram_index(batch, self._tokenizer)
        penalties = self._length_penalties(pairs, index)
        weights = [fitted.weights(order, index.fingerprints(order)) for order in _ORDERS]
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(self._similarities(pairs, index, fitted)):
            row = pairs.rows[pair]
            own = slice(pairs.starts[row], pairs.starts[row + 1])
            ours = _unit_vectors(index, pairs.candidates[row], weights)
            theirs = [_unit_vectors(index, text, weights) for text in pairs.references[own]]
            gains = self._gains(ours, theirs, penalties[own])
            text = _describe(gains)
            if self.variant != "plain":
                text += f" The mean length penalty is {penalties[own].mean():.2f}."
            candidate = index.tokens.words(pairs.candidates[row])
            closest = index.tokens.words(pairs.references[pair])
            in_closest = theirs[pair - pairs.starts[row]]
            heaviest = _heaviest({ngram: gains[ngram] for ngram in gains if ngram in in_closest})
            explanations[row] = explain_pair(
                text,
                pairs,
                pair,
                self._tokenizer,
                _positions(candidate, heaviest),
                _positions(closest, heaviest),
            )
        return explanations

    def _gains(self, ours: _Vectors, references: list[_Vectors], penalties: Floats) -> _Gains:
        """A row's score, divided among the n-grams that earn it."""
        gains: _Gains = defaultdict(float)
        factors = _SCALE * penalties / len(_ORDERS) / len(references)
        for theirs, factor in zip(references, factors, strict=True):
            for ngram in ours.keys() & theirs.keys():
                (count, value), (other_count, other_value) = ours[ngram], theirs[ngram]
                clipped = count if self.variant == "plain" else min(count, other_count)
                gains[ngram] += factor * clipped * value * other_count * other_value
        return gains


def _unit_vectors(index: NgramIndex, text: int, weights: list[Floats]) -> _Vectors:
    vectors: _Vectors = {}
    for order, by_id in zip(_ORDERS, weights, strict=True):
        ngrams = index.order(order)
        own = by_id[ngrams.ids[ngrams.starts[text] : ngrams.starts[text + 1]]]
        counts = Counter(ngrams_of(index.tokens.words(text), order))  # In the entries' order.
        norm = np.linalg.norm(own * list(counts.values()))
        entries = zip(counts.items(), own, strict=True)
        vectors |= {ngram: (count, weight / norm) for (ngram, count), weight in entries if weight}
    return vectors


def _heaviest(gains: _Gains) -> list[Ngram]:
    return sorted(gains, key=lambda ngram: (-gains[ngram], ngram))[:_HEAVIEST]


def _describe(gains: _Gains) -> str:
    if not gains:
        return "No n-gram with any weight is shared with a reference."
    listed = ", ".join(f'"{" ".join(ngram)}" {gains[ngram]:.2f}' for ngram in _heaviest(gains))
    return f"The heaviest n-grams, with what each adds to the score: {listed}."


def _positions(words: list[str], ngrams: list[Ngram]) -> set[int]:
    return {place for ngram in ngrams for place in matched_positions(words, ngram, len(ngram))}

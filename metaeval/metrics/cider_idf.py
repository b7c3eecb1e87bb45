"""CIDEr's inverse document frequencies, fitted once and usable on any batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.metrics.batch import Batch
from metaeval.metrics.texts import ngram_index
from metaeval.text.ngrams import Fingerprints
from metaeval.text.tokenizers import Tokenizer
from metaeval.text.tokens import gather, number

# A batch up to this size is fitted on the tokens that will also score it. Of a larger one only the
# references are tokenized, about this many sets at a time.
BLOCK_ROWS = 20_000

_Table = tuple[Fingerprints, Ints]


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

"""Small batches, and what a metric makes of them."""

import re

import numpy as np

from metaeval.metrics.batch import Batch
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.text.tokens import number


def batch_of(candidates, references, items=None):
    """Without `items`, rows with the same references form an item."""
    references = [tuple(texts) for texts in references]
    codes, _ = number(references if items is None else items)
    return Batch(list(candidates), references, np.arange(len(references)), codes)


def counts_of(spec, batch):
    metric = parse_spec(spec)
    return metric.count(batch, metric.fit(batch))


def scores_of(spec, batch):
    return parse_spec(spec).score(counts_of(spec, batch))


def corpus_score_of(spec, batch):
    return parse_spec(spec).corpus_score(counts_of(spec, batch).sum(axis=0, keepdims=True))[0]


def notes_of(spec, batch):
    return by_code(parse_spec(spec).notes(batch, counts_of(spec, batch)))


def by_code(notes):
    """The text of the notes under their codes. Those that share a code are joined."""
    found = {}
    for note in notes:
        found[note.code] = f"{found.get(note.code, '')} {note}".strip()
    return found


def distorted(notes, cause):
    """The rows, as in "2 rows (4, 17)", that the one warning names for a cause that opens so."""
    return re.fullmatch(rf"In ([^)]*\)), {re.escape(cause)}.*", notes["distorted_rows"])[1]


def score_one(spec, candidate, *references):
    return scores_of(spec, batch_of([candidate], [references]))[0]


def random_batch(seed, words, rows=60, longest=12, shortest=0):
    """Rows of random words. Each item has up to three references, and several candidates."""
    generator = np.random.default_rng(seed)

    def text():
        return " ".join(generator.choice(words, generator.integers(shortest, longest + 1)))

    sets = [[text() for _ in range(generator.integers(1, 4))] for _ in range(rows // 3)]
    chosen = generator.integers(len(sets), size=rows)
    return batch_of([text() for _ in chosen], [sets[item] for item in chosen], chosen.tolist())

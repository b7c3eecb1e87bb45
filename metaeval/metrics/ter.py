"""Translation edit rate (Snover et al. 2006): like WER, but moving a phrase is one edit.

The search for moves is sacrebleu's version of Tercom's, with its limits and its order of
preference, and the score is on 0-1. `variant=sacrebleu` also keeps its handling of text.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.metrics.base import About, Explanation
from metaeval.metrics.batch import Batch
from metaeval.metrics.best_reference import texts_of
from metaeval.metrics.edit_rates import EditRate
from metaeval.metrics.matches import NO_REFERENCE, explain_pair, matched_positions
from metaeval.metrics.parameters import fill_lowercase
from metaeval.metrics.ter_search import BEAM, count_edits
from metaeval.metrics.texts import Pairs, kept_blank_notes, tokenized
from metaeval.metrics.tokenizing import Tokenizing
from metaeval.prose import counted
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize
from metaeval.text.tokens import Tokens
from metaeval.wording import metrics as say
from metaeval.wording.note import Note

_EDITS, _REFERENCE_LENGTH, _CUT_SHORT, _OFF_BAND, _DEFINED = range(5)


@dataclass(frozen=True)
class Ter(EditRate, Tokenizing):
    name = "ter"

    lowercase: bool | None = None
    tokenizer: TokenizerName = "whitespace"
    variant: Literal["sacrebleu"] | None = None

    def __post_init__(self) -> None:
        fill_lowercase(self, True)
        super().__post_init__()

    @property
    def about(self) -> About:
        return About(
            summary="Translation edit rate: as wer, but moving a phrase is one edit.",
            formula="The fewest edits to any reference / the references' mean length. An edit "
            "inserts, deletes or replaces a word, or moves up to 10 words by up to 50 places. "
            "Moves are chosen greedily. A system's score is its total edits over its total length.",
            range="0 or more; it can pass 1",
            rewards="The reference's exact words, in phrases that may come in another order.",
            blind_spots="A synonym costs as much as a wrong word, and short outputs are favoured. "
            "Punctuation sticks to its word unless tokenizer=13a. It is made for sentences: on "
            "long texts the search gives up on moves, and misses words that lie over 25 places off "
            "the diagonal, so that it can be far above wer.",
            citation="Snover, Dorr, Schwartz, Micciulla and Makhoul (2006). A study of translation "
            "edit rate with targeted human annotation. AMTA.",
            higher_is_better=False,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        quirks = self.variant is not None
        return Tokenizer(self.tokenizer, bool(self.lowercase), quirks, unspaced=self.unspaced)

    def _search(self, batch: Batch) -> tuple[Pairs, Tokens, Floats]:
        """The pairs, their tokens, and what `count_edits` finds for them."""
        pairs, tokens = tokenized(batch, self._tokenizer)
        texts = pairs.candidates[pairs.rows], pairs.references
        return pairs, tokens, count_edits(tokens.ids, tokens.starts, *texts, len(tokens.vocabulary))

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, tokens, (edits, cut_short) = self._search(batch)
        fewest = pairs.spread(edits[pairs.best(-edits)])
        unbanded = _unbanded(tokens, pairs.candidates[pairs.rows], pairs.references, edits)
        lengths = tokens.lengths.astype(np.float64)
        return np.column_stack(
            [
                np.where(pairs.defined, fewest, lengths[pairs.candidates]),
                np.nan_to_num(pairs.mean(lengths[pairs.references])),
                np.bincount(pairs.rows, cut_short, len(batch)) > 0,
                np.bincount(pairs.rows, unbanded < fewest[pairs.rows], len(batch)) > 0,
                pairs.defined,
            ]
        )

    def score(self, counts: Floats) -> Floats:
        # Only the variant keeps blank references. Against them, any text scores 1.
        against_blanks = (counts[:, _DEFINED] > 0) & (counts[:, _REFERENCE_LENGTH] == 0)
        return np.where(against_blanks, counts[:, _EDITS] > 0, super().score(counts))

    def notes(self, batch: Batch, counts: Floats) -> list[Note]:
        notes = super().notes(batch, counts) + kept_blank_notes(batch, self.variant)
        notes += self._unsplit_notes(batch)
        notes += batch.note(counts[:, _CUT_SHORT] > 0, say.distorted_rows, "search_bound", "moves")
        return notes + batch.note(
            counts[:, _OFF_BAND] > 0, say.distorted_rows, "off_diagonal", BEAM
        )

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, tokens, (edits, _) = self._search(batch)
        lengths = pairs.mean(tokens.lengths[pairs.references].astype(np.float64))
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(-edits):
            row = pairs.rows[pair]
            ours, theirs = (tokenize(text, self._tokenizer) for text in texts_of(pairs, pair))
            text = f"{counted(int(edits[pair]), 'edit')}, where moving a phrase is one, for "
            if lengths[row] == len(theirs):
                text += f"{counted(len(theirs), 'word')}."
            else:
                text += f"references of {round(lengths[row], 2):g} words on average."
            shared = matched_positions(ours, theirs, 1), matched_positions(theirs, ours, 1)
            explanations[row] = explain_pair(text, pairs, pair, self._tokenizer, *shared)
        return explanations


def _unbanded(tokens: Tokens, candidates: Ints, references: Ints, edits: Floats) -> Floats:
    """`edits` (pairs,), with the plain edit distance wherever the band may have added to them."""
    from rapidfuzz.distance import Levenshtein

    distances = edits.copy()
    for pair in np.flatnonzero(edits >= BEAM).tolist():
        texts = tokens.of(candidates[pair]).tolist(), tokens.of(references[pair]).tolist()
        distances[pair] = Levenshtein.distance(*texts)
    return distances

"""Word and character error rates: the Levenshtein distance over the reference's length.

They follow jiwer, except that any whitespace separates words, text is put in NFC, WER splits
unspaced scripts by character, and a row whose references are blank is undefined.
"""

import unicodedata
from abc import abstractmethod
from array import array
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import regex

from metaeval.arrays import Floats, Ints, ratio
from metaeval.findings import Finding, notice
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, Metric, fill_lowercase
from metaeval.metrics.batch import Batch, Pairs, all_pairs, no_reference_notes, tokenized
from metaeval.metrics.tokenizing import Tokenizing, explain_pair
from metaeval.prose import counted
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize

_PUNCTUATION = regex.compile(r"\p{P}+")
_CITATION = (
    "Levenshtein (1966). Binary codes capable of correcting deletions, insertions, and reversals. "
    "Soviet Physics Doklady."
)


@dataclass(frozen=True)
class EditRate(Metric):
    """The counts start with the edits and the reference's length."""

    aggregate: Literal["corpus", "mean"] = "corpus"

    @property
    def has_corpus_score(self) -> bool:
        return self.aggregate == "corpus"

    def score(self, counts: Floats) -> Floats:
        return ratio(counts[:, 0], counts[:, 1])

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        undefined = np.isnan(self.score(counts))
        inserting = undefined & (counts[:, 0] > 0) & self.has_corpus_score
        notes = no_reference_notes(batch, undefined)
        if rows := batch.name_rows(inserting):
            insertions = counted(int(counts[inserting, 0].sum()), "insertion")
            text = (
                f"A system's corpus score still counts the {insertions} in {rows} with no usable "
                "reference."
            )
            notes.append(notice("insertions_counted", text))
        return notes


@dataclass(frozen=True)
class LevenshteinRate(EditRate):
    lowercase: bool | None = None
    strip_punctuation: bool = False

    def __post_init__(self) -> None:
        fill_lowercase(self, False)

    @abstractmethod
    def _sequences(self, batch: Batch) -> list[Sequence[Hashable]]:
        """The units of each of `all_pairs(batch).texts`."""

    def count(self, batch: Batch, fitted: Any) -> Floats:
        return self._count(batch)[2]

    def _count(self, batch: Batch) -> tuple[Pairs, Ints, Floats]:
        """The usable pairs, the best one of each defined row, and the counts (rows, 2)."""
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cpdist

        sequences = self._sequences(batch)
        lengths = np.fromiter(map(len, sequences), np.float64, len(sequences))
        pairs = all_pairs(batch).keep(lengths > 0)
        edits = cpdist(
            list(map(sequences.__getitem__, pairs.candidates[pairs.rows].tolist())),
            list(map(sequences.__getitem__, pairs.references.tolist())),
            scorer=Levenshtein.distance,
        )
        best = pairs.best(-(edits / lengths[pairs.references]))
        counts = np.column_stack([lengths[pairs.candidates], np.zeros(len(batch))])
        counts[pairs.defined] = np.column_stack([edits[best], lengths[pairs.references[best]]])
        return pairs, best, counts


@dataclass(frozen=True)
class Wer(LevenshteinRate, Tokenizing):
    name = "wer"

    tokenizer: TokenizerName = "whitespace"

    def __post_init__(self) -> None:
        LevenshteinRate.__post_init__(self)
        Tokenizing.__post_init__(self)

    @property
    def about(self) -> About:
        return About(
            summary="Word error rate: the words to change, per word of the reference.",
            formula="(substitutions + deletions + insertions) / reference words, the lowest over "
            "the references. A system's score is its total edits over its total reference words. "
            "Case and punctuation count unless lowercase and strip_punctuation are set.",
            range="0 or more; it can pass 1",
            rewards="The reference's exact words, in its order.",
            blind_spots='A synonym, a spelling variant and a lost "not" all cost the same. A '
            "moved phrase is paid for twice.",
            citation=_CITATION,
            higher_is_better=False,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, bool(self.lowercase), unspaced=self.unspaced)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        return super().notes(batch, counts) + self._unsplit_notes(batch)

    def _strip(self, token: str) -> list[str]:
        return _PUNCTUATION.sub("", token).split() if self.strip_punctuation else [token]

    def _sequences(self, batch: Batch) -> list[Sequence[Hashable]]:
        tokens = tokenized(batch, self._tokenizer)[1]
        if self.strip_punctuation:
            tokens = tokens.resplit(self._strip)
        # rapidfuzz reads an `array` as it stands, where it would hash each member of a list.
        ids = array("q", tokens.ids.tobytes())
        return [ids[start:end] for start, end in pairwise(tokens.starts.tolist())]

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, best, _ = self._count(batch)
        sequences = self._sequences(batch)
        explanations = [NO_REFERENCE] * len(batch)
        for pair in best:
            texts = pairs.candidates[pairs.rows[pair]], pairs.references[pair]
            text, *kept = _describe_edits(sequences[texts[0]], sequences[texts[1]])
            positions = [self._positions(pairs.texts[each]) for each in texts]
            in_candidate, in_reference = (
                [places[at] for at in chosen]
                for places, chosen in zip(positions, kept, strict=True)
            )
            explanations[pairs.rows[pair]] = explain_pair(
                text, pairs, pair, self._tokenizer, in_candidate, in_reference
            )
        return explanations

    def _positions(self, text: str) -> list[int]:
        """Where the words that are scored stand among all the tokens of a text."""
        return [
            at for at, token in enumerate(tokenize(text, self._tokenizer)) if self._strip(token)
        ]


@dataclass(frozen=True)
class Cer(LevenshteinRate):
    name = "cer"

    @property
    def about(self) -> About:
        return About(
            summary="Character error rate: as wer, letter by letter.",
            formula="As wer, over Unicode code points in NFC. Spaces inside a text count.",
            range="0 or more; it can pass 1",
            rewards="The reference's spelling, so a nearly right word costs little.",
            blind_spots="One wrong character can change a number or a name, and costs little. "
            "Long words weigh more than short ones.",
            citation=_CITATION,
            higher_is_better=False,
        )

    def _sequences(self, batch: Batch) -> list[Sequence[Hashable]]:
        return list(map(self._characters, all_pairs(batch).texts))

    def _characters(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text.lower() if self.lowercase else text)
        if self.strip_punctuation:
            return " ".join(_PUNCTUATION.sub("", text).split())
        return text.strip()


def _describe_edits(
    candidate: Sequence[Hashable], reference: Sequence[Hashable]
) -> tuple[str, list[int], list[int]]:
    """A sentence on the edits, and the positions of the words that stay in each text."""
    from rapidfuzz.distance import Levenshtein

    edits = Levenshtein.editops(reference, candidate)
    kinds = Counter(edit.tag for edit in edits)
    blocks = edits.as_matching_blocks()
    return (
        f"{counted(kinds['replace'], 'substitution')}, {counted(kinds['delete'], 'deletion')} and "
        f"{counted(kinds['insert'], 'insertion')}, for {counted(len(reference), 'word')}.",
        [block.b + step for block in blocks for step in range(block.size)],
        [block.a + step for block in blocks for step in range(block.size)],
    )

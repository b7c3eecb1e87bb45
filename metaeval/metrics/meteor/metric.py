"""METEOR: Banerjee and Lavie (2005), and Meteor 1.5 by Denkowski and Lavie (2014).

    score = (1 - gamma * (chunks / matches) ** beta) * P * R / (alpha * P + (1 - alpha) * R)

The bare name departs from Meteor 1.5 in three ways: it has no paraphrase table, its function
words are the closed classes and not a corpus's most frequent words, and its search is exact
within bounds where the original keeps a beam. `variant=coco` has none of these departures: see
the `coco_` modules. `variant=nltk` keeps NLTK's greedy alignment, and its synonyms of Porter stems.
"""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.base import NO_REFERENCE, OPTIONAL, About, Explanation, fill_unset
from metaeval.metrics.batch import (
    SEARCH_BOUND,
    Batch,
    Pairs,
    distortion_notes,
    kept_blank_notes,
    no_reference_notes,
    tokenized,
)
from metaeval.metrics.meteor import aligner, coco_beam, coco_files, coco_paraphrases
from metaeval.metrics.meteor.coco_words import prepare
from metaeval.metrics.meteor.words import STAGES, Relations, relate
from metaeval.metrics.tokenizing import Overlapping
from metaeval.prose import counted, some
from metaeval.text.spans import Span, spans_of
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize
from metaeval.text.tokens import Tokens

# The columns of the counts. The aligner fills the first five.
_MATCHES, _CHUNKS, _CANDIDATE_CREDIT, _REFERENCE_CREDIT, _UNPROVEN = range(5)
_CANDIDATE_WEIGHT, _REFERENCE_WEIGHT, _DEFINED, _COLUMNS = range(5, 9)
# A warning is due where more than this share of the references are shorter than this.
_SHORT_SHARE, _SHORT_REFERENCE = 0.05, 3


class Match(NamedTuple):
    """Where two matched words or phrases begin, and the stage that matched them."""

    candidate: int
    reference: int
    stage: str


@dataclass(frozen=True)
class Alignment:
    """A candidate aligned with its best reference, which has this position in its tuple.

    lengths: the tokens of each match, in the candidate and in the reference.
    """

    reference: int
    candidate_tokens: list[str]
    reference_tokens: list[str]
    matches: list[Match]
    lengths: list[tuple[int, int]]


def explain_alignment(
    batch: Batch, row: int, tokenizer: Tokenizer, alignment: Alignment, *terms: float
) -> Explanation:
    """`terms` are the row's precision, recall and penalty."""
    runs = [
        (range(token, token + length), range(place, place + span))
        for (token, place, _), (length, span) in zip(
            alignment.matches, alignment.lengths, strict=True
        )
    ]
    candidate, reference = batch.candidates[row], batch.references[row][alignment.reference]
    return Explanation(
        _describe(alignment, runs, *terms),
        _spans(candidate, tokenizer, alignment.candidate_tokens, [run for run, _ in runs]),
        alignment.reference,
        _spans(reference, tokenizer, alignment.reference_tokens, [run for _, run in runs]),
    )


def _spans(
    text: str, tokenizer: Tokenizer, words: list[str], runs: list[range]
) -> tuple[Span, ...]:
    positions = [position for run in runs for position in run]
    tokens = tokenize(text, tokenizer)
    if tokens != words:
        # Meteor 1.5 split the tokens further. It keeps their letters and digits, and their order.
        token_ends, word_ends = (
            [0, *accumulate(sum(map(str.isalnum, part)) for part in parts)]
            for parts in (tokens, words)
        )
        positions = [
            min(bisect_right(token_ends, word_ends[position]), len(tokens)) - 1
            for position in positions
            if word_ends[position + 1] > word_ends[position]
        ]
    return spans_of(text, tokenizer, positions)


def _describe(alignment: Alignment, runs: list[tuple[range, range]], *terms: float) -> str:
    if not runs:
        return "No word matches a reference, by form, stem or synonym."
    precision, recall, penalty = terms
    ends = {(ours.stop, theirs.stop) for ours, theirs in runs}
    chunks = sum((ours.start, theirs.start) not in ends for ours, theirs in runs)
    text = (
        f"{counted(len(runs), 'match', 'matches')} in {counted(chunks, 'chunk')}: precision "
        f"{precision:.2f}, recall {recall:.2f}, fragmentation penalty {penalty:.0%}."
    )
    for stage in STAGES[1:]:
        inexact = dict.fromkeys(
            " ".join(alignment.candidate_tokens[token] for token in ours)
            + " ~ "
            + " ".join(alignment.reference_tokens[place] for place in theirs)
            for (ours, theirs), match in zip(runs, alignment.matches, strict=True)
            if match.stage == stage
        )
        if inexact:
            text += f" By {stage}: {some(inexact)}."
    return text


@dataclass(frozen=True)
class Meteor(Overlapping):
    name = "meteor"

    variant: Literal["classic", "nltk", "coco"] | None = None
    tokenizer: TokenizerName | None = None
    aggregate: Literal["corpus", "mean"] | None = None
    data: str | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        fill_unset(
            self,
            tokenizer="13a" if self._is_classic else "ptb",
            aggregate="mean" if self.variant == "nltk" else "corpus",
        )
        if self.data is not None and self.variant != "coco":
            raise InputError("meteor: only variant=coco reads data=. Add it, or leave out data.")
        super().__post_init__()

    @property
    def about(self) -> About:
        return About(
            summary="Words aligned by form, stem and synonym, with a penalty for their order.",
            formula="(1 - gamma (chunks / matches)^beta) PR / (alpha P + (1 - alpha) R) for the "
            "best reference. The bare name is Meteor 1.5 without paraphrases: alpha 0.85, beta "
            "0.2, gamma 0.6; exact, stem and synonym matches count 1, 0.6 and 0.8; a content word "
            "weighs three function words; PTB-style tokens and Snowball stems. variant=classic "
            "has alpha 0.9, beta 3, gamma 0.5, no weights, lower-cased 13a tokens and Porter "
            "stems. Both align for the most matches, then the fewest chunks, and score a system "
            "from its summed counts. variant=nltk is classic with NLTK's greedy alignment, its "
            "synonyms of stems, and a mean for each system. variant=coco is Meteor 1.5 as "
            "pycocoevalcap runs it, with paraphrases (0.6) and Meteor's own word lists and search. "
            "It needs no Java, but reads Meteor's files from an installed pycocoevalcap, or from "
            "the folder that data= names.",
            range="0 to 1",
            rewards="Covering the reference's content words, in any inflection or by a synonym, "
            "in the reference's order.",
            blind_spots="Stems, synonyms and function words are English. Any sense of a word "
            'counts. A dropped "not" costs little, and so does padding, since recall weighs most.',
            citation="Banerjee and Lavie (2005). METEOR: an automatic metric for MT evaluation "
            "with improved correlation with human judgments. ACL workshop."
            if self._is_classic
            else "Denkowski and Lavie (2014). Meteor Universal: language specific translation "
            "evaluation for any target language. WMT.",
            needs=self._needs,
        )

    @property
    def has_corpus_score(self) -> bool:
        return self.aggregate == "corpus"

    def anchored(self, folder: Path) -> "Meteor":
        return replace(self, data=str(folder / Path(self.data).expanduser())) if self.data else self

    def fit(self, batch: Batch) -> None:
        if self.variant == "coco":  # Built here, so that no two shards build it at once.
            coco_paraphrases.load_index(coco_files.find_folder(self.data) / coco_files.PARAPHRASES)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, tokens = tokenized(batch, self._tokenizer)
        if self.variant == "coco":
            counts = self._search_as_coco(pairs, tokens, keep=False)[0]
        else:
            counts = self._count_pairs(pairs, tokens, relate(tokens.vocabulary, self.variant))
        best = pairs.spread(counts[pairs.best(self.score(counts))], fill=0.0)
        # A better alignment with another reference could have won.
        best[:, _UNPROVEN] = np.bincount(pairs.rows, counts[:, _UNPROVEN], len(batch)) > 0
        return best

    def score(self, counts: Floats) -> Floats:
        precision, recall, penalty = self._terms(counts)
        alpha = 0.9 if self._is_classic else 0.85
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.variant == "coco":  # Its rounding decides which of two equal references counts.
                mean = 1 / ((1 - alpha) / precision + alpha / recall)
            else:
                mean = precision * recall / (alpha * precision + (1 - alpha) * recall)
        scores = np.where(counts[:, _MATCHES] > 0, (1 - penalty) * mean, 0.0)
        return np.where(counts[:, _DEFINED] > 0, scores, np.nan)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        defined = counts[:, _DEFINED] > 0
        notes = no_reference_notes(batch, ~defined)
        if self.variant == "nltk":
            notes += kept_blank_notes(batch, self.variant)
        if self.variant != "coco":  # Meteor 1.5 splits such scripts by itself.
            notes += self._unsplit_notes(batch)
        notes += distortion_notes(batch, counts[:, _UNPROVEN] > 0, SEARCH_BOUND.format("alignment"))
        short = defined & (counts[:, _REFERENCE_WEIGHT] < _SHORT_REFERENCE)
        if self._is_classic and short.sum() > _SHORT_SHARE * defined.sum():
            notes += distortion_notes(
                batch,
                short,
                "the reference has one or two tokens, and this variant gives a perfect one-word "
                "answer only 0.5. Bare meteor gives it 1",
            )
        return notes

    def align(self, batch: Batch) -> list[Alignment | None]:
        """The alignment behind each score, or None where a row has no usable reference."""
        return self._align(batch)[0]

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        alignments, counts = self._align(batch)
        return [
            explain_alignment(batch, row, self._tokenizer, alignment, *terms)
            if alignment
            else NO_REFERENCE
            for row, (alignment, *terms) in enumerate(
                zip(alignments, *self._terms(counts), strict=True)
            )
        ]

    @property
    def _is_classic(self) -> bool:
        """Whether it has the parameters of 2005, and not those of Meteor 1.5."""
        return self.variant in ("classic", "nltk")

    @property
    def _tokenizer(self) -> Tokenizer:
        name = self.tokenizer or "ptb"
        if self.variant == "coco":  # Meteor reads the case of a word before it lowers it.
            return Tokenizer(name, quirks=True, no_break=True, unspaced=self.unspaced)
        quirks = self.variant == "nltk"
        return Tokenizer(name, lowercase=True, quirks=quirks, unspaced=self.unspaced)

    def _terms(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and the penalty, each of shape (lines,)."""
        beta, gamma = (3.0, 0.5) if self._is_classic else (0.2, 0.6)
        with np.errstate(invalid="ignore"):
            return (
                counts[:, _CANDIDATE_CREDIT] / counts[:, _CANDIDATE_WEIGHT],
                counts[:, _REFERENCE_CREDIT] / counts[:, _REFERENCE_WEIGHT],
                gamma * (counts[:, _CHUNKS] / counts[:, _MATCHES]) ** beta,
            )

    def _count_pairs(self, pairs: Pairs, tokens: Tokens, relations: Relations) -> Floats:
        """Counts of shape (pairs, columns)."""
        candidates, references = pairs.candidates[pairs.rows], pairs.references
        counts = np.zeros((len(references), _COLUMNS))
        aligner.count_alignments(
            tokens.ids,
            tokens.starts,
            candidates,
            references,
            relations.starts,
            relations.others,
            relations.stages,
            relations.gains,
            relations.credits,
            aligner.new_scratch(len(tokens.vocabulary)),
            self.variant == "nltk",
            counts,
        )
        self._complete(counts, pairs, tokens, relations.weights)
        return counts

    def _search_as_coco(
        self, pairs: Pairs, tokens: Tokens, keep: bool
    ) -> tuple[Floats, Tokens, list[Ints]]:
        """Counts of shape (pairs, columns), Meteor's words and, with `keep`, the matches."""
        tokens, words, phrases = prepare(tokens, coco_files.find_folder(self.data))
        texts = pairs.candidates[pairs.rows], pairs.references
        found, matches = coco_beam.align_pairs(words, phrases, *texts, keep)
        counts = np.zeros((len(found), _COLUMNS))
        counts[:, :_UNPROVEN] = found
        self._complete(counts, pairs, tokens, words.weights)
        return counts, tokens, matches

    def _complete(self, counts: Floats, pairs: Pairs, tokens: Tokens, weights: Floats) -> None:
        """Add what does not come from the aligner. `weights` are by word."""
        candidates, references = pairs.candidates[pairs.rows], pairs.references
        # Weights are multiples of a quarter, so these sums are exact.
        totals = np.diff(np.append(0, np.cumsum(weights[tokens.ids]))[tokens.starts])
        counts[:, _CANDIDATE_WEIGHT] = totals[candidates]
        counts[:, _REFERENCE_WEIGHT] = totals[references]
        counts[:, _DEFINED] = 1
        if not self._is_classic:
            # Meteor 1.5 counts no chunk where both texts are matched whole and in order.
            length = (tokens.lengths[candidates] + tokens.lengths[references]) / 2
            counts[(counts[:, _MATCHES] == length) & (counts[:, _CHUNKS] == 1), _CHUNKS] = 0

    def _align(self, batch: Batch) -> tuple[list[Alignment | None], Floats]:
        """Each row's alignment and its counts."""
        pairs, tokens = tokenized(batch, self._tokenizer)
        if self.variant == "coco":
            counts, tokens, found = self._search_as_coco(pairs, tokens, keep=True)
        else:
            relations = relate(tokens.vocabulary, self.variant)
            counts = self._count_pairs(pairs, tokens, relations)
            scratch = aligner.new_scratch(len(tokens.vocabulary))
        best = pairs.best(self.score(counts))
        alignments: list[Alignment | None] = [None] * len(batch)
        for pair, row in zip(best, pairs.rows[best], strict=True):
            candidate, reference = pairs.candidates[row], pairs.references[pair]
            if self.variant == "coco":
                lines = sorted(found[pair].tolist(), key=lambda line: line[coco_beam.CANDIDATE])
            else:
                lines = self._match(tokens.of(candidate), tokens.of(reference), relations, scratch)
            alignments[row] = Alignment(
                int(pairs.positions[pair]),
                tokens.words(candidate),
                tokens.words(reference),
                [Match(token, place, STAGES[stage]) for place, _, token, _, stage in lines],
                [(length, span) for _, span, _, length, _ in lines],
            )
        return alignments, pairs.spread(counts[best], fill=0.0)

    def _match(
        self, candidate: Ints, reference: Ints, relations: Relations, scratch: Any
    ) -> list[list[int]]:
        """One pair's matches, in the columns of `coco_beam`."""
        as_nltk = self.variant == "nltk"
        align = aligner.align_as_nltk if as_nltk else aligner.align
        guide = relations.stages if as_nltk else relations.gains
        places, used, _ = align(
            candidate, reference, relations.starts, relations.others, guide, scratch
        )
        return [
            [place, 1, token, 1, relations.stages[used[token]]]
            for token, place in enumerate(places.tolist())
            if place >= 0
        ]

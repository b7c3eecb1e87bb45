"""A METEOR alignment, and how it is put to the reader."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from metaeval.metrics.base import Explanation
from metaeval.metrics.batch import Batch
from metaeval.metrics.meteor_words import STAGES
from metaeval.prose import counted, some
from metaeval.text.spans import Span, spans_of
from metaeval.text.tokenizers import Tokenizer, tokenize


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

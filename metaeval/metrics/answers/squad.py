"""SQuAD's exact match and token F1 (Rajpurkar et al. 2016).

The bare names depart from SQuAD's script in that only the punctuation of prose goes, in every
script, the letter A is no article, text is put in NFC, and scripts without spaces are split by
character. `variant=squad` is the script.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metaeval.arrays import Floats
from metaeval.findings import Finding
from metaeval.metrics.answers.best_reference import BestReference, explain_whole_match
from metaeval.metrics.base import OPTIONAL, About, Explanation, fill_unset, fix
from metaeval.metrics.batch import Batch, Pairs, texts_of
from metaeval.metrics.tokenizing import Tokenizing, explain_pair, matched_positions
from metaeval.prose import counted
from metaeval.text.answers import Punctuation, plain_answer, squad_answer
from metaeval.text.ngrams import NgramIndex
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize
from metaeval.text.tokens import encode, number

_CITATION = (
    "Rajpurkar, Zhang, Lopyrev and Liang (2016). SQuAD: 100,000+ questions for machine "
    "comprehension of text. EMNLP."
)
AS_WRITTEN = Tokenizer("whitespace")


@dataclass(frozen=True)
class NormalisedAnswers(BestReference):
    """Compares answers without case, articles and the marks that `punctuation` names."""

    punctuation: Punctuation | None = field(default=None, kw_only=True, metadata=OPTIONAL)
    variant: Literal["squad"] | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        if self.variant:
            fix(self, "variant=squad", punctuation="ascii")
        fill_unset(self, punctuation="prose")

    @abstractmethod
    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        """The score of each pair, where `answers` are `pairs.texts` normalised."""

    @property
    def _words(self) -> Tokenizer:
        return Tokenizer("whitespace", lowercase=True)

    @property
    def _dropped(self) -> Punctuation:
        return self.punctuation or "prose"

    def _normalise(self, texts: list[str]) -> list[str]:
        if self.variant:
            return list(map(squad_answer, texts))
        settings = self._dropped, self._words
        return [plain_answer(text, *settings) for text in texts]

    def _compare(self, batch: Batch, pairs: Pairs) -> Floats:
        key = "answers", self.variant, self.punctuation, self._words
        return self._score_pairs(pairs, batch.shared(key, lambda: self._normalise(pairs.texts)))


@dataclass(frozen=True)
class ExactMatch(NormalisedAnswers):
    name = "exact_match"

    @property
    def about(self) -> About:
        return About(
            summary="Whether the answer is one of the references.",
            formula="1 if the candidate equals a reference once case, articles, extra spaces and "
            'the punctuation of prose are gone, and otherwise 0. So "The cat." is "cat", and '
            '"1,200" is "1200". Symbols stay, and so do the marks of a number or a term: "-5", '
            '"2.5", "1/2", "5%", "<5", "A-" and "C++". The A of "vitamin A" is no article. '
            "punctuation=all also drops those marks and ASCII's symbols, and punctuation=ascii "
            "drops ASCII's marks and no others. variant=squad is SQuAD's script: it has "
            'punctuation=ascii, so that "-2.5" equals "25", and reduces "A" to nothing.',
            range="0 or 1",
            rewards="A reference's very words, and no others.",
            blind_spots='A right answer with one more word, or with "3" for "three" or "0.50" for '
            '"0.5", scores 0: relaxed_accuracy(tolerance=0) compares numbers by value. It reads no '
            'algebra: "5!" equals "5", "[0,1]" equals "(0,1)" and "x-y" equals "xy".',
            citation=_CITATION,
        )

    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        codes = number(answers)[0]
        matching: Floats = 1.0 * (codes[pairs.candidates][pairs.rows] == codes[pairs.references])
        return matching

    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation:
        which = "a reference" if score else "no reference"
        text = f"Without case, punctuation and articles, it equals {which}."
        return explain_whole_match(text, pairs, pair, score > 0)


@dataclass(frozen=True)
class TokenF1(NormalisedAnswers, Tokenizing):
    name = "token_f1"

    tokenizer: TokenizerName = "whitespace"

    def __post_init__(self) -> None:
        NormalisedAnswers.__post_init__(self)
        Tokenizing.__post_init__(self)

    @property
    def about(self) -> About:
        return About(
            summary="The share of words that the answer and a reference have in common.",
            formula="2 x shared words / (candidate words + reference words) for the best "
            "reference, after the normalisation of exact_match.",
            range="0 to 1",
            rewards="A reference's words in any order, with few others.",
            blind_spots="Every word weighs the same, so a wrong answer that repeats the rest of "
            "the reference scores high, and a right answer in a full sentence scores low.",
            citation=_CITATION,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, quirks=self.variant is not None, unspaced=self.unspaced)

    @property
    def _words(self) -> Tokenizer:
        keeps = self.tokenizer != "char" and self._tokenizer.unspaced == "keep"
        return Tokenizer("whitespace", lowercase=True, unspaced="keep" if keeps else "char")

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        return super().notes(batch, counts) + self._unsplit_notes(batch)

    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        words = NgramIndex(encode(answers, self._tokenizer)).order(1)
        lengths = words.totals[pairs.candidates][pairs.rows] + words.totals[pairs.references]
        scores: Floats = 2 * words.shared_with_each(*pairs.layout) / np.maximum(lengths, 1)
        return scores

    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation:
        candidate, reference = texts_of(pairs, pair)
        ours, theirs = map(self._tokens, (candidate, reference))
        return explain_pair(
            f"{counted(len(matched_positions(ours, theirs, 1)), 'shared word')}, of {len(ours)} "
            f"in the candidate and {len(theirs)} in the reference, articles aside.",
            pairs,
            pair,
            AS_WRITTEN,
            self._shared_positions(candidate, theirs),
            self._shared_positions(reference, ours),
        )

    def _tokens(self, text: str) -> list[str]:
        return tokenize(self._normalise([text])[0], self._tokenizer)

    def _shared_positions(self, text: str, others: list[str]) -> set[int]:
        """Which words of `text`, as it was written, are among the other text's tokens."""
        written = tokenize(text, AS_WRITTEN)
        pieces = [(at, piece) for at, word in enumerate(written) for piece in self._tokens(word)]
        return {pieces[at][0] for at in matched_positions([p for _, p in pieces], others, 1)}

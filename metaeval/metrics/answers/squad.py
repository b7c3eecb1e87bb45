"""SQuAD's exact match and token F1 (Rajpurkar et al. 2016), and containment (Mallen et al. 2023).

The bare names depart from SQuAD's script in that an answer such as "A" is not normalised to
nothing, text is put in NFC, and scripts without spaces are split by character. In exact match and
token F1 every script loses its punctuation. `variant=squad` is the script.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metaeval.arrays import Floats
from metaeval.findings import Finding
from metaeval.metrics.answers.best_reference import BestReference, explain_whole_match, sides
from metaeval.metrics.base import OPTIONAL, About, Explanation, fix
from metaeval.metrics.batch import Batch, Pairs, texts_of
from metaeval.metrics.tokenizing import Tokenizing, explain_pair, matched_positions
from metaeval.prose import counted, quoted
from metaeval.text.answers import (
    answer_words,
    plain_answer,
    squad_answer,
    with_numbers_sealed,
    without_lone_marks,
)
from metaeval.text.ngrams import NgramIndex
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize
from metaeval.text.tokens import encode, number

_CITATION = (
    "Rajpurkar, Zhang, Lopyrev and Liang (2016). SQuAD: 100,000+ questions for machine "
    "comprehension of text. EMNLP."
)
_AS_WRITTEN = Tokenizer("whitespace")


@dataclass(frozen=True)
class NormalisedAnswers(BestReference):
    """Compares answers without case, punctuation and articles. The stricter reading keeps each
    number whole.
    """

    variant: Literal["squad"] | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    @abstractmethod
    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        """The score of each pair, where `answers` are `pairs.texts` normalised."""

    @property
    def _words(self) -> Tokenizer:
        return Tokenizer("whitespace", lowercase=True)

    @property
    def _ascii_only(self) -> bool:
        return False

    def _normalise(self, texts: list[str]) -> list[str]:
        if self.variant:
            return list(map(squad_answer, texts))
        settings = self._words, self._ascii_only
        return [plain_answer(text, *settings) for text in texts]

    def _compare(self, batch: Batch, pairs: Pairs) -> tuple[Floats, Floats]:
        def prepare() -> tuple[list[str], list[str]]:
            plain, sealed = self._normalise(pairs.texts), map(with_numbers_sealed, pairs.texts)
            return plain, [
                answer if strict == text else self._normalise([strict])[0]
                for text, answer, strict in zip(pairs.texts, plain, sealed, strict=True)
            ]

        key = "answers", self.variant, self._words, self._ascii_only
        plain, strict = batch.shared(key, prepare)
        scores = self._score_pairs(pairs, plain)
        return scores, scores if strict == plain else self._score_pairs(pairs, strict)


@dataclass(frozen=True)
class ExactMatch(NormalisedAnswers):
    name = "exact_match"

    @property
    def about(self) -> About:
        return About(
            summary="Whether the answer is one of the references.",
            formula="1 if the candidate equals a reference once case, punctuation, articles and "
            "extra spaces are gone, and otherwise 0. variant=squad is SQuAD's script, which "
            'drops only the punctuation of ASCII, and reduces "A" to nothing.',
            range="0 or 1",
            rewards="A reference's very words, and no others.",
            blind_spots='A right answer with one more word, or with "3" for "three", scores 0. '
            'Punctuation is dropped inside numbers too, so "2.5" equals "25", "-4" equals "4" and '
            '"1/2" equals "1-2": a warning names such rows.',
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
class Contains(NormalisedAnswers):
    name = "contains"

    whole_words: bool = False
    punctuation: Literal["ascii", "all"] = "ascii"

    def __post_init__(self) -> None:
        if self.variant:
            fix(self, "variant=squad", punctuation="ascii")

    @property
    def about(self) -> About:
        return About(
            summary="Whether a reference occurs in the answer, which may be long.",
            formula="1 if a reference is a substring of the candidate once case, articles and "
            "ASCII's punctuation are gone, as in published figures, and otherwise 0. "
            "punctuation=all drops that of every script, long dashes and curly quotes included. "
            "With whole_words=true a reference must begin and end with words of the candidate. "
            'A reference such as "A+" or "*" is sought as it is written; variant=squad reduces '
            "it to nothing, which every answer holds.",
            range="0 or 1",
            rewards="Naming the reference anywhere, as a chat model does in a full sentence.",
            blind_spots="An answer that lists many guesses, or that denies the reference, scores "
            '1, so longer answers gain. "no" is in "know" unless whole_words is set, and '
            '"vitamin A" loses its "A" as an article. Another name, spelling or form of a date '
            "scores 0.",
            citation="Mallen, Asai, Zhong, Das, Khashabi and Hajishirzi (2023). When not to trust "
            "language models. ACL.",
        )

    @property
    def _ascii_only(self) -> bool:
        return self.punctuation == "ascii"

    @property
    def _leniency(self) -> str:
        if self.whole_words:
            return super()._leniency
        return (
            "the reference's number matches a different number: 19 is found in 1990, and 2.5 is "
            "read as 25 once the punctuation is gone. Set whole_words=true to stop matches inside "
            "a longer number"
        )

    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        padded = [f" {answer} " for answer in answers] if self.whole_words else answers
        scores = np.fromiter(map(str.__contains__, *sides(pairs, padded)), np.float64)
        if not self.variant:
            # A reference such as "A+" or "*" has no word left, so it is sought as it was written.
            used = np.unique(pairs.references).tolist()
            wordless = [text for text in used if not answer_words(pairs.texts[text])]
            for pair in np.flatnonzero(np.isin(pairs.references, wordless)).tolist():
                candidate, reference = (text.strip().lower() for text in texts_of(pairs, pair))
                scores[pair] = bool(re.search(rf"(?<!\w){re.escape(reference)}(?!\w)", candidate))
        return scores

    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation:
        candidate, reference = texts_of(pairs, pair)
        which = f"the reference {quoted(reference)}" if score else "no reference"
        text = f"Without case, punctuation and articles, it contains {which}."
        if not score:
            return explain_whole_match(text, pairs, pair, matches=False)
        written = tokenize(candidate, _AS_WRITTEN)
        words = [(at, part) for at, word in enumerate(written) for part in answer_words(word)]
        edge = " " if self.whole_words else ""
        answer, wanted = f" {' '.join(part for _, part in words)} ", plain_answer(reference)
        start = answer.find(edge + wanted + edge)
        first = answer.count(" ", 0, start + 1) - 1
        found = words[first : first + wanted.count(" ") + 1] if start >= 0 else []
        whole = range(len(tokenize(reference, _AS_WRITTEN)))
        return explain_pair(text, pairs, pair, _AS_WRITTEN, [at for at, _ in found], whole)


@dataclass(frozen=True)
class TokenF1(NormalisedAnswers, Tokenizing):
    name = "token_f1"

    tokenizer: TokenizerName = "whitespace"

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
        # The dash of a range is no word, even on the stricter reading.
        answers = list(map(without_lone_marks, answers))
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
            _AS_WRITTEN,
            self._shared_positions(candidate, theirs),
            self._shared_positions(reference, ours),
        )

    def _tokens(self, text: str) -> list[str]:
        return tokenize(self._normalise([text])[0], self._tokenizer)

    def _shared_positions(self, text: str, others: list[str]) -> set[int]:
        """Which words of `text`, as it was written, are among the other text's tokens."""
        has_content = bool(answer_words(text))
        pieces = [
            (position, piece)
            for position, word in enumerate(tokenize(text, _AS_WRITTEN))
            if answer_words(word) or not has_content
            for piece in self._tokens(word)
        ]
        return {pieces[at][0] for at in matched_positions([p for _, p in pieces], others, 1)}

"""Containment: whether a reference occurs in the answer.

`variant=squad` is the lexical match of Wang et al. (2023): a substring, once both texts have been
through SQuAD's normalisation. Mallen et al. (2023) also seek a substring, but their code removes no
punctuation or articles, and tries the reference as written, in lower case and capitalised.
"""

import re
from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Floats
from metaeval.metrics.answers.best_reference import explain_whole_match, sides
from metaeval.metrics.answers.squad import AS_WRITTEN, NormalisedAnswers
from metaeval.metrics.base import About, Explanation
from metaeval.metrics.batch import Pairs, texts_of
from metaeval.metrics.tokenizing import explain_pair
from metaeval.prose import quoted
from metaeval.text.answers import Punctuation, answer_words, parted_words, without_opening_article
from metaeval.text.tokenizers import tokenize

# A number or a lone letter, with any marks, is never sought inside a longer word.
_NEVER_A_PART = re.compile(r"\W*\d[\W\d]*|[a-z]\W*")


@dataclass(frozen=True)
class Contains(NormalisedAnswers):
    name = "contains"

    whole_words: bool = False

    @property
    def about(self) -> About:
        return About(
            summary="Whether a reference occurs in the answer, which may be long.",
            formula="1 if a reference is a substring of the candidate after the normalisation of "
            'exact_match, and otherwise 0. A number or a lone letter must be found whole: "5" is '
            'in "5km" and "$5" but not in "-5", "2.5" or "15", and "C" is not in "C++" or "cat". '
            "With whole_words=true every word must be. Under punctuation=all and "
            "punctuation=ascii they are like any other text. "
            'variant=squad is the "lexical match" of Wang et al.: a substring after SQuAD\'s '
            'normalisation, which reduces a reference such as "A+" to nothing, so that every '
            "answer holds it. No setting gives the accuracy of Mallen et al. (2023), whose code "
            "removes no punctuation or articles, and ignores case only in part.",
            range="0 or 1",
            rewards="Naming the reference anywhere, as a chat model does in a full sentence.",
            blind_spots="An answer that lists many guesses, or that denies the reference, scores "
            '1, so longer answers gain. "rock" is in "rocks", but so is "no" in "know": for '
            'yes-or-no questions, set whole_words=true. The reference "A" is found in "a dog". '
            "Another name, spelling or form of a date scores 0.",
            citation="Wang et al. (2023). Evaluating Open-QA evaluation. NeurIPS.",
        )

    def _with_ends(self, answer: str) -> str:
        """A normalised reference, with a space at each end where a word of the answer must end."""
        if self.whole_words:
            return f" {answer} "
        if self.punctuation != "prose":
            return answer
        words = answer.split() or [""]
        before, after = (" " if _NEVER_A_PART.fullmatch(words[end]) else "" for end in (0, -1))
        return before + answer + after

    def _sought_parted(self, words: list[str]) -> str:
        return self._with_ends(" ".join(without_opening_article(words)))

    def _score_pairs(self, pairs: Pairs, answers: list[str]) -> Floats:
        scores = _holds(pairs, answers, list(map(self._with_ends, answers)))
        is_prose = self.punctuation == "prose"
        if is_prose:
            # Read again with marks as breaks between words, to find "5" in "$5" and "B" in "B's".
            words = list(map(parted_words, pairs.texts))
            sought = list(map(self._sought_parted, words))
            scores = np.maximum(scores, _holds(pairs, list(map(" ".join, words)), sought))
        if not self.variant:
            # A reference such as "*" has no word left, so it is sought as it was written.
            used = np.unique(pairs.references).tolist()
            dropped: Punctuation = "prose" if is_prose else "all"
            wordless = [text for text in used if not answer_words(pairs.texts[text], dropped)]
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
        written = tokenize(candidate, AS_WRITTEN)
        found = _locate(
            [answer_words(word, self._dropped) for word in written],
            self._with_ends(self._normalise([reference])[0]),
        ) or _locate(list(map(parted_words, written)), self._sought_parted(parted_words(reference)))
        whole = range(len(tokenize(reference, AS_WRITTEN)))
        return explain_pair(text, pairs, pair, AS_WRITTEN, found, whole)


def _holds(pairs: Pairs, answers: list[str], sought: list[str]) -> Floats:
    """Whether each pair's candidate holds its reference. Both lists follow `pairs.texts`."""
    candidates = sides(pairs, [f" {answer} " for answer in answers])[0]
    return np.fromiter(map(str.__contains__, candidates, sides(pairs, sought)[1]), np.float64)


def _locate(parts_of_words: list[list[str]], wanted: str) -> list[int]:
    """The positions of the words whose parts, joined by spaces, first hold `wanted`."""
    parts = [(at, part) for at, own in enumerate(parts_of_words) for part in own]
    answer = f" {' '.join(part for _, part in parts)} "
    if (start := answer.find(wanted)) < 0:
        return []
    first = answer.count(" ", 0, start + 1) - 1
    return [at for at, _ in parts[first : first + len(wanted.split())]]

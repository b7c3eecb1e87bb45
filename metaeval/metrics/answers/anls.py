"""ANLS (Biten et al. 2019), the metric of ST-VQA, DocVQA and InfographicVQA.

    score = 1 - distance if that is above the threshold, and otherwise 0

where the distance is Levenshtein's over the longer text's length. `variant=docvqa` follows the
challenge's script, which measures the texts before it tidies them, and keeps a score that equals
the threshold.
"""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metaeval.arrays import Floats
from metaeval.metrics.answers.best_reference import BestReference, explain_whole_match, sides
from metaeval.metrics.base import About, Explanation, check_between
from metaeval.metrics.batch import Batch, Pairs


@dataclass(frozen=True)
class Anls(BestReference):
    name = "anls"

    threshold: float = 0.5
    variant: Literal["docvqa"] | None = None

    def __post_init__(self) -> None:
        check_between(self, "threshold", 0, 1)

    @property
    def about(self) -> About:
        return About(
            summary="Closeness in spelling to a reference, for answers read from a document.",
            formula="1 - edits / the longer text's characters, for the best reference, without "
            "case and extra spaces. It is 0 unless that similarity is above the threshold. "
            "variant=docvqa is the challenge's script: it keeps a similarity that equals the "
            "threshold, and counts the extra spaces in a text's length.",
            range="0, or from the threshold to 1",
            rewards="The reference's characters, with some allowance for errors of OCR.",
            blind_spots='A wrong digit costs no more than a wrong letter, so "1998" for "1999" '
            "scores 0.75. Punctuation counts. A right answer in a full sentence scores 0.",
            citation="Biten, Tito, Mafla, Gomez, Rusiñol, Valveny, Jawahar and Karatzas (2019). "
            "Scene text visual question answering. ICCV.",
        )

    def _compare(self, batch: Batch, pairs: Pairs) -> Floats:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cpdist

        texts = [" ".join(text.lower().split()) for text in pairs.texts]
        if self.variant:
            lengths = [len(text.upper()) for text in pairs.texts]
        else:
            texts = [unicodedata.normalize("NFC", text) for text in texts]
            lengths = list(map(len, texts))
        edits = cpdist(*sides(pairs, texts), scorer=Levenshtein.distance)
        longer = np.maximum(np.maximum(*sides(pairs, lengths)), 1)
        similarity = (longer - edits) / longer
        passes = similarity >= self.threshold if self.variant else similarity > self.threshold
        return np.where(passes | (edits == 0), similarity, 0.0)

    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation:
        text = (
            f"{1 - score:.0%} of the characters must change to give the closest reference."
            if score
            else f"Its similarity to no reference passes the threshold of {self.threshold:g}."
        )
        return explain_whole_match(text, pairs, pair, score > 0)

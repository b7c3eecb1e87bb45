"""VQA consensus accuracy (Antol et al. 2015).

The mean of min(matches / 3, 1) over the ways of leaving one reference out. `variant=official`
follows vqaEval.py of 2021, with a distinct id for each reference.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.answers.best_reference import explain_whole_match
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, Metric
from metaeval.metrics.batch import (
    Batch,
    Pairs,
    all_pairs,
    distortion_notes,
    kept_blank_notes,
    no_reference_notes,
    nonblank_pairs,
    undefined_notes,
)
from metaeval.prose import counted, some
from metaeval.text.answers import official_trim, official_vqa_answer, vqa_answer
from metaeval.text.tokens import number

_FULL_CREDIT = 3
# One is left out, so with fewer no answer can earn full credit.
CONSENSUS_REFERENCES = _FULL_CREDIT + 1


@dataclass(frozen=True)
class Vqa(Metric):
    """The counts are the references that match, and all the references."""

    name = "vqa"

    variant: Literal["official"] | None = None

    @property
    def about(self) -> About:
        return About(
            summary="How many of the people who answered gave this very answer.",
            formula="The mean of min(matches / 3, 1) over the ways of leaving one reference out: "
            "0, 0.3, 0.6, 0.9 and 1 for 0 to 4 matches of ten. Answers are compared whole, "
            "without case, articles and most punctuation, with zero to ten as digits and missing "
            "apostrophes restored. variant=official is the 2021 script: it normalises nothing "
            'where the references are unanimous, drops a minus sign, and reduces "a" to nothing.',
            range="0 to 1",
            rewards="The short answer that most people gave.",
            blind_spots="A synonym, a plural or a right answer in a full sentence scores 0. "
            'As in the benchmark, marks such as + and < are dropped, so "A+" equals "A-". '
            "With fewer than four references no answer can score 1.",
            citation="Antol, Agrawal, Lu, Mitchell, Batra, Zitnick and Parikh (2015). VQA: visual "
            "question answering. ICCV.",
        )

    def fit(self, batch: Batch) -> None:
        sizes = (sum(bool(text.strip()) for text in texts) for texts in batch.references)
        if not any(size > 1 for size in sizes):
            raise InputError(
                "vqa leaves one reference out, and no row has two. Give it every person's "
                "answer as a reference, or use exact_match."
            )

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, matching = self._match(batch)
        matches = np.bincount(pairs.rows, matching, len(batch))
        return np.column_stack([matches, np.diff(pairs.starts)]).astype(np.float64)

    def score(self, counts: Floats) -> Floats:
        matches, references = counts.T
        votes = matches * np.minimum(matches - 1, _FULL_CREDIT)
        votes += (references - matches) * np.minimum(matches, _FULL_CREDIT)
        defined = references > (0 if self.variant else 1)
        scores: Floats = votes / np.where(defined, _FULL_CREDIT * references, np.nan)
        return scores

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        references, undefined = counts[:, 1], np.isnan(self.score(counts))
        notes = no_reference_notes(batch, references == 0) + kept_blank_notes(batch, self.variant)
        notes += undefined_notes(
            batch,
            undefined & (references > 0),
            "with one reference, since one is always left out. exact_match can score such rows",
        )
        return notes + distortion_notes(
            batch,
            ~undefined & (references < CONSENSUS_REFERENCES),
            "no answer can score 1, since there are fewer than four references",
        )

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, matching = self._match(batch)
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(matching.astype(np.float64)):
            row = pairs.rows[pair]
            own = slice(pairs.starts[row], pairs.starts[row + 1])
            uses = Counter(pairs.texts[text] for text in pairs.references[own])
            text = (
                f"It matches {matching[own].sum()} of {counted(uses.total(), 'reference')}, "
                "which are " + some(f'"{answer}" x{n}' for answer, n in uses.most_common()) + "."
            )
            explanations[row] = explain_whole_match(text, pairs, pair, matching[pair])
        return explanations

    def _match(self, batch: Batch) -> tuple[Pairs, Bools]:
        """The pairs, and whether each holds one answer twice, shape (pairs,)."""
        pairs = all_pairs(batch) if self.variant else nonblank_pairs(batch)

        def compared_as(normalise: Callable[[str], str]) -> tuple[Ints, Ints]:
            codes = number(map(normalise, pairs.texts))[0]
            return codes[pairs.candidates][pairs.rows], codes[pairs.references]

        if not self.variant:
            return pairs, np.equal(*compared_as(vqa_answer))
        candidates, references = compared_as(official_trim)
        dissents = references != references[pairs.starts[pairs.rows]]
        divided = np.bincount(pairs.rows, dissents, len(batch)) > 0
        normalised = np.equal(*compared_as(official_vqa_answer))
        return pairs, np.where(divided[pairs.rows], normalised, candidates == references)

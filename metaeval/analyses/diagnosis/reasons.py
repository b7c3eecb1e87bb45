"""Why an output got its score: a judge's own reply, or else the metric's explanation."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from metaeval.data.dataset import Dataset
from metaeval.metrics.base import Explanation, Metric
from metaeval.metrics.scores import Scores
from metaeval.scoring.batches import to_batch
from metaeval.text.spans import Span

_LONGEST_TEXT = 1200


class Reason(NamedTuple):
    """The spans are JSON. They mark what the output shares with this reference."""

    reference: str
    explanation: str
    candidate_spans: str
    reference_spans: str


@dataclass(frozen=True)
class Explainer:
    """Explaining is slow, so an output is explained once, on however many dimensions it shows."""

    dataset: Dataset
    _known: dict[Scores, dict[int, Reason]] = field(default_factory=dict)

    def reasons(self, scores: Scores, outputs: Sequence[int]) -> list[Reason]:
        known = self._known.setdefault(scores, {})
        if new := [output for output in dict.fromkeys(outputs) if output not in known]:
            part = replace(self.dataset, candidates=self.dataset.candidates.iloc[new])
            references = part.candidates.get("references", [()] * len(new))
            for output, why, own in zip(new, _explain(part, scores), references, strict=True):
                known[output] = Reason(
                    reference=shorten(_reference_shown(why, own)),
                    explanation=_reply(scores, output) or _without_middle(why.text),
                    candidate_spans=_spell(why.candidate_spans),
                    reference_spans=_spell(why.reference_spans),
                )
        return [known[output] for output in outputs]


def has_replies(scores: Scores) -> bool:
    return scores.reply_texts is not None or scores.grades.texts is not None


def can_explain(scores: Scores) -> bool:
    return scores.metric is not None and type(scores.metric).explain is not Metric.explain


def _explain(dataset: Dataset, scores: Scores) -> Sequence[Explanation]:
    found = None
    if scores.metric and can_explain(scores):
        rows = replace(dataset, candidates=dataset.candidates.reset_index(drop=True))
        batch = scores.metric.as_read(to_batch(rows))
        found = scores.metric.explain(batch, scores.fitted)
        if found and batch.target == "source":  # Only references are shown, and marked.
            found = [
                Explanation(f"With the source as the reference: {why.text}", why.candidate_spans)
                for why in found
            ]
    return found or [Explanation("")] * len(dataset)


def _reference_shown(why: Explanation, references: Sequence[str]) -> str:
    if why.reference is not None and why.reference_spans:
        return references[why.reference]
    # Where nothing matched, the commonest reference says more than the metric's first pick.
    counts = Counter(filter(str.strip, references))
    return max(counts, key=counts.__getitem__, default="")


def _reply(scores: Scores, output: int) -> str:
    """For each order of a vote, the reply of the run that is nearest to what all runs gave."""
    grades = scores.replies
    if grades is None or grades.texts is None:
        text = scores.reply_texts[output] if scores.reply_texts else ""
        return text and as_reply(text)
    said = []
    for order, texts in enumerate(grades.texts[output]):
        if not len(given := np.flatnonzero(texts != "")):
            continue
        distances = np.abs(grades.runs[output, order, given] - grades.by_order[output, order])
        when = f" with this output shown {('first', 'second')[order]}" if grades.are_votes else ""
        if len(given) > 1:
            when += f" in one of {len(given)} runs"
        said.append(as_reply(texts[given[np.argsort(distances, kind="stable")[0]]], when))
    return "\n\n".join(said)


def as_reply(text: str, when: str = "") -> str:
    return f"Its reply{when}: {_without_middle(text.strip(), _LONGEST_TEXT - 100)}"


def _without_middle(text: str, longest: int = _LONGEST_TEXT) -> str:
    """A reply may give its grade first or last."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]} … {text[-half:]}"


def shorten(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def _spell(spans: tuple[Span, ...]) -> str:
    shown = [[int(start), int(end)] for start, end in spans if end <= _LONGEST_TEXT]
    return json.dumps(shown, separators=(",", ":"))


def merged_spans(text: str, spans: str) -> list[list[int]]:
    """The marked stretches of a text. Neighbouring matches read as one phrase."""
    merged: list[list[int]] = []
    for start, end in sorted(json.loads(spans or "[]")):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    return merged

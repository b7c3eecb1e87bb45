"""Synthetic checks of metrics for a task that has references and no ratings yet.

The main question is whether a wrong answer scores below a correct rewording. A tie counts as no.

Beside it, each probe changes a correct answer. The change *costs* when the score falls by more than
a tenth of the way from the answer's own score to that of a typical wrong answer. One threshold
serves the harmless changes and the harmful ones, so no metric passes both by ignoring everything or
by punishing everything, and no metric's scale matters. An answer that already has the
metric's worst score cannot fall, so it shows nothing and is left out.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.diagnosis.disagreements import shorten
from metaeval.analyses.legacy import Row, Tables
from metaeval.analyses.options import ProbeOptions
from metaeval.analyses.probes.cases import (
    CONTESTED,
    Contest,
    Perturbation,
    make_perturbations,
    usable_references,
)
from metaeval.analyses.probes.catalogue import related_findings
from metaeval.analyses.probes.perturbations import PROBES, SMALL_ERROR, SYNONYM, Probe
from metaeval.analyses.probes.verdict import probe_verdict
from metaeval.arrays import Bools, Floats
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite
from metaeval.metrics.length import Length
from metaeval.metrics.meteor import Meteor
from metaeval.metrics.scores import Scores
from metaeval.stats.sums import wilson
from metaeval.wording import probes as say
from metaeval.wording.note import Note, joined

_COSTLY_SHARE = 0.1
_EXAMPLES = 2
_FLOAT_NOISE = 1e-12


# An item's position, a text for it, and the references that the text is scored against.
_Text = tuple[int, str, tuple[str, ...]]


class Probing:
    """The texts that the probes need scored, and what their scores show."""

    def __init__(self, dataset: Dataset, options: ProbeOptions) -> None:
        self.dataset, self.confidence = dataset, options.confidence
        self.changes, self.contests, self.corpus = make_perturbations(
            dataset, options.probe_items, options.seed
        )
        self.items = min(options.probe_items, len(self.corpus.references))
        self.related, self.related_note = related_findings(dataset, self.corpus, options.task)
        cases: list[Perturbation | Contest] = [*self.changes, *self.contests]
        texts = [text for each in cases for text in _texts_of(each)]
        self._distinct = sorted(dict.fromkeys(texts), key=lambda text: not text[1])
        self._places = {text: place for place, text in enumerate(self._distinct)}

    def texts(self, *, empty: bool) -> Dataset:
        """The distinct answers that have words, or those that are empty."""
        chosen = [text for text in self._distinct if bool(text[1]) != empty]
        rows = self.dataset.candidates.iloc[[text[0] for text in chosen]].reset_index(drop=True)
        candidates, references = (pd.Series([text[at] for text in chosen]) for at in (1, 2))
        return Dataset(self.dataset.name, rows.assign(candidate=candidates, references=references))

    def measure(self, scores: Sequence[Scores]) -> Tables:
        """scores: those of the answers that have words, and then of the empty ones."""
        names = ("rewordings", "rewording_examples", "probes", "probe_examples")
        rows: dict[str, list[Row]] = {name: [] for name in names}
        for probe, each in product(CONTESTED, scores):
            for name, row in self._contest_rows(probe, each):
                rows[name].append({"probe": probe.name, "metric": each.label, **row})
        for probe, each in product(PROBES, scores):
            about = {"probe": probe.name, "expectation": probe.expectation, "metric": each.label}
            for name, row in self._change_rows(probe, each):
                rows[name].append(about | row)
        found = Tables.of(rows, (*self._notes(), self.related_note))
        tables = found.frames["rewordings"], found.frames["probes"], self.related
        verdict = probe_verdict(*tables, list(self._caveats(scores)))
        return Tables({"verdict": verdict}) | found | Tables({"catalogue_findings": self.related})

    def _contest_rows(self, probe: Probe, scores: Scores) -> Iterator[tuple[str, Row]]:
        contests = [each for each in self.contests if each.probe is probe]
        made = len(contests)
        if _knows_the_synonyms(scores.metric):
            contests = [each for each in contests if not each.has_synonyms]
        wrong, rewording = self._scores_of(contests, scores, 2)
        defined = np.isfinite(wrong) & np.isfinite(rewording)
        right = score_sign(scores) * (rewording - wrong) > _FLOAT_NOISE * np.abs(wrong)
        row = {"description": probe.description, **_share(right[defined], self.confidence)}
        if defined.any():
            row |= {
                "wrong_score": wrong[defined].mean(),
                "rewording_score": rewording[defined].mean(),
            }
        remark = joined(
            self._remark(probe, made, int((~defined).sum())),
            say.own_synonyms([scores.label]) if len(contests) < made else None,
        )
        yield "rewordings", row | {"note": remark}
        for at, each in enumerate(contests[:_EXAMPLES]):
            example: Row = {
                "item": self.dataset.candidates["item"].iloc[each.position],
                "reference": shorten(each.reference),
                "wrong": shorten(each.wrong),
                "rewording": shorten(each.rewording),
                "wrong_score": wrong[at],
                "rewording_score": rewording[at],
                "right": bool(right[at]),
            }
            yield "rewording_examples", example

    def _change_rows(self, probe: Probe, scores: Scores) -> Iterator[tuple[str, Row]]:
        changes = [each for each in self.changes if each.probe is probe]
        raw = self._scores_of(changes, scores, 3)
        signed = score_sign(scores) * raw
        defined = np.isfinite(signed[:2]).all(axis=0) & np.isfinite(signed[2]).any()
        at_floor = defined & _at_floor(signed[0], score_sign(scores) * scores.values)
        counts = defined & ~at_floor
        right, figures = _summarise(probe, signed, counts, self.confidence)
        remark = joined(
            self._remark(probe, len(changes), int((~defined).sum())),
            say.answers_at_floor() if at_floor.any() else None,
            say.synonyms_from_wordnet()
            if probe is SYNONYM and changes and _knows_the_synonyms(scores.metric)
            else None,
        )
        yield "probes", {"description": probe.description, **figures, "note": remark}
        for at in np.flatnonzero(counts)[:_EXAMPLES].tolist():
            each = changes[at]
            example: Row = {
                "item": self.dataset.candidates["item"].iloc[each.position],
                "original": shorten(each.original),
                "changed": shorten(each.changed),
                "score_before": raw[0, at],
                "score_after": raw[1, at],
                "right": bool(right[at]),
            }
            yield "probe_examples", example

    def _scores_of(
        self, cases: Sequence[Perturbation | Contest], scores: Scores, texts: int
    ) -> Floats:
        """Shape (texts, cases), in the order of `_texts_of`."""
        places = [self._places[text] for each in cases for text in _texts_of(each)]
        return scores.values[places].reshape(-1, texts).T

    def _remark(self, probe: Probe, made: int, undefined: int) -> Note | None:
        if probe.english_only and not self.corpus.is_english:
            return say.probe_needs_english()
        if not made:
            return say.probe_fits_no_reference()
        return say.probe_undefined(undefined, made) if undefined else None

    def _caveats(self, scores: Sequence[Scores]) -> Iterator[Note]:
        """What limits the main result."""
        main = [each for each in self.contests if each.probe is SMALL_ERROR]
        if made_up := sum(not each.is_held_out for each in main):
            yield say.rewordings_made_up(made_up, len(main))
        favoured = [each.label for each in scores if _knows_the_synonyms(each.metric)]
        if favoured and any(each.has_synonyms for each in main):
            yield say.own_synonyms(favoured)
        if len(main) < self.items:
            reworded = len({each.position for each in self.contests})
            yield say.items_left_out(self.items, self.items - reworded, reworded - len(main))

    def _notes(self) -> Iterator[str]:
        probed = len({each.position for each in self.changes})
        yield say.probe_method(probed, self.dataset.candidates["item"].nunique(), self.confidence)
        references = self.corpus.references
        if 2 * sum(len(texts) == 1 for texts in references) > len(references):
            yield say.probes_of_single_references()


def _knows_the_synonyms(metric: object) -> bool:
    """Whether it matches words through WordNet, which has most of the probes' synonyms."""
    if isinstance(metric, Composite):
        return any(map(_knows_the_synonyms, metric.metrics))
    return isinstance(metric, Meteor)


def _texts_of(case: Perturbation | Contest) -> list[_Text]:
    if isinstance(case, Contest):
        return [(case.position, text, case.references) for text in (case.wrong, case.rewording)]
    texts = (case.original, case.changed, case.wrong)
    return [(case.position, text, case.references) for text in texts]


def probed_metrics(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """All but the baseline. One that needs more than a text to score it is refused."""
    probed = {label: metric for label, metric in metrics.items() if not isinstance(metric, Length)}
    if not probed:
        raise InputError("There is no metric to probe but the baseline. Name one with --metric.")
    for metric in probed.values():
        if isinstance(metric, Composite):
            metric.require_texts_alone()
    return probed


def with_candidates(dataset: Dataset) -> Dataset:
    """The dataset or, if it has references alone, its items with a reference as the candidate."""
    if dataset.has("candidate"):
        return dataset
    references = usable_references(dataset)
    rows = dataset.candidates.loc[references.index].reset_index(drop=True)
    return Dataset(dataset.name, rows.assign(candidate=[texts[0] for texts in references]))


def _at_floor(scores: Floats, every_score: Floats) -> Bools:
    """Which scores are the worst that the metric gave. One that never varies has no such excuse."""
    given = every_score[np.isfinite(every_score)]
    worst, best = given.min(initial=np.inf), given.max(initial=-np.inf)
    at_floor: Bools = (scores <= worst) & (scores < best)
    return at_floor


def _summarise(
    probe: Probe, scores: Floats, counts: Bools, confidence: float
) -> tuple[Bools, dict[str, Any]]:
    """Whether each change went the right way, and the summary of those that count.

    `scores` is (3, changes).
    """
    before, after, wrong = scores
    if not counts.any():
        return counts, {"n": 0}
    spans = np.maximum(before - np.median(wrong[np.isfinite(wrong)]), 0)
    costs = before - after > _COSTLY_SHARE * spans + _FLOAT_NOISE * np.abs(before)
    right = costs == probe.should_cost
    change, span = (after - before)[counts].mean(), spans[counts].mean()
    sizes = {"mean_change": change, "relative_change": change / span if span else np.nan}
    return right, _share(right[counts], confidence) | sizes


def _share(right: Bools, confidence: float) -> dict[str, Any]:
    if not len(right):
        return {"n": 0}
    low, high = wilson(float(right.mean()), len(right), special.ndtri((1 + confidence) / 2))
    return {"n": len(right), "share": right.mean(), "low": low, "high": high}

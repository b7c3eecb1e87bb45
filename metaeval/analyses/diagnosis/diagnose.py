"""Finds where each metric fails, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.confounding import system_exposures
from metaeval.analyses.agreement.leaderboard import Leaderboards, baselines_among
from metaeval.analyses.agreement.systems import SystemRows, system_rows
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis import (
    biases,
    combinations,
    disagreements,
    distributions,
    gaps,
    planning,
    slices,
    winners,
)
from metaeval.analyses.diagnosis.explorer import explorer_tables
from metaeval.analyses.diagnosis.reversals import find_reversals
from metaeval.analyses.diagnosis.sample import MOST_DRAWS, DiagnosisSample, draw_sample
from metaeval.analyses.legacy import Row, Tables
from metaeval.analyses.options import DiagnosisOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.progress import SILENT, Progress
from metaeval.stats.ranking import adjust_p
from metaeval.stats.sample import code_count
from metaeval.wording import diagnosis as say
from metaeval.wording.note import Note

_TABLES = (
    *("slices", "biases", "reversals", "winners", "disagreements", "distributions"),
    *("similarities", "plans", "gaps", "combinations"),
)


def diagnose(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    agreement: Tables,
    options: DiagnosisOptions,
    progress: Progress = SILENT,
) -> Tables:
    """Return the tables that docs/diagnosis.md describes. Any may be empty; none is missing."""
    if not options.diagnose or not aligned:
        return Tables()
    rows: dict[str, list[Row]] = {name: [] for name in _TABLES}
    notes: list[Note] = []
    samples = []
    with progress.stage("Diagnosing", len(aligned)) as advance:
        for each in aligned:
            if len(each.ratings) and each.metrics:
                sample = draw_sample(dataset, each, baselines_among(scores), options.seed)
                tables = agreement.on(each.dimension)
                own = on_dimension(scores, each.dimension)
                for name, found in _inspect(dataset, own, each, sample, tables, options).items():
                    rows[name] += found
                notes += _sample_notes(each, sample)
                samples.append(sample)
            advance(1)
    notes += _flag_survivors(rows["slices"] + rows["biases"], 1 - options.confidence)
    biases.settle_notes(rows["biases"], 1 - options.confidence)
    rows["disagreements"] = disagreements.explained(dataset, scores, rows["disagreements"])
    diagnosis = Tables.of(rows, notes)
    examples = diagnosis.frames["disagreements"]
    return diagnosis | explorer_tables(dataset, scores, aligned, samples, examples, options)


def _inspect(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Aligned,
    sample: DiagnosisSample,
    tables: Mapping[str, pd.DataFrame],
    options: DiagnosisOptions,
) -> dict[str, Iterable[Row]]:
    """One dimension's rows of each table."""
    by_label, alpha = {each.label: each for each in scores}, 1 - options.confidence
    baselines, seed = baselines_among(scores), options.seed
    boards = Leaderboards(tables, baselines, alpha, aligned.votes is not None)
    exposures = system_exposures(dataset, aligned.dimension)
    by_system = cache(lambda: system_rows(dataset, scores, aligned, options.pool))

    def corpus_rows(metric: str) -> SystemRows | None:
        return None if by_label[metric].counts is None else by_system()

    rows: dict[str, Iterable[Row]] = {
        "slices": slices.find_slices(dataset, sample, boards.outputs, options),
        "biases": biases.excuse_raters(biases.find_biases(sample, options.confidence), exposures),
        "reversals": find_reversals(
            aligned, tables["systems"], baselines, alpha, corpus_rows, exposures
        ),
        "winners": winners.find_winners(dataset, sample, boards, tables["correlations"], options),
        "disagreements": disagreements.find_disagreements(dataset, by_label, sample, seed),
        "distributions": distributions.distributions(dataset, by_label, sample),
        "similarities": distributions.similarities(sample),
        "gaps": gaps.find_gaps(sample, seed),
    }
    if (board := boards.outputs) and len(board.contenders) > 1:
        items = code_count(aligned.items)
        rows["plans"] = [planning.plan_items(aligned.dimension, board, items, options.resample)]
        rows["combinations"] = combinations.try_combination(sample, board, options)
    return rows


def _flag_survivors(tests: list[Row], alpha: float) -> Iterator[Note]:
    """Correct the slices and biases of all dimensions as one family, and say so."""
    adjusted = adjust_p(np.array([test["p"] for test in tests], dtype=float), "holm")
    for test, p in zip(tests, adjusted.tolist(), strict=True):
        test["p_adjusted"], test["flagged"] = p, bool(test["flagged"] and p < alpha)
    if tested := int(np.isfinite(adjusted).sum()):
        yield say.how_faults_are_flagged(tested, MOST_DRAWS)


def _sample_notes(aligned: Aligned, sample: DiagnosisSample) -> Iterator[Note]:
    if sample.aligned is not aligned:
        sizes = code_count(sample.items), code_count(aligned.items)
        yield say.diagnosed_on_a_sample(aligned.dimension, *sizes)
    if sample.noise_is_measured and (once := int(np.isnan(sample.spread).sum())):
        yield say.single_ratings_untested(aligned.dimension, once)

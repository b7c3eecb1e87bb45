"""A correlation study, from its scores to its tables and verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from math import isnan
from typing import TypeGuard

import numpy as np

from metaeval.analyses.agreement.estimation import chosen_cells
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.sample import MOST_DRAWS
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.missing import divide, impute_scores
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.ordering import in_standard_order
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.registry import ANALYSES
from metaeval.analyses.strata import stratify
from metaeval.analyses.tables import Row, TestedRow
from metaeval.analyses.verdict.decide import decide
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, method
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.progress import Progress
from metaeval.stats.significance import adjust_p

_HOW_FAULTS_ARE_FLAGGED = method(
    "how_faults_are_flagged",
    "A slice or a bias is flagged if it is large enough to matter and survives Holm's correction "
    "over all of that metric's slices and biases. Slices pool their rows, and their intervals take "
    f"at most {MOST_DRAWS} draws.",
)


def analyse(
    dataset: Dataset,
    scores: Sequence[Scores],
    options: AnalysisOptions,
    progress: Progress,
    focus: str = "",
    analyses: Sequence[Analysis] = ANALYSES,
) -> tuple[Run, Outcome]:
    run = gather_evidence(dataset, scores, options, progress, focus)
    analyses = [each for each in analyses if each.applies(run)]
    measured = []
    with progress.stage("Diagnosing", len(analyses)) as advance:
        for each in analyses:
            measured.append(list(each.measure(run)))
            advance(1)
    measured = correct_tests(measured, 1 - options.confidence)
    tables = [table for each in analyses for table in each.tables]
    found = [each for own in measured for each in own if not _is_for_the_verdict(each)]
    if is_diagnosed(run):
        found += [note for each in run.diagnosed for note in each.sample.notes]
    if any(isinstance(each, TestedRow) and not isnan(each.p) for each in found):
        found.append(_HOW_FAULTS_ARE_FLAGGED)
    if options.diagnose:
        return run, Outcome.of([*tables, VerdictLine], [*found, *_verdict(run, analyses, measured)])
    # With no verdict to go into, its findings are notes.
    notes = [f.in_verdict("") for own in measured for f in own if _is_for_the_verdict(f)]
    return run, Outcome.of(tables, [*found, *notes])


def gather_evidence(
    dataset: Dataset,
    scores: Sequence[Scores],
    options: AnalysisOptions,
    progress: Progress,
    focus: str = "",
) -> Run:
    dataset, scores = in_standard_order(dataset, impute_scores(scores, options))
    dataset, doubts = stratify(dataset, scores, options)
    focus = focus if focus in [each.label for each in scores] else ""
    dimensions = []
    for dimension in dataset.dimensions:
        own = on_dimension(scores, dimension)
        rated, parts = divide(dataset, own, dimension, options)
        cells = chosen_cells(rated, options)
        agreement = measure_agreement(dataset, own, parts, cells, options, progress, focus)
        dimensions.append(Evidence(dataset, own, rated, parts, cells, agreement, options, focus))
    return Run(dataset, scores, options, progress, dimensions, focus, doubts)


def correct_tests(measured: list[list[Found]], alpha: float) -> list[list[Found]]:
    """Holm's correction over each metric's tests, so that no metric's faults depend on another."""
    families: defaultdict[str, list[float]] = defaultdict(list)
    for each in chain.from_iterable(measured):
        if isinstance(each, TestedRow):
            families[each.metric].append(each.p)
    in_turn = {m: iter(adjust_p(np.array(p), "holm").tolist()) for m, p in families.items()}
    return [
        [f.adjusted(next(in_turn[f.metric]), alpha) if isinstance(f, TestedRow) else f for f in own]
        for own in measured
    ]


def _is_for_the_verdict(found: Found) -> TypeGuard[Finding]:
    return isinstance(found, Finding) and bool(found.topic)


def _verdict(
    run: Run, analyses: Sequence[Analysis], measured: Sequence[Sequence[Found]]
) -> Iterator[Found]:
    findings: defaultdict[str, list[Finding]] = defaultdict(list)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for analysis, found in zip(analyses, measured, strict=True):
        own: defaultdict[str, list[Row]] = defaultdict(list)
        for each in found:
            if isinstance(each, Row):
                own[getattr(each, "dimension", "")].append(each)
            elif _is_for_the_verdict(each):
                findings[each.dimension].append(each)
        for evidence in run.dimensions:
            findings[evidence.dimension] += analysis.conclude(evidence, own[evidence.dimension])
            rows[evidence.dimension] += own[evidence.dimension]
    for evidence in run.dimensions:
        yield from decide(evidence, findings[evidence.dimension], rows[evidence.dimension])
    for dimension in run.dataset.nominal_dimensions:  # There is no metric to recommend.
        yield from findings[dimension]

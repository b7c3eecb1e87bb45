"""A correlation study, from its scores to its tables and verdict."""

from collections.abc import Sequence

from metaeval.analyses.agreement.focus import focused
from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.agreement.own_rows import allow_for_gaps
from metaeval.analyses.alignment import align
from metaeval.analyses.diagnosis.diagnose import diagnose
from metaeval.analyses.evidence import Run
from metaeval.analyses.judges.measure import JUDGES
from metaeval.analyses.legacy import Fact, Tables
from metaeval.analyses.missing import settle_scores
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.ordering import in_standard_order
from metaeval.analyses.outcome import Outcome
from metaeval.analyses.verdict.decide import give_verdict
from metaeval.analyses.verdict.evidence import Evidence
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.progress import Progress
from metaeval.scoring.score import score_metrics


def analyse(
    dataset: Dataset,
    scores: Sequence[Scores],
    options: AnalysisOptions,
    progress: Progress,
    focus: str = "",
) -> tuple[Run, Outcome]:
    dataset, scores = in_standard_order(dataset, settle_scores(scores, options))
    aligned = align(dataset, scores, options)
    agreement = measure_agreement(dataset, scores, aligned, options, progress)
    agreement = allow_for_gaps(agreement, dataset, scores, aligned, options)
    if focus in [each.label for each in scores]:
        alpha, baselines = 1 - options.confidence, baselines_among(scores)
        agreement = focused(agreement, focus, options.correction, alpha, baselines)
    found = agreement | diagnose(dataset, scores, aligned, agreement, options, progress)
    dimensions = [
        Evidence(dataset, on_dimension(scores, a.dimension), a, found.on(a.dimension), options)
        for a in aligned
    ]
    run = Run(dataset, scores, options, progress, dimensions)
    if JUDGES.applies(run):
        judged = list(JUDGES.measure(run))
        said = [each for each in judged if isinstance(each, Finding) and each.topic]
        found |= Outcome.of(JUDGES.tables, [e for e in judged if not getattr(e, "topic", "")])
        found |= Tables(facts=tuple(Fact(f.dimension, f, f.topic, f.metric) for f in said))
    found |= give_verdict(
        dataset, scores, aligned, found, options, lambda d, m: score_metrics(d, {"": m}, options)[0]
    )
    return run, Outcome(found.frames, found.notes)

"""The work of `metaeval score`, which needs no statistics and no report."""

from pathlib import Path

from metaeval.progress import Progress
from metaeval.study.request import Request
from metaeval.study.results.scores_file import (
    check_scores_file,
    check_system_scores_file,
    write_scores_file,
)
from metaeval.study.score_summary import ScoreSummary, summarise_scores, system_scores


def score_request(
    request: Request, out: Path | None, by_system: Path | None, progress: Progress
) -> tuple[ScoreSummary, Path | None]:
    """Each row's scores are written to `out`, unless that is "-", and each system's too."""
    dataset, study = request.load(progress)
    out = None if str(out) == "-" else out or request.results_path(dataset.name, "-scores.csv")
    if out:
        check_scores_file(out, study)
    if by_system:
        check_system_scores_file(by_system, out)
    summary = summarise_scores(dataset, study, progress)
    if out:
        write_scores_file(summary.rows, out)
    if by_system:
        write_scores_file(system_scores(dataset, summary.scores, study), by_system)
    return summary, out

"""What `metaeval score` prints."""

import sys
from collections.abc import Sequence
from pathlib import Path

from metaeval.cli.terminal import show, show_notes, wrapped
from metaeval.metrics.scores import Scores
from metaeval.render.terminal import plain_frame
from metaeval.study.results.csv_files import write_table
from metaeval.study.score_summary import ScoreSummary


def show_scores(summary: ScoreSummary, saved: Path | None) -> None:
    """Rows that were not saved go to standard output, and then all else to standard error."""
    if saved is None:
        write_table(summary.rows, sys.stdout)
    show_notes(summary.notes)
    parts = [plain_frame(table) for table in summary.groups]
    for labels in summary.labels:
        whose = f" of {labels.system}" if labels.system else ""
        parts += [
            f"Confusion matrix{whose}, a column per prediction:\n{plain_frame(labels.confusion)}",
            plain_frame(labels.classes),
            *(wrapped(f"Note: {note}") for note in labels.notes),
        ]
    parts.append(_legend(summary.scores))
    if saved:
        parts.append(f"Scores per row: {saved}")
    show("\n" + "\n\n".join(parts), err=saved is None)


def _legend(scores: Sequence[Scores]) -> str:
    lines = []
    for each in scores:
        how = "mean of the rows" if each.counts is None else "corpus score"
        direction = "" if each.higher_is_better else ", lower is better"
        lines.append(f"{each.metric.signature if each.metric else each.label}: {how}{direction}")
    return "\n".join(lines)

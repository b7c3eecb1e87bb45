"""`metaeval score`: scores by row, by system and by slice. It needs no ratings and no report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints, ratio
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding
from metaeval.metrics.labels.classification import LabelMetric
from metaeval.metrics.labels.summary import LabelSummary, label_summary
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import Progress
from metaeval.scoring.batches import to_batch
from metaeval.scoring.score import run_scorers, score_notes
from metaeval.scoring.scorers import Selection
from metaeval.stats.intervals import expanded_tails, percentile
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Block, Design, Plan, map_blocks
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.csv_files import (
    check_scores_file,
    check_system_scores_file,
    scores_table,
    write_scores_file,
)
from metaeval.study.saved import resolve_study


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    """groups: the scores of each system, and then a table for each column that slices them."""

    scores: Sequence[Scores]
    rows: pd.DataFrame
    groups: Sequence[pd.DataFrame]
    labels: Sequence[LabelSummary]
    notes: tuple[Finding, ...]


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
    selection = resolve_study(dataset, study)
    summary = _summarise(selection, study, progress)
    if out:
        write_scores_file(summary.rows, out)
    if by_system:
        write_scores_file(system_scores(selection.dataset, summary.scores, study), by_system)
    return summary, out


def _summarise(selection: Selection, study: Study, progress: Progress) -> ScoreSummary:
    dataset = selection.dataset
    systems = _systems(dataset)
    by = study.by or [name for name in ["answer_type"] if name in dataset.extra]
    groupings = [systems, *(systems.assign(**{name: dataset.labels(name)}) for name in by)]
    scores = list(as_columns(run_scorers(dataset, selection.scorers, study, progress)[0]))
    labels = []
    if any(isinstance(each.metric, LabelMetric) for each in scores):
        names = list(systems["system"]) if dataset.has("system") else None
        labels = label_summary(to_batch(dataset), names)
    groups = [_group_scores(scores, grouping) for grouping in groupings]
    notes = (*dataset.notes, *score_notes(scores))
    return ScoreSummary(scores, scores_table(dataset, scores), groups, labels, notes)


def _group_scores(scores: Sequence[Scores], groups: pd.DataFrame) -> pd.DataFrame:
    """Return a row per group and a column per metric, indexed by the group and its size.

    groups: a row per candidate, with the columns that define a group.
    A metric with a corpus form is scored on the group's summed counts; any other, by its mean.
    """
    grouped = groups.groupby(list(groups.columns), sort=False)
    codes = np.asarray(grouped.ngroup(), dtype=np.int64)
    columns = {each.label: _from_totals(each, _totals(each, codes)) for each in scores}
    index = pd.MultiIndex.from_frame(grouped.size().reset_index(name="candidates"))
    return pd.DataFrame(columns, index=index)


def system_scores(dataset: Dataset, scores: Sequence[Scores], study: Study) -> pd.DataFrame:
    """A row for each system and metric: its score, and a bootstrap interval over items."""
    systems, names = pd.factorize(_systems(dataset)["system"])
    items = pd.factorize(dataset.candidates["item"])[0]
    design = Design(Sample(np.empty((0, len(items))), np.zeros(len(items)), items), "items")
    cells, cell_of = np.unique(np.stack([systems, items]), axis=1, return_inverse=True)
    by_system = [np.flatnonzero(cells[0] == system) for system in range(len(names))]
    totals = [np.nan_to_num(_totals(each, cell_of.ravel())) for each in scores]

    def drawn(block: Block) -> Floats:
        weights = design.draw(study.seed, block)["items"]
        return np.array(
            [
                _from_totals(each, own_weights @ table[own])
                for own in by_system
                for own_weights in [weights[cells[1, own]].T.astype(float)]
                for each, table in zip(scores, totals, strict=True)
            ]
        )

    index = pd.MultiIndex.from_product([names, [each.label for each in scores]])
    blocks = map_blocks(drawn, Plan(study.draws, study.seed), len(items))
    draws = np.hstack([np.empty((len(index), 0)), *blocks])
    scored = [table[own].any(axis=1).sum() for own in by_system for table in totals]
    low, high = percentile(draws, expanded_tails(np.array(scored), study.confidence))
    # Draws that all agree do not show that another set of items would.
    low, high = np.where(np.isclose(low, high, rtol=1e-12, atol=0), np.nan, [low, high])
    values = _group_scores(scores, _systems(dataset)).to_numpy().ravel()
    table = pd.DataFrame({"score": values, "low": low, "high": high}, index=index)
    return table.reset_index(names=["system", "metric"])


def _systems(dataset: Dataset) -> pd.DataFrame:
    return dataset.candidates.reindex(columns=["system"], fill_value="all")


def _totals(scores: Scores, groups: Ints) -> Floats:
    """Shape (groups, k): the summed counts or, without a corpus form, the sum and the number."""
    counts = scores.counts
    if counts is None:
        counts = np.column_stack([scores.values, ~np.isnan(scores.values)])
    return pd.DataFrame(counts).groupby(groups).sum(min_count=1).to_numpy()


def _from_totals(scores: Scores, totals: Floats) -> Floats:
    if scores.metric and scores.counts is not None:
        return scores.metric.corpus_score(totals)
    return ratio(totals[:, 0], totals[:, 1])

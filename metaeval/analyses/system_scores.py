"""Each system's score, on the items that all systems have scored.

A metric often fails on a system's worst outputs, so a mean over whatever rows are left can put the
worse system first. An item counts only where every system has a score for each of its outputs.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from metaeval.analyses.options import BootstrapOptions
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, mark_each, notice
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, in_prose, some
from metaeval.stats.intervals import expanded_tails, percentile
from metaeval.stats.sample import Sample, Sampling
from metaeval.stats.weights import Block, Design, Plan, map_blocks


def group_scores(
    dataset: Dataset, scores: Sequence[Scores], by: str = "", *, own_rows: bool = False
) -> pd.DataFrame:
    """A row for each system, or each system and slice, indexed by that and its size.

    Each metric has a column, and after it an `n` unless it rests on every row.
    """
    groups = _systems(dataset).to_frame()
    if by:
        groups[by] = dataset.labels(by)
    grouped = groups.groupby(list(groups.columns), sort=False)
    codes = np.asarray(grouped.ngroup(), dtype=np.int64)
    columns: list[pd.Series[float]] = []
    for each in scores:
        rows = scored_rows(each) if own_rows else _compared(dataset, each, by)
        columns.append(pd.Series(from_totals(each, _totals(each, codes, rows)), name=each.label))
        if not rows.all():
            columns.append(pd.Series(_sizes(codes, rows), name="n"))
    index = pd.MultiIndex.from_frame(grouped.size().reset_index(name="candidates"))
    return pd.concat(columns, axis=1).set_axis(index)


def system_scores(
    dataset: Dataset, scores: Sequence[Scores], options: BootstrapOptions
) -> pd.DataFrame:
    """A row for each system and metric: its score, and a bootstrap interval."""
    systems, names = pd.factorize(_systems(dataset))
    tables = []
    for each in scores:
        compared, scored = _compared(dataset, each), scored_rows(each)
        low, high = _interval(dataset, each, systems, compared, options)
        columns = {
            "system": names,
            "metric": each.label,
            "score": from_totals(each, _totals(each, systems, compared)),
            "low": low,
            "high": high,
            "n": _sizes(systems, compared),
            "own_score": from_totals(each, _totals(each, systems, scored)),
            "own_n": _sizes(systems, scored),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def on_unlike_rows(dataset: Dataset, scores: Sequence[Scores]) -> list[Scores]:
    """Those that scored rows which the comparison of systems leaves out."""
    return [each for each in scores if (scored_rows(each) != _compared(dataset, each)).any()]


def notes_on_rows(dataset: Dataset, scores: Sequence[Scores]) -> Iterator[Finding]:
    """Where a system's score leaves out rows that were scored."""
    systems, names = pd.factorize(_systems(dataset))
    labels_by_text: dict[str, list[str]] = {}
    for each in on_unlike_rows(dataset, scores):
        compared, scored = _compared(dataset, each), scored_rows(each)
        sizes = sorted(zip(_sizes(systems, scored), mark_each(names, "system"), strict=True))
        shared = dataset.candidates["item"][compared].nunique()
        text = (
            f"The systems have scores on different rows ({some(f'{s}: {n:,}' for n, s in sizes)}). "
        )
        if shared:
            text += f"Each is scored on the {counted(shared, 'item')} that all of them have."
        else:
            text += (
                "No item has a score for all of them, so they are not compared. Choose systems "
                "with --where system=NAME, or name the items' column with --item."
            )
        labels_by_text.setdefault(text, []).append(each.label)
    for text, labels in labels_by_text.items():
        yield notice("unlike_rows", f"{in_prose(labels)}: {text}")


def scored_rows(scores: Scores) -> Bools:
    """A row without a score of its own may still add to a corpus score."""
    values = scores.values[:, None] if scores.counts is None else scores.counts
    return np.asarray(~np.isnan(values).all(axis=1))


def _compared(dataset: Dataset, scores: Scores, by: str = "") -> Bools:
    """The rows on which systems are compared. One that has no score in a slice takes no part."""
    scored = scored_rows(scores)
    if not dataset.has("system"):
        return scored
    if dataset.reading.layout.items_from == "row" and scored.all():
        return scored  # Nothing says what the items are, and nothing is missing.
    rows = dataset.candidates[["item", "system"]].assign(
        slice=dataset.labels(by) if by else "", scored=scored
    )
    rows = rows[rows.groupby(["slice", "system"])["scored"].transform("any")]
    by_item = rows.groupby(["slice", "item"])
    systems = rows.groupby("slice")["system"].transform("nunique")
    has_all = by_item["system"].transform("nunique") == systems
    is_whole = has_all & by_item["scored"].transform("all")
    is_shared = (is_whole | (systems == 1)).reindex(dataset.candidates.index, fill_value=False)
    return np.asarray(scored & is_shared.to_numpy(bool))


def _interval(
    dataset: Dataset, scores: Scores, systems: Ints, rows: Bools, options: BootstrapOptions
) -> tuple[Floats, Floats]:
    """Each system's ends. Only the documents, or else items, of these rows are drawn."""
    size = systems.max() + 1
    if not rows.any():
        return np.full(size, np.nan), np.full(size, np.nan)
    units = pd.factorize(dataset.candidates[dataset.unit][rows])[0]
    design = Design(Sample(np.empty((0, len(units))), np.zeros(len(units)), units), "items")
    cells, cell_of = np.unique(np.stack([systems[rows], units]), axis=1, return_inverse=True)
    by_system = [np.flatnonzero(cells[0] == system) for system in range(size)]
    totals = np.nan_to_num(_totals(scores.take(np.flatnonzero(rows)), cell_of.ravel(), rows[rows]))

    def drawn(block: Block) -> Floats:
        weights = design.draw(options.seed, block)["items"]
        sums = (weights[cells[1, own]].T.astype(float) @ totals[own] for own in by_system)
        return np.array([from_totals(scores, each) for each in sums])

    blocks = map_blocks(drawn, Plan(options.draws, options.seed), len(units))
    draws = np.hstack([np.empty((size, 0)), *blocks])
    sizes = np.array(list(map(len, by_system)))
    if dataset.has("document"):
        own = (units[systems[rows] == system] for system in range(size))
        sizes = np.array([Sampling(each).effective_clusters(each) for each in own])
    low, high = percentile(draws, expanded_tails(sizes, options.confidence))
    # Draws that all agree do not show that another set of items would.
    is_known = (sizes > 0) & ~np.isclose(low, high, rtol=1e-12, atol=0)
    return np.where(is_known, low, np.nan), np.where(is_known, high, np.nan)


def _systems(dataset: Dataset) -> "pd.Series[str]":
    return dataset.candidates.reindex(columns=["system"], fill_value="all")["system"]


def _sizes(groups: Ints, rows: Bools) -> Ints:
    return np.bincount(groups[rows], minlength=groups.max() + 1)


def row_counts(scores: Scores) -> Floats:
    """Shape (rows, k): the counts or, without a corpus form, the score and a 1."""
    if scores.counts is None:
        return np.column_stack([scores.values, np.ones(len(scores.values))])
    return scores.counts


def _totals(scores: Scores, groups: Ints, rows: Bools) -> Floats:
    """Shape (groups, k)."""
    kept = pd.DataFrame(np.where(rows[:, None], row_counts(scores), np.nan))
    return kept.groupby(groups).sum(min_count=1).to_numpy()


def from_totals(scores: Scores, totals: Floats) -> Floats:
    if scores.metric and scores.counts is not None:
        return scores.metric.corpus_score(totals)
    return ratio(totals[:, 0], totals[:, 1])

"""The systems: the rows that score them, and the table of their scores and ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import Aligned, keep_rated, label_codes, score_sign
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import Pool
from metaeval.analyses.ratings import Rated, pool_ratings, rating_sign
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.bradley_terry import connected_groups
from metaeval.stats.levels import SystemLevel
from metaeval.stats.sample import Corpus, Sample, Votes, finite_rows
from metaeval.stats.ties import snap_ties


@dataclass(frozen=True, eq=False)
class SystemRows:
    """The rated candidates, each once, from which every metric can score a system.

    There may be more of them, and more metrics, than in `Aligned`: a corpus score needs a row's
    counts, and not a score for that row.

    unlinked: the systems that no chain of votes links to the largest group. The sample has
        their rows, but none of their votes.
    """

    scores: Sequence[Scores]
    candidates: Ints
    sample: Sample
    names: tuple[str, ...]
    pool: Pool
    unlinked: tuple[str, ...] = ()


def system_rows(
    dataset: Dataset, scores: Sequence[Scores], aligned: Aligned, pool: Pool
) -> SystemRows:
    # A candidate with many ratings is still one output of its system.
    pool = "mean" if pool == "each" else pool
    rated = pool_ratings(dataset, aligned.dimension, pool)
    usable, evaluated = np.ones(len(dataset), dtype=bool), []
    for each in scores:
        # A metric casts its votes by its scores of single candidates.
        counts = each.values[:, None] if each.counts is None or rated.votes else each.counts
        defined = finite_rows(counts)
        if defined[rated.candidates].any():
            usable &= defined
            evaluated.append(each)
    rated = keep_rated(rated, usable)
    rows = rated.candidates
    systems, names = label_codes(dataset, "system", rows)
    matrix = np.array([each.values[rows] * score_sign(each) for each in evaluated])
    corpora = {at: corpus for at, each in enumerate(evaluated) if (corpus := _corpus(each, rows))}
    items = label_codes(dataset, "item", rows)[0]
    votes, unlinked = _linked_votes(rated, systems)
    sample = Sample(
        matrix.reshape(len(evaluated), len(rows)), rated.ratings, items, systems, corpora, votes
    )
    return SystemRows(evaluated, rows, sample, names, pool, tuple(names[at] for at in unlinked))


def _linked_votes(rated: Rated, systems: Ints) -> tuple[Votes | None, list[int]]:
    """The votes within the largest group of systems that met, and the systems outside it."""
    if rated.votes is None or not len(systems):
        return None, []
    a, b = (np.searchsorted(rated.candidates, side) for side in (rated.votes.a, rated.votes.b))
    groups = connected_groups(systems[a], systems[b], systems.max() + 1)
    linked = groups == np.bincount(groups).argmax()
    kept = linked[systems[a]]
    return Votes(a[kept], b[kept], rated.votes.values[kept]), np.flatnonzero(~linked).tolist()


def _corpus(scores: Scores, rows: Ints) -> Corpus | None:
    metric, counts = scores.metric, scores.counts
    if metric is None or counts is None:
        return None
    # Counts can be the largest arrays of a study, so they are not copied without need.
    kept = counts if len(rows) == len(counts) else counts[rows]
    return Corpus(
        np.asarray(kept, dtype=float), lambda sums: metric.corpus_score(sums) * score_sign(scores)
    )


def system_table(dataset: Dataset, aligned: Aligned, rows: SystemRows) -> list[Row]:
    """Raw scores and mean ratings, ranked as the system level takes them.

    People's figures come from all their ratings, whichever outputs a metric could not score.
    """
    if not len(rows.sample) or not rows.scores:
        return []
    sign = 1 if aligned.kind == "preference" else rating_sign(dataset, aligned.dimension)
    everything = system_rows(dataset, [], aligned, rows.pool)
    raw = everything if rows.pool == "mean" else system_rows(dataset, [], aligned, "mean")
    pooled, strengths = (figures[0] for figures in _means_and_strengths(everything.sample))
    # Adding 0 clears the minus sign that a sign flip leaves on a zero.
    people = pd.DataFrame(
        {
            "dimension": aligned.dimension,
            "system": everything.names,
            "rating": _means_and_strengths(raw.sample)[0][0] * sign + 0.0,
            "pooled_rating": pooled * sign + 0.0,
            "rating_strength": strengths,
            "rating_rank": _ranks(strengths if aligned.votes else pooled),
        }
    )
    first_rows = dataset.candidates.groupby("system")["row"].min()
    people = people.sort_values("system", key=lambda names: names.map(first_rows))
    means, strengths = (figures[1:] for figures in _means_and_strengths(rows.sample))
    assert rows.sample.systems is not None
    sizes, table = np.bincount(rows.sample.systems), []
    for at, each in enumerate(rows.scores):
        ranks = _ranks(strengths[at] if aligned.votes else means[at])
        scored = {
            name: {"score": mean * score_sign(each) + 0.0, "score_strength": strength}
            | {"score_rank": rank, "n": size}
            for name, mean, strength, rank, size in zip(
                rows.names, means[at], strengths[at], ranks, sizes, strict=True
            )
        }
        table += [
            {"metric": each.label, "n": 0, **row, **scored.get(row["system"], {})}
            for row in people.to_dict("records")
        ]
    return table


def _means_and_strengths(sample: Sample) -> tuple[Floats, Floats]:
    """Each of shape (1 + metrics, systems), with people first. Only votes give strengths."""

    def figures(votes: Votes | None) -> Floats:
        level = SystemLevel(replace(sample, votes=votes), {}, None)
        return np.vstack([level.ratings, level.scores])

    means = figures(None)
    return means, figures(sample.votes) if sample.votes else np.full_like(means, np.nan)


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.Series(snap_ties(values)).rank(method="min", ascending=False), float)

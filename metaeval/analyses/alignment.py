"""Set each dimension's ratings beside the scores: the same rows for all, and higher is better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.ratings import PooledRatings, pool_ratings, win_shares
from metaeval.analyses.strata import design_weights
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, mark, method, notice
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.prose import counted
from metaeval.stats.sample import Sample, Sampling, Votes, compact_codes, snap_ties


@dataclass(frozen=True, eq=False)
class Aligned:
    """The n rows that have a rating and a score from every usable metric.

    kind: `binary` where every rating is one of two values. For `preference`, a row is a
        candidate that was voted on, and its rating is the share of votes that it won.
    metrics: the labels of the metrics, in the order of `scores`.
    candidates: (n,) positions in `Dataset.candidates`. They repeat under `pool=each`.
    scores: (metrics, n).
    ratings: (n,), pooled over raters.
    items, systems: (n,) codes from 0 without gaps. `systems` is None where the data has none.
    accepted: for `binary`, (n,): 1 where most raters accept, 0 where most reject, else NaN.
    votes: for `preference`, the votes between these rows.
    """

    dimension: str
    kind: Literal["scale", "binary", "preference"]
    metrics: tuple[str, ...]
    candidates: Ints
    scores: Floats
    ratings: Floats
    items: Ints
    systems: Ints | None
    system_names: tuple[str, ...]
    notes: tuple[Finding, ...] = ()
    accepted: Floats | None = None
    votes: Votes | None = None
    sampling: Sampling = field(default_factory=Sampling)

    @property
    def sample(self) -> Sample:
        return Sample(self.scores, self.ratings, self.items, self.systems, sampling=self.sampling)

    @property
    def clusters(self) -> Ints:
        return self.sampling.clusters(self.items)


def align(dataset: Dataset, scores: Sequence[Scores], options: AgreementOptions) -> list[Aligned]:
    """Return one `Aligned` for each dimension, in which tied values are exactly equal."""
    return [
        align_dimension(dataset, on_dimension(scores, dimension), dimension, options)
        for dimension in dataset.dimensions
    ]


def score_sign(scores: Scores) -> float:
    return 1.0 if scores.higher_is_better else -1.0


def signed_scores(scores: Scores, candidates: Ints) -> Floats:
    """Higher is better. What metaeval computed ties to 12 digits, and nothing else does."""
    values = scores.values[candidates] * score_sign(scores)
    is_mean_of_runs = scores.replies is not None and scores.replies.runs[0].size > 1
    is_computed = is_mean_of_runs or (scores.metric is not None and scores.metric.is_built_in)
    return snap_ties(values) if is_computed else values


def label_codes(dataset: Dataset, role: str, candidates: Ints) -> tuple[Ints, tuple[str, ...]]:
    """Number the items or systems of these candidates, in the order of the input."""
    codes, names = pd.factorize(dataset.candidates[role])
    kept = codes.astype(np.int64)[candidates]
    return compact_codes(kept), tuple(names[np.flatnonzero(np.bincount(kept))].tolist())


def sampling_of(dataset: Dataset, dimension: str, candidates: Ints) -> Sampling:
    """The documents and design weights of these rated candidates."""
    documents = label_codes(dataset, "document", candidates)[0] if dataset.has("document") else None
    weights = design_weights(dataset, dimension)
    return Sampling(documents, None if weights is None else weights[candidates])


def keep_rated(rated: PooledRatings, usable: Bools) -> PooledRatings:
    """Keep the rows, and the votes, whose candidates are `usable` (candidates,)."""
    if rated.votes is not None:
        votes = rated.votes
        kept = usable[votes.a] & usable[votes.b]
        return win_shares(Votes(votes.a[kept], votes.b[kept], votes.values[kept]))
    kept = usable[rated.candidates]
    accepted = None if rated.accepted is None else rated.accepted[kept]
    return PooledRatings(rated.kind, rated.candidates[kept], rated.ratings[kept], accepted)


def align_dimension(
    dataset: Dataset, scores: Sequence[Scores], dimension: str, options: AgreementOptions
) -> Aligned:
    rated = pool_ratings(dataset, dimension, options.pool)
    has_rating = np.bincount(rated.candidates, minlength=len(dataset)) > 0
    usable = [each for each in scores if np.isfinite(each.values[has_rating]).any()]
    scored = np.ones(len(dataset), dtype=bool)
    for each in usable:
        scored &= np.isfinite(each.values)
    kept = keep_rated(rated, scored)
    rows = kept.candidates
    matrix = np.empty((len(usable), len(rows)))
    for at, each in enumerate(usable):
        matrix[at] = signed_scores(each, rows)
    systems, names = label_codes(dataset, "system", rows) if dataset.has("system") else (None, ())
    votes = kept.votes
    if votes is not None:
        votes = Votes(np.searchsorted(rows, votes.a), np.searchsorted(rows, votes.b), votes.values)
    notes = list(rated.notes)
    if unrated := int((~has_rating).sum()):
        text = (
            f"In {mark(dimension, 'dimension')}, no rating was given to {unrated:,} of "
            f"{counted(len(dataset), 'output')}. Only rated outputs are used."
        )
        notes.append(notice("unrated_candidates", text))
    if votes is not None and (ties := int((votes.values == 0).sum())):
        notes.append(_tied_votes(dimension, ties, len(votes.values)))
    return Aligned(
        dimension=dimension,
        kind=rated.kind,
        metrics=tuple(each.label for each in usable),
        candidates=rows,
        scores=matrix,
        ratings=kept.ratings,
        items=label_codes(dataset, "item", rows)[0],
        systems=systems,
        system_names=names,
        notes=tuple(notes),
        accepted=kept.accepted,
        votes=votes,
        sampling=sampling_of(dataset, dimension, rows),
    )


def notes_on_signs(dataset: Dataset, scores: Sequence[Scores], dimension: str) -> Iterator[Finding]:
    effect = "so the sign was flipped: a positive correlation means agreement with the raters."
    if flipped := [each.label for each in scores if not each.higher_is_better]:
        yield method("scores_flipped", f"Lower is better for {', '.join(flipped)}, {effect}")
    if dimension in dataset.lower_is_better:
        name = mark(dimension, "dimension")
        yield method("ratings_flipped", f"Lower is better for the ratings of {name}, {effect}")


def _tied_votes(dimension: str, ties: int, votes: int) -> Finding:
    return notice(
        "tied_votes",
        f"In {mark(dimension, 'dimension')}, raters called a tie in {ties:,} of "
        f"{counted(votes, 'vote')}. pairwise_accuracy leaves those out, and calibrated_accuracy "
        "asks the metric to call them too.",
    )

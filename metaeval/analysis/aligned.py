"""One dimension's ratings beside every metric's scores, all turned so that higher is better."""

from dataclasses import dataclass
from typing import Literal

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import Sample, Votes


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
    notes: tuple[str, ...] = ()
    accepted: Floats | None = None
    votes: Votes | None = None

    @property
    def sample(self) -> Sample:
        return Sample(self.scores, self.ratings, self.items, self.systems)

"""One dimension as the diagnosis sees it: a line per candidate, with its raters split in two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaeval.analysis.aligned import Aligned
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.text.tokenizers import Tokenizer
from metaeval.text.tokens import encode

MOST_ROWS = 100_000
# With fewer items, errors that are clustered by item are too unsteady to test with.
FEWEST_ITEMS = 20
_FEWEST_SAMPLED_ITEMS = 200


@dataclass(frozen=True, eq=False)
class Rated:
    """The n distinct candidates of `aligned`, which on large data is a sample of the items.

    lines: (rows of `aligned`,) each row's line here. They differ only under `pool=each`.
    candidates, ratings, items, systems: (n,). scores: (metrics, n). All as in `Aligned`.
    halves: (2, n) mean ratings by two disjoint halves of a candidate's raters, turned so that
        higher is better. NaN where it has one rating. Their noise is independent.
    spread: (n,) the standard deviation of a candidate's ratings, NaN where it has one.
    words: (n,) candidate lengths, or None where the data has no text.
    contenders: the positions of the metrics that could be recommended: all but the baseline.
    """

    aligned: Aligned
    lines: Ints
    candidates: Ints
    scores: Floats
    ratings: Floats
    items: Ints
    systems: Ints | None
    halves: Floats
    spread: Floats
    words: Floats | None
    contenders: tuple[int, ...]
    sampled: bool

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def dimension(self) -> str:
        return self.aligned.dimension

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.aligned.metrics

    @cached_property
    def score_percentiles(self) -> Floats:
        """Shape (metrics, n). Ranks are used because scores such as BLEU's are very skewed."""
        return np.array([percentiles(values) for values in self.scores]).reshape(self.scores.shape)

    @cached_property
    def noise_is_measured(self) -> bool:
        """Whether most candidates were rated more than once."""
        return bool(np.isfinite(self.spread).mean() >= 0.5)

    @property
    def shares_items(self) -> bool:
        """Whether most candidates have a rival on their own item."""
        return bool((np.bincount(self.items)[self.items] > 1).mean() >= 0.5)


def is_baseline(scores: Scores) -> bool:
    return getattr(scores.metric, "name", scores.label) == "length"


def to_rated(dataset: Dataset, scores: Sequence[Scores], aligned: Aligned, seed: int) -> Rated:
    generator = np.random.default_rng(seed)
    sample = _sample_items(aligned, generator)
    candidates, first, lines = np.unique(sample.candidates, return_index=True, return_inverse=True)
    halves, spread = _split_raters(dataset, sample.dimension, candidates, generator)
    baselines = {s.label for s in scores if is_baseline(s)}
    return Rated(
        aligned=sample,
        lines=lines,
        candidates=candidates,
        scores=sample.scores[:, first],
        ratings=means_by(lines, sample.ratings),
        items=sample.items[first],
        systems=None if sample.systems is None else sample.systems[first],
        halves=halves,
        spread=spread,
        words=_count_words(dataset, candidates),
        contenders=tuple(m for m, label in enumerate(sample.metrics) if label not in baselines),
        sampled=sample is not aligned,
    )


def percentiles(values: Floats) -> Floats:
    """Midranks on a scale of 0 to 100."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (100 * (np.cumsum(counts) - counts / 2) / len(values))[codes]


def means_by(groups: Ints, values: Floats) -> Floats:
    """The mean of each group, NaN for a code that does not occur."""
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values) / np.bincount(groups)


def centre_within(groups: Ints, values: Floats) -> Floats:
    """Subtract each group's mean from every line of `values`, shape (k, n)."""
    return np.array([line - means_by(groups, line)[groups] for line in values])


def _sample_items(aligned: Aligned, generator: np.random.Generator) -> Aligned:
    if len(aligned.items) <= MOST_ROWS:
        return aligned
    total = int(aligned.items.max()) + 1
    wanted = max(total * MOST_ROWS // len(aligned.items), _FEWEST_SAMPLED_ITEMS)
    if wanted >= total:
        return aligned
    kept = (generator.permutation(total) < wanted)[aligned.items]
    systems, names = None, aligned.system_names
    if aligned.systems is not None:
        present, systems = np.unique(aligned.systems[kept], return_inverse=True)
        names = tuple(names[code] for code in present)
    return replace(
        aligned,
        candidates=aligned.candidates[kept],
        scores=aligned.scores[:, kept],
        ratings=aligned.ratings[kept],
        items=np.unique(aligned.items[kept], return_inverse=True)[1],
        systems=systems,
        system_names=names,
    )


def _split_raters(
    dataset: Dataset, dimension: str, candidates: Ints, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """Deal each candidate's ratings in turn to two halves. Also return their spread."""
    size = len(candidates)
    line_of = np.full(len(dataset), -1)
    line_of[candidates] = np.arange(size)
    lines = line_of[dataset.ratings["candidate"].to_numpy(dtype=np.int64)]
    wanted = (lines >= 0) & (dataset.ratings["dimension"] == dimension).to_numpy(dtype=bool)
    given, lines = dataset.ratings[wanted], lines[wanted]
    values = given["value"].to_numpy(dtype=float)
    if dimension in dataset.lower_is_better:
        values = -values
    # A named rater keeps to one half, so that harshness is no noise between that rater's
    # candidates. Unnamed ratings are shuffled, since files may store them sorted.
    raters = pd.factorize(given["rater"], sort=True)[0]
    order = np.lexsort((generator.random(len(lines)), raters, lines))
    lines, values = lines[order], values[order]
    counts = np.bincount(lines, minlength=size)
    half = (np.arange(len(lines)) - (np.cumsum(counts) - counts)[lines]) % 2
    cells = half * size + lines
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = np.bincount(cells, values, 2 * size) / np.bincount(cells, minlength=2 * size)
        deviations = values - (np.bincount(lines, values, size) / counts)[lines]
        spread = np.sqrt(np.bincount(lines, deviations**2, size) / (counts - 1))
    several = counts > 1
    return np.where(several, halves.reshape(2, size), np.nan), np.where(several, spread, np.nan)


def _count_words(dataset: Dataset, candidates: Ints) -> Floats | None:
    if not dataset.has("candidate"):
        return None
    codes, texts = pd.factorize(dataset.candidates["candidate"].iloc[candidates])
    lengths: Ints = encode(texts.tolist(), Tokenizer("alphanumeric")).lengths
    return lengths[codes].astype(float)

"""One dimension as the diagnosis sees it: each output once, with its raters split in two."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.estimation import plan_estimations
from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.ratings import Given, given_ratings, group_means, rating_sign
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.sample import code_count, without_gaps
from metaeval.stats.ties import snap_ties
from metaeval.text.tokenizers import Tokenizer
from metaeval.text.tokens import encode

MOST_DRAWS = 128
MOST_ROWS = 100_000
# With fewer items, errors that are clustered by item are too unsteady to test with.
FEWEST_ITEMS = 20
_FEWEST_SAMPLED_ITEMS = 200


@dataclass(frozen=True, eq=False)
class DiagnosisSample:
    """The n distinct candidates of `aligned`, which on large data is a sample of the items.

    outputs: (rows of `aligned`,) each row's position here. They differ only under `pool=each`.
    candidates, ratings, items, systems: (n,). scores: (metrics, n). All as in `Aligned`.
    halves: (2, n) the mean percentile of the ratings by two disjoint halves of a candidate's
        raters, whose noise is independent. NaN where it has one rating.
    named_raters: whether the raters have ids.
    spread: (n,) the standard deviation of a candidate's ratings, NaN where it has one.
    words: (n,) candidate lengths, or None where the data has no text.
    contenders: the positions of the metrics that could be recommended: all but the baseline.
    unscored: by system, the share of its rated outputs that were left out for a missing score.
    """

    aligned: Aligned
    outputs: Ints
    candidates: Ints
    scores: Floats
    ratings: Floats
    items: Ints
    systems: Ints | None
    halves: Floats
    named_raters: bool
    spread: Floats
    words: Floats | None
    contenders: tuple[int, ...]
    unscored: Mapping[str, float]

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
    def rating_percentiles(self) -> Floats:
        """Shape (n,). Error counts are skewed too, and no straight line would fit them."""
        return percentiles(self.ratings)

    @cached_property
    def noise_is_measured(self) -> bool:
        """Whether most candidates were rated more than once."""
        return bool(np.isfinite(self.spread).mean() >= 0.5)

    @property
    def shares_items(self) -> bool:
        """Whether most candidates have a rival on their own item."""
        return bool((np.bincount(self.items)[self.items] > 1).mean() >= 0.5)


def draw_sample(
    dataset: Dataset, aligned: Aligned, baselines: Collection[str], seed: int
) -> DiagnosisSample:
    generator = np.random.default_rng(seed)
    given = given_ratings(dataset, aligned.dimension)
    unscored = _unscored_shares(dataset, aligned, given.candidates)
    aligned = _sample_items(aligned, generator)
    candidates, first, outputs = np.unique(
        aligned.candidates, return_index=True, return_inverse=True
    )
    halves, spread = _split_raters(given, len(dataset), candidates, generator)
    return DiagnosisSample(
        aligned=aligned,
        outputs=outputs,
        candidates=candidates,
        scores=aligned.scores[:, first],
        ratings=snap_ties(group_means(aligned.ratings, outputs)),
        items=aligned.items[first],
        systems=None if aligned.systems is None else aligned.systems[first],
        halves=halves,
        named_raters=given.raters is not None,
        spread=spread,
        words=_count_words(dataset, candidates),
        contenders=tuple(m for m, label in enumerate(aligned.metrics) if label not in baselines),
        unscored=unscored,
    )


def shown_sign(dataset: Dataset, sample: DiagnosisSample) -> float:
    """The sign that puts ratings back on their own scale. A share of votes needs none."""
    return 1.0 if sample.aligned.votes else rating_sign(dataset, sample.dimension)


def percentiles(values: Floats) -> Floats:
    """Midranks on a scale of 0 to 100."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (100 * (np.cumsum(counts) - counts / 2) / len(values))[codes]


def centre_within(groups: Ints, values: Floats) -> Floats:
    """Subtract each group's mean from every row of `values`, shape (k, n)."""
    return np.array([row - group_means(row, groups)[groups] for row in values])


def take_rows(aligned: Aligned, kept: Bools) -> Aligned:
    """The rows that are `kept`, and the votes between them."""
    systems, names, votes = aligned.systems, aligned.system_names, aligned.votes
    if systems is not None:
        names = tuple(names[code] for code in np.flatnonzero(np.bincount(systems[kept])))
        systems = without_gaps(systems[kept])
    return replace(
        aligned,
        candidates=aligned.candidates[kept],
        scores=aligned.scores[:, kept],
        ratings=aligned.ratings[kept],
        items=without_gaps(aligned.items[kept]),
        systems=systems,
        system_names=names,
        accepted=None if aligned.accepted is None else aligned.accepted[kept],
        votes=votes and votes.among(kept),
    )


def measure(
    aligned: Aligned,
    level: Level,
    coefficient: Coefficient,
    options: AgreementOptions,
    *,
    intervals: bool = True,
) -> Estimates | None:
    """One coefficient below the system level, with items resampled. None on too few rows."""
    draws = min(options.draws, MOST_DRAWS) if intervals else 0
    quick = options.model_copy(update={"draws": draws, "resample": "items"})
    (estimation,) = plan_estimations(aligned, None, [(level, coefficient)], quick)
    return estimation.run(options.tau_threshold, lambda draws: None).get(coefficient)


def _unscored_shares(dataset: Dataset, aligned: Aligned, rated: Ints) -> dict[str, float]:
    if aligned.systems is None:
        return {}
    rated = np.unique(rated)
    systems, names = label_codes(dataset, "system", rated)
    shares = group_means(np.where(np.isin(rated, aligned.candidates), 0.0, 1.0), systems)
    return dict(zip(names, shares.tolist(), strict=True))


def _sample_items(aligned: Aligned, generator: np.random.Generator) -> Aligned:
    if len(aligned.items) <= MOST_ROWS:
        return aligned
    total = code_count(aligned.items)
    wanted = max(total * MOST_ROWS // len(aligned.items), _FEWEST_SAMPLED_ITEMS)
    if wanted >= total:
        return aligned
    return take_rows(aligned, (generator.permutation(total) < wanted)[aligned.items])


def _split_raters(
    given: Given, total: int, candidates: Ints, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """Deal each candidate's ratings in turn to two halves. Also return their spread."""
    size = len(candidates)
    output_of = np.full(total, -1)
    output_of[candidates] = np.arange(size)
    wanted = output_of[given.candidates] >= 0
    outputs, values = output_of[given.candidates[wanted]], given.values[wanted]
    # A named rater keeps to one half, so that harshness is no noise between that rater's
    # candidates. Unnamed ratings are shuffled, since files may store them sorted.
    raters = np.zeros_like(outputs) if given.raters is None else given.raters[wanted]
    order = np.lexsort((generator.random(len(outputs)), raters, outputs))
    outputs, values = outputs[order], values[order]
    counts = np.bincount(outputs, minlength=size)
    half = (np.arange(len(outputs)) - (np.cumsum(counts) - counts)[outputs]) % 2
    cells = half * size + outputs
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = np.bincount(cells, percentiles(values), 2 * size) / np.bincount(
            cells, minlength=2 * size
        )
        deviations = values - (np.bincount(outputs, values, size) / counts)[outputs]
        spread = np.sqrt(np.bincount(outputs, deviations**2, size) / (counts - 1))
    several = counts > 1
    return np.where(several, halves.reshape(2, size), np.nan), np.where(several, spread, np.nan)


def _count_words(dataset: Dataset, candidates: Ints) -> Floats | None:
    if not dataset.has("candidate"):
        return None
    codes, texts = pd.factorize(dataset.candidates["candidate"].iloc[candidates])
    lengths: Ints = encode(texts.tolist(), Tokenizer("alphanumeric")).lengths
    return lengths[codes].astype(float)

"""One dimension as the diagnosis sees it: each output once, with its raters split in two."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS
from metaeval.analyses.agreement.estimation import plan_estimations, plan_of
from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.ratings import RawRatings, combine, group_means, rating_sign, raw_ratings
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, mark, method
from metaeval.prose import counted
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.sample import Sample, Sampling, Votes, code_count, compact_codes, distinct_count
from metaeval.text.tokenizers import Tokenizer
from metaeval.text.tokens import encode

MOST_DRAWS = 128
MOST_ROWS = 100_000
MOST_VOTES = 250_000
# With fewer items, errors that are clustered by item are too unsteady to test with.
FEWEST_ITEMS = 20
_FEWEST_SAMPLED_ITEMS = 200
_MOST_PAIRS = 100_000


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
    all_items, all_votes: how many there were before any sample was taken.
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
    all_items: int
    all_votes: int = 0

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def dimension(self) -> str:
        return self.aligned.dimension

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.aligned.metrics

    @cached_property
    def sampling(self) -> Sampling:
        """For the n candidates, whatever they have been cut or repeated to."""
        known, first = np.unique(self.aligned.candidates, return_index=True)
        return self.aligned.sampling.take(first[np.searchsorted(known, self.candidates)])

    @property
    def clusters(self) -> Ints:
        return self.sampling.clusters(self.items)

    @cached_property
    def weights(self) -> Floats:
        """The design weights, with a mean of 1."""
        weights = self.sampling.weights
        return np.ones(len(self)) if weights is None else weights / weights.mean()

    @property
    def weighs_whole_items(self) -> bool:
        """Whether the outputs for an item were drawn together, as their equal weights show."""
        return bool(np.allclose(self.weights, group_means(self.weights, self.items)[self.items]))

    @cached_property
    def score_percentiles(self) -> Floats:
        """Shape (metrics, n). Ranks are used because scores such as BLEU's are very skewed."""
        places = [percentiles(values, self.sampling.weights) for values in self.scores]
        return np.array(places).reshape(self.scores.shape)

    @cached_property
    def rating_percentiles(self) -> Floats:
        """Shape (n,). Error counts are skewed too, and no straight line would fit them."""
        return percentiles(self.ratings, self.sampling.weights)

    @cached_property
    def noise_is_measured(self) -> bool:
        """Whether most candidates were rated more than once."""
        return bool(np.isfinite(self.spread).mean() >= 0.5)

    @property
    def shares_items(self) -> bool:
        """Whether most candidates have a rival on their own item."""
        return bool((np.bincount(self.items)[self.items] > 1).mean() >= 0.5)

    @property
    def notes(self) -> Iterator[Finding]:
        name = mark(self.dimension, "dimension")
        sampled, total, noun = code_count(self.items), self.all_items, "item"
        if self.aligned.votes and len(self.aligned.votes.values) < self.all_votes:
            sampled, total, noun = len(self.aligned.votes.values), self.all_votes, "vote"
        if sampled < total:
            yield method(
                "diagnosed_on_a_sample",
                f"In {name}, slices, biases, examples, gaps and other poolings use "
                f"a seeded sample of {sampled:,} of {counted(total, noun)}.",
            )
        if self.noise_is_measured and (once := int(np.isnan(self.spread).sum())):
            yield method(
                "single_ratings_untested",
                f"In {name}, the tests of slices and the corrected biases leave out "
                f"{counted(once, 'output')} with a single rating.",
            )


def draw_sample(
    dataset: Dataset,
    aligned: Aligned,
    baselines: Collection[str],
    seed: int,
    among: Ints | None = None,
) -> DiagnosisSample:
    """among: the candidates of a sample that was drawn already."""
    generator = np.random.default_rng(seed)
    given = raw_ratings(dataset, aligned.dimension)
    unscored = _unscored_shares(dataset, aligned, given.candidates)
    all_items = code_count(aligned.items)
    all_votes = len(aligned.votes.values) if aligned.votes else 0
    if among is None:
        aligned = _sample_items(aligned, generator)
    else:
        aligned = take_rows(aligned, np.isin(aligned.candidates, among))
    aligned = _sample_votes(aligned, generator)
    candidates, first, outputs = np.unique(
        aligned.candidates, return_index=True, return_inverse=True
    )
    weights = aligned.sampling.take(first).weights
    halves, spread = _split_raters(given, len(dataset), candidates, weights, generator)
    return DiagnosisSample(
        aligned=aligned,
        outputs=outputs,
        candidates=candidates,
        scores=aligned.scores[:, first],
        ratings=combine(aligned.ratings, outputs, "mean"),
        items=aligned.items[first],
        systems=None if aligned.systems is None else aligned.systems[first],
        halves=halves,
        named_raters=given.raters is not None,
        spread=spread,
        words=_count_words(dataset, candidates),
        contenders=tuple(m for m, label in enumerate(aligned.metrics) if label not in baselines),
        unscored=unscored,
        all_items=all_items,
        all_votes=all_votes,
    )


def shown_sign(dataset: Dataset, sample: DiagnosisSample) -> float:
    """The sign that puts ratings back on their own scale. A share of votes needs none."""
    return 1.0 if sample.aligned.votes else rating_sign(dataset, sample.dimension)


def percentiles(values: Floats, weights: Floats | None = None) -> Floats:
    """Midranks on a scale of 0 to 100."""
    codes = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(codes, weights)
    places: Floats = (100 * (np.cumsum(counts) - counts / 2) / counts.sum())[codes]
    return places


def units_for_test(
    items: Ints, sampling: Sampling, rows: Ints | Bools, fewest_items: int = FEWEST_ITEMS
) -> int:
    """How many independent units these rows are worth, or 0 if they are too few for a test."""
    items, sampling = items[rows], sampling.take(rows)
    if (
        distinct_count(items) < fewest_items
        or distinct_count(sampling.clusters(items)) < FEWEST_DOCUMENTS
    ):
        return 0
    return sampling.effective_clusters(items)


def rows_by_system(sample: Sample) -> list[Ints]:
    assert sample.systems is not None
    order = np.argsort(sample.systems, kind="stable")
    return np.split(order, np.cumsum(np.bincount(sample.systems))[:-1])


def units_by_system(sample: Sample, fewest_items: int = FEWEST_ITEMS) -> Ints:
    items, sampling = sample.items, sample.sampling
    return np.array(
        [units_for_test(items, sampling, own, fewest_items) for own in rows_by_system(sample)]
    )


def centre_within(groups: Ints, values: Floats, weights: Floats | None = None) -> Floats:
    """Subtract each group's mean from every row of `values`, shape (k, n)."""
    shares = 1.0 if weights is None else weights / group_means(weights, groups)[groups]
    return np.array([row - group_means(row * shares, groups)[groups] for row in values])


def take_rows(aligned: Aligned, kept: Bools) -> Aligned:
    """The rows that are `kept`, and the votes between them."""
    systems, names, votes = aligned.systems, aligned.system_names, aligned.votes
    if systems is not None:
        names = tuple(names[code] for code in np.flatnonzero(np.bincount(systems[kept])))
        systems = compact_codes(systems[kept])
    return replace(
        aligned,
        candidates=aligned.candidates[kept],
        scores=aligned.scores[:, kept],
        ratings=aligned.ratings[kept],
        items=compact_codes(aligned.items[kept]),
        systems=systems,
        system_names=names,
        accepted=None if aligned.accepted is None else aligned.accepted[kept],
        votes=votes and votes.among(kept),
        sampling=aligned.sampling.take(kept),
    )


def estimate_cell(
    aligned: Aligned,
    level: Level,
    coefficient: Coefficient,
    options: AgreementOptions,
    *,
    intervals: bool = True,
) -> Estimates | None:
    """One coefficient below the system level, with clusters resampled. None on too few rows."""
    draws = min(options.draws, MOST_DRAWS) if intervals else 0
    plan = replace(plan_of(options), draws=draws, resample="items")
    (estimation,) = plan_estimations(aligned, None, [(level, coefficient)], options, plan)
    return estimation.run(options.tau_threshold).get(coefficient)


def _unscored_shares(dataset: Dataset, aligned: Aligned, rated: Ints) -> dict[str, float]:
    if aligned.systems is None:
        return {}
    rated = np.unique(rated)
    systems, names = label_codes(dataset, "system", rated)
    shares = group_means(np.where(np.isin(rated, aligned.candidates), 0.0, 1.0), systems)
    return dict(zip(names, shares.tolist(), strict=True))


def _sample_votes(aligned: Aligned, generator: np.random.Generator) -> Aligned:
    """A long ranking implies far more votes than it has outputs. A pair keeps all of its own."""
    votes = aligned.votes
    if votes is None or len(votes.values) <= MOST_VOTES:
        return aligned
    pairs, pair, _ = votes.by_pair()
    kept = (generator.permutation(pairs.shape[1]) < pairs.shape[1] * MOST_VOTES / len(pair))[pair]
    return replace(aligned, votes=Votes(votes.a[kept], votes.b[kept], votes.values[kept]))


def _sample_items(aligned: Aligned, generator: np.random.Generator) -> Aligned:
    if len(aligned.items) <= MOST_ROWS:
        return aligned
    total = code_count(aligned.items)
    wanted = max(total * MOST_ROWS // len(aligned.items), _FEWEST_SAMPLED_ITEMS)
    if wanted >= total:
        return aligned
    return take_rows(aligned, (generator.permutation(total) < wanted)[aligned.items])


def _split_raters(
    given: RawRatings,
    total: int,
    candidates: Ints,
    weights: Floats | None,
    generator: np.random.Generator,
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
    places = percentiles(values, None if weights is None else weights[outputs])
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = np.bincount(cells, places, 2 * size) / np.bincount(cells, minlength=2 * size)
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


def sample_pairs(sample: DiagnosisSample, seed: int, *, across_items: bool) -> Ints:
    """Positions in `sample`, shape (2, pairs), the better rated first. No pair comes twice.

    These are the pairs that were voted on, or else pairs on one item, or of any two candidates.
    """
    if sample.aligned.votes is not None:
        pairs, pair, values = sample.aligned.votes.by_pair()
        margins = group_means(values, pair)
    else:
        groups = np.zeros_like(sample.items) if across_items else sample.items
        pairs = _pairs_within(groups, np.random.default_rng(seed))
        margins = sample.ratings[pairs[0]] - sample.ratings[pairs[1]]
    return np.where(margins > 0, pairs, pairs[::-1])[:, margins != 0]


def in_pairs(sample: DiagnosisSample, votes: Votes) -> DiagnosisSample:
    """The two outputs of each pair that was voted on, each rated by its share of that pair's votes.

    A share of all an output's votes would also show how strong its opponents were.
    """
    pairs, pair, values = votes.by_pair()
    step = 1 + pairs.shape[1] // _MOST_PAIRS
    rows, margins = pairs[:, ::step].T.ravel(), group_means(values, pair)[::step]
    return replace(
        sample,
        candidates=sample.candidates[rows],
        scores=sample.scores[:, rows],
        ratings=np.outer(margins, [1, -1]).ravel(),
        items=sample.items[rows],
        systems=None if sample.systems is None else sample.systems[rows],
        halves=sample.halves[:, rows],
        spread=sample.spread[rows],
        words=None if sample.words is None else sample.words[rows],
    )


def vote_noise(votes: Votes) -> Floats | None:
    """For each vote, a term with the variance of its noise. None if most pairs have one vote."""
    _, pair, values = votes.by_pair()
    counts = np.bincount(pair)[pair]
    several = counts > 1
    if several.mean() < 0.5:
        return None
    unbiased = np.sqrt(counts / np.maximum(counts - 1, 1) / several.mean())
    noise: Floats = (values - group_means(values, pair)[pair]) * unbiased
    return noise


def _pairs_within(groups: Ints, generator: np.random.Generator) -> Ints:
    order = np.argsort(groups, kind="stable")
    # Number the pairs: each output pairs with the outputs that follow it in its group.
    later = np.cumsum(np.bincount(groups))[groups[order]] - np.arange(len(order)) - 1
    ends = np.cumsum(later)
    if ends[-1] <= _MOST_PAIRS:
        numbers = np.arange(ends[-1])
    else:
        numbers = np.unique(generator.integers(ends[-1], size=_MOST_PAIRS))
    first = np.searchsorted(ends, numbers, side="right")
    return order[np.array([first, first + ends[first] - numbers])]

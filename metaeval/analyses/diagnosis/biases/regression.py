"""Does a metric reward length, or favour a system, beyond what the ratings explain?

A metric's percentile is regressed on the rating's percentile, log length and the system, within
items where items have several candidates, with errors clustered by item. Votes are
taken within the pair that was voted on.

Noise in the ratings flattens their slope, and whatever tracks true quality then takes up the
rest: a fair metric seems to favour good systems. With several raters, one half of them is the
instrument for the other (two-stage least squares), which removes that. With one rating each the
noise is unknown, so an effect must also hold if the ratings are as noisy as they could be.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import nan
from typing import Annotated, NamedTuple, Self

import numpy as np

from metaeval.analyses.diagnosis.design import HARSHEST, system_confounding
from metaeval.analyses.diagnosis.groupings import OTHER, largest_groups
from metaeval.analyses.diagnosis.sample import (
    FEWEST_ITEMS,
    DiagnosisSample,
    centre_within,
    in_pairs,
)
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    Dimension,
    Flagged,
    High,
    Low,
    MetricLabel,
    Names,
    Note,
    P,
    Size,
    TestedRow,
)
from metaeval.arrays import Bools, Floats, Ints
from metaeval.findings import Finding, method, notice
from metaeval.stats.least_squares import ClusteredRegression

# Percentile points: for a standard deviation of log length, and against the other systems.
SMALLEST_EFFECT = {"length": 4.0, "system": 8.0}
# Where noise cannot be measured, at least this share of the ratings' variance is taken as real.
_LOWEST_RELIABILITY = 0.02
# The t statistic below which two halves of the raters agree too little to correct each other.
_WEAK_INSTRUMENT = 5.0
# The p below which an uncorrected effect is worth a word, although it cannot be flagged.
_STRIKING = 0.001
_PERCENTILE_SD = 100 / 12**0.5


_UNMEASURED = "The raters' noise could not be measured"
_COULD_BE_NOISE = notice(
    "bias_could_be_noise", f"{_UNMEASURED}, and it alone could explain this effect."
)
_LITTLE_LEFT = notice(
    "little_bias_left",
    f"{_UNMEASURED}. If they are as noisy as they could be, an effect remains, but one too small "
    "to flag.",
)
_UNCORRECTED = method(
    "bias_uncorrected",
    f"{_UNMEASURED}. The effect and its interval are not corrected for it, and p tests whether an "
    "effect remains if they are as noisy as they could be.",
)
_MAY_OVERSHOOT = method(
    "correction_may_overshoot",
    "The raters have no ids, so the correction may overshoot. An effect is flagged only if it is "
    "also there without the correction.",
)
_COULD_BE_TIES = notice(
    "bias_could_be_ties",
    "Many ratings are tied, and the differences that they hide could explain this effect.",
)
_COULD_BE_RATERS = notice(
    "could_be_raters",
    "This system had its own mix of raters, and their harshness could explain the effect.",
)
_COULD_BE_SELECTION = notice(
    "could_be_selection",
    "Some of this system's outputs were left out, and that could explain the effect.",
)


class Bias(TestedRow, table="biases"):
    """a metric's preference for length or for a system"""

    dimension: Dimension
    metric: MetricLabel
    factor: Annotated[str, "`length` or `system`", SAFE]
    term: Annotated[str, "`length`, or the system's name", Names("system", kind_in="factor")]
    n: Size
    effect: Annotated[float, "percentile points of score that the ratings do not explain"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    flagged: Flagged = False
    corrected: Annotated[bool, "whether noise in the ratings was corrected for"] = False
    longer_by: Annotated[float, "the share of extra words that has this effect"] = nan
    note: Note = None
    could_be_noise: Annotated[
        bool, "a striking effect that noise in the ratings alone could explain"
    ] = False

    def adjusted(self, p_adjusted: float, alpha: float) -> Self:
        row = super().adjusted(p_adjusted, alpha)
        if row.could_be_noise and p_adjusted < alpha:  # It is more than noise could explain.
            note = _UNCORRECTED if row.flagged else _LITTLE_LEFT
            return replace(row, could_be_noise=False, note=note)
        return row


class _Block(NamedTuple):
    """One factor's part of a `_Design`, not yet centred."""

    columns: Floats
    contrasts: Floats
    terms: list[Bias]


@dataclass(frozen=True, eq=False)
class _Design:
    """The regressors other than the rating, and the terms that are reported.

    columns: (k, n), centred within `groups`. contrasts: (terms, k).
    terms: a row for each, still without its metric and figures.
    """

    kept: Bools
    groups: Ints
    columns: Floats
    contrasts: Floats
    terms: list[Bias]

    def centre(self, values: Floats) -> Floats:
        return centre_within(self.groups, values[:, self.kept])

    def slopes(self, values: Floats) -> Floats:
        """Least squares of centred `values` (rows, n) on the columns, shape (k, rows)."""
        return np.asarray(
            np.linalg.solve(self.columns @ self.columns.T, self.columns @ values.T), dtype=float
        )

    def residuals(self, values: Floats) -> Floats:
        """What the columns leave unexplained of centred `values`, shape (rows, n)."""
        return values - self.slopes(values).T @ self.columns


def find_biases(evidence: Evidence) -> list[Bias]:
    confidence = evidence.options.confidence
    rows = [row for sample in evidence.samples for row in measure_biases(sample, confidence)]
    confounding = system_confounding(evidence.dataset, evidence.dimension)
    reaches = {system: HARSHEST * share for system, share in confounding.items()}
    return [_unless_design(row, reaches, _COULD_BE_RATERS) for row in rows]


def measure_biases(sample: DiagnosisSample, confidence: float) -> list[Bias]:
    """A row for each metric and term, whoever rated each system."""
    rows: list[Bias] = []
    if sample.aligned.votes:
        sample = in_pairs(sample, sample.aligned.votes)
    if sample.noise_is_measured and (design := _design(sample, np.isfinite(sample.spread))):
        rows = list(_corrected(sample, design, confidence))
    if not rows and (design := _design(sample, np.ones(len(sample), dtype=bool))):
        rows = list(_bounded(sample, design, confidence))
    # The outputs that are left may be those that were rated too well, by luck.
    return [_unless_design(row, sample.unscored, _COULD_BE_SELECTION) for row in rows]


def _unless_design(row: Bias, reaches: Mapping[str, float], note: Finding) -> Bias:
    """reaches: how far the design alone could move each system, in standard deviations."""
    excess = abs(row.effect) - SMALLEST_EFFECT["system"]
    if row.factor == "system" and 0 <= excess < _PERCENTILE_SD * reaches.get(row.term, 0):
        return replace(row, flagged=False, could_be_noise=False, note=note)
    return row


def _term(sample: DiagnosisSample, factor: str, term: str, n: int) -> Bias:
    return Bias(dimension=sample.dimension, metric="", factor=factor, term=term, n=n)


def _design(sample: DiagnosisSample, kept: Bools) -> _Design | None:
    """The fullest model that the data can tell apart, or None."""
    from scipy.linalg import block_diag

    items = sample.items[kept]
    if np.count_nonzero(np.bincount(items)) < FEWEST_ITEMS or np.ptp(sample.ratings[kept]) == 0:
        return None
    systems, one_group = _system_terms(sample, kept), np.zeros_like(items)
    groupings = (items, one_group) if sample.shares_items else (one_group,)
    if sample.aligned.votes:
        groupings = (np.arange(len(items)) // 2,)
    for with_length, with_systems in ((True, True), (False, True), (True, False)):
        for groups in groupings:
            length = _length_terms(sample, kept, groups) if with_length else None
            blocks = [block for block in (length, systems if with_systems else None) if block]
            if not blocks:
                continue
            columns = centre_within(groups, np.vstack([block.columns for block in blocks]))
            if np.linalg.eigvalsh(columns @ columns.T)[0] > 1e-6:
                contrasts = block_diag(*(block.contrasts for block in blocks))
                terms = [term for block in blocks for term in block.terms]
                return _Design(kept, groups, columns, contrasts, terms)
    return None


def _length_terms(sample: DiagnosisSample, kept: Bools, groups: Ints) -> _Block | None:
    """The effect is for a usual difference in length, which within items may be small."""
    if sample.words is None or np.ptp(sample.words[kept]) == 0:
        return None
    logs = np.log(np.maximum(sample.words[kept], 0.5))[None]
    step = centre_within(groups, logs).std()
    term = replace(_term(sample, "length", "length", logs.size), longer_by=np.expm1(step))
    return _Block(logs, np.array([[step]]), [term])


def _system_terms(sample: DiagnosisSample, kept: Bools) -> _Block | None:
    """Each system against the mean of the others."""
    if sample.systems is None:
        return None
    codes, names = largest_groups(sample.systems[kept], sample.aligned.system_names)
    members = codes == np.arange(len(names))[:, None]
    tested = [
        code
        for code, name in enumerate(names)
        if name != OTHER and len(np.unique(sample.items[kept][members[code]])) >= FEWEST_ITEMS
    ]
    if len(names) < 2 or not tested:
        return None
    # A system that was rated only a few times would make the mean of the others unsteady.
    rivals = np.isin(np.arange(len(names)), tested) if len(tested) > 1 else np.ones(len(names))
    own = np.eye(len(names))[tested]
    contrasts = own - (rivals - own) / (rivals.sum() - 1)
    terms = [_term(sample, "system", names[code], int(members[code].sum())) for code in tested]
    return _Block(members[1:].astype(float), contrasts[:, 1:], terms)


def _corrected(sample: DiagnosisSample, design: _Design, confidence: float) -> Iterator[Bias]:
    halves = design.centre(sample.halves)
    mean = halves.mean(axis=0, keepdims=True)
    explained = mean - design.residuals(mean)
    first, second = halves - explained
    agreement = first @ second
    if agreement <= _WEAK_INSTRUMENT * np.linalg.norm(first * second):
        return
    # Each candidate stands twice, so that each half is once the instrument of the other.
    predicted = explained + 2 * agreement / (first @ first + second @ second) * np.array(
        [second, first]
    )
    regressors = np.vstack([np.tile(design.columns, 2), predicted.ravel()])
    items, unexplained = np.tile(sample.items[design.kept], 2), (first + second) / 2
    regression = ClusteredRegression(regressors, items, design.contrasts)
    note = None if sample.named_raters else _MAY_OVERSHOOT
    for metric, score in _varying_scores(sample, design):
        slope = score @ unexplained / agreement
        # Least squares on this outcome has the slopes and the residuals of the two-stage fit,
        # and so its clustered errors too.
        outcome = (score - slope * (halves - predicted)).ravel()
        effects = regression.fit(outcome, confidence)
        large = _matters(design, effects[0])
        # Ratings at a ceiling hide differences in quality that a fair metric still sees. So the
        # effect must also be there once the scores are tied as the ratings are.
        tied = design.centre(_tied_like_ratings(sample, metric)[None])[0]
        left = design.contrasts @ design.slopes(tied - tied @ unexplained / agreement * mean)[:, 0]
        beyond_ties = _matters(design, left) & (left * effects[0] > 0)
        by_ties, large = large & ~beyond_ties, large & beyond_ties
        if not sample.named_raters:
            # Without ids a rater's harshness passes for noise, and the correction may overshoot.
            plain_slope = score @ unexplained / (unexplained @ unexplained)
            plain = design.contrasts @ design.slopes(score - plain_slope * mean)[:, 0]
            large &= _matters(design, plain) & (plain * effects[0] > 0)
        for term, (effect, low, high, p) in enumerate(effects.T):
            yield replace(
                design.terms[term],
                metric=sample.metrics[metric],
                effect=effect,
                low=low,
                high=high,
                p=p,
                flagged=bool(large[term]),
                corrected=True,
                note=_COULD_BE_TIES if by_ties[term] else note,
            )


def _bounded(sample: DiagnosisSample, design: _Design, confidence: float) -> Iterator[Bias]:
    rating = design.centre(sample.rating_percentiles[None])
    unexplained = design.residuals(rating)[0]
    if unexplained @ unexplained <= 1e-6:
        return
    with_rating, without_rating = (
        ClusteredRegression(regressors, sample.items[design.kept], design.contrasts)
        for regressors in (np.vstack([design.columns, rating]), design.columns)
    )
    for metric, score in _varying_scores(sample, design):
        plain = with_rating.fit(score, confidence)
        slope = score @ unexplained / (unexplained @ unexplained)
        # The ratings cannot be less reliable than the share of them that a metric explains.
        left = design.residuals(score[None])[0]
        explained = slope * (score @ unexplained) / max(left @ left, 1e-12)
        steepest = slope / max(explained, _LOWEST_RELIABILITY)
        outcome = score - steepest * rating[0]
        noisiest = without_rating.fit(outcome, confidence)
        same_sign = plain[0] * noisiest[0] > 0
        p = np.where(same_sign, np.maximum(plain[3], noisiest[3]), 1.0)
        matters = _matters(design, plain[0])
        large = same_sign & matters & _matters(design, noisiest[0])
        for term, (effect, low, high, plain_p) in enumerate(plain.T):
            doubtful = bool(matters[term] and plain_p < _STRIKING)
            yield replace(
                design.terms[term],
                metric=sample.metrics[metric],
                effect=effect,
                low=low,
                high=high,
                p=p[term],
                flagged=bool(large[term]),
                could_be_noise=doubtful,
                note=_COULD_BE_NOISE if doubtful else _UNCORRECTED,
            )


def _tied_like_ratings(sample: DiagnosisSample, metric: int) -> Floats:
    """For each score, the percentile of the rating that stands at the same place in its order."""
    places = (sample.score_percentiles[metric] * len(sample) / 100).astype(int)
    tied: Floats = np.sort(sample.rating_percentiles)[places]
    return tied


def _varying_scores(sample: DiagnosisSample, design: _Design) -> Iterator[tuple[int, Floats]]:
    for metric in sample.contenders:
        score = design.centre(sample.score_percentiles[[metric]])[0]
        if np.abs(score).max() > 1e-9:
            yield metric, score


def _matters(design: _Design, effects: Floats) -> Bools:
    factors = np.array([term.factor for term in design.terms])
    smallest = np.array([SMALLEST_EFFECT[factor] for factor in factors])
    large: Bools = np.abs(effects) >= smallest
    systems = factors == "system"
    if systems.sum() > 2:
        # Favouring one system lowers all the others against the mean, but not against the median.
        apart = (effects - np.median(effects[systems])) * np.sign(effects)
        large &= ~systems | (apart >= smallest)
    return large

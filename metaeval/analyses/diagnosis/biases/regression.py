"""Does a metric reward length, or favour some systems, beyond what the ratings explain?

A metric's percentile is regressed on the rating's percentile, log length and the system, within
items where items have several candidates, with errors clustered by item or document. Votes are
taken within the pair that was voted on.

Noise and ties in the ratings flatten their slope, and whatever tracks true quality takes up the
rest: a fair metric seems to favour good systems. No one model undoes that on every scale, so an
effect has no interval. It is fitted in two or three ways that err in different directions, and is
flagged only if each fit finds it (an intersection-union test).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy import special

from metaeval.analyses.diagnosis.biases.model import Model, fullest_model
from metaeval.analyses.diagnosis.design import HARSHEST, system_confounding
from metaeval.analyses.diagnosis.groupings import Grouping, groupings_of_systems
from metaeval.analyses.diagnosis.sample import DiagnosisSample, in_pairs
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    Dimension,
    Flagged,
    MetricLabel,
    Names,
    Note,
    P,
    Size,
    TestedRow,
)
from metaeval.arrays import Bools, Floats, ratio
from metaeval.findings import Finding, method, notice
from metaeval.stats.least_squares import ClusteredRegression

# Percentile points: for a standard deviation of log length, and against the other systems.
SMALLEST_EFFECT = {"length": 4.0, "group": 8.0, "system": 8.0}
# Where noise cannot be measured, at least this share of the ratings' variance is taken as real.
_LOWEST_RELIABILITY = 0.02
# The t statistic below which two halves of the raters agree too little to correct each other.
_WEAK_INSTRUMENT = 5.0
# The p below which an uncorrected effect is worth a word, although it cannot be flagged.
_STRIKING = 0.001
_FEWEST_SYSTEMS = 6
_PERCENTILE_SD = 100 / 12**0.5

_UNCORRECTED = method(
    "bias_uncorrected", "The raters' noise could not be measured, and may exaggerate this effect."
)
_COULD_BE_NOISE = notice(
    "bias_could_be_noise",
    "The raters' noise could not be measured, and it could explain all or most of this effect.",
)
_COULD_BE_OVERSHOOT = notice(
    "correction_may_overshoot",
    "The raters have no ids, so the correction for their noise may overshoot, and could explain "
    "this effect.",
)
_COULD_BE_TIES = notice(
    "bias_could_be_ties",
    "Many ratings are tied, and the differences that they hide could explain this effect.",
)
_COULD_BE_RATERS = notice(
    "could_be_raters",
    "Systems had their own mix of raters, whose harshness could explain the effect.",
)
_COULD_BE_SELECTION = notice(
    "could_be_selection",
    "Some of a system's outputs were left out, and that could explain the effect.",
)


class Bias(TestedRow, table="biases"):
    """a metric's preference for length, for a system or for a group of systems"""

    dimension: Dimension
    metric: MetricLabel
    factor: Annotated[str, "`length`, `system` or `group`", SAFE]
    term: Annotated[str, "`length`, or the system's name", Names("system", kind_in="factor")]
    n: Size
    effect: Annotated[float, "percentile points of score that the ratings do not explain"] = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    flagged: Flagged = False
    corrected: Annotated[bool, "whether noise in the ratings was corrected for"] = False
    longer_by: Annotated[float, "the share of extra words that has this effect"] = nan
    note: Note = None
    could_be_noise: Annotated[
        bool, "a striking effect that noise in the ratings alone could explain"
    ] = False
    by: Annotated[str, "for a group of systems, the column that groups them", SAFE] = ""
    group: Annotated[str, "the group's name", Names("slice")] = ""
    across_systems: Annotated[bool, "whether the systems' means show this bias for length too"] = (
        False
    )

    @property
    def bars_ranking(self) -> bool:
        """Whether it is shown to distort the order of these systems."""
        return self.flagged and (self.factor == "group" or self.across_systems)

    def adjusted(self, p_adjusted: float, alpha: float) -> Self:
        row = super().adjusted(p_adjusted, alpha)
        if row.could_be_noise and p_adjusted < alpha:  # It is more than noise could explain.
            return replace(row, could_be_noise=False, note=_UNCORRECTED)
        return row


class _Fit(NamedTuple):
    """Arrays are (terms,). doubt: what to say of a large effect that this fit does not find."""

    effects: Floats
    p: Floats
    doubt: Finding | None = None


def find_biases(evidence: Evidence) -> list[Bias]:
    whole, options = evidence.sample, evidence.options
    families = groupings_of_systems(evidence.dataset, whole, options.by)
    confounding = system_confounding(evidence.dataset, evidence.dimension)
    reaches = {system: HARSHEST * share for system, share in confounding.items()}
    rows = []
    for sample in evidence.samples:
        own = [family.restricted(whole, sample) for family in families]
        rows += measure_biases(sample, options.confidence, own)
    return [_unless_design(row, reaches, _COULD_BE_RATERS) for row in rows]


def measure_biases(
    sample: DiagnosisSample, confidence: float, families: Sequence[Grouping] = ()
) -> list[Bias]:
    """A row for each metric and term, whoever rated each system."""
    if sample.aligned.votes:
        paired = in_pairs(sample, sample.aligned.votes)
        sample, families = paired, [family.restricted(sample, paired) for family in families]
    model, fits = None, {}
    if sample.noise_is_measured:
        model = fullest_model(sample, np.isfinite(sample.spread), families)
        fits = dict(_corrected(sample, model)) if model else {}
    if not (corrected := bool(fits)):
        model = fullest_model(sample, np.ones(len(sample), dtype=bool), families)
        fits = dict(_bounded(sample, model)) if model else {}
    if not model:
        return []
    rows = [
        row
        for metric, own in fits.items()
        for row in _rows(sample, model, metric, own, corrected, 1 - confidence)
    ]
    # The outputs that are left may be those that were rated too well, by luck.
    return [_unless_design(row, sample.unscored, _COULD_BE_SELECTION) for row in rows]


def _unless_design(row: Bias, reaches: Mapping[str, float], note: Finding) -> Bias:
    """reaches: how far the design alone could move each system, in standard deviations."""
    if row.factor == "length":
        return row
    reach = max(reaches.values(), default=0) if row.by else reaches.get(row.term, 0)
    if 0 <= abs(row.effect) - SMALLEST_EFFECT[row.factor] < _PERCENTILE_SD * reach:
        return replace(row, flagged=False, could_be_noise=False, note=note)
    return row


def _rows(
    sample: DiagnosisSample,
    model: Model,
    metric: int,
    fits: Sequence[_Fit],
    corrected: bool,
    alpha: float,
) -> Iterator[Bias]:
    """The effect is that of the first fit."""
    signs = np.sign(fits[0].effects)
    found = np.array([_matters(model, fit.effects) & (fit.effects * signs > 0) for fit in fits])
    p = np.array([np.where(fit.effects * signs > 0, fit.p, 1.0) for fit in fits])
    across_systems = model.of("length") & (signs == _wordy_systems(sample, model, metric, alpha))
    for at, term in enumerate(model.terms):
        # Noise averages out of the systems' means, so what they show needs no bound for it.
        used = 1 if across_systems[at] and not corrected else len(fits)
        note = None if corrected else _UNCORRECTED
        if doubtful := bool(not corrected and used > 1 and found[0, at] and p[0, at] < _STRIKING):
            note = _COULD_BE_NOISE
        elif corrected and found[0, at]:
            note = fits[int(found[:, at].argmin())].doubt
        yield Bias(
            dimension=sample.dimension,
            metric=sample.metrics[metric],
            factor=term.factor,
            term="" if term.by else term.name,
            n=term.n,
            effect=fits[0].effects[at],
            p=p[:used, at].max(),
            flagged=bool(found[:used, at].all()),
            corrected=corrected,
            longer_by=term.longer_by,
            note=note,
            could_be_noise=doubtful,
            by=term.by,
            group=term.name if term.by else "",
            across_systems=bool(across_systems[at]),
        )


def _corrected(sample: DiagnosisSample, model: Model) -> Iterator[tuple[int, list[_Fit]]]:
    """Each half of the raters is the instrument for the other (two-stage least squares)."""
    halves = model.centre(sample.halves)
    mean = halves.mean(axis=0, keepdims=True)
    explained = mean - model.residuals(mean)
    first, second = halves - explained
    agreement = first @ second
    if agreement <= _WEAK_INSTRUMENT * np.linalg.norm(first * second):
        return
    # Each candidate stands twice, so that each half is once the instrument of the other.
    predicted = explained + 2 * agreement / (first @ first + second @ second) * np.array(
        [second, first]
    )
    second_stage = _regression(sample, model, predicted)
    plain = None if sample.named_raters else _regression(sample, model, mean)

    def two_stage(score: Floats) -> tuple[Floats, Floats]:
        slope = score @ (first + second) / 2 / agreement
        # Least squares on this outcome has the slopes and the residuals of the two-stage fit,
        # and so its clustered errors too.
        return second_stage.fit((score - slope * (halves - predicted)).ravel())

    for metric, score in _varying_scores(sample, model):
        # Ratings at a ceiling hide differences in quality that a fair metric still sees.
        tied = model.centre(_tied_like_ratings(sample, metric)[None])[0]
        fits = [_Fit(*two_stage(score)), _Fit(*two_stage(tied), _COULD_BE_TIES)]
        if plain:  # Without ids a rater's harshness passes for noise.
            fits.append(_Fit(*plain.fit(score), _COULD_BE_OVERSHOOT))
        yield metric, fits


def _bounded(sample: DiagnosisSample, model: Model) -> Iterator[tuple[int, list[_Fit]]]:
    """As if the ratings had no noise, and then all that they could (reverse regression)."""
    rating = model.centre(sample.rating_percentiles[None])
    unexplained = model.residuals(rating)[0]
    if unexplained @ unexplained <= 1e-6:
        return
    with_rating, without_rating = _regression(sample, model, rating), _regression(sample, model)
    for metric, score in _varying_scores(sample, model):
        slope = score @ unexplained / (unexplained @ unexplained)
        # The ratings cannot be less reliable than the share of them that a metric explains.
        left = model.residuals(score[None])[0]
        explained = slope * (score @ unexplained) / max(left @ left, 1e-12)
        steepest = slope / max(explained, _LOWEST_RELIABILITY)
        noisiest = without_rating.fit(score - steepest * rating[0])
        yield metric, [_Fit(*with_rating.fit(score)), _Fit(*noisiest)]


def _regression(
    sample: DiagnosisSample, model: Model, ratings: Floats | None = None
) -> ClusteredRegression:
    """ratings: (copies, kept rows), for a further regressor. Each output stands once a copy."""
    regressors, clusters = model.columns, sample.clusters[model.kept]
    if ratings is not None:
        regressors = np.vstack([np.tile(regressors, len(ratings)), ratings.ravel()])
        clusters = np.tile(clusters, len(ratings))
    units = np.array([term.units for term in model.terms])
    return ClusteredRegression(regressors, clusters, model.contrasts, units)


def _wordy_systems(sample: DiagnosisSample, model: Model, metric: int, alpha: float) -> float:
    """1 if the systems' means show that the metric favours wordy systems, -1 if terse ones, or NaN.

    Of systems with one mean rating, the wordier must score higher. Of those with one mean score,
    the wordier must be rated lower. Noise in either mean can feign one of these, and not both.
    """
    count = int(model.of("system").sum())
    if count < _FEWEST_SYSTEMS or not model.of("length").any():
        return nan
    values = np.array([sample.score_percentiles[metric], sample.rating_percentiles])
    length, score, rating = model.system_means(model.centre(values))
    critical = special.stdtrit(count - 3, 1 - alpha)  # The outputs have named the side.
    gains, direct = _added_by(length, score, rating)
    reverse = _added_by(length, rating, score)[1]
    is_clear = direct * reverse < 0 and min(abs(direct), abs(reverse)) > critical
    matters = np.ptp(gains) >= SMALLEST_EFFECT["length"] and score @ rating > 0
    return float(np.sign(direct)) if is_clear and matters else nan


def _added_by(regressor: Floats, outcome: Floats, control: Floats) -> tuple[Floats, float]:
    """What a regressor adds to each outcome beyond the control, and its t. All are centred."""
    x, y = (
        each - ratio(each @ control, control @ control) * control for each in (regressor, outcome)
    )
    added = ratio(x @ y, x @ x) * x
    variance = max(float((y - added) @ (y - added)), 1e-12) / (len(x) - 3)
    return added, float(ratio(x @ y, np.sqrt(x @ x * variance)))


def _tied_like_ratings(sample: DiagnosisSample, metric: int) -> Floats:
    """For each score, the percentile of the rating that stands at the same place in its order."""
    order = np.argsort(sample.ratings)
    reached = 100 * np.cumsum(sample.weights[order]) / sample.weights.sum()
    places = np.searchsorted(reached[:-1], sample.score_percentiles[metric] + 1e-9)
    tied: Floats = sample.rating_percentiles[order[places]]
    return tied


def _varying_scores(sample: DiagnosisSample, model: Model) -> Iterator[tuple[int, Floats]]:
    for metric in sample.contenders:
        score = model.centre(sample.score_percentiles[[metric]])[0]
        if np.abs(score).max() > 1e-9:
            yield metric, score


def _matters(model: Model, effects: Floats) -> Bools:
    smallest = np.array([SMALLEST_EFFECT[term.factor] for term in model.terms])
    large: Bools = np.abs(effects) >= smallest
    for kind in {(term.factor, term.by) for term in model.terms}:
        peers = np.array([(term.factor, term.by) == kind for term in model.terms])
        if peers.sum() > 2:
            # Favouring one lowers all the others against the mean, but not against the median.
            apart = (effects - np.median(effects[peers])) * np.sign(effects)
            large &= ~peers | (apart >= smallest)
    return large

"""The bootstrap: estimates with draws that all metrics share, from ratings or from votes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.estimates import Differences, Estimates, clear_noise, moments, standard_errors
from metaeval.stats.formulas import FORMULAS
from metaeval.stats.intervals import fisher_z, outlying, steady_units
from metaeval.stats.levels import (
    GroupValues,
    LevelGroups,
    Measured,
    RowLevel,
    SystemLevel,
    join,
    make_level,
)
from metaeval.stats.names import ACCURACIES, SWAPPABLE, Coefficient, Level
from metaeval.stats.sample import TOLERANCE, Sample, Votes
from metaeval.stats.significance import standardised, swap_errors
from metaeval.stats.soft_accuracy import SoftAccuracy
from metaeval.stats.tie_calibration import REACH, best_tie, fit_epsilon
from metaeval.stats.weights import Block, Design, Plan, Weights, item_folds, map_blocks, ones

Advance = Callable[[int], object]
# With more systems than this, the jackknife leaves them out in this many groups.
_MOST_LEFT_OUT = 256


class Measure:
    """Several coefficients at one level. What they fit, such as epsilon, is fitted once."""

    def __init__(
        self,
        sample: Sample,
        level: Level,
        coefficients: Sequence[Coefficient],
        plan: Plan,
        threshold: float | None,
    ) -> None:
        self.design = Design(sample, plan.resample_at(level))
        self._sample, self._level = sample, level
        self._formulas = [name for name in coefficients if name in FORMULAS]
        self.plain = make_level(sample, level, self.design.codes, threshold)
        self.settings: dict[Coefficient, dict[str, Floats]] = {
            "tau_like": {"threshold": np.full(len(sample.scores), self.plain.threshold)}
        }
        if "calibrated_accuracy" in coefficients:
            epsilons = _fit_epsilons(self.plain)
            self.plain.epsilons = epsilons * REACH
            self.settings["calibrated_accuracy"] = {"epsilon": epsilons}
        self._halves = self._cross_fit(plan.seed) if "held_out_accuracy" in coefficients else []
        self._soft = None
        if "soft_pairwise_accuracy" in coefficients:
            if level != "system" or "rows" in self.design.codes:
                raise ValueError("soft_pairwise_accuracy compares systems over whole items.")
            self._soft = SoftAccuracy(sample, plan.seed)
            self.settings["soft_pairwise_accuracy"] = {"order_free": self._soft.order_free}

    def __call__(self, weights: Weights) -> Measured:
        measured = self.plain.measure(self._formulas, weights) if self._formulas else {}
        if self._halves:
            measured["held_out_accuracy"] = self._held_out(weights)
        if self._soft:
            measured["soft_pairwise_accuracy"] = self._soft.measure(weights)
        return measured

    @property
    def n(self) -> int | None:
        """The rows or systems used, or None where it is the groups that count."""
        if isinstance(self.plain, SystemLevel):
            return int(self.plain.used.sum())
        return len(self._sample) if self._level == "pooled" else None

    def chance(self, coefficient: Coefficient) -> float:
        """What scores that know nothing would get. NaN for a correlation, where that is 0."""
        if coefficient in ACCURACIES:
            return self._chance_accuracy()
        if coefficient == "soft_pairwise_accuracy" and self._soft:
            return self._soft.chance
        if coefficient == "average_precision":
            return self._chance_precision()
        return 0.5 if coefficient == "auc" else np.nan

    def _chance_precision(self) -> float:
        """The average precision of a random order, which in small groups exceeds the prevalence."""
        ratings, groups = self._sample.ratings, self.plain.grouping.groups
        n, weights = np.bincount(groups), self._sample.sampling.weights
        accepted = np.bincount(groups, ratings == ratings.max()).astype(float)
        if weights is not None:
            weighted = np.bincount(groups, weights * (ratings == ratings.max()))
            accepted = n * (weighted / np.bincount(groups, weights))
        mixed = (accepted > 0) & (accepted < n)
        n, accepted = n[mixed], accepted[mixed]
        harmonic = special.digamma(n + 1) + np.euler_gamma
        each = (accepted - 1 + (n - accepted) * harmonic / n) / (n - 1)
        return float(ratio(each.sum(), len(n)))

    def _chance_accuracy(self) -> float:
        """What the better of a constant and a random score would get."""
        sample = self._sample
        constant = replace(sample, scores=np.zeros((1, len(sample))), corpora={})
        level = make_level(constant, self._level, self.design.codes)
        (groups,) = level.measure(["pairwise_accuracy"], self.design.observed()).values()
        tied = float(groups.averages()[0][0, 0])
        return max(tied, (1 - tied) / 2)

    def _part(self, rows: Ints) -> RowLevel | SystemLevel:
        codes = {factor: codes[rows] for factor, codes in self.design.codes.items()}
        return make_level(self._sample.take(rows), self._level, codes)

    def _cross_fit(self, seed: int) -> list[RowLevel | SystemLevel]:
        """Halve the items, and give each half the epsilons that suit the other."""
        folds = item_folds(self._sample.clusters, 2, seed)
        if not folds.any():
            raise ValueError("held_out_accuracy needs at least two items.")
        halves = [self._part(np.flatnonzero(folds == fold)) for fold in range(2)]
        for tested, fitted in (halves, halves[::-1]):
            tested.epsilons = _fit_epsilons(fitted) * REACH
        return halves

    def _held_out(self, weights: Weights) -> GroupValues:
        name: Coefficient = "calibrated_accuracy"
        return join([half.measure([name], weights)[name] for half in self._halves])


def _fit_epsilons(level: RowLevel | SystemLevel) -> Floats:
    return np.array([fit_epsilon(rows) for rows in level.rows])


def estimate(sample: Sample, level: Level, coefficient: Coefficient, plan: Plan) -> Estimates:
    """Measure one coefficient for every metric of a sample that has rows and metrics."""
    return estimate_all(sample, level, [coefficient], plan)[coefficient]


def estimate_all(
    sample: Sample,
    level: Level,
    coefficients: Sequence[Coefficient],
    plan: Plan,
    threshold: float | None = None,
) -> dict[Coefficient, Estimates]:
    """Measure several coefficients on one sort of the rows and one set of draws.

    threshold: the least difference in rating that `tau_like` counts.
    """
    return estimate_rounds([sample], level, coefficients, plan, threshold, lambda draws: None)


def estimate_rounds(
    rounds: Sequence[Sample],
    level: Level,
    coefficients: Sequence[Coefficient],
    plan: Plan,
    threshold: float | None,
    advance: Advance,
) -> dict[Coefficient, Estimates]:
    """Average over samples whose rows have the same items and systems, and so the same draws.

    advance: called with the number of draws just done.
    """
    measures = [Measure(sample, level, coefficients, plan, threshold) for sample in rounds]

    def measure(weights: Weights) -> Measured:
        parts = [each(weights) for each in measures]
        return {name: join([part[name] for part in parts]) for name in coefficients}

    first = measures[0]
    found = _resample(measure, first.design, level, plan, len(rounds[0]), advance)
    if isinstance(first.plain, SystemLevel) and plan.resample_at(level) == "systems" and plan.draws:
        found = _for_new_systems(found, measure, first.plain, plan.seed, swap=len(rounds) == 1)
    if level == "pooled" and "pearson" in found and plan.draws and len(first.design.codes) == 1:
        (codes,) = first.design.codes.values()
        found["pearson"] = _for_heavy_tails(found["pearson"], rounds[0], codes)
    return {
        name: replace(
            found[name] if first.n is None else _with_n(found[name], first.n),
            chance=float(np.mean([each.chance(name) for each in measures])),
            settings=first.settings.get(name, {}) if len(rounds) == 1 else {},
        )
        for name in coefficients
    }


def _for_heavy_tails(found: Estimates, sample: Sample, units: Ints) -> Estimates:
    """Where a few units carry Pearson's r, the draws vary too little. The jackknife shows that."""
    left_out, pairs = pearson_without_each(sample, units), found.differences
    centred = left_out - left_out.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T * (1 - 1 / left_out.shape[1])
    a, b = np.triu_indices(len(left_out), 1)
    se = np.sqrt((covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]).clip(min=0))
    pairs = replace(pairs, se=np.where(pairs.se > 0, np.fmax(pairs.se, se), pairs.se))
    steady = steady_units(fisher_z(left_out))
    return replace(found, steady_units=steady, without_units=left_out, differences=pairs)


def pearson_without_each(sample: Sample, units: Ints) -> Floats:
    """Shape (metrics, units). Each unit's sums are taken from the totals, so one pass serves."""
    weights = np.ones(len(sample)) if sample.sampling.weights is None else sample.sampling.weights

    def rest(values: Floats | float) -> Floats:
        sums = np.bincount(units, weights * values)
        others: Floats = sums.sum() - sums
        return others

    y = standardised(sample.ratings)
    total, sum_y, found = rest(1.0), rest(y), []
    spread_y = total * rest(y * y) - sum_y**2
    for x in map(standardised, sample.scores):
        sum_x = rest(x)
        spreads = (total * rest(x * x) - sum_x**2) * spread_y
        found.append(ratio(total * rest(x * y) - sum_x * sum_y, np.sqrt(spreads.clip(min=0))))
    return np.array(found)


def _for_new_systems(
    found: dict[Coefficient, Estimates],
    measure: Callable[[Weights], Measured],
    level: SystemLevel,
    seed: int,
    *,
    swap: bool,
) -> dict[Coefficient, Estimates]:
    """A bootstrap of a few systems is too wide, so add a jackknife, and swap systems to test."""
    used = np.flatnonzero(level.used)
    kept = ones(len(level.used), max(min(len(used), _MOST_LEFT_OUT), 1))
    kept[used, np.arange(len(used)) % _MOST_LEFT_OUT] = 0
    errors = swap_errors(level, [name for name in found if name in SWAPPABLE], seed) if swap else {}
    outliers = None
    if 0 < len(used) <= _MOST_LEFT_OUT:  # Among more, one system counts for little.
        outliers = outlying(level.scores[:, used], level.ratings[used])
    for name, groups in measure({"systems": kept}).items():
        pairs = found[name].differences
        if name in errors:
            pairs = replace(pairs, se=clear_noise(errors[name]), units=None)
        left_out = groups.averages()[0]
        found[name] = replace(found[name], left_out=left_out, outliers=outliers, differences=pairs)
    return found


def _with_n(found: Estimates, n: int) -> Estimates:
    pairs = replace(found.differences, n=np.full_like(found.differences.n, n))
    return replace(found, n=np.full_like(found.n, n), differences=pairs)


def _resample(
    measure: Callable[[Weights], Measured],
    design: Design,
    level: Level,
    plan: Plan,
    rows: int,
    advance: Advance,
) -> dict[Coefficient, Estimates]:
    """Apply `measure` to weights of one, and then to each block of draws."""
    observed = measure(design.observed())
    centres = {name: groups.averages() for name, groups in observed.items()}

    def work(block: Block) -> tuple[int, dict[Coefficient, tuple[Floats, Floats]]]:
        reduced = {}
        for name, groups in measure(design.draw(plan.seed, block, plan.among)).items():
            means, differences = groups.averages()
            # Pairs far outnumber metrics, so only their moments are kept.
            reduced[name] = means, moments(differences - centres[name][1])
        return block.width, reduced

    draws = {name: np.empty((len(means), plan.draws)) for name, (means, _) in centres.items()}
    summed = {name: np.zeros((3, len(pairs))) for name, (_, pairs) in centres.items()}
    done = 0
    for width, reduced in map_blocks(work, plan, rows):
        for name, (means, pair_moments) in reduced.items():
            draws[name][:, done : done + width] = means
            summed[name] += pair_moments
        done += width
        advance(width)

    found = {}
    for name, (means, differences) in centres.items():
        n, pair_n = observed[name].counts()
        units, pair_units = (_units(design, observed[name], count) for count in (n, pair_n))
        cleared = np.where(np.abs(differences[:, 0]) < TOLERANCE, 0.0, differences[:, 0])
        pairs = Differences(
            cleared, standard_errors(summed[name], pair_units, plan.draws), pair_n, pair_units
        )
        found[name] = Estimates(
            name, level, plan.resample_at(level), means[:, 0], draws[name], n, units, pairs
        )
    return found


def _units(design: Design, groups: GroupValues, defined: Ints) -> Ints:
    """The size of the smallest factor drawn. Where groups are drawn, only defined ones count."""
    fewest = design.units
    return np.minimum(defined, fewest) if groups.drawn else np.full_like(defined, fewest)


def vote_sample(sample: Sample, votes: Votes) -> Sample:
    """A row for each vote: the scores are a's lead over b, and the item is a's."""
    leads = sample.scores[:, votes.a] - sample.scores[:, votes.b]
    sampling = sample.sampling.take(votes.a)
    return Sample(leads, votes.values, sample.items[votes.a], sampling=sampling)


def estimate_votes(
    votes: Sample,
    level: Level,
    coefficient: Coefficient,
    plan: Plan,
    advance: Advance = lambda draws: None,
) -> Estimates:
    """Measure one of `ON_VOTES` on a `vote_sample`, pooled or within items.

    `pairwise_accuracy` is taken over decided votes, and a tie in score counts one half. The
    calibrated accuracies are taken over all votes, and the metric has to call the ties too.
    """
    design = Design(votes, plan.resample_at(level))
    grouping = LevelGroups(votes, level, design.codes)
    if coefficient not in ACCURACIES:
        return _vote_tau(votes, level, coefficient, plan, design, grouping, advance)
    vote_weights = 1 / np.bincount(grouping.groups)[grouping.groups] / grouping.count
    settings = {}
    if coefficient == "pairwise_accuracy":
        counted = votes.ratings != 0
        credit, chance = (1 + np.sign(votes.scores) * votes.ratings) / 2 * counted, 0.5
    else:
        counted = np.ones(len(votes), dtype=bool)
        if coefficient == "calibrated_accuracy":
            settings["epsilon"] = _fit_vote_epsilons(votes.scores, votes.ratings, vote_weights)
            epsilons = settings["epsilon"][:, None]
        else:
            folds = item_folds(votes.clusters, 2, plan.seed)
            others = [
                _fit_vote_epsilons(votes.scores, votes.ratings, vote_weights * (folds != f))
                for f in range(2)
            ]
            epsilons = np.stack(others, axis=1)[:, folds]
        calls = np.sign(votes.scores) * (np.abs(votes.scores) > epsilons * REACH)
        ties = float(vote_weights[votes.ratings == 0].sum())
        credit, chance = calls == votes.ratings, max(ties, (1 - ties) / 2)
    summed = grouping.summer(np.vstack([counted, credit]).T)

    def measure(weights: Weights) -> Measured:
        sums = summed(weights)
        values = ratio(sums[:, 1:], sums[:, :1]).transpose(1, 0, 2)
        return {coefficient: grouping.collect(values, None, weights)}

    found = _resample(measure, design, level, plan, len(votes), advance)[coefficient]
    if level == "pooled":
        found = _with_n(found, int(counted.sum()))
    return replace(found, chance=chance, settings=settings)


def _vote_tau(
    votes: Sample,
    level: Level,
    coefficient: Coefficient,
    plan: Plan,
    design: Design,
    grouping: LevelGroups,
    advance: Advance,
) -> Estimates:
    """Kendall's tau-b, or WMT's tau-like, with the votes as the only pairs."""
    decided, calls = np.abs(votes.ratings), np.sign(votes.scores)
    agreement = calls * votes.ratings
    if coefficient == "tau_like":  # A tie in score counts against.
        agreement = np.where(agreement > 0, 1.0, -decided)
    summed, metrics = grouping.summer(np.vstack([decided, agreement, np.abs(calls)]).T), len(calls)

    def measure(weights: Weights) -> Measured:
        sums = summed(weights)
        pairs, net, called = sums[:, :1], sums[:, 1 : 1 + metrics], sums[:, 1 + metrics :]
        if coefficient == "tau_like":  # WMT pools its pairs over groups.
            values, mass = ratio(net, pairs), pairs[:, 0]
        else:
            values, mass = ratio(net, np.sqrt(pairs * called)), None
        return {coefficient: grouping.collect(values.transpose(1, 0, 2), mass, weights)}

    found = _resample(measure, design, level, plan, len(votes), advance)[coefficient]
    return _with_n(found, int(decided.sum())) if level == "pooled" else found


def _fit_vote_epsilons(leads: Floats, values: Floats, vote_weights: Floats) -> Floats:
    """Each metric's best epsilon, for votes that count by their `vote_weights`."""
    epsilons = []
    for lead in leads:
        gains = ((values == 0).astype(float) - (lead * values > 0)) * vote_weights * (lead != 0)
        epsilons.append(best_tie(np.append(0.0, np.abs(lead)), np.append(0.0, gains))[1])
    return np.array(epsilons)

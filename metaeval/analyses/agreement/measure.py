"""How well each metric agrees with one dimension's ratings, and whether one beats another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import isnan, nan
from typing import Self

from metaeval.analyses.agreement.caveats import Outlier, outlying_system
from metaeval.analyses.agreement.comparisons import compare, corrected, in_focus
from metaeval.analyses.agreement.correlations import correlation_rows, with_places
from metaeval.analyses.agreement.estimation import Estimation, estimations_of, plan_estimations
from metaeval.analyses.agreement.leaderboard import (
    Correlation,
    Leaderboard,
    Leaderboards,
    PairTest,
    baselines_among,
    by_cell,
    contender_count,
)
from metaeval.analyses.agreement.systems import SystemScore, system_sample, system_table
from metaeval.analyses.missing import Part
from metaeval.analyses.options import AgreementOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress
from metaeval.stats.bootstrap import Advance
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import SWAPPABLE, Coefficient, Level
from metaeval.stats.raters import noise_ceilings
from metaeval.stats.sample import distinct_count

_Cells = Sequence[tuple[Level, Coefficient]]


@dataclass(frozen=True, eq=False)
class Agreement:
    """outliers: by metric, the system on which its Pearson's r over systems rests."""

    correlations: list[Correlation]
    comparisons: list[PairTest]
    systems: list[SystemScore]
    outliers: dict[str, Outlier]


def measure_agreement(
    dataset: Dataset,
    scores: Sequence[Scores],
    parts: Sequence[Part],
    cells: _Cells,
    options: AgreementOptions,
    progress: Progress = SILENT,
    focus: str = "",
) -> Agreement:
    """Each metric on the rows of its part, and each pair on the rows that it shares."""
    contenders = contender_count(scores)
    alone = [_measure(dataset, part, cells, options, progress, contenders) for part in parts]
    if len(parts) == 1 and not focus:
        return alone[0]
    pairs = [row for own in alone for row in own.comparisons]
    pairs += _across(dataset, scores, parts, cells, options, progress)
    place = {each.label: at for at, each in enumerate(scores)}
    by_pair = by_cell(sorted(pairs, key=lambda row: (place[row.metric_a], place[row.metric_b])))
    pairs = []
    for cell in cells:
        family = corrected(by_pair[cell], options.correction)
        pairs += in_focus(family, focus, options.correction) if focus else family
    rows = sorted(
        (row for own in alone for row in own.correlations),
        key=lambda row: (cells.index((row.level, row.coefficient)), place[row.metric]),
    )
    # Groups follow the tests. Metrics on different rows share no draws, and so no first places.
    boards = Leaderboards(rows, pairs, baselines_among(scores), 1 - options.confidence)
    rows = [
        replace(
            row,
            rank=boards.at(row.level, row.coefficient).groups.get(row.metric, nan),
            first_place=nan if parts[1:] else row.first_place,
        )
        for row in rows
    ]
    systems = sorted((row for own in alone for row in own.systems), key=lambda r: place[r.metric])
    outliers = {metric: outlier for own in alone for metric, outlier in own.outliers.items()}
    return Agreement(rows, pairs, systems, outliers)


def _across(
    dataset: Dataset,
    scores: Sequence[Scores],
    parts: Sequence[Part],
    cells: _Cells,
    options: AgreementOptions,
    progress: Progress,
) -> Iterator[PairTest]:
    """The pairs whose metrics are of different parts."""
    if not (meetings := list(combinations(parts, 2))):
        return
    dimension = parts[0].aligned.dimension
    with progress.stage(f"Comparing on shared rows of {dimension}", len(meetings)) as advance:
        for first, second in meetings:
            own = {each.label for each in first.scores}
            both = [each for each in scores if each in first.scores or each in second.scores]
            shared = Part.of(dataset, both, dimension, options).aligned
            for estimation in estimations_of(dataset, both, shared, cells, options):
                estimates = estimation.run(options.tau_threshold)
                same = _SameSystems.of(estimation, options)
                for name, found in estimates.items():
                    pairs = compare(estimation, found, options, options.test)
                    for row in same.with_tests(name, pairs) if same else pairs:
                        if (row.metric_a in own) != (row.metric_b in own):
                            yield row
            advance(1)


def _measure(
    dataset: Dataset,
    part: Part,
    cells: _Cells,
    options: AgreementOptions,
    progress: Progress,
    contenders: int,
) -> Agreement:
    scores, aligned, by_system = part.scores, part.aligned, None
    if aligned.systems is not None:
        by_system = system_sample(dataset, scores, aligned, options.pool)
    estimations = plan_estimations(aligned, by_system, cells, options)
    passes = sum(each.passes + _has_same_systems(each) for each in estimations)
    correlations: list[Correlation] = []
    comparisons: list[PairTest] = []
    outliers = {}
    with progress.stage(f"Resampling {aligned.dimension}", options.draws * passes) as advance:
        for estimation in estimations:
            estimates = estimation.run(options.tau_threshold, advance)
            for rows, pairs in _rows(estimation, estimates, scores, options, advance, contenders):
                correlations += rows
                comparisons += pairs
            for at, metric in enumerate(estimation.metrics) if "pearson" in estimates else ():
                if outlier := outlying_system(estimation, estimates["pearson"], at):
                    outliers[metric] = outlier
    places = {cell: at for at, cell in enumerate(cells)}
    correlations.sort(key=lambda row: places[row.level, row.coefficient])
    comparisons.sort(key=lambda row: places[row.level, row.coefficient])
    systems = system_table(dataset, aligned, by_system) if by_system else []
    return Agreement(correlations, comparisons, systems, outliers)


def _rows(
    estimation: Estimation,
    estimates: dict[Coefficient, Estimates],
    scores: Sequence[Scores],
    options: AgreementOptions,
    advance: Advance,
    contenders: int,
) -> Iterator[tuple[list[Correlation], list[PairTest]]]:
    """For each coefficient, its metrics' rows and its pairs'."""
    labels, confidence = [each.label for each in scores], options.confidence
    same = _SameSystems.of(estimation, options, advance)
    for name in estimation.coefficients:
        found = estimates.get(name)
        rows = correlation_rows(
            estimation, name, found, labels, confidence, options.interval, contenders
        )
        if found is None:
            yield rows, []
            continue
        pairs = compare(estimation, found, options, options.test)
        if same:
            rows, pairs = same.with_intervals(name, rows, contenders), same.with_tests(name, pairs)
        pairs = corrected(pairs, options.correction)
        board = Leaderboard.of(rows, pairs, baselines_among(scores), 1 - confidence)
        draws = dict(zip(estimation.metrics, found.draws, strict=True))
        yield list(with_places(rows, board, draws)), pairs


def _has_same_systems(estimation: Estimation) -> bool:
    """Whether the main answer is for new systems, and there are items to draw for these."""
    sample, plan = estimation.sample, estimation.plan
    if estimation.level != "system" or estimation.refusal or sample.systems is None:
        return False
    drawn = plan.draws and plan.resample_at("system") == "systems"
    return bool(drawn) and len(sample) > distinct_count(sample.systems)


@dataclass(frozen=True, eq=False)
class _SameSystems:
    """The system level once more, with the systems held fixed and the items drawn."""

    fixed: Estimation
    found: dict[Coefficient, Estimates]
    options: AgreementOptions

    @classmethod
    def of(
        cls, estimation: Estimation, options: AgreementOptions, advance: Advance = lambda _: None
    ) -> Self | None:
        if not _has_same_systems(estimation):
            return None
        fixed = replace(estimation, plan=replace(estimation.plan, resample="items"))
        return cls(fixed, fixed.run(options.tau_threshold, advance), options)

    @cached_property
    def ceilings(self) -> Mapping[Coefficient, float]:
        names = [name for name in self.fixed.coefficients if name in SWAPPABLE]
        seed, threshold = self.options.seed, self.options.tau_threshold
        return noise_ceilings(self.fixed.sample, names, seed, threshold)

    def with_intervals(
        self, name: Coefficient, rows: Sequence[Correlation], contenders: int
    ) -> list[Correlation]:
        labels, confidence = [row.metric for row in rows], self.options.confidence
        fixed = correlation_rows(
            self.fixed, name, self.found[name], labels, confidence, contenders=contenders
        )
        return [
            replace(
                row,
                same_systems_low=own.low,
                same_systems_high=own.high,
                same_systems_adjusted_low=own.adjusted_low,
                same_systems_adjusted_high=own.adjusted_high,
                noise_ceiling=nan if isnan(own.low) else self.ceilings.get(name, nan),
            )
            for row, own in zip(rows, fixed, strict=True)
        ]

    def with_tests(self, name: Coefficient, pairs: Sequence[PairTest]) -> list[PairTest]:
        tests = compare(self.fixed, self.found[name], self.options, "t")
        both = zip(pairs, tests, strict=True)
        return [replace(pair, same_systems_raw_p=own.p) for pair, own in both]

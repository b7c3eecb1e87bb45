"""Agreement at each value of a swept option, averaged over rounds that share their draws."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation, estimations_of
from metaeval.analyses.alignment import align_dimension
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    Estimate,
    High,
    LevelName,
    Low,
    MetricLabel,
    Note,
    Row,
    Size,
)
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.estimates import Estimates
from metaeval.stats.intervals import jackknife_se, t_quantile
from metaeval.stats.names import Coefficient, Level

REFERENCES = "references"
# A convention: a loss of agreement up to this is not worth another reference.
NEGLIGIBLE_LOSS = 0.02
_AS_IN_CORRELATIONS = (
    "dimension",
    "level",
    "coefficient",
    "metric",
    "estimate",
    "low",
    "high",
    "n",
    "note",
)
_Round = tuple[Estimation, Estimates]
_Cell = tuple[str, Level, Coefficient]


class SweepPoint(Row, table="sweep"):
    """a metric at one value of a swept option"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    option: Annotated[str, "what is swept", SAFE]
    value: Annotated[str, "its value", SAFE]
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    difference: Annotated[float, "the estimate minus that at the option's last value"] = nan
    difference_low: Annotated[float, "the lower end of that difference's interval"] = nan
    difference_high: Annotated[float, "its upper end"] = nan
    choices: Annotated[int, "the random choices of references that were averaged"]
    note: Note = None


@dataclass(frozen=True, eq=False)
class _Point:
    estimation: Estimation
    found: Estimates
    rounds: int


def sweep_rows(
    dataset: Dataset,
    option: str,
    rounds: Iterable[tuple[str, Sequence[Scores]]],
    cells: Mapping[str, Sequence[tuple[Level, Coefficient]]],
    options: AgreementOptions,
) -> Iterator[SweepPoint]:
    """rounds: a value of the option with the scores that it gave, once or for several choices.

    cells: for each dimension, the levels and coefficients to take.
    """
    # By cell, then by the metrics that are measured on the same rows, then by value.
    measured: dict[_Cell, dict[tuple[str, ...], dict[str, list[_Round]]]] = {}
    values: dict[str, None] = {}
    for value, scores in rounds:
        values[value] = None
        # Which rows a metric has may change with the value, so each is followed by itself.
        groups = [scores] if options.missing == "common" else [[each] for each in scores]
        for group, (dimension, own) in product(groups, cells.items()):
            aligned, labels = (
                align_dimension(dataset, group, dimension, options),
                tuple(s.label for s in group),
            )
            for estimation in estimations_of(dataset, group, aligned, own, options):
                for name, found in estimation.run(options.tau_threshold).items():
                    by_group = measured.setdefault((dimension, estimation.level, name), {})
                    by_group.setdefault(labels, {}).setdefault(value, []).append(
                        (estimation, found)
                    )
    for dimension, own in cells.items():
        for level, name in own:
            rows: list[SweepPoint] = []
            for by_value in measured.get((dimension, level, name), {}).values():
                points = {value: _averaged(each) for value, each in by_value.items()}
                for value, point in points.items():
                    rows += _rows(option, value, point, list(points.values())[-1], options)
            yield from sorted(rows, key=lambda row: list(values).index(row.value))


def references_needed(rows: pd.DataFrame) -> pd.DataFrame:
    """By metric, the fewest references from which on little is lost, given one cell's rows.

    enough: by the estimates. sure: by the lower ends of their intervals.
    Each is infinite where the curve is still rising, so that no number that was tried is enough.
    """

    def fewest(own: pd.DataFrame, column: str) -> float:
        losses = -own.set_index(own["value"].astype(int))[column].sort_index()
        if isnan(left := _left_to_gain(losses)):
            return nan
        if left > NEGLIGIBLE_LOSS:
            return np.inf
        too_few = losses.index[~(losses <= NEGLIGIBLE_LOSS)]
        return float(losses.index[losses.index > max(too_few, default=0)].min())

    found = {
        metric: {"enough": fewest(own, "difference"), "sure": fewest(own, "difference_low")}
        for metric, own in rows.groupby("metric", sort=False)
    }
    return pd.DataFrame.from_dict(found, orient="index")


def _left_to_gain(losses: "pd.Series[float]") -> float:
    """What more references than were tried could add, if agreement nears its limit as 1 / count.

    losses: by count, against the most. The last step alone is too short to show a slope, so it is
    taken from half of the most (Richardson extrapolation).
    """
    most = int(losses.index.max())
    start = int(max(losses.index[losses.index <= most / 2], default=losses.index.min()))
    return float(losses[start] * start / (most - start)) if start < most else nan


def needed_text(count: float) -> str:
    """A cell of `references_needed`."""
    return "" if isnan(count) else f"{count:.0f}" if count < np.inf else "more than were tried"


def _averaged(rounds: Sequence[_Round]) -> _Point:
    estimation, first = rounds[0]
    alike = [found for other, found in rounds if other.metrics == estimation.metrics]
    means = {
        name: np.mean([getattr(found, name) for found in alike], axis=0)
        for name in ("estimates", "draws", "left_out", "without_units")
        if getattr(first, name, None) is not None
    }
    return _Point(estimation, replace(first, **means), len(alike))


def _rows(
    option: str, value: str, point: _Point, last: _Point, options: AgreementOptions
) -> Iterator[SweepPoint]:
    estimation, found = point.estimation, point.found
    rows = correlation_rows(
        estimation,
        found.coefficient,
        found,
        estimation.metrics,
        options.confidence,
        options.interval,
    )
    differences = margins = np.full(len(rows), np.nan)
    # Draws can be subtracted only if they were made on the same rows.
    if estimation.metrics == last.estimation.metrics and np.array_equal(
        estimation.candidates, last.estimation.candidates
    ):
        differences = found.estimates - last.found.estimates
        se = replace(found, estimates=differences, draws=found.draws - last.found.draws).se
        if found.without_units is not None and last.found.without_units is not None:
            # As between two metrics, the draws vary too little where a few units carry Pearson's r.
            jackknife = jackknife_se(found.without_units - last.found.without_units)
            se = np.where(np.isfinite(jackknife), np.maximum(se, jackknife), se)
        margins = t_quantile(found.units, options.confidence) * se
    for row, difference, margin in zip(rows, differences, margins, strict=True):
        margin = nan if isnan(row.se) else margin
        yield SweepPoint(
            **{name: getattr(row, name) for name in _AS_IN_CORRELATIONS},
            option=option,
            value=value,
            difference=difference,
            difference_low=difference - margin,
            difference_high=difference + margin,
            choices=point.rounds,
        )

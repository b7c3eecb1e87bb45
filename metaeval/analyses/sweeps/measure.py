"""Agreement at each value of a swept option, averaged over rounds that share their draws."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation, estimations_of
from metaeval.analyses.alignment import align
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.estimates import Estimates
from metaeval.stats.intervals import t_quantile
from metaeval.stats.names import Coefficient, Level

REFERENCES = "references"
# A convention: a loss of agreement up to this is not worth another reference.
NEGLIGIBLE_LOSS = 0.02
_KEPT = "dimension", "level", "coefficient", "metric", "estimate", "low", "high", "n", "note"
_Cell = tuple[str, Level, Coefficient]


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
) -> Iterator[Row]:
    """rounds: a value of the option with the scores that it gave, once or for several choices.

    cells: for each dimension, the levels and coefficients to take.
    """
    measured: dict[_Cell, dict[str, list[tuple[Estimation, Estimates]]]] = {}
    for value, scores in rounds:
        for aligned in align(dataset, scores, options):
            own = cells[aligned.dimension]
            for estimation in estimations_of(dataset, scores, aligned, own, options):
                for name, found in estimation.run(options.tau_threshold, lambda _: None).items():
                    by_value = measured.setdefault((aligned.dimension, estimation.level, name), {})
                    by_value.setdefault(value, []).append((estimation, found))
    for dimension, own in cells.items():
        for level, name in own:
            by_value = measured.get((dimension, level, name), {})
            points = {value: _averaged(each) for value, each in by_value.items()}
            for value, point in points.items():
                for row in _rows(point, list(points.values())[-1], options):
                    yield row | {"option": option, "value": value}


def references_needed(rows: pd.DataFrame) -> pd.DataFrame:
    """By metric, the fewest references from which on little is lost, given one cell's rows.

    enough: by the estimates. sure: by the lower ends of their intervals.
    """

    def fewest(own: pd.DataFrame, column: str) -> float:
        if own[column].isna().all():
            return np.nan
        counts = own["value"].astype(int)
        too_few = counts[~(own[column] >= -NEGLIGIBLE_LOSS)]
        return float(counts[counts > max(too_few, default=0)].min())

    found = {
        metric: {"enough": fewest(own, "difference"), "sure": fewest(own, "difference_low")}
        for metric, own in rows.groupby("metric", sort=False)
    }
    return pd.DataFrame.from_dict(found, orient="index")


def _averaged(rounds: Sequence[tuple[Estimation, Estimates]]) -> _Point:
    estimation, first = rounds[0]
    alike = [found for other, found in rounds if other.metrics == estimation.metrics]
    means = {
        name: np.mean([getattr(found, name) for found in alike], axis=0)
        for name in ("estimates", "draws", "left_out")
        if getattr(first, name, None) is not None
    }
    return _Point(estimation, replace(first, **means), len(alike))


def _rows(point: _Point, last: _Point, options: AgreementOptions) -> Iterator[Row]:
    estimation, found = point.estimation, point.found
    rows = correlation_rows(estimation, found.coefficient, found, estimation.metrics, options)
    gaps = margins = np.full(len(rows), np.nan)
    # Draws can be subtracted only if they were made on the same rows.
    if estimation.metrics == last.estimation.metrics and np.array_equal(
        estimation.candidates, last.estimation.candidates
    ):
        gaps = found.estimates - last.found.estimates
        se = replace(found, estimates=gaps, draws=found.draws - last.found.draws).se
        margins = t_quantile(found.units, options.confidence) * se
    for row, gap, margin in zip(rows, gaps, margins, strict=True):
        margin = margin if np.isfinite(row.get("se", np.nan)) else np.nan  # type: ignore[call-overload]
        yield {key: row[key] for key in _KEPT if key in row} | {
            "difference": gap,
            "difference_low": gap - margin,
            "difference_high": gap + margin,
            "choices": point.rounds,
        }

"""How the metrics stand at one level, as the tables of agreement have it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metaeval.stats.names import Coefficient, Level

_LEAST_COVERAGE = 0.75


@dataclass(frozen=True, eq=False)
class Standing:
    """One dimension, level and coefficient.

    lines: the lines of `correlations`, by metric.
    ranking: the metrics that have an estimate, best first, without the baseline.
    baseline: the label of the length baseline, if it has an estimate.
    comparisons: the lines of `comparisons`, by their two metrics.
    """

    level: Level
    coefficient: Coefficient
    lines: dict[str, dict[Any, Any]]
    ranking: list[str]
    baseline: str | None
    comparisons: dict[tuple[str, str], dict[Any, Any]]
    alpha: float

    def estimate(self, metric: str) -> float:
        return float(self.lines[metric]["estimate"])

    def compare(self, first: str, second: str) -> dict[Any, Any]:
        """The comparison of two metrics, as first less second. NaN where there is none."""
        if (first, second) in self.comparisons:
            return self.comparisons[first, second]
        if line := self.comparisons.get((second, first)):
            turned = {"difference": -line["difference"], "low": -line["high"], "high": -line["low"]}
            return line | turned
        return dict.fromkeys(("difference", "low", "high", "se", "p_adjusted"), np.nan)

    def beats(self, first: str, second: str) -> bool:
        line = self.compare(first, second)
        return bool(line["difference"] > 0 and line["p_adjusted"] <= self.alpha)


def rank_metrics(results: Mapping[str, tuple[float, int]], baselines: Collection[str]) -> list[str]:
    """The metrics but the baselines, best first, given each one's estimate and n.

    Within items or systems, a metric is undefined on the groups where it is constant. One that
    sat out many groups has not earned the lead, so it follows the others.
    """
    defined = {
        metric: result
        for metric, result in results.items()
        if np.isfinite(result[0]) and metric not in baselines
    }
    enough = _LEAST_COVERAGE * max((n for _, n in defined.values()), default=0)
    return sorted(defined, key=lambda metric: (defined[metric][1] < enough, -defined[metric][0]))


def find_standing(
    tables: Mapping[str, pd.DataFrame], baselines: Collection[str], alpha: float, *, systems: bool
) -> Standing | None:
    """The first level and coefficient for systems, or for single outputs, of one dimension."""
    lines = [
        line
        for line in tables["correlations"].to_dict("records")
        if (line["level"] == "system") == systems
    ]
    if not lines:
        return None
    level, coefficient = lines[0]["level"], lines[0]["coefficient"]
    by_metric = {
        line["metric"]: line
        for line in lines
        if (line["level"], line["coefficient"]) == (level, coefficient)
    }
    results = {metric: (line["estimate"], line["n"]) for metric, line in by_metric.items()}
    pairs = tables["comparisons"]
    pairs = pairs[(pairs["level"] == level) & (pairs["coefficient"] == coefficient)]
    return Standing(
        level=level,
        coefficient=coefficient,
        lines=by_metric,
        ranking=rank_metrics(results, baselines),
        baseline=next((m for m in results if m in baselines and np.isfinite(results[m][0])), None),
        comparisons={(p["metric_a"], p["metric_b"]): p for p in pairs.to_dict("records")},
        alpha=alpha,
    )

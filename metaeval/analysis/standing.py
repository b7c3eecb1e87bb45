"""How the metrics stand at one level, as the tables of agreement have it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metaeval.stats.names import Coefficient, Level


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
    defined = [metric for metric, line in by_metric.items() if np.isfinite(line["estimate"])]
    ranked = sorted(defined, key=lambda metric: -by_metric[metric]["estimate"])
    pairs = tables["comparisons"]
    pairs = pairs[(pairs["level"] == level) & (pairs["coefficient"] == coefficient)]
    return Standing(
        level=level,
        coefficient=coefficient,
        lines=by_metric,
        ranking=[metric for metric in ranked if metric not in baselines],
        baseline=next((metric for metric in ranked if metric in baselines), None),
        comparisons={(p["metric_a"], p["metric_b"]): p for p in pairs.to_dict("records")},
        alpha=alpha,
    )

"""How the metrics stand at one level, as the tables of agreement have it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metaeval.analysis.tables import Tables
from metaeval.stats.names import Coefficient, Level


@dataclass(frozen=True, eq=False)
class Standing:
    """One dimension, level and coefficient.

    lines: the lines of `correlations`, by metric.
    ranking: the metrics that have an estimate, best first, without the baseline.
    baseline: the label of the length baseline, if it has an estimate.
    comparisons: the lines of `comparisons`.
    """

    level: Level
    coefficient: Coefficient
    lines: dict[str, dict[Any, Any]]
    ranking: list[str]
    baseline: str | None
    comparisons: pd.DataFrame
    alpha: float

    def estimate(self, metric: str) -> float:
        return float(self.lines[metric]["estimate"])

    def compare(self, first: str, second: str) -> dict[Any, Any]:
        """The comparison of two metrics, as first less second. NaN where there is none."""
        pairs = self.comparisons
        for a, b, sign in ((first, second, 1), (second, first, -1)):
            for line in pairs[(pairs["metric_a"] == a) & (pairs["metric_b"] == b)].to_dict(
                "records"
            ):
                low, high = sorted([sign * line["low"], sign * line["high"]])
                return line | {"difference": sign * line["difference"], "low": low, "high": high}
        return dict.fromkeys(("difference", "low", "high", "se", "p_adjusted"), np.nan)

    def beats(self, first: str, second: str) -> bool:
        line = self.compare(first, second)
        return bool(line["difference"] > 0 and line["p_adjusted"] < self.alpha)


def find_standing(
    agreement: Tables, dimension: str, baselines: Collection[str], alpha: float, *, systems: bool
) -> Standing | None:
    """The first level and coefficient that was measured for systems, or for single outputs."""
    table = agreement.frames["correlations"]
    table = table[(table["dimension"] == dimension) & ((table["level"] == "system") == systems)]
    if table.empty:
        return None
    level, coefficient = table.iloc[0][["level", "coefficient"]]

    def select(frame: pd.DataFrame) -> pd.DataFrame:
        same = (frame["level"] == level) & (frame["coefficient"] == coefficient)
        return frame[same & (frame["dimension"] == dimension)]

    table = select(table)
    ranked = ranked_metrics(table)
    return Standing(
        level=level,
        coefficient=coefficient,
        lines={line["metric"]: line for line in table.to_dict("records")},
        ranking=[metric for metric in ranked if metric not in baselines],
        baseline=next((metric for metric in ranked if metric in baselines), None),
        comparisons=select(agreement.frames["comparisons"]),
        alpha=alpha,
    )


def ranked_metrics(lines: pd.DataFrame) -> list[str]:
    defined = lines[lines["estimate"].notna()]
    return defined.sort_values("estimate", ascending=False, kind="stable")["metric"].tolist()

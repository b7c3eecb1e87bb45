"""The system level's answer for these same systems, and how far noise in ratings limits it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from metaeval.analyses.agreement.caveats import carrying_system
from metaeval.analyses.agreement.comparisons import compare
from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.legacy import Fact, Row
from metaeval.analyses.options import AgreementOptions
from metaeval.stats.bootstrap import Advance
from metaeval.stats.coefficients import COEFFICIENTS
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import SWAPPABLE, Coefficient
from metaeval.stats.sample import distinct_count
from metaeval.stats.systems import noise_ceilings
from metaeval.wording import designs as say


class SameSystems:
    """The systems are held fixed, and items are drawn."""

    def __init__(self, estimation: Estimation, options: AgreementOptions, advance: Advance) -> None:
        self._fixed = replace(estimation, plan=replace(estimation.plan, resample="items"))
        self._options = options.model_copy(update={"test": "t", "interval": "bootstrap"})
        self._found = self._fixed.run(options.tau_threshold, advance)
        names = [name for name in estimation.coefficients if name in SWAPPABLE]
        self._ceilings = noise_ceilings(
            estimation.sample, names, options.seed, options.tau_threshold
        )

    @staticmethod
    def is_wanted(estimation: Estimation) -> bool:
        """Whether the main answer is for new systems, and there are items to draw."""
        sample, plan = estimation.sample, estimation.plan
        if estimation.level != "system" or estimation.refusal or sample.systems is None:
            return False
        drawn = plan.draws and plan.resample_at("system") == "systems"
        return bool(drawn) and len(sample) > distinct_count(sample.systems)

    def add_to(self, name: Coefficient, rows: Sequence[Row], pairs: Sequence[Row]) -> None:
        found, labels = self._found[name], [str(row["metric"]) for row in rows]
        fixed = correlation_rows(self._fixed, name, found, labels, self._options)
        for row, own in zip(rows, fixed, strict=True):
            row |= {"same_systems_low": own.get("low"), "same_systems_high": own.get("high")}
            if "low" in own:
                row["noise_ceiling"] = self._ceilings.get(name)
        for pair, own in zip(pairs, compare(self._fixed, found, self._options), strict=True):
            pair |= {"same_systems_p": own["p_adjusted"], "same_systems_raw_p": own.get("p")}


def system_facts(
    estimation: Estimation, found: Estimates, row: Mapping[str, Any]
) -> Iterator[Fact]:
    """What the verdict should add about the metric that ranks systems best, given its row."""
    metric, title = row["metric"], COEFFICIENTS[found.coefficient].title
    dimension, at = estimation.dimension, estimation.metrics.index(metric)
    if carried := carrying_system(estimation, found, at):
        note = say.one_system_carries(metric, title, row["estimate"], *carried)
        yield Fact(dimension, note, metric=metric, uses=("systems",))
    if "low" in row and row.get("same_systems_low") is not None:
        ends = row["same_systems_low"], row["same_systems_high"]
        note = say.for_the_same_systems(metric, title, *ends, row["noise_ceiling"])
        yield Fact(dimension, note, topic="same_systems", metric=metric, uses=("systems",))

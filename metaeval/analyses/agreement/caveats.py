"""When an estimate or its interval is withheld, and what a row of results has to admit."""

from collections.abc import Iterator

import numpy as np

from metaeval.analyses.agreement.estimation import FEWEST_POINTS, Estimation
from metaeval.stats.classical import fisher_se, fisher_z
from metaeval.stats.estimates import Estimates
from metaeval.stats.sample import distinct_count
from metaeval.stats.weights import Factor
from metaeval.wording import agreement as say
from metaeval.wording.designs import without_one_system
from metaeval.wording.note import Note

# The smallest numbers at which the calibration study found the intervals to hold.
FEWEST_UNITS: dict[Factor, int] = {"items": 10, "rows": 10, "systems": 5}
FEW_ITEMS = 30
FEWEST_DRAWS = 20
# A system carries a correlation if leaving it out moves that by this much, and by this many
# standard errors.
_LARGE_MOVE, _LARGE_MOVE_IN_ERRORS = 0.1, 1.5


def carrying_system(estimation: Estimation, found: Estimates, at: int) -> tuple[str, float] | None:
    """The one system, if any, on which a metric's Pearson's r rests, and the r without it."""
    names, r = estimation.system_names, found.estimates[at]
    if found.coefficient != "pearson" or found.left_out is None:
        return None
    without = found.left_out[at]
    if len(without) != len(names) or len(names) < FEWEST_UNITS["systems"]:
        return None
    moves = np.nan_to_num(np.abs(fisher_z(without) - fisher_z(r)))
    system, error = int(moves.argmax()), fisher_se("pearson", r, found.n[at])
    large = moves[system] > _LARGE_MOVE_IN_ERRORS * error and abs(without[system] - r) > _LARGE_MOVE
    return (names[system], float(without[system])) if large else None


class Caveats:
    """What one estimation's sample allows to be said."""

    def __init__(self, estimation: Estimation) -> None:
        self._estimation, self._level, self._plan = estimation, estimation.level, estimation.plan
        sample = estimation.sample
        self._sizes: dict[Factor, int] = {
            "rows": len(sample),
            "items": distinct_count(sample.items),
            "systems": 0 if sample.systems is None else distinct_count(sample.systems),
        }
        self._factor: Factor = "items" if self._level == "within_item" else "systems"

    def sizes(self, n: int) -> dict[Factor, int]:
        """How many units of each drawn factor lie behind a figure that used `n`."""
        resample = self._plan.resample_at(self._level)
        drawn: tuple[Factor, ...] = ("systems", "items") if resample == "both" else (resample,)
        sizes = self._sizes if self._level == "pooled" else self._sizes | {self._factor: n}
        return {factor: sizes[factor] for factor in drawn}

    def no_interval(self, n: int, lacks_se: bool) -> Note | None:
        """Why the bootstrap says nothing about a figure."""
        if self._plan.draws < FEWEST_DRAWS:
            return say.too_few_draws(FEWEST_DRAWS) if self._plan.draws else say.NO_DRAWS
        for factor, size in self.sizes(n).items():
            if size < FEWEST_UNITS[factor]:
                return say.too_few_units(size, factor[:-1], FEWEST_UNITS[factor])
        return say.DRAWS_UNDEFINED if lacks_se else None

    def undefined(self, found: Estimates, at: int) -> Note | None:
        """Why a metric has no estimate."""
        sample = self._estimation.sample
        if self._level == "system" and found.n[at] < FEWEST_POINTS:
            return say.too_few_points(int(found.n[at]), "scored system")
        if not np.isnan(found.estimates[at]):
            return None
        if self._estimation.on_votes:
            return say.ALL_VOTES_TIED
        if np.ptp(sample.ratings) == 0:
            return say.CONSTANT_RATINGS
        if not np.isfinite(sample.scores[at]).all():
            return say.NO_ROW_SCORES
        if np.ptp(sample.scores[at]) == 0:
            return say.CONSTANT_SCORES
        if found.coefficient == "soft_pairwise_accuracy":
            return say.NO_SHARED_ITEM
        if found.coefficient == "tau_like":
            return say.NO_PAIR_APART
        if self._level in ("within_item", "within_system"):
            return say.no_group_varies(self._factor[:-1])
        return say.SYSTEMS_ALIKE

    def remarks(self, found: Estimates, at: int) -> Iterator[Note]:
        """What was left out of a defined estimate, and what was fitted for it."""
        yield from self._estimation.remarks
        n, draws = int(found.n[at]), found.draws[at]
        if self._level != "pooled" and n < (total := self._sizes[self._factor]):
            unit = self._factor[:-1]
            yield say.groups_left_out(total - n, total, unit, unscored=self._level == "system")
        if lost := int(np.isnan(draws).sum()):
            yield say.undefined_draws(lost, len(draws))
        if len(draws) >= FEWEST_DRAWS and np.ptp(draws) == 0:
            yield say.CONSTANT_DRAWS
        if FEWEST_UNITS["items"] <= (items := self.sizes(n).get("items", FEW_ITEMS)) < FEW_ITEMS:
            yield say.few_items(items)
        if carried := carrying_system(self._estimation, found, at):
            yield without_one_system(*carried)
        fitted = {name: float(values[at]) for name, values in found.settings.items()}
        if abs(fitted.get("order_free", np.nan) - found.estimates[at]) > 0.01:
            yield say.depends_on_order(fitted["order_free"])
        if "threshold" in fitted:
            yield say.rating_threshold(fitted["threshold"])
        if "epsilon" in fitted:
            yield say.tie_threshold(fitted["epsilon"])

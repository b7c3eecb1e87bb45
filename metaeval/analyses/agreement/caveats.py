"""When an estimate or its interval is withheld, and what a row of results has to admit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metaeval.analyses.agreement.estimation import FEWEST_POINTS, Estimation, too_few_points
from metaeval.findings import Finding, method, notice, warning
from metaeval.prose import counted
from metaeval.stats.estimates import Estimates
from metaeval.stats.intervals import fisher_se, fisher_z
from metaeval.stats.sample import distinct_count
from metaeval.stats.weights import Factor

# The smallest numbers at which the calibration study found the intervals to hold.
FEWEST_UNITS: dict[Factor, int] = {"items": 10, "rows": 10, "systems": 5}
FEWEST_DOCUMENTS = 5
FOR_THESE_DOCUMENTS = '--document "" gives figures that hold for these documents alone.'
FEW_ITEMS = 30
FEWEST_DRAWS = 20
# A system carries a correlation if leaving it out moves that by this much, and by this many
# standard errors.
_LARGE_MOVE, _LARGE_MOVE_IN_ERRORS = 0.1, 1.5


CONSTANT_SCORES = notice("constant_scores", "Every score is the same.")


class Outlier(NamedTuple):
    """A system, and the correlation without it."""

    system: str
    without: float


def outlying_system(estimation: Estimation, found: Estimates, at: int) -> Outlier | None:
    """The one system, if any, on which a metric's Pearson's r rests."""
    names, r = estimation.system_names, found.estimates[at]
    if found.coefficient != "pearson" or found.left_out is None:
        return None
    without = found.left_out[at]
    if len(without) != len(names) or len(names) < FEWEST_UNITS["systems"]:
        return None
    moves = np.nan_to_num(np.abs(fisher_z(without) - fisher_z(r)))
    system, error = int(moves.argmax()), fisher_se("pearson", r, found.n[at])
    large = moves[system] > _LARGE_MOVE_IN_ERRORS * error and abs(without[system] - r) > _LARGE_MOVE
    return Outlier(names[system], float(without[system])) if large else None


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
        documents = sample.sampling.documents
        self._documents = None if documents is None else distinct_count(documents)
        self._factor: Factor = "items" if self._level == "within_item" else "systems"

    def sizes(self, n: int) -> dict[Factor, int]:
        """How many units of each drawn factor lie behind a figure that used `n`."""
        resample = self._plan.resample_at(self._level)
        drawn: tuple[Factor, ...] = ("systems", "items") if resample == "both" else (resample,)
        sizes = self._sizes if self._level == "pooled" else self._sizes | {self._factor: n}
        return {factor: sizes[factor] for factor in drawn}

    def no_interval(self, n: int, lacks_se: bool) -> Finding | None:
        """Why the bootstrap says nothing about a figure."""
        if not self._plan.draws:
            return notice("no_draws", "No draws were asked for.")
        if self._plan.draws < FEWEST_DRAWS:
            return notice("too_few_draws", f"An interval takes at least {FEWEST_DRAWS} draws.")
        for factor, size in self.sizes(n).items():
            if size < FEWEST_UNITS[factor]:
                text = (
                    f"With {counted(size, factor[:-1])} there is no interval: a trustworthy one "
                    f"takes {FEWEST_UNITS[factor]}."
                )
                if factor == "systems":
                    text += " --resample items gives one that holds for these systems alone."
                return notice("too_few_units", text)
        if "items" in self.sizes(n) and 0 < (self._documents or 0) < FEWEST_DOCUMENTS:
            return notice(
                "too_few_documents",
                f"With {counted(self._documents or 0, 'document')} there is no interval: a "
                f"trustworthy one takes {FEWEST_DOCUMENTS}. {FOR_THESE_DOCUMENTS}",
            )
        text = (
            "The figure rests on one or two items or systems, and is undefined without them, so "
            "it gets no interval or test."
        )
        return notice("draws_undefined", text) if lacks_se else None

    def undefined(self, found: Estimates, at: int) -> Finding | None:
        """Why a metric has no estimate."""
        sample = self._estimation.sample
        if self._level == "system" and found.n[at] < FEWEST_POINTS:
            return too_few_points(int(found.n[at]), "scored system")
        if not np.isnan(found.estimates[at]):
            return None
        if self._estimation.on_votes and sample.ratings.any():
            return notice("all_pairs_tied", "The metric ties every pair that was voted on.")
        if self._estimation.on_votes:
            return notice("all_votes_tied", "Every vote is a tie.")
        if np.ptp(sample.ratings) == 0:
            return notice("constant_ratings", "Every rating is the same.")
        if not np.isfinite(sample.scores[at]).all():
            text = "The metric does not score single candidates, or does not tell systems apart."
            return notice("no_row_scores", text)
        if np.ptp(sample.scores[at]) == 0:
            return CONSTANT_SCORES
        if found.coefficient == "soft_pairwise_accuracy":
            return notice("no_shared_item", "No two systems share an item.")
        if found.coefficient == "tau_like":
            text = "No pair of ratings differs by the threshold. Lower it with --tau-threshold."
            return notice("no_pair_apart", text)
        if self._level in ("within_item", "within_system"):
            text = f"No {self._factor[:-1]} has candidates that differ in both score and rating."
            return notice("no_group_varies", text)
        text = "The systems do not differ in score, or do not differ in rating."
        return notice("systems_alike", text)

    def remarks(self, found: Estimates, at: int) -> Iterator[Finding]:
        """What was left out of a defined estimate, and what was fitted for it."""
        yield from self._estimation.remarks
        n, draws = int(found.n[at]), found.draws[at]
        if self._level != "pooled" and n < (total := self._sizes[self._factor]):
            cause = "a single candidate, or no variation in scores or ratings"
            if self._level == "system":
                cause = "no score from some metric"
            lost_groups = f"{total - n:,} of {counted(total, self._factor[:-1])}"
            yield notice("groups_left_out", f"Left out: {lost_groups}, which have {cause}.")
        if lost := int(np.isnan(draws).sum()):
            yield notice("undefined_draws", f"Undefined in {lost:,} of {len(draws):,} draws.")
        if len(draws) >= FEWEST_DRAWS and np.ptp(draws) == 0:
            yield notice("constant_draws", "Every draw gave the same value.")
        if FEWEST_UNITS["items"] <= (items := self.sizes(n).get("items", FEW_ITEMS)) < FEW_ITEMS:
            yield notice("few_items", f"It rests on only {items} items.")
        fitted = {name: float(values[at]) for name, values in found.settings.items()}
        if abs(fitted.get("order_free", np.nan) - found.estimates[at]) > 0.01:
            yield warning(
                "depends_on_order",
                "Ties make this depend on the order of the systems. With ties split evenly it is "
                f"{fitted['order_free']:.3f}.",
            )
        if "threshold" in fitted:
            text = f"Pairs rated {fitted['threshold']:.6g} or more apart count."
            yield method("rating_threshold", text)
        if "epsilon" in fitted:
            text = f"The tie threshold, fitted on these same rows, is {fitted['epsilon']:.12g}."
            yield method("tie_threshold", text)

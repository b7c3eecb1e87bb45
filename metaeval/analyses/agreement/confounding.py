"""Whether a system's mean rating also shows how harsh its own raters were."""

from collections.abc import Iterator

import numpy as np

from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.legacy import Fact
from metaeval.analyses.options import Pool
from metaeval.analyses.ratings import given_ratings
from metaeval.data.dataset import Dataset
from metaeval.stats.bradley_terry import connected_groups
from metaeval.stats.rater_effects import rater_exposure
from metaeval.stats.sample import code_count
from metaeval.wording import designs as say

# The exposure of a system that has 16 raters to itself. Raters whose offsets spread half as widely
# as the ratings then move its mean by an eighth of that spread, as much as often parts two systems.
CONFOUNDED = 0.25
# How far harshness is taken to reach, in standard deviations of the ratings for an exposure of 1:
# two standard deviations of offsets that spread as widely as the ratings do.
HARSHEST = 2.0


def system_exposures(dataset: Dataset, dimension: str) -> dict[str, float]:
    """`rater_exposure` by system. Empty without the ids of both systems and raters."""
    given = given_ratings(dataset, dimension)
    if given.raters is None or not dataset.has("system"):
        return {}
    systems, names = label_codes(dataset, "system", given.candidates)
    return dict(zip(names, rater_exposure(systems, given.raters).tolist(), strict=True))


def confound_facts(dataset: Dataset, aligned: Aligned, pool: Pool) -> Iterator[Fact]:
    exposures = system_exposures(dataset, aligned.dimension)
    if not (exposed := [name for name in exposures if exposures[name] >= CONFOUNDED]):
        return
    given = given_ratings(dataset, aligned.dimension)
    assert given.raters is not None
    # Offsets can be compared only between raters who are linked by the candidates that they share.
    raters = code_count(given.raters)
    groups = connected_groups(given.raters, raters + given.candidates, raters + len(dataset))
    systems = label_codes(dataset, "system", given.candidates)[0]
    linked = bool(np.all(rater_exposure(systems, groups[given.raters]) < CONFOUNDED))
    if pool == "z":
        note = say.z_erases_differences(exposed, len(exposures), linked)
    elif pool == "adjusted" and linked:
        note = say.confound_adjusted(exposed, len(exposures))
    else:
        note = say.raters_confounded(exposed, len(exposures), linked)
    yield Fact(aligned.dimension, note, uses=("systems",))

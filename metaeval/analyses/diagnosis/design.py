"""What the design of a study lets the system level say: raters, meetings and few systems."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.agreement.systems import system_sample
from metaeval.analyses.alignment import label_codes
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.options import Pool
from metaeval.analyses.ratings import raw_ratings
from metaeval.analyses.strength import FEWEST_SYSTEMS, coefficient_title
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, blocking, mark, mark_each, notice, warning
from metaeval.prose import some
from metaeval.stats.bradley_terry import connected_groups
from metaeval.stats.raters import rater_exposure
from metaeval.stats.sample import code_count

# The exposure of a system that has 16 raters to itself. Raters whose offsets spread half as widely
# as the ratings then move its mean by an eighth of that spread, as much as often parts two systems.
CONFOUNDED = 0.25
# How far harshness is taken to reach, in standard deviations of the ratings for an exposure of 1:
# two standard deviations of offsets that spread as widely as the ratings do.
HARSHEST = 2.0


# A noise ceiling this high is not worth a sentence.
_NO_LIMIT = 0.98


def system_confounding(dataset: Dataset, dimension: str) -> dict[str, float]:
    """`rater_exposure` by system. Empty without the ids of both systems and raters."""
    given = raw_ratings(dataset, dimension)
    if given.raters is None or not dataset.has("system"):
        return {}
    systems, names = label_codes(dataset, "system", given.candidates)
    return dict(zip(names, rater_exposure(systems, given.raters).tolist(), strict=True))


def _measure(run: Run) -> Iterator[Finding]:
    for evidence in run.dimensions:
        if run.dataset.origin.model_labelled and run.options.diagnose:
            text = "These ratings are model-labelled, and are no evidence about human judgment."
            yield warning("model_labelled", text).in_verdict("caveat", evidence.dimension)
        if evidence.aligned.systems is None:
            continue
        confounded = raters_confounded(run.dataset, evidence.dimension, run.options.pool)
        for finding in filter(None, [confounded, _votes_not_connected(evidence)]):
            yield finding.in_verdict("caveat", evidence.dimension, uses=["systems"])
        if (board := evidence.boards.systems) and board.leader:
            yield from _about_the_leader(evidence, board)


def raters_confounded(dataset: Dataset, dimension: str, pool: Pool) -> Finding | None:
    """Whether a system's mean rating also shows how harsh its own raters were."""
    by_system = system_confounding(dataset, dimension)
    if not (names := [name for name in by_system if by_system[name] >= CONFOUNDED]):
        return None
    given = raw_ratings(dataset, dimension)
    assert given.raters is not None
    # Offsets can be compared only between raters who are linked by the candidates that they share.
    raters = code_count(given.raters)
    groups = connected_groups(given.raters, raters + given.candidates, raters + len(dataset))
    systems = label_codes(dataset, "system", given.candidates)[0]
    linked = bool(np.all(rater_exposure(systems, groups[given.raters]) < CONFOUNDED))
    which = f"{some(mark_each(names, 'system'), 3)} {'were' if names[1:] else 'was'}"
    if len(names) == len(by_system):
        which = "each system was"
    cause = f"Raters and systems are confounded: {which} rated mostly by different raters"
    remedy = "No pooling can undo this: have different raters rate some of the same outputs."
    if linked:
        remedy = "Use --pool adjusted, which removes each rater's offset."
    if pool == "z":
        return blocking(
            "z_erases_differences",
            f"{cause}. --pool z gives every rater the same mean, and so erases real differences "
            f"between the systems. {remedy}",
        ).in_brief("--pool z erases gaps between systems")
    if pool == "adjusted" and linked:
        return notice(
            "confound_adjusted",
            f"{cause}. --pool adjusted has removed their offsets, which were measured on the "
            "outputs that raters share.",
        ).in_brief("systems had different raters")
    return blocking(
        "raters_confounded",
        f"{cause}, so a low mean may show harsh raters and not a poor system. No metric is chosen "
        f"for ranking systems, or accused of a bias that harsh raters could explain. {remedy}",
    ).in_brief("systems had different raters")


def _votes_not_connected(evidence: Evidence) -> Finding | None:
    if not evidence.on_votes:
        return None
    systems = system_sample(evidence.dataset, [], evidence.aligned, evidence.options.pool)
    apart, total = systems.unlinked, len(systems.names)
    if not 0 < len(apart) < total - 1:
        return None
    return blocking(
        "votes_not_connected",
        "The graph of meetings is not connected: no chain of votes links "
        f"{some(mark_each(apart, 'system'))} to the other systems, so they cannot all be put in "
        f"one order. Strengths and the system level cover the largest group, of "
        f"{total - len(apart)}. Collect votes between the groups, or keep one group with "
        "--exclude.",
    ).in_brief("no votes link some systems")


def _about_the_leader(evidence: Evidence, board: Leaderboard) -> Iterator[Finding]:
    row = evidence.boards.rows_of(board)[board.leader]
    subject = f"{row.metric}'s {coefficient_title(board)}"
    if board.coefficient == "pearson" and (outlier := evidence.agreement.outliers.get(row.metric)):
        yield (
            warning(
                "one_system_carries",
                f"One far-off system moves {subject} over systems: it is {row.estimate:z.2f} with "
                f"{mark(outlier.system, 'system')}, and {outlier.without:z.2f} without.",
            )
            .in_brief(f"one far-off system moves {row.metric}'s figure")
            .in_verdict("caveat", row.dimension, row.metric, ["systems"])
        )
    # Among few systems, the verdict itself gives the interval for the same ones.
    if isnan(row.low) or isnan(row.same_systems_low) or row.n < FEWEST_SYSTEMS:
        return
    text = (
        "The interval over systems is for new systems. For these same systems on new "
        f"{evidence.dataset.unit}s, {subject} is between {row.same_systems_low:z.2f} and "
        f"{row.same_systems_high:z.2f}."
    )
    if row.noise_ceiling < _NO_LIMIT:
        text += (
            " The systems' human scores are noisy: a metric that knew each system's true quality "
            f"would reach about {row.noise_ceiling:z.2f} against them, and a higher figure shows "
            "nothing more."
        )
    finding = notice("for_the_same_systems", text)
    yield finding.in_verdict("same_systems", row.dimension, row.metric, ["systems"])


DESIGN = Analysis(measure=_measure)

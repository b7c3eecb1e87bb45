"""The flagged slices, biases and reversals that the verdict names."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from metaeval.analyses.diagnosis.biases import SMALLEST_EFFECT
from metaeval.analyses.diagnosis.groupings import RATING
from metaeval.analyses.legacy import Statement
from metaeval.analyses.verdict.evidence import Evidence
from metaeval.stats.coefficients import COEFFICIENTS
from metaeval.wording import faults as say

_MOST_STATEMENTS = 2  # Of each kind.


def found(evidence: Evidence, leader: str) -> Iterator[Statement]:
    yield from _misplaced_systems(evidence, leader)
    yield from _failing_slices(evidence, leader)
    yield from _biased_metrics(evidence, leader)


def doubtful_biases(evidence: Evidence) -> Iterator[Statement]:
    """Where noise could not be measured: say so, with the largest effect that it could explain."""
    biases = _sized(evidence.tables["biases"])
    sure = biases["flagged"] & ~biases["corrected"]
    doubtful = biases["could_be_noise"] & ~biases["factor"].isin(biases["factor"][sure])
    # Noise makes every fair metric seem to favour the best systems. Where allowing for it can
    # reverse the effect, p is 1, and naming the system would be an accusation without a ground.
    doubtful &= (biases["factor"] != "system") | (biases["p"] < 1)
    for metrics, row in _gravest(biases.assign(flagged=doubtful), ["factor", "term", "upward"], ""):
        system = row["term"] if row["factor"] == "system" else None
        doubt = say.possible_bias(metrics, system, row["upward"])
        yield Statement("caveat", say.noise_unmeasured(bool(sure.any()), doubt), metrics[0])
        return
    if sure.any():
        yield Statement("caveat", say.noise_unmeasured(True, ""))


def _misplaced_systems(evidence: Evidence, leader: str) -> Iterator[Statement]:
    """Where the best rated system lands in a metric's lower half, or the worst in its upper."""
    systems, reversals = evidence.tables["systems"], evidence.tables["reversals"]
    flagged, count = reversals[reversals["flagged"]], systems["system"].nunique()
    for side in (
        ("better", "worse") if len(flagged) and len(evidence.systems) == len(systems) else ()
    ):
        from_end = systems[["rating_rank", "score_rank"]]
        from_end = from_end if side == "better" else count + 1 - from_end
        sure = pd.MultiIndex.from_frame(systems[["metric", "system"]]).isin(
            list(zip(flagged["metric"], flagged[side], strict=True))
        )
        wrong = sure & (from_end["rating_rank"] == 1) & (from_end["score_rank"] > (count + 1) / 2)
        if not wrong.any():
            continue
        system = systems.loc[wrong, "system"].iloc[0]
        wrong &= systems["system"] == system
        at_end = from_end["score_rank"] == count
        far, near = (systems.loc[wrong & chosen, "metric"].tolist() for chosen in (at_end, ~at_end))
        note = say.system_misplaced(system, side == "better", count, far, near, evidence.raters)
        yield Statement("fault", note, leader if leader in far + near else (far + near)[0])
        if count == 2:  # The other end would say the same again.
            return


def _failing_slices(evidence: Evidence, leader: str) -> Iterator[Statement]:
    slices, raters = evidence.tables["slices"], evidence.raters
    for metrics, row in _gravest(slices.assign(size=slices["shortfall"]), ["by", "slice"], leader):
        figures = (
            "" if evidence.on_votes else COEFFICIENTS[row["coefficient"]].title,
            row["estimate"],
        )
        if row["by"] == RATING:
            note = say.backwards_in_band(metrics, row["slice"], *figures, raters)
        else:
            note = say.fails_in_slice(
                metrics, row["by"], row["slice"], *figures, row["rest"], raters
            )
        yield Statement("fault", note, metrics[0])


def _biased_metrics(evidence: Evidence, leader: str) -> Iterator[Statement]:
    biases = _sized(evidence.tables["biases"])
    for factor in SMALLEST_EFFECT:
        for metrics, row in _gravest(
            biases[biases["factor"] == factor], ["term", "upward"], leader
        ):
            # Without several raters, part of the effect may be noise in the ratings.
            about = row["upward"], row["corrected"], "" if evidence.on_votes else evidence.raters
            if factor == "length":
                yield Statement("fault", say.length_bias(metrics, *about), metrics[0])
            else:
                yield Statement("fault", say.system_bias(metrics, row["term"], *about), metrics[0])


def _sized(biases: pd.DataFrame) -> pd.DataFrame:
    size = biases["effect"].abs() / biases["factor"].map(SMALLEST_EFFECT).astype(float)
    return biases.assign(size=size, upward=biases["effect"] > 0)


def _gravest(
    table: pd.DataFrame, keys: list[str], leader: str
) -> Iterator[tuple[list[str], dict[Any, Any]]]:
    """The largest few flagged findings, and the leader's largest.

    Each comes as its metrics and the row of the first, which is the leader or else the worst.
    """
    flagged = table[table["flagged"]].sort_values("size", ascending=False, kind="stable")
    leader_named = False
    for place, (_, finding) in enumerate(flagged.groupby(keys, sort=False)):
        rows = sorted(finding.to_dict("records"), key=lambda row: row["metric"] != leader)
        if place < _MOST_STATEMENTS or (rows[0]["metric"] == leader and not leader_named):
            leader_named |= rows[0]["metric"] == leader
            yield [row["metric"] for row in rows], rows[0]

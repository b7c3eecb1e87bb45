"""A robustness check: does the conclusion hold both over all outputs and within items?

Pooled figures also reward a metric for telling easy items from hard ones, which is of no use to
someone who compares outputs for the same input.
"""

from collections.abc import Iterator

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.analysis import check
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.strength import WEAK, beats_chance, described, runs_against, strength, titled
from metaeval.findings import Finding, Use, blocking, notice, warning
from metaeval.prose import decimal

_WHERE = {"within_item": "Among the outputs for one item", "pooled": "Over all outputs"}


def _check(evidence: Evidence) -> Iterator[Finding]:
    pooled, within = map(evidence.beside_outputs, ("pooled", "within_item"))
    headline = evidence.boards.outputs
    if not (pooled and within and headline and pooled.leader and within.leader):
        return
    if evidence.items < FEWEST_ITEMS:
        return
    leader = headline.leader
    reversed_metrics = [
        metric
        for metric in headline.contenders
        if metric in pooled.order and metric in within.order
        for one, other in ((pooled, within), (within, pooled))
        if beats_chance(one, metric, clearly=True) and runs_against(other, metric)
    ]
    for metric in reversed_metrics:
        finding = _sign_changes(pooled, within, metric, evidence.raters)
        uses: list[Use] = ["outputs"] if metric == leader else []
        yield finding.in_verdict("caveat", evidence.dimension, metric, uses)
    findings = [_leader_changes(within if headline is pooled else pooled, leader)]
    if headline is pooled and leader in within.order and leader not in reversed_metrics:
        findings.insert(0, _weak_within_items(pooled, within, leader))
    for finding in filter(None, findings):
        yield finding.in_verdict("caveat", evidence.dimension, leader, ["outputs"])


def _sign_changes(pooled: Leaderboard, within: Leaderboard, metric: str, raters: str) -> Finding:
    overall, inside = pooled.estimate(metric), within.estimate(metric)
    first, second = ("agrees with", "runs against")[:: 1 if overall > inside else -1]
    return blocking(
        "sign_changes",
        f"{metric} {first} {raters} over all outputs ({titled(pooled, overall)}), but {second} "
        f"them among the outputs for one item ({decimal(inside, pooled.counts_votes)}). The pooled "
        "figure shows which items are easy, not which output is better. To compare outputs for "
        "the same input, go by --level within_item.",
    ).in_brief(f"{metric} changes sign within items")


def _weak_within_items(pooled: Leaderboard, within: Leaderboard, leader: str) -> Finding | None:
    at_best = strength(within, leader, within.entries[leader].high)
    if at_best < WEAK["outputs"] <= strength(pooled, leader):
        return warning(
            "weak_within_items",
            f"{described(within, leader)} is too weak to tell which of the outputs for one item "
            "is better.",
        ).in_brief(f"{leader} is weak within items")
    return None


def _leader_changes(other: Leaderboard, leader: str) -> Finding | None:
    best = other.leader
    if best == leader or leader not in other.comparable or not beats_chance(other, best):
        return None
    ours = decimal(other.estimate(leader), other.counts_votes)
    where, figures = _WHERE[other.level], f"{titled(other, other.estimate(best))} against {ours}"
    if other.beats(best, leader):
        return warning(
            "leader_changes",
            f"{where}, {best} clearly beats {leader} ({figures}), so the choice depends on what "
            "you compare.",
        ).in_brief(f"{best} wins {where.lower()}")
    text = f"{where}, {best} leads instead of {leader} ({figures}), but not clearly."
    return notice("leader_may_change", text).in_brief(f"{best} may win {where.lower()}")


LEVELS = check(_check)

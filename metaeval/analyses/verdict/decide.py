"""The verdict. A metric is recommended only when no analysis has found something that blocks it.

It measures nothing. It chooses, and puts what the analyses found in reading order.
"""

from collections.abc import Sequence

from metaeval.analyses.agreement.raters import rater_and_leader
from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.fit.analysis import FitResult
from metaeval.analyses.length import no_better_than_length
from metaeval.analyses.strength import WEAK, strength
from metaeval.analyses.tables import Row
from metaeval.analyses.verdict.choice import Contest, Recommendation, add_metrics, choose
from metaeval.analyses.verdict.focus import on_focus
from metaeval.findings import Finding, Severity

# Topics that qualify the leader on single outputs, in reading order. The last two are advice.
_ON_THE_LEADER = ("ceiling", "baseline", "winners", "planning")


def decide(
    evidence: Evidence, findings: Sequence[Finding], rows: Sequence[Row]
) -> list[Finding | Recommendation]:
    """What blocks, what to use, the gravest caveats, the rest, and what to do next."""
    dimension = evidence.dimension
    warnings = [f for f in findings if _is_warning(f, evidence)]
    verdict = [each.in_verdict("warning", dimension, each.metric) for each in warnings]
    if not (headline := evidence.main_board):
        return [*verdict, *(f for f in findings if f not in warnings), add_metrics(evidence)]
    both = rater_and_leader(rows, headline)
    noisy = bool(both and strength(headline, headline.leader, both[0].high) < WEAK["outputs"])
    faults = [each for each in findings if each.severity == Severity.BLOCKING]
    blocked = {use for fault in faults if not _bars_one_metric(fault) for use in fault.uses}
    choices, fit = {}, next((row for row in rows if isinstance(row, FitResult)), None)
    for use in evidence.uses:
        # A fault in a metric that trails bears on no use, unless that metric were to be named.
        barred = {fault.metric for fault in faults if use in fault.uses or not fault.uses}
        contest = Contest(use, evidence, barred, no_better_than_length(evidence, use, rows), fit)
        choices[use] = choose(contest, use in blocked, noisy)
        if focus := evidence.focus:
            answer = on_focus(focus, contest, choices[use])
            verdict.append(answer.in_verdict(f"focus_{use}", dimension, focus))
    verdict += [
        each.finding.in_verdict(use, dimension, each.metric) for use, each in choices.items()
    ]
    recommended = choices["outputs"].metric if "outputs" in choices else ""
    is_sound = "outputs" not in blocked and not any(each.metric for each in warnings)
    rest = [
        finding
        for finding in findings
        if finding not in warnings and _is_worth_saying(finding, evidence, recommended, is_sound)
    ]
    verdict += sorted(rest, key=lambda finding: _place(finding, evidence))
    verdict.append(next(iter(choices.values())).next_step.in_verdict("next", dimension))
    return [*verdict, *(row for each in choices.values() for row in each.recommended)]


def _is_warning(finding: Finding, evidence: Evidence) -> bool:
    """With no metric to choose, what would block one bears on people's own figures."""
    is_blocking = finding.severity == Severity.BLOCKING
    if not evidence.uses:
        return is_blocking
    leaders = [board.leader for use, board in evidence.uses.items() if use in finding.uses]
    bears = finding.metric in leaders if _bars_one_metric(finding) else bool(leaders)
    return finding.topic == "warning" or (is_blocking and bears)


def _bars_one_metric(finding: Finding) -> bool:
    """A judge's own fault, or a metric's in ranking systems, leaves the others in the running.

    Any other blocking finding puts the data in doubt, and withholds its uses altogether.
    """
    return bool(finding.metric) and (finding.uses == ("systems",) or finding.topic == "judge_fault")


def _is_worth_saying(
    finding: Finding, evidence: Evidence, recommended: str, is_sound: bool
) -> bool:
    """Advice about a metric is for one that is recommended, and other advice for a sound study."""
    if finding.topic not in _ON_THE_LEADER:
        return True
    if "outputs" not in evidence.uses or evidence.items < FEWEST_ITEMS:
        return False
    if finding.topic in _ON_THE_LEADER[:2]:
        return True
    return finding.metric == recommended if finding.metric else is_sound


def _place(finding: Finding, evidence: Evidence) -> tuple[int, int]:
    """The first screen has room for one caveat, and one about a metric that trails is no help."""
    if finding.severity == Severity.WARNING and finding.topic == "fault":
        return 1, finding.metric != evidence.subject
    if finding.severity >= Severity.WARNING:
        leaders = {"", *(board.leader for board in evidence.uses.values())}
        bears = finding.metric in leaders and evidence.uses.keys() & set(finding.uses)
        return 0 if bears else 2, 0
    if finding.topic in _ON_THE_LEADER:
        return 4, _ON_THE_LEADER.index(finding.topic)
    return 5 if finding.severity == Severity.METHOD else 3, 0


# The verdict fills this table.
RECOMMENDATIONS = Analysis([Recommendation], applies=is_diagnosed)

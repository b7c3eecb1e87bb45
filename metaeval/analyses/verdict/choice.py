"""Which metric to use for single outputs and for systems, or why none can be recommended."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.strength import (
    WEAK,
    beats_chance,
    better_length,
    coefficient_title,
    described,
    leads_flipped,
    length_estimate,
    strength,
)
from metaeval.findings import Finding, Use, notice
from metaeval.prose import counted, decimal, listed, sentences, spelt, they
from metaeval.stats.sample import TOLERANCE

# On the scale of Pearson's r. Below this a metric is recommended with a warning.
_MODERATE = 0.5
_FEWEST_SYSTEMS = 6
_USES = {"outputs": "judging single outputs", "systems": "ranking systems"}
_RUN_AGAIN = notice("settle_and_run_again", "Settle the warning, and run the study again.")
_IMPROVE_THE_RATINGS = notice(
    "improve_the_ratings",
    "The raters agree so little with each other that no metric can agree with them well. Sharpen "
    "their instructions or add raters, and then try the metrics again.",
)


class Choice(NamedTuple):
    """`metric` is the one that is recommended, if any is."""

    finding: Finding
    next_step: Finding
    metric: str = ""


def choose(use: Use, evidence: Evidence, is_blocked: bool, raters_disagree: bool) -> Choice:
    board = evidence.uses[use]
    if refusal := _too_little(use, board, evidence):
        return refusal
    best = described(board, board.leader)
    if refusal := _shortcoming(use, board, evidence, raters_disagree):
        if not is_blocked:
            return refusal
        text = refusal.finding.marked
        text = f"As the data stands, {text[0].lower()}{text[1:]}"
        return Choice(notice("as_it_stands", text), _RUN_AGAIN)
    if is_blocked:
        text = (
            f"Until that is settled, no metric can be recommended for {_USES[use]}. As the data "
            f"stands, {best} leads."
        )
        return Choice(notice("withheld", text), _RUN_AGAIN)
    parts = [f"For {_USES[use]}, use {best}."]
    if strength(board, board.leader) < _MODERATE:
        parts.append(
            f"It agrees with {evidence.raters} only moderately, so expect many wrong calls."
        )
    parts += [_lead(board), *_remarks(use, board, evidence)]
    if use == "outputs" and _outcome_against_length(board) == "ahead":
        parts.append("It is not clearly better than going by length alone.")
    step = f"Before relying on {board.leader}, read the outputs that it gets most wrong."
    if _level_with_leader(board):
        step += " Or take a cheaper metric that cannot be told apart from it."
    finding = notice("recommended", sentences(*parts))
    return Choice(finding, notice("read_the_examples", step), board.leader)


def add_metrics(evidence: Evidence) -> Finding:
    """The next step, where there is no metric to test."""
    dataset = evidence.dataset
    texts = (
        "references" if dataset.has("candidate") else "the texts with --candidate and --reference"
    )
    text = f"To test a metric, add {texts}, or name a column of scores with --score."
    if len(dataset.extra.columns):
        text += " `metaeval check` lists the columns that were not used."
    return notice("add_metrics", text).in_verdict("next", evidence.dimension)


def _too_little(use: Use, board: Leaderboard, evidence: Evidence) -> Choice | None:
    def too_few(count: int, unit: str, fewest: int) -> Choice:
        text = sentences(
            f"With only {counted(count, unit)}, no metric can be chosen for {_USES[use]}: that "
            f"takes {fewest}.",
            f"So far {described(board, board.leader)} leads." if board.leader else "",
            *_remarks(use, board, evidence),
        )
        step = f"Get ratings for at least {fewest} {unit}s. "
        step += "`metaeval sample` draws a sheet to fill in."
        return Choice(notice("too_few", text), notice("rate_more", step))

    if use == "systems" and 1 < (count := len(evidence.system_sizes)) < _FEWEST_SYSTEMS:
        return too_few(count, "system", _FEWEST_SYSTEMS)
    if not board.leader and board.baseline and len(board.entries) == 1:
        baseline = described(board, board.baseline)
        text = f"Only the baseline was measured, {baseline}, so there is no metric to recommend."
        return Choice(notice("only_the_baseline", text), add_metrics(evidence))
    if not board.leader:
        rows = evidence.boards.rows_of(board).values()
        reasons = [r.note.marked for r in rows if r.note and r.metric not in board.baselines]
        text = sentences(f"No metric could be measured for {_USES[use]}.", *reasons[:1])
        step = "Run `metaeval check` on the input, to see whether it was read as you meant."
        return Choice(notice("nothing_measured", text), notice("check_the_input", step))
    if evidence.items < FEWEST_ITEMS and not evidence.scores_whole_systems:
        return too_few(evidence.items, "item", FEWEST_ITEMS)
    return None


def _shortcoming(
    use: Use, board: Leaderboard, evidence: Evidence, raters_disagree: bool
) -> Choice | None:
    leader, best = board.leader, described(board, board.leader)

    def refusal(code: str, reason: str, *remarks: str) -> Choice:
        step = notice(
            "try_other_metrics",
            f"Keep to raters for {_USES[use]} for now. Try another kind of metric, such as an LLM "
            "judge that is asked about this quality: add its replies with --judge.",
        )
        finding = notice(code, sentences(reason, f"The closest is {best}.", *remarks))
        return Choice(finding, _IMPROVE_THE_RATINGS if raters_disagree else step)

    remarks = _remarks(use, board, evidence)
    if not beats_chance(board, leader):
        counts_ties = board.coefficient in ("tau_like", "pairwise_accuracy") and not board.symmetric
        if counts_ties and use == "outputs":
            remarks.append("Ties can pull this coefficient down, so look at a correlation too.")
        reason = (
            f"{_no_metric(board, evidence, 0)} is shown to do better than chance at {_USES[use]}."
        )
        return refusal("could_be_chance", reason, *remarks)
    if strength(board, leader) < WEAK[use]:
        reason = f"{_no_metric(board, evidence, WEAK[use])} is good enough for {_USES[use]}."
        return refusal("too_weak", reason, *remarks)
    # Among a few systems, an exact tie with length says only that they are an easy test.
    loses = (length := length_estimate(board)) > board.estimate(leader) + TOLERANCE
    if loses or (use == "outputs" and _length_is_as_good(board)):
        reason = (
            f"No metric can be recommended for {_USES[use]}, because preferring "
            f"{better_length(board)} outputs does at least as well "
            f"({decimal(length, board.counts_votes)})."
        )
        remarks = _remarks(use, board, evidence, on_length=False)
        return refusal("no_better_than_length", reason, *remarks)
    ceiling = np.fmax.reduce([row.noise_ceiling for row in evidence.boards.rows_of(board).values()])
    if use == "systems" and strength(board, leader, ceiling) < WEAK[use]:
        text = (
            "The raters hardly tell these systems apart, so no metric can be chosen for "
            f"{_USES[use]}. {best} leads, but in matching an order that is mostly noise."
        )
        step = "Rate more items, or add systems that differ more in quality."
        return Choice(notice("systems_too_alike", text), notice("tell_systems_apart", step))
    return None


def _no_metric(board: Leaderboard, evidence: Evidence, least: float) -> str:
    """It names the coefficient, if under another one at this level a metric is strong enough."""
    others = [evidence.boards.at(*cell) for cell in evidence.boards.cells if cell[0] == board.level]
    passes = any(
        strength(other, metric) > least and other.entries[metric].low > other.chance(metric)
        for other in others
        if other is not board
        for metric in other.contenders
    )
    title = coefficient_title(board)
    return f"By {title}, no metric" if passes and title else "No metric"


def _level_with_leader(board: Leaderboard) -> list[str]:
    """The metrics that were tested against the leader, and not beaten."""
    return [
        other
        for other in board.contenders[1:]
        if other in board.comparable and board.compare(board.leader, other).p_adjusted > board.alpha
    ]


def _lead(board: Leaderboard) -> str:
    """How sure it is that the leader is the best."""
    rivals, level = board.contenders[1:], _level_with_leader(board)
    if level:
        is_all = len(level) == len(rivals) > 2
        names = "any of the other metrics" if is_all else listed(level, most=6, word="or")
        return f"This data cannot tell it apart from {names}."
    if beaten := [other for other in rivals if board.beats(board.leader, other)]:
        is_all = len(beaten) == len(rivals) > 1
        return f"It is clearly ahead of {'every other metric' if is_all else listed(beaten)}."
    return "Its lead over the others was not tested." if rivals and not board.groups else ""


def _remarks(use: Use, board: Leaderboard, evidence: Evidence, on_length: bool = True) -> list[str]:
    """What to know of the leader, whether or not it is recommended."""
    rivals, leader, remarks = board.contenders[1:], board.leader, list[str]()
    if use == "systems" and leader:
        remarks += _on_systems(leader, evidence)
        if on_length and _length_is_as_good(board):
            order = ", shortest first," if better_length(board) == "shorter" else ""
            remarks.append(f"Length alone{order} ranks them at least as well.")
    if higher := [other for other in rivals if board.estimate(other) > board.estimate(leader)]:
        groups = {"pooled": "outputs", "within_item": "items"}.get(board.level, "systems")
        remarks.append(
            f"{they(higher, 'score')} higher, but only by leaving out some of the {groups}."
        )
    if better := [other for other in rivals if other not in higher and board.beats(other, leader)]:
        remarks.append(
            f"It loses to {listed(better)} where both have a figure, but covers more of the data."
        )
    return remarks


def _on_systems(leader: str, evidence: Evidence) -> Iterator[str]:
    own = [r for r in evidence.agreement.systems if r.metric == leader and not isnan(r.score)]
    ranks = np.array([(row.rating_rank, row.score_rank) for row in own]).reshape(-1, 2)
    ranks = ranks[~np.isnan(ranks).any(axis=1)]
    right = pairs = 0
    for rank in ranks:
        below = ranks > rank
        right, pairs = right + int(below.all(axis=1).sum()), pairs + int(below[:, 0].sum())
    share = f"{right:,} of {counted(pairs, 'pair')}"
    yield f"It puts {share} of systems in the same order as {evidence.raters}."
    if (zeros := sum(row.score == 0 for row in own)) > 1:
        yield f"But it is 0 for {spelt(zeros)} systems, and cannot order those."


def _length_is_as_good(board: Leaderboard) -> bool:
    return length_estimate(board) >= board.estimate(board.leader) - TOLERANCE


def _outcome_against_length(board: Leaderboard) -> str | None:
    """Length is read whichever way round does better."""
    if not (leader := board.leader) or not (baseline := board.baseline):
        return None
    if better_length(board) == "shorter":
        # The comparison that was tested is with length the other way round.
        tested = np.isfinite(board.entries[baseline].low)
        beats, loses = tested and leads_flipped(board, baseline), False
    else:
        beats, loses = board.beats(leader, baseline), board.beats(baseline, leader)
        tested = np.isfinite(board.compare(leader, baseline).p_adjusted)
    unclear = "behind" if _length_is_as_good(board) else "ahead" if tested else "untested"
    return "beats" if beats else "loses" if loses else unclear


def against_length(evidence: Evidence) -> Iterator[Finding]:
    board = evidence.uses.get("outputs")
    if not board or not (outcome := _outcome_against_length(board)):
        return
    ours, length = (
        decimal(value, board.counts_votes)
        for value in (board.estimate(board.leader), length_estimate(board))
    )
    rival = f"preferring the {better_length(board)} output ({ours} against {length})"
    claim = {
        "beats": f"clearly beats {rival}",
        "loses": f"does clearly worse than {rival}",
        "ahead": f"is ahead of {rival}, but that could be chance",
        "untested": f"is ahead of {rival}, but that was not tested",
        "behind": f"does not beat {rival}",
    }[outcome]
    finding = notice("against_length", f"{board.leader} {claim}.")
    yield finding.in_verdict("baseline", evidence.dimension, board.leader)

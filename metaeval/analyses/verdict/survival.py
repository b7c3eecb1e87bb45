"""Conclusions that do not survive a change of level, or of the way in which texts are written.

Pooled figures also reward a metric for telling easy items from hard ones, which is of no use to
someone who compares outputs for the same input.
"""

from collections.abc import Iterator

import numpy as np

from metaeval.analyses.diagnosis.surface import PlainScores, dividing_habits
from metaeval.analyses.legacy import Fact
from metaeval.analyses.verdict.evidence import (
    WEAK,
    Evidence,
    beats_chance,
    figure,
    length_estimate,
    runs_against,
    strength,
    title,
)
from metaeval.stats.ties import TOLERANCE
from metaeval.wording import undermining as say
from metaeval.wording.note import Note

# On the scale of Pearson's r.
_SMALLEST_FALL = 0.05


def changes_with_level(evidence: Evidence) -> Iterator[Fact]:
    pooled, within, headline = evidence.pooled, evidence.within_items, evidence.boards.outputs
    if not (pooled and within and headline and pooled.leader and within.leader):
        return

    def fact(note: Note, metric: str) -> Fact:
        return Fact(evidence.dimension, note, "caveat", metric, ("outputs",), only_if_leading=True)

    reversed_metrics = [
        metric
        for metric in headline.contenders
        if metric in pooled.order and metric in within.order
        for one, other in ((pooled, within), (within, pooled))
        if beats_chance(one, metric, clearly=True) and runs_against(other, metric)
    ]
    for metric in reversed_metrics:
        figures = title(pooled), pooled.estimate(metric), within.estimate(metric)
        yield fact(say.sign_changes(metric, *figures, evidence.raters), metric)

    leader = headline.leader
    # A leader that loses to length over all outputs too has no conclusion left to lose.
    stands = leader not in reversed_metrics and not length_estimate(pooled) >= pooled.estimate(
        leader
    )
    if headline is pooled and leader in within.order and stands:
        ours, length = within.estimate(leader), length_estimate(within)
        if length > ours + TOLERANCE and (
            beats_chance(within, within.baseline, clearly=True)
            or runs_against(within, within.baseline)
        ):
            shortest = length > within.estimate(within.baseline)
            note = say.loses_to_length_within_items(leader, title(within), ours, length, shortest)
            yield fact(note, leader)
        elif (
            strength(within, leader, within.entries[leader].high)
            < WEAK["outputs"]
            <= strength(pooled, leader)
        ):
            yield fact(say.weak_within_items(figure(within, leader)), leader)

    other = within if headline is pooled else pooled
    if other.leader != leader and leader in other.order and beats_chance(other, other.leader):
        figures = title(other), other.estimate(other.leader), other.estimate(leader)
        word = say.leader_changes if other.beats(other.leader, leader) else say.leader_may_change
        yield fact(word(other.level, other.leader, leader, *figures), leader)


def surface_effects(evidence: Evidence, plain: PlainScores) -> Iterator[Fact]:
    """Where a leader owes its figure to a habit of writing that only some systems have."""
    for habit in dividing_habits(evidence.dataset, evidence.aligned):
        for use, board in evidence.uses.items():
            leader = board.leader
            own = next((each for each in evidence.scores if each.label == leader), None)
            # Past the headline, a leader that is too weak anyway has nothing to lose.
            if not own or (
                board is not evidence.boards.headline and strength(board, leader) < WEAK[use]
            ):
                continue
            if not (rescored := plain.without(habit, own)):
                continue
            before, after = board.estimate(leader), evidence.estimates_of([rescored], board)[leader]
            if strength(board, leader) - strength(board, leader, after) >= _SMALLEST_FALL:
                runner_up = max(map(board.estimate, board.contenders[1:2]), default=-np.inf)
                decisive = after < runner_up or strength(board, leader, after) < WEAK[use]
                note = say.habit_helps(
                    habit.name, habit.systems, leader, use, title(board), before, after
                )
                note = say.habit_decides(note, habit.ignored_by(own.metric)) if decisive else note
                yield Fact(evidence.dimension, note, "caveat", leader, (use,))

"""Scores and ratings that may point the other way than was assumed. Nothing is flipped here."""

from collections.abc import Iterator

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.legacy import Fact
from metaeval.analyses.verdict.evidence import (
    WEAK,
    Evidence,
    beats_chance,
    figure,
    leads_flipped,
    runs_against,
    strength,
    title,
)
from metaeval.data.column_names import suggests_low_is_good
from metaeval.metrics.scores import Scores
from metaeval.wording import undermining as say


def doubtful_directions(evidence: Evidence, board: Leaderboard) -> Iterator[Fact]:
    within = evidence.within_items
    # Where the sign changes with the level, flipping the score would mend nothing.
    against = [
        metric
        for metric in board.contenders
        if runs_against(board, metric)
        and not (within and metric in within.order and beats_chance(within, metric, clearly=True))
    ]
    columns = [each for each in evidence.scores if each.label in board.contenders]
    open_to_doubt = [each for each in columns if _is_open_to_doubt(each, evidence)]
    # Unless some metric agrees with the ratings, it may be they that are upside down.
    none_agrees = not any(beats_chance(board, metric, clearly=True) for metric in board.contenders)
    turn = say.how_to_turn_ratings(
        evidence.dimension, evidence.dimension not in evidence.dataset.lower_is_better
    )
    every = against == board.contenders
    if against and (len(against) > 1 or not any(each.label in against for each in open_to_doubt)):
        worst = min(against, key=board.estimate)
        if every or (none_agrees and strength(board, worst) <= -WEAK["outputs"]):
            note = say.all_run_against(figure(board, worst), evidence.raters, every, turn)
            yield Fact(evidence.dimension, note)
            return
    for each in columns:
        metric, is_open = each.label, each in open_to_doubt
        named = is_open and each.higher_is_better and suggests_low_is_good(metric)
        about = figure(board, metric), evidence.raters
        column = each.column if each.metric else each.column or metric
        advice = say.how_to_settle(metric, column, each.is_judge, each.higher_is_better)
        if is_open and (metric in against or named) and _would_lead_or_tie(board, metric):
            flipped = board.flipped(board.estimate(metric))
            ways = [advice, *[turn] * (none_agrees and not named)]
            note = say.direction_unsettled(metric, *about, title(board), flipped, ways)
            yield Fact(evidence.dimension, note, metric=metric)
        elif named:
            note = say.named_like_an_error(
                metric, beats_chance(board, metric, clearly=True), advice
            )
            yield Fact(evidence.dimension, note, metric=metric)
        elif metric in against and strength(board, metric) <= -WEAK["outputs"]:
            yield Fact(
                evidence.dimension,
                say.runs_against(*about, advice if is_open else ""),
                "fault",
                metric,
            )


def _is_open_to_doubt(scores: Scores, evidence: Evidence) -> bool:
    """A built-in metric knows its direction."""
    is_users = scores.metric is None or not scores.metric.is_built_in
    return is_users and scores.label not in evidence.options.higher_is_better


def _would_lead_or_tie(board: Leaderboard, metric: str) -> bool:
    estimate = board.estimate(metric)
    return board.flipped(estimate) > estimate and not leads_flipped(board, metric)

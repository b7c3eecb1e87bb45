"""Scores and ratings that may point the other way than was assumed. Nothing is flipped here."""

import shlex
from collections.abc import Iterator

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.analysis import check
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.strength import (
    WEAK,
    beats_chance,
    described,
    leads_flipped,
    runs_against,
    strength,
    titled,
)
from metaeval.findings import Finding, blocking, mark, notice
from metaeval.metrics.scores import Scores
from metaeval.prose import sentences


def _doubtful_directions(evidence: Evidence) -> Iterator[Finding]:
    if not (board := evidence.main_board):
        return
    within = evidence.beside_outputs("within_item")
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
    dimension, raters, turn = evidence.dimension, evidence.raters, _how_to_turn_ratings(evidence)
    every = against == board.contenders
    if against and (len(against) > 1 or not any(each.label in against for each in open_to_doubt)):
        worst = min(against, key=board.estimate)
        if every or (none_agrees and strength(board, worst) <= -WEAK["outputs"]):
            which = "Every metric" if every else "Every metric that does more than guess"
            text = f"{which} runs against {raters}, above all {described(board, worst)}. {turn}"
            if any(each.label in against for each in open_to_doubt):
                text += " If low scores are the good ones, name them with --lower-is-better."
            finding = blocking("all_run_against", text).in_brief(f"metrics run against {raters}")
            yield finding.in_verdict("caveat", dimension)
            return
    for each in columns:
        metric, is_open, advice = each.label, each in open_to_doubt, _how_to_turn_scores(each)
        runs = f"{described(board, metric)} runs against {raters}"
        if is_open and metric in against and _would_lead_or_tie(board, metric):
            flipped = titled(board, board.flipped(board.estimate(metric)))
            text = sentences(
                f"{runs}, and the other way round it would lead or tie, at {flipped}.",
                advice,
                turn if none_agrees else "",
            )
            yield (
                blocking("direction_unsettled", text)
                .in_brief(f"{metric} may be upside down")
                .in_verdict("caveat", dimension, metric)
            )
        elif metric in against and strength(board, metric) <= -WEAK["outputs"]:
            text = sentences(f"{runs}.", advice if is_open else "")
            yield (
                notice("runs_against", text)
                .in_brief(f"{metric} runs against {raters}")
                .in_verdict("fault", dimension, metric)
            )


def _how_to_turn_ratings(evidence: Evidence) -> str:
    if evidence.on_votes:
        return "Check with `metaeval check` that the votes were read for the right side."
    if (name := evidence.dimension) in evidence.dataset.lower_is_better:
        return "Low ratings were taken as the good ones: check that they are."
    argument = mark(name, "dimension", shlex.quote(name))
    return f"If low ratings are the good ones, add --lower-is-better {argument}."


def _how_to_turn_scores(scores: Scores) -> str:
    if not scores.higher_is_better:
        return "Low scores were taken as the good ones: check that they are."
    column = scores.column if scores.metric else scores.column or scores.label
    flip = f"add --lower-is-better {shlex.quote(column)}"
    if scores.is_judge:
        flip = f"name it with --score and {flip}"
    elif not column:
        flip = "declare the metric with higher_is_better=False"
    keep = f"add --higher-is-better {shlex.quote(scores.label)}"
    return f"If low scores are the good ones, {flip}. If high ones are, {keep}."


def _is_open_to_doubt(scores: Scores, evidence: Evidence) -> bool:
    """A built-in metric knows its direction, and a judge's vote names a side."""
    if scores.is_judge and evidence.on_votes:
        return False
    is_users = scores.metric is None or not scores.metric.is_built_in
    return is_users and scores.label not in evidence.options.higher_is_better


def _would_lead_or_tie(board: Leaderboard, metric: str) -> bool:
    estimate = board.estimate(metric)
    return board.flipped(estimate) > estimate and not leads_flipped(board, metric)


DIRECTION = check(_doubtful_directions)

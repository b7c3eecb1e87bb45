"""Which metric to use for single outputs and for systems, or why none can be recommended."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.legacy import Statement
from metaeval.analyses.verdict.evidence import (
    WEAK,
    Evidence,
    beats_chance,
    figure,
    leads_flipped,
    length_estimate,
    strength,
    title,
)
from metaeval.findings import Use
from metaeval.stats.ties import TOLERANCE
from metaeval.wording import verdict as say
from metaeval.wording.note import Note

# On the scale of Pearson's r. Below this a metric is recommended with a warning.
_MODERATE = 0.5
_FEWEST_SYSTEMS = 6


def choose(use: Use, board: Leaderboard, evidence: Evidence, undermined: bool) -> Statement:
    """The statement's `metric` is the leader if it is recommended, and else empty."""
    leader = board.leader
    best = figure(board, leader) if leader else ""
    remarks = [*(_system_remarks(board, evidence) if use == "systems" and leader else ())]
    remarks += _passed_over(board)
    if use == "systems" and 1 < (count := evidence.systems["system"].nunique()) < _FEWEST_SYSTEMS:
        note = say.too_few(use, count, "system", _FEWEST_SYSTEMS, best, remarks)
    elif not leader and board.baseline and len(board.entries) == 1:
        note = say.only_the_baseline(figure(board, board.baseline))
    elif not leader:
        note = say.nothing_measured(use, _reason(board, evidence.tables["correlations"]))
    elif evidence.items < FEWEST_ITEMS and not evidence.scores_whole_systems:
        note = say.too_few(use, evidence.items, "item", FEWEST_ITEMS, best, remarks)
    elif shortcoming := _shortcoming(use, board, evidence, best, remarks):
        note = say.as_it_stands(shortcoming) if undermined else shortcoming
    elif undermined:
        note = say.withheld(use, best)
    else:
        moderate = [say.moderate(evidence.raters)] * (strength(board, leader) < _MODERATE)
        if use == "outputs":
            unclear = (each.note.fields["outcome"] == "ahead" for each in against_length(board))
            remarks += [say.length_is_close()] * any(unclear)
        note = say.recommended(use, best, [*moderate, *_lead(board), *remarks])
        return Statement(use, note, leader)
    return Statement(use, note)


def _shortcoming(
    use: Use, board: Leaderboard, evidence: Evidence, best: str, remarks: list[Note]
) -> Note | None:
    if not beats_chance(board, board.leader):
        counts_ties = board.coefficient in ("tau_like", "pairwise_accuracy") and not board.symmetric
        ties = [say.ties_count()] * (counts_ties and use == "outputs")
        return say.could_be_chance(use, _only_under(board, evidence, 0), best, remarks + ties)
    if strength(board, board.leader) < WEAK[use]:
        return say.too_weak(use, _only_under(board, evidence, WEAK[use]), best, remarks)
    # Among a few systems, an exact tie with length says only that they are an easy test.
    loses = length_estimate(board) > board.estimate(board.leader) + TOLERANCE
    if loses or (use == "outputs" and _length_is_as_good(board)):
        remarks = [each for each in remarks if each.code != "length_ranks_as_well"]
        length = length_estimate(board)
        shortest = length > board.estimate(board.baseline)
        return say.no_better_than_length(use, best, length, shortest, board.counts_votes, remarks)
    if use == "systems" and strength(board, board.leader, _ceiling(board, evidence)) < WEAK[use]:
        return say.systems_too_alike(best)
    return None


def _ceiling(board: Leaderboard, evidence: Evidence) -> float:
    """What a metric that knew each system's true quality would reach. NaN where unknown."""
    return float(_rows_of(board, evidence.tables["correlations"])["noise_ceiling"].max())


def _rows_of(board: Leaderboard, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["level"].eq(board.level) & table["coefficient"].eq(board.coefficient)]


def level_with_leader(board: Leaderboard) -> list[str]:
    """The metrics that were tested against the leader, and not beaten."""
    return [
        other
        for other in board.contenders[1:]
        if other in board.comparable and board.compare(board.leader, other).p_adjusted > board.alpha
    ]


def against_length(board: Leaderboard) -> Iterator[Statement]:
    """Length is read whichever way round does better."""
    if not (leader := board.leader) or not (baseline := board.baseline):
        return
    ours, length = board.estimate(leader), length_estimate(board)
    shortest = length > board.estimate(baseline)
    if shortest:
        # The comparison that was tested is with length the other way round.
        tested = np.isfinite(board.entries[baseline].low)
        beats, loses = tested and leads_flipped(board, baseline), False
    else:
        beats, loses = board.beats(leader, baseline), board.beats(baseline, leader)
        tested = np.isfinite(board.compare(leader, baseline).p_adjusted)
    unclear = "behind" if _length_is_as_good(board) else "ahead" if tested else "untested"
    outcome = "beats" if beats else "loses" if loses else unclear
    note = say.against_length(leader, outcome, ours, length, shortest, board.counts_votes)
    yield Statement("baseline", note, leader)


def _reason(board: Leaderboard, correlations: pd.DataFrame) -> str:
    rows = _rows_of(board, correlations)
    return next(filter(None, rows["note"][~rows["metric"].isin(board.baselines)]), "")


def _only_under(board: Leaderboard, evidence: Evidence, least: float) -> str:
    """The coefficient's name, if under another one at this level some metric is strong enough."""
    others = [evidence.boards.at(*cell) for cell in evidence.boards.cells if cell[0] == board.level]
    passes = any(
        strength(other, metric) > least and other.entries[metric].low > other.chance(metric)
        for other in others
        if other is not board
        for metric in other.contenders
    )
    return title(board) if passes else ""


def _length_is_as_good(board: Leaderboard) -> bool:
    return length_estimate(board) >= board.estimate(board.leader) - TOLERANCE


def _lead(board: Leaderboard) -> Iterator[Note]:
    """How sure it is that the leader is the best."""
    rivals, level = board.contenders[1:], level_with_leader(board)
    beaten = [other for other in rivals if board.beats(board.leader, other)]
    if level:
        yield say.level_with(level, len(level) == len(rivals) > 2)
    elif beaten:
        yield say.clearly_ahead(beaten, len(beaten) == len(rivals) > 1)
    elif rivals and not board.groups:
        yield say.lead_untested()


def _passed_over(board: Leaderboard) -> Iterator[Note]:
    rivals, leader = board.contenders[1:], board.leader
    if higher := [other for other in rivals if board.estimate(other) > board.estimate(leader)]:
        yield say.passed_over(higher, board.level)
    if better := [other for other in rivals if other not in higher and board.beats(other, leader)]:
        yield say.better_where_defined(better)


def _system_remarks(board: Leaderboard, evidence: Evidence) -> Iterator[Note]:
    own = evidence.systems[evidence.systems["metric"] == board.leader]
    ranks = own[["rating_rank", "score_rank"]].dropna().to_numpy(dtype=float)
    right = pairs = 0
    for rank in ranks:
        below = ranks > rank
        right, pairs = right + int(below.all(axis=1).sum()), pairs + int(below[:, 0].sum())
    yield say.pairs_in_order(right, pairs, evidence.raters)
    if (zeros := int((own["score"] == 0).sum())) > 1:
        yield say.zero_for_systems(zeros)
    if _length_is_as_good(board):
        yield say.length_ranks_as_well(length_estimate(board) > board.estimate(board.baseline))

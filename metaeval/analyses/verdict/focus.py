"""The verdict on the metric that `--focus` names: is it the one to use, and if not, which is?"""

from metaeval.analyses.strength import titled
from metaeval.analyses.verdict.choice import Choice, Contest
from metaeval.findings import Finding, notice
from metaeval.prose import sentences


def on_focus(focus: str, contest: Contest, choice: Choice) -> Finding:
    board, recommended = contest.board, [row.metric for row in choice.recommended]
    instead = f"Use {recommended[0]}." if recommended and focus not in recommended else ""
    if focus not in board.order:
        text = f"{focus} could not be measured for {contest.purpose}."
        return notice("focus_not_measured", sentences(text, instead)).in_brief("not measured")
    figure, standing = titled(board, board.estimate(focus)), _against_its_best_rival(focus, contest)
    opening = f"{contest.described(focus)} is {standing}." if standing else ""
    if focus in recommended:
        text = sentences(opening, f"{focus} can be used for {contest.purpose}.")
        answer = "for these systems only" if contest.is_for_these_systems else "yes"
        brief = f"{answer}: " + ", ".join(filter(None, [figure, standing]))
        return notice("focus_recommended", text).in_brief(brief)
    shortfall = contest.shortfall(focus) if focus in board.contenders else None
    why = f": {shortfall.brief}" if shortfall else ""
    text = sentences(opening, f"{focus} is not recommended for {contest.purpose}{why}.", instead)
    reason = shortfall.brief if shortfall else choice.finding.brief
    if recommended and (contest.beats(recommended[0], focus) or not shortfall):
        reason = "clearly behind" if contest.beats(recommended[0], focus) else standing
    brief = sentences("no: " + ", ".join(filter(None, [figure, reason])) + ".", instead)
    return notice("focus_not_recommended", text).in_brief(brief)


def _against_its_best_rival(focus: str, contest: Contest) -> str:
    board = contest.board
    if not (rival := next((metric for metric in board.contenders if metric != focus), "")):
        return ""
    if contest.beats(focus, rival):
        return f"clearly ahead of {rival}"
    if contest.beats(rival, focus):
        return f"clearly behind {rival}"
    side = "ahead of" if board.order.index(focus) < board.order.index(rival) else "behind"
    return f"not clearly {side} {rival}"

"""What a suite says of its metrics. A claim about a mean comes with the wins and losses in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isnan

from metaeval.analyses.suites.overall import Overall
from metaeval.findings import Finding, notice, warning
from metaeval.prose import counted, decimal, listed


def verdict(overall: Overall) -> Iterator[Finding]:
    board, leader, length = overall.board, overall.board.leader, overall.board.baseline
    if overall.focus and (claims := _claims(overall, overall.focus, overall.metrics)):
        if len(overall.complete) < len(overall.metrics):
            claims += " Each pair is compared where both ran."
        yield notice("focus_overall", claims).in_verdict("focus", metric=overall.focus)
    yield _leader(overall)
    if not board.beats(leader, length) and not isnan(board.compare(leader, length).p_adjusted):
        yield warning(
            "overall_length",
            f"On average, {leader} is not significantly better than length alone"
            f"{_record(overall, leader, length)}, which reaches {decimal(board.estimate(length))}.",
        ).in_verdict("baseline", metric=leader)
    statistics = {(each.board.level, each.board.coefficient) for each in overall.columns}
    if leader and len(statistics) > 1:
        yield warning(
            "unlike_statistics",
            f"The mean mixes {len(statistics)} different coefficients or levels, because each "
            "study keeps its own. Use it to order the metrics, and not as a correlation. For one "
            "measure throughout, give both, as in --level pooled --coefficient kendall.",
        ).in_verdict("caveat")
    yield notice(
        "open_a_study", "Before you choose, open the report of the study nearest to your task."
    ).in_verdict("next")


def _leader(overall: Overall) -> Finding:
    board, leader, others = overall.board, overall.board.leader, overall.board.contenders[1:]
    is_partial = len(overall.complete) < len(overall.metrics)
    if not leader or (is_partial and not others):
        return notice(
            "no_overall_standing",
            f"Baselines aside, {f'only {leader}' if leader else 'no metric'} has an estimate in "
            "every study, so there is no overall ranking.",
        ).in_verdict("overall")
    mean = decimal(board.estimate(leader))
    if not others:
        text = f"The mean agreement of {leader} is {mean}."
        return notice("only_mean", text).in_verdict("overall", metric=leader)
    among = "Of the metrics that ran everywhere, " if is_partial else ""
    said = [f"{among}{leader} has the highest mean agreement, {mean}.", _by_column(overall)]
    if any(isnan(board.compare(leader, metric).p_adjusted) for metric in others):
        said.append("Its lead could not be tested.")
    elif leader != overall.focus:
        said.append(_claims(overall, leader, others))
    return notice("overall_leader", " ".join(said)).in_verdict("overall", metric=leader)


def _claims(overall: Overall, metric: str, others: Sequence[str]) -> str:
    """How a metric's mean stands to those of the others, as far as that was tested."""
    by_sign: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for other in others:
        row = overall.pairs.get((metric, other)) or overall.pairs.get((other, metric))
        if row and not isnan(row.p_adjusted):
            sign = 1 if (row.difference > 0) == (row.metric_a == metric) else -1
            by_sign[sign if row.p_adjusted <= overall.board.alpha else 0].append(other)
    verbs = {
        1: "is significantly better than",
        -1: "is significantly worse than",
        0: "cannot be told apart from",
    }
    clauses = [
        f"{verbs[sign]} {_rivals(overall, metric, own, sign)}"
        for sign, own in by_sign.items()
        if own
    ]
    if not clauses:
        return ""
    return (
        f"On average, {metric} {'; it '.join(clauses)}. Brackets count its significant wins and "
        f"losses in {_columns(overall, len(overall.columns))}."
    )


def _rivals(overall: Overall, metric: str, others: Sequence[str], sign: int) -> str:
    """A long list is cut short, but never by a rival against which a column says the opposite."""

    def against(other: str) -> int:
        wins, losses = (count or 0 for count in overall.wins_and_losses(metric, other))
        return {1: losses, -1: wins, 0: min(wins, losses)}[sign]

    named = [
        each + _record(overall, metric, each) for each in sorted(others, key=lambda o: -against(o))
    ]
    most = max(4, 1 + sum(against(other) > 0 for other in others))
    return listed(named, most, "and" if sign else "or")


def _record(overall: Overall, metric: str, other: str) -> str:
    wins, losses = overall.wins_and_losses(metric, other)
    return "" if wins is None else f" (won {wins}, lost {losses})"


def _columns(overall: Overall, count: int) -> str:
    """Return "3 studies", or "3 columns" where some study has several."""
    if len({each.study for each in overall.columns}) < len(overall.columns):
        return counted(count, "column")
    return counted(count, "study", "studies")


def _by_column(overall: Overall) -> str:
    """How the metric with the highest mean does in the single columns."""
    leader, boards = overall.board.leader, [each.board for each in overall.columns]
    leads = Counter(board.leader for board in boards)
    led = leads.pop(leader, 0)
    others = listed([metric for metric, _ in leads.most_common()], word="or")
    of_all = f"of the {_columns(overall, len(boards))}"
    if not leads:
        text = "It also leads in every column."
    elif led:
        text = f"It leads in {led} {of_all}, and {others} does in the rest."
    else:
        text = f"Yet in each {of_all}, the leader is another metric: {others}."
    if behind := sum(b.estimate(b.baseline) > b.estimate(leader) for b in boards if b.baseline):
        text += f" Length alone does better than {leader} in {_columns(overall, behind)}."
    return text

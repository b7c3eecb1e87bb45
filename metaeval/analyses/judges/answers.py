"""What the verdict says of judges: whether one can replace a rater, and which not to rely on."""

from collections.abc import Iterator, Sequence
from math import inf, isnan

from metaeval.analyses.judges.agreement import Statistic, of_each_judge, rates_of
from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.judges.replacement import Replacement
from metaeval.findings import Finding, blocking, mark, warning
from metaeval.prose import counted, decimal, listed, sentences
from metaeval.stats.alt_test import FEWEST_ROWS

_CANNOT_BE_TESTED = (
    f"Whether a judge can replace a rater cannot be tested: that takes {FEWEST_ROWS} outputs that "
    "the same rater and another both labelled."
)


def answer(
    panel: Panel, judges: Sequence[Judge], rows: Sequence[Replacement], rates: Sequence[Statistic]
) -> Finding:
    """On the best judge. For pass-or-fail labels it opens with the failures that it catches."""
    tested = [row for row in rows if row.role == "judge" and row.raters]
    # Not by advantage, in which a judge that nearly always gives the usual label does well.
    tested.sort(key=lambda row: inf if isnan(row.kappa_gap) else -row.kappa_gap)
    tested.sort(key=lambda row: (not row.can_replace, row.replaces_rater == "no"))
    if not tested:
        kappas = [row for row in of_each_judge(rates, "kappa") if not isnan(row.estimate)]
        best = max(kappas, key=lambda row: row.estimate).metric if kappas else judges[0].label
        code, text, brief = "replacement_unknown", _CANNOT_BE_TESTED, "cannot be tested"
    elif able := [row for row in tested if row.can_replace]:
        best, code, text = able[0].metric, "can_replace", _can_replace(able, judges)
        brief = f"yes: {listed([row.metric for row in able], 3, 'or')}"
    else:
        code = "cannot_replace" if tested[0].replaces_rater == "no" else "replacement_not_shown"
        best, text = tested[0].metric, _falls_short(tested, judges)
        is_sure = code == "cannot_replace" and len(tested) == len(judges)
        brief = "no" if is_sure else "not shown"
        if is_sure and all(row.high < 0 for row in tested):
            brief += ": worse than a constant"
    caught, in_full = _catches(panel, best, rates)
    return warning(code, sentences(in_full, text)).in_brief(
        f"{brief}; {caught}" if caught else brief
    )


def barred(
    panel: Panel, rows: Sequence[Replacement], rates: Sequence[Statistic]
) -> Iterator[Finding]:
    """Judges whose pass or fail cannot be acted on, however well it correlates with people's.

    On a longer scale a low kappa may be a mere offset, which leaves the order of outputs sound.
    """
    caught = {row.metric: row for row in of_each_judge(rates, rates_of(panel.is_low_good)[0])}
    for row in rows:
        if row.metric not in caught:
            continue
        if row.kappa_gap < -row.margin and row.kappa_gap_high < 0:
            reason = f"it agrees with people far less than a rater does ({_kappas(row)})"
        elif caught[row.metric].high < 0.5 and not row.kappa_is_near:
            reason = "it misses most failures"
        else:
            continue
        text = f"Do not pass or fail single outputs by {row.metric}: {reason}."
        finding = blocking("unsound_labels", text).in_brief(
            f"do not pass or fail outputs by {row.metric}"
        )
        yield finding.in_verdict("judge_fault", panel.dimension, row.metric, ["outputs"])


def _catches(panel: Panel, judge: str, rates: Sequence[Statistic]) -> tuple[str, str]:
    """In brief, and in full."""
    own = {row.statistic: row for row in rates if row.metric == judge}
    caught, kept = (own.get(name) for name in rates_of(panel.is_low_good))
    if caught is None or kept is None or isnan(caught.estimate):
        return "", ""
    ends = "" if isnan(caught.low) else f" ({caught.low:.0%} to {caught.high:.0%})"
    label = mark(panel.names[panel.is_low_good], "label")
    rest = "" if isnan(kept.estimate) else f", and fails {1 - kept.estimate:.1%} of the rest"
    catches = f"{judge} catches {caught.estimate:.0%}"
    return f"{catches} of failures", f"{catches}{ends} of the failures (“{label}”){rest}."


def _kappas(row: Replacement) -> str:
    return f"kappa {decimal(row.kappa)} against {decimal(row.rater_kappa)}"


def _can_replace(able: Sequence[Replacement], judges: Sequence[Judge]) -> str:
    best, names = able[0], [row.metric for row in able]
    has_failures = any(judge.label in names and not judge.used.all() for judge in judges)
    where = " where a grade is given" if has_failures else ""
    return (
        f"{listed(names)} can replace a rater{where}: {'it' if len(able) == 1 else best.metric} "
        f"matches {best.matched} of {counted(best.raters, 'rater')} within a margin of "
        f"{best.margin:g} ({_kappas(best)})."
    )


def _falls_short(tested: Sequence[Replacement], judges: Sequence[Judge]) -> str:
    best = tested[0]
    is_sure, reason = best.replaces_rater == "no", _shortfall(best)
    if len(judges) == 1:
        verb = "cannot" if is_sure else "is not shown to be able to"
        return f"{best.metric} {verb} replace a rater: it {reason}."
    verb = "can" if is_sure and len(tested) == len(judges) else "is shown to be able to"
    return f"No judge {verb} replace a rater: the closest, {best.metric}, {reason}."


def _shortfall(row: Replacement) -> str:
    """The gravest. What is shown to fail comes before what is not shown to hold."""
    always = f"always answering {mark(row.constant, 'label')}"
    if row.high < 0:
        return f"does clearly worse than {always}"
    if row.kappa_gap_high < -row.margin:
        return f"agrees with people far less than a rater does ({_kappas(row)})"
    if row.replaces_rater == "no":
        return f"is behind most raters by more than the margin of {row.margin:g}"
    if not row.beats_constant:
        return f"does not clearly beat {always}"
    if not row.passed:
        matches = f"shown to match only {row.matched}" if row.matched else "not shown to match any"
        return f"is {matches} of {counted(row.raters, 'rater')} within a margin of {row.margin:g}"
    return f"may be more than {row.margin:g} behind a rater ({_kappas(row)})"

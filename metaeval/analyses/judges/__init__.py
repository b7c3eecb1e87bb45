"""Judges: metrics that answer on the raters' own scale, measured as a rater would be."""

from collections.abc import Iterator, Sequence

from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Run
from metaeval.analyses.judges import agreement, answers, reliability, replacement
from metaeval.analyses.judges.panel import Judge, Panel, constants_of, panels_of
from metaeval.analyses.outcome import Found
from metaeval.analyses.view import View
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding
from metaeval.render.document import Block


def _measure(run: Run) -> Iterator[Found]:
    panels = list(panels_of(run.dataset, run.scores, run.options))
    with run.progress.stage("Measuring the judges", len(panels)) as advance:
        for panel, judges in panels:
            if doubt := run.doubts.get(panel.dimension):
                yield from _withheld(run.dataset, panel, judges, doubt.finding)
            else:
                yield from _on_dimension(run.dataset, panel, judges)
            advance(1)


def _withheld(
    dataset: Dataset, panel: Panel, judges: Sequence[Judge], doubt: Finding
) -> Iterator[Found]:
    """A judge's rates depend on which outputs were rated. The choice among metrics goes ahead."""
    for judge in judges:
        yield agreement.withheld(panel, judge, doubt)
        yield replacement.untested(panel, judge, doubt)
        yield from reliability.failures(dataset, panel, judge, with_gap=False)
    yield doubt.in_brief("unknown: see the warning").in_verdict("judge", panel.dimension, uses=())


def _on_dimension(dataset: Dataset, panel: Panel, judges: Sequence[Judge]) -> Iterator[Found]:
    constants = list(constants_of(panel, judges))
    statistics = []
    for judge in judges:
        statistics += agreement.of_judge(panel, judge) + reliability.of_judge(panel, judge)
    for constant in constants:
        statistics += agreement.of_judge(panel, constant) + agreement.of_one_rater(panel, constant)
    tests = [replacement.alt_test(panel, each) for each in (*judges, *constants)]
    failures = [
        row for each in judges for row in reliability.failures(dataset, panel, each, with_gap=True)
    ]
    yield from (*statistics, *tests, *failures)
    yield from (cell for each in judges for cell in agreement.confusion(panel, each))
    yield from agreement.notes(panel, judges)
    yield from replacement.notes(panel)

    metric = judges[0].label if len(judges) == 1 else ""
    yield answers.answer(panel, judges, tests, statistics).in_verdict(
        "judge", panel.dimension, metric
    )
    yield from answers.barred(panel, tests, statistics)
    faults = (  # The first screen shows only the first that is found.
        agreement.offsets(panel, statistics),
        reliability.position_bias(panel, statistics),
        reliability.order_matters(statistics),
        agreement.constant_is_as_accurate(panel, constants, statistics),
        reliability.runs_differ(statistics),
        reliability.replies_failed(failures),
    )
    for fault in filter(None, faults):
        brief = f"for some, {fault.brief}" if judges[1:] else fault.brief
        yield fault.in_brief(brief).in_verdict("judge_fault", panel.dimension, metric)


def _at_a_glance(view: View) -> list[Block]:
    """Labels have no correlations to picture."""
    if view.leaderboards.cells:
        return []
    measured = {row.statistic for row in view.rows(agreement.Statistic)}
    kappa = "kappa_quadratic" if "kappa_quadratic" in measured else "kappa"
    titles = agreement.TITLES | reliability.TITLES
    shown = agreement.rate_titles(view) | {
        name: titles[name] for name in ("accuracy", kappa, "offset", "order_consistency")
    }
    caption = (
        f"Judges against {view.judgments}, with {view.confidence} intervals. Kappa is 0 for "
        "chance and 1 for perfect agreement."
    )
    return [*agreement.statistics_table(view, shown, caption, "judges")]


JUDGES = Analysis(
    [agreement.Statistic, agreement.ConfusionCell, replacement.Replacement, reliability.Failures],
    _measure,
    applies=lambda run: any(each.is_judge for each in run.scores),
    sections={
        "Can a judge replace a rater?": replacement.section,
        "How close are the judges' answers to people's?": agreement.section,
        "How reliable are the judges?": reliability.section,
    },
    at_a_glance=_at_a_glance,
)

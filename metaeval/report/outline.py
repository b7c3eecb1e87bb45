"""Which sections a report has, and in what order."""

from metaeval.analysis.findings import Findings
from metaeval.report.document import Block, Section
from metaeval.report.sections import (
    examples,
    faults,
    methods,
    planning,
    probes,
    ranking,
    raters,
    scores,
    summary,
    systems,
    thresholds,
)
from metaeval.report.view import View, dimension_views


def full_report(findings: Findings, title: str) -> Section:
    views = dimension_views(findings)
    if not views:
        body = _probes(View(findings))
    elif len(views) == 1:
        body = _dimension(views[0])
    else:
        body = [
            Section("Summary", summary.overview(views)),
            *(Section(view.dimension, _dimension(view)) for view in views),
        ]
    closing = _filled(
        Section("Notes", methods.notes(findings)),
        Section("Methods and sources", methods.methods(findings), folded=True),
    )
    return Section(title, [*summary.about_the_data(findings), *body, *closing])


def short_report(findings: Findings, title: str) -> Section:
    """The first screen, for a notebook."""
    blocks = summary.about_the_data(findings)
    views = dimension_views(findings)
    if len(views) == 1:
        blocks += [*summary.verdict(views[0]), *_ranking(views[0])]
    elif views:
        blocks += summary.overview(views)
    else:
        blocks += [*summary.verdict(View(findings)), *summary.probe_table(View(findings))]
    notes = Section(f"Notes ({len(findings.notes)})", methods.notes(findings), folded=True)
    return Section(title, [*blocks, *_filled(notes)])


def _dimension(view: View) -> list[Block]:
    detail = {
        "Every level and coefficient": ranking.all_levels(view),
        "Which differences are real": ranking.differences(view),
        "How well the raters agree": raters.raters(view),
        "Accept or reject": thresholds.thresholds(view),
        "Ranking systems": systems.systems(view),
        "Where metrics fail": faults.slices(view),
        "Biases": faults.biases(view),
        "Why: the largest disagreements": examples.examples(view),
        "Scores up close": scores.scores_by_rating(view) + scores.similarities(view),
        "Planning": planning.planning(view),
    }
    return _filled(
        Section("Verdict", summary.verdict(view)),
        Section("Ranking", _ranking(view)),
        *(Section(title, blocks, folded=True) for title, blocks in detail.items()),
    )


def _ranking(view: View) -> list[Block]:
    figure = ranking.ranking_figure(view)
    return [*figure, *summary.ranking_table(view), *summary.ranking_legend(view)]


def _probes(view: View) -> list[Block]:
    return _filled(
        Section("Verdict", summary.verdict(view)),
        Section("Synthetic checks", probes.probe_figure(view)),
        Section(
            "Each change", [*summary.probe_table(view), *probes.probe_details(view)], folded=True
        ),
        Section("Examples", probes.probe_examples(view), folded=True),
        Section("What rated sets of this task found", probes.catalogue(view), folded=True),
    )


def _filled(*sections: Section) -> list[Block]:
    return [section for section in sections if section.blocks]

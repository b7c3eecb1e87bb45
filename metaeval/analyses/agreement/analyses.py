"""Agreement as the parts of a study: its tables, its notes and its sections."""

from collections.abc import Iterator

from metaeval.analyses.agreement.comparisons import significance_figure, what_tests_promise
from metaeval.analyses.agreement.correlations import levels_section, what_intervals_promise
from metaeval.analyses.agreement.leaderboard import Correlation, OtherPairTest, PairTest
from metaeval.analyses.agreement.ranking import on_outputs, on_systems
from metaeval.analyses.agreement.systems import SystemScore, ranks_figure, systems_section
from metaeval.analyses.alignment import notes_on_signs
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Run
from metaeval.analyses.missing import notes_on_missing
from metaeval.analyses.names import ON_OUTPUTS, ON_SYSTEMS, OTHER_MEASURES
from metaeval.analyses.outcome import Found
from metaeval.findings import mark_each, notice
from metaeval.prose import listed


def _correlations(run: Run) -> Iterator[Found]:
    rows = [row for each in run.dimensions for row in each.agreement.correlations]
    yield from rows
    for each in run.dimensions:
        yield from notes_on_signs(run.dataset, each.scores, each.dimension)
        yield from each.aligned.notes
        yield from notes_on_missing(each.scores, each.aligned, each.parts, run.options)
    if doubted := [each.dimension for each in run.dimensions if each.dimension in run.doubts]:
        yield notice(
            "about_the_rated",
            f"In {listed(mark_each(doubted, 'dimension'))}, the rated outputs may not stand for "
            "the rest, so the correlations are about the rated ones.",
        )
    yield from what_intervals_promise(rows, run.options, run.dataset.unit)


def _comparisons(run: Run) -> Iterator[Found]:
    rows = [row for each in run.dimensions for row in each.agreement.comparisons]
    yield from rows
    yield from what_tests_promise(rows, run.options, run.focus)


CORRELATIONS = Analysis([Correlation], _correlations, sections={OTHER_MEASURES: levels_section})
COMPARISONS = Analysis(
    [PairTest],
    _comparisons,
    sections={
        ON_OUTPUTS: lambda view: [*on_outputs(view), *significance_figure(view)],
        ON_SYSTEMS: on_systems,
    },
)
OTHER_COMPARISONS = Analysis([OtherPairTest], applies=lambda run: bool(run.focus))
SYSTEMS = Analysis(
    [SystemScore],
    lambda run: (row for each in run.dimensions for row in each.agreement.systems),
    sections={ON_SYSTEMS: systems_section},
    figures={ON_SYSTEMS: ranks_figure},
)

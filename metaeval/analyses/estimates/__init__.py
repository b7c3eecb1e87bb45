"""Each system's human score, from ratings of a random few outputs and scores of them all."""

from collections.abc import Iterator, Sequence

from metaeval.analyses import summary
from metaeval.analyses.analysis import Page
from metaeval.analyses.estimates import differences, means
from metaeval.analyses.estimates.differences import SystemDifference
from metaeval.analyses.estimates.means import SystemMean
from metaeval.analyses.estimates.samples import Ratings, sample_not_random
from metaeval.analyses.options import EstimateOptions
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.verdict import section as verdict
from metaeval.analyses.view import dimension_views
from metaeval.data.dataset import Dataset
from metaeval.findings import blocking, mark_each, notice
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.prose import counted, listed
from metaeval.render.document import Block, Paragraph, Section

_METHOD = (
    "Each estimate is the mean of the rated outputs, moved by the slope of rating on score times "
    "the gap between the mean score of all outputs and that of the rated ones: the regression "
    "estimator, or PPI++. The slope is fitted for each system and held at 0 or above. The outputs "
    "of one item are one unit, and an output without a score gets its system's mean score."
)


def estimate_systems(
    dataset: Dataset, scores: Sequence[Scores], options: EstimateOptions
) -> Outcome:
    """The verdict speaks of the first metric: to pick the best would flatter its interval."""
    found: list[Found] = []
    for dimension in dataset.ratings["dimension"].unique():
        found += _on_dimension(Ratings(dataset, dimension), scores, options)
    if skipped := [*dataset.preferences["dimension"].unique(), *dataset.nominal_dimensions]:
        names = listed(mark_each(skipped, "dimension"))
        text = f"Votes and unordered labels have no mean to estimate: {names} left out."
        found.append(notice("has_no_mean", text))
    return Outcome.of([*ESTIMATES.tables, VerdictLine], found)


def _on_dimension(
    ratings: Ratings, scores: Sequence[Scores], options: EstimateOptions
) -> Iterator[Found]:
    samples, rows, pairs = [], list[SystemMean](), list[SystemDifference]()
    for each in on_dimension(scores, ratings.dimension):
        own = ratings.samples(each)
        samples += own
        rows += [means.estimated(sample, options) for sample in own]
        rows += means.not_estimated(ratings, each)
        pairs += differences.of_all_pairs(own, options.confidence)
    yield from rows
    yield from pairs
    yield from ratings.notes()

    with_interval = [row for row in rows if row.has_interval]
    if not with_interval:
        text = "No interval can be given: that takes ratings that vary, on two items of one system."
        yield blocking("nothing_estimated", text).in_verdict("warning", ratings.dimension)
        return
    metric = with_interval[0].metric
    ranked = [row for row in with_interval if row.metric == metric]
    ranked.sort(key=lambda row: -ratings.sign * row.estimate)
    if doubt := sample_not_random(samples):
        yield doubt.in_verdict("warning", ratings.dimension)
    leader = differences.leading_system(ranked, pairs, options.confidence)
    yield leader.in_verdict("estimate", ratings.dimension, metric)
    yield means.ratings_saved(ranked, with_interval).in_verdict("saving", ratings.dimension, metric)
    for caveat in means.caveats(ranked):
        yield caveat.in_verdict("caveat", ratings.dimension)
    yield means.ratings_needed(ranked, options.width).in_verdict("next", ratings.dimension, metric)


def _first_screen(results: ResultSet) -> list[Block]:
    data, views = results.record.data, dimension_views(results, SystemMean.table)
    size = f"{counted(data.candidates, 'output')} for {counted(data.items, 'item')}"
    whose = (
        "model-labelled ratings, which say nothing of people" if data.model_labelled else "ratings"
    )
    return [
        Paragraph(f"{size}, with {data.ratings:,} {whose}.", "aside"),
        *verdict.answers(views),
        *summary.warnings(results),
        *(block for view in views for block in means.with_first_metric(view)),
    ]


def _sections(results: ResultSet) -> Iterator[Section]:
    for view in dimension_views(results, SystemMean.table):
        yield Section(view.heading("Gaps between systems"), differences.section(view))
        yield Section(view.heading("With other metrics"), means.with_others(view), folded=True)
        yield Section(view.heading("All findings"), verdict.findings(view), folded=True)
    yield Section("How the estimates are made", [Paragraph(_METHOD)], folded=True)


ESTIMATES = Page([SystemMean, SystemDifference], _first_screen, _sections)

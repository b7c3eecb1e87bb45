"""Synthetic checks of metrics, for a task that has references and no ratings yet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from metaeval.analyses.analysis import Page
from metaeval.analyses.options import ProbeOptions
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.probes import catalogue, changes, rewordings
from metaeval.analyses.probes.cases import draw_items, score_texts
from metaeval.analyses.probes.catalogue import CatalogueResult
from metaeval.analyses.probes.changes import ChangeExample, ChangeShare
from metaeval.analyses.probes.corpus import Corpus
from metaeval.analyses.probes.rewordings import Ranking, RewordingExample, RewordingShare
from metaeval.analyses.record import ResultSet
from metaeval.analyses.summary import about_the_data
from metaeval.analyses.view import View
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, method, warning
from metaeval.metrics.base import Metric
from metaeval.progress import Progress
from metaeval.prose import counted
from metaeval.render.document import Answers, Block, Example, Examples, Section
from metaeval.scoring.options import MetricOptions
from metaeval.scoring.score import score_notes

_MOST_METRICS_WITH_FAULTS = 3
# By the topics of the verdict. Any other is a caveat.
_LABELS = {
    "next": "Next step",
    "planning": "Next step",
    "probes": "Result",
    "catalogue": "On rated data",
}


def run_probes(
    dataset: Dataset,
    metrics: Mapping[str, Metric],
    options: ProbeOptions,
    scoring: MetricOptions,
    progress: Progress,
) -> Outcome:
    """`metrics` are as `cases.probed_metrics` gives them."""
    items, corpus = draw_items(dataset, options)
    elsewhere, task = catalogue.on_the_same_task(dataset, corpus, options.task)
    changed = [change for item in items for change in changes.changes_of(item)]
    contests = [contest for item in items for contest in rewordings.contests_of(item)]
    texts = [text for each in changed for text in (each.original, each.changed, each.wrong)]
    texts += [text for each in contests for text in (each.wrong, each.rewording)]
    scored = score_texts(texts, dataset, metrics, scoring, progress)
    rows = [
        *rewordings.measure(contests, scored, corpus, options.confidence),
        *changes.measure(changed, scored, corpus, options.confidence),
        *elsewhere,
    ]
    probed = len({each.original.item for each in changed})
    found: list[Found] = [
        *rows,
        *_verdict(rows, rewordings.caveats(contests, scored, len(items)), list(metrics)),
        # A metric's own notes are about made-up rows, so only a failure of the cache is told.
        *score_notes([replace(each.scores, notes=()) for each in scored]),
        *_method(probed, dataset, corpus, options.confidence),
        task,
    ]
    tables = RewordingShare, RewordingExample, ChangeShare, ChangeExample, CatalogueResult
    return Outcome.of([VerdictLine, *tables], found)


def _verdict(
    rows: Sequence[Found], caveats: Iterable[Finding], metrics: list[str]
) -> Iterator[Finding]:
    ranking = Ranking(row for row in rows if isinstance(row, RewordingShare))
    yield ranking.next_step().in_verdict("next")
    yield ranking.result().in_verdict("probes", metric=next(iter(ranking.passing), ""))
    yield from (caveat.in_verdict("caveat") for caveat in caveats)
    described = (ranking.passing or list(ranking.rows)[:1] or metrics)[:_MOST_METRICS_WITH_FAULTS]
    noticed = [row for row in rows if isinstance(row, ChangeShare)]
    for metric in dict.fromkeys(described + ranking.gamed):
        faults = ranking.fooled_by(metric), changes.fails_probes(metric, noticed)
        yield from (fault.in_verdict("fault", metric=metric) for fault in faults if fault)
    elsewhere = [row for row in rows if isinstance(row, CatalogueResult)]
    if best := catalogue.best_in_catalogue(elsewhere, metrics):
        yield best
    yield warning(
        "synthetic_checks",
        "These are synthetic checks, not human judgment: they show what a metric notices, and not "
        "how well it agrees with raters.",
    ).in_verdict("caveat")


def _method(probed: int, dataset: Dataset, corpus: Corpus, confidence: float) -> Iterator[Finding]:
    items = counted(dataset.candidates["item"].nunique(), "item")
    yield method(
        "probe_method",
        f"The probes changed the references of {probed:,} of {items}. A correct rewording is one "
        "of an item's references, which is then left out of those that answers are scored against. "
        "A tie with a wrong answer counts against the metric. A metric notices a change when the "
        "score falls by more than a tenth of the way to that of another item's answer. Intervals "
        f"are Wilson's, at {100 * confidence:g}%, with {dataset.unit}s as the independent units.",
    )
    if 2 * sum(len(texts) == 1 for texts in corpus.references) > len(corpus.references):
        yield method(
            "probes_of_single_references",
            "Most items have one reference, so the answer that a probe changes is a copy or a near "
            "copy of it. That makes harmful changes easier to catch, and harmless ones costlier, "
            "than they are among real outputs.",
        )


def _first_screen(results: ResultSet) -> list[Block]:
    view = View(results)
    lines = sorted(view.rows(VerdictLine), key=lambda row: row.topic in ("next", "planning"))
    answers = [(_LABELS.get(row.topic, "Watch out"), row.text) for row in lines]
    result = [answer for answer in answers if answer[0] == _LABELS["probes"]]
    rest = [answer for answer in answers if answer not in result]
    cards = [[Answers(own)] if own else [] for own in (result, rest)]
    return [*about_the_data(results), *cards[0], *rewordings.at_a_glance(view), *cards[1]]


def _sections(results: ResultSet) -> list[Section]:
    view = View(results)
    noticed = [*changes.section(view), *_best_first(view, changes.examples(view))]
    return [
        Section("Examples", _best_first(view, rewordings.examples(view))),
        Section("Each kind of wrong answer", rewordings.section(view), folded=True),
        Section("What each metric notices", noticed, folded=True),
        Section("What rated sets of this task found", catalogue.section(view), folded=True),
    ]


def _best_first(view: View, examples: Iterable[Example]) -> list[Block]:
    """The page opens on the first metric, so those that the verdict names come first."""
    shown = list(examples)
    order = [row.metric for row in view.rows(VerdictLine) if row.topic in ("probes", "fault")]
    order += [*rewordings.main_rows(view)["metric"], *(each.metric for each in shown)]
    shown.sort(key=lambda example: order.index(example.metric))
    return [Examples(shown)] if shown else []


PROBES_PAGE = Page(
    [ChangeShare, RewordingShare, RewordingExample, ChangeExample, CatalogueResult],
    _first_screen,
    _sections,
)

"""The verdict. A metric is recommended only when nothing known undermines it.

Otherwise the fact that does comes first. Any analysis can hand in such a `Fact`.
"""

from collections.abc import Iterator, Sequence

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.diagnosis.surface import PlainScores, Rescore
from metaeval.analyses.legacy import Fact, Row, Statement, Tables
from metaeval.analyses.options import DiagnosisOptions
from metaeval.analyses.verdict import advice, choice, direction, faults, missing, survival
from metaeval.analyses.verdict.evidence import Evidence
from metaeval.data.dataset import Dataset
from metaeval.findings import Severity, Use
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.wording import verdict as say


def give_verdict(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    found: Tables,
    options: DiagnosisOptions,
    rescore: Rescore | None = None,
) -> Tables:
    """Decide from the tables and facts that were `found`.

    Without the diagnosis there is no verdict, and the facts that were handed in become notes.
    """
    if not options.diagnose:
        return Tables(notes=tuple(fact.note for fact in found.facts))
    rows: list[Row] = []
    plain = PlainScores(dataset, rescore) if rescore else None
    for each in aligned:
        evidence = Evidence(
            dataset, on_dimension(scores, each.dimension), each, found.on(each.dimension), options
        )
        facts = [
            *_checks(evidence, plain),
            *(f for f in found.facts if f.dimension == each.dimension),
        ]
        rows += [statement.row(each.dimension) for statement in _decide(evidence, facts)]
    for fact in found.facts:  # On a nominal dimension there is nothing to recommend.
        if fact.dimension in dataset.nominal_dimensions:
            rows.append(Statement(fact.topic, fact.note, fact.metric).row(fact.dimension))
    return Tables.of({"verdict": rows})


def _checks(evidence: Evidence, plain: PlainScores | None) -> Iterator[Fact]:
    """The verdict's own facts, those about the input first."""
    if board := next(iter(evidence.uses.values()), None):
        yield from missing.codes_as_scores(evidence, board)
        yield from missing.missing_scores(evidence, board)
        yield from missing.filled_scores(evidence)
        yield from direction.doubtful_directions(evidence, board)
    if evidence.items >= FEWEST_ITEMS:
        yield from survival.changes_with_level(evidence)
        yield from survival.surface_effects(evidence, plain) if plain else ()
    if evidence.model_labelled:
        yield Fact(evidence.dimension, say.model_labelled())


def _decide(evidence: Evidence, facts: Sequence[Fact]) -> Iterator[Statement]:
    """In reading order: what undermines, what to use, the gravest caveat, the rest, what next."""
    first: list[Statement] = []
    pressing: list[Statement] = []
    others: list[Statement] = []
    undermined: set[Use] = set()
    for fact in facts:
        uses, gravity = _bears_on(fact, evidence), fact.note.severity
        if (uses and gravity == Severity.BLOCKING) or fact.topic == "warning":
            first.append(Statement("warning", fact.note, fact.metric))
            undermined.update(uses if gravity == Severity.BLOCKING else ())
        else:
            place = pressing if uses and gravity == Severity.WARNING else others
            place.append(Statement(fact.topic, fact.note, fact.metric))
    choices = [
        choice.choose(use, board, evidence, use in undermined)
        for use, board in evidence.uses.items()
    ]
    yield from (*first, *choices)
    if not choices:
        yield from pressing
        return
    headline = next(iter(evidence.uses.values()))
    found = sorted(
        faults.found(evidence, headline.leader), key=lambda each: each.metric != headline.leader
    )
    # The first screen has room for one caveat, and one about a metric that trails is no help there.
    leading = {"", *(board.leader for board in evidence.uses.values())}
    yield from (each for each in pressing if each.metric in leading)
    yield from (*found, *(each for each in pressing if each.metric not in leading), *others)

    outputs = evidence.uses.get("outputs")
    if outputs and outputs.leader and evidence.items >= FEWEST_ITEMS:
        yield from advice.ceiling(evidence, outputs)
        yield from choice.against_length(outputs)
        if any(each.topic == "outputs" and each.metric for each in choices):
            yield from advice.on_the_recommended(evidence, outputs)
        if "outputs" not in undermined and not any(each.metric for each in first):
            yield from advice.combination(evidence)
    yield from faults.doubtful_biases(evidence)
    yield advice.next_step(evidence, choices[0], headline)


def _bears_on(fact: Fact, evidence: Evidence) -> list[Use]:
    return [
        use
        for use, board in evidence.uses.items()
        if use in fact.uses and (not fact.only_if_leading or fact.metric == board.leader)
    ]

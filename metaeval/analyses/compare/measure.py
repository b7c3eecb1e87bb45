"""A comparison of systems, from their scores to its tables and sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from math import isnan, nan
from typing import Annotated

import numpy as np

from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.compare import answers
from metaeval.analyses.compare.answers import Comparison
from metaeval.analyses.compare.calibration import Calibration
from metaeval.analyses.compare.changes import (
    ChangedOutput,
    SliceDifference,
    by_slice,
    changed_outputs,
)
from metaeval.analyses.compare.pairs import (
    Difference,
    Measure,
    MeasureLabel,
    Pair,
    Tested,
    best_first,
    difference_of,
    differences,
)
from metaeval.analyses.diagnosis.design import raters_confounded
from metaeval.analyses.diagnosis.groupings import by_column
from metaeval.analyses.options import CompareOptions, StrataOptions
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.ratings import pool_ratings, rating_sign
from metaeval.analyses.strata import design_weights, stratify
from metaeval.analyses.system_scores import system_scores
from metaeval.analyses.tables import High, Low, Row, System
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, Severity, mark, mark_each, notice, warning
from metaeval.metrics.scores import Scores, as_columns
from metaeval.prose import listed
from metaeval.stats.significance import rank_groups

# Among more pairs than this, without a baseline, only the leading two get slices and examples.
MOST_IN_DETAIL = 15
# Rank groups take a test of every pair, which a baseline otherwise spares.
_MOST_RANKED = 50


class SystemRank(Row, table="system_ranks"):
    """a system of a comparison, under a metric"""

    metric: MeasureLabel
    system: System
    score: Annotated[float, "its score on the items that all systems have"]
    low: Low
    high: High
    n: Annotated[int, "its outputs for those items"]
    rank: Annotated[int | None, "its group; the next opens where one of this is clearly ahead"]


TABLES: list[type[Row]] = [Difference, SystemRank, SliceDifference, ChangedOutput]


def pairs_to_compare(dataset: Dataset, options: CompareOptions) -> list[Pair]:
    """A later system comes first, so that `old.txt new.txt` gives new less old."""
    if dataset.count("system") < 2:
        raise InputError(
            f"A comparison needs two systems, and {dataset.name} has fewer. Give a file of outputs "
            "for each, or name the systems' column with --system."
        )
    if dataset.count("item") == len(dataset):
        raise InputError(
            f"No two outputs of {dataset.name} share an item, and systems are compared item by "
            "item. Name the items' column with --item."
        )
    systems, baseline = list(dataset.candidates["system"].unique()), options.against
    if baseline is None:
        if options.fail_if_worse:
            raise InputError("--fail-if-worse needs a baseline. Name it with --against.")
        return [(later, earlier) for earlier, later in combinations(systems, 2)]
    if baseline not in systems:
        raise InputError(f"--against {baseline} names no system. {suggest(baseline, systems)}")
    return [(name, baseline) for name in systems if name != baseline]


def compare_systems(
    dataset: Dataset, scores: Sequence[Scores], options: CompareOptions, calibration: Calibration
) -> Outcome:
    pairs, alpha = pairs_to_compare(dataset, options), 1 - options.confidence
    columns = list(as_columns(scores))
    of_people = list(_of_people(dataset, columns))
    measures = [Measure(dataset, each) for each in columns]
    measures += [each for each in of_people if isinstance(each, Measure)]
    found: list[Found] = [each for each in of_people if isinstance(each, Finding)]
    if not measures:
        raise InputError(" ".join([*map(str, found), "There is nothing else to compare on."]))
    comparisons = []
    for measure in measures:
        tested = cache(partial(difference_of, measure, alpha=alpha))
        comparisons.append(_comparison(measure, tested, pairs, calibration, alpha))
        found += _ranks(measure, tested, pairs, options)

    # The length of outputs is neither good nor bad, so it decides only where it stands alone.
    usable = [own for own in comparisons if own.order]
    lengths = baselines_among(columns)
    deciding = [own for own in usable if own.measure.label not in lengths] or usable
    deciding.sort(key=lambda own: -own.trust)
    found += _untested(comparisons, deciding, options)
    if calibration.lines and (
        left := [o.on for o in deciding if not (o.lines or o.measure.is_human)]
    ):
        found.append(notice("not_calibrated", f"The calibration has no line for {listed(left)}."))

    lead, headline = deciding[0], deciding[0].headline(options.against)
    detailed = pairs if options.against or len(pairs) <= MOST_IN_DETAIL else [headline.pair]
    groupings = [
        by_column(dataset, np.arange(len(dataset)), by) for by in dict.fromkeys(options.by)
    ]
    slices = [row for each in measures for row in by_slice(each, detailed, groupings, alpha)]
    if unsliced := [repr(by) for by in options.by if by not in {row.by for row in slices}]:
        text = f"Within a value of {listed(unsliced)}, no two systems share an item."
        found.append(notice("no_slices", text))
    found += slices
    found += (row for each in measures for pair in detailed for row in changed_outputs(each, pair))

    for finding in answers.disagreement(deciding, options.against, alpha):
        found.append(finding.in_verdict("disagreement"))
    for own in deciding:
        finding = answers.answer(own, options.against, alpha, calibration, leads=own is lead)
        topic = "answer" if own is lead else "ratings" if own.measure.is_human else "other_metric"
        found.append(finding.in_verdict(topic, metric=own.measure.label))
    for finding in answers.against_the_trend(lead, headline, slices):
        found.append(finding.in_verdict("slice", metric=lead.measure.label))
    failing = []
    if options.against and options.fail_if_worse:
        worse = [row for own in deciding for row in own.rows.values() if row.worse]
        # A metric fails an equal system with a chance of alpha / 2, and the gate may with alpha.
        failing = [row for row in worse if row.p_adjusted / 2 * len(deciding) < alpha]
        found.append(answers.gate(failing, deciding, options.against).in_verdict("gate"))
    found += (
        replace(each, headline=row is headline, fails_gate=row in failing)
        for own in comparisons
        for pair, row in own.rows.items()
        for each in own.calibrated[pair] or [row]
    )
    return Outcome.of([*TABLES, VerdictLine], found)


def _of_people(dataset: Dataset, scores: Sequence[Scores]) -> Iterator[Measure | Finding]:
    """Each dimension's ratings or votes, or why they cannot be compared item by item."""
    stratified, doubts = stratify(dataset, scores, StrataOptions())
    taken = {each.label for each in scores}
    for name in dataset.dimensions:
        unfit = f"Systems are not compared on the ratings of {mark(name, 'dimension')}"
        is_doubted = name in doubts and doubts[name].within_systems
        confound = raters_confounded(dataset, name, "mean")
        if is_doubted or design_weights(stratified, name) is not None:
            text = f"{unfit}: they are no simple random sample. Use `metaeval estimate`."
            yield warning("ratings_not_compared", text)
        elif confound and confound.severity is Severity.BLOCKING:
            text = f"{unfit}: they had different raters, so a gap may show only who was harsher."
            yield warning("ratings_not_compared", text)
        else:
            rated = pool_ratings(dataset, name, "mean")
            sign = rating_sign(dataset, name) if rated.votes is None else 1
            values = np.full(len(dataset), nan)
            values[rated.candidates] = rated.ratings * sign
            label = f"{name} (rated)" if name in taken else name
            yield Measure(dataset, Scores(label, values, sign > 0), True, rated.votes)


def _comparison(
    measure: Measure, tested: Tested, pairs: Sequence[Pair], calibration: Calibration, alpha: float
) -> Comparison:
    rows = {row.pair: row for row in differences(tested, pairs, measure.sign, alpha)}
    lines = [] if measure.is_human else calibration.lines_for(measure.scores)
    calibrated = {
        pair: [line.applied(row, tested(pair)[1].se, alpha) for line in lines]
        for pair, row in rows.items()
    }
    order = best_first(list(rows.values()), measure.sign)
    return Comparison(measure, rows, order, lines, calibrated)


def _ranks(
    measure: Measure, tested: Tested, pairs: Sequence[Pair], options: CompareOptions
) -> Iterator[SystemRank]:
    if measure.votes is not None:  # A system's share depends on whom it met.
        return
    dataset = measure.dataset
    if options.against:
        every = pairs_to_compare(dataset, CompareOptions()) if len(pairs) < _MOST_RANKED else []
        pairs = [pair if pair[0] != options.against else pair[::-1] for pair in every]
    rows = list(differences(tested, pairs, measure.sign, 1 - options.confidence))
    beaten = {row.pair if row.better else row.pair[::-1] for row in rows if row.is_clear}
    ranks = rank_groups(best_first(rows, measure.sign), lambda *pair: pair in beaten)
    for own in system_scores(dataset, [measure.scores], options).to_dict("records"):
        shared = {name: own[name] for name in SystemRank.columns if name != "rank"}
        yield SystemRank(**shared, rank=ranks.get(own["system"]))


def _untested(
    comparisons: Sequence[Comparison], deciding: Sequence[Comparison], options: CompareOptions
) -> Iterator[Finding]:
    """A gate must not pass a system because its scores are missing."""
    first = next(iter(comparisons[0].rows.values()))
    if not deciding:
        raise InputError(f"No two systems can be compared on {first.metric}. {first.note}")
    for own in comparisons:
        systems = dict.fromkeys(name for pair in own.rows for name in pair if name not in own.order)
        if not systems or (own.measure.is_human and own is not deciding[0]):
            continue
        why = next(row.note for row in own.rows.values() if isnan(row.p) and row.note)
        names = listed(mark_each(systems, "system"))
        finding = warning("not_compared", f"{names} cannot be compared on {own.on}. {why}")
        if options.fail_if_worse:
            raise InputError(f"{finding} --fail-if-worse needs a test of each system.")
        yield finding

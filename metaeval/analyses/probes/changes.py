"""The second check: does the score move the right way when a correct answer is changed?

The correct answer is one of an item's references, scored against the others, as a real output
would be. A copy of a reference would flatter the metrics: it cannot be beaten, and some drop
sharply at the first word that differs, whichever word it is.

A change *costs* when the score falls by more than a tenth of the way from the answer's own score to
that of a typical wrong answer. One threshold serves the harmless changes and the harmful ones, so
no metric passes both by ignoring everything or by punishing everything, and no metric's scale
matters. An answer that already has the metric's worst score cannot fall, and is left out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import isnan, nan
from typing import Annotated, Literal

import numpy as np

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.diagnosis.disagreements import shorten
from metaeval.analyses.probes import shares
from metaeval.analyses.probes.cases import ProbedItem, Text, TextScores, knows_the_synonyms
from metaeval.analyses.probes.corpus import Corpus, answer_key, words_of
from metaeval.analyses.probes.perturbations import (
    BY_NAME,
    PROBES,
    SYNONYM,
    Probe,
    other_answer,
    pieces_of,
)
from metaeval.analyses.probes.shares import FEWEST_ITEMS, PASS_MARK
from metaeval.analyses.tables import SAFE, High, Item, Low, MetricLabel, Note, Row, Size
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.findings import Finding, joined, notice, warning
from metaeval.prose import in_prose
from metaeval.render.cells import (
    UNDEFINED,
    Source,
    count_text,
    interval,
    number,
    percent_text,
    significant,
    table_of,
)
from metaeval.render.document import Block, Example, Output

Expectation = Literal["should cost", "should not cost"]
_HARMFUL: Expectation = "should cost"
_HARMLESS: Expectation = "should not cost"
_COSTLY_SHARE = 0.1
# Real outputs often equal a reference that is shorter than this.
_SENTENCE_WORDS = 6
_AT_FLOOR = notice(
    "answers_at_floor",
    "Answers that already had the metric's worst score cannot fall, and are left out.",
)
_FROM_WORDNET = notice(
    "synonyms_from_wordnet",
    "Most synonyms are in WordNet, which METEOR also uses, so this probe favours it.",
)


class ChangeShare(Row, table="probes"):
    """a metric on one kind of synthetic change"""

    probe: Annotated[str, "the change", SAFE]
    expectation: Annotated[Expectation, "whether it should lower the score", SAFE]
    description: Annotated[str, "what is done to the answer", SAFE]
    metric: MetricLabel
    n: Size
    share: Annotated[float, "how often the score moves the right way"]
    low: Low
    high: High
    mean_change: Annotated[float, "the mean change in score"]
    relative_change: Annotated[float, "-1 is a fall to a wrong answer's score"]
    note: Note = None


class ChangeExample(Row, table="probe_examples"):
    """a metric on one changed answer"""

    probe: Annotated[str, "the change", SAFE]
    expectation: Annotated[Expectation, "whether it should lower the score", SAFE]
    item: Item
    original: Annotated[str, "the correct answer"]
    changed: Annotated[str, "the answer after the change"]
    metric: MetricLabel
    score_before: Annotated[float, "the first one's score"]
    score_after: Annotated[float, "the second's"]
    right: Annotated[bool, "whether the score moved as it should"]


@dataclass(frozen=True)
class Change:
    """wrong: another item's answer, which shows how low a score can be expected to go."""

    probe: Probe
    original: Text
    changed: Text
    wrong: Text


def changes_of(item: ProbedItem) -> Iterator[Change]:
    case, references = item.case, item.case.references
    keys = [answer_key(text) for text in references]
    counts = Counter(keys)
    order = case.random.sample(range(len(keys)), len(keys))
    order.sort(key=lambda at: -counts[keys[at]])
    # Where ten people answered, an answer that few gave may be wrong, and could not get worse.
    trusted = [at for at in order if 2 * counts[keys[at]] >= counts[keys[order[0]]]]
    correct = {keys[at] for at in trusted}
    wrong = other_answer(case) or ""
    for probe in PROBES:
        for at in trusted if probe.should_cost else order:
            original = references[at]
            against = references[:at] + references[at + 1 :] or (_near_copy(original, case.corpus),)
            changed = probe.apply(replace(case, text=original, references=against), correct)
            if changed is not None:
                yield Change(probe, *(Text(item, t, against) for t in (original, changed, wrong)))
                break


def _near_copy(reference: str, corpus: Corpus) -> str:
    """An only reference, less its most commonplace word if it is a sentence."""
    pieces, joint = pieces_of(reference)
    if len(pieces) < _SENTENCE_WORDS:
        return reference
    counts = [min((corpus.word_counts[w] for w in words_of(p)), default=0) for p in pieces]
    del pieces[counts.index(max(counts))]
    return joint.join(pieces)


def measure(
    changes: Sequence[Change], scored: Sequence[TextScores], corpus: Corpus, confidence: float
) -> Iterator[ChangeShare | ChangeExample]:
    for probe in PROBES:
        own = [change for change in changes if change.probe is probe]
        for each in scored:
            yield from _measure(probe, own, each, corpus, confidence)


def _measure(
    probe: Probe, changes: Sequence[Change], scored: TextScores, corpus: Corpus, confidence: float
) -> Iterator[ChangeShare | ChangeExample]:
    scores, sign = scored.scores, score_sign(scored.scores)
    before = sign * scored.of(each.original for each in changes)
    after = sign * scored.of(each.changed for each in changes)
    wrong = sign * scored.of(each.wrong for each in changes)
    wrong = wrong[np.isfinite(wrong)]
    spans = np.maximum(before - (np.median(wrong) if len(wrong) else nan), 0)
    defined = np.isfinite(spans) & np.isfinite(after)
    at_floor = defined & _at_floor(before, sign * scores.values)
    used = defined & ~at_floor

    costs = before - after > _COSTLY_SHARE * spans + shares.FLOAT_NOISE * np.abs(before)
    right = costs == probe.should_cost
    items = [each.original.item for each in compress(changes, used)]
    share = shares.share_of(right[used], items, confidence)
    change, span = ((after - before)[used].mean(), spans[used].mean()) if share.n else (nan, nan)
    expectation = _HARMFUL if probe.should_cost else _HARMLESS
    is_favoured = probe is SYNONYM and changes and knows_the_synonyms(scores.metric)
    yield ChangeShare(
        probe=probe.name,
        expectation=expectation,
        description=probe.description,
        metric=scores.label,
        n=share.n,
        share=share.estimate,
        low=share.low,
        high=share.high,
        mean_change=change,
        relative_change=change / span if span else nan,
        note=joined(
            shares.why_missing(probe, corpus, len(changes), int((~defined).sum())),
            _AT_FLOOR if at_floor.any() else None,
            _FROM_WORDNET if is_favoured else None,
        ),
    )
    for at in np.flatnonzero(used)[: shares.EXAMPLES].tolist():
        yield ChangeExample(
            probe=probe.name,
            expectation=expectation,
            item=changes[at].original.item.id,
            original=shorten(changes[at].original.candidate),
            changed=shorten(changes[at].changed.candidate),
            metric=scores.label,
            score_before=sign * before[at],
            score_after=sign * after[at],
            right=bool(right[at]),
        )


def _at_floor(scores: Floats, every_score: Floats) -> Bools:
    """Which scores are the worst that the metric gave. One that never varies has no such excuse."""
    given = every_score[np.isfinite(every_score)]
    worst, best = given.min(initial=np.inf), given.max(initial=-np.inf)
    at_floor: Bools = (scores <= worst) & (scores < best)
    return at_floor


def fails_probes(metric: str, rows: Iterable[ChangeShare]) -> Finding | None:
    failed = [
        BY_NAME[row.probe]
        for row in rows
        if row.metric == metric and row.n >= FEWEST_ITEMS and row.high < PASS_MARK
    ]
    failed.sort(key=lambda probe: not probe.games_judges)
    faults = []
    if overlooked := in_prose([f"“{probe.name}”" for probe in failed if probe.should_cost]):
        faults.append(
            f"usually takes little or nothing off for these harmful changes: {overlooked}"
        )
    if punished := in_prose([f"“{probe.name}”" for probe in failed if not probe.should_cost]):
        faults.append(f"usually marks down these harmless changes: {punished}")
    if not faults:
        return None
    return warning(
        "fails_probes",
        "In a separate check, which compares a changed answer with its original and not with a "
        f"rewording, {metric} {'. It '.join(faults)}.",
    )


def section(view: View) -> list[Block]:
    rows = view.table(ChangeShare)
    verbs = rows["expectation"].map({_HARMFUL: "Notices", _HARMLESS: "Accepts"}).astype(str)
    rows = rows.assign(check=verbs + ": " + rows["probe"], fall=-rows["relative_change"])
    made = rows.dropna(subset="share")
    subject = (
        "How often a metric accepts a harmless change to a correct answer, and marks down a "
        "harmful one. It may notice an error and still score it above a correct rewording."
    )
    caption = "Each metric on each change. A fall of 100% is to the score of another item's answer."
    kinds = {"Check": "check", "What is done": "description"}
    columns: dict[str, Source] = {
        "Check": "check",
        "Metric": "metric",
        "How often": number("share", percent_text),
        f"{view.confidence} interval": interval(write=percent_text),
        "Mean change in score": number("mean_change"),
        "Size of the fall": number("fall", lambda x: UNDEFINED if isnan(x) else f"{x:z.0%}"),
        "Items": number("n", count_text),
    }
    return [
        *([shares.heat_map("probes", subject, made, "check")] if len(made) else []),
        *table_of("The changes.", rows.drop_duplicates("probe"), kinds, notes=[]),
        *table_of(caption, rows, columns, "probes"),
    ]


def examples(view: View) -> Iterator[Example]:
    for row in view.rows(ChangeExample):
        is_harmful = row.expectation == _HARMFUL
        facts = (
            f"This change is {'harmful' if is_harmful else 'harmless'}, and the metric "
            f"{'marks it down' if is_harmful == row.right else 'does not mark it down'}: from "
            f"{significant(row.score_before)} to {significant(row.score_after)}."
        )
        quotes = shares.diff_quotes("Original", row.original, "Changed", row.changed)
        yield Example(row.metric, row.probe, [Output(facts, quotes)])

"""The main check: does a wrong answer score below a correct rewording? A tie counts as no."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.diagnosis.disagreements import shorten
from metaeval.analyses.probes import shares
from metaeval.analyses.probes.cases import ProbedItem, Text, TextScores, knows_the_synonyms
from metaeval.analyses.probes.corpus import Corpus, answer_key
from metaeval.analyses.probes.perturbations import BY_NAME, SMALL_ERROR, Probe, reworded
from metaeval.analyses.probes.shares import FEWEST_ITEMS, PASS_MARK
from metaeval.analyses.tables import SAFE, High, Item, Low, MetricLabel, Note, Row, Size
from metaeval.analyses.view import View
from metaeval.findings import Finding, joined, notice, warning
from metaeval.prose import counted, in_prose, listed, they, two_digits
from metaeval.render.cells import (
    Source,
    count_text,
    interval,
    number,
    percent_text,
    significant,
    table_of,
)
from metaeval.render.document import Block, Example, Output, Quote

_HARMFUL = [probe for probe in BY_NAME.values() if probe.should_cost]
_QUESTION = "Does a wrong answer score below a correct rewording?"


class RewordingShare(Row, table="rewordings"):
    """a metric on one kind of wrong answer, set against a correct rewording"""

    probe: Annotated[str, "the change", SAFE]
    description: Annotated[str, "how the wrong answer is made", SAFE]
    metric: MetricLabel
    n: Size
    share: Annotated[float, "how often the wrong answer gets the worse score"]
    low: Low
    high: High
    wrong_score: Annotated[float, "the wrong answer's score, or its mean"]
    rewording_score: Annotated[float, "the correct rewording's score, or its mean"]
    note: Note = None


class RewordingExample(Row, table="rewording_examples"):
    """a metric on one wrong answer and one correct rewording"""

    probe: Annotated[str, "the change", SAFE]
    item: Item
    reference: Annotated[str, "what the wrong answer was made from"]
    wrong: Annotated[str, "the wrong answer"]
    rewording: Annotated[str, "the correct rewording"]
    metric: MetricLabel
    wrong_score: Annotated[float, "the wrong answer's score, or its mean"]
    rewording_score: Annotated[float, "the correct rewording's score, or its mean"]
    right: Annotated[bool, "whether the wrong answer got the worse score"]


@dataclass(frozen=True)
class Contest:
    """A wrong answer that was made from a reference, beside a correct one in other words.

    is_held_out: whether the rewording is a reference that was set aside, and not made up.
    has_synonyms: whether the rewording was made up by swapping words for synonyms.
    """

    probe: Probe
    reference: str
    wrong: Text
    rewording: Text
    is_held_out: bool
    has_synonyms: bool


def contests_of(item: ProbedItem) -> Iterator[Contest]:
    references = item.case.random.sample(item.case.references, len(item.case.references))
    counts = Counter(map(answer_key, references))
    # Where answers repeat, as among the ten of VQA, one that differs may be a disagreement.
    is_held_out = len(counts) == len(references) > 1
    held_out = references.pop() if is_held_out else None
    reference = max(references, key=lambda text: counts[answer_key(text)])
    case = replace(item.case, text=reference, references=tuple(references))
    if not (found := (held_out, False) if held_out else reworded(case)):
        return
    rewording, has_synonyms = Text(item, found[0], case.references), found[1]
    for probe in _HARMFUL:
        changed = probe.apply(case, {*counts, answer_key(rewording.candidate)})
        if changed is not None:
            wrong = Text(item, changed, case.references)
            yield Contest(probe, reference, wrong, rewording, is_held_out, has_synonyms)


def measure(
    contests: Sequence[Contest], scored: Sequence[TextScores], corpus: Corpus, confidence: float
) -> Iterator[RewordingShare | RewordingExample]:
    for probe in _HARMFUL:
        own = [contest for contest in contests if contest.probe is probe]
        for each in scored:
            yield from _measure(probe, own, each, corpus, confidence)


def _measure(
    probe: Probe, made: Sequence[Contest], scored: TextScores, corpus: Corpus, confidence: float
) -> Iterator[RewordingShare | RewordingExample]:
    metric, contests = scored.scores.label, made
    if knows_the_synonyms(scored.scores.metric):
        contests = [each for each in made if not each.has_synonyms]
    wrong = scored.of(each.wrong for each in contests)
    rewording = scored.of(each.rewording for each in contests)
    defined = np.isfinite(wrong) & np.isfinite(rewording)
    right = score_sign(scored.scores) * (rewording - wrong) > shares.FLOAT_NOISE * np.abs(wrong)
    items = [each.wrong.item for each in compress(contests, defined)]
    share = shares.share_of(right[defined], items, confidence)
    yield RewordingShare(
        probe=probe.name,
        description=probe.description,
        metric=metric,
        n=share.n,
        share=share.estimate,
        low=share.low,
        high=share.high,
        wrong_score=wrong[defined].mean() if share.n else nan,
        rewording_score=rewording[defined].mean() if share.n else nan,
        note=joined(
            shares.why_missing(probe, corpus, len(made), len(contests) - share.n),
            _own_synonyms([metric]) if len(contests) < len(made) else None,
        ),
    )
    for at, each in enumerate(contests[: shares.EXAMPLES]):
        yield RewordingExample(
            probe=probe.name,
            item=each.wrong.item.id,
            reference=shorten(each.reference),
            wrong=shorten(each.wrong.candidate),
            rewording=shorten(each.rewording.candidate),
            metric=metric,
            wrong_score=wrong[at],
            rewording_score=rewording[at],
            right=bool(right[at]),
        )


def _own_synonyms(metrics: Sequence[str]) -> Finding:
    return warning(
        "own_synonyms",
        f"Rewordings made with synonyms do not count for {listed(metrics)}: most of those synonyms "
        f"are in WordNet, which {'they use' if len(metrics) > 1 else 'it uses'} too.",
    )


def caveats(
    contests: Sequence[Contest], scored: Sequence[TextScores], items: int
) -> Iterator[Finding]:
    """What limits the main result."""
    main = [each for each in contests if each.probe is SMALL_ERROR]
    if made_up := sum(not each.is_held_out for each in main):
        yield warning(
            "rewordings_made_up",
            f"For {made_up:,} of {counted(len(main), 'item')} the correct rewording is "
            "machine-made, with synonyms or by making the answer shorter or longer. Real "
            "rewordings may differ more, and score lower. To test those, give each item a second, "
            "differently worded reference.",
        )
    favoured = [each.scores.label for each in scored if knows_the_synonyms(each.scores.metric)]
    if favoured and any(each.has_synonyms for each in main):
        yield _own_synonyms(favoured)
    if len(main) < items:
        with_rewording = len({each.rewording.item for each in contests})
        lacks = {
            "no reference to spare as a rewording, and none could be made": items - with_rewording,
            "no place for a small error": with_rewording - len(main),
        }
        reasons = "; ".join(f"{count:,} had {lack}" for lack, count in lacks.items() if count)
        yield notice(
            "items_left_out",
            f"Of the {counted(items, 'item')} probed, the result leaves some out: {reasons}.",
        )


class Ranking:
    """The metrics that had enough items, by how often they notice one small error.

    fooled: for each that passes, the kinds of wrong answer that fool it, with the tricks first.
    gamed: those of them that a trick fools. passing: all of them, with the gamed ones last.
    """

    def __init__(self, rows: Iterable[RewordingShare]) -> None:
        tested = sorted((r for r in rows if r.n >= FEWEST_ITEMS), key=lambda r: not _is_trick(r))
        main = [row for row in tested if row.probe == SMALL_ERROR.name]
        self.rows = {row.metric: row for row in sorted(main, key=lambda row: -row.share)}
        self.fooled = {
            metric: [row for row in tested if row.metric == metric and _fools(row, small_error)]
            for metric, small_error in self.rows.items()
            if small_error.low > PASS_MARK
        }
        self.gamed = [metric for metric, own in self.fooled.items() if any(map(_is_trick, own))]
        self.passing = sorted(self.fooled, key=lambda metric: metric in self.gamed)

    def result(self) -> Finding:
        if not self.rows:
            text = (
                f"{_QUESTION} That cannot be told here: it takes {FEWEST_ITEMS} items that have "
                "both. Give more items, or a second reference for each."
            )
            return notice("too_few_probes", text)
        best = self.rows[next(iter(self.passing or self.rows))]
        how_often = (
            f"on {best.share:.0%} of {best.n:,} items, where the wrong answer is a reference with "
            "one small error"
        )
        if not self.passing:
            subject = f"any metric that could be tested. The best, {best.metric},"
            if len(self.rows) == 1:
                subject = f"{best.metric}: it"
            return warning(
                "none_passes_probes",
                f"{_QUESTION} Not reliably with {subject} gets this right {how_often}. On average "
                f"it gives the wrong answers {two_digits(best.wrong_score):g} and the correct "
                f"rewordings {two_digits(best.rewording_score):g}.",
            )
        text = f"{_QUESTION} With {best.metric}, mostly yes: {how_often}."
        if others := self.passing[1:]:
            text += f" {they(others, 'manage', most=6)} it more often than not, too."
        if self.gamed:
            them = "them" if len(self.gamed) > 1 else "it"
            text += f" But {in_prose(self.gamed)} can be gamed: see what fools {them} below."
        return notice("best_on_probes", text)

    def fooled_by(self, metric: str) -> Finding | None:
        kinds = [f"“{row.probe}” ({1 - row.share:.0%})" for row in self.fooled.get(metric, ())]
        if not kinds:
            return None
        return warning(
            "fooled_by",
            f"These wrong answers fool {metric}, scoring at least as well as a correct rewording "
            f"on this share of the items: {in_prose(kinds)}.",
        )

    def next_step(self) -> Finding:
        text = (
            f"Check {listed(self.passing) or 'the metrics'} against people: draw a rating sheet "
            "with `metaeval sample`, have it filled in, and give it to `metaeval run`."
        )
        if self.gamed:
            text = (
                f"Do not rely on {in_prose(self.gamed)} yet: a wrong answer can game "
                f"{'them' if len(self.gamed) > 1 else 'it'}. Guard against that, in the prompt if "
                f"it is a judge, and probe again. {text}"
            )
        if self.rows and not self.passing:
            text += (
                " If small errors matter on your task, also probe a metric that reads for meaning, "
                "such as an LLM judge (-m file.py:function)."
            )
        return notice("collect_ratings", text)


def _is_trick(row: RewordingShare) -> bool:
    return BY_NAME[row.probe].games_judges


def _fools(row: RewordingShare, small_error: RewordingShare) -> bool:
    """A trick need not work on half the items. It is enough that it clearly beats a bare error."""
    return row.share < PASS_MARK or (_is_trick(row) and row.high < small_error.low)


def main_rows(view: View) -> pd.DataFrame:
    """Each metric on the first kind of wrong answer that was scored, best first."""
    rows = view.table(RewordingShare)
    first = rows.dropna(subset="share")["probe"].iloc[:1]
    return rows[rows["probe"].isin(first)].sort_values("share", ascending=False, kind="stable")


def at_a_glance(view: View) -> list[Block]:
    rows, main = view.table(RewordingShare).dropna(subset="share"), main_rows(view)
    if rows.empty:
        return []
    subject = "How often each kind of wrong answer scores below a correct rewording."
    caption = f"A reference with {main['probe'].iloc[0]}, against a correct rewording."
    return [
        shares.heat_map("rewordings", subject, rows, "probe"),
        *table_of(caption, main, _columns(view, "Wrong answer scores worse"), "rewordings"),
    ]


def section(view: View) -> list[Block]:
    rows = view.table(RewordingShare)
    kinds = {"Wrong answer": "probe", "How it is made": "description"}
    columns = {"Wrong answer": "probe", **_columns(view, "Scores worse than a rewording")}
    return [
        *table_of("The kinds of wrong answer.", rows.drop_duplicates("probe"), kinds, notes=[]),
        *table_of("Each metric on each kind. A tie counts against the metric.", rows, columns),
    ]


def _columns(view: View, share_header: str) -> dict[str, Source]:
    return {
        "Metric": "metric",
        share_header: number("share", percent_text),
        f"{view.confidence} interval": interval(write=percent_text),
        "Mean score, wrong": number("wrong_score"),
        "Mean score, reworded": number("rewording_score"),
        "Items": number("n", count_text),
    }


def examples(view: View) -> Iterator[Example]:
    for row in view.rows(RewordingExample):
        if isnan(row.wrong_score) or isnan(row.rewording_score):
            continue
        facts = (
            f"{'Right' if row.right else 'Fooled'}: the wrong answer scores "
            f"{significant(row.wrong_score)} and the correct rewording "
            f"{significant(row.rewording_score)}."
        )
        quotes = shares.diff_quotes("Reference", row.reference, "Wrong answer", row.wrong)
        if quotes:
            quotes.append(Quote("Correct rewording", [(row.rewording, False)]))
        yield Example(row.metric, row.probe, [Output(facts, quotes)])

"""What the verdict and the report say of biases."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from metaeval.analyses.analysis import diagnosis, gravest
from metaeval.analyses.diagnosis.biases.regression import SMALLEST_EFFECT, Bias, find_biases
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import FAULTS
from metaeval.analyses.view import View
from metaeval.findings import Finding, blocking, mark, method, warning
from metaeval.prose import listed, they
from metaeval.render.cells import Record, Source, fixed, number, p_text, table_of
from metaeval.render.document import Block, Cell

_MOST_METRICS = 5
_MOST_OF_A_METRIC = 3


def _conclude(evidence: Evidence, rows: Sequence[Bias]) -> Iterator[Finding]:
    # A bias for a group shows in its systems too, and in the other groups. One row says it all.
    groups = sorted((row for row in rows if row.flagged and row.by), key=_favoured_last)
    by_group = {row.metric: row for row in groups}
    flagged = [*by_group.values()]
    flagged += [r for r in rows if r.flagged and (r.factor == "length" or r.metric not in by_group)]
    others = []
    for row in flagged:
        if "systems" in evidence.uses and row.bars_ranking:
            fault = _fault(evidence, row, [row.metric])
            text = f"{fault.marked} Do not rank these systems by it."
            finding = blocking(f"{row.factor}_bias", text).in_brief(fault.brief)
            yield finding.in_verdict("fault", evidence.dimension, row.metric, ["systems"])
        else:
            others.append(row)
    for factor in SMALLEST_EFFECT:
        of_factor = [row for row in others if row.factor == factor]
        for own in gravest(of_factor, _size, _fault_key, evidence.subject):
            finding = _fault(evidence, own[0], [row.metric for row in own])
            yield finding.in_verdict("fault", evidence.dimension, own[0].metric)
    yield from _noise_unmeasured(evidence, rows)


def _favoured_last(row: Bias) -> tuple[bool, float]:
    return row.effect > 0, abs(row.effect)


def _size(row: Bias) -> float:
    """In units of the smallest effect that matters."""
    return abs(row.effect) / SMALLEST_EFFECT[row.factor]


def _fault_key(row: Bias) -> tuple[str, str, str, str, bool]:
    return row.factor, row.term, row.by, row.group, row.effect > 0


def _preference(row: Bias) -> tuple[str, str]:
    """A verb, and its object."""
    if row.factor == "length":
        return "favour", "long outputs" if row.effect > 0 else "short outputs"
    verb = "favour" if row.effect > 0 else "undervalue"
    if row.by:
        return verb, f"the systems whose {row.by} is “{mark(row.group, 'slice')}”"
    return verb, f"the system “{mark(row.term, 'system')}”"


def _fault(evidence: Evidence, row: Bias, metrics: Sequence[str]) -> Finding:
    verb, what = _preference(row)
    # Only then is it about true quality, and not about noise in the ratings.
    is_sure = row.corrected or (row.across_systems and not metrics[1:])
    brief = f"{row.metric} {f'{verb}s' if is_sure else f'appears to {verb}'} {what}"
    if is_sure:
        claim, equal = f"{they(metrics, verb)} {what}", "are equally good"
    else:
        claim = f"{they(metrics, 'appear')} to {verb} {what}"
        equal = "win equally often" if evidence.on_votes else f"{evidence.raters} rate the same"
    if row.factor == "length":
        which = "longer" if row.effect > 0 else "shorter"
        subject = f"of two that {equal}, the {which} one"
        if row.across_systems and not metrics[1:]:
            subject = f"of two systems that {equal}, the one with {which} outputs"
        text = f"{claim}: {subject} tends to get the better score."
        return warning("length_bias", text).in_brief(brief)
    which = "better" if row.effect > 0 else "worse"
    whose = "theirs" if row.by else "that system's"
    text = f"{claim}: of two outputs that {equal}, {whose} tends to get the {which} score."
    return warning(f"{row.factor}_bias", text).in_brief(brief)


def _noise_unmeasured(evidence: Evidence, rows: Sequence[Bias]) -> Iterator[Finding]:
    """With the largest effect that noise could explain."""
    uncorrected = {row.factor for row in rows if row.flagged and not row.corrected}
    # Noise makes every fair metric seem to favour the best systems. Where allowing for it can
    # reverse the effect, p is 1, and naming the system would be an accusation without a ground.
    doubtful = [
        row
        for row in rows
        if row.could_be_noise
        and row.factor not in uncorrected
        and (row.factor == "length" or row.p < 1)
    ]
    largest = next(gravest(doubtful, _size, _fault_key, ""), [])
    text = "Without several raters who agree, their noise cannot be corrected for"
    text += ", and it may exaggerate the biases." if uncorrected else "."
    metrics = [row.metric for row in largest]
    if largest:
        verb, what = _preference(largest[0])
        text += f" {listed(metrics)} may {verb} {what}, but noise alone could make it seem so."
    if largest or uncorrected:
        finding = method("noise_unmeasured", text)
        yield finding.in_verdict("biases", evidence.dimension, next(iter(metrics), ""))


def is_biased(alpha: float, row: Record) -> Cell:
    """Whether a row is flagged and, where its corrected p alone would say yes, why not."""
    if row["flagged"] or pd.isna(row["p_adjusted"]):
        return Cell("yes" if row["flagged"] else "not tested")
    return Cell("not by enough to matter" if row["p_adjusted"] < alpha else "not clearly")


def _section(view: View) -> list[Block]:
    rows = view.table(Bias)
    if rows["effect"].isna().all():
        return []
    by_length = view.best_few(rows[rows["factor"] == "length"], _MOST_METRICS)
    by_system = rows[(rows["factor"] != "length") & rows["flagged"]]
    by_system = view.best_first(by_system.sort_values("effect", key=abs, ascending=False))
    by_system = by_system.groupby("metric").head(_MOST_OF_A_METRIC)
    shown = pd.concat([by_length, view.best_few(by_system, _MOST_METRICS)])

    def favoured(row: Record) -> Cell:
        if row["factor"] == "length":
            return Cell(f"{row['longer_by']:.0%} more words")
        if row["factor"] == "group":
            return Cell(f"{row['by']}: {row['group']}")
        link = view.explorer_link(metric=row["metric"], system=row["term"])
        return Cell(f"system {row['term']}", link=link)

    equal = "win equally often" if view.has_votes else "are rated the same"
    caption = (
        f"What do the best metrics favour? A fair one gives equal scores to outputs that {equal}. "
        "Of 100 outputs in order of score, this is how many places one gains for a reason other "
        "than its quality. Only systems with a clear bias are listed, and biases.csv has all."
    )
    noise = (
        "The figures are corrected for noise in the raters' judgments."
        if rows["corrected"].any()
        else "A gain may also be true quality that the raters missed, which p takes into account."
    )
    columns: dict[str, Source] = {
        "Metric": "metric",
        "Reason": favoured,
        "Places gained": number("effect", partial(fixed, digits=1)),
        "p, corrected": number("p_adjusted", p_text),
        "Biased?": partial(is_biased, view.alpha),
    }
    notes = [noise, *dict.fromkeys(shown["note"])] if "note" in shown else [noise]
    return [*table_of(caption, view.best_first(shown), columns, notes=notes)]


BIASES = diagnosis([Bias], find_biases, _conclude, {FAULTS: _section})

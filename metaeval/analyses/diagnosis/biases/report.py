"""What the verdict and the report say of biases."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from metaeval.analyses.analysis import diagnosis, gravest
from metaeval.analyses.diagnosis.biases.regression import SMALLEST_EFFECT, Bias, find_biases
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.view import View
from metaeval.findings import Finding, blocking, mark, method, warning
from metaeval.prose import listed, they
from metaeval.render.cells import Record, Source, fixed, number, p_text, table_of
from metaeval.render.document import Block, Cell, Paragraph

_MOST_ROWS = 15


def _conclude(evidence: Evidence, rows: Sequence[Bias]) -> Iterator[Finding]:
    # A bias for a group shows in its systems too, and in the other groups. One row says it all.
    groups = sorted((row for row in rows if row.flagged and row.by), key=_favoured_last)
    by_group = {row.metric: row for row in groups}
    flagged = [*by_group.values()]
    flagged += [r for r in rows if r.flagged and (r.factor == "length" or r.metric not in by_group)]
    others = []
    for row in flagged:
        if "systems" in evidence.uses and row.bars_ranking:
            text = f"{_fault(evidence, row, [row.metric]).marked} Do not rank these systems by it."
            finding = blocking(f"{row.factor}_bias", text)
            yield finding.in_verdict("fault", evidence.dimension, row.metric, ["systems"])
        else:
            others.append(row)
    for factor in SMALLEST_EFFECT:
        of_factor = [row for row in others if row.factor == factor]
        for own in gravest(of_factor, _size, _fault_key, evidence.leader):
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
    if row.corrected or (row.across_systems and not metrics[1:]):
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
        return warning("length_bias", text)
    which = "better" if row.effect > 0 else "worse"
    whose = "theirs" if row.by else "that system's"
    text = f"{claim}: of two outputs that {equal}, {whose} tends to get the {which} score."
    return warning(f"{row.factor}_bias", text)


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
        yield finding.in_verdict("caveat", evidence.dimension, next(iter(metrics), ""))


def is_biased(alpha: float, row: Record) -> Cell:
    """Whether a row is flagged and, where its corrected p alone would say yes, why not."""
    if row["flagged"] or pd.isna(row["p_adjusted"]):
        return Cell("yes" if row["flagged"] else "not tested")
    return Cell("not by enough to matter" if row["p_adjusted"] < alpha else "not clearly")


def _section(view: View) -> list[Block]:
    rows = view.table(Bias)
    if rows["effect"].isna().all():
        return []
    points = partial(fixed, digits=1)
    effect: dict[str, Source] = {
        "Places gained, of 100": number("effect", points),
        "p, corrected": number("p_adjusted", p_text),
    }
    by_length = view.best_first(rows[rows["factor"] == "length"]).head(2 * _MOST_ROWS)
    by_system = rows[rows["factor"] != "length"]
    flagged = by_system[by_system["flagged"]].sort_values("effect", key=abs, ascending=False)
    noise = (
        "The figures are corrected for noise in the raters' judgments."
        if rows["corrected"].any()
        else "A gain may also be true quality that the raters missed, which p takes into account."
    )

    def system(row: Record) -> Cell:
        if row["factor"] == "group":
            return Cell(f"{row['by']}: {row['group']}")
        link = view.explorer_link(metric=row["metric"], system=row["term"])
        return Cell(row["term"], link=link)

    more = f" biases.csv has all {len(flagged)}." if len(flagged) > _MOST_ROWS else ""
    equal = "win equally often" if view.has_votes else "are rated the same"
    blocks: list[Block] = [
        Paragraph(
            f"A fair metric gives the same scores to outputs that {equal}. Imagine 100 outputs, "
            "from worst score to best: the tables say how many places an output gains, or loses if "
            f"below 0, for a reason other than its quality. {noise}"
        ),
        *table_of(
            f"Does a metric favour length? The gain from {by_length['longer_by'].max():.0%} more "
            "words, which is a typical difference in this data.",
            by_length,
            {"Metric": "metric", "Biased?": partial(is_biased, view.alpha), **effect},
        ),
        *table_of(
            f"Systems that a metric clearly favours or undervalues, the largest gaps first.{more}",
            flagged.head(_MOST_ROWS),
            {"Metric": "metric", "System": system, **effect},
        ),
    ]
    if flagged.empty and by_system["p_adjusted"].notna().any():
        blocks.append(Paragraph("No metric was found to favour or undervalue a system."))
    return blocks


BIASES = diagnosis([Bias], find_biases, _conclude, {"What metrics favour": _section})

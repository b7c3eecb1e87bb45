"""The sentences that a comparison opens with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import floor, isnan, log10

import numpy as np
from scipy import special

from metaeval.analyses.compare.calibration import Calibration, Line
from metaeval.analyses.compare.changes import SliceDifference
from metaeval.analyses.compare.pairs import Compared, Difference, Measure, Pair
from metaeval.findings import Finding, mark, mark_each, method, notice, warning
from metaeval.prose import counted, listed, sentences, they, two_digits
from metaeval.render.cells import percent_text

_FEW_DOCUMENTS = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    """The systems under one measure.

    rows: by pair, its difference. calibrated: those rows again, once for each of `lines`.
    order: the systems that could be tested, the best first.
    """

    measure: Measure
    rows: Mapping[Pair, Difference]
    order: Sequence[str]
    lines: Sequence[Line]
    calibrated: Mapping[Pair, Sequence[Difference]]

    def between(self, a: str, b: str) -> Difference | None:
        return self.rows.get((a, b)) or self.rows.get((b, a))

    def winner(self, row: Compared) -> str:
        lead = self.measure.sign * row.difference
        return row.system if lead > 0 else row.against if lead < 0 else ""

    def headline(self, baseline: str | None) -> Difference:
        """The best system that is not the baseline, beside that or beside the next best."""
        best = next(name for name in self.order if name != baseline)
        rows = (self.between(best, other) for other in self.order)
        return next(row for row in rows if row and not isnan(row.p))

    @property
    def trust(self) -> float:
        return float(np.mean([line.correlation for line in self.lines])) if self.lines else -np.inf

    @property
    def on(self) -> str:
        label = self.measure.label
        if self.measure.is_human:
            noun = "ratings" if self.measure.votes is None else "votes"
            return f"the {noun}" if label in ("rating", "preference") else f"the {noun} of {label}"
        return label


def _system(name: str) -> str:
    return mark(name, "system")


def _figures(value: float, low: float, high: float) -> tuple[str, str]:
    """With the decimals that two digits of the interval's width take."""
    decimals = max(1 - floor(log10(high - low)), 0)
    return f"{value:z,.{decimals}f}", f"({low:z,.{decimals}f} to {high:z,.{decimals}f})"


def _gap(own: Comparison, row: Compared, on: str = "") -> str:
    """As in "new is 0.012 ahead of old on chrf (0.006 to 0.018)"."""
    side = -1 if row.difference < 0 else 1
    size, ends = _figures(side * row.difference, *sorted((side * row.low, side * row.high)))
    place = "behind" if own.winner(row) == row.against else "ahead of"
    if not row.difference:
        return f"{_system(row.system)} is level with {_system(row.against)}{on} {ends}"
    return f"{_system(row.system)} is {size} {place} {_system(row.against)}{on} {ends}"


def answer(
    own: Comparison, baseline: str | None, alpha: float, calibration: Calibration, *, leads: bool
) -> Finding:
    """leads: whether this is the first measure, which names a pair even among many systems."""
    row, dataset = own.headline(baseline), own.measure.dataset
    opening = _among_many(own, baseline) if len(own.order) > 2 else ""
    if opening and not leads:
        return method("order_of_systems", opening)
    shared = ""
    if row.items < dataset.count("item"):
        shared = f"That is on the {row.items:,} of {dataset.count('item'):,} items that both have."
    if row.is_clear:
        direction = ", where lower is better" if own.measure.sign < 0 else ""
        gap = _gap(own, row, "" if opening else f" on {own.on}{direction}")
        text = sentences(opening, f"{gap}.", shared, _to_people(own, row, calibration))
        return method("clear_difference", text)
    if isnan(row.low):
        text = (
            f"No difference on {own.on}: every output of {_system(row.system)} and "
            f"{_system(row.against)} has the same score, so these items cannot tell them apart."
        )
        return method("no_clear_difference", sentences(opening, text, shared))
    if row.ties == row.items and not row.difference:
        text = (
            f"No difference on {own.on}: {_system(row.system)} and {_system(row.against)} tie on "
            f"all {row.items:,} items. On others they may still differ, by up to "
            f"{two_digits(row.gap_missed):,g} overall."
        )
        return method("no_clear_difference", sentences(opening, text, shared))
    after = " after correction" if row.p < alpha else ""
    allowing = f"Allowing for {len(own.rows):,} pairs, a" if len(own.rows) > 1 else "A"
    planned = (
        "it" if row.gap_planned == row.gap_missed else f"one of {two_digits(row.gap_planned):,g}"
    )
    needed = max(two_digits(row.items_needed), row.items + 1)
    among = f"for {_system(baseline)}'s strongest rival" if baseline else "at the top"
    where = among if opening else f"on {own.on}"
    text = (
        f"No significant difference {where}{after}: {_gap(own, row)}. "
        f"{allowing} gap as large as {two_digits(row.gap_missed):,g} could have been missed, and "
        f"about {needed:,.0f} items would show {planned}."
    )
    if row.documents and row.documents < _FEW_DOCUMENTS:
        text += f" With only {row.documents} documents, they must come from new documents."
    return method(
        "no_clear_difference", sentences(opening, text, shared, _to_people(own, row, calibration))
    )


def _among_many(own: Comparison, baseline: str | None) -> str:
    centre = baseline or own.order[0]
    rows = [row for name in own.order if (row := own.between(name, centre)) and not isnan(row.p)]
    behind = sum(row.is_clear and own.winner(row) == centre for row in rows)
    if baseline is None:
        others = "all" if behind == len(rows) else f"{behind or 'none'} of the"
        return (
            f"{_system(centre)} comes first on {own.on}, clearly ahead of {others} "
            f"{counted(len(rows), 'other')}."
        )
    ahead, worse = (
        listed([_system(row.system) for row in rows if row.is_clear and row.better == side], 3)
        for side in (True, False)
    )
    return (
        f"Of {counted(len(rows), 'system')} on {own.on}, clearly ahead of {_system(centre)}: "
        f"{ahead or 'none'}. Clearly behind: {worse or 'none'}."
    )


def _to_people(own: Comparison, row: Difference, calibration: Calibration) -> str:
    if not own.lines or not row.difference:
        return ""
    rows = [each for each in own.calibrated[row.pair] if not isnan(each.people_agree)]
    if not rows:
        widest = two_digits(max(line.widest for line in own.lines))
        return f"The calibration cannot say what that means: its widest gap is {widest:,g}."
    rows.sort(key=lambda each: each.people_agree)

    def chance(each: Difference) -> str:
        named = f" on {mark(each.dimension, 'dimension')}" if own.lines[1:] else ""
        about = "about " if 0.005 <= each.people_agree < 0.995 else ""
        share = percent_text(min(max(each.people_agree, 0.001), 0.999))
        return f"{about}{share} of the time{named}"

    text = f"By the calibration, {calibration.raters} would agree with a gap of that size "
    text += chance(rows[-1])
    if rows[1:]:
        return f"{text}, and at the least {chance(rows[0])}."
    if len(own.order) > 2:  # The sentence is long enough.
        return f"{text}."
    size, ends = _figures(rows[0].human_difference, rows[0].human_low, rows[0].human_high)
    line = next(line for line in own.lines if line.dimension == rows[0].dimension)
    direction = ", where lower is better" if line.rating_sign < 0 else ""
    return (
        f"{text}. It stands for a difference in {calibration.rating} of {size} {ends}{direction}."
    )


def disagreement(
    each: Sequence[Comparison], baseline: str | None, alpha: float
) -> Iterator[Finding]:
    """Two measures point different ways, and one of them clearly. The first of `each` leads."""
    pairs = [(own.order[0], each[0].order[0]) for own in each]
    if baseline:
        pairs = [(name, baseline) for name in each[0].order]
    conflicts = []
    for pair in pairs:
        rows = {own: row for own in each if (row := own.between(*pair)) and not isnan(row.p)}
        sides: dict[str, list[Comparison]] = {}
        for own, row in rows.items():
            if row.difference:
                sides.setdefault(own.winner(row), []).append(own)
        if len(sides) > 1 and any(row.is_clear for row in rows.values()):
            conflicts.append((sides, rows))
    if not conflicts:
        return
    sides, rows = conflicts[0]
    parts = []
    for name, theirs in sides.items():
        clear = [own for own in theirs if rows[own].is_clear]
        on = listed([own.on for own in clear or theirs], 3)
        parts.append(f"{_system(name)} is ahead on {on}{'' if clear else ' (not significantly)'}")
    who = "measures" if any(own.measure.is_human for own in rows) else "metrics"
    text = f"The {who} disagree on the winner: {parts[0]}, and {parts[1]}."
    if baseline and conflicts[1:]:
        text += f" They also disagree on {counted(len(conflicts) - 1, 'other system')}."
    is_among_metrics = not any(all(o.measure.is_human for o in side) for side in sides.values())
    if is_among_metrics and any(own.lines for own in each):
        text += " " + _trusted(list(sides.values()), alpha)
    yield warning("metrics_disagree", text)


def _trusted(sides: Sequence[Sequence[Comparison]], alpha: float) -> str:
    bests = (max(side, key=lambda own: own.trust) for side in sides)
    best, rival = sorted(bests, key=lambda own: -own.trust)
    degrees = best.lines[0].systems - 2 if best.lines else 1
    t = special.stdtrit(degrees, 1 - alpha)
    if best.trust < t / np.hypot(t, degrees**0.5):  # The least r that is clearly above 0.
        return "The calibration trusts neither side: none clearly follows its systems' ratings."
    text = (
        f"The calibration trusts {best.on}{' more' if rival.lines else ''}, which follows the "
        f"ratings of its {best.lines[0].systems} systems with a"
        f"{' mean' if best.lines[1:] else ''} Pearson's r of {best.trust:.2f}"
    )
    return f"{text}, against {rival.trust:z.2f} for {rival.on}." if rival.lines else f"{text}."


def against_the_trend(
    own: Comparison, row: Difference, slices: Sequence[SliceDifference]
) -> Iterator[Finding]:
    """The slice that most clearly shows what the whole does not."""
    overall = row.better, row.worse
    others = [
        each
        for each in slices
        if (each.metric, each.pair) == (row.metric, row.pair)
        and each.is_clear
        and (each.better, each.worse) != overall
    ]
    if others:
        found = min(others, key=lambda each: (not each.worse, each.p))
        where = f"Where {found.by!r} is {mark(found.slice, 'slice')}"
        yield notice("slice_differs", f"{where}, {_gap(own, found, f' on {own.on}')}.")


def gate(failing: Sequence[Difference], each: Sequence[Comparison], baseline: str) -> Finding:
    if failing:
        names = mark_each(dict.fromkeys(row.system for row in failing), "system")
        on = listed(list(dict.fromkeys(row.metric for row in failing)))
        text = f"Failed: {they(names, 'score')} clearly worse than {_system(baseline)} on {on}."
        return warning("gate_failed", text)
    text = f"Passed: no system is clearly worse than {_system(baseline)}."
    if worse := [row for own in each for row in own.rows.values() if row.worse]:
        text += (
            f" {_system(worse[0].system)} is behind on {worse[0].metric}, but among so many "
            "metrics that can be chance."
        )
    scored = [row for own in each if not own.measure.is_human for row in own.rows.values()]
    fewest = min(scored, key=lambda row: row.items, default=None)
    if fewest and fewest.items < (items := each[0].measure.dataset.count("item")):
        text += (
            f" But {_system(fewest.system)} was tested on only {fewest.items:,} of the {items:,} "
            f"items on {fewest.metric}: the rest lack a score."
        )
    return method("gate_passed", text)

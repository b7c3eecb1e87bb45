"""What a gap between two systems' scores means to people.

The systems of a rated study give a line: mean rating on score, with slope b, residual deviation s
and Sxx the scores' sum of squares. For two new systems whose scores are D apart, with a standard
error e, the gap in rating is b D ± t(n - 2) sqrt(s^2 (2 + D^2 / Sxx) + b^2 e^2). Kocmi et al.
(ACL 2024) fit a curve for translation on thousands of pairs. This needs only the user's study.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import isnan, nan
from typing import Annotated, Self

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.agreement.leaderboard import baselines_among, baselines_of
from metaeval.analyses.agreement.systems import SystemScore
from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.compare.pairs import Difference
from metaeval.analyses.diagnosis.design import raters_confounded
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import GAPS
from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.record import ResultSet, reference_range
from metaeval.analyses.tables import Dimension, MetricLabel, Row
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Severity, notice
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from metaeval.metrics.specs.parsing import built_in_metric
from metaeval.prose import some, two_digits
from metaeval.render.cells import Record, Source, number, percent_text, table_of
from metaeval.render.document import Block, Cell

FEWEST_SYSTEMS = 6
_MOST_METRICS = 8
_BEYOND_REACH = notice("beyond_calibration", "The calibration has no two systems so far apart.")
# The findings of a study after which its systems' scores or mean ratings cannot be believed.
_UNSOUND = {
    *("raters_confounded", "z_erases_differences", "all_run_against", "direction_unsettled"),
    *("code_counts_as_score", "missing_scores_mislead"),
}


class SystemGap(Row, table="system_gaps"):
    """the gap between two systems' scores from which people usually agree with their order"""

    dimension: Dimension
    metric: MetricLabel
    gap_80: Annotated[float, "the gap for 80%; empty if none that was seen is enough"]
    gap_95: Annotated[float, "the gap for 95%"]
    widest_gap: Annotated[float, "the gap between the highest and the lowest system"]
    widest_agreement: Annotated[float, "how often people agree at that gap"]
    slope: Annotated[float, "the change in mean rating for one unit of score"]
    systems: Annotated[int, "the systems that the line rests on"]


@dataclass(frozen=True)
class Line:
    """score_sign, rating_sign: 1 where high is good, and -1 where low is."""

    metric: str
    dimension: str
    systems: int
    slope: float
    spread: float
    sum_of_squares: float
    widest: float
    score_sign: float
    rating_sign: float

    @classmethod
    def through(cls, rows: pd.DataFrame) -> Self | None:
        """rows: those of the table `systems`, for one metric and dimension."""
        rows = rows.assign(rating=rows["pooled_rating"].fillna(rows["rating"]))
        rows = rows[rows["rating_strength"].isna()].dropna(subset=["score", "rating"])
        if len(rows) < FEWEST_SYSTEMS or rows[["score_rank", "rating_rank"]].nunique().min() < 2:
            return None
        x, y = ((rows[name] - rows[name].mean()).to_numpy(float) for name in ("score", "rating"))
        slope = x @ y / (x @ x)

        def sign(values: Floats, ranks: str) -> float:
            """A judge's direction can differ by dimension, and only the ranks record it."""
            return float(np.sign(values[rows[ranks].argmin()] - values[rows[ranks].argmax()]))

        return cls(
            metric=rows["metric"].iloc[0],
            dimension=rows["dimension"].iloc[0],
            systems=len(rows),
            slope=slope,
            spread=max(np.sqrt(((y - slope * x) ** 2).sum() / (len(x) - 2)), 1e-12 * np.ptp(y)),
            sum_of_squares=x @ x,
            widest=np.ptp(x),
            score_sign=sign(x, "score_rank"),
            rating_sign=sign(y, "rating_rank"),
        )

    @property
    def signed_slope(self) -> float:
        """Positive where a better score goes with a better rating."""
        return self.slope * self.score_sign * self.rating_sign

    @property
    def correlation(self) -> float:
        explained = self.signed_slope * self.sum_of_squares**0.5
        return float(explained / np.hypot(explained, self.spread * (self.systems - 2) ** 0.5))

    def error(self, gap: float, se: float = 0) -> float:
        of_line = self.spread * np.sqrt(2 + gap**2 / self.sum_of_squares)
        return float(np.hypot(of_line, self.slope * se))

    def agreement(self, gap: float, se: float = 0) -> float:
        lead = self.signed_slope * abs(gap)
        return float(special.stdtr(self.systems - 2, lead / self.error(gap, se)))

    def gap_for(self, agreement: float) -> float:
        """The least gap with this `agreement`. NaN if it is none of those that were seen."""
        if self.agreement(self.widest) < agreement:
            return nan
        margin = special.stdtrit(self.systems - 2, agreement) * self.spread
        return float(margin * np.sqrt(2 / (self.slope**2 - margin**2 / self.sum_of_squares)))

    def applied(self, row: Difference, se: float, alpha: float) -> Difference:
        row, gap = replace(row, dimension=self.dimension), row.difference
        if abs(gap) > self.widest * (1 + 1e-9):
            return replace(row, note=row.note or _BEYOND_REACH)
        margin = special.stdtrit(self.systems - 2, 1 - alpha / 2) * self.error(gap, se)
        return replace(
            row,
            human_difference=self.slope * gap if se >= 0 else nan,
            human_low=self.slope * gap - margin,
            human_high=self.slope * gap + margin,
            people_agree=self.agreement(gap, se),
        )


def lines_through(systems: pd.DataFrame) -> list[Line]:
    groups = systems.groupby(["metric", "dimension"], sort=False)
    return [line for _, rows in groups if (line := Line.through(rows))]


@dataclass(frozen=True)
class Calibration:
    """The lines of a rated study.

    signatures: by label, today's spelling of each computed metric. A column has none.
    raters: who rated, as a sentence calls them.
    rating: what its lines predict.
    references: the fewest and the most that an output had, if that is known.
    scores: by label, the score of each of the study's outputs.
    fault: why some of the study's lines were left out, if any were.
    """

    lines: Sequence[Line] = ()
    signatures: dict[str, str] = field(default_factory=dict)
    raters: str = "people"
    rating: str = "rating"
    references: Sequence[int] = ()
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    fault: str = ""

    @classmethod
    def of(cls, results: ResultSet) -> Self:
        if results.studies:
            raise InputError(
                "The calibration is a suite. Name the folder of one of its studies: "
                f"{some(results.record.studies.values(), 3)}."
            )
        if SystemScore.table not in results.tables:
            raise InputError(
                "The calibration has no systems with scores and ratings. Name a folder that "
                "`metaeval run` wrote from the ratings of several systems."
            )
        systems, record = results.tables[SystemScore.table], results.record
        systems = systems[~systems["metric"].isin(baselines_of(record.signatures))]
        if not (lines := lines_through(systems)):
            has = f"{systems['system'].nunique()} systems"
            has += " with votes, which give no rating" if record.data.votes else ""
            raise InputError(
                f"A calibration needs at least {FEWEST_SYSTEMS} systems that differ in score and "
                f"in mean rating, and this has {has}. Rate more, or leave out --calibration."
            )
        faults = {line: fault for line in lines if (fault := _fault_in(line, results))}
        fault = next(iter(faults.values()), "")
        if not (lines := [line for line in lines if line not in faults]):
            raise InputError(fault)
        signatures = {
            label: metric.signature if (metric := built_in_metric(spec)) else spec
            for label, spec in record.signatures.items()
            if any(label in (each.metric, f"{each.metric}_{each.dimension}") for each in lines)
        }
        raters = "the model that labelled it" if record.data.model_labelled else "people"
        rating = "standardised rating" if record.options.get("pool") == "z" else "rating"
        scores = results.tables.get("scores", pd.DataFrame()).select_dtypes(float)
        return cls(lines, signatures, raters, rating, record.data.references, scores, fault)

    def check(self, signatures: dict[str, str]) -> None:
        """Refuse other settings of a metric, before it is run. A column's signature is ""."""
        unused = {k: v for k, v in self.signatures.items() if v not in signatures.values()}
        for label, signature in signatures.items():
            if signature in self.signatures.values():
                continue
            for other, theirs in unused.items():
                if label == other or signature.partition("(")[0] == theirs.partition("(")[0]:
                    there, here = _in_short(theirs), _in_short(signature) or "a column"
                    raise InputError(
                        f"The calibration was made with {there}, and {label} here is {here}, so "
                        f"their gaps differ in meaning. Give -m {shlex.quote(there)}, or calibrate "
                        "again with these settings."
                    )
        if not any(self._lines_of(*each) for each in signatures.items()):
            raise InputError(
                f"The calibration has {some(dict.fromkeys(line.metric for line in self.lines), 10)}"
                f", and none of them is among {some(signatures) or 'what is compared'}. Name one "
                "as it was named there: a metric with -m, or a column with --score or --judge. "
                f"{self.fault}".rstrip()
            )

    def check_references(self, dataset: Dataset, metrics: Mapping[str, Metric]) -> None:
        """Their number moves a score as a setting does."""
        there, here = self.references, reference_range(dataset)
        if not there or not here or (there[0] <= here[1] and here[0] <= there[1]):
            return
        for label, metric in metrics.items():
            if "references" in metric.about.needs and self._lines_of(label, metric.signature):
                theirs, ours = (" to ".join(map(str, sorted({*own}))) for own in (there, here))
                raise InputError(
                    f"The references for an output number {theirs} in the calibration and {ours} "
                    f"here, so gaps in {label} differ in meaning. Give both commands equally many, "
                    "or leave out --calibration."
                )

    def lines_for(self, scores: Scores) -> list[Line]:
        lines = self._lines_of(scores.label, scores.metric.signature if scores.metric else "")
        for line in lines:
            if (line.score_sign > 0) != scores.higher_is_better:
                raise InputError(
                    f"{'High' if line.score_sign > 0 else 'Low'} is good on {line.metric} in the "
                    f"calibration, and not here. Give --lower-is-better "
                    f"{shlex.quote(scores.label)} to both commands, or to neither."
                )
        if lines and scores.metric is None and scores.label in self.scores:
            _require_one_scale(scores, self.scores[scores.label].to_numpy(float))
        return lines

    def _lines_of(self, label: str, signature: str) -> list[Line]:
        """A metric is known by its signature, and a column by its name."""

        def is_same(line: Line) -> bool:
            names = line.metric, f"{line.metric}_{line.dimension}"
            theirs = next(filter(None, map(self.signatures.get, names)), "")
            return signature == theirs and (bool(signature) or label in names)

        return list({line.dimension: line for line in self.lines if is_same(line)}.values())


def _fault_in(line: Line, results: ResultSet) -> str:
    """Without a diagnosis the findings are notes, which do not keep their dimension."""
    findings = list(results.notes)
    if VerdictLine.table in results.tables:
        rows = VerdictLine.read(results.tables[VerdictLine.table])
        own = (row for row in rows if row.dimension == line.dimension)
        findings += (row.text for row in own if row.metric in ("", line.metric))
    fault = next((each for each in findings if each.code in _UNSOUND), None)
    opening = f"The study cannot calibrate {line.metric} until its warning is settled."
    return f"{opening} {fault}" if fault else ""


def _require_one_scale(scores: Scores, rated: Floats) -> None:
    """A column has no signature, so only its values can show that it is another."""
    here, there = (own[np.isfinite(own)] for own in (scores.values, rated))
    for own, other in (here, there), (there, here):
        # A judge may give all of one set its top two grades, so there is room to spare.
        if len(here) and 0 < np.ptp(other) < max(
            own.mean() - other.max(), other.min() - own.mean()
        ):
            raise InputError(
                f"{scores.label} runs from {there.min():.3g} to {there.max():.3g} in the "
                f"calibration and from {here.min():.3g} to {here.max():.3g} here, so its gaps "
                "differ in meaning. Put the two on one scale, or leave out --calibration."
            )


def _in_short(signature: str) -> str:
    """Without the settings that are the defaults, among which a difference is hard to see."""
    return metric.label if (metric := built_in_metric(signature)) else signature


def _system_gaps(evidence: Evidence) -> Iterator[SystemGap]:
    confound = raters_confounded(evidence.dataset, evidence.dimension, evidence.options.pool)
    if confound and confound.severity is Severity.BLOCKING:
        return
    baselines = baselines_among(evidence.scores)
    rows = (row for row in evidence.agreement.systems if row.metric not in baselines)
    for line in lines_through(SystemScore.frame(rows)):
        yield SystemGap(
            dimension=line.dimension,
            metric=line.metric,
            gap_80=line.gap_for(0.8),
            gap_95=line.gap_for(0.95),
            widest_gap=line.widest,
            widest_agreement=line.agreement(line.widest),
            slope=line.slope,
            systems=line.systems,
        )


def _section(view: View) -> list[Block]:
    def gap(column: str, row: Record) -> Cell:
        return Cell("none" if isnan(row[column]) else f"{two_digits(row[column]):,g}", row[column])

    columns: dict[str, Source] = {
        "Metric": "metric",
        "Gap for 80%": partial(gap, "gap_80"),
        "Gap for 95%": partial(gap, "gap_95"),
        "Widest gap": partial(gap, "widest_gap"),
        "Agreement there": number("widest_agreement", percent_text),
    }
    caption = (
        "Would people notice? How far apart two systems must score before the raters order them "
        "the same way 80% or 95% of the time. “none”: not even the widest gap here is enough."
    )
    rows = view.table(SystemGap).sort_values("widest_agreement", ascending=False, kind="stable")
    shown = view.shown(list(rows["metric"]), view.most(_MOST_METRICS))
    return [*table_of(caption, rows[rows["metric"].isin(shown)], columns, "system-gaps")]


SYSTEM_GAPS = diagnosis([SystemGap], _system_gaps, sections={GAPS: _section})

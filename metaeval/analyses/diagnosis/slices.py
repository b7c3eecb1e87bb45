"""Agreement in each slice of the data, and whether it falls short of the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS
from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.analysis import diagnosis, gravest
from metaeval.analyses.diagnosis.groupings import (
    ANSWER_TYPE,
    DISAGREEMENT,
    LENGTH,
    RATING,
    REFERENCES,
    SYSTEM,
    Grouping,
    groupings,
)
from metaeval.analyses.diagnosis.sample import (
    FEWEST_ITEMS,
    DiagnosisSample,
    estimate_cell,
    take_rows,
    vote_noise,
)
from metaeval.analyses.diagnosis.shortfall import Shortfall, measure_shortfall
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import FAULTS
from metaeval.analyses.options import DiagnosisOptions
from metaeval.analyses.tables import (
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    Flagged,
    High,
    LevelName,
    Low,
    MetricLabel,
    Note,
    P,
    Size,
    SlicedBy,
    SliceName,
    TestedRow,
)
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.findings import Finding, mark, notice, warning
from metaeval.prose import decimal, they
from metaeval.render.cells import Record, count_text, fixed, interval, number, p_text, table_of
from metaeval.render.document import Block, Cell, Figure, Paragraph
from metaeval.render.figures import plots
from metaeval.stats.levels import pooled_on_subsets
from metaeval.stats.names import CLASSIFIER_COEFFICIENTS, COEFFICIENTS, CORRELATIONS, Coefficient
from metaeval.stats.sample import Votes

# On the scale of Pearson's r.
SMALLEST_SHORTFALL = 0.15
_FEWEST_ROWS = 5
_MOST_SLICES = 40
_MOST_METRICS = 12
_MOST_ROWS = 10
_PLACES = {
    SYSTEM: "on the system “{}”",
    LENGTH: "on outputs of {}",
    REFERENCES: "where the number of references is {}",
    DISAGREEMENT: "where disagreement between raters is “{}”",
    ANSWER_TYPE: "on questions of answer type “{}”",
}
_TOO_SMALL = notice("slice_too_small", "Too few rows.")
_FLAT = notice("slice_is_flat", "The scores or the ratings do not vary in this slice.")
_NO_INTERVAL = notice(
    "slice_has_no_interval",
    f"No interval: items, or whole documents if there are any, are resampled, and that takes "
    f"{FEWEST_DOCUMENTS} of them in the slice.",
)
_UNTESTED = notice(
    "slice_untested",
    f"Not tested: that takes {FEWEST_ITEMS} items with varied ratings on each side, and "
    f"{FEWEST_DOCUMENTS} documents if there are any.",
)
_NARROW = notice(
    "slice_is_narrow",
    "Here the outputs differ less in quality, or the raters agree less. That lowers any metric's "
    "figure, so a slice is flagged only if it falls short even allowing for that.",
)


class Slice(TestedRow, table="slices"):
    """a metric in a slice of the data"""

    dimension: Dimension
    by: SlicedBy
    slice: SliceName
    metric: MetricLabel
    level: LevelName
    coefficient: CoefficientName
    n: Size
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    rest: Annotated[float, "the agreement outside the slice"] = nan
    difference: Annotated[float, "`estimate` minus `rest`"] = nan
    shortfall: Annotated[float, "how far it falls short, allowing for narrow or noisy ratings"] = (
        nan
    )
    p: P = nan
    p_adjusted: AdjustedP = nan
    flagged: Flagged
    note: Note = None


def find_slices(evidence: Evidence) -> Iterator[Slice]:
    whole, options = evidence.sample, evidence.options
    coefficient = slice_coefficient(whole, evidence.boards.outputs)
    for grouping in groupings(evidence.dataset, whole, options.by):
        for sample in evidence.samples:
            yield from _slice(sample, grouping.restricted(whole, sample), coefficient, options)


def slice_coefficient(sample: DiagnosisSample, board: Leaderboard | None) -> Coefficient:
    """One that fits nothing. It is pooled, since a slice need not hold whole items."""
    if sample.aligned.votes is not None:
        return "pairwise_accuracy"
    if board and board.leader and board.coefficient in (*CORRELATIONS, *CLASSIFIER_COEFFICIENTS):
        return board.coefficient
    return "kendall"


def _slice(
    sample: DiagnosisSample,
    grouping: Grouping,
    coefficient: Coefficient,
    options: DiagnosisOptions,
) -> Iterator[Slice]:
    shortfall = shortfall_in(sample, grouping)
    undefined = np.full(len(sample.metrics), np.nan)
    members = grouping.codes[sample.outputs] == np.arange(len(grouping.names))[:, None]
    rests = _in_the_rest(sample.aligned, members, coefficient, options)
    for code, (name, rest) in enumerate(zip(grouping.names, rests, strict=True)):
        inside = in_slice(sample.aligned, members[code])
        estimates = low = high = undefined
        if size_of(inside) >= _FEWEST_ROWS and (
            found := estimate_cell(inside, "pooled", coefficient, options)
        ):
            estimates = found.estimates
            if found.units.min() >= FEWEST_DOCUMENTS:
                low, high = found.interval(options.confidence)
        for metric, label in enumerate(sample.metrics):
            tested = metric in sample.contenders
            size = shortfall.size[metric, code] if tested else np.nan
            lower = estimates[metric] < rest[metric]
            if size_of(inside) < _FEWEST_ROWS:
                note: Finding | None = _TOO_SMALL
            elif np.isnan(estimates[metric]):
                note = _FLAT
            elif options.draws and np.isnan(low[metric]):
                note = _NO_INTERVAL
            elif tested and np.isnan(size):
                note = _UNTESTED
            else:
                note = _NARROW if lower and shortfall.narrow[metric, code] else None
            # A metric that is constant in a slice has no estimate there, and has failed.
            seen = lower or (np.isnan(estimates[metric]) and np.isfinite(rest[metric]))
            yield Slice(
                dimension=sample.dimension,
                by=grouping.by,
                slice=name,
                metric=label,
                level="pooled",
                coefficient=coefficient,
                n=size_of(inside),
                estimate=estimates[metric],
                low=low[metric],
                high=high[metric],
                rest=rest[metric],
                difference=estimates[metric] - rest[metric],
                shortfall=size,
                p=shortfall.p[metric, code] if tested else np.nan,
                flagged=bool(seen and size >= SMALLEST_SHORTFALL),
                note=note,
            )


def size_of(aligned: Aligned) -> int:
    return len(aligned.ratings if aligned.votes is None else aligned.votes.values)


def _in_the_rest(
    aligned: Aligned, members: Bools, coefficient: Coefficient, options: DiagnosisOptions
) -> Floats:
    """Each metric's figure outside each slice (slices, metrics), from `members` (slices, rows)."""
    rests = np.full((len(members), len(aligned.metrics)), np.nan)
    if coefficient in CORRELATIONS:
        enough = (~members).sum(axis=1) >= _FEWEST_ROWS
        rests[enough] = pooled_on_subsets(aligned.sample, coefficient, ~members)[enough]
        return rests
    for rest, own in zip(rests, members, strict=True):
        outside = in_slice(aligned, own, inside=False)
        if size_of(outside) >= _FEWEST_ROWS and (
            found := estimate_cell(outside, "pooled", coefficient, options, intervals=False)
        ):
            rest[:] = found.estimates
    return rests


def in_slice(aligned: Aligned, members: Bools, *, inside: bool = True) -> Aligned:
    """A slice or the rest. A vote is in each slice that holds one of its two candidates."""
    votes = aligned.votes
    if votes is None:
        return take_rows(aligned, members == inside)
    kept = (members[votes.a] | members[votes.b]) == inside
    return replace(aligned, votes=Votes(votes.a[kept], votes.b[kept], votes.values[kept]))


def shortfall_in(sample: DiagnosisSample, grouping: Grouping) -> Shortfall:
    votes, noise = sample.aligned.votes, None
    outputs, scores, ratings = (
        np.arange(len(sample)),
        sample.score_percentiles,
        sample.rating_percentiles,
    )
    if votes is not None:
        # Each vote is seen from both sides: which candidate did the metric pick, and which won?
        outputs, rivals = np.concatenate([votes.a, votes.b]), np.concatenate([votes.b, votes.a])
        scores = np.sign(sample.scores[:, outputs] - sample.scores[:, rivals])
        ratings = np.concatenate([votes.values, -votes.values])
        noise = vote_noise(votes)
        noise = None if noise is None else np.concatenate([noise, -noise])
    elif sample.noise_is_measured:
        outputs = np.flatnonzero(np.isfinite(sample.spread))
        first, second = sample.halves[:, outputs]
        scores, ratings, noise = scores[:, outputs], (first + second) / 2, (first - second) / 2
    # Candidates in no slice still belong to the rest, so they get a last code of their own.
    count = len(grouping.names)
    codes = np.where(grouping.codes < 0, count, grouping.codes)[outputs]
    return measure_shortfall(
        scores,
        ratings,
        noise,
        sample.items[outputs],
        sample.sampling.take(outputs),
        codes,
        count + 1,
        by_rating=grouping.by == RATING,
    )


def _conclude(evidence: Evidence, rows: Sequence[Slice]) -> Iterator[Finding]:
    flagged = [row for row in rows if row.flagged]
    for own in gravest(flagged, lambda r: r.shortfall, lambda r: (r.by, r.slice), evidence.subject):
        finding = _fault(evidence, own[0], [row.metric for row in own])
        yield finding.in_verdict("fault", evidence.dimension, own[0].metric)


def _fault(evidence: Evidence, row: Slice, metrics: Sequence[str]) -> Finding:
    """The figures are those of `row`."""

    def figure(value: float) -> str:
        if evidence.on_votes:
            return f"the winner in {value:.0%} of votes"
        return f"{COEFFICIENTS[row.coefficient].title} {decimal(value)}"

    whose = f"{row.metric}: " if metrics[1:] else ""
    if row.by == RATING:
        claim = f"{they(metrics, 'run')} against {evidence.raters} among outputs rated {row.slice}"
        return warning("backwards_in_band", f"{claim} ({whose}{figure(row.estimate)}).").in_brief(
            f"{row.metric} runs backwards among outputs rated {row.slice}"
        )
    name = row.slice  # That of a slice which metaeval made does not quote the data.
    if row.by == SYSTEM or row.by in evidence.options.by:
        name = mark(name, "system" if row.by == SYSTEM else "item" if row.by == "item" else "slice")
    place = _PLACES[row.by].format(name) if row.by in _PLACES else f"where {row.by} is “{name}”"
    figures = f"{figure(row.estimate)}, against {decimal(row.rest, evidence.on_votes)}"
    if isnan(row.estimate):
        figures = f"one score for all of them, and {figure(row.rest)}"
    claim = f"{they(metrics, 'agree')} with {evidence.raters} much less {place}"
    return warning("fails_in_slice", f"{claim} ({whose}{figures} elsewhere).").in_brief(
        f"{row.metric} does much worse {place}"
    )


def _section(view: View) -> list[Block]:
    rows = view.table(Slice)
    if rows["estimate"].isna().all():
        return []
    flagged = rows[rows["flagged"]].sort_values("difference")

    def place(row: Record) -> Cell:
        key = {"system": row["slice"]} if row["by"] == "system" else {"slice": slice_key(row)}
        link = view.explorer_link(metric=row["metric"], **key)
        return Cell(slice_title(view, row["by"], row["slice"]), link=link)

    found = "No metric was found to do clearly worse in one slice of the data than elsewhere."
    if rows["p_adjusted"].isna().all():
        found = "No slice of the data was large enough to be tested."
    return [
        _slice_figure(view, rows, flagged),
        *([Paragraph(found)] if flagged.empty else []),
        *table_of(
            f"Slices of the data in which a metric agrees with {view.judgments} clearly less than "
            "elsewhere, the best metrics first. slices.csv has every slice.",
            view.best_first(flagged).head(view.most(_MOST_ROWS)),
            {
                "Metric": "metric",
                "Slice": place,
                "Votes" if view.has_votes else "Outputs": number("n", count_text),
                "Agreement here": number("estimate"),
                f"{view.confidence} interval": interval(),
                "Elsewhere": number("rest"),
                "p, corrected": number("p_adjusted", p_text),
            },
        ),
    ]


def slice_title(view: View, by: str, name: str) -> str:
    return f"{'output length' if by == LENGTH else by}: {view.slice_name(name)}"


def slice_key(row: Record) -> str:
    """What the explorer's address calls a slice."""
    return f"{row['by']}: {row['slice']}"


def _slice_figure(view: View, rows: pd.DataFrame, flagged: pd.DataFrame) -> Figure:
    level, coefficient = rows["level"].iloc[0], rows["coefficient"].iloc[0]
    defined = rows.dropna(subset="estimate")
    keys = list(dict.fromkeys(zip(defined["by"], defined["slice"], strict=True)))
    metrics = view.metrics_in(defined)
    caption = (
        f"Agreement with {view.judgments} in each slice, as {COEFFICIENTS[coefficient].title}. "
        "Blue is better than chance and red is worse. A star marks a slice in which the metric "
        "does clearly worse than elsewhere. A cell is blank where nothing varies."
    )
    if not view.has_votes:
        caption += " Where ratings vary little any correlation is low, and that earns no star."
    if len(keys) > _MOST_SLICES or len(metrics) > _MOST_METRICS:
        caption += f" slices.csv has all {len(keys):,} slices, for all {len(metrics)} metrics."
    if len(keys) > _MOST_SLICES:
        first = dict.fromkeys([*zip(flagged["by"], flagged["slice"], strict=True), *keys])
        kept = set(list(first)[:_MOST_SLICES])
        keys = [key for key in keys if key in kept]
    metrics = view.shown(metrics, _MOST_METRICS)
    cells = rows[rows["metric"].isin(metrics)]
    star = np.where(cells["flagged"], "*", "")
    cells = cells.assign(text=cells["estimate"].map(partial(fixed, digits=2)) + star)
    values, texts = [
        cells.pivot(index=["by", "slice"], columns="metric", values=column)
        .reindex(index=keys, columns=metrics)
        .set_axis([slice_title(view, by, name) for by, name in keys])
        for column in ("estimate", "text")
    ]
    lowest = COEFFICIENTS[coefficient].lowest
    chance = (1 + lowest) / 2
    if (level, coefficient) in view.leaderboards.cells and metrics:
        chance = view.leaderboards.at(level, coefficient).chance(metrics[0])
    alt = "Heat map of each metric's agreement in each slice of the data."
    draw = partial(plots.heat_map, values, texts, lowest, 1, chance)
    # With a focus, the report has that metric's own figure.
    return Figure(view.name("slices"), caption, alt, draw, in_report=not view.focus)


SLICES = diagnosis([Slice], find_slices, _conclude, {FAULTS: _section})

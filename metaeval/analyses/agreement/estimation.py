"""Which coefficients are taken at which levels, and on which rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from metaeval.analyses.agreement.systems import SystemSample, system_sample
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.options import AgreementOptions, Pool
from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_each, method, notice, warning
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.prose import counted, some
from metaeval.stats.bootstrap import Advance, estimate_rounds, estimate_votes, vote_sample
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import (
    CLASSIFIER_COEFFICIENTS,
    DEFAULT_COEFFICIENTS,
    ON_VOTES,
    Coefficient,
    Level,
)
from metaeval.stats.sample import Sample, Votes, code_count, distinct_count
from metaeval.stats.weights import Plan

# Two points are always in perfect agreement or disagreement.
FEWEST_POINTS = 3
# The share of the items below which a system counts as rated on items of its own.
_EVEN_COVER = 0.9

_Rows = Literal["ratings", "acceptances", "votes", "systems", "items of systems"]
_WIN_SHARES = notice("win_shares", "A candidate's rating is the share of votes that it won.")
_BY_STRENGTH = method(
    "ranked_by_strength",
    "Systems are compared by Bradley-Terry strengths, from people's votes and each metric's.",
)


@dataclass(frozen=True, eq=False)
class Estimation:
    """Coefficients that are measured at one level on one sample, and so share their draws.

    candidates: (n,) each row's position in `Dataset.candidates`, where its rating is pooled.
    further_rounds: samples of the same rows. The coefficient is the mean over all rounds.
    on_votes: whether the sample's rows are votes, as `vote_sample` makes them.
    system_names: at the system level, those of the sample's codes.
    remarks: what every row of results should say.
    refusal: why nothing is measured.
    """

    dimension: str
    level: Level
    coefficients: tuple[Coefficient, ...]
    metrics: tuple[str, ...]
    sample: Sample
    pool: Pool
    plan: Plan
    candidates: Ints
    further_rounds: tuple[Sample, ...] = ()
    on_votes: bool = False
    system_names: tuple[str, ...] = ()
    remarks: tuple[Finding, ...] = ()
    refusal: Finding | None = None

    @property
    def passes(self) -> int:
        """How many times `run` goes through the draws."""
        return 0 if self.refusal else len(self.coefficients) if self.on_votes else 1

    def run(
        self, threshold: float | None, advance: Advance = lambda draws: None
    ) -> dict[Coefficient, Estimates]:
        sample, level, names = self.sample, self.level, self.coefficients
        if self.refusal:
            return {}
        if self.on_votes:
            return {name: estimate_votes(sample, level, name, self.plan, advance) for name in names}
        return estimate_rounds(
            [sample, *self.further_rounds], level, names, self.plan, threshold, advance
        )


def chosen_cells(aligned: Aligned, options: AgreementOptions) -> list[tuple[Level, Coefficient]]:
    """The levels and coefficients to report, in order. Defaults add only what can be measured."""
    _require_systems(aligned, options)
    levels = options.levels or _default_levels(aligned)
    coefficients = options.coefficients or _default_coefficients(aligned)
    cells = list(dict.fromkeys((level, name) for level in levels for name in coefficients))
    if options.levels and options.coefficients:
        return cells
    fitting = [cell for cell in cells if not _misfit(aligned, *cell)]
    # What was asked for by name and fits nowhere still gets a row, which says why.
    unmet = {*options.levels, *options.coefficients} - {name for cell in fitting for name in cell}
    return [cell for cell in cells if cell in fitting or unmet.intersection(cell)]


def plan_of(options: AgreementOptions) -> Plan:
    return Plan(options.draws, options.seed, options.resample, options.workers)


def plan_estimations(
    aligned: Aligned,
    systems: SystemSample | None,
    cells: Sequence[tuple[Level, Coefficient]],
    options: AgreementOptions,
    plan: Plan | None = None,
) -> list[Estimation]:
    """Gather the cells that can share a sample. `systems` is needed for the system level."""
    gathered: dict[tuple[Level, _Rows, Finding | None], list[Coefficient]] = {}
    for level, name in cells:
        key = level, _rows_needed(aligned, level, name), _misfit(aligned, level, name)
        gathered.setdefault(key, []).append(name)
    estimations, plan = [], plan or plan_of(options)
    for (level, rows, misfit), names in gathered.items():
        estimation = Estimation(
            aligned.dimension,
            level,
            tuple(names),
            aligned.metrics,
            aligned.sample,
            options.pool,
            plan,
            aligned.candidates,
        )
        if not misfit:
            estimation = _with_rows(estimation, rows, aligned, systems)
        if level == "system" and options.interval == "percentile" and not estimation.plan.resample:
            # The papers that report percentiles draw both.
            estimation = replace(estimation, plan=replace(estimation.plan, resample="both"))
        estimations.append(replace(estimation, refusal=misfit or too_little(estimation)))
    return estimations


def estimations_of(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Aligned,
    cells: Sequence[tuple[Level, Coefficient]],
    options: AgreementOptions,
    plan: Plan | None = None,
) -> list[Estimation]:
    """These levels and coefficients alone, on the rows that a study would take them on."""
    has_systems = aligned.systems is not None and any(level == "system" for level, _ in cells)
    scores = on_dimension(scores, aligned.dimension)
    systems = system_sample(dataset, scores, aligned, options.pool) if has_systems else None
    return plan_estimations(aligned, systems, cells, options, plan)


def _require_systems(aligned: Aligned, options: AgreementOptions) -> None:
    asked = [f"--level {level}" for level in options.levels if "system" in level]
    if options.resample in ("systems", "both"):
        asked.append(f"--resample {options.resample}")
    if options.test in ("system_permutation", "crossed_permutation"):
        asked.append(f"--test {options.test}")
    if "soft_pairwise_accuracy" in options.coefficients:
        asked.append("--coefficient soft_pairwise_accuracy")
    if asked and aligned.systems is None:
        raise InputError(
            f"{asked[0]} needs to know which system wrote each candidate, and the input has no "
            "such column. Name it with --system, or leave the option out."
        )


def _default_levels(aligned: Aligned) -> list[Level]:
    candidates = distinct_count(aligned.candidates)
    items, systems = code_count(aligned.items), len(aligned.system_names)
    allowed = {
        "pooled": True,
        "within_item": 1 < items < candidates and aligned.kind != "preference",
        "within_system": 1 < systems < candidates and aligned.kind != "preference",
        "system": systems > 1,
    }
    return [level for level in get_args(Level) if allowed[level]]


def _default_coefficients(aligned: Aligned) -> tuple[Coefficient, ...]:
    if aligned.kind == "preference":
        return ("pairwise_accuracy",)
    extra = CLASSIFIER_COEFFICIENTS if aligned.kind == "binary" else ()
    return (*DEFAULT_COEFFICIENTS, *extra)


def _misfit(aligned: Aligned, level: Level, name: Coefficient) -> Finding | None:
    if name == "soft_pairwise_accuracy" and level != "system":
        return notice("system_level_only", f"{name} is defined at the system level only.")
    if name == "soft_pairwise_accuracy" and aligned.sampling.weights is not None:
        return notice("no_weighted_form", f"{name} has no form for a stratified sample.")
    if name in CLASSIFIER_COEFFICIENTS and aligned.kind != "binary":
        text = f"{name} needs accept-or-reject ratings, which take two values."
        return notice("needs_two_values", text)
    if name in CLASSIFIER_COEFFICIENTS and level == "system":
        text = f"{name} judges single candidates, so it has no system level."
        return notice("no_system_level", text)
    if aligned.votes is not None and (reason := _not_voted_on(aligned, aligned.votes, level, name)):
        return reason
    if name == "held_out_accuracy" and distinct_count(aligned.clusters) < 2:
        text = f"{name} needs two items or documents, to calibrate on some and test on others."
        return notice("needs_two_items", text)
    return None


def _not_voted_on(
    aligned: Aligned, votes: Votes, level: Level, name: Coefficient
) -> Finding | None:
    """Shares of votes won would set outputs against each other that nobody compared."""
    if level == "within_system":
        text = "Votes compare candidates across systems, so they have no within-system figure."
        return notice("votes_cross_systems", text)
    is_soft = name == "soft_pairwise_accuracy"
    if name in ON_VOTES or (level == "system" and not is_soft):
        return None
    sizes, (a, b) = np.bincount(aligned.items), votes.by_pair()[0]
    met = int((aligned.items[a] == aligned.items[b]).sum())
    if (level == "within_item" or is_soft) and met == (sizes * (sizes - 1) // 2).sum():
        return None
    return notice(
        "not_voted_on",
        f"Here {name} would compare outputs that no vote compared. On votes, use "
        "pairwise_accuracy, kendall or tau_like.",
    )


def _rows_needed(aligned: Aligned, level: Level, name: Coefficient) -> _Rows:
    if level == "system":
        return "items of systems" if name == "soft_pairwise_accuracy" else "systems"
    if name in CLASSIFIER_COEFFICIENTS:
        return "acceptances"
    return "votes" if aligned.kind == "preference" and name in ON_VOTES else "ratings"


def _with_rows(
    estimation: Estimation, rows: _Rows, aligned: Aligned, systems: SystemSample | None
) -> Estimation:
    if rows == "acceptances":
        sample, split = accept_sample(aligned)
        return replace(estimation, sample=sample, remarks=split)
    if rows == "votes":
        assert aligned.votes is not None
        sample = vote_sample(aligned.sample, aligned.votes)
        plan = replace(
            estimation.plan, resample="rows" if estimation.plan.resample == "rows" else "items"
        )
        return replace(estimation, sample=sample, plan=plan, pool="each", on_votes=True)
    if aligned.kind == "preference":
        remark = _BY_STRENGTH if rows == "systems" else _WIN_SHARES
        estimation = replace(estimation, remarks=(remark,))
    if rows == "ratings":
        return estimation
    assert systems is not None
    return _with_systems(estimation, aligned, systems)


def _with_systems(estimation: Estimation, aligned: Aligned, systems: SystemSample) -> Estimation:
    soft = "soft_pairwise_accuracy" in estimation.coefficients
    sample, plan, remarks = systems.sample, estimation.plan, estimation.remarks
    assert sample.systems is not None
    once = [systems.names[at] for at in np.flatnonzero(np.bincount(sample.systems) == 1)]
    if len(once) == len(sample):  # A table of system scores has no items to draw.
        plan = replace(plan, resample=plan.resample or "systems")
    elif once:
        text = f"A single rated candidate stands for {some(mark_each(once, 'system'))}."
        remarks += (warning("systems_rated_once", text),)
    shares = np.bincount(sample.systems) / max(1, code_count(sample.items))
    # A vote compares two outputs for one item, so how hard that item is cancels out.
    if len(once) < len(sample) and not sample.votes and shares.min() < _EVEN_COVER:
        least = mark(systems.names[shares.argmin()], "system")
        text = (
            f"Systems were rated on different items ({least} on {shares.min():.0%} of them), so a "
            "system's mean also shows how hard its items were."
        )
        remarks += (warning("uneven_items", text),)
    if len(sample) != distinct_count(aligned.candidates):
        used = counted(len(sample), "rated candidate")
        text = f"This level uses {used}: a corpus score needs counts, not row scores."
        remarks += (notice("corpus_rows", text),)
    if soft:  # Its p-values change with the items, so those are drawn too.
        sample = replace(sample, votes=None)
        plan = replace(
            plan, resample="items" if plan.resample == "rows" else plan.resample or "both"
        )
    if soft and sample.corpora:
        text = "This coefficient tests means of row scores, and no corpus score."
        remarks += (notice("means_not_corpus", text),)
    labels = tuple(each.label for each in systems.scores)
    return replace(
        estimation,
        metrics=labels,
        sample=sample,
        pool=systems.pool,
        plan=plan,
        candidates=systems.candidates,
        system_names=systems.names,
        remarks=remarks,
    )


def accept_sample(aligned: Aligned) -> tuple[Sample, tuple[Finding, ...]]:
    """The rows that most raters accepted (1) or rejected (0), with a note on the others."""
    assert aligned.accepted is not None
    decided = np.flatnonzero(~np.isnan(aligned.accepted))
    sample = replace(aligned.sample, ratings=aligned.accepted).take(decided)
    split = len(aligned.accepted) - len(decided)
    text = f"Left out: {counted(split, 'candidate')} on which raters split evenly."
    return sample, (notice("even_splits", text),) if split else ()


def too_little(estimation: Estimation) -> Finding | None:
    """Why the estimation's rows allow no estimate."""
    sample = estimation.sample
    if not estimation.metrics or not len(sample):
        return notice("no_common_rows", "No rated candidate has a score from every metric.")
    points, noun = len(sample), "row"
    if estimation.level == "system" and sample.systems is not None:
        points, noun = distinct_count(sample.systems), "system"
    if points < FEWEST_POINTS and not estimation.on_votes:
        return too_few_points(points, noun)
    if "held_out_accuracy" in estimation.coefficients and np.ptp(sample.clusters) == 0:
        return notice("one_item_left", "Only one item is left.")
    return None


def too_few_points(count: int, unit: str) -> Finding:
    text = f"With {counted(count, unit)}, any metric agrees fully or not at all."
    return notice("too_few_points", text)

"""Which metrics to use for single outputs and for systems, or why none can be recommended."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import Annotated, Literal, NamedTuple

import numpy as np

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS, FOR_THESE_DOCUMENTS
from metaeval.analyses.agreement.leaderboard import (
    AdjustedHigh,
    AdjustedLow,
    Correlation,
    Leaderboard,
    contender_count,
)
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.fit.analysis import FitResult
from metaeval.analyses.strength import (
    FEWEST_SYSTEMS,
    LOWEST,
    WEAK,
    better_length,
    described,
    length_estimate,
    strength,
    titled,
)
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    Estimate,
    LevelName,
    MetricLabel,
    Row,
)
from metaeval.data.sheets.rounds import next_round
from metaeval.findings import Finding, Use, mark, notice
from metaeval.metrics.fitted import FITTED
from metaeval.prose import counted, decimal, listed, sentences, spelt, they
from metaeval.stats.sample import TOLERANCE, distinct_count

# On the scale of Pearson's r. Below this a metric is recommended with a warning.
_MODERATE = 0.5
# On fewer, a fit seldom shows a gain, so a wide interval calls for more ratings first.
_ITEMS_TO_FIT = 100
_USES = {"outputs": "judging single outputs", "systems": "ranking systems"}
_TIES = "Ties can pull this coefficient down, so look at a correlation too."
FIT_A_METRIC = "fit_a_metric"
_RUN_AGAIN = notice("settle_and_run_again", "Settle the warning, and run the study again.")
_IMPROVE_THE_RATINGS = notice(
    "improve_the_ratings",
    "The raters agree so little with each other that no metric can agree with them well. Sharpen "
    "their instructions or add raters, and then try the metrics again.",
)


class Recommendation(Row, table="recommendations"):
    """a metric that is recommended for a use, with the best of them first"""

    dimension: Dimension
    use: Annotated[
        Literal["outputs", "systems", "these_systems"],
        "`outputs`, `systems`, or `these_systems` where nothing is shown of new ones",
        SAFE,
    ]
    metric: MetricLabel
    level: LevelName
    coefficient: CoefficientName
    estimate: Estimate
    low: AdjustedLow
    high: AdjustedHigh


class Choice(NamedTuple):
    finding: Finding
    next_step: Finding
    recommended: Sequence[Recommendation] = ()

    @property
    def metric(self) -> str:
        """The first that is recommended without reserve."""
        return next((row.metric for row in self.recommended if row.use != "these_systems"), "")


class _Shortfall(NamedTuple):
    """`reason` reads on from a metric's name. Without a step, other metrics are to be tried."""

    code: str
    brief: str
    reason: str
    next_step: Finding | None = None


@dataclass(frozen=True, eq=False)
class Contest:
    """The metrics that compete for one use.

    barred: those in which some analysis found a fault that rules them out.
    by_length: those that length rules out, with the reason.
    fit: the fit's result, if this study is one.
    """

    use: Use
    evidence: Evidence
    barred: Collection[str]
    by_length: Mapping[str, str]
    fit: FitResult | None = None

    @property
    def board(self) -> Leaderboard:
        return self.evidence.uses[self.use]

    @cached_property
    def rows(self) -> dict[str, Correlation]:
        return self.evidence.boards.rows_of(self.board)

    @cached_property
    def has_few_systems(self) -> bool:
        return self.use == "systems" and 1 < len(self.evidence.system_sizes) < FEWEST_SYSTEMS

    @cached_property
    def holds_systems_fixed(self) -> bool:
        """Whether the study was asked for intervals about these systems alone."""
        drawn = {row.resample for row in self.rows.values()}
        return self.use == "systems" and drawn <= {"items", "rows"}

    @property
    def is_for_these_systems(self) -> bool:
        return self.has_few_systems or self.holds_systems_fixed

    @property
    def purpose(self) -> str:
        these = f"ranking these {spelt(len(self.evidence.system_sizes))} systems"
        return these if self.is_for_these_systems else _USES[self.use]

    def interval(self, metric: str) -> tuple[float, float]:
        """It allows for the choice among the metrics."""
        row = self.rows[metric]
        if self.has_few_systems and not self.holds_systems_fixed:
            return row.same_systems_adjusted_low, row.same_systems_adjusted_high
        return row.adjusted_low, row.adjusted_high

    def described(self, metric: str) -> str:
        return described(self.board, metric, self.interval(metric))

    def shortfall(self, metric: str) -> _Shortfall | None:
        """Why a metric is not recommended. Every condition on a single metric is here."""
        board, low = self.board, self.interval(metric)[0]
        if strength(board, metric) < WEAK[self.use]:
            if strength(board, metric) <= 0 or low <= board.chance(metric):
                return _Shortfall(
                    "could_be_chance", "could be chance", "is not shown to do better than chance"
                )
            return _Shortfall("too_weak", "too weak", "is too weak")
        if self.fit and metric == FITTED != self.fit.saved:
            # What to do next depends on the metric that was saved in its place.
            saved = self.shortfall(self.fit.saved) if self.fit.saved in self.rows else None
            short = f"is not clearly better than {self.fit.best_metric}"
            step = saved.next_step if saved else None
            return _Shortfall("no_clear_gain", "no clear gain", short, step)
        if metric in self.barred or metric not in board.comparable:
            return _Shortfall("ruled_out", "ruled out by a fault", "is ruled out by a fault")
        if isnan(low):
            note = self.rows[metric].note if self.evidence.options.draws else None
            step = notice("get_an_interval", note.marked if note else "Leave out --draws 0.")
            return _Shortfall(
                "no_interval", "no interval", "has no interval, so its figure could be luck", step
            )
        if reason := self.by_length.get(metric):
            return _Shortfall("no_better_than_length", "no better than length", reason)
        if strength(board, metric, low) < LOWEST:
            is_new = self.use == "systems" and not self.is_for_these_systems
            units = "systems" if is_new else f"{self.evidence.dataset.unit}s"
            command = "" if is_new else next_round(self.evidence.dataset)
            advice = f"Get ratings for more {units}, to narrow the interval.{command}"
            step = notice("rate_more", advice)
            reason = "its interval does not rule out weak agreement"
            return _Shortfall("could_be_weak", "interval too wide", reason, step)
        return None

    def beats(self, first: str, second: str) -> bool:
        if not self.has_few_systems or self.holds_systems_fixed:
            return self.board.beats(first, second)
        return self.board.compare(first, second).difference > 0 and any(
            row.same_systems_p <= self.board.alpha
            for row in self.evidence.agreement.comparisons
            if row.coefficient == self.board.coefficient
            and {row.metric_a, row.metric_b} == {first, second}
        )

    @cached_property
    def best(self) -> list[str]:
        """The first metric that is good enough, and the other such that it does not beat."""
        good = [metric for metric in self.board.contenders if not self.shortfall(metric)]
        return [metric for metric in good if not self.beats(good[0], metric)]


def choose(contest: Contest, is_blocked: bool, raters_disagree: bool) -> Choice:
    if refusal := _too_little(contest):
        return refusal
    if is_blocked:
        shortfall = contest.shortfall(contest.board.leader)
        besides = f", but {shortfall.reason}" if shortfall and shortfall.code != "ruled_out" else ""
        text = (
            f"Until that is settled, no metric can be recommended for {_USES[contest.use]}. As "
            f"the data stands, {contest.described(contest.board.leader)} leads{besides}."
        )
        return Choice(notice("withheld", text).in_brief("until the warning is settled"), _RUN_AGAIN)
    if refusal := _systems_too_alike(contest):
        return refusal
    return _recommendation(contest) if contest.best else _refusal(contest, raters_disagree)


def add_metrics(evidence: Evidence) -> Finding:
    """The next step, where there is no metric to test."""
    dataset = evidence.dataset
    texts = (
        "references" if dataset.has("candidate") else "the texts with --candidate and --reference"
    )
    text = f"To test a metric, add {texts}, or name a column of scores with --score."
    if len(dataset.extra.columns):
        text += " `metaeval check` lists the columns that were not used."
    return notice("add_metrics", text).in_verdict("next", evidence.dimension)


def _too_little(contest: Contest) -> Choice | None:
    board, evidence, purpose = contest.board, contest.evidence, _USES[contest.use]

    def too_few(count: int, unit: str, fewest: int, remedy: str = "") -> Choice:
        text = sentences(
            f"With only {counted(count, unit)}, no metric can be chosen for {purpose}: that "
            f"takes {fewest}.",
            f"So far {contest.described(board.leader)} leads." if board.leader else "",
        )
        growth = fewest / max(count, 1) - 1
        command = "" if unit == "system" else next_round(evidence.dataset, growth=growth)
        remedy = remedy or ("" if command else "`metaeval sample` draws a sheet to fill in.")
        step = sentences(f"Get ratings for at least {fewest} {unit}s.{command}", remedy)
        return Choice(
            notice("too_few", text).in_brief(f"too few {unit}s"), notice("rate_more", step)
        )

    documents = evidence.rows_of(board.leader).sampling.documents
    if documents is not None and (count := distinct_count(documents)) < FEWEST_DOCUMENTS:
        return too_few(count, "document", FEWEST_DOCUMENTS, FOR_THESE_DOCUMENTS)
    if contest.has_few_systems and (not board.leader or isnan(contest.interval(board.leader)[0])):
        return too_few(len(evidence.system_sizes), "system", FEWEST_SYSTEMS)
    if not board.leader and board.baseline and len(board.entries) == 1:
        baseline = described(board, board.baseline)
        text = f"Only the baseline was measured, {baseline}, so there is no metric to recommend."
        return Choice(
            notice("only_the_baseline", text).in_brief("no metric was given"), add_metrics(evidence)
        )
    if not board.leader:
        rows = contest.rows.values()
        reasons = [r.note.marked for r in rows if r.note and r.metric not in board.baselines]
        text = sentences(f"No metric could be measured for {purpose}.", *reasons[:1])
        step = "Run `metaeval check` on the input, to see whether it was read as you meant."
        return Choice(
            notice("nothing_measured", text).in_brief("nothing could be measured"),
            notice("check_the_input", step),
        )
    if evidence.items < FEWEST_ITEMS and not evidence.scores_whole_systems:
        return too_few(evidence.items, "item", FEWEST_ITEMS)
    return None


def _refusal(contest: Contest, raters_disagree: bool) -> Choice:
    board, leader = contest.board, contest.board.leader
    counts_ties = board.coefficient in ("tau_like", "pairwise_accuracy") and not board.symmetric
    shortfall = contest.shortfall(leader)
    assert shortfall is not None
    text = sentences(
        f"No metric can be recommended for {contest.purpose}.",
        f"{contest.described(leader)} leads, but {shortfall.reason}.",
        *_remarks(contest, leader, on_length=shortfall.code != "no_better_than_length"),
        _TIES if counts_ties and shortfall.code in ("could_be_chance", "too_weak") else "",
    )
    try_others = notice(
        "try_other_metrics",
        f"Keep to raters for {_USES[contest.use]}, or try another kind of metric, such as an LLM "
        "judge that is asked about this quality: add its replies with --judge.",
    )
    step = shortfall.next_step or (_IMPROVE_THE_RATINGS if raters_disagree else try_others)
    may_fit = step.code == "rate_more" and contest.evidence.items >= _ITEMS_TO_FIT
    if not contest.fit and (step is try_others or may_fit):
        step = _fit_a_metric(contest.evidence, step) or step
    return Choice(notice(shortfall.code, text).in_brief(shortfall.brief), step)


def _fit_a_metric(evidence: Evidence, otherwise: Finding) -> Finding | None:
    """None where there is only one score to fit from, whose order a fit would keep."""
    dataset = evidence.dataset
    has_bank = dataset.has("candidate") and (dataset.has("references") or dataset.has("source"))
    if not has_bank and contender_count(evidence.scores) < 2:
        return None
    command = dataset.origin.fit_commands.get(evidence.dimension)
    how = f": `{mark(command, 'text')}`" if command else " with `metaeval fit` or `metaeval.fit`"
    rest = otherwise.marked[0].lower() + otherwise.marked[1:]
    text = f"Fit a metric to these ratings{how}. If that fails, {rest}"
    return notice(FIT_A_METRIC, text)


def _systems_too_alike(contest: Contest) -> Choice | None:
    board = contest.board
    ceiling = np.fmax.reduce([row.noise_ceiling for row in contest.rows.values()])
    if not strength(board, board.leader, ceiling) < WEAK["systems"]:
        return None
    text = (
        "The raters hardly tell these systems apart, so no metric can be chosen for ranking "
        f"systems. {contest.described(board.leader)} leads, but in matching an order that "
        "is mostly noise."
    )
    step = "Rate more items, or add systems that differ more in quality."
    step += next_round(contest.evidence.dataset)
    return Choice(
        notice("systems_too_alike", text).in_brief("the systems are too alike"),
        notice("tell_systems_apart", step),
    )


def _recommendation(contest: Contest) -> Choice:
    board, evidence, (first, *others) = contest.board, contest.evidence, contest.best
    rivals = board.contenders[board.contenders.index(first) + 1 :]
    parts = [f"For {contest.purpose}, use {contest.described(first)}."]
    if others:
        names = listed(others, most=6, word="or")
        parts.append(f"Or use {names}: this data cannot choose among them.")
    elif rivals and all(contest.beats(first, metric) for metric in rivals):
        names = "every other metric" if rivals[1:] and first == board.leader else listed(rivals)
        parts.append(f"It is clearly ahead of {names}.")
    elif close := [m for m in rivals if m in board.comparable and not contest.beats(first, m)]:
        parts.append(f"It is not clearly ahead of {listed(close, word='or')}.")
    if contest.is_for_these_systems:
        parts.append("Nothing is shown of other systems.")
    if strength(board, first) < _MODERATE:
        parts.append(
            f"It agrees with {evidence.raters} only moderately, so expect many wrong calls."
        )
    parts += _remarks(contest, first)
    if shortfall := contest.shortfall(board.leader):
        parts.append(f"{board.leader} leads, but {shortfall.reason}.")
    rows = [
        Recommendation(
            dimension=evidence.dimension,
            use="these_systems" if contest.is_for_these_systems else contest.use,
            metric=metric,
            level=board.level,
            coefficient=board.coefficient,
            estimate=board.estimate(metric),
            low=contest.interval(metric)[0],
            high=contest.interval(metric)[1],
        )
        for metric in contest.best
    ]
    code = "for_these_systems" if contest.is_for_these_systems else "recommended"
    step = f"Before relying on {first}, read the outputs that it gets most wrong."
    limits = {
        "moderate": strength(board, first) < _MODERATE,
        "for these systems only": contest.is_for_these_systems,
    }
    brief = [titled(board, board.estimate(first)), *filter(limits.get, limits)]
    finding = notice(code, sentences(*parts)).in_brief(", ".join(brief))
    return Choice(finding, notice("read_the_examples", step), rows)


def _remarks(contest: Contest, metric: str, on_length: bool = True) -> Iterator[str]:
    """What to know of the metric that a sentence is about, whether or not it is recommended."""
    board, estimate = contest.board, contest.board.estimate(metric)
    if contest.use == "systems":
        yield from _on_systems(metric, contest.evidence)
    if on_length and (length := length_estimate(board)) >= estimate - TOLERANCE:
        yield (
            f"Preferring {better_length(board)} outputs does at least as well "
            f"({decimal(length, board.counts_votes)})."
        )
    rivals = board.contenders[board.contenders.index(metric) + 1 :]
    if partial := [m for m in rivals if board.estimate(m) > estimate or board.beats(m, metric)]:
        groups = {"pooled": "outputs", "within_item": "items"}.get(board.level, "systems")
        yield f"{they(partial, 'score')} higher, but only on some of the {groups}."


def _on_systems(metric: str, evidence: Evidence) -> Iterator[str]:
    own = [r for r in evidence.agreement.systems if r.metric == metric and not isnan(r.score)]
    ranks = np.array([(row.rating_rank, row.score_rank) for row in own]).reshape(-1, 2)
    ranks = ranks[~np.isnan(ranks).any(axis=1)]
    right = pairs = 0
    for rank in ranks:
        below = ranks > rank
        right, pairs = right + int(below.all(axis=1).sum()), pairs + int(below[:, 0].sum())
    share = f"{right:,} of {counted(pairs, 'pair')}"
    yield f"It puts {share} of systems in the same order as {evidence.raters}."
    if (zeros := sum(row.score == 0 for row in own)) > 1:
        yield f"But it is 0 for {spelt(zeros)} systems, and cannot order those."

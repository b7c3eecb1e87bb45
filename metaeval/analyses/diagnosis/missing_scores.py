"""What missing scores, and codes that stand for them, do to a recommendation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.analysis import check
from metaeval.analyses.diagnosis.sample import percentiles
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.missing import by_missing_rows, unscored
from metaeval.analyses.ratings import PooledRatings, pool_ratings
from metaeval.analyses.strength import coefficient_title, titled
from metaeval.arrays import Bools, Floats
from metaeval.data.dataset import Dataset
from metaeval.data.layout.ratings import code_among, possible_codes
from metaeval.findings import Finding, blocking, mark, warning
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, decimal, listed, sentences, some, some_rows
from metaeval.stats.significance import concentration_p, difference_p

# Three things are tested, and together they may cry wolf in fewer than one study in twenty.
_ALPHA = 0.01
_ON_ONE_SYSTEM = 0.05
# From this share on, even rows that are missing by chance are worth a word.
_MANY = 0.1
# The share of a metric's scores that count as its end of the scale.
_NEAR = 0.1
_OWN_ROWS = "--missing own measures each metric on the rows that it has."


class _Selection(NamedTuple):
    """Metrics whose scores are not missing by chance. `are_good`: people like those outputs."""

    metrics: tuple[str, ...]
    sentence: str
    are_good: bool


def _check(evidence: Evidence) -> Iterator[Finding]:
    if board := evidence.main_board:
        yield from _codes_as_scores(evidence, board)
        yield from _missing_scores(evidence, board)
        yield from _imputed_scores(evidence)


def _missing_scores(evidence: Evidence, board: Leaderboard) -> Iterator[Finding]:
    """Rows that were left out selectively come first, however few they are."""
    if all(np.isfinite(each.values).all() for each in evidence.scores):
        return
    pool = "mean" if evidence.options.pool == "each" else evidence.options.pool
    rated = pool_ratings(evidence.dataset, evidence.dimension, pool)
    groups = by_missing_rows(evidence.scores, rated.candidates)
    patterns = {
        tuple(each.label for each in group): missing
        for group in groups
        if (missing := unscored(group[0], rated.candidates)).any()
    }
    if not patterns:
        return
    incomplete = tuple(label for labels in patterns for label in labels)
    lost, alpha = (
        np.any([*patterns.values()], axis=0),
        _ALPHA / (len(patterns) + (len(patterns) > 1)),
    )
    # All metrics together matter only if none is to blame alone.
    causes = list(_selections(evidence, rated, patterns, alpha))
    causes = causes or list(_selections(evidence, rated, {incomplete: lost}, alpha))
    if causes:
        yield _misleading(evidence, board, groups, causes)
    elif lost.mean() >= _MANY and evidence.options.missing != "own":
        yield warning(
            "many_left_out",
            f"Scores are missing from {listed(incomplete)}, so {lost.sum():,} of "
            f"{counted(len(lost), 'rated output')} are left out for every metric. {_OWN_ROWS}",
        ).in_verdict("caveat", evidence.dimension)


def _misleading(
    evidence: Evidence,
    board: Leaderboard,
    groups: Sequence[Sequence[Scores]],
    causes: Sequence[_Selection],
) -> Finding:
    own = evidence.options.missing == "own"
    figures = {m: board.estimate(m) for m in board.order} if own else {}
    for group in [] if own else groups:
        figures |= evidence.estimates_of(group, board)
    best_first = sorted(figures.items(), key=lambda pair: -pair[1])
    values = some((f"{m} {decimal(value, board.counts_votes)}" for m, value in best_first), 12)
    advice = "Score the rest, or count a failure as the worst score with --missing worst."
    if any(cause.are_good for cause in causes):
        advice = "Score the rest: --missing worst would give good outputs the worst score."
    text = sentences(
        *(cause.sentence for cause in causes[:3]),
        ""
        if own
        else "Those rows are left out for every metric, which distorts all their figures.",
        f"Each metric on its own rows ({coefficient_title(board) or 'share of votes'}): {values}.",
        advice,
        "" if own else _OWN_ROWS,
    )
    blamed = [metric for cause in causes for metric in cause.metrics]
    # On its own rows, a metric's gaps flatter no other, but they may cost it a lead.
    uses = [
        use
        for use, each in evidence.uses.items()
        if not own or any(m == each.leader or each.beats(m, each.leader) for m in blamed)
    ]
    finding = blocking("missing_scores_mislead", text)
    return finding.in_verdict("warning", evidence.dimension, blamed[0], uses)


def _selections(
    evidence: Evidence, rated: PooledRatings, patterns: dict[tuple[str, ...], Bools], alpha: float
) -> Iterator[_Selection]:
    places = percentiles(rated.ratings)
    items = label_codes(evidence.dataset, "item", rated.candidates)[0]
    for labels, missing in patterns.items():
        if missing.all():
            continue
        reasons, are_good = [], False
        if difference_p(places, missing, items) < alpha:
            are_good = bool(places[missing].mean() >= 50)
            how = f"are rated {'better' if are_good else 'worse'}"
            if evidence.on_votes:
                how = f"win {'more' if are_good else 'less'} often"
            reasons.append(f"they {how} than the rest")
        elif difference_p(extremes := np.abs(places - 50), missing, items) < alpha:
            is_extreme = extremes[missing].mean() > extremes.mean()
            reasons.append(
                f"they tend to be {'the best and the worst' if is_extreme else 'middling'}"
            )
        reasons += _on_some_systems(evidence.dataset, rated, missing, alpha)
        if reasons:
            sentence = (
                f"{listed(labels)} gave no score to {missing.sum():,} of "
                f"{counted(len(missing), 'rated output')}, and not by chance: "
                f"{', and '.join(reasons)}."
            )
            yield _Selection(labels, sentence, are_good)


def _on_some_systems(
    dataset: Dataset, rated: PooledRatings, missing: Bools, alpha: float
) -> Iterator[str]:
    if not dataset.has("system"):
        return
    systems, names = label_codes(dataset, "system", rated.candidates)
    lost, sizes = np.bincount(systems, missing), np.bincount(systems)
    # A handful of rows can reach no smaller p, even where every one is of the same system.
    level = alpha * _ON_ONE_SYSTEM / _ALPHA if np.count_nonzero(lost) == 1 else alpha
    hit = np.flatnonzero((concentration_p(systems, missing) < level) | (lost == sizes))
    if len(hit):
        count, which = int(lost[hit].sum()), listed([mark(names[at], "system") for at in hit])
        yield f"{count:,} of them {'is' if count == 1 else 'are'} from {which}"


def _imputed_scores(evidence: Evidence) -> Iterator[Finding]:
    """Under `--missing worst`, a figure is also a judgment of the failures."""
    for each in evidence.scores:
        if each.imputed:
            yield warning(
                "failures_count_as_worst",
                f"{each.label} gave no score to {counted(each.imputed, 'output')}. Its figures "
                "count each failure as its worst score, and hold only if you use it that way.",
            ).in_verdict("caveat", evidence.dimension, each.label)


def _codes_as_scores(evidence: Evidence, board: Leaderboard) -> Iterator[Finding]:
    """A scored column in which failed calls seem to be stored as a number, such as -1."""
    candidates = np.unique(evidence.aligned.candidates)
    columns = [each for each in evidence.scores if not each.metric]
    codes = {each.label: _code_in(each.values, evidence.aligned) for each in columns}
    for each in columns:
        if (code := codes[each.label]) is None:
            continue
        coded = each.values == code
        if each.label not in board.order or not (rated := candidates[coded[candidates]]).size:
            continue
        emptied = replace(each, values=np.where(coded, np.nan, each.values))
        without = evidence.estimates_of([emptied], board)[each.label]
        remedy = f"say so with --missing-code={code:g}"
        if real_in := [c.label for c in columns if code in c.values and codes[c.label] != code]:
            remedy = (
                f"empty those cells: --missing-code would also take it out of {listed(real_in)}"
            )
        effect = (
            f"With those rows it reaches {titled(board, board.estimate(each.label))}, and without "
            f"them {decimal(without, board.counts_votes)}."
        )
        rows = some_rows(sorted(evidence.dataset.row_numbers(rated)))
        text = sentences(
            f"{each.label} is {code:g} in {rows}, which looks like a code for a failure and yet "
            "counts as a score.",
            "" if isnan(without) else effect,
            f"If {code:g} means no score, {remedy}.",
        )
        yield blocking("code_counts_as_score", text).in_verdict(
            "caveat", evidence.dimension, each.label
        )


def _code_in(scores: Floats, aligned: Aligned) -> float | None:
    """A usual code, or one such as 0 that could be a score, if the ratings give it away.

    They do where they follow the score towards that end of its scale, and then turn back.
    """
    if (code := code_among(scores)) is not None:
        return code
    values, places = scores[aligned.candidates], percentiles(aligned.ratings)
    for code in possible_codes(values):
        away = np.abs(values - code)
        rest = away[away > 0]
        near = (away > 0) & (away <= np.quantile(rest, _NEAR)) & (away < rest.max())
        sides = [away == 0, (away > 0) & ~near]
        rises = [places[side].mean() - places[near].mean() for side in sides]
        if rises[0] * rises[1] > 0 and all(
            difference_p(places[rows], near[rows], aligned.items[rows]) < _ALPHA
            for rows in (near | side for side in sides)
        ):
            return code
    return None


MISSING_SCORES = check(_check)

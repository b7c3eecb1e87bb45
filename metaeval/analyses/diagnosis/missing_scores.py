"""What missing scores, and codes that stand for them, do to a recommendation."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.alignment import Aligned, label_codes, sampling_of
from metaeval.analyses.analysis import check
from metaeval.analyses.diagnosis.sample import percentiles
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.missing import by_missing_rows, unscored
from metaeval.analyses.ratings import PooledRatings, pool_ratings
from metaeval.analyses.strength import titled
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, blocking, mark, warning
from metaeval.prose import counted, decimal, listed, sentences, some_rows
from metaeval.stats.sample import Sampling, code_count
from metaeval.stats.significance import concentration_p, difference_p

# Three things are tested, and together they may cry wolf in fewer than one study in twenty.
_ALPHA = 0.01
_ON_ONE_SYSTEM = 0.05
# The share of a metric's scores that count as its end of the scale.
_NEAR = 0.1


def _check(evidence: Evidence) -> Iterator[Finding]:
    if board := evidence.main_board:
        yield from _codes_as_scores(evidence, board)
        yield from _missing_scores(evidence)
        yield from _imputed_scores(evidence)


def _missing_scores(evidence: Evidence) -> Iterator[Finding]:
    """A metric that fails on some kinds of output is never tested on them."""
    if all(np.isfinite(each.values).all() for each in evidence.scores):
        return
    pool = "mean" if evidence.options.pool == "each" else evidence.options.pool
    rated = pool_ratings(evidence.dataset, evidence.dimension, pool)
    is_common = evidence.options.missing == "common"
    for group in by_missing_rows(evidence.scores, rated.candidates):
        missing, labels = unscored(group[0], rated.candidates), [each.label for each in group]
        if not missing.any() or not (text := _selective(evidence, rated, missing, labels)):
            continue
        # Under `common`, one metric's gaps are every metric's.
        uses = [use for use, board in evidence.uses.items() if is_common or board.leader in labels]
        if is_common:
            text += " --missing common distorts every other metric's figures too: leave it out."
        blamed = evidence.leader if evidence.leader in labels else labels[0]
        finding = blocking("missing_scores_mislead", text).in_brief(
            f"{blamed} leaves outputs unscored, not by chance"
        )
        yield finding.in_verdict("caveat", evidence.dimension, blamed, uses)


def _selective(evidence: Evidence, rated: PooledRatings, missing: Bools, labels: list[str]) -> str:
    """What sets the unscored outputs apart, or "" if they could be a chance selection."""
    places = percentiles(rated.ratings)
    items = label_codes(evidence.dataset, "item", rated.candidates)[0]
    sampling = sampling_of(evidence.dataset, evidence.dimension, rated.candidates)
    reasons = []
    advice = "Score the rest, or count a failure as the worst score with --missing worst."
    if _differ(places, missing, items, sampling):
        are_good = bool(places[missing].mean() >= 50)
        how = f"are rated {'better' if are_good else 'worse'}"
        if evidence.on_votes:
            how = f"win {'more' if are_good else 'less'} often"
        reasons.append(f"they {how} than the rest")
        if are_good:
            advice = "Score the rest: --missing worst would give good outputs the worst score."
    elif _differ(extremes := np.abs(places - 50), missing, items, sampling):
        is_extreme = extremes[missing].mean() > extremes.mean()
        reasons.append(f"they tend to be {'the best and the worst' if is_extreme else 'middling'}")
    if not (reasons := [*reasons, *_on_some_systems(evidence.dataset, rated, missing, sampling)]):
        return ""
    return (
        f"{listed(labels)} gave no score to {missing.sum():,} of "
        f"{counted(len(missing), 'rated output')}, and not by chance: {', and '.join(reasons)}. "
        f"{advice}"
    )


def _differ(values: Floats, chosen: Bools, items: Ints, sampling: Sampling) -> bool:
    """Rows are alike within items and within documents, and the test must allow for each.

    Chance selects rated rows whatever they stand for, so the test needs no design weights.
    """
    return all(
        difference_p(values, chosen, own) < _ALPHA for own in (items, sampling.clusters(items))
    )


def _on_some_systems(
    dataset: Dataset, rated: PooledRatings, missing: Bools, sampling: Sampling
) -> Iterator[str]:
    if not dataset.has("system"):
        return
    systems, names = label_codes(dataset, "system", rated.candidates)
    lost, sizes = np.bincount(systems, missing), np.bincount(systems)
    # A handful of rows can reach no smaller p, even where every one is of the same system.
    level = _ON_ONE_SYSTEM if np.count_nonzero(lost) == 1 else _ALPHA
    p = concentration_p(systems, missing)
    if sampling.documents is not None:  # One failed call may lose a system's whole document.
        calls = sampling.documents * code_count(systems) + systems
        for at in np.flatnonzero(p < level):
            p[at] = len(sizes) * difference_p(missing.astype(float), systems == at, calls)
    hit = np.flatnonzero((p < level) | (lost == sizes))
    if len(hit):
        count, which = int(lost[hit].sum()), listed([mark(names[at], "system") for at in hit])
        yield f"{count:,} of them {'is' if count == 1 else 'are'} from {which}"


def _imputed_scores(evidence: Evidence) -> Iterator[Finding]:
    """Under `--missing worst`, a figure is also a judgment of the failures."""
    for each in evidence.scores:
        if each.imputed:
            yield (
                warning(
                    "failures_count_as_worst",
                    f"{each.label} gave no score to {counted(each.imputed, 'output')}. Its figures "
                    "count each failure as its worst score, and hold only if you use it that way.",
                )
                .in_brief(f"{each.label}'s failures count as its worst score")
                .in_verdict("caveat", evidence.dimension, each.label)
            )


def _codes_as_scores(evidence: Evidence, board: Leaderboard) -> Iterator[Finding]:
    """A scored column in which failed calls seem to be stored as a number, such as 0."""
    candidates = np.unique(evidence.aligned.candidates)
    columns = [each for each in evidence.scores if not each.metric and each.label in board.order]
    codes = {each.label: _code_in(each.values, evidence.rows_of(each.label)) for each in columns}
    for each in columns:
        if (code := codes[each.label]) is None:
            continue
        coded = each.values == code
        if not (rated := candidates[coded[candidates]]).size:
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
        yield (
            blocking("code_counts_as_score", text)
            .in_brief(f"{code:g} in {each.label} may mean no score")
            .in_verdict("caveat", evidence.dimension, each.label)
        )


def _possible_codes(values: Floats) -> list[float]:
    """The ends of a scale that may be codes or steps, such as 0 below 1 to 5, or 9 above."""
    steps = np.unique(values[np.isfinite(values)])
    if len(steps) < 3:
        return []
    gaps, low, high = np.diff(steps), float(steps[0]), float(steps[-1])
    is_low = low <= 0 and low.is_integer() and gaps[0] >= gaps[1:].max()
    is_high = set(f"{high:g}") == {"9"} and gaps[-1] >= gaps[:-1].max()
    return [end for end, is_code in ((low, is_low), (high, is_high)) if is_code]


def _code_in(scores: Floats, aligned: Aligned) -> float | None:
    """A code such as 0 that could also be a score, if the ratings give it away.

    They do where they follow the score towards that end of its scale, and then turn back.
    """
    values, places = scores[aligned.candidates], percentiles(aligned.ratings)
    for code in _possible_codes(values):
        away = np.abs(values - code)
        rest = away[away > 0]
        near = (away > 0) & (away <= np.quantile(rest, _NEAR)) & (away < rest.max())
        sides = [away == 0, (away > 0) & ~near]
        rises = [places[side].mean() - places[near].mean() for side in sides]
        if rises[0] * rises[1] > 0 and all(
            _differ(places[rows], near[rows], aligned.items[rows], aligned.sampling.take(rows))
            for rows in (near | side for side in sides)
        ):
            return code
    return None


MISSING_SCORES = check(_check)

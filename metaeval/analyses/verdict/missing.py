"""What missing scores, and codes that stand for them, do to a recommendation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.diagnosis.sample import percentiles
from metaeval.analyses.legacy import Fact
from metaeval.analyses.missing import by_gaps, unscored
from metaeval.analyses.ratings import Rated, pool_ratings
from metaeval.analyses.verdict.evidence import Evidence, title
from metaeval.arrays import Bools, Floats
from metaeval.data.missing_codes import code_among, possible_codes
from metaeval.stats.selection import concentration_p, difference_p
from metaeval.wording import undermining as say
from metaeval.wording.note import Note

# Three things are tested, and together they may cry wolf in fewer than one study in twenty.
_ALPHA = 0.01
_ON_ONE_SYSTEM = 0.05
# From this share on, even rows that are missing by chance are worth a word.
_MANY = 0.1
# The share of a metric's scores that count as its end of the scale.
_NEAR = 0.1


def missing_scores(evidence: Evidence, board: Leaderboard) -> Iterator[Fact]:
    """Rows that were left out selectively come first, however few they are."""
    if all(np.isfinite(each.values).all() for each in evidence.scores):
        return
    pool = "mean" if evidence.options.pool == "each" else evidence.options.pool
    rated = pool_ratings(evidence.dataset, evidence.dimension, pool)
    groups = by_gaps(evidence.scores, rated.candidates)
    gaps = {
        tuple(each.label for each in group): missing
        for group in groups
        if (missing := unscored(group[0], rated.candidates)).any()
    }
    if not gaps:
        return
    gappy, lost = [label for labels in gaps for label in labels], np.any([*gaps.values()], axis=0)
    alpha = _ALPHA / (len(gaps) + (len(gaps) > 1))
    # All metrics together matter only if none is to blame alone.
    causes = _selective(evidence, rated, gaps, alpha)
    causes = causes or _selective(evidence, rated, {tuple(gappy): lost}, alpha)
    own = evidence.options.missing == "own"
    if not causes:
        if lost.mean() >= _MANY and not own:
            yield Fact(evidence.dimension, say.many_left_out(gappy, int(lost.sum()), len(lost)))
        return
    figures = {m: board.estimate(m) for m in board.order} if own else {}
    for group in [] if own else groups:
        figures |= evidence.estimates_of(group, board)
    figures = dict(sorted(figures.items(), key=lambda pair: -pair[1]))
    reasons = (reason for cause in causes for reason in cause.fields["reasons"])
    are_good = any(r.code == "rated_differently" and not r.fields["worse"] for r in reasons)
    note = say.missing_scores_mislead(causes, title(board), figures, own, are_good)
    blamed = [metric for cause in causes for metric in cause.fields["metrics"]]
    # On its own rows, a metric's gaps flatter no other, but they may cost it a lead.
    uses = tuple(
        use
        for use, each in evidence.uses.items()
        if not own or any(m == each.leader or each.beats(m, each.leader) for m in blamed)
    )
    yield Fact(evidence.dimension, note, "warning", blamed[0], uses)


def filled_scores(evidence: Evidence) -> Iterator[Fact]:
    """Under `--missing worst`, a figure is also a judgment of the failures."""
    for each in evidence.scores:
        for note in each.notes:
            if isinstance(note, Note) and note.code == "given_the_worst":
                filled = say.failures_count_as_worst(each.label, note.fields["scores"])
                yield Fact(evidence.dimension, filled, "caveat", each.label)


def codes_as_scores(evidence: Evidence, board: Leaderboard) -> Iterator[Fact]:
    """A scored column in which failed calls seem to be stored as a number, such as -1."""
    candidates = np.unique(evidence.aligned.candidates)
    columns = [each for each in evidence.scores if not each.metric]
    codes = {each.label: _code_in(each.values, evidence.aligned) for each in columns}
    for each in columns:
        if (code := codes[each.label]) is None:
            continue
        coded = each.values == code
        if each.label in board.order and (rated := candidates[coded[candidates]]).size:
            emptied = replace(each, values=np.where(coded, np.nan, each.values))
            without = evidence.estimates_of([emptied], board).get(each.label, np.nan)
            rows = sorted(evidence.dataset.row_numbers(rated))
            figures = title(board), board.estimate(each.label), without
            real_in = [c.label for c in columns if code in c.values and codes[c.label] != code]
            note = say.code_counts_as_score(each.label, code, rows, *figures, real_in)
            yield Fact(evidence.dimension, note, metric=each.label)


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


def _selective(
    evidence: Evidence, rated: Rated, gaps: dict[tuple[str, ...], Bools], alpha: float
) -> list[Note]:
    return [
        say.selectively_missing(list(labels), int(missing.sum()), len(missing), reasons)
        for labels, missing in gaps.items()
        if (reasons := list(_how_selective(evidence, rated, missing, alpha)))
    ]


def _how_selective(
    evidence: Evidence, rated: Rated, missing: Bools, alpha: float
) -> Iterator[Note]:
    dataset, places = evidence.dataset, percentiles(rated.ratings)
    items = label_codes(dataset, "item", rated.candidates)[0]
    if missing.all():
        return
    if difference_p(places, missing, items) < alpha:
        yield say.rated_differently(bool(places[missing].mean() < 50), evidence.on_votes)
    elif difference_p(extremes := np.abs(places - 50), missing, items) < alpha:
        yield say.spread_differently(bool(extremes[missing].mean() > extremes.mean()))
    if dataset.has("system"):
        systems, names = label_codes(dataset, "system", rated.candidates)
        lost, sizes = np.bincount(systems, missing), np.bincount(systems)
        # A handful of rows can reach no smaller p, even where every one is of the same system.
        level = alpha * _ON_ONE_SYSTEM / _ALPHA if np.count_nonzero(lost) == 1 else alpha
        hit = np.flatnonzero((concentration_p(systems, missing) < level) | (lost == sizes))
        if len(hit):
            yield say.fall_on_systems([names[at] for at in hit], int(lost[hit].sum()))

"""Which metric to use for single outputs and for systems, or why none can be recommended."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from metaeval.analysis.judged import FEWEST_ITEMS
from metaeval.analysis.standing import Standing
from metaeval.analysis.verdict.wording import Sentence, decimal, figure, listed, spelt, verb
from metaeval.errors import counted
from metaeval.stats.names import CORRELATIONS, lowest_value

# On the scale of Pearson's r: below the first a metric is not recommended, and below the second
# it is recommended with a warning.
WEAK, MODERATE = 0.3, 0.5
_WEAK_FOR_SYSTEMS = 0.6
_FEWEST_SYSTEMS = 6


def chance(standing: Standing, metric: str) -> float:
    """What scores that know nothing would get."""
    stated = standing.lines[metric].get("chance", np.nan)
    if np.isfinite(stated):
        return float(stated)
    return 0.0 if lowest_value(standing.coefficient) < 0 else 0.5


def strength(standing: Standing, metric: str) -> float:
    """An estimate on the scale of Pearson's r, roughly, so that one rule serves every coefficient.

    Coefficients that count pairs are mapped as Kendall's tau is for normal data.
    """
    floor = chance(standing, metric)
    gain = (standing.estimate(metric) - floor) / (1 - floor) if floor < 1 else 0.0
    if standing.coefficient in ("pearson", "spearman"):
        return gain
    return float(np.sin(np.pi / 2 * max(gain, -1)))


def for_outputs(standing: Standing, items: int, raters: str) -> Iterator[Sentence]:
    if not standing.ranking:
        yield Sentence("outputs", _nothing_measured(standing))
        return
    leader = standing.ranking[0]
    best = f"{leader} ({figure(standing, leader)})"
    closest = f"The {'only one' if len(standing.ranking) == 1 else 'best'}, {best},"
    if items < FEWEST_ITEMS:
        text = (
            f"With only {counted(items, 'item')}, the data is too thin to choose a metric for "
            f"single outputs. So far {best} agrees best with {raters}."
        )
    elif standing.lines[leader]["high"] < chance(standing, leader):
        text = (
            f"Every metric runs against {raters} on single outputs, even {best}. If low ratings "
            "or scores are the good ones, say so with --lower-is-better."
        )
    elif strength(standing, leader) <= 0 or _could_be_chance(standing, leader):
        text = (
            f"No metric is shown to agree with {raters} on single outputs. "
            f"{closest} may do no better than chance."
        )
    elif strength(standing, leader) < WEAK:
        text = (
            "No metric is good enough to judge single outputs. "
            f"{closest} agrees with {raters} only weakly."
        )
    elif _length_is_as_good(standing, leader):
        text = (
            "No metric can be recommended for single outputs. "
            f"{closest} agrees with {raters} no better than length alone does."
        )
    else:
        text = f"For judging single outputs, use {best}."
        if strength(standing, leader) < MODERATE:
            text += f" It agrees with {raters} only moderately, so expect many wrong calls."
        yield Sentence("outputs", text + _rivals(standing) + _passed_over(standing), leader)
        return
    yield Sentence("outputs", text + _passed_over(standing))


def for_systems(
    standing: Standing, systems: pd.DataFrame, items: int, raters: str
) -> Iterator[Sentence]:
    """`systems` holds this dimension's lines of the table of that name."""
    count = systems["system"].nunique()
    if not standing.ranking:
        if 1 < count < _FEWEST_SYSTEMS:
            yield Sentence("systems", f"{_too_few(count)}.")
        elif standing.baseline is None:
            yield Sentence(
                "systems", f"No metric could rank the systems. {_reason(standing)}".strip()
            )
        return
    leader = standing.ranking[0]
    right, pairs = _pairs_in_order(systems[systems["metric"] == leader])
    order = f"puts {right:,} of {counted(pairs, 'pair')} of systems in the same order as {raters}"
    best = f"{leader} ({figure(standing, leader)})"
    if count < _FEWEST_SYSTEMS:
        text = f"{_too_few(count)}. Here the closest is {leader}, which {order}."
    elif items < FEWEST_ITEMS:
        text = f"The items are too few to choose a metric for ranking systems. So far {best} leads."
    elif _could_be_chance(standing, leader):
        text = (
            f"No metric is shown to rank these {spelt(count)} systems better than chance. "
            f"The closest is {best}, which {order}."
        )
    elif strength(standing, leader) < _WEAK_FOR_SYSTEMS:
        text = f"No metric is good enough to rank systems. The closest is {best}, which {order}."
    else:
        text = f"For ranking systems, use {best}. It {order}.{_rivals(standing)}"
        if _length_is_as_good(standing, leader):
            text += " Length alone ranks these systems as well, so they are an easy test."
        yield Sentence("systems", text, leader)
        return
    yield Sentence("systems", text)


def against_baseline(standing: Standing) -> Iterator[Sentence]:
    if not standing.ranking or standing.baseline is None:
        return
    leader, baseline = standing.ranking[0], standing.baseline
    ours, length = standing.estimate(leader), standing.estimate(baseline)
    figures = f"({decimal(ours)} against {decimal(length)})"
    if length < 0 and _length_is_as_good(standing, leader):
        text = (
            f"Shorter outputs are rated higher, so preferring the shortest does as well as "
            f"{leader} ({decimal(-length)} against {decimal(ours)})."
        )
    elif standing.beats(leader, baseline):
        text = f"{leader} clearly beats counting words {figures}."
    elif standing.beats(baseline, leader):
        text = f"{leader} does clearly worse than counting words {figures}."
    elif ours > length:
        tested = np.isfinite(standing.compare(leader, baseline)["p_adjusted"])
        doubt = "could be chance" if tested else "was not tested"
        text = f"{leader} is ahead of counting words {figures}, but that {doubt}."
    else:
        text = f"{leader} does not beat counting words {figures}."
    yield Sentence("baseline", text, leader)


def _nothing_measured(standing: Standing) -> str:
    if standing.baseline and len(standing.lines) == 1:
        return (
            f"Only the length baseline was measured ({figure(standing, standing.baseline)}), so "
            "there is no metric to recommend. Add references, or name metrics with --metric "
            "or --score."
        )
    return f"No metric could be compared with these ratings. {_reason(standing)}".strip()


def _reason(standing: Standing) -> str:
    notes = (line["note"] for label, line in standing.lines.items() if label != standing.baseline)
    return next(filter(None, notes), "")


def _could_be_chance(standing: Standing, metric: str) -> bool:
    return bool(standing.lines[metric]["low"] <= chance(standing, metric))


def _length_is_as_good(standing: Standing, metric: str) -> bool:
    if standing.baseline is None:
        return False
    length = standing.estimate(standing.baseline)
    # Length may be read either way round.
    length = abs(length) if standing.coefficient in CORRELATIONS else length
    return length >= standing.estimate(metric)


def _rivals(standing: Standing) -> str:
    leader, *others = standing.ranking
    if not others:
        return ""
    if np.isnan(standing.compare(leader, others[0])["p_adjusted"]):
        return " Its lead over the others was not tested."
    level = [other for other in others if not standing.beats(leader, other)]
    if not level:
        return f" It is clearly ahead of {others[0] if len(others) == 1 else 'every other metric'}."
    if len(level) == len(others) > 2:
        return " This data cannot tell it apart from any of the other metrics."
    return f" This data cannot tell it apart from {listed(level, most=6, word='or')}."


def _passed_over(standing: Standing) -> str:
    best = standing.estimate(standing.ranking[0])
    higher = [metric for metric in standing.ranking if standing.estimate(metric) > best]
    if not higher:
        return ""
    groups = "items" if standing.level == "within_item" else "systems"
    return (
        f" {listed(higher)} {verb(higher, 'score')} higher, but only by leaving out many {groups} "
        "on which every output gets the same score."
    )


def _too_few(count: int) -> str:
    return f"{spelt(count).capitalize()} systems are too few to choose a metric for ranking systems"


def _pairs_in_order(lines: pd.DataFrame) -> tuple[int, int]:
    """Of the pairs of systems that the ratings order: how many the metric does alike, and all."""
    ranks = lines[["rating_rank", "score_rank"]].dropna().to_numpy(dtype=float)
    right = pairs = 0
    for rank in ranks:
        below = ranks > rank
        right, pairs = right + int(below.all(axis=1).sum()), pairs + int(below[:, 0].sum())
    return right, pairs

"""Where scores are missing: the raters' ceiling on all rated rows, and `--missing own`.

The tables of agreement are first made on the rows that every metric has. The parts that must not
depend on those rows are then measured again, on other rows, by the same code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Leaderboards, baselines_among
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.agreement.raters import RATERS
from metaeval.analyses.alignment import Aligned, align_dimension
from metaeval.analyses.legacy import Tables
from metaeval.analyses.missing import by_gaps, unscored
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.ratings import pool_ratings
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, as_columns, on_dimension
from metaeval.stats.ranking import adjust_p

_CELL = ["level", "coefficient"]
_Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Remeasure:
    """Measures some of the metrics on one dimension, on the rows that those have."""

    dataset: Dataset
    dimension: str
    options: AgreementOptions

    def __call__(self, scores: Sequence[Scores], ceilings: bool = False) -> Tables:
        aligned = [align_dimension(self.dataset, scores, self.dimension, self.options)]
        return measure_agreement(self.dataset, scores, aligned, self.options, ceilings=ceilings)

    def at(self, levels: Sequence[str], coefficients: Sequence[str], **more: object) -> "Remeasure":
        chosen = {"levels": tuple(levels), "coefficients": tuple(coefficients), **more}
        return replace(self, options=self.options.model_copy(update=chosen))


def allow_for_gaps(
    agreement: Tables,
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    options: AgreementOptions,
) -> Tables:
    if all(np.isfinite(each.values).all() for each in as_columns(scores)):
        return agreement
    dimensions, facts = [], list(agreement.facts)
    for each in aligned:
        tables = agreement.on(each.dimension)
        rated = pool_ratings(dataset, each.dimension, "mean").candidates
        here = on_dimension(scores, each.dimension)
        if any(unscored(one, rated).any() for one in here):
            measure = Remeasure(dataset, each.dimension, options)
            # Any scores without gaps will do to get people's figures.
            people = measure(
                [Scores("", np.arange(len(dataset), dtype=float))], ceilings=True
            ).frames
            if options.missing == "own":
                own = _on_own_rows(measure, here, by_gaps(here, rated), people)
                tables |= own.frames
                facts = [f for f in facts if f.dimension != each.dimension or not f.metric]
                facts += own.facts
            tables["ceilings"] = _with_raters_of(tables["ceilings"], people["ceilings"])
        dimensions.append(tables)
    if not dimensions:
        return agreement
    frames = {name: pd.concat(own[name] for own in dimensions) for name in agreement.frames}
    return replace(agreement, frames=Tables.of(frames).frames, facts=tuple(facts))


def _with_raters_of(ceilings: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    cells = ceilings[_CELL].drop_duplicates()
    raters, metrics = people[people["metric"] == RATERS], ceilings[ceilings["metric"] != RATERS]
    return cells.merge(pd.concat([raters, metrics]))


def _on_own_rows(
    measure: Remeasure, scores: Sequence[Scores], groups: list[list[Scores]], people: _Frames
) -> Tables:
    cells = people["correlations"][_CELL]
    measure = measure.at(cells["level"].unique().tolist(), cells["coefficient"].unique().tolist())
    alone, labels = [measure(group) for group in groups], [each.label for each in scores]
    place = {label: at for at, label in enumerate(labels)}.get
    tables = {
        name: pd.concat(own.frames[name] for own in alone).sort_values(
            "metric", key=lambda metrics: metrics.map(place), kind="stable"
        )
        for name in ("correlations", "systems", "thresholds", "curves")
    }
    pairs = pd.concat(
        [*(own.frames["comparisons"] for own in alone), *_across(measure, scores, groups)]
    )
    pairs = pairs.sort_values(["metric_a", "metric_b"], key=lambda metrics: metrics.map(place))
    pairs, correction = cells.merge(pairs), measure.options.correction
    pairs["p_adjusted"] = pairs.groupby(_CELL)["p"].transform(
        lambda p: adjust_p(p.to_numpy(dtype=float), correction)
    )
    tables |= {"correlations": cells.merge(tables["correlations"]), "comparisons": pairs}
    boards = Leaderboards(tables, baselines_among(scores), 1 - measure.options.confidence)
    keys = tables["correlations"][[*_CELL, "metric"]].to_numpy()
    ranks = [boards.at(level, name).groups.get(metric, np.nan) for level, name, metric in keys]
    # Metrics on different rows share no draws, so there is no share of first places.
    tables["correlations"] = tables["correlations"].assign(rank=ranks, first_place=np.nan)
    leader = boards.systems.leader if boards.systems else ""
    return Tables(
        tables, (), tuple(f for own in alone for f in own.facts if f.metric == leader != "")
    )


def _across(
    measure: Remeasure, scores: Sequence[Scores], groups: list[list[Scores]]
) -> Iterator[pd.DataFrame]:
    """The comparisons between metrics of two groups, on the rows that the two share."""
    for first, second in combinations(groups, 2):
        pairs = measure([each for each in scores if each in first + second]).frames["comparisons"]
        labels = [each.label for each in first]
        yield pairs[pairs["metric_a"].isin(labels) != pairs["metric_b"].isin(labels)]

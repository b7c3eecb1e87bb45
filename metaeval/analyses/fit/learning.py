"""Fits one dimension, and scores each output by a model that saw neither it nor its item."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from metaeval.analyses.agreement.caveats import FEWEST_DOCUMENTS, FOR_THESE_DOCUMENTS
from metaeval.analyses.agreement.estimation import FEWEST_POINTS, chosen_cells
from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.alignment import (
    Aligned,
    align_dimension,
    label_codes,
    score_sign,
    signed_scores,
)
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS, estimate_cell
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.ordering import candidate_order, in_standard_order
from metaeval.analyses.ratings import rating_sign, raw_ratings
from metaeval.analyses.strata import stratify
from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset, scale_of
from metaeval.errors import InputError
from metaeval.metrics.composite import Composite, ScoredColumn
from metaeval.metrics.fitted import FITTED, FORMAT_VERSION, Fitted, HeldOut, MetricFile, SavedPart
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, some
from metaeval.scoring.fitted_rows import fitted_on
from metaeval.stats.fitting import FOLDS, Model, held_out_predictions, learn, learn_one
from metaeval.stats.sample import Sample, code_count, distinct_count
from metaeval.stats.weights import generator, item_folds
from metaeval.text.grades import Grades

Unseen = Literal["items", "systems"]

_CROSSED_FOLDS = 5
_SHARES = (1 / 8, 1 / 4, 1 / 2)
_DECIMALS = 10
# Folds learn from each other's ratings, which a bootstrap of their predictions cannot see. With
# little to learn that doubles the variance, and allowing for nine metrics widens by as much.
_CHOSEN_FROM = 9


def can_be_a_part(scores: Scores) -> bool:
    """Not if, like CIDEr, it learns from all the rows: the file would have to hold their texts."""
    return scores.fitted is None and not isinstance(scores.metric, Composite)


@dataclass(frozen=True, eq=False)
class Fit:
    """The rows are in their standard order, and `order` has their places in the input.

    parts: what it may draw on. values: their scores (parts, candidates), higher being better.
    aligned: the rated rows that every part scored, with ratings that are on the raters' scale.
    ends: the worst rating and the best.
    """

    dataset: Dataset
    order: Ints
    parts: Sequence[Scores]
    values: Floats
    aligned: Aligned
    ends: tuple[float, float]
    options: AnalysisOptions

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        scores: Sequence[Scores],
        labels: Collection[str],
        options: AnalysisOptions,
    ) -> "Fit":
        """scores: on the data's one dimension. labels: those of them to draw on."""
        order, (dimension,) = candidate_order(dataset, scores), dataset.dimensions
        dataset, scores = in_standard_order(dataset, scores)
        dataset, _ = stratify(dataset, scores, options)
        written = scale_of(dataset, dimension).as_written  # As `score` will read a judge.
        parts = [
            replace(each, values=written(each.values)) if each.is_judge else each
            for each in scores
            if each.label in labels and np.isfinite(each.values).any()
        ]
        pool = "mean" if options.pool in ("z", "each") else options.pool
        aligned = align_dimension(
            dataset, parts, dimension, options.model_copy(update={"pool": pool})
        )
        parts = [each for each in parts if each.label in aligned.metrics]
        _require_enough(dataset, parts, aligned)
        values = np.array([signed_scores(each, np.arange(len(dataset))) for each in parts])
        ends = 0.0, 1.0
        if aligned.votes is None:
            sign, given = rating_sign(dataset, dimension), raw_ratings(dataset, dimension).values
            known = np.multiply(options.rating_range, sign) if options.rating_range else given
            ends = sign * float(known.min()) + 0.0, sign * float(known.max()) + 0.0
        return cls(dataset, order, parts, values, aligned, ends, options)

    @cached_property
    def singles(self) -> list[str]:
        """The parts that may be saved alone. Length may not."""
        baselines = baselines_among(self.parts)
        return [each.label for each in self.parts if each.label not in baselines]

    @cached_property
    def best_single(self) -> str:
        """Under the study's first statistic for single outputs."""
        cells = [each for each in chosen_cells(self.aligned, self.options) if each[0] != "system"]
        if not cells:
            raise InputError(
                "A fit is tested on single outputs. Add --level pooled, with a coefficient for it."
            )
        found = estimate_cell(self.aligned, *cells[0], self.options, intervals=False)
        estimates = dict(zip(self.aligned.metrics, found.estimates if found else (), strict=False))
        return max(self.singles, key=lambda label: np.nan_to_num(estimates.get(label, 0), nan=-2))

    @cached_property
    def model(self) -> Model:
        """Fitted to all the ratings."""
        return self._learnt(np.ones(len(self.dataset), dtype=bool))

    @cached_property
    def on_new_items(self) -> Floats:
        """Shape (candidates,), from 0 to 1."""
        return self._pooled(self._predictions, self._folds)

    @cached_property
    def on_new_systems(self) -> Floats:
        """By models that saw neither the output's item nor its system. NaN with too few systems."""
        if len(self.aligned.system_names) < FEWEST_POINTS:
            return np.full(len(self.dataset), np.nan)
        items, systems = self._folds % _CROSSED_FOLDS, self._dealt("system", _CROSSED_FOLDS)
        width = code_count(systems)
        cells = product(range(code_count(items)), range(width))
        predictions = self._predicted((items != i) & (systems != s) for i, s in cells)
        return self._pooled(predictions, items * width + systems)

    def with_fewer_ratings(self) -> dict[int, Floats]:
        """By the number of ratings or votes that a model learnt from, `on_new_items`."""
        units, dimension = self._codes(self.dataset.unit), self.aligned.dimension
        rated = np.unique(units[self.aligned.candidates])
        rated = generator(self.options.seed, "folds", 1).permutation(rated)
        given = raw_ratings(self.dataset, dimension).candidates
        given = given[np.isin(given, self.aligned.candidates)]
        if self.aligned.votes is not None:
            given = self.aligned.candidates[self.aligned.votes.a]
        found = {}
        for share in (*(s for s in _SHARES if s * len(rated) >= FEWEST_DOCUMENTS), 1):
            is_used = np.isin(units, rated[: round(share * len(rated))])
            used = [is_used & (self._folds != fold) for fold in range(code_count(self._folds))]
            predictions = self._predictions if share == 1 else self._predicted(used)
            size = round(np.mean([each[given].sum() for each in used]))
            found[size] = self._pooled(predictions, self._folds)
        return found

    def on_scale(self, predictions: Floats) -> Floats:
        return self.ends[0] + (self.ends[1] - self.ends[0]) * predictions

    @cached_property
    def as_predicted(self) -> Floats:
        """`on_new_items` as each fold's model gave them, for their distance from the ratings."""
        return self._predictions[self._folds, np.arange(len(self.dataset))]

    def scores(self) -> Scores:
        """The held-out scores, in the input's order."""
        is_judge, metric = any(each.is_judge for each in self.parts), self.metric(self.model)
        scores = Scores(
            FITTED,
            self.on_scale(self.on_new_items),
            metric.about.higher_is_better,
            metric,
            replies=Grades.of(self.on_scale(self.as_predicted)) if is_judge else None,
            is_judge=is_judge,
            for_systems=self.on_scale(self.on_new_systems),
            chosen_from=_CHOSEN_FROM if self.parts[1:] else 1,
        )
        return scores.take(np.argsort(self.order))

    def alone(self, label: str) -> Model:
        return learn_one(self._sample, self.aligned.metrics.index(label))

    def metric(self, model: Model, held_out: Mapping[Unseen, HeldOut] | None = None) -> Fitted:
        used = [self.parts[at] for at in model.curves]
        file = MetricFile(
            format_version=FORMAT_VERSION,
            dimension=self.aligned.dimension,
            worst=self.ends[0],
            best=self.ends[1],
            intercept=round(model.intercept, _DECIMALS),
            parts=list(map(_saved, used, model.curves.values())),
            held_out=dict(held_out or {}),
            fitted_on="",
        )
        metric = Fitted(tuple(each.metric or ScoredColumn(each.column) for each in used), file=file)
        if held_out is None:
            return metric
        rows = fitted_on(
            self.dataset, self.aligned.candidates, metric.combine("", used, None).values
        )
        return replace(metric, file=file.model_copy(update={"fitted_on": rows}))

    @cached_property
    def _sample(self) -> Sample:
        aligned, (worst, best) = self.aligned, self.ends
        shares = aligned.ratings
        if aligned.votes is None:
            shares = ((shares * np.sign(best - worst) - worst) / (best - worst)).clip(0, 1)
        scores = self.values[:, aligned.candidates]
        return replace(aligned.sample, scores=scores, ratings=shares, votes=aligned.votes)

    @cached_property
    def _folds(self) -> Ints:
        return self._dealt(self.dataset.unit, FOLDS)

    @cached_property
    def _predictions(self) -> Floats:
        return self._predicted(self._folds != fold for fold in range(code_count(self._folds)))

    def _codes(self, role: str) -> Ints:
        return label_codes(self.dataset, role, np.arange(len(self.dataset)))[0]

    def _dealt(self, role: str, folds: int) -> Ints:
        """Each candidate's fold. What has no rating is new to every model, and joins the first."""
        codes = self._codes(role)
        dealt, rated = np.zeros(code_count(codes), np.int64), codes[self.aligned.candidates]
        dealt[rated] = item_folds(rated, folds, self.options.seed)
        return dealt[codes]

    def _learnt(self, is_used: Bools) -> Model:
        sample = self._sample.take(np.flatnonzero(is_used[self.aligned.candidates]))
        return learn(sample, np.isin(self.aligned.metrics, self.singles), self.options.seed)

    def _predicted(self, used: Iterable[Bools]) -> Floats:
        """Predictions for every candidate, from each choice of candidates to learn from."""
        predictions = np.array([self._learnt(each).predict(self.values) for each in used])
        return np.where(np.isnan(self.values).any(axis=0), np.nan, predictions)

    def _pooled(self, predictions: Floats, folds: Ints) -> Floats:
        pooled, scored = np.full(len(folds), np.nan), ~np.isnan(predictions[0])
        pooled[scored] = held_out_predictions(predictions[:, scored], folds[scored])
        return pooled


def _saved(scores: Scores, curve: tuple[Floats, Floats]) -> SavedPart:
    metric, sign = scores.metric, int(score_sign(scores))
    return SavedPart(
        label=scores.label,
        kind="column" if metric is None else "metric" if metric.is_built_in else "plug-in",
        signature=metric.signature if metric else scores.column,
        scores=(curve[0] * sign + 0.0)[::sign].tolist(),
        adds=curve[1].round(_DECIMALS)[::sign].tolist(),
    )


def _require_enough(dataset: Dataset, parts: Sequence[Scores], aligned: Aligned) -> None:
    if (items := code_count(aligned.items)) < FEWEST_ITEMS:
        gaps = [each.label for each in parts if np.isnan(each.values).any()]
        scored = f" with a score from each of {some(gaps)}" if gaps else ""
        raise InputError(
            f"A fit takes {FEWEST_ITEMS} rated items, and {dataset.name} has {items}{scored}. "
            "`metaeval sample` draws a sheet to fill in."
        )
    if (documents := distinct_count(aligned.clusters)) < FEWEST_DOCUMENTS:
        raise InputError(
            f"A fit is tested on documents that it has not seen, which takes {FEWEST_DOCUMENTS}, "
            f"and {dataset.name} has {counted(documents, 'rated document')}. {FOR_THESE_DOCUMENTS}"
        )
    if aligned.votes.values.any() if aligned.votes else np.ptp(aligned.ratings):
        varying = {
            label for label, own in zip(aligned.metrics, aligned.scores, strict=True) if np.ptp(own)
        }
        if varying - baselines_among(parts):
            return
        raise InputError(
            f"{dataset.name} has nothing to fit from. Give references, a --source or scores that "
            "vary. Length alone, and metrics that depend on other rows, such as cider, will not do."
        )
    raise InputError(
        f"Every output of {dataset.name} is rated alike, so there is nothing to learn."
    )

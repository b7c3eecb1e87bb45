"""The keywords of the public functions. Written by tools/write_keywords.py from `Study`."""

# fmt: off
# ruff: noqa: E501
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from metaeval.metrics.base import Metric

MetricLike = str | Callable[..., Any] | Metric
Metrics = MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike]


class _RatingRange(TypedDict, total=False):
    rating_range: float | Sequence[float] | None
    missing_codes: float | Sequence[float] | None


class _HigherIsBetter(TypedDict, total=False):
    higher_is_better: str | Sequence[str] | None
    item: str | Sequence[str] | None
    document: str | None
    system: str | None
    system_columns: str | Sequence[str] | None
    candidate: str | None
    reference: str | Sequence[str] | None
    source: str | None
    image: str | None
    rating: str | Sequence[str] | None
    rater: str | None
    rater_columns: str | Sequence[str] | None
    dimension: str | None
    nominal: str | Sequence[str] | None
    run: str | None
    pair: str | Sequence[str] | None
    ranking: str | Sequence[str] | None
    best: str | None
    worst: str | None
    ranking_id: str | None
    scale: str | float | Sequence[str | float] | None
    lower_is_better: str | Sequence[str] | None
    where: Mapping[str, str | float | Sequence[str | float]] | None
    exclude: Mapping[str, str | float | Sequence[str | float]] | None
    records: str | Sequence[str] | None
    survey: bool | None
    lists: str | None
    repeated_rows: str | None
    items_from: str | None
    each_file: str | Sequence[str] | None
    join_on: str | Sequence[str] | None
    by_position: bool | None
    header: str | Sequence[str] | None
    header_rows: int | None
    fill_down: str | Sequence[str] | None
    encoding: str | None
    delimiter: str | None
    quoting: str | None
    decimal: str | None
    list_separator: str | None
    join_with: str | None
    worksheet: str | Sequence[str] | None
    max_references: int | None
    max_nesting: int | None
    max_unpacked_mb: int | None


class _Jobs(TypedDict, total=False):
    jobs: int | None


class _Metrics(TypedDict, total=False):
    metrics: Metrics | None
    out: str | PathLike[str] | None


class _AddMetrics(TypedDict, total=False):
    add_metrics: Metrics | None
    on_error: str | None
    scheduler: str | None


class _MaxTokens(TypedDict, total=False):
    max_tokens: int | None
    cache: bool | None


class _Scores(TypedDict, total=False):
    scores: str | Sequence[str] | Mapping[str, str] | None
    score_pattern: str | None


class _Judges(TypedDict, total=False):
    judges: Metrics | None
    model_labelled: bool | None


class _Swapped(TypedDict, total=False):
    swapped: Mapping[str, str] | None
    mapped_back: bool | None
    levels: str | Sequence[str] | None
    coefficients: str | Sequence[str] | None
    pool: str | None
    missing: str | None
    max_draws: int | None
    test: str | None
    correction: str | None
    beta: float | None
    diagnose: bool | None
    replacement_margin: float | None
    baseline: bool | None


class _Strata(TypedDict, total=False):
    strata: str | Sequence[str] | None


class _Seed(TypedDict, total=False):
    seed: int | None


class _Confidence(TypedDict, total=False):
    confidence: float | None


class _Draws(TypedDict, total=False):
    draws: int | None


class _Resample(TypedDict, total=False):
    resample: str | None
    interval: str | None
    tau_threshold: float | None


class _By(TypedDict, total=False):
    by: str | Sequence[str] | None


class _Width(TypedDict, total=False):
    width: float | None


class _Against(TypedDict, total=False):
    against: str | None
    fail_if_worse: bool | None


class _Calibration(TypedDict, total=False):
    calibration: str | PathLike[str] | None


class _ProbeItems(TypedDict, total=False):
    probe_items: int | None
    task: str | None


class _Size(TypedDict, total=False):
    size: int | None
    rate: str | Sequence[str] | None
    pairs: bool | None
    after: str | PathLike[str] | Sequence[str | PathLike[str]] | None
    instructions: str | PathLike[str] | None
    image_side: int | None
    max_page_mb: float | None


class _Title(TypedDict, total=False):
    title: str | None
    hide_text: bool | None
    keep_names: bool | None
    figure_formats: str | Sequence[str] | None


class _Sweep(TypedDict, total=False):
    sweep: Mapping[str, str | float | Sequence[str | float]] | None
    sweep_choices: int | None
    focus: MetricLike | None
    split: str | Sequence[str] | None
    max_studies: int | None


class _Bank(TypedDict, total=False):
    bank: bool | None


class LoadKeywords(_RatingRange, _HigherIsBetter, _Jobs, _Metrics, _AddMetrics, _MaxTokens, _Scores, _Judges, _Swapped, _Strata, _Seed, _Confidence, _Draws, _Resample, _By, _Width, _Against, _Calibration, _ProbeItems, _Size, _Title, _Sweep, _Bank): ...


class ScoreKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores): ...


class ScoreSystemsKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores, _Seed, _Confidence, _Draws): ...


class ScoreTextKeywords(_MaxTokens): ...


class CorrelateKeywords(_RatingRange, _Jobs, _Seed, _Confidence, _Draws, _Resample): ...


class EvaluateKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores, _Judges, _Swapped, _Strata, _Seed, _Confidence, _Draws, _Resample, _By, _Title, _Sweep): ...


class RunKeywords(_RatingRange, _HigherIsBetter, _Jobs, _Metrics, _AddMetrics, _MaxTokens, _Scores, _Judges, _Swapped, _Strata, _Seed, _Confidence, _Draws, _Resample, _By, _Title, _Sweep): ...


class FitKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores, _Judges, _Swapped, _Strata, _Seed, _Confidence, _Draws, _Resample, _By, _Title, _Bank): ...


class EstimateKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores, _Judges, _Strata, _Confidence, _Width, _Title): ...


class CompareKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Scores, _Judges, _Seed, _Confidence, _Draws, _By, _Against, _Title): ...


class ProbeKeywords(_RatingRange, _HigherIsBetter, _Jobs, _AddMetrics, _MaxTokens, _Seed, _Confidence, _ProbeItems, _Title): ...


class SampleKeywords(_RatingRange, _HigherIsBetter, _Strata, _Seed, _Size): ...


class SaveKeywords(_Title): ...

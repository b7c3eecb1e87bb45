"""Options that say which statistics are taken, and what is diagnosed."""

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from metaeval.data.options import ScaleOptions
from metaeval.options import Many, Options, SeedOptions, WorkerOptions, option
from metaeval.scoring.options import MetricOptions
from metaeval.stats.names import Coefficient, Correction, Level, Resample

Pool = Literal["mean", "median", "z", "each", "adjusted"]
Interval = Literal["bootstrap", "percentile", "fisher"]
Test = Literal[
    "t", "item_permutation", "system_permutation", "crossed_permutation", "williams", "fisher"
]


class IntervalOptions(SeedOptions):
    confidence: float = option(0.95, "Confidence level of the intervals.", gt=0, lt=1)


class BootstrapOptions(IntervalOptions):
    draws: int = option(1000, "Bootstrap draws. 0 gives estimates alone.", ge=0)


class StrataOptions(Options):
    strata: Many[str] = option(
        (),
        "Column, or judge, within whose values the rated outputs were drawn at random. "
        '`sample` draws equally from each. "" says that they are a simple random sample.',
    )


class AgreementOptions(BootstrapOptions, StrataOptions, WorkerOptions, ScaleOptions):
    levels: Many[Level] = option(
        (), "Where to correlate. Default: all that the data allows.", flags="--level"
    )
    coefficients: Many[Coefficient] = option(
        (),
        "Default: pearson, spearman and kendall, or what suits accept-or-reject ratings and votes.",
        flags="--coefficient",
    )
    pool: Pool = option(
        "mean",
        "How a candidate's ratings are combined: z standardises per rater, adjusted removes each "
        "rater's offset, each keeps all.",
    )
    missing: Literal["own", "common", "worst"] = option(
        "own",
        "Rows that a metric could not score. own leaves them out for that metric, common leaves "
        "them out for all metrics, and worst gives them its worst score.",
    )
    resample: Resample | None = option(
        None, "What the bootstrap draws. Default: items, and systems at system level."
    )
    max_draws: int = option(1_000_000, "The most draws that a study may ask for.", ge=1)
    interval: Interval = option(
        "bootstrap", "How intervals are made. percentile and fisher reproduce papers."
    )
    test: Test = option(
        "t", "How two metrics are compared. t sets the difference against its standard error."
    )
    correction: Correction = option("holm", "Correction of p-values over the pairs of metrics.")
    tau_threshold: float | None = option(
        None,
        "Least difference in rating that tau_like counts. Default: a quarter of their range.",
        gt=0,
        allow_inf_nan=False,
    )
    beta: float = option(
        1.0,
        "Weight of recall in the F-beta that picks an accept-or-reject threshold.",
        gt=0,
        allow_inf_nan=False,
    )

    @model_validator(mode="after")
    def _refuse_too_many_draws(self) -> "AgreementOptions":
        if self.draws > self.max_draws:
            raise ValueError(
                f"{self.draws:,} draws are more than the limit of {self.max_draws:,}. "
                "Ask for fewer, or raise the limit with --max-draws."
            )
        return self


class SliceOptions(Options):
    by: Many[str] = option((), "Column to slice the results on.")


class DiagnosisOptions(SliceOptions, AgreementOptions):
    diagnose: bool = option(
        True, "Add the verdict, slices, biases, disagreements and planning to the correlations."
    )


class JudgeOptions(AgreementOptions):
    replacement_margin: float = option(
        0.2,
        "How much worse than a rater a judge may be: 0.2 for experts, 0.15 for skilled raters, "
        "0.1 for a crowd.",
        ge=0,
        lt=1,
    )


class EstimateOptions(IntervalOptions, StrataOptions):
    width: float | None = option(
        None, "Width of interval to plan ratings for. Default: half.", gt=0, allow_inf_nan=False
    )


class CompareOptions(SliceOptions, BootstrapOptions):
    against: str | None = option(None, "The baseline system. Default: all pairs are compared.")
    calibration: Path | None = option(
        None, "Results of `metaeval run`, by which a gap in score becomes a gap in rating."
    )
    fail_if_worse: bool = option(
        False, "Exit with 3 if a system is clearly worse than the baseline."
    )


class ProbeOptions(IntervalOptions):
    probe_items: int = option(500, "Most items whose references are changed by a probe.", ge=1)
    task: str | None = option(
        None, "Catalogue task whose findings stand beside the probes. Default: a guess."
    )


class AnalysisOptions(JudgeOptions, DiagnosisOptions, MetricOptions):
    """All that a correlation study reads. Some analyses score changed texts again."""

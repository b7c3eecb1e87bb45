"""Options that say which statistics are taken, and how."""

from typing import Literal

from metaeval.options import Many, SeedOptions, WorkerOptions, option

Level = Literal["pooled", "within_item", "within_system", "system"]
Coefficient = Literal["pearson", "spearman", "kendall", "kendall_c"]


class AgreementOptions(SeedOptions, WorkerOptions):
    levels: Many[Level] = option(
        (), "Where to correlate. Default: all that the data allows.", flags="--level"
    )
    coefficients: Many[Coefficient] = option(
        (), "Default: pearson, spearman and kendall.", flags="--coefficient"
    )
    pool: Literal["mean", "median", "z", "each"] = option(
        "mean", "How a candidate's ratings are combined: z standardises per rater, each keeps all."
    )
    resample: Literal["items", "systems", "both", "rows"] | None = option(
        None, "What the bootstrap draws. Default: items, and both at system level."
    )
    draws: int = option(1000, "Bootstrap draws.", ge=0)
    confidence: float = option(0.95, "Confidence level of the intervals.", gt=0, lt=1)

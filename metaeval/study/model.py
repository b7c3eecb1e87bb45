"""The one model that holds every option. TOML keys, flags and keywords are views of it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, ValidationInfo, field_validator

from metaeval.analyses.options import AnalysisOptions, CompareOptions, EstimateOptions, ProbeOptions
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError, suggest
from metaeval.options import Many, Options, SeedOptions, option
from metaeval.report.options import ReportOptions
from metaeval.scoring.options import MetricChoice, ScoringOptions, SweepOptions


class SampleOptions(SeedOptions):
    size: int = option(
        300,
        "Outputs, or pairs, to put in a rating sheet. The default grows to hold 20 items.",
        ge=1,
    )
    rate: Many[str] = option(("rating",), "Quality to be rated.")
    pairs: bool = option(False, "Show two outputs of one item, and ask which is better.")
    after: Many[Path] = option(
        (),
        "Earlier sheet, or its key. Its outputs are not drawn again, and its options carry over.",
    )
    instructions: Path | None = option(None, "Text file that a page shows to the raters.")
    image_side: int = option(800, "Pixels to which a page scales an image's longer side.", ge=16)
    max_page_mb: float = option(100, "Most megabytes that a page may take.", gt=0)


class SuiteOptions(SweepOptions):
    focus: MetricChoice | None = option(
        None, "The metric or column of interest. Its comparisons are corrected for themselves."
    )
    split: Many[str] = option((), "Column for each value of which a study is made, as a suite.")
    max_studies: int = option(100, "Most studies that a suite may have.", ge=1)


class FitOptions(Options):
    bank: bool | None = option(
        None,
        "Fit from the bank of cheap built-in scores. Default: unless -m, --score or --judge names "
        "others.",
    )


class RunOptions(Options):
    baseline: bool = option(True, "Evaluate `length`, the count of words, beside the metrics.")
    model_labelled: bool = option(False, "Say throughout that a model gave the ratings.")
    out: Path | None = option(None, "Where to write. Default: results/<name of the input>.")


class Study(
    RunOptions,
    FitOptions,
    SuiteOptions,
    ReportOptions,
    SampleOptions,
    ProbeOptions,
    CompareOptions,
    EstimateOptions,
    AnalysisOptions,
    ScoringOptions,
    ReadOptions,
):
    @field_validator("*", mode="before")
    @classmethod
    def _refuse_switch_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        # pydantic would read `draws = true` as one draw.
        kind = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, bool) and kind in (int, float, int | None, float | None):
            raise ValueError("it should be a number")
        return value

    @classmethod
    def of(cls, values: Mapping[str, Any], where: str = "") -> Self:
        """Validate options. `where` names their file, for messages."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            raise InputError(f"{where and where + ': '}{_first_problem(error)}") from None

    @property
    def expects_replies(self) -> bool:
        return bool(self.judges or self.scores)

    @property
    def scored_columns(self) -> tuple[str, ...]:
        given = (*self.scores, *self.judges, *self.swapped.values())
        names = [name for name in given if isinstance(name, str)]
        return (*names, *(name.partition("=")[2] for name in names if "=" in name))

    @property
    def sliced_columns(self) -> tuple[str, ...]:
        return (*self.by, *filter(None, self.strata))

    @property
    def given(self) -> dict[str, Any]:
        """The options that were set, and not left to their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def over(self, defaults: Mapping[str, Any]) -> Self:
        """This study, with `defaults` for whatever it does not set. Added metrics add up."""
        options = {**defaults, **self.given}
        if "add_metrics" in defaults:
            options["add_metrics"] = (*defaults["add_metrics"], *self.add_metrics)
        return self.of(options)

    def without(self, names: Collection[str]) -> Self:
        """This study, with these options left to their defaults."""
        return self.of({name: value for name, value in self.given.items() if name not in names})


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not problem["loc"]:
        return f"{reason}."
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"Unknown option {key!r}. {suggest(key, Study.model_fields)}"
    reason = reason.replace("Input should", "it should")
    return f"Option {key} cannot be {problem['input']!r}: {reason}."

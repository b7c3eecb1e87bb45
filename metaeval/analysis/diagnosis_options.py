"""Options of the analyses that say where a metric fails."""

from metaeval.analysis.options import AgreementOptions
from metaeval.options import Many, SeedOptions, option


class DiagnosisOptions(AgreementOptions):
    by: Many[str] = option((), "Column to slice agreement on.")
    diagnose: bool = option(
        True, "Add the verdict, slices, biases, disagreements and planning to the correlations."
    )


class ProbeOptions(SeedOptions):
    probe_items: int = option(500, "Most items whose references are changed by a probe.", ge=1)
    task: str | None = option(
        None, "Catalogue task whose findings stand beside the probes. Default: a guess."
    )

"""Options of the analyses that say where a metric fails."""

from metaeval.analysis.options import AgreementOptions
from metaeval.options import Many, option


class DiagnosisOptions(AgreementOptions):
    by: Many[str] = option((), "Column to slice agreement on.")

"""Every analysis, in the order of its sections in the report and its findings in the verdict."""

from metaeval.analyses.agreement.analyses import (
    COMPARISONS,
    CORRELATIONS,
    OTHER_COMPARISONS,
    SYSTEMS,
)
from metaeval.analyses.agreement.raters import RATER_AGREEMENT
from metaeval.analyses.agreement.thresholds import THRESHOLDS
from metaeval.analyses.compare.calibration import SYSTEM_GAPS
from metaeval.analyses.compare.page import COMPARISON_PAGE
from metaeval.analyses.diagnosis.biases.report import BIASES
from metaeval.analyses.diagnosis.design import DESIGN
from metaeval.analyses.diagnosis.direction import DIRECTION
from metaeval.analyses.diagnosis.distributions import DISTRIBUTIONS
from metaeval.analyses.diagnosis.explorer import EXAMPLES
from metaeval.analyses.diagnosis.focus_slices import FOCUS_SLICES
from metaeval.analyses.diagnosis.levels import LEVELS
from metaeval.analyses.diagnosis.missing_scores import MISSING_SCORES
from metaeval.analyses.diagnosis.planning import PLANS
from metaeval.analyses.diagnosis.reversals import REVERSALS
from metaeval.analyses.diagnosis.score_gaps import SCORE_GAPS
from metaeval.analyses.diagnosis.slices import SLICES
from metaeval.analyses.diagnosis.surface import SURFACE_FEATURES
from metaeval.analyses.diagnosis.winners import WINNERS
from metaeval.analyses.estimates import ESTIMATES
from metaeval.analyses.fit.analysis import FIT
from metaeval.analyses.human_scores import HUMAN_SCORES
from metaeval.analyses.judges import JUDGES
from metaeval.analyses.judges.replies import REPLIES
from metaeval.analyses.length import LENGTH
from metaeval.analyses.outcome import OutputScores, VerdictLine
from metaeval.analyses.probes import PROBES_PAGE
from metaeval.analyses.suites import SUITE
from metaeval.analyses.sweeps.measure import SweepPoint
from metaeval.analyses.tables import Row
from metaeval.analyses.verdict.decide import RECOMMENDATIONS

ANALYSES = (
    MISSING_SCORES,
    DIRECTION,
    LEVELS,
    SURFACE_FEATURES,
    DESIGN,
    HUMAN_SCORES,
    FIT,
    COMPARISONS,
    OTHER_COMPARISONS,
    LENGTH,
    SYSTEMS,
    REVERSALS,
    JUDGES,
    REPLIES,
    FOCUS_SLICES,
    SLICES,
    BIASES,
    EXAMPLES,
    THRESHOLDS,
    RATER_AGREEMENT,
    DISTRIBUTIONS,
    SYSTEM_GAPS,
    SCORE_GAPS,
    PLANS,
    CORRELATIONS,
    WINNERS,
    RECOMMENDATIONS,
)
# Those that have something to show of a dimension on which nothing is correlated.
WITHOUT_CORRELATIONS = (HUMAN_SCORES, JUDGES)
PAGES = (SUITE, ESTIMATES, PROBES_PAGE, COMPARISON_PAGE)

_ROWS: list[type[Row]] = [
    OutputScores,
    VerdictLine,
    *(table for analysis in ANALYSES for table in analysis.tables),
    SweepPoint,
    *(table for page in PAGES for table in page.tables),
]
TABLES = {row.table: row for row in _ROWS}

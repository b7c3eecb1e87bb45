"""Every analysis."""

from metaeval.analyses.estimates.section import ESTIMATES
from metaeval.analyses.judges.measure import JUDGES
from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.probes.section import PROBES_PAGE
from metaeval.analyses.schema import agreement, diagnosis, explorer
from metaeval.analyses.suites.section import SUITE
from metaeval.analyses.tables import Row

PAGES = [SUITE, ESTIMATES, PROBES_PAGE]
_OWN = [
    v for m in (agreement, diagnosis, explorer) for v in vars(m).values() if getattr(v, "table", "")
]
TABLES: dict[str, type[Row]] = {
    row.table: row for row in [*_OWN, VerdictLine, *(t for a in [JUDGES, *PAGES] for t in a.tables)]
}

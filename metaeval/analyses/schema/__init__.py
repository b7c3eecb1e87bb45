"""One schema a table. Saving, `hide_text`, the attributes of results and the docs come from it."""

from metaeval.analyses.schema.agreement import AgreementTables
from metaeval.analyses.schema.columns import SCHEMAS, schema_of
from metaeval.analyses.schema.diagnosis import DiagnosisTables
from metaeval.analyses.schema.explorer import ExplorerTables
from metaeval.analyses.schema.judges import JudgeTables
from metaeval.analyses.schema.probes import ProbeTables
from metaeval.analyses.schema.suites import SuiteTables

__all__ = ["SCHEMAS", "TableAttributes", "schema_of"]


class TableAttributes(
    AgreementTables, DiagnosisTables, ExplorerTables, JudgeTables, ProbeTables, SuiteTables
):
    """Gives a class that has `tables` a typed attribute for each of them."""

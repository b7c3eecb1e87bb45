"""JUDGE-BENCH: the dimensions are declared, and each instance lists people's scores on them."""

from dataclasses import replace

from metaeval.data.cells import parse_number
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of, has_records
from metaeval.data.read.values import column_name
from metaeval.data.table import Table

# The single scores, or what stands in for them where they were not published.
_SCORES = ("individual_human_scores", "mean_human", "majority_human")


def _detect(content: Content) -> bool:
    document = document_of(content)
    return has_records(document, "annotations", ("metric",)) and has_records(
        document, "instances", ("instance", "annotations")
    )


def _read(content: Content, inputs: Inputs) -> list[Table]:
    document = document_of(content)
    dimensions: dict[str, None] = {}

    def rows_of(record: Record) -> list[Record]:
        texts = record["instance"]
        row = {"id": record.get("id"), **(texts if isinstance(texts, dict) else {"output": texts})}
        for name, given in record["annotations"].items():
            dimensions[column_name(name)] = None
            row[name] = next((given[key] for key in _SCORES if given.get(key)), None)
        return [row]

    table = common.convert(content, "a JUDGE-BENCH set", rows_of, document["instances"])
    declared = {
        column_name(str(one.get("metric"))): one
        for one in document["annotations"]
        if isinstance(one, dict)
    }
    lower = [name for name in dimensions if _is_best_low(declared.get(name, {}))]
    nominal = [name for name, one in declared.items() if one.get("category") == "categorical"]
    table = replace(table, lower_is_better=frozenset(lower)).stating(repeated_rows="candidates")
    if "user_prompt" in table.columns:
        table = table.stating(source="user_prompt")
    return [common.with_questions(table, list(dimensions), inputs.options, nominal)]


def _is_best_low(dimension: Record) -> bool:
    ends = [str(dimension.get(end)).casefold() for end in ("best", "worst")]
    best, worst = (parse_number(end, "point") for end in ends)
    return ends == ["no", "yes"] or (best is not None and worst is not None and best < worst)


FORMAT = Format(Content, _detect, _read)

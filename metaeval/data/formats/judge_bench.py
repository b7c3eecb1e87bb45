"""JUDGE-BENCH: the dimensions are declared, and each instance lists people's scores on them."""

import shlex
from dataclasses import replace
from typing import Literal

from metaeval.data import column_names
from metaeval.data.cells import YES_OR_NO, parse_number, word
from metaeval.data.formats import common, questions
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of, has_records
from metaeval.data.read.values import column_name
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import some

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
    good_ends = {name: _good_end(declared.get(name, {})) for name in dimensions}
    nominal = [name for name, one in declared.items() if one.get("category") == "categorical"]
    _check_directions(table, [n for n in nominal if good_ends.get(n) == ""], inputs.options)
    lower, higher = ([n for n in dimensions if good_ends[n] == end] for end in ("low", "high"))
    table = replace(table, lower_is_better=frozenset(lower))
    table = table.stating(repeated_rows="candidates", higher_is_better=tuple(higher))
    if "user_prompt" in table.columns:
        table = table.stating(source="user_prompt")
    return [questions.with_questions(table, list(dimensions), inputs.options, nominal=nominal)]


def _good_end(dimension: Record) -> Literal["low", "high", ""]:
    ends = (word(str(dimension.get(end))) for end in ("best", "worst"))
    best, worst = (YES_OR_NO.get(end, parse_number(end, "point")) for end in ends)
    if best is None or worst is None:
        return ""
    return "low" if best < worst else "high"


def _check_directions(table: Table, undeclared: list[str], options: ReadOptions) -> None:
    """A name does not tell: to ROSCOE's `Grammar` and `Factuality`, yes means an error."""
    settled = [*options.lower_is_better, *options.higher_is_better, *options.nominal]
    settled = column_names.spelt_out(settled, undeclared)
    wanted = column_names.spelt_out([*options.rating, *options.nominal], undeclared) or undeclared
    open_ = [
        name
        for name in undeclared
        if column_names.find(name, wanted) and not column_names.find(name, settled)
        if questions.is_graded(table, name, ())
    ]
    if open_ and not options.scale:
        first = shlex.quote(open_[0])
        raise InputError(
            f"{table.name} does not declare which answer is the good one for "
            f"{some(map(repr, open_), 10)}. Read the `prompt` of each, and give --lower-is-better "
            f"{first} if yes or a high number is bad, or else --higher-is-better {first}. If the "
            "answers have no order, use --nominal."
        )


FORMAT = Format(Content, _detect, _read)

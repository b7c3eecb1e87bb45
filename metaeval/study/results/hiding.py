"""`hide_text`: findings with nothing in them that came from the input's cells but numbers.

Texts are emptied. A name gets a stand-in, such as "system 2", that is the same in every table and
sentence. The schemas and the notes' `Quoted` fields say where texts and names are.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, TypeVar, get_args

import pandas as pd

from metaeval.analyses.record import Record, ResultSet, study_folders
from metaeval.analyses.registry import TABLES
from metaeval.analyses.tables import Column
from metaeval.data.column_names import find
from metaeval.data.replies.names import spelt_out
from metaeval.findings import Kind as Quotes
from metaeval.wording import results as wording
from metaeval.wording.note import Note

_F = TypeVar("_F", bound=ResultSet)
_OURS = "ours"  # The kind of a name that metaeval gave, such as the slice "3 to 5 words".
_KINDS = get_args(Quotes)
_FIELD_KINDS = {kind: kind for kind in _KINDS} | {"better": "system", "worse": "system"}
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_OPTIONS_WITH_DIMENSIONS = ("rating", "lower_is_better", "nominal")
_OPTIONS_WITH_CELLS = ("where", "exclude", "scale", "system_columns", "rater_columns")


def hide_text(findings: _F, keep_names: bool = False) -> _F:
    """`keep_names` spares the names of systems, dimensions and studies."""
    names = _StandIns(findings.record, keep_names)
    studies = {}
    for name, study in findings.studies.items():
        hidden = _hidden(study, names.of_study(study.record))
        data = hidden.record.data.model_copy(update={"name": names.name(name, "study")})
        studies[data.name] = replace(hidden, record=hidden.record.model_copy(update={"data": data}))
    whole = _hidden(findings, names)
    data = whole.record.data.model_copy(update={"name": names.title(findings.studies)})
    record = whole.record.model_copy(update={"studies": study_folders(studies), "data": data})
    return replace(whole, record=record, studies=studies)


def _hidden(findings: _F, names: "_StandIns") -> _F:
    tables = {
        name: table if TABLES[name].others else table.filter(list(TABLES[name].columns))
        for name, table in findings.tables.items()
        if name in TABLES
    }
    # All names first, so that a sentence finds those that it quotes.
    for in_sentences in (False, True):
        for name, table in tables.items():
            hidden = {
                column.name: names.column(table, column)
                for column in TABLES[name].columns.values()
                if column.name in table
                and (
                    column.type == "finding"
                    if in_sentences
                    else column.type == "text" and not column.is_safe
                )
            }
            tables[name] = table.assign(**hidden)
    if "probes" in tables:  # No table of theirs names the data's dimensions.
        names.add_recorded_dimensions()
    if "scores" in tables:
        tables["scores"] = tables["scores"].rename(columns=names.score_column)
    # A note without a code is from the first release, whose notes may quote any cell.
    notes = [n.renamed(names.quoted) for n in findings.notes if isinstance(n, Note) and n.code]
    if unknown := len(findings.notes) - len(notes):
        notes.append(wording.notes_withheld(unknown))
    return replace(findings, tables=tables, notes=tuple(notes), record=names.record())


def _kind_of_slice(by: str, asked: Collection[str]) -> str:
    """A column that was asked for holds the user's own names, whatever it is called."""
    return by if by in ("system", "item") else "slice" if by in asked else _OURS


class _StandIns:
    def __init__(self, record: Record, keep_names: bool) -> None:
        self._record = record
        self._kept = {_OURS, *(("system", "dimension", "study") if keep_names else ())}
        self._by_kind: dict[str, dict[str, str]] = defaultdict(dict)
        self._by_kind["dimension"] = {name: name for name in record.data.dimension_columns}
        for name in record.dimensions:
            self.name(name, "dimension")

    def of_study(self, record: Record) -> "_StandIns":
        """For a study of this suite, whose dimensions must have the same names in both."""
        own, shared = _StandIns(record, "study" in self._kept), self._by_kind["dimension"]
        shared |= {name: name for name in record.data.dimension_columns if name not in shared}
        own._by_kind["dimension"] = {
            name: self.name(name, "dimension") for name in own._by_kind["dimension"]
        }
        return own

    def add_recorded_dimensions(self) -> None:
        options = (self._record.options.get(key, ()) for key in _OPTIONS_WITH_DIMENSIONS)
        for name in chain(self._record.data.lower_is_better, *options):
            self.name(name, "dimension")

    def title(self, studies: Collection[str]) -> str:
        """A suite may be named after its studies, and a part of a split after its cells."""
        title = self._record.data.name
        if studies:
            names = "|".join(map(re.escape, sorted(studies, key=len, reverse=True)))
            return re.sub(rf"(?<!\S)({names})(?![^\s,])", lambda m: self.name(m[0], "study"), title)
        kept = chain(*self._record.options.get("where", {}).values())
        is_part = any(f"/{cell}/" in f"/{title}/" for cell in kept)
        return self.name(title, "study") if is_part else title

    def name(self, name: str, kind: str) -> str:
        known = self._by_kind[kind]
        if name not in known:
            is_kept = kind in self._kept or (kind == "label" and _NUMBER.fullmatch(name))
            known[name] = name if is_kept or not name else f"{kind} {len(known) + 1}"
        return known[name]

    def quoted(self, text: str, field: str) -> str:
        """The stand-in for a string in a field or option of this name."""
        hinted = [kind for word, kind in _FIELD_KINDS.items() if word in field]
        # A number may be the id of an item, a system and a rater at once.
        others = [] if _NUMBER.fullmatch(text) else ["system", "dimension", *_KINDS]
        kinds = (kind for kind in [*hinted, *others, _OURS] if text in self._by_kind[kind])
        return self.name(text, next(kinds, hinted[0] if hinted else "text"))

    def column(self, table: pd.DataFrame, column: Column) -> "pd.Series[Any]":
        cells: list[Any] = table[column.name].tolist()
        if column.type == "finding":
            cells = list(map(cache(self._sentence), cells))
        elif not column.names:
            cells = [""] * len(cells)
        elif column.names.kind_in:
            asked = self._record.options.get("by", ()) if column.names.kind == "slice" else ()
            kinds = (_kind_of_slice(by, asked) for by in table[column.names.kind_in])
            cells = list(map(self.name, cells, kinds))
        else:
            cells = [self.name(cell, column.names.kind) for cell in cells]
        return pd.Series(cells, table.index, dtype=object if column.type == "finding" else str)

    def score_column(self, name: str) -> str:
        """A judge's column for one dimension is named after it."""
        for dimension, stand_in in self._by_kind["dimension"].items():
            if name.endswith(f"_{dimension}"):
                return name.removesuffix(dimension) + stand_in
        return name

    def _sentence(self, sentence: str) -> str:
        if isinstance(sentence, Note) and sentence.code:
            return sentence.renamed(self.quoted)
        # The sentences in the first release's tables put each name in curly quotes.
        for kind in ("system", "slice", "item") if "“" in sentence else ():
            for name, stand_in in self._by_kind[kind].items():
                sentence = sentence.replace(f"“{name}”", f"“\0{stand_in}”")
        return sentence.replace("\0", "")

    def record(self) -> Record:
        record, dimensions = self._record, self._by_kind["dimension"]
        options = dict(record.options)
        for key in options.keys() & _OPTIONS_WITH_DIMENSIONS:
            meant = (find(name, dimensions) or name for name in spelt_out(options[key], dimensions))
            options[key] = [dimensions.get(name, name) for name in meant]
        for key in [key for key in _OPTIONS_WITH_CELLS if key in options]:
            options[key] = self._cells(options[key], key)
        lower = [dimensions.get(name, name) for name in record.data.lower_is_better]
        return record.model_copy(
            update={
                "data": record.data.model_copy(update={"lower_is_better": lower}),
                "dimensions": {dimensions[name]: own for name, own in record.dimensions.items()},
                "options": options,
            }
        )

    def _cells(self, cells: Any, field: str) -> Any:
        if isinstance(cells, dict):
            return {column: self._cells(own, column) for column, own in cells.items()}
        return [self.quoted(cell, field) for cell in cells]

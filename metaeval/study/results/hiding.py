"""`hide_text`: results with nothing in them that came from the input's cells but numbers.

Only what is known to be safe gets through: a column marked `SAFE`, the unmarked words of a
`Finding`, and the options and fields that are listed here. A name gets a pseudonym, such as
"system 2", that is the same in every table and sentence. Any other text is left out.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, TypeVar, get_args

import pandas as pd
from pydantic import BaseModel

from metaeval.analyses.record import Record, ResultSet, study_folders
from metaeval.analyses.registry import TABLES
from metaeval.analyses.tables import Column, Names
from metaeval.data.column_names import find, spelt_out
from metaeval.findings import Finding, Kind, mark, notice
from metaeval.prose import counted

_Results = TypeVar("_Results", bound=ResultSet)
_Model = TypeVar("_Model", bound=BaseModel)

# Options that hold names of columns, files or metrics, a choice among fixed words, or the title.
# Numbers and switches are safe in any option.
_SAFE_OPTIONS = {
    *("item", "system", "candidate", "reference", "source", "image", "rater", "dimension", "run"),
    *("pair", "ranking", "best", "worst", "ranking_id", "join_on", "header", "by", "split"),
    *("records", "worksheet", "lists", "repeated_rows", "items_from", "each_file"),
    *("encoding", "delimiter", "quoting", "decimal", "list_separator", "join_with"),
    *("metrics", "add_metrics", "scores", "judges", "swapped", "score_pattern", "on_error"),
    *("levels", "coefficients", "pool", "missing", "higher_is_better", "resample", "interval"),
    *("test", "correction", "focus", "sweep", "task", "title", "figure_formats"),
}
_SAFE_IN_RECORD = {
    *("signatures", "citations", "corpus_scored", "lower_is_better", "input_hashes", "versions"),
}
_SAFE_IN_DATA = {
    *("candidates", "items", "systems", "ratings", "votes", "dimension_columns"),
    *("task", "citation", "credit", "licence", "protocol", "model_labelled"),
}
_SAFE_IN_DIMENSION = {"kind", "candidates", "items", "systems"}
# The cuts of the data, and the factor of a bias, whose parts metaeval names: "3 to 5 words".
_SAFE_GROUPINGS = {
    "slice": {
        *("candidate length", "number of references", "answer type"),
        *("rating band", "rater disagreement"),
    },
    "system": {"length"},
}

# A string of these kinds may be the name of anything, such as the system that a filter names.
_LOOSE_KINDS = ("text", "slice", "label")
_KINDS_BY_PRECEDENCE: tuple[Kind, ...] = ("system", "dimension", *get_args(Kind))
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def hide_text(results: _Results, keep_names: bool = False) -> _Results:
    """`keep_names` spares the names of systems, dimensions and studies."""
    pseudonyms = _Pseudonyms(results.record, keep_names)
    studies = {}
    for name, study in results.studies.items():
        title = pseudonyms.of(name, "study")
        studies[title] = _hidden(study, pseudonyms.for_study(study.record), title)
    hidden = _hidden(results, pseudonyms, _title(results, pseudonyms))
    record = hidden.record.model_copy(update={"studies": study_folders(studies)})
    return replace(hidden, record=record, studies=studies)


class _Pseudonyms:
    """Each kind of name is numbered in order of appearance."""

    def __init__(self, record: Record, keep_names: bool) -> None:
        self._keep_names = keep_names
        self._safe: set[str] = set()
        self.known: dict[Kind, dict[str, str]] = defaultdict(dict)
        self.known["dimension"] = {name: name for name in record.data.dimension_columns}
        for name in record.dimensions:
            self.of(name, "dimension")

    def for_study(self, record: Record) -> "_Pseudonyms":
        """For a study of this suite, whose dimensions must have the same names in both."""
        own, shared = _Pseudonyms(record, self._keep_names), self.known["dimension"]
        shared |= {name: name for name in record.data.dimension_columns if name not in shared}
        own.known["dimension"] = {
            name: self.of(name, "dimension") for name in own.known["dimension"]
        }
        return own

    def of(self, name: str, kind: Kind) -> str:
        known = self.known[kind]
        if name not in known:
            is_kept = (
                not name
                or (self._keep_names and kind in ("system", "dimension", "study"))
                or (kind == "label" and _NUMBER.fullmatch(name))
            )
            known[name] = name if is_kept else f"{kind} {len(known) + 1}"
        return known[name]

    def kept(self, name: str) -> str:
        """A name that metaeval gave, which a finding may then quote too."""
        self._safe.add(name)
        return name

    def of_quoted(self, name: str, kind: Kind) -> str:
        """For a string in a finding or an option, once the tables' names are known."""
        if kind in _LOOSE_KINDS and name not in self.known[kind]:
            # A number may be the id of an item, a system and a rater at once.
            for other in () if _NUMBER.fullmatch(name) else _KINDS_BY_PRECEDENCE:
                if name in self.known[other]:
                    return self.known[other][name]
            if name in self._safe:
                return name
        return self.of(name, kind)


def _hidden(results: _Results, pseudonyms: _Pseudonyms, title: str) -> _Results:
    """Names come first, so that a finding or an option finds those that it quotes."""
    sliced_by = results.record.options.get("by", ())
    tables = {
        name: _with_pseudonyms(table, TABLES[name].columns, pseudonyms, sliced_by)
        for name, table in results.tables.items()
        if name in TABLES
    }
    for name, table in tables.items():
        columns = (each.name for each in TABLES[name].columns.values() if each.type == "finding")
        for column in filter(table.__contains__, columns):
            table[column] = _hidden_findings(table[column], pseudonyms)
    if "scores" in tables:
        tables["scores"] = tables["scores"].rename(columns=lambda c: _score_column(c, pseudonyms))

    notes = [note.renamed(pseudonyms.of_quoted) for note in results.notes if _has_safe_words(note)]
    if withheld := len(results.notes) - len(notes):
        text = (
            f"Left out: {counted(withheld, 'note')} that may quote the data, as those of the "
            "first release may. Run the study again to keep them with the text hidden."
        )
        notes.append(notice("notes_withheld", text))
    record = _hidden_record(results, pseudonyms, title)
    return replace(results, tables=tables, notes=tuple(notes), record=record)


def _with_pseudonyms(
    table: pd.DataFrame,
    declared: dict[str, Column],
    pseudonyms: _Pseudonyms,
    sliced_by: Collection[str],
) -> pd.DataFrame:
    """Findings are left as they are. Of the columns that are not declared, numbers are kept."""
    kept = {}
    for name, cells in table.items():
        column = declared.get(str(name))
        if column is None:
            if cells.dtype.kind in "biuf":
                kept[name] = cells
        elif column.is_safe or column.type == "finding":
            kept[name] = cells
        elif column.names is None:
            kept[name] = pd.Series("", table.index, dtype=str)
        else:
            names = _hidden_names(table, column.name, column.names, pseudonyms, sliced_by)
            kept[name] = pd.Series(names, table.index, dtype=str)
    return pd.DataFrame(kept)


def _hidden_names(
    table: pd.DataFrame,
    column: str,
    names: Names,
    pseudonyms: _Pseudonyms,
    sliced_by: Collection[str],
) -> list[str]:
    if not names.kind_in:
        return [pseudonyms.of(name, names.kind) for name in table[column].tolist()]
    safe = _SAFE_GROUPINGS.get(names.kind, set())
    if names.kind == "slice":  # A column that was asked for is the user's, whatever it is called.
        safe = safe - set(sliced_by)
    return [
        pseudonyms.kept(name)
        if by in safe
        else pseudonyms.of(name, by if by in ("system", "item") else names.kind)
        for name, by in zip(table[column].tolist(), table[names.kind_in].tolist(), strict=True)
    ]


def _has_safe_words(text: str) -> bool:
    return isinstance(text, Finding) and text.marked != mark(str(text), "text")


def _hidden_findings(cells: "pd.Series[Any]", pseudonyms: _Pseudonyms) -> "pd.Series[Any]":
    withheld = notice("withheld", "This may quote the data, and is left out.")
    renamed = cache(lambda finding, marked: finding.renamed(pseudonyms.of_quoted))
    hidden = [
        cell and (renamed(cell, cell.marked) if _has_safe_words(cell) else withheld)
        for cell in cells.tolist()
    ]
    return pd.Series(hidden, cells.index, dtype=object)


def _score_column(name: str, pseudonyms: _Pseudonyms) -> str:
    """A judge's column for one dimension is named after it."""
    for dimension, pseudonym in pseudonyms.known["dimension"].items():
        if name.endswith(f"_{dimension}"):
            return name.removesuffix(dimension) + pseudonym
    return name


def _title(results: ResultSet, pseudonyms: _Pseudonyms) -> str:
    """It is a file's name. But a suite's lists its studies, and a split names a part by cells."""
    title = results.record.data.name
    if results.studies:
        names = "|".join(map(re.escape, sorted(results.studies, key=len, reverse=True)))
        return re.sub(rf"(?<!\S)({names})(?![^\s,])", lambda m: pseudonyms.of(m[0], "study"), title)
    cells = chain(*results.record.options.get("where", {}).values())
    is_part = any(f"/{cell}/" in f"/{title}/" for cell in cells)
    return pseudonyms.of(title, "study") if is_part else title


def _hidden_record(results: ResultSet, pseudonyms: _Pseudonyms, title: str) -> Record:
    record, columns = results.record, _columns_named(results, pseudonyms)

    def hidden_dimensions(names: list[str]) -> list[str]:
        """These may also be patterns, near spellings, or columns."""
        known = [*pseudonyms.known["dimension"], *columns]
        meant = (find(name, known) or name for name in spelt_out(names, known))
        return [name if name in columns else pseudonyms.of(name, "dimension") for name in meant]

    def hidden_option(key: str, value: Any) -> Any:
        match key:
            case "rating" | "nominal" | "lower_is_better":
                return hidden_dimensions(value)
            case "where" | "exclude":
                return {column: _hidden_value(own, pseudonyms) for column, own in value.items()}
            case "system_columns":
                return [pseudonyms.of(name, "system") for name in value]
            case "rater_columns":
                return [pseudonyms.of(name, "rater") for name in value]
        return value if key in _SAFE_OPTIONS else _hidden_value(value, pseudonyms)

    lower_is_better = hidden_dimensions(record.data.lower_is_better)
    return _only(
        record,
        _SAFE_IN_RECORD,
        data=_only(record.data, _SAFE_IN_DATA, name=title, lower_is_better=lower_is_better),
        dimensions={
            pseudonyms.of(name, "dimension"): _only(own, _SAFE_IN_DIMENSION)
            for name, own in record.dimensions.items()
        },
        options={key: hidden_option(key, value) for key, value in record.options.items()},
    )


def _columns_named(results: ResultSet, pseudonyms: _Pseudonyms) -> list[str]:
    """The names that are surely those of columns, and of no dimension."""
    options, dimensions = results.record.options, pseudonyms.known["dimension"]
    names = [name for score in options.get("scores", ()) for name in (score, *score.split("=", 1))]
    if "scores" in results.tables:
        # The dimensions that `rating` chose are known then, so any other name in it is a column's.
        chosen = spelt_out(options.get("rating", ()), dimensions)
        names += [name for name in chosen if find(name, dimensions) is None]
        scored = results.tables["scores"].columns
        names += [name for name in scored if _score_column(name, pseudonyms) == name]
    return [name for name in names if name not in dimensions]


def _hidden_value(value: Any, pseudonyms: _Pseudonyms) -> Any:
    if isinstance(value, str):
        return pseudonyms.of_quoted(value, "text")
    if isinstance(value, dict):
        return dict(_hidden_value(list(value.items()), pseudonyms))
    if isinstance(value, list | tuple):
        return [_hidden_value(part, pseudonyms) for part in value]
    return value


def _only(model: _Model, safe: Iterable[str], **hidden: Any) -> _Model:
    """A copy in which any other field has its default."""
    return type(model)(**{name: getattr(model, name) for name in safe}, **hidden)

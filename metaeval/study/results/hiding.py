"""`hide_text`: results with none of the input's texts or names in them.

Only what is known to be safe gets through: a column marked `SAFE`, the unmarked words of a
`Finding`, and the options and fields that are listed here. A name gets a pseudonym, such as
"system 2", that is the same in every table and sentence. Any other text is left out.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel

from metaeval.analyses.record import Record, ResultSet, study_folders
from metaeval.analyses.registry import TABLES
from metaeval.analyses.tables import Column, Names
from metaeval.data.catalogue.registry import entries
from metaeval.data.column_names import find, spelt_out
from metaeval.findings import Severity, notice, warning
from metaeval.metrics.fitted import Fitted, SavedPart
from metaeval.metrics.specs.parsing import built_in_metrics, fitted_metric, split_label
from metaeval.prose import counted, listed
from metaeval.study.results.pseudonyms import Pseudonyms
from metaeval.study.results.sentences import Sentences

_Results = TypeVar("_Results", bound=ResultSet)
_Model = TypeVar("_Model", bound=BaseModel)

# Options that hold a choice among fixed words. Numbers and switches are safe in any option.
_SAFE_OPTIONS = {
    *("lists", "repeated_rows", "items_from", "each_file"),
    *("encoding", "delimiter", "quoting", "decimal", "list_separator", "join_with", "on_error"),
    *("levels", "coefficients", "pool", "missing", "resample", "interval"),
    *("test", "correction", "task", "figure_formats"),
}
_COLUMN_OPTIONS = (
    *("item", "system", "candidate", "reference", "source", "image", "rater", "dimension", "run"),
    *("pair", "ranking", "best", "worst", "ranking_id", "join_on", "header", "by", "split"),
    *("records", "worksheet", "document"),
)
# Columns whose cells are chosen among fixed words, which a label may happen to equal.
_FIXED_WORDS = {
    *("level", "coefficient", "pool", "resample", "test", "statistic", "role", "accept"),
    *("factor", "kind", "topic", "code", "probe", "expectation", "description", "outputs"),
    "held_out",
}
_SAFE_IN_DATA = {
    *("candidates", "items", "documents", "systems", "references", "ratings", "votes"),
    *("task", "citation", "licence", "protocol", "model_labelled"),
}
_SAFE_IN_DIMENSION = {"kind", "candidates", "items", "documents", "systems"}
# The cuts of the data, and the factor of a bias, whose parts metaeval names: "3 to 5 words".
_SAFE_GROUPINGS = {
    "slice": {
        *("candidate length", "number of references", "answer type"),
        *("rating band", "rater disagreement"),
    },
    "system": {"length"},
}


def hide_text(results: _Results, keep_names: bool = False) -> _Results:
    """`keep_names` spares the names of systems, dimensions and studies."""
    pseudonyms = Pseudonyms(results, keep_names)
    studies = {}
    for name, study in results.studies.items():
        title = pseudonyms.of(name, "study")
        studies[title] = _hidden(study, pseudonyms.for_study(study.record), title)
    hidden = _hidden(results, pseudonyms, _title(results, pseudonyms))
    record = hidden.record.model_copy(update={"studies": study_folders(studies)})
    return replace(hidden, record=record, studies=studies)


def _hidden(results: _Results, pseudonyms: Pseudonyms, title: str) -> _Results:
    """Names come first, so that a finding or an option finds those that it quotes."""
    options = results.record.options
    headers = [name for key in _COLUMN_OPTIONS for name in _as_list(options.get(key))]
    sentences = Sentences(pseudonyms, results.record.input_hashes, headers)
    sliced_by = options.get("by", ())
    tables = {
        name: _with_pseudonyms(table, TABLES[name].columns, pseudonyms, sentences, sliced_by)
        for name, table in results.tables.items()
        if name in TABLES
    }
    for name, table in tables.items():
        columns = (each.name for each in TABLES[name].columns.values() if each.type == "finding")
        for column in filter(table.__contains__, columns):
            table[column] = _hidden_findings(table[column], sentences)
    if "scores" in tables:
        tables["scores"] = tables["scores"].rename(columns=lambda c: _score_column(c, pseudonyms))

    hidden = list(map(sentences.hidden, results.notes))
    notes = list(filter(None, hidden))
    if withheld := [note for note, own in zip(results.notes, hidden, strict=True) if not own]:
        warnings = sum(getattr(note, "severity", 0) >= Severity.WARNING for note in withheld)
        among = f", with {counted(warnings, 'warning')} among them" if warnings else ""
        text = (
            f"Left out: {counted(len(withheld), 'note')} that may quote the data or its files"
            f"{among}. See the results with text."
        )
        notes.append((warning if warnings else notice)("notes_withheld", text))
    record = _hidden_record(results, pseudonyms, sentences, title)
    metric = results.metric and _hidden_metric(results.metric, pseudonyms)
    return replace(results, tables=tables, notes=tuple(notes), record=record, metric=metric)


def _hidden_metric(metric: Fitted, pseudonyms: Pseudonyms) -> Fitted:
    """A column or a plug-in whose name is hidden has to be given under its pseudonym."""

    def hidden(part: SavedPart) -> SavedPart:
        name = part.signature if part.kind == "metric" else pseudonyms.subject(part.signature)
        return part.model_copy(update={"label": pseudonyms.subject(part.label), "signature": name})

    dimension = pseudonyms.of(metric.file.dimension, "dimension")
    parts = list(map(hidden, metric.file.parts))
    return fitted_metric(metric.file.model_copy(update={"dimension": dimension, "parts": parts}))


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _with_pseudonyms(
    table: pd.DataFrame,
    declared: dict[str, Column],
    pseudonyms: Pseudonyms,
    sentences: Sentences,
    sliced_by: Collection[str],
) -> pd.DataFrame:
    """Findings are left as they are. Of the columns that are not declared, numbers are kept."""
    kept = {}
    for name, cells in table.items():
        column = declared.get(str(name))
        if column is None:
            if cells.dtype.kind in "biuf":
                kept[sentences.labels_in(str(name))] = cells
        elif column.type != "text" or (column.is_safe and name in _FIXED_WORDS):
            kept[column.name] = cells
        elif column.is_safe:
            labels = {text: sentences.labels_in(text) for text in cells.unique()}
            kept[column.name] = cells.map(labels).astype(cells.dtype)
        elif column.names is None:
            kept[column.name] = pd.Series("", table.index, dtype=str)
        else:
            names = _hidden_names(table, column.name, column.names, pseudonyms, sliced_by)
            kept[column.name] = pd.Series(names, table.index, dtype=str)
    return pd.DataFrame(kept)


def _hidden_names(
    table: pd.DataFrame,
    column: str,
    names: Names,
    pseudonyms: Pseudonyms,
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


def _hidden_findings(cells: "pd.Series[Any]", sentences: Sentences) -> "pd.Series[Any]":
    withheld = notice("withheld", "This may quote the data, and is left out.")
    renamed = cache(lambda cell, marked: sentences.hidden(cell) or withheld)
    hidden = [cell and renamed(cell, getattr(cell, "marked", None)) for cell in cells.tolist()]
    return pd.Series(hidden, cells.index, dtype=object)


def _score_column(name: str, pseudonyms: Pseudonyms) -> str:
    """A judge's column for one dimension is named after it."""
    for dimension, pseudonym in pseudonyms.known["dimension"].items():
        if name.endswith(f"_{dimension}") and name not in pseudonyms.subjects:
            return name.removesuffix(dimension) + pseudonym
    return name


def _title(results: ResultSet, pseudonyms: Pseudonyms) -> str:
    """It is a file's name, unless it is a catalogue set's, or lists the studies of a suite."""
    data = results.record.data
    if not results.studies:
        is_public = data.citation and data.name in entries()
        return data.name if is_public else pseudonyms.of(data.name, "study")
    if data.name == listed(list(results.studies)):
        return listed([pseudonyms.of(name, "study") for name in results.studies])
    return data.name if pseudonyms.keep_names and not pseudonyms.gives_away(data.name) else "suite"


def _hidden_record(
    results: ResultSet, pseudonyms: Pseudonyms, sentences: Sentences, title: str
) -> Record:
    record, columns = results.record, _columns_named(results, pseudonyms)
    dimensions, label = pseudonyms.known["dimension"], pseudonyms.subject

    def hidden_dimensions(names: list[str]) -> list[str]:
        """These may also be patterns, near spellings, or columns."""
        known = [*dimensions, *columns]
        meant = (find(name, known) or name for name in spelt_out(names, known))
        return [
            pseudonyms.column(name) if name in columns else pseudonyms.of(name, "dimension")
            for name in meant
        ]

    def hidden_choice(text: str) -> str:
        """A spec, a column or a pattern, perhaps behind a label."""
        own, choice = split_label(text)
        return f"{label(own)}={label(choice)}" if own else label(text)

    def hidden_option(key: str, value: Any) -> Any:
        if value is None or key in _SAFE_OPTIONS:
            return value
        match key:
            case "rating" | "nominal" | "lower_is_better" | "higher_is_better":
                return hidden_dimensions(value)
            case "where" | "exclude":
                cells = (_hidden_value(own, pseudonyms) for own in value.values())
                return dict(zip(map(pseudonyms.column, value), cells, strict=True))
            case "system_columns":
                return [pseudonyms.of(name, "system") for name in value]
            case "rater_columns":
                return [pseudonyms.of(name, "rater") for name in value]
            case "metrics" | "add_metrics" | "scores" | "judges":
                return list(map(hidden_choice, value))
            case "focus":
                return hidden_choice(value)
            case "swapped":
                return {label(judge): pseudonyms.column(own) for judge, own in value.items()}
            case "sweep":
                return {sentences.labels_in(option): own for option, own in value.items()}
            case "title" | "score_pattern":
                return None if pseudonyms.gives_away(value) else value
            case _ if key in _COLUMN_OPTIONS:
                is_one = isinstance(value, str)
                return pseudonyms.column(value) if is_one else list(map(pseudonyms.column, value))
        return _hidden_value(value, pseudonyms)

    def hidden_signature(name: str, signature: str) -> str:
        is_kept = name in built_in_metrics() or not pseudonyms.gives_away(signature)
        return signature if is_kept else label(name)

    data = record.data
    return _only(
        record,
        ["versions"],
        data=_only(
            data,
            _SAFE_IN_DATA,
            name=title,
            lower_is_better=hidden_dimensions(data.lower_is_better),
            dimension_columns=[name for name in data.dimension_columns if dimensions[name] == name],
            credit=sentences.files_in(data.credit),
        ),
        dimensions={
            pseudonyms.of(name, "dimension"): _only(own, _SAFE_IN_DIMENSION)
            for name, own in record.dimensions.items()
        },
        options={key: hidden_option(key, value) for key, value in record.options.items()},
        signatures={label(k): hidden_signature(k, v) for k, v in record.signatures.items()},
        citations={label(k): v if label(k) == k else "" for k, v in record.citations.items()},
        corpus_scored=list(map(label, record.corpus_scored)),
        lower_is_better=list(map(label, record.lower_is_better)),
        input_hashes={pseudonyms.file(name): own for name, own in record.input_hashes.items()},
        is_hidden=True,
    )


def _columns_named(results: ResultSet, pseudonyms: Pseudonyms) -> list[str]:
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


def _hidden_value(value: Any, pseudonyms: Pseudonyms) -> Any:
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

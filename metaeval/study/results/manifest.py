"""results.json: how the run was made, its notes, and what each table and file holds."""

import json
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from itertools import takewhile
from pathlib import Path
from typing import get_args

import pandas as pd
from pydantic import BaseModel

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.record import DataSummary, DimensionSummary, Record, ResultSet
from metaeval.analyses.registry import TABLES
from metaeval.data.dataset import Dataset
from metaeval.data.privacy import with_stand_ins
from metaeval.errors import InputError
from metaeval.files import encodable
from metaeval.findings import Kind as Of
from metaeval.findings import Severity, mark
from metaeval.metrics.base import Metric
from metaeval.study.model import Study
from metaeval.study.results.csv_files import Kind, column_kinds
from metaeval.study.usage import USED, Command
from metaeval.version import __version__
from metaeval.wording.note import Note

# Version 2 added `sentences`.
FORMAT_VERSION = 2
_SLOT = re.compile(r"⟦(\d+)⟧")


class Sentence(BaseModel):
    """A note as it is saved. It can be hidden later, whatever has become of its wording.

    template: its text, with a numbered slot for each string that it quotes.
    quotes: for each slot, the string and the name of its field.
    """

    code: str
    gravity: Severity
    template: str = ""
    quotes: dict[int, tuple[str, str]] = {}

    @classmethod
    def of(cls, note: Note) -> "Sentence":
        slots: dict[tuple[str, str], int] = {}
        template = note.renamed(lambda *quote: f"⟦{slots.setdefault(quote, len(slots))}⟧")
        used = set(map(int, _SLOT.findall(template)))
        quotes = {slot: quote for quote, slot in slots.items() if slot in used}
        is_same = template == note
        return cls(
            code=note.code,
            gravity=note.severity,
            template="" if is_same else str(template),
            quotes=quotes,
        )

    def restored(self, text: str) -> Note:
        marks = {
            f"⟦{at}⟧": mark(name, kind if kind in get_args(Of) else "text")
            for at, (name, kind) in self.quotes.items()
        }
        return Note(
            self.gravity, self.code, _SLOT.sub(lambda slot: marks[slot[0]], self.template) or text
        )


class SavedTable(BaseModel):
    rows: int
    columns: dict[str, Kind]


class Contents(BaseModel):
    """What results.json holds beside the `Record`.

    sentences: by its text, each of `notes` and of the tables' sentences.
    files: the SHA-256 of each file.
    """

    format_version: int = FORMAT_VERSION
    notes: list[str]
    sentences: dict[str, Sentence] = {}
    tables: dict[str, SavedTable]
    files: dict[str, str]

    def restored(self, texts: list[str]) -> list[str]:
        """These sentences, each as a `Note` if it was saved as one."""
        known = self.sentences.keys() & texts
        notes = {text: self.sentences[text].restored(text) for text in known}
        return [notes.get(text, text) for text in texts]

    def with_notes(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        columns = _sentence_columns(name, table)
        cells = {column: self.restored(table[column].tolist()) for column in columns}
        return table.assign(**{c: pd.Series(own, dtype=object) for c, own in cells.items()})


def write_manifest(findings: ResultSet, files: Mapping[str, str], path: Path) -> None:
    contents = Contents(
        notes=list(map(str, findings.notes)),
        sentences={str(note): Sentence.of(note) for note in _notes_in(findings)},
        tables={
            name: SavedTable(rows=len(table), columns=column_kinds(table))
            for name, table in findings.tables.items()
        },
        files=dict(files),
    )
    manifest = {
        "format_version": FORMAT_VERSION,
        **findings.record.model_dump(),
        **contents.model_dump(exclude_defaults=True),
    }
    path.write_bytes(encodable(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode())


def read_manifest(path: Path) -> tuple[Record, Contents]:
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] <= FORMAT_VERSION:
            contents = Contents.model_validate(manifest)
            if all(name.isidentifier() for name in contents.tables):
                return Record.model_validate(manifest), contents
            raise ValueError("a table's name is not one that metaeval gives")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not metaeval's. Restore the file, or run the study again."
        ) from None
    raise InputError(
        f"{path} has format version {manifest['format_version']}, and this metaeval reads up to "
        f"{FORMAT_VERSION}. Upgrade metaeval."
    )


def _notes_in(findings: ResultSet) -> Iterator[Note]:
    sentences = list(findings.notes)
    for name, table in findings.tables.items():
        for column in _sentence_columns(name, table):
            sentences += table[column].tolist()
    return iter(dict.fromkeys(each for each in sentences if isinstance(each, Note)))


def _sentence_columns(name: str, table: pd.DataFrame) -> list[str]:
    columns = TABLES[name].columns.values() if name in TABLES else ()
    return [each.name for each in columns if each.type == "finding" and each.name in table]


_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "statsmodels",
    "seaborn",
    "snowballstemmer",
    "PyStemmer",
)
_MODEL_LIBRARIES = ("torch", "transformers")


def record_of(
    dataset: Dataset,
    study: Study,
    command: Command,
    metrics: Mapping[str, Metric],
    aligned: Sequence[Aligned] = (),
) -> Record:
    uses_model = any("model" in metric.about.needs for metric in metrics.values())
    versions = {"metaeval": __version__, "python": platform.python_version()}
    for library in _LIBRARIES + (_MODEL_LIBRARIES if uses_model else ()):
        try:
            versions[library] = metadata.version(library)
        except metadata.PackageNotFoundError:  # Not every installation has all of them.
            continue
    # Where a run took place and where it wrote do not change what it found.
    options = study.model_copy(update={"metrics": tuple(metrics)}).model_dump(
        mode="json", include=set(USED[command]) - {"out", "jobs", "scheduler", "cache"}
    )
    return Record(
        data=DataSummary.of(dataset),
        dimensions={each.dimension: DimensionSummary.of(each) for each in aligned},
        options=with_stand_ins(options, dataset.reading.stand_ins),
        signatures={label: metric.signature for label, metric in metrics.items()},
        citations={label: metric.about.citation for label, metric in metrics.items()},
        corpus_scored=[label for label, metric in metrics.items() if metric.has_corpus_score],
        input_hashes=with_stand_ins(
            _without_shared_folder(dataset.origin.hashes), dataset.reading.stand_ins
        ),
        versions=versions,
    )


def _without_shared_folder(hashes: Mapping[str, str]) -> dict[str, str]:
    """Results get passed on, and where their input lay on one machine is nobody's business."""
    folders = zip(*(Path(name).parent.parts for name in hashes), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return {Path(*Path(name).parts[shared:]).as_posix(): sha for name, sha in hashes.items()}

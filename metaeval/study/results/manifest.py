"""results.json: how the run was made, its notes, and what each table and file holds."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import BaseModel

from metaeval.analyses.record import Record, ResultSet
from metaeval.analyses.schema import SCHEMAS
from metaeval.errors import InputError
from metaeval.files import encodable
from metaeval.study.results.table_files import Kind, column_kinds
from metaeval.wording.note import Gravity, Note

# Version 2 added `sentences`.
FORMAT_VERSION = 2
_SLOT = re.compile(r"⟦(\d+)⟧")


class Sentence(BaseModel):
    """A note as it is saved. It can be hidden later, whatever has become of its wording.

    template: its text, with a numbered slot for each string that it quotes.
    quotes: for each slot, the string and the name of its field.
    """

    code: str
    gravity: Gravity
    template: str = ""
    quotes: dict[int, tuple[str, str]] = {}

    @classmethod
    def of(cls, note: Note) -> "Sentence":
        if isinstance(note, _SavedNote):
            return note.saved
        slots: dict[tuple[str, str], int] = {}
        template = note.hiding(lambda *quote: f"⟦{slots.setdefault(quote, len(slots))}⟧")
        used = set(map(int, _SLOT.findall(template)))
        quotes = {slot: quote for quote, slot in slots.items() if slot in used}
        is_same = template == note
        return cls(
            code=note.code,
            gravity=note.gravity,
            template="" if is_same else str(template),
            quotes=quotes,
        )


class _SavedNote(Note):
    saved: Sentence

    @classmethod
    def of(cls, text: str, saved: Sentence) -> Self:
        self = cls(text, saved.code, saved.gravity)
        self.saved = saved
        return self

    def hiding(self, substitute: Callable[[str, str], str]) -> Note:
        quotes = {at: (substitute(*quote), quote[1]) for at, quote in self.saved.quotes.items()}
        filled = {f"⟦{slot}⟧": quote[0] for slot, quote in quotes.items()}
        text = _SLOT.sub(lambda slot: filled.get(slot[0], slot[0]), self.saved.template)
        return self.of(text or self, self.saved.model_copy(update={"quotes": quotes}))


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
        notes = {text: _SavedNote.of(text, self.sentences[text]) for text in known}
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
    columns = SCHEMAS[name].columns.values() if name in SCHEMAS else ()
    return [each.name for each in columns if each.type == "sentence" and each.name in table]

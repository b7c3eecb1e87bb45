"""People's emails, worker ids and addresses give way to numbers as soon as the data is read."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from metaeval.data.cells import is_number
from metaeval.data.column_names import find, fold
from metaeval.data.dataset import Dataset
from metaeval.data.options import ReadOptions
from metaeval.data.table import as_text
from metaeval.findings import Finding, Kind, notice
from metaeval.prose import counted

_PERSONAL_COLUMN = re.compile(
    r".*(workerid|turkerid|ipaddress|(mturkid|prolificp?id).*)|ip|(location)?(latitude|longitude)"
    r"|(recipient|rater|annotator|worker|user|participant)(email|(first|last)name)"
    r"|(email|home|postal|street|mailing)?address|phone(number)?"
)
_EMAIL = re.compile(r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_HEX = "[0-9a-f]{1,4}"
# An IPv6 address has eight groups, or `::` for those that it leaves out. A time of day has neither.
_IP = rf"[0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{3}}|(?:{_HEX}:){{7}}{_HEX}|(?:{_HEX}:){{2,6}}(?::{_HEX})+"
# Mechanical Turk's and Prolific's.
_WORKER = r"A(?=[A-Z]*[0-9])[0-9A-Z]{9,20}|(?=[0-9]*[a-f])[0-9a-f]{24}"
_ID = re.compile(rf"(?<![^\W_])(?:{_IP}|{_WORKER})(?![^\W_])")
# More words than `Ann de Vries <ann@example.org>` has beside its email make a text.
_MOST_WORDS = 3
_SAMPLE = 1000


def pseudonymise(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Rename them in every frame and note. `reading.pseudonyms` keeps who is who."""
    columns = {"rater": ["rater"], "system": ["system"], "item": ["item"]}
    for table in dataset.reading.layout.tables:
        for role, names in columns.items():
            names += table.roles.by_role().get(role, ())
    personal = {role for role, names in columns.items() if any(map(_is_personal, names))}

    rated = dataset.ratings, dataset.preferences, dataset.nominal
    raters = {rater for frame in rated for rater in frame["rater"].unique()}
    others: set[str] = set()
    # A filter's values are saved with the options, even where it has dropped all their rows.
    for column, values in [*options.where.items(), *options.exclude.items()]:
        if find(column, columns["rater"]):
            raters |= set(values)
        else:
            others |= {value for value in values if _is_personal(column) or _has_person(value)}
    raters = {r for r in raters if "rater" in personal or _has_person(r)}
    in_roles = {r: dataset.candidates[r].tolist() for r in ("system", "item") if dataset.has(r)}
    known = set(filter(_has_person, raters))
    # Systems and items have ids that look like workers' and addresses, such as version 1.2.0.1.
    by_role = {
        role: set(cells) if role in personal else _emails(cells) | known.intersection(cells)
        for role, cells in in_roles.items()
    }
    by_column = {str(name): _people_in(str(name), cells) for name, cells in dataset.extra.items()}
    others = others.union(*by_role.values(), *by_column.values())
    earlier = dataset.reading.pseudonyms
    pseudonyms = _numbered(others - raters, "person", earlier) | _numbered(raters, "rater", earlier)
    notes = tuple(_without_people(note, pseudonyms, personal) for note in dataset.notes)
    if not pseudonyms:
        return replace(dataset, notes=notes)

    def renamed(frame: pd.DataFrame, people: Mapping[str, set[str]]) -> pd.DataFrame:
        new = {}
        for name in (name for name in people if people[name]):
            names = {who: pseudonyms.get(who, who) for who in people[name]}
            cells = [names.get(_text(cell), cell) for cell in frame[name]]
            new[name] = pd.Series(cells, frame.index, dtype=object)
        return frame.assign(**new)

    count = counted(
        len(pseudonyms), "email, worker id or address", "emails, worker ids and addresses"
    )
    people_renamed = notice(
        "people_renamed",
        f"{count} of people gave way to numbers. `metaeval check` shows which rater has which "
        "number.",
    )
    ratings, votes, labels = (renamed(frame, {"rater": raters}) for frame in rated)
    return replace(
        dataset,
        name=with_pseudonyms(dataset.name, pseudonyms),
        candidates=renamed(dataset.candidates, by_role),
        ratings=ratings,
        preferences=votes,
        nominal=labels,
        extra=renamed(dataset.extra, by_column),
        notes=(*notes, people_renamed),
        reading=replace(dataset.reading, pseudonyms=pseudonyms),
    )


def _is_personal(column: str) -> bool:
    return bool(_PERSONAL_COLUMN.fullmatch(fold(column)))


def _has_person(text: str) -> bool:
    return bool(("@" in text and _EMAIL.search(text)) or _ID.search(text))


def _text(cell: Any) -> str:
    return as_text(cell) if isinstance(cell, str | tuple) else str(cell)


def _is_only(pattern: re.Pattern[str], text: str) -> bool:
    rest, found = pattern.subn("", text)
    return bool(found) and len(re.findall(r"\w+", rest)) <= _MOST_WORDS


def _emails(cells: list[Any]) -> set[str]:
    with suppress(TypeError):  # Not every cell is a text.
        if "@" not in "".join(cells):
            return set()
    texts = set(map(_text, cells))
    return {text for text in texts if "@" in text and _is_only(_EMAIL, text)}


def _people_in(name: str, cells: "pd.Series[Any]") -> set[str]:
    """The values of a column without a role that name people."""
    if _is_personal(name):
        return set(map(_text, cells))
    if pd.api.types.is_numeric_dtype(cells):
        return set()
    values = cells.tolist()
    first = set(map(_text, islice(filter(None, values), _SAMPLE)))
    if 2 * sum(len(text) < 500 and _is_only(_ID, text) for text in first) >= len(first) > 0:
        return set(map(_text, values))
    return _emails(values)


def _numbered(names: set[str], noun: str, earlier: Mapping[str, str]) -> dict[str, str]:
    """They sort as the names do, so that no seeded draw depends on the renaming.

    earlier: those of the data to which this is attached. They stay, and new ones follow them.
    """
    new = sorted(names - {""} - earlier.keys())
    taken = sum(pseudonym.startswith(noun) for pseudonym in earlier.values())
    width = len(str(taken + len(new)))
    numbered = {name: f"{noun} {number:0{width}}" for number, name in enumerate(new, taken + 1)}
    return {name: earlier[name] for name in names & earlier.keys()} | numbered


def _without_people(note: Finding, pseudonyms: Mapping[str, str], personal: set[str]) -> Finding:
    """personal: the roles whose columns name people."""

    def rename(name: str, kind: Kind) -> str:
        # A number may be a worker's id in one note, and an item's in another.
        if is_number(name) and kind not in {"rater", "slice", *personal}:
            return name
        # A note may quote a row that was left out, whose email has no pseudonym.
        return pseudonyms.get(name, "an email" if _emails([name]) else name)

    note = note.renamed(rename)
    return note.reworded(with_pseudonyms(note.marked, pseudonyms))


def with_pseudonyms(value: Any, pseudonyms: Mapping[str, str]) -> Any:
    """A text, or the texts within lists and mappings, without the people who were renamed."""
    if not pseudonyms:
        return value
    if isinstance(value, Mapping):
        return {
            with_pseudonyms(k, pseudonyms): with_pseudonyms(v, pseudonyms) for k, v in value.items()
        }
    if isinstance(value, list):
        return [with_pseudonyms(part, pseudonyms) for part in value]
    if not isinstance(value, str) or value in pseudonyms:
        return pseudonyms.get(value, value)
    # An email or an id may be part of a file's or a column's name.
    for name in sorted(pseudonyms, key=len, reverse=True) if _has_person(value) else ():
        if name in value and _has_person(name):
            value = value.replace(name, pseudonyms[name])
    return value

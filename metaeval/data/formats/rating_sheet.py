"""Rating sheets that metaeval wrote, read back once they are filled in.

Only a sheet's ids, ratings, rater and comments are used. The texts come from its key, so they are
exact whatever a spreadsheet has made of them. A row's id holds the format's version and a token of
its key.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.dataset import Dataset
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.groups import cells_of, constant, map_distinct
from metaeval.data.layout.stacking import file_labels
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.records import records_table
from metaeval.data.sheets.key import (
    COMMENT,
    ID,
    KEY_SUFFIX,
    PASS_OR_FAIL,
    RATER,
    ROW_ID,
    SHOWN,
    SHOWN_FIRST,
    SIDES,
    SKIPPED,
    TIME,
    Key,
    Row,
    check_version,
    common_strata,
    is_key,
    is_page,
    read_key,
)
from metaeval.data.table import Table, as_text, shown, stack
from metaeval.errors import InputError
from metaeval.files import unescape_cell
from metaeval.findings import notice
from metaeval.prose import counted


class _Comment(NamedTuple):
    output: str
    rater: str
    text: str


def _is_sheet(table: Table) -> bool:
    column = column_names.find(ID, table.columns)
    return bool(column) and any(map(ROW_ID.fullmatch, table[column or ID].labels()[:10]))


def _set_key_aside(content: Content, inputs: Inputs) -> list[Table]:
    """A key is read with its sheet."""
    if len(inputs.found) == 1:
        raise InputError(f"{content.name} is the key of a rating sheet. Give the sheet itself.")
    return []


def _refuse_page(content: Content, inputs: Inputs) -> list[Table]:
    raise InputError(
        f"{content.name} is the page to rate in, and holds no ratings. Give the CSV file that each "
        "rater saved from it."
    )


def _read(first: Table, inputs: Inputs) -> list[Table]:
    """The candidates, and the ratings of each copy."""
    sheets, options = list(map(_with_plain_names, inputs.gather(first, _is_sheet))), inputs.options
    tokens = list(map(_token, sheets))
    contents = {
        token: inputs.record(
            find_key(token, sheet.name, sheet.places.files[0].folder, inputs.paths)
        )
        for token, sheet in dict(zip(tokens, sheets, strict=True)).items()
    }
    keys = {token: read_key(content) for token, content in contents.items()}
    _check_forms(list(keys.values()))
    forms = [key.form for key in keys.values()]

    # Sheets that were drawn apart may share an output, which is then known by its first id.
    ids: dict[str, str] = {}
    rows: dict[str, Row] = {}
    parts = []
    for token, key in keys.items():
        new = {n: row for n, row in key.by_id.items() if ids.setdefault(row.fingerprint, n) == n}
        if new:
            records = ({ID: name, **row.output} for name, row in new.items())
            table = records_table(records, contents[token], "the key of a rating sheet")
            parts.append(replace(table, lower_is_better=frozenset(key.lower_is_better)))
        rows |= new
    candidates = stack(parts)

    copies, comments = [], list[_Comment]()
    for sheet, token in zip(_with_raters(sheets, options), tokens, strict=True):
        table = _by_output(_without_texts(sheet, keys[token]), keys[token], ids)
        asked = [
            name for name in table.columns if column_names.find(name, keys[token].form.dimensions)
        ]
        if not column_names.find(COMMENT, asked):
            comments += _comments(table)
        copies.append(table.without({COMMENT, TIME, SHOWN_FIRST} - set(asked)))
    _check_one_file_a_rater(sheets, keys, tokens)

    dimensions = tuple(dict.fromkeys(name for form in forms for name in form.dimensions))
    dimensions = options.rating or (() if options.rater_columns else dimensions)
    rated = [(t, column_names.find(name, t.columns)) for t in copies for name in dimensions]
    if any(name for _, name in rated) and not any(t[c].filled().any() for t, c in rated if c):
        raise InputError(
            f"{sheets[0].name} has no ratings yet. Fill in the column {dimensions[0]!r} and save."
        )
    roles = {role: role for role in ("system", "candidate", "source") if role in candidates.columns}
    if "document" in candidates.columns:  # That name would do for a source too.
        roles.setdefault("source", "")
    if "references" not in candidates.columns:  # A column of strata may be called `label`.
        candidates = candidates.stating(reference=("",))
    # Pass and fail are 1 and 0 as they stand, and the steps of a scale count from 1.
    steps = next((f.steps for f in forms if f.steps and tuple(f.steps) != PASS_OR_FAIL), ())
    inputs.set(
        item=("item",),
        join_on=(ID, *options.join_on),
        rating=dimensions,
        scale=options.scale or tuple(steps),
        **roles,
    )
    inputs.amendments.append(partial(_with_keys, list(keys.values()), rows, comments))
    return [candidates, *copies]


def _with_plain_names(sheet: Table) -> Table:
    sheet = sheet.renamed({name: unescape_cell(name) for name in sheet.columns})
    return sheet.renamed({column_names.require(ID, sheet.columns, sheet.name): ID})


def _token(table: Table) -> str:
    first = next(filter(None, map(ROW_ID.fullmatch, table[ID].labels())))
    check_version(first[1], table.name)
    return first[2]


def find_key(token: str, sheet: str, folder: Path, given: Iterable[str | Path]) -> Content:
    """Among the given files, or else beside the sheet, whatever either has since been called."""
    paths = [*map(Path, given), *sorted(folder.glob(f"*{KEY_SUFFIX}"))]
    # The user's options describe the sheet as someone saved it. The key is as metaeval wrote it.
    for content in (Content.of(path, ReadOptions()) for path in paths if path.is_file()):
        if is_key(content) and f'"{token}"'.encode() in content.head[:300]:
            return content
    raise InputError(
        f"{sheet} is a rating sheet, and its key is not beside it. Put the file ending in "
        f"{KEY_SUFFIX} that was written with it in the same folder, or give it as another input."
    )


def _check_forms(keys: Sequence[Key]) -> None:
    for at, key in enumerate(keys):
        for other in keys[:at]:
            if clash := other.form.clash(key.form):
                raise InputError(
                    f"The sheets of {other.path} and {key.path} cannot be one study: {clash}. Run "
                    "each alone."
                )


def _with_raters(sheets: Sequence[Table], options: ReadOptions) -> Sequence[Table]:
    """Beside files that name their rater, as a page's do, any other is called after itself."""
    if options.rater or options.each_file or not any(RATER in sheet.columns for sheet in sheets):
        return sheets
    return [
        sheet.with_columns(**{RATER: sheet.columns.get(RATER, constant(label, len(sheet)))})
        for sheet, label in zip(sheets, file_labels([sheet.name for sheet in sheets]), strict=True)
    ]


def _check_one_file_a_rater(
    sheets: Sequence[Table], keys: dict[str, Key], tokens: Sequence[str]
) -> None:
    """A rater who saves twice has two files, and would agree with themselves."""
    seen: dict[tuple[str, str], Table] = {}
    for sheet, token in zip(sheets, tokens, strict=True):
        columns = filter(sheet.columns.__contains__, keys[token].form.dimensions)
        is_rated = np.logical_or.reduce(
            [np.zeros(len(sheet), bool), *(sheet[c].filled() for c in columns)]
        )
        for row in np.flatnonzero(is_rated) if RATER in sheet.columns else ():
            rater = sheet.columns[RATER][row]
            first = seen.setdefault((word(rater), sheet.columns[ID][row]), sheet)
            if rater and first is not sheet:
                raise InputError(
                    f"{first.name} and {sheet.name} both hold ratings by {shown(rater)} of the "
                    "same outputs. Give only the latest file, or load both into the page and save "
                    f"again. If they are two people, change one's name in the column {RATER!r}."
                )


def _without_texts(table: Table, key: Key) -> Table:
    """Once they have shown that ids and rows still belong together."""
    name, rows = (SIDES[0], key.rows[::2]) if key.form.pairs else ("candidate", key.rows)
    if column := column_names.find(name, table.columns):
        written = {row.sheet_id: _letters(row.output["candidate"]) for row in rows}
        texts = map(_letters, table.columns[column])
        changed = [
            (row, text)
            for row, (id_, text) in enumerate(zip(table[ID].labels(), texts, strict=True))
            if text != written.get(id_, text)
        ]
        others = set(written.values())
        moved = [row for row, text in changed if text in others and re.search("[a-z]", text)]
        if len(moved) > 1:
            raise InputError(
                f"{table.places.name(moved[0])}: the candidate belongs to another {ID}, as when "
                "some columns are sorted without the others. Undo that, and sort whole rows."
            )
        if changed:
            edited = (
                f"{table.name}: the text of {counted(len(changed), 'candidate')} was changed, "
                f"first in row {table.places.numbers[changed[0][0]]}. The originals are scored."
            )
            table = table.noting(notice("sheet_texts_changed", edited))
    texts_shown = set(map(column_names.fold, (*SHOWN, *SIDES)))
    kept = {
        name: map_distinct(lambda cell: unescape_cell(cell) if isinstance(cell, str) else cell, own)
        for name, own in table.columns.items()
        if column_names.fold(name) not in texts_shown
    }
    return replace(table, columns=kept)


def _letters(cell: Any) -> str:
    return column_names.fold(as_text(cell))


def _by_output(table: Table, key: Key, ids: dict[str, str]) -> Table:
    """With a row for each output, and so two for a pair. ids: each output's, by fingerprint."""
    outputs: dict[str, list[str]] = {}
    for row in key.rows:
        outputs.setdefault(row.sheet_id, []).append(ids[row.fingerprint])
    labels = table[ID].labels()
    if (
        at := next((at for at, label in enumerate(labels) if label not in outputs), None)
    ) is not None:
        raise InputError(
            f"{table[ID].place(at)}: {shown(labels[at])} is not an id of this sheet. Restore the "
            "id, or delete the row."
        )
    own = {ID: cells_of(name for label in labels for name in outputs[label])}
    if not key.form.pairs:
        return replace(table, columns={**table.columns, **own})
    votes = {
        name: np.where(table[name].labels() == SKIPPED, "", table.columns[name])
        for name in filter(table.columns.__contains__, key.form.dimensions)
    }
    pairs = table.with_columns(**votes).take(np.arange(len(table)).repeat(2)).with_columns(**own)
    return replace(pairs, shared_by_pairs=frozenset(table.columns.keys() - {ID}))


def _comments(table: Table) -> Iterable[_Comment]:
    if COMMENT not in table.columns:
        return
    ids, texts = table[ID].labels(), table[COMMENT].labels()
    raters, firsts = (
        table[name].labels() if name in table.columns else constant("", len(table))
        for name in (RATER, SHOWN_FIRST)
    )
    for row in np.flatnonzero(texts != ""):
        # A comment on a pair speaks of the sides as its rater saw them.
        side = "AB"[(row + (firsts[row] == "B")) % 2]
        text = f"{texts[row]} (This one was {side}.)" if table.is_paired else texts[row]
        yield _Comment(ids[row], raters[row], text)


def _with_keys(
    keys: Sequence[Key], rows: dict[str, Row], comments: Sequence[_Comment], dataset: Dataset
) -> Dataset:
    """Add what no table can say: the scale's range and direction, the strata and the comments."""
    ids = dataset.extra.get(ID, pd.Series([""] * len(dataset))).tolist()
    if not rows.keys() >= set(ids):
        raise InputError(
            f"{dataset.name}: a rating sheet can be joined to the outputs only if it is a CSV file "
            "or a workbook. Save it as one."
        )
    candidates, forms = dataset.candidates, [key.form for key in keys]
    if found := common_strata(keys):
        strata, stratum_of = found
        drawn = Counter(stratum_of[row.fingerprint] for row in rows.values())
        if absent := strata.sizes.keys() - drawn.keys():
            raise InputError(
                f"These sheets have no output of the stratum {min(absent)!r}, so they do not stand "
                "for all the outputs. Give the sheets of the earlier rounds too."
            )
        names = [stratum_of[rows[name].fingerprint] for name in ids]
        # What a filter keeps of the drawn outputs stands for that share of their stratum.
        sizes = {
            name: strata.sizes[name] * kept / drawn[name] for name, kept in Counter(names).items()
        }
        candidates = candidates.assign(stratum=names, stratum_size=[sizes[name] for name in names])
    elif len({key.population.digest for key in keys if key.population}) > 1:
        text = "The sheets were drawn from different outputs. Each rated output counts once."
        dataset = dataset.noting(notice("sheets_of_other_outputs", text))

    raters = {rater for frame in (dataset.ratings, dataset.preferences) for rater in frame["rater"]}
    said: dict[str, list[str]] = {}
    for output, rater, text in comments:
        rater = dataset.reading.pseudonyms.get(rater, rater)
        if not rater or rater in raters:  # A filter may have left them out.
            said.setdefault(output, []).append(f"{rater}: {text}" if rater else text)
    if said:
        candidates = candidates.assign(comments=["\n".join(said.get(name, ())) for name in ids])

    low = {name for form in forms for name in form.lower_is_better} & set(dataset.dimensions)
    high = {name for form in forms for name in form.higher_is_better} - dataset.lower_is_better
    ends = next((form.rating_range for form in forms if form.rating_range), None)
    return replace(
        dataset,
        candidates=candidates,
        lower_is_better=dataset.lower_is_better | low,
        higher_is_better=dataset.higher_is_better | high,
        defaults={**dataset.defaults, "rating_range": ends} if ends else dataset.defaults,
        reading=replace(dataset.reading, keys=tuple(keys)),
    )


KEY = Format(Content, is_key, _set_key_aside)
PAGE = Format(Content, is_page, _refuse_page)
SHEET = Format(Table, _is_sheet, _read)

"""`metaeval export`: each output with its texts and an id, to be scored elsewhere."""

import csv
import json
from pathlib import Path
from typing import IO

from metaeval.data.dataset import Dataset
from metaeval.data.layout.attach import DOCUMENT_ID, OUTPUT_ID, output_ids
from metaeval.errors import InputError
from metaeval.files import is_formula, replacing
from metaeval.prose import quoted
from metaeval.scoring.batches import no_text

_ROLES = "item", "document", "system", "source", "image", "candidate", "references"


def export_rows(dataset: Dataset, out: Path) -> None:
    if not dataset.has("candidate"):
        raise no_text(dataset)
    if out.suffix.lower() not in (".csv", ".jsonl"):
        raise InputError(f"{out} must be a .csv or a .jsonl file. Give --out another name.")
    as_json = out.suffix.lower() == ".jsonl"
    earlier = [name for name in _exported(dataset) if name != DOCUMENT_ID]
    if out.exists() and [name for name in _columns(out, as_json) if name != DOCUMENT_ID] != earlier:
        raise InputError(
            f"{out} exists, and holds more than an export: your scores, perhaps. Move it, or "
            "choose another file with --out."
        )
    if not as_json:
        _refuse_formulas(dataset, out)
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        _write(dataset, file, as_json)


def _refuse_formulas(dataset: Dataset, out: Path) -> None:
    """An apostrophe would make such a text safe, but would then be scored with it."""
    for role in filter(dataset.has, _ROLES):
        for position, cell in enumerate(dataset.candidates[role].tolist()):
            if isinstance(cell, str) and is_formula(cell):
                raise InputError(
                    f"{dataset.name}, row {dataset.row_numbers([position])[0]}: a spreadsheet "
                    f"would run the {role} {quoted(cell)} as a formula. Write JSON Lines instead: "
                    f"--out {out.with_suffix('.jsonl')}"
                )


def _write(dataset: Dataset, file: IO[str], as_json: bool) -> None:
    names = _exported(dataset)
    columns = (dataset.candidates[role] for role in filter(dataset.has, _ROLES))
    rows = zip(output_ids(dataset), *columns, strict=True)
    if as_json:
        file.writelines(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
        return
    writer = csv.writer(file)
    writer.writerow(names)
    for row in rows:
        writer.writerow(
            json.dumps(c, ensure_ascii=False) if isinstance(c, tuple) else c for c in row
        )


def _exported(dataset: Dataset) -> list[str]:
    roles = filter(dataset.has, _ROLES)
    return [OUTPUT_ID, *(DOCUMENT_ID if role == "document" else role for role in roles)]


def _columns(path: Path, as_json: bool) -> list[str]:
    try:
        with path.open(encoding="utf-8") as file:
            line = file.readline()
        return list(json.loads(line)) if as_json else line.rstrip().split(",")
    except (OSError, ValueError, TypeError):
        return []

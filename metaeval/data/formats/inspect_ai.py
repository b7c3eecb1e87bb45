"""Inspect's logs: one JSON document, or an `.eval` archive with a file for each sample."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.read import archives
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import warning

# Correct, partly correct, incorrect, and no answer.
_GRADES = {"C": "1", "P": "0.5", "I": "0", "N": "0"}
_HEADERS = ("header.json", "_journal/start.json")  # A run that was cut short has only the second.
_VERSIONS = ("1", "2")


def _is_json(content: Content) -> bool:
    log = document_of(content)
    run = log.get("eval") if isinstance(log, dict) else None
    return isinstance(run, dict) and run.keys() >= {"task", "model"}


def _read_json(content: Content, _: Inputs) -> list[Table]:
    log = document_of(content)
    samples = log.get("samples")
    return [_table(content, log, samples if isinstance(samples, list) else [])]


def _is_archive(content: Content) -> bool:
    names = archives.zip_names(content)
    return _HEADERS[1] in names or (_HEADERS[0] in names and content.suffix == ".eval")


def _read_archive(content: Content, _: Inputs) -> list[Table]:
    names = archives.zip_names(content)
    header = next(name for name in _HEADERS if name in names)
    samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    # They were written as they finished.
    samples.sort(key=lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name))
    documents = map(document_of, archives.zip_members(content, [header, *samples]))
    log = next(documents)
    if not isinstance(log, dict) or not isinstance(log.get("eval"), dict):
        raise InputError(f"{content.name} has a damaged header. Fetch the log again.")
    return [_table(content, log, documents)]


def _table(content: Content, log: Record, samples: Iterable[Any]) -> Table:
    left_out: Counter[str] = Counter()

    def rows_of(sample: Record) -> list[Record]:
        def text(message: Any) -> str:
            found = common.text_of(message)
            key = found.removeprefix("attachment://")
            return found if key == found else common.text_of(sample["attachments"][key])

        if sample.get("error"):
            left_out["failed"] += 1
            return []
        asked, choices = sample["input"], sample["output"].get("choices")
        turns = [turn["content"] for turn in asked] if isinstance(asked, list) else [asked]
        row = {
            "item": sample["id"],
            "system": log["eval"]["model"],
            "epoch": sample["epoch"],
            "source": "\n".join(map(text, turns)),
            "candidate": text(choices[0]["message"]["content"]) if choices else "",
            "reference": sample["target"],
        }
        for name, score in (sample.get("scores") or {}).items():
            row[f"{name} score" if name in row else name] = _number(score["value"])
        return [row | common.scalars(sample.get("metadata"), "metadata")]

    table = common.convert(content, "an Inspect log", rows_of, samples)
    table = common.noting_left_out(table, left_out, "sample")
    if not len(table):
        raise InputError(f"{content.name} is an Inspect log without samples. Log them, and rerun.")
    if str(log.get("version")) not in _VERSIONS:
        table = table.noting(common.unknown_version(table.name, log.get("version"), "2"))
    if log.get("status") != "success":
        cut = f"{table.name} is the log of a run that did not finish, so samples may be missing."
        table = table.noting(warning("run_unfinished", cut))
    return table.stating(item=("item",), system="system", rating=("",))


def _number(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _number(part) for name, part in value.items()}
    return _GRADES.get(value, value) if isinstance(value, str) else value


JSON = Format(Content, _is_json, _read_json)
ARCHIVE = Format(Content, _is_archive, _read_archive, is_binary=True)

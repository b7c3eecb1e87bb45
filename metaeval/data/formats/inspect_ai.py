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
_BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_ATTACHMENT = re.compile("^(attachment|tc)://")
_HEADERS = ("header.json", "_journal/start.json")  # A run that was cut short has only the second.
_VERSIONS = ("1", "2")


def _is_json(content: Content) -> bool:
    log = None if content.is_zip else document_of(content)
    run = log.get("eval") if isinstance(log, dict) else None
    return isinstance(run, dict) and run.keys() >= {"task", "model"}


def _is_archive(content: Content) -> bool:
    names = archives.zip_names(content)
    return _HEADERS[1] in names or (_HEADERS[0] in names and content.suffix == ".eval")


def _read(first: Content, inputs: Inputs) -> list[Table]:
    files = inputs.gather(first, lambda one: _is_archive(one) or _is_json(one))
    logs = [(content, *_open(content)) for content in files]
    # Every task numbers its samples from 1.
    several = len({str(header["eval"].get("task")) for _, header, _ in logs}) > 1
    return [_table(*log, several_tasks=several) for log in logs]


def _open(content: Content) -> tuple[Record, Iterable[Any]]:
    """The header and the samples."""
    if content.is_zip:
        names = archives.zip_names(content)
        header = next(name for name in _HEADERS if name in names)
        members = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
        # They were written as they finished.
        members.sort(key=lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name))
        documents = map(document_of, archives.zip_members(content, [header, *members]))
        log = next(documents)
        samples: Iterable[Any] = documents
    else:
        log = document_of(content)
        samples = log["samples"] if isinstance(log.get("samples"), list) else []
    if not isinstance(log, dict) or not isinstance(log.get("eval"), dict):
        raise InputError(f"{content.name} has a damaged header. Fetch the log again.")
    if log.get("version", "2") not in _VERSIONS:
        raise InputError(
            f"{content.name} is an Inspect log of version {log['version']!r}, and metaeval reads "
            "versions 1 and 2. Upgrade metaeval, or save its outputs and scores as a table."
        )
    return log, samples


def _table(content: Content, log: Record, samples: Iterable[Any], *, several_tasks: bool) -> Table:
    left_out: Counter[str] = Counter()
    task = log["eval"].get("task")

    def rows_of(sample: Record) -> list[Record]:
        def attached(text: str) -> Any:
            key = _ATTACHMENT.sub("", text)
            return text if key == text else (sample.get("attachments") or {}).get(key, text)

        def text(message: Any) -> str:
            return common.text_of(message, attached)

        if sample.get("error") or sample.get("invalidation"):
            left_out["failed" if sample.get("error") else "invalidated"] += 1
            return []
        asked, output, target = sample["input"], sample["output"], sample["target"]
        turns = [turn["content"] for turn in asked] if isinstance(asked, list) else [asked]
        # An agent puts what it submitted in `completion`, which older logs do not have.
        said = (choice["message"]["content"] for choice in output.get("choices") or ())
        row = {
            "item": f"{task}/{sample['id']}" if several_tasks else sample["id"],
            "system": log["eval"]["model"],
            "epoch": sample["epoch"],
            "source": "\n".join(map(text, turns)),
            "candidate": text(output.get("completion") or next(said, "")),
            "reference": common.as_references(target),
            **({"task": task} if several_tasks else {}),
        }
        for name, score in (sample.get("scores") or {}).items():
            row[f"{name} score" if name in row else name] = _number(score["value"])
        return [row | common.scalars(sample.get("metadata"), "metadata")]

    table = common.convert(content, "an Inspect log", rows_of, samples)
    table = common.noting_left_out(table, left_out, "sample")
    if not len(table):
        raise InputError(f"{content.name} is an Inspect log without samples. Log them, and rerun.")
    if log.get("status") != "success":
        cut = f"{table.name} is the log of a run that did not finish, so samples may be missing."
        table = table.noting(warning("run_unfinished", cut))
    return table.stating(item=("item",), system="system", rating=("",))


def _number(value: Any) -> Any:
    """As Inspect's `value_to_float`, but a value that it cannot read is not turned into 0."""
    if isinstance(value, list):  # Its parts are different scores, and not repeated runs.
        value = {str(position): part for position, part in enumerate(value, 1)}
    if isinstance(value, dict):
        return {name: _number(part) for name, part in value.items()}
    return _GRADES.get(value) or _BOOLEANS.get(str(value).lower(), value)


JSON = Format(Content, _is_json, _read)
ARCHIVE = Format(Content, _is_archive, _read, is_binary=True)

"""The samples that lm-evaluation-harness and lmms-eval log: a line for each document and filter.

The model's name is in the file of results that bears the same time in its name.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from metaeval.data import column_names
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.groups import cells_of
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import mark, mark_each, notice
from metaeval.prose import some

_NO_SCORES = re.compile(r"doc_id|doc|target|arguments|input.*|.*resps|filter|metrics|.*_hash")
_TASK = re.compile(r"samples_(.+?)(_[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.-]+)?\.jsonl?")
_RESULTS = re.compile(r"results_(.+)\.json|(.+)_results\.json")


def _is_samples(content: Content) -> bool:
    return common.first_record(content).keys() >= {"doc_id", "filtered_resps"}


def _is_results(content: Content) -> bool:
    document = document_of(content)
    return isinstance(document, dict) and document.keys() >= {"results", "configs", "n-shot"}


def _detect(content: Content) -> bool:
    return _is_samples(content) or _is_results(content)


def _read(first: Content, inputs: Inputs) -> list[Table]:
    files = inputs.gather(first, _detect)
    samples, results = (list(filter(test, files)) for test in (_is_samples, _is_results))
    if not samples:
        raise InputError(
            f"{first.name} holds only a run's totals. Give its file of samples, which the harness "
            "writes under --log_samples."
        )
    tasks = [(found := _TASK.search(one.path.name)) and found[1] for one in samples]
    # Every task numbers its documents from 0.
    named = tasks if len(set(tasks)) > 1 else [None] * len(tasks)
    return [
        _table(content, _results_of(content, results, inputs), task, inputs)
        for content, task in zip(samples, named, strict=True)
    ]


def _results_of(samples: Content, given: list[Content], inputs: Inputs) -> Record:
    def belongs(path: Path) -> bool:
        found = _RESULTS.fullmatch(path.name)
        return bool(found and (found[1] or found[2]) in samples.path.name)

    beside = filter(belongs, sorted(samples.path.parent.glob("*results*.json")))
    # Runs that started in the same second differ only in their folders.
    named = [one for one in given if belongs(one.path)]
    near = [one for one in named if one.path.parent == samples.path.parent]
    files = near or list(map(inputs.open, beside)) or named
    return next((document_of(one) for one in files if _is_results(one)), {})


def _table(content: Content, results: Record, task: str | None, inputs: Inputs) -> Table:
    def rows_of(sample: Record) -> list[Record]:
        row = {"item": f"{task}/{sample['doc_id']}" if task else sample["doc_id"]}
        known = {
            "system": results.get("model_name") or None,
            "source": _text(sample.get("input")) or _prompt(sample.get("arguments")),
            "candidate": _text(sample["filtered_resps"]),
            "reference": sample.get("target"),
            "unfiltered": _text(sample.get("resps")),
            "task": task,
            "filter": sample.get("filter"),
        }
        row |= {name: value for name, value in known.items() if value is not None}
        scores = {
            name: value
            for name, value in sample.items()
            if not _NO_SCORES.fullmatch(name) and not isinstance(value, list)
        }
        return [scores | common.scalars(sample.get("doc"), "doc") | row]

    table = common.convert(content, "samples of lm-evaluation-harness", rows_of)
    table = _one_filter(table, inputs).stating(item=("item",), rating=("",))
    if "candidate" not in table.columns:
        textless = (
            f"{content.name} holds no single generated text a sample, so only its scores were read."
        )
        table = table.stating(candidate="").noting(notice("no_generated_text", textless))
    version = results.get("lm_eval_version")
    if version and not str(version).startswith("0.4."):
        table = table.noting(common.unknown_version(content.name, version, "0.4"))
    return table


def _text(value: Any) -> str | None:
    """The one text within lists. None where there are several, such as likelihoods."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, str) else None


def _prompt(arguments: Any) -> str | None:
    """The first argument of the first request, in nested lists or objects."""
    while arguments and isinstance(arguments, dict | list):
        arguments = arguments[min(arguments) if isinstance(arguments, dict) else 0]
    return _text(arguments)


def _one_filter(table: Table, inputs: Inputs) -> Table:
    """A filter extracts an answer from the same reply, so a second one would count it twice."""
    filters = table["filter"].labels() if "filter" in table.columns else cells_of([])
    names = list(dict.fromkeys(filters))
    if len(names) < 2 or column_names.find("filter", {**inputs.options.where}):
        return table
    excluded = inputs.options.exclude.get("filter", ())
    chosen = next((name for name in names if name not in excluded), names[0])
    table = table.take(np.flatnonzero(np.isin(filters, [chosen, *excluded])))
    choice = (
        f"{table.name} has each answer under the filters {some(mark_each(names, 'label'))}, of "
        f"which {mark(chosen, 'label')} was read. Choose another with --where filter=NAME."
    )
    return table.noting(notice("filter_chosen", choice))


def _samples_in(folder: Path) -> list[Path]:
    return sorted(path for depth in ("", "*/") for path in folder.glob(f"{depth}*samples_*.jsonl"))


FORMAT = Format(Content, _detect, _read)
FOLDER = Format(
    Path,
    lambda folder: bool(_samples_in(folder)),
    lambda folder, inputs: list(map(inputs.open, _samples_in(folder))),
)

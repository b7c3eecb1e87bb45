"""The samples that lm-evaluation-harness and lmms-eval log: a line for each document and filter.

The model's name and the tasks' settings are in the file of results that bears the same time.
"""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import parse_list
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import Record
from metaeval.data.groups import cells_of, constant
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of
from metaeval.data.table import Table, stack
from metaeval.errors import InputError
from metaeval.findings import mark, mark_each, mark_quoted, notice
from metaeval.prose import counted, some

_NO_SCORES = re.compile(r"doc_id|doc|target|arguments|input.*|.*resps|filter|metrics|.*_hash")
_TIME = "[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.-]+"
_TASK = re.compile(rf"samples_(.+?)(_{_TIME})?\.jsonl?")
_RESULTS = re.compile(rf"(?:results_(.+)|(.+)_results|.+_({_TIME}))\.json")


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
    tasks = [found[1] if (found := _TASK.search(one.path.name)) else "" for one in samples]
    # Every task numbers its documents from 0.
    several = len(set(tasks)) > 1
    if several and inputs.options.document is None:
        inputs.set(document="")  # Or an equal `doc.id` would group those of different tasks.
    tables = [
        _table(content, _results_of(content, results, inputs), task, inputs, several_tasks=several)
        for content, task in zip(samples, tasks, strict=True)
    ]
    if any("candidate" in table.columns for table in tables):
        tables = list(map(_beside_texts, tables))
    # A run's files have one name, but for the task.
    runs: dict[tuple[Path, str], list[Table]] = {}
    for content, task, table in zip(samples, tasks, tables, strict=True):
        run = content.path.parent, content.path.name.replace(f"samples_{task}", "")
        runs.setdefault(run, []).append(table)
    return [_stated(stack(run)) for run in runs.values()]


def _beside_texts(table: Table) -> Table:
    """Rows without an output lose their target, or a metric would give them 0."""
    if "candidate" in table.columns:
        return table
    return table.with_columns(
        candidate=constant("", len(table)), reference=constant("", len(table))
    )


def _stated(table: Table) -> Table:
    table = table.stating(item=("item",), rating=("",))
    return table if "candidate" in table.columns else table.stating(candidate="")


def _results_of(samples: Content, given: list[Content], inputs: Inputs) -> Record:
    def belongs(path: Path) -> bool:
        found = _RESULTS.fullmatch(path.name)
        is_own = found and next(filter(None, found.groups())) in samples.path.name
        return bool(is_own) and not _TASK.match(path.name)

    beside = filter(belongs, sorted(samples.path.parent.glob("*.json")))
    # Runs that started in the same second differ only in their folders.
    named = [one for one in given if belongs(one.path)]
    near = [one for one in named if one.path.parent == samples.path.parent]
    files = near or list(map(inputs.open, beside)) or named
    return next((document_of(one) for one in files if _is_results(one)), {})


def _table(
    content: Content, results: Record, task: str, inputs: Inputs, *, several_tasks: bool
) -> Table:
    config = _object(_object(results.get("configs")).get(task))
    filters = [one.get("name") for one in _objects(config.get("filter_list"))]
    filters = filters or (["none"] if config else [])
    seen: Counter[str] = Counter()

    def rows_of(sample: Record) -> list[Record]:
        # lmms-eval goes through the documents once for each filter, and does not name it.
        seen[doc := sample["doc_id"]] += 1
        nth = filters[seen[doc] - 1] if seen[doc] <= len(filters) else str(seen[doc])
        is_generated = _is_generated(sample, config)
        answer = _text(sample["filtered_resps"]) if is_generated else None
        known = {
            "item": f"{task}/{doc}" if several_tasks else doc,
            "system": results.get("model_name") or None,
            "source": _text(sample.get("input")) or _prompt(sample.get("arguments")),
            "candidate": answer,
            "reference": _references(sample, config),
            "unfiltered": _text(sample.get("resps", answer)) if is_generated else None,
            "task": task if several_tasks else None,
            "filter": sample.get("filter", nth),
        }
        scores = {
            # A sample's `perplexity` is the log-likelihood that goes into it, so high is good.
            "loglikelihood" if name == "perplexity" and not is_generated else name: value
            for name, value in sample.items()
            if not _NO_SCORES.fullmatch(name) and not isinstance(value, list)
        }
        row = {name: value for name, value in known.items() if value is not None}
        return [scores | common.scalars(sample.get("doc"), "doc") | row]

    table = common.convert(content, "samples of lm-evaluation-harness", rows_of)
    table = _without_placeholder(_one_filter(table, inputs), config)
    if "candidate" not in table.columns:
        textless = (
            f"{content.name} holds no single generated text a sample, so only the scores of its "
            f"{counted(len(table), 'sample')} were read."
        )
        table = table.noting(notice("no_generated_text", textless))
    # Under another aggregation, the direction is that of the total and not of a sample's value.
    means = [one for one in _objects(config.get("metric_list")) if one.get("aggregation") == "mean"]
    lower = {str(one.get("metric")) for one in means if one.get("higher_is_better") is False}
    return replace(table, lower_is_better=frozenset(lower & table.columns.keys()))


def _object(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Record]:
    return list(map(_object, value)) if isinstance(value, list) else []


def _is_generated(sample: Record, config: Record) -> bool:
    """Whether the model wrote a text. A request for a text's likelihood has that text alone."""
    if "output_type" in config:
        return str(config["output_type"]).startswith("generate")
    request = _first(sample.get("arguments"))
    if isinstance(request, dict | list) and len(request) == 1:
        return False
    return _text(sample["filtered_resps"]) is not None


def _references(sample: Record, config: Record) -> Any:
    """The log has Python's `str` of the target, which may be a list or the number of a choice."""
    target, choices = sample.get("target"), config.get("doc_to_choice")
    if not isinstance(target, str):
        return target
    if choices and target.isdecimal():
        if isinstance(choices, str):  # A field's name, or a template that only the harness knows.
            choices = _object(sample.get("doc")).get(choices.strip("{ }"))
        listed = choices if isinstance(choices, list) else []
        return listed[int(target) : int(target) + 1] or None
    texts = parse_list(target) if target.startswith(("['", '["')) else None
    return common.as_references(target) if texts is None else list(texts)


def _without_placeholder(table: Table, config: Record) -> Table:
    """Where the documents lack the field that a task names as its target, the name is logged."""
    field = config.get("doc_to_target", "answer")
    if "reference" not in table.columns or any(c != (field,) for c in table.columns["reference"]):
        return table
    columns = {name: cells for name, cells in table.columns.items() if name != "reference"}
    placeholder = (
        f"{table.name} has no references: every target is only the name of a field, "
        f"{mark_quoted(field)}. To score against references, join a table of them on `item`."
    )
    return replace(table, columns=columns).noting(notice("placeholder_targets", placeholder))


def _text(value: Any) -> str | None:
    """The one text within lists. None where there are several."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, str) else None


def _first(values: Any) -> Any:
    """Of a list, or of an object with keys such as `arg_0` and `arg_1`."""
    if not values or not isinstance(values, dict | list):
        return None
    return values[min(values)] if isinstance(values, dict) else values[0]


def _prompt(arguments: Any) -> str | None:
    """The first argument of the first request."""
    while isinstance(arguments, dict | list):
        arguments = _first(arguments)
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

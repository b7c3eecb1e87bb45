"""Brings the results.json of an earlier release up to today's format, a version at a time.

Nothing else knows of earlier formats. Tables need no migration: they gain today's columns when
they are opened.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from metaeval.data.column_names import find
from metaeval.errors import InputError
from metaeval.findings import Kind, Severity, mark
from metaeval.metrics.specs.parsing import as_metric, built_in_metrics
from metaeval.prose import quoted
from metaeval.study.results.csv_files import read_table
from metaeval.study.results.folder import MANIFEST

Json = dict[str, Any]

_SLOT = re.compile(r"⟦(\d+)⟧")
# A slot held the whole string, which the sentence may have cut to one of these lengths.
_LENGTHS_SHOWN = (120, 60, 40)
# Format 2 named the parameter that a string was passed in. Any other held text of no one kind.
_KINDS_OF_FIELDS: dict[str, Kind] = {
    "system": "system",
    "systems": "system",
    "better": "system",
    "worse": "system",
    "dimension": "dimension",
    "dimensions": "dimension",
    "label": "label",
    "labels": "label",
    "slice": "slice",
    "items": "item",
    "study": "study",
}
# Up to format 2 these were no options, and so are in no signature.
_EARLIER_DEFAULTS = {
    "bleu": "effective_order=rows",
    **dict.fromkeys(("exact_match", "token_f1", "relaxed_accuracy"), "punctuation=all"),
    **dict.fromkeys(
        ("accuracy", "error_rate", "precision", "recall", "fbeta", "mcc", "cross_entropy", "kl"),
        "ignore_case=false",
    ),
}
# One of those without a variant: alone, as a part of a composite, or among a suite's signatures.
_BARE_CALL = re.compile(
    rf"(?<![^\[, ])({'|'.join(_EARLIER_DEFAULTS)})(?:(\()(?![^()]*variant=(?!none))|(?![^\], ]))"
)


def _from_format_1(manifest: Json, folder: Path) -> Json:
    """Its sentences were plain strings. Those in tables put each name in curly quotes.

    Its notes may quote any cell in any way, so they get no entry, and `hide_text` withholds them.
    """
    tables = [_table(manifest, folder, name) for name in manifest["tables"]]

    def cells(column: str) -> dict[str, None]:
        return dict.fromkeys(c for table in tables if column in table for c in table[column] if c)

    fields = {name: field for field in ("slice", "system") for name in cells(field)}
    # A name may itself hold a curly quote.
    names = [*map(re.escape, sorted(fields, key=len, reverse=True)), ".*?"]
    in_quotes = re.compile(f"(?<=“)({'|'.join(names)})(?=”)", re.DOTALL)

    def sentence(text: str) -> Json:
        parts = in_quotes.split(text)
        quotes = {str(at): (name, fields.get(name, "")) for at, name in enumerate(parts[1::2])}
        parts[1::2] = [f"⟦{slot}⟧" for slot in quotes]
        template = "".join(parts)
        return {"code": "unknown", "gravity": 1, "template": template, "quotes": quotes}

    systems = manifest["data"]["systems"]
    return manifest | {
        "sentences": {text: sentence(text) for text in cells("note") | cells("text")},
        "dimensions": {
            name: {"systems": systems} | own for name, own in manifest["dimensions"].items()
        },
    }


def _from_format_2(manifest: Json, folder: Path) -> Json:
    """A sentence was a template with slots, and only a correlation study gave directions."""
    findings = {
        text: {"code": each["code"], "severity": each["gravity"], "marked": _marked(text, each)}
        for text, each in manifest.get("sentences", {}).items()
    }
    manifest = manifest | {"findings": findings, "is_hidden": _is_hidden(manifest, folder)}
    manifest["signatures"] = {
        label: _with_earlier_defaults(each) for label, each in manifest["signatures"].items()
    }
    if manifest.get("lower_is_better") is None:
        return _with_directions(manifest, folder)
    return manifest


MIGRATIONS = {1: _from_format_1, 2: _from_format_2}


def _with_earlier_defaults(signature: str) -> str:
    """The signature that gives the same scores today."""

    def with_option(call: re.Match[str]) -> str:
        return f"{call[1]}({_EARLIER_DEFAULTS[call[1]]}{',' if call[2] else ')'}"

    return _BARE_CALL.sub(with_option, signature)


def _is_hidden(manifest: Json, folder: Path) -> bool:
    """A folder that was hidden in place has the option, and yet its tables have all their text."""
    if not manifest["options"].get("hide_text"):
        return False
    patterns = {"item": r"item \d+|", "candidate": ""}
    for own in manifest.get("studies", {}).values():
        if not _is_hidden(json.loads((folder / own / MANIFEST).read_bytes()), folder / own):
            return False
    return all(
        _table(manifest, folder, name)[column].str.fullmatch(patterns[column]).all()
        for name, saved in manifest["tables"].items()
        for column in patterns.keys() & saved["columns"].keys()
        if saved["rows"]
    )


def _marked(text: str, sentence: Json) -> str:
    if not sentence["code"]:  # It was reworded after it was made, and lost its slots.
        return mark(text, "text")

    def marked_slot(slot: re.Match[str]) -> str:
        name, field = sentence["quotes"][slot[1]]
        forms = (quoted(name, most)[1:-1] for most in _LENGTHS_SHOWN)
        shown = next((form for form in forms if form in text), name)
        return mark(name, _KINDS_OF_FIELDS.get(field, "text"), shown)

    return _SLOT.sub(marked_slot, sentence.get("template", "")) or text


def _with_directions(manifest: Json, folder: Path) -> Json:
    """A plug-in is never asked for its direction, since opening a folder must not run code.

    If the tables do not show it either, its signature moves to a note. Its scores are then not
    reused by a later run, which could only guess their sign.
    """
    if "scores" not in manifest["tables"]:
        return manifest | {"lower_is_better": []}
    signatures, flipped = dict(manifest["signatures"]), manifest["data"].get("lower_is_better", ())
    is_lower = _directions_of_ranks(manifest, folder)
    for label in manifest["tables"]["scores"]["columns"]:
        if label not in signatures and find(label, flipped):
            is_lower.setdefault(label, True)
    notes, findings = list(manifest["notes"]), dict(manifest["findings"])
    for label, signature in manifest["signatures"].items():
        if signature.partition("(")[0] in built_in_metrics() and ":" not in signature:
            with suppress(InputError):
                is_lower[label] = not as_metric(signature).about.higher_is_better
        if label not in is_lower:
            text = (
                f"These results do not say which way {label} points, so a later run leaves it out "
                f"unless it is named again. Its signature is {signatures.pop(label)}."
            )
            notes.append(text)
            findings[text] = {"code": "no_direction", "severity": Severity.NOTICE, "marked": text}
    return manifest | {
        "lower_is_better": [label for label, lower in is_lower.items() if lower],
        "signatures": signatures,
        "notes": notes,
        "findings": findings,
    }


def _directions_of_ranks(manifest: Json, folder: Path) -> dict[str, bool]:
    """By metric, whether the system that it ranks first has a lower score than the last."""
    if "systems" not in manifest["tables"]:
        return {}
    systems = _table(manifest, folder, "systems").dropna(subset=["score", "score_rank"])
    if "score_strength" in systems:  # Ranks from votes need not follow the mean score.
        systems = systems[systems["score_strength"].isna()]
    scores = systems.sort_values("score_rank").groupby(["metric", "dimension"])["score"]
    gaps = scores.last() - scores.first()
    return {str(metric): bool(gap > 0) for metric, gap in gaps.droplevel(1).items() if gap}


def _table(manifest: Json, folder: Path, name: str) -> pd.DataFrame:
    saved = manifest["tables"][name]
    return read_table(folder / f"{name}.csv", saved["columns"], saved["rows"])

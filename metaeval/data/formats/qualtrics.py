"""Qualtrics: a row for each respondent, under the questions' ids, texts and import ids."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.column_names import fold
from metaeval.data.formats import common
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.table import Table, as_text

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
# What Qualtrics records about each response, by column name or import id.
_ABOUT_RESPONSE = re.compile(
    r"startdate|enddate|status|ipaddress|progress|duration(inseconds)?|finished|recordeddate"
    r"|recipient(lastname|firstname|email)|external(data)?reference|location(latitude|longitude)"
    r"|distributionchannel|userlanguage|responseid|recordid"
    r"|responseset|name|emailaddress|locationaccuracy"
)
# A status is a word, or a number whose bits say these.
_STATUS_BITS = {"preview": 1, "test": 2, "spam": 8}
# As words, the first two are in the account's language. The others tell the same in any.
_EVIDENCE = {
    "status": "status",
    "finished": "finished",
    "distributionchannel": "status",
    "progress": "finished",
}


def _header_rows(table: Table) -> int:
    """How many rows stand between the ids and the responses. An xlsx export has no import ids."""
    for row in range(min(len(table), 2)):
        if any(_IMPORT_ID.match(as_text(cells[row])) for cells in table.columns.values()):
            return row + 1
    ids = column_names.find("ResponseId", table.columns) or column_names.find("V1", table.columns)
    return int(bool(ids and len(table) and fold(as_text(table.columns[ids][0])) == "responseid"))


def _read(table: Table, inputs: Inputs) -> list[Table]:
    top = _header_rows(table)
    about: dict[str, str] = {}
    for name, cells in table.columns.items():
        imported = _IMPORT_ID.match(as_text(cells[top - 1]))
        # The legacy export calls its first columns V1 to V10, and says below what they are.
        meaning = as_text(cells[0]) if re.fullmatch("V[0-9]0?", name) else name
        if _ABOUT_RESPONSE.fullmatch(meaning := fold(imported[1] if imported else meaning)):
            about[meaning] = name
    table = table.take(np.arange(top, len(table)))
    filtered = {fold(name) for name in (*inputs.options.where, *inputs.options.exclude)}
    # A filter on one of these columns replaces the rule for it.
    unfiltered = {meaning: name for meaning, name in about.items() if fold(name) not in filtered}
    statuses, finished, channels, progress = (
        table[about[name]].labels() if {name, rule} <= unfiltered.keys() else [""] * len(table)
        for name, rule in _EVIDENCE.items()
    )
    reasons = list(map(_why_left_out, statuses, finished, channels, progress))
    table = table.take(np.flatnonzero([not reason for reason in reasons]))
    table = common.noting_left_out(table, Counter(filter(None, reasons)), "response")
    rater = about.get("recordid") or about.get("responseid") or ""
    named = filtered | set(map(fold, column_names.named_columns(inputs.options)))
    dropped = {name for name in about.values() if name != rater and fold(name) not in named}
    columns = {name: cells for name, cells in table.columns.items() if name not in dropped}
    table = replace(table, columns=columns, how=f"a Qualtrics export ({table.how})")
    return [table.with_columns().stating(rater=rater, survey=True)]


def _why_left_out(status: str, finished: str, channel: str, progress: str) -> str:
    bits = int(status) if re.fullmatch("[0-9]{1,3}", status) else 0
    for reason, bit in _STATUS_BITS.items():
        if bits & bit or reason in status.casefold() or reason == channel:
            return reason
    if finished.casefold() in ("1", "true"):
        return ""
    is_cut_short = progress.isdecimal() and int(progress) < 100
    return "unfinished" if finished.casefold() in ("0", "false") or is_cut_short else ""


FORMAT = Format(Table, lambda table: bool(table.columns) and _header_rows(table) > 0, _read)

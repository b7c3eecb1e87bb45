"""Raw MQM annotations: a row for each error, or for a translation marked as having none.

The rules are those of Marot, Google's viewer of these files. A rating is one rater's sum of the
weights for one translation. Lower is better.
"""

import re
from dataclasses import replace

import numpy as np

from metaeval.arrays import Floats
from metaeval.data import column_names
from metaeval.data.cells import to_numbers
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import choose_references, noting_left_out
from metaeval.data.groups import Cells, cells_of, determines, firsts, group, map_distinct
from metaeval.data.layout.filter import filters_of
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table, as_text, shown, stack
from metaeval.errors import InputError
from metaeval.prose import counted

_NEEDED = ("system", "rater", "target", "category", "severity")
_SEGMENT = ("globalsegid", "segid", "docsegid")
_ABOUT_ERRORS = ("category", "severity")
# The first pattern that `severity:category` matches, without spaces or punctuation, gives the cost.
_WEIGHTS = {
    "minor:.*punctuation|trivial:": 0.1,
    ":.*reinterpretation": 0.0,
    # Marot charges for nothing about the source, but the scores published for TED count this one.
    ":source(?!error)": 0.0,
    "nontranslation": 25.0,
    "minor:": 1.0,
    "major:|critical:": 5.0,
    "^:?(neutral|noerror)": 0.0,
}
_SPAN_MARK = re.compile("</?v>")
_HUMAN = re.compile(r"(ref|human)([-_.].*|[a-z]?)", re.I)


def _detect(table: Table) -> bool:
    has_needed = all(column_names.find(name, table.columns) for name in _NEEDED)
    return has_needed and bool(column_names.matching(table.columns, _SEGMENT)) and len(table) > 0


def _read(first: Table, inputs: Inputs) -> list[Table]:
    """The systems' rated translations beside their references."""
    table, options = stack(inputs.gather(first, _detect)), inputs.options
    rated = sum_errors(table, options)
    systems, items = rated.columns["system"], rated.columns["seg_id"]
    everyone = list(dict.fromkeys(systems))
    human = [name for name in everyone if _HUMAN.fullmatch(name)]
    chosen, note = choose_references(options.reference, human, everyone, table.name)
    if chosen:
        texts = dict(zip(zip(systems, items, strict=True), rated.columns["candidate"], strict=True))
        references = map_distinct(
            lambda item: tuple(texts[name, item] for name in chosen if (name, item) in texts), items
        )
        rated = rated.with_columns(references=references)
    scored = np.flatnonzero(~np.isin(systems, [*chosen, *human]))
    where, exclude = (
        {c: values for c, values in filters.items() if column_names.fold(c) not in _ABOUT_ERRORS}
        for filters in (options.where, options.exclude)
    )
    inputs.set(reference=(), rating=options.rating or ("mqm",), where=where, exclude=exclude)
    return [rated.take(scored).noting(note)]


def sum_errors(table: Table, options: ReadOptions) -> Table:
    """A row for each system, segment and rater, with the sum of its errors in the column `mqm`."""
    known = (*_NEEDED, "source", "doc", "weight")
    table = table.renamed(
        {found: n for n in known if (found := column_names.find(n, table.columns))}
    )
    table = _by_people(table)
    segments = _segments(table)
    systems, raters = table["system"].labels(), table["rater"].labels()
    ratings = group(systems, segments, raters)
    leading = firsts(ratings)
    # Ten times 0.1 has to tie with 1.
    sums = np.bincount(ratings, _weights(table, options)).round(9)
    # Marks may swallow a space, so all raters get the text of the translation's first row.
    translations = group(systems, segments)
    first_rows = firsts(translations)[translations[leading]]
    columns = {"seg_id": segments[leading], "system": systems[leading], "rater": raters[leading]}
    for name, role, rows in (
        ("source", "source", firsts(group(segments))[group(segments)[leading]]),
        ("target", "candidate", first_rows),
    ):
        if name in table.columns:
            texts = table.columns[name][rows]
            columns[role] = map_distinct(lambda text: _SPAN_MARK.sub("", as_text(text)), texts)
    columns["mqm"] = cells_of(map(repr, sums.tolist()))
    for name in column_names.matching(table.columns, ("doc", "domain")):
        columns[name] = table.columns[name][leading]
    return replace(
        table.take(leading),
        columns=columns,
        how=f"MQM errors ({counted(len(table), 'row')}), summed for each translation and rater",
        is_derived=True,
        lower_is_better=frozenset({"mqm"}),
    )


def _by_people(table: Table) -> Table:
    """Without attention checks, whose text has a planted error, and rows that no person marked."""
    raters = table["rater"].labels()
    unwanted = {
        "attention-check": map_distinct(column_names.fold, table["severity"].labels())
        == "hotwtest",
        "AutoMQM": map_distinct(lambda name: name[:7].lower(), raters) == "automqm",
        # Such a row only carries references or a metric's scores.
        "unrated": (raters == "") & ~table["severity"].filled() & ~table["category"].filled(),
    }
    table = table.take(np.flatnonzero(~np.logical_or.reduce(list(unwanted.values()))))
    return noting_left_out(table, {why: int(rows.sum()) for why, rows in unwanted.items()}, "row")


def _segments(table: Table) -> Cells:
    """A segment is a place in a document. Its overall number names it, if that says the same."""
    numbers = [table[name].labels() for name in column_names.matching(table.columns, _SEGMENT)]
    if "doc" not in table.columns:
        return numbers[0]
    places = group(table["doc"].labels(), numbers[-1])
    if determines(group(numbers[0]), places) and determines(places, numbers[0]):
        return numbers[0]
    return cells_of(map("/".join, zip(table["doc"].labels(), numbers[-1], strict=True)))


def _weights(table: Table, options: ReadOptions) -> Floats:
    """An error that a filter drops costs nothing. Its translation has still been rated."""
    counts = np.ones(len(table), dtype=bool)
    for rule in filters_of(options):
        if column_names.fold(rule.column) in _ABOUT_ERRORS:
            labels = table[column_names.fold(rule.column)].labels()
            rule.check(labels)
            counts &= rule.kept(labels)
    if "weight" in table.columns:
        weights = to_numbers(table["weight"], "Give each error's weight as a number.")
    else:
        kinds = zip(table["severity"].labels(), table["category"].labels(), strict=True)
        weights = map_distinct(_weight, cells_of(kinds)).astype(float)
    if (unweighed := counts & np.isnan(weights)).any():
        row = int(unweighed.argmax())
        raise InputError(
            f"{table['severity'].place(row)}: {shown(table.columns['severity'][row])} has no "
            "weight. Use Critical, Major, Minor, Trivial, Neutral or No-error, drop it with "
            "--exclude, or give every row its cost in a column `weight`."
        )
    return np.where(counts, weights, 0.0)


def _weight(kind: tuple[str, str]) -> float:
    error = ":".join(map(column_names.fold, kind))
    return next((cost for pattern, cost in _WEIGHTS.items() if re.search(pattern, error)), np.nan)


FORMAT = Format(Table, _detect, _read, task="translation")

"""Rows that sum up others, as people add them to a spreadsheet."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from metaeval.arrays import Bools
from metaeval.data.cells import parse_number
from metaeval.data.decisions import Roles
from metaeval.data.groups import constant, group, map_distinct
from metaeval.data.table import Cell, Table, as_text

_WORDS = ("total", "totals", "subtotal", "grand total", "sum", "mean", "average", "avg", "overall")
# These may also be systems, so they only count among numbered ids.
_STATISTICS = ("sd", "std", "stdev", "std dev", "median", "min", "max", "count")
_SPELLINGS, _OF_STATISTICS = (
    frozenset(
        case(word) + end
        for word in words
        for case in (str.lower, str.upper, str.title, str.capitalize)
        for end in ("", ":")
    )
    for words in (_WORDS, _STATISTICS)
)
# A spreadsheet's own subtotals are called `NAME Total` or `NAME Average`.
_ANY_WORD = "|".join(_WORDS)
_IN_A_LABEL = re.compile(rf"(?i)\s*(?:(?:{_ANY_WORD})\b.{{0,40}}|.{{0,40}}\b(total|average))")
# A mean may be written with one decimal.
_ROUNDING = 0.0501


def find_subtotals(table: Table, roles: Roles) -> Bools:
    """Rows with a word such as Average that bear it out, since an answer or an id may be one too.

    They lack an id or the texts. Where there is no such gap, the word stands among numbered ids in
    a table without texts, or the ratings are the mean or the sum of other rows'.
    """
    found = np.zeros(len(table), dtype=bool)
    for name in filter(None, (*roles.item, roles.system)):
        for row in np.flatnonzero(table.columns[name] == "").tolist():
            found[row] |= any(_is_label(cells[row]) for cells in table.columns.values())
    ids = list(filter(None, (*roles.item, roles.id, roles.system, roles.rater)))
    texts = list(filter(None, (roles.candidate, *roles.inputs)))
    for name in () if ids else texts:  # Without ids, only a gap that no other row has counts.
        gaps = np.flatnonzero(table.columns[name] == "")
        is_named = [any(c[row] in _SPELLINGS for c in table.columns.values()) for row in gaps]
        # An empty output still has its input, whatever word stands beside it.
        if all(is_named) and not any(_has_text(table, roles.inputs, int(row)) for row in gaps):
            found[gaps] = True
    for name in ids or texts:
        cells = table.columns[name]
        words, is_item = _SPELLINGS.intersection(cells), name in (*roles.item, roles.id)
        rest = set(cells) - words - _OF_STATISTICS
        if words and is_item and _are_numbered(rest):
            words |= _OF_STATISTICS.intersection(cells)
        for word in sorted(words):
            rows, others = cells == word, ~found & ~np.isin(table[name].labels(), list(words))
            has_texts = any(any(table.columns[text][rows]) for text in texts if text != name)
            has_output = roles.candidate and all(table.columns[roles.candidate][rows])
            if ids and not has_texts and (texts or (is_item and _are_numbered(cells[others]))):
                found |= rows
            elif name == roles.rater or not (has_output if ids else has_texts):
                keys = [key for key in (*ids, roles.dimension) if key and key != name]
                found |= rows & _sum_up(table, roles, keys, rows & ~found, others)
    return found


def _has_text(table: Table, names: Iterable[str], row: int) -> bool:
    return any(table.columns[name][row] not in ("", *_SPELLINGS) for name in names)


def _are_numbered(ids: Iterable[Cell]) -> bool:
    return all(re.search("[0-9]", as_text(cell)) for cell in set(ids))


def _is_label(cell: Cell) -> bool:
    return bool(_IN_A_LABEL.fullmatch(as_text(cell)))


def _sum_up(table: Table, roles: Roles, keys: list[str], rows: Bools, others: Bools) -> bool:
    """Whether each of `rows` has the mean, or each the sum, of the others that share its keys."""
    if not roles.ratings:
        return False
    cells = table.columns[roles.ratings[0].column]
    values = pd.Series(map_distinct(lambda cell: parse_number(cell, "point"), cells), dtype=float)
    keys = [key for key in keys if key != roles.id and all(table.columns[key][rows])]
    codes = group(constant("", len(table)), *(table[key].labels() for key in keys))
    parts = values.where(others).groupby(codes)
    if not (parts.transform("count")[rows] > 1).any():
        return False
    totals = (parts.transform("mean"), parts.transform("sum"))
    return any(((total - values)[rows].abs() <= _ROUNDING).all() for total in totals)

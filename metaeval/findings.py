"""A finding: one thing that metaeval has to tell its user, written where it is decided.

    warning("unrated_system", f"Nobody rated {mark(system, 'system')}.")

Whatever comes from the input's cells is marked, so that `hide_text` can replace it. Findings are
for people. Logic reads typed results, and never a finding's words.
"""

import re
from collections.abc import Callable, Iterable
from copy import copy
from enum import IntEnum
from functools import partial
from typing import Literal, Self

from metaeval.prose import quoted

# What a string from the input's cells is. Names of files, columns and metrics are not marked:
# `study/results/sentences.py` finds them, so a column's name is quoted with !r.
Kind = Literal["text", "item", "system", "rater", "dimension", "slice", "label", "study"]
# What a metric can be recommended for.
Use = Literal["outputs", "systems"]

# Unicode reserves these three for a program's own use. A mark holds a kind, a name, and the name
# as it is shown.
_OPEN, _NEXT, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_WITHOUT_MARKERS = str.maketrans(dict.fromkeys(_OPEN + _NEXT + _CLOSE, "\ufffd"))
_MARK = re.compile(f"{_OPEN}([a-z]+){_NEXT}(.*?){_NEXT}(.*?){_CLOSE}", re.DOTALL)


class Severity(IntEnum):
    METHOD = 0  # How the figures were made.
    NOTICE = 1  # What was guessed, dropped or left undefined.
    WARNING = 2  # A figure may not mean what it seems to.
    BLOCKING = 3  # No recommendation can be given until this is put right.


def mark(name: str, kind: Kind, shown: str | None = None) -> str:
    """A string from the input's cells, for the text of a finding."""
    parts = (kind, name, name if shown is None else shown)
    return _OPEN + _NEXT.join(part.translate(_WITHOUT_MARKERS) for part in parts) + _CLOSE


def mark_each(names: Iterable[str], kind: Kind) -> list[str]:
    return [mark(name, kind) for name in names]


def mark_quoted(name: str, kind: Kind = "text", most: int = 40) -> str:
    """As `mark`, in quotes and cut short. `repr` of a marked string would lose the mark."""
    shown = quoted(name, most)
    return shown[0] + mark(name, kind, shown[1:-1]) + shown[-1]


def unmarked(text: str) -> str:
    return _MARK.sub(r"\3", text)


class Finding(str):
    """The text, as a string. To put it inside another finding use `marked`, which keeps its marks.

    One with a `topic` is a line of the verdict on its `dimension`. Any other is a note.

    metric: the one that it recommends or finds at fault, if any.
    uses: the recommendations that it bears on. A BLOCKING finding withholds them.
    brief: its gist in a few words, with their marks, for a cell of the first screen's table.
    """

    code: str
    severity: Severity
    marked: str
    topic = ""
    dimension = ""
    metric = ""
    uses: tuple[Use, ...] = ()
    brief = ""

    def __new__(cls, severity: Severity, code: str, text: str) -> Self:
        self = super().__new__(cls, unmarked(text))
        self.severity, self.code, self.marked = severity, code, text
        return self

    def __getnewargs__(self) -> tuple[Severity, str, str]:  # type: ignore[override]
        return self.severity, self.code, self.marked

    def in_verdict(
        self,
        topic: str,
        dimension: str = "",
        metric: str = "",
        uses: Iterable[Use] = ("outputs", "systems"),
    ) -> Self:
        placed = copy(self)
        placed.topic, placed.dimension, placed.metric = topic, dimension, metric
        placed.uses = tuple(uses)
        return placed

    def in_brief(self, brief: str) -> Self:
        briefed = copy(self)
        briefed.brief = brief
        return briefed

    def reworded(self, text: str) -> "Finding":
        """The same finding in other words, which carry their own marks."""
        finding = Finding(self.severity, self.code, text).in_brief(self.brief)
        return finding.in_verdict(self.topic, self.dimension, self.metric, self.uses)

    def renamed(self, rename: Callable[[str, Kind], str]) -> "Finding":
        """With `rename(name, kind)` in place of each marked name."""

        def replacement(found: re.Match[str]) -> str:
            kind: Kind = found[1]  # type: ignore[assignment]
            name = rename(found[2], kind)
            return found[0] if name == found[2] else mark(name, kind)

        return self.reworded(_MARK.sub(replacement, self.marked))


method = partial(Finding, Severity.METHOD)
notice = partial(Finding, Severity.NOTICE)
warning = partial(Finding, Severity.WARNING)
blocking = partial(Finding, Severity.BLOCKING)


def joined(*findings: Finding | None) -> Finding | None:
    """Those that are given as one finding, for a table's `note` cell."""
    given = [each for each in findings if each]
    if len(given) > 1:
        return notice("several", " ".join(each.marked for each in given))
    return next(iter(given), None)

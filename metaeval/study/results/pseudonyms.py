"""What each name from the input is called in hidden results: "system 2", "column 1", "file 1".

Metrics, rated qualities and the columns that slice them are what a report is about. Those that a
header or an option names keep their names, unless these hold a system's or a rater's. Such a one is
replaced whole, since "system 2_score" beside a known header would show who system 2 is.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from pathlib import PurePosixPath
from typing import get_args

from metaeval.analyses.record import Record, ResultSet
from metaeval.data.column_names import find, fold, is_known
from metaeval.findings import Finding, Kind
from metaeval.metrics.specs.parsing import built_in_metrics, split_label

# A string of these kinds may be the name of anything, such as the system that a filter names.
_LOOSE_KINDS = ("text", "slice", "label")
_KINDS_BY_PRECEDENCE: tuple[Kind, ...] = ("system", "dimension", *get_args(Kind))
_KEPT_KINDS = ("system", "dimension", "study")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_PSEUDONYM = re.compile(rf"({'|'.join([*get_args(Kind), 'column', 'metric', 'file'])}) \d+")
_NO_FILE = re.compile(r"DataFrame( \d+)?|standard input")
_OPTIONS_WITH_NAMES: dict[str, Kind] = {
    "system_columns": "system",
    "pair": "system",
    "rater_columns": "rater",
}
# A shorter name counts only as a word of its own: "ant" is not in "relevant".
_LETTERS_OF_A_NAME = 4


class Pseudonyms:
    """Each kind of name is numbered in order of appearance.

    names: those that no label may hold.
    known: by kind, the pseudonyms of names in cells.
    subjects: by its name, what each metric, header's dimension and slicing column is now called.
    """

    def __init__(self, results: ResultSet, keep_names: bool) -> None:
        self.keep_names = keep_names
        self._was_hidden = results.record.is_hidden
        self._safe: set[str] = set()
        self.known: dict[Kind, dict[str, str]] = defaultdict(dict)
        self._others: dict[str, dict[str, str]] = defaultdict(dict)
        parts: list[ResultSet] = [results, *results.studies.values()]
        self.names = {
            name
            for each in parts
            for name, kind in _names_in(each)
            if not (keep_names and kind in _KEPT_KINDS) and not self._says_nothing(name)
        }
        # Columns of one name in several files are told apart as `file.column`.
        files = (name for each in parts for name in each.record.input_hashes)
        self._prefixes = tuple(f"{PurePosixPath(name).name.partition('.')[0]}." for name in files)
        self.subjects: dict[str, str] = {}
        for each in parts:
            self._add_subjects(each)

    def _add_subjects(self, results: ResultSet) -> None:
        record, dimensions = results.record, self.known["dimension"]
        by_header = record.data.dimension_columns
        kept = [name for name in by_header if name not in dimensions and not self.gives_away(name)]
        dimensions |= {name: name for name in kept}
        for name in record.dimensions:
            self.of(name, "dimension")
        self.subjects |= {name: self.of(name, "dimension") for name in by_header}
        labels = [*record.signatures]
        for table in results.tables.values():
            labels += table["metric"].unique().tolist() if "metric" in table else []
        self.subjects |= {label: label for label in labels if self._says_nothing(label)}
        for label in labels:
            self.subject(label)
        for choice in record.options.get("scores", ()):
            self.subject(split_label(choice)[1])
        for column in record.options.get("by", ()):
            self.subject(column, "column")

    def for_study(self, record: Record) -> "Pseudonyms":
        """For a study of this suite, whose dimensions and metrics have the same names in both."""
        own = copy(self)
        own.known = defaultdict(dict)
        names = *record.data.dimension_columns, *record.dimensions
        own.known["dimension"] = {name: self.of(name, "dimension") for name in names}
        return own

    def of(self, name: str, kind: Kind) -> str:
        known = self.known[kind]
        if name not in known:
            is_spared = self.keep_names and kind in _KEPT_KINDS
            is_kept = (
                not name
                or (is_spared and (kind == "system" or not self.gives_away(name)))
                or (kind == "label" and _NUMBER.fullmatch(name))
            )
            known[name] = name if is_kept else f"{kind} {len(known) + 1}"
        return known[name]

    def kept(self, name: str) -> str:
        """A name that metaeval gave, which a finding may then quote too."""
        self._safe.add(name)
        return name

    def of_quoted(self, name: str, kind: Kind) -> str:
        """For a string in a finding or an option, once the tables' names are known."""
        if kind in _LOOSE_KINDS and name not in self.known[kind]:
            # A number may be the id of an item, a system and a rater at once.
            for other in () if _NUMBER.fullmatch(name) else _KINDS_BY_PRECEDENCE:
                if name in self.known[other]:
                    return self.known[other][name]
            if name in self._safe:
                return name
        return self.of(name, kind)

    def subject(self, name: str, noun: str = "metric") -> str:
        if name not in self.subjects:
            is_kept = name in built_in_metrics() or not self.gives_away(name)
            self.subjects[name] = name if is_kept else self._numbered(name, noun)
        return self.subjects[name]

    def column(self, name: str) -> str:
        """For a header, a worksheet or a path in JSON. Any may name a system that no cell does."""
        if self._says_nothing(name):
            return name
        found = find(name, self.subjects)
        return self.subjects[found] if found else self._numbered(name, "column")

    def file(self, name: str) -> str:
        is_kept = _NO_FILE.fullmatch(name) or (self._was_hidden and _PSEUDONYM.fullmatch(name))
        return name if is_kept else self._numbered(name, "file")

    def gives_away(self, text: str) -> bool:
        """Whether a label or a title holds a hidden name, in any case and with any punctuation."""
        if self._says_nothing(text):
            return False
        is_of_a_file = text.startswith(self._prefixes) and ":" not in text
        return is_of_a_file or any(_holds(text, name) for name in self.names)

    def _says_nothing(self, name: str) -> bool:
        """A number, a letter, a header that anyone would use, or a pseudonym."""
        folded = fold(name)
        is_bare = not folded or folded.isdigit() or (len(folded) == 1 and folded.isascii())
        return is_bare or is_known(name) or bool(self._was_hidden and _PSEUDONYM.fullmatch(name))

    def _numbered(self, name: str, noun: str) -> str:
        known = self._others[noun]
        if name not in known:
            free = (f"{noun} {number}" for number in itertools.count(len(known) + 1))
            taken = {*self.subjects, *known.values()}
            known[name] = next(each for each in free if each not in taken)
        return known[name]


def _holds(text: str, name: str) -> bool:
    folded = fold(name)
    if folded not in fold(text):
        return False
    if len(folded) >= _LETTERS_OF_A_NAME or not folded.isascii():
        return True
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return bool(re.search(r"(?<![a-z])" + r"[\W_]*".join(folded) + r"(?![a-z])", words))


def _names_in(results: ResultSet) -> Iterator[tuple[str, Kind]]:
    """The names that a label may hold: those that were recorded, and any that the results show."""
    record = results.record
    yield from record.data.names_in_labels.items()
    by_header = record.data.dimension_columns
    yield from ((name, "dimension") for name in record.dimensions if name not in by_header)
    for option, kind in _OPTIONS_WITH_NAMES.items():
        yield from ((name, kind) for name in record.options.get(option, ()))
    if "scores" in results.tables:
        yield from ((name, "system") for name in results.tables["scores"]["system"].unique())
    marked: list[tuple[str, Kind]] = []

    def note_down(name: str, kind: Kind) -> str:
        marked.append((name, kind))
        return name

    for note in results.notes:
        if isinstance(note, Finding):
            note.renamed(note_down)
    yield from ((name, kind) for name, kind in marked if kind in ("system", "rater"))

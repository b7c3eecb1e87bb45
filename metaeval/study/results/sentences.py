"""A finding without the input's names: those that it marks, and those of files and columns."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from metaeval.analyses.verdict.choice import FIT_A_METRIC
from metaeval.findings import Finding, mark
from metaeval.study.results.pseudonyms import Pseudonyms

_OPEN, *_, _CLOSE = tuple(mark("", "text"))
_MARKED = f"{_OPEN}[^{_CLOSE}]*{_CLOSE}"
# As `repr` writes a header. An apostrophe in prose has a letter before it.
_QUOTED = "|".join(
    rf"(?<![\w{_CLOSE}]){quote}(?:\\.|[^{quote}\\{_OPEN}{_CLOSE}])+{quote}(?![\w{_OPEN}])"
    for quote in "'\""
)
_FILTERED = rf"(?:(?<=--where )|(?<=--exclude ))[^={_OPEN}]+(?==)"
_ABSOLUTE_PATH = re.compile(r"(?<![^\s(])(~?/\w|[A-Z]:\\)")
# Such as a file in an archive, a path in JSON, or a header like `sent_id`. No prose has these.
_IDENTIFIER = re.compile(r"[^\W\d][._/\\{]\w|\w[._/\\{][^\W\d]")


class Sentences:
    """files: the inputs' names. headers: those that options name."""

    def __init__(self, pseudonyms: Pseudonyms, files: Iterable[str], headers: Iterable[str]):
        self._pseudonyms = pseudonyms
        files = list(files)
        self._files = {PurePosixPath(name).name: name for name in files} | {n: n for n in files}
        for name in files:
            pseudonyms.file(name)
        # Those that stay are matched too, so that no part of one is taken for something else.
        self._subject = re.compile(_any_of(pseudonyms.subjects))
        self._parts = re.compile(
            rf"(?P<marked>{_MARKED})|(?P<quoted>{_QUOTED})|(?P<filtered>{_FILTERED})"
            rf"|(?:[^\s({_OPEN}{_CLOSE}]*[/\\])?(?P<file>{_any_of(self._files)})"
            rf"(?:/[^:,{_OPEN}]*?\.\w+)?(?: \[[^\]{_OPEN}]*\])?|{self._subject.pattern}",
            re.DOTALL,
        )
        unsafe = [name for name in headers if pseudonyms.column(name) != name]
        self._bare = re.compile(_any_of([*pseudonyms.names, *unsafe]), re.IGNORECASE)

    def labels_in(self, text: str) -> str:
        """A text of metaeval's own that may hold labels, such as "score of gpt4"."""
        return self._subject.sub(lambda found: self._pseudonyms.subjects[found[0]], text)

    def files_in(self, text: str) -> str:
        """A text from the catalogue, to which the names of joined files may have been added."""
        return self._parts.sub(lambda m: self._replacement(m) if m["file"] else m[0], text)

    def hidden(self, finding: str) -> Finding | None:
        """None where it may hold a name that cannot be told from its own words."""
        if not isinstance(finding, Finding) or finding.marked == mark(str(finding), "text"):
            return None
        if finding.code == FIT_A_METRIC:  # A pseudonym for the whole command would say nothing.
            finding = finding.reworded(re.sub(f"`{_MARKED}`", "`metaeval fit`", finding.marked))
        own_words = self._parts.sub(" ", finding.marked)
        is_about_a_file = any(found["file"] for found in self._parts.finditer(finding.marked))
        if _ABSOLUTE_PATH.search(own_words) or (
            is_about_a_file and (_IDENTIFIER.search(own_words) or self._bare.search(own_words))
        ):
            return None
        renamed = finding.renamed(self._pseudonyms.of_quoted)
        return renamed.reworded(self._parts.sub(self._replacement, renamed.marked))

    def _replacement(self, found: re.Match[str]) -> str:
        text, pseudonyms = found[0], self._pseudonyms
        if found["file"]:
            return pseudonyms.file(self._files[found["file"]])
        if found["quoted"]:
            return text[0] + pseudonyms.column(text[1:-1]) + text[-1]
        if found["filtered"]:
            return pseudonyms.column(text)
        return text if found["marked"] else pseudonyms.subjects[text]


def _any_of(names: Iterable[str]) -> str:
    """A pattern for the longest of the names that is no part of a longer word."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return rf"(?<![^\W_])(?:{choices or '(?!)'})(?![^\W_])"

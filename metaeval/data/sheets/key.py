"""A sheet's key: what the raters were asked, what each row is, and how it was drawn.

Within a stratum, every round gives each output the same chance, and a later round's strata only
split those of an earlier one. So the rated outputs of any rounds together are a simple random
sample of each of the last round's strata, however the rounds shared out their rows.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of
from metaeval.errors import InputError

FORMAT = "metaeval rating sheet key"
VERSION = 2
KEY_SUFFIX = ".key.json"
ID, RATER, COMMENT, TIME, SHOWN_FIRST = "sheet_id", "rater", "comment", "rated_at", "shown_first"
SHOWN = ("source", "image", "references", "candidate")
SIDES = ("candidate_a", "candidate_b")
# An output is known by these, and by which copy of them it is.
IDENTITY = ("item", "system", "candidate")
PASS_OR_FAIL, VOTES, SKIPPED = ("fail", "pass"), ("A", "tie", "B"), "skipped"
PAGE_MARK = "metaeval rating page"
ROW_ID = re.compile(r"v([0-9]{1,9})-([0-9a-f]{8})-[0-9]+")

# Whether a column's cells are the strata as they stand, or are replies that hold a grade.
StrataColumns = dict[str, Literal["labels", "grades"]]


class Form(BaseModel):
    """What the raters are asked. With no steps, range or pairs, they write what they like."""

    dimensions: list[str]
    steps: list[str] = []
    rating_range: tuple[float, float] | None = None
    pairs: bool = False
    lower_is_better: list[str] = []
    higher_is_better: list[str] = []
    instructions: str = ""

    @property
    def scale(self) -> str:
        """In words, or "" where none was stated."""
        if self.rating_range:
            return "{:g} to {:g}".format(*self.rating_range)
        return "votes on pairs" if self.pairs else ", ".join(self.steps)

    def clash(self, other: "Form") -> str:
        """Why the ratings of two sheets cannot be one study, or ""."""
        if self.pairs != other.pairs or (self.scale and other.scale and self.scale != other.scale):
            return f"one has {self.scale or 'ratings'} and the other {other.scale or 'ratings'}"
        for one, two in ((self, other), (other, self)):
            if both := set(one.lower_is_better) & set(two.higher_is_better):
                return f"low is good on {min(both)!r} in one, and high in the other"
        return ""


class Population(BaseModel):
    """The outputs that a sheet was drawn from.

    digest: of their fingerprints, in any order.
    inputs: catalogue names, or paths from the key's folder. options: those that they were read by.
    """

    size: int
    digest: str
    inputs: list[str] = []
    options: dict[str, Any] = {}


class Strata(BaseModel):
    """digest: of every output's fingerprint and stratum. sizes: the outputs in each stratum."""

    columns: StrataColumns
    digest: str
    sizes: dict[str, int]


class Row(BaseModel):
    """One output on the sheet. The two of a pair, A and then B, have the same `sheet_id`.

    chance: the probability that it had of being on this sheet.
    twins: how many outputs before it have the same item, system and text.
    output: all that a study needs of it, so that the key can stand in for the input.
    """

    sheet_id: str
    chance: float | None = None
    stratum: str = ""
    twins: int = 0
    output: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.output.get(role, "") for role in IDENTITY], self.twins)


class Key(BaseModel):
    """sheet: the token in each of its rows' ids. suffix: that of the sheet's file.

    lower_is_better: the outputs' columns on which low is good.
    population: None for a key of version 1.
    after: the tokens of all earlier rounds.
    earlier: by fingerprint, the outputs of those rounds, each with its stratum in this one.
    """

    format: str = FORMAT
    version: int = VERSION
    sheet: str
    suffix: str = ".csv"
    seed: int
    form: Form
    lower_is_better: list[str] = []
    population: Population | None = None
    strata: Strata | None = None
    after: list[str] = []
    earlier: dict[str, str] = {}
    rows: list[Row] = Field(min_length=1)
    path: Path = Field(default=Path(), exclude=True)

    @property
    def drawn(self) -> dict[str, str]:
        """As `earlier`, with this round's outputs too."""
        return self.earlier | {row.fingerprint: row.stratum for row in self.rows}

    @property
    def by_id(self) -> dict[str, Row]:
        """The two outputs of a pair have `a` and `b` after its id."""
        sides = cycle("ab" if self.form.pairs else [""])
        return {row.sheet_id + side: row for row, side in zip(self.rows, sides, strict=False)}

    @property
    def stem(self) -> str:
        return self.path.name.removesuffix(KEY_SUFFIX)


def fingerprint(identity: Sequence[str], twins: int) -> str:
    """Keys hold these: keep the recipe."""
    return digest([*identity, str(twins)])


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def is_key(content: Content) -> bool:
    return content.suffix == ".json" and FORMAT.encode() in content.head[:200]


def is_page(content: Content) -> bool:
    return content.suffix in (".html", ".htm") and PAGE_MARK.encode() in content.head[:400]


def check_version(version: object, place: str) -> None:
    if version not in [str(known) for known in range(1, VERSION + 1)]:
        raise InputError(
            f"{place} is in version {version!r} of the sheet format, and this metaeval reads up to "
            f"version {VERSION}. Upgrade metaeval."
        )


def read_key(content: Content) -> Key:
    """In today's format, whichever release wrote it."""
    saved = document_of(content)
    check_version(saved.get("version") if isinstance(saved, dict) else None, content.name)
    try:
        current = _from_version_1(saved) if saved["version"] == "1" else saved
        key = Key.model_validate(current | {"path": content.path})
        is_whole = all(
            row.fingerprint and {"item", "candidate"} <= {*row.output} for row in key.rows
        )
    except (ValidationError, LookupError, TypeError, AttributeError):
        is_whole = False
    if not is_whole:
        raise InputError(f"{content.name} is damaged. Restore it, or draw the sheet again.")
    return key


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    seen, rows = Counter[tuple[str, ...]](), []
    for row in saved["rows"]:
        identity = tuple(row.get(role, "") for role in IDENTITY)
        output = {name: cell for name, cell in row.items() if name != ID}
        rows.append({ID: row[ID], "twins": seen[identity], "output": output})
        seen[identity] += 1
    return saved | {"form": {"dimensions": saved["dimensions"]}, "rows": rows}


def common_strata(keys: Sequence[Key]) -> tuple[Strata, dict[str, str]] | None:
    """The strata within which all these sheets are random, and each output's, by fingerprint."""
    stratified = [(key, key.strata) for key in keys if key.strata]
    if not stratified:
        return None
    last, strata = max(stratified, key=lambda found: len(found[1].columns))
    alike = [key for key, own in stratified if own.digest == strata.digest]
    known = {token for key in alike for token in (key.sheet, *key.after)}
    if stranger := next((key for key in keys if key.sheet not in known), None):
        raise InputError(
            f"The sheets of {last.path} and {stranger.path} were drawn apart, with other strata or "
            "from other outputs, so their ratings cannot be weighed together. Run each alone. To "
            "add a round to a sheet, draw it with --after."
        )
    return strata, {name: stratum for key in alike for name, stratum in key.drawn.items()}

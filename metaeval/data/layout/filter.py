"""The rows that `where` and `exclude` keep."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Bools
from metaeval.data.groups import Cells, map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.words import word
from metaeval.errors import InputError, suggest
from metaeval.wording import reading


@dataclass(frozen=True)
class Filter:
    column: str
    values: tuple[str, ...]
    keeps: bool

    @property
    def option(self) -> str:
        return f"--{'where' if self.keeps else 'exclude'} {self.column}"

    def __str__(self) -> str:
        return f"{self.option}={','.join(self.values)}"

    def kept(self, labels: Cells) -> Bools:
        wanted = set(map(word, self.values))
        found = map_distinct(lambda label: word(label) in wanted, labels).astype(bool)
        return found if self.keeps else ~found

    def check(self, labels: Cells) -> None:
        """A value that no row has is a slip, and would change the result without a sign."""
        present = [" ".join(label.split()) for label in dict.fromkeys(labels)]
        words = set(map(word, present))
        for value in self.values:
            if word(value) not in words:
                raise InputError(
                    f"{self}: no row has {value!r}. {suggest(value, present[:10_000])}"
                )

    def outcome(self, kept: Bools, noun: str) -> str:
        if not kept.any():
            raise InputError(f"{self} leaves no {noun}. Loosen the filters.")
        return reading.filtered(self.option, self.values, int(np.sum(~kept)), len(kept), noun)


def filters_of(options: ReadOptions) -> Iterator[Filter]:
    for keeps, filters in ((True, options.where), (False, options.exclude)):
        for column, values in filters.items():
            yield Filter(column, values, keeps)

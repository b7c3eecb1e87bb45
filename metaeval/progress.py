"""How long work tells its caller where it stands."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# For what is told at once, and never saved. Its warnings reach standard error by default.
LOG = logging.getLogger("metaeval")


class Progress:
    """Shows nothing. The command line passes a subclass that draws."""

    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        """Open a stage of `total` steps, and yield the function that counts steps as done."""
        yield lambda steps: None

    def within(self, name: str) -> "Progress":
        """Progress whose stages bear the name of the study that they belong to."""
        return _Named(self, name)


@dataclass
class _Named(Progress):
    outer: Progress
    name: str

    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        with self.outer.stage(f"{self.name}: {label}", total) as advance:
            yield advance


SILENT = Progress()

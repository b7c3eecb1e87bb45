"""How long work tells its caller where it stands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. The command line passes a subclass that draws."""

    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        """Open a stage of `total` steps, and yield the function that counts steps as done."""
        yield lambda steps: None


SILENT = Progress()

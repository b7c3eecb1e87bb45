"""Results go to standard output; progress and notes go to standard error."""

import io
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metaeval.findings import Severity
from metaeval.progress import Progress
from metaeval.wording.note import gravity_of

if TYPE_CHECKING:
    from metaeval.analyses.record import ResultSet

verbose_flag = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(verbose=value),
    help="Also print the notes on method, which the report has.",
)

# The data's text must not be able to move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Pipe(io.FileIO):
    """Drops what nobody reads any more: after `| head -1` the run still saves its results."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def prepare_streams() -> None:
    """See to it that nothing printed can end a run."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if stream is getattr(sys, f"__{name}__") and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=by_line)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


def use_utf8() -> None:
    """For output that is to be saved as a file, whatever the console's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def show(text: str = "", *, err: bool = False) -> None:
    click.echo(_CONTROL.sub("\ufffd", text), err=err)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        label = "Warning" if gravity_of(note) >= Severity.WARNING else "Note"
        show(wrapped(f"{label}: {note}"), err=True)


def show_results(results: "ResultSet", folder: Path) -> None:
    """The report's first screen, and then the notes, the gravest first."""
    from metaeval.render.terminal import summary_text

    show("\n" + summary_text(results, wrapped))
    least = Severity.METHOD if click.get_current_context().meta.get("verbose") else Severity.NOTICE
    notes = sorted(results.notes, key=gravity_of, reverse=True)
    if shown := [note for note in notes if gravity_of(note) >= least]:
        show(err=True)
        show_notes(shown)
    show(f"\nReport: {folder / 'report.html'}")


def wrapped(text: str) -> str:
    """Fit a paragraph to the terminal. Redirected output keeps it on one line, for grep."""
    if not sys.stdout.isatty():
        return text
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(text, width, subsequent_indent="  ", break_on_hyphens=False)


class _TerminalProgress(Progress):
    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        if not sys.stderr.isatty():
            show(f"{label}...", err=True)
            yield lambda steps: None
            return
        from tqdm import tqdm

        layout = "{desc:<20} {percentage:3.0f}% |{bar:30}| {elapsed}<{remaining}"
        with tqdm(total=total, desc=label, bar_format=layout, leave=False) as bar:
            yield bar.update


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """Draw progress, and say so if the wait is for the compiler."""
    from numba.core import event

    class CompileNotice(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                from tqdm import tqdm

                self.said = True
                notice = "First run: compiling kernels. They are cached, so later runs are faster."
                tqdm.write(notice, file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", CompileNotice()):
        yield _TerminalProgress()

"""Results go to standard output; progress and notes go to standard error."""

import errno
import io
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from metaeval.findings import Finding, Severity
from metaeval.progress import Progress

if TYPE_CHECKING:
    from metaeval.analyses.record import ResultSet
    from metaeval.metrics.scores import Scores
    from metaeval.study.destination import Written
    from metaeval.study.score_summary import ScoreSummary

verbose_flag = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(verbose=value),
    help="Also print the notes on method, which the report has.",
)

# The data's text must not be able to move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def prepare_streams() -> None:
    """A stream may be missing, or have an encoding that lacks the data's characters."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def _unless_closed(stream: TextIO) -> Iterator[None]:
    """Drop what nobody reads any more, as after `| head -1`.

    Progress is the only thing that is printed before the results are saved, so no failure of
    standard error may end a run. Windows reports a closed pipe as EINVAL.
    """
    try:
        yield
        stream.flush()
    except OSError as error:
        if stream is sys.stdout and error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def use_utf8() -> None:
    """For output that is to be saved as a file, whatever the console's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def show(text: str = "", *, err: bool = False) -> None:
    with _unless_closed(sys.stderr if err else sys.stdout):
        click.echo(_CONTROL.sub("\ufffd", text), err=err)


def show_notes(notes: Iterable[Finding]) -> None:
    for note in notes:
        label = "Warning" if note.severity >= Severity.WARNING else "Note"
        show(wrapped(f"{label}: {note}"), err=True)


def show_results(results: "ResultSet", written: "Written") -> None:
    """The report's first screen, and then the notes, the most severe first."""
    from metaeval.render.terminal import to_text
    from metaeval.report.outline import first_screen

    show("\n" + to_text(first_screen(results), wrapped))
    least = Severity.METHOD if click.get_current_context().meta.get("verbose") else Severity.NOTICE
    notes = sorted(results.notes, key=lambda note: note.severity, reverse=True)
    if shown := [note for note in (*notes, *written.notes) if note.severity >= least]:
        show(err=True)
        show_notes(shown)
    show(f"\nReport: {written.path / 'report.html'}")


def show_scores(summary: "ScoreSummary", saved: "Written | None") -> None:
    """Rows that were not saved go to standard output, and then all else to standard error."""
    from metaeval.render.terminal import plain_frame
    from metaeval.study.results.csv_files import write_table

    if saved is None:
        with _unless_closed(sys.stdout):
            write_table(summary.rows, sys.stdout.buffer)
    show_notes([*summary.notes, *(saved.notes if saved else ())])
    parts = [plain_frame(table) for table in summary.groups]
    if summary.apart is not None:
        parts.append(f"Each on its own items, and so no ranking:\n{plain_frame(summary.apart)}")
    for labels in summary.labels:
        whose = f" of {labels.system}" if labels.system else ""
        parts += [
            f"Confusion matrix{whose}, a column per prediction:\n{plain_frame(labels.confusion)}",
            plain_frame(labels.classes),
            *(wrapped(f"Note: {note}") for note in labels.notes),
        ]
    parts.append(_legend(summary.scores))
    if saved:
        parts.append(f"Scores per row: {saved.path}")
    show("\n" + "\n\n".join(parts), err=saved is None)


def _legend(scores: Sequence["Scores"]) -> str:
    lines = []
    for each in scores:
        how = "mean of the rows" if each.counts is None else "corpus score"
        direction = "" if each.higher_is_better else ", lower is better"
        lines.append(f"{each.metric.signature if each.metric else each.label}: {how}{direction}")
    return "\n".join(lines)


def wrapped(text: str) -> str:
    """Fit a paragraph to the terminal. Redirected output keeps it on one line, for grep."""
    if not sys.stdout.isatty():
        return text
    width = min(shutil.get_terminal_size().columns, 100)
    # A command stays on one line, so that it can be pasted.
    glued = re.sub("`metaeval [^`]*`", lambda found: found[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(
        glued, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=glued == text
    )
    return "\n".join(lines).replace("\0", " ")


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
                with _unless_closed(sys.stderr):
                    tqdm.write(notice, file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", CompileNotice()):
        yield _TerminalProgress()

"""The entry point: turns whatever goes wrong into one line and an exit status."""

import _thread
import atexit
import gc
import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NoReturn

import click

from metaeval.cli.commands import BAD_INPUT, OTHER_FAILURE, commands
from metaeval.cli.terminal import prepare_streams, show
from metaeval.errors import InputError
from metaeval.progress import LOG
from metaeval.scoring.runs import one_run


def main(arguments: Sequence[str] | None = None) -> None:
    prepare_streams()
    # Imports make a million objects that live to the end. Sweeping them, again and again and once
    # more at exit, would take a tenth of a small study's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with _log_shown(), one_run(), _stoppable():
            status = commands.main(arguments, prog_name="metaeval", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(error, error.format_message(), BAD_INPUT)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "metaeval"
        _fail(error, f"Error: {error.format_message()} See `{command} --help`.", BAD_INPUT)
    except InputError as error:
        _fail(error, f"Error: {' '.join(str(error).splitlines())}", BAD_INPUT)
    except click.Abort as error:  # click takes any EOFError for a closed prompt.
        is_fault = isinstance(error.__cause__, EOFError)
        _fail(error, f"Error: {error.__cause__}" if is_fault else "Stopped.")
    except OSError as error:
        _fail(error, f"Error: {error if error.filename else error.strerror or error}")
    except MemoryError as error:
        _fail(error, "Error: out of memory. Try --jobs 1, or fewer metrics or draws.")
    if status:
        sys.exit(status)


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show(("\n" if sys.stderr.isatty() else "") + record.getMessage(), err=True)  # Below a bar.


@contextmanager
def _log_shown() -> Iterator[None]:
    """On the terminal alone, even if a plug-in has sent Python's log to a file."""
    handler, propagated = _ToTerminal(), LOG.propagate
    LOG.addHandler(handler)
    LOG.propagate = False
    try:
        yield
    finally:
        LOG.removeHandler(handler)
        LOG.propagate = propagated


@contextmanager
def _stoppable() -> Iterator[None]:
    """Make Ctrl-C and a polite kill unwind the run, so that workers stop and scratch files go.

    The compiler calls back into Python from C, where an interrupt is swallowed or comes out as
    another error.
    """
    stops = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt

    def on_swallowed(error: "sys.UnraisableHookArgs") -> None:
        if error.exc_type is KeyboardInterrupt:
            again = threading.Timer(0.05, _thread.interrupt_main, [signal.SIGTERM])
            undo.callback(again.cancel)
            again.start()
        elif not stops:
            hook(error)

    hook, sys.unraisablehook = sys.unraisablehook, on_swallowed
    with ExitStack() as undo:
        undo.callback(setattr, sys, "unraisablehook", hook)
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                undo.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        except (Exception, KeyboardInterrupt):
            if stops:
                raise click.Abort from None
            raise


def _fail(error: Exception, message: str, status: int = OTHER_FAILURE) -> NoReturn:
    """The error's notes say what the run has kept."""
    show("\n".join([message, *getattr(error, "__notes__", ())]), err=True)
    sys.exit(status)

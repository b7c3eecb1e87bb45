"""The entry point: turns whatever goes wrong into one line and an exit status."""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from metaeval.cli.commands import commands
from metaeval.cli.terminal import show
from metaeval.errors import InputError

_BAD_INPUT, _OTHER_FAILURE = 2, 1


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Imports make a million objects that live to the end. Sweeping them, again and again and once
    # more at exit, would take a tenth of a small study's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A polite kill unwinds as Ctrl-C does, so workers stop and scratch files go.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        commands.main(arguments, prog_name="metaeval", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(error.format_message(), _BAD_INPUT)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "metaeval"
        _fail(f"Error: {error.format_message()} See `{command} --help`.", _BAD_INPUT)
    except InputError as error:
        _fail(f"Error: {' '.join(str(error).splitlines())}", _BAD_INPUT)
    except click.Abort:
        _fail("Stopped.", _OTHER_FAILURE)
    except OSError as error:
        _fail(f"Error: {error if error.filename else error.strerror or error}", _OTHER_FAILURE)
    except MemoryError:
        _fail("Error: out of memory. Try --jobs 1, or fewer metrics or draws.", _OTHER_FAILURE)
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(message: str, status: int) -> NoReturn:
    show(message, err=True)
    sys.exit(status)

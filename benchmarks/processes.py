"""Times a whole process, with the memory of its workers."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil
from harness import Timing

METAEVAL = [sys.executable, "-m", "metaeval"]


def timed_process(
    command: Sequence[str | Path],
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Timing:
    """The timing's value is the peak, in GB, of the resident memory of the process tree."""
    before, start, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            command,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=os.environ | dict(environment or {}),
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.1)
        seconds, after = time.perf_counter() - start, os.times()
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output.read()}")
    cpu = after.children_user + after.children_system
    return Timing(seconds, cpu - before.children_user - before.children_system, peak / 1e9)


def fastest(
    command: Sequence[str | Path], repeats: int, environment: Mapping[str, str] | None = None
) -> Timing:
    timings = (timed_process(command, environment) for _ in range(repeats))
    return min(timings, key=lambda timing: timing.seconds)

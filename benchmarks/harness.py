"""Times metaeval beside a peer, and prints the comparison."""

import os
import platform
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metaeval.options import WorkerOptions


@dataclass(frozen=True)
class Timing:
    """The fastest of several calls: wall and CPU seconds of this process, and what it returned."""

    seconds: float
    cpu_seconds: float
    value: Any


def timed(work: Callable[[], Any], repeats: int = 3) -> Timing:
    timings = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        value = work()
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu, value))
    return min(timings, key=lambda timing: timing.seconds)


def peak_bytes() -> int:
    """The most resident memory that this process has held. Linux counts it in KiB."""
    import resource  # Windows lacks it, and can still run the benchmarks of time alone.

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def data_folder() -> Path:
    if not os.environ.get("METAEVAL_DATA"):
        sys.exit("This benchmark needs the public data: set METAEVAL_DATA.")
    return Path(os.environ["METAEVAL_DATA"])


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor() or platform.machine()
    cores = WorkerOptions().workers
    return f"{processor}, {cores} cores, {platform.system()}, Python {platform.python_version()}"


def check_agreement(work: str, ours: Any, theirs: Any, tolerance: float = 1e-9) -> None:
    """Stop the benchmark unless both sides computed the same values."""
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, err_msg=work)


def print_header() -> None:
    print(f"{hardware()}\n")
    print("| work | peer | peer, s | metaeval, s | ratio | in CPU time | target |")
    print("|---|---|---|---|---|---|---|")


def print_ratio(work: str, peer: str, ours: Timing, theirs: Timing, target: float) -> None:
    """Print one line of the table that `print_header` opens."""
    ratio = theirs.seconds / ours.seconds
    print(
        f"| {work} | {peer} | {theirs.seconds:.3f} | {ours.seconds:.3f} | {ratio:.1f}x "
        f"| {theirs.cpu_seconds / ours.cpu_seconds:.1f}x "
        f"| {target:g}x, {'met' if ratio >= target else 'missed'} |",
        flush=True,
    )

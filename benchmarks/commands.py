"""Commands as whole processes, in this copy of metaeval and in any others, which take turns.

METAEVAL_DATA=... python benchmarks/commands.py [FOLDER...]

Each copy starts as a fresh install does: with its bytecode, and without its kernels.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Timing, data_folder, hardware
from processes import METAEVAL, timed_process

STUDIES = ["flickr8k-expert", "summeval"]
REPEATS = 5


def run(study: str, copy: Path, scratch: Path) -> Timing:
    """`python -m` takes the package in the folder that it starts in."""
    environment = {"NUMBA_CACHE_DIR": str(scratch), "METAEVAL_DATA": str(data_folder().resolve())}
    with tempfile.TemporaryDirectory() as out:
        return timed_process([*METAEVAL, "run", study, "--out", out], environment, copy)


def print_rows(work: str, timings: dict[Path, list[Timing]]) -> None:
    fastest = {copy: min(own, key=lambda each: each.seconds) for copy, own in timings.items()}
    ours = next(iter(fastest.values()))
    for copy, own in fastest.items():
        print(
            f"| {work} | {copy.name} | {own.seconds:.2f} | {own.cpu_seconds:.2f} | {own.value:.2f} "
            f"| {ours.seconds / own.seconds:.2f} |",
            flush=True,
        )


def main(copies: list[Path], scratch: Path) -> None:
    for copy in copies:
        if not (copy / "metaeval").is_dir():
            sys.exit(f"{copy} holds no copy of metaeval.")
        subprocess.run([sys.executable, "-m", "compileall", "-q", copy / "metaeval"], check=True)
    print(f"{hardware()}\n\n| work | copy | s | CPU, s | GB | ours over its |\n{'|---' * 6}|")
    for study in STUDIES:
        first = {copy: [run(study, copy, scratch / study)] for copy in copies}
        print_rows(f"{study}, first run", first)
        later: dict[Path, list[Timing]] = {copy: [] for copy in copies}
        for copy in copies * REPEATS:
            later[copy].append(run(study, copy, scratch / study))
        print_rows(study, later)


if __name__ == "__main__":
    folders = Path(__file__).parent.parent, *map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as temporary:
        main([folder.resolve() for folder in folders], Path(temporary))

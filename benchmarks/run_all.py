"""Runs the benchmarks behind the tables of docs/performance.md, each in a process of its own.

METAEVAL_DATA=... python benchmarks/run_all.py [NAME...]
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = [
    "scoring",
    "meteor",
    "statistics_speed",
    "whole_study",
    "paired_tests",
    "commands",
    "bertscore",
    "fitting",
    "scale",
    "one_text",
    "judge_calls",
    "reading",
    "formats",
    "rating_page",
]

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

"""Time and peak memory of reading a large input, beside pandas reading the same file.

    python benchmarks/reading.py [ROWS]

The input has 20 systems, distinct sentence-length candidates, three references and a rating.
pandas only parses the file, so it is a floor for the time. Each reading is a process of its own.
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from harness import hardware, peak_bytes, timed

import metaeval

SYSTEMS = 20


def records(rows: int) -> Iterator[dict[str, object]]:
    generator = random.Random(0)
    words = [f"word{number}" for number in range(5000)]

    def sentence() -> str:
        return " ".join(generator.choices(words, k=12))

    references = [[sentence() for _ in range(3)] for _ in range(rows // SYSTEMS)]
    for system in range(SYSTEMS):
        for item, texts in enumerate(references):
            yield {
                "item": item,
                "system": f"system{system}",
                "candidate": sentence(),
                "rating": generator.randint(1, 5),
                "references": texts,
            }


def write_inputs(folder: Path, rows: int) -> list[Path]:
    paths = [folder / "input.csv", folder / "input.jsonl"]
    with paths[0].open("w", newline="") as table, paths[1].open("w") as lines:
        writer = csv.writer(table)
        writer.writerow(["item", "system", "candidate", "rating", "ref_1", "ref_2", "ref_3"])
        for record in records(rows):
            *cells, references = record.values()
            writer.writerow([*cells, *references])
            lines.write(json.dumps(record) + "\n")
    return paths


def measure(reader: str, path: str) -> None:
    def with_pandas() -> pd.DataFrame:
        return pd.read_csv(path) if path.endswith(".csv") else pd.read_json(path, lines=True)

    timing = timed(with_pandas if reader == "pandas" else lambda: metaeval.load(path), repeats=1)
    megabytes = peak_bytes() / 1e6
    ratings = timing.value["rating"] if reader == "pandas" else timing.value.ratings["value"]
    print(json.dumps([timing.seconds, timing.cpu_seconds, megabytes, float(ratings.sum())]))


def main(rows: int) -> None:
    print(f"{hardware()}; {rows:,} rows\n")
    print("| file | MB | reader | seconds | CPU seconds | peak MB |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for path in write_inputs(Path(folder), rows):
            totals = set()
            for reader in ("metaeval", "pandas"):
                command = [sys.executable, __file__, reader, str(path)]
                seconds, cpu, peak, total = json.loads(subprocess.check_output(command))
                totals.add(total)
                print(
                    f"| {path.suffix} | {path.stat().st_size / 1e6:.0f} | {reader} "
                    f"| {seconds:.1f} | {cpu:.1f} | {peak:.0f} |",
                    flush=True,
                )
            if len(totals) > 1:
                sys.exit(f"The readers disagree on the ratings of {path.name}.")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure(*sys.argv[1:])
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)

"""Whole studies of 100,000 and 1,000,000 rows, of many systems, and of texts of 20,000 tokens.

python benchmarks/scale.py [ROWS...]
python benchmarks/scale.py systems
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import hardware
from processes import METAEVAL, timed_process

from metaeval.text.wordnet import load_wordnet

SYSTEMS = 20
METRICS = ["bleu", "rougeL", "cider", "meteor", "chrf"]
TEXT_METRICS = [
    *METRICS,
    *["rouge1", "rouge2", "rougeLsum", "rougeS", "rougeSU", "meteor(variant=nltk)"],
    *["chrf(word_order=2)", "vqa", "exact_match", "token_f1", "length", "wer", "cer", "ter"],
]
COMMON = ["the", "of", "and", "a", "to", "in", "is", "that", "it", "was", "for", "on", "with"]


class Writer:
    """Real words with Zipf's frequencies, so that stems and synonyms have work to do."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        lemmas = [word for word in load_wordnet().lemmas if word.isalpha() and len(word) < 9]
        self._words = np.array([*COMMON, *self.random.permutation(lemmas)[:30_000]], dtype=object)
        self._bounds = np.cumsum(1 / np.arange(2, len(self._words) + 2))

    def words(self, count: int) -> np.ndarray:
        return self._words[self._bounds.searchsorted(self.random.random(count) * self._bounds[-1])]

    def spoiled(self, words: np.ndarray, share: float) -> str:
        changed = np.where(self.random.random(len(words)) < share, self.words(len(words)), words)
        kept = changed[self.random.random(len(words)) > 0.08]
        return " ".join([*kept, *self.words(2)]).capitalize() + "."


def write_study(path: Path, rows: int) -> float:
    """Write 20 systems' outputs with three references each. Return the share that is distinct."""
    writer, distinct = Writer(), set()
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        references = [f"reference_{number}" for number in (1, 2, 3)]
        table.writerow(["item", "system", "candidate", *references, "rating"])
        for item in range(rows // SYSTEMS):
            meaning = writer.words(writer.random.integers(12, 28))
            references = [writer.spoiled(meaning, 0.2) for _ in range(3)]
            for system in range(SYSTEMS):
                share = 0.15 + 0.01 * system + 0.4 * writer.random.random()
                candidate = writer.spoiled(meaning, share)
                rating = round(100 * (1 - share) + writer.random.normal(0, 15))
                table.writerow([item, f"system-{system}", candidate, *references, rating])
                distinct.add(hash(candidate))
    return len(distinct) / rows


def flags(metrics: list[str]) -> list[str]:
    return [f"--metric={metric}" for metric in metrics]


def studies(scratch: Path, sizes: list[int]) -> None:
    print("| rows | distinct candidates | seconds | cores busy | peak, GB | report, MB |")
    print("|---|---|---|---|---|---|")
    source, out = scratch / "study.csv", scratch / "out"
    for rows in [2000, *sizes]:
        distinct = write_study(source, rows)
        timing = timed_process([*METAEVAL, "run", source, *flags(METRICS), "--out", out])
        if rows in sizes:  # The first, small study only compiles the kernels.
            print(
                f"| {rows:,} | {distinct:.1%} | {timing.seconds:.1f} "
                f"| {timing.cpu_seconds / timing.seconds:.1f} | {timing.value:.2f} "
                f"| {(out / 'report.html').stat().st_size / 1e6:.2f} |",
                flush=True,
            )


def scored_outputs(systems: np.ndarray, items: np.ndarray) -> pd.DataFrame:
    """Outputs with a rating, a good score and a weak one."""
    random, size = np.random.default_rng(0), len(systems)
    quality = random.normal(size=systems.max() + 1)[systems] + random.normal(size=size)
    lengths = random.integers(3, 20, size)
    rows = pd.DataFrame({"item": items, "system": [f"system-{n}" for n in systems]})
    rows["candidate"] = [f"text{n}" + " word" * length for n, length in enumerate(lengths)]
    for name, noise in (("rating", 1), ("good", 1), ("weak", 3)):
        rows[name] = (quality + random.normal(0, noise, size)).round(4)
    return rows


def rated(systems: int) -> pd.DataFrame:
    items, codes = np.indices((50, systems)).reshape(2, -1)
    return scored_outputs(codes, items)


def ranked(systems: int) -> pd.DataFrame:
    rows = rated(systems)
    rows["rank"] = rows.pop("rating").groupby(rows["item"]).rank(ascending=False)
    return rows


def arena(systems: int) -> pd.DataFrame:
    """Twenty votes a system, each between two that are drawn at random."""
    random, votes = np.random.default_rng(0), 20 * systems
    first = random.integers(systems, size=votes)
    second = (first + random.integers(1, systems, size=votes)) % systems
    rows = scored_outputs(np.r_[first, second], np.tile(np.arange(votes), 2)).set_index("item")
    pairs = rows[:votes].add_suffix("_a").join(rows[votes:].add_suffix("_b"))
    pairs["winner"] = np.where(pairs.pop("rating_a") > pairs.pop("rating_b"), "a", "b")
    return pairs.reset_index()


def many_systems(scratch: Path) -> None:
    print("\n| input | CPU seconds | peak, GB |\n|---|---|---|")
    source, out = scratch / "systems.csv", scratch / "systems"
    for name, make, systems in (
        ("", arena, 20),  # These two only compile the kernels.
        ("", rated, 20),
        ("an arena of {:,} systems", arena, 600),
        ("an arena of {:,} systems", arena, 2000),
        ("50 rankings of {:,} outputs", ranked, 400),
        ("{:,} systems, rated on 50 items", rated, 600),
        ("{:,} systems, rated on 50 items", rated, 2000),
    ):
        make(systems).to_csv(source, index=False)
        options = ["--score=good", "--score=weak", *(["--ranking=rank"] if make is ranked else [])]
        timing = timed_process([*METAEVAL, "run", source, *options, "--out", out])
        if name:
            line = f"| {name.format(systems)} | {timing.cpu_seconds:.0f} | {timing.value:.2f} |"
            print(line, flush=True)


def long_texts(scratch: Path) -> None:
    writer = Writer()
    words = writer.words(20_000)
    pairs = {
        "": ("a first pair", "that only compiles"),
        "two texts of 20,000 tokens": (
            " ".join(np.where(writer.random.random(20_000) < 0.3, writer.words(20_000), words)),
            " ".join(words),
        ),
        "one word 20,000 times": ("word " * 20_000, "word " * 19_000),
    }
    print(f"\n| input | seconds for {len(TEXT_METRICS)} metrics | peak, GB |\n|---|---|---|")
    source = scratch / "long.csv"
    for name, (candidate, reference) in pairs.items():
        # VQA needs a second reference, and CIDEr a second item.
        lines = [
            "item,candidate,reference_1,reference_2",
            f"1,{candidate},{reference},a",
            "2,b,c,d",
        ]
        source.write_text("\n".join(lines))
        timing = timed_process([*METAEVAL, "score", source, *flags(TEXT_METRICS), "--out", "-"])
        if name:
            print(f"| {name} | {timing.seconds:.1f} | {timing.value:.2f} |", flush=True)


if __name__ == "__main__":
    print(f"{hardware()}\n")
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] != ["systems"]:
            studies(Path(folder), [int(rows) for rows in sys.argv[1:]] or [100_000, 1_000_000])
            long_texts(Path(folder))
        many_systems(Path(folder))

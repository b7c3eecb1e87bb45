"""`meteor(variant=coco)` beside the Meteor 1.5 jar, each as a whole process.

    METAEVAL_DATA=... python benchmarks/meteor.py [--data NAME ...] [--repeats N]

Both sides read the same file of captions, already tokenized, and write each row's score. The jar
runs through pycocoevalcap, and needs Java. metaeval's paraphrase index is cached beforehand.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import check_agreement, data_folder, print_header, print_ratio
from processes import METAEVAL, fastest, timed_process

import metaeval
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.scoring.batches import to_batch
from metaeval.text.tokenizers import Tokenizer, tokenize

TARGET, MOST_GB = 10, 1
SPEC = "meteor(variant=coco,tokenizer=whitespace)"
PEER = """
import json, sys
from pycocoevalcap.meteor.meteor import Meteor
rows = dict(enumerate(map(json.loads, open(sys.argv[1], encoding="utf-8"))))
references = {key: row["references"] for key, row in rows.items()}
candidates = {key: [row["candidate"]] for key, row in rows.items()}
with open(sys.argv[2], "w") as out:
    json.dump(Meteor().compute_score(references, candidates), out)
"""


def tokenized_rows(name: str) -> pd.DataFrame:
    tokenizer = Tokenizer("ptb", quirks=True, no_break=True)

    def tokens(text: str) -> str:
        return " ".join(tokenize(text, tokenizer))

    rows = metaeval.load(name).candidates
    return rows[["item"]].assign(
        candidate=rows["candidate"].map(tokens),
        references=[list(map(tokens, texts)) for texts in rows["references"]],
    )


def compare(name: str, repeats: int, folder: Path) -> str:
    """Print a line of the table, and return a sentence on memory."""
    rows, our_file, their_file = (folder / n for n in ("rows.jsonl", "ours.csv", "theirs.json"))
    tokenized_rows(name).to_json(rows, orient="records", lines=True)
    command = [*METAEVAL, "score", rows, "-m", SPEC, "--out", our_file]
    timed_process(command)  # Builds the index and compiles, if that is still to be done.
    ours = fastest(command, repeats)
    theirs = timed_process([sys.executable, "-c", PEER, rows, their_file], {"LC_ALL": "C.UTF-8"})
    corpus, scores = json.loads(their_file.read_text())
    work = f"Meteor 1.5, {name}, whole process"
    check_agreement(work, pd.read_csv(our_file)[SPEC], scores)
    metric = parse_spec(SPEC)
    totals = metric.count(to_batch(metaeval.load(rows)), None).sum(axis=0, keepdims=True)
    check_agreement(f"{work}, corpus", metric.corpus_score(totals), corpus)
    print_ratio(work, "the jar", ours, theirs, TARGET)
    return f"On {name}, {ours.value:.2f} GB (target: under {MOST_GB}) against {theirs.value:.2f}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", nargs="+", default=["flickr8k-expert", "flickr8k-cf"])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    data_folder()
    print_header()
    with tempfile.TemporaryDirectory() as folder:
        memory = [compare(name, given.repeats, Path(folder)) for name in given.data]
    print("\nPeak memory.", *memory)


if __name__ == "__main__":
    main()

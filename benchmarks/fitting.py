"""`metaeval fit` beside `run` on Flickr8k-Expert, and scoring with the result beside BERTScore.

    METAEVAL_DATA=... python benchmarks/fitting.py [--model NAME] [--layer N] [--rows N]

BERTScore is metaeval's own, with its model already downloaded. The score cache is off.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import data_folder, print_header, print_ratio, timed
from processes import METAEVAL, fastest

import metaeval

SET = "flickr8k-expert"


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--layer", type=int, default=5)
    parser.add_argument("--rows", type=int, default=500, help="score only the first rows")
    given = parser.parse_args()

    data_folder()
    fit, run = (
        fastest([*METAEVAL, each, SET, "--out", scratch / each], 3) for each in ("fit", "run")
    )
    print_header()
    print_ratio("fitting Flickr8k-Expert", "`metaeval run`", fit, run, round(1 / 3, 3))

    data = metaeval.load(SET)
    data = replace(data, candidates=data.candidates[: given.rows])
    specs = scratch / "fit" / "metric.json", f"bertscore(model={given.model},layer={given.layer})"
    # Of two calls, the faster pays for no import or download.
    ours, theirs = (timed(lambda s=s: metaeval.score(data, [s], cache=False), 2) for s in specs)
    print_ratio(f"scoring {len(data):,} captions with the fit", given.model, ours, theirs, 20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

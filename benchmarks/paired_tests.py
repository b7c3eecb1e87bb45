"""All 105 pairs of WMT24's 15 English-Czech systems, beside sacrebleu's 14 against a baseline.

METAEVAL_DATA=... python benchmarks/paired_tests.py

Both are whole processes. tests/analyses/test_compare.py checks that they agree.
"""

import sys
import tempfile

from harness import data_folder, print_header, print_ratio
from processes import METAEVAL, fastest

if __name__ == "__main__":
    folder = data_folder() / "wmt24-esa" / "txt"
    systems = sorted(folder.glob("system-outputs/en-cs/*.txt"))
    reference = folder / "references" / "en-cs.refA.txt"
    with tempfile.TemporaryDirectory() as out:
        options = ["--reference", reference, "-m", "bleu", "-m", "chrf", "--out", out]
        ours = fastest([*METAEVAL, "compare", *systems, *options], 3)
    peer = [sys.executable, "-m", "sacrebleu", reference, "-i", *systems, "-m", "bleu", "chrf"]
    theirs = fastest([*peer, "--paired-bs", "--format", "text"], 2)
    print_header()
    print_ratio("105 pairs and the report", "sacrebleu --paired-bs, 14 pairs", ours, theirs, 2)

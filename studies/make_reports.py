"""Make the reports on the catalogue's sets again, and the findings that `metaeval probe` quotes.

    python studies/make_reports.py

It needs the `neural` extra for BERTScore. Each study also runs alone, with more options.
"""

import fitting
import open_ended_answers
import references
import reproductions
import score_gaps
import which_judge
import which_metric
from reporting import ROOT, run_script


def main() -> None:
    findings = ROOT / "metaeval" / "data" / "catalogue" / "findings.csv"
    which_metric.main(["--findings", str(findings)])
    reproductions.main([])
    open_ended_answers.main([])
    references.main([])
    which_judge.main([])
    fitting.main([])
    score_gaps.main([])


if __name__ == "__main__":
    run_script(main)

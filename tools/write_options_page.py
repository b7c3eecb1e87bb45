"""Writes docs/options.md from the fields of `Study`.

python tools/write_options_page.py
"""

from pathlib import Path

from metaeval.analysis.diagnosis_options import DiagnosisOptions, ProbeOptions
from metaeval.cli.flags import describe, spellings
from metaeval.data.options import ReadOptions
from metaeval.report.markdown import escape
from metaeval.report.options import ReportOptions
from metaeval.study.model import RunOptions, SampleOptions, Study
from metaeval.study.scoring_options import ScoringOptions

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
GROUPS = {
    "Reading": ReadOptions,
    "Scoring": ScoringOptions,
    "Statistics and diagnosis": DiagnosisOptions,
    "The run": RunOptions,
    "The report": ReportOptions,
    "`metaeval probe`": ProbeOptions,
    "`metaeval sample`": SampleOptions,
}
INTRODUCTION = """\
# Study options

<!-- Written by tools/write_options_page.py. -->

Every option is a key of a study file, a keyword in Python and a flag. Flags and keywords win over
a study file, which wins over a catalogue set's protocol. A repeatable option takes one value or a
list; a `KEY=VALUE` flag is a table, as in `where = { split = "test" }`.

A study file is TOML, and has one more key: `input`, which is a file, a list of files or a catalogue
name. Paths in it are relative to the file, and its `out` serves `run` alone.
[A first study](first-study.md) has an example.

Exit status is 0 when done, 2 for bad input or usage, and 1 for anything else.
"""


def options_page() -> str:
    lines, left = [INTRODUCTION], dict(Study.model_fields)
    for title, group in GROUPS.items():
        lines += [f"## {title}\n", "| key | flag | meaning |", "|---|---|---|"]
        for name in group.model_fields:
            if field := left.pop(name, None):
                flags = ", ".join(f"`{flag}`" for flag in spellings(name, field))
                meaning = escape(describe(field)).replace("\\`", "`")
                lines.append(f"| `{name}` | {flags} | {meaning} |")
        lines.append("")
    if left:
        raise ValueError(f"Options in no group: {', '.join(left)}")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(options_page(), encoding="utf-8")

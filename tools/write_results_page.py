"""Writes the last section of docs/results.md and the tables' annotations, from the registry.

python tools/write_results_page.py
"""

from pathlib import Path

from metaeval.analyses.registry import TABLES

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MODULE = Path(__file__).parents[1] / "metaeval" / "analyses" / "table_attributes.py"
HEADING = "## Every column\n"
TYPES = {"bool": "yes or no", "int": "count", "float": "number", "text": "text", "finding": "text"}


def results_page() -> str:
    lines = [
        PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + HEADING,
        "<!-- From here on, written by tools/write_results_page.py. -->\n",
        "A column marked † quotes the data, and `--hide-text` changes it.",
    ]
    for name, row in TABLES.items():
        lines += [f"\n### `{name}`\n", f"A row is {row.__doc__}.\n"]
        lines += ["| column | type | meaning |", "|---|---|---|"]
        for column in row.columns.values():
            mark = " †" if not column.is_safe else ""
            lines.append(f"| `{column.name}`{mark} | {TYPES[column.type]} | {column.meaning} |")
        if row.others:
            lines.append(f"| the others | | {row.others} |")
    return "\n".join(lines) + "\n"


def attributes_module() -> str:
    lines = [
        '"""For type checkers and editors. Written by tools/write_results_page.py."""\n',
        "import pandas as pd\n\n",
        "class TableAttributes:",
        *(f"    {name}: pd.DataFrame" for name in sorted(TABLES)),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(results_page(), encoding="utf-8")
    MODULE.write_text(attributes_module(), encoding="utf-8")

"""Writes the last section of docs/results.md and the tables' annotations, from the registry.

python tools/write_results_page.py
"""

from collections import Counter
from pathlib import Path

from metaeval.analyses.registry import TABLES
from metaeval.analyses.tables import Column

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MODULE = Path(__file__).parents[1] / "metaeval" / "analyses" / "table_attributes.py"
HEADING = "## Every column\n"
TYPES = {"bool": "yes/no", "int": "count", "text": "text", "finding": "text"}
# A column that this many tables have, with one meaning, is explained once.
SHARED_BY = 3


def described(column: Column) -> str:
    kind = "" if column.type == "float" else f" ({TYPES[column.type]})"
    return f"- `{column.name}`{kind}{'' if column.is_safe else '†'}: {column.meaning}"


def results_page() -> str:
    uses = Counter(column for row in TABLES.values() for column in row.columns.values())
    commonest = {c.name: c for c, count in uses.most_common()[::-1] if count >= SHARED_BY}
    shared = [column for column in uses if commonest.get(column.name) == column]
    lines = [
        PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + HEADING,
        "<!-- From here on, written by tools/write_results_page.py. -->\n",
        "A column holds a real number, unless its type follows its name. One marked † quotes the",
        "data, and `--hide-text` changes it. Many tables have these columns:\n",
        *map(described, shared),
    ]
    first_with: dict[tuple[Column, ...], str] = {}
    for name, row in TABLES.items():
        columns = tuple(row.columns.values())
        text = f"A row is {row.__doc__}."
        own = [described(column) for column in columns if column not in shared]
        if first_with.setdefault(columns, name) != name:
            text, own = f"{text} It has the columns of `{first_with[columns]}`.", []
        elif common := [f"`{column.name}`" for column in columns if column in shared]:
            text += f" It has {', '.join(common)}{', and:' if own or row.others else '.'}"
        own += [f"- Further columns: {row.others}"] if row.others else []
        lines += [f"\n### `{name}`\n", text, *(["", *own] if own else [])]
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

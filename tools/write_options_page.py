"""Writes docs/options.md, and the typed keywords, from the fields of `Study`.

python tools/write_options_page.py
"""

import runpy
from pathlib import Path

from metaeval.cli.flags import GROUPS, describe, group_of, spellings
from metaeval.render.markdown import escape
from metaeval.study.model import Study
from metaeval.study.usage import commands_using

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """\
# Study options

<!-- Written by tools/write_options_page.py. -->

Every option is a key of a study file, a keyword in Python and a flag. Flags and keywords win over
a study file, which wins over a catalogue set's protocol. A repeatable option takes one value or a
list; a `KEY=VALUE` flag is a table, as in `where = { split = "test" }`.

A study file is TOML, and has one more key: `input`, which is a file, a list of files or a catalogue
name. Paths in it are relative to the file, and its `out` serves `run` alone.
[A first study](first-study.md) has an example.

Exit status is 0 when done, 2 for bad input or usage, 3 when `--fail-if-worse` fails, and 1 for anything else.

## An option acts, or you are told

| An option that | is |
|---|---|
| the command does not use, given as a flag or a keyword | refused |
| the command does not use, in a study file | left for the commands that do, with a note |
| a run has nothing to apply to, such as `beta` without accept-or-reject ratings | named in a note |

`results.json` records none of these. The functions take the options of the commands that they are
named after, but `score` has no `by`. `evaluate` takes those of `run` less `out`. `load` takes all.
"""


def options_page() -> str:
    lines = [INTRODUCTION]
    for title, group in GROUPS.items():
        lines += [f"## {title}\n", "| key | flag | meaning | commands |", "|---|---|---|---|"]
        for name in group.model_fields:
            if group_of(name) == title:
                field = Study.model_fields[name]
                flags = ", ".join(f"`{flag}`" for flag in spellings(name, field))
                meaning = escape(describe(field)).replace("\\`", "`")
                users = ", ".join(commands_using(name))
                lines.append(f"| `{name}` | {flags} | {meaning} | {users} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(options_page(), encoding="utf-8")
    runpy.run_path(str(Path(__file__).with_name("write_keywords.py")), run_name="__main__")

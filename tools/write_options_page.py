"""Writes docs/options.md, and the typed keywords, from the fields of `Study`.

python tools/write_options_page.py
"""

import runpy
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

from metaeval.cli.flags import GROUPS, describe, group_of, spellings
from metaeval.prose import in_prose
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

Exit status is 0 when done, 2 for bad input or usage, 3 when `--fail-if-worse` fails, and 1 for
anything else.

## An option acts, or you are told

Each section below says which commands use its options, and an option that differs says so itself.

- A flag or a keyword that the command does not use is refused. In a study file, such an option is
  left for the commands that do use it, with a note.
- An option that a run has nothing to apply to, such as `beta` without accept-or-reject ratings, is
  named in a note. `results.json` records only the options that acted.
- A Python function takes the options of the command that it is named after, but `score` has no
  `by`. `evaluate` takes those of `run` less `out`, and `load` takes all.
- The other commands that write have an `--out` of their own, which is no key of a study file.
"""


def named(commands: Sequence[str]) -> str:
    return in_prose([f"`{command}`" for command in commands])


def exception(own: Sequence[str], usual: Sequence[str]) -> str:
    if own == usual:
        return ""
    if set(own) > set(usual):
        return f" *Also for {named([command for command in own if command not in usual])}.*"
    return f" *Only for {named(own)}.*"


def options_page() -> str:
    lines = [INTRODUCTION]
    for title, group in GROUPS.items():
        users = {n: tuple(commands_using(n)) for n in group.model_fields if group_of(n) == title}
        usual = mode(users.values())
        lines += [f"## {title}\n", f"For {named(usual)}.\n"]
        lines += ["| key | flag | meaning |", "|---|---|---|"]
        for name, own in users.items():
            field = Study.model_fields[name]
            flags = ", ".join(f"`{flag}`" for flag in spellings(name, field))
            meaning = escape(describe(field)).replace("\\`", "`")
            lines.append(f"| `{name}` | {flags} | {meaning}{exception(own, usual)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(options_page(), encoding="utf-8")
    runpy.run_path(str(Path(__file__).with_name("write_keywords.py")), run_name="__main__")

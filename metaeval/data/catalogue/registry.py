"""The catalogue's entries by name, the text of `metaeval datasets`, and what was found on them."""

import textwrap
from dataclasses import replace
from importlib import import_module
from importlib.resources import files

import pandas as pd

from metaeval.data.catalogue.downloads import address, local_copy, locate_files
from metaeval.data.catalogue.entry import Entry, RemoteFile
from metaeval.data.dataset import Dataset, Origin
from metaeval.errors import InputError, suggest
from metaeval.progress import SILENT, Progress

# The sets' modules, in the order in which their entries are listed.
_MODULES = "flickr8k thumb pascal50s summeval ted wmt24 webnlg usr nq301 kpqa stsb vizwiz"
_MODULES += " summeval_judges llmbar evouna"

_WIDTH = 100

FINDING_COLUMNS = [
    "dataset",
    "task",
    "dimension",
    "level",
    "coefficient",
    "metric",
    "estimate",
    "low",
    "high",
    "rank",
]


def entries() -> dict[str, Entry]:
    modules = (import_module(f"{__package__}.{name}") for name in _MODULES.split())
    declared = (value for module in modules for value in vars(module).values())
    return {entry.name: entry for entry in declared if isinstance(entry, Entry)}


def find_entry(name: str) -> Entry:
    known = entries()
    if name not in known:
        raise InputError(f"The catalogue has no set {name!r}. {suggest(name, known)}")
    return known[name]


def load_entry(name: str, progress: Progress = SILENT) -> Dataset:
    """Read a public set, downloading the files that have no local copy."""
    entry = find_entry(name)
    paths, hashes = locate_files(entry, progress)
    origin = Origin(hashes, entry.task, entry.citation, entry.credit, entry.licence, entry.protocol)
    origin = replace(origin, slice_meanings=entry.slice_meanings)
    return replace(entry.read(paths), name=name, defaults=dict(entry.defaults), origin=origin)


def describe_catalogue() -> str:
    """Every set with its task, whether it is on this machine, and what it holds."""
    listed = entries().values()
    width = max(len(entry.name) for entry in listed) + 2
    lines = []
    for entry in listed:
        here = all(local_copy(entry, file) for file in entry.files)
        lines.append(f"{entry.name:{width}}{entry.task}, {'on disk' if here else 'to download'}")
        lines.append(_wrap(entry.summary, " " * width, " " * width))
    lines.append("\n`metaeval datasets NAME` describes a set, and `metaeval run NAME` studies it.")
    return "\n".join(lines)


def describe_entry(name: str) -> str:
    """One set's credit, licence, protocol, traps and files."""
    entry = find_entry(name)
    defaults = [
        f"{key}: {' '.join(value) if isinstance(value, tuple) else value}"
        for key, value in entry.defaults.items()
    ]
    sections = {
        "Citation": [_wrap(entry.citation)],
        "Credit": [_wrap(entry.credit)],
        "Licence": [_wrap(entry.licence)],
        "Protocol": [_wrap(entry.protocol)],
        "Defaults": [_wrap(default, rest="    ") for default in defaults],
        "Traps": [_wrap(trap, "  - ", "    ") for trap in entry.traps],
        f"Files, in $METAEVAL_DATA/{entry.folder}": [_file(entry, file) for file in entry.files],
    }
    title = _wrap(f"{entry.name} ({entry.task}): {entry.summary}.", "", "")
    return "\n\n".join([title, *("\n".join([head, *body]) for head, body in sections.items())])


def _file(entry: Entry, file: RemoteFile) -> str:
    path = local_copy(entry, file)
    state = f"found at {path}" if path else "not on disk"
    return f"  {file.name}\n    from {address(file)}\n    {state}"


def _wrap(text: str, first: str = "  ", rest: str = "  ") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def catalogue_findings() -> pd.DataFrame:
    """Each metric's agreement with people on each rated set, with a 95% interval.

    A set's first line has its main dimension and level. `rank` is 1 for the metrics of the
    leading cluster. studies/make_reports.py writes the table.
    """
    with files(__package__).joinpath("findings.csv").open("rb") as stream:
        return pd.read_csv(stream)[FINDING_COLUMNS]

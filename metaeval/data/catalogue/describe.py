"""The text of `metaeval datasets`."""

import textwrap

from metaeval.data.catalogue.downloads import address, local_copy
from metaeval.data.catalogue.entry import Entry, RemoteFile
from metaeval.data.catalogue.registry import entries, find_entry

_WIDTH = 100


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

"""The command that draws a study's next round, for any advice that asks for more ratings."""

import math
import shlex
from pathlib import Path

from metaeval.data.catalogue.registry import entries
from metaeval.data.dataset import Dataset
from metaeval.data.sheets.joining import sheet_token
from metaeval.data.sheets.key import Key
from metaeval.files import typed_path
from metaeval.findings import mark


def next_round(dataset: Dataset, *, outputs: float = 0, growth: float = 0) -> str:
    """A sentence for a finding, with a space before it, on how to get so many more rated.

    growth: in place of `outputs`, how many more for each that is rated.
    It is "" unless the ratings came from sheets of one set of outputs, and some of those are left.
    """
    keys = dataset.reading.keys
    populations = {key.population.digest: key.population for key in keys if key.population}
    if not keys or len(populations) > 1:
        return ""
    earlier = {token for key in keys for token in key.after}
    latest = [key for key in keys if key.sheet not in earlier]
    last = max(latest, key=lambda key: (key.population is not None, len(key.after)))
    sides = 2 if last.form.pairs else 1
    rated = dataset.ratings["candidate"].nunique() + dataset.preferences["a"].nunique()
    # A sheet takes as many whole items as fit.
    an_item = math.ceil(len(last.rows) / sides / len({row.output["item"] for row in last.rows}))
    size = math.ceil((outputs or growth * rated) / an_item) * an_item
    drawn = {name for key in keys for name in key.drawn}
    left = (last.population.size - len(drawn)) // sides if last.population else math.inf
    if not left:
        return ""
    words = ["metaeval sample", *map(_marked, drawn_from(last, dataset))]
    words += [f"--after {_marked(typed_path(key.path))}" for key in latest]
    words += [f"--size {min(size, left)}"] if size else []
    what = f"the {left:,} that are left" if size > left else "more"
    return f" To draw {what}: `{' '.join(words)}`."


def _marked(path: str) -> str:
    return mark(path, "text", shlex.quote(path))


def drawn_from(key: Key, dataset: Dataset | None = None) -> list[str]:
    """The inputs of a sheet, as they would be typed here, or OUTPUTS where they are not known."""
    inputs = key.population.inputs if key.population else []
    paths = {name: key.path.parent.resolve() / name for name in inputs if name not in entries()}
    if inputs and all(path.exists() for path in paths.values()):
        return [typed_path(paths[name]) if name in paths else name for name in inputs]
    # The key is of version 1, or has been moved. The study may have the outputs beside the sheets.
    files = [name for name in (dataset.origin.hashes if dataset else ()) if Path(name).is_file()]
    return [typed_path(Path(name)) for name in files if not sheet_token(name)] or ["OUTPUTS"]

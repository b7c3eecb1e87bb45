"""An edited results folder renders, or gets one line."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from metaeval import InputError, Results

SAVED = sorted(Path(__file__).parent.glob("saved/format-*"))
VALUES = [None, "", "x", -1, 1e999, [], {}, True, "nan", "1e999"]


def edit_manifest(folder, rng):
    parent = manifest = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    key = rng.choice(list(parent))
    while isinstance(parent[key], dict) and parent[key] and rng.random() < 0.8:
        parent = parent[key]
        key = rng.choice(list(parent))
    if rng.random() < 0.4:
        del parent[key]
    else:
        parent[key] = rng.choice(VALUES)
    (folder / "results.json").write_text(json.dumps(manifest))


def edit_table(folder, rng):
    path = rng.choice(sorted(folder.glob("*.csv")))
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    column, value = rng.randrange(len(rows[0])), rng.choice(VALUES)
    for row in rows[1:] if rng.random() < 0.5 else [rng.choice(rows)]:
        row[column] = value
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.mark.slow
@pytest.mark.parametrize("edit", [edit_manifest, edit_table])
def test_an_edit_is_never_a_traceback(edit, tmp_path):
    rng, refusals = random.Random(0), []
    for trial in range(8):
        folder = shutil.copytree(rng.choice(SAVED), tmp_path / str(trial))
        edit(folder, rng)
        try:
            Results.open(folder).save(tmp_path / "out", hide_text=trial % 2 == 1)
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert not [message for message in refusals if "\n" in message]


def test_tables_that_no_longer_fit_together_are_named(tmp_path):
    folder = shutil.copytree(SAVED[0], tmp_path / "edited")
    path = folder / "correlations.csv"
    path.write_text(path.read_text().replace("kendall", "kendal"))
    with pytest.raises(InputError, match=r"do not fit together .*kendal"):
        Results.open(folder).save(folder)
    assert "kendal," in path.read_text()

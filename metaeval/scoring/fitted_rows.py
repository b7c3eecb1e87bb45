"""Tells the outputs that a metric was fitted to, on which its agreement would be flattered."""

import base64
import hashlib
import json
from pathlib import PurePath

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.fitted import Fitted
from metaeval.metrics.scores import Scores
from metaeval.prose import counted

_HASH_LENGTH = 8
# Texts that are shorter than this together, such as "yes" for "yes", recur in fresh data.
_DISTINCTIVE = 40
# Even long ones recur now and then, and so few move no figure.
_MOST_SEEN = 0.05
_NEARLY_ALL = 0.99


def fitted_on(dataset: Dataset, rows: Ints, scores: Floats) -> str:
    """`MetricFile.fitted_on`. scores: the saved metric's, for every candidate."""
    return "".join(sorted(set(_hashes(dataset, rows, scores)[0])))


def refuse_fitted_rows(dataset: Dataset, scores: Scores, metric: Fitted) -> None:
    sides = dataset.ratings["candidate"], dataset.preferences["a"], dataset.preferences["b"]
    rated = np.unique(np.concatenate(sides).astype(np.int64))
    saved = metric.file.fitted_on
    known = {saved[at : at + _HASH_LENGTH] for at in range(0, len(saved), _HASH_LENGTH)}
    hashes, is_distinctive = _hashes(dataset, rated, scores.values)
    is_seen = np.array([each in known for each in hashes], dtype=bool)
    distinct = set(hashes)
    are_all_seen = len(known & distinct) >= _NEARLY_ALL * min(len(known), len(distinct)) > 0
    if are_all_seen or (is_seen & is_distinctive).sum() > _MOST_SEEN * len(rated):
        raise InputError(
            f"{scores.label} was fitted to {is_seen.sum():,} of the "
            f"{counted(len(rated), 'rated output')} of {dataset.name}, and would be flattered on "
            "them. The report of `metaeval fit` has its held-out figures. To measure it again, "
            "use ratings of other outputs."
        )


def _hashes(dataset: Dataset, rows: Ints, scores: Floats) -> tuple[list[str], Bools]:
    """A hash of each output's texts, and whether they suffice. If not, it has ids and the score."""
    roles = ["candidate", "references", "source", "image", "item", "system"]
    frame = dataset.candidates.iloc[rows].reindex(columns=roles, fill_value="")
    hashes, is_distinctive = [], []
    for row, score in zip(frame.itertuples(index=False, name=None), scores[rows], strict=True):
        candidate, references, source, image, *ids = row
        texts = [candidate, source, image and PurePath(image).name, *sorted(set(references))]
        is_distinctive.append(sum(map(len, texts)) >= _DISTINCTIVE)
        content = texts if is_distinctive[-1] else [*texts, *ids, f"{score:.6g}"]
        digest = hashlib.sha256(json.dumps(content).encode()).digest()
        hashes.append(base64.b64encode(digest).decode()[:_HASH_LENGTH])
    return hashes, np.array(is_distinctive, dtype=bool)

"""The confusion matrix and the table of classes behind the label metrics' averages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.findings import Finding, mark_quoted, notice, warning
from metaeval.metrics.batch import Batch
from metaeval.metrics.labels.classification import Fbeta, Precision, Recall
from metaeval.metrics.labels.reading import named_labels, read_labels
from metaeval.prose import counted
from metaeval.text.tokens import number

_MOST_SHOWN = 20
_OTHERS = "(others)"
_NOTABLE_GAP = 0.05


@dataclass(frozen=True, eq=False)
class LabelSummary:
    """One system's labels. `system` is "" where the data has no systems.

    confusion: a line for each true label and a column for each predicted one. Past 20 classes,
        the rarest share the last line and column.
    classes: precision, recall, f1 (NaN for 0 / 0) and rows, indexed by label, for every class.
    """

    system: str
    confusion: pd.DataFrame
    classes: pd.DataFrame
    notes: tuple[Finding, ...]


def label_summary(
    batch: Batch, systems: Sequence[str] | None, ignore_case: bool = True
) -> list[LabelSummary]:
    """A summary for each system that has a true label, in the order of the input."""
    true, predicted, labels = read_labels(batch, named_labels(batch), ignore_case)
    codes, names = number([""] * len(batch) if systems is None else systems)
    chosen = ((name, (codes == code) & (true >= 0)) for code, name in enumerate(names))
    return [
        _summarise(name, true[rows], predicted[rows], labels) for name, rows in chosen if rows.any()
    ]


def _summarise(system: str, true: Ints, predicted: Ints, labels: Sequence[str]) -> LabelSummary:
    present, codes = np.unique(np.concatenate([true, predicted]), return_inverse=True)
    true, predicted = np.split(codes, 2)
    names = [labels[at] for at in present]
    counts = [
        np.bincount(chosen, minlength=len(names)).astype(np.float64)
        for chosen in (true[true == predicted], predicted, true)
    ]
    classes = pd.DataFrame(
        {
            "precision": Precision().of_classes(*counts),
            "recall": Recall().of_classes(*counts),
            "f1": Fbeta().of_classes(*counts),
            "rows": counts[2].astype(np.int64),
        },
        index=pd.Index(names, name="label"),
    )
    notes = []
    sums = np.concatenate(counts)[None]
    macro, weighted = Fbeta().corpus_score(sums)[0], Fbeta("weighted").corpus_score(sums)[0]
    largest = int(counts[2].argmax())
    share = counts[2][largest] / len(true)
    if 0.5 < share < 1 and abs(macro - weighted) >= _NOTABLE_GAP:
        label = mark_quoted(names[largest], "label", most=len(names[largest]))
        text = (
            f"Macro F1 is {macro:.2f} and weighted F1 {weighted:.2f}, because {label} has "
            f"{share:.0%} of the rows. Weighted F1 and accuracy mostly measure that class; macro "
            "F1 weighs every class alike."
        )
        notes.append(warning("dominant_class", text))
    if unpredicted := int((counts[1] == 0).sum()):
        text = (
            f"Precision is undefined for {counted(unpredicted, 'class', 'classes')} that the "
            "system never predicts. An average counts it as 0."
        )
        notes.append(notice("never_predicted", text))
    return LabelSummary(system, _confusion(true, predicted, names), classes, tuple(notes))


def _confusion(true: Ints, predicted: Ints, names: list[str]) -> pd.DataFrame:
    if len(names) > _MOST_SHOWN:
        rows = np.bincount(true, minlength=len(names))
        shown = np.sort(np.argsort(-rows, kind="stable")[: _MOST_SHOWN - 1])
        places = np.full(len(names), len(shown))
        places[shown] = np.arange(len(shown))
        true, predicted = places[true], places[predicted]
        names = [*(names[at] for at in shown), _OTHERS]
    cells = np.bincount(true * len(names) + predicted, minlength=len(names) ** 2)
    return pd.DataFrame(
        cells.reshape(len(names), -1),
        index=pd.Index(names, name="true"),
        columns=pd.Index(names, name="predicted"),
    )

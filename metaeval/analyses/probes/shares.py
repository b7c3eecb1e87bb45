"""What both checks report: how often a metric gets a probe right, and examples of it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.probes.cases import ProbedItem
from metaeval.analyses.probes.corpus import Corpus
from metaeval.analyses.probes.perturbations import Probe
from metaeval.arrays import Bools
from metaeval.findings import Finding, notice
from metaeval.prose import counted
from metaeval.render.cells import percent_text
from metaeval.render.document import Figure, Quote
from metaeval.render.figures import plots
from metaeval.stats.intervals import t_quantile, wilson
from metaeval.stats.sample import code_count

FEWEST_ITEMS = 10  # For a share to be drawn, or to reach the verdict.
PASS_MARK = 0.5
EXAMPLES = 2  # For each probe and metric.
FLOAT_NOISE = 1e-12
_PIECE = re.compile(r"[A-Za-z0-9À-ԯ]+|.", re.DOTALL)


class Share(NamedTuple):
    n: int
    estimate: float = nan
    low: float = nan
    high: float = nan


def share_of(right: Bools, items: Sequence[ProbedItem], confidence: float) -> Share:
    """Wilson's interval. Over documents, it takes the effective sample size and Student's t."""
    if not len(right):
        return Share(0)
    share, size = float(right.mean()), float(len(right))
    quantile = float(special.ndtri((1 + confidence) / 2))
    documents = np.unique([item.document for item in items], return_inverse=True)[1]
    if 1 < (count := code_count(documents)) < len(right):
        totals = np.bincount(documents, right - share)
        variance = float(totals @ totals) * count / (count - 1) / size**2
        if variance * size > share * (1 - share):
            size = share * (1 - share) / variance
        quantile = float(t_quantile(count, confidence))
    return Share(len(right), share, *wilson(share, size, quantile))


def why_missing(probe: Probe, corpus: Corpus, made: int, undefined: int) -> Finding | None:
    """Why a share rests on no items, or on fewer than were changed."""
    if probe.english_only and not corpus.is_english:
        text = "This probe is for English, and the references seem to be in another language."
        return notice("probe_needs_english", text)
    if not made:
        text = "This change could be made to none of the references."
        return notice("probe_fits_no_reference", text)
    text = f"The metric is undefined for {undefined:,} of {counted(made, 'change')}."
    return notice("probe_undefined", text) if undefined else None


def heat_map(name: str, subject: str, rows: pd.DataFrame, label: str) -> Figure:
    """The shares by metric, with a line for each value of the column `label`."""
    enough = rows["n"] >= FEWEST_ITEMS
    rows = rows.assign(label=rows[label], share=rows["share"].where(enough))
    grid = rows.pivot(index="label", columns="metric", values="share")
    grid = grid.reindex(index=rows["label"].unique(), columns=rows["metric"].unique())
    caption = f"{subject} Blue is always, and red is never."
    if not enough.all():
        caption += f" A cell with fewer than {FEWEST_ITEMS} items is blank."
    return Figure(
        name, caption, subject, partial(plots.heat_map, grid, grid.map(percent_text), 0, 1)
    )


def diff_quotes(label: str, before: str, changed_label: str, after: str) -> list[Quote]:
    """Both texts with what differs marked, or neither where the text is hidden."""
    if not before:
        return []
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    steps = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    removed = [("".join(old[i:j]), tag != "equal") for tag, i, j, _, _ in steps if i < j]
    added = [("".join(new[i:j]), tag != "equal") for tag, _, _, i, j in steps if i < j]
    return [Quote(label, removed), Quote(changed_label, added or [("(empty)", False)])]

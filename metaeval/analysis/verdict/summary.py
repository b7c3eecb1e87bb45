"""One dimension's verdict, made from the other tables."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from metaeval.analysis.judged import FEWEST_ITEMS
from metaeval.analysis.standing import Standing
from metaeval.analysis.verdict import choice, faults
from metaeval.analysis.verdict.wording import Sentence, decimal, listed
from metaeval.errors import counted


def summarise(
    tables: Mapping[str, pd.DataFrame],
    outputs: Standing | None,
    systems: Standing | None,
    items: int,
    *,
    model_labelled: bool,
) -> Iterator[Sentence]:
    """`tables` hold the lines of one dimension."""
    raters = "the model's labels" if model_labelled else "people"
    chosen = list(choice.for_outputs(outputs, items, raters)) if outputs else []
    yield from chosen
    if systems:
        yield from choice.for_systems(systems, tables["systems"], items, raters)
    leader = outputs.ranking[0] if outputs and outputs.ranking else ""
    if outputs and leader and items >= FEWEST_ITEMS:
        yield from _ceiling(tables, outputs, raters)
        yield from choice.against_baseline(outputs)
    yield from faults.misplaced_systems(tables["systems"], tables["reversals"], raters)
    yield from faults.failing_slices(tables["slices"], leader, raters)
    yield from faults.biased_metrics(tables["biases"], leader)
    if outputs and leader and items >= FEWEST_ITEMS:
        if chosen[0].metric:
            yield from _other_winners(tables["winners"], outputs)
            yield from _gap(tables["gaps"], leader, raters)
            yield from _plan(tables["plans"])
        yield from _combination(tables["combinations"])
    yield from _caveats(tables["biases"], model_labelled)


def _ceiling(
    tables: Mapping[str, pd.DataFrame], outputs: Standing, raters: str
) -> Iterator[Sentence]:
    yield from ()


def _other_winners(winners: pd.DataFrame, outputs: Standing) -> Iterator[Sentence]:
    """Say so where the choice is not merely among metrics that cannot be told apart anyway."""
    leader = outputs.ranking[0]
    below_systems = winners.loc[winners["level"] != "system", "metric"]
    others = [metric for metric in below_systems.unique() if outputs.beats(leader, metric)]
    if others:
        yield Sentence(
            "winners",
            f"The choice depends on the statistic: {leader} leads under "
            f"{(below_systems == leader).sum()} of {len(below_systems)} choices of level, "
            f"coefficient and pooling, and {listed(others)} under others.",
            leader,
        )


def _gap(gaps: pd.DataFrame, leader: str, raters: str) -> Iterator[Sentence]:
    own = gaps[gaps["metric"] == leader]
    reached = own[own["gap"].notna()]
    steps = [
        f"{share:.0%} of the time at a gap of {gap:.2g}"
        for share, gap in zip(reached["agreement"], reached["gap"], strict=True)
    ]
    if steps:
        never = "" if len(steps) == len(own) else f", and never {own['agreement'].max():.0%}"
        text = f"Of two outputs, {raters} prefer the one with the higher {leader} {listed(steps)}"
        yield Sentence("planning", f"{text}{never}.", leader)
    elif own["note"].str.startswith("Never").any():
        text = f"No gap in {leader} is wide enough for {raters} to agree with it"
        yield Sentence("planning", f"{text} {own['agreement'].min():.0%} of the time.", leader)


def _plan(plans: pd.DataFrame) -> Iterator[Sentence]:
    for plan in plans[plans["more_items"] > 0].to_dict("records"):
        pair = f"{plan['metric_a']} from {plan['metric_b']}"
        if plan["items_needed"] > 20 * plan["items"]:
            text = f"Separating {pair} would take over 20 times as many rated items."
        else:
            more = counted(int(float(f"{plan['more_items']:.2g}")), "more rated item")
            text = f"About {more} would separate {pair}, if the gap between them is real."
        yield Sentence("planning", text, plan["metric_a"])


def _combination(combinations: pd.DataFrame) -> Iterator[Sentence]:
    for line in combinations[combinations["better"].astype(bool)].to_dict("records"):
        scale = "standardised scores" if line["coefficient"] == "pearson" else "percentiles"
        yield Sentence(
            "planning",
            f"On held-out items, {line['combination']} (as {scale}) beats any one metric "
            f"({decimal(line['estimate'])} against {decimal(line['best_estimate'])}).",
        )


def _caveats(biases: pd.DataFrame, model_labelled: bool) -> Iterator[Sentence]:
    if np.any(biases["flagged"].astype(bool) & ~biases["corrected"].astype(bool)):
        yield Sentence(
            "caveat",
            "Noise in these ratings could not be measured, which takes several raters who agree, "
            "and it may exaggerate the biases above.",
        )
    if model_labelled:
        yield Sentence(
            "caveat", "These ratings are model-labelled, and are no evidence about human judgment."
        )

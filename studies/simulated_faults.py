"""Simulated studies in which the truth is known, for checking the diagnosis.

Every output has a true quality. Raters and fair metrics see it through noise of their own, and
a planted fault changes only the metric named `planted`.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.confounding import system_exposures
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.agreement.own_rows import allow_for_gaps
from metaeval.analyses.agreement.systems import system_rows, system_table
from metaeval.analyses.alignment import align
from metaeval.analyses.diagnosis.biases import find_biases
from metaeval.analyses.diagnosis.diagnose import diagnose
from metaeval.analyses.diagnosis.groupings import groupings
from metaeval.analyses.diagnosis.reversals import find_reversals
from metaeval.analyses.diagnosis.sample import draw_sample
from metaeval.analyses.diagnosis.slices import SMALLEST_SHORTFALL, find_slices, shortfall_in
from metaeval.analyses.legacy import Tables
from metaeval.analyses.options import DiagnosisOptions
from metaeval.analyses.verdict.decide import give_verdict
from metaeval.data.dataset import Dataset
from metaeval.metrics.length import Length
from metaeval.metrics.scores import Scores
from metaeval.stats.ranking import adjust_p

DOMAINS = np.array(["legal", "news", "sport"])
FAILING_DOMAIN, FAVOURED_SYSTEM = "legal", "system 2"


@dataclass(frozen=True)
class World:
    """tracking: better systems really are better, and so are longer outputs if `wordy`.

    uneven: in one domain quality varies half as much, and in another raters are twice as noisy.
    metrics: those past the fourth are fair, and range from very good to weak.
    weak: those further metrics are nearly all noise, and answer in whole numbers.
    gaps: `planted` gives no score to 7% of the outputs, drawn at random or the truly worst.
    anonymous: raters have no ids, and each output's ratings are stored in sorted order.
    scale: `likert` rounds to 1 to 5, with many outputs at the top, and under `ceiling` most are.
        `penalties` are like MQM's: often zero, and now and then huge.
    """

    items: int = 200
    systems: int = 5
    raters: int = 3
    scale: Literal["continuous", "likert", "ceiling", "penalties", "binary", "preference"] = (
        "continuous"
    )
    tracking: bool = False
    wordy: bool = True
    uneven: bool = False
    anonymous: bool = False
    metrics: int = 4
    weak: bool = False
    gaps: Literal["", "random", "worst"] = ""
    fault: Literal["", "domain", "length", "system"] = ""


def simulate(world, seed):
    """Return a dataset, and the scores of its metrics and the length baseline."""
    generator = np.random.default_rng(seed)
    item = np.repeat(np.arange(world.items), world.systems)
    system = np.tile(np.arange(world.systems), world.items)
    domain = DOMAINS[generator.integers(len(DOMAINS), size=world.items)][item]

    def noise(size=1.0):
        """Part of it is shared by the outputs of one item."""
        shared = generator.normal(size=world.items)[item]
        return size * (0.5 * shared + np.sqrt(0.75) * generator.normal(size=len(item)))

    quality = noise() * np.where(world.uneven & (domain == "news"), 0.5, 1)
    wordiness = noise()
    if world.tracking:
        quality += (system - system.mean()) * 1.6 / max(world.systems - 1, 1)
        wordiness = 0.6 * quality * world.wordy + 0.8 * wordiness
    words = np.maximum(np.round(12 * np.exp(0.35 * wordiness)), 1).astype(int)

    planted = quality + noise(0.7)
    if world.fault == "domain":
        planted = np.where(domain == FAILING_DOMAIN, noise(planted.std()), planted)
    elif world.fault == "length":
        planted += 0.6 * wordiness
    elif world.fault == "system":
        planted += 1.0 * (system == 1)
    if world.gaps:
        order = quality if world.gaps == "worst" else generator.random(len(item))
        planted[order < np.quantile(order, 0.07)] = np.nan
    scores = [
        Scores("good", quality + noise(0.7)),
        Scores("planted", planted),
        # Like BLEU: skewed, with many scores tied at zero.
        Scores("skewed", np.maximum(np.exp(0.7 * (quality + noise())) - 0.7, 0)),
        Scores("weak", quality + noise(2.5)),
        Scores("length", words.astype(float), metric=Length()),
    ]
    for number, size in enumerate(np.geomspace(0.3, 2, world.metrics - 4), 5):
        values = np.round((quality + noise(10)) / 10) if world.weak else quality + noise(size)
        scores.append(Scores(f"metric {number}", values))

    carelessness = np.where(world.uneven & (domain == "sport"), 2, 1)
    seen = [
        quality + noise() * carelessness + generator.normal(0, 0.3) for _ in range(world.raters)
    ]
    candidates = pd.DataFrame(
        {
            "row": np.arange(len(item)),
            "item": item.astype(str),
            "system": [f"system {code + 1}" for code in system],
            "candidate": ["word " * count for count in words],
        }
    )
    if world.systems == 1:
        candidates = candidates.drop(columns="system")
    judgments = (
        _votes(seen, world, generator) if world.scale == "preference" else _ratings(seen, world)
    )
    extra = pd.DataFrame({"domain": domain})
    return Dataset("simulated", candidates, extra=extra, **judgments), scores


def _ratings(seen, world):
    values = np.concatenate(np.sort(seen, axis=0) if world.anonymous else seen)
    if world.scale in ("likert", "ceiling"):
        values = np.clip(np.round((3.8 if world.scale == "likert" else 5.3) + values), 1, 5)
    elif world.scale == "penalties":
        values = -np.minimum(np.floor(np.exp(0.3 - values)), 25)
    elif world.scale == "binary":
        values = (values > -0.4).astype(float)
    rater, candidate = divmod(np.arange(len(values)), len(seen[0]))
    names = "" if world.anonymous else rater.astype(str)
    columns = {"candidate": candidate, "dimension": "quality", "rater": names}
    return {"ratings": pd.DataFrame(columns | {"value": values})}


def _votes(seen, world, generator):
    """Each output meets another of its item, and every rater votes."""
    a = np.arange(len(seen[0]))
    b = a - a % world.systems + (a + generator.integers(1, world.systems, len(a))) % world.systems
    votes = [
        pd.DataFrame({"a": a, "b": b, "dimension": "quality", "rater": str(rater)}).assign(
            value=np.sign(values[a] - values[b])
        )
        for rater, values in enumerate(seen)
    ]
    return {"preferences": pd.concat(votes, ignore_index=True)}


def diagnosis_of(dataset, scores, **options):
    """The tables of agreement and of the diagnosis, by name."""
    options = DiagnosisOptions(**{"jobs": 1} | options)
    aligned = align(dataset, scores, options)
    agreement = measure_agreement(dataset, scores, aligned, options)
    agreement = allow_for_gaps(agreement, dataset, scores, aligned, options)
    found = agreement | diagnose(dataset, scores, aligned, agreement, options)
    return (found | give_verdict(dataset, scores, aligned, found, options)).frames


def flags_in(world, seed):
    """Diagnose one simulated study. Flags need no draws, which only give intervals."""
    dataset, scores = simulate(world, seed)
    coefficient = "pairwise_accuracy" if world.scale == "preference" else "pearson"
    return diagnosis_of(
        dataset, scores, by="domain", draws=0, levels="pooled", coefficients=coefficient, seed=seed
    )


def faults_in(world, seed):
    """The rows of `slices`, `biases` and `reversals` alone, which is several times quicker."""
    dataset, scores = simulate(world, seed)
    options = DiagnosisOptions(by="domain", draws=0, seed=seed, jobs=1)
    (aligned,) = align(dataset, scores, options)
    sample = draw_sample(dataset, aligned, {"length"}, seed)
    rows = {"slices": [], "reversals": []}
    # Estimates are most of a slice's cost, and matter only where a shortfall may be flagged.
    shortfalls = [shortfall_in(sample, each) for each in groupings(dataset, sample, options.by)]
    p, size = (
        np.concatenate(
            [getattr(each, name)[list(sample.contenders), :-1].ravel() for each in shortfalls]
        )
        for name in ("p", "size")
    )
    if ((p * np.isfinite(p).sum() < 0.5) & (size >= SMALLEST_SHORTFALL)).any():
        rows["slices"] = list(find_slices(dataset, sample, None, options))
    else:
        rows["slices"] = [{"p": value, "flagged": False} for value in p]
    rows["biases"] = find_biases(sample, options.confidence)
    tests = rows["slices"] + rows["biases"]
    for test, p in zip(
        tests, adjust_p(np.array([test["p"] for test in tests]), "holm"), strict=True
    ):
        test["flagged"] &= p < 0.05
    if aligned.systems is not None:
        systems = system_table(dataset, aligned, system_rows(dataset, scores, aligned, "mean"))
        exposures = system_exposures(dataset, "quality")
        found = find_reversals(
            aligned, pd.DataFrame(systems), {"length"}, 0.05, lambda _: None, exposures
        )
        rows["reversals"] = list(found)
    return rows


def choices_in(world, seed):
    """The verdict's code for single outputs and for systems, at the default levels."""
    dataset, scores = simulate(world, seed)
    coefficient = "pairwise_accuracy" if world.scale == "preference" else "pearson"
    options = DiagnosisOptions(draws=100, coefficients=coefficient, seed=seed, jobs=1)
    aligned = align(dataset, scores, options)
    # No slice, bias or ceiling bears on the choice, so those tables are left empty.
    found = _empty_tables() | measure_agreement(dataset, scores, aligned, options, ceilings=False)
    verdict = give_verdict(dataset, scores, aligned, found, options).frames["verdict"]
    return dict(zip(verdict["topic"], verdict["code"], strict=True))


@cache
def _empty_tables():
    names = "slices", "biases", "reversals", "winners", "gaps", "plans", "combinations"
    return Tables.of(dict.fromkeys(names, ()))


def anything_flagged(tables):
    return any(tables[name]["flagged"].any() for name in ("slices", "biases", "reversals"))


def fault_is_named(tables, fault):
    """Whether a sentence of the verdict names the planted metric together with its fault."""
    code, fields = {
        "domain": ("fails_in_slice", {"by": "domain", "slice": FAILING_DOMAIN}),
        "length": ("length_bias", {"upward": True}),
        "system": ("system_bias", {"system": FAVOURED_SYSTEM, "upward": True}),
    }[fault]
    return any(
        "planted" in note.fields["metrics"] and fields.items() <= note.fields.items()
        for note in tables["verdict"]["text"]
        if note.code == code
    )

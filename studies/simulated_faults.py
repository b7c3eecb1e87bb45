"""Simulated studies in which the truth is known, for checking the diagnosis.

Every output has a true quality. Raters and fair metrics see it through noise of their own, and
a planted fault changes only the metric named `planted`.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from metaeval.analyses import registry
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.run import analyse
from metaeval.data.dataset import Dataset
from metaeval.metrics.length import Length
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT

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


def diagnosis_of(dataset, scores, analyses=registry.ANALYSES, **options):
    """The tables of these analyses and of the verdict, by name."""
    options = AnalysisOptions(**{"jobs": 1} | options)
    return analyse(dataset, scores, options, SILENT, analyses=analyses)[1].tables


def flags_in(world, seed, analyses=registry.ANALYSES):
    """Diagnose one simulated study. Flags need no draws, which only give intervals."""
    options = {"by": "domain", "draws": 0, "levels": "pooled", "seed": seed}
    return diagnosis_of(
        *simulate(world, seed), analyses, coefficients=_coefficient(world), **options
    )


def faults_in(world, seed):
    """The rows of `slices`, `biases` and `reversals` alone, which is quicker."""
    tables = flags_in(world, seed, [registry.SLICES, registry.BIASES, registry.REVERSALS])
    return {name: tables[name].to_dict("records") for name in ("slices", "biases", "reversals")}


def choices_in(world, seed):
    """The verdict's code for single outputs and for systems, at the default levels."""
    blocking = [registry.MISSING_SCORES, registry.DIRECTION, registry.LEVELS, registry.DESIGN]
    blocking += [registry.BIASES, registry.LENGTH]
    options = {"draws": 100, "coefficients": _coefficient(world), "seed": seed}
    verdict = diagnosis_of(*simulate(world, seed), blocking, **options)["verdict"]
    return dict(zip(verdict["topic"], verdict["code"], strict=True))


def _coefficient(world):
    return "pairwise_accuracy" if world.scale == "preference" else "pearson"


def anything_flagged(tables):
    return any(tables[name]["flagged"].any() for name in ("slices", "biases", "reversals"))


def fault_is_named(tables, fault):
    """Whether a sentence of the verdict names the planted metric together with its fault."""
    code, pattern = {
        "domain": ("fails_in_slice", f"where domain is “{FAILING_DOMAIN}”"),
        "length": ("length_bias", "long outputs"),
        "system": ("system_bias", f"favours? the system “{FAVOURED_SYSTEM}”"),
    }[fault]
    sentences = [text for text in tables["verdict"]["text"] if text.code == code]
    return any(re.search(f"planted.*{pattern}", text) for text in sentences)

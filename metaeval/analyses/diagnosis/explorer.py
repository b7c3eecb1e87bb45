"""The outputs that a report lets its reader explore: all of them, or the extremes and a sample."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis.disagreements import shorten
from metaeval.analyses.diagnosis.groupings import groupings
from metaeval.analyses.diagnosis.sample import DiagnosisSample, shown_sign
from metaeval.analyses.legacy import Row, Tables
from metaeval.analyses.options import DiagnosisOptions
from metaeval.analyses.schema.explorer import PERCENTILE_OF, SCORE_OF
from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, on_dimension

# As many outputs as keep the page small: each has a number for every metric on every dimension.
MOST_OUTPUTS, FEWEST_OUTPUTS, _MOST_NUMBERS = 2000, 300, 100_000
_LONGEST_SOURCE, _REFERENCE_CHARACTERS = 300, 500


def explorer_tables(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    samples: Sequence[DiagnosisSample],
    disagreements: pd.DataFrame,
    options: DiagnosisOptions,
) -> Tables:
    rated = len(np.unique(np.concatenate([each.candidates for each in aligned])))
    rivals = [_rivals(sample) for sample in samples]
    extremes = disagreements.sort_values("rank", kind="stable")["output"].unique()
    kept, drawn = _choose(samples, extremes, options.seed)
    chosen = np.union1d(kept, drawn)
    held = np.unique(
        np.concatenate([chosen, *(own["rival"].reindex(chosen).dropna() for own in rivals)])
    )
    held = held.astype(np.int64)
    weight = 1 + (rated - len(held)) / max(len(drawn), 1)
    ratings = [
        _ratings(dataset, each, held, scores).join(own, on="output")
        for each, own in zip(samples, rivals, strict=True)
    ]
    outputs = _texts(dataset, held).assign(stands_for=np.where(np.isin(held, drawn), weight, 1))
    scored = pd.DataFrame({SCORE_OF + each.label: each.values[held] for each in scores})
    return Tables.of(
        {
            "outputs": outputs.join(scored),
            "output_ratings": pd.concat(ratings) if ratings else [],
            "slice_outputs": [
                row for sample in samples for row in _slices(dataset, sample, held, options.by)
            ],
        }
    )


def _choose(samples: Sequence[DiagnosisSample], extremes: Ints, seed: int) -> tuple[Ints, Ints]:
    """The first of the extremes, and a sample of the other outputs, which may be all of them."""
    numbers = sum(len(sample.metrics) for sample in samples) or 1
    most = min(max(_MOST_NUMBERS // numbers, FEWEST_OUTPUTS), MOST_OUTPUTS)
    everything = np.concatenate([extremes, *(sample.candidates for sample in samples)])
    kept = extremes[: most * 3 // 4]
    others = np.random.default_rng(seed).permutation(np.setdiff1d(everything, kept))
    return kept, others[: most - len(kept)]


def _rivals(sample: DiagnosisSample) -> pd.DataFrame:
    """By output: the one that it met most often, and the votes each way between the two."""
    votes = sample.aligned.votes
    if votes is None:
        return pd.DataFrame(
            columns=["rival", "wins", "losses"], index=pd.Index([], dtype=int), dtype=float
        )
    a, b = sample.aligned.candidates[votes.a], sample.aligned.candidates[votes.b]
    values = np.concatenate([votes.values, -votes.values])
    sides = {"output": np.concatenate([a, b]), "rival": np.concatenate([b, a]), "met": 1}
    met = pd.DataFrame({**sides, "wins": values > 0, "losses": values < 0})
    met = met.groupby(["output", "rival"], as_index=False).sum()
    most_met = met.sort_values("met", ascending=False, kind="stable").drop_duplicates("output")
    return most_met.set_index("output").drop(columns="met")


def _ratings(
    dataset: Dataset, sample: DiagnosisSample, held: Ints, scores: Sequence[Scores]
) -> pd.DataFrame:
    varying = on_dimension([each for each in scores if each.differs_by_dimension], sample.dimension)
    at = np.isin(sample.candidates, held)
    places = sample.score_percentiles[:, at].round(1)
    return pd.DataFrame(
        {
            "dimension": sample.dimension,
            "output": sample.candidates[at],
            "rating": shown_sign(dataset, sample) * sample.ratings[at] + 0.0,
            "rating_percentile": sample.rating_percentiles[at].round(1),
            **{SCORE_OF + own.label: own.values[sample.candidates[at]] for own in varying},
            **{
                PERCENTILE_OF + metric: own
                for metric, own in zip(sample.metrics, places, strict=True)
            },
        }
    )


def _slices(
    dataset: Dataset, sample: DiagnosisSample, held: Ints, by: Sequence[str]
) -> Iterator[Row]:
    at = np.isin(sample.candidates, held)
    for grouping in groupings(dataset, sample, by):
        for code, name in enumerate(grouping.names):
            outputs = sample.candidates[at & (grouping.codes == code)].tolist()
            yield {
                "dimension": sample.dimension,
                "by": grouping.by,
                "slice": name,
                "outputs": json.dumps(outputs, separators=(",", ":")),
            }


def _texts(dataset: Dataset, held: Ints) -> pd.DataFrame:
    frame = dataset.candidates.iloc[held].reset_index(drop=True)
    texts = frame.reindex(columns=["row", "item", "system", "source", "candidate"], fill_value="")
    codes, lists = pd.factorize(frame.get("references", pd.Series([()] * len(frame))))
    different = [list(dict.fromkeys(filter(str.strip, references))) for references in lists]
    shown = [json.dumps(_first_few(references), ensure_ascii=False) for references in different]
    return texts.assign(
        output=held,
        source=[shorten(text, _LONGEST_SOURCE) for text in texts["source"].tolist()],
        candidate=list(map(shorten, texts["candidate"].tolist())),
        references=[shown[code] for code in codes],
        reference_count=[len(different[code]) for code in codes],
    )


def _first_few(references: list[str]) -> list[str]:
    fitting = np.cumsum(list(map(len, references))) <= _REFERENCE_CHARACTERS
    return list(map(shorten, references[: max(1, int(fitting.sum()))]))

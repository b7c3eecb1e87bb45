"""How far apart two scores must be before the ratings usually put the outputs in the same order.

Pairs are binned by their gap in score, and the share that the ratings order the same way is
fitted to rise with the gap (isotonic regression). So the answer holds at that gap, and not
merely on average over all wider ones. Pairs that the ratings tie are left out.
"""

from collections.abc import Iterator

import numpy as np

from metaeval.analyses.diagnosis.pairs import sample_pairs
from metaeval.analyses.diagnosis.sample import DiagnosisSample
from metaeval.analyses.legacy import Row
from metaeval.arrays import Bools, Floats
from metaeval.wording import diagnosis as say

TARGETS = (0.8, 0.95)
_MOST_BINS = 50
_SMALLEST_BIN = 40
_SAME_GAP = 1e-9
# Many pairs come from few candidates, and must not count as more evidence than those are.
_CANDIDATES_PER_BIN = 20


def find_gaps(sample: DiagnosisSample, seed: int) -> Iterator[Row]:
    within = sample.shares_items or sample.aligned.votes is not None
    better, worse = sample_pairs(sample, seed, across_items=not within)
    bins = min(_MOST_BINS, len(sample) // _CANDIDATES_PER_BIN)
    for metric in sample.contenders:
        differences = _settled(sample.scores[metric, better] - sample.scores[metric, worse])
        apart = differences[differences != 0]
        usable_bins = min(bins, len(apart) // _SMALLEST_BIN)
        about: Row = {
            "dimension": sample.dimension,
            "metric": sample.metrics[metric],
            "level": "within_item" if within else "pooled",
            "pairs": len(differences),
        }
        if usable_bins < 2:
            yield from (about | {"agreement": t, "note": say.too_few_pairs()} for t in TARGETS)
            continue
        gaps, shares = agreement_curve(np.abs(apart), apart > 0, usable_bins)
        for target in TARGETS:
            row = about | {"agreement": target, "widest_agreement": shares[-1]}
            if shares[-1] < target:
                yield row | {"note": say.gap_never_enough(shares[-1])}
            else:
                gap = gaps[np.argmax(shares >= target)]
                yield row | {"gap": gap, "share_of_pairs": np.mean(np.abs(differences) >= gap)}


def _settled(differences: Floats) -> Floats:
    """Make equal gaps equal in any units, whatever subtraction did to their last digits."""
    sizes, codes = np.unique(np.abs(differences), return_inverse=True)
    opens = np.diff(sizes, prepend=-np.inf) > _SAME_GAP * sizes
    settled: Floats = np.sign(differences) * sizes[opens][np.cumsum(opens) - 1][codes]
    return settled


def agreement_curve(gaps: Floats, agree: Bools, bins: int) -> tuple[Floats, Floats]:
    """Each bin's median gap, and its fitted share of agreement. Equal gaps share a bin."""
    from scipy.optimize import isotonic_regression

    order = np.argsort(gaps)
    gaps = gaps[order]
    starts = np.unique(np.searchsorted(gaps, gaps[np.arange(bins) * len(gaps) // bins]))
    counts = np.diff(starts, append=len(gaps))
    shares = np.add.reduceat(agree[order].astype(float), starts) / counts
    return gaps[starts + counts // 2], isotonic_regression(shares, weights=counts).x

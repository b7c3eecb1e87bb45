"""The notes of the diagnosis, most of which stand beside a row of one of its tables."""

from metaeval.findings import Severity
from metaeval.prose import counted
from metaeval.wording.note import Quoted, note

_UNMEASURED = "The raters' noise could not be measured"
_method, _notice = note(Severity.METHOD), note(Severity.NOTICE)


@_method
def how_faults_are_flagged(tests: int, draws: int) -> str:
    return (
        "A slice or a bias is flagged if it is large enough to matter and survives Holm's "
        f"correction over {counted(tests, 'test')}. Slices pool their rows, and their intervals "
        f"take at most {draws} draws."
    )


@_method
def diagnosed_on_a_sample(dimension: Quoted[str], sampled: int, items: int) -> str:
    return (
        f"In {dimension}, slices, biases, examples, gaps, combinations and other poolings use a "
        f"seeded sample of {sampled:,} of {counted(items, 'item')}."
    )


@_method
def single_ratings_untested(dimension: Quoted[str], outputs: int) -> str:
    return (
        f"In {dimension}, the tests of slices and the corrected biases leave out "
        f"{counted(outputs, 'output')} with a single rating."
    )


@_notice
def slice_too_small() -> str:
    return "Too few rows."


@_notice
def slice_is_flat() -> str:
    return "The scores or the ratings do not vary in this slice."


@_notice
def slice_untested(fewest: int) -> str:
    return f"Not tested: that takes {fewest} items with varied ratings on each side."


@_notice
def slice_is_narrow() -> str:
    return (
        "Here the outputs differ less in quality, or the raters agree less. That lowers any "
        "metric's figure, so a slice is flagged only if it falls short even allowing for that."
    )


@_notice
def bias_could_be_noise() -> str:
    return f"{_UNMEASURED}, and it alone could explain this effect."


@_notice
def bias_could_be_ties() -> str:
    return "Many ratings are tied, and the differences that they hide could explain this effect."


@_notice
def little_bias_left() -> str:
    return (
        f"{_UNMEASURED}. If they are as noisy as they could be, an effect remains, but one too "
        "small to flag."
    )


@_method
def bias_uncorrected() -> str:
    return (
        f"{_UNMEASURED}. The effect and its interval are not corrected for it, and p tests whether "
        "an effect remains if they are as noisy as they could be."
    )


@_method
def correction_may_overshoot() -> str:
    return (
        "The raters have no ids, so the correction may overshoot. An effect is flagged only if it "
        "is also there without the correction."
    )


@_notice
def too_few_pairs() -> str:
    return "Too few pairs are ordered by both the raters and the metric."


@_notice
def gap_never_enough(agreement: float) -> str:
    return f"Never: even at the widest gaps, agreement is {int(100 * agreement)}%."


@_notice
def items_may_not_suffice() -> str:
    return "The intervals allow for new systems, so more items alone may never be enough."


@_notice
def nothing_to_plan_from() -> str:
    return "The difference has no interval, so nothing can be planned from it."


@_notice
def leaders_are_equal() -> str:
    return "The two do equally well on these items, so no number of items is sure to part them."


@_notice
def already_separated() -> str:
    return "They are already separated."


@_notice
def plan_allows_for_luck() -> str:
    return (
        "This allows for the true gap being smaller than the one that was found. If it is zero, no "
        "number of items is enough."
    )


@_method
def weights_apply_to(linear: bool) -> str:
    scale = "standardised scores" if linear else "percentiles"
    return f"The weights apply to the metrics' {scale}, with signs such that higher is better."

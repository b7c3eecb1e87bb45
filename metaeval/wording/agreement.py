"""What the tables of agreement have to admit: undefined figures, dropped rows, and methods."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, in_prose, some
from metaeval.wording.note import Note, Quoted, note

method, notice, warning = (
    note(each) for each in (Severity.METHOD, Severity.NOTICE, Severity.WARNING)
)


def _fixed(code: str, text: str, gravity: Severity = Severity.NOTICE) -> Note:
    return Note(gravity, code, text)


# Why there is no estimate

NOT_SCORED = _fixed("not_scored", "The metric gives no rated candidate a score of its own.")
NO_COMMON_ROWS = _fixed("no_common_rows", "No rated candidate has a score from every metric.")
ONE_ITEM_LEFT = _fixed("one_item_left", "Only one item is left.")
ALL_VOTES_TIED = _fixed("all_votes_tied", "Every vote is a tie.")
CONSTANT_RATINGS = _fixed("constant_ratings", "Every rating is the same.")
CONSTANT_SCORES = _fixed("constant_scores", "Every score is the same.")
NO_ROW_SCORES = _fixed(
    "no_row_scores", "The metric does not score single candidates, or does not tell systems apart."
)
NO_SHARED_ITEM = _fixed("no_shared_item", "No two systems share an item.")
NO_PAIR_APART = _fixed(
    "no_pair_apart", "No pair of ratings differs by the threshold. Lower it with --tau-threshold."
)
SYSTEMS_ALIKE = _fixed(
    "systems_alike", "The systems do not differ in score, or do not differ in rating."
)
VOTES_CROSS_SYSTEMS = _fixed(
    "votes_cross_systems",
    "Votes compare candidates across systems, so they have no within-system accuracy.",
)
NEVER_BOTH_DEFINED = _fixed("never_both_defined", "The two metrics are nowhere both defined.")


@notice
def system_level_only(coefficient: str) -> str:
    return f"{coefficient} is defined at the system level only."


@notice
def no_system_level(coefficient: str) -> str:
    return f"{coefficient} judges single candidates, so it has no system level."


@notice
def needs_two_values(coefficient: str) -> str:
    return f"{coefficient} needs accept-or-reject ratings, which take two values."


@notice
def needs_two_items(coefficient: str) -> str:
    return f"{coefficient} needs at least two items, to calibrate on some and test on others."


@notice
def too_few_points(count: int, unit: str) -> str:
    return f"With {counted(count, unit)}, any metric agrees fully or not at all."


@notice
def no_group_varies(unit: str) -> str:
    return f"No {unit} has candidates that differ in both score and rating."


# Why there is no interval or test

NO_DRAWS = _fixed("no_draws", "No draws were asked for.")
DRAWS_UNDEFINED = _fixed(
    "draws_undefined",
    "The figure rests on one or two items or systems, and is undefined without them, so it gets "
    "no interval or test.",
)
TOO_FEW_FOR_FISHER = _fixed("too_few_for_fisher", "Too few points for Fisher's interval.")
NO_WIDTH = _fixed("no_width", "This method gives an interval of no width here.")
CONSTANT_DIFFERENCE = _fixed(
    "constant_difference", "Every draw gave the same difference, so the draws give no test."
)


@notice
def too_few_draws(needed: int) -> str:
    return f"An interval takes at least {needed} draws."


@notice
def too_few_units(count: int, unit: str, needed: int) -> str:
    remedy = " --resample items gives one that holds for these systems alone."
    return (
        f"With {counted(count, unit)} there is no interval: a trustworthy one takes {needed}."
        + remedy * (unit == "system")
    )


@notice
def test_does_not_apply(test: str) -> str:
    return f"The test {test} does not apply here, so the t test stands in."


@notice
def test_undefined(test: str) -> str:
    return f"The test {test} is undefined on this data."


# What an estimate left out or fitted

CONSTANT_DRAWS = _fixed("constant_draws", "Every draw gave the same value.")
WIN_SHARES = _fixed("win_shares", "A candidate's rating is the share of votes that it won.")
MEANS_NOT_CORPUS = _fixed(
    "means_not_corpus", "This coefficient tests means of row scores, and no corpus score."
)


@notice
def groups_left_out(count: int, total: int, unit: str, *, unscored: bool) -> str:
    cause = "a single candidate, or no variation in scores or ratings"
    cause = "no score from some metric" if unscored else cause
    return f"Left out: {count:,} of {counted(total, unit)}, which have {cause}."


@notice
def even_splits(count: int) -> str:
    return f"Left out: {counted(count, 'candidate')} on which raters split evenly."


@notice
def shared_groups(count: int) -> str:
    return f"Taken over the {count:,} groups on which both metrics are defined."


@notice
def undefined_draws(count: int, total: int) -> str:
    return f"Undefined in {count:,} of {total:,} draws."


@notice
def few_items(count: int) -> str:
    return f"It rests on only {count} items."


@warning
def depends_on_order(order_free: float) -> str:
    return (
        "Ties make this depend on the order of the systems. With ties split evenly it is "
        f"{order_free:.3f}."
    )


@method
def rating_threshold(threshold: float) -> str:
    return f"Pairs rated {threshold:.6g} or more apart count."


@method
def tie_threshold(epsilon: float) -> str:
    return f"The tie threshold, fitted on these same rows, is {epsilon:.12g}."


@notice
def not_comparable(first: str) -> str:
    return f"It leaves out groups on which {first} is defined, so it ranks below and cannot lead."


@warning
def systems_rated_once(systems: Quoted[Sequence[str]]) -> str:
    return f"A single rated candidate stands for {some(systems)}."


@warning
def uneven_items(system: Quoted[str], share: float) -> str:
    return (
        f"Systems were rated on different items ({system} on {share:.0%} of them), so a system's "
        "mean also shows how hard its items were."
    )


@notice
def corpus_rows(count: int) -> str:
    used = counted(count, "rated candidate")
    return f"This level uses {used}: a corpus score needs counts, not row scores."


# The raters

NO_SECOND_RATER = _fixed(
    "no_second_rater", "Nothing was rated by two raters, so agreement among raters is unknown."
)
ALPHA_UNDEFINED = _fixed(
    "alpha_undefined", "Every repeated rating is the same, which leaves alpha undefined."
)


@notice
def rough_alpha(count: int) -> str:
    return f"Only {count} were rated twice, so alpha is rough."


@notice
def repeats_left_out(count: int) -> str:
    return f"Left out: {counted(count, 'repeat')} by a rater of what they had already rated."


@method
def some_rounds(count: int) -> str:
    return f"Up to {count} of each candidate's ratings were set aside in turn."


@notice
def raters_never_varied(dimension: Quoted[str], count: int, total: int) -> str:
    return (
        f"In {dimension}, {count:,} of {counted(total, 'rater')} never varied their rating. Once "
        "standardised, those ratings count as average."
    )


@notice
def tied_votes(dimension: Quoted[str], count: int, total: int) -> str:
    return (
        f"In {dimension}, raters called a tie in {count:,} of {counted(total, 'vote')}. "
        "pairwise_accuracy leaves those out, and calibrated_accuracy asks the metric to call "
        "them too."
    )


# Thresholds

ONE_CLASS = _fixed("one_class", "A threshold needs both accepted and rejected candidates.")
ACCEPTS_ALL = _fixed("accepts_all", "No threshold does better than accepting every candidate.")


@notice
def too_few_for_threshold(needed: int) -> str:
    return f"Choosing and testing a threshold takes {needed} items."


# What the intervals and tests promise

FISHER_INTERVALS = _fixed(
    "fisher_intervals",
    "Correlations have Fisher's intervals, which take rows to be independent. Where rows share "
    "an item, they are too narrow.",
    Severity.WARNING,
)
CAUTIOUS_SYSTEM_TEST = _fixed(
    "cautious_system_test",
    "With both systems and items resampled, intervals and tests at the system level are cautious, "
    "and miss some real differences.",
    Severity.METHOD,
)
_HOLDS_FOR = {
    "items": "new items of the same kind, and not for new systems",
    "systems": "new systems of the same kind, rated on as many items as these",
    "both": "new systems and new items of the same kinds",
    "rows": "new rows only if rows are independent, which those that share an item are not",
}


@method
def intervals_hold_for(resample: str, levels: Sequence[str]) -> str:
    where = f"{in_prose(levels)} level{'s' * (len(levels) > 1)}"
    drawn = "items and systems" if resample == "both" else resample
    return f"Intervals at the {where} resample {drawn}, so they hold for {_HOLDS_FOR[resample]}."


@warning
def test_assumes_independence(test: str) -> str:
    return (
        f"The test {test} takes rows to be independent. Where rows share an item, it can tell "
        "equally good metrics apart far too often."
    )


@warning
def too_few_permutations(pairs: int, needed: int) -> str:
    return (
        "A permutation p-value is at least 1 / (draws + 1). For one to survive correction over "
        f"{counted(pairs, 'pair')} of metrics by itself takes {needed:,} draws: raise --draws."
    )

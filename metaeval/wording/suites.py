"""What is said of suites, of sweeps, and of scores that were saved or joined."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, decimal, in_prose, listed, sentences
from metaeval.wording.note import Quoted, note


@note(Severity.NOTICE)
def overall_leader(
    metric: str,
    mean: float,
    led: int,
    below_length: int,
    columns: int,
    other_leaders: Sequence[str],
    tied: Sequence[str],
    beaten: Sequence[str],
    is_tested: bool,
    with_gaps: Sequence[str],
) -> str:
    among = "Of the metrics that ran everywhere, " if with_gaps else ""
    if not is_tested:
        test = "Its lead could not be tested."
    elif tied:
        test = f"The data cannot tell its mean from that of {listed(tied, word='or')}."
    else:
        test = f"Its mean is significantly above that of {listed(beaten)}."
    of_all = f"of the {counted(columns, 'column')} that the mean covers"
    others = listed(other_leaders, word="or")
    if not other_leaders:
        leads = "It also leads in every column that the mean covers."
    elif led:
        leads = f"It leads in {led} {of_all}, and {others} does in the rest."
    else:
        leads = f"Yet in each {of_all}, the leader is another metric: {others}."
    return sentences(
        f"{among}{metric} has the highest mean agreement, {decimal(mean)}. {test}",
        leads,
        f"Counting words does better than {metric} in {counted(below_length, 'column')}."
        * bool(below_length),
    )


@note(Severity.NOTICE)
def no_overall_standing(metric: str) -> str:
    return (
        f"Baselines aside, {f'only {metric}' if metric else 'no metric'} has an estimate in every "
        "study, so there is no overall ranking."
    )


@note(Severity.NOTICE)
def only_mean(metric: str, mean: float) -> str:
    return f"The mean agreement of {metric} is {decimal(mean)}."


@note(Severity.NOTICE)
def focus_overall(
    metric: str, above: Sequence[str], below: Sequence[str], tied: Sequence[str], partly: bool
) -> str:
    clauses = [
        f"{verb} {listed(names, most=8, word=word)}"
        for verb, names, word in (
            ("is significantly better than", above, "and"),
            ("is significantly worse than", below, "and"),
            ("cannot be told apart from", tied, "or"),
        )
        if names
    ]
    return sentences(
        f"On average, {metric} {'; it '.join(clauses)}.",
        "Each pair is compared on the studies in which both ran." if partly else "",
    )


@note(Severity.WARNING)
def overall_length(metric: str, mean: float) -> str:
    return (
        f"On average, {metric} is not significantly better than counting words, which reaches "
        f"{decimal(mean)}."
    )


@note(Severity.WARNING)
def unlike_statistics(kinds: int) -> str:
    return (
        f"The mean mixes {kinds} different coefficients or levels, because each study keeps its "
        "own. Use it to order the metrics, and not as a correlation. For one measure throughout, "
        "give both, as in --level pooled --coefficient kendall."
    )


@note(Severity.NOTICE)
def name_the_metrics() -> str:
    return (
        "The table has gaps because the studies use different metrics, or different settings of "
        "one. For a full table, name the metrics for all studies, as in -m bleu -m rougeL."
    )


@note(Severity.NOTICE)
def open_a_study() -> str:
    return (
        "A mean hides where a metric fails. Before you choose, open the report of the study that "
        "is nearest to your task."
    )


@note(Severity.NOTICE)
def no_mean(present: int, columns: int) -> str:
    return f"No mean is given: it has an estimate in {present} of {counted(columns, 'column')}."


@note(Severity.WARNING)
def nothing_measured(study: Quoted[str], dimension: Quoted[str]) -> str:
    return f"In {study}, no metric has an estimate for {dimension}, so the means leave it out."


@note(Severity.WARNING)
def study_failed(study: Quoted[str], reason: Quoted[str]) -> str:
    return f"The study {study} failed, and is left out: {reason}"


@note(Severity.WARNING)
def spellings_in_one_study(values: Quoted[Sequence[str]]) -> str:
    return (
        f"{in_prose(values)} differ only in case or spacing, which --split ignores, so they are "
        "one study. If they are different things, rename one in the input."
    )


@note(Severity.NOTICE)
def metric_cannot_run(metric: str, study: Quoted[str], reason: Quoted[str]) -> str:
    return f"{metric} could not run in {study}: {reason}"


@note(Severity.METHOD)
def comparisons_in_focus(metric: str) -> str:
    return (
        f"The comparisons with {metric} are corrected for their own number alone. The groups and "
        "the verdict also need the other pairs, and those are corrected for all pairs."
    )


@note(Severity.METHOD)
def references_chosen(choices: int, seed: int) -> str:
    return (
        f"With fewer references, each item keeps a random choice of its own. Agreement is the mean "
        f"over {counted(choices, 'such choice')}, with seed {seed}."
    )


@note(Severity.NOTICE)
def too_few_references(short: int, items: int, last: int, is_cut: bool) -> str:
    return sentences(
        f"No item has more than {counted(last, 'reference')}, so the sweep ends there." * is_cut,
        f"{short:,} of {counted(items, 'item')} have fewer than {last} references. Where the sweep "
        "asks for more than an item has, it uses them all." * bool(short),
    )


@note(Severity.NOTICE)
def scores_reused(metrics: Sequence[str], folder: str) -> str:
    return f"The scores of {in_prose(metrics)} are those that were saved in {folder}."


@note(Severity.NOTICE)
def columns_are_metrics(columns: Sequence[str]) -> str:
    return (
        f"The saved scores of {in_prose(columns)} are what metaeval computes for these texts, so "
        "each is treated as that metric, with its direction and its corpus score for a system."
    )


@note(Severity.WARNING)
def corpus_form_lost(column: str) -> str:
    return (
        f"{column} was saved from a metric with a corpus score, and cannot be computed again from "
        "this input. A system's score is now the mean of its rows, which ranks systems otherwise."
    )


@note(Severity.NOTICE)
def file_attached(file: str, keys: Sequence[str], matched: int, outputs: int, spare: int) -> str:
    return sentences(
        f"{file} was joined by {in_prose(keys)}, and covers {matched:,} of "
        f"{counted(outputs, 'output')}.",
        f"No output was found for {counted(spare, 'of its rows', 'of its rows')}." if spare else "",
    )

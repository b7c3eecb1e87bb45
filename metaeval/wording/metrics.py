"""What a metric says of its own scores. `rows` are positions in the input."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, some, some_rows
from metaeval.wording.note import Note, Quoted, note

Rows = Sequence[int]
NO_IDF = "CIDEr needs at least two items with different references, or every n-gram weighs 0."
_WHY_UNDEFINED = {
    "reference": "with no usable reference",
    "second_reference": "with one reference, since one is always left out. exact_match can "
    "score such rows",
    "image": "with no image",
    "token": "with no token to predict",
    "weight": "where no token has any weight. Under IDF, a token that is in every reference has "
    "none",
    "result": "where the function returned NaN",
}
_WHY_DISTORTED = {
    "blank_reference": "this variant finds no word in a reference and, like its peer, scores "
    "against it anyway. Leave out the variant to read every script and drop blank references",
    "short_reference": "the reference has one or two tokens, and this variant gives a perfect "
    "one-word answer only 0.5. Bare meteor gives it 1",
    "few_references": "no answer can score 1, since there are fewer than four references",
    "merged_numbers": "different numbers match, since 2.5 is read as 25, -4 as 4 and 1/2 as 12 "
    "once the punctuation is gone. relaxed_accuracy(tolerance=0) compares numbers by value",
    "part_of_number": "the reference's number matches a different number: 19 is found in 1990, "
    "and 2.5 is read as 25 once the punctuation is gone. Set whole_words=true to stop matches "
    "inside a longer number",
    "near_years": "a year matches a different year, which lies within the tolerance. If these "
    "are years, use relaxed_accuracy(exact_years=true)",
    "escaped_break": "a text holds a backslash and an n, which is not a line break: the n joins "
    "the next word. Write real line breaks instead",
    "off_diagonal": "TER counts more edits than WER would, since, as in sacrebleu, it aligns no "
    "words over {} places off the diagonal. Score such texts sentence by sentence, or use wer",
    "search_bound": "the text is so long or repetitive that the search for the best {} reached "
    "its bound. The best result found by then was scored",
    "truncated": "a text is longer than the model takes, and only its beginning was scored",
    "slid": "the text is longer than the window, which slid along it",
    "ruled_out": "a true label has no probability. The loss is infinite, and was counted as "
    "{:.1f} nats. Check its spelling",
}
_POOLING = {
    "majority": "The commonest is true, and the first on a tie",
    "mean": "Their mean is taken as true",
}


@note(Severity.NOTICE)
def undefined_rows(rows: Rows, lacking: str) -> str:
    return f"The score is undefined for {some_rows(rows)} {_WHY_UNDEFINED[lacking]}."


@note(Severity.WARNING)
def distorted_rows(rows: Rows, cause: str, detail: object = None) -> str:
    return f"In {some_rows(rows)}, {_WHY_DISTORTED[cause].format(detail)}."


@note(Severity.WARNING)
def too_short(short: int, total: int, unit: str, is_corpus: bool) -> str:
    outcome = (
        "so a system's corpus BLEU rests on few of those, and is 0 if it has none. Lower the "
        "order, or set aggregate=mean"
        if is_corpus
        else "and score 0 even where they equal a reference"
    )
    return f"Most candidates ({short:,} of {total:,}) are too short to hold a {unit}, {outcome}."


@note(Severity.WARNING)
def unsplit_text(rows: Rows, tokenizer: str | None) -> str:
    remedy = f"Set tokenizer={tokenizer}" if tokenizer else "Set word_order=0, or unspaced=char"
    return (
        f"In {some_rows(rows)}, text that is written without spaces is not split into words, so "
        f"a clause matches whole or not at all. {remedy}."
    )


@note(Severity.NOTICE)
def split_by_character(rows: Rows, peer: str) -> str:
    return (
        f"In {some_rows(rows)}, text that is written without spaces was split into characters "
        f"(unspaced=char), so the scores differ from sacrebleu's. For those, use {peer}."
    )


@note(Severity.METHOD)
def case_sensitive() -> str:
    return "BLEU is case-sensitive, unlike ROUGE and METEOR. To ignore case, set lowercase=true."


@note(Severity.WARNING)
def no_idf(scores_zero: bool) -> str:
    outcome = "0, as its peer's is" if scores_zero else "undefined"
    return f"{NO_IDF} Every score is {outcome}. Score all the items together."


@note(Severity.NOTICE)
def insertions_counted(rows: Rows, insertions: int) -> str:
    return (
        f"A system's corpus score still counts the {counted(insertions, 'insertion')} in "
        f"{some_rows(rows)} with no usable reference."
    )


@note(Severity.WARNING)
def no_line_breaks() -> str:
    return "No text has a line break, so this variant equals rougeL. Drop it to split sentences."


@note(Severity.NOTICE)
def untuned_layer(model: str) -> str:
    return (
        f"bert-score lists no tuned layer for {model}. Without layer= the last one is used, "
        "although an earlier one often agrees better with people."
    )


@note(Severity.NOTICE)
def space_unlike_peer(model: str) -> str:
    return (
        f"A space was put before each text, which the bert-score package does not do for {model}. "
        "To compare with its scores, set variant=bert_score."
    )


@note(Severity.METHOD)
def exchange_rates(unit: str, rates: Sequence[tuple[str, float]]) -> str:
    listed = ", ".join(f"{rate:.4g} of {label}" for label, rate in rates)
    return (
        f"One unit of {unit} is worth {listed}. These rates hold for this set of systems, and "
        "intervals take them as fixed."
    )


@note(Severity.NOTICE)
def in_part(part: str, said: Note | str) -> str:
    return f"In {part}: {said}"


@note(Severity.NOTICE)
def references_differ(rows: Rows, pooling: str) -> str:
    return f"The references differ in {some_rows(rows)}. {_POOLING[pooling]}."


@note(Severity.NOTICE)
def probabilities_guessed(labels: Quoted[Sequence[str]]) -> str:
    """`labels` are those of a list's places, or the one of a single number."""
    read = (
        f"A list of probabilities was read in the order {some(labels)}"
        if labels[1:]
        else f"A single number was read as the probability of {labels[0]!r}"
    )
    return f'{read}. If that is wrong, write an object such as {{"{labels[0]}": 0.9, ...}}.'


@note(Severity.WARNING)
def never_true(rows: Rows, labels: Quoted[Sequence[str]]) -> str:
    return (
        f"The label predicted in {some_rows(rows)} is never the true one: "
        f"{some(repr(label[:40]) for label in labels)}. Labels are compared as text, and case "
        "counts."
    )


@note(Severity.NOTICE)
def systems_only() -> str:
    return "It has no score for a single row, so it is evaluated only for ranking systems."


@note(Severity.METHOD)
def rows_as_accuracy() -> str:
    return "A single row scores 1 if its label is right and 0 if not, as in accuracy."


@note(Severity.WARNING)
def constant_truth() -> str:
    return "It is undefined, since every row has the same true value."


@note(Severity.WARNING)
def dominant_class(label: Quoted[str], share: float, macro: float, weighted: float) -> str:
    return (
        f"Macro F1 is {macro:.2f} and weighted F1 {weighted:.2f}, because {label!r} has "
        f"{share:.0%} of the rows. Weighted F1 and accuracy mostly measure that class; macro F1 "
        "weighs every class alike."
    )


@note(Severity.NOTICE)
def never_predicted(classes: int) -> str:
    return (
        f"Precision is undefined for {counted(classes, 'class', 'classes')} that the system "
        "never predicts. An average counts it as 0."
    )

"""What a paper needs to say of the study, and what a reader should know of its data."""

from collections.abc import Iterator, Sequence

import pandas as pd

from metaeval.analyses.agreement.correlations import resampled
from metaeval.analyses.names import COEFFICIENTS, CORRECTIONS, LEVELS, TESTS
from metaeval.analyses.record import ResultSet
from metaeval.analyses.view import judgment_in
from metaeval.findings import Severity
from metaeval.prose import counted, in_prose
from metaeval.render.document import Block, Bullets, Cell, Paragraph, Table
from metaeval.stats.names import CLOSED_FORM, CORRELATIONS, ON_VOTES, SWAPPABLE

_POOLS = {
    "mean": "An output's ratings were averaged.",
    "median": "An output's rating is the median of its ratings.",
    "z": "Ratings were standardised per rater and then averaged for each output.",
    "adjusted": "Each rater's offset, fitted by least squares together with the outputs' values, "
    "was subtracted, and an output's ratings were then averaged.",
    "each": "Each rating was kept as an observation of its own.",
}


def notes(findings: ResultSet) -> list[Block]:
    """The gravest first. Those on method are with the methods."""
    ordered = sorted(findings.notes, key=lambda note: note.severity, reverse=True)
    blocks: list[Block] = [
        Paragraph(note, "warning") for note in ordered if note.severity >= Severity.WARNING
    ]
    notices = [note for note in ordered if note.severity == Severity.NOTICE]
    return [*blocks, Bullets(notices)] if notices else blocks


def methods(findings: ResultSet) -> list[Block]:
    record = findings.record
    blocks: list[Block] = []
    if len(findings.tables.get("correlations", ())):
        blocks.append(Paragraph(_paragraph(findings)))
    if on_method := [note for note in findings.notes if note.severity == Severity.METHOD]:
        blocks.append(Bullets(on_method))
    if record.signatures:
        rows = [
            [Cell(label), Cell(signature), Cell(record.citations[label])]
            for label, signature in record.signatures.items()
        ]
        caption = (
            "Each metric's exact settings. Give its signature to --metric to get the same scores."
        )
        blocks.append(Table(caption, ["Metric", "Signature", "Source"], rows))
    data = record.data
    facts = {
        "Data": data.citation,
        f"{judgment_in(findings).capitalize()}s": data.credit,
        "Licence": data.licence,
        "Protocol": data.protocol,
        **{f"SHA-256 of {name}": digest for name, digest in record.input_hashes.items()},
        "Software": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    known = {label: text for label, text in facts.items() if text}
    return [*blocks, Bullets(list(known.values()), list(known))]


def _paragraph(findings: ResultSet) -> str:
    parts = (_what_was_compared, _agreement, _intervals, _tests)
    return " ".join(sentence for part in parts for sentence in part(findings))


def _what_was_compared(findings: ResultSet) -> Iterator[str]:
    record, data = findings.record, findings.record.data
    labels = findings.tables["correlations"]["metric"].unique()
    metrics = [_signed(label, record.signatures.get(label, label)) for label in labels]
    judgments = [
        counted(number, f"model-labelled {noun}" if data.model_labelled else noun)
        for number, noun in ((data.ratings, "rating"), (data.votes, "pairwise vote"))
        if number
    ]
    yield (
        f"Using metaeval {record.versions['metaeval']}, we compared "
        f"{in_prose(metrics)} with "
        f"{in_prose(judgments)}. The data has {counted(data.candidates, 'output')} for "
        f"{counted(data.items, 'item')}"
        f"{' from ' + counted(data.systems, 'system') if data.systems else ''}."
    )
    fewer = [
        f"{counted(used.candidates, 'output')} for {counted(used.items, 'item')} ({name})"
        for name, used in record.dimensions.items()
        if used.candidates < data.candidates
    ]
    if fewer:
        noun = judgment_in(findings)
        scored = " and a score from every metric" if record.options["missing"] == "common" else ""
        yield f"Those with a {noun}{scored} were used: {in_prose(fewer)}."
    sizes = findings.tables["correlations"].dropna(subset="estimate")
    is_uneven = sizes.groupby(["dimension", "level", "coefficient"])["n"].nunique().gt(1).any()
    if is_uneven and record.options["missing"] == "own":
        yield (
            "Each metric was measured where it is defined, and each pair was compared where both "
            "are."
        )
    if data.ratings:
        yield _POOLS[record.options["pool"]]
    if any(record.options.get("strata") or ()):
        yield "Each rated output was weighted by the inverse of its stratum's sampling fraction."


def _signed(label: str, signature: str) -> str:
    is_spec = label.partition("(")[0] == signature.partition("(")[0]
    return signature if is_spec else f"{label} ({signature})"


def _agreement(findings: ResultSet) -> Iterator[str]:
    record = findings.record
    coefficients, levels = record.options["coefficients"], record.options["levels"]
    over_votes = not record.data.ratings
    places = LEVELS | {"pooled": "over all votes"} if over_votes else LEVELS
    yield (
        f"Agreement is {in_prose([COEFFICIENTS[name] for name in coefficients])}, taken "
        f"{in_prose([places[name] for name in levels])}, and signed so that a higher value means "
        "more agreement."
    )
    if record.data.votes and "pairwise_accuracy" in coefficients:
        yield (
            "Below the system level, pairwise accuracy is the share of decided votes whose winner "
            "has the better score, with a tie in score counting one half."
        )
    by_strength = "system" in levels and findings.tables["systems"]["rating_strength"].notna().any()
    by_mean = "system" in levels and (record.data.ratings or not by_strength)
    if record.data.votes and (by_mean or set(coefficients) - set(ON_VOTES)):
        yield "Where votes serve as ratings, an output's is the share of its votes that it won."
    if by_strength:
        yield (
            "Votes rank systems by their Bradley-Terry strengths, and a metric ranks them by the "
            "strengths from the votes that its scores cast on the same pairs."
        )
    if by_mean:
        corpus = f"a corpus score for {in_prose(record.corpus_scored)}, and otherwise "
        yield f"A system's score is {corpus if record.corpus_scored else ''}the mean of its scores."


def _intervals(findings: ResultSet) -> Iterator[str]:
    options = findings.record.options
    rows = findings.tables["correlations"].dropna(subset="low")
    confidence, method = f"{100 * options['confidence']:g}%", options["interval"]
    by_fisher = rows["coefficient"].isin(CORRELATIONS) & (method == "fisher")
    if by_fisher.any():
        yield f"Correlations have {confidence} intervals by Fisher's transformation."
    is_adjusted = rows["adjusted_low"].notna().any()  # Not in results that an older release saved.
    closed = _over_new_systems(rows, CLOSED_FORM) & (method == "bootstrap")
    if closed.any():
        yield (
            f"Over systems, {confidence} intervals are for new systems: they are taken on Fisher's "
            "scale, with the larger of the closed-form and the jackknife standard error"
            + (", and widened to hold without an outlying system." if is_adjusted else ".")
        )
    by_fisher |= closed
    levels = rows[~by_fisher].groupby("resample", sort=False)["level"].unique().to_dict()
    designs = [
        resampled(str(design), findings.record.data.unit)
        + (f" ({in_prose([LEVELS[name] for name in own])})" if len(levels) > 1 else "")
        for design, own in levels.items()
    ]
    if designs:
        yield (
            f"{'Other figures have' if by_fisher.any() else 'We give'} {confidence} "
            f"{'percentile ' if method == 'percentile' else ''}bootstrap intervals from "
            f"{counted(options['draws'], 'draw')} with seed {options['seed']}, resampling "
            f"{in_prose(designs)}."
        )
    if rows["adjusted_low"].lt(rows["low"]).any() and "verdict" in findings.tables:
        yield "A chosen metric's interval has Bonferroni's correction for the number of metrics."


def _over_new_systems(rows: pd.DataFrame, coefficients: Sequence[str]) -> "pd.Series[bool]":
    drawn = (rows["level"] == "system") & (rows["resample"] == "systems")
    return drawn & rows["coefficient"].isin(coefficients)


def _tests(findings: ResultSet) -> Iterator[str]:
    pairs, keys = findings.tables["comparisons"].dropna(subset="p"), ["level", "coefficient"]
    rows = findings.tables["correlations"]
    swapped = rows[_over_new_systems(rows, SWAPPABLE)].set_index(keys).index
    by_swaps = pairs.set_index(keys).index.isin(swapped) & (pairs["test"] == "t")
    tests = pairs["test"].mask(by_swaps, "swaps").unique()
    focus = findings.record.options.get("focus")
    names = [TESTS[test].replace("item", findings.record.data.unit) for test in tests]
    if names:
        yield (
            f"Metrics were compared by {in_prose(names)}, with p-values "
            f"adjusted by {CORRECTIONS[findings.record.options['correction']]} over the pairs "
            f"{f'with {focus} in' if focus else 'of'} each dimension, level and coefficient."
        )

"""What a paper needs to say of the study, and what a reader should know of its data."""

from metaeval.analysis.findings import Findings
from metaeval.errors import counted
from metaeval.report.document import Block, Bullets, Cell, Paragraph, Table
from metaeval.report.names import COEFFICIENTS, LEVELS, RESAMPLED

_POOLS = {
    "mean": "An output's ratings were averaged.",
    "median": "An output's rating is the median of its ratings.",
    "z": "Ratings were standardised per rater and then averaged for each output.",
    "each": "Each rating was kept as an observation of its own.",
}
_INTERVALS = {
    "bootstrap": "bootstrap intervals",
    "percentile": "percentile bootstrap intervals",
    "fisher": "intervals by Fisher's transformation",
}
_TESTS = {
    "t": "a paired t test on the standard error of the shared bootstrap draws",
    "item_permutation": "a permutation test that swaps items",
    "system_permutation": "a permutation test that swaps systems",
    "crossed_permutation": "a permutation test that swaps items and systems",
    "williams": "Williams's test",
    "fisher": "Fisher's z test",
}
_CORRECTIONS = {"holm": "Holm's method", "benjamini_hochberg": "the Benjamini-Hochberg method"}


def notes(findings: Findings) -> list[Block]:
    return [Bullets(findings.notes)] if findings.notes else []


def methods(findings: Findings) -> list[Block]:
    record = findings.record
    blocks: list[Block] = []
    if "correlations" in findings.tables:
        blocks.append(Paragraph(_paragraph(findings)))
    if record.signatures:
        rows = [
            [Cell(label), Cell(signature), Cell(record.citations[label])]
            for label, signature in record.signatures.items()
        ]
        caption = "A signature, given as a metric, reproduces its scores."
        blocks.append(Table(caption, ["Metric", "Signature", "Source"], rows))
    data = record.data
    facts = {
        "Data": data.citation,
        "Ratings": data.credit,
        "Licence": data.licence,
        "Protocol": data.protocol,
        **{f"SHA-256 of {name}": digest for name, digest in record.input_hashes.items()},
        "Software": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    known = {label: text for label, text in facts.items() if text}
    return [*blocks, Bullets(list(known.values()), list(known))]


def _paragraph(findings: Findings) -> str:
    record, correlations = findings.record, findings.tables["correlations"]
    data, options = record.data, record.options
    metrics = correlations["metric"].unique()
    ratings = "model-labelled ratings" if data.model_labelled else "ratings"
    sentences = [
        f"We compared {_listed([record.signatures.get(label, label) for label in metrics])} with "
        f"the {ratings} of {counted(data.candidates, 'output')} for {counted(data.items, 'item')}"
        f"{' from ' + counted(data.systems, 'system') if data.systems else ''}, using "
        f"metaeval {record.versions['metaeval']}.",
        _POOLS[options["pool"]],
        f"Agreement is {_listed([COEFFICIENTS[name] for name in options['coefficients']])}, taken "
        f"{_listed([LEVELS[name] for name in options['levels']])}, and signed so that a higher "
        "value means more agreement.",
    ]
    with_interval = correlations.dropna(subset="low")
    if not with_interval.empty:
        levels = with_interval.groupby("resample", sort=False)["level"].unique().to_dict()
        designs = [
            RESAMPLED.get(str(design), str(design))
            + (f" ({_listed([LEVELS[name] for name in own])})" if len(levels) > 1 else "")
            for design, own in levels.items()
        ]
        draws = (
            f" from {counted(options['draws'], 'draw')} with seed {options['seed']}, resampling "
            + _listed(designs)
        )
        sentences.append(
            f"We give {100 * options['confidence']:g}% {_INTERVALS[options['interval']]}"
            f"{'' if options['interval'] == 'fisher' else draws}."
        )
    tests = findings.tables["comparisons"].dropna(subset="p")["test"].unique()
    if len(tests):
        sentences.append(
            f"Metrics were compared by {_listed([_TESTS.get(test, test) for test in tests])}, with "
            f"p-values adjusted by {_CORRECTIONS[options['correction']]} over the pairs of each "
            "dimension, level and coefficient."
        )
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

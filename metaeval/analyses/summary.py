"""What was studied: a report's title and opening lines."""

from metaeval.analyses.record import ResultSet
from metaeval.analyses.view import judgment_in
from metaeval.data.sheets.key import KEY_SUFFIX
from metaeval.findings import Severity
from metaeval.prose import counted, in_prose
from metaeval.render.document import Block, Paragraph


def title(findings: ResultSet) -> str:
    record, data = findings.record, findings.record.data
    files = [] if data.citation else [n for n in record.input_hashes if not n.endswith(KEY_SUFFIX)]
    name = data.name if len(files) < 2 else in_prose(files)
    if len(files) > 3:
        name = f"{files[0]} and {len(files) - 1} more files"
    judgments = judgment_in(findings) + "s"
    subject = f"Metrics against {'model-labelled' if data.model_labelled else 'human'} {judgments}"
    if "human_scores" in findings.tables and findings.tables["correlations"].empty:
        subject = f"{'Model-labelled' if data.model_labelled else 'Human'} {judgments}"
    if "estimates" in findings.tables:
        subject = f"Estimated {'model-labelled' if data.model_labelled else 'human'} scores"
    if "differences" in findings.tables:
        subject = "Systems compared"
    if "probes" in findings.tables:
        subject = "Synthetic checks of metrics"
    return str(record.options["title"] or f"{subject}: {name}")


def about_the_data(findings: ResultSet) -> list[Block]:
    record, data = findings.record, findings.record.data
    if not record.dimensions:
        within = f" in {counted(data.documents, 'document')}" if data.documents else ""
        return [Paragraph(f"The data has {counted(data.items, 'item')}{within}.", "aside")]
    used = record.dimensions.values()

    def size(noun: str, sizes: list[int]) -> str:
        fewest = f"{min(sizes):,} to " if min(sizes) < max(sizes) else ""
        return fewest + counted(max(sizes), noun)

    metrics = findings.tables["correlations"]["metric"].nunique()
    subject = f"{counted(metrics, 'metric')} compared on"
    if not metrics:
        subject = "Votes on" if judgment_in(findings) == "vote" else "Ratings of"
    text = (
        f"{subject} "
        f"{size('output', [each.candidates for each in used])} for "
        f"{size('item', [each.items for each in used])}"
    )
    if any(documents := [each.documents for each in used]):
        text += f" in {size('document', documents)}"
    if any(systems := [each.systems for each in used]):
        text += f", from {size('system', systems)}"
    text += f", in {len(used)} dimensions." if len(used) > 1 else "."
    noun = judgment_in(findings)
    if any(each.candidates < data.candidates for each in used):
        text += f" The input has {data.candidates:,} outputs; the others lack a {noun} or a score."
    if any(each.kind == "preference" for each in used):
        text += f" There {'is' if data.votes == 1 else 'are'} {counted(data.votes, 'vote')} in all."
    blocks: list[Block] = [Paragraph(text, "aside")]
    if data.model_labelled:
        warning = f"These {noun}s are model-labelled. They are no evidence about what people think."
        blocks.append(Paragraph(warning, "warning"))
    return blocks


def warnings(findings: ResultSet) -> list[Block]:
    """A pointer to the notes, if some of them bear on the result."""
    count = sum(note.severity >= Severity.WARNING for note in findings.notes)
    warnings = "the warning" if count == 1 else f"the {count:,} warnings"
    text = f"Before you quote these figures, read {warnings} in the notes."
    return [Paragraph(text, "aside", "#notes")] if count else []

"""The verdict, laid out: what to use, the gravest caveat, and what to do next."""

from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.view import View
from metaeval.findings import (
    Finding,
)
from metaeval.prose import (
    in_prose,
    listed,
)
from metaeval.render.cells import (
    Record,
    records,
)
from metaeval.render.document import Answer, Answers, Block, Bullets, Cell, Table

# The first screen has every warning, and the first sentence under each other label.
_LABELS = {
    "warning": "Warning",
    "outputs": "Single outputs",
    "systems": "Ranking systems",
    "judge": "The judge",
    "judge_fault": "The judge's faults",
    "estimate": "Human score",
    "saving": "Ratings saved",
    "fault": "Watch out",
    "caveat": "Watch out",
    "next": "Next step",
}
_USES = ("outputs", "systems")
_MOST_IN_FULL = 5


def answers(views: list[View]) -> list[Block]:
    each = {view.dimension: _main(view) for view in views}
    if not any(each.values()):
        return []
    if len(views) == 1:
        return [Answers(each[views[0].dimension])]
    holders: dict[Answer, list[str]] = {}
    for dimension, own in each.items():
        for answer in own:
            holders.setdefault(answer, []).append(dimension)
    # What holds for every dimension is said once, and a warning before what it bears on.
    shared = [answer for answer, names in holders.items() if len(names) == len(views)]
    first, last = (
        [Answers(own, "Every dimension")] if own else []
        for own in ([a for a in shared if a.is_warning], [a for a in shared if not a.is_warning])
    )
    if len(views) > _MOST_IN_FULL:
        steps = [a for a in holders if a.label == _LABELS["next"] and a not in shared]
        commonest = sorted(steps, key=lambda step: -len(holders[step]))[:_MOST_IN_FULL]
        next_steps = [Answers([step], listed(holders[step])) for step in commonest]
        return [*first, _at_a_glance(views), *last, *next_steps]
    rest = {name: [answer for answer in own if answer not in shared] for name, own in each.items()}
    cards = [Answers(own, name) for name, own in rest.items() if own]
    return [*first, *_in_short(views), *cards, *last]


def _chosen(view: View) -> dict[str, str]:
    """For each use that was studied, the metric that is recommended, or "none"."""
    rows = records(view.table(VerdictLine))
    return {row["topic"]: row["metric"] or "none" for row in rows[::-1] if row["topic"] in _USES}


def _in_short(views: list[View]) -> list[Block]:
    chosen, lines = {view.dimension: _chosen(view) for view in views}, []
    for use in _USES:
        by_metric: dict[str, list[str]] = {}
        for dimension, own in chosen.items():
            if use in own:
                by_metric.setdefault(own[use], []).append(dimension)
        none = by_metric.pop("none", [])
        uses = "; ".join(f"{metric} for {in_prose(names)}" for metric, names in by_metric.items())
        text = f"Use {uses}. " if uses else ""
        text += f"No metric can be recommended for {in_prose(none, 'or')}." if none else ""
        lines += [Answer(_LABELS[use], text.strip())] if text else []
    return [Answers(lines, "In short")] if lines else []


def findings(view: View) -> list[Block]:
    sentences = [_text(view, row) for row in records(view.table(VerdictLine))]
    return [Bullets(sentences)] if sentences else []


def _main(view: View) -> list[Answer]:
    found: list[Answer] = []
    for row in records(view.table(VerdictLine)):
        label, is_warning = _LABELS.get(row["topic"]), row["topic"] == "warning"
        if row["code"] == "model_labelled":  # The page opens with that.
            continue
        if label and (is_warning or all(answer.label != label for answer in found)):
            found.append(Answer(label, _text(view, row), is_warning))
    return found


def _text(view: View, row: Record) -> Finding:
    finding: Finding = row["text"]
    return finding.renamed(lambda name, kind: view.slice_name(name) if kind == "slice" else name)


def _at_a_glance(views: list[View]) -> Table:
    chosen = [_chosen(view) for view in views]
    uses = [use for use in _USES if any(use in own for own in chosen)]

    def cells(view: View, own: dict[str, str]) -> list[Cell]:
        said = {answer.label: answer.text for answer in _main(view)[::-1]}
        caveat = said.get(_LABELS["warning"]) or said.get(_LABELS["fault"], "")
        return [Cell(view.dimension), *(Cell(own.get(use, "")) for use in uses), Cell(caveat)]

    return Table(
        "The metric to use for each dimension, or “none” where none can be recommended. Each "
        "dimension's section of the report says how sure this is, and what to do next.",
        ["Dimension", *(_LABELS[use] for use in uses), _LABELS["fault"]],
        list(map(cells, views, chosen)),
    )

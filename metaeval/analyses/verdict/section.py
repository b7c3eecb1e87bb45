"""The verdict, laid out: what to use, the gravest caveat, and what to do next."""

from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.view import View
from metaeval.findings import Finding, notice
from metaeval.prose import in_prose, listed, sentences
from metaeval.render.document import Answers, Block, Bullets, Cell, Table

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
_WARNING = _LABELS["warning"]

_Labelled = tuple[str, Finding]


def answers(views: list[View]) -> list[Block]:
    each = {view.dimension: _main(view) for view in views}
    if not any(each.values()):
        return []
    if len(views) == 1:
        return _card(each[views[0].dimension], "")
    holders: dict[_Labelled, list[str]] = {}
    for dimension, own in each.items():
        for answer in own:
            holders.setdefault(answer, []).append(dimension)
    # What holds for every dimension is said once, and a warning before what it bears on.
    shared = [answer for answer, names in holders.items() if len(names) == len(views)]
    first = _card([answer for answer in shared if answer[0] == _WARNING], "Every dimension")
    last = _card([answer for answer in shared if answer[0] != _WARNING], "Every dimension")
    if len(views) > _MOST_IN_FULL:
        steps = [a for a in holders if a[0] == _LABELS["next"] and a not in shared]
        commonest = sorted(steps, key=lambda step: -len(holders[step]))[:_MOST_IN_FULL]
        next_steps = [Answers([step], listed(holders[step])) for step in commonest]
        return [*first, _at_a_glance(views), *last, *next_steps]
    rest = {name: [answer for answer in own if answer not in shared] for name, own in each.items()}
    cards = [card for name, own in rest.items() for card in _card(own, name)]
    return [*first, *_in_short(views), *cards, *last]


def findings(view: View) -> list[Block]:
    lines = [_spelt_out(view, line.text) for line in view.rows(VerdictLine)]
    return [Bullets(lines)] if lines else []


def _card(lines: list[_Labelled], title: str) -> list[Block]:
    return [Answers(lines, title, _WARNING)] if lines else []


def _main(view: View) -> list[_Labelled]:
    found: list[_Labelled] = []
    for line in view.rows(VerdictLine):
        label = _LABELS.get(line.topic)
        if line.code == "model_labelled":  # The page opens with that.
            continue
        if label and (label == _WARNING or label not in dict(found)):
            found.append((label, _spelt_out(view, line.text)))
    return found


def _spelt_out(view: View, finding: Finding) -> Finding:
    return finding.renamed(lambda name, kind: view.slice_name(name) if kind == "slice" else name)


def _in_short(views: list[View]) -> list[Block]:
    chosen, lines = {view.dimension: view.recommended for view in views}, []
    for use in _USES:
        by_metric: dict[str, list[str]] = {}
        for dimension, own in chosen.items():
            if use in own:
                by_metric.setdefault(own[use], []).append(dimension)
        none = by_metric.pop("", [])
        uses = "; ".join(f"{metric} for {in_prose(names)}" for metric, names in by_metric.items())
        text = sentences(
            f"Use {uses}." if uses else "",
            f"No metric can be recommended for {in_prose(none, 'or')}." if none else "",
        )
        if text:
            lines.append((_LABELS[use], notice("in_short", text)))
    return _card(lines, "In short")


def _at_a_glance(views: list[View]) -> Table:
    chosen = [view.recommended for view in views]
    uses = [use for use in _USES if any(use in own for own in chosen)]

    def cells(view: View, own: dict[str, str]) -> list[Cell]:
        said: dict[str, str] = dict(_main(view)[::-1])
        metrics = [own[use] or "none" if use in own else "" for use in uses]
        caveat = said.get(_WARNING) or said.get(_LABELS["fault"], "")
        return list(map(Cell, [view.dimension, *metrics, caveat]))

    return Table(
        "The metric to use for each dimension, or “none” where none can be recommended. Each "
        "dimension's section of the report says how sure this is, and what to do next.",
        ["Dimension", *(_LABELS[use] for use in uses), _LABELS["fault"]],
        list(map(cells, views, chosen)),
    )

"""The verdict, laid out: a table with a row for each dimension, and the sentences behind it."""

from collections.abc import Iterable, Iterator

from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.verdict.choice import Recommendation
from metaeval.analyses.view import View
from metaeval.findings import Finding, Severity, mark_each
from metaeval.prose import listed
from metaeval.render.document import Answers, Block, Cell, Section, Table

# By topic. The table has a column for each of these on which the verdict says something.
_COLUMNS = {
    "fit": "Saved as metric.json",
    "outputs": "For single outputs",
    "systems": "For ranking systems",
    "judge": "Judge replaces a rater?",
    "estimate": "Best system",
    "mean": "Mean rating",
    "saving": "Ratings saved",
}
_USES = ("outputs", "systems")
_WARNING, _CAVEAT, _NEXT = "Warning", "Watch out", "Next step"
_CAVEATS = {"warning": _WARNING, "caveat": _CAVEAT, "fault": _CAVEAT}
_LABELS = _COLUMNS | _CAVEATS | {"judge_fault": "The judge's faults", "next": _NEXT}
_ROOM_FOR_NAMES = 40
_FINDINGS = "#what-was-found"


def table(views: list[View]) -> list[Block]:
    """The answers in brief."""
    rows = {view.dimension: dict(_cells(view)) for view in views if view.rows(VerdictLine)}
    order = [*(h for view in views for _, h in _columns(view)), _CAVEAT]
    headers = [h for h in dict.fromkeys(order) if any(h in row for row in rows.values())]
    cells = [
        [Cell(name, link=_FINDINGS), *(row.get(header, Cell("")) for header in headers)]
        for name, row in rows.items()
    ]
    return [Table("", ["Dimension", *headers], cells)] if headers else []


def what_to_do(views: list[View]) -> list[Block]:
    """In full, whatever has to be put right, and then the next step."""
    lines = [(view, line) for view in views for line in _to_put_right(view)]
    steps = [(view, line) for view in views for line in _lines(view) if line.topic == "next"]
    return _once_each(
        [*sorted(lines, key=lambda pair: not _is_warning(pair[1])), *steps], len(views)
    )


def findings(views: list[View]) -> Section:
    """Every sentence of the verdict. One that holds for all dimensions is said once."""
    said = {
        view.dimension: [(_label(line), _spelt_out(view, line.text)) for line in _lines(view)]
        for view in views
    }
    first, *others = said.values() or [[]]
    shared = [answer for answer in first if all(answer in own for own in others)]
    cards = {"Every dimension" if others else "": shared} | {
        name: [answer for answer in own if answer not in shared] for name, own in said.items()
    }
    blocks = [Answers(own, title, _WARNING) for title, own in cards.items() if own]
    return Section("What was found", blocks, folded=True)


def _lines(view: View) -> list[VerdictLine]:
    """The page opens by saying that ratings are model-labelled."""
    return [line for line in view.rows(VerdictLine) if line.code != "model_labelled"]


def _is_warning(line: VerdictLine) -> bool:
    withholds_an_answer = line.topic in _COLUMNS and line.text.severity == Severity.BLOCKING
    return line.topic == "warning" or withholds_an_answer


def _label(line: VerdictLine) -> str:
    if _is_warning(line):
        return _WARNING
    return "In focus" if line.topic.startswith("focus") else _LABELS.get(line.topic, "Also")


def _spelt_out(view: View, finding: Finding) -> Finding:
    return finding.renamed(lambda name, kind: view.slice_name(name) if kind == "slice" else name)


def _gist(view: View, line: VerdictLine) -> str:
    return str(_spelt_out(view, line.brief or line.text))


def _columns(view: View) -> Iterator[tuple[str, str]]:
    """Each topic and its heading. A study with a focus asks whether to use that metric."""
    for topic, header in _COLUMNS.items():
        if view.focus and topic in _USES:
            yield f"focus_{topic}", f"Use {view.focus} {header.lower()}?"
        else:
            yield topic, header


def _cells(view: View) -> Iterator[tuple[str, Cell]]:
    first = {line.topic: line for line in _lines(view)[::-1]}
    for topic, header in _columns(view):
        if not (line := first.get(topic)):
            continue
        if topic in _USES:
            named = [row.metric for row in view.rows(Recommendation) if row.use.endswith(topic)]
            most = 3 if len("".join(named[:3])) <= _ROOM_FOR_NAMES else 2
            text = listed(named, most, "or") or line.metric
            yield header, Cell(text or "none", strong=bool(text), detail=str(line.brief or ""))
        else:
            fault = first.get(f"{topic}_fault")
            yield header, Cell(_gist(view, line), detail=_gist(view, fault) if fault else "")
    if caveat := _gravest_caveat(view):
        yield _CAVEAT, Cell(_gist(view, caveat))


def _gravest_caveat(view: View) -> VerdictLine | None:
    """The verdict has them in order. One about a metric that trails changes nothing."""
    boards = view.leaderboards.outputs, view.leaderboards.systems
    named = {row.metric for row in view.rows(Recommendation)} | {b.leader for b in boards if b}
    subjects = {view.focus} if view.focus else named

    def bears(line: VerdictLine) -> bool:
        return line.topic == "warning" or not subjects or line.metric in ("", *subjects)

    return next((line for line in _lines(view) if line.topic in _CAVEATS and bears(line)), None)


def _to_put_right(view: View) -> list[VerdictLine]:
    """Warnings and caveats end in a remedy, for which a cell has no room. A fault has none."""
    lines, gravest = _lines(view), _gravest_caveat(view)
    found = list(filter(_is_warning, lines))
    if not found and gravest and gravest.topic == "caveat":
        found = [gravest]
    return [line for line in found if line.brief or not gravest or line.text != gravest.text]


def _once_each(lines: Iterable[tuple[View, VerdictLine]], dimensions: int) -> list[Block]:
    """The first sentence of each kind, so that forty dimensions take no more room than four."""
    kinds: dict[str, list[tuple[View, VerdictLine]]] = {}
    for view, line in lines:
        kinds.setdefault(line.code, []).append((view, line))
    answers: list[tuple[str, Finding]] = []
    for own in kinds.values():
        view, first = own[0]
        same = list(dict.fromkeys(v.dimension for v, line in own if line.text == first.text))
        alike = list(dict.fromkeys(v.dimension for v, _ in own if v.dimension not in same))
        scope = listed(mark_each(same, "dimension"))
        if alike:
            scope += f"; likewise {listed(mark_each(alike, 'dimension'))}"
        is_general = len(same) == dimensions
        for line in (line for holder, line in own if holder is view):
            text = _spelt_out(view, line.text)
            answers.append(
                (_label(line), text if is_general else text.reworded(f"({scope}) {text.marked}"))
            )
    return [Answers(answers, warning_label=_WARNING)] if answers else []

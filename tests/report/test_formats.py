import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.diagnosis.disagreements import _pieces
from metaeval.render import latex, markdown
from metaeval.render.cells import interval, number, percent_text, table_of
from metaeval.render.document import Cell, Paragraph, Section, Table
from metaeval.render.spreadsheet import to_fields
from metaeval.render.terminal import to_text
from tests.studies import rated_outputs


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("kendall_c", "kendall_c"),
        ("Run `metaeval check` on *it*", r"Run `metaeval check` on \*it\*"),
        ("_a_ *b* `c` [d](e) $f$ a|b", r"\_a\_ \*b\* \`c\` \[d\](e) \$f\$ a\|b"),
        ("<script>&amp;", "&lt;script&gt;&amp;amp;"),
        ("one\n# two", "one # two"),
        ("# title", r"\# title"),
        ("1. first", r"1\. first"),
        ("- dash", r"\- dash"),
        ("---", r"\---"),
        ("0.5 is half", "0.5 is half"),
        ("https://example.org", r"https\://example.org"),
    ],
)
def test_text_stays_text_in_markdown(text, written):
    assert markdown.to_markdown(Section("T", [Paragraph(text)])) == f"# T\n\n{written}\n"


def test_text_stays_text_in_latex():
    assert latex.escape("a_b $5 & 10% #1 {x} \\y ~^ [z] a--b\n\nc") == (
        r"a\_b \$5 \& 10\% \#1 \{x\} \textbackslash{}y \textasciitilde{}\textasciicircum{} "
        r"{[}z{]} a-{}-b c"
    )


def test_a_table_for_a_terminal_is_aligned_and_cut_to_the_screen():
    rows = [
        [Cell("系统"), Cell("−0.50", -0.5), Cell("x" * 110)],
        [Cell("007"), Cell("1.00", 1), Cell("y")],
    ]
    assert to_text(Section("T", [Table("", ["Name", "r", "Text"], rows)])).split("\n\n")[1:] == [
        "Name      r\n系统  -0.50\n007    1.00",
        f"Name  Text\n系统  {'x' * 110}\n007   y",
    ]


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        (Cell("−0.440", -0.4401), {"r": "-0.4401"}),
        (Cell("1,234,567", 1234567), {"r": "1234567"}),
        (Cell("> 99%", 0.998), {"r": "0.998"}),
        (Cell("< 0.001", 2e-7), {"r": "2e-07"}),
        (Cell("–", np.nan), {"r": ""}),
        (Cell("no limit", np.inf), {"r (note)": "no limit"}),
        (Cell("≥ 0.3", 0.3), {"r": "0.3", "r (note)": "≥"}),
        (Cell("0.44 [−0.4, 0.5]", 0.441), {"r": "0.441", "r (low)": "-0.4", "r (high)": "0.5"}),
        (Cell("0.4", 0.4, detail="[0.3, 0.5]"), {"r": "0.4", "r (low)": "0.3", "r (high)": "0.5"}),
        (interval(percent_text)({"low": 0.001, "high": 1}), {"r (low)": "0.001", "r (high)": "1"}),
        (Cell("2.0", 2, detail="(7% of pairs)"), {"r": "2", "r (of pairs)": "0.07"}),
        (Cell("3 of 4", 0.75), {"r": "3", "r (of)": "4"}),
        (Cell("0.5", 0.5, mark="†"), {"r": "0.5", "r (mark)": "†"}),
        (Cell("none", detail="could be chance"), {"r": "none", "r (detail)": "could be chance"}),
        (Cell("=1+1 [2, 3]"), {"r": "'=1+1 [2, 3]"}),
    ],
)
def test_a_cell_is_saved_with_one_number_a_column(cell, fields):
    assert to_fields(Table("", ["r"], [[cell]])) == [list(fields), list(fields.values())]


def test_a_detail_does_not_read_on_from_its_cell_and_sentences_wrap_in_latex():
    row = [Cell("none", detail="could be chance"), Cell("a few more words " * 5), Cell("1", 1)]
    document = Section("T", [Table("", [*"abc"], [row], "name")])
    assert "none (could be chance)" in markdown.to_markdown(document)
    assert r"none {\scriptsize (could be chance)}" in latex.to_latex(document)
    assert r"{tabular}{lp{0.40\linewidth}r}" in latex.to_latex(document)


def test_a_share_is_never_rounded_to_never_or_always():
    assert list(map(percent_text, [0, 0.001, 0.5, 0.999, 1])) == [
        "0%",
        "< 1%",
        "50%",
        "> 99%",
        "100%",
    ]


def test_notes_become_footnotes_and_empty_columns_go():
    frame = pd.DataFrame({"x": [1.0, np.nan], "y": np.nan, "note": ["", "Constant."]})
    (table,) = table_of("", frame, {"X": number("x"), "Y": number("y")})
    assert [[cell.text for cell in row] for row in table.rows] == [["1.000", ""], ["–", "1"]]
    assert table.notes == ["Note 1: Constant."]


def test_marks_join_across_spaces_and_keep_the_text_whole():
    assert _pieces("a red old boat, red", "[[16, 19], [2, 5], [6, 9], [6, 8]]") == [
        ("a ", False),
        ("red old", True),
        (" boat, ", False),
        ("red", True),
        ("", False),
    ]


@pytest.mark.slow
def test_figures_keep_odd_labels_as_text_in_every_format(tmp_path):
    name = "_$a^$ <b> 系统\x01"
    frame = rated_outputs(["one", "two"]).rename(columns={"judge": name})
    options = {"figure_formats": ["pdf", "png"], "draws": 50, "diagnose": False}
    metaeval.run(frame, metrics="chrf", scores=name, out=tmp_path, **options)
    svg = ElementTree.parse(tmp_path / "figures" / "intervals.svg")
    assert "_$a^$ <b> 系统" in [text.text for text in svg.iterfind(".//{*}text")]
    assert (tmp_path / "figures" / "intervals.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "figures" / "intervals.png").read_bytes().startswith(b"\x89PNG")


def votes(frame):
    a, b = (frame[frame["system"] == name].reset_index() for name in ("one", "three"))
    winner = np.where(a["rating"] >= b["rating"], "A", "B")
    sides = {"candidate_a": a["candidate"], "candidate_b": b["candidate"] + " b"}
    return a[["item", "reference"]].assign(**sides, preference=winner)


def accept_or_reject(frame):
    return frame.assign(rating=(frame["rating"] > 2).astype(int))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "options", "shown"),
    [
        (accept_or_reject, {}, "figures/precision-recall.svg"),
        (
            lambda f: f.assign(ease=6 - f["rating"]),
            {"rating": ["rating", "ease"]},
            "figures/overview.svg",
        ),
        (lambda f: f.drop(columns=["candidate", "reference"]), {"metrics": None}, "| judge |"),
        (lambda f: f.assign(rating=3), {}, "No metric could be"),
        (lambda f: f.head(4), {}, "2 outputs for 1 item"),
        (votes, {"scores": None}, "with 40 pairwise votes"),
        (lambda f: f.assign(judge=f["judge"].where(f.index >= 12)), {}, "judge on 54 of 60"),
        (lambda f: f, {}, "a corpus score for chrf, and otherwise the mean"),
        (lambda f: f, {"interval": "fisher"}, "intervals by Fisher's transformation"),
        (lambda f: f, {"draws": 0}, "figures/intervals.svg"),
        (lambda f: f, {"model_labelled": True}, "no evidence about what people think"),
    ],
)
def test_every_kind_of_study_renders(tmp_path, change, options, shown):
    options = {"metrics": "chrf", "scores": "judge", "draws": 50, **options}
    metaeval.run(change(rated_outputs(["one", "two", "three"])), out=tmp_path, **options)
    report = (tmp_path / "report.md").read_text()
    assert shown in report
    assert " nan" not in report


def test_a_study_too_small_to_test_claims_no_interval_and_no_test(tmp_path):
    metaeval.run(rated_outputs(["a", "b", "c"], items=5), metrics="chrf", draws=50, out=tmp_path)
    report = (tmp_path / "report.md").read_text()
    assert not re.search(r"95%.* intervals|differences .* hold|No metric was found", report)

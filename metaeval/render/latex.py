"""The tables for a paper, in booktabs style."""

import re
import unicodedata

import regex

from metaeval.render.document import Cell, Figure, Section, Table

_REPLACEMENTS = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, a bare [ or * would be read as its argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "×": r"$\times$",
        "≈": r"$\approx$",
        "≠": r"$\neq$",
        "∞": r"$\infty$",
    }
    | {chr(ord("₀") + digit): rf"\textsubscript{{{digit}}}" for digit in range(10)}
)
# A Greek letter on its own is a symbol, as in Fβ, which TeX's text fonts lack. A word is left.
_SYMBOL = regex.compile(r"(?<!\p{Greek})[α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ](?!\p{Greek})")
_SPACING = re.compile(r"[\s\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]+")
_LONGEST_LINE = 40
PREAMBLE = (
    "% Needs \\usepackage{booktabs}, and XeLaTeX or LuaLaTeX for names in other scripts.\n"
    "% With \\usepackage{graphicx}, a table that is too wide is shrunk to fit.\n"
    "\\providecommand{\\resizebox}[3]{#3}\n"
)


def to_latex(document: Section) -> str:
    tables = [*(figure.as_table for figure in document.walk(Figure)), *document.walk(Table)]
    return "\n".join([PREAMBLE, *(latex_table(t, t.name) for t in tables if t and t.name)])


def escape(text: str) -> str:
    text = _SPACING.sub(" ", text).replace("--", "-\0-").translate(_REPLACEMENTS)
    return _SYMBOL.sub(lambda found: _greek(found[0]), text.replace("\0", "{}"))


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.title() if letter.isupper() else name.lower()}$"


def latex_table(table: Table, name: str) -> str:
    lines = [
        r"\begin{table*}[t]",
        r"\centering\small",
        # Shrinks the table only if it is wider than the page.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{_alignment(table)}}}",
        r"\toprule",
        *_spans(table),
        " & ".join(map(escape, table.headers)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{escape(' '.join([table.full_caption, *table.notes]))}}}",
        rf"\label{{tab:{name}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _alignment(table: Table) -> str:
    """Sentences wrap, or the table would be shrunk until they could not be read."""
    is_long = [
        any(len(row[at].text + row[at].detail) > _LONGEST_LINE for row in table.rows)
        for at in range(len(table.headers))
    ]
    wrapping = rf"p{{{min(0.4, 0.8 / max(1, sum(is_long))):.2f}\linewidth}}"
    kinds = zip(table.numeric, is_long, strict=True)
    return "".join("r" if numeric else wrapping if long else "l" for numeric, long in kinds)


def _spans(table: Table) -> list[str]:
    cells, rules, first = [], "", 1
    for span, width in table.span_widths:
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(span)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}" if span else ""
        first += width
    return [" & ".join(cells) + r" \\", rules] if rules else []


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    text += rf"\textsuperscript{{{escape(cell.mark)}}}" if cell.mark else ""
    return rf"{text} {{\scriptsize {escape(cell.aside)}}}" if cell.detail else text

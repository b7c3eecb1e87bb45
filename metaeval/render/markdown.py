"""A document as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator
from functools import lru_cache

from metaeval.render.bidi import isolated
from metaeval.render.document import (
    Answers,
    Block,
    Bullets,
    Cell,
    Example,
    Examples,
    Figure,
    Paragraph,
    Quote,
    Section,
    Table,
)

# An underscore inside a word is harmless, and `kendall_c` reads better bare.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\bwww)\.|:(?=//)")
_COMMAND = re.compile(r"((?<!`)`metaeval [\w ./'-]{1,300}`(?!`))")
_BLOCK_START = re.compile(r"^(\d+)?([#+=-]|(?<=\d)[.)])(?=[\s#=-]|$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LINE_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
# Markdown cannot filter, so it keeps the worst few examples of each metric and kind.
_MOST_RANKS = 2


def to_markdown(document: Block) -> str:
    return "\n\n".join(_blocks(document, 1)) + "\n"


@lru_cache(maxsize=4096)  # Tables repeat their names and numbers.
def escape(text: str) -> str:
    """The text on one line, with nothing but our own commands that Markdown takes for markup."""
    parts = _COMMAND.split(_LINE_BREAKS.sub(" ", isolated(text)))
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts).translate(_ENTITIES)


def _line(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\\2", escape(text).strip())


def _blocks(block: Block, depth: int) -> Iterator[str]:
    if isinstance(block, Section):
        yield f"{'#' * depth} {_line(block.title)}"
        for inner in block.blocks:
            yield from _blocks(inner, depth + 1)
    elif isinstance(block, Paragraph):
        yield ("> " if block.tone == "warning" else "") + _linked(_line(block.text), block.link)
    elif isinstance(block, Answers):
        yield from [_bold(block.title, True)] if block.title else []
        yield "\n".join(f"- *{label}:* {escape(finding)}" for label, finding in block.answers)
    elif isinstance(block, Bullets):
        openings = [f"{_bold(label, True)}: " for label in block.labels] or [""] * len(block.lines)
        yield "\n".join(f"- {a}{_line(b)}" for a, b in zip(openings, block.lines, strict=True))
    elif isinstance(block, Table):
        yield _line(block.caption)
        yield _table(block)
        yield from map(_line, block.notes)
    elif isinstance(block, Figure):
        yield f"![{escape(block.alt)}](figures/{block.name}.svg)"
        yield _line(block.caption)
    elif isinstance(block, Examples):
        shown = [example for example in block.examples if example.rank <= _MOST_RANKS]
        yield from map(_example, shown)
        if len(shown) < len(block.examples):
            yield f"report.html has all {len(block.examples)} examples, with filters."
    else:
        yield "[report.html](report.html) has the plot and the table of outputs."


def _linked(text: str, link: str) -> str:
    return f"[{text}]({'report.html' * link.startswith('#')}{link})" if link else text


def _table(table: Table) -> str:
    lines = [
        [escape(header) for header in table.flat_headers],
        ["---:" if numeric else ":---" for numeric in table.numeric],
        *([_cell(cell) for cell in row] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    text = _linked(_bold(cell.text, cell.strong), cell.link)
    return f"{text}{escape(cell.mark)} {escape(cell.aside)}".rstrip()


def _example(example: Example) -> str:
    lines = [_bold(f"{example.metric}: {example.kind}", True), ""]
    for output in example.outputs:
        lines.append(f"- {_line(output.facts)}")
        lines.extend(f"  - {_quote(quote)}" for quote in output.quotes)
        if output.explanation:
            lines.append(f"  - Why: {escape(output.explanation)}")
    return "\n".join(lines)


def _quote(quote: Quote) -> str:
    # Tags, since ** does not take effect beside punctuation or inside unspaced scripts.
    pieces = (f"<b>{escape(text)}</b>" if marked else escape(text) for text, marked in quote.pieces)
    return f"{quote.label}: {''.join(pieces)}"


def _bold(text: str, strong: bool) -> str:
    return f"**{escape(text).strip()}**" if strong and text.strip() else escape(text)

"""A document as one HTML page that asks the network for nothing."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from html import escape
from itertools import repeat

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from metaeval.render.bidi import isolated
from metaeval.render.document import Cell, Explorer, Section, Table
from metaeval.render.latex import PREAMBLE, latex_table
from metaeval.render.spreadsheet import to_fields

_SVG_SIZE = re.compile(rb'width="([\d.]+)pt" height="([\d.]+)pt"')
_CODE = re.compile(r"`(metaeval [^`]{1,500})`|(?<!\S)--[a-z][a-z-]{1,24}")
_CLAUSE = re.compile(r"[.,:;?] ")
_PIXELS_PER_POINT = 4 / 3


def to_html(
    document: Section, svgs: Callable[[], Mapping[str, bytes]], template: str = "page.html"
) -> str:
    """`svgs` gives each figure by its name. It is called late, since it may wait for workers."""
    page = _environment().get_template(template)
    _environment().get_template("blocks.html")
    packed = {id(each): each.pack() for each in document.walk(Explorer)}
    images = {name: _image(svg) for name, svg in svgs().items()}
    return page.render(document=document, images=images, packed=packed, ids=_ids(document))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metaeval.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "id": id, "cells": _cells}
    environment.filters["breakable"] = lambda text: Markup(_breakable(text))
    environment.filters["prose"] = _prose
    environment.filters |= {"latex": latex_table, "fields": to_fields}
    # In ASCII, so that no name can put a bidirectional control in the page.
    environment.filters["packed"] = partial(htmlsafe_json_dumps, separators=(",", ":"))
    environment.globals["latex_preamble"] = PREAMBLE
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _finalize(value: object) -> object:
    return isolated(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _ids(document: Section) -> dict[int, str]:
    """Each section's place in the address, and each table's file name.

    They come from titles, so that links last. A table with no name takes its caption's opening.
    """
    sections = {id(each): _slug(each.title, 12) or "section" for each in document.walk(Section)}
    ids = dict(_distinct(sections, taken=["result"]))  # That is the top of the page.
    tables = {
        id(block): _slug(_CLAUSE.split(block.caption)[0], 12) or ids.get(id(section), "result")
        for section in (document, *document.walk(Section))
        for block in section.blocks
        if isinstance(block, Table) and not block.name
    }
    named = {id(table): table.name for table in document.walk(Table) if table.name}
    return ids | dict(_distinct(named | tables))


def _slug(text: str, words: int) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower())[:words])


def _distinct(names: Mapping[int, str], taken: Sequence[str] = ()) -> Iterator[tuple[int, str]]:
    seen = Counter(taken)
    for key, name in names.items():
        seen[name] += 1
        yield key, name if seen[name] == 1 else f"{name}--{seen[name]}"


def _prose(text: str) -> Markup:
    """Commands and flags are set as code, so that they never break at a hyphen."""
    code = _CODE.sub(lambda found: f"<code>{found[1] or found[0]}</code>", escape(isolated(text)))
    return Markup(code)


def _breakable(text: str) -> str:
    """A long spec may wrap at its brackets, commas and underscores."""
    return re.sub(r"(?=\()|(?<=[,_])", "<wbr>", escape(isolated(text)))


def _cells(row: Sequence[Cell], numeric: Sequence[bool], labels: Sequence[str]) -> Markup:
    """Here and not in the template, where it would take most of a large report's time.

    labels: the headings, where a phone shows each above its cell.
    """
    return Markup("".join(map(_cell, row, numeric, labels or repeat(""))))


def _cell(cell: Cell, is_number: bool, label: str) -> str:
    text = escape(isolated(cell.text)) if is_number else _breakable(cell.text)
    attributes = "" if is_number else f' class="{"long" if len(cell.text) > 40 else "text"}"'
    attributes += f' data-label="{escape(isolated(label))}"' if label else ""
    text = f"<strong>{text}</strong>" if cell.strong else text
    text = f'<a href="{escape(cell.link)}">{text}</a>' if cell.link else text
    text += f"<sup>{escape(cell.mark)}</sup>" if cell.mark else ""
    text += f" <small>{escape(isolated(cell.detail))}</small>" if cell.detail else ""
    return f"<td{attributes}>{text}</td>"


def _image(svg: bytes) -> dict[str, object]:
    # As an image, an SVG can neither run a script nor clash with another figure's ids.
    width, height = (round(float(n) * _PIXELS_PER_POINT) for n in _SVG_SIZE.findall(svg)[0])
    address = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
    return {"address": address, "width": width, "height": height}

"""A document as one HTML page that asks the network for nothing."""

import base64
import json
import math
import re
from collections.abc import Mapping

import jinja2

from metaeval.report.document import Section

_SVG_SIZE = re.compile(rb'width="([\d.]+)pt" height="([\d.]+)pt"')
_PIXELS_PER_POINT = 4 / 3


def to_html(document: Section, svgs: Mapping[str, bytes], template: str = "page.html") -> str:
    """`svgs` holds each figure by its name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metaeval.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["json"] = json.dumps
    environment.tests["finite"] = lambda value: value is not None and math.isfinite(value)
    environment.globals["images"] = {name: _image(svg) for name, svg in svgs.items()}
    return environment.get_template(template).render(document=document)


def _image(svg: bytes) -> dict[str, object]:
    # As an image, an SVG can neither run a script nor clash with another figure's ids.
    width, height = (round(float(n) * _PIXELS_PER_POINT) for n in _SVG_SIZE.findall(svg)[0])
    address = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
    return {"address": address, "width": width, "height": height}

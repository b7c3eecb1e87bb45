"""Options that say how findings are shown."""

from typing import Literal

from metaeval.options import Many, Options, option


class ReportOptions(Options):
    title: str | None = option(None, "Title of the report. Default: the name of the input.")
    hide_text: bool = option(False, "Leave the data's text out of the report and the tables.")
    figure_formats: Many[Literal["svg", "pdf", "png"]] = option(
        ("svg",), "Format for figures/. SVG is always written.", flags="--figure-format"
    )

"""Options that say how results are shown."""

from typing import Literal

from metaeval.options import Many, Options, option


class ReportOptions(Options):
    title: str | None = option(None, "Title of the report. Default: the name of the input.")
    hide_text: bool = option(
        False, "Leave the data's text out of every file, and number its names: system 1, item 1."
    )
    keep_names: bool = option(
        False, "With `hide_text`, keep the names of systems, dimensions and studies."
    )
    figure_formats: Many[Literal["svg", "pdf", "png"]] = option(
        ("svg",), "Format for figures/. SVG is always written.", flags="--figure-format"
    )

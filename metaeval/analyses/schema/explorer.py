"""The tables behind the report's explorer of outputs."""

from math import nan
from typing import Annotated

from metaeval.analyses.tables import (
    SAFE,
    Dimension,
    InputRow,
    Item,
    OutputNumber,
    Row,
    SlicedBy,
    SliceName,
    System,
)

SCORE_OF, PERCENTILE_OF = "score of ", "percentile of "


class OutputsRow(Row, table="outputs", others="`score of METRIC`: the raw score"):
    """an output that the report's explorer holds, with its texts cut to a readable length"""

    output: OutputNumber
    row: InputRow
    item: Item
    system: System
    source: Annotated[str, "the item's text"]
    candidate: Annotated[str, "the output's text"]
    references: Annotated[str, "the first few different references, as JSON"]
    reference_count: Annotated[int, "how many different references the item has"]
    stands_for: Annotated[float, "1, or more for an output that was drawn to stand for others"] = (
        nan
    )


class OutputRatingsRow(
    Row,
    table="output_ratings",
    others="`percentile of METRIC`: the score's place, where 100 is best; `score of METRIC`, where it differs by dimension",
):
    """one of those outputs on a dimension"""

    dimension: Dimension
    output: OutputNumber
    rating: Annotated[float, "the pooled rating, or the share of votes won"] = nan
    rating_percentile: Annotated[float, "the rating's place among all outputs, from 0 to 100"] = nan
    rival: Annotated[int, "with votes, the output that it met most often"]
    wins: Annotated[int, "the votes that it won against that one"]
    losses: Annotated[int, "the votes that it lost"]


class SliceOutputsRow(Row, table="slice_outputs"):
    """a slice of the data"""

    dimension: Dimension
    by: SlicedBy
    slice: SliceName
    outputs: Annotated[str, "those of its outputs that are held, as JSON", SAFE]

"""The tables behind the report's explorer of outputs."""

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.columns import Schema, count, number, text

SCORE_OF, PERCENTILE_OF = "score of ", "percentile of "


class ExplorerTables:
    outputs = Schema(
        "an output that the report's explorer holds, with its texts cut to a readable length",
        *(c.OUTPUT, c.ROW, c.ITEM, c.SYSTEM, text("source", "the item's text", "text")),
        text("candidate", "the output's text", "text"),
        text("references", "the first few different references, as JSON", "text"),
        count("reference_count", "how many different references the item has"),
        number("stands_for", "1, or more for an output that was drawn to stand for others"),
        others=f"`{SCORE_OF}METRIC`: the raw score",
    )
    output_ratings = Schema(
        "one of those outputs on a dimension",
        *(c.DIMENSION, c.OUTPUT, number("rating", "the pooled rating, or the share of votes won")),
        number("rating_percentile", "the rating's place among all outputs, from 0 to 100"),
        count("rival", "with votes, the output that it met most often"),
        count("wins", "the votes that it won against that one"),
        count("losses", "the votes that it lost"),
        others=f"`{PERCENTILE_OF}METRIC`: the score's place, where 100 is best; "
        f"`{SCORE_OF}METRIC`, where it differs by dimension",
    )
    slice_outputs = Schema(
        "a slice of the data",
        *(c.DIMENSION, *c.SLICE, text("outputs", "those of its outputs that are held, as JSON")),
    )

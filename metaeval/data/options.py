"""Options that say how input is read."""

from metaeval.options import Many, Options, option


class ReadOptions(Options):
    item: Many[str] = option((), "Column that names the input: an image, a question, an article.")
    system: str | None = option(None, "Column that names what produced the candidate.")
    candidate: str | None = option(None, "Column with the generated text.")
    reference: Many[str] = option((), "Column with a reference, or with a list of them.")
    source: str | None = option(None, "Column with the input text.")
    rating: Many[str] = option((), "Column of ratings. Each is one dimension.")
    rater: str | None = option(None, "Column that names who gave the rating.")

"""Options that say how input is read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, FiniteFloat

from metaeval.options import Many, Options, option


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


# What a cell may hold. A study can write it as a number or a boolean.
CellText = Annotated[str, BeforeValidator(_as_text)]

RepeatedRows = Literal["ratings", "references", "duplicates", "candidates"]
EachFile = Literal["part", "system", "rater", "dimension", "set"]
ItemsFrom = Literal["id", "inputs", "order", "row"]


def _as_ends(value: object) -> object:
    if isinstance(value, str) and value.count(",") != 1:
        raise ValueError("give the two ends with a comma between them, as in 1,5")
    return value.split(",") if isinstance(value, str) else value


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError("give the low end and then the high end, as in 1,5")
    return ends


Range = Annotated[
    tuple[FiniteFloat, FiniteFloat], BeforeValidator(_as_ends), AfterValidator(_rising)
]


class ScaleOptions(Options):
    """What the numbers in ratings and scores mean. They also apply to data that is loaded."""

    rating_range: Range | None = option(
        None,
        "The ends of the scale, as in 1,5. A rating outside is an error, and one inside is real.",
    )
    missing_codes: Many[float] = option(
        (),
        "Number that stands for no rating or no score, such as -1 or 99.",
        flags="--missing-code",
    )
    higher_is_better: Many[str] = option(
        (), "Dimension, scored column or plug-in on which high is good, whatever its name suggests."
    )


class ReadOptions(ScaleOptions):
    item: Many[str] = option((), "Column that names the input: an image, a question, an article.")
    document: str | None = option(
        None,
        'Column that groups items: a document, a talk, a dialogue. Groups are resampled whole. "" '
        "treats items as independent.",
    )
    system: str | None = option(None, "Column that names what produced the candidate.")
    system_columns: Many[str] = option(
        (),
        "System that has columns of its own: NAME for its text, NAME_rating and the like.",
        flags="--system-column",
    )
    candidate: str | None = option(None, "Column with the generated text.")
    reference: Many[str] = option((), "Column with a reference, or with a list of them.")
    source: str | None = option(None, "Column with the input text.")
    image: str | None = option(None, "Column with the path of an image, relative to its file.")
    rating: Many[str] = option((), "Column of ratings. Each is one dimension.")
    rater: str | None = option(None, "Column that names who gave the rating.")
    rater_columns: Many[str] = option(
        (),
        "Column of one rater's ratings. Together they are one dimension.",
        flags="--rater-column",
    )
    dimension: str | None = option(None, "Column that names the quality that a row rates.")
    nominal: Many[str] = option((), "Dimension, or column of ratings, whose labels have no order.")
    run: str | None = option(None, "Column that numbers a judge's repeated runs.")
    pair: Many[str] = option((), "The two columns, A then B, whose texts a preference compares.")
    ranking: Many[str] = option(
        (), "Column with each candidate's rank, 1 being best, or with an order such as b>a=c."
    )
    best: str | None = option(
        None,
        "Column that names or ticks the best candidate, or the side of a pair that always wins.",
    )
    worst: str | None = option(None, "Column that names or ticks the worst of them.")
    ranking_id: str | None = option(
        None, "Column that tells one rater's rankings of an item apart."
    )
    scale: Many[CellText] = option(
        (), "Rating words from lowest to highest, or those for: A won, a tie, B won."
    )
    lower_is_better: Many[str] = option((), "Dimension or scored column on which low is good.")
    where: dict[str, Many[CellText]] = option({}, "Keep the rows in which COLUMN=VALUE.")
    exclude: dict[str, Many[CellText]] = option({}, "Drop the rows in which COLUMN=VALUE.")
    records: Many[str] = option(
        (),
        "Where the rows lie in nested JSON, such as 'outputs.{system}'. One, or one a JSON file.",
    )
    survey: bool = option(
        False, "A row is a rater and a column an output. Another input lists those columns."
    )
    lists: Literal["ratings", "items"] | None = option(
        None, "What the values of a list in a cell are, in a row for a system. Default: detected."
    )
    repeated_rows: RepeatedRows | None = option(
        None, "What the rows are that repeat an earlier row's candidate. Default: detected."
    )
    items_from: ItemsFrom | None = option(
        None, "What makes an item, where no column names it. Default: detected."
    )
    each_file: Many[EachFile] = option(
        (), "What each of several files of one kind is. A set has items of its own."
    )
    join_on: Many[str] = option((), "Column by which files are joined. Default: their shared ids.")
    by_position: bool = option(
        False, "Join files or worksheets row by row. Their lengths must agree."
    )

    header: Many[str] = option((), "Column names, in order, for a table that has no header.")
    header_rows: int = option(
        1,
        "Rows that the header takes. A name over others gives columns such as Ann.fluency.",
        ge=1,
        le=10,
    )
    fill_down: Many[str] = option((), "Column in which an empty cell stands for the value above.")
    encoding: str | None = option(None, "Encoding of text files. Default: detected.")
    delimiter: str | None = option(None, "Character between cells, or `tab`. Default: detected.")
    quoting: Literal["csv", "none"] | None = option(
        None, "Whether double quotes wrap cells (csv) or are text (none). Default: detected."
    )
    decimal: Literal["point", "comma"] | None = option(None, "Decimal mark. Default: detected.")
    list_separator: str | None = option(
        None, "Text between several references or ratings in one cell.", min_length=1
    )
    join_with: str | None = option(
        None, "Text to put between the parts of a candidate or source that is a list of sentences."
    )
    worksheet: Many[str] = option((), "Worksheet to read. Default: all that hold known columns.")

    max_references: int = option(1000, "Most references that an item may have.", ge=1)
    max_nesting: int = option(64, "Most levels of JSON nesting.", ge=1, le=200)
    max_unpacked_mb: int = option(2000, "Most megabytes unpacked from a compressed file.", ge=1)

    @property
    def expects_replies(self) -> bool:
        """Whether a judge is named, whose replies may be the only ones to use `scale`."""
        return False

    @property
    def scored_columns(self) -> tuple[str, ...]:
        """The names given to scores and judges. A column that has one takes no role by its name."""
        return ()

    @property
    def sliced_columns(self) -> tuple[str, ...]:
        """The same for slices, except that items, systems and sources can be sliced as they are."""
        return ()


# The options that have no more to do once the data is loaded.
ONLY_FOR_READING = ReadOptions.model_fields.keys() - ScaleOptions.model_fields.keys()

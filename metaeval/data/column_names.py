"""The column names that are understood without being told, and the columns that a name selects."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from metaeval.data.options import ReadOptions
from metaeval.errors import InputError, suggest
from metaeval.prose import some


@lru_cache(maxsize=200_000)  # A survey has a column for each output.
def fold(name: str) -> str:
    """A name without case, spaces or punctuation: `Item ID` and `item_id` are one name."""
    name = re.sub(r"^(Input|Answer)\.", "", name)  # As Mechanical Turk exports them.
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


_LOW_IS_GOOD = re.compile(
    r"(?<![a-z])(ranks?|ranking|errors?|err|penalty|h?ter|[wc]er|loss|nll|ppl|perplexity|r?mse|mae|"
    r"distance|divergence|metricx)(?![a-z])"
)
_FAULT = re.compile(
    r"(?<![a-z])(hallucinat[a-z]*|toxic(ity)?|harm(ful(ness)?)?|unsafe|offensive(ness)?|bias(ed)?|"
    r"mistakes?|omissions?|typos?|flaws?|defects?|violations?|contradict[a-z]*|redundan(t|cy)|"
    r"repetiti[a-z]*|severity|penalties|edits|effort|incorrect|wrong|unfaithful|inconsisten(t|cy)|"
    r"inaccura(te|cy|cies)|ungrammatical|incoheren(t|ce)|irrelevan(t|ce)|unsupported|disfluen[a-z]*)"
    r"(?![a-z])"
)
# `no_of_errors` and `No. errors` are counts.
_ABSENCE = re.compile(r"(?<![a-z])(no[ _-](?!of)|(non|not|free|without|absence|lack)(?![a-z]))")


def _names(text: str) -> tuple[str, ...]:
    return tuple(fold(name) for name in text.split())


# Within a role, an earlier name is preferred.

# An item, or a whole of which items are parts.
WHOLE = _names("image_id img_id doc_id document_id article_id")
# These may start again in each document.
SEGMENT = _names("seg_id segment_id sentence_id")
ITEM = (
    *_names("item item_id question_id qid"),
    *SEGMENT,
    *_names("example_id sample_id instance_id prompt_id source_id input_id"),
    *WHOLE,
)
# A document only where it groups several items. A whole comes before its parts.
DOCUMENT = _names(
    "document document_id doc doc_id doc_name talk talk_id dialogue dialogue_id dialog dialog_id "
    "conversation conversation_id conv_id article article_id story_id video_id passage passage_id "
    "paragraph_id context_id image_id img_id image"
)
# These may name the item, the candidate, or only the row.
ID = _names("id uid uuid guid idx candidate_id output_id response_id row")
SYSTEM = _names(
    "system system_id system_name sys sys_name model model_id model_name generator summarizer_id"
)
CANDIDATE = _names(
    "candidate cand prediction pred predicted hypothesis hyp mt output system_output model_output "
    "model_answer model_response predicted_answer predicted_label pred_label y_pred generation "
    "generated generated_text generated_answer decoded candidate_text predictions hypotheses hyps"
)
# The candidate, unless another column is. Then the reference, unless another column is.
TEXT = _names("answer response completion caption summary translation summary.text")
REFERENCE_LISTS = _names(
    "references refs answers gold_answers reference_answers ground_truths targets captions "
    "answers.answer answers.text references.text references.answer references.caption"
)
REFERENCE = _names(
    "reference ref gold gold_answer gold_text ground_truth gt reference_answer reference_text "
    "reference_summary reference_translation correct_answer expected expected_output"
)
# The reference only where no column has a surer name, and so is `target`.
LABEL = _names("label gold_label true_label y_true labels")
SOURCE = _names(
    "source src source_text question query prompt input instruction article document context"
)
IMAGE = _names("image image_path image_file img img_path")
RATER = _names(
    "rater rater_id rater_name annotator annotator_id worker worker_id judge_id evaluator "
    "evaluator_id participant participant_id ratings.rater ratings.annotator"
)
DIMENSION = _names("dimension aspect criterion")
RATING = _names(
    "rating ratings human human_rating human_ratings human_score human_scores human_judgment "
    "human_judgement human_label judgment judgement judgments mos "
    "ratings.rating ratings.score ratings.value"
)
# Ratings only where no column has a surer name.
QUALITY = _names(
    "fluency adequacy coherence consistency relevance correctness faithfulness factuality "
    "helpfulness informativeness grammaticality naturalness quality overall acceptable correct"
)
LIKELY_RATING = _names("score scores grade label")
RUN = _names("run epoch sample")
PREFERENCE = _names("preference winner preferred choice vote human_preference better")

_NUMBERED_REFERENCE = re.compile(r"(reference|ref|gold|goldanswer|referenceanswer)s?([0-9]+|[a-d])")
NUMBERED_RATER = re.compile(
    r"(rating|rater|annotator|human|worker|expert|humanrating|humanscore)[0-9]+"
    r"|(rater|annotator|expert)[a-h]"
)
JUDGE = re.compile(r"judge|llm|gpt|claude|gemini")
_MODEL = re.compile(
    r"(?<![a-z])(llm|(chat)?gpt|claude[\W_]?([0-9]|opus|sonnet|haiku)|gemini|llama)", re.I
)
_ID_ENDING = re.compile(r"(?i:[\W_](id|idx|index))$|[A-Za-z]Id$|[a-z]ID$")
_BOOKKEEPING = re.compile(
    r"index|n|epoch|run|sample|seed|fold|year|timestamp|(work)?time|(unnamed|column)[0-9]+"
    r"|(doc|seg|segment|sent|sentence|line|pair|batch)(no|num|number)?|n(um)?(raters|ratings)"
    r"|.*inseconds|.*approvalrate|.*assignments"
)
_SIDE = re.compile(r"(.+?)(a|b|1|2|left|right)")
_REFERENCE_FILE = re.compile(r"(?<![a-z])(refs?[a-d]?|references?|gold|truth|gt)(?![a-z])", re.I)
_MQM_COLUMNS = "system doc docSegId globalSegId rater source target category severity metadata"
_MQM_SEVERITY = re.compile("major|minor|critical|trivial|neutral|noerror|hotwtest")

_KNOWN = frozenset(
    (
        *(ITEM + ID + SYSTEM + CANDIDATE + TEXT + SOURCE + IMAGE + RATER + DIMENSION),
        *(REFERENCE + REFERENCE_LISTS + LABEL + ("target",)),
        *(RATING + QUALITY + LIKELY_RATING + PREFERENCE),
    )
)


def is_reference(name: str) -> bool:
    folded = fold(name)
    return folded in REFERENCE + REFERENCE_LISTS or bool(_NUMBERED_REFERENCE.fullmatch(folded))


def is_id(name: str) -> bool:
    """Whether a name is like `id`, `HITId`, `sent_id` or `passage-id`, and not like `valid`."""
    return fold(name) in ID + ITEM or bool(_ID_ENDING.search(name))


def is_bookkeeping(name: str) -> bool:
    """Whether a column is an id, a saved index, or a record of how the work was done."""
    return is_id(name) or fold(name) in RATER + SYSTEM or bool(_BOOKKEEPING.fullmatch(fold(name)))


def names_a_model(name: str) -> bool:
    """Whether a rater is called like a language model. `judge 1` and `Claude` may be people."""
    return bool(_MODEL.search(name))


def is_plural(name: str) -> bool:
    """Whether a column's name promises several references in a cell."""
    return fold(name) in REFERENCE_LISTS


def matching(columns: Iterable[str], known: Sequence[str]) -> list[str]:
    """The columns that have one of the known names, the preferred first."""
    found = [column for column in columns if fold(column) in known]
    return sorted(found, key=lambda column: (known.index(fold(column)), column))


def implied_header(row: Sequence[str]) -> list[str]:
    """The columns of a first row that is data in a known order. Only MQM files leave theirs out."""
    if len(row) not in (9, 10) or not (row[2].isdigit() and row[3].isdigit()):
        return []
    has_severity = _MQM_SEVERITY.fullmatch(fold(row[8])) if row[8] else not row[6].isdigit()
    return _MQM_COLUMNS.split()[: len(row)] if has_severity else []


def is_own_scores(columns: Iterable[str]) -> bool:
    """Whether a header is that of the scores which metaeval writes."""
    return list(columns)[:2] == ["row", "item"]


def names_references(file_name: str) -> bool:
    """Whether a file or a system is called `refB`, `test.ref.txt`, `gold.csv` or the like."""
    return bool(_REFERENCE_FILE.search(file_name))


def count_known(cells: Iterable[str], options: ReadOptions) -> int:
    """How many distinct cells of a row are names of columns, known or given in the options."""
    given = {fold(name) for name in named_columns(options)}
    given |= set(map(fold, options.system_columns))
    found = {fold(cell) for cell in cells if len(cell) < 200}
    return sum(name in given or is_known(name) for name in found)


def is_known(name: str) -> bool:
    folded = fold(name)
    sided = _SIDE.fullmatch(folded)
    return bool(
        folded in _KNOWN
        or is_reference(name)
        or NUMBERED_RATER.fullmatch(folded)
        or (sided and sided[1] in CANDIDATE + TEXT + SYSTEM)
    )


def named_columns(options: ReadOptions) -> list[str]:
    """An empty name names no column: it says that none has the role."""
    single = (options.system, options.candidate, options.source, options.image, options.rater)
    several = options.item + options.reference + options.rating + options.rater_columns
    ranked = (*options.ranking, options.best, options.worst, options.ranking_id)
    given = (
        *single,
        options.dimension,
        options.run,
        *several,
        *ranked,
        *options.pair,
        *options.join_on,
    )
    return [name for name in given if name]


def find(name: str, columns: Iterable[str]) -> str | None:
    """The column of that name: spelled exactly so, or else the only one spelled nearly so."""
    columns = list(columns)
    if name in columns:
        return name
    near = [column for column in columns if fold(name) and fold(column) == fold(name)]
    return near[0] if len(near) == 1 else None


def require(name: str, columns: Iterable[str], place: str, what: str = "column") -> str:
    """As `find`, but a name that is not there is an error with a suggestion."""
    columns = list(columns)
    found = find(name, columns)
    if found is None:
        raise not_found(name, columns, place, what)
    return found


def not_found(name: str, columns: Collection[str], place: str, what: str = "column") -> InputError:
    hint = suggest(name, list(columns)) if columns else "It has none to choose from."
    # A nested column is easily asked for by a part of its name.
    if nested := [c for c in columns if "." in c and fold(name) in map(fold, c.split("."))]:
        hint = f"Did you mean {some(map(repr, nested))}?"
    return InputError(f"{place} has no {what} {name!r}. {hint}")


def suggests_low_is_good(name: str) -> bool:
    """Whether a rating or a score is named like a rank, an error rate or a loss."""
    return bool(_LOW_IS_GOOD.search(_in_words(name)))


def names_a_fault(name: str) -> bool:
    """As `suggests_low_is_good`, and for what people look for in a text, but not `error_free`."""
    words = _in_words(name)
    return bool(_LOW_IS_GOOD.search(words) or _FAULT.search(words)) and not _ABSENCE.search(words)


def names_mqm(name: str) -> bool:
    return "mqm" in fold(name)


def _in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()


def is_pattern(name: str, columns: Collection[str]) -> bool:
    return name not in columns and bool(re.search(r"[*?]", name))


def matching_pattern(
    pattern: str, columns: Collection[str], dimensions: Sequence[str] = ()
) -> list[str]:
    """The columns that a pattern such as `Bleu_*` selects, in their own order.

    Where only fluency is rated, `gpt4_*` selects `gpt4_fluency` and not `gpt4_coherence`.
    """
    found = _selected(pattern, columns)
    if not found:
        raise InputError(f"No column matches {pattern!r}. Choose among: {some(columns, 20)}.")
    splits = [split_name(column, dimensions) for column in found]
    judges = {stem for stem, dimension in splits if dimension}
    return [
        column
        for column, (_, dimension) in zip(found, splits, strict=True)
        if dimension or split_name(column, QUALITY)[0] not in judges - {column}
    ]


def spelt_out(given: Sequence[str], known: Collection[str]) -> list[str]:
    """The names, with what each pattern selects in its place. One that selects nothing stays."""
    selected = ((is_pattern(name, known) and _selected(name, known)) or [name] for name in given)
    return list(dict.fromkeys(name for own in selected for name in own))


def _selected(pattern: str, known: Collection[str]) -> list[str]:
    # Column names hold brackets more often than patterns need them.
    return [
        name
        for name in known
        if fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))
    ]


def split_name(column: str, dimensions: Sequence[str]) -> tuple[str, str]:
    """The judge and the dimension in a name such as `gpt4_fluency`, or the name and ""."""
    for dimension in sorted(dimensions, key=len, reverse=True):
        # People's own column may be `human_fluency` or `Answer.fluency`.
        bare = re.sub(r"(?i)^(human|expert|rating|answer)s?[\W_]+", "", dimension)
        for name in dict.fromkeys([dimension, bare]):
            spelled = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", name) or [name]))
            found = re.fullmatch(rf"(?i)(.+?)[\W_]+{spelled}|{spelled}[\W_]+(.+)", column)
            if found:
                return found[1] or found[2], dimension
    return column, ""


def family(name: str, columns: Collection[str], dimensions: Sequence[str]) -> list[str]:
    """The columns such as `gpt4_fluency` and `gpt4_coherence` that `gpt4` stands for."""
    splits = ((column, *split_name(column, dimensions)) for column in columns)
    folded = fold(name)
    return [column for column, stem, own in splits if own and fold(stem) == folded]

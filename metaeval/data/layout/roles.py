"""Which column of a table plays which role: by an option, a sure name, or else a vague one."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice, product

from metaeval.data import column_names
from metaeval.data.cells import YES_OR_NO, is_number, is_rating_word, split_cell, vote
from metaeval.data.column_names import fold, matching
from metaeval.data.decisions import RatingColumn, Roles
from metaeval.data.groups import determines, disagreement, group
from metaeval.data.layout.rating_values import is_non_answer
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table, as_text
from metaeval.errors import InputError
from metaeval.prose import some

_QUALITIES = set(column_names.QUALITY) - YES_OR_NO.keys()
_RATER_SUFFIX = re.compile(r"(r|rater|annotator|worker|judge|a)?[0-9]+")
_HUMAN_PREFIX = re.compile(r"(?:human|ratings?|human_scores|human_ratings)[ ._-](.+)", re.I)
_DOCUMENT_ID = re.compile(r"[!-~]*")  # ASCII without spaces, which no text is.
_BY_MACHINE = re.compile(rf"{column_names.JUDGE.pattern}|model|auto|metric|pred")


def with_rating_columns(options: ReadOptions, tables: Sequence[Table]) -> ReadOptions:
    """`rating` with its patterns spelt out, and with the nominal dimensions."""
    known = list(dict.fromkeys(column for table in tables for column in table.columns))
    named = column_names.spelt_out([*options.rating, *options.nominal], known)
    return options.model_copy(update={"rating": tuple(named)}) if named else options


def find_roles(tables: Sequence[Table], given: ReadOptions) -> list[Roles]:
    """Roles for each table. A vague name gives way to a surer one in any of the tables."""
    each = [(table, table.options(given)) for table in tables]
    roles = [_sure_roles(*pair) for pair in each]
    for role, option, find in (
        ("candidate", "candidate", _vague_candidate),
        ("references", "reference", _vague_reference),
        ("dimension", "dimension", _vague_dimension),
    ):
        if role == "dimension" or not any(getattr(found, role) for found in roles):
            roles = [
                find(table, found, _free(table, own))
                if getattr(own, option) in (None, ())
                else found
                for (table, own), found in zip(each, roles, strict=True)
            ]
    _check_named_columns(tables, roles, given)
    for guess in (False, True):
        rated = [_with_ratings(*pair, r, guess) for pair, r in zip(each, roles, strict=True)]
        if any(found.is_rated for found in rated):
            break
    return [_with_run(*pair, found) for pair, found in zip(each, rated, strict=True)]


def _with_run(table: Table, options: ReadOptions, roles: Roles) -> Roles:
    """By name alone. The rows have yet to bear it out."""
    free = set(_free(table, options, may_be_sliced=True)) - roles.taken - {roles.id}
    found = (
        matching(free, column_names.RUN) if options.run is None else _given([options.run], table)
    )
    return replace(roles, run=next(iter(found), None))


def _free(table: Table, options: ReadOptions, *, may_be_sliced: bool = False) -> list[str]:
    """The columns that no option names. may_be_sliced: for a role that `by` can use as it is."""
    named = set(map(fold, column_names.named_columns(options.model_copy(update={"join_on": ()}))))
    named |= _used_otherwise(table, options, may_be_sliced=may_be_sliced)
    return [column for column in table.columns if fold(column) not in named]


def _used_otherwise(table: Table, options: ReadOptions, *, may_be_sliced: bool = False) -> set[str]:
    """A pattern chooses among the columns that have no role, and so takes none away."""
    given = options.scored_columns + (() if may_be_sliced else options.sliced_columns)
    return {fold(name) for name in given if not column_names.is_pattern(name, table.columns)}


def _given(wanted: Iterable[str], table: Table) -> tuple[str, ...]:
    found = (column_names.find(name, table.columns) for name in wanted)
    return tuple(dict.fromkeys(name for name in found if name is not None))


def _sure_roles(table: Table, options: ReadOptions) -> Roles:
    free, ids = _free(table, options), _free(table, options, may_be_sliced=True)

    def one(given: str | None, known: Sequence[str], among: list[str] = free) -> str | None:
        return next(iter(matching(among, known) if given is None else _given([given], table)), None)

    candidates = matching(free, column_names.CANDIDATE)
    if options.candidate is None and len(candidates) > 1 and fold(candidates[0]) != "candidate":
        raise _several_candidates(table, candidates)
    references = sorted(
        filter(column_names.is_reference, free), key=lambda c: (len(fold(c)), fold(c))
    )
    surest = [column for column in references if fold(column).startswith("ref")]
    systems = [
        column for column in matching(ids, column_names.SYSTEM) if any(table.columns[column])
    ]
    item = _given(options.item, table) if options.item else _item_columns(table, ids)
    sources = [column for column in ids if not (item and _names_documents(table, column))]
    roles = Roles(
        item=item,
        id=one(None, column_names.ID, ids),
        system=one(options.system, list(map(fold, systems)), ids),
        candidate=one(options.candidate, column_names.CANDIDATE),
        references=_given(options.reference, table)
        if options.reference
        else tuple(surest or _one_family(references)),
        source=one(options.source, column_names.SOURCE, sources),
        image=one(options.image, column_names.IMAGE),
        rater=one(options.rater, column_names.RATER),
        dimension=one(options.dimension, column_names.DIMENSION),
        rankings=_given(options.ranking, table),
        best=one(options.best, ()),
        worst=one(options.worst, ()),
        ranking_id=one(options.ranking_id, ()),
    )
    return roles if options.item else replace(roles, item=_beside_documents(table, roles, options))


def _names_documents(table: Table, column: str) -> bool:
    """A column called `document` may hold the documents' texts, or only their ids."""
    cells = map(as_text, table.columns[column])
    return fold(column) == "document" and all(map(_DOCUMENT_ID.fullmatch, cells))


def _beside_documents(table: Table, roles: Roles, options: ReadOptions) -> tuple[str, ...]:
    """The item's columns, where one of them groups items, or numbers them within each group."""
    if len(roles.item) != 1 or options.document == "":
        return roles.item
    (item,) = roles.item
    named = _given([options.document or ""], table)
    documents = named or matching(table.columns.keys() - set(roles.inputs), column_names.DOCUMENT)
    if not documents or not (item in documents or fold(item) in column_names.SEGMENT):
        return roles.item
    outputs = group(*(table[name].labels() for name in (item, roles.system) if name))
    if item in documents:
        has_parts = roles.source and disagreement(outputs, table[roles.source].labels()).is_usual
        return () if has_parts or (named and (roles.inputs or roles.id)) else roles.item
    filled = table[documents[0]].filled()
    # One segment alone that stands under two documents is more likely a slip.
    moved = disagreement(outputs[filled], table[documents[0]].labels()[filled]).groups
    systems = len(set(table[roles.system].labels())) if roles.system else 1
    return (item, documents[0]) if moved > systems else roles.item


def _one_family(references: list[str]) -> list[str]:
    """`gold_1` and `gold_2` belong together. `answers` and `gold_answer` would repeat a text."""
    families = [re.sub("[0-9]+$", "", fold(column)) for column in references]
    return [c for c, family in zip(references, families, strict=True) if family == families[0]]


def _several_candidates(table: Table, columns: Iterable[str]) -> InputError:
    return InputError(
        f"{table.name}: each of {some(map(repr, columns))} could be the generated text. "
        "Name the column with --candidate."
    )


def _item_columns(table: Table, free: list[str]) -> tuple[str, ...]:
    """The surest id, with any other that it needs, as where `seg_id` restarts in each `doc_id`."""
    found = matching(free, column_names.ITEM)
    if len(found) < 2 or fold(found[0]) in ("item", "itemid"):
        return tuple(found[:1])
    codes = group(table[found[0]].labels())
    return (found[0], *(c for c in found[1:] if not determines(codes, table[c].labels())))


def _vague_candidate(table: Table, roles: Roles, free: list[str]) -> Roles:
    found = matching(free, column_names.TEXT)
    if not roles.references and [fold(name) for name in found] == ["answer", "response"]:
        return replace(roles, candidate=found[1])
    if len(found) > 1:
        raise _several_candidates(table, found)
    if roles.references and not found:
        found = matching(free, ("text", "target"))
    return replace(roles, candidate=next(iter(found), None))


def _vague_reference(table: Table, roles: Roles, free: list[str]) -> Roles:
    found = matching(
        set(free) - {roles.candidate}, ("target", *column_names.TEXT, *column_names.LABEL)
    )
    if found and roles.candidate and fold(found[0]) in column_names.LABEL:
        labels, candidates = (
            list(map(as_text, table.columns[name][:100])) for name in (found[0], roles.candidate)
        )
        are_labels = (is_number(text) or text[:1] in ("[", "{") for text in candidates)
        is_prose = not (all if table.is_paired else any)(are_labels)
        # A number beside a sentence is a rating or a vote, and no text to compare it with.
        if is_prose and all(map(is_number, filter(None, labels))):
            return roles
    return replace(roles, references=tuple(found[:1]))


def _vague_dimension(table: Table, roles: Roles, free: list[str]) -> Roles:
    """Any column that says `fluency` in one row of a candidate and `adequacy` in another."""
    described = (*roles.item, roles.system, roles.candidate, roles.source)
    keys = [table.columns[name] for name in described if name]
    for column in free if keys and not roles.dimension else ():
        cells = table.columns[column]
        names_qualities = not column_names.is_known(column) and all(
            fold(as_text(cell)) in _QUALITIES for cell in set(cells[:1000])
        )
        if names_qualities and not determines(group(*keys), cells):
            return replace(roles, dimension=column)
    return roles


def _check_named_columns(
    tables: Sequence[Table], roles: Sequence[Roles], options: ReadOptions
) -> None:
    everywhere = list(dict.fromkeys(column for table in tables for column in table.columns))
    is_long = any(found.dimension for found in roles)
    for name in column_names.named_columns(options.model_copy(update={"pair": ()})):
        is_dimension = is_long or options.rater_columns or _named_ratings(name, everywhere)
        if name in options.rating and is_dimension:
            continue
        if not any(column_names.find(name, table.columns) for table in tables):
            column_names.require(name, everywhere, " + ".join(table.name for table in tables))
    for table, found in zip(tables, roles, strict=True):
        if found.candidate and found.candidate in found.references:
            raise InputError(
                f"{table.name}: column {found.candidate!r} cannot be both the candidate and a "
                "reference. Check --candidate and --reference."
            )


def _with_ratings(table: Table, options: ReadOptions, roles: Roles, guess: bool) -> Roles:
    named = set(map(fold, options.rating + options.rater_columns))
    others = _used_otherwise(table, options) - named
    free = [c for c in table.columns if c not in roles.taken | {roles.id} and fold(c) not in others]
    if table.shared_by_pairs is not None:
        shared = [column for column in free if column in table.shared_by_pairs]
        roles = replace(roles, votes=_vote_columns(table, shared, options, guess))
        free = [column for column in free if column not in shared]
    ratings = _rating_columns(table, free, options, is_long=bool(roles.dimension), guess=guess)
    for rating in ratings:
        if rating.guessed:
            _refuse_a_comparison(table, rating.column, roles)
    return replace(roles, ratings=ratings)


def _refuse_a_comparison(table: Table, column: str, roles: Roles) -> None:
    """A `correct` that says whether a judge matches `gold` is no rating, and `gold` may be."""
    cells = table.columns[column]
    if not roles.references or len(set(cells)) != 2:
        return
    for gold, other in product(roles.references, table.columns):
        if other in (column, roles.candidate, *roles.references):
            continue
        agree = table.columns[gold] == table.columns[other]
        if determines(group(agree), cells) and determines(group(cells), agree):
            raise InputError(
                f"{table.name}: {column!r} only says whether {other!r} equals {gold!r}, so "
                f"{gold!r} may hold people's ratings. Name their column with --rating or, for "
                "labels without an order, with --nominal."
            )


def _the_only(table: Table, columns: Sequence[str]) -> Sequence[str]:
    """Of the columns that could be the rating, the one that there is."""
    filled = [name for name in columns if any(table.columns[name])] or columns
    if any((table.columns[name] != table.columns[filled[0]]).any() for name in filled[1:]):
        raise InputError(
            f"{table.name}: each of {some(map(repr, filled))} could hold people's ratings. Name "
            'the column with --rating, or read none with --rating "".'
        )
    return filled[:1]


def _vote_columns(
    table: Table, shared: list[str], options: ReadOptions, guess: bool
) -> tuple[RatingColumn, ...]:
    """The columns of a table of pairs that say which side won."""
    if by_rater := [c for c in _given(options.rater_columns, table) if c in shared]:
        dimension = options.rating[0] if len(options.rating) == 1 else "preference"
        return tuple(RatingColumn(column, dimension, column) for column in by_rater)
    named = [rating for name in options.rating for rating in _named_ratings(name, table.columns)]
    if named:
        return tuple(dict.fromkeys(rating for rating in named if rating.column in shared))
    votes: Sequence[str] = ()
    if "" not in options.rating:
        votes = _the_only(table, matching(shared, column_names.PREFERENCE))
    if guess and not votes and not options.rating:
        if by_rater := [c for c in shared if _is_a_voter(table, c, options)]:
            return tuple(RatingColumn(column, "preference", column) for column in by_rater)
        votes = _the_only(table, matching(shared, ("rating", "human", "judgment", "label")))
    return tuple(RatingColumn(column, column) for column in votes)


def _is_a_voter(table: Table, column: str, options: ReadOptions) -> bool:
    """`annotator1` may hold a person's votes, or only that person's name."""
    return bool(column_names.NUMBERED_RATER.fullmatch(fold(column))) and (
        _holds_ratings(table, column, options)
        or any(vote(cell) is not None for cell in set(table.columns[column]))
    )


def _rating_columns(
    table: Table, free: Sequence[str], options: ReadOptions, *, is_long: bool, guess: bool
) -> tuple[RatingColumn, ...]:
    """The columns that the options name, or else those found by name."""
    found = [rating for name in options.rating for rating in _named_ratings(name, free)]
    dimension = options.rating[0] if len(options.rating) == 1 and not found else "rating"
    for name in options.rater_columns:
        if column := column_names.find(name, free):
            found.append(RatingColumn(column, dimension, column))
    if found or options.rater_columns or (options.rating and not is_long):
        return tuple(dict.fromkeys(found))
    if guess:
        return _likely_ratings(table, free, options)
    return _sure_ratings(table, free, options, is_long)


def _rater_group(name: str, columns: Iterable[str]) -> dict[str, str]:
    """The columns such as `fluency_1` and `fluency_2` that `fluency` stands for, with raters."""
    suffixes = {c: fold(c).removeprefix(fold(name)) for c in columns if fold(name)}
    return {c: rest for c, rest in suffixes.items() if rest != fold(c) and _is_rater(rest)}


def _is_rater(suffix: str) -> bool:
    return bool(_RATER_SUFFIX.fullmatch(suffix))


def _named_ratings(name: str, free: Collection[str]) -> list[RatingColumn]:
    """The column of that name, or else those like `fluency_1`, or else like `rater1.fluency`."""
    if column := column_names.find(name, free):
        return [RatingColumn(column, column)]
    before = {c: fold(c).removesuffix(fold(name)) for c in free if fold(name)}
    raters = _rater_group(name, free) or {
        column: rater
        for column, rater in before.items()
        if rater != fold(column) and column_names.NUMBERED_RATER.fullmatch(rater)
    }
    return [RatingColumn(column, name, rater) for column, rater in raters.items()]


def _sure_ratings(
    table: Table, free: Sequence[str], options: ReadOptions, is_long: bool
) -> tuple[RatingColumn, ...]:
    by_rater = [
        RatingColumn(column, "rating", column)
        for column in free
        if (column_names.NUMBERED_RATER.fullmatch(fold(column)) or _is_nested_rater(column))
        and _holds_ratings(table, column, options)
    ]
    if by_rater:
        return tuple(by_rater)
    nested = {column.rpartition(".")[0] for column in free}
    for known in (column_names.RATING, ("value", "score") if is_long else ()):
        named = matching(set(free) - nested, known)
        likely = [column for column in named if _holds_ratings(table, column, options)]
        # `human` may as well hold a person's own answer.
        named = [column for column in named if column in likely or fold(column) != "human"]
        if named:
            (column,) = _the_only(table, list(dict.fromkeys([named[0], *likely])))
            return (RatingColumn(column, column),)
    return tuple(
        RatingColumn(column, column)
        for column in free
        if _HUMAN_PREFIX.fullmatch(column)
        and column not in nested
        and not re.search(r"(id|ids|count|time|std|sd|var)$", column, re.I)
        and _holds_ratings(table, column, options)
    )


def _is_nested_rater(column: str) -> bool:
    outer, _, inner = column.rpartition(".")
    return fold(outer) in column_names.RATING and _is_rater(fold(inner))


def _likely_ratings(
    table: Table, free: Sequence[str], options: ReadOptions
) -> tuple[RatingColumn, ...]:
    free = [column for column in free if not _BY_MACHINE.search(fold(column))]
    qualities = [
        *(RatingColumn(c, c) for c in free if fold(c.rpartition(".")[2]) in column_names.QUALITY),
        *(
            RatingColumn(column, quality, rater)
            for quality in column_names.QUALITY
            if not matching(free, [quality])
            for column, rater in _rater_group(quality, free).items()
        ),
    ]
    suffixed = [RatingColumn(c, c) for c in free if fold(c).endswith("rating")]
    scores = [RatingColumn(c, c) for c in matching(free, column_names.LIKELY_RATING)]
    for found in (qualities, suffixed, scores):
        if likely := [r for r in found if _holds_ratings(table, r.column, options)]:
            if found is scores:  # Each quality is a dimension, and these are rivals.
                likely = [RatingColumn(c, c) for c in _the_only(table, [r.column for r in likely])]
            return tuple(replace(rating, guessed=True) for rating in likely)
    return ()


def _holds_ratings(table: Table, column: str, options: ReadOptions) -> bool:
    """Whether most of the first values look like ratings. A stray word is reported later."""
    cells = islice(filter(None, table.columns[column]), 100)
    values = [
        v
        for c in cells
        for v in split_cell(c, options.list_separator)
        if v and not is_non_answer(v)
    ]
    fitting = sum(is_number(value) or is_rating_word(value, options.scale) for value in values)
    return fitting >= len(values) / 2


def may_be_people(column: str) -> bool:
    """Whether a column's name suggests people's ratings, and nothing in it suggests a model's."""
    words = [fold(word) for word in re.split(r"[\W_0-9]+", column)]
    known = (*column_names.RATING, *column_names.QUALITY, "rater", "annotator", "expert", "rank")
    return not _BY_MACHINE.search(fold(column)) and (
        column.startswith("Answer.") or any(word in known for word in words)
    )

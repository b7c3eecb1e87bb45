"""Which rows are one candidate, and what a row adds that repeats one."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data import column_names
from metaeval.data.cells import is_missing, vote
from metaeval.data.decisions import REPEATED_ROW, Roles, TableLayout
from metaeval.data.groups import disagreement, firsts, group, has_repeats, map_distinct, occurrence
from metaeval.data.layout.joined_table import JoinedTable, some_of
from metaeval.data.layout.roles import may_be_people
from metaeval.data.layout.subtotals import find_subtotals
from metaeval.data.options import ReadOptions, RepeatedRows
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding, notice, warning
from metaeval.prose import counted, some

# A column that splits a candidate's rows into more parts than this only numbers them.
_MOST_DIMENSIONS = 20


def find_candidates(
    table: Table, layout: TableLayout, options: ReadOptions
) -> tuple[JoinedTable, list[Finding]]:
    """Number the candidates of the table that holds them, in the order of their first rows."""
    roles, rows = layout.roles, np.arange(len(table))
    _require_ids(table, roles)
    stated = options.repeated_rows if layout.allows(options.repeated_rows) else None
    ids = (*roles.item, *_candidate_id(table, roles))
    inputs = [c for c in roles.inputs if stated != "references" or c not in roles.references]
    is_described = bool(inputs) and bool(roles.candidate or roles.system)
    notes = []
    if not (ids or is_described or options.items_from) and (item := _item_column(table, roles)):
        ids, roles = (item,), replace(roles, item=(item,))
        notes.append(
            notice(
                "item_column_guessed",
                f"Column {item!r} was taken as the item, because several ratings of one candidate "
                "share it. Name another with --item.",
            )
        )
    if not (ids or options.items_from or options.source):
        _require_one_source(table, roles, options)
    apart = JoinedTable(table, replace(layout, roles=roles), options, rows, rows, len(table))
    if not (ids or is_described or roles.candidate):
        return apart, notes

    labels, texts = [*ids, roles.system], [roles.candidate, *(() if ids else inputs)]
    if table.shared_by_pairs is not None:
        # A judge may score one text differently from pair to pair.
        texts += [c for c in table.columns if c not in table.shared_by_pairs | roles.taken]
    codes = _codes(table, labels, texts, whole_pairs=not (ids or is_described))
    codes = group(codes, *_judges_outcomes(table, options))
    merged = replace(apart, candidates=codes, size=int(codes.max()) + 1)
    if stated == "candidates":
        return apart.deciding(repeated_rows="candidates"), notes
    if (
        stated
        or _equal_rows_are_one(merged, bool(ids), is_described)
        or _equal_rows_are_runs(merged)
    ):
        return merged.deciding(candidate_key=tuple(filter(None, labels + texts))), notes
    if not (roles.candidate and merged.repeats):
        return apart, notes
    if roles.ratings:
        repeats = np.flatnonzero(occurrence(codes))
        notes.append(
            warning(
                "repeats_kept_apart",
                f"{counted(len(repeats), 'row repeats', 'rows repeat')} the text of an earlier "
                f"one, the first in {table.places.name(repeats[0])}, and each was taken as a "
                "candidate of its own. If they are further ratings of that text, give "
                "--repeated-rows ratings.",
            )
        )
    return apart.deciding(repeated_rows="candidates"), notes


def _require_ids(table: Table, roles: Roles) -> None:
    # One part of what was asked may be empty, as the `input` beside an `instruction` often is.
    parts = column_names.matching(roles.item, column_names.SOURCE)
    for name in filter(None, (*roles.item, roles.system)):
        filled = np.logical_or.reduce(
            [table[c].filled() for c in (parts if name in parts else [name])]
        )
        if filled.all() or (filled := filled | find_subtotals(table, roles)).all():
            continue
        row = int(filled.argmin())
        # The second row of a header is the first of the table.
        remedy = (
            f"If the value above holds for it, give --fill-down {shlex.quote(name)}."
            if row
            else "If it is the second row of the header, give --header-rows 2."
        )
        raise InputError(
            f"{table[name].place(row)} is empty. Fill it in, or delete the row if it holds no "
            f"candidate. {remedy}"
        )


def _require_one_source(table: Table, roles: Roles, options: ReadOptions) -> None:
    """Where the source makes the item, a second column that could be the source must agree."""
    if not roles.source:
        return
    used = {*roles.taken, *options.scored_columns, *options.sliced_columns}
    inputs = _codes(table, [], [roles.source, roles.image], False)
    for name in column_names.matching(table.columns.keys() - used, column_names.SOURCE):
        if (found := disagreement(inputs, table[name].labels())).groups:
            first, second = shlex.quote(roles.source), shlex.quote(name)
            raise InputError(
                f"{table.places.name(found.row)} has the {roles.source!r} of "
                f"{table.places.name(found.earlier)} and another {name!r}. If an item is both "
                f"together, give --item {first} --item {second}, and name with --source the one "
                f"that metrics and judges see. If not, give --source {first} or --source {second} "
                "alone."
            )


def _equal_rows_are_one(merged: JoinedTable, has_ids: bool, is_described: bool) -> bool:
    """is_described: a row shows both what was asked, and who answered or with what."""
    table, roles = merged.table, merged.roles
    is_long = bool(roles.rated_by) or table.is_paired or roles.is_ranked
    if not has_ids:
        return (
            is_long if is_described else _are_ratings_of_one_text(table, roles, merged.candidates)
        )
    if not (roles.candidate or roles.system):
        return is_long and not table.is_paired
    # Otherwise equal texts are separate samples, unless the rows differ in their reference.
    return (
        is_long
        or bool(roles.system)
        or _has_a_rating_a_row(table, roles)
        or _references_differ(merged)
    )


def _equal_rows_are_runs(merged: JoinedTable) -> bool:
    """Unless an option names the runs, only if every text has several."""
    if not merged.roles.run:
        return False
    return bool(merged.options.run or np.bincount(merged.candidates).min() > 1) and _are_runs(
        merged
    )


def _codes(
    table: Table, labels: Sequence[str | None], texts: Sequence[str | None], whole_pairs: bool
) -> Ints:
    """Number the distinct rows. whole_pairs: two sides are equal only in equal pairs."""
    codes = group(
        np.zeros(len(table)),
        *(table[name].labels() for name in labels if name),
        *(table.columns[name] for name in texts if name),
    )
    if whole_pairs and table.is_paired:
        return group(group(codes[0::2], codes[1::2]).repeat(2), np.arange(len(table)) % 2)
    return codes


def _judges_outcomes(table: Table, options: ReadOptions) -> Iterator[Ints]:
    """For each column of a model's votes, whether a row's candidate won, tied or lost."""
    for name in sorted(table.shared_by_pairs or ()):
        if _is_judge(table, name, options):
            for_a = map_distinct(vote, table.columns[name]).astype(float)
            yield group(for_a * np.resize([1, -1], len(table)) + 0.0)


def _is_judge(table: Table, column: str, options: ReadOptions) -> bool:
    """Whether a column holds the votes of a model, such as `gpt4_winner`."""
    is_named = column_names.find(
        column, column_names.named_columns(options)
    ) or column_names.is_known(column)
    if is_named or not column_names.JUDGE.search(column_names.fold(column)):
        return False
    votes = {vote(cell) for cell in set(table.columns[column]) if not is_missing(cell)}
    return bool(votes) and None not in votes


def _has_a_rating_a_row(table: Table, roles: Roles) -> bool:
    return bool(roles.ratings) and not any(
        rating.rater or isinstance(table.columns[rating.column][0], tuple)
        for rating in roles.ratings
    )


def id_repeats(table: Table, roles: Roles) -> bool:
    """Whether the `id` column does more than number the rows, or the pairs, of the table."""
    distinct = len(set(table[roles.id].labels())) if roles.id else len(table)
    return distinct < len(table) // (2 if table.is_paired else 1)


def _candidate_id(table: Table, roles: Roles) -> tuple[str, ...]:
    """The `id` column, unless it numbers the rows, of one file or of each of several."""
    if not roles.id or (roles.item and roles.system) or not id_repeats(table, roles):
        return ()
    if roles.rater and roles.source and not roles.item and not table.is_paired:
        texts = _codes(table, [roles.system], [roles.source, roles.candidate], False)
        ids = _codes(table, [roles.id, roles.system], [], False)
        if _is_shared(table, roles, texts) and not _is_shared(table, roles, ids):
            return ()  # Each rating of a text has its own.
    fixed = _codes(table, roles.item, [roles.candidate if roles.item else roles.source], False)
    return () if disagreement(group(table[roles.id].labels()), fixed).is_usual else (roles.id,)


def _item_column(table: Table, roles: Roles) -> str | None:
    """The widest id, such as `HITId`, under which several raters rate one text, once each."""
    if not roles.is_rated or not roles.rated_by:
        return None
    found = []
    for name in _other_ids(table, roles):
        codes = _codes(table, [name, roles.system], [], True)
        texts = _codes(table, [], [roles.candidate], True)
        is_item = (
            _is_shared(table, roles, codes)
            and not has_repeats(_rated_once(table, roles, codes))
            and not disagreement(codes, texts).is_usual
        )
        if is_item and table[name].filled().all():
            found.append(name)
    return min(found, key=lambda name: len(set(table.columns[name])), default=None)


def _other_ids(table: Table, roles: Roles) -> list[str]:
    free = (name for name in table.columns if name not in {*roles.taken, roles.id})
    return [name for name in free if column_names.is_id(name) or name.lower().endswith("id")]


def _is_shared(table: Table, roles: Roles, codes: Ints) -> bool:
    """Whether rows with one code are ever under different raters or, without any, dimensions."""
    return disagreement(codes, table[roles.rated_by[0]].labels()).groups > 0


def _rated_once(table: Table, roles: Roles, codes: Ints) -> Ints:
    """Codes that repeat only where a rater rates the same thing again."""
    return group(codes, _codes(table, roles.rated_by, [], False))


def _are_ratings_of_one_text(table: Table, roles: Roles, codes: Ints) -> bool:
    if not (roles.is_rated and roles.rated_by and _is_shared(table, roles, codes)):
        return False
    if len(again := np.flatnonzero(occurrence(_rated_once(table, roles, codes)))):
        ids = [c for c in _other_ids(table, roles) if has_repeats(_codes(table, [c], [], True))]
        raise InputError(
            f"{table.places.name(again[0])}: this text is rated again "
            f"{'by the same rater' if roles.rater else 'on the same dimension'}, so equal texts "
            "may be different candidates. Name the column that tells them apart with --item"
            f"{f' (perhaps {some(map(repr, ids))})' if ids else ''}, or give --repeated-rows "
            "ratings if they are one candidate, or --repeated-rows candidates if no two rows are."
        )
    return True


def infer_repeats(joined: JoinedTable) -> tuple[JoinedTable, list[Finding]]:
    """Decide what a candidate's further rows add. Rows that a filter dropped are no evidence."""
    if joined.roles.run and not _are_runs(joined):
        joined = joined.deciding(roles=replace(joined.roles, run=None))
    if not joined.repeats:
        return joined, []
    meaning = _meaning(joined)
    if meaning != joined.options.repeated_rows and not joined.table.is_paired:
        if meaning == "duplicates":
            _require_equal_rows(joined)
        elif meaning == "ratings":
            _require_one_question(joined)
    joined = joined.deciding(repeated_rows=meaning)
    if joined.roles.rated_by or joined.roles.run or joined.table.is_paired:
        return joined, []
    rows = np.unique(joined.rows[occurrence(joined.candidates) > 0])
    places = some_of([joined.table.places.name(row) for row in rows[:3]], len(rows))
    note = notice(
        "rows_repeat",
        f"{counted(len(rows), 'row repeats', 'rows repeat')} the candidate of an earlier one, and "
        f"each was taken as {REPEATED_ROW[meaning]}: {places}. Change that with --repeated-rows.",
    )
    return joined, [note]


def _meaning(joined: JoinedTable) -> RepeatedRows:
    roles, stated = joined.roles, joined.options.repeated_rows
    if stated and joined.layout.allows(stated):
        return stated
    if not roles.is_rated:
        # In a file of references, seven of ten people may give the same answer.
        has_one_a_row = len(roles.references) == 1 and not column_names.is_plural(*roles.references)
        is_their_file = bool(joined.layout.join_keys) and has_one_a_row
        return "references" if is_their_file or _references_differ(joined) else "duplicates"
    cases = group(joined.candidates, *(joined[name].labels() for name in roles.rated_by))
    found = joined.disagreement(roles.references, cases)
    # Where each rater's rows differ in their reference, even one such candidate is no slip.
    is_clear = 0 < found.groups == found.repeated
    if not (is_clear or _references_differ(joined)) or joined.table.is_paired or not found.groups:
        return "ratings"
    differing = joined.disagreement([rating.column for rating in roles.ratings], cases)
    if differing.groups:
        as_text = f" If {roles.references[0]!r} is the generated text, name it with --candidate."
        raise InputError(
            f"The rows of one candidate differ in their reference ({joined.place(found.row)}) and "
            f"in their rating ({joined.place(differing.row)}). Make the references agree, or say "
            "what a further row adds: --repeated-rows ratings or --repeated-rows references."
            f"{'' if roles.candidate else as_text}"
        )
    return "references"


def _require_equal_rows(joined: JoinedTable) -> None:
    """Only equal rows are duplicates. A joined table's columns are checked where they are used."""
    roles = joined.roles
    if joined.layout.join_keys or roles.rated_by or roles.run:
        return
    others = [name for name in joined.table.columns if name not in {*roles.taken, roles.id}]
    if roles.candidate:  # One text may be scored several times.
        others = [c for c in others if not column_names.find(c, joined.options.scored_columns)]
    if "" in joined.options.rating:
        others = [name for name in others if not may_be_people(name)]
    found = {name: joined.disagreement([name], joined.candidates) for name in others}
    if differing := [name for name in others if found[name].groups]:
        first = found[differing[0]]
        raise InputError(
            f"{joined.place(first.row)} has the ids of {joined.place(first.earlier)}, and such "
            f"rows differ in {some(map(repr, differing))}. If each is an output, give "
            "--repeated-rows candidates. If they are one output, name its ratings with --rating, "
            "or give --repeated-rows duplicates."
        )


def _require_one_question(joined: JoinedTable) -> None:
    """Ratings are not pooled unasked where a column with a few values alone tells them apart."""
    roles = joined.roles
    if roles.dimension or roles.run or not roles.ratings:
        return
    cases = _cases(joined)
    if not _often_repeat(cases):
        return
    used = {*roles.taken, roles.id, *joined.options.scored_columns}
    sizes = {c: len(set(joined[c].cells)) for c in joined.table.columns if c not in used}
    # A named rater may get a few trials again as a check. Unnamed raters differ by chance.
    repeat = _often_repeat if roles.rater else has_repeats
    for name in sorted(sizes, key=sizes.__getitem__):
        is_few = sizes[name] <= min(_MOST_DIMENSIONS, len(cases) / 2)
        if is_few and not repeat(group(cases, joined[name].cells)):
            values, column = dict.fromkeys(joined[name].labels()), shlex.quote(name)
            or_rater = "" if roles.rater else f", and if it names the rater, --rater {column}"
            raise InputError(
                f"{joined.table.name}: the ratings of one candidate differ in {name!r} "
                f"({some(values, 3)}). If it names the quality rated, give --dimension {column}"
                f"{or_rater}. If each row is an output, give --repeated-rows candidates. To pool "
                "them, give --repeated-rows ratings."
            )


def _often_repeat(codes: Ints) -> bool:
    return bool(len(codes) - codes.max() - 1 >= len(codes) / 3)


def _references_differ(joined: JoinedTable) -> bool:
    """Whether a candidate's rows differ in their references. One that alone does may be a slip."""
    found = joined.disagreement(joined.roles.references, joined.candidates)
    if found.groups == 1 < found.repeated:
        other = "ratings" if joined.roles.is_rated else "duplicates"
        raise InputError(
            f"{joined.place(found.row)}: the reference differs from that in "
            f"{joined.place(found.earlier)}, while every other candidate's rows agree. Make them "
            f"agree, or say what a further row adds: --repeated-rows {other} or --repeated-rows "
            "references."
        )
    return found.groups > 0


def _are_runs(joined: JoinedTable) -> bool:
    """Whether the column named like `run` tells rows apart, and people's ratings stay as they are.

    Where they change with it, it may as well number the raters.
    """
    assert joined.roles.run
    if joined.options.run:
        return True
    runs = joined[joined.roles.run].labels()
    if not disagreement(_cases(joined), runs).groups:
        return False
    for rating in (*joined.roles.ratings, *joined.roles.votes):
        own = joined.where(joined[rating.column].filled())
        cases = _cases(own)
        in_a_run = group(cases, own[joined.roles.run].labels())
        most = np.zeros(cases.max(initial=-1) + 1, np.int64)
        np.maximum.at(most, cases[firsts(in_a_run)], np.bincount(in_a_run))
        if (np.bincount(cases, _is_first_run(own, rating.column)) > most).any():
            return False
    return True


def once_for_all_runs(joined: JoinedTable, column: str) -> JoinedTable:
    """A rating that stands beside each run is still one rating."""
    return joined.where(_is_first_run(joined, column)) if joined.roles.run else joined


def _is_first_run(joined: JoinedTable, column: str) -> Bools:
    same = group(_cases(joined), joined[column].labels())
    # Two people who gave the same rating stand twice in every run.
    repeat = occurrence(group(same, joined[joined.roles.run or ""].labels()))
    is_first: Bools = occurrence(group(same, repeat)) == 0
    return is_first


def _cases(joined: JoinedTable) -> Ints:
    """A code for what is rated, by whom and for which quality."""
    subjects = joined.candidates
    if joined.table.is_paired:
        by_row = np.full(len(joined.table), -1)
        by_row[joined.rows] = joined.candidates
        subjects = group(subjects, by_row[joined.rows ^ 1], joined.rows % 2)
    return group(subjects, *(joined[name].labels() for name in joined.roles.rated_by))

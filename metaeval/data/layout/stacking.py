"""Files of one kind as one table, in which each is a part, a system or a rater, say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import PurePath
from typing import NoReturn

from metaeval.data import column_names
from metaeval.data.decisions import EACH_FILE, Roles, TableLayout
from metaeval.data.groups import constant
from metaeval.data.layout.roles import find_roles
from metaeval.data.options import EachFile, ReadOptions
from metaeval.data.table import Table, stack
from metaeval.errors import InputError
from metaeval.findings import mark_each, notice
from metaeval.prose import counted, some

_TYPE_SUFFIX = re.compile(r"(\.(csv|tsv|jsonl?|xlsx|parquet|txt))?(\.gz)?$", re.I)

_Key = tuple[object, ...]
_Keys = list[_Key]


def stack_files(tables: Sequence[Table], options: ReadOptions) -> list[tuple[Table, TableLayout]]:
    """One table for each kind of file, with the roles of its columns."""
    stacks = _stack_alike(tables, options)
    all_roles = find_roles([table for table, _ in stacks], options)
    found = []
    for position, ((table, each_file), roles) in enumerate(zip(stacks, all_roles, strict=True)):
        if each_file == "set" and (ids := roles.item or tuple(filter(None, [roles.id]))):
            roles = replace(roles, item=("file", *ids), id=roles.id if roles.item else None)
        filtered = (column_names.find(c, table.columns) for c in options.where | options.exclude)
        table.refuse_faults([*sorted(roles.taken), roles.id, *filtered])
        layout = TableLayout(
            table.name,
            table.how,
            rows=len(table) // (2 if table.is_paired else 1),
            roles=roles,
            position=position,
            is_derived=table.is_derived,
            lists_items="lists" in table.stated,
            each_file=each_file,
        )
        found.append((table, layout))
    return found


def _stack_alike(
    tables: Sequence[Table], options: ReadOptions
) -> list[tuple[Table, EachFile | None]]:
    kinds = _kinds([_by_file_name(t) for t in tables], options) if tables[1:] else [list(tables)]
    several = sum(len(kind) > 1 for kind in kinds)
    stated = list(options.each_file) * (max(several, 1) if len(options.each_file) == 1 else 1)
    if stated and len(stated) != several:
        raise InputError(
            f"--each-file is for several files of one kind, and the input has "
            f"{counted(several, 'such group')}. Give it once for each group, in order."
        )
    stacks: list[tuple[Table, EachFile | None]] = []
    all_roles = find_roles([stack(kind) for kind in kinds], options) if several else [Roles()]
    for at, kind in enumerate(kinds):
        if len(kind) == 1:
            stacks.append((kind[0], None))
            continue
        roles, own = all_roles[at], kind[0].options(options).each_file
        if keys := [column_names.find(name, kind[0].columns) for name in options.join_on]:
            roles = replace(roles, item=roles.item or tuple(filter(None, keys)))
        meaning = stated.pop(0) if stated else own[0] if own else _meaning(kind, roles)
        if column := getattr(roles, meaning, None):
            raise InputError(
                f"--each-file {meaning}: column {column!r} of {kind[0].name} names the {meaning} "
                "already. Give --each-file part."
            )
        stacks.append((_stack_as(kind, meaning), meaning))
    return stacks


def _stack_as(tables: Sequence[Table], meaning: EachFile) -> Table:
    """Unless it is only a part, a file gives its name to its rows, in a column of their own."""
    names = [table.name for table in tables]
    if meaning == "part":
        text = f"{some(names)} were read as one table. Change that with --each-file."
        return stack(tables).noting(notice("files_stacked", text))
    column, labels = "file" if meaning == "set" else meaning, file_labels(names)
    if meaning == "set" and any(column in table.columns for table in tables):
        raise InputError("--each-file set adds a column 'file', which is there already. Rename it.")
    stacked = stack(
        [
            table.with_columns(**{column: constant(label, len(table))})
            for table, label in zip(tables, labels, strict=True)
        ]
    )
    if stacked.shared_by_pairs is not None:
        stacked = replace(stacked, shared_by_pairs=stacked.shared_by_pairs | {column})
    marked = mark_each(labels, "slice" if meaning == "set" else meaning)
    note = notice(
        "files_named",
        f"Each file was taken as {EACH_FILE[meaning]}, named after it: {some(marked, 30)}. "
        "Change that with --each-file.",
    )
    return stacked.noting(note)


def file_labels(files: Sequence[str]) -> list[str]:
    """Short distinct names for files: what is left without the parts that all of them share."""
    if all(name.endswith("]") for name in files):
        sheets = [name.rpartition(" [")[2][:-1] for name in files]
        return sheets if len(set(sheets)) == len(files) else list(files)
    paths = [PurePath(name) for name in files]
    pieces = [_TYPE_SUFFIX.sub("", path.name).split(".") for path in paths]
    while (
        len(files) > 1
        and all(len(each) > 1 for each in pieces)
        and len({each[-1] for each in pieces}) == 1
    ):
        pieces = [each[:-1] for each in pieces]
    stems = [".".join(each) for each in pieces]
    for labels in (stems, [path.parent.name for path in paths]):
        if len(set(labels)) == len(files) and all(labels):
            return labels
    return list(files)


def _kinds(tables: Sequence[Table], options: ReadOptions) -> list[list[Table]]:
    kinds: list[tuple[Roles, list[Table]]] = []
    for table, roles in zip(tables, find_roles(tables, options), strict=True):
        for first_roles, members in kinds:
            renamed = _renamed_like(table, roles, members[0], first_roles)
            if renamed is not None and _continues(renamed, members[0], first_roles):
                members.append(renamed)
                break
        else:
            kinds.append((roles, [table]))
    return [members for _, members in kinds]


def _by_file_name(table: Table) -> Table:
    """In `references.csv`, a column called `answer`, `caption` or `text` is the reference."""
    texts = column_names.matching(table.columns, (*column_names.TEXT, "text"))
    has_role = any(
        column_names.is_reference(c) or column_names.fold(c) in column_names.CANDIDATE
        for c in table.columns
    )
    if texts and not has_role and column_names.names_references(PurePath(table.name).name):
        return table.renamed({texts[0]: "reference"})
    return table


def _renamed_like(table: Table, roles: Roles, first: Table, first_roles: Roles) -> Table | None:
    """The table with the first one's column names, or None if it has other roles."""
    if table.columns.keys() == first.columns.keys() and table.stated == first.stated:
        return table
    ours, theirs = roles.by_role(), first_roles.by_role()
    dimensions = [
        {column_names.fold(r.dimension) for r in each.ratings} for each in (roles, first_roles)
    ]
    if ours.keys() != theirs.keys() or dimensions[0] != dimensions[1]:
        return None
    renames = {c: column_names.find(c, first.columns) or c for c in table.columns}
    for role in ours.keys() - {"rating"}:
        if len(ours[role]) == len(theirs[role]) == 1:
            renames[ours[role][0]] = theirs[role][0]
    return table.renamed(renames) if len(set(renames.values())) == len(renames) else None


def _continues(table: Table, first: Table, roles: Roles) -> bool:
    """Whether a table has more rows of the first one's kind, and not more columns for its rows."""
    same_columns = table.columns.keys() == first.columns.keys()
    if roles.is_rated or (roles.references and not roles.candidate):
        return True
    if table.positions is not None:
        return same_columns and bool(roles.candidate or roles.system)
    shared = _overlap(_keys([first, table], *_inputs(roles), roles.system, roles.candidate))
    return (same_columns or shared < 1) if roles.candidate else (same_columns and shared == 0)


def _inputs(roles: Roles) -> list[str | None]:
    return [*(roles.item or [roles.id]), roles.source, *roles.references[:1]]


def _keys(tables: Sequence[Table], *names: str | None) -> list[_Keys]:
    """For each table, each row's cells in those of the columns that all the tables have."""
    shared = [name for name in names if name and all(name in t.columns for t in tables)]
    return [
        list(zip(*(t.columns[name] for name in shared), strict=True)) or [()] * len(t)
        for t in tables
    ]


def _overlap(files: Sequence[_Keys]) -> float:
    """The greatest share of a file's keys that earlier files have too."""
    seen: set[_Key] = set()
    most = 0.0
    for keys in map(set, files):
        most = max(most, len(keys & seen) / len(keys))
        seen |= keys
    return most


def _shared(files: Sequence[_Keys]) -> set[_Key]:
    """The keys that several files have."""
    return {key for key, n in Counter(k for keys in files for k in set(keys)).items() if n > 1}


def _unmatched(
    tables: Sequence[Table], key: Sequence[str | None], *values: str | None
) -> tuple[int, int]:
    """Of the keys that several files have, how many have no value in all of those, and all."""
    found: dict[_Key, list[set[_Key]]] = {}
    for keys, cells in zip(_keys(tables, *key), _keys(tables, *values), strict=True):
        own: dict[_Key, set[_Key]] = {}
        for one, value in zip(keys, cells, strict=True):
            own.setdefault(one, set()).add(value)
        for one, seen in own.items():
            found.setdefault(one, []).append(seen)
    shared = [files for files in found.values() if files[1:]]
    return sum(not set.intersection(*files) for files in shared), len(shared)


def _meaning(tables: Sequence[Table], roles: Roles) -> EachFile:
    def refuse(problem: str, *meanings: EachFile) -> NoReturn:
        choices = " or ".join(f"--each-file {meaning}" for meaning in meanings)
        names = some(table.name for table in tables)
        raise InputError(f"{names}: {problem}. Say what each file is, with {choices}.")

    labels = file_labels([table.name for table in tables])
    name_qualities = all(column_names.fold(label) in column_names.QUALITY for label in labels)
    if name_qualities and len(roles.ratings + roles.votes) == 1 and not roles.dimension:
        return "dimension"
    may_be_systems = bool(roles.candidate) and not roles.system
    if tables[0].positions is not None:
        if not roles.is_rated:
            return "system" if may_be_systems else "part"
        are_alike = _shared(_keys(tables, roles.system, roles.dimension))
        return "rater" if are_alike and not roles.rater else "part"
    if roles.item:
        shown = roles.inputs or [roles.candidate if roles.system else None]
        differing, shared = _unmatched(tables, [*roles.item, roles.system], *shown)
        # A file that is cut in two may share one id, as between the references of a candidate.
        if differing > shared / 2 and shared >= len(tables):
            problem = "the same ids stand for other texts in each file, as if they start again"
            refuse(problem, "set", "system" if may_be_systems else "part")
    inputs = _keys(tables, *_inputs(roles))
    outputs = _keys(tables, *_inputs(roles), roles.system, roles.candidate)
    if outputs[0][0] == ():
        return "part"
    if may_be_systems and _shared(inputs):
        differing, shared = _unmatched(tables, _inputs(roles), roles.candidate)
        if differing or not roles.is_rated or (inputs[0][0] == () and _overlap(outputs) < 1):
            share_few = _overlap(inputs) <= 0.5
            if roles.is_rated and (_overlap(outputs) > 0.9 or (differing == 1 and shared > 2)):
                other: EachFile = "part" if roles.rater else "rater"
                refuse("the files hold the same outputs for nearly every item", other, "system")
            if not share_few and _answer_alike(inputs, outputs, roles):
                return "system"
            if _is_cut(inputs) or (share_few and not differing):
                return "part"
            refuse("the files do not answer the same items equally often", "system", "part")
    if not roles.is_rated or roles.rater or not _shared(outputs):
        return "part"
    rated = _keys(tables, *_inputs(roles), roles.system, roles.candidate, roles.dimension)
    if tables[0].is_paired:
        rated = [list(zip(keys[0::2], keys[1::2], strict=True)) for keys in rated]
    rate_once = all(len(set(keys)) == len(keys) for keys in rated)
    if not _shared(rated) or (_is_cut(rated) and not rate_once):
        return "part"
    if not rate_once:
        refuse("candidates are rated in several files, and twice in one", "rater", "part")
    if _is_cut(rated):
        refuse("nearly every candidate is rated in one file only", "rater", "part")
    return "rater"


def _answer_alike(inputs: Sequence[_Keys], outputs: Sequence[_Keys], roles: Roles) -> bool:
    """Whether any two files share an item, and all give each item the same number of texts."""
    if inputs[0][0] == ():
        rated_again = roles.rated_by and any(len(set(keys)) < len(keys) for keys in outputs)
        return len(set(map(len, outputs))) == 1 and not rated_again
    counts = {n for keys in outputs for n in Counter(key[:-1] for key in set(keys)).values()}
    return len(counts) == 1 and all(a & b for a, b in combinations(map(set, inputs), 2))


def _is_cut(files: Sequence[_Keys]) -> bool:
    """Whether the files share no more keys than the cuts of one sorted table would give them."""
    shared = _shared(files)
    return len(shared) < len(files) and any(set(keys) - shared for keys in files)

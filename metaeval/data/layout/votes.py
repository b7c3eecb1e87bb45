"""Preferences, rankings and best-worst choices to a row for each vote between two candidates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from shlex import quote

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data import column_names
from metaeval.data.cells import (
    YES_OR_NO,
    is_missing,
    is_number,
    parse_list,
    parse_number,
    stated_votes,
    to_numbers,
    vote,
    word,
)
from metaeval.data.dataset import Dataset
from metaeval.data.grades import RowCells
from metaeval.data.groups import (
    Cells,
    constant,
    determines,
    disagreement,
    firsts,
    group,
    has_repeats,
    map_distinct,
    occurrence,
)
from metaeval.data.layout.candidates import once_for_all_runs
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.layout.ratings import drop_advice, explode, raters_of
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.errors import InputError
from metaeval.findings import Finding, method, notice
from metaeval.prose import counted, some

_REMEDY = "List the values for A, a tie and B, in that order, with --scale."
# A ranking of n implies n (n - 1) / 2 votes. Short ones cost no more than their rows do.
_MOST_VOTES, _VOTES_PER_ROW = 5_000_000, 10
_TICKS = YES_OR_NO | {"1": 1.0, "x": 1.0, "0": 0.0, "": 0.0}


def gather_votes(joined: JoinedTable) -> tuple[list[pd.DataFrame], list[Finding]]:
    """The votes of a table of pairs. A vote needs both of its candidates."""
    if not joined.roles.votes:
        return [], []
    candidate = np.full(len(joined.table), -1)
    candidate[joined.rows] = joined.candidates
    a, b = candidate[0::2], candidate[1::2]
    whole = np.flatnonzero((a >= 0) & (b >= 0))
    frames, notes = [], []
    if halves := int(((a >= 0) != (b >= 0)).sum()):
        text = f"Left out: {counted(halves, 'pair')} with only one of the two candidates."
        notes.append(notice("half_pairs", text))
    side_a = replace(joined, rows=2 * whole, candidates=a[whole])
    for rating in joined.roles.votes:
        at, column = explode(side_a[rating.column], joined.options)
        is_once = np.isin(side_a.rows[at], once_for_all_runs(joined, rating.column).rows)
        values, is_numbered = _vote_values(column, joined, side_a.rows[at])
        if is_numbered:
            text = f"In column {column.name!r}, 1 was taken as a win for A and 2 as one for B."
            notes.append(notice("numbered_votes", text))
        dimension = joined.roles.dimension
        frame = pd.DataFrame(
            {
                "a": a[whole][at],
                "b": b[whole][at],
                "dimension": side_a[dimension].labels()[at] if dimension else rating.dimension,
                "rater": rating.rater or raters_of(side_a, at),
                "value": values,
            }
        )
        if alike := int((frame["a"] == frame["b"]).sum()):
            text = f"Left out: {counted(alike, 'vote')} between a candidate and itself."
            notes.append(notice("votes_against_itself", text))
        if empty := int(np.isnan(values).sum()):
            text = f"Column {rating.column!r} gives no vote for {counted(empty, 'pair')}."
            notes.append(notice("empty_votes", text))
        frames.append(frame[is_once & ~np.isnan(values) & (frame["a"] != frame["b"])])
    return frames, notes


def _vote_values(column: Column, joined: JoinedTable, rows: Ints) -> tuple[Floats, bool]:
    """1 for A, -1 for B and 0 for a tie, and whether the cells call the sides 1 and 2."""
    stated = stated_votes(joined.options.scale)
    if joined.options.expects_replies and stated.keys().isdisjoint(map(word, set(column.cells))):
        stated = {}  # The scale is the judge's alone.
    meanings = stated or _numbered_meanings(column)

    def meaning(cell: Cell) -> float | None:
        found = meanings.get(word(cell), None if stated else vote(cell))
        return np.nan if found is None and is_missing(cell) else found

    values = map_distinct(meaning, column.cells)
    if joined.roles.system and not stated:
        systems, named = joined.table[joined.roles.system].labels(), column.labels()
        for_a, for_b = named == systems[rows], named == systems[rows + 1]
        for at in np.flatnonzero((for_a != for_b) & (named != "")).tolist():
            by_name = 1.0 if for_a[at] else -1.0
            if values[at] not in (None, by_name):
                raise InputError(
                    f"{column.place(at)}: {shown(named[at])} names one side and the system on the "
                    f"other. Rename the systems, or if it means the side: {_REMEDY}"
                )
            values[at] = by_name
    if unknown := [cell for cell, value in zip(column.cells, values, strict=True) if value is None]:
        is_stray = len(unknown) < len(values) / 2 and len(set(unknown)) < 3
        remedy = drop_advice(joined.table[column.name], unknown[0]) if is_stray else ""
        if not is_stray or len(unknown) > 1:
            remedy = f"{remedy} If it is a vote: {_REMEDY}" if is_stray else _REMEDY
        raise column.error(unknown[0], f"{shown(unknown[0])} is not A, B or tie. {remedy}")
    return values.astype(float), bool(meanings) and not stated


def _numbered_meanings(column: Column) -> dict[str, float]:
    numbers = {word(cell): parse_number(cell, "point") for cell in dict.fromkeys(column.cells)}
    used = {number for number in numbers.values() if number is not None}
    if not used or (used != {1, 2} and any(map(vote, numbers))):
        return {}  # A number among As and Bs is a slip.
    if used != {1, 2}:
        cell = next(c for c in column.cells if numbers[word(c)] in (used - {1, 2} or used))
        slip = f" If 1 and 2 are the sides: {drop_advice(column, cell)}" if used > {1, 2} else ""
        raise column.error(cell, f"{shown(cell)} does not say whether A or B won. {_REMEDY}{slip}")
    return {text: 3 - 2 * number for text, number in numbers.items() if number is not None}


def gather_rankings(joined: JoinedTable, items: Cells) -> Iterator[tuple[pd.DataFrame, Finding]]:
    """For each column, a vote for each pair of candidates that it orders."""
    roles = joined.roles
    if not roles.is_ranked:
        return
    rankings = _number_rankings(joined, items)
    for name in roles.rankings:
        ranks = _ranks(joined, rankings, joined[name])
        yield _ranks_as_votes(joined, rankings, name, ranks, has_ties=True)
    if chosen := roles.best or roles.worst:
        best, worst = (_chosen(joined, rankings, name) for name in (roles.best, roles.worst))
        if len(both := np.flatnonzero(best * worst)):
            raise InputError(f"{joined.place(both[0])}: the best is the worst too. Correct one.")
        # Nothing is known of two candidates of which neither was chosen.
        yield _ranks_as_votes(joined, rankings, chosen, worst - best, has_ties=False)


def _number_rankings(joined: JoinedTable, items: Cells) -> Ints:
    """A code for each row: rows with one code were ranked together."""
    roles, places = joined.roles, joined.table.places
    by = [joined[name].labels() for name in (*roles.rated_by, roles.ranking_id) if name]
    origins = group(places.codes[joined.rows], places.numbers[joined.rows])
    codes = group(items[joined.candidates], *by)
    if has_repeats(origins):  # One row of the file, with columns for each system, is one ranking.
        codes = group(codes, origins)
    if len(again := np.flatnonzero(occurrence(group(codes, joined.candidates)))):
        raise InputError(
            f"{joined.place(again[0])}: this candidate is twice in one ranking. Name the column "
            "that tells an item's rankings apart with --ranking-id."
        )
    if not has_repeats(codes):
        raise InputError(
            f"{joined.table.name}: no two candidates are in one ranking. Name what they share with "
            "--item or, if a row holds several, name each with --system-column."
        )
    return codes


def _ranks(joined: JoinedTable, rankings: Ints, column: Column) -> Floats:
    """From a number for each candidate, or from an order such as `b > a = c`."""
    if all(len(_order(cell)) < 2 or is_number(cell) for cell in set(column.cells)):
        return to_numbers(column, "Give a rank, or an order of systems such as b>a=c.")
    for cell in dict.fromkeys(column.cells):
        if len(_order(cell)) < len(_tiers(cell)):
            raise column.error(cell, f"{shown(cell)} has a name twice. Correct it.")
    return _positions(joined, rankings, column, map_distinct(_order, column.cells))


def _order(cell: Cell) -> dict[str, int]:
    return dict(_tiers(cell))


def _tiers(cell: Cell) -> list[tuple[str, int]]:
    """Each name with its position, from the best. Names that an equals sign joins share one."""
    if is_missing(cell):
        return []
    tiers = cell if isinstance(cell, tuple) else parse_list(cell) or re.split("[>,;]", cell)
    return [
        (word(name), position)
        for position, tier in enumerate(tiers)
        for name in (tier if isinstance(tier, tuple) else tier.split("="))
    ]


def _positions(joined: JoinedTable, rankings: Ints, column: Column, orders: Cells) -> Floats:
    """Where each row's candidate stands in its order, by its system, its slot or its text."""
    called = [joined.roles.system, "slot" if "slot" in joined.table.columns else None]
    names = [map_distinct(word, joined[c].cells) for c in (*called, joined.roles.candidate) if c]
    known = {name for c in called if c for name in map(word, set(joined.table.columns[c]))}
    positions = np.full(len(orders), np.nan)
    present: dict[int, set[str]] = {}
    for at, (ranking, order) in enumerate(zip(rankings.tolist(), orders, strict=True)):
        own = [cells[at] for cells in names]
        present.setdefault(ranking, set()).update(own)
        positions[at] = next((order[name] for name in own if name in order), np.nan)
    for at, (ranking, order) in enumerate(zip(rankings.tolist(), orders, strict=True)):
        # A system that a filter has dropped is still a system.
        if strangers := [name for name in order if name not in present[ranking] | known]:
            raise InputError(
                f"{column.place(at)}: {shown(strangers[0])} names no system or text of this "
                "ranking. Correct it, or leave the cell empty."
            )
    return positions


def _chosen(joined: JoinedTable, rankings: Ints, name: str | None) -> Floats:
    """1 for a candidate whose row is ticked, or which the cell names."""
    if name is None:
        return np.zeros(len(rankings))
    column = joined[name]
    # A cell that all the candidates of a choice share can only name one of them.
    has_ticks = disagreement(rankings, column.labels()).groups
    if has_ticks and all(word(cell) in _TICKS for cell in set(column.cells)):
        return map_distinct(lambda cell: _TICKS[word(cell)], column.cells).astype(float)
    orders = map_distinct(lambda c: {} if is_missing(c) else {word(as_text(c)): 0}, column.cells)
    return np.isfinite(_positions(joined, rankings, column, orders)).astype(float)


def _ranks_as_votes(
    joined: JoinedTable, rankings: Ints, name: str, ranks: Floats, *, has_ties: bool
) -> tuple[pd.DataFrame, Finding]:
    """A is the candidate that comes first in the file."""
    rows = pd.DataFrame({"ranking": rankings, "at": np.arange(len(ranks))})[~np.isnan(ranks)]
    a, b = _all_pairs(rows, name) if has_ties else _pairs_with_chosen(rows, ranks != 0)
    values = np.sign(ranks[b] - ranks[a])
    if has_ties:
        noun, rule = "ranking", "the lower rank wins, and equal ranks tie"
    else:
        noun, rule = "choice", "the best beats the rest, who beat the worst"
        a, b, values = (each[values != 0] for each in (a, b, values))
    note = notice(
        "rankings_as_votes",
        f"Column {name!r}: {counted(len(pd.unique(rankings[a])), noun)} became "
        f"{counted(len(a), 'vote')}, in which {rule}.",
    )
    rater, dimension = joined.roles.rater, joined.roles.dimension
    frame = pd.DataFrame(
        {
            "a": joined.candidates[a],
            "b": joined.candidates[b],
            "dimension": joined[dimension].labels()[a] if dimension else name,
            "rater": joined[rater].labels()[a] if rater else constant("", len(a)),
            "value": values,
        }
    )
    return frame, note


def _all_pairs(rows: pd.DataFrame, name: str) -> Ints:
    """Shape (2, pairs). Long rankings are refused before their pairs take the memory."""
    sizes = np.bincount(rows["ranking"])
    if (votes := int(sizes @ (sizes - 1)) // 2) > max(_MOST_VOTES, _VOTES_PER_ROW * len(rows)):
        raise InputError(
            f"Column {name!r}: rankings of up to {sizes.max():,} candidates imply {votes:,} votes, "
            f"past the limit of {_MOST_VOTES:,}. Give each candidate's rank as a rating: in place "
            f"of --ranking, use --rating {quote(name)} --lower-is-better {quote(name)} --level "
            "within_item."
        )
    pairs = rows.merge(rows, on="ranking").query("at_x < at_y")
    return pairs[["at_x", "at_y"]].to_numpy(np.int64).T


def _pairs_with_chosen(rows: pd.DataFrame, is_chosen: Bools) -> Ints:
    pairs = rows[is_chosen[rows["at"]]].merge(rows, on="ranking")
    return np.unique(np.sort(pairs[["at_x", "at_y"]].to_numpy(np.int64)), axis=0).T


def separate_pairs(dataset: Dataset) -> Dataset:
    """Give each pair two candidates of its own, since a vote says nothing of other pairs."""
    size, votes = len(dataset), dataset.preferences
    sided = {name: rows for name, rows in dataset.reading.by_row.items() if rows.pairs is not None}
    a, b = (votes[side].to_numpy(np.int64) for side in "ab")
    meetings = [a * size + b, b * size + a, *(_meetings(rows, size) for rows in sided.values())]
    met = np.unique(np.concatenate(meetings))
    met = met[met >= 0]
    # A candidate keeps its place for its first rival, and gets a copy for each further one.
    is_copy = np.ones(len(met), dtype=bool)
    is_copy[firsts(group(met // size))] = False
    if not is_copy.any():
        return dataset
    places = np.where(is_copy, size + np.cumsum(is_copy) - 1, met // size)
    origins = np.concatenate([np.arange(size), met[is_copy] // size])

    def moved(own: Ints) -> Ints:
        return places[np.searchsorted(met, own)]

    by_row = {}
    for name, rows in dataset.reading.by_row.items():
        if name in sided:
            own = _meetings(rows, size)
            by_row[name] = replace(
                rows.take(np.flatnonzero(own >= 0)), candidates=moved(own[own >= 0])
            )
        else:
            copies = pd.merge(
                pd.Series(rows.candidates, name="old").reset_index(),
                pd.DataFrame({"old": origins, "new": np.arange(len(origins))}),
            )
            taken = rows.take(copies["index"].to_numpy())
            by_row[name] = replace(taken, candidates=copies["new"].to_numpy())
    return replace(
        dataset,
        candidates=dataset.candidates.iloc[origins].reset_index(drop=True),
        extra=dataset.extra.iloc[origins].reset_index(drop=True),
        preferences=votes.assign(a=moved(meetings[0]), b=moved(meetings[1])),
        reading=replace(
            dataset.reading,
            places={name: own.take(origins) for name, own in dataset.reading.places.items()},
            by_row=by_row,
        ),
    )


def _meetings(rows: RowCells, size: int) -> Ints:
    """For each row, a code for its candidate with its rival, or -1 without one."""
    a, b = rows.sides()
    codes = np.full(len(rows.candidates), -1)
    for own, other in ((a, b), (b, a)):
        codes[own] = rows.candidates[own] * size + rows.candidates[other]
    return codes


def slice_by_pairs(dataset: Dataset, columns: Sequence[str]) -> Dataset:
    """Make slices of the columns that describe a pair, such as a challenge set's kind of error.

    A slice is one of candidates. So a candidate whose pairs differ in them gets a copy for each.
    """
    by_row = dataset.reading.by_row
    names = [
        name
        for name in filter(None, (column_names.find(column, by_row) for column in columns))
        if by_row[name].pairs is not None
        and not determines(by_row[name].candidates, by_row[name].column.labels())
    ]
    if not names or dataset.preferences.empty:
        return dataset
    apart = separate_pairs(dataset)
    voted = apart.preferences[["a", "b"]].to_numpy(np.int64)
    extra = apart.extra.copy()
    for name in names:
        rows = apart.reading.by_row[name]
        cells = constant("", len(apart))
        cells[rows.candidates] = rows.column.cells
        extra[name] = pd.Series(cells, dtype=object)
        rows = rows.take(np.flatnonzero(np.isin(rows.candidates, voted)))
        found = disagreement(rows.candidates, rows.column.labels())
        if found.groups or dataset.ratings.size or dataset.nominal.size:
            problem = f"{dataset.name} also rates outputs whose pairs differ in {name!r}"
            if found.groups:
                earlier = rows.column.places.name(found.earlier)
                problem = f"{rows.column.place(found.row)} differs from {earlier} for the same pair"
            raise InputError(
                f"{problem}. Give each row outputs of its own with --repeated-rows candidates."
            )
    conflicts = {name: text for name, text in apart.reading.conflicts.items() if name not in names}
    note = method(
        "pairs_sliced",
        f"The pairs of one output differ in {some(map(repr, names))}, so it counts once in each: "
        f"{len(dataset):,} outputs became {len(apart):,}.",
    )
    reading = replace(apart.reading, conflicts=conflicts)
    return replace(apart, extra=extra, reading=reading).noting(note)

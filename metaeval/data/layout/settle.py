"""The one place where a `Layout` is settled: by an option, a column's name, or every row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.data.assembly.links import Link, filter_links
from metaeval.data.column_names import is_own_scores, require
from metaeval.data.decisions import Layout, Roles, TableLayout
from metaeval.data.groups import cells_of
from metaeval.data.layout import candidates
from metaeval.data.layout.items import find_items
from metaeval.data.layout.join import join
from metaeval.data.layout.keys import find_keys, with_item_parts
from metaeval.data.layout.ratings import read_ratings
from metaeval.data.layout.reshape import split_surveys
from metaeval.data.layout.roles import find_roles
from metaeval.data.layout.stacking import stack_alike
from metaeval.data.layout.wide import split_systems
from metaeval.data.lists import split_cell
from metaeval.data.options import ReadOptions
from metaeval.data.reshape.choices import merge_choices
from metaeval.data.reshape.item_lists import split_item_lists
from metaeval.data.reshape.nesting import split_nested
from metaeval.data.reshape.pairs import split_pairs
from metaeval.data.table import Table
from metaeval.data.words import word
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import layout as say
from metaeval.wording.ratings import sorted_rating_columns


def settle(
    tables: Sequence[Table], options: ReadOptions, notes: list[str]
) -> tuple[Layout, list[Link]]:
    """The layout and, for each of its tables, the rows that the filters leave."""
    found = _with_roles(_reshape(tables, options), options)
    notes += [note for table, _ in found for note in table.notes]
    table, first = found.pop(found.index(max(found, key=_holds_the_candidates)))
    if not first.roles.taken:
        notes.append(say.no_known_column(table.name, list(table.columns)))
    if "row" not in table.columns and any(is_own_scores(other.columns) for other, _ in found):
        table = table.with_columns(row=cells_of(map(str, range(len(table)))))
    first, key, codes = candidates.find_candidates(table, first, table.options(options), notes)
    links = [Link(table, first, table.options(options), np.arange(len(table)), codes)]
    for other, its in found:
        own = other.options(options)
        other, roles = with_item_parts(links[0], other, its.roles)
        keys = find_keys(links[0], other, roles, own)
        links.append(join(links[0], other, replace(its, roles=roles, join_keys=keys), own, notes))
    _check_options_act(links, options)
    # Rows that a filter drops are no evidence of what the others mean.
    links = candidates.settle_repeats(filter_links(links, options, notes), options, notes)
    links = [_settle_sorted(link, notes) for link in links]
    layout = Layout(tuple(link.layout for link in links), key, find_items(links))
    return replace(layout, options=_as_options(layout, links, tables)), links


def _reshape(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """A row for each candidate or rating."""
    tables = [split_nested(table, table.options(options)) for table in tables]
    for table in tables:
        if not len(table) or not table.columns:
            raise InputError(f"{table.name} has no rows. It needs one for each candidate.")
    tables = split_surveys([merge_choices(t, t.options(options)) for t in tables], options)
    tables = split_systems([split_item_lists(t, t.options(options)) for t in tables], options)
    return [split_pairs(table, table.options(options)) for table in tables]


def _with_roles(tables: Sequence[Table], options: ReadOptions) -> list[tuple[Table, TableLayout]]:
    stacks = stack_alike(tables, options)
    all_roles = find_roles([table for table, _ in stacks], options)
    found = []
    for (table, each_file), roles in zip(stacks, all_roles, strict=True):
        if each_file == "set" and (ids := roles.item or tuple(filter(None, [roles.id]))):
            roles = replace(roles, item=("file", *ids), id=roles.id if roles.item else None)
        rows = len(table) // (2 if table.is_paired else 1)
        found.append((table, TableLayout(table.name, table.how, rows, roles, each_file)))
    return found


def _holds_the_candidates(found: tuple[Table, TableLayout]) -> tuple[bool, ...]:
    """Outputs come before ratings that repeat them. Without text, the ratings lead."""
    table, roles = found[0], found[1].roles
    has_text = bool(roles.candidate)
    return has_text, bool(roles.system), not table.is_paired, roles.is_rated != has_text


def _settle_sorted(link: Link, notes: list[str]) -> Link:
    """Mark the raters' columns that hold each row's ratings in order of size."""
    ratings = link.roles.ratings
    for dimension in dict.fromkeys(rating.dimension for rating in ratings):
        own = [rating for rating in ratings if rating.rater and rating.dimension == dimension]
        # A strict rater beside a lenient one looks the same, but only in a column or two.
        values = [read_ratings(link, rating, [])["value"] for rating in own] if own[2:] else []
        if len(set(map(len, values))) == 1 and len(values[0]) <= len(link.rows):
            steps = np.diff(values, axis=0)
            fewer, more = sorted([(steps > 0).sum(), (steps < 0).sum()])
            if fewer == 0 and more >= 30:
                ratings = tuple(replace(r, is_sorted=True) if r in own else r for r in ratings)
                notes.append(sorted_rating_columns(dimension))
    return replace(link, layout=replace(link.layout, roles=replace(link.roles, ratings=ratings)))


def _check_options_act(links: Sequence[Link], options: ReadOptions) -> None:
    if options.join_on and len(links) == 1:
        raise InputError("--join-on: the input is one table, with none to join. Leave it out.")
    if options.pair and not any(link.table.is_paired for link in links):
        require(options.pair[0], links[0].table.columns, links[0].table.name)
    if options.ranking_id and not any(link.roles.is_ranked for link in links):
        raise InputError("--ranking-id: name the rankings too, with --ranking or --best.")
    if options.lists == "items" and not any("lists" in link.table.stated for link in links):
        raise InputError("--lists items: no cell holds a list. Try --list-separator.")
    steps = set(map(word, options.scale))
    cells = (c for x in links for r in x.roles.ratings for c in set(x.table.columns[r.column]))
    words = (word(value) for cell in cells for value in split_cell(cell, options.list_separator))
    others = (x.table.columns[c] for x in links for c in x.table.columns if c not in x.roles.taken)
    replies = (word(cell) for cells in others for cell in set(cells))
    is_used = options.expects_replies or any(link.roles.votes for link in links)
    if (
        steps
        and not is_used
        and steps.isdisjoint(words)
        and not any(step in reply for reply in replies for step in steps)
    ):
        raise InputError(
            f"--scale: no rating is one of {some(options.scale)}. Leave the option out, or name "
            "the column of words with --rating."
        )


def _as_options(layout: Layout, links: Sequence[Link], read: Sequence[Table]) -> dict[str, object]:
    """An option holds for all tables, and so is left out where they differ."""
    is_plain = len(read) == 1 and not links[0].table.is_derived
    options = (links[0].roles if is_plain else Roles()).as_options()
    options |= {"items_from": layout.items_from, "lists": links[0].table.stated.get("lists")}
    for meaning in dict.fromkeys(table.repeated_rows for table in layout.tables):
        concerned = [t for t in layout.tables if candidates.can_mean(meaning, t)]
        if meaning and all(table.repeated_rows == meaning for table in concerned):
            options.setdefault("repeated_rows", meaning)
    stacked = sorted((t for t in layout.tables if t.each_file), key=lambda t: _position(t, read))
    options["each_file"] = tuple(table.each_file for table in stacked)
    keys = {table.join_keys for table in layout.tables[1:]}
    if len(keys) == 1 and all(ours == theirs for ours, theirs in next(iter(keys))):
        options["join_on"] = tuple(name for name, _ in keys.pop())
    return options


def _position(stacked: TableLayout, read: Sequence[Table]) -> int:
    return next(at for at, table in enumerate(read) if stacked.name.startswith(table.name))

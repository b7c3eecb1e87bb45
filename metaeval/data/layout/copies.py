"""A cell that reshaping has copied to several rows is still one rating, of one candidate."""

from dataclasses import replace

import numpy as np

from metaeval.data.groups import disagreement, group, occurrence
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.errors import InputError


def without_copied_ratings(joined: JoinedTable) -> JoinedTable:
    """Empty the copies. A column that was only guessed to hold ratings loses that role instead."""
    table, roles, ratings = joined.table, joined.roles, []
    for rating in roles.ratings:
        name = rating.column
        if name in table.copied:
            rated = joined.where(joined[name].filled())
            origins = table.copied[name][rated.rows]
            cases = group(rated.candidates, *(rated[c].labels() for c in roles.rated_by))
            if (found := disagreement(origins, cases)).groups:
                if rating.guessed:
                    continue
                raise InputError(
                    f"{rated[name].place(found.row)}: this one rating stands beside several "
                    "candidates or raters, and cannot be that of each. Name the columns that rate "
                    'each with --rating, or give --rating "" if there are none.'
                )
            # The copy that stays is one that no filter has dropped, if there is one.
            order = np.argsort(~np.isin(np.arange(len(table)), joined.rows), kind="stable")
            cells = np.copy(table.columns[name])
            cells[order[occurrence(table.copied[name][order]) > 0]] = ""
            table = replace(table, columns={**table.columns, name: cells})
        ratings.append(rating)
    return replace(joined, table=table).deciding(roles=replace(roles, ratings=tuple(ratings)))

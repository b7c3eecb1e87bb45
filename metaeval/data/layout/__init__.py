"""Tables to a `Dataset`. `data/load.py` takes the steps in order.

reshape   `reshape` and `wide` make a row for each candidate or rating. `stacking` makes one table
          of each kind of file, and `roles` says what each column is.
join      `candidates` finds the rows that are one candidate, and `join` ties the other tables'
          rows to those. The result is a `JoinedTable` for each.
filter    `filter` drops rows.
assemble  `assemble` gathers `texts`, `items`, `ratings` and `votes`, and adds its `doubts`.

`attach` takes the same steps for a table about outputs that are assembled already.
"""

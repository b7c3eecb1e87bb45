"""Tables to a `Dataset`. `data/load.py` takes the steps in order.

reshape   `reshape`, `wide` and `rater_cells` make a row for each candidate or rating. `stacking`
          makes one table of each kind of file, and `roles` says what each column is.
join      `candidates` finds the rows that are one candidate, and `join` ties the other tables'
          rows to those, by ids or by `positions`. The result is a `JoinedTable` for each.
filter    `filter` drops rows, and `copies` the ratings that reshaping has repeated.
assemble  `assemble` gathers `texts`, `items`, `ratings` and `votes`, and adds its `doubts`.

`attach` takes the same steps for a table about outputs that are assembled already.
"""

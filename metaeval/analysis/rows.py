"""One line of a table, before the lines become a frame."""

Row = dict[str, object]

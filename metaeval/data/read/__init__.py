"""Files of each type to a `Table`."""

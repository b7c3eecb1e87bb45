"""Blind rating sheets: drawn and written, and then their ratings set among all the outputs."""

from metaeval.data.sheets.writing import write_rating_sheet as write_rating_sheet  # TEMPORARY

"""Blind rating sheets: drawn and written, and then their ratings set among all the outputs."""

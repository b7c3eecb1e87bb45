"""Blind rating sheets: drawn, written, and then their ratings set among all the outputs."""

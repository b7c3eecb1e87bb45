"""Figures: `plots` divides a table into panels, `panels` draws each, and `drawing` lays them out.

Importing seaborn takes seconds, so `panels` and `drawing` are imported where they are used.
"""

"""Figures: `plots` describes each as a `Chart`, which `svg` writes and `drawing` gives to seaborn.

A report needs SVG alone, and writing that takes a hundredth of the time that drawing it would.
"""

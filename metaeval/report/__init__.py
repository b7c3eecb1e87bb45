"""Findings to HTML, Markdown, LaTeX and figures. Computes no statistic."""

"""The seaborn figures."""

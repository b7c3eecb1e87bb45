"""TEMPORARY: each table moves to its analysis."""

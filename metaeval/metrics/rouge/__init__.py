"""The ROUGE family."""

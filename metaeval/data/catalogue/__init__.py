"""Public sets of human judgments, each with its published protocol."""

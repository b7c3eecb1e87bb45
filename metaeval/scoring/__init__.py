"""What a study scores, and how: scorers, columns, judges' replies, workers and the cache."""

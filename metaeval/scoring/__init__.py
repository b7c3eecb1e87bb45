"""Running metrics over a dataset: limits, workers, the cache and the cluster."""

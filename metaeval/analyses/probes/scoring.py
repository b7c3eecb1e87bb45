def score_probes(probing, real, metrics, options, progress):  # TEMPORARY: call `run_probes`.
    return probing.run(metrics, options, progress)

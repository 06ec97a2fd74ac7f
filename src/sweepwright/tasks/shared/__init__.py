"""What the tasks on a table share: the sweep, its sampler and pruner, and refitting."""

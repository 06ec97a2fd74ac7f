"""Runs trials of an objective within a budget. It knows no table.

An objective runs in steps, such as folds or epochs. A `Study` has a sampler, a pruner and
callbacks, and a `Scheduler` hands its jobs to an executor while the `Budget` allows.
"""

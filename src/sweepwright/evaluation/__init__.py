"""One candidate on one fold, and the executors that run it."""

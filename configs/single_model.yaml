# The winner is the best single trial, which is smaller and easier to explain than an ensemble.
search: {ensemble: false}

"""The fitted form of each algorithm: a matrix in, probabilities or numbers out."""

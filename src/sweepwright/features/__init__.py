"""Steps that turn typed columns into a matrix. Each is fitted inside a fold."""

"""Table to matrix: filling, scaling and encoding, fitted once and replayed on new rows."""

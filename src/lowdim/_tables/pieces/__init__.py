"""Read a large input piece by piece, on any machine that sees its files."""

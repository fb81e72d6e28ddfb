"""A result record as one self-contained HTML page."""

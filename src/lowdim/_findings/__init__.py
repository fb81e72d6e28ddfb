"""The analyses of a reduction. Each computes its record and words its verdict."""

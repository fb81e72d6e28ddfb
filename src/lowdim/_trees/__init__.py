"""Boosted trees that predict, and randomised trees that rank and select columns."""

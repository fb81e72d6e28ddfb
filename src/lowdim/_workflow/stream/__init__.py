"""Reduce and apply piece by piece, on threads or on a cluster, when the input is large."""

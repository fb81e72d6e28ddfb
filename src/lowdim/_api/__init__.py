"""The library's functions and their results. What is heavy loads when it is first called for."""

from lowdim._api.functions import compare, load, read, reduce, save

__all__ = ["compare", "load", "read", "reduce", "save"]

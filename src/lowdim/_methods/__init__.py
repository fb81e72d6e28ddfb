"""One declaration for each method, from which flags, checks and plans derive. Light to import."""

from lowdim._methods.builtin import METHODS
from lowdim._methods.choice import MethodChoice, method_options, methods_where
from lowdim._methods.declaration import Method

__all__ = ["METHODS", "Method", "MethodChoice", "method_options", "methods_where"]

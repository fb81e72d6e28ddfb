"""What lowdim raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

CONTAINS_NAN = "Input X contains NaN. Fill the missing cells, as lowdim.reduce does."


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the cure."""


class LowdimWarning(UserWarning):
    """lowdim went on, but not quite as it was asked to."""


@contextmanager
def input_errors() -> Iterator[None]:
    """Raise scikit-learn's complaints about input as lowdim's own."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        # For NaN, scikit-learn goes on to recommend estimators that have nothing to do with ours.
        has_nan = str(error).startswith("Input X contains NaN")
        raise InputError(CONTAINS_NAN if has_nan else str(error)) from error


def import_extra(module: str, *, extra: str, purpose: str, otherwise: str = "") -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f'In your copy of lowdim, run: pip install ".[{extra}]"{otherwise}'
        ) from error

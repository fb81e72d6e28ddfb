"""What lowdim raises and warns with."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the cure."""


class LowdimWarning(UserWarning):
    """lowdim went on, but not quite as it was asked to."""


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f'In your copy of lowdim, run: pip install ".[{extra}]"'
        ) from error

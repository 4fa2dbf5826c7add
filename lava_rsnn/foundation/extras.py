"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType

from .errors import InputError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """The module, or else an error with the command that installs its extra."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{purpose} need {error.name}: in a clone of lava-rsnn, run pip install ".[{extra}]".'
        ) from error

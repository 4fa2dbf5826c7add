"""The error for input that the user can put right, and how a message names an option."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_flags: dict[str, str] = {}


class InputError(ValueError):
    """A file, array or setting that cannot be used. The message names the cause."""


class SilentError(InputError):
    """Neurons that answer alike to nearly all stimuli, so that there is nothing to compare."""


def option(name: str, value: object = None) -> str:
    """An option as its user types it: a flag on the command line, and a keyword in Python."""
    if name in _flags:
        return _flags[name] if value is None or value is True else f"{_flags[name]} {value}"
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


@contextmanager
def options_spelled(flags: Mapping[str, str]) -> Iterator[None]:
    """Within the block, `option` spells each of these keywords as its flag."""
    _flags.update(flags)
    try:
        yield
    finally:
        _flags.clear()

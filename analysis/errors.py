"""The error for input that the user can put right."""


class InputError(ValueError):
    """A file, array or setting that cannot be used. The message names the cause."""

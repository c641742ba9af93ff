"""The error that every entry point shows as a plain message."""


class InputError(Exception):
    """Invalid input. The message states the location, the error and the fix."""

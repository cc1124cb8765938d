"""The error that users are meant to read."""


class HeadcountError(Exception):
    """A fault in the input or the set-up. The message names the cause and holds no secret."""

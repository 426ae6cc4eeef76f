"""The error that users are meant to read. It lives in the lowest layer so that every layer can raise it."""


class PagefaultError(Exception):
    """One line that names the cause and what to do next. Commands print it with no traceback and exit 2."""

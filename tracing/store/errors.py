"""Why the store could not be used."""

from ...memory.errors import PagefaultError


class Busy(PagefaultError):
    """Nothing was written, and trying again later may work: the disk is full, or the store is being rewritten."""


class InUse(PagefaultError):
    """Another process has the store open."""
